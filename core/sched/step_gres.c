#include "core/sched/step_gres.h"

#include "core/model/gres.h"

static bool is_own(const char *steps, const char *jobs)
{
	return steps && !str_eq(steps, jobs);
}

/* srun reads its job's request back from variables. What merely repeats the job
 * gives way to what the step says itself, and never demands the job's total. */
static struct spec own_request(const struct spec *job, const struct spec *step)
{
	struct spec own = {
		.tres_per_job = is_own(step->tres_per_job, job->tres_per_job)
					? step->tres_per_job
					: NULL,
		.tres_per_node = is_own(step->tres_per_node, job->tres_per_node)
					 ? step->tres_per_node
					 : NULL,
		.tres_per_task = is_own(step->tres_per_task, job->tres_per_task)
					 ? step->tres_per_task
					 : NULL,
		.tres_per_socket =
			is_own(step->tres_per_socket, job->tres_per_socket)
				? step->tres_per_socket
				: NULL,
	};

	if (!own.tres_per_job && !own.tres_per_node && !own.tres_per_task &&
	    !own.tres_per_socket) {
		own.tres_per_task = step->tres_per_task;
		own.tres_per_node =
			step->tres_per_task ? NULL : step->tres_per_node;
	}
	return own;
}

int step_gres_init(struct step_gres *g, const struct spec *job,
		   const struct spec *step, struct err *err)
{
	struct spec own = own_request(job, step);
	const char *texts[] = { own.tres_per_job, own.tres_per_node,
				own.tres_per_task, own.tres_per_socket };
	struct vec list = { 0 };

	*g = (struct step_gres){ .need.parts = step->parts,
				 .none = str_ieq(step->tres_per_node, "none") };
	if (g->none)
		return 0;
	if (need_read_gres(&g->need, &own, err) < 0)
		return -1;
	for (size_t i = 0; i < LEN(texts); i++)
		gres_parse(texts[i], &list, err);
	EACH (const struct gres, gres, &list)
		strs_add(&g->named, gres->name);
	wire_free_all(gres_schema, &list);
	return 0;
}

void step_gres_free(struct step_gres *g)
{
	need_free(&g->need);
	strs_free(&g->named);
}

void amounts_copy(struct vec *to, const struct vec *from)
{
	EACH (const struct amount, amount, from)
		vec_add(to, wire_dup(amount_schema, amount));
}

void amounts_subtract(struct vec *amounts, const struct vec *taken)
{
	EACH (const struct amount, part, taken) {
		struct amount *from = amount_in(amounts, part->name);

		from->count -= MIN(from->count, part->count);
		if (!amount_is_slices(from))
			bitmap_minus(&from->units, &part->units);
	}
}

static void take(struct vec *taken, const struct amount *from, uint64_t count)
{
	struct amount *to = amount_in(taken, from->name);

	to->count += count;
	BIT_EACH (unit, &from->units) {
		if (count && !bit_test(&to->units, unit)) {
			bit_set(&to->units, unit);
			count--;
		}
	}
}

static uint64_t count_in(const struct vec *amounts, const char *name)
{
	EACH (const struct amount, amount, amounts)
		if (str_eq(amount->name, name))
			return amount->count;
	return 0;
}

static bool take_wanted(const struct gres_need *want, uint64_t left,
			const struct vec *spare, struct vec *taken)
{
	EACH (const struct amount, amount, spare) {
		uint64_t part = MIN(
			left, amount->count - count_in(taken, amount->name));

		if (part && amount_is(amount, want->name, want->type)) {
			take(taken, amount, part);
			left -= part;
		}
	}
	return !left;
}

static bool is_named(const struct step_gres *g, const struct amount *amount)
{
	EACH (const char, name, &g->named)
		if (amount_is(amount, name, NULL))
			return true;
	return g->none;
}

bool step_gres_take(const struct step_gres *g, const struct vec *held,
		    const struct vec *spare, struct capacity load,
		    struct vec *taken)
{
	EACH (const struct gres_need, want, &g->need.gres)
		if (!take_wanted(want, gres_wanted(want, &g->need, load), spare,
				 taken))
			return false;
	EACH (const struct amount, amount, held) {
		if (is_named(g, amount))
			continue;
		if (count_in(spare, amount->name) < amount->count)
			return false;
		take(taken, amount, amount->count);
	}
	return true;
}
