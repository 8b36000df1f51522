/* What scancel and scontrol do to the jobs that a filter chooses. */
#include <signal.h>

#include "core/cluster/actions.h"

enum { FAILURES_MOST = 1000, NOTICE_MAX = 1000 };

static struct step *named_step(const struct job *j, const struct order *o,
			       struct err *err)
{
	struct step *step = step_find(j, o->ref->step);

	if (!step)
		err_code(err, E_INVALID_JOB_ID,
			 "that step of job %u is not running", j->id);
	return step;
}

static int cancel(struct cluster *c, struct job *j, const struct order *o,
		  struct err *err)
{
	if (o->ref && o->ref->has_step) {
		struct step *step = named_step(j, o, err);

		if (!step)
			return -1;
		step_stop(c, step, CANCELLED);
		return 0;
	}
	if (job_has_ended(j) && !j->run_again)
		return j->completing
			       ? 0
			       : err_code(err, E_ALREADY_DONE, "job %u is %s",
					  j->id, state_name(j->state));
	j->has_canceller = true;
	j->canceller = o->call->who->uid;
	if (!j->run_again)
		return job_end(c, j, CANCELLED, R_NONE, err);
	j->run_again = false;
	j->state = CANCELLED;
	job_changed(c, j);
	return 0;
}

static int send_signal(struct cluster *c, struct job *j, const struct order *o,
		       struct err *err)
{
	enum reach reach = o->action->reach;
	struct run_control control = { .what = CONTROL_SIGNAL,
				       .signal = o->action->signal,
				       .children = reach != REACH_SCRIPT };
	bool one_step = o->ref && o->ref->has_step;

	if (control.signal == SIGKILL && reach == REACH_STEPS)
		return cancel(c, j, o, err);
	if (j->state == PENDING || job_is_done(j))
		return err_code(err,
				j->state == PENDING ? E_JOB_PENDING
						    : E_ALREADY_DONE,
				"job %u is %s", j->id, state_name(j->state));
	if (one_step && !named_step(j, o, err))
		return -1;
	EACH (const struct step, step, &j->steps)
		if (one_step ? step->id == o->ref->step
			     : reach == REACH_ALL ||
				       (reach == REACH_SCRIPT) ==
					       (step->id == STEP_BATCH))
			step_control(c, step, control);
	return 0;
}

int order_hold(struct cluster *c, struct job *j, const struct order *o,
	       enum reason held, struct err *err)
{
	if (job_is_done(j))
		return err_code(err, E_JOB_FINISHED, "job %u is %s", j->id,
				state_name(j->state));
	if (j->held == R_HELD_ADMIN && !(o->call->rights & OPERATOR))
		return err_code(err, E_ACCESS_DENIED,
				"job %u is held by an administrator", j->id);
	/* An operator's hold and release give its priority back to the
	 * scheduler. */
	if (j->held && !held && o->call->rights & OPERATOR)
		job_own_spec(j)->priority = 0;
	j->held = held;
	job_changed(c, j);
	job_review(c, j);
	return 0;
}

static int hold(struct cluster *c, struct job *j, const struct order *o,
		struct err *err)
{
	bool binding =
		o->call->rights & OPERATOR && o->action->action == ACT_HOLD;

	return order_hold(c, j, o, binding ? R_HELD_ADMIN : R_HELD_USER, err);
}

static int release(struct cluster *c, struct job *j, const struct order *o,
		   struct err *err)
{
	return order_hold(c, j, o, R_NONE, err);
}

static int requeue(struct cluster *c, struct job *j, const struct order *o,
		   struct err *err)
{
	static const enum reason holds[NACTIONS] = {
		[ACT_REQUEUE_HOLD] = R_HELD_REQUEUED,
		[ACT_REQUEUE_SPECIAL] = R_SPECIAL_EXIT,
	};

	return job_requeue(c, j, holds[o->action->action], err);
}

static int suspend_or_resume(struct cluster *c, struct job *j,
			     const struct order *o, struct err *err)
{
	if (!(o->call->rights & OPERATOR))
		return err_code(err, E_ACCESS_DENIED,
				"only an operator may suspend or resume a job");
	return (o->action->action == ACT_SUSPEND ? job_suspend
						 : job_resume)(c, j, err);
}

/* A script has one standard error, and an srun shows what any node says. */
static int notify(struct cluster *c, struct job *j, const struct order *o,
		  struct err *err)
{
	struct run_control control = { .message = o->action->message };
	const struct step *told = step_find(j, STEP_BATCH);

	if (!control.message || strlen(control.message) > NOTICE_MAX)
		return err_set(err, "a message has from 1 to %d bytes",
			       NOTICE_MAX);
	if (j->state == PENDING || job_has_ended(j))
		return err_code(err,
				j->state == PENDING ? E_JOB_PENDING
						    : E_ALREADY_DONE,
				"job %u is %s", j->id, state_name(j->state));
	if (!told && j->steps.n)
		told = j->steps.v[0];
	if (!told)
		return err_set(err,
			       "job %u is running nothing that could show it",
			       j->id);
	control.run = step_run(told);
	EACH (const struct share, share, &told->shares) {
		if (!share->done && share->node && share->node->peer) {
			cluster_send(c, share->node->peer, MSG_CONTROL,
				     &control);
			return 0;
		}
	}
	return err_set(err, "the nodes of job %u are not responding", j->id);
}

static action_fn *const actions[NACTIONS] = {
	[ACT_CANCEL] = cancel,
	[ACT_SIGNAL] = send_signal,
	[ACT_HOLD] = hold,
	[ACT_USER_HOLD] = hold,
	[ACT_RELEASE] = release,
	[ACT_REQUEUE] = requeue,
	[ACT_REQUEUE_HOLD] = requeue,
	[ACT_REQUEUE_SPECIAL] = requeue,
	[ACT_SUSPEND] = suspend_or_resume,
	[ACT_RESUME] = suspend_or_resume,
	[ACT_NOTIFY] = notify,
};

static void add_failure(struct outcome *outcome, const struct job_ref *ref,
			const struct err *why)
{
	struct failure *failure;
	struct buf id = { 0 };

	if (outcome->failures.n >= FAILURES_MOST)
		return;
	job_ref_print(&id, ref);
	failure = NEW(struct failure);
	*failure =
		(struct failure){ buf_take(&id), why->code, xstrdup(why->msg) };
	vec_add(&outcome->failures, failure);
}

static int act_on(struct cluster *c, struct job *j, const struct order *o,
		  struct err *err)
{
	if (!may_manage(o->call, j))
		return err_code(err, E_ACCESS_DENIED, "job %u belongs to %s",
				j->id, j->user);
	if (o->ref && j->array_tasks.n && j->state == PENDING)
		j = array_split(c, j, &o->ref->tasks, err);
	return j ? o->act(c, j, o, err) : -1;
}

/* An array some of whose tasks are over is not an error. */
static int act_on_named(struct cluster *c, const struct order *o,
			struct err *err)
{
	struct idmap found = { 0 };
	struct err failure;
	bool acted = false, failed = false;

	jobs_named(c, o->ref, &found);
	if (!found.n)
		return err_code(err, E_INVALID_JOB_ID,
				"there is no such job in the queue");
	IDMAP_EACH (struct job, j, &found) {
		if (!filter_matches_rest(o->filter, j))
			continue;
		if (act_on(c, j, o, &failure) == 0) {
			acted = true;
		} else if (!failed || failure.code == E_ACCESS_DENIED) {
			failed = true;
			*err = failure;
		}
	}
	idmap_free(&found);
	return failed && !acted ? -1 : 0;
}

void order_carry_out(struct cluster *c, struct order o)
{
	struct outcome outcome = { 0 };
	struct job *each;
	struct err err;

	EACH (const struct job_ref, ref, &o.filter->refs) {
		o.ref = ref;
		if (act_on_named(c, &o, &err) < 0)
			add_failure(&outcome, ref, &err);
	}
	for (uint64_t id = 0; !o.filter->refs.n &&
			      (each = owners_next_job(c, &o.filter->uids, &id));
	     id++)
		if (!job_is_done(each) && filter_matches(o.filter, each) &&
		    act_on(c, each, &o, &err) < 0)
			add_failure(&outcome,
				    &(struct job_ref){ .id = each->id }, &err);
	cluster_reply(c, o.call->who->peer, o.call->type, &outcome);
	wire_clear(outcome_schema, &outcome);
}

int on_act_on_jobs(struct cluster *c, struct call *call, struct err *err)
{
	const struct job_action *action = call->body;

	if (action->action >= NACTIONS || !actions[action->action])
		return err_code(err, E_NOT_SUPPORTED,
				"this controller does not know action %u",
				action->action);
	order_carry_out(c, (struct order){ call, &action->filter,
					   actions[action->action], action });
	return 0;
}

int on_read_script(struct cluster *c, struct call *call, struct err *err)
{
	struct submission reply = { 0 };

	if (call->job->spec->kind != JOB_BATCH)
		return err_code(err, E_BATCH_ONLY, "job %u has no script",
				call->job->id);
	if ((call->type == MSG_READ_SCRIPT
		     ? blob_read(c, &call->job->script, &reply.script, err)
		     : blob_read(c, &call->job->env, &reply.env, err)) < 0)
		return -1;
	cluster_reply(c, call->who->peer, call->type, &reply);
	wire_clear(submission_schema, &reply);
	return 0;
}
