#include "exec/task/claim.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/os/file.h"
#include "core/text/quantity.h"
#include "net/frame.h"

enum { STARTED_MARK = 1, RESULT_MAX = 1 << 20 };

char *claim_path(const char *spool, const struct run_id *run,
		 const char *suffix)
{
	return xasprintf("%s/%u-%u-%u%s", spool, run->job, run->restarts,
			 run->step, suffix);
}

bool claim_name_parse(const char *name, struct run_id *run)
{
	uint64_t job, restarts, step;

	if (!scan_number(&name, UINT32_MAX, &job) || *name++ != '-' ||
	    !scan_number(&name, UINT32_MAX, &restarts) || *name++ != '-' ||
	    !scan_number(&name, UINT32_MAX, &step) || *name)
		return false;
	*run = (struct run_id){ job, restarts, step };
	return true;
}

int claim_create(const char *spool, const struct run_id *run, struct err *err)
{
	char *path = claim_path(spool, run, "");
	int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd >= 0 && flock(fd, LOCK_EX) < 0) {
		close(fd);
		fd = -1;
	}
	if (fd < 0)
		err_set(err, "cannot create %s: %m", path);
	free(path);
	return fd;
}

int claim_mark_started(int fd, struct err *err)
{
	return write_all(fd, "S", STARTED_MARK) < 0
		       ? err_set(err, "cannot write to the node's spool: %m")
		       : 0;
}

void claim_release(int fd, const struct run_result *result)
{
	struct buf framed = { 0 };

	frame_put_message(&framed, MSG_RUN_ENDED, 0, result);
	write_all(fd, framed.p, framed.len);
	buf_free(&framed);
	/* A task that is stuck before its exec() shares the lock. */
	flock(fd, LOCK_UN);
	close(fd);
}

int claim_give(const struct launch *l, const struct buf *text, int flags,
	       mode_t mode, const char *path, struct err *err)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | flags, mode);
	int rc = 0;

	if (fd < 0 || write_all(fd, text->p, text->len) < 0 ||
	    (l->uid != geteuid() && fchown(fd, l->uid, l->gid) < 0))
		rc = err_set(err, "cannot write %s: %m", path);
	if (fd >= 0)
		close(fd);
	return rc;
}

bool claim_is_deleted(int fd)
{
	struct stat st;

	return fstat(fd, &st) == 0 && !st.st_nlink;
}

/* This kind of lock is apart from flock()'s, and goes with the descriptor. */
void claim_raise_flag(int fd)
{
	fcntl(fd, F_SETLK, &(struct flock){ .l_type = F_WRLCK });
}

bool claim_has_flag(const char *spool, const struct run_id *run)
{
	struct flock lock = { .l_type = F_WRLCK };
	char *path = claim_path(spool, run, "");
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	bool raised = fd >= 0 && fcntl(fd, F_GETLK, &lock) == 0 &&
		      lock.l_type != F_UNLCK;

	if (fd >= 0)
		close(fd);
	free(path);
	return raised;
}

static bool parse_result(const struct buf *file, struct run_result *result)
{
	enum { HEAD = STARTED_MARK + FRAME_LENGTH };
	struct frame f;
	struct err err;

	return file->len >= HEAD &&
	       frame_get_length(file->p + STARTED_MARK) == file->len - HEAD &&
	       frame_get(&f, file->p + HEAD, file->len - HEAD) &&
	       wire_get(run_result_schema, result, f.data, f.len, &err) == 0;
}

enum claim_state claim_read(const char *spool, const struct run_id *run,
			    struct run_result *result)
{
	char *path = claim_path(spool, run, "");
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	enum claim_state state = CLAIM_ENDED;
	struct buf file = { 0 };

	if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) < 0) {
		state = CLAIM_HELD;
	} else if (fd >= 0 && read_all(fd, &file, RESULT_MAX) == 0 &&
		   !file.len) {
		state = CLAIM_UNUSED;
	} else if (!parse_result(&file, result)) {
		wire_clear(run_result_schema, result);
		*result = (struct run_result){ *run, SIGKILL, FAILED,
					       xstrdup("its shepherd died") };
	}
	if (fd >= 0)
		close(fd);
	buf_free(&file);
	free(path);
	return state;
}

void claim_remove(const char *spool, const struct run_id *run)
{
	static const char *const suffixes[] = { CLAIM_HOSTS, CLAIM_LOGINS,
						CLAIM_SCRIPT, CLAIM_SOCKET,
						"" };

	for (size_t i = 0; i < LEN(suffixes); i++) {
		char *path = claim_path(spool, run, suffixes[i]);

		unlink(path);
		free(path);
	}
}
