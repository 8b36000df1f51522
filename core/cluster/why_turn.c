/* Why a job that may run waits all the same: what it is short of, who holds
 * that, and who goes before it. */
#include "core/cluster/inquiry.h"
#include "core/model/pools.h"
#include "core/sched/preempt.h"
#include "core/sched/reserve.h"

/* One resource as it is now, and all others as on an empty node. */
struct resource {
	enum { CPUS, MEMORY, GRES } kind;
	const struct gres_need *gres;
	const struct vec *all_gres; /* that the job asks for */
	int64_t free, most; /* over the nodes, and on one of them */
};

/* GPUs and their slices take from each other, so the pools that the job does
 * not ask for count as they are now too. */
static bool bears_on(const struct resource *one, const struct pool *pool)
{
	if (pool_is(pool, one->gres->name, one->gres->type))
		return true;
	EACH (const struct gres_need, other, one->all_gres)
		if (pool_is(pool, other->name, other->type))
			return false;
	return true;
}

/* What one job could have of the pool, of which `unbooked` is not given out. */
static int64_t free_in(const struct pool *pool, int64_t unbooked)
{
	uint64_t slices = 0;

	EACH (const struct device, gpu, &pool->devices) {
		if (!pool->sliced)
			unbooked -= gpu->slices_used > 0;
		else if (!gpu->jobs)
			slices = MAX(slices, gpu->slices - gpu->slices_used);
	}
	return pool->sliced ? MIN((int64_t)slices, unbooked) : unbooked;
}

static struct room room_of_one(const struct node *node, void *arg)
{
	const struct resource *one = arg;
	struct room now = room_now(node, NULL), room = room_ever(node, NULL);

	if (one->kind == CPUS) {
		room.cpus = now.cpus;
		room.open_cpus = now.open_cpus;
	}
	if (one->kind == MEMORY)
		room.mem = now.mem;
	for (uint32_t i = 0; one->kind == GRES && i < node->pools.n; i++)
		if (bears_on(one, pool_at(node, i)))
			room.gres[i] = now.gres[i];
	return room;
}

static int64_t free_on(const struct resource *one, const struct node *node)
{
	struct room now = room_now(node, NULL);
	int64_t count = one->kind == CPUS     ? now.cpus
			: one->kind == MEMORY ? now.mem
					      : 0;

	for (uint32_t i = 0; one->kind == GRES && i < node->pools.n; i++)
		if (pool_is(pool_at(node, i), one->gres->name, one->gres->type))
			count += free_in(pool_at(node, i), now.gres[i]);
	return MAX(count, 0);
}

static uint64_t asked_of(const struct inquiry *q, const struct resource *one)
{
	char *name = one->gres ? xasprintf("gres/%s", one->gres->name)
			       : xstrdup(one->kind == CPUS ? "cpu" : "mem");
	uint64_t count = tres_amount(&q->job->tres, name);

	free(name);
	return count;
}

/* False if that resource alone would not keep the job waiting. */
static bool explain_shortage(struct inquiry *q, struct resource one)
{
	const char *unit = one.kind == MEMORY ? "M" : "";
	uint32_t idle = 0, nodes = q->job->tres.nodes;

	if (place(inquiry_need(q), q->c->site, inquiry_partition(q), &q->nodes,
		  room_of_one, &one, &q->c->sched.placement))
		return false;
	BIT_EACH (i, &q->nodes) {
		const struct node *node = q->c->site->nodes.v[i];

		one.free += free_on(&one, node);
		one.most = MAX(one.most, free_on(&one, node));
		idle += !node->jobs.n;
	}
	if (one.kind == CPUS && inquiry_need(q)->exclusive)
		TELL(q,
		     "It is short of whole nodes: it needs %u, and %u of the %u that it could use are idle",
		     nodes, idle, bitmap_count(&q->nodes));
	else
		TELL(q,
		     "It is short of %s: it needs %ju%s on %u node%s, and the nodes that it could use have %jd%s free, at most %jd%s on one",
		     one.gres		? one.gres->name
		     : one.kind == CPUS ? "CPUs"
					: "memory",
		     (uintmax_t)asked_of(q, &one), unit, nodes,
		     nodes == 1 ? "" : "s", (intmax_t)one.free, unit,
		     (intmax_t)one.most, unit);
	tell_end(q);
	return true;
}

/* The running jobs that must leave its planned nodes before it can start. */
static void explain_holders(struct inquiry *q)
{
	const struct slot *slot =
		idmap_get(&q->c->sched.plan->slots, q->job->id);
	struct idmap holders = { 0 };
	bool preempting = false;

	for (uint32_t i = 0;
	     slot && i < slot->hold.nparts && holders.n < JOBS_READ_MOST; i++) {
		const struct node *node =
			q->c->site->nodes.v[slot->hold.parts[i].node];

		EACH (struct job, other, &node->jobs) {
			if (timeline_job_end(&q->c->sched, other) <=
			    slot->start)
				idmap_put(&holders, other->id, other);
			preempting |= other->preempted_by == q->job->id;
		}
	}
	tell_jobs(
		q,
		preempting
			? "It has preempted jobs, and waits for these to leave: "
			: "It waits for these running jobs to end: ",
		&holders);
	tell_end(q);
}

static void explain_resources(struct inquiry *q)
{
	bool named = explain_shortage(q, (struct resource){ CPUS });

	named |= explain_shortage(q, (struct resource){ MEMORY });
	EACH (const struct gres_need, gres, &inquiry_need(q)->gres)
		named |= explain_shortage(
			q, (struct resource){ GRES, gres,
					      &inquiry_need(q)->gres });
	if (!named)
		TELL(q,
		     "Each thing that it asks for is free, but not together on nodes that it may use");
	tell_end(q);
	explain_holders(q);
}

static bool fits_now(struct inquiry *q)
{
	struct window now = window_for(&q->c->sched, q->c->now,
				       lane_shortest(q->lane, q->job));

	return timeline_fits(&now, inquiry_need(q), inquiry_partition(q),
			     &q->nodes);
}

static void tell_ahead(struct inquiry *q, const struct slot *slot)
{
	const struct job *other = job_find(q->c, slot->id);

	if (inquiry_may_name(q, other))
		TELL(q, "job %u (%s), which ", other->id, other->user);
	else
		TELL(q, "another user's job, which ");
	if (slot->rank.tier > inquiry_partition(q)->tier)
		TELL(q, "is in the higher tier of partition %s",
		     slot->partition->name);
	else if (sched_priority(&q->c->sched, other) >
		 sched_priority(&q->c->sched, q->job))
		TELL(q, "has priority %u to its %u",
		     sched_priority(&q->c->sched, other),
		     sched_priority(&q->c->sched, q->job));
	else
		TELL(q, "is ahead of it in the queue");
	if (!dated_slot(&q->c->sched, slot->id))
		return;
	TELL(q, " and is planned to start in ");
	tell_span(q, slot->start - q->c->now);
}

/* A job that reservations bar has a slot only to tell its time. */
static bool holds_turn(const struct inquiry *q, const struct slot *slot)
{
	const struct job *j = job_find(q->c, slot->id);
	const struct shape *shape = j->shape;

	for (uint32_t i = 0;
	     shape && shape->built == q->c->sched.queue->built &&
	     i < shape->nlanes;
	     i++)
		if (shape->lanes[i].line->partition == slot->partition)
			return slot->binds || !shape->lanes[i].barred;
	return true;
}

/* Adds the holds ahead of the job one by one, until one is in its way. */
void inquiry_explain_turn(struct inquiry *q)
{
	struct sched *s = &q->c->sched;
	struct rank rank = rank_of(s, q->lane, q->job);
	const struct slot *first = NULL, *blocker = NULL;
	uint32_t ahead = 0;
	bool has_room;

	for (struct link *link = s->plan->settled.first; link;
	     link = link->next)
		OWNER(link, struct slot, link)->hold.active = false;
	has_room = fits_now(q);
	for (struct link *link = s->plan->settled.first; link;
	     link = link->next) {
		struct slot *slot = OWNER(link, struct slot, link);

		if (slot->id == q->job->id || !holds_turn(q, slot) ||
		    !rank_before(&slot->rank, &rank) ||
		    !bitmap_meets(&slot->partition->members, &q->nodes))
			continue;
		ahead++;
		first = first ?: slot;
		slot->hold.active = slot->binds;
		if (has_room && !blocker && plan_budget(s) && !fits_now(q))
			blocker = slot;
	}
	if (!has_room)
		explain_resources(q);
	if (blocker)
		TELL(q,
		     "There is room for it now, but with its time limit it would delay ");
	else if (first)
		TELL(q, "%s%u waiting job%s before it; the first is ",
		     idmap_get(&s->plan->slots, q->job->id) ? "" : "At least ",
		     ahead, ahead == 1 ? " goes" : "s go");
	else if (has_room)
		TELL(q,
		     "There is room for it, which is kept for jobs that are suspended or ahead of it");
	if (first)
		tell_ahead(q, blocker ?: first);
}
