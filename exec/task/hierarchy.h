/* exec/task/hierarchy.h - where a node makes its jobs' cgroups.
 *
 * That is beneath the cgroup of its spawner, which settles in a delegated scope
 * under systemd, and otherwise where the node's first agent was.
 */
#pragma once

#include "core/model/confinement.h"

enum cgroup_controller { CG_MEMORY, CG_CPUSET, CG_DEVICES, NCONTROLLERS };

struct hierarchy {
	int version; /* 1, 2, or zero for no cgroups */
	/* NULL for a controller that is not to be had. In version 2 the others
	 * are all the same folder. */
	char *base[NCONTROLLERS];
};

/* Moves this process to where the node's jobs live, and notes that in the
 * spool. */
void hierarchy_settle(const char *spool, const char *node);
/* Goes by that note or, with no spool, by this process. It changes nothing. */
void hierarchy_find(struct hierarchy *h, const char *spool);
/* Makes the controllers ready for use, and drops those that are not. */
void hierarchy_enable(struct hierarchy *h);
void hierarchy_free(struct hierarchy *h);
/* "sluice-NODE-1a2b3c4d", which differs between clusters on one host. */
NONNULL char *hierarchy_label(const char *spool, const char *node);

/* Adds a line each for cores, memory, devices and stray processes, which says
 * what a node with these cgroups and settings enforces. */
void hierarchy_describe(struct buf *out, const struct hierarchy *h,
			const struct confinement *conf);

/* A cgroup's files. Writing fails with errno set. */
PRINTF(3)
int cgroup_put(const char *dir, const char *file, const char *format, ...);
NONNULL char *cgroup_get(const char *dir,
			 const char *file); /* "" if it fails */
void cgroup_members(const char *dir, struct u32s *pids);
