#include "core/cluster/replay.h"

#include "core/cluster/parts.h"
#include "core/text/quantity.h"

enum {
	EVENTS_PER_BATCH = 256,
	/* With nothing running or to come, what waits this long is stuck. */
	PATIENCE = 366 * 24 * 3600,
};

/* A job that has been accepted, and has not ended for good. */
struct actor {
	struct trace_job *part;
	uint32_t id;
	int64_t done_at; /* while it runs */
	uint32_t place;
};

struct stage {
	struct cluster *c;
	struct replay *r;
	int64_t tick; /* seconds here to one of the trace */
	struct idmap actors;
	struct heap running;
};

static void send_nothing(void *arg UNUSED, peer_id to UNUSED,
			 enum msg_type type UNUSED,
			 const struct buf *body UNUSED)
{
}

static void log_nothing(void *arg UNUSED, const char *line UNUSED)
{
}

static bool done_before(const void *pa, const void *pb)
{
	const struct actor *a = pa, *b = pb;

	return (CMP(a->done_at, b->done_at) ?: CMP(a->id, b->id)) < 0;
}

static void expect_end(struct stage *stage, const struct job *j)
{
	struct actor *actor = idmap_get(&stage->actors, j->id);
	int64_t end = j->start + j->suspended + actor->part->run * stage->tick;

	actor->done_at = MIN(end, job_limit_time(j) ?: end);
	heap_put(&stage->running, actor);
}

static void on_start(void *arg, struct job *j,
		     const struct partition *partition,
		     const struct placement *where, uint32_t time_limit)
{
	struct stage *stage = arg;

	job_start(stage->c, j, partition, where, time_limit);
	if (j->state == RUNNING)
		expect_end(stage, j);
}

static void retire(struct stage *stage, struct actor *actor)
{
	heap_remove(&stage->running, actor);
	idmap_del(&stage->actors, actor->id);
	free(actor);
}

static void on_preempt(void *arg, struct job *j, const struct job *by)
{
	struct stage *stage = arg;
	struct actor *actor = idmap_get(&stage->actors, j->id);

	job_preempt(stage->c, j, by);
	/* In its grace time it may yet finish. */
	if (j->state != RUNNING || actor->done_at > j->preempt_end)
		heap_remove(&stage->running, actor);
}

static void on_resume(void *arg, struct job *j)
{
	struct stage *stage = arg;

	job_go_on(stage->c, j);
	expect_end(stage, j);
}

static struct job *job_for(const struct stage *stage,
			   const struct trace_job *part)
{
	struct job *j = NEW(struct job);

	*j = (struct job){
		.uid = part->uid,
		.gid = part->uid,
		.user = xstrdup(part->user),
		.spec = part->spec ? wire_dup(spec_schema, part->spec)
				   : NEW(struct spec),
		.state = PENDING,
		.submit = stage->c->now,
	};
	if (!part->spec)
		*job_own_spec(j) =
			(struct spec){ .ntasks = part->cpus,
				       .account = xstrdup(part->account),
				       .requeue = YES };
	str_set(&job_own_spec(j)->work_dir, "/");
	/* An allocation has no step that would have to be launched. */
	job_own_spec(j)->kind = JOB_SALLOC;
	job_own_spec(j)->no_shell = true;
	job_own_spec(j)->time_limit =
		part->limit == INFINITE ? INFINITE
					: DIV_UP(part->limit * stage->tick, 60);
	return j;
}

static void submit(struct stage *stage, struct trace_job *part)
{
	struct cluster *c = stage->c;
	struct job *j = job_for(stage, part);
	struct actor *actor;
	struct err err;

	if (spec_admit(c, NULL, job_own_spec(j), &j->tres, &err) < 0 ||
	    job_charge_to(c, j, false, NULL, &err) < 0 ||
	    job_number(c, j, &err) < 0) {
		if (!stage->r->refused++) {
			stage->r->first_line = part->line;
			stage->r->first_error = err;
		}
		job_free(j);
		return;
	}
	actor = NEW(struct actor);
	*actor = (struct actor){ part, j->id };
	idmap_put(&stage->actors, j->id, actor);
	job_insert(c, j, NULL);
	job_changed(c, j);
	job_review(c, j);
}

static void finish_due(struct stage *stage)
{
	struct cluster *c = stage->c;
	struct err err;

	for (struct actor *actor;
	     (actor = heap_top(&stage->running)) && actor->done_at <= c->now;) {
		struct job *j = job_find(c, actor->id);

		/* A limit may have stopped it. */
		if (!j || j->state != RUNNING) {
			heap_remove(&stage->running, actor);
			continue;
		}
		actor->part->end = j->start / stage->tick +
				   j->suspended / stage->tick +
				   actor->part->run;
		job_end(c, j, COMPLETED, R_NONE, &err);
		retire(stage, actor);
	}
}

/* At each instant: the ends, then the arrivals, then the scheduler. */
static void perform(struct stage *stage, const struct vec *parts)
{
	struct cluster *c = stage->c;
	int64_t last_event = c->now;
	uint32_t next = 0;

	for (uint32_t events = 1;; events++) {
		int64_t due, event = 0;

		finish_due(stage);
		for (; next < parts->n &&
		       (event = ((struct trace_job *)parts->v[next])->submit *
				stage->tick) <= c->now;
		     event = 0)
			submit(stage, parts->v[next++]);
		while ((due = cluster_settle(c)) == c->now)
			continue;
		if (events % EVENTS_PER_BATCH == 0)
			wire_free(batch_schema, cluster_take_batch(c));
		if (stage->running.items.n)
			event = sooner(event, ((struct actor *)heap_top(
						       &stage->running))
						      ->done_at);
		last_event = event ?: last_event;
		if (!event && (!due || due > last_event + PATIENCE ||
			       !(c->npending + c->nrunning)))
			return;
		c->now = sooner(event, due);
	}
}

static int set_up(struct stage *stage, struct err *err)
{
	struct cluster *c = stage->c;

	c->sched.host =
		(struct sched_host){ stage, on_start, on_preempt, on_resume };
	c->sched.margin = 0; /* here a job starts and ends in no time */
	if (stage->r->books && cluster_restore(c, stage->r->books, err) < 0)
		return -1;
	charging_resume(c);
	EACH (struct node, node, &c->site->nodes) {
		node->responding = true;
		sched_node_changed(&c->sched, node);
		stage->r->cpus += node_is_usable(node) ? node->hw.cpus : 0;
	}
	return 0;
}

int replay_run(struct replay *r, struct trace *trace, struct err *err)
{
	const struct cluster_host host = { .send = send_nothing,
					   .log = log_nothing,
					   .hostname = "" };
	const struct trace_job *first = trace->jobs.n ? trace->jobs.v[0] : NULL;
	struct stage stage = { .r = r,
			       .tick = r->exact_limits ? 60 : 1,
			       .running =
				       HEAP(struct actor, place, done_before) };
	int rc;

	EACH (struct trace_job, part, &trace->jobs)
		part->end = 0;
	r->site->conf.min_job_age = 0;
	for (int i = 0; i < NHOOKS; i++)
		strs_free(&r->site->conf.hooks.programs[i]);
	stage.c = cluster_new(r->site, &host,
			      first ? first->submit * stage.tick : 1);
	r->site = NULL;
	rc = set_up(&stage, err);
	if (rc == 0)
		perform(&stage, &trace->jobs);
	r->stuck = stage.actors.n;
	IDMAP_EACH (struct actor, actor, &stage.actors)
		retire(&stage, actor);
	idmap_free(&stage.actors);
	vec_free(&stage.running.items);
	cluster_free(stage.c);
	return rc;
}
