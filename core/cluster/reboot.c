/* scontrol reboot: a node restarts once it has no jobs, and is down until its
 * agent comes back from another boot.
 */
#include "core/cluster/parts.h"

enum {
	REBOOT_FLAGS = NODE_REBOOT_WANTED | NODE_REBOOT_ISSUED |
		       NODE_REBOOT_DRAINED | NODE_REBOOT_THEN_DOWN
};

static void set_flags(struct cluster *c, struct node *node, uint32_t flags,
		      const char *reason)
{
	node_set_state(c, node, flags,
		       flags & (NODE_DOWN | NODE_DRAIN) ? reason : NULL,
		       node->status.reason_uid);
}

void reboot_if_due(struct cluster *c, struct node *node)
{
	uint32_t flags = node->status.flags;

	if (!(flags & (NODE_REBOOT_WANTED | NODE_REBOOT_ISSUED)) ||
	    node->jobs.n || !node->peer)
		return;
	cluster_log(c, "rebooting node %s", node->name);
	set_flags(c, node,
		  (flags & ~NODE_REBOOT_WANTED) | NODE_REBOOT_ISSUED |
			  NODE_DOWN,
		  node->status.reason ?: "Reboot issued");
	cluster_send(c, node->peer, MSG_REBOOT, NULL);
}

static void call_off(struct cluster *c, struct node *node)
{
	uint32_t flags = node->status.flags;

	set_flags(c, node,
		  flags & ~(REBOOT_FLAGS |
			    (flags & NODE_REBOOT_DRAINED ? NODE_DRAIN : 0)),
		  node->status.reason);
}

void reboot_seen(struct cluster *c, struct node *node)
{
	uint32_t flags = node->status.flags;

	if (!(flags & NODE_REBOOT_ISSUED))
		return;
	if (!(flags & NODE_REBOOT_THEN_DOWN))
		node->status.flags &= ~(NODE_DOWN | NODE_LOST);
	call_off(c, node);
}

static void order(struct cluster *c, struct node *node,
		  const struct reboot_order *o, uint32_t uid)
{
	uint32_t flags = node->status.flags | NODE_REBOOT_WANTED;

	/* DRAINED says that the reboot's end also ends the draining. */
	if ((o->asap && !(flags & NODE_DRAIN)) || o->then_resume)
		flags |= NODE_REBOOT_DRAINED;
	if (o->asap)
		flags |= NODE_DRAIN;
	if (o->then_down ||
	    (flags & NODE_DOWN && !(flags & (NODE_LOST | NODE_REBOOT_ISSUED)) &&
	     !o->then_resume))
		flags |= NODE_REBOOT_THEN_DOWN;
	node_set_state(c, node, flags, o->reason ?: node->status.reason ?: o->asap ? "Reboot ASAP" : NULL, uid);
	reboot_if_due(c, node);
}

int on_reboot_nodes(struct cluster *c, struct call *call, struct err *err)
{
	const struct reboot_order *o = call->body;
	struct bitmap nodes = { 0 };
	int rc = site_select(c->site, o->nodes, &nodes, err);

	if (rc == 0 && !c->site->conf.reboot_program)
		rc = err_code(err, E_NOT_SUPPORTED,
			      "slurm.conf has no RebootProgram");
	for (int i = -1; rc == 0 && (i = bit_next(&nodes, i + 1)) >= 0;) {
		struct node *node = c->site->nodes.v[i];

		if (!o->cancel)
			order(c, node, o, call->who->uid);
		else if (node->status.flags & NODE_REBOOT_WANTED)
			call_off(c, node);
	}
	bitmap_free(&nodes);
	if (rc == 0)
		cluster_reply(c, call->who->peer, call->type, NULL);
	return rc;
}
