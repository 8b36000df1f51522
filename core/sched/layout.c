#include "core/sched/layout.h"

#include "core/model/distribution.h"
#include "core/sched/step_gres.h"
#include "core/text/hostlist.h"

/* One of the job's nodes, as this step may use it. */
struct seat {
	const struct share *held;
	struct bitmap free_cpus;
	uint64_t free_mem;
	struct vec free_gres;
	uint64_t gpus; /* its part of --gpus; until that is dealt out, the least
			*/
	bool required, excluded, chosen;
	uint32_t capacity, ntasks;
	struct share *share; /* the step's, once it is laid out */
};

struct layout {
	const struct job *job;
	const struct spec *spec;
	const struct step_spec *how;
	struct distribution spread;
	struct step_gres gres;
	struct vec listed; /* the seat of each rank, if that is arbitrary */
	struct seat *seats;
	uint32_t nseats, nodes, ntasks, cpus_per_task;
	bool exact; /* else it takes all of the job's CPUs on its nodes */
	bool fixed_nodes;
};

static struct seat *seat_named(const struct layout *l, const char *name)
{
	for (struct seat *seat = l->seats; seat < l->seats + l->nseats; seat++)
		if (str_eq(seat->held->name, name))
			return seat;
	return NULL;
}

/* Returns how many nodes were newly marked. */
static int mark(struct layout *l, const char *list, bool required,
		struct err *err)
{
	struct strs names = { 0 };
	int count = hostlist_expand(list ?: "", &names, err);

	for (uint32_t i = 0; count >= 0 && i < names.n; i++) {
		struct seat *seat = seat_named(l, names.v[i]);
		bool *flag = !seat	? NULL
			     : required ? &seat->required
					: &seat->excluded;

		if (flag) {
			count += !*flag;
			*flag = true;
		} else if (required) {
			count = err_code(
				err, E_REQUESTED_NODE_CONFIG_UNAVAILABLE,
				"%s is not one of the job's nodes", names.v[i]);
		}
	}
	strs_free(&names);
	return count;
}

static int read_list(struct layout *l, struct err *err)
{
	struct strs names = { 0 };
	int rc = hostlist_expand(l->spec->nodelist ?: "", &names, err);

	l->ntasks = l->spec->ntasks ?: names.n;
	if (rc == 0 && (!names.n || names.n < l->ntasks))
		rc = err_code(
			err, E_BAD_TASK_COUNT,
			"an arbitrary distribution needs a host for each task, and the list has %u",
			names.n);
	for (uint32_t i = 0; rc == 0 && i < l->ntasks; i++)
		vec_add(&l->listed, seat_named(l, names.v[i]));
	strs_free(&names);
	return rc;
}

static int size_step(struct layout *l, struct err *err)
{
	const struct spec *spec = l->spec;
	int required = mark(l, spec->nodelist, true, err);
	int excluded = required < 0 ? -1 : mark(l, spec->exclude, false, err);
	uint32_t most;

	if (excluded < 0)
		return -1;
	for (uint32_t i = 0; i + 1 < l->how->relative && i < l->nseats; i++) {
		excluded += !l->seats[i].excluded;
		l->seats[i].excluded = true;
	}
	most = l->nseats - excluded;
	l->nodes = required;
	if (l->spread.nodes == SPREAD_ARBITRARY)
		return read_list(l, err);
	l->fixed_nodes = spec->nodes.min || required;
	l->nodes = spec->nodes.min
			   ? MAX(MIN(spec->nodes.max, most), spec->nodes.min)
		   : required ? (uint32_t)required
			      : most;
	if (l->gres.need.spread && !l->fixed_nodes)
		l->nodes = MIN(l->nodes, l->gres.need.spread);
	if (spec->ntasks && spec->ntasks_per_node && !l->fixed_nodes)
		l->nodes = DIV_UP(spec->ntasks, spec->ntasks_per_node);
	l->ntasks = spec->ntasks ?: l->nodes * MAX(spec->ntasks_per_node, 1);
	l->nodes = MIN(l->nodes, l->ntasks);
	if (l->gres.need.spread && l->gres.need.spread < l->nodes &&
	    l->fixed_nodes)
		return err_code(
			err, E_INVALID_GRES,
			"each node gives at least one GPU, so %u nodes need more than --gpus=%ju",
			l->nodes, (uintmax_t)l->gres.need.spread);
	if (!l->nodes || l->nodes > most)
		return err_code(
			err, E_INVALID_NODE_COUNT,
			"the step asks for %u nodes, and its job has %u for it",
			MAX(l->nodes, 1), most);
	return 0;
}

static void subtract_steps(struct layout *l)
{
	EACH (const struct step, step, &l->job->steps) {
		if (!step->how || step->how->overlap)
			continue;
		EACH (const struct share, share, &step->shares) {
			struct seat *seat = seat_named(l, share->name);

			if (seat && !share->done) {
				bitmap_minus(&seat->free_cpus, &share->cpus);
				amounts_subtract(&seat->free_gres,
						 &share->gres);
				seat->free_mem -=
					MIN(seat->free_mem, share->mem);
			}
		}
	}
}

static bool take_gres(const struct layout *l, const struct seat *seat,
		      uint32_t ntasks, struct vec *taken)
{
	return step_gres_take(&l->gres, &seat->held->gres, &seat->free_gres,
			      (struct capacity){ ntasks, seat->gpus }, taken);
}

/* -1 if the seat lacks the generic resources for that many tasks. */
static int64_t gpus_for(const struct layout *l, const struct seat *seat,
			uint32_t ntasks)
{
	struct share trial = { 0 };
	int64_t gpus = take_gres(l, seat, ntasks, &trial.gres)
			       ? (int64_t)share_gres_count(&trial, "gpu")
			       : -1;

	wire_free_all(amount_schema, &trial.gres);
	return gpus;
}

static uint32_t cpus_for(const struct layout *l, const struct seat *seat,
			 uint32_t ntasks)
{
	uint32_t held = bitmap_count(&seat->held->cpus);

	uint64_t cpus = (uint64_t)ntasks * l->cpus_per_task;

	if (l->spec->cpus_per_gpu)
		cpus = MAX((int64_t)cpus,
			   gpus_for(l, seat, ntasks) * l->spec->cpus_per_gpu);
	return l->exact ? MIN(cpus, held) : held;
}

static uint64_t mem_for(const struct layout *l, const struct seat *seat,
			uint32_t ntasks)
{
	const struct spec *spec = l->spec;
	uint64_t per_cpu = spec->mem_per_node ? 0 : spec->mem_per_cpu ?: l->job->spec->mem_per_cpu;

	if (spec->mem_per_gpu & ~MEM_ALL && !spec->mem_per_node &&
	    !spec->mem_per_cpu && gpus_for(l, seat, ntasks) > 0)
		return MIN(spec->mem_per_gpu * gpus_for(l, seat, ntasks),
			   seat->held->mem);
	if (per_cpu & ~MEM_ALL)
		return MIN(per_cpu * cpus_for(l, seat, ntasks),
			   spec->mem_per_cpu ? UINT64_MAX : seat->held->mem);
	return spec->mem_per_node & ~MEM_ALL ?: seat->held->mem;
}

static uint32_t capacity(const struct layout *l, const struct seat *seat)
{
	uint32_t free_cpus = bitmap_count(&seat->free_cpus);
	uint32_t tasks = l->spec->overcommit && free_cpus
				 ? l->ntasks
				 : free_cpus / l->cpus_per_task;

	tasks = seat->excluded
			? 0
			: MIN(tasks, l->spec->ntasks_per_node ?: l->ntasks);
	while (tasks &&
	       (gpus_for(l, seat, tasks) < 0 ||
		cpus_for(l, seat, tasks) > free_cpus ||
		(seat->held->mem && mem_for(l, seat, tasks) > seat->free_mem)))
		tasks--;
	return tasks;
}

/* The required seats, and then the first that can each take an even part of
 * the tasks, before any smaller ones. */
static uint32_t choose(struct layout *l)
{
	const uint32_t least[] = { UINT32_MAX, DIV_UP(l->ntasks, l->nodes), 1 };
	uint32_t chosen = 0;

	for (uint32_t i = 0; i < l->nseats; i++) {
		l->seats[i].gpus =
			l->gres.need.spread
				? MAX(l->gres.need.spread / l->nodes, 1)
				: 0;
		l->seats[i].capacity = capacity(l, &l->seats[i]);
		l->seats[i].chosen = false;
		l->seats[i].ntasks = 0;
	}
	for (size_t round = 0; round < LEN(least); round++) {
		for (struct seat *seat = l->seats;
		     seat < l->seats + l->nseats && chosen < l->nodes; seat++) {
			if (!seat->chosen && (seat->required ||
					      seat->capacity >= least[round])) {
				seat->chosen = true;
				chosen++;
			}
		}
	}
	return chosen;
}

static bool deal_listed(struct layout *l)
{
	choose(l);
	EACH (struct seat, seat, &l->listed)
		if (++seat->ntasks > seat->capacity)
			return false;
	return true;
}

/* Deals the tasks out in turn, as many at a time as the distribution says, and
 * keeps one back for each node that must be used; false if they do not fit. */
static bool deal(struct layout *l)
{
	uint32_t turn = l->spread.pack ? l->ntasks : l->spread.plane ?: 1;
	uint32_t left = l->ntasks, owed;

	if (l->listed.n)
		return deal_listed(l);
	if (choose(l) < l->nodes && l->fixed_nodes)
		return false;
	owed = l->fixed_nodes ? l->nodes : 0;
	for (uint32_t before = 0; left && left != before;) {
		before = left;
		for (struct seat *seat = l->seats;
		     left && seat < l->seats + l->nseats; seat++) {
			uint32_t more;

			if (!seat->chosen)
				continue;
			if (!seat->capacity)
				return false;
			owed -= owed > 0;
			more = MIN(MIN(turn, left - owed),
				   seat->capacity - seat->ntasks);
			seat->ntasks += more;
			left -= more;
		}
	}
	return !left;
}

/* Deals what is left of --gpus to the seats that have tasks, one at a time. */
static bool deal_gpus(struct layout *l)
{
	uint64_t left = l->gres.need.spread;

	for (struct seat *seat = l->seats; seat < l->seats + l->nseats; seat++)
		left -= seat->ntasks ? MIN(seat->gpus, left) : 0;
	for (uint64_t before = 0; left && left != before;) {
		before = left;
		for (struct seat *seat = l->seats;
		     left && seat < l->seats + l->nseats; seat++) {
			seat->gpus++;
			if (seat->ntasks && capacity(l, seat) >= seat->ntasks)
				left--;
			else
				seat->gpus--;
		}
	}
	return !left;
}

static void number_ranks(const struct layout *l, const struct vec *shares)
{
	uint32_t turn = l->spread.nodes == SPREAD_CYCLIC ? 1 : l->spread.plane ?: l->ntasks;
	uint32_t rank = l->how->first_rank, end = rank + l->ntasks;

	EACH (const struct seat, seat, &l->listed)
		u32s_add(&seat->share->ranks, rank++);
	while (rank < end)
		EACH (struct share, share, shares)
			for (uint32_t n = 0;
			     n < turn && share->ranks.n < share->ntasks; n++)
				u32s_add(&share->ranks, rank++);
}

static struct share *share_of(const struct layout *l, const struct seat *seat)
{
	struct share *share = NEW(struct share);
	uint32_t cpus = cpus_for(l, seat, seat->ntasks);

	*share = (struct share){
		.name = xstrdup(seat->held->name),
		.node = seat->held->node,
		.ntasks = seat->ntasks,
		.mem = mem_for(l, seat, seat->ntasks),
	};
	take_gres(l, seat, seat->ntasks, &share->gres);
	for (int cpu = -1; cpus--;) {
		cpu = bit_next(&seat->free_cpus, cpu + 1);
		bit_set(&share->cpus, cpu);
	}
	return share;
}

/* --nodelist names the least nodes to use, unless --nodes says how many. */
static bool deal_or_widen(struct layout *l)
{
	bool may_widen = l->fixed_nodes && !l->spec->nodes.min;

	while (!deal(l)) {
		if (!may_widen || l->nodes >= MIN(l->nseats, l->ntasks))
			return false;
		l->nodes++;
	}
	return true;
}

static int lay_out(struct layout *l, struct vec *shares, struct err *err)
{
	if (distribution_parse(l->spec->distribution, &l->spread, err) < 0 ||
	    step_gres_init(&l->gres, l->job->spec, l->spec, err) < 0 ||
	    size_step(l, err) < 0)
		return -1;
	if (!deal_or_widen(l) || !deal_gpus(l))
		return err_code(
			err, E_TOO_MANY_REQUESTED_CPUS,
			"the step's %u tasks need more CPUs, memory or generic resources than its job holds on %u nodes",
			l->ntasks, l->nodes);
	if (!l->how->overlap)
		subtract_steps(l);
	if (!deal(l) || !deal_gpus(l))
		return err_code(
			err, E_NODES_BUSY,
			"other steps hold the job's CPUs, memory or generic resources");
	for (struct seat *seat = l->seats; seat < l->seats + l->nseats; seat++)
		if (seat->ntasks)
			vec_add(shares, seat->share = share_of(l, seat));
	number_ranks(l, shares);
	return 0;
}

int step_layout(const struct job *j, const struct spec *spec,
		const struct step_spec *how, struct vec *shares,
		struct err *err)
{
	struct layout l = {
		.job = j,
		.spec = spec,
		.how = how,
		.seats = xcalloc(j->shares.n, sizeof(struct seat)),
		.nseats = j->shares.n,
		.cpus_per_task = spec->cpus_per_task ?: 1,
		.exact = !how->whole &&
			 (how->exact || spec->exclusive ||
			  spec->cpus_per_task || spec->cpus_per_gpu),
	};
	int rc;

	for (uint32_t i = 0; i < l.nseats; i++) {
		l.seats[i].held = j->shares.v[i];
		l.seats[i].free_mem = l.seats[i].held->mem;
		bitmap_assign(&l.seats[i].free_cpus, &l.seats[i].held->cpus);
		amounts_copy(&l.seats[i].free_gres, &l.seats[i].held->gres);
	}
	rc = lay_out(&l, shares, err);
	vec_free(&l.listed);
	step_gres_free(&l.gres);
	for (uint32_t i = 0; i < l.nseats; i++) {
		bitmap_free(&l.seats[i].free_cpus);
		wire_free_all(amount_schema, &l.seats[i].free_gres);
	}
	free(l.seats);
	return rc;
}
