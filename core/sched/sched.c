#include "core/sched/sched.h"

#include "core/sched/reserve.h"
#include "core/text/quantity.h"

static bool job_before(const void *pa, const void *pb)
{
	const struct job *a = pa, *b = pb;

	if (a->priority != b->priority)
		return a->priority > b->priority;
	if (a->array_id && a->array_id == b->array_id &&
	    !a->array_tasks.n != !b->array_tasks.n)
		return !a->array_tasks.n;
	return a->serial < b->serial;
}

/* The members of a spec that bear on where and when it can run. */
static void shape_key(struct buf *key, const struct job *j)
{
	const struct spec *spec = j->spec;
	const struct spec relevant = {
		.partition = spec->partition,
		.account = spec->account,
		.qos = spec->qos,
		.time_limit = spec->time_limit,
	};

	need_key(key, j);
	wire_put(key, spec_schema, &relevant);
}

static int by_tier(const void *a, const void *b, void *arg UNUSED)
{
	return CMP(((const struct partition *)b)->tier,
		   ((const struct partition *)a)->tier);
}

static struct shape *shape_new(struct sched *s, const struct job *j,
			       struct buf key)
{
	struct shape *shape = NEW(struct shape);
	struct err err;

	*shape = (struct shape){
		.key = key,
		.jobs = HEAP(struct job, shape_place, job_before),
		.time_limit = j->spec->time_limit,
		.reason = R_PRIORITY,
	};
	/* If the configuration has changed under it, it has nowhere to run. */
	if (need_of_job(&shape->need, j, s->site, &err) == 0)
		EACH (struct partition, p, &s->site->partitions)
			if (list_has(j->spec->partition, p->name))
				vec_add(&shape->partitions, p);
	vec_sort(&shape->partitions, by_tier, NULL);
	map_put(&s->shape_keys, key.p, key.len, shape);
	list_append(&s->shapes, &shape->link);
	return shape;
}

static void shape_free(struct sched *s, struct shape *shape)
{
	map_del(&s->shape_keys, shape->key.p, shape->key.len);
	list_remove(&s->shapes, &shape->link);
	buf_free(&shape->key);
	vec_free(&shape->jobs.items);
	vec_free(&shape->partitions);
	need_free(&shape->need);
	free(shape);
}

void sched_free(struct sched *s)
{
	for (struct link *link; (link = list_shift(&s->shapes));)
		shape_free(s, OWNER(link, struct shape, link));
	map_free(&s->shape_keys, NULL);
	bitmap_free(&s->usable);
	bitmap_free(&s->open);
	free(s->placement.picks);
}

void sched_add(struct sched *s, struct job *j)
{
	struct buf key = { 0 };

	sched_remove(s, j);
	shape_key(&key, j);
	j->shape = map_get(&s->shape_keys, key.p, key.len);
	if (j->shape)
		buf_free(&key);
	else
		j->shape = shape_new(s, j, key);
	heap_put(&j->shape->jobs, j);
	s->stale |= heap_top(&j->shape->jobs) == j;
}

void sched_remove(struct sched *s, struct job *j)
{
	struct shape *shape = j->shape;

	if (!shape)
		return;
	s->stale |= heap_top(&shape->jobs) == j;
	heap_remove(&shape->jobs, j);
	j->shape = NULL;
	if (!shape->jobs.items.n && !s->in_pass)
		shape_free(s, shape);
}

enum reason sched_reason(const struct job *j)
{
	const struct shape *shape = j->shape;

	return shape->reason == R_RESOURCES && heap_top(&shape->jobs) != j
		       ? R_PRIORITY
		       : shape->reason;
}

enum reason partition_bars(const struct partition *p, const struct need *need,
			   uint32_t time_limit)
{
	if (p->state == PARTITION_DOWN)
		return R_PARTITION_DOWN;
	if (p->state == PARTITION_INACTIVE)
		return R_PARTITION_INACTIVE;
	if (time_limit > p->max_time)
		return R_PARTITION_TIME;
	if (need->min_nodes > p->max_nodes || need->wanted_nodes < p->min_nodes)
		return R_PARTITION_NODES;
	return R_NONE;
}

struct pass {
	struct sched *s;
	struct bitmap candidates;
	struct bitmap promised; /* nodes that a job ahead is waiting for */
};

static bool shape_before(const void *pa, const void *pb)
{
	const struct shape *a = pa, *b = pb;
	const struct partition *first_a = a->partitions.v[0],
			       *first_b = b->partitions.v[0];

	if (first_a->tier != first_b->tier)
		return first_a->tier > first_b->tier;
	return job_before(heap_top(&a->jobs), heap_top(&b->jobs));
}

/* Keeps the nodes that the shape could use from the jobs behind it. */
static enum reason wait_in(struct pass *pass, const struct shape *shape,
			   const struct partition *p)
{
	struct sched *s = pass->s;
	const struct need *need = &shape->need;
	enum reason reason;

	bitmap_assign(&pass->candidates, &p->members);
	bitmap_and(&pass->candidates, &s->usable);
	if (!place(need, s->site, p, &pass->candidates, room_ever, NULL,
		   &s->placement))
		return R_NODES_UNAVAILABLE;
	need_narrow(need, &pass->candidates);
	if (bitmap_count(&need->required) >= need->max_nodes)
		bitmap_and(&pass->candidates, &need->required);
	reason = bitmap_within(&pass->candidates, &pass->promised)
			 ? R_PRIORITY
			 : R_RESOURCES;
	bitmap_or(&pass->promised, &pass->candidates);
	return reason;
}

static bool start_first(struct pass *pass, struct shape *shape)
{
	struct sched *s = pass->s;

	if (!licenses_allow(s, &shape->need, 0, 0, NULL)) {
		shape->reason = R_LICENSES;
		return false;
	}
	EACH (const struct partition, p, &shape->partitions) {
		if (partition_bars(p, &shape->need, shape->time_limit))
			continue;
		bitmap_assign(&pass->candidates, &p->members);
		bitmap_and(&pass->candidates, &s->open);
		bitmap_minus(&pass->candidates, &pass->promised);
		if (place(&shape->need, s->site, p, &pass->candidates, room_now,
			  NULL, &s->placement)) {
			s->start(s->arg, heap_top(&shape->jobs), p,
				 &s->placement);
			return true;
		}
	}
	shape->reason = R_NONE;
	EACH (const struct partition, p, &shape->partitions) {
		enum reason reason =
			partition_bars(p, &shape->need, shape->time_limit)
				?: wait_in(pass, shape, p);

		if (!shape->reason || reason == R_RESOURCES)
			shape->reason = reason;
	}
	return false;
}

void sched_pass(struct sched *s, uint32_t most)
{
	struct heap order = HEAP(struct shape, place, shape_before);
	struct pass pass = { .s = s };
	struct shape *shape;

	s->in_pass = true;
	for (struct link *link = s->shapes.first; link; link = link->next) {
		shape = OWNER(link, struct shape, link);
		shape->place = 0;
		if (shape->partitions.n)
			heap_put(&order, shape);
		else
			shape->reason = R_PARTITION_CONFIG;
	}
	while (most && (shape = heap_pop(&order))) {
		if (!start_first(&pass, shape))
			continue;
		most--;
		if (shape->jobs.items.n)
			heap_put(&order, shape);
		else
			shape_free(s, shape);
	}
	s->in_pass = false;
	s->stale = !most;
	vec_free(&order.items);
	bitmap_free(&pass.candidates);
	bitmap_free(&pass.promised);
}

void sched_reshape(struct sched *s)
{
	struct vec jobs = { 0 };

	for (struct link *link = s->shapes.first; link; link = link->next)
		EACH (struct job, j,
		      &OWNER(link, struct shape, link)->jobs.items)
			vec_add(&jobs, j);
	EACH (struct job, j, &jobs)
		sched_remove(s, j);
	EACH (struct job, j, &jobs)
		sched_add(s, j);
	vec_free(&jobs);
}
