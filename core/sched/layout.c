#include "core/sched/layout.h"

#include "core/text/hostlist.h"

/* One of the job's nodes, as this step may use it. */
struct seat {
	const struct share *held;
	struct bitmap free_cpus;
	uint64_t free_mem;
	bool required, excluded, chosen;
	uint32_t capacity, ntasks;
};

struct layout {
	const struct job *job;
	const struct spec *spec;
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

static int size_step(struct layout *l, struct err *err)
{
	const struct spec *spec = l->spec;
	int required = mark(l, spec->nodelist, true, err);
	int excluded = required < 0 ? -1 : mark(l, spec->exclude, false, err);
	uint32_t most;

	if (excluded < 0)
		return -1;
	most = l->nseats - excluded;
	l->fixed_nodes = spec->nodes.min || required;
	l->nodes = spec->nodes.min
			   ? MAX(MIN(spec->nodes.max, most), spec->nodes.min)
		   : required ? (uint32_t)required
			      : most;
	if (spec->ntasks && spec->ntasks_per_node && !l->fixed_nodes)
		l->nodes = DIV_UP(spec->ntasks, spec->ntasks_per_node);
	l->ntasks = spec->ntasks ?: l->nodes * MAX(spec->ntasks_per_node, 1);
	l->nodes = MIN(l->nodes, l->ntasks);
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
				seat->free_mem -=
					MIN(seat->free_mem, share->mem);
			}
		}
	}
}

static uint32_t cpus_for(const struct layout *l, const struct seat *seat,
			 uint32_t ntasks)
{
	uint32_t held = bitmap_count(&seat->held->cpus);

	return l->exact ? MIN((uint64_t)ntasks * l->cpus_per_task, held) : held;
}

static uint64_t mem_for(const struct layout *l, const struct seat *seat,
			uint32_t ntasks)
{
	const struct spec *spec = l->spec;

	if (spec->mem_per_cpu & ~MEM_ALL)
		return spec->mem_per_cpu * cpus_for(l, seat, ntasks);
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
	       (cpus_for(l, seat, tasks) > free_cpus ||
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

/* Deals the tasks out evenly; false if they do not fit. */
static bool deal(struct layout *l)
{
	uint32_t left = l->ntasks;

	if (choose(l) < l->nodes && l->fixed_nodes)
		return false;
	for (uint32_t before = 0; left && left != before;) {
		before = left;
		for (struct seat *seat = l->seats;
		     left && seat < l->seats + l->nseats; seat++) {
			if (seat->chosen && !seat->capacity)
				return false;
			if (seat->chosen && seat->ntasks < seat->capacity) {
				seat->ntasks++;
				left--;
			}
		}
	}
	return !left;
}

static struct share *share_of(const struct layout *l, const struct seat *seat,
			      uint32_t first_rank)
{
	struct share *share = NEW(struct share);
	uint32_t cpus = cpus_for(l, seat, seat->ntasks);

	*share = (struct share){
		.name = xstrdup(seat->held->name),
		.node = seat->held->node,
		.ntasks = seat->ntasks,
		.mem = mem_for(l, seat, seat->ntasks),
	};
	for (int cpu = -1; cpus--;) {
		cpu = bit_next(&seat->free_cpus, cpu + 1);
		bit_set(&share->cpus, cpu);
	}
	for (uint32_t i = 0; i < seat->ntasks; i++)
		u32s_add(&share->ranks, first_rank + i);
	return share;
}

static int lay_out(struct layout *l, bool overlap, struct vec *shares,
		   struct err *err)
{
	uint32_t rank = 0;

	if (size_step(l, err) < 0)
		return -1;
	if (!deal(l))
		return err_code(
			err, E_TOO_MANY_REQUESTED_CPUS,
			"the step's %u tasks need more CPUs or memory than its job holds on %u nodes",
			l->ntasks, l->nodes);
	if (!overlap)
		subtract_steps(l);
	if (!deal(l))
		return err_code(err, E_NODES_BUSY,
				"other steps hold the job's CPUs or memory");
	for (const struct seat *seat = l->seats; seat < l->seats + l->nseats;
	     rank += seat++->ntasks)
		if (seat->ntasks)
			vec_add(shares, share_of(l, seat, rank));
	return 0;
}

int step_layout(const struct job *j, const struct spec *spec,
		const struct step_spec *how, struct vec *shares,
		struct err *err)
{
	struct layout l = {
		.job = j,
		.spec = spec,
		.seats = xcalloc(j->shares.n, sizeof(struct seat)),
		.nseats = j->shares.n,
		.cpus_per_task = spec->cpus_per_task ?: 1,
		.exact = how->exact || spec->exclusive || spec->cpus_per_task,
	};
	int rc;

	for (uint32_t i = 0; i < l.nseats; i++) {
		l.seats[i].held = j->shares.v[i];
		l.seats[i].free_mem = l.seats[i].held->mem;
		bitmap_assign(&l.seats[i].free_cpus, &l.seats[i].held->cpus);
	}
	rc = lay_out(&l, how->overlap, shares, err);
	for (uint32_t i = 0; i < l.nseats; i++)
		bitmap_free(&l.seats[i].free_cpus);
	free(l.seats);
	return rc;
}
