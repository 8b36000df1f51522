/* What the clock does to a job: its deadline, its warnings and its limit. */
#include "core/cluster/parts.h"
#include "core/text/quantity.h"

enum {
	/* A warning that is due from the outset leaves time to set a trap. */
	WARNING_NOT_BEFORE = 10,
	WARNING_RETRY = 2,
	DEFAULT_SWITCH_WAIT = 300,
};

/* The minutes that it cannot do without; none if its deadline is its limit. */
static uint32_t least_minutes(const struct spec *spec)
{
	return spec->time_min
		       ?: spec->time_limit == INFINITE ? 0
						       : spec->time_limit;
}

int64_t deadline_last_start(const struct spec *spec)
{
	return spec->deadline - MAX(least_minutes(spec), 1) * INT64_C(60);
}

int deadline_check(const struct spec *spec, int64_t now, struct err *err)
{
	int64_t start = MAX(now, spec->begin);

	if (!spec->deadline || start <= deadline_last_start(spec))
		return 0;
	if (spec->deadline <= start)
		return err_code(err, E_INVALID_TIME_LIMIT, "the deadline is %s",
				spec->deadline <= now ? "in the past"
						      : "before --begin");
	return err_code(
		err, E_INVALID_TIME_LIMIT,
		"the deadline leaves %jd minutes and the job needs %u; lower --time or give --time-min",
		(intmax_t)(spec->deadline - start) / 60,
		MAX(least_minutes(spec), 1));
}

void deadline_shorten(struct job *j)
{
	struct spec *spec = job_own_spec(j);

	if (spec->deadline)
		spec->time_limit =
			MIN(spec->time_limit,
			    MAX((spec->deadline - j->start) / 60, 1));
}

int64_t job_kill_time(const struct cluster *c, const struct job *j)
{
	const struct partition *p = site_partition(c->site, job_partition(j));
	uint32_t over = p && p->over_time_limit ? p->over_time_limit
						: c->site->conf.over_time_limit;
	int64_t limit = job_limit_time(j);

	return limit && over != INFINITE ? limit + over * INT64_C(60) : 0;
}

/* False if a node is away, and would miss it. */
static bool send_warning(struct cluster *c, const struct job *j)
{
	const struct warning *w = &j->spec->warning;

	EACH (const struct share, share, &j->shares)
		if (share->node && !share->node->peer)
			return false;
	EACH (const struct step, step, &j->steps)
		if (w->batch_only == (step->id == STEP_BATCH))
			step_control(c, step,
				     (struct run_control){
					     .what = CONTROL_SIGNAL,
					     .signal = w->signal,
					     .children = !w->batch_only });
	return true;
}

/* Sends the warning if it is due; returns when to look again, or zero. A limit
 * that is raised earns another one. */
static int64_t warn(struct cluster *c, struct job *j)
{
	int64_t at = MAX(job_limit_time(j) - j->spec->warning.seconds,
			 j->start + WARNING_NOT_BEFORE);
	bool due = at <= c->now;

	if (!j->spec->warning.signal)
		return 0;
	if (due && !j->warned && !send_warning(c, j))
		return c->now + WARNING_RETRY;
	if (j->warned != due)
		job_changed(c, j);
	j->warned = due;
	return due ? 0 : at;
}

int64_t job_mind_limit(struct cluster *c, struct job *j)
{
	int64_t kill = job_kill_time(c, j);

	if (!job_limit_time(j))
		return 0;
	/* Its start was rounded down, so it gets a second more. */
	return sooner(sooner(warn(c, j), mail_milestones(c, j)),
		      kill ? kill + 1 : 0);
}

int64_t job_mind_switches(const struct cluster *c, struct job *j)
{
	const struct switch_limit *limit = &j->spec->switches;
	int64_t until = j->eligible + (limit->seconds ?: DEFAULT_SWITCH_WAIT);

	j->switches_waived = limit->count && until <= c->now;
	return limit->count && !j->switches_waived ? until : 0;
}
