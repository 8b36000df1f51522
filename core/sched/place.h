/* core/sched/place.h - choosing nodes for a request.
 *
 * Placement works on counts alone, and asks its caller how much room a node
 * has, so that the same code answers "now", "ever" and "at that time".
 */
#pragma once

#include "core/model/site.h"

/* A spec, worked out against a site. */
struct need {
	uint32_t min_nodes, max_nodes;
	uint32_t wanted_nodes; /* it takes this many if it can */
	uint32_t ntasks; /* zero: each node takes tasks_per_node, or one */
	uint32_t tasks_per_node; /* zero: as many as fit */
	uint32_t cpus_per_task, min_cpus;
	uint64_t mem_per_node, mem_per_cpu;
	bool exclusive, overcommit, whole_cores, counts_memory;
	struct bitmap required, excluded;
};

struct room {
	uint32_t cpus;
	uint64_t mem;
};

typedef struct room room_fn(const struct node *node, void *arg);
room_fn room_now, room_ever;

/* What one node would give. */
struct pick {
	struct node *node;
	uint32_t ntasks, cpus;
	uint64_t mem;
};

struct placement {
	struct pick *picks; /* in the order of the nodes */
	uint32_t n, cap;
};

/* need_free() is due either way. */
int need_init(struct need *need, const struct spec *spec,
	      const struct site *site, struct err *err);
void need_free(struct need *need);

/* Fills `out`, which may be used again, from among the candidates. */
bool place(const struct need *need, const struct site *site,
	   const struct bitmap *candidates, room_fn *room, void *arg,
	   struct placement *out);
/* Says what the candidates lack, when even empty they cannot meet the need. */
int place_explain(const struct need *need, const struct site *site,
		  const struct bitmap *candidates, struct err *err);

/* Chooses the pick's CPUs among the node's free ones. */
struct share *share_from_pick(const struct pick *pick);
