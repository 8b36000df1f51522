/* The cluster's life, its clock, and what it hands to its host. */
#include <stdarg.h>
#include <stdio.h>

#include "core/cluster/fanout.h"
#include "core/cluster/members.h"
#include "core/cluster/scaler.h"
#include "core/cluster/watchers.h"

/* Of each kind of work, in one turn of the loop. So few jobs stay in the CPU's
 * cache until their rows are written. */
enum { SETTLE_MOST = 128 };

static bool timer_before(const void *a, const void *b)
{
	return ((const struct timer *)a)->at < ((const struct timer *)b)->at;
}

struct cluster *cluster_new(struct site *site, const struct cluster_host *host,
			    int64_t now)
{
	struct cluster *c = NEW(struct cluster);

	c->now = now;
	c->host = *host;
	c->site = site;
	c->sched = (struct sched){ .site = site,
				   .host = { c, job_start, job_preempt,
					     job_go_on },
				   .now = &c->now,
				   .margin = 1 };
	sched_init(&c->sched);
	c->timers = HEAP(struct timer, place, timer_before);
	c->power = power_new(now);
	c->scaler = scaler_new(site);
	c->serves_all = host->owner == 0;
	c->batch = NEW(struct batch);
	c->batch->number = 1;
	c->books = c->sched.books =
		books_new(&(struct books_host){ &c->now, &c->site, &c->batch });
	return c;
}

void cluster_free(struct cluster *c)
{
	if (!c)
		return;
	waiters_free(c);
	polls_free(c);
	events_free(c);
	trend_free(c);
	fanout_free(c);
	verdicts_free(c);
	members_free(c);
	wire_clear(directory_schema, &c->directory);
	node_waiters_free(c);
	reservations_free(c);
	sched_free(&c->sched);
	IDMAP_EACH (struct job, j, &c->jobs)
		job_free(j);
	IDMAP_EACH (struct array, array, &c->arrays)
		array_free(array);
	watchers_free(&c->dependents);
	idmap_free(&c->jobs);
	owners_free(c);
	idmap_free(&c->arrays);

	index_free(&c->requests);
	index_free(&c->namesakes);
	map_free(&c->shared_specs, NULL);
	map_free(&c->node_peers, NULL);
	u32s_free(&c->to_review);
	blobs_free(c);
	books_free(c->books);
	capacity_clear(&c->capacity);
	amendments_free(c);
	power_free(c->power);
	scaler_free(c->scaler);
	vec_free(&c->timers.items);
	wire_free(batch_schema, c->batch);
	buf_free(&c->scratch);
	site_free(c->site);
	free(c);
}

void cluster_log(struct cluster *c, const char *format, ...)
{
	char line[1024];
	va_list args;

	va_start(args, format);
	vsnprintf(line, sizeof line, format, args);
	va_end(args);
	c->host.log(c->host.arg, line);
}

void timer_set(struct cluster *c, struct timer *timer, int64_t at)
{
	timer->at = at;
	if (at)
		heap_put(&c->timers, timer);
	else
		heap_remove(&c->timers, timer);
}

int64_t cluster_settle(struct cluster *c)
{
	struct timer *timer;

	for (int n = 0; n < SETTLE_MOST && (timer = heap_top(&c->timers)) &&
			timer->at <= c->now;
	     n++) {
		heap_remove(&c->timers, timer);
		timer->fire(c, timer);
	}
	for (int n = 0; n < SETTLE_MOST && c->to_review.n; n++) {
		struct job *j = job_find(c, c->to_review.v[--c->to_review.n]);

		if (j)
			job_review(c, j);
	}
	/* Jobs start in order only once all that could are in the queue. */
	if (sched_is_due(&c->sched) && !c->to_review.n)
		sched_pass(&c->sched, SETTLE_MOST);
	power_settle(c);
	audit_expect(c);
	events_deliver(c);
	if (sched_is_due(&c->sched) || c->to_review.n)
		return c->now;
	timer = heap_top(&c->timers);
	return sooner(timer ? MAX(timer->at, c->now) : 0, sched_due(&c->sched));
}

void cluster_peer_gone(struct cluster *c, peer_id peer, bool for_good)
{
	waiters_peer_gone(c, peer, for_good);
	node_peer_gone(c, peer);
	events_peer_gone(c, peer);
	fanout_forget(c, peer);
}

void job_changed(struct cluster *c, struct job *j)
{
	books_note_job(c->books, j);
	events_note_job(c, j);
	if (!list_holds(&c->dirty_jobs, &j->dirty))
		list_append(&c->dirty_jobs, &j->dirty);
}

void step_changed(struct cluster *c, struct step *step)
{
	if (!step_is_hidden(step) && !list_holds(&c->dirty_steps, &step->dirty))
		list_append(&c->dirty_steps, &step->dirty);
}

void job_flush(struct cluster *c, struct job *j)
{
	books_note_job(c->books, j);
	list_remove(&c->dirty_jobs, &j->dirty);
	batch_put_job(c->batch, j);
}

bool cluster_is_dirty(const struct cluster *c)
{
	return c->dirty_jobs.first || c->dirty_steps.first ||
	       c->books->dirty_ledgers.first || !batch_is_empty(c->batch);
}

void cluster_write_rows(struct cluster *c)
{
	while (c->dirty_jobs.first) {
		struct job *j = OWNER(c->dirty_jobs.first, struct job, dirty);

		job_flush(c, j);
		job_shelve(c, j);
	}
	for (struct link *link; (link = list_shift(&c->dirty_steps));)
		batch_put_step(c->batch, OWNER(link, struct step, dirty));
}

struct batch *cluster_take_batch(struct cluster *c)
{
	struct batch *b = c->batch;

	cluster_write_rows(c);
	counters_save(c);
	books_save_ledgers(c->books);
	c->batch = NEW(struct batch);
	c->batch->number = b->number + 1;
	return b;
}

void cluster_committed(struct cluster *c, uint64_t batch_number)
{
	c->committed = batch_number;
	blobs_trim(c);
}

static void send_record(struct cluster *c, peer_id to, enum msg_type type,
			schema_fn *schema, const void *record)
{
	if (!to)
		return;
	buf_cut(&c->scratch, 0);
	if (record)
		wire_put(&c->scratch, schema, record);
	c->host.send(c->host.arg, to, type, &c->scratch);
}

void cluster_send(struct cluster *c, peer_id to, enum msg_type type,
		  const void *body)
{
	send_record(c, to, type, message_of(type)->body, body);
}

void cluster_reply(struct cluster *c, peer_id to, enum msg_type request,
		   const void *body)
{
	send_record(c, to, MSG_REPLY, message_of(request)->reply, body);
}

void cluster_refuse(struct cluster *c, const struct call *call,
		    const struct err *why)
{
	const struct message *m = message_of(call->type);
	const struct caller *who = call->who;

	if (who->via == VIA_AGENT || who->via == VIA_LOGIN_AGENT)
		cluster_log(c, "refused %s from %s: %s",
			    m ? m->name : "a message", who->node, why->msg);
	else if (call->type != MSG_STREAM)
		cluster_send(c, who->peer, MSG_ERROR,
			     &(struct refusal){ why->code, (char *)why->msg,
						call->notes });
}
