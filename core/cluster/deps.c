/* Deciding dependencies, from the queue or else from history.
 *
 * A condition that has to wait is entered where its target will find it: by job
 * id, or in an array by the task's index. It is not looked at again until then,
 * and is judged at that event, while the target is certainly still in memory.
 */
#include "core/cluster/parts.h"
#include "core/text/ranges.h"

enum verdict { WAITS, HOLDS, NEVER };

enum { WHOLE = -1 };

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

static struct progress progress_of(struct cluster *c, uint32_t id, int64_t task)
{
	struct job_ref ref = { .id = id };
	struct progress p = { 0 };
	struct vec past = { 0 };

	if (task != WHOLE)
		ranges_append(&ref.tasks, task);
	if (!in_memory(c, &ref, &p)) {
		c->host.recall(c->host.arg, id, &past);
		EACH (const struct job, j, &past)
			if (job_ref_matches(&ref, j))
				include(&p, j);
		wire_free_all(job_schema, &past);
	}
	u32s_free(&ref.tasks);
	return p;
}

static bool pairs_tasks(const struct dep *dep, const struct job *j)
{
	return dep->kind == DEP_AFTERCORR && !dep->has_task && j->array_id;
}

/* With aftercorr all tasks of one record fare alike, so the first will do. */
static int64_t task_awaited(const struct dep *dep, const struct job *j)
{
	if (pairs_tasks(dep, j))
		return j->array_tasks.n ? j->array_tasks.v[0] : j->array_task;
	return dep->has_task ? (int64_t)dep->task : WHOLE;
}

static bool names(const struct dep *dep, const struct job *j)
{
	if (dep->kind == DEP_SINGLETON || dep->job != j->array_id)
		return dep->job == j->id;
	if (!dep->has_task)
		return true;
	return j->array_tasks.n ? ranges_has(&j->array_tasks, dep->task)
				: j->array_task == dep->task;
}

/* Whether the jobs that it waits for, or those that they do, wait for it. */
static bool in_cycle(const struct cluster *c, const struct job *j)
{
	struct idmap seen = { 0 }, targets = { 0 };
	struct vec todo = { 0 };
	bool found = false;

	vec_add(&todo, (void *)j);
	while (todo.n && !found) {
		const struct job *waiter = todo.v[--todo.n];

		EACH (const struct dep, dep, &waiter->deps) {
			struct job_ref ref = { .id = dep->job };

			found |= names(dep, j);
			if (dep->has_task)
				ranges_append(&ref.tasks, dep->task);
			jobs_named(c, &ref, &targets);
			u32s_free(&ref.tasks);
		}
		IDMAP_EACH (struct job, target, &targets) {
			if (target->deps.n && !idmap_get(&seen, target->id)) {
				idmap_put(&seen, target->id, target);
				vec_add(&todo, target);
			}
		}
		idmap_free(&targets);
	}
	idmap_free(&seen);
	vec_free(&todo);
	return found;
}

int deps_check(struct cluster *c, const struct job *j, struct err *err)
{
	EACH (const struct dep, dep, &j->deps)
		if (dep->kind != DEP_SINGLETON &&
		    !progress_of(c, dep->job,
				 dep->has_task ? (int64_t)dep->task : WHOLE)
			     .known)
			return err_code(
				err, E_DEPENDENCY,
				"the dependency names job %u%s, which has never existed",
				dep->job, dep->has_task ? "'s task" : "");
	/* Nothing can wait for a job that has no id yet. */
	if (j->id && in_cycle(c, j))
		return err_code(err, E_CIRCULAR_DEPENDENCY,
				"job %u would then wait for itself", j->id);
	return 0;
}

static void watch(struct idmap *watchers, uint32_t key, const struct job *j)
{
	struct u32s *ids = idmap_get(watchers, key);

	if (!ids) {
		ids = NEW(struct u32s);
		idmap_put(watchers, key, ids);
	}
	if (!ids->n || ids->v[ids->n - 1] != j->id)
		u32s_add(ids, j->id);
}

static enum verdict verdict_of(const struct dep *dep, const struct progress *p)
{
	if (!p->known)
		return NEVER;
	if (dep->kind == DEP_AFTER)
		return p->started ? HOLDS : WAITS;
	if (!p->done)
		return WAITS;
	if (dep->kind == DEP_AFTERANY)
		return HOLDS;
	return p->failed == (dep->kind == DEP_AFTERNOTOK) ? HOLDS : NEVER;
}

static void judge(struct cluster *c, struct dep *dep, struct job *j)
{
	struct array *array = idmap_get(&c->arrays, dep->job);
	int64_t task = task_awaited(dep, j);
	struct progress p = progress_of(c, dep->job, task);
	enum verdict verdict;

	/* A task without a counterpart waits for all of the other job. */
	if (!p.known && pairs_tasks(dep, j))
		p = progress_of(c, dep->job, task = WHOLE);
	verdict = verdict_of(dep, &p);
	dep->watched = verdict == WAITS;
	if (verdict == HOLDS)
		dep->holds_from = dep->kind == DEP_AFTER && dep->delay
					  ? p.since + dep->delay * INT64_C(60)
					  : 1;
	if (verdict == NEVER) {
		dep->failed = true;
		job_changed(c, j);
	}
	if (verdict != WAITS)
		return;
	if (array && task != WHOLE &&
	    !(pairs_tasks(dep, j) && j->array_tasks.n))
		watch(&array->watchers, task, j);
	else
		watch(&c->dependents, dep->job, j);
}

static void add_tasks(struct bitmap *set, const struct job *j)
{
	if (!j->array_tasks.n)
		bit_set(set, j->array_task);
	RANGES_EACH (i, &j->array_tasks)
		bit_set(set, i);
}

/* Adds the array's tasks that are done to outcomes[whether they failed]. */
static void find_outcomes(struct cluster *c, uint32_t id,
			  struct bitmap outcomes[2])
{
	const struct array *array = idmap_get(&c->arrays, id);
	struct vec past = { 0 };
	uint32_t present = 0;

	if (array) {
		IDMAP_EACH (const struct job, j, &array->records) {
			present += MAX(ranges_count(&j->array_tasks), 1);
			if (job_is_done(j))
				add_tasks(&outcomes[j->state != COMPLETED], j);
		}
	}
	if (!array || present < array->count)
		c->host.recall(c->host.arg, id, &past);
	EACH (const struct job, j, &past)
		if (j->array_id == id && job_is_done(j) && !job_find(c, j->id))
			add_tasks(&outcomes[j->state != COMPLETED], j);
	wire_free_all(job_schema, &past);
}

/* Splits off the tasks whose counterparts are done already. The others follow
 * the array, which splits them off as it goes. */
static void start_following(struct cluster *c, struct job *j,
			    const struct dep *dep)
{
	struct array *array = idmap_get(&c->arrays, dep->job);
	struct bitmap outcomes[2] = { 0 };
	struct err err;

	find_outcomes(c, dep->job, outcomes);
	for (size_t k = 0; k < LEN(outcomes); k++) {
		struct u32s alike = { 0 };

		BIT_EACH (i, &outcomes[k])
			if (ranges_has(&j->array_tasks, i))
				ranges_append(&alike, i);
		if (alike.n)
			array_split(c, j, &alike, &err);
		u32s_free(&alike);
		bitmap_free(&outcomes[k]);
	}
	if (array && !u32s_has(&array->followers, j->id))
		u32s_add(&array->followers, j->id);
}

static bool is_open(const struct dep *dep)
{
	return !dep->failed && !dep->holds_from && dep->kind != DEP_SINGLETON;
}

enum reason deps_review(struct cluster *c, struct job *j, int64_t *wake)
{
	bool any = j->deps.n && ((const struct dep *)j->deps.v[0])->any;
	uint32_t kept = 0, failed = 0, before = j->deps.n;

	EACH (struct dep, dep, &j->deps) {
		if (!is_open(dep) || dep->watched)
			continue;
		if (pairs_tasks(dep, j) && j->array_tasks.n)
			start_following(c, j, dep);
		judge(c, dep, j);
	}
	for (uint32_t i = 0; i < before; i++) {
		struct dep *dep = j->deps.v[i];

		if (dep->kind == DEP_SINGLETON
			    ? job_is_eldest_namesake(j)
			    : dep->holds_from && dep->holds_from <= c->now) {
			job_changed(c, j);
			free(dep);
			continue;
		}
		*wake = sooner(*wake, dep->holds_from);
		failed += dep->failed;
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

static void judge_again(struct cluster *c, struct job *j, uint32_t target)
{
	if (!j || j->state != PENDING)
		return;
	EACH (struct dep, dep, &j->deps)
		if (dep->job == target && is_open(dep))
			judge(c, dep, j);
	review_later(c, j);
}

static void wake(struct cluster *c, struct idmap *watchers, uint32_t key,
		 uint32_t target)
{
	struct u32s *ids = idmap_get(watchers, key);

	if (!ids)
		return;
	idmap_del(watchers, key);
	for (uint32_t i = 0; i < ids->n; i++)
		judge_again(c, job_find(c, ids->v[i]), target);
	u32s_free(ids);
	free(ids);
}

static bool follows(const struct job *j, uint32_t array_id)
{
	if (j && j->state == PENDING && j->array_tasks.n)
		EACH (const struct dep, dep, &j->deps)
			if (dep->job == array_id && pairs_tasks(dep, j) &&
			    is_open(dep))
				return true;
	return false;
}

static void release_counterparts(struct cluster *c, struct job *follower,
				 const struct job *done)
{
	struct u32s tasks = { 0 };
	struct err err;

	if (!done->array_tasks.n &&
	    ranges_has(&follower->array_tasks, done->array_task))
		ranges_append(&tasks, done->array_task);
	RANGES_EACH (i, &done->array_tasks)
		if (ranges_has(&follower->array_tasks, i))
			ranges_append(&tasks, i);
	if (tasks.n)
		judge_again(c, array_split(c, follower, &tasks, &err),
			    done->array_id);
	u32s_free(&tasks);
}

static void lead_followers(struct cluster *c, const struct job *done)
{
	struct u32s *ids = &done->array->followers;

	for (uint32_t i = ids->n; i-- > 0;) {
		struct job *follower = job_find(c, ids->v[i]);

		if (follows(follower, done->array_id))
			release_counterparts(c, follower, done);
		else
			ids->v[i] = ids->v[--ids->n];
	}
}

void deps_wake(struct cluster *c, const struct job *j)
{
	struct array *array = j->array;

	if (!array || j->id != array->id)
		wake(c, &c->dependents, j->id, j->id);
	if (!array)
		return;
	if (job_is_done(j))
		lead_followers(c, j);
	if (!j->array_tasks.n)
		wake(c, &array->watchers, j->array_task, array->id);
	else if (array->watchers.n)
		RANGES_EACH (i, &j->array_tasks)
			wake(c, &array->watchers, i, array->id);
	/* Its last task has ended, or has just left the queue. */
	if (!array->unfinished || (array->unfinished == array->running &&
				   (j->state == RUNNING || !j->start)))
		wake(c, &c->dependents, array->id, array->id);
}

void watchers_free(struct idmap *watchers)
{
	IDMAP_EACH (struct u32s, ids, watchers) {
		u32s_free(ids);
		free(ids);
	}
	idmap_free(watchers);
}
