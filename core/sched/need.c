#include "core/sched/need.h"

#include "core/model/license.h"
#include "core/text/quantity.h"
#include "core/text/words.h"

static struct gres_need *gres_need_for(struct need *need,
				       const struct gres *gres)
{
	struct gres_need *added;

	EACH (struct gres_need, same, &need->gres)
		if (str_eq(same->name, gres->name) &&
		    str_ieq(same->type, gres->type))
			return same;
	added = NEW(struct gres_need);
	added->name = xstrdup(gres->name);
	added->type = xstrdup(gres->type);
	vec_add(&need->gres, added);
	return added;
}

enum per { FOR_JOB, FOR_NODE, FOR_SOCKET, FOR_TASK };

static int add_gres(struct need *need, const struct gres *gres, enum per per,
		    struct err *err)
{
	struct gres_need *g = gres_need_for(need, gres);

	if (per == FOR_JOB && need->spread)
		return err_code(
			err, E_INVALID_GRES,
			"--gpus takes one type of GPU; ask for several with --gpus-per-node");
	if (per == FOR_JOB) {
		g->spread = true;
		need->spread = gres->count;
	} else {
		*(per == FOR_NODE     ? &g->per_node
		  : per == FOR_SOCKET ? &g->per_socket
				      : &g->per_task) = gres->count;
	}
	return 0;
}

static int typed_first(const void *a, const void *b, void *arg UNUSED)
{
	return CMP(!((const struct gres_need *)a)->type,
		   !((const struct gres_need *)b)->type);
}

static int check_slices(const struct need *need, struct err *err)
{
	uint32_t gpus = 0, slices = 0;

	EACH (const struct gres_need, g, &need->gres) {
		gpus += str_eq(g->name, "gpu");
		slices += gres_is_slice(g->name);
	}
	if (slices > 1 || (slices && gpus))
		return err_code(
			err, E_INVALID_GRES,
			"a job cannot have both whole GPUs and slices, or slices of two kinds");
	return 0;
}

int need_read_gres(struct need *need, const struct spec *spec, struct err *err)
{
	const char *texts[] = { [FOR_JOB] = spec->tres_per_job,
				[FOR_NODE] = spec->tres_per_node,
				[FOR_SOCKET] = spec->tres_per_socket,
				[FOR_TASK] = spec->tres_per_task };
	int rc = 0;

	for (enum per per = 0; rc == 0 && per < LEN(texts); per++) {
		struct vec list = { 0 };

		rc = gres_parse(texts[per], &list, err);
		EACH (const struct gres, gres, &list)
			if (rc == 0 && gres->count)
				rc = add_gres(need, gres, per, err);
		wire_free_all(gres_schema, &list);
	}
	vec_sort(&need->gres, typed_first, NULL);
	return rc ?: check_slices(need, err);
}

/* A total that follows from an amount on each node or for each task needs no
 * spreading. */
static int settle_spread(struct need *need, struct node_count *nodes,
			 struct err *err)
{
	EACH (struct gres_need, g, &need->gres) {
		if (!g->spread || (!g->per_node && !g->per_task))
			continue;
		if (g->per_node &&
		    (need->spread % g->per_node ||
		     need->spread / g->per_node < nodes->min ||
		     (nodes->max && need->spread / g->per_node > nodes->max)))
			return err_code(
				err, E_INVALID_GRES,
				"%ju of %s in all do not come from the job's nodes at %ju each",
				(uintmax_t)need->spread, g->name,
				(uintmax_t)g->per_node);
		if (g->per_node)
			nodes->min = nodes->max =
				MIN(need->spread / g->per_node, INT32_MAX);
		g->spread = false;
		need->spread = 0;
	}
	if (need->spread && need->spread < nodes->min)
		return err_code(
			err, E_INVALID_GRES,
			"each node gives at least one GPU, so %u nodes need more than --gpus=%ju",
			nodes->min, (uintmax_t)need->spread);
	return 0;
}

static uint32_t counted_nodes(const struct constraint *constraint)
{
	uint32_t count = 0;

	EACH (const struct node_group, group, &constraint->counted)
		count += group->count;
	return count;
}

static int count_nodes(struct need *need, const struct spec *spec,
		       struct err *err)
{
	struct node_count nodes = spec->nodes;
	uint32_t named = bitmap_count(&need->required), most;

	if (settle_spread(need, &nodes, err) < 0)
		return -1;
	if (need->tasks_per_gpu) /* each node's tasks follow its GPUs */
		need->ntasks = 0;
	need->min_nodes = MAX(spec_min_nodes(spec), named);
	if (nodes.min != spec->nodes.min)
		need->min_nodes = MAX(need->min_nodes, nodes.min);
	if (!nodes.max)
		need->min_nodes =
			MAX(need->min_nodes, counted_nodes(&need->constraint));
	if (nodes.max && need->min_nodes > nodes.max)
		return err_code(
			err, E_INVALID_NODE_COUNT,
			"the request takes %u nodes, but --nodes allows %u",
			need->min_nodes, nodes.max);
	if (need->ntasks)
		need->ntasks = MAX(need->ntasks, need->min_nodes);
	if (need->spread)
		need->spread = MAX(need->spread, need->min_nodes);
	/* Each node has a task, and some of what is spread. */
	most = MIN(need->ntasks ?: INFINITE, need->spread ?: INFINITE);
	need->max_nodes =
		MIN(most, nodes.max
				  ?: most == INFINITE ? need->min_nodes
						      : most);
	need->wanted_nodes =
		!spec->use_min_nodes && (nodes.max || spec->spread_job)
			? need->max_nodes
			: need->min_nodes;
	return 0;
}

static void narrow_to(struct need *need, const struct bitmap *nodes)
{
	(need->narrowed ? bitmap_and : bitmap_assign)(&need->eligible, nodes);
	need->narrowed = true;
}

static int find_eligible(struct need *need, const struct site *site,
			 struct err *err)
{
	static const struct bitmap none;

	if (need->constraint.given)
		narrow_to(need, &need->constraint.nodes);
	EACH (const struct gres_need, g, &need->gres) {
		const struct bitmap *having =
			map_get(&site->gres_nodes, STR_KEY(g->name));

		if (!having && !list_has(site->conf.gres_types, g->name))
			return err_code(
				err, E_INVALID_GRES,
				"no node has a generic resource called %s",
				g->name);
		narrow_to(need, having ?: &none);
	}
	return 0;
}

int need_init(struct need *need, const struct spec *spec,
	      const struct site *site, struct err *err)
{
	bool all_memory =
		spec->mem_per_cpu == MEM_ALL || spec->mem_per_gpu == MEM_ALL;

	*need = (struct need){
		.ntasks = spec->ntasks,
		.tasks_per_node = spec->ntasks_per_node,
		.tasks_per_socket = spec->ntasks_per_socket,
		.tasks_per_core = spec->ntasks_per_core,
		.tasks_per_gpu = spec->ntasks_per_gpu,
		.cpus_per_task = spec->cpus_per_task ?: 1,
		.cpus_per_gpu = spec->cpus_per_gpu,
		.min_cpus = spec->min_cpus,
		.mem_per_node = all_memory ? MEM_ALL : spec->mem_per_node,
		.mem_per_cpu = spec->mem_per_cpu & ~MEM_ALL,
		.mem_per_gpu = spec->mem_per_gpu & ~MEM_ALL,
		.tmp_disk = spec->tmp_disk,
		.parts = spec->parts,
		.gres_flags = spec->gres_flags,
		.switches = spec->switches.count,
		.exclusive = spec->exclusive == EXCLUSIVE_NODE,
		.user_only = spec->exclusive == EXCLUSIVE_USER,
		.oversubscribe = spec->oversubscribe,
		.overcommit = spec->overcommit,
		.contiguous = spec->contiguous,
		.evenly = spec->spread_job,
		.whole_cores = conf_allocates_cores(&site->conf),
		.counts_memory = conf_counts_memory(&site->conf),
		.account = xstrdup(spec->account),
		.reservation = xstrdup(spec->reservation),
	};
	for (uint32_t i = 0; i < spec->nodes.choices.n; i++)
		u32s_add(&need->node_counts, spec->nodes.choices.v[i]);
	if (site_select(site, spec->nodelist, &need->required, err) < 0 ||
	    site_select(site, spec->exclude, &need->excluded, err) < 0 ||
	    constraint_parse(&need->constraint, site, spec->constraint, err) <
		    0 ||
	    constraint_parse(&need->prefer, site, spec->prefer, err) < 0 ||
	    licenses_parse(site, spec->licenses, &need->licenses, err) < 0 ||
	    need_read_gres(need, spec, err) < 0 ||
	    find_eligible(need, site, err) < 0)
		return -1;
	/* A longer list than --nodes is one to choose from. */
	if (spec->nodes.max &&
	    bitmap_count(&need->required) > spec->nodes.max) {
		narrow_to(need, &need->required);
		bitmap_free(&need->required);
	}
	if (bitmap_meets(&need->required, &need->excluded))
		return err_code(err, E_INVALID_NODE_NAME,
				"a node is in both --nodelist and --exclude");
	return count_nodes(need, spec, err);
}

int need_of_job(struct need *need, const struct job *j, const struct site *site,
		struct err *err)
{
	int rc = need_init(need, j->spec, site, err);

	need->uid = j->uid;
	need->user = xstrdup(j->user);
	if (j->switches_waived)
		need->switches = 0;
	return rc;
}

void need_free(struct need *need)
{
	EACH (struct gres_need, g, &need->gres) {
		free(g->name);
		free(g->type);
		free(g);
	}
	vec_free(&need->gres);
	u32s_free(&need->node_counts);
	u32s_free(&need->licenses);
	bitmap_free(&need->required);
	bitmap_free(&need->excluded);
	bitmap_free(&need->eligible);
	constraint_free(&need->constraint);
	constraint_free(&need->prefer);
	free(need->user);
	free(need->account);
	free(need->reservation);
}

#define SAME(member) .member = j->spec->member

void need_key(struct buf *key, const struct job *j)
{
	const struct spec relevant = {
		SAME(account),
		SAME(reservation),
		SAME(exclusive),
		SAME(oversubscribe),
		SAME(overcommit),
		SAME(nodes),
		SAME(use_min_nodes),
		SAME(spread_job),
		SAME(contiguous),
		SAME(ntasks),
		SAME(ntasks_per_node),
		SAME(ntasks_per_socket),
		SAME(ntasks_per_core),
		SAME(ntasks_per_gpu),
		SAME(cpus_per_task),
		SAME(cpus_per_gpu),
		SAME(min_cpus),
		SAME(mem_per_node),
		SAME(mem_per_cpu),
		SAME(mem_per_gpu),
		SAME(tmp_disk),
		SAME(parts),
		SAME(nodelist),
		SAME(exclude),
		SAME(constraint),
		SAME(prefer),
		SAME(licenses),
		SAME(tres_per_job),
		SAME(tres_per_node),
		SAME(tres_per_socket),
		SAME(tres_per_task),
		SAME(gres_flags),
		.switches.count =
			j->switches_waived ? 0 : j->spec->switches.count,
	};

	buf_add(key, &j->uid, sizeof j->uid);
	wire_put(key, spec_schema, &relevant);
}

void need_narrow(const struct need *need, struct bitmap *nodes)
{
	if (need->narrowed)
		bitmap_and(nodes, &need->eligible);
	bitmap_minus(nodes, &need->excluded);
}

struct need need_in(const struct need *need, const struct partition *p)
{
	struct need in = *need;

	if (!p)
		return in;
	in.exclusive |= p->sharing.mode == SHARING_EXCLUSIVE;
	in.user_only |= p->exclusive_user;
	in.max_cpus = p->max_cpus_per_node;
	if (!in.exclusive &&
	    (p->sharing.mode == SHARING_FORCE ||
	     (p->sharing.mode == SHARING_YES && in.oversubscribe)))
		in.jobs_per_cpu = p->sharing.jobs;
	/* A job that is wholly outside these limits waits for them to change.
	 */
	if (in.min_nodes <= p->max_nodes) {
		in.max_nodes = MIN(in.max_nodes, p->max_nodes);
		in.wanted_nodes = MIN(in.wanted_nodes, p->max_nodes);
	}
	if (in.wanted_nodes >= p->min_nodes)
		in.min_nodes = MAX(in.min_nodes, p->min_nodes);
	return in;
}
