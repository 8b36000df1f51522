/* Listings of jobs: filtered, with arrays folded, sorted and paged. */
#include "core/os/user.h"
#include "core/text/hostlist.h"
#include "web/api.h"

enum { ROWS_DEFAULT = 100, HOURS_DEFAULT = 24, HOURS_MAX = 24 * 366 };

void line_write(struct json *w, const char *key, const struct job_line *line)
{
	const struct schema *s = job_line_schema();

	json_open(w, key, '{');
	for (const struct member *m = s->members; m < s->members + s->n; m++) {
		const void *cell = (const char *)line + m->offset;

		if (m->kind == W_STR)
			json_text(w, m->name, *(char *const *)cell);
		else
			json_number(w, m->name, *(const int64_t *)cell);
	}
	json_close(w, '}');
}

int jobs_visit(struct exchange *x, enum msg_type source, struct job_query query,
	       job_visitor *visit, void *arg, struct err *err)
{
	do {
		struct job_page *page = x->cluster->call(source, &query, err);

		if (!page)
			return -1;
		visit(page, arg);
		query.from = page->next;
		query.last = page->last;
		wire_free(job_page_schema, page);
	} while (query.from);
	return 0;
}

static void move_all(struct vec *to, struct vec *from)
{
	EACH (void, item, from)
		vec_add(to, item);
	vec_free(from);
}

int queue_digest(struct exchange *x, struct digest_query query,
		 struct digest_page *all, struct err *err)
{
	do {
		struct digest_page *page =
			x->cluster->call(MSG_DIGEST_JOBS, &query, err);

		if (!page)
			return -1;
		move_all(&all->lines, &page->lines);
		move_all(&all->arrays, &page->arrays);
		all->total += page->total;
		query.from = page->next;
		wire_free(digest_page_schema, page);
	} while (query.from);
	digest_merge(&query, all);
	return 0;
}

struct past {
	struct digest digest;
	struct digest_page *all;
};

static void digest_past(const struct job_page *page, void *arg)
{
	struct past *past = arg;

	EACH (const struct job, j, &page->jobs)
		digest_add(&past->digest, j);
	digest_finish(&past->digest, past->all);
	if (past->all->lines.n / 2 > past->digest.query->most)
		digest_trim(past->digest.query, past->all);
}

/* The store has indices of users and arrays, which a filter puts to use. */
static int history_digest(struct exchange *x, struct digest_query query,
			  struct digest_page *all, struct err *err)
{
	struct past past = { { &query, x->style.now }, all };
	struct job_query jobs = { query.filter };
	struct job_ref array = { query.array };
	void *refs[] = { &array };
	uint64_t hours = HOURS_DEFAULT;
	uint32_t uid;

	if (param_number(x, "hours", HOURS_MAX, &hours, err) < 0)
		return -1;
	jobs.only_done = !(query.filter.states & STATES_ACTIVE);
	jobs.since = x->style.now - (int64_t)hours * HOUR;
	jobs.filter.states = query.filter.states ?: STATES_ALL & ~STATES_ACTIVE;
	if (query.user && user_parse(query.user, &uid, err) == 0)
		jobs.filter.uids = (struct u32s){ &uid, 1 };
	if (query.array)
		jobs.filter.refs = (struct vec){ refs, 1 };
	if (jobs_visit(x, MSG_HISTORY, jobs, digest_past, &past, err) < 0)
		return -1;
	digest_merge(&query, all);
	return 0;
}

static int read_filter(struct exchange *x, struct filter *filter,
		       struct err *err)
{
	const char *state = param(x, "state");

	if (state && !state_parse(state))
		return refuse_field(x, "state", err, "there is no state %s",
				    state);
	if (state)
		filter->states = STATE_BIT(state_parse(state));
	strs_split(&filter->partitions, param(x, "partition"), ",");
	strs_split(&filter->accounts, param(x, "account"), ",");
	if (param(x, "nodes") &&
	    hostlist_expand(param(x, "nodes"), &filter->nodes, err) < 0) {
		str_set(&x->field, "nodes");
		return -1;
	}
	return 0;
}

static int read_query(struct exchange *x, struct digest_query *query,
		      uint64_t *offset, struct err *err)
{
	const char *sort = param(x, "sort") ?: "-number";
	uint64_t array = 0, limit = ROWS_DEFAULT, fold;

	query->descending = *sort == '-';
	query->sort = xstrdup(sort + query->descending);
	if (!job_line_member(query->sort))
		return refuse_field(x, "sort", err,
				    "jobs have no member %s to sort by",
				    query->sort);
	if (param_number(x, "array", UINT32_MAX, &array, err) < 0)
		return -1;
	fold = !array;
	if (param_number(x, "fold", 1, &fold, err) < 0 ||
	    param_number(x, "offset", UINT32_MAX, offset, err) < 0 ||
	    param_number(x, "limit", ROWS_MAX, &limit, err) < 0)
		return -1;
	query->search = xstrdup(param(x, "search"));
	query->user = xstrdup(param(x, "user"));
	query->array = array;
	query->fold = fold;
	query->most = *offset + limit;
	return read_filter(x, &query->filter, err);
}

static int list(struct exchange *x, bool past, struct err *err)
{
	struct digest_query query = { 0 };
	struct digest_page all = { 0 };
	uint64_t offset = 0;
	int rc = read_query(x, &query, &offset, err);

	query.only_active = !past && !query.array && !query.filter.states;
	rc = rc ?: (past ? history_digest : queue_digest)(x, query, &all, err);
	json_number(&x->json, "now", x->style.now);
	json_open(&x->json, "jobs", '[');
	for (uint64_t i = offset; i < all.lines.n; i++)
		line_write(&x->json, NULL, all.lines.v[i]);
	json_close(&x->json, ']');
	json_number(&x->json, "total", (int64_t)all.total);
	wire_clear(digest_page_schema, &all);
	wire_clear(digest_query_schema, &query);
	return rc;
}

int get_queue(struct exchange *x, struct err *err)
{
	return list(x, false, err);
}

int get_history(struct exchange *x, struct err *err)
{
	return list(x, true, err);
}
