/* Users' streams on the agents' connections: see net/valve.h. */
#include "exec/controller/controller.h"

static void restart(void *ctl, const struct flow *flow)
{
	struct cluster *c = begin_event(ctl);
	struct segment onward = flow_reminder(flow, false),
		       back = flow_reminder(flow, true);

	cluster_send(c, flow->name.peer, MSG_STREAM, &onward);
	cluster_send(c, flow->sender, MSG_STREAM, &back);
}

/* The command at one end of the stream; NULL if the bytes are not a user's, or
 * if they go to a connection that is charged to that user's quota. */
static const struct peer *payer(const struct peer *to)
{
	const struct peer *from = to->ctl->speaker;

	if (!from)
		return NULL;
	if (to->relay)
		return to;
	return to->who.via == VIA_AGENT && from->who.via < VIA_AGENT ? from
								     : NULL;
}

bool streams_drop(struct peer *to, enum msg_type type, const struct buf *body)
{
	struct controller *ctl = to->ctl;
	const struct peer *command = payer(to);
	struct flow flow;
	struct err err;
	void *decoded;

	if (!command ||
	    valve_is_clear(&ctl->valves, to->conn, command->who.uid))
		return false;
	decoded = message_decode(type, body->p, body->len, &err);
	if (!decoded)
		return true;
	flow = flow_of(type, decoded);
	flow.name.peer = to->who.peer;
	flow.sender = ctl->speaker->who.peer;
	message_free(type, decoded);
	return valve_stops(&ctl->valves, to->conn, command->who.uid, &flow);
}

void streams_count(struct peer *to, size_t bytes)
{
	struct controller *ctl = to->ctl;
	const struct peer *command = to->relay ? to : payer(to);

	if (command)
		valve_count(&ctl->valves, to->conn, command->who.uid, bytes);
}

void streams_init(struct controller *ctl)
{
	ctl->valves = (struct valves){ ctl->base, ctl, restart };
}
