/* What is done to a job that has to give way. */
#include <signal.h>

#include "core/cluster/parts.h"
#include "core/sched/preempt.h"

void job_evict(struct cluster *c, struct job *j)
{
	struct err err;

	j->run_again |= preempt_action(&c->sched, j) == PREEMPT_REQUEUE &&
			j->spec->requeue == YES;
	job_end(c, j, PREEMPTED, R_NONE, &err);
}

/* Its steps are told to finish, or get the signal that it asked for. */
static void give_grace(struct cluster *c, struct job *j, uint32_t seconds)
{
	const struct warning *warning = &j->spec->warning;

	j->preempt_end = MIN(c->now + seconds, job_limit_time(j) ?: INT64_MAX);
	EACH (const struct step, step, &j->steps)
		if ((step->id == STEP_BATCH) ==
		    (warning->signal && warning->batch_only))
			step_control(
				c, step,
				(struct run_control){
					.what = CONTROL_SIGNAL,
					.signal = warning->signal ?: SIGTERM });
	j->warned = true;
	job_changed(c, j);
	job_review(c, j);
}

void job_preempt(void *arg, struct job *j, const struct job *by)
{
	struct cluster *c = arg;
	uint32_t grace = preempt_grace(&c->sched, j);
	struct err err;

	j->preempted_by = by->id;
	cluster_log(c, "job %u is preempted by job %u", j->id, by->id);
	if (preempt_action(&c->sched, j) == PREEMPT_SUSPEND)
		job_suspend(c, j, &err);
	else if (grace)
		give_grace(c, j, grace);
	else
		job_evict(c, j);
}

void job_go_on(void *arg, struct job *j)
{
	struct err err;

	job_resume(arg, j, &err);
}
