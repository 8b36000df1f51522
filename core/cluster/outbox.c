#include "core/cluster/outbox.h"

#define UNDECIDED UINT64_MAX

struct held {
	struct link link;
	peer_id to;
	enum msg_type type;
	uint64_t round; /* that it waits for; known once the cluster has settled
			 */
	struct buf body;
};

static struct held *held_at(struct link *link)
{
	return link ? OWNER(link, struct held, link) : NULL;
}

/* A node loses nothing by keeping a result a little longer. */
static bool is_awaited(enum msg_type type)
{
	return type != MSG_FORGET;
}

static void held_free(struct outbox *o, struct held *held)
{
	o->nheld--;
	o->nawaited -= is_awaited(held->type);
	buf_free(&held->body);
	free(held);
}

static bool is_undecided(struct link *link)
{
	return link && held_at(link)->round == UNDECIDED;
}

void outbox_hold(struct outbox *o, peer_id to, enum msg_type type,
		 const struct buf *body)
{
	struct held *held = NEW(struct held);

	*held = (struct held){ .to = to, .type = type, .round = UNDECIDED };
	buf_add(&held->body, body->p, body->len);
	list_append(&o->held, &held->link);
	o->nheld++;
	o->gathered++;
	o->nawaited += is_awaited(type);
}

uint64_t outbox_await(struct outbox *o, const struct cluster *c)
{
	if (o->has_twin || cluster_is_dirty(c))
		o->wanted = o->begun + 1;
	return MAX(o->wanted, o->begun);
}

static void release(struct outbox *o)
{
	while (o->held.first && held_at(o->held.first)->round <= o->ended) {
		struct held *held = held_at(list_shift(&o->held));

		o->deliver(o->arg, held->to, held->type, &held->body);
		held_free(o, held);
	}
}

void outbox_settle(struct outbox *o, const struct cluster *c)
{
	uint64_t round = is_undecided(o->held.last) ? outbox_await(o, c) : 0;

	for (struct link *link = o->held.last; is_undecided(link);
	     link = link->prev)
		held_at(link)->round = round;
	release(o);
}

bool outbox_can_linger(const struct outbox *o)
{
	return o->nheld && !o->nawaited;
}

bool outbox_is_in_round(const struct outbox *o)
{
	return o->begun > o->ended;
}

bool outbox_begin_round(struct outbox *o, struct cluster *c,
			struct batch **batch)
{
	bool dirty = cluster_is_dirty(c);

	if (outbox_is_in_round(o) || (!dirty && o->wanted <= o->begun))
		return false;
	o->begun++;
	o->gathered = 0;
	*batch = dirty || !o->has_twin ? cluster_take_batch(c) : NULL;
	return true;
}

void outbox_end_round(struct outbox *o)
{
	o->ended = o->begun;
	release(o);
}

void outbox_clear(struct outbox *o)
{
	for (struct held *held; (held = held_at(list_shift(&o->held)));)
		held_free(o, held);
	o->wanted = o->ended = o->begun;
}
