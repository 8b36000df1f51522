/* exec/task/spawner.h - the small process that shepherds fork from.
 *
 * It is split off before the agent reads its key or starts a thread, so a fork
 * is cheap and safe, and a shepherd holds no secret.
 */
#pragma once

#include "core/model/conf.h"
#include "core/model/proto.h"
#include "core/sched/bind.h"
#include "exec/task/hierarchy.h"

/* What every shepherd of a node inherits. */
struct node_context {
	const char *home, *node, *spool;
	struct conf conf;
	struct machine machine;
	struct hierarchy cgroups; /* empty unless the settings ask for them */
};

/* Returns the agent's end of the spawner's socket. */
int spawner_start(const struct node_context *context, struct err *err);
/* Later shepherds get these settings. */
int spawner_configure(int spawner, const struct cluster_info *info,
		      struct err *err);
/* Gives the claim to a shepherd for that user, and returns the socket on which
 * it expects its launch. */
int spawner_spawn(int spawner, uint32_t uid, int claim, struct err *err);
