/* Requests about the order of the queue: priorities, the plan, and a user's own
 * choice of what comes first. */
#include <math.h>

#include "core/cluster/parts.h"
#include "core/sched/forecast.h"

enum { SLICE_ROWS = 1024, SLICE_JOBS = 8192, TOP_JOBS_MOST = 10000 };

static char *describe_tres(struct sched *s, const struct job *j,
			   const struct partition *p, bool weighted)
{
	struct buf text = { 0 };

	priority_print_tres(&text, s, j, p, weighted);
	return text.p;
}

static void add_row(struct sched *s, struct vec *rows, const struct job *j,
		    const struct partition *p)
{
	struct priority_row *row = NEW(struct priority_row);
	struct factors f;

	priority_factors(s, j, p, &f);
	*row = (struct priority_row){
		.job = j->id,
		.partition = xstrdup(p->name),
		.user = xstrdup(j->user),
		.account = xstrdup(j->spec->account),
		.qos = xstrdup(j->spec->qos),
		.priority = priority_in(s, j, p),
		.nice = j->spec->nice,
		.site = j->spec->site_factor,
		.age = f.of[FACTOR_AGE],
		.assoc = f.of[FACTOR_ASSOC],
		.fair_share = f.of[FACTOR_FAIRSHARE],
		.size = f.of[FACTOR_SIZE],
		.partition_factor = f.of[FACTOR_PARTITION],
		.qos_factor = f.of[FACTOR_QOS],
		.tres = describe_tres(s, j, p, false),
		.weighted_tres = describe_tres(s, j, p, true),
	};
	vec_add(rows, row);
}

int on_priorities(struct cluster *c, struct call *call, struct err *err UNUSED)
{
	const struct job_query *query = call->body;
	const struct filter *filter = &query->filter;
	struct priority_page page = { 0 };
	struct idmap named = { 0 };
	uint64_t id = query->from;
	const struct job *j;

	books_rank(c->books);
	EACH (const struct job_ref, ref, &filter->refs)
		jobs_named(c, ref, &named);
	for (int seen = 0;
	     (j = idmap_next(filter->refs.n ? &named : &c->jobs, &id));
	     id++, seen++) {
		if (seen == SLICE_JOBS || page.rows.n >= SLICE_ROWS) {
			page.next = id;
			break;
		}
		if (j->state != PENDING || j->held ||
		    !may_see_job(c, call, j) || !filter_matches_rest(filter, j))
			continue;
		EACH (const struct partition, p, &c->site->partitions)
			if (list_has(j->spec->partition, p->name) &&
			    (!filter->partitions.n ||
			     strs_has(&filter->partitions, p->name)))
				add_row(&c->sched, &page.rows, j, p);
	}
	cluster_reply(c, call->who->peer, MSG_PRIORITIES, &page);
	wire_clear(priority_page_schema, &page);
	idmap_free(&named);
	return 0;
}

static struct planned_job *
describe_slot(struct cluster *c, const struct slot *slot, const struct job *j)
{
	struct planned_job *planned = NEW(struct planned_job);

	*planned = (struct planned_job){
		.job = j->id,
		.name = xstrdup(job_name(j)),
		.user = xstrdup(j->user),
		.partition = xstrdup(slot->partition->name),
		.start = MAX(slot->start, c->now),
		.end = slot->hold.to < FAR_FUTURE ? slot->hold.to : 0,
		.nodes = slot_nodes(&c->sched, slot),
		.binds = slot->binds,
	};
	for (uint32_t i = 0; i < slot->hold.nparts; i++)
		planned->cpus += slot->hold.parts[i].room.cpus;
	return planned;
}

int on_plan(struct cluster *c, struct call *call, struct err *err UNUSED)
{
	struct plan_page page = { c->now };

	forecast(&c->sched);
	for (const struct link *link = c->sched.plan->settled.first; link;
	     link = link->next) {
		const struct slot *slot = OWNER(link, struct slot, link);
		const struct job *j = job_find(c, slot->id);

		if (dated_slot(&c->sched, slot->id) && may_see_job(c, call, j))
			vec_add(&page.jobs, describe_slot(c, slot, j));
	}
	cluster_reply(c, call->who->peer, MSG_PLAN, &page);
	wire_clear(plan_page_schema, &page);
	return 0;
}

struct rival {
	struct job *job;
	double priority;
};

static double exact_priority(const struct sched *s, const struct job *j)
{
	return rank_of(s, &j->shape->lanes[0], j).priority;
}

static bool is_rival(const struct job *j, const struct job *of)
{
	return j->uid == of->uid && !j->spec->priority &&
	       j->assoc_id == of->assoc_id &&
	       str_eq(j->spec->partition, of->spec->partition) &&
	       str_eq(j->spec->qos, of->spec->qos);
}

static int by_priority(const void *a, const void *b, void *arg UNUSED)
{
	return CMP(((const struct rival *)b)->priority,
		   ((const struct rival *)a)->priority);
}

/* The owner's other jobs of its kind that are ahead of it, or level with it. */
static void find_rivals(const struct sched *s, const struct job *top,
			struct vec *rivals)
{
	double least = exact_priority(s, top) - 1;
	struct twig *first = top->shape->lanes[0].line->lanes.first;

	for (const struct lane *lane = first ? OWNER(first, struct lane, twig)
					     : NULL;
	     lane; lane = lane_after(lane)) {
		struct job *j = shape_first(lane->shape);

		if (!j || !is_rival(j, top))
			continue;
		if (exact_priority(s, j) <= least)
			break;
		for (; j && exact_priority(s, j) > least &&
		       rivals->n <= TOP_JOBS_MOST;
		     j = shape_next(j)) {
			struct rival *rival =
				j == top ? NULL : NEW(struct rival);

			if (rival) {
				*rival = (struct rival){ j,
							 exact_priority(s, j) };
				vec_add(rivals, rival);
			}
		}
	}
	vec_sort(rivals, by_priority, NULL);
}

static void make_nicer(struct cluster *c, struct job *j, double by)
{
	if (!by)
		return;
	job_own_spec(j)->nice =
		MIN(MAX(j->spec->nice + by, -INT32_MAX), INT32_MAX);
	job_changed(c, j);
	job_review(c, j);
}

/* The job takes the best of its rivals' priorities and each of them the next
 * one's, so that their owner gains nothing on anybody else. */
static void swap_priorities(struct cluster *c, struct job *top,
			    const struct vec *rivals)
{
	struct rival *const *r = (struct rival *const *)rivals->v;
	double own = exact_priority(&c->sched, top);
	double gain = MAX(floor(r[0]->priority - own), 0);

	for (uint32_t i = 0; i < rivals->n; i++) {
		double next = i + 1 < rivals->n ? r[i + 1]->priority : own;
		double target = MIN(MAX(next, own), own + gain - 1);

		make_nicer(c, r[i]->job, MAX(ceil(r[i]->priority - target), 0));
	}
	make_nicer(c, top, -gain);
}

static int put_on_top(struct cluster *c, struct job *j, struct err *err)
{
	struct vec rivals = { 0 };
	int rc = 0;

	if (!queue_sort(&c->sched) || !j->shape->nlanes)
		return err_set(err, "the queue is being sorted; try again");
	find_rivals(&c->sched, j, &rivals);
	if (rivals.n > TOP_JOBS_MOST)
		rc = err_set(
			err,
			"job %u is behind more than %d of its owner's; hold those instead",
			j->id, TOP_JOBS_MOST);
	else if (rivals.n)
		swap_priorities(c, j, &rivals);
	EACH (struct rival, rival, &rivals)
		free(rival);
	vec_free(&rivals);
	return rc;
}

static int check_top(const struct cluster *c, const struct call *call,
		     uint32_t id, struct err *err)
{
	const struct job *j = job_find(c, id);

	if (!j)
		return err_code(err, E_INVALID_JOB_ID, "there is no job %u",
				id);
	if (!may_manage(call, j))
		return err_code(err, E_ACCESS_DENIED, "job %u belongs to %s",
				id, j->user);
	if (!(call->rights & OPERATOR) &&
	    !list_has(c->site->conf.scheduling.options.text, "enable_user_top"))
		return err_code(
			err, E_ACCESS_DENIED,
			"users may reorder their jobs only with SchedulerParameters=enable_user_top");
	if (j->state != PENDING)
		return err_code(err, E_JOB_NOT_PENDING, "job %u is %s", id,
				state_name(j->state));
	if (!j->shape)
		return err_set(err, "job %u is not in line to start: %s", id,
			       reason_name(j->reason));
	if (j->spec->priority)
		return err_set(
			err, "job %u has a priority that an administrator set",
			id);
	return 0;
}

int on_top(struct cluster *c, struct call *call, struct err *err)
{
	const struct u32s *ids = &((const struct job_ids *)call->body)->ids;

	if (ids->n > 100)
		return err_set(err,
			       "at most 100 jobs can be put on top at once");
	for (uint32_t i = 0; i < ids->n; i++)
		if (check_top(c, call, ids->v[i], err) < 0)
			return -1;
	for (uint32_t i = ids->n; i--;)
		if (job_find(c, ids->v[i])->shape &&
		    put_on_top(c, job_find(c, ids->v[i]), err) < 0)
			return -1;
	cluster_reply(c, call->who->peer, MSG_TOP, NULL);
	return 0;
}
