/* A step's life in the controller, and the route of its streams. */
#include <sys/wait.h>

#include "core/cluster/power.h"
#include "core/cluster/stream.h"
#include "core/model/tasks.h"
#include "core/sched/layout.h"

struct step *step_find(const struct job *j, uint32_t id)
{
	EACH (struct step, step, &j->steps)
		if (step->id == id)
			return step;
	return NULL;
}

struct run_id step_run(const struct step *step)
{
	return (struct run_id){ step->job_id, step->restarts, step->id };
}

static uint32_t count_tasks(const struct vec *shares)
{
	uint32_t ntasks = 0;

	EACH (const struct share, share, shares)
		ntasks += share->ntasks;
	return ntasks;
}

/* Takes over a step that has its shares, and launches it. */
static void begin(struct cluster *c, struct job *j, struct step *step)
{
	step->job = j;
	step->job_id = j->id;
	step->restarts = j->restarts;
	step->serial = j->serial;
	step->state = RUNNING;
	step->start = c->now;
	step->node_list = shares_sum(&step->shares, &step->tres);
	step->shares_left = step->shares.n;
	vec_add(&j->steps, step);
	step_changed(c, step);
	step->ntasks = count_tasks(&step->shares);
	EACH (struct share, share, &step->shares)
		share->boot = share->node ? share->node->status.boot : 0;
	step_launch_all(c, step);
}

void step_start_batch(struct cluster *c, struct job *j)
{
	const struct share *first = j->shares.v[0];
	struct share *share;
	struct step *step;

	if (j->het_offset) /* its leader runs the script */
		return;
	share = wire_dup(share_schema, first);
	step = NEW(struct step);

	share->node = first->node;
	share->ntasks = 1;
	u32s_add(&share->ranks, 0);
	step->id = STEP_BATCH;
	step->name = xstrdup("batch");
	vec_add(&step->shares, share);
	begin(c, j, step);
}

static void hand_to(struct cluster *c, struct step *step, peer_id owner,
		    enum msg_type request)
{
	step->owner = step->how->logins ? 0 : owner;
	if (step->how->ends_job)
		job_set_owner(c, step->job, owner);
	attend(c, owner, step->job);
	cluster_reply(c, owner, request, step);
}

static int lay_out(const struct job *j, const struct spec *spec,
		   const struct step_spec *how, struct vec *shares,
		   struct err *err)
{
	if (j->state == SUSPENDED)
		return err_code(err, E_NODES_BUSY, "job %u is suspended",
				j->id);

	if (j->state != RUNNING)
		return err_code(
			err, job_has_ended(j) ? E_ALREADY_DONE : E_JOB_PENDING,
			"job %u is %s", j->id, state_name(j->state));
	if (how->interactive && step_find(j, STEP_INTERACTIVE))
		return err_set(err, "job %u has its interactive step already",
			       j->id);
	if (step_layout(j, spec, how, shares, err) < 0)
		return -1;
	if (programs_check(&how->programs, count_tasks(shares), err) == 0)
		return 0;
	wire_free_all(share_schema, shares);
	return err_wrap(err, "--multi-prog");
}

/* A hidden step's name is claimed on the nodes like any other, but no count of
 * them is stored. */
static uint32_t next_id(struct job *j, const struct step_request *request)
{
	if (request->how->interactive)
		return STEP_INTERACTIVE;
	return request->how->copy
		       ? STEP_FIRST_HIDDEN +
				 request->request % (STEP_FIRST_SPECIAL -
						     STEP_FIRST_HIDDEN)
		       : j->next_step++;
}

/* srun acts on these, and learns them from the step's record. */
static void fill_defaults(struct step_spec *how, const struct conf *conf)
{
	if (how->copy) {
		how->tree_width = how->tree_width ?: conf->tree_width;
		return;
	}
	how->kill_on_bad_exit = how->kill_on_bad_exit
					?: conf->kill_on_bad_exit ? YES
								  : NO;
	how->wait = how->wait ?: conf->wait_time;
}

static bool is_unready(const struct job *j)
{
	return job_is_in_prolog(j) || job_was_put_back(j);
}

int step_start(struct cluster *c, struct job *j, peer_id owner,
	       const struct step_request *request, struct err *err)
{
	struct vec shares = { 0 };
	struct step *step;

	if (is_unready(j))
		return err_code(err, E_NODES_BUSY,
				"the nodes of job %u are being prepared",
				j->id);
	if (lay_out(j, request->spec, request->how, &shares, err) < 0)
		return -1;
	step = NEW(struct step);
	*step = (struct step){
		.id = next_id(j, request),
		.name = xstrdup(request->spec->name),
		.time_limit = request->spec->time_limit,
		.shares = shares,
		.spec = wire_dup(spec_schema, request->spec),
		.how = wire_dup(step_spec_schema, request->how),
		.env = blob_add(c, &request->env),
		.request = request->request,
	};
	fill_defaults(step->how, &c->site->conf);
	job_changed(c, j);
	begin(c, j, step);
	hand_to(c, step, owner, MSG_CREATE_STEP);
	return 0;
}

void step_resume_stream(struct cluster *c, const struct step *step,
			uint32_t index)
{
	const struct share *share = step->shares.v[index];
	struct segment again = { .run = step_run(step),
				 .node = index,
				 .resend = true };

	if (step->owner && !share->done && share->node && share->node->peer) {
		cluster_send(c, share->node->peer, MSG_STREAM, &again);
		cluster_send(c, step->owner, MSG_STREAM, &again);
	}
	viewers_resume(c, step, index);
}

static void hand_back(struct cluster *c, struct step *step,
		      const struct call *call)
{
	hand_to(c, step, call->who->peer, call->type);
	for (uint32_t i = 0; i < step->shares.n; i++)
		step_resume_stream(c, step, i);
}

static int answer_size(struct cluster *c, const struct call *call,
		       struct err *err)
{
	const struct step_request *request = call->body;
	struct step_spec alone = *request->how;
	struct vec shares = { 0 };

	alone.overlap = true;
	if (lay_out(call->job, request->spec, &alone, &shares, err) < 0)
		return -1;
	cluster_reply(c, call->who->peer, MSG_CREATE_STEP,
		      &(struct step){ .ntasks = count_tasks(&shares) });
	wire_free_all(share_schema, &shares);
	return 0;
}

int on_create_step(struct cluster *c, struct call *call, struct err *err)
{
	const struct step_request *request = call->body;

	if (!request->spec || !request->how || !request->spec->argv.n ||
	    request->env.len > ENV_MAX)
		return err_set(
			err,
			"a step needs a command, and an environment of at most %d bytes",
			ENV_MAX);
	if (spec_check(request->spec, err) < 0)
		return -1;
	if (request->how->first_rank >= TASKS_MAX ||
	    request->how->all_tasks > TASKS_MAX)
		return err_code(err, E_BAD_TASK_COUNT, "the limit is %d tasks",
				TASKS_MAX);
	if (request->asks_for_hooks && (c->site->conf.hooks.srun_prolog ||
					c->site->conf.hooks.srun_epilog))
		return err_code(err, E_SRUN_HOOKS,
				"the site has a SrunProlog or SrunEpilog");
	if (request->only_size)
		return answer_size(c, call, err);
	/* A step cannot end before its srun has heard of it, so a repeated
	 * request finds it here. */
	EACH (struct step, step, &call->job->steps) {
		if (step->request && step->request == request->request) {
			hand_back(c, step, call);
			return 0;
		}
	}
	if (step_start(c, call->job, call->who->peer, request, err) == 0)
		return 0;
	if (err->code != E_NODES_BUSY ||
	    (request->no_wait && !is_unready(call->job)))
		return -1;
	wait_for(c, call, call->job);
	return 0;
}

static struct step *step_named(const struct job *j, const struct run_id *run,
			       struct err *err)
{
	struct step *step =
		j->restarts == run->restarts ? step_find(j, run->step) : NULL;

	if (step && step->how)
		return step;
	err_code(err, E_ALREADY_DONE, "step %u.%u is not running", run->job,
		 run->step);
	return NULL;
}

int on_attach(struct cluster *c, struct call *call, struct err *err)
{
	struct step *step = step_named(call->job, call->body, err);

	if (!step)
		return -1;
	hand_back(c, step, call);
	return 0;
}

int on_stream(struct cluster *c, struct call *call, struct err *err)
{
	struct segment *segment = call->body;
	const struct step *step = step_named(call->job, &segment->run, err);
	const struct share *share = step && segment->node < step->shares.n
					    ? step->shares.v[segment->node]
					    : NULL;
	peer_id node = share && share->node ? share->node->peer : 0;
	peer_id from = call->who->peer;

	if (segment->data.len > SEGMENT_MAX)
		return err_set(err, "a segment has at most %d bytes",
			       SEGMENT_MAX);
	if (node && !segment->viewer && (from == node || from == step->owner))
		cluster_send(c, from == node ? step->owner : node, MSG_STREAM,
			     segment);
	else if (node)
		viewers_route(c, step, from, node, segment);
	return 0;
}

/* The job of a script, or of an srun that made it, ends with that step. */
static void end_job_with(struct cluster *c, struct job *j,
			 const struct step *step, enum job_state cause)
{
	struct err err;

	if (job_has_ended(j))
		return;
	if (step->note)
		str_set(&j->note, step->note);
	if (cause == TIMEOUT) {
		job_end(c, j, cause, R_TIME_LIMIT, &err);
	} else if (cause == OUT_OF_MEMORY ||
		   (!cause && step->status &&
		    j->derived_status == STATUS_OUT_OF_MEMORY)) {
		j->status = STATUS_OUT_OF_MEMORY;
		job_end(c, j, OUT_OF_MEMORY, R_OUT_OF_MEMORY, &err);
	} else if (cause == FAILED) {
		j->status = step->status;
		job_end(c, j, cause, R_LAUNCH_FAILED, &err);
	} else if (cause == CANCELLED) {
		job_end(c, j, cause, R_NONE, &err);
	} else {
		job_exit(c, j, step->status);
	}
}

static void finish(struct cluster *c, struct step *step)
{
	struct job *j = step->job;
	enum job_state cause = step->state == RUNNING ? NO_STATE : step->state;
	bool last = step->id == STEP_BATCH || step->how->ends_job;

	step->end = MAX(c->now, step->start);
	if (!cause)
		step->state = WIFSIGNALED(step->status) ? CANCELLED
			      : step->status		? FAILED
							: COMPLETED;
	else if (cause != FAILED && cause != OUT_OF_MEMORY &&
		 step->id == STEP_BATCH)
		step->state = CANCELLED;
	if (step->how && !step_is_hidden(step))
		j->derived_status =
			status_worse(j->derived_status, step->status);
	wire_free_all(share_schema, &step->shares);
	wire_free(spec_schema, step->spec);
	wire_free(step_spec_schema, step->how);
	step->spec = NULL;
	step->how = NULL;
	step->request = 0;
	blob_drop(c, &step->env);
	list_remove(&c->dirty_steps, &step->dirty);
	if (!step_is_hidden(step))
		batch_put_step(c->batch, step);
	vec_remove(&j->steps, step);
	job_changed(c, j);
	cluster_send(c, step->owner, MSG_STEP_ENDED, step);
	viewers_step_ended(c, step);
	if (last)
		end_job_with(c, j, step, cause);
	wire_free(step_schema, step);
	job_check_left(c, j);
}

void step_share_ended(struct cluster *c, struct step *step, struct share *share,
		      const struct run_result *result)
{
	struct job *j = step->job;

	share->done = true;
	step->status = status_worse(step->status, result->status);
	usage_add(&step->usage, &result->usage);
	profile_add(&step->profile, &result->profile);
	polls_hear(c, step, share,
		   &(struct measurement){ .usage = result->usage,
					  .profile = result->profile });
	if (!step->note)
		step->note = xstrdup(result->note);
	if (result->state == OUT_OF_MEMORY)
		str_set(&j->note, result->note);
	if (result->state > SUSPENDED && result->state <= REQUEUED &&
	    step->state != OUT_OF_MEMORY)
		step->state =
			result->state == REQUEUED ? CANCELLED : result->state;
	step_changed(c, step);
	if (--step->shares_left == 0)
		finish(c, step);
	else if (result->state == FAILED)
		step_stop(c, step, FAILED);
	waiters_check(c, j);
}
