/* A running job gives up some of its nodes. */
#include "core/cluster/parts.h"

static bool runs_on(const struct job *j, const struct node *node)
{
	EACH (const struct step, step, &j->steps)
		EACH (const struct share, share, &step->shares)
			if (share->node == node && !share->done)
				return true;
	return false;
}

/* Its first node, and then those in use before those that are not. */
static void choose(const struct job *j, uint32_t count, struct bitmap *kept)
{
	for (int idle = 0; idle < 2; idle++)
		EACH (const struct share, share, &j->shares)
			if (count && !bit_test(kept, share->node->index) &&
			    (idle || share == j->shares.v[0] ||
			     runs_on(j, share->node))) {
				bit_set(kept, share->node->index);
				count--;
			}
}

int shrink_plan(const struct cluster *c, const struct job *j, uint32_t count,
		const char *list, struct bitmap *kept, struct err *err)
{
	uint32_t held = 0;

	if (j->state != RUNNING || j->hooks_left)
		return err_code(err, E_DISABLED,
				"only a running job can give up nodes");
	if (c->site->conf.hooks.programs[HOOK_EPILOG].n)
		return err_code(
			err, E_NOT_SUPPORTED,
			"a job cannot give up nodes on a cluster that has an Epilog");
	if (!list)
		choose(j, count, kept);
	else if (site_select(c->site, list, kept, err) < 0)
		return -1;
	EACH (const struct share, share, &j->shares) {
		if (bit_test(kept, share->node->index))
			held++;
		else if (runs_on(j, share->node))
			return err_code(err, E_NODES_BUSY,
					"job %u still runs something on %s",
					j->id, share->name);
	}
	if (!held || held < MAX(count, bitmap_count(kept)))
		return err_code(
			err, E_INVALID_NODE_COUNT,
			"a running job can keep some of its nodes, %s, but gets no others",
			j->node_list);
	return 0;
}

void shrink_to(struct cluster *c, struct job *j, const struct bitmap *kept)
{
	uint32_t n = 0;

	sched_give_back(&c->sched, j);
	for (uint32_t i = 0; i < j->shares.n; i++) {
		struct share *share = j->shares.v[i];

		if (bit_test(kept, share->node->index))
			j->shares.v[n++] = share;
		else
			wire_free(share_schema, share);
	}
	j->shares.n = n;
	sched_take(&c->sched, j);
	free(j->node_list);
	j->node_list = shares_sum(&j->shares, &j->tres);
	tres_add_tracked(&j->tres, c->site, j->spec, &j->shares);
}
