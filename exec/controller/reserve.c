/* A reserve of disk space, held as a file. When the disk fills, the file is
 * given up so that running jobs can still be recorded, and new jobs are refused
 * until it can be had again.
 */
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "core/os/file.h"
#include "core/os/log.h"
#include "exec/controller/controller.h"
#include "exec/home.h"

enum {
	RESERVE_BYTES = 16 << 20,
	HEADROOM_BYTES = STORE_LOG_BYTES,
	LOOK_EVERY_MS = 200
};

static char *reserve_path(const struct controller *ctl)
{
	return path_in(ctl->home, HOME_STATE "/reserve");
}

void reserve_release(struct controller *ctl)
{
	char *path = reserve_path(ctl);

	if (unlink(path) == 0)
		log_error(
			"the disk is nearly full: new jobs are refused until it has room");
	free(path);
	ctl->disk_full = true;
	ctl->disk_seen_ms = clock_ms();
}

static bool hold_reserve(const char *path)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	bool held = fd >= 0 && posix_fallocate(fd, 0, RESERVE_BYTES) == 0;

	if (fd >= 0)
		close(fd);
	return held;
}

int reserve_check(struct controller *ctl, struct err *err)
{
	if (!ctl->disk_seen_ms ||
	    clock_ms() - ctl->disk_seen_ms >= LOOK_EVERY_MS) {
		char *path = reserve_path(ctl), *folder = path_dir(path);
		struct stat st;
		bool held = stat(path, &st) == 0 && st.st_size >= RESERVE_BYTES;
		struct statvfs disk;
		uint64_t room = statvfs(folder, &disk) == 0
					? disk.f_bavail * disk.f_frsize
					: 0;

		if (held ? room < HEADROOM_BYTES
			 : room < RESERVE_BYTES + 2 * HEADROOM_BYTES ||
				    !hold_reserve(path))
			reserve_release(ctl);
		else
			ctl->disk_full = false;
		ctl->disk_seen_ms = clock_ms();
		free(path);
		free(folder);
	}
	if (ctl->disk_full)
		return err_set(
			err,
			"the controller's disk (%s) is nearly full, so no new jobs are taken; queued and running ones are safe",
			ctl->home);
	return 0;
}
