/* exec/task/family.h - the shepherd's descendants. As their subreaper it
 * inherits any that lose their parent, so a double fork or setsid() hides
 * nothing.
 */
#pragma once

#include <sys/types.h>

#include "core/base/vec.h"

/* Times are in microseconds and sizes in bytes. Times and faults include those
 * of the children that it has reaped. */
struct member_process {
	pid_t pid, parent;
	pid_t elder; /* the shepherd's child that it is, or descends from */
	uint64_t user_time, system_time, faults, resident, size;
};

/* Adds a struct member_process for each, parents first. */
void family_list(struct vec *family);
void family_free(struct vec *family);
void family_signal(int signal);

/* Its resident memory, with each shared page divided among the sharers. */
uint64_t process_memory_share(const struct member_process *p);
/* By any call, with those of the children that it has reaped. `process` names
 * a folder of /proc. */
void process_read_io(const char *process, uint64_t *read, uint64_t *written);
