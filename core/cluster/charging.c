/* Choosing the association and QOS that a job is charged to, and keeping the
 * books in step with the jobs and the clock.
 */
#include <time.h>

#include "core/cluster/parts.h"

/* How soon it is noticed that time alone has used up or freed a budget. */
enum { AUDIT_SECONDS = 30 };

static uint32_t enforced(const struct cluster *c)
{
	return c->site->conf.enforce;
}

static struct assoc *assoc_in(const struct books *b, const char *account,
			      const char *user, const char *partition)
{
	return books_assoc(b, account, user, partition)
		       ?: books_assoc(b, account, user, NULL);
}

static int refuse_account(const struct cluster *c, const struct job *j,
			  struct err *err)
{
	struct buf own = { 0 };

	EACH (const struct assoc, a, books_memberships(c->books, j->user)) {
		if (a->implicit)
			continue;
		buf_sep(&own, ", ");
		buf_adds(&own, a->account);
		if (a->partition)
			buf_printf(&own, " (in partition %s)", a->partition);
	}
	if (own.len)
		err_code(err, E_INVALID_ACCOUNT,
			 "user %s may use only the accounts %s", j->user,
			 own.p);
	else
		err_code(
			err, E_INVALID_ACCOUNT,
			"user %s is in no account; an administrator can run: sacctmgr add user %s account=NAME",
			j->user, j->user);
	buf_free(&own);
	return -1;
}

/* Unless associations are enforced, any account's name is taken as a label. */
static int choose_assoc(struct cluster *c, struct job *j,
			const struct strs *partitions, struct booking *as,
			struct err *err)
{
	const struct account_user *user = books_user(c->books, j->user);
	const char *usual = user ? user->default_account : NULL;
	struct spec *spec = job_own_spec(j);

	str_lower(spec->account);
	EACH (const char, partition, partitions)
		as->assoc =
			as->assoc
				?: assoc_in(c->books, spec->account ?: usual,
					    j->user, partition);
	if (!as->assoc && enforced(c) & ENFORCE_ASSOCIATIONS)
		return refuse_account(c, j, err);
	as->assoc = as->assoc ?: books_assoc(c->books, usual, j->user, NULL) ?: books_adopt(c->books, j->user);
	if (!spec->account && !as->assoc->implicit)
		spec->account = xstrdup(as->assoc->account);
	return 0;
}

static int choose_qos(const struct cluster *c, struct spec *spec,
		      struct booking *as, struct err *err)
{
	if (!spec->qos)
		spec->qos = xstrdup(assoc_usual_qos(c->books, as->assoc));
	str_lower(spec->qos);
	as->qos = books_qos(c->books, spec->qos);
	if (!as->qos)
		return err_code(
			err, E_INVALID_QOS,
			"there is no QOS %s; `sacctmgr show qos` lists them",
			spec->qos);
	if (enforced(c) & ENFORCE_QOS && !assoc_has_qos(as->assoc, spec->qos))
		return err_code(err, E_INVALID_QOS,
				"user %s may not use QOS %s in account %s",
				as->assoc->user, spec->qos, as->assoc->account);
	if (as->qos->flags & QOS_REQUIRES_RESERVATION && !spec->reservation)
		return err_code(err, E_INVALID_QOS,
				"QOS %s is only for jobs in a reservation",
				spec->qos);
	return 0;
}

static int choose_wckey(const struct cluster *c, struct job *j, struct err *err)
{
	const struct account_user *user = books_user(c->books, j->user);
	struct spec *spec = job_own_spec(j);

	if (!spec->wckey && user)
		spec->wckey = xstrdup(user->default_wckey);
	if (enforced(c) & ENFORCE_WCKEYS &&
	    !(user && spec->wckey && strs_has(&user->wckeys, spec->wckey)))
		return err_code(
			err, E_INVALID_WCKEY,
			"the job needs one of the keys that `sacctmgr show wckey user=%s` lists",
			j->user);
	return 0;
}

static int refuse_for_limit(struct strs *notes, const struct limit_hit *hit,
			    struct err *err)
{
	struct buf why = { 0 };

	limit_describe(&why, hit);
	err_code(err,
		 hit->reason == R_ACCOUNT_NOT_ALLOWED ? E_INVALID_ACCOUNT
		 : hit->reason == R_QOS_NOT_ALLOWED   ? E_INVALID_QOS
						      : E_ACCOUNTING_POLICY,
		 "%s", why.p);
	if (notes && err->code == E_ACCOUNTING_POLICY)
		strs_add(notes, reason_name(hit->reason));
	buf_free(&why);
	return -1;
}

/* A job has one association, so it keeps the partitions which that is good for
 * and whose limits let it in. */
static int keep_partitions(struct cluster *c, struct strs *notes, struct job *j,
			   const struct strs *partitions,
			   const struct booking *as, struct err *err)
{
	const struct assoc *a = as->assoc;
	struct buf kept = { 0 };
	struct limit_hit hit = { 0 };

	EACH (const char, name, partitions) {
		if ((a->implicit ||
		     assoc_in(c->books, a->account, a->user, name) == a ||
		     !(enforced(c) & ENFORCE_ASSOCIATIONS)) &&
		    !limits_refuse(c->books, j, as,
				   site_partition(c->site, name), &hit)) {
			buf_sep(&kept, ",");
			buf_adds(&kept, name);
		}
	}
	if (!kept.len)
		return refuse_for_limit(notes, &hit, err);
	free(job_own_spec(j)->partition);
	job_own_spec(j)->partition = buf_take(&kept);
	return 0;
}

int job_charge_to(struct cluster *c, struct job *j, bool default_time,
		  struct strs *notes, struct err *err)
{
	struct booking as = { .tasks = job_task_count(j) };
	struct strs partitions = { 0 };
	struct spec *spec = job_own_spec(j);
	int rc = -1;

	strs_split(&partitions, spec->partition, ",");
	if (choose_assoc(c, j, &partitions, &as, err) == 0 &&
	    choose_qos(c, spec, &as, err) == 0 &&
	    choose_wckey(c, j, err) == 0) {
		uint32_t most = limits_max_wall(
			c->books, &as,
			site_partition(c->site, partitions.v[0]));

		if (default_time)
			spec->time_limit = MIN(spec->time_limit, most);
		j->assoc_id = as.assoc->id;
		rc = keep_partitions(c, notes, j, &partitions, &as, err);
	}
	strs_free(&partitions);
	return rc;
}

static void stop_overspent(struct cluster *c)
{
	struct u32s ids = { 0 };
	struct limit_hit hit = { 0 };
	struct err err;

	for (struct link *l = c->books->charges.first; l; l = l->next)
		u32s_add(&ids, OWNER(l, struct charge, link)->job->id);
	for (uint32_t i = 0; i < ids.n; i++) {
		struct job *j = job_find(c, ids.v[i]);
		struct buf why = { 0 };

		if (!j || j->state != RUNNING ||
		    !limits_spent(c->books, j, &hit))
			continue;
		limit_describe(&why, &hit);
		cluster_log(c, "job %u is stopped: %s", j->id, why.p);
		free(j->note);
		j->note = buf_take(&why);
		job_end(c, j, TIMEOUT, R_TIME_LIMIT, &err);
	}
	u32s_free(&ids);
}

static bool may_overspend(const struct cluster *c)
{
	return (enforced(c) & (ENFORCE_LIMITS | ENFORCE_SAFE)) ==
		       ENFORCE_LIMITS &&
	       c->books->charges.first;
}

static void on_audit(struct cluster *c, struct timer *timer UNUSED)
{
	c->sched.stale |= c->books->time_matters;
	c->books->time_matters = false;
	if (may_overspend(c))
		stop_overspent(c);
}

void audit_expect(struct cluster *c)
{
	c->audit.fire = on_audit;
	if (!c->audit.place && (c->books->time_matters || may_overspend(c)))
		timer_set(c, &c->audit, c->now + AUDIT_SECONDS);
}

/* The local midnight that begins this period, or the one `ahead` of it. */
static int64_t period_start(enum reset_period period, time_t now, int ahead)
{
	static const int months[] = {
		[RESET_MONTHLY] = 1, [RESET_QUARTERLY] = 3, [RESET_YEARLY] = 12
	};
	struct tm tm;

	localtime_r(&now, &tm);
	tm.tm_hour = tm.tm_min = tm.tm_sec = 0;
	tm.tm_isdst = -1;
	if (months[period]) {
		tm.tm_mday = 1;
		tm.tm_mon +=
			ahead * months[period] - tm.tm_mon % months[period];
	} else {
		tm.tm_mday +=
			period == RESET_WEEKLY ? 7 * ahead - tm.tm_wday : ahead;
	}
	return mktime(&tm);
}

int64_t usage_period_start(const struct cluster *c)
{
	enum reset_period period = c->site->conf.reset_period;

	return period == RESET_NONE ? 0 : period_start(period, c->now, 0);
}

static void reset_usage(struct cluster *c)
{
	struct vec all = { 0 };

	assoc_reset_usage(c->books, c->books->root);
	map_values(&c->books->qos, &all);
	EACH (struct qos, qos, &all)
		ledger_reset(c->books, &qos->ledger);
	vec_free(&all);
	c->sched.stale = true;
	cluster_log(c,
		    "usage starts again from zero (PriorityUsageResetPeriod)");
}

static void on_new_period(struct cluster *c, struct timer *timer)
{
	reset_usage(c);
	timer_set(c, timer,
		  period_start(c->site->conf.reset_period, c->now, 1));
}

void charging_resume(struct cluster *c)
{
	enum reset_period period = c->site->conf.reset_period;
	int64_t last_used = c->books->root->ledger.as_of;

	books_link(c->books);
	c->books->reopening = true;
	IDMAP_EACH (struct job, j, &c->jobs)
		books_note_job(c->books, j);
	c->books->reopening = false;
	if (limits_apply(c->books))
		EACH (const struct partition, p, &c->site->partitions)
			if (p->qos && !books_qos(c->books, p->qos))
				cluster_log(
					c,
					"partition %s has no limits until its QOS is made: sacctmgr add qos %s",
					p->name, p->qos);
	if (period == RESET_NONE)
		return;
	if (last_used && last_used < usage_period_start(c))
		reset_usage(c);
	c->new_period.fire = on_new_period;
	timer_set(c, &c->new_period, period_start(period, c->now, 1));
}
