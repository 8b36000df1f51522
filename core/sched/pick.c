/* Fitting tasks into a node's room, by counts. */
#include "core/sched/pick.h"

#include "core/model/pools.h"
#include "core/text/quantity.h"

uint64_t gres_wanted(const struct gres_need *g, const struct need *need,
		     struct capacity load)
{
	uint64_t count = MAX(g->per_node, g->per_task * load.ntasks);

	count = MAX(count, g->per_socket * MAX(need->parts.sockets, 1));
	return g->spread ? MAX(count, load.spread) : count;
}

/* Counts cannot tell which GPUs are sliced. The devices can, for a room that
 * has no more than the node has now. */
static bool is_present(const struct node *node, const struct room *room)
{
	for (uint32_t i = 0; i < node->pools.n; i++)
		if (room->gres[i] >
		    (int64_t)pool_at(node, i)->gres.count - node->used.gres[i])
			return false;
	return true;
}

/* The slices that one GPU of the pool can still give. */
static int64_t free_slices(const struct node *node, uint32_t i,
			   const struct room *room)
{
	const struct pool *slices = pool_at(node, i);
	bool present = is_present(node, room);
	int64_t most = 0, gpus = 0;

	for (uint32_t k = 0; k < node->pools.n; k++)
		if (pool_is(pool_at(node, k), "gpu", slices->gres.type))
			gpus += room->gres[k];
	EACH (const struct device, gpu, &slices->devices)
		if (!present || !gpu->jobs)
			most = MAX(most,
				   (int64_t)(gpu->slices -
					     (present ? gpu->slices_used : 0)));
	return gpus > 0 ? MIN(most, room->gres[i]) : 0;
}

/* The pool's GPUs that are free and that no job has slices of. */
static int64_t free_gpus(const struct node *node, uint32_t i,
			 const struct room *room)
{
	const struct pool *pool = pool_at(node, i);
	const struct device *first = pool->devices.v[0];
	int64_t sliced = 0;

	if (is_present(node, room)) {
		EACH (const struct device, gpu, &pool->devices)
			sliced += gpu->slices_used > 0;
		return room->gres[i] - sliced;
	}
	for (uint32_t k = 0; k < node->pools.n; k++) {
		const struct pool *slices = pool_at(node, k);

		if (slices->sliced && pool_is(pool, "gpu", slices->gres.type))
			sliced += DIV_UP((int64_t)slices->gres.count -
						 room->gres[k],
					 (int64_t)first->slices);
	}
	return room->gres[i] - sliced;
}

static int64_t pool_free(const struct node *node, uint32_t i,
			 const struct room *room)
{
	const struct pool *pool = pool_at(node, i);

	if (pool->sliced)
		return free_slices(node, i, room);
	if (pool->devices.n &&
	    ((const struct device *)pool->devices.v[0])->slices)
		return free_gpus(node, i, room);
	return room->gres[i];
}

static bool take_gres(struct pick *pick, const struct gres_need *g,
		      int64_t wanted, const struct room *room)
{
	const struct node *node = pick->node;

	for (uint32_t i = 0; wanted && i < node->pools.n; i++) {
		const struct pool *pool = pool_at(node, i);
		int64_t part;

		if (!pool_is(pool, g->name, g->type))
			continue;
		part = MIN(wanted,
			   pool_free(node, i, room) - pick->takes.gres[i]);
		if (part <= 0 || (pool->sliced && part < wanted))
			continue;
		wanted -= part;
		if (!pool->gres.no_consume)
			pick->takes.gres[i] += part;
	}
	return !wanted;
}

/* A job that has a node to itself has all on it, but for GPUs if it asked for
 * slices of them. */
static void take_all_gres(struct pick *pick, const struct room *room)
{
	const struct node *node = pick->node;
	bool sliced = false;

	for (uint32_t i = 0; i < node->pools.n; i++)
		sliced |= pool_at(node, i)->sliced && pick->takes.gres[i];
	for (uint32_t i = 0; i < node->pools.n; i++) {
		const struct pool *pool = pool_at(node, i);

		if (!pool->sliced && !pool->gres.no_consume &&
		    !(sliced && pool_is(pool, "gpu", NULL)))
			pick->takes.gres[i] = MAX(pool_free(node, i, room), 0);
	}
}

static uint64_t cpus_for(const struct need *need, const struct node *node,
			 uint32_t ntasks, uint64_t gpus)
{
	uint32_t width = node_cpus_per_core(node);
	uint32_t used = MIN(need->parts.threads ?: width, width);
	uint64_t cpus =
		(uint64_t)(need->overcommit ? 1 : ntasks) * need->cpus_per_task;
	uint64_t cores;

	cpus = MAX(MAX(cpus, need->min_cpus), gpus * need->cpus_per_gpu);
	if (!need->whole_cores && used == width && !need->tasks_per_core)
		return cpus;
	cores = DIV_UP(cpus, used);
	if (need->tasks_per_core && !need->overcommit)
		cores = MAX(cores, DIV_UP(ntasks, need->tasks_per_core));
	if (need->parts.cores)
		cores = MAX(cores, (uint64_t)need->parts.cores *
					   MAX(need->parts.sockets, 1));
	return MAX(cores, need->parts.sockets) * width;
}

static uint64_t mem_for(const struct need *need, const struct pick *pick,
			uint64_t gpus)
{
	uint32_t width = node_cpus_per_core(pick->node);

	if (need->mem_per_node)
		return need->mem_per_node == MEM_ALL ? pick->node->hw.mem
						     : need->mem_per_node;
	if (need->mem_per_gpu)
		return need->mem_per_gpu * MAX(gpus, 1);
	/* Threads that the job leaves idle bring no memory. */
	return need->mem_per_cpu *
	       (pick->cpus / width * MIN(need->parts.threads ?: width, width) +
		pick->cpus % width);
}

static int64_t cpus_on_offer(const struct need *need, const struct node *node,
			     const struct room *room)
{
	int64_t cpus = room->cpus;

	if (need->jobs_per_cpu > 1)
		cpus = MIN(room->open_cpus,
			   cpus + (int64_t)(need->jobs_per_cpu - 1) *
					   room->open_cpus);
	if (need->max_cpus && need->max_cpus < node->hw.cpus)
		cpus -= node->hw.cpus - need->max_cpus;
	return cpus;
}

bool pick_fit(struct pick *pick, const struct need *need, struct node *node,
	      struct capacity load, const struct room *room)
{
	uint64_t gpus = 0, cpus;

	*pick = (struct pick){
		.node = node,
		.spread = load.spread,
		.oversubscribed = need->jobs_per_cpu > 1,
		.user_only = need->user_only,
		.across_sockets =
			need->tasks_per_socket || need->parts.sockets > 1,
		.anywhere = need->gres_flags & GRES_DISABLE_BINDING,
	};
	EACH (const struct gres_need, g, &need->gres) {
		uint64_t wanted = gres_wanted(g, need, load);

		if (!take_gres(pick, g, (int64_t)wanted, room))
			return false;
		gpus += str_eq(g->name, "gpu") ? wanted : 0;
	}
	pick->ntasks = need->tasks_per_gpu
			       ? MIN(gpus * need->tasks_per_gpu, TASKS_MAX)
			       : load.ntasks;
	cpus = cpus_for(need, node, pick->ntasks, gpus);
	if (need->exclusive) {
		cpus = MAX(cpus,
			   MIN(node->hw.cpus, need->max_cpus ?: INFINITE));
		take_all_gres(pick, room);
	}
	if ((int64_t)cpus > cpus_on_offer(need, node, room))
		return false;
	pick->cpus = cpus;
	pick->mem = mem_for(need, pick, gpus);
	pick->takes.cpus = (int32_t)cpus;
	pick->takes.open_cpus = pick->oversubscribed ? 0 : (int32_t)cpus;
	pick->takes.mem = (int64_t)pick->mem;
	if (need->counts_memory && pick->takes.mem > room->mem)
		return false;
	return !(need->gres_flags & GRES_ENFORCE_BINDING) ||
	       room->cpus > (int32_t)node->hw.cpus - node->used.cpus ||
	       !is_present(node, room) || pick_is_near(pick);
}

static bool has_parts(const struct need *need, const struct hardware *hw)
{
	return hw->tmp_disk >= need->tmp_disk &&
	       hw->sockets >= need->parts.sockets &&
	       hw->cores >= need->parts.cores &&
	       hw->threads >= need->parts.threads;
}

/* A node that is not empty in the room is taken to have its present users. */
static bool users_agree(const struct need *need, const struct node *node,
			const struct room *room)
{
	if ((!need->user_only && !node->private_jobs) ||
	    room->cpus == (int32_t)node->hw.cpus)
		return true;
	EACH (const struct job, j, &node->jobs)
		if (j->uid != need->uid)
			return false;
	return true;
}

/* Raises the load's tasks, or else what is spread, as far as fits. */
static uint64_t most_of(const struct need *need, struct node *node,
			const struct room *room, struct capacity load,
			bool tasks, uint64_t high)
{
	uint64_t low = tasks ? load.ntasks : load.spread;
	struct pick pick;

	for (uint64_t tried = high; low < high;
	     tried = low + (high - low + 1) / 2) {
		if (tasks)
			load.ntasks = tried;
		else
			load.spread = tried;
		if (pick_fit(&pick, need, node, load, room))
			low = tried;
		else
			high = tried - 1;
	}
	return low;
}

struct capacity node_capacity(const struct need *need, struct node *node,
			      const struct room *room)
{
	uint32_t by_sockets = need->tasks_per_socket
				      ? MIN((uint64_t)need->tasks_per_socket *
						    node->hw.sockets,
					    INFINITE)
				      : INFINITE;
	struct capacity least = { need->ntasks ? 1 : need->tasks_per_node ?: 1, need->spread ? 1 : 0 };
	uint32_t tasks = MIN(MIN(need->tasks_per_node ?: INFINITE, by_sockets),
			     need->ntasks ?: least.ntasks);
	int64_t cpus = cpus_on_offer(need, node, room);
	struct pick pick;

	if (cpus < need->cpus_per_task || tasks < least.ntasks ||
	    !has_parts(need, &node->hw) || !users_agree(need, node, room) ||
	    !pick_fit(&pick, need, node, least, room))
		return (struct capacity){ 0 };
	if (!need->overcommit)
		tasks = MIN(tasks, cpus / need->cpus_per_task);
	return (struct capacity){ most_of(need, node, room, least, true, tasks),
				  most_of(need, node, room, least, false,
					  need->spread) };
}

uint32_t pick_most_tasks(const struct pick *pick, const struct need *need)
{
	uint32_t width = node_cpus_per_core(pick->node),
		 cores = DIV_UP(pick->cpus, width);
	uint64_t tasks = MIN(pick->cpus,
			     cores * MIN(need->parts.threads ?: width, width)) /
			 need->cpus_per_task;

	if (need->tasks_per_core)
		tasks = MIN(tasks, (uint64_t)cores * need->tasks_per_core);
	if (need->tasks_per_socket)
		tasks = MIN(tasks, (uint64_t)pick->node->hw.sockets *
					   need->tasks_per_socket);
	return MAX(tasks, 1);
}
