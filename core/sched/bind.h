/* core/sched/bind.h - which of a host's CPUs a step and each of its tasks get.
 *
 * The controller numbers a node's CPUs by socket, core and thread. Here they
 * become the operating system's numbers, which all results are in.
 */
#pragma once

#include "core/model/tuning.h"

/* A hardware thread. Cores and sockets count from zero across the host. */
struct unit {
	uint32_t cpu, core, socket, numa;
};

struct machine {
	struct unit *units; /* by socket, core and thread */
	uint32_t n, cores;
	struct bitmap numas; /* all that have memory for us */
	bool real; /* else it is only a description, which nothing is bound to
		    */
};

/* A step's part of a node. */
struct seating {
	const struct bitmap *held; /* as the controller numbers them */
	uint32_t node_cpus, node_threads; /* as configured */
	uint32_t ntasks, cpus_per_task, threads_per_core; /* zero: not given */
	bool fill_sockets; /* else tasks go to the sockets in turn */
};

/* False if the node claims more CPUs than the host has. */
bool bind_step(const struct machine *m, const struct seating *s,
	       struct bitmap *cpus);
/* Fills a mask for each task, within the step's `cpus`. Returns the kind that
 * was used, which is never PIN_AUTO. */
int bind_tasks(const struct machine *m, const struct seating *s,
	       const struct bitmap *cpus, const struct binding *how,
	       struct bitmap *masks, struct err *err);
/* The NUMA nodes for the memory of a task on those CPUs; none for no binding.
 */
int bind_memory(const struct machine *m, const struct binding *how,
		uint32_t task, const struct bitmap *cpus, struct bitmap *numas,
		struct err *err);
void machine_free(struct machine *m);
