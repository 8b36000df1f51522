/* exec/task/cgroup.h - a step's cgroups, which hold its tasks but not their
 * shepherd: BASE/LABEL.job_ID/step_ID in each hierarchy that it needs.
 *
 * Memory cgroups are dear to make. Version 1 lets a cgroup with children hold
 * tasks, so there a batch step lives in its job's.
 */
#pragma once

#include "exec/task/shepherd.h"

/* Like fork(), but where the kernel can, the child starts in the cgroup. */
pid_t cgroup_fork(void);

/* Moves a process that runs already into the step's cgroups, if it has any. */
int cgroup_adopt(pid_t pid, struct err *err);
void cgroup_list(struct u32s *pids); /* adds their members */

struct memory_account {
	uint64_t oom_kills, peak; /* the peak is zero if the kernel has none */
	bool job_was_full; /* and not the step alone */
};

bool cgroup_limits_memory(void);
/* False if no cgroup limits the step's memory. */
bool cgroup_read_memory(struct memory_account *account);

/* Kills what a shepherd that died has left in its cgroups, and removes them. */
void cgroup_purge(const struct node_context *node, const struct run_id *run);

/* devices.c: refuses these device files to the cgroup's processes. */
int devices_deny(const char *cgroup, int version, const struct strs *files,
		 struct err *err);
