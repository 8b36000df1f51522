/* Group commit: nothing leaves the controller before what led to it is on disk.
 *
 * One batch is committed at a time. What happens meanwhile gathers in the next,
 * so the busier the cluster, the more each sync carries.
 */
#include "core/os/file.h"
#include "core/os/log.h"
#include "exec/controller/controller.h"

#define UNDECIDED UINT64_MAX

/* After a failed commit, so that a dead disk does not make the loop spin. */
enum { REST_SECONDS = 1 };

struct held {
	struct link link;
	peer_id to;
	enum msg_type type;
	uint64_t batch; /* that it waits for; known at the end of the turn */
	struct buf body;
};

void hold_message(void *arg, peer_id to, enum msg_type type,
		  const struct buf *body)
{
	struct controller *ctl = arg;
	struct peer *peer = peer_find(ctl, to);
	struct held *held;

	if (!peer && to != PEER_MAILER && to != PEER_HOOKS)
		return;
	/* A command must first hear which step the stream belongs to. */
	if (peer && type == MSG_STREAM &&
	    (peer->who.via == VIA_AGENT || !peer->held)) {
		peer_send(peer, type, body);
		return;
	}
	held = NEW(struct held);
	*held = (struct held){ .to = to, .type = type, .batch = UNDECIDED };
	buf_add(&held->body, body->p, body->len);
	list_append(&ctl->held, &held->link);
	if (peer)
		peer->held++;
}

static bool take_hook_result(void *ctl, const struct run_result *result)
{
	cluster_hook_ended(begin_event(ctl), result);
	return true;
}

static void run_hook(struct controller *ctl, const struct buf *body)
{
	struct err err;
	void *order = message_decode(MSG_RUN_HOOK, body->p, body->len, &err);

	if (order)
		hooks_run(&ctl->hooks, order);
	message_free(MSG_RUN_HOOK, order);
}

/* Sends what waits for that batch or an earlier one, to peers that are left. */
static void release(struct controller *ctl, uint64_t batch)
{
	while (ctl->held.first &&
	       OWNER(ctl->held.first, struct held, link)->batch <= batch) {
		struct held *held =
			OWNER(list_shift(&ctl->held), struct held, link);
		struct peer *peer = peer_find(ctl, held->to);

		if (peer) {
			peer->held--;
			peer_send(peer, held->type, &held->body);
		} else if (held->to == PEER_MAILER && batch != UNDECIDED) {
			mailer_send(ctl, &held->body);
		} else if (held->to == PEER_HOOKS && batch != UNDECIDED) {
			run_hook(ctl, &held->body);
		}
		buf_free(&held->body);
		free(held);
	}
}

/* Memory may be ahead of the disk. Nobody has heard of that, so drop it, and
 * cut everyone off: commands ask again, and agents report again. */
static void reload(struct controller *ctl)
{
	struct err err;

	policy_stop(ctl);
	peers_close_all(ctl);
	release(ctl, UNDECIDED);
	if (controller_load(ctl, &err) < 0) {
		log_error("%s", err.msg);
		ctl->failed = ctl->stopping = true;
		event_base_loopbreak(ctl->base);
	}
}

static void committed(void *arg, uint64_t batch, const struct err *failure)
{
	struct controller *ctl = arg;

	ctl->in_flight = 0;
	if (ctl->stopping)
		return;
	if (failure && ctl->mirror) {
		reserve_release(ctl);
		twin_step_down(ctl, failure);
		return;
	}
	if (failure) {
		log_error("a commit failed, so the state is read again: %s",
			  failure->msg);
		reserve_release(ctl);
		ctl->resting_until = clock_now() + REST_SECONDS;
		reload(ctl);
		return;
	}
	cluster_committed(begin_event(ctl), batch);
	release(ctl, batch);
}

static void on_turn(int fd UNUSED, short what UNUSED, void *arg)
{
	struct controller *ctl = arg;
	struct cluster *c = ctl->cluster;
	uint64_t awaited;
	int64_t next;

	c->now = clock_now();
	next = cluster_settle(c);
	if (ctl->resting_until > c->now)
		next = ctl->resting_until;
	if (next)
		event_add(ctl->alarm,
			  &(struct timeval){ .tv_sec = next - c->now });
	awaited = cluster_is_dirty(c) ? c->batch->number : ctl->in_flight;
	for (struct link *link = ctl->held.last;
	     link && OWNER(link, struct held, link)->batch == UNDECIDED;
	     link = link->prev)
		OWNER(link, struct held, link)->batch = awaited;
	if (ctl->next_site && !ctl->in_flight &&
	    c->committed >= ctl->next_site_batch) {
		log_info("putting the edited configuration in force");
		release(ctl, c->committed);
		reload(ctl);
		return;
	}

	if (cluster_is_dirty(c) && !ctl->in_flight &&
	    ctl->resting_until <= c->now) {
		reserve_check(ctl, &(struct err){ 0 });
		ctl->in_flight = awaited;
		store_submit(ctl->store, cluster_take_batch(c), committed, ctl);
	}
	release(ctl, c->committed);
}

struct cluster *begin_event(struct controller *ctl)
{
	event_active(ctl->turn, EV_TIMEOUT, 0);
	ctl->cluster->now = clock_now();
	return ctl->cluster;
}

void commit_init(struct controller *ctl)
{
	ctl->turn = event_new(ctl->base, -1, 0, on_turn, ctl);
	ctl->alarm = evtimer_new(ctl->base, on_turn, ctl);
	ctl->hooks = (struct hooks){ ctl->base, ctl->home, NULL,
				     take_hook_result, ctl };
}

void commit_free(struct controller *ctl)
{
	release(ctl, UNDECIDED);
	hooks_free(&ctl->hooks);
	event_free(ctl->turn);
	event_free(ctl->alarm);
}
