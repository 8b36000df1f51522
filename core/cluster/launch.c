/* What the controller tells a step's nodes. A node that is away misses it, and
 * is brought up to date when it registers.
 */
#include "core/cluster/parts.h"
#include "core/model/vars.h"
#include "core/text/quantity.h"

static uint32_t seconds_left(const struct cluster *c, const struct step *step)
{
	int64_t end = job_kill_time(c, step->job);

	if (step->job->state == SUSPENDED)
		return 0;
	if (step->time_limit && step->time_limit != INFINITE) {
		int64_t own = step->start + step->suspended +
			      step->time_limit * INT64_C(60);

		end = end ? MIN(end, own) : own;
	}
	return end ? MIN(MAX(end + 1 - c->now, 1), INT32_MAX) : 0;
}

/* With those of the other parts, if it is heterogeneous. */
static uint32_t all_tasks(const struct step *step)
{
	return step->how ? MAX(step->how->all_tasks, step->ntasks)
			 : step->ntasks;
}

/* What the node needs to hold the step to its part. */
static void set_bounds(struct launch *launch, const struct job *j,
		       const struct node *node)
{
	const struct hardware *hw = &node->hw;

	EACH (const struct share, held, &j->shares)
		if (held->node == node)
			launch->job_mem = held->mem;
	launch->node_cpus = hw->cpus;
	launch->node_threads = hw->cpus / MAX(hw->sockets * hw->cores, 1);
	launch->tuning =
		tuning_of_step(&launch->spec->tuning, &j->spec->tuning);
}

void step_launch(struct cluster *c, struct step *step, uint32_t index)
{
	const struct job *j = step->job;
	struct share *share = step->shares.v[index];
	struct launch launch = {
		.run = step_run(step),
		.boot = share->boot,
		.uid = j->uid,
		.gid = j->gid,
		.user = j->user,
		.spec = step->spec ?: j->spec,
		.how = step->how,
		.share = share,
		.node = index,
		.nnodes = step->shares.n,
		.ntasks = all_tasks(step),
		.seconds_left = seconds_left(c, step),
	};
	struct err err;

	if (!share->node || !share->node->peer)
		return;
	set_bounds(&launch, j, share->node);
	job_vars(&launch.vars, j, c->site->conf.cluster_name);
	het_vars(c, j, &launch.vars);
	if (step->how)
		step_vars(&launch.vars, step);
	launch_add_devices(&launch, c->site);
	/* The node answers such a launch by failing the step. */
	if (blob_read(c, step->how ? &step->env : &j->env, &launch.env, &err) <
		    0 ||
	    (!step->how &&
	     blob_read(c, &j->script, &launch.script, &err) < 0)) {
		cluster_log(c, "job %u: %s", j->id, err.msg);
		launch.spec = NULL;
	}
	cluster_send(c, share->node->peer, MSG_LAUNCH, &launch);
	if (j->state == SUSPENDED)
		step_control(c, step, step_standing_order(c, step));
	strs_free(&launch.vars);
	strs_free(&launch.denied_devices);
	vec_free(&launch.gpus);
	buf_free(&launch.env);
	buf_free(&launch.script);
}

void step_control(struct cluster *c, const struct step *step,
		  struct run_control control)
{
	control.run = step_run(step);
	EACH (const struct share, share, &step->shares)
		if (!share->done && share->node)
			cluster_send(c, share->node->peer, MSG_CONTROL,
				     &control);
}

struct run_control step_standing_order(const struct cluster *c,
				       const struct step *step)
{
	return (struct run_control){
		.run = step_run(step),
		.what = step->stopping ? CONTROL_STOP : CONTROL_LIMIT,
		.state = step->stopping,
		.seconds_left = seconds_left(c, step),
		.abandoned = !step->owner,
		.suspended = step->job->state == SUSPENDED,
	};
}

void step_stop(struct cluster *c, struct step *step, enum job_state why)
{
	if (!step->stopping)
		step->stopping = why == COMPLETED || (why == FAILED &&
						      step->state != FAILED)
					 ? CANCELLED
					 : why;
	step_changed(c, step);
	step_control(c, step, step_standing_order(c, step));
}
