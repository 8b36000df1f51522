#include "core/sched/place.h"

#include "core/text/quantity.h"

int need_init(struct need *need, const struct spec *spec,
	      const struct site *site, struct err *err)
{
	uint32_t named;

	*need = (struct need){
		.min_nodes = spec_min_nodes(spec),
		.ntasks = spec->ntasks,
		.tasks_per_node = spec->ntasks_per_node,
		.cpus_per_task = spec->cpus_per_task ?: 1,
		.min_cpus = spec->min_cpus,
		.mem_per_node = spec->mem_per_cpu == MEM_ALL
					? MEM_ALL
					: spec->mem_per_node,
		.mem_per_cpu = spec->mem_per_cpu & ~MEM_ALL,
		.exclusive = spec->exclusive == EXCLUSIVE_NODE,
		.overcommit = spec->overcommit,
		.whole_cores = conf_allocates_cores(&site->conf),
		.counts_memory = conf_counts_memory(&site->conf),
	};
	if (site_select(site, spec->nodelist, &need->required, err) < 0 ||
	    site_select(site, spec->exclude, &need->excluded, err) < 0)
		return -1;
	if (bitmap_meets(&need->required, &need->excluded))
		return err_code(err, E_INVALID_NODE_NAME,
				"a node is in both --nodelist and --exclude");
	named = bitmap_count(&need->required);
	need->min_nodes = MAX(need->min_nodes, named);
	need->wanted_nodes = MAX(spec->nodes.max, need->min_nodes);
	need->max_nodes = spec->nodes.max || !need->ntasks ? need->wanted_nodes
							   : INFINITE;
	if (need->ntasks) {
		need->ntasks = MAX(need->ntasks, named);
		need->wanted_nodes = MIN(need->wanted_nodes, need->ntasks);
	}
	if (spec->nodes.max && need->min_nodes > spec->nodes.max)
		return err_code(
			err, E_INVALID_NODE_COUNT,
			"the request takes %u nodes, but --nodes allows %u",
			need->min_nodes, spec->nodes.max);
	return 0;
}

void need_free(struct need *need)
{
	bitmap_free(&need->required);
	bitmap_free(&need->excluded);
}

struct room room_now(const struct node *node, void *arg UNUSED)
{
	return (struct room){
		node->hw.cpus - MIN(node->alloc_cpus, node->hw.cpus),
		node->hw.mem - MIN(node->alloc_mem, node->hw.mem)
	};
}

struct room room_ever(const struct node *node, void *arg UNUSED)
{
	return (struct room){ node->hw.cpus, node->hw.mem };
}

/* How many CPUs are given out together. */
static uint32_t grain(const struct need *need, const struct node *node)
{
	return need->whole_cores ? MAX(node->hw.cpus / (node->hw.sockets *
							node->hw.cores),
				       1)
				 : 1;
}

/* What the node gives to run that many tasks. */
static struct pick cost(const struct need *need, struct node *node,
			uint32_t ntasks)
{
	uint64_t cpus = MAX((uint64_t)(need->overcommit ? 1 : ntasks) *
				    need->cpus_per_task,
			    need->min_cpus);
	struct pick pick = { .node = node, .ntasks = ntasks };

	cpus = DIV_UP(cpus, grain(need, node)) * grain(need, node);
	pick.cpus = MIN(need->exclusive ? MAX(cpus, node->hw.cpus) : cpus,
			INT32_MAX);
	if (need->mem_per_node)
		pick.mem = need->mem_per_node == MEM_ALL ? node->hw.mem
							 : need->mem_per_node;
	else
		pick.mem = need->mem_per_cpu * MIN(pick.cpus, UINT16_MAX + 1);
	return pick;
}

static bool fits(const struct need *need, struct node *node, uint32_t ntasks,
		 struct room room)
{
	struct pick pick = cost(need, node, ntasks);

	return pick.cpus <= room.cpus &&
	       (pick.mem <= room.mem || !need->counts_memory);
}

/* The most tasks that the node can take of this need; zero if it cannot serve.
 */
static uint32_t capacity(const struct need *need, struct node *node,
			 struct room room)
{
	uint32_t low = need->ntasks ? 1 : need->tasks_per_node ?: 1;
	uint32_t high =
		MIN(need->tasks_per_node ?: INFINITE, need->ntasks ?: low);

	if (!fits(need, node, low, room))
		return 0;
	while (low < high) {
		uint32_t middle = low + (high - low + 1) / 2;

		if (fits(need, node, middle, room))
			low = middle;
		else
			high = middle - 1;
	}
	return low;
}

/* While choosing, a pick's ntasks is its node's capacity. */
struct choice {
	const struct need *need;
	struct placement *out;
	uint32_t fixed; /* the first picks, which are required */
	uint64_t total;
};

static bool satisfied(const struct choice *c, uint32_t nodes)
{
	return c->out->n >= nodes && c->total >= c->need->ntasks;
}

/* Takes the node; with all the nodes allowed, in place of a smaller one. */
static void offer(struct choice *c, struct node *node, uint32_t tasks)
{
	struct placement *out = c->out;
	struct pick *least = NULL;

	if (out->n < c->need->max_nodes) {
		if (out->n == out->cap) {
			out->cap = MAX(2 * out->cap, 4);
			out->picks = xrealloc(out->picks,
					      out->cap * sizeof *out->picks);
		}
		out->picks[out->n++] =
			(struct pick){ .node = node, .ntasks = tasks };
		c->total += tasks;
		return;
	}
	for (uint32_t i = c->fixed; i < out->n; i++)
		if (!least || out->picks[i].ntasks < least->ntasks)
			least = &out->picks[i];
	if (least && least->ntasks < tasks) {
		c->total += tasks - least->ntasks;
		*least = (struct pick){ .node = node, .ntasks = tasks };
	}
}

static void offer_by_weight(struct choice *c, const struct site *site,
			    const struct bitmap *candidates, room_fn *room,
			    void *arg)
{
	const struct need *need = c->need;

	EACH (const struct bitmap, tier, &site->weights) {
		BIT_EACH (i, candidates) {
			struct node *node = site->nodes.v[i];
			uint32_t tasks;

			if (satisfied(c, need->wanted_nodes))
				return;
			if (!bit_test(tier, i) ||
			    bit_test(&need->required, i) ||
			    bit_test(&need->excluded, i))
				continue;
			tasks = capacity(need, node, room(node, arg));
			if (tasks)
				offer(c, node, tasks);
		}
	}
}

static int by_index(const void *a, const void *b)
{
	return CMP(((const struct pick *)a)->node->index,
		   ((const struct pick *)b)->node->index);
}

/* Each node gets one task. The rest fill the nodes in order, but are dealt out
 * evenly when the CPUs that a node gives do not depend on its tasks. */
static void deal_tasks(const struct need *need, struct placement *out)
{
	bool evenly = need->exclusive || need->overcommit;
	uint32_t *most = xcalloc(out->n, sizeof *most);
	uint32_t left = need->ntasks - out->n;

	for (uint32_t i = 0; i < out->n; i++) {
		most[i] = out->picks[i].ntasks;
		out->picks[i].ntasks = 1;
	}
	while (left) {
		for (uint32_t i = 0; i < out->n; i++) {
			uint32_t more = MIN(most[i] - out->picks[i].ntasks,
					    MIN(left, evenly ? 1 : left));

			out->picks[i].ntasks += more;
			left -= more;
		}
	}
	free(most);
}

bool place(const struct need *need, const struct site *site,
	   const struct bitmap *candidates, room_fn *room, void *arg,
	   struct placement *out)
{
	struct choice c = { .need = need, .out = out };

	out->n = 0;
	BIT_EACH (i, &need->required) {
		struct node *node = site->nodes.v[i];
		uint32_t tasks = bit_test(candidates, i)
					 ? capacity(need, node, room(node, arg))
					 : 0;

		if (!tasks)
			return false;
		offer(&c, node, tasks);
	}
	c.fixed = out->n;
	offer_by_weight(&c, site, candidates, room, arg);
	if (!out->n || !satisfied(&c, need->min_nodes))
		return false;
	qsort(out->picks, out->n, sizeof *out->picks, by_index);
	if (need->ntasks)
		deal_tasks(need, out);
	for (struct pick *pick = out->picks; pick < out->picks + out->n;
	     pick++) {
		*pick = cost(need, pick->node, pick->ntasks);
		if (!need->ntasks && !need->tasks_per_node)
			pick->ntasks = pick->cpus / need->cpus_per_task;
	}
	return true;
}

int place_explain(const struct need *need, const struct site *site,
		  const struct bitmap *candidates, struct err *err)
{
	uint32_t tasks = need->ntasks ? DIV_UP(need->ntasks, MIN(need->max_nodes, need->ntasks)) : need->tasks_per_node ?: 1;
	uint64_t cpus = MAX((uint64_t)(need->overcommit ? 1 : tasks) *
				    need->cpus_per_task,
			    need->min_cpus);
	uint64_t mem = need->mem_per_node & ~MEM_ALL
			       ?: need->mem_per_cpu * MIN(cpus, UINT16_MAX);
	uint32_t nodes = 0, all_cpus = 0;
	struct room most = { 0 };
	int code = E_REQUESTED_NODE_CONFIG_UNAVAILABLE;

	if (!bitmap_within(&need->required, candidates))
		return err_code(
			err, E_REQUESTED_NODES_NOT_IN_PARTITION,
			"--nodelist names a node outside the partition");
	BIT_EACH (i, candidates) {
		const struct node *node = site->nodes.v[i];

		if (bit_test(&need->excluded, i))
			continue;
		nodes++;
		all_cpus += node->hw.cpus;
		most = (struct room){ MAX(most.cpus, node->hw.cpus),
				      MAX(most.mem, node->hw.mem) };
	}
	if (nodes < need->min_nodes)
		return err_code(err, code,
				"the job asks for %u nodes, and there are %u",
				need->min_nodes, nodes);
	if (cpus > most.cpus)
		return err_code(
			err, code,
			"the job asks for %ju CPUs on a node, and the most there are is %u",
			(uintmax_t)cpus, most.cpus);
	if (need->counts_memory && mem > most.mem)
		return err_code(
			err, code,
			"the job asks for %juM of memory on a node, and the most there is is %juM",
			(uintmax_t)mem, (uintmax_t)most.mem);
	if ((uint64_t)need->ntasks * need->cpus_per_task > all_cpus &&
	    !need->overcommit)
		return err_code(err, E_TOO_MANY_REQUESTED_CPUS,
				"the job asks for %ju CPUs, and there are %u",
				(uintmax_t)need->ntasks * need->cpus_per_task,
				all_cpus);
	return err_code(err, code,
			"too few nodes have %ju CPUs and %juM of memory",
			(uintmax_t)cpus, (uintmax_t)mem);
}

struct share *share_from_pick(const struct pick *pick)
{
	struct share *share = NEW(struct share);

	*share = (struct share){ .name = xstrdup(pick->node->name),
				 .node = pick->node,
				 .mem = pick->mem,
				 .ntasks = pick->ntasks };
	for (uint32_t cpu = 0, left = pick->cpus; left; cpu++) {
		if (!bit_test(&pick->node->busy_cpus, cpu)) {
			bit_set(&share->cpus, cpu);
			left--;
		}
	}
	return share;
}
