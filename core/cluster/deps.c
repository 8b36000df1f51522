/* Deciding dependencies, from the queue or else from history. */
#include "core/cluster/parts.h"
#include "core/text/ranges.h"

enum verdict { WAITS, HOLDS, NEVER };

/* How far a job, or all tasks of an array, have got. */
struct progress {
	bool known, started, done, failed;
	int64_t since; /* its start, or its cancellation */
};

static void include(struct progress *p, const struct job *j)
{
	if (!p->known)
		*p = (struct progress){ .known = true,
					.started = true,
					.done = true };
	p->started &= j->state != PENDING;
	p->done &= job_is_done(j);
	p->failed |= job_is_done(j) && j->state != COMPLETED;
	p->since = MAX(p->since, j->start ?: j->end);
}

static bool in_memory(const struct cluster *c, const struct job_ref *ref,
		      struct progress *p)
{
	const struct array *array = idmap_get(&c->arrays, ref->id);
	struct idmap found = { 0 };

	if (array && !ref->tasks.n) {
		const struct job *last = job_find(c, array->id);

		*p = (struct progress){ true,
					array->unfinished == array->running,
					!array->unfinished, array->failed > 0,
					last ? last->start ?: last->end : 0 };
		return true;
	}
	jobs_named(c, ref, &found);
	IDMAP_EACH (const struct job, j, &found)
		include(p, j);
	idmap_free(&found);
	return p->known;
}

static struct progress progress_of(struct cluster *c, const struct dep *dep,
				   const struct job *waiter)
{
	struct job_ref ref = { .id = dep->job };
	struct progress p = { 0 };
	struct vec past = { 0 };

	if (dep->has_task)
		ranges_append(&ref.tasks, dep->task);
	else if (dep->kind == DEP_AFTERCORR && waiter->array_id &&
		 !waiter->array_tasks.n)
		ranges_append(&ref.tasks, waiter->array_task);
	if (!in_memory(c, &ref, &p)) {
		c->host.recall(c->host.arg, dep->job, &past);
		EACH (const struct job, j, &past)
			if (job_ref_matches(&ref, j))
				include(&p, j);
		wire_free_all(job_schema, &past);
	}
	u32s_free(&ref.tasks);
	return p;
}

int deps_check(struct cluster *c, const struct job *j, struct err *err)
{
	EACH (const struct dep, dep, &j->deps)
		if (dep->kind != DEP_SINGLETON && !progress_of(c, dep, j).known)
			return err_code(
				err, E_DEPENDENCY,
				"the dependency names job %u%s, which has never existed",
				dep->job, dep->has_task ? "'s task" : "");
	return 0;
}

static enum verdict judge(struct cluster *c, const struct dep *dep,
			  const struct job *j, int64_t *wake)
{
	struct progress p;
	int64_t at;

	if (dep->kind == DEP_SINGLETON)
		return job_is_eldest_namesake(j) ? HOLDS : WAITS;
	p = progress_of(c, dep, j);
	if (!p.known)
		return NEVER;
	if (dep->kind == DEP_AFTER) {
		at = p.since + dep->delay * INT64_C(60);
		if (p.started && at > c->now)
			*wake = *wake ? MIN(*wake, at) : at;
		return p.started && at <= c->now ? HOLDS : WAITS;
	}
	if (!p.done)
		return WAITS;
	if (dep->kind == DEP_AFTERANY)
		return HOLDS;
	return p.failed == (dep->kind == DEP_AFTERNOTOK) ? HOLDS : NEVER;
}

static void watch(struct cluster *c, uint32_t target, const struct job *j)
{
	struct u32s *ids = idmap_get(&c->dependents, target);

	if (!ids) {
		ids = NEW(struct u32s);
		idmap_put(&c->dependents, target, ids);
	}
	if (!ids->n || ids->v[ids->n - 1] != j->id)
		u32s_add(ids, j->id);
}

/* With aftercorr, each task whose counterpart is done goes its own way. */
static void split_corresponding(struct cluster *c, struct job *j,
				const struct dep *dep)
{
	const struct array *other = idmap_get(&c->arrays, dep->job);
	struct err err;

	if (!other)
		return;
	IDMAP_EACH (const struct job, task, &other->by_index) {
		struct u32s index = { 0 };

		if (!job_is_done(task) ||
		    !ranges_has(&j->array_tasks, task->array_task))
			continue;
		ranges_append(&index, task->array_task);
		if (array_split(c, j, &index, &err) == j)
			array_next_task(c, j, &err);
		u32s_free(&index);
	}
}

enum reason deps_review(struct cluster *c, struct job *j, int64_t *wake)
{
	bool any = j->deps.n && ((const struct dep *)j->deps.v[0])->any;
	uint32_t kept = 0, failed = 0, before = j->deps.n;

	EACH (const struct dep, dep, &j->deps)
		if (dep->kind == DEP_AFTERCORR && j->array_tasks.n)
			split_corresponding(c, j, dep);
	for (uint32_t i = 0; i < before; i++) {
		struct dep *dep = j->deps.v[i];
		enum verdict verdict =
			dep->failed ? NEVER : judge(c, dep, j, wake);

		if (verdict == HOLDS || dep->failed != (verdict == NEVER))
			job_changed(c, j);
		if (verdict == HOLDS) {
			free(dep);
			continue;
		}
		dep->failed = verdict == NEVER;
		failed += dep->failed;
		if (verdict == WAITS && dep->kind != DEP_SINGLETON)
			watch(c, dep->job, j);
		j->deps.v[kept++] = dep;
	}
	j->deps.n = kept;
	if (!kept || (any && kept < before)) {
		wire_free_all(dep_schema, &j->deps);
		return R_NONE;
	}
	return (any ? failed == kept : failed > 0) ? R_DEPENDENCY_NEVER
						   : R_DEPENDENCY;
}

void review_later(struct cluster *c, const struct job *j)
{
	u32s_add(&c->to_review, j->id);
}

static void wake_dependents(struct cluster *c, uint32_t target)
{
	struct u32s *ids = idmap_get(&c->dependents, target);

	if (!ids)
		return;
	idmap_del(&c->dependents, target);
	for (uint32_t i = 0; i < ids->n; i++)
		u32s_add(&c->to_review, ids->v[i]);
	u32s_free(ids);
	free(ids);
}

void deps_wake(struct cluster *c, const struct job *j)
{
	wake_dependents(c, j->id);
	wake_dependents(c, j->array_id);
}
