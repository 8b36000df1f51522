#include "core/sched/queue.h"

#include "core/model/fold.h"
#include "core/model/license.h"
#include "core/model/pools.h"
#include "core/sched/plan.h"
#include "core/sched/preempt.h"
#include "core/sched/reserve.h"
#include "core/sched/together.h"

/* Shares and ages move with time, so all ranks are worked out again once a
 * second has passed for so many shapes. */
enum { SHAPES_PER_SECOND = 2000 };
enum { SORT_MOST = 2000 }; /* shapes, in one turn */
enum { TYPICAL_KEY = 80 };

void sched_init(struct sched *s)
{
	s->queue = NEW(struct queue);
	*s->queue = (struct queue){ .origin = *s->now,
				    .aged = *s->now,
				    .built = 1,
				    .ranked = 1,
				    .era = 1 };
	s->plan = NEW(struct plan);
	s->timeline = NEW(struct timeline);
}

static void lines_free(struct queue *q)
{
	EACH (struct line, line, &q->lines) {
		wire_clear(tres_schema, &line->total);
		free(line);
	}
	vec_free(&q->lines);
}

static void shape_free(struct queue *q, struct shape *shape)
{
	map_del(&q->keys, shape->key.p, shape->key.len);
	list_remove(&q->shapes, &shape->link);
	q->nshapes--;
	buf_free(&shape->key);
	shape_clear(shape);
	free(shape);
}

void sched_free(struct sched *s)
{
	struct queue *q = s->queue;

	plan_free(s);
	together_forget(s, NULL);
	timeline_free(s->timeline);
	for (struct link *link; (link = list_shift(&q->shapes));)
		shape_free(q, OWNER(link, struct shape, link));
	lines_free(q);
	map_free(&q->keys, NULL);
	idmap_free(&q->displaced);
	free(q);
	bitmap_free(&s->usable);
	bitmap_free(&s->open);
	free(s->placement.picks);
}

static void add_up(const struct site *site, const struct partition *p,
		   struct tres *sum)
{
	*sum = (struct tres){ p->total_cpus, p->total_nodes, p->total_mem };
	if (!site->conf.scheduling.weights.tres)
		return;
	BIT_EACH (i, &p->members) {
		struct tres own = { 0 };

		node_tres(site->nodes.v[i], false, &own);
		EACH (const struct amount, amount, &own.others)
			amount_in(&sum->others, amount->name)->count +=
				amount->count;
		wire_clear(tres_schema, &own);
	}
	EACH (const struct license, license, &site->licenses) {
		char *name = xasprintf("license/%s", license->name);

		amount_in(&sum->others, name)->count = license->total;
		free(name);
	}
}

static void lines_build(const struct sched *s)
{
	struct queue *q = s->queue;

	if (q->lines.n)
		return;
	q->yardsticks = (struct yardsticks){ 0 };
	EACH (const struct node, node, &s->site->nodes)
		q->yardsticks.cpus += node->hw.cpus;
	EACH (const struct partition, p, &s->site->partitions) {
		struct line *line = NEW(struct line);

		line->partition = p;
		add_up(s->site, p, &line->total);
		vec_add(&q->lines, line);
		q->yardsticks.job_factor =
			MAX(q->yardsticks.job_factor, p->job_factor);
	}
}

const struct yardsticks *queue_yardsticks(const struct sched *s)
{
	lines_build(s);
	return &s->queue->yardsticks;
}

struct line *line_of(const struct sched *s, const struct partition *p)
{
	lines_build(s);
	EACH (struct line, line, &s->queue->lines)
		if (line->partition == p)
			return line;
	abort(); /* sched_reshape() was not called */
}

/* An array's single tasks go before the record that stands for the rest. */
static struct rank tie_breaker(const struct job *j)
{
	return (struct rank){ .submit = j->submit,
			      .id = j->array_id ?: j->id,
			      .task = j->array_tasks.n ? UINT32_MAX
						       : j->array_task };
}

struct rank rank_of(const struct sched *s, const struct lane *lane,
		    const struct job *j)
{
	struct rank rank = tie_breaker(j);

	rank.urgency =
		2 * preempts_by_qos(s, j) + (j->spec->reservation != NULL);
	rank.tier = lane->line->partition->tier;
	rank.priority =
		lane->base + priority_seniority(s, lane->shape->accrual, j);
	return rank;
}

bool rank_before(const struct rank *a, const struct rank *b)
{
	return (CMP(b->urgency, a->urgency) ?: CMP(b->tier, a->tier) ?: CMP(b->priority, a->priority) ?: CMP(a->submit, b->submit) ?: CMP(a->id, b->id) ?: CMP(a->task, b->task)) < 0;
}

static bool job_before(const struct twig *ta, const struct twig *tb)
{
	const struct job *a = OWNER(ta, struct job, twig),
			 *b = OWNER(tb, struct job, twig);
	int64_t since_a = accrual_start(a->shape->accrual, a),
		since_b = accrual_start(b->shape->accrual, b);
	struct rank rank_a = tie_breaker(a), rank_b = tie_breaker(b);

	return since_a != since_b ? since_a < since_b
				  : rank_before(&rank_a, &rank_b);
}

static bool lane_before(const struct twig *a, const struct twig *b)
{
	return rank_before(&OWNER(a, struct lane, twig)->rank,
			   &OWNER(b, struct lane, twig)->rank);
}

static struct job *job_at(struct twig *twig)
{
	return twig ? OWNER(twig, struct job, twig) : NULL;
}

struct job *shape_first(const struct shape *shape)
{
	return job_at(shape->jobs.first);
}

struct job *shape_next(const struct job *j)
{
	return job_at(twig_next(&j->twig));
}

struct lane *lane_after(const struct lane *lane)
{
	struct twig *twig = twig_next(&lane->twig);

	return twig ? OWNER(twig, struct lane, twig) : NULL;
}

void shape_clear(struct shape *shape)
{
	need_free(&shape->need);
	free(shape->lanes);
	shape->need = (struct need){ 0 };
	shape->lanes = NULL;
	shape->nlanes = 0;
}

void shape_build(struct sched *s, struct shape *shape, const struct job *j)
{
	struct err err;

	shape_clear(shape);
	shape->built = s->queue->built;
	shape->accrual = priority_accrual(s, j);
	/* If the configuration has changed under it, it has nowhere to run. */
	if (need_of_job(&shape->need, j, s->site, &err) < 0)
		return;
	EACH (const struct partition, p, &s->site->partitions) {
		if (!list_has(j->spec->partition, p->name))
			continue;
		shape->lanes =
			xrealloc(shape->lanes,
				 (shape->nlanes + 1) * sizeof *shape->lanes);
		shape->lanes[shape->nlanes++] =
			(struct lane){ .shape = shape,
				       .line = line_of(s, p),
				       .base = priority_base(s, j, p) };
	}
}

static void lane_leave(struct lane *lane)
{
	struct line *line = lane->line;

	if (!lane->twig.up && line->lanes.root != &lane->twig)
		return;
	if (line->resume == lane)
		line->resume = lane_after(lane);
	line->licensed -= lane->shape->need.licenses.n > 0;
	tree_remove(&line->lanes, &lane->twig);
}

static void lane_sort(struct sched *s, struct lane *lane,
		      const struct job *first, bool touched)
{
	struct rank rank;

	if (lane->shape->ranked != s->queue->ranked)
		lane->base = priority_base(s, first, lane->line->partition);
	rank = rank_of(s, lane, first);
	/* Most shapes keep their place in a rerank. */
	if (lane->rank.id && !rank_before(&rank, &lane->rank) &&
	    !rank_before(&lane->rank, &rank))
		return;
	s->stale |= lane->rank.id && !touched;
	lane_leave(lane);
	lane->rank = rank;
	lane->line->licensed += lane->shape->need.licenses.n > 0;
	tree_insert(&lane->line->lanes, &lane->twig, lane_before);
}

static void shape_sort(struct sched *s, struct shape *shape)
{
	struct queue *q = s->queue;
	const struct job *first = shape_first(shape);
	bool built = shape->built == q->built, touched = shape->touched;

	q->unsorted -= touched || !built;
	shape->touched = false;
	if (!first) {
		for (uint32_t i = 0; built && i < shape->nlanes; i++)
			lane_leave(&shape->lanes[i]);
		shape_free(q, shape);
		return;
	}
	if (!built)
		shape_build(s, shape, first);
	for (uint32_t i = 0; i < shape->nlanes; i++)
		lane_sort(s, &shape->lanes[i], first, touched);
	shape->ranked = q->ranked;
	list_remove(&q->shapes, &shape->link);
	list_append(&q->shapes, &shape->link);
}

static struct shape *due_shape(const struct queue *q)
{
	struct shape *shape =
		q->shapes.first ? OWNER(q->shapes.first, struct shape, link)
				: NULL;

	return shape && (shape->touched || shape->built != q->built ||
			 shape->ranked != q->ranked)
		       ? shape
		       : NULL;
}

static void rerank_if_due(struct sched *s)
{
	const struct conf *conf = &s->site->conf;
	struct queue *q = s->queue;
	int64_t rest = MIN(q->nshapes / SHAPES_PER_SECOND,
			   conf->calc_period * INT64_C(60));
	bool drifts = conf->scheduling.priority_type == PRIORITY_MULTIFACTOR &&
		      q->nshapes && *s->now - q->aged > rest;

	if (!drifts && !s->books->edited && q->revision == s->books->revision)
		return;
	books_rank(s->books);
	if (!drifts && q->revision == s->books->revision)
		return;
	if (q->revision != s->books->revision &&
	    conf->scheduling.preempt_type == PREEMPT_BY_QOS)
		preempt_reorder(s);
	q->revision = s->books->revision;
	q->ranked++;
	q->aged = *s->now;
}

bool queue_sort(struct sched *s)
{
	struct queue *q = s->queue;
	struct shape *shape;

	if (!q->reordering)
		rerank_if_due(s);
	for (int n = 0; n < SORT_MOST && (shape = due_shape(q)); n++)
		shape_sort(s, shape);
	q->reordering = due_shape(q);
	return !q->unsorted;
}

void queue_note_changes(struct sched *s)
{
	s->queue->era += s->stale;
	s->queue->version += s->stale;
	s->queue->upsets += s->stale;
	s->stale = false;
}

void sched_reshape(struct sched *s)
{
	struct queue *q = s->queue;

	plan_clear(s);
	timeline_clear(s->timeline);
	lines_free(q);
	preempt_reorder(s);
	EACH (const struct node, node, &s->site->nodes)
		timeline_node_changed(s->timeline, node);
	q->built++;
	q->unsorted = q->nshapes;
	s->stale = true;
}

static void touch(struct queue *q, struct shape *shape)
{
	q->unsorted += !shape->touched && shape->built == q->built;
	shape->touched = true;
	list_remove(&q->shapes, &shape->link);
	if (q->shapes.first)
		list_insert_before(&q->shapes, q->shapes.first, &shape->link);
	else
		list_append(&q->shapes, &shape->link);
}

/* All that bears on where a job can run, and on its priority but for its age.
 */
static void shape_key(struct buf *key, const struct job *j)
{
	const struct spec *spec = j->spec;
	const struct spec relevant = {
		.partition = spec->partition,
		.qos = spec->qos,
		.time_limit = spec->time_limit,
		.default_limit = spec->default_limit,
		.time_min = spec->time_min,
		.nice = spec->nice,
		.priority = spec->priority,
		.site_factor = spec->site_factor,
	};

	buf_room(key, TYPICAL_KEY);
	buf_add(key, &j->assoc_id, sizeof j->assoc_id);
	if (j->het_id) /* like components do not stand behind each other */
		buf_add(key, &j->id, sizeof j->id);
	need_key(key, j);
	wire_put(key, spec_schema, &relevant);
}

static struct shape *shape_of(struct sched *s, const struct job *j)
{
	struct queue *q = s->queue;
	struct buf key = { 0 };
	struct shape *shape;

	shape_key(&key, j);
	shape = map_get(&q->keys, key.p, key.len);
	if (shape) {
		buf_free(&key);
		return shape;
	}
	shape = NEW(struct shape);
	shape->key = key;
	if (s->books->edited)
		books_rank(s->books); /* its owner may be new */
	shape_build(s, shape, j);
	shape->ranked = q->ranked;
	map_put(&q->keys, key.p, key.len, shape);
	q->nshapes++;
	return shape;
}

/* Spares most jobs the making of a key. It goes by what shape_key() reads
 * outside the spec. */
static struct shape *shape_of_kin(struct job *j)
{
	const struct job *kin = job_greet_kin(j);

	return kin && kin->uid == j->uid && kin->assoc_id == j->assoc_id &&
			       kin->switches_waived == j->switches_waived &&
			       !kin->het_id && !j->het_id
		       ? kin->shape
		       : NULL;
}

void sched_add(struct sched *s, struct job *j)
{
	sched_remove(s, j);
	j->shape = shape_of_kin(j) ?: shape_of(s, j);
	tree_insert(&j->shape->jobs, &j->twig, job_before);
	j->shape->njobs++;
	if (shape_first(j->shape) == j)
		touch(s->queue, j->shape);
	/* Its elders may each be waiting for victims of their own. */
	if (s->site->conf.scheduling.preempt_type &&
	    j->shape->built == s->queue->built)
		for (uint32_t i = 0; i < j->shape->nlanes; i++)
			j->shape->lanes[i].tried = 0;
	s->queue->version++;
}

void shape_served(struct sched *s, struct shape *shape)
{
	shape->served = *s->now;
	s->queue->upsets++;
	touch(s->queue, shape);
}

void sched_remove(struct sched *s, struct job *j)
{
	struct shape *shape = j->shape;

	if (!shape)
		return;
	for (uint32_t i = 0; i < shape->nlanes; i++)
		if (shape->lanes[i].next == j)
			shape->lanes[i].next = shape_next(j);
	if (shape_first(shape) == j)
		touch(s->queue, shape);
	tree_remove(&shape->jobs, &j->twig);
	shape->njobs--;
	j->shape = NULL;
	plan_forget(s, j->id);
	together_forget(s, j);
	s->stale = true; /* it may have held others back */
}
