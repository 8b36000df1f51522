#include "core/model/digest.h"

#include "core/model/fold.h"
#include "core/text/hostlist.h"
#include "core/text/quantity.h"

SCHEMA(job_line, JOB_LINE)
SCHEMA(digest_query, DIGEST_QUERY)
SCHEMA(digest_page, DIGEST_PAGE)

#define AT(member) offsetof(struct job_line, member)

/* A job or a line, with what it is sorted by. */
struct contender {
	void *item;
	int64_t number, key;
	char *text;
};

/* Once it is `full`, a contender must beat the last of the best to be kept. */
struct contest {
	const struct digest_query *query;
	struct contender *all;
	uint32_t n;
	bool full;
};

const struct member *job_line_member(const char *name)
{
	const struct schema *s = job_line_schema();

	for (size_t i = 0; i < s->n; i++)
		if (str_eq(s->members[i].name, name))
			return &s->members[i];
	return NULL;
}

/* It borrows its texts, and has no id. */
static struct job_line glance(const struct job *j, int64_t now)
{
	uint32_t tasks = job_task_count(j), minutes = j->spec->time_limit;

	return (struct job_line){
		.name = (char *)job_name(j),
		.user = j->user,
		.account = j->spec->account,
		.partition = (char *)job_partition(j),
		.state = (char *)state_name(job_shown_state(j)),
		.reason = j->reason ? (char *)reason_name(j->reason) : NULL,
		.nodes = j->node_list,
		.number = j->id,
		.array = j->array_id,
		.cpus = j->tres.cpus,
		.memory_mb = (int64_t)j->tres.mem,
		.priority = j->priority,
		.submit = j->submit,
		.start = j->start,
		.end = job_has_ended(j) ? j->end : 0,
		.elapsed = job_elapsed(j, now),
		.time_limit = minutes == INFINITE ? 0 : minutes * INT64_C(60),
		.exit_code = status_exit_code(j->status),
		.tasks = tasks,
		.waiting = j->state == PENDING ? tasks : 0,
		.running = j->state != PENDING && !job_is_done(j),
		.expected_start = j->expected_start,
		.ends_by = job_limit_time(j),
		.array_size = j->array ? j->array->count : 0,
	};
}

static struct job_line look(const struct digest *d, const struct job *j)
{
	struct job copy;

	if (!d->show || j->state != PENDING)
		return glance(j, d->now);
	copy = *j;
	d->show(d->arg, j, &copy);
	return glance(&copy, d->now);
}

static char *id_of(const struct job *j)
{
	struct buf id = { 0 };

	job_print_id(&id, j);
	return buf_take(&id);
}

static struct job_line *keep(struct job_line seen, char *id)
{
	struct job_line *line = wire_dup(job_line_schema, &seen);

	line->id = id;
	return line;
}

struct job_line *job_line_new(const struct job *j, int64_t now)
{
	return keep(glance(j, now), id_of(j));
}

/* An array shows the state of the task that most deserves a look. */
static int prominence(const struct job_line *line)
{
	return line->running   ? 3
	       : line->waiting ? 2
			       : !str_eq(line->state, state_name(COMPLETED));
}

static void fold(struct idmap *arrays, const struct job_line *task)
{
	struct job_line *array = idmap_get(arrays, task->array);

	if (!array) {
		struct job_line first = *task;

		first.id = first.nodes = NULL;
		first.number = task->array;
		idmap_put(arrays, task->array,
			  keep(first, xasprintf("%jd", (intmax_t)task->array)));
		return;
	}
	if (prominence(task) > prominence(array)) {
		str_set(&array->state, task->state);
		str_set(&array->reason, task->reason);
	}
	array->tasks += task->tasks;
	array->waiting += task->waiting;
	array->running += task->running;
	array->start =
		MIN(array->start ?: task->start, task->start ?: array->start);
	array->end = array->waiting || array->running
			     ? 0
			     : MAX(array->end, task->end);
	array->elapsed = MAX(array->elapsed, task->elapsed);
	array->exit_code = MAX(array->exit_code, task->exit_code);
}

static bool is_found(const struct job *j, const char *search)
{
	char *id;
	bool found = strcasestr(job_name(j) ?: "", search);

	if (found || *search < '0' || *search > '9')
		return found;
	id = id_of(j);
	found = str_after(id, search);
	free(id);
	return found;
}

void digest_add(struct digest *d, const struct job *j)
{
	const struct digest_query *q = d->query;

	if ((q->user && !str_eq(q->user, j->user)) ||
	    (q->array && q->array != j->array_id) ||
	    (q->search && !is_found(j, q->search)))
		return;
	if (q->fold && j->array_id) {
		struct job_line task = look(d, j);

		fold(&d->arrays, &task);
	} else if (!q->only_active || !job_is_done(j)) {
		vec_add(&d->jobs, (void *)j);
	}
}

static struct contender contend(void *item, const struct job_line *line,
				const struct member *key)
{
	const void *cell = (const char *)line + key->offset;

	if (key->kind == W_STR)
		return (struct contender){ item, line->number,
					   .text = xstrdup(*(char *const *)cell
								   ?: "") };
	return (struct contender){ item, line->number, *(const int64_t *)cell };
}

static struct contender job_contend(const struct digest *d, struct job *j,
				    const struct member *key)
{
	struct job_line line;

	if (key->offset == AT(number))
		return (struct contender){ j, j->id };
	if (key->offset == AT(id))
		return (struct contender){ j, j->id, .text = id_of(j) };
	line = key->offset == AT(priority) || key->offset == AT(reason) ||
			       key->offset == AT(expected_start)
		       ? look(d, j)
		       : glance(j, d->now);
	return contend(j, &line, key);
}

static int compare(const void *left, const void *right, void *query)
{
	const struct contender *a = left, *b = right;
	int order = !a->text ? CMP(a->key, b->key)
		    : strcmp(a->text, b->text)
			    ? hostname_compare(a->text, b->text)
			    : 0;

	order = order ?: CMP(a->number, b->number);
	return ((const struct digest_query *)query)->descending ? -order
								: order;
}

/* Sorts them, and keeps no more than the query asks for. */
static void thin_out(struct contest *c)
{
	qsort_r(c->all, c->n, sizeof *c->all, compare, (void *)c->query);
	while (c->n > c->query->most) {
		free(c->all[--c->n].text);
		c->full = true;
	}
}

static void enter(struct contest *c, struct contender one)
{
	uint64_t most = c->query->most;

	if (c->full &&
	    (!most || compare(&one, &c->all[most - 1], (void *)c->query) > 0)) {
		free(one.text);
		return;
	}
	c->all[c->n++] = one;
	if (c->n / 2 > most)
		thin_out(c);
}

/* Leaves the winners' items in `items`, in order. */
static void decide(struct contest *c, struct vec *items)
{
	thin_out(c);
	for (items->n = 0; items->n < c->n; items->n++) {
		items->v[items->n] = c->all[items->n].item;
		free(c->all[items->n].text);
	}
	free(c->all);
}

static struct contest contest_for(const struct digest_query *query,
				  const struct vec *items)
{
	return (struct contest){ query, xcalloc(items->n + 1,
						sizeof(struct contender)) };
}

static const struct member *key_of(const struct digest_query *query)
{
	return job_line_member(query->sort) ?: job_line_member("number");
}

/* Most keys rise with a job's id, so the likely winners are entered first. */
void digest_finish(struct digest *d, struct digest_page *page)
{
	const struct member *key = key_of(d->query);
	struct contest contest = contest_for(d->query, &d->jobs);
	uint32_t n = d->jobs.n;

	for (uint32_t i = 0; i < n; i++)
		enter(&contest,
		      job_contend(
			      d,
			      d->jobs.v[d->query->descending ? n - 1 - i : i],
			      key));
	decide(&contest, &d->jobs);
	EACH (const struct job, j, &d->jobs)
		vec_add(&page->lines, keep(look(d, j), id_of(j)));
	page->total += n;
	IDMAP_EACH (struct job_line, array, &d->arrays)
		vec_add(&page->arrays, array);
	vec_free(&d->jobs);
	idmap_free(&d->arrays);
}

/* Tasks that have been forgotten still count towards an array's progress. */
static bool sees_whole_arrays(const struct digest_query *query)
{
	return query->only_active && !query->filter.nodes.n &&
	       !query->filter.partitions.n && !strchr(query->search ?: "", '_');
}

static void merge_arrays(const struct digest_query *query,
			 struct digest_page *page)
{
	struct idmap arrays = { 0 };

	EACH (const struct job_line, part, &page->arrays)
		fold(&arrays, part);
	wire_free_all(job_line_schema, &page->arrays);
	IDMAP_EACH (struct job_line, array, &arrays) {
		if (query->only_active && !array->waiting && !array->running) {
			wire_free(job_line_schema, array);
			continue;
		}
		if (sees_whole_arrays(query))
			array->tasks = MAX(array->tasks, array->array_size);
		vec_add(&page->lines, array);
		page->total++;
	}
	idmap_free(&arrays);
}

void digest_trim(const struct digest_query *query, struct digest_page *page)
{
	const struct member *key = key_of(query);
	struct digest_query whole = *query;
	struct contest contest;

	whole.most = page->lines.n; /* as those that lose have to be freed */
	contest = contest_for(&whole, &page->lines);
	EACH (struct job_line, line, &page->lines)
		enter(&contest, contend(line, line, key));
	decide(&contest, &page->lines);
	while (page->lines.n > query->most)
		wire_free(job_line_schema, page->lines.v[--page->lines.n]);
}

void digest_merge(const struct digest_query *query, struct digest_page *page)
{
	merge_arrays(query, page);
	digest_trim(query, page);
}
