/* core/os/file.h - whole files, paths, the clock and randomness. */
#pragma once

#include <sys/types.h>

#include "core/base/buf.h"
#include "core/base/err.h"

/* Retries short writes, and waits on a descriptor that does not block. */
int write_all(int fd, const void *data, size_t len);
/* Appends all of the input, or fails with EFBIG once it is past max bytes. */
int read_all(int fd, struct buf *out, size_t max);
int file_read(const char *path, struct buf *out, size_t max, struct err *err);
/* The first line without its end, or NULL. */
char *file_read_line(const char *path);
/* After a crash the file is whole, old or new. */
int file_replace(const char *path, const void *data, size_t len, mode_t mode,
		 struct err *err);
/* Syncs a file that has been written as `fresh`, and gives it its real name. */
int file_install(int fd, const char *fresh, const char *path, struct err *err);
int sync_parent(const char *path);
/* Like mkdir -p. */
int make_dirs(const char *path, mode_t mode, struct err *err);
/* Opens a file to append to, with these flags too, and makes its folder. */
int file_open_output(const char *path, int flags, struct err *err);
/* The path itself if it is absolute, else beneath dir. */
NONNULL char *path_in(const char *dir, const char *path);
NONNULL char *path_dir(const char *path);
const char *path_base(const char *path);

int64_t clock_now(void); /* seconds since the epoch */
int64_t clock_ms(void); /* monotonic */
uint64_t random_u64(void); /* never zero */
