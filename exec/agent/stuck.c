/* Telling the controller what unkillable processes hold, and when they go. */
#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/os/file.h"
#include "exec/agent/daemon.h"
#include "exec/task/claim.h"

/* For a kernel that cannot tell us of a process's end. */
enum { LOOK_AGAIN_SECONDS = 5, RECORD_MAX = 16 << 20 };

/* NULL, and the file is removed, if its shepherd has gone. */
static struct stuck *read_stuck(int spool, const char *name)
{
	int fd = openat(spool, name, O_RDONLY | O_CLOEXEC);
	struct stuck *stuck = NULL;
	struct buf record = { 0 };
	struct err err;

	if (fd < 0)
		return NULL;
	if (flock(fd, LOCK_EX | LOCK_NB) == 0)
		unlinkat(spool, name, 0);
	else if (read_all(fd, &record, RECORD_MAX) == 0)
		stuck = wire_new(stuck_schema, record.p, record.len, &err);
	close(fd);
	buf_free(&record);
	return stuck;
}

static void on_change(int fd UNUSED, short what UNUSED, void *d)
{
	stuck_survey(d);
}

static void watch(struct daemon *d, const struct stuck *stuck)
{
	int fd = (int)syscall(SYS_pidfd_open, stuck->shepherd, 0);
	struct event *end =
		event_new(d->base, fd, fd < 0 ? 0 : EV_READ, on_change, d);

	event_add(end, fd < 0 ? &(struct timeval){ LOOK_AGAIN_SECONDS } : NULL);
	vec_add(&d->stuck_watches, end);
}

void stuck_forget(struct daemon *d)
{
	EACH (struct event, end, &d->stuck_watches) {
		int fd = event_get_fd(end);

		event_free(end);
		if (fd >= 0)
			close(fd);
	}
	vec_free(&d->stuck_watches);
	wire_free_all(stuck_schema, &d->agent.self.stuck);
}

void stuck_survey(struct daemon *d)
{
	DIR *spool = opendir(d->node.spool);

	stuck_forget(d);
	for (const struct dirent *entry; spool && (entry = readdir(spool));) {
		struct stuck *stuck =
			str_eq(strrchr(entry->d_name, '.'), CLAIM_STUCK)
				? read_stuck(dirfd(spool), entry->d_name)
				: NULL;

		if (stuck) {
			vec_add(&d->agent.self.stuck, stuck);
			watch(d, stuck);
		}
	}
	if (spool)
		closedir(spool);
	if (d->agent.connected)
		agent_register(&d->agent);
}
