/* Listings of jobs: filtered, with arrays folded, sorted and paged. */
#include "core/text/hostlist.h"
#include "core/text/quantity.h"
#include "web/api.h"

enum { ROWS_DEFAULT = 100, HOURS_DEFAULT = 24, HOURS_MAX = 24 * 366 };

/* These two make up JOB_SHAPE. */
#define TEXTS(F) \
	F(id) \
	F(name) \
	F(user) \
	F(account) \
	F(partition) \
	F(state) \
	F(reason) \
	F(nodes)
#define NUMBERS(F) \
	F(number) \
	F(array) \
	F(cpus) \
	F(memory_mb) \
	F(priority) \
	F(submit) \
	F(start) \
	F(end) \
	F(elapsed) \
	F(time_limit) \
	F(exit_code) \
	F(tasks) \
	F(waiting) \
	F(running)

/* What is kept of a job, or of an array, while a listing is sorted. */
struct row {
#define F(name) char *name;
	TEXTS(F)
#undef F
#define F(name) int64_t name;
	NUMBERS(F)
#undef F
};

static const struct cell {
	const char *name;
	size_t offset;
	bool text;
} cells[] = {
#define F(name) { #name, offsetof(struct row, name), true },
	TEXTS(F)
#undef F
#define F(name) { #name, offsetof(struct row, name), false },
		NUMBERS(F)
#undef F
};

#define CELL(type, row, cell) \
	(*(type const *)((const char *)(row) + (cell)->offset))

struct listing {
	int64_t now;
	const char *search, *user;
	uint64_t array, fold, offset, limit;
	const struct cell *key;
	bool descending;
	struct vec rows;
	struct idmap arrays; /* their rows */
};

static struct row *row_new(const struct job *j, int64_t now)
{
	struct row *row = NEW(struct row);
	uint32_t tasks = job_task_count(j), minutes = j->spec->time_limit;
	struct buf id = { 0 };

	job_print_id(&id, j);
	*row = (struct row){
		.id = buf_take(&id),
		.name = xstrdup(j->spec->name),
		.user = xstrdup(j->user),
		.account = xstrdup(j->spec->account),
		.partition = xstrdup(job_partition(j)),
		.state = xstrdup(state_name(job_shown_state(j))),
		.reason = j->reason ? xstrdup(reason_name(j->reason)) : NULL,
		.nodes = xstrdup(j->node_list),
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
	};
	return row;
}

static void row_free(struct row *row)
{
#define F(name) free(row->name);
	TEXTS(F)
#undef F
	free(row);
}

static void row_write(struct json *w, const char *key, const struct row *row)
{
	json_open(w, key, '{');
	for (const struct cell *c = cells; c < cells + LEN(cells); c++)
		if (c->text)
			json_text(w, c->name, CELL(char *, row, c));
		else
			json_number(w, c->name, CELL(int64_t, row, c));
	json_close(w, '}');
}

void job_write(struct exchange *x, const char *key, const struct job *j)
{
	struct row *row = row_new(j, x->style.now);

	row_write(&x->json, key, row);
	row_free(row);
}

/* An array shows the state of the task that most deserves a look. */
static int prominence(const struct row *row)
{
	return row->running   ? 3
	       : row->waiting ? 2
			      : !str_eq(row->state, state_name(COMPLETED));
}

static void row_fold(struct row *array, const struct row *task)
{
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

static bool is_wanted(const struct listing *l, const struct row *row)
{
	return (!l->user || str_eq(l->user, row->user)) &&
	       (!l->array || (int64_t)l->array == row->array) &&
	       (!l->search || str_after(row->id, l->search) ||
		strcasestr(row->name ?: "", l->search));
}

static void collect(const struct job *j, const struct job_page *page UNUSED,
		    void *arg)
{
	struct listing *l = arg;
	struct row *row = row_new(j, l->now),
		   *array = j->array_id ? idmap_get(&l->arrays, j->array_id)
					: NULL;
	bool wanted = is_wanted(l, row);

	if (wanted && array)
		row_fold(array, row);
	if (!wanted || array) {
		row_free(row);
		return;
	}
	if (j->array_id && l->fold) {
		free(row->id);
		row->id = xasprintf("%u", j->array_id);
		row->number = j->array_id;
		str_set(&row->nodes, NULL);
		idmap_put(&l->arrays, j->array_id, row);
	}
	vec_add(&l->rows, row);
}

static int row_compare(const void *a, const void *b, void *arg)
{
	const struct listing *l = arg;
	const struct cell *c = l->key;
	int order = c->text ? hostname_compare(CELL(char *, a, c) ?: "",
					       CELL(char *, b, c) ?: "")
			    : CMP(CELL(int64_t, a, c), CELL(int64_t, b, c));

	order = order
			?: CMP(((const struct row *)a)->number,
			       ((const struct row *)b)->number);
	return l->descending ? -order : order;
}

int jobs_visit(struct exchange *x, enum msg_type source, struct job_query query,
	       job_visitor *visit, void *arg, struct err *err)
{
	do {
		struct job_page *page = x->cluster->call(source, &query, err);

		if (!page)
			return -1;
		EACH (const struct job, j, &page->jobs)
			visit(j, page, arg);
		query.from = page->next;
		query.last = page->last;
		wire_free(job_page_schema, page);
	} while (query.from);
	return 0;
}

static int read_listing(struct exchange *x, struct listing *l,
			struct filter *filter, struct err *err)
{
	const char *sort = param(x, "sort") ?: "-number",
		   *state = param(x, "state");

	l->descending = *sort == '-';
	for (const struct cell *c = cells; c < cells + LEN(cells); c++)
		if (str_eq(c->name, sort + l->descending))
			l->key = c;
	if (!l->key)
		return refuse_field(x, "sort", err,
				    "jobs have no member %s to sort by",
				    sort + l->descending);
	if (state && !state_parse(state))
		return refuse_field(x, "state", err, "there is no state %s",
				    state);
	if (state)
		filter->states = STATE_BIT(state_parse(state));
	strs_split(&filter->partitions, param(x, "partition"), ",");
	if (param_number(x, "array", UINT32_MAX, &l->array, err) < 0)
		return -1;
	l->fold = !l->array;
	return param_number(x, "fold", 1, &l->fold, err) ?: param_number(x, "offset", UINT32_MAX, &l->offset, err) ?: param_number(x, "limit", ROWS_MAX, &l->limit, err);
}

static void write_listing(struct json *w, struct listing *l, bool only_active)
{
	uint64_t total = 0;

	vec_sort(&l->rows, row_compare, l);
	json_number(w, "now", l->now);
	json_open(w, "jobs", '[');
	EACH (const struct row, row, &l->rows) {
		if (only_active && !row->waiting && !row->running)
			continue;
		if (total >= l->offset && total < l->offset + l->limit)
			row_write(w, NULL, row);
		total++;
	}
	json_close(w, ']');
	json_number(w, "total", (int64_t)total);
}

static int list(struct exchange *x, enum msg_type source,
		struct job_query query, struct err *err)
{
	struct listing l = { x->style.now, param(x, "search"), param(x, "user"),
			     .limit = ROWS_DEFAULT };
	int rc = read_listing(x, &l, &query.filter, err)
			 ?: jobs_visit(x, source, query, collect, &l, err);

	if (rc == 0)
		write_listing(&x->json, &l,
			      source == MSG_LIST_JOBS && !l.array &&
				      !param(x, "state"));
	EACH (struct row, row, &l.rows)
		row_free(row);
	vec_free(&l.rows);
	idmap_free(&l.arrays);
	strs_free(&query.filter.partitions);
	return rc;
}

/* Ended tasks are read too, as they count towards their arrays' progress. */
int get_queue(struct exchange *x, struct err *err)
{
	return list(x, MSG_LIST_JOBS,
		    (struct job_query){ .filter.states = STATES_ALL,
					.visible = true },
		    err);
}

int get_history(struct exchange *x, struct err *err)
{
	uint64_t hours = HOURS_DEFAULT;

	if (param_number(x, "hours", HOURS_MAX, &hours, err) < 0)
		return -1;
	return list(x, MSG_HISTORY,
		    (struct job_query){
			    .filter.states = STATES_ALL & ~STATES_ACTIVE,
			    .since = x->style.now - (int64_t)hours * 3600 },
		    err);
}
