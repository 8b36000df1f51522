/* The files of a step whose names depend on the node or the task.
 *
 * The shepherd opens them, with the user's rights, so that a file which several
 * tasks share is emptied once, before any of them has written.
 */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/os/file.h"
#include "exec/task/io.h"

static int open_path(struct shepherd *s, const char *path, int fd,
		     struct err *err)
{
	/* Nothing may keep the shepherd waiting, as a FIFO would. */
	int flags = O_NONBLOCK | O_NOCTTY | O_CLOEXEC, file;

	if (fd == STDIN_FILENO) {
		file = open(path, flags | O_RDONLY);
		if (file < 0)
			err_set(err, "cannot open the input file %s: %m", path);
	} else {
		if (s->launch->spec->open_mode != OPEN_APPEND &&
		    !strs_has(&s->opened, path))
			flags |= O_TRUNC;
		strs_add(&s->opened, path);
		file = file_open_output(path, flags, err);
	}
	if (file >= 0)
		fcntl(file, F_SETFL, fd == STDIN_FILENO ? 0 : O_APPEND);
	return file;
}

int file_open(struct task *task, int fd, struct err *err)
{
	struct shepherd *s = task->shepherd;
	char *path = task_file_name(s, s->routes[fd].pattern, task->rank);
	struct borrowed_identity before;
	mode_t mask = umask(s->launch->spec->umask);
	int file = -1;

	if (identity_borrow(&s->user, s->launch->gid, &before, err) == 0)
		file = open_path(s, path, fd, err);
	identity_return(&before);
	umask(mask);
	free(path);
	return file;
}
