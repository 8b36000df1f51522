/* A job's wait for nodes that are not up. It is the stage before its first
 * hook, and is stored as those are (see hooks.c).
 */
#include "core/cluster/power.h"

void boot_begin(struct job *j)
{
	EACH (struct share, share, &j->shares) {
		share->in_hook = node_is_asleep(share->node);
		j->hooks_left += share->in_hook;
	}
}

static struct share *waiting_share(const struct job *j, const struct node *node)
{
	if (job_is_booting(j))
		EACH (struct share, share, &j->shares)
			if (share->node == node && share->in_hook)
				return share;
	return NULL;
}

bool job_waits_for(const struct job *j, const struct node *node)
{
	return waiting_share(j, node);
}

/* The wait counts neither against its time limit nor as its usage. */
static void restart_clock(struct cluster *c, struct job *j)
{
	sched_give_back(&c->sched, j);
	j->start = c->now;
	j->suspended = 0;
	if (j->lending)
		j->suspend_time = c->now;
	deadline_shorten(j);
	sched_take(&c->sched, j);
}

void boot_job_ready(struct cluster *c, struct job *j)
{
	restart_clock(c, j);
	job_changed(c, j);
	job_review(c, j);
	hooks_start_job(c, j);
	waiters_check(c, j);
}

void boot_node_ready(struct cluster *c, struct node *node)
{
	/* A copy, as a job that becomes ready is booked anew. */
	struct vec jobs = { 0 };

	EACH (struct job, j, &node->jobs)
		if (job_waits_for(j, node))
			vec_add(&jobs, j);
	EACH (struct job, j, &jobs) {
		waiting_share(j, node)->in_hook = false;
		job_changed(c, j);
		if (!--j->hooks_left)
			boot_job_ready(c, j);
	}
	vec_free(&jobs);
}

void boot_put_back(struct cluster *c, struct node *node, const char *why)
{
	struct err err;

	/* Ending such a job removes just that one from the list. */
	for (uint32_t i = node->jobs.n; i--;) {
		struct job *j = node->jobs.v[i];

		/* The parts of a heterogeneous job can only start together. */
		if (!job_is_booting(j) || j->het_id)
			continue;
		j->run_again = true;
		free(j->note);
		j->note = xasprintf("node %s: %s", node->name, why);
		job_end(c, j, REQUEUED, R_NONE, &err);
	}
}

bool job_was_put_back(const struct job *j)
{
	return j->spec->kind != JOB_BATCH &&
	       (j->run_again || (j->state == PENDING && j->restarts));
}

void boot_call_off(struct job *j)
{
	EACH (struct share, share, &j->shares)
		share->in_hook = false;
	j->hooks_left = 0;
}
