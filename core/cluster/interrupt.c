/* Taking a job off its CPUs before it is done: requeue, suspend and resume. */
#include "core/cluster/parts.h"

void job_tell_steps(struct cluster *c, const struct job *j)
{
	EACH (const struct step, step, &j->steps)
		step_control(c, step, step_standing_order(c, step));
}

/* Takes back the job's ending, as far as others go by it. */
static void revive(struct cluster *c, struct job *j)
{
	if (j->array && j->state != COMPLETED) {
		j->array->failed--;
		if (!j->array->failed)
			j->array->status = 0;
		array_changed(c, j->array);
	}
	job_count(c, j, -1);
	j->completing = true;
	job_count(c, j, +1);
	namesakes_join(c, j, NULL);
	timer_set(c, &j->timer, 0);
	job_check_left(c, j);
}

int job_requeue(struct cluster *c, struct job *j, enum reason held,
		struct err *err)
{
	if (j->spec->kind != JOB_BATCH)
		return err_code(err, E_BATCH_ONLY,
				"job %u has no script to run again", j->id);
	if (j->spec->requeue != YES)
		return err_code(
			err, E_DISABLED,
			"job %u may not be requeued; allow it with: scontrol update JobId=%u Requeue=1",
			j->id, j->id);
	if (j->state == PENDING)
		return err_code(err, E_JOB_PENDING, "job %u has not started",
				j->id);
	if (!hash_is_set(&j->script))
		return err_code(err, E_ALREADY_DONE,
				"the script of job %u is no longer kept",
				j->id);
	if (held && j->held != R_HELD_ADMIN)
		j->held = held;
	j->run_again = true;
	job_changed(c, j);
	if (job_is_done(j))
		revive(c, j);
	else if (!job_has_ended(j))
		return job_end(c, j, REQUEUED, R_NONE, err);
	return 0;
}

static int set_suspended(struct cluster *c, struct job *j, bool suspended,
			 struct err *err)
{
	if (j->state == PENDING)
		return err_code(err, E_JOB_PENDING, "job %u has not started",
				j->id);
	if (job_move(j, suspended ? SUSPENDED : RUNNING, c->now, err) < 0)
		return -1;
	sched_give_back(&c->sched, j);
	j->lending = suspended;
	if (!suspended && !j->preempt_end)
		j->preempt_time = j->preempted_by = 0;
	sched_take(&c->sched, j);
	if (!suspended) {
		uint32_t pause = MAX(c->now - j->suspend_time, 0);

		j->suspended += pause;
		EACH (struct step, step, &j->steps) {
			step->suspended += pause;
			step_changed(c, step);
		}
	}
	j->suspend_time = c->now;
	job_changed(c, j);
	job_review(c, j);
	job_tell_steps(c, j);
	return 0;
}

int job_suspend(struct cluster *c, struct job *j, struct err *err)
{
	return set_suspended(c, j, true, err);
}

int job_resume(struct cluster *c, struct job *j, struct err *err)
{
	if (set_suspended(c, j, false, err) < 0)
		return -1;
	waiters_check(c, j);
	return 0;
}
