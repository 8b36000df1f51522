/* core/sched/pick.h - what one node would give to a need. */
#pragma once

#include "core/sched/need.h"

struct pick {
	struct node *node;
	uint32_t ntasks, cpus;
	uint64_t mem;
	uint64_t spread; /* its part of the need's */
	struct room takes;
	/* How its CPUs are to be chosen: */
	bool oversubscribed, user_only, across_sockets, anywhere;
};

/* How much of the need a node could take; no tasks if it cannot serve. */
struct capacity {
	uint32_t ntasks;
	uint64_t spread;
};

struct capacity node_capacity(const struct need *need, struct node *node,
			      const struct room *room);
/* Fills the pick for that load; false if it does not fit in the room. */
bool pick_fit(struct pick *pick, const struct need *need, struct node *node,
	      struct capacity load, const struct room *room);
/* How many tasks its CPUs are good for. */
uint32_t pick_most_tasks(const struct pick *pick, const struct need *need);
/* How much of a generic resource a node has to give for that load. */
uint64_t gres_wanted(const struct gres_need *g, const struct need *need,
		     struct capacity load);

/* Chooses the pick's devices and CPUs among the node's free ones. */
struct share *share_from_pick(const struct pick *pick);
/* Whether the CPUs that it would get are all near its devices. */
bool pick_is_near(const struct pick *pick);
