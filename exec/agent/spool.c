/* Watching the room in the spool. The controller drains a node that has none.
 */
#include <sys/statvfs.h>

#include "core/os/log.h"
#include "exec/agent/daemon.h"

/* ROOM_AGAIN is more, so that a node at the brink does not flap. */
enum { ROOM_LEAST = 1 << 20, ROOM_AGAIN = 8 << 20, LOOK_SECONDS = 1 };

static bool has_room(const struct daemon *d, uint64_t bytes)
{
	struct statvfs disk;

	if (statvfs(d->node.spool, &disk) < 0 || !disk.f_blocks)
		return true;
	return disk.f_bavail * disk.f_frsize >= bytes &&
	       (disk.f_favail || !disk.f_files);
}

static void look(int fd, short what, void *arg);

static void look_later(struct daemon *d)
{
	event_base_once(d->base, -1, EV_TIMEOUT, look, d,
			&(struct timeval){ .tv_sec = LOOK_SECONDS });
}

static void look(int fd UNUSED, short what UNUSED, void *arg)
{
	struct daemon *d = arg;

	if (!has_room(d, ROOM_AGAIN)) {
		look_later(d);
		return;
	}
	log_info("%s has room again", d->node.spool);
	d->agent.self.spool_full = false;
	/* A launch that is still on its way has been taken back, and would run
	 * twice. */
	uplink_renew(d);
}

bool spool_takes(struct daemon *d, const struct launch *launch)
{
	if (d->agent.self.spool_full ||
	    has_room(d, ROOM_LEAST + launch->script.len))
		return !d->agent.self.spool_full;
	log_error("%s is full: no batch job starts here until it has room",
		  d->node.spool);
	d->agent.self.spool_full = true;
	look_later(d);
	return false;
}
