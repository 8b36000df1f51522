#include "core/sched/bind.h"

#include "core/text/ranges.h"

#define EACH_UNIT(u, m) \
	for (const struct unit *u = (m)->units; u < (m)->units + (m)->n; u++)

/* A node that is configured by its cores gets all threads of each. */
static bool counts_cores(const struct machine *m, const struct seating *s)
{
	return s->node_threads <= 1 && s->node_cpus <= m->cores;
}

bool bind_step(const struct machine *m, const struct seating *s,
	       struct bitmap *cpus)
{
	if (!s->node_cpus || s->node_cpus > m->n)
		return false;
	EACH_UNIT (u, m)
		if (bit_test(s->held, counts_cores(m, s)
					      ? u->core
					      : (uint32_t)(u - m->units)))
			bit_set(cpus, u->cpu);
	return bitmap_count(cpus);
}

static uint32_t part_of(const struct unit *u, enum bind_kind kind)
{
	return kind == PIN_CORES     ? u->core
	       : kind == PIN_SOCKETS ? u->socket
	       : kind == PIN_LDOMS   ? u->numa
				     : u->cpu;
}

/* The cores, sockets or the like that those CPUs are in. */
static struct bitmap parts_of(const struct machine *m,
			      const struct bitmap *cpus, enum bind_kind kind)
{
	struct bitmap parts = { 0 };

	EACH_UNIT (u, m)
		if (bit_test(cpus, u->cpu))
			bit_set(&parts, part_of(u, kind));
	return parts;
}

static uint32_t count_parts(const struct machine *m, const struct bitmap *cpus,
			    enum bind_kind kind)
{
	struct bitmap parts = parts_of(m, cpus, kind);
	uint32_t count = bitmap_count(&parts);

	bitmap_free(&parts);
	return count;
}

/* Adds those of the `usable` CPUs that are in any of these parts. */
static void add_parts(const struct machine *m, const struct bitmap *usable,
		      const struct bitmap *parts, enum bind_kind kind,
		      struct bitmap *mask)
{
	EACH_UNIT (u, m)
		if (bit_test(usable, u->cpu) &&
		    bit_test(parts, part_of(u, kind)))
			bit_set(mask, u->cpu);
}

static void widen(const struct machine *m, const struct bitmap *usable,
		  enum bind_kind kind, struct bitmap *mask)
{
	struct bitmap parts = parts_of(m, mask, kind);

	add_parts(m, usable, &parts, kind, mask);
	bitmap_free(&parts);
}

/* The first `threads` of those CPUs in each core; all of them for zero. */
static struct bitmap first_threads(const struct machine *m,
				   const struct bitmap *cpus, uint32_t threads)
{
	struct bitmap kept = { 0 };
	uint32_t taken = 0;

	EACH_UNIT (u, m) {
		if (u > m->units && u->core != u[-1].core)
			taken = 0;
		if (bit_test(cpus, u->cpu) && (!threads || taken++ < threads))
			bit_set(&kept, u->cpu);
	}
	return kept;
}

/* Tasks are bound unasked only if they fill the step exactly. */
static enum bind_kind choose_kind(const struct machine *m,
				  const struct seating *s,
				  const struct bitmap *usable)
{
	static const enum bind_kind kinds[] = { PIN_THREADS, PIN_CORES,
						PIN_SOCKETS };
	uint64_t wanted = (uint64_t)s->ntasks * MAX(s->cpus_per_task, 1);

	for (size_t i = 0; i < LEN(kinds); i++)
		if (count_parts(m, usable, kinds[i]) == wanted)
			return kinds[i];
	return s->cpus_per_task && wanted < bitmap_count(usable) ? PIN_CORES
								 : PIN_NONE;
}

struct dealer {
	const struct machine *machine;
	struct bitmap all, left;
	enum bind_kind rotate; /* tasks start in these parts in turn */
	uint32_t next_part;
};

/* The first CPU left in the next part that has one, or else the very first. */
static const struct unit *next_unit(const struct dealer *d, uint32_t part)
{
	const struct unit *first = NULL;

	EACH_UNIT (u, d->machine) {
		if (!bit_test(&d->left, u->cpu))
			continue;
		if (part_of(u, d->rotate) >= part)
			return u;
		first = first ?: u;
	}
	return first;
}

static void deal_task(struct dealer *d, uint32_t count, struct bitmap *mask)
{
	uint32_t part = d->next_part;

	for (uint32_t i = 0; i < count; i++) {
		const struct unit *u;

		if (bit_next(&d->left, 0) < 0)
			bitmap_assign(&d->left, &d->all);
		u = next_unit(d, part);
		part = part_of(u, d->rotate);
		bit_clear(&d->left, u->cpu);
		bit_set(mask, u->cpu);
	}
	d->next_part = part + 1;
}

static void deal(const struct machine *m, const struct seating *s,
		 const struct bitmap *usable, enum bind_kind kind,
		 struct bitmap *masks)
{
	uint32_t each = MIN(MAX(s->cpus_per_task, 1), bitmap_count(usable));
	/* While there are cores enough, no two of the CPUs dealt share one. */
	bool by_core =
		(kind != PIN_THREADS && kind != PIN_RANK) &&
		(uint64_t)each * s->ntasks <= count_parts(m, usable, PIN_CORES);
	struct dealer d = { m, first_threads(m, usable, by_core),
			    .rotate = kind == PIN_LDOMS ? PIN_LDOMS
							: PIN_SOCKETS };

	for (uint32_t i = 0; i < s->ntasks; i++) {
		if (s->fill_sockets || kind == PIN_RANK)
			d.next_part = 0;
		deal_task(&d, each, &masks[i]);
		widen(m, usable, kind, &masks[i]);
	}
	bitmap_free(&d.all);
	bitmap_free(&d.left);
}

static int outside(const char *what, const struct bitmap *asked,
		   const struct bitmap *allowed, struct err *err)
{
	struct buf a = { 0 }, b = { 0 };

	bitmap_print(&a, asked);
	bitmap_print(&b, allowed);
	err_set(err, "cannot bind a task to %s %s: the step has %s", what,
		buf_str(&a), buf_str(&b));
	buf_free(&a);
	buf_free(&b);
	return -1;
}

static int follow_list(const struct machine *m, const struct bitmap *cpus,
		       const struct binding *how, uint32_t task,
		       struct bitmap *mask, struct err *err)
{
	const struct bitmap *asked = how->masks.v[task % how->masks.n];
	enum bind_kind kind = how->kind == PIN_LISTED ? PIN_THREADS : PIN_LDOMS;
	struct bitmap allowed = parts_of(m, cpus, kind);
	int rc = 0;

	if (bitmap_within(asked, &allowed))
		add_parts(m, cpus, asked, kind, mask);
	else
		rc = outside(kind == PIN_LDOMS ? "NUMA nodes" : "CPUs", asked,
			     &allowed, err);
	bitmap_free(&allowed);
	return rc;
}

int bind_tasks(const struct machine *m, const struct seating *s,
	       const struct bitmap *cpus, const struct binding *how,
	       struct bitmap *masks, struct err *err)
{
	struct bitmap usable = first_threads(m, cpus, s->threads_per_core);
	int kind = (int)(how->kind ?: choose_kind(m, s, &usable));

	if (kind >= PIN_LISTED) {
		for (uint32_t i = 0; kind >= 0 && i < s->ntasks; i++)
			if (follow_list(m, cpus, how, i, &masks[i], err) < 0)
				kind = -1;
	} else if (kind == PIN_NONE) {
		for (uint32_t i = 0; i < s->ntasks; i++)
			bitmap_assign(&masks[i], &usable);
	} else {
		deal(m, s, &usable, kind, masks);
	}
	bitmap_free(&usable);
	return kind;
}

int bind_memory(const struct machine *m, const struct binding *how,
		uint32_t task, const struct bitmap *cpus, struct bitmap *numas,
		struct err *err)
{
	if (how->kind == PIN_LISTED) {
		bitmap_assign(numas, how->masks.v[task % how->masks.n]);
	} else if (how->kind == PIN_LOCAL) {
		*numas = parts_of(m, cpus, PIN_LDOMS);
	} else if (how->kind == PIN_RANK) {
		int numa = -1;

		for (uint32_t skip = task % bitmap_count(&m->numas) + 1;
		     skip--;)
			numa = bit_next(&m->numas, numa + 1);
		bit_set(numas, numa);
	}
	return bitmap_within(numas, &m->numas)
		       ? 0
		       : outside("the memory of NUMA nodes", numas, &m->numas,
				 err);
}

void machine_free(struct machine *m)
{
	free(m->units);
	bitmap_free(&m->numas);
	*m = (struct machine){ 0 };
}
