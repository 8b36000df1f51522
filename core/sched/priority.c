#include "core/sched/priority.h"

#include <math.h>

#include "core/sched/queue.h"
#include "core/text/quantity.h"

enum { BASIC_PRIORITY = 1 << 30 };

/* The default policy; docs/scheduling.md has the figures behind it. */
enum {
	IN_ORDER_SECONDS = 120, /* so long, a job's age is just its wait */
	BULK_JOBS = 32,
	BRIEF_MINUTES =
		60, /* the time limit that gets half of its head start */
	BRIEF_HEAD_START = 24 * 3600,
	WIDE_HEAD_START = 32 * 3600,
};

static const struct scheduling *rules(const struct sched *s)
{
	return &s->site->conf.scheduling;
}

static bool has_flag(const struct sched *s, const char *flag)
{
	return rules(s)->priority_flags &&
	       list_has(rules(s)->priority_flags, flag);
}

/* The value as a share of the highest, unless the flag turns that off. */
static double normalised(const struct sched *s, const char *flag, double value,
			 double highest)
{
	if (has_flag(s, flag) || has_flag(s, "NO_NORMAL_ALL"))
		return value;
	return highest ? value / highest : 0;
}

static bool is_computed(const struct sched *s, const struct job *j)
{
	return rules(s)->priority_type == PRIORITY_MULTIFACTOR &&
	       !j->spec->priority;
}

enum accrual priority_accrual(const struct sched *s, const struct job *j)
{
	if (!is_computed(s, j) || !rules(s)->weights.of[FACTOR_AGE])
		return ACCRUE_NEVER;
	return has_flag(s, "ACCRUE_ALWAYS") ? ACCRUE_ALWAYS : ACCRUE_ELIGIBLE;
}

int64_t accrual_start(enum accrual accrual, const struct job *j)
{
	return accrual == ACCRUE_ALWAYS	    ? j->submit
	       : accrual == ACCRUE_ELIGIBLE ? j->eligible
					    : 0;
}

static uint32_t max_age(const struct sched *s)
{
	return MAX(rules(s)->max_age, 1);
}

/* An array, or a run of like jobs. */
static bool is_bulk(const struct job *j)
{
	return j->shape && (j->shape->njobs > BULK_JOBS || j->array_tasks.n);
}

/* Short jobs cost others little, and wide ones are the hardest to fit in. */
static int64_t head_start(const struct sched *s, const struct job *j)
{
	double brevity = (double)BRIEF_MINUTES /
			 (BRIEF_MINUTES + (double)j->spec->time_limit);
	double width = (double)j->tres.cpus /
		       (double)MAX(queue_yardsticks(s)->cpus, 1);

	return (int64_t)(BRIEF_HEAD_START * brevity +
			 WIDE_HEAD_START * MIN(width, 1));
}

/* Under the default weights, a backlog does not age while it is being served,
 * and any other job gets a head start. Neither changes the order in a shape. */
static int64_t age(const struct sched *s, enum accrual accrual,
		   const struct job *j)
{
	int64_t since = accrual_start(accrual, j), waited = *s->now - since;

	if (!since)
		return 0;
	if (!rules(s)->weights.given && waited > IN_ORDER_SECONDS) {
		if (is_bulk(j) && j->shape->served > since)
			waited = MIN(waited, *s->now - j->shape->served +
						     IN_ORDER_SECONDS);
		else
			waited += head_start(s, j);
	}
	return MIN(MAX(waited, 0), max_age(s));
}

double priority_seniority(const struct sched *s, enum accrual accrual,
			  const struct job *j)
{
	if (rules(s)->priority_type != PRIORITY_MULTIFACTOR)
		return 0;
	return (double)(age(s, accrual, j) - (*s->now - s->queue->origin)) *
	       rules(s)->weights.of[FACTOR_AGE] / max_age(s);
}

static double size_factor(struct sched *s, const struct job *j)
{
	const struct yardsticks *all = queue_yardsticks(s);
	double cpus = (double)j->tres.cpus / MAX(all->cpus, 1);
	double size = has_flag(s, "SMALL_RELATIVE_TO_TIME")
			      ? cpus / MAX(j->spec->time_limit, 1)
			      : (cpus + (double)j->tres.nodes /
						MAX(s->site->nodes.n, 1)) /
					2;

	size = MIN(size, 1);
	return rules(s)->favor_small ? 1 - size : size;
}

/* Sums the weighted parts, and describes them if there is an `out`. */
static double tres_factor(const struct sched *s, const struct job *j,
			  const struct partition *p, struct buf *out,
			  bool weighted)
{
	const char *list = rules(s)->weights.tres, *name;
	double sum = 0, weight;
	size_t len;

	while (tres_weight_next(&list, &name, &len, &weight)) {
		char *resource = xstrndup(name, len);
		double part;

		str_lower(resource);
		part = normalised(s, "NO_NORMAL_TRES",
				  tres_amount(&j->tres, resource),
				  tres_amount(&line_of(s, p)->total, resource));
		sum += part * weight;
		if (out && part) {
			buf_sep(out, ",");
			buf_printf(out, "%s=%.*f", resource, weighted ? 0 : 2,
				   weighted ? part * weight : part);
		}
		free(resource);
	}
	return sum;
}

void priority_print_tres(struct buf *out, const struct sched *s,
			 const struct job *j, const struct partition *p,
			 bool weighted)
{
	tres_factor(s, j, p, out, weighted);
}

void priority_factors(struct sched *s, const struct job *j,
		      const struct partition *p, struct factors *out)
{
	const struct assoc *assoc = j->booking.assoc;

	*out = (struct factors){ 0 };
	if (!is_computed(s, j))
		return;
	out->of[FACTOR_AGE] =
		(double)age(s, priority_accrual(s, j), j) / max_age(s);
	out->of[FACTOR_SIZE] = size_factor(s, j);
	out->of[FACTOR_PARTITION] =
		normalised(s, "NO_NORMAL_PART", p->job_factor,
			   queue_yardsticks(s)->job_factor);
	if (assoc) {
		out->of[FACTOR_FAIRSHARE] = assoc->standing.fair_share;
		out->of[FACTOR_ASSOC] =
			normalised(s, "NO_NORMAL_ASSOC", assoc_priority(assoc),
				   s->books->top_assoc_priority);
	}
	if (j->booking.qos)
		out->of[FACTOR_QOS] =
			normalised(s, "NO_NORMAL_QOS", j->booking.qos->priority,
				   s->books->top_qos_priority);
	out->tres = tres_factor(s, j, p, NULL, true);
}

double priority_base(struct sched *s, const struct job *j,
		     const struct partition *p)
{
	struct factors factors;
	double sum;

	if (!is_computed(s, j))
		return j->spec->priority
			       ?: BASIC_PRIORITY - (double)j->spec->nice;
	priority_factors(s, j, p, &factors);
	sum = factors.tres;
	for (int i = 0; i < NFACTORS; i++)
		if (i != FACTOR_AGE)
			sum += factors.of[i] * rules(s)->weights.of[i];
	/* So that a third of 300 is not 99. */
	return floor(sum + 1e-6) + j->spec->site_factor - j->spec->nice;
}

uint32_t priority_from(const struct sched *s, const struct job *j, double base)
{
	double sum = base + (double)age(s, priority_accrual(s, j), j) *
				    rules(s)->weights.of[FACTOR_AGE] /
				    max_age(s);

	return MIN(MAX(sum, 1), INFINITE - 1);
}

uint32_t priority_in(struct sched *s, const struct job *j,
		     const struct partition *p)
{
	return priority_from(s, j, priority_base(s, j, p));
}

uint32_t sched_priority(struct sched *s, const struct job *j)
{
	uint32_t best = 1;

	if (j->state != PENDING)
		return j->priority;
	if (j->held)
		return 0;
	EACH (const struct partition, p, &s->site->partitions) {
		uint32_t priority = list_has(j->spec->partition, p->name)
					    ? priority_in(s, j, p)
					    : 0;

		best = MAX(best, priority);
	}
	return best;
}
