/* sbcast's end on a node: a task that saves its standard input as a file. The
 * file appears whole or not at all, and a program that runs from the old one is
 * not disturbed.
 */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/os/file.h"
#include "exec/task/shepherd.h"

static char *draft;

static void on_stop(int signal UNUSED)
{
	unlink(draft);
	_exit(1);
}

static int fill(int fd, const struct copy *copy)
{
	static char piece[64 << 10];
	const struct timespec times[] = { { copy->accessed },
					  { copy->modified } };
	uint64_t total = 0;
	ssize_t n;

	for (; (n = read(STDIN_FILENO, piece, sizeof piece)) > 0; total += n)
		if (write_all(fd, piece, n) < 0)
			return -1;
	if (n < 0 || total != copy->size) {
		errno = ENODATA;
		return -1;
	}
	if (fchmod(fd, copy->mode & 0777) < 0 ||
	    (copy->preserve && futimens(fd, times) < 0))
		return -1;
	return close(fd);
}

static int save(const char *path, const struct copy *copy)
{
	int fd;

	if (!copy->force && access(path, F_OK) == 0) {
		errno = EEXIST;
		return -1;
	}
	draft = path_in(path_dir(path), ".sbcast-XXXXXX");
	signal(SIGTERM, on_stop);
	fd = mkstemp(draft);
	return fd < 0 || fill(fd, copy) < 0 ? -1 : rename(draft, path);
}

void copy_receive(const struct shepherd *s)
{
	const struct copy *copy = s->launch->how->copy;
	const char *path = task_file_name(s, copy->path ?: "", 0);

	if (save(path, copy) == 0)
		_exit(0);
	dprintf(STDERR_FILENO, "sbcast: error: %s: cannot write %s: %m%s\n",
		s->node->node, path,
		errno == EEXIST ? "; --force replaces it" : "");
	if (draft)
		unlink(draft);
	_exit(1);
}
