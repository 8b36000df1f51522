/* The latest changes of state, for those who follow them.
 *
 * A follower asks for what came after a position, and is answered as soon as
 * there is any; like all answers, that waits for the commit. So a slow one
 * costs nothing, and is told if the ring has overtaken it. Events are kept only
 * while somebody has asked of late.
 *
 * A position is the number of the event's batch and its place there. A new ring
 * can therefore tell whether anything was committed since an old one's
 * position.
 */
#include "core/cluster/watchers.h"
#include "core/model/node_state.h"
#include "core/model/watch.h"

enum {
	PLACE_BITS = 20,
	PAGE_EVENTS = 1000,
	UNHEARD_SECONDS = 300,
	TOLD_HELD = 0x80
};

struct kept_event {
	struct cluster_event event;
	/* Enough of its job for job_ref_matches() and may_see_job(): */
	uint32_t id, array_id, array_task, het_id, het_offset, uid, assoc_id;
	struct u32s array_tasks;
};

struct follower {
	struct link link;
	struct timer timer;
	struct caller who; /* without its groups and node */
	struct call call;
	uint64_t seen; /* the last position that it has no need of */
	bool missed;
};

struct event_ring {
	struct kept_event **kept;
	uint64_t count; /* of all that it has ever held */
	uint64_t floor; /* it has every event after this position */
	uint64_t last, delivered;
	int64_t asked;
	struct list followers;
};

static void kept_free(struct kept_event *k)
{
	if (!k)
		return;
	wire_clear(cluster_event_schema, &k->event);
	u32s_free(&k->array_tasks);
	free(k);
}

static void follower_free(struct cluster *c, struct follower *f)
{
	list_remove(&c->events->followers, &f->link);
	timer_set(c, &f->timer, 0);
	wire_free(event_query_schema, f->call.body);
	free(f->who.user);
	free(f);
}

void events_free(struct cluster *c)
{
	struct event_ring *ring = c->events;

	if (!ring)
		return;
	while (ring->followers.first)
		follower_free(
			c, OWNER(ring->followers.first, struct follower, link));
	for (size_t i = 0; i < EVENTS_KEPT; i++)
		kept_free(ring->kept[i]);
	free(ring->kept);
	free(ring);
	c->events = NULL;
}

static uint64_t position_now(const struct cluster *c)
{
	return MAX(c->batch->number << PLACE_BITS, c->events->last);
}

static void ring_open(struct cluster *c)
{
	c->events = NEW(struct event_ring);
	c->events->kept = xcalloc(EVENTS_KEPT, sizeof(void *));
	c->events->floor = c->events->last =
		position_now(c) + cluster_is_dirty(c);
}

static bool is_heard(struct cluster *c)
{
	if (c->events && !c->events->followers.first &&
	    c->now - c->events->asked > UNHEARD_SECONDS)
		events_free(c);
	return c->events;
}

static struct kept_event *ring_add(struct cluster *c,
				   const struct cluster_event *event)
{
	struct event_ring *ring = c->events;
	struct kept_event **slot = &ring->kept[ring->count++ % EVENTS_KEPT];

	if (*slot)
		ring->floor = (*slot)->event.position;
	kept_free(*slot);
	*slot = NEW(struct kept_event);
	wire_merge(cluster_event_schema, &(*slot)->event, event);
	(*slot)->event.position = ring->last = position_now(c) + 1;
	(*slot)->event.time = c->now;
	return *slot;
}

static void add_job(struct cluster *c, const struct job *j)
{
	enum reason reason = j->state == PENDING ? j->held : j->reason;
	struct kept_event *k = ring_add(
		c,
		&(struct cluster_event){
			.state = (char *)state_name(job_shown_state(j)),
			.reason = reason ? (char *)reason_name(reason) : NULL,
			.name = (char *)job_name(j),
			.user = j->user,
			.node_list = j->node_list,
			.done = job_is_done(j),
			.exit_code = status_exit_code(j->status),
			.tasks = job_task_count(j) });
	struct buf id = { 0 };

	job_print_id(&id, j);
	k->event.job = buf_take(&id);
	*k = (struct kept_event){ k->event,	 j->id,	     j->array_id,
				  j->array_task, j->het_id,  j->het_offset,
				  j->uid,	 j->assoc_id };
	for (uint32_t i = 0; i < j->array_tasks.n; i++)
		u32s_add(&k->array_tasks, j->array_tasks.v[i]);
}

/* A task that is split from its array has been waiting all along, and a job
 * with nothing to stop is completing for no time. */
static bool is_news(const struct job *j)
{
	if (j->state == PENDING)
		return j->told || !j->array_id || j->array_id == j->id ||
		       j->held || j->restarts;
	return !j->completing || j->steps.n;
}

uint8_t job_told_state(const struct job *j)
{
	return job_shown_state(j) |
	       (j->state == PENDING && j->held ? TOLD_HELD : 0);
}

void events_note_job(struct cluster *c, struct job *j)
{
	uint8_t state = job_told_state(j);

	if (state == j->told)
		return;
	trend_note(c, j->state == RUNNING && j->told == PENDING ? j : NULL);
	if (is_news(j) && is_heard(c))
		add_job(c, j);
	j->told = state;
}

void events_note_node(struct cluster *c, const struct node *node)
{
	struct buf state = { 0 };

	if (!is_heard(c))
		return;
	node_state_print(&state, node_state(node));
	ring_add(c, &(struct cluster_event){ .state = state.p,
					     .reason = node->status.reason,
					     .node = node->name });
	buf_free(&state);
}

static bool wants_job(const struct cluster *c, const struct call *call,
		      const struct kept_event *k)
{
	const struct event_query *query = call->body;
	const struct job j = { .id = k->id,
			       .array_id = k->array_id,
			       .array_task = k->array_task,
			       .array_tasks = k->array_tasks,
			       .het_id = k->het_id,
			       .het_offset = k->het_offset,
			       .uid = k->uid,
			       .assoc_id = k->assoc_id };
	bool named = !query->jobs.n;

	EACH (const struct job_ref, ref, &query->jobs)
		named = named || job_ref_matches(ref, &j);
	return named && (!query->user || str_eq(query->user, k->event.user)) &&
	       may_see_job(c, call, &j);
}

static bool wants(const struct cluster *c, const struct call *call,
		  const struct kept_event *k)
{
	const struct event_query *query = call->body;

	if (!k->event.node)
		return wants_job(c, call, k);
	return !query->jobs.n && !query->user &&
	       !keeps_private(c, call,
			      PRIVATE_NODES | PRIVATE_PARTITIONS |
				      PRIVATE_EVENTS);
}

static uint64_t first_after(const struct event_ring *ring, uint64_t position)
{
	uint64_t n = ring->count;

	while (n && ring->count - n < EVENTS_KEPT &&
	       ring->kept[(n - 1) % EVENTS_KEPT]->event.position > position)
		n--;
	return n;
}

static void serve(struct cluster *c, struct follower *f, bool time_is_up)
{
	struct event_ring *ring = c->events;
	struct event_page page = { .missed =
					   f->missed || f->seen < ring->floor };
	uint64_t n = first_after(ring, f->seen);

	for (; n < ring->count && page.events.n < PAGE_EVENTS; n++) {
		struct kept_event *k = ring->kept[n % EVENTS_KEPT];

		f->seen = k->event.position;
		if (wants(c, &f->call, k))
			vec_add(&page.events, &k->event);
	}
	page.next = f->seen = n < ring->count ? f->seen : position_now(c);
	if (page.events.n || page.missed || time_is_up) {
		cluster_reply(c, f->who.peer, MSG_AWAIT_EVENTS, &page);
		ring->asked = c->now;
		follower_free(c, f);
	}
	vec_free(&page.events);
}

static void on_time_up(struct cluster *c, struct timer *timer)
{
	serve(c, OWNER(timer, struct follower, timer), true);
}

void events_deliver(struct cluster *c)
{
	if (!c->events || c->events->delivered == c->events->last)
		return;
	c->events->delivered = c->events->last;
	for (struct link *link = c->events->followers.first, *next; link;
	     link = next) {
		next = link->next;
		serve(c, OWNER(link, struct follower, link), false);
	}
}

void events_peer_gone(struct cluster *c, peer_id peer)
{
	for (struct link *link = c->events ? c->events->followers.first : NULL,
			 *next;
	     link; link = next) {
		struct follower *f = OWNER(link, struct follower, link);

		next = link->next;
		if (f->who.peer == peer)
			follower_free(c, f);
	}
}

int on_await_events(struct cluster *c, struct call *call,
		    struct err *err UNUSED)
{
	struct event_query *query = call->body;
	const struct caller *who = call->who;
	struct follower *f = NEW(struct follower);

	if (!c->events)
		ring_open(c);
	*f = (struct follower){
		.timer.fire = on_time_up,
		.who = { who->peer, who->via, NULL, who->uid, who->gid,
			 xstrdup(who->user) },
		.call = { &f->who, call->type, query, .rights = call->rights },
		.seen = MIN(query->after ?: UINT64_MAX, position_now(c)),
		/* As when the cluster has gone back to a backup. */
		.missed = query->after > position_now(c),
	};
	call->body = NULL;
	list_append(&c->events->followers, &f->link);
	timer_set(c, &f->timer,
		  c->now + MIN(query->seconds, WATCH_SECONDS_MAX));
	serve(c, f, !query->after || !query->seconds);
	return 0;
}
