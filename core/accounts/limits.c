/* Which limit bars a job.
 *
 * The partition's QOS comes first, then the job's (or the other way round, with
 * OverPartQOS), then the association and its ancestors. The first to set a
 * limit decides it, except that every ancestor's group limits hold.
 */
#include <math.h>

#include "core/accounts/books.h"
#include "core/text/quantity.h"

enum occasion { ON_SUBMIT, ON_START, WHILE_RUNNING };

struct inquiry {
	struct books *books;
	enum occasion occasion;
	struct assoc *assoc;
	struct qos *qos[2]; /* in order of precedence; either may be NULL */
	struct tres tres;
	uint32_t time_limit, tasks;
	double factor; /* the QOS's UsageFactor */
	uint32_t flags; /* of both QOS */
	const struct job *job;
	struct limit_hit *hit;
};

static uint32_t enforced(const struct books *b)
{
	return (*b->host.site)->conf.enforce;
}

bool limits_apply(const struct books *b)
{
	return enforced(b) & ENFORCE_LIMITS;
}

static struct inquiry inquiry_of(struct books *b, const struct booking *as,
				 const struct partition *p)
{
	struct qos *other = p ? books_qos(b, p->qos) : as->partition_qos;
	bool own_first = as->qos->flags & QOS_OVER_PART_QOS;
	struct inquiry q = { .books = b,
			     .assoc = as->assoc,
			     .tasks = as->tasks,
			     .factor = as->qos->usage_factor };

	q.qos[own_first] = other == as->qos ? NULL : other;
	q.qos[!own_first] = as->qos;
	q.flags = as->qos->flags | (other ? other->flags : 0);
	return q;
}

/* What a limit is held against. Nothing is asked of one that does not apply. */
struct reading {
	double used, asked;
	bool over;
};

static struct reading sum_up(const struct limit *limit, double used,
			     double asked)
{
	return (struct reading){
		used, asked, asked > 0 && used + asked > (double)limit->most
	};
}

static double minutes_asked(const struct inquiry *q, double amount)
{
	return amount * (double)promised_seconds(q->time_limit) / 60;
}

/* With `safe`, a job starts only if it can finish. Without, it starts while
 * anything is left, and is stopped when nothing is. */
static struct reading read_budget(const struct inquiry *q,
				  const struct limit *limit,
				  const struct ledger *ledger, double amount)
{
	double used = ledger_used(q->books, ledger, limit->resource) / 60;
	double asked = minutes_asked(q, amount) * q->factor;

	if (!(enforced(q->books) & ENFORCE_SAFE))
		return (struct reading){
			used, 0, asked > 0 && used >= (double)limit->most
		};
	return sum_up(
		limit,
		floor(used +
		      ledger_promised(q->books, ledger, limit->resource) / 60),
		asked);
}

static struct reading read_limit(const struct inquiry *q,
				 const struct limit *limit,
				 const struct ledger *ledger)
{
	const struct limit_rule *rule = &limit_rules[limit->kind];
	double amount = (double)tres_amount(&q->tres, limit->resource);

	switch (rule->measure) {
	case M_SUBMITTED:
		return sum_up(limit, ledger->submitted, q->tasks);
	case M_JOBS:
	case M_TRES:
		return sum_up(limit, sums_get(&ledger->held, limit->resource),
			      amount);
	case M_TRES_LEAST:
		return (struct reading){ 0, amount,
					 amount < (double)limit->most };
	case M_TRES_PER_NODE:
		return sum_up(limit, 0, ceil(amount / MAX(q->tres.nodes, 1)));
	case M_TRES_RUN_MINS:
		return sum_up(limit,
			      ceil(ledger_promised(q->books, ledger,
						   limit->resource) /
				   60),
			      minutes_asked(q, amount) * q->factor);
	case M_WALL:
	case M_TRES_MINS:
		return rule->scope == PER_JOB
			       ? sum_up(limit, 0, minutes_asked(q, amount))
			       : read_budget(q, limit, ledger, amount);
	case M_NOTHING:
		break;
	}
	return (struct reading){ 0 };
}

static bool is_budget(const struct limit_rule *rule)
{
	return rule->scope == PER_GROUP &&
	       (rule->measure == M_WALL || rule->measure == M_TRES_MINS);
}

static bool bears_on(const struct inquiry *q, const struct limit_rule *rule)
{
	if (q->occasion == WHILE_RUNNING)
		return is_budget(rule);
	if (rule->measure == M_SUBMITTED)
		return q->occasion == ON_SUBMIT;
	return q->occasion == ON_START || q->flags & QOS_DENY_ON_LIMIT;
}

/* Whether the limit bars the job. `qos` or else `a` is whose limit it is. */
static bool bars(const struct inquiry *q, const struct limit *limit,
		 struct qos *qos, const struct assoc *a)
{
	const struct ledger idle = { .as_of = *q->books->host.now };
	const struct ledger *ledger = &idle;
	const struct limit_rule *rule;
	struct reading r;

	if (limit->kind >= NLIMIT_KINDS)
		return false;
	rule = &limit_rules[limit->kind];
	if (!bears_on(q, rule))
		return false;
	/* A job is refused only for what no other job's end would cure. */
	if (rule->scope != PER_JOB &&
	    (q->occasion != ON_SUBMIT || rule->measure == M_SUBMITTED ||
	     is_budget(rule)))
		ledger = qos ? qos_ledger(qos, rule->scope, a) : &a->ledger;
	r = read_limit(q, limit, ledger);
	/* One that is being changed is counted already. */
	if (rule->measure == M_SUBMITTED && q->job->booking.assoc &&
	    limit_counts(&(struct limit_hit){ .kind = limit->kind,
					      .qos = qos,
					      .assoc = a },
			 q->job))
		return false;
	if (!r.over)
		return false;
	q->books->time_matters |=
		q->occasion == ON_START &&
		(is_budget(rule) || rule->measure == M_TRES_RUN_MINS);
	*q->hit = (struct limit_hit){ limit_reason(limit, qos),
				      limit->kind,
				      limit->resource,
				      limit->most,
				      (uint64_t)r.used,
				      (uint64_t)ceil(r.asked),
				      qos,
				      a };
	return true;
}

/* Whether one of the first n QOS sets the same limit. */
static bool overridden(const struct inquiry *q, size_t n,
		       const struct limit *limit)
{
	while (n--)
		if (q->qos[n] && limits_find(&q->qos[n]->limits, limit->kind,
					     limit->resource))
			return true;
	return false;
}

static bool assoc_bars(const struct inquiry *q, const struct assoc *a,
		       const struct limit *limit)
{
	if (limit->kind >= NLIMIT_KINDS || overridden(q, LEN(q->qos), limit))
		return false;
	if (limit_rules[limit->kind].scope == PER_GROUP)
		return bars(q, limit, NULL, a);
	return assoc_limit(q->assoc, limit->kind, limit->resource) == limit &&
	       bars(q, limit, NULL, q->assoc);
}

static enum reason first_limit(const struct inquiry *q)
{
	if (!limits_apply(q->books))
		return R_NONE;
	for (size_t i = 0; i < LEN(q->qos); i++)
		if (q->qos[i])
			EACH (const struct limit, limit, &q->qos[i]->limits)
				if (!overridden(q, i, limit) &&
				    bars(q, limit, q->qos[i], q->assoc))
					return q->hit->reason;
	for (const struct assoc *a = q->assoc; a; a = a->parent)
		EACH (const struct limit, limit, &a->limits)
			if (assoc_bars(q, a, limit))
				return q->hit->reason;
	return R_NONE;
}

static bool lists_account(const char *list, const struct job *j,
			  const struct assoc *a)
{
	if (a->implicit)
		return j->spec->account && list_has(list, j->spec->account);
	while (a && !list_has(list, a->account))
		a = a->parent;
	return a;
}

static bool restricts(const char *allowed)
{
	return allowed && !str_ieq(allowed, "ALL");
}

/* The rules that are not amounts. A list that allows hides one that denies. */
static enum reason first_rule(const struct job *j, const struct booking *as,
			      const struct partition *p, struct limit_hit *hit)
{
	const char *qos = as->qos->name;

	*hit = (struct limit_hit){ R_NONE, NLIMIT_KINDS, .qos = as->qos,
				   .assoc = as->assoc, .partition = p };
	if (restricts(p->allow_accounts)
		    ? !lists_account(p->allow_accounts, j, as->assoc)
		    : p->deny_accounts &&
			      lists_account(p->deny_accounts, j, as->assoc))
		hit->reason = R_ACCOUNT_NOT_ALLOWED;
	else if (restricts(p->allow_qos) ? !list_has(p->allow_qos, qos)
					 : list_has(p->deny_qos, qos))
		hit->reason = R_QOS_NOT_ALLOWED;
	return hit->reason;
}

static enum reason inquire(struct books *b, enum occasion occasion,
			   const struct job *j, const struct booking *as,
			   const struct partition *p, const struct tres *tres,
			   struct limit_hit *hit)
{
	struct inquiry q = inquiry_of(b, as, p);

	q.occasion = occasion;
	q.job = j;
	q.tres = *tres;
	q.time_limit = j->spec->time_limit;
	q.hit = hit;
	if (p)
		books_bill(b, p, &q.tres);
	return first_limit(&q);
}

enum reason limits_bar(struct books *b, const struct job *j,
		       const struct partition *p, const struct tres *given,
		       struct limit_hit *hit)
{
	const struct booking *as = &j->booking;
	struct limit_hit unwanted;

	hit = hit ?: &unwanted;
	if (first_rule(j, as, p, hit) || !(enforced(b) & ENFORCE_ASSOCIATIONS))
		return hit->reason;
	if (enforced(b) & ENFORCE_QOS &&
	    !assoc_has_qos(as->assoc, as->qos->name))
		return hit->reason = R_INVALID_QOS;
	return inquire(b, ON_START, j, as, p, given ?: &j->tres, hit);
}

enum reason limits_refuse(struct books *b, const struct job *j,
			  const struct booking *as, const struct partition *p,
			  struct limit_hit *hit)
{
	return first_rule(j, as, p, hit)
		       ?: inquire(b, ON_SUBMIT, j, as, p, &j->tres, hit);
}

enum reason limits_spent(struct books *b, const struct job *j,
			 struct limit_hit *hit)
{
	return enforced(b) & ENFORCE_SAFE
		       ? R_NONE
		       : inquire(b, WHILE_RUNNING, j, &j->booking, NULL,
				 &j->tres, hit);
}

uint32_t limits_max_wall(struct books *b, const struct booking *as,
			 const struct partition *p)
{
	struct inquiry q = inquiry_of(b, as, p);
	const struct limit *limit = NULL;

	for (size_t i = 0; i < LEN(q.qos) && !limit; i++)
		if (q.qos[i])
			limit = limits_find(&q.qos[i]->limits,
					    L_MaxWallDurationPerJob, NULL);
	limit = limit ?: assoc_limit(as->assoc, L_MaxWallDurationPerJob, NULL);
	return limit && limit->most && limits_apply(b) ? limit->most : INFINITE;
}

bool limit_counts(const struct limit_hit *hit, const struct job *j)
{
	const struct booking *as = &j->booking;
	const struct assoc *a = as->assoc;
	enum scope scope = hit->kind < NLIMIT_KINDS
				   ? limit_rules[hit->kind].scope
				   : PER_JOB;

	if (!a || scope == PER_JOB)
		return false;
	if (!hit->qos) {
		while (a && a != hit->assoc)
			a = a->parent;
		return a;
	}
	if (as->qos != hit->qos && as->partition_qos != hit->qos)
		return false;
	return scope == PER_GROUP ||
	       (scope == PER_USER ? str_eq(a->user, hit->assoc->user)
				  : str_eq(a->account, hit->assoc->account));
}

static void describe_rule(struct buf *out, const struct limit_hit *hit)
{
	const struct partition *p = hit->partition;
	bool of_account = hit->reason == R_ACCOUNT_NOT_ALLOWED;
	const char *allowed = of_account ? p->allow_accounts : p->allow_qos;
	const char *denied = of_account ? p->deny_accounts : p->deny_qos;

	if (hit->reason == R_INVALID_QOS)
		buf_printf(
			out, "user %s may no longer use QOS %s in account %s",
			hit->assoc->user, hit->qos->name, hit->assoc->account);
	else
		buf_printf(out, "partition %s is %s the %s %s", p->name,
			   restricts(allowed) ? "only for" : "closed to",
			   of_account ? "accounts" : "QOS",
			   restricts(allowed) ? allowed : denied);
}

static void describe_amount(struct buf *out, const struct limit_hit *hit,
			    const char *before, uint64_t amount)
{
	buf_adds(out, before);
	limit_print_amount(out, hit->kind, hit->resource, amount);
}

void limit_describe(struct buf *out, const struct limit_hit *hit)
{
	const struct limit_rule *rule;

	if (hit->kind >= NLIMIT_KINDS) {
		describe_rule(out, hit);
		return;
	}
	rule = &limit_rules[hit->kind];
	if (hit->qos)
		buf_printf(out, "QOS %s", hit->qos->name);
	else if (hit->assoc->user)
		buf_printf(out, "user %s in account %s", hit->assoc->user,
			   hit->assoc->account);
	else
		buf_printf(out, "account %s", hit->assoc->account);
	buf_printf(out, " has %s%s=", rule->name,
		   hit->qos && rule->scope == PER_USER && !hit->resource
			   ? "PerUser"
			   : "");
	if (hit->resource)
		buf_printf(out, "%s=", hit->resource);
	describe_amount(out, hit, "", hit->limit);
	if (rule->scope != PER_JOB)
		describe_amount(out, hit,
				is_budget(rule) ? ", has used or promised "
						: ", is using ",
				hit->used);
	if (hit->asked)
		describe_amount(out, hit, ", and the job needs ", hit->asked);
}
