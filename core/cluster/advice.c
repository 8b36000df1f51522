/* The least change to a waiting job's request that would start it sooner. Each
 * candidate is put to the scheduler's own plan. */
#include "core/cluster/parts.h"
#include "core/sched/timeline.h"
#include "core/text/quantity.h"

enum { ADVICE_MOST = 3, WORK_MOST = 150000 };

/* An amount that can be lowered, or with `text`, a demand that can be dropped.
 */
struct knob {
	const char *key; /* of scontrol update */
	const char *words;
	size_t offset;
	enum { COUNT, MEGABYTES, MINUTES, NODES, TEXT } kind;
};

#define AT(member) offsetof(struct spec, member)

static const struct knob knobs[] = {
	{ "TimeLimit", "a time limit of %s", AT(time_limit), MINUTES },
	{ "MinMemoryNode", "%s of memory on each node", AT(mem_per_node),
	  MEGABYTES },
	{ "MinMemoryCPU", "%s of memory for each CPU", AT(mem_per_cpu),
	  MEGABYTES },
	{ "CPUsPerTask", "--cpus-per-task=%s", AT(cpus_per_task), COUNT },
	{ "NumTasks", "--ntasks=%s", AT(ntasks), COUNT },
	{ "NumNodes", "--nodes=%s", AT(nodes.min), NODES },
	{ "ReqNodeList", "any nodes, and not %s", AT(nodelist), TEXT },
	{ "ExcNodeList", "any nodes, %s included", AT(exclude), TEXT },
	{ "Features", "any nodes, and not only those with %s", AT(constraint),
	  TEXT },
};

struct adviser {
	struct cluster *c;
	const struct job *job;
	int64_t start; /* as things are; INT64_MAX if none can be named */
	uint64_t until; /* the count of work at which it stops looking */
	struct vec found;
};

struct found {
	struct advice *advice;
	double loss; /* the part of what was asked for that is given up */
};

static uint64_t knob_get(const struct knob *knob, const struct spec *spec)
{
	const void *member = (const char *)spec + knob->offset;

	if (knob->kind == TEXT)
		return *(char *const *)member != NULL;
	return knob->kind == MEGABYTES ? *(const uint64_t *)member
				       : *(const uint32_t *)member;
}

static void knob_set(const struct knob *knob, struct spec *spec, uint64_t value)
{
	void *member = (char *)spec + knob->offset;

	if (knob->kind == TEXT)
		str_set(member, NULL);
	else if (knob->kind == MEGABYTES)
		*(uint64_t *)member = value;
	else
		*(uint32_t *)member = value;
	if (knob->kind == NODES)
		spec->nodes.max = value;
}

/* Takes over the spec. INT64_MAX if it is refused, or gets no time. */
static int64_t start_with(struct adviser *a, struct spec *spec)
{
	struct job changed = *a->job;
	struct estimate estimate = { 0 };
	struct err err;

	changed.spec = spec;
	changed.tres = (struct tres){ 0 };
	if (a->c->sched.timeline->work < a->until &&
	    spec_admit(a->c, NULL, spec, &changed.tres, &err) == 0)
		sched_estimate(&a->c->sched, &changed, &estimate);
	a->c->sched.timeline->work += changed.tres.nodes;
	wire_clear(tres_schema, &changed.tres);
	wire_free(spec_schema, spec);
	free(estimate.nodes);
	return estimate.start ?: INT64_MAX;
}

static int64_t start_at(struct adviser *a, const struct knob *knob,
			uint64_t value)
{
	struct spec *spec = wire_dup(spec_schema, a->job->spec);

	knob_set(knob, spec, value);
	return start_with(a, spec);
}

/* Takes over the texts. */
static void note(struct adviser *a, char *text, char *setting, int64_t start,
		 double loss)
{
	struct found *found = NEW(struct found);

	*found = (struct found){ NEW(struct advice), loss };
	*found->advice = (struct advice){ text, setting, start };
	vec_add(&a->found, found);
}

static char *knob_words(const struct knob *knob, const char *value)
{
	const char *gap = strstr(knob->words, "%s");

	return xasprintf("Ask for %.*s%s%s", (int)(gap - knob->words),
			 knob->words, value, gap + 2);
}

static void note_amount(struct adviser *a, const struct knob *knob,
			uint64_t value, int64_t start)
{
	struct buf shown = { 0 };

	if (knob->kind == MINUTES)
		print_seconds(&shown, (int64_t)value * 60, true);
	else if (knob->kind == MEGABYTES)
		print_kilobytes(&shown, value * 1024, 'M');
	else
		buf_addu(&shown, value);
	note(a, knob_words(knob, shown.p),
	     xasprintf("%s=%ju", knob->key, (uintmax_t)value), start,
	     1 - (double)value / (double)knob_get(knob, a->job->spec));
	buf_free(&shown);
}

static uint64_t knob_least(const struct knob *knob, const struct spec *spec)
{
	if (knob->kind == MINUTES)
		return MAX(spec->time_min, 1);
	if (knob->kind == NODES && spec->ntasks && spec->cpus_per_task <= 1)
		return spec->nodes.min; /* its tasks say how large it is */
	return knob->offset == AT(ntasks) ? MAX(spec->nodes.min, 1) : 1;
}

static bool allows_minutes(const struct adviser *a, const struct partition *p,
			   uint32_t minutes)
{
	struct job changed = *a->job;
	struct spec spec = *a->job->spec;

	spec.time_limit = minutes;
	changed.spec = &spec;
	return minutes <= p->max_time &&
	       !limits_bar(a->c->books, &changed, p, NULL, NULL);
}

/* Whether a rule sets that bound, and not a gap that closes as time passes. */
static bool is_fixed_limit(const struct adviser *a, uint32_t minutes)
{
	EACH (const struct partition, p, &a->c->site->partitions)
		if (list_has(a->job->spec->partition, p->name) &&
		    allows_minutes(a, p, minutes) &&
		    !allows_minutes(a, p, minutes + 1))
			return true;
	return false;
}

/* The most that starts as soon as the least would. */
static void try_lowering(struct adviser *a, const struct knob *knob)
{
	uint64_t low = knob_least(knob, a->job->spec),
		 high = knob_get(knob, a->job->spec);
	int64_t best = low < high ? start_at(a, knob, low) : INT64_MAX;

	if (best >= a->start)
		return;
	while (low + 1 < high) {
		uint64_t middle = low + (high - low) / 2;

		*(start_at(a, knob, middle) <= best ? &low : &high) = middle;
	}
	/* A time limit should still hold by the time that it has been typed in.
	 */
	if (knob->kind == MINUTES && low > knob_least(knob, a->job->spec) &&
	    !is_fixed_limit(a, low))
		low--;
	note_amount(a, knob, low, best);
}

static void try_dropping(struct adviser *a, const struct knob *knob)
{
	const char *text =
		*(char *const *)((const char *)a->job->spec + knob->offset);
	int64_t start = text ? start_at(a, knob, 0) : INT64_MAX;

	if (start < a->start)
		note(a, knob_words(knob, text), xasprintf("%s=", knob->key),
		     start, 0);
}

/* The controller does not know the groups of a job's owner. */
static bool is_open_to_all(const struct partition *p)
{
	return p->state == PARTITION_UP && !p->hidden && !p->root_only &&
	       partition_takes_from(p, NULL) &&

	       (!p->allow_groups || str_ieq(p->allow_groups, "ALL"));
}

static void try_partition(struct adviser *a, const struct partition *p)
{
	struct spec *spec;
	int64_t start;

	if (!is_open_to_all(p) || list_has(a->job->spec->partition, p->name) ||
	    a->job->booking.assoc->partition)
		return;
	spec = wire_dup(spec_schema, a->job->spec);
	str_set(&spec->partition, p->name);
	start = start_with(a, spec);
	if (start < a->start)
		note(a, xasprintf("Use partition %s", p->name),
		     xasprintf("Partition=%s", p->name), start, 0);
}

static int by_merit(const void *pa, const void *pb, void *arg UNUSED)
{
	const struct found *a = pa, *b = pb;

	return CMP(a->advice->start, b->advice->start) ?: CMP(a->loss, b->loss) ?: strcmp(a->advice->setting, b->advice->setting);
}

void job_advise(struct cluster *c, const struct job *j, int64_t start,
		struct vec *advice)
{
	struct adviser a = { c, j, start ?: INT64_MAX,
			     c->sched.timeline->work + WORK_MOST };

	for (const struct knob *knob = knobs; knob < knobs + LEN(knobs); knob++)
		(knob->kind == TEXT ? try_dropping : try_lowering)(&a, knob);
	EACH (const struct partition, p, &c->site->partitions)
		try_partition(&a, p);
	vec_sort(&a.found, by_merit, NULL);
	EACH (struct found, found, &a.found) {
		if (advice->n < ADVICE_MOST)
			vec_add(advice, found->advice);
		else
			wire_free(advice_schema, found->advice);
		free(found);
	}
	vec_free(&a.found);
}
