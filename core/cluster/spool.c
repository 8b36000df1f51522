/* A node whose spool has no room cannot start jobs, and would fail one after
 * another. So it is drained until it has room again, and the batch jobs that it
 * could not take go back to the queue.
 */
#include "core/cluster/parts.h"

#define REASON "Spool disk is full"

static bool is_among(const struct vec *runs, struct run_id run)
{
	EACH (const struct run_id, other, runs)
		if (memcmp(other, &run, sizeof run) == 0)
			return true;
	return false;
}

/* It has not begun, so even --no-requeue is no reason to fail it. */
static void take_back(struct cluster *c, struct job *j, const struct node *node,
		      const struct vec *runs)
{
	const struct step *step = step_find(j, STEP_BATCH);
	const struct share *share = step ? step->shares.v[0] : NULL;
	struct err err;

	if (job_has_ended(j) || !share || share->node != node || share->done ||
	    is_among(runs, step_run(step)))
		return;
	j->run_again = true;
	free(j->note);
	j->note = xasprintf("the spool disk of node %s was full", node->name);
	job_end(c, j, NODE_FAIL, R_NODE_DOWN, &err);
	job_lose_node(c, j, node);
}

void spool_note(struct cluster *c, struct node *node,
		const struct registration *r)
{
	uint32_t flags = node->status.flags;

	if (!r->spool_full) {
		if (flags & NODE_DRAIN && str_eq(node->status.reason, REASON))
			node_set_state(c, node, flags & ~NODE_DRAIN, NULL, 0);
		return;
	}
	if (!(flags & NODE_DRAIN)) {
		cluster_log(c, "draining node %s: " REASON, node->name);
		node_set_state(c, node, flags | NODE_DRAIN, REASON,
			       c->host.owner);
	}
	/* Ending a job removes just that one from the list. */
	for (uint32_t i = node->jobs.n; i--;)
		take_back(c, node->jobs.v[i], node, &r->runs);
}
