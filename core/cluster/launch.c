/* What the controller tells a step's nodes. A node that is away misses it, and
 * is brought up to date when it registers.
 */
#include "core/cluster/fanout.h"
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

/* The members of a launch that differ between its nodes. */
static void encode_own(const struct cluster *c, const struct step *step,
		       uint32_t index, struct buf *out)
{
	struct share *share = step->shares.v[index];
	const struct hardware *hw = &share->node->hw;
	struct launch launch = {
		.run = step_run(step),
		.boot = share->boot,
		.share = share,
		.node = index,
		.node_cpus = hw->cpus,
		.node_threads = hw->cpus / MAX(hw->sockets * hw->cores, 1),
	};

	EACH (const struct share, held, &step->job->shares)
		if (held->node == share->node)
			launch.job_mem = held->mem;
	launch_add_devices(&launch, c->site);
	wire_put(out, launch_schema, &launch);
	strs_free(&launch.vars);
	strs_free(&launch.denied_devices);
	vec_free(&launch.gpus);
}

static void encode_common(struct cluster *c, const struct step *step,
			  struct buf *out)
{
	const struct job *j = step->job;
	struct launch launch = {
		.uid = j->uid,
		.gid = j->gid,
		.user = j->user,
		.spec = step->spec ?: (struct spec *)j->spec,
		.how = step->how,
		.nnodes = step->shares.n,
		.ntasks = all_tasks(step),
		.seconds_left = seconds_left(c, step),
	};
	struct err err;

	launch.tuning = tuning_of_step(&launch.spec->tuning, &j->spec->tuning);
	job_vars(&launch.vars, j, c->site->conf.cluster_name);
	het_vars(c, j, &launch.vars);
	if (step->how)
		step_vars(&launch.vars, step);
	/* The node answers such a launch by failing the step. */
	if (blob_read(c, step->how ? &step->env : &j->env, &launch.env, &err) <
		    0 ||
	    (!step->how &&
	     blob_read(c, &j->script, &launch.script, &err) < 0)) {
		cluster_log(c, "job %u: %s", j->id, err.msg);
		launch.spec = NULL;
	}
	wire_put(out, launch_schema, &launch);
	strs_free(&launch.vars);
	buf_free(&launch.env);
	buf_free(&launch.script);
}

static void launch_shares(struct cluster *c, const struct step *step,
			  uint32_t first, uint32_t end)
{
	struct vec addressees = { 0 };
	struct buf common = { 0 };

	for (uint32_t i = first; i < end; i++) {
		struct buf *own = addressees_add(&addressees, step, i);

		if (own)
			encode_own(c, step, i, own);
	}
	if (!addressees.n)
		return;
	encode_common(c, step, &common);
	fanout_send(c, step, MSG_LAUNCH, &common, &addressees);
	buf_free(&common);
	if (step->job->state == SUSPENDED || step->stopping)
		step_control(c, step, step_standing_order(c, step));
}

void step_launch(struct cluster *c, struct step *step, uint32_t index)
{
	launch_shares(c, step, index, index + 1);
}

void step_launch_all(struct cluster *c, struct step *step)
{
	launch_shares(c, step, 0, step->shares.n);
}

void step_control(struct cluster *c, const struct step *step,
		  struct run_control control)
{
	/* A signal that a job expects would end its ssh sessions. */
	if (control.what == CONTROL_SIGNAL && step->how && step->how->logins)
		return;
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
