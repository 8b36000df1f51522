/* Group commit: carrying out the rounds of core/cluster/outbox.h, and sending
 * what they release.
 */
#include "core/os/file.h"
#include "core/os/log.h"
#include "exec/controller/providers.h"

/* After a failed commit, so that a dead disk does not make the loop spin. */
enum { REST_SECONDS = 1 };
/* So that the ends of jobs share the sync of the next request. */
enum { LINGER_MICROSECONDS = 5000 };
/* Once this many messages wait for the next round no more jobs start, since
 * they all leave in one turn of the loop, and their answers come in one. */
enum { GATHERED_MOST = 512 };

void hold_message(void *arg, peer_id to, enum msg_type type,
		  const struct buf *body)
{
	struct controller *ctl = arg;
	struct peer *peer = peer_find(ctl, to);
	bool streams = peer && is_stream(type);

	if (!peer && to != PEER_MAILER && to != PEER_HOOKS &&
	    to != PEER_PROVIDERS)
		return;
	if (streams && streams_drop(peer, type, body))
		return;
	/* A command must first hear which step the stream belongs to. */
	if (streams && (peer->who.via == VIA_AGENT || !peer->held)) {
		peer_send(peer, type, body);
		return;
	}
	outbox_hold(&ctl->outbox, to, type, body);
	if (peer)
		peer->held++;
}

void send_durable(struct peer *peer, enum msg_type type, const struct buf *body)
{
	struct controller *ctl = peer->ctl;

	if (!ctl->outbox.has_twin) {
		peer_send(peer, type, body);
		return;
	}
	begin_event(ctl);
	hold_message(ctl, peer->who.peer, type, body);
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

static void deliver(void *arg, peer_id to, enum msg_type type,
		    const struct buf *body)
{
	struct controller *ctl = arg;
	struct peer *peer = peer_find(ctl, to);

	if (peer) {
		peer->held--;
		peer_send(peer, type, body);
	} else if (to == PEER_MAILER) {
		mailer_send(ctl, body);
	} else if (to == PEER_HOOKS) {
		run_hook(ctl, body);
	} else if (to == PEER_PROVIDERS) {
		providers_run(ctl, body);
	}
}

/* Memory may be ahead of the disk. Nobody has heard of that, so drop it, and
 * cut everyone off: commands ask again, and agents report again. */
static void reload(struct controller *ctl)
{
	struct err err;

	policy_stop(ctl);
	peers_close_all(ctl);
	outbox_clear(&ctl->outbox);
	if (controller_load(ctl, &err) < 0) {
		log_error("%s", err.msg);
		ctl->failed = ctl->stopping = true;
		event_base_loopbreak(ctl->base);
	}
}

static void committed(void *arg, uint64_t batch, const struct err *failure)
{
	struct controller *ctl = arg;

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
	meter_commit(&ctl->meter);
	cluster_committed(begin_event(ctl), batch);
	outbox_end_round(&ctl->outbox);
}

static void confirmed(void *arg, const struct err *failure)
{
	struct controller *ctl = arg;

	if (failure)
		twin_step_down(ctl, failure);
	if (ctl->stopping)
		return;
	begin_event(ctl);
	outbox_end_round(&ctl->outbox);
}

static void begin_round(struct controller *ctl)
{
	struct batch *batch;

	if (!outbox_begin_round(&ctl->outbox, ctl->cluster, &batch))
		return;
	event_del(ctl->linger);
	huge_pages_advise();
	if (!batch) {
		mirror_beat(ctl->mirror, false, confirmed, ctl);
		return;
	}
	reserve_check(ctl, &(struct err){ 0 });
	ctl->meter.commit_began = meter_clock();
	store_submit(ctl->store, batch, committed, ctl);
}

static void advance_commit(struct controller *ctl, bool has_lingered)
{
	if (outbox_is_in_round(&ctl->outbox))
		cluster_write_rows(ctl->cluster);
	else if (has_lingered || !outbox_can_linger(&ctl->outbox))
		begin_round(ctl);
	else if (!evtimer_pending(ctl->linger, NULL))
		event_add(ctl->linger,
			  &(struct timeval){ .tv_usec = LINGER_MICROSECONDS });
}

static void take_turn(int fd UNUSED, short what UNUSED, void *arg)
{
	struct controller *ctl = arg;
	struct cluster *c = ctl->cluster;
	bool has_lingered = ctl->has_lingered;
	int64_t next = 0;

	ctl->has_lingered = false;
	c->now = clock_now();
	if (ctl->outbox.gathered < GATHERED_MOST ||
	    !outbox_is_in_round(&ctl->outbox))
		next = meter_settle(&ctl->meter, c);
	if (ctl->resting_until > c->now)
		next = ctl->resting_until;
	if (next)
		event_add(ctl->alarm,
			  &(struct timeval){ .tv_sec = next - c->now });
	outbox_settle(&ctl->outbox, c);
	if (ctl->next_site && !outbox_is_in_round(&ctl->outbox) &&
	    ctl->outbox.ended >= ctl->next_site_round) {
		log_info("putting the edited configuration in force");
		reload(ctl);
	} else if (ctl->resting_until <= c->now) {
		advance_commit(ctl, has_lingered);
	}
}

/* Timers too only ask for the turn, so that one round of the loop holds one
 * scheduling pass however many of them are due. */
static void on_alarm(int fd UNUSED, short what UNUSED, void *ctl)
{
	begin_event(ctl);
}

static void on_lingered(int fd UNUSED, short what UNUSED, void *arg)
{
	struct controller *ctl = arg;

	ctl->has_lingered = true;
	begin_event(ctl);
}

struct cluster *begin_event(struct controller *ctl)
{
	event_active(ctl->turn, EV_TIMEOUT, 0);
	ctl->cluster->now = clock_now();
	return ctl->cluster;
}

void commit_init(struct controller *ctl)
{
	ctl->outbox = (struct outbox){ deliver, ctl };
	ctl->turn = event_new(ctl->base, -1, 0, take_turn, ctl);
	ctl->alarm = evtimer_new(ctl->base, on_alarm, ctl);
	ctl->linger = evtimer_new(ctl->base, on_lingered, ctl);
	ctl->hooks = (struct hooks){ ctl->base, ctl->home, NULL,
				     take_hook_result, ctl };
}

void commit_free(struct controller *ctl)
{
	outbox_clear(&ctl->outbox);
	hooks_free(&ctl->hooks);
	providers_stop(ctl);
	meter_free(&ctl->meter);
	event_free(ctl->turn);
	event_free(ctl->alarm);
	event_free(ctl->linger);
}
