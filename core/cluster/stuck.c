/* What processes that cannot be killed keep from other jobs. Their step ends
 * without them, and its part of the node stays booked while the node lists it.
 */
#include "core/cluster/parts.h"
#include "core/model/room.h"

/* While its job is on the node, the job's own share covers it. */
static bool is_covered(const struct node *node, const struct stuck *stuck)
{
	EACH (const struct job, j, &node->jobs)
		if (j->id == stuck->job && j->restarts == stuck->restarts)
			return true;
	return false;
}

void stuck_book(struct cluster *c, struct node *node)
{
	if (!node)
		return;
	EACH (struct stuck, stuck, &node->status.stuck) {
		struct share *share = stuck->share;

		if (!share || share->node || is_covered(node, stuck) ||
		    bit_next(&share->cpus, node->hw.cpus) >= 0)
			continue;
		share->node = node;
		share_book(share, +1);
		sched_node_changed(&c->sched, node);
	}
}

void stuck_replace(struct cluster *c, struct node *node,
		   const struct vec *reported)
{
	if (reported->n != node->status.stuck.n)
		cluster_log(
			c,
			"node %s has %u steps with processes that cannot be killed",
			node->name, reported->n);
	EACH (struct stuck, stuck, &node->status.stuck)
		if (stuck->share && stuck->share->node)
			share_book(stuck->share, -1);
	wire_free_all(stuck_schema, &node->status.stuck);
	EACH (const struct stuck, stuck, reported)
		vec_add(&node->status.stuck, wire_dup(stuck_schema, stuck));
	stuck_book(c, node);
}
