/* core/os/log.h - a daemon's log: a file that is rotated by size, or standard
 * error until log_open(). Control characters in a message become "?".
 */
#pragma once

#include "core/base/err.h"

enum log_level { LOG_ERROR, LOG_WARNING, LOG_INFO, LOG_DEBUG };

enum { LOG_MAX_BYTES = 8 << 20, LOG_OLD_FILES = 3 };

/* When PATH reaches max_bytes it becomes PATH.1, and so on. */
int log_open(const char *path, size_t max_bytes, struct err *err);
void log_set_level(enum log_level level);
/* From SlurmctldDebug or SlurmdDebug: a name, or Slurm's number for it. */
enum log_level log_level_named(const char *name);
PRINTF(2) void log_at(enum log_level level, const char *format, ...);

#define log_error(...) log_at(LOG_ERROR, __VA_ARGS__)
#define log_warning(...) log_at(LOG_WARNING, __VA_ARGS__)
#define log_info(...) log_at(LOG_INFO, __VA_ARGS__)
#define log_debug(...) log_at(LOG_DEBUG, __VA_ARGS__)
