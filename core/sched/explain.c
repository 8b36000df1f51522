/* Saying which resource a request asks too much of. */
#include "core/model/pools.h"
#include "core/sched/place.h"
#include "core/text/quantity.h"

#define UNAVAILABLE E_REQUESTED_NODE_CONFIG_UNAVAILABLE

/* How much of a resource some nodes have. */
struct supply {
	uint64_t most, total;
};

typedef uint64_t measure_fn(const struct node *node, const struct gres_need *g);

#define MEASURE(name, member) \
	static uint64_t name(const struct node *node, \
			     const struct gres_need *g UNUSED) \
	{ \
		return node->hw.member; \
	}
MEASURE(cpus_of, cpus)
MEASURE(mem_of, mem)
MEASURE(tmp_of, tmp_disk)
MEASURE(sockets_of, sockets)
MEASURE(cores_of, cores)
MEASURE(threads_of, threads)

/* Of slices, a job can have those of one GPU. */
static uint64_t gres_of(const struct node *node, const struct gres_need *g)
{
	uint64_t count = 0;

	EACH (const struct pool, pool, &node->pools)
		if (pool_is(pool, g->name, g->type))
			count = pool->sliced ? MAX(count,
						   ((const struct device *)
							    pool->devices.v[0])
							   ->slices)
					     : count + pool->gres.count;
	return count;
}

static struct supply supply_of(const struct site *site,
			       const struct bitmap *nodes, measure_fn *measure,
			       const struct gres_need *g)
{
	struct supply supply = { 0 };

	BIT_EACH (i, nodes) {
		uint64_t amount = measure(site->nodes.v[i], g);

		supply.most = MAX(supply.most, amount);
		supply.total += amount;
	}
	return supply;
}

/* What the fullest node must take, on as many nodes as there can be. */
static struct capacity least_load(const struct need *need, uint32_t nodes)
{
	nodes = MAX(MIN(nodes, need->max_nodes), 1);
	return (struct capacity){ need->ntasks ? DIV_UP(need->ntasks, nodes) : need->tasks_per_node ?: 1, DIV_UP(need->spread, nodes) };
}

static int explain_gres(const struct need *need, const struct gres_need *g,
			const struct site *site, const struct bitmap *nodes,
			struct err *err)
{
	struct supply supply = supply_of(site, nodes, gres_of, g);
	uint64_t each = gres_wanted(g, need, least_load(need, INFINITE));
	uint64_t total = g->spread ? need->spread : g->per_task * need->ntasks;
	const char *colon = g->type ? ":" : "", *type = g->type ?: "";

	if (each > supply.most)
		return err_code(
			err, UNAVAILABLE,
			"the job asks for %ju of %s%s%s on a node, and the most that one of its nodes has is %ju",
			(uintmax_t)each, g->name, colon, type,
			(uintmax_t)supply.most);
	if (total > supply.total)
		return err_code(
			err, UNAVAILABLE,
			"the job asks for %ju of %s%s%s, and its nodes have %ju",
			(uintmax_t)total, g->name, colon, type,
			(uintmax_t)supply.total);
	return 0;
}

static uint64_t gpus_for(const struct need *need, struct capacity load)
{
	uint64_t gpus = 0;

	EACH (const struct gres_need, g, &need->gres)
		gpus += str_eq(g->name, "gpu") ? gres_wanted(g, need, load) : 0;
	return MIN(gpus, UINT16_MAX);
}

static int explain_size(const struct need *need, const struct site *site,
			const struct bitmap *nodes, struct err *err)
{
	struct capacity load = least_load(need, INFINITE);
	uint64_t gpus = gpus_for(need, load);
	uint64_t tasks = need->overcommit
				 ? 1
				 : MAX(load.ntasks, gpus * need->tasks_per_gpu);
	uint64_t cpus = MAX(MAX(tasks * need->cpus_per_task, need->min_cpus),
			    gpus * need->cpus_per_gpu);
	uint64_t mem = need->mem_per_node & ~MEM_ALL ?: need->mem_per_gpu * gpus ?: need->mem_per_cpu * MIN(cpus, UINT16_MAX);
	uint64_t all_cpus = supply_of(site, nodes, cpus_of, NULL).total;
	const struct {
		uint64_t asked;
		measure_fn *measure;
		const char *unit, *what;
	} rows[] = {
		{ cpus, cpus_of, "", "CPUs on a node" },
		{ need->counts_memory ? mem : 0, mem_of, "M",
		  "of memory on a node" },
		{ need->tmp_disk, tmp_of, "M", "of temporary disk on a node" },
		{ need->parts.sockets, sockets_of, "", "sockets on a node" },
		{ need->parts.cores, cores_of, "", "cores in a socket" },
		{ need->parts.threads, threads_of, "", "threads in a core" },
	};

	for (size_t i = 0; i < LEN(rows); i++) {
		uint64_t most =
			supply_of(site, nodes, rows[i].measure, NULL).most;

		if (rows[i].asked > most)
			return err_code(
				err, UNAVAILABLE,
				"the job asks for %ju%s %s, and the most on offer is %ju%s",
				(uintmax_t)rows[i].asked, rows[i].unit,
				rows[i].what, (uintmax_t)most, rows[i].unit);
	}
	if ((uint64_t)need->ntasks * need->cpus_per_task > all_cpus &&
	    !need->overcommit)
		return err_code(err, E_TOO_MANY_REQUESTED_CPUS,
				"the job asks for %ju CPUs, and there are %ju",
				(uintmax_t)need->ntasks * need->cpus_per_task,
				(uintmax_t)all_cpus);
	return err_code(err, UNAVAILABLE,
			"too few %snodes have %ju CPUs and %juM of memory%s%s",
			need->contiguous ? "neighbouring " : "",
			(uintmax_t)cpus, (uintmax_t)mem,
			need->narrowed
				? " with the features and resources asked for"
				: "",
			site->switches.n ? " under one top switch" : "");
}

static int explain_features(const struct need *need, const struct site *site,
			    const struct bitmap *nodes, struct err *err)
{
	uint32_t having = bitmap_count_common(nodes, &need->constraint.nodes);

	if (!need->constraint.given)
		return 0;
	BIT_EACH (i, &need->required)
		if (!bit_test(&need->constraint.nodes, i))
			return err_code(
				err, UNAVAILABLE,
				"%s, which --nodelist names, does not meet --constraint",
				((const struct node *)site->nodes.v[i])->name);
	if (having < need->min_nodes)
		return err_code(
			err, UNAVAILABLE,
			"the job asks for %u nodes that meet --constraint, and there are %u",
			need->min_nodes, having);
	EACH (const struct node_group, group, &need->constraint.counted)
		if (bitmap_count_common(nodes, &group->nodes) < group->count)
			return err_code(
				err, UNAVAILABLE,
				"--constraint asks for %u nodes of a kind, and there are %u",
				group->count,
				bitmap_count_common(nodes, &group->nodes));
	return 0;
}

static int explain(const struct need *need, const struct site *site,
		   struct bitmap *nodes, struct err *err)
{
	bitmap_minus(nodes, &need->excluded);
	if (bitmap_count(nodes) < need->min_nodes)
		return err_code(err, UNAVAILABLE,
				"the job asks for %u nodes, and there are %u",
				need->min_nodes, bitmap_count(nodes));
	if (explain_features(need, site, nodes, err) < 0)
		return -1;
	if (need->constraint.given)
		bitmap_and(nodes, &need->constraint.nodes);
	if (bitmap_count(&need->required) >= need->max_nodes)
		bitmap_and(nodes, &need->required);
	EACH (const struct gres_need, g, &need->gres)
		if (explain_gres(need, g, site, nodes, err) < 0)
			return -1;
	need_narrow(need, nodes);
	if (bitmap_count(nodes) < need->min_nodes)
		return err_code(
			err, UNAVAILABLE,
			"the job asks for %u nodes, and %u have its generic resources",
			need->min_nodes, bitmap_count(nodes));
	return explain_size(need, site, nodes, err);
}

int place_explain(const struct need *need, const struct site *site,
		  const struct bitmap *candidates, struct err *err)
{
	struct bitmap nodes = { 0 };

	if (!bitmap_within(&need->required, candidates))
		return err_code(
			err, E_REQUESTED_NODES_NOT_IN_PARTITION,
			"--nodelist names a node outside the partition");
	bitmap_assign(&nodes, candidates);
	explain(need, site, &nodes, err);
	bitmap_free(&nodes);
	return -1;
}
