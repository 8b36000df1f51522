/* Files are opened for each operation, since that is when NFS asks its server.
 */
#include "store/shelf.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/os/file.h"
#include "core/text/quantity.h"

#define EPOCH "epoch."
#define SNAPSHOT "snapshot."

/* The folder itself is private, so the group's bit is free to mean this. */
enum { OPEN_MODE = 0640, FENCED_MODE = 0600 };

static char *path_of(const char *folder, const char *kind, uint64_t epoch)
{
	return xasprintf("%s/%s%ju", folder, kind, (uintmax_t)epoch);
}

char *shelf_snapshot_path(const char *folder, uint64_t epoch)
{
	return path_of(folder, SNAPSHOT, epoch);
}

static int open_epoch(const char *folder, uint64_t epoch, int flags)
{
	char *path = path_of(folder, EPOCH, epoch);
	int fd = open(path, flags | O_CLOEXEC);

	free(path);
	return fd;
}

/* Closes the file, and words the error if the operation failed. */
static int finish(int fd, bool done, const char *folder, uint64_t epoch,
		  struct err *err)
{
	int rc = done ? 0
		      : err_set(err, "%s/" EPOCH "%ju: %m", folder,
				(uintmax_t)epoch);

	if (fd >= 0)
		close(fd);
	return rc;
}

/* Finds the highest file of that kind, and removes those below `keep_from`. */
static int scan(const char *folder, const char *kind, uint64_t keep_from,
		uint64_t *highest, struct err *err)
{
	DIR *dir = opendir(folder);

	*highest = 0;
	if (!dir)
		return err_set(err, "cannot read %s: %m", folder);
	for (const struct dirent *entry; (entry = readdir(dir));) {
		const char *rest = str_after(entry->d_name, kind);
		uint64_t number;

		if (!rest || !scan_number(&rest, UINT64_MAX, &number))
			continue;
		if (number < keep_from)
			unlinkat(dirfd(dir), entry->d_name, 0);
		else if (!*rest)
			*highest = MAX(*highest, number);
	}
	closedir(dir);
	return 0;
}

static int newest(void *folder, uint64_t *epoch, struct err *err)
{
	return scan(folder, EPOCH, 0, epoch, err);
}

char *shelf_newest_snapshot(const char *folder)
{
	uint64_t epoch;
	struct err err;

	return scan(folder, SNAPSHOT, 0, &epoch, &err) == 0 && epoch
		       ? shelf_snapshot_path(folder, epoch)
		       : NULL;
}

void shelf_prune(const char *folder, uint64_t epoch)
{
	uint64_t highest;
	struct err err;

	/* A follower that is only just behind still reads the last epoch. */
	scan(folder, EPOCH, epoch - 1, &highest, &err);
	scan(folder, SNAPSHOT, epoch, &highest, &err);
}

static int read_epoch(void *folder, uint64_t epoch, uint64_t offset, size_t len,
		      struct buf *out, struct err *err)
{
	int fd = open_epoch(folder, epoch, O_RDONLY);
	struct stat st;
	ssize_t n = 0;

	if (fd < 0 || fstat(fd, &st) < 0)
		return finish(fd, errno == ENOENT, folder, epoch, err);
	len = MIN(len,
		  (uint64_t)st.st_size - MIN(offset, (uint64_t)st.st_size));
	for (;
	     len && (n = pread(fd, buf_room(out, len), len, (off_t)offset)) > 0;
	     offset += n, len -= n)
		buf_grew(out, n);
	return finish(fd, n >= 0, folder, epoch, err);
}

static int claim(void *folder, uint64_t epoch, const struct buf *bytes,
		 struct err *err)
{
	char *path = path_of(folder, EPOCH, epoch),
	     *draft = xasprintf("%s.%jx", path, (uintmax_t)random_u64());
	int rc = file_replace(draft, bytes->p, bytes->len, OPEN_MODE, err);
	struct stat st;

	/* NFS may report a failure of a link() that it has made. */
	if (rc == 0 && (link(draft, path) == 0 ||
			(stat(draft, &st) == 0 && st.st_nlink == 2)))
		rc = sync_parent(path) < 0
			     ? err_set(err, "cannot sync %s: %m", path)
			     : 1;
	else if (rc == 0 && errno != EEXIST)
		rc = err_set(err, "cannot create %s: %m", path);
	unlink(draft);
	free(path);
	free(draft);
	return rc;
}

static int append(void *folder, uint64_t epoch, const struct buf *bytes,
		  struct err *err)
{
	int fd = open_epoch(folder, epoch, O_WRONLY | O_APPEND);

	return finish(fd,
		      fd >= 0 && write_all(fd, bytes->p, bytes->len) == 0 &&
			      fdatasync(fd) == 0,
		      folder, epoch, err);
}

static int fence(void *folder, uint64_t epoch, struct err *err)
{
	int fd = open_epoch(folder, epoch, O_WRONLY);

	return finish(fd,
		      fd >= 0 && fchmod(fd, FENCED_MODE) == 0 && fsync(fd) == 0,
		      folder, epoch, err);
}

/* Setting the time goes to the server, whose answer has the file's mode. */
static int touch(void *folder, uint64_t epoch, struct err *err)
{
	int fd = open_epoch(folder, epoch, O_WRONLY);
	struct stat st = { 0 };

	if (finish(fd,
		   fd >= 0 && futimens(fd, NULL) == 0 && fstat(fd, &st) == 0,
		   folder, epoch, err) < 0)
		return -1;
	return (st.st_mode & 0777) == OPEN_MODE;
}

int shelf_look(const char *folder, uint64_t epoch, struct epoch_signs *signs,
	       struct err *err)
{
	int fd = open_epoch(folder, epoch, O_RDONLY);
	struct stat st = { 0 };
	int rc = finish(fd, fd >= 0 && fstat(fd, &st) == 0, folder, epoch, err);

	*signs = (struct epoch_signs){ (st.st_mode & 0777) != OPEN_MODE,
				       st.st_mtim.tv_sec * 1000000000 +
					       st.st_mtim.tv_nsec };
	return rc;
}

struct shelf shelf_at(const char *folder)
{
	return (struct shelf){ (void *)folder, newest, read_epoch, claim,
			       append,	       fence,  touch };
}
