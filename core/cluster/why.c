/* Why a job waits, in words and with the numbers. */
#include "core/cluster/inquiry.h"
#include "core/model/license.h"
#include "core/sched/forecast.h"
#include "core/sched/reserve.h"
#include "core/text/quantity.h"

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
	if (other && !other->array && inquiry_may_name(q, other))
		TELL(q, "; that job is %s", state_name(job_shown_state(other)));
}

static void explain_deps(struct inquiry *q)
{
	const struct vec *deps = &q->job->deps;

	for (uint32_t i = 0; i < MIN(deps->n, NAMED_MOST); i++) {
		explain_dep(q, deps->v[i]);
		tell_end(q);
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

static void explain_partition_state(struct inquiry *q)
{
	TELL(q,
	     "Partition %s is %s, and starts no jobs until an administrator opens it",
	     inquiry_partition(q)->name,
	     inquiry_partition(q)->state == PARTITION_DOWN ? "down"
							   : "inactive");
}

static void explain_partition_time(struct inquiry *q)
{
	TELL(q, "Partition %s allows a time limit of ",
	     inquiry_partition(q)->name);
	tell_span(q, inquiry_partition(q)->max_time * INT64_C(60));
	TELL(q, ", and the job asks for ");
	if (q->job->spec->time_limit == INFINITE)
		TELL(q, "no limit");
	else
		tell_span(q, q->job->spec->time_limit * INT64_C(60));
}

static void explain_partition_nodes(struct inquiry *q)
{
	const struct partition *p = inquiry_partition(q);
	bool too_many = inquiry_need(q)->min_nodes > p->max_nodes;

	TELL(q,
	     "Partition %s takes jobs of at %s %u nodes, and this one asks for %u",
	     p->name, too_many ? "most" : "least",
	     too_many ? p->max_nodes : p->min_nodes,
	     inquiry_need(q)->min_nodes);
}

static void explain_unavailable(struct inquiry *q)
{
	struct bitmap out = { 0 };
	const struct node *first;

	bitmap_assign(&out, &inquiry_partition(q)->members);
	need_narrow(inquiry_need(q), &out);
	bitmap_minus(&out, &q->c->sched.usable);
	if (bitmap_meets(&out, &inquiry_need(q)->required))
		bitmap_and(&out, &inquiry_need(q)->required);
	if (bit_next(&out, 0) < 0) {
		TELL(q,
		     "The nodes of partition %s no longer have what it asks for",
		     inquiry_partition(q)->name);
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

	for (uint32_t i = 0; i < inquiry_need(q)->licenses.n; i++) {
		const struct license *license = q->c->site->licenses.v[i];
		int64_t spare = license_spare(s, inquiry_need(q), i, q->c->now,
					      q->c->now + 1);
		struct idmap holders = { 0 };

		if (spare >= inquiry_need(q)->licenses.v[i] ||
		    !inquiry_need(q)->licenses.v[i])
			continue;
		TELL(q,
		     "It needs %u of licence %s, and %jd of %u are free for it",
		     inquiry_need(q)->licenses.v[i], license->name,
		     (intmax_t)MAX(spare, 0), license->total);
		IDMAP_EACH (struct job, other, &s->timeline->licensed) {
			struct u32s counts = { 0 };

			job_licenses(q->c->site, other, &counts);
			if (i < counts.n && counts.v[i])
				idmap_put(&holders, other->id, other);
			u32s_free(&counts);
		}
		tell_jobs(q, "; the jobs that hold them: ", &holders);
		tell_end(q);
	}
}

static void explain_limit(struct inquiry *q, enum reason reason)
{
	struct idmap users = { 0 };
	struct limit_hit hit;
	uint32_t read = 0;

	if (!limits_bar(q->c->books, q->job, inquiry_partition(q), NULL,
			&hit)) {
		TELL(q,
		     "Its request is within the limit %s, but the whole cores or nodes that it would be given are not",
		     reason_name(reason));
		return;
	}
	TELL(q, "A limit holds it back (%s): ", reason_name(hit.reason));
	limit_describe(&q->line, &hit);
	tell_end(q);
	for (struct link *link = q->c->books->charges.first;
	     link && hit.used && read++ < JOBS_READ_MOST; link = link->next) {
		struct job *other = OWNER(link, struct charge, link)->job;

		if (limit_counts(&hit, other))
			idmap_put(&users, other->id, other);
	}
	tell_jobs(q, "Running jobs that count towards it: ", &users);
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
		[R_PRIORITY] = inquiry_explain_turn,
		[R_RESOURCES] = inquiry_explain_turn,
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
	tell_end(q);
}

static void find_nodes(struct inquiry *q)
{
	bitmap_assign(&q->nodes, &inquiry_partition(q)->members);
	bitmap_and(&q->nodes, &q->c->sched.usable);
	need_narrow(inquiry_need(q), &q->nodes);
	if (bitmap_count(&inquiry_need(q)->required) >=
	    inquiry_need(q)->max_nodes)
		bitmap_and(&q->nodes, &inquiry_need(q)->required);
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
