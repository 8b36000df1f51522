/* Passing a request for a job's output to its node, and the answer back. */
#include "core/cluster/watchers.h"
#include "core/model/watch.h"
#include "exec/controller/controller.h"

static void stop_reading(struct peer *asker)
{
	asker->reads_from = 0;
	list_remove(&asker->ctl->readers, &asker->reading);
}

int on_read_output(struct controller *ctl, struct call *call, struct err *err)
{
	struct peer *asker = peer_find(ctl, call->who->peer);
	const struct node *node;

	if (asker->reads_from)
		return err_set(
			err,
			"a connection reads one piece of output at a time");
	if (!(node = output_locate(ctl->cluster, call, err)))
		return -1;
	asker->reads_from = node->peer;
	list_append(&ctl->readers, &asker->reading);
	cluster_send(ctl->cluster, node->peer, MSG_READ_OUTPUT, call->body);
	return 0;
}

int on_output_read(struct controller *ctl, struct call *call,
		   struct err *err UNUSED)
{
	const struct output_piece *piece = call->body;
	struct peer *asker = peer_find(ctl, piece->asker);

	if (asker && asker->reads_from == call->who->peer) {
		stop_reading(asker);
		cluster_reply(ctl->cluster, piece->asker, MSG_READ_OUTPUT,
			      piece);
	}
	return 0;
}

void output_peer_gone(struct peer *peer)
{
	struct controller *ctl = peer->ctl;
	struct err err;

	stop_reading(peer);
	if (peer->who.via != VIA_AGENT || ctl->stopping)
		return;
	err_code(&err, E_INVALID_NODE_STATE,
		 "the output is on %s, which is not connected",
		 peer->certificate.name);
	for (struct link *link = ctl->readers.first, *next; link; link = next) {
		struct peer *asker = OWNER(link, struct peer, reading);

		next = link->next;
		if (asker->reads_from != peer->who.peer)
			continue;
		stop_reading(asker);
		cluster_refuse(begin_event(ctl),
			       &(struct call){ &asker->who, MSG_READ_OUTPUT },
			       &err);
	}
}
