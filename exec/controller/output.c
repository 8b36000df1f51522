/* Passing a request for a job's output to its node, and the answer back. */
#include "core/cluster/watchers.h"
#include "core/model/watch.h"
#include "exec/controller/controller.h"

int on_read_output(struct controller *ctl, struct call *call, struct err *err)
{
	const struct node *node = output_locate(ctl->cluster, call, err);

	if (!node)
		return -1;
	peer_find(ctl, call->who->peer)->reads_from = node->peer;
	cluster_send(ctl->cluster, node->peer, MSG_READ_OUTPUT, call->body);
	return 0;
}

int on_output_read(struct controller *ctl, struct call *call,
		   struct err *err UNUSED)
{
	const struct output_piece *piece = call->body;
	struct peer *asker = peer_find(ctl, piece->asker);

	if (asker && asker->reads_from == call->who->peer) {
		asker->reads_from = 0;
		cluster_reply(ctl->cluster, piece->asker, MSG_READ_OUTPUT,
			      piece);
	}
	return 0;
}
