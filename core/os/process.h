/* core/os/process.h - starting, finding and stopping our own processes. */
#pragma once

#include <sys/types.h>

#include "core/base/err.h"

/* The descriptor that process_spawn() hands to its child. */
enum { CHILD_FD = 3 };

/* The path that this executable was started from. */
NONNULL char *process_self(void);

/* Runs a program in a session of its own, with default signals, /dev/null for
 * its streams, and no other descriptor than `fd` (or -1) as CHILD_FD. */
pid_t process_spawn(const char *path, char *const argv[], char *const env[],
		    int fd, struct err *err);

/* Starts this executable as a daemon and returns the pipe on which
 * daemon_await() learns whether it came up. */
int daemon_start(char *const argv[], struct err *err);
int daemon_await(int pipe, struct err *err);
/* In the daemon: reports success, or the failure if there is one. */
void daemon_report(const struct err *failure);

/* Locks the file for the life of this process and writes its id there. */
int pidfile_claim(const char *path, struct err *err);
/* Who holds the lock, or 0: a stale file names nobody. */
pid_t pidfile_owner(const char *path);
/* Whether the process ended within that time. */
bool process_await_exit(pid_t pid, int timeout_ms);

/* Between fork() and exec(): default handlers, and nothing blocked. */
void signals_reset(void);
/* Closes every descriptor from `first` on. */
void close_from(int first);
/* Lifts the soft limit on open files to the hard one. */
void raise_file_limit(void);
/* For before the first thread: with threads, each doubling of the kernel's
 * table sleeps for tens of milliseconds. */
void grow_file_table(int descriptors);
