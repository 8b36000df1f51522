/* An array is one record with ranges of indices until its tasks start, or are
 * treated differently; then they are split off as records of their own. The
 * last task keeps the array's id.
 */
#include <stdio.h>

#include "core/cluster/parts.h"
#include "core/text/quantity.h"
#include "core/text/ranges.h"

/* More records are woken than can start, in case some find no nodes. */
enum { WAKE_SPARE = 8 };

int array_parse(const struct cluster *c, struct job *j, struct err *err)
{
	const char *text = j->spec->array, *percent;
	uint32_t size = c->site->conf.max_array_size;
	char *indices;
	int rc;

	if (!text)
		return 0;
	if (j->spec->kind != JOB_BATCH)
		return err_code(err, E_INVALID_ARRAY,
				"only a batch job can be an array");
	text += *text == '[';
	percent = strchr(text, '%');
	indices = xstrndup(text, strcspn(text, "%]"));
	rc = ranges_parse(indices, &j->array_tasks, err);
	free(indices);
	if (rc == 0 && percent)
		rc = parse_u32(percent + 1, &j->array_throttle, err);
	if (rc == 0 && ranges_next(&j->array_tasks, size) >= 0)
		rc = err_set(
			err,
			"an array's indices must be below MaxArraySize, which is %u",
			size);
	if (rc < 0)
		err->code = E_INVALID_ARRAY;
	return rc;
}

static void save(struct cluster *c, uint32_t id, const struct array *array)
{
	char key[16];

	snprintf(key, sizeof key, "%u", id);
	batch_put_entry(c->batch, "array", key, array_schema, array);
}

void array_changed(struct cluster *c, const struct array *array)
{
	save(c, array->id, array);
}

void array_create(struct cluster *c, struct job *j)
{
	const struct u32s *tasks = &j->array_tasks;
	struct array *array = NEW(struct array);

	*array = (struct array){
		.id = j->id,
		.count = ranges_count(tasks),
		.min = tasks->v[0],
		.max = tasks->v[tasks->n - 2],
		.step = tasks->n == 3 ? tasks->v[2] : 1,
		.throttle = j->array_throttle,
	};
	j->array_id = j->id;
	/* Each task would carry a copy of what may be a very long list. */
	str_set(&job_own_spec(j)->array, NULL);
	idmap_put(&c->arrays, array->id, array);
	array_changed(c, array);
}

int array_restore(struct cluster *c, const struct entry *entry, struct err *err)
{
	struct array *array =
		wire_new(array_schema, entry->body.p, entry->body.len, err);

	if (!array)
		return -1;
	idmap_put(&c->arrays, array->id, array);
	return 0;
}

static void make_single(struct job *j)
{
	j->array_task = j->array_tasks.v[0];
	u32s_free(&j->array_tasks);
}

/* A copy of the record that has an id of its own and no tasks yet. */
static struct job *sibling(struct cluster *c, const struct job *j,
			   struct err *err)
{
	struct whole_job space;
	struct job *like = job_whole(j, &space), *copy;

	like->array_tasks = (struct u32s){ 0 };
	like->request = 0;
	if (job_number(c, like, err) < 0)
		return NULL;
	copy = wire_dup(job_schema, like);
	blob_keep(c, &copy->script);
	blob_keep(c, &copy->env);
	return copy;
}

static struct job *adopt(struct cluster *c, struct job *part, struct job *whole)
{
	job_insert(c, part, whole);
	job_changed(c, part);
	job_changed(c, whole);
	return part;
}

struct job *array_next_task(struct cluster *c, struct job *j, struct err *err)
{
	struct job *task;

	if (ranges_next(&j->array_tasks, j->array_tasks.v[0] + 1) < 0) {
		make_single(j);
		idmap_put(&j->array->by_index, j->array_task, j);
		return j;
	}
	task = sibling(c, j, err);
	if (!task)
		return NULL;
	task->array_task = ranges_shift(&j->array_tasks);
	return adopt(c, task, j);
}

struct job *array_split(struct cluster *c, struct job *j,
			const struct u32s *wanted, struct err *err)
{
	bool all = true;
	struct job *part;

	if (wanted->n)
		for (int64_t i = -1;
		     all && (i = ranges_next(&j->array_tasks, i + 1)) >= 0;)
			all = ranges_has(wanted, i);
	if (all)
		return j;
	part = sibling(c, j, err);
	if (!part)
		return NULL;
	ranges_take(&j->array_tasks, wanted, &part->array_tasks);
	if (ranges_count(&part->array_tasks) == 1)
		make_single(part);
	review_later(c, part);
	return adopt(c, part, j);
}

bool array_is_full(const struct job *j)
{
	struct array *array = j->array;

	if (!array || !array->throttle || array->running < array->throttle)
		return false;
	idmap_put(&array->throttled, j->id,
		  array); /* a set: any value will do */
	return true;
}

void array_wake(struct cluster *c, struct array *array)
{
	uint64_t most = array->throttle
				? (uint64_t)array->throttle -
					  MIN(array->running, array->throttle) +
					  WAKE_SPARE
				: UINT64_MAX;

	for (uint64_t id = 0; most && idmap_next(&array->throttled, &id);) {
		const struct job *j = job_find(c, id);

		idmap_del(&array->throttled, id);
		if (j && j->state == PENDING) {
			review_later(c, j);
			most--;
		}
	}
}

void array_task_done(struct cluster *c, struct job *j)
{
	struct array *array = j->array;

	if (j->state == COMPLETED)
		return;
	array->least_code = MIN(array->failed ? array->least_code : UINT32_MAX,
				(uint32_t)status_exit_code(j->status));
	array->failed += MAX(ranges_count(&j->array_tasks), 1);
	array->status = status_worse(array->status, j->status);
	array_changed(c, array);
}

void array_release(struct cluster *c, struct array *array)
{
	if (array->records.n)
		return;
	save(c, array->id, NULL);
	idmap_del(&c->arrays, array->id);
	array_free(array);
}

void array_free(struct array *array)
{
	idmap_free(&array->records);
	idmap_free(&array->by_index);
	watchers_free(&array->watchers);
	u32s_free(&array->followers);
	idmap_free(&array->throttled);
	free(array);
}
