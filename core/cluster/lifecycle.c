/* A job's way from the queue to its nodes and off them again. */
#include "core/cluster/power.h"

/* So that a job which a failure requeues does not go round at once. */
enum { REQUEUE_DELAY = 1 };

static void on_job_timer(struct cluster *c, struct timer *timer)
{
	struct job *j = OWNER(timer, struct job, timer);
	struct err err;

	if (job_is_done(j))
		job_purge(c, j);
	else if (j->state == RUNNING && j->preempt_end &&
		 j->preempt_end <= c->now)
		job_evict(c, j);
	else if (j->state == RUNNING && job_kill_time(c, j) &&
		 job_kill_time(c, j) < c->now)
		job_end(c, j, TIMEOUT, R_TIME_LIMIT, &err);
	else
		job_review(c, j);
}

static void arm(struct cluster *c, struct job *j, int64_t at)
{
	j->timer.fire = on_job_timer;
	timer_set(c, &j->timer, at);
}

/* What keeps the job out of the queue, and when that may change by itself. */
static enum reason obstacle(struct cluster *c, struct job *j, int64_t *wake)
{
	enum reason reason = deps_review(c, j, wake);

	if (j->held)
		return j->held;
	if (reason)
		return reason;
	if (j->spec->begin > c->now) {
		*wake = j->spec->begin;
		return R_BEGIN_TIME;
	}
	return array_is_full(j) ? R_ARRAY_LIMIT : het_obstacle(c, j);
}

static bool dies_with_dependency(const struct cluster *c, const struct job *j)
{
	uint8_t asked = j->spec->kill_on_invalid_dep;

	return asked ? asked == YES
		     : list_has(c->site->conf.dependency_parameters,
				"kill_invalid_depend");
}

static void review_pending(struct cluster *c, struct job *j)
{
	int64_t wake = 0, eligible = j->eligible;
	enum reason reason = obstacle(c, j, &wake);
	struct err err;

	if (reason == R_DEPENDENCY_NEVER && j->reason != reason)
		mail_invalid_dependency(c, j);
	if (reason == R_DEPENDENCY_NEVER && dies_with_dependency(c, j)) {
		job_end(c, j, CANCELLED, reason, &err);
		return;
	}
	if (j->spec->deadline) {
		if (deadline_last_start(j->spec) < c->now) {
			job_end(c, j, DEADLINE, R_DEADLINE, &err);
			return;
		}
		wake = sooner(wake, deadline_last_start(j->spec) + 1);
	}
	/* It may have been woken for a free place that it now cannot take. */
	if (j->array && reason && reason != R_ARRAY_LIMIT)
		array_wake(c, j->array);
	if (reason == R_BEGIN_TIME)
		eligible = j->spec->begin;
	else if (reason && reason != R_ARRAY_LIMIT)
		eligible = 0;
	else if (!eligible || eligible > c->now)
		eligible = c->now;
	if (reason != j->reason || eligible != j->eligible)
		job_changed(c, j);
	j->reason = reason;
	j->eligible = eligible;
	if (!reason)
		wake = sooner(wake, job_mind_switches(c, j));
	sched_remove(&c->sched, j);
	j->priority = sched_priority(&c->sched, j);
	if (!reason)
		sched_add(&c->sched, j);
	het_wake(c, j);
	arm(c, j, wake);
}

void job_review(struct cluster *c, struct job *j)
{
	sched_end_changed(&c->sched, j);
	if (j->state == PENDING)
		review_pending(c, j);
	else if (job_is_done(j))
		arm(c, j, job_purge_time(c, j));
	else if (job_is_booting(j))
		arm(c, j, j->preempt_end);
	else if (j->state == RUNNING)
		arm(c, j, sooner(job_mind_limit(c, j), j->preempt_end));
	else
		arm(c, j, 0);
}

/* Takes the job that is to start out of the queue; NULL if none can. */
static struct job *dequeue(struct cluster *c, struct job *queued)
{
	struct job *j = queued;
	struct err err;

	if (array_is_full(queued))
		j = NULL;
	else if (queued->array_tasks.n)
		j = array_next_task(c, queued, &err);
	if (!j || j == queued)
		sched_remove(&c->sched, queued);
	if (!j)
		arm(c, queued, c->now + !array_is_full(queued));
	return j;
}

void job_start(void *arg, struct job *queued, const struct partition *partition,
	       const struct placement *where, uint32_t time_limit)
{
	struct cluster *c = arg;
	struct job *j = dequeue(c, queued);
	struct err err;

	if (!j)
		return;
	job_unfold(j);
	job_count(c, j, -1);
	job_move(j, RUNNING, c->now, &err);
	job_count(c, j, +1);
	j->reason = R_NONE;
	j->started_by = c->sched.backfilling ? BY_BACKFILL : BY_ITS_TURN;
	c->counts.started++;
	c->counts.backfilled += c->sched.backfilling;
	job_own_spec(j)->time_limit = time_limit;
	deadline_shorten(j);
	if (!str_eq(j->spec->partition, partition->name))
		str_set(&j->partition, partition->name);
	for (uint32_t i = 0; i < where->n; i++)
		vec_add(&j->shares, share_from_pick(&where->picks[i]));
	j->asked = wire_dup(tres_schema, &j->tres);
	if (where->reservation)
		str_set(&job_own_spec(j)->reservation, where->reservation);
	j->node_list = shares_sum(&j->shares, &j->tres);
	tres_add_tracked(&j->tres, c->site, j->spec, &j->shares);

	sched_take(&c->sched, j);
	power_job_started(c, j, partition);
	boot_begin(j);
	job_changed(c, j);
	job_review(c, j);
	if (j != queued && array_is_full(queued)) {
		sched_remove(&c->sched, queued);
		review_later(c, queued);
	}
	if (!job_is_booting(j))
		hooks_start_job(c, j);
	mail_began(c, j);
	deps_wake(c, j);
	waiters_check(c, j);
}

static void count_completing(struct job *j, int sign)
{
	EACH (const struct share, share, &j->shares)
		if (share->node)
			share->node->completing += sign;
}

/* Closes the row of the last run, and makes the job a waiting one again. */
static void begin_next_run(struct cluster *c, struct job *j)
{
	struct err err;

	job_unfold(j);
	mail_left(c, j);
	j->run_again = false;
	j->superseded = true;
	job_flush(c, j);
	j->superseded = j->has_canceller = j->warned = false;
	j->serial = next_serial(c);
	j->restarts++;
	j->state = PENDING;
	j->submit = c->now;
	j->eligible = j->start = j->end = 0;
	j->started_by = BY_NOBODY;
	j->preempt_time = j->preempt_end = j->preempted_by = 0;
	j->status = j->derived_status = j->next_step = j->milestone = 0;
	j->suspend_time = j->suspended = j->lending = 0;
	job_own_spec(j)->begin = c->now + REQUEUE_DELAY;
	str_set(&j->partition, NULL);
	str_set(&j->node_list, NULL);
	wire_free(tres_schema, j->asked);
	j->asked = NULL;
	spec_admit(c, NULL, job_own_spec(j), &j->tres, &err);
}

void job_check_left(struct cluster *c, struct job *j)
{
	if (!j->completing || j->steps.n || hooks_keep_job(c, j))
		return;
	job_count(c, j, -1);
	count_completing(j, -1);
	sched_give_back(&c->sched, j);
	EACH (const struct share, share, &j->shares) {
		if (share->node) {
			reboot_if_due(c, share->node);
			power_job_left(c, share->node);
		}
	}
	EACH (const struct share, share, &j->shares)
		stuck_book(c, share->node);
	wire_free_all(share_schema, &j->shares);
	j->completing = false;
	if (j->run_again)
		begin_next_run(c, j);
	job_count(c, j, +1);
	job_changed(c, j);
	if (j->array)
		array_wake(c, j->array);
	if (j->state == PENDING) {
		review_later(c, j);
		return;
	}
	namesakes_leave(c, j);
	if (j->array)
		array_task_done(c, j);
	mail_left(c, j);
	job_review(c, j);
	deps_wake(c, j);
	waiters_check(c, j);
}

int job_end(struct cluster *c, struct job *j, enum job_state state,
	    enum reason reason, struct err *err)
{
	int rc;

	job_count(c, j, -1);
	rc = job_move(j, state, c->now, err);
	j->completing |= rc == 0;
	job_count(c, j, +1);
	if (rc < 0)
		return -1;
	j->reason = reason;
	job_counts_end(&c->counts, state, job_task_count(j));
	sched_remove(&c->sched, j);
	if (j->steps.n)
		sched_end_changed(&c->sched, j);
	count_completing(j, +1);
	job_changed(c, j);
	arm(c, j, 0);
	EACH (struct step, step, &j->steps)
		step_stop(c, step, state);
	het_ended(c, j);
	waiters_check(c, j);
	job_check_left(c, j);
	return 0;
}

static bool requeues_on_exit(const struct cluster *c, struct job *j)
{
	const struct conf *conf = &c->site->conf;

	if (j->spec->kind != JOB_BATCH)
		return false;
	if (exit_codes_have(&conf->requeue_exit_hold, j->status))
		j->held = R_SPECIAL_EXIT;
	else if (!exit_codes_have(&conf->requeue_exit, j->status))
		return false;
	j->run_again = true;
	return true;
}

void job_exit(struct cluster *c, struct job *j, uint32_t status)
{
	struct err err;

	if (job_has_ended(j))
		return;
	j->status = status;
	job_end(c, j,
		requeues_on_exit(c, j) ? REQUEUED
		: status	       ? FAILED
				       : COMPLETED,
		!status		? R_NONE
		: status & 0x7f ? R_SIGNAL
				: R_EXIT_CODE,
		&err);
}
