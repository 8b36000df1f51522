#include "core/os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

int write_all(int fd, const void *data, size_t len)
{
	for (const char *p = data; len;) {
		ssize_t n = write(fd, p, len);

		if (n >= 0) {
			p += n;
			len -= n;
		} else if (errno == EAGAIN) {
			poll(&(struct pollfd){ fd, POLLOUT, 0 }, 1, -1);
		} else if (errno != EINTR) {
			return -1;
		}
	}
	return 0;
}

int read_all(int fd, struct buf *out, size_t max)
{
	for (size_t total = 0; total <= max;) {
		size_t room = MAX(total, 4096);
		ssize_t n = read(fd, buf_room(out, room), room);

		if (n == 0)
			return 0;
		if (n < 0 && errno == EINTR)
			continue;
		if (n < 0)
			return -1;
		buf_grew(out, n);
		total += n;
	}
	errno = EFBIG;
	return -1;
}

int file_read(const char *path, struct buf *out, size_t max, struct err *err)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	int rc = fd < 0 ? -1 : read_all(fd, out, max);

	if (rc < 0 && errno == EFBIG)
		err_set(err, "%s is larger than the limit of %zu bytes", path,
			max);
	else if (rc < 0)
		err_set(err, "cannot read %s: %m", path);
	if (fd >= 0)
		close(fd);
	return rc;
}

char *file_read_line(const char *path)
{
	struct buf text = { 0 };
	struct err err;

	if (file_read(path, &text, 1 << 20, &err) < 0) {
		buf_free(&text);
		return NULL;
	}
	buf_cut(&text, strcspn(buf_str(&text), "\n"));
	return buf_take(&text);
}

int sync_parent(const char *path)
{
	char *dir = path_dir(path);
	int fd = open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	int rc = fd < 0 ? -1 : fsync(fd);

	if (fd >= 0)
		close(fd);
	free(dir);
	return rc;
}

int file_install(int fd, const char *fresh, const char *path, struct err *err)
{
	if (fsync(fd) < 0 || rename(fresh, path) < 0 || sync_parent(path) < 0)
		return err_set(err, "cannot write %s: %m", path);
	return 0;
}

int file_replace(const char *path, const void *data, size_t len, mode_t mode,
		 struct err *err)
{
	char *fresh = xasprintf("%s.XXXXXX", path);
	int fd = mkostemp(fresh, O_CLOEXEC);
	int rc = 0;

	if (fd < 0 || fchmod(fd, mode) < 0 || write_all(fd, data, len) < 0 ||
	    file_install(fd, fresh, path, err) < 0) {
		rc = err_set(err, "cannot write %s: %m", path);
		unlink(fresh);
	}
	if (fd >= 0)
		close(fd);
	free(fresh);
	return rc;
}

int make_dirs(const char *path, mode_t mode, struct err *err)
{
	char *parent;
	int rc;

	if (mkdir(path, mode) == 0 || errno == EEXIST)
		return 0;
	if (errno != ENOENT || !strchr(path, '/'))
		return err_set(err, "cannot create the directory %s: %m", path);
	parent = path_dir(path);
	rc = make_dirs(parent, mode, err);
	free(parent);
	if (rc == 0 && mkdir(path, mode) < 0 && errno != EEXIST)
		return err_set(err, "cannot create the directory %s: %m", path);
	return rc;
}

char *path_in(const char *dir, const char *path)
{
	if (path[0] == '/')
		return xasprintf("%s", path);
	return xasprintf("%s/%s", str_eq(dir, "/") ? "" : dir, path);
}

char *path_dir(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? xstrndup(path, MAX(slash - path, 1)) : xstrndup(".", 1);
}

const char *path_base(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

int64_t clock_now(void)
{
	struct timespec t;

	clock_gettime(CLOCK_REALTIME, &t);
	return t.tv_sec;
}

int64_t clock_ms(void)
{
	struct timespec t;

	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec * 1000 + t.tv_nsec / 1000000;
}

uint64_t random_u64(void)
{
	uint64_t v = 0;

	while (!v)
		if (getrandom(&v, sizeof v, 0) < 0 && errno != EINTR)
			abort();
	return v;
}

int file_open_output(const char *path, int flags, struct err *err)
{
	int fd;

	flags |= O_WRONLY | O_CREAT | O_APPEND | O_NOCTTY;
	fd = open(path, flags, 0666);
	if (fd < 0 && errno == ENOENT) {
		char *dir = path_dir(path);
		int rc = make_dirs(dir, 0777, err);

		free(dir);
		if (rc < 0)
			return -1;
		fd = open(path, flags, 0666);
	}
	return fd < 0 ? err_set(err, "cannot open the output file %s: %m", path)
		      : fd;
}
