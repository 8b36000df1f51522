/* Why a job waits, in words and with the numbers. */
#include "core/cluster/parts.h"
#include "core/model/license.h"
#include "core/model/pools.h"
#include "core/sched/forecast.h"
#include "core/sched/preempt.h"
#include "core/sched/reserve.h"
#include "core/text/quantity.h"

enum { NAMED_MOST = 8, JOBS_READ_MOST = 50000 };

struct inquiry {
	struct cluster *c;
	const struct call *call;
	const struct job *job;
	struct lane *lane; /* if it is queued */
	struct bitmap nodes; /* the usable ones that it could be given */
	struct buf line;
	struct strs *lines;
};

#define TELL(q, ...) buf_printf(&(q)->line, __VA_ARGS__)

static void end_line(struct inquiry *q)
{
	if (q->line.len)
		strs_give(q->lines, xasprintf("%s.", q->line.p));
	buf_cut(&q->line, 0);
}

static void tell_span(struct inquiry *q, int64_t seconds)
{
	print_seconds(&q->line, MAX(seconds, 0), true);
}

static void tell_nodes(struct inquiry *q, const struct bitmap *nodes)
{
	char *names = site_fold(q->c->site, nodes);

	buf_adds(&q->line, names);
	free(names);
}

static bool may_name(const struct inquiry *q, const struct job *j)
{
	return may_see_job(q->c, q->call, j);
}

/* Names the first few of the jobs, with their owners, and empties the set. */
static void tell_jobs(struct inquiry *q, const char *lead, struct idmap *jobs)
{
	uint32_t named = 0;

	IDMAP_EACH (const struct job, j, jobs) {
		if (named == NAMED_MOST)
			break;
		if (!may_name(q, j))
			continue;
		buf_adds(&q->line, named++ ? ", " : lead);
		job_print_id(&q->line, j);
		TELL(q, " (%s)", j->user);
	}
	if (jobs->n > named && named)
		TELL(q, " and %u more", jobs->n - named);
	else if (jobs->n > named)
		TELL(q, "%s%u of other users", lead, jobs->n);
	idmap_free(jobs);
	*jobs = (struct idmap){ 0 };
}

static void explain_hold(struct inquiry *q)
{
	const struct job *j = q->job;

	TELL(q,
	     "It is held (%s), and starts only after %s runs: scontrol release %u",
	     reason_name(j->held),
	     j->held == R_HELD_ADMIN ? "an administrator" : "its owner", j->id);
}

static void explain_dep(struct inquiry *q, const struct dep *dep)
{
	static const char *const awaited[NDEP_KINDS] = {
		[DEP_AFTER] = "start",
		[DEP_AFTERANY] = "end",
		[DEP_AFTEROK] = "succeed",
		[DEP_AFTERNOTOK] = "fail",
		[DEP_AFTERCORR] = "succeed in the matching task"
	};
	const struct job *other = job_find(q->c, dep->job);

	if (dep->kind == DEP_SINGLETON) {
		TELL(q, "It waits for its owner's earlier jobs named %s to end",
		     q->job->spec->name);
		return;
	}
	TELL(q, "It %s job %u",
	     dep->failed ? "can never start as it is, since it needs"
			 : "waits for",
	     dep->job);
	if (dep->has_task)
		TELL(q, "_%u", dep->task);
	TELL(q, " to %s",
	     (dep->kind < NDEP_KINDS ? awaited[dep->kind] : NULL) ?: "end");
	if (dep->delay)
		TELL(q, ", and %u minutes more", dep->delay);
	if (other && !other->array && may_name(q, other))
		TELL(q, "; that job is %s", state_name(job_shown_state(other)));
}

static void explain_deps(struct inquiry *q)
{
	const struct vec *deps = &q->job->deps;

	for (uint32_t i = 0; i < MIN(deps->n, NAMED_MOST); i++) {
		explain_dep(q, deps->v[i]);
		end_line(q);
	}
	if (deps->n > NAMED_MOST)
		TELL(q, "It has %u more conditions. ", deps->n - NAMED_MOST);
	TELL(q,
	     "To start it regardless, run: scontrol update JobId=%u Dependency=",
	     q->job->id);
}

static void explain_begin(struct inquiry *q)
{
	TELL(q, "It may not begin for another ");
	tell_span(q, q->job->spec->begin - q->c->now);
	TELL(q, "; to lift that, run: scontrol update JobId=%u StartTime=now",
	     q->job->id);
}

static void explain_throttle(struct inquiry *q)
{
	const struct array *array = q->job->array;

	TELL(q,
	     "Its array may run %u tasks at a time, and runs %u; to allow more, run: scontrol update JobId=%u ArrayTaskThrottle=N",
	     array->throttle, array->running, array->id);
}

static const struct partition *partition(const struct inquiry *q)
{
	return q->lane->line->partition;
}

static const struct need *need(const struct inquiry *q)
{
	return &q->lane->shape->need;
}

static void explain_partition_state(struct inquiry *q)
{
	TELL(q,
	     "Partition %s is %s, and starts no jobs until an administrator opens it",
	     partition(q)->name,
	     partition(q)->state == PARTITION_DOWN ? "down" : "inactive");
}

static void explain_partition_time(struct inquiry *q)
{
	TELL(q, "Partition %s allows a time limit of ", partition(q)->name);
	tell_span(q, partition(q)->max_time * INT64_C(60));
	TELL(q, ", and the job asks for ");
	if (q->job->spec->time_limit == INFINITE)
		TELL(q, "no limit");
	else
		tell_span(q, q->job->spec->time_limit * INT64_C(60));
}

static void explain_partition_nodes(struct inquiry *q)
{
	const struct partition *p = partition(q);
	bool too_many = need(q)->min_nodes > p->max_nodes;

	TELL(q,
	     "Partition %s takes jobs of at %s %u nodes, and this one asks for %u",
	     p->name, too_many ? "most" : "least",
	     too_many ? p->max_nodes : p->min_nodes, need(q)->min_nodes);
}

static void explain_unavailable(struct inquiry *q)
{
	struct bitmap out = { 0 };
	const struct node *first;

	bitmap_assign(&out, &partition(q)->members);
	need_narrow(need(q), &out);
	bitmap_minus(&out, &q->c->sched.usable);
	if (bitmap_meets(&out, &need(q)->required))
		bitmap_and(&out, &need(q)->required);
	if (bit_next(&out, 0) < 0) {
		TELL(q,
		     "The nodes of partition %s no longer have what it asks for",
		     partition(q)->name);
	} else {
		first = q->c->site->nodes.v[bit_next(&out, 0)];
		TELL(q,
		     "It cannot run without some of the nodes that are out of service: ");
		tell_nodes(q, &out);
		TELL(q, " (%s: %s)", first->name,
		     first->status.reason
			     ?: node_is_asleep(first)
				? "it cannot be powered up yet"
				: "not responding");
	}
	bitmap_free(&out);
}

static void explain_reservations(struct inquiry *q)
{
	int64_t now = q->c->now,
		end = span_end(now, lane_shortest(q->lane, q->job));
	const char *own = q->job->spec->reservation, *lead = "";

	if (own)
		TELL(q,
		     "It runs only within reservation %s, which has no room for it over the whole of its time limit from now",
		     own);
	else
		TELL(q,
		     "Nodes that it needs are reserved before its time limit would be up");
	EACH (const struct reservation, r, &q->c->sched.reservations) {
		if (own ? !str_eq(r->name, own)
			: r->start >= end || r->end <= now ||
				    !bitmap_meets(&r->members, &q->nodes))
			continue;
		TELL(q, "%s%s %s in ", *lead ? lead : ": ", r->name,
		     r->start > now ? "begins" : "ends");
		tell_span(q, (r->start > now ? r->start : r->end) - now);
		lead = ", ";
	}
}

static void explain_licenses(struct inquiry *q)
{
	struct sched *s = &q->c->sched;

	for (uint32_t i = 0; i < need(q)->licenses.n; i++) {
		const struct license *license = q->c->site->licenses.v[i];
		int64_t spare =
			license_spare(s, need(q), i, q->c->now, q->c->now + 1);
		struct idmap holders = { 0 };

		if (spare >= need(q)->licenses.v[i] || !need(q)->licenses.v[i])
			continue;
		TELL(q,
		     "It needs %u of licence %s, and %jd of %u are free for it",
		     need(q)->licenses.v[i], license->name,
		     (intmax_t)MAX(spare, 0), license->total);
		IDMAP_EACH (struct job, other, &s->timeline->licensed) {
			struct u32s counts = { 0 };

			job_licenses(q->c->site, other, &counts);
			if (i < counts.n && counts.v[i])
				idmap_put(&holders, other->id, other);
			u32s_free(&counts);
		}
		tell_jobs(q, "; the jobs that hold them: ", &holders);
		end_line(q);
	}
}

static void explain_limit(struct inquiry *q, enum reason reason)
{
	struct idmap users = { 0 };
	struct limit_hit hit;
	uint32_t read = 0;

	if (!limits_bar(q->c->books, q->job, partition(q), NULL, &hit)) {
		TELL(q,
		     "Its request is within the limit %s, but the whole cores or nodes that it would be given are not",
		     reason_name(reason));
		return;
	}
	TELL(q, "A limit holds it back (%s): ", reason_name(hit.reason));
	limit_describe(&q->line, &hit);
	end_line(q);
	for (struct link *link = q->c->books->charges.first;
	     link && hit.used && read++ < JOBS_READ_MOST; link = link->next) {
		struct job *other = OWNER(link, struct charge, link)->job;

		if (limit_counts(&hit, other))
			idmap_put(&users, other->id, other);
	}
	tell_jobs(q, "Running jobs that count towards it: ", &users);
}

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

	if (place(need(q), q->c->site, partition(q), &q->nodes, room_of_one,
		  &one, &q->c->sched.placement))
		return false;
	BIT_EACH (i, &q->nodes) {
		const struct node *node = q->c->site->nodes.v[i];

		one.free += free_on(&one, node);
		one.most = MAX(one.most, free_on(&one, node));
		idle += !node->jobs.n;
	}
	if (one.kind == CPUS && need(q)->exclusive)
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
	end_line(q);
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
	end_line(q);
}

static void explain_resources(struct inquiry *q)
{
	bool named = explain_shortage(q, (struct resource){ CPUS });

	named |= explain_shortage(q, (struct resource){ MEMORY });
	EACH (const struct gres_need, gres, &need(q)->gres)
		named |= explain_shortage(
			q, (struct resource){ GRES, gres, &need(q)->gres });
	if (!named)
		TELL(q,
		     "Each thing that it asks for is free, but not together on nodes that it may use");
	end_line(q);
	explain_holders(q);
}

static bool fits_now(struct inquiry *q)
{
	struct window now = window_for(&q->c->sched, q->c->now,
				       lane_shortest(q->lane, q->job));

	return timeline_fits(&now, need(q), partition(q), &q->nodes);
}

static void tell_ahead(struct inquiry *q, const struct slot *slot)
{
	const struct job *other = job_find(q->c, slot->id);

	if (may_name(q, other))
		TELL(q, "job %u (%s), which ", other->id, other->user);
	else
		TELL(q, "another user's job, which ");
	if (slot->rank.tier > partition(q)->tier)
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
static void explain_turn(struct inquiry *q)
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

static void explain_config(struct inquiry *q)
{
	TELL(q,
	     "Its partition %s, or a node or feature that it names, is no longer in the configuration",
	     q->job->spec->partition);
}

static void explain(struct inquiry *q, enum reason reason)
{
	static void (*const by_reason[NREASONS])(struct inquiry *) = {
		[R_PRIORITY] = explain_turn,
		[R_RESOURCES] = explain_turn,
		[R_DEPENDENCY] = explain_deps,
		[R_DEPENDENCY_NEVER] = explain_deps,
		[R_BEGIN_TIME] = explain_begin,
		[R_ARRAY_LIMIT] = explain_throttle,
		[R_PARTITION_DOWN] = explain_partition_state,
		[R_PARTITION_INACTIVE] = explain_partition_state,
		[R_PARTITION_TIME] = explain_partition_time,
		[R_PARTITION_NODES] = explain_partition_nodes,
		[R_PARTITION_CONFIG] = explain_config,
		[R_NODES_UNAVAILABLE] = explain_unavailable,
		[R_RESERVATION] = explain_reservations,
		[R_NODES_RESERVED] = explain_reservations,
		[R_NODES_MAINT] = explain_reservations,
		[R_LICENSES] = explain_licenses,
	};

	if (q->job->held)
		explain_hold(q);
	else if (q->job->shape && !q->lane && reason != R_PARTITION_CONFIG)
		TELL(q, "The queue is being sorted; ask again in a moment");
	else if (reason < NREASONS && by_reason[reason])
		by_reason[reason](q);
	else if (q->lane)
		explain_limit(q, reason);
	else
		TELL(q, "It waits for this reason: %s", reason_name(reason));
	end_line(q);
}

static void find_nodes(struct inquiry *q)
{
	bitmap_assign(&q->nodes, &partition(q)->members);
	bitmap_and(&q->nodes, &q->c->sched.usable);
	need_narrow(need(q), &q->nodes);
	if (bitmap_count(&need(q)->required) >= need(q)->max_nodes)
		bitmap_and(&q->nodes, &need(q)->required);
}

static void estimate_start(struct cluster *c, const struct job *j,
			   struct explanation *out)
{
	const struct slot *slot = dated_slot(&c->sched, j->id);
	struct estimate estimate;

	if (slot) {
		out->start = MAX(slot->start, c->now);
		out->nodes = slot_nodes(&c->sched, slot);
	} else if (sched_estimate(&c->sched, j, &estimate)) {
		out->start = estimate.start;
		out->nodes = estimate.nodes;
		if (!idmap_get(&c->sched.plan->slots, j->id) &&
		    out->start > c->now)
			strs_add(
				&out->lines,
				"It is further back than the plan reaches, so it may well start later than is expected here.");
	}
}

int on_why(struct cluster *c, struct call *call, struct err *err)
{
	uint32_t id = ((const struct job_wait *)call->body)->job;
	struct job *j = job_find(c, id);
	struct explanation out = { c->now };
	struct inquiry q = { c, call, j, .lines = &out.lines };

	if (!j || !may_see_job(c, call, j))
		return err_code(err, E_INVALID_JOB_ID, "there is no job %u",
				id);
	if (j->state != PENDING)
		return err_code(err, E_JOB_NOT_PENDING, "job %u is %s", id,
				state_name(j->state));
	job_unfold(j);
	q.lane = j->shape ? best_lane(&c->sched, j) : NULL;
	if (q.lane)
		find_nodes(&q);
	explain(&q, j->shape ? sched_reason(&c->sched, j) : j->reason);
	if (q.lane) {
		estimate_start(c, j, &out);
		job_advise(c, j, out.start, &out.advice);
	}
	job_shelve(c, j);
	cluster_reply(c, call->who->peer, MSG_WHY, &out);
	wire_clear(explanation_schema, &out);
	bitmap_free(&q.nodes);
	buf_free(&q.line);
	return 0;
}
