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

/* From now on, the processes that find() adds and their descendants count too.
 */
void family_include(void (*find)(struct u32s *pids));
/* Whether it lives, is that user's, and has the mark as its hard RLIMIT_LOCKS.
 */
bool process_is_marked(uint32_t pid, uint64_t mark, uint32_t uid);
/* Adds all of which that is true. */
void processes_marked(uint64_t mark, uint32_t uid, struct u32s *pids);

/* Adds a struct member_process for each, parents first. */
void family_list(struct vec *family);
void family_free(struct vec *family);
void family_signal(int signal);

/* Its resident memory, with each shared page divided among the sharers. */
uint64_t process_memory_share(const struct member_process *p);
/* By any call, with those of the children that it has reaped. `process` names
 * a folder of /proc. */
void process_read_io(const char *process, uint64_t *read, uint64_t *written);
