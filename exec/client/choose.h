/* exec/client/choose.h - which cluster a batch job goes to. */
#pragma once

#include "exec/client/allocate.h"

/* Of the clusters that -M names, or else of the federation's, finds the one
 * where the job would start first, and has the requests go there. The job is
 * then sent to that one alone, so no retry can leave it on two. Returns its
 * name; prints and exits on failure. */
const char *choose_cluster(struct rpc *rpc, const struct vec *components,
			   struct submission s);
