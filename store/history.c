/* Accounting queries. An index narrows by id, user and time; the same filter as
 * squeue's decides.
 *
 * The first page reads the index, and fetches the rows that it names. If they
 * are more than a page, the later ones walk the table from there to the last
 * of them, so that no page reads the index again.
 */
#include "store/db.h"

enum { PAGE_BYTES = 1 << 20, PAGE_ROWS = 20000 };

struct inquiry {
	struct db *db;
	struct job_query *query;
	struct job_page rest;
	struct buf page;
	store_page_fn *done;
	void *arg;
	bool failed;
	struct err err;
};

/* Whether the job was in one of the states at some time in the window. */
static bool in_state_during(const struct job *j, uint32_t states, int64_t since,
			    int64_t until)
{
	int64_t waited_until = j->start ?: j->end ?: INT64_MAX;

	if (states & STATE_BIT(PENDING) && j->eligible &&
	    j->eligible <= until &&
	    (waited_until > since || j->state == PENDING))
		return true;
	if (states & STATE_BIT(RUNNING) && j->start && j->start <= until &&
	    (!j->end || j->end > since))
		return true;
	return j->state > RUNNING && states & STATE_BIT(j->state) &&
	       (!j->end || (j->end >= since && j->end <= until));
}

static bool wanted(const struct job_query *query, const struct job *j)
{
	struct filter filter = query->filter;

	filter.states = 0;
	if (!j->spec || (j->superseded && !query->duplicates) ||
	    !filter_matches(&filter, j))
		return false;
	/* A job that could not have started yet is only shown by its id. */
	if (!j->start && !filter.refs.n &&
	    (!j->eligible || j->eligible > (query->until ?: INT64_MAX)))
		return false;
	return !query->filter.states ||
	       in_state_during(j, query->filter.states, query->since,
			       query->until ?: INT64_MAX);
}

static int add_steps(struct inquiry *q, const struct job *j)
{
	sqlite3_stmt *rows = db_query(
		q->db, &q->err,
		"SELECT body FROM steps WHERE serial = ? ORDER BY id < ?, id",
		"ii", (int64_t)j->serial, (int64_t)STEP_FIRST_SPECIAL);
	uint32_t count = 0;
	int more;

	while ((more = db_next(q->db, rows, &q->err)) > 0) {
		struct step *step = db_column_record(rows, 0, step_schema,
						     &q->err),
			    shown;

		if (!step) {
			sqlite3_reset(rows);
			return -1;
		}
		shown = *step;
		step_redact(&shown);
		if (q->query->profiles && ++count >= q->query->profiles) {
			shown.profile_left_out =
				q->page.len > MESSAGE_MAX / 2 &&
				count > q->query->profiles;
			if (!shown.profile_left_out)
				shown.profile = step->profile;
		}
		wire_put_member(&q->page, PAGE_STEPS, step_schema, &shown);
		wire_free(step_schema, step);
	}
	return more;
}

static int add_job(struct inquiry *q, sqlite3_stmt *row)
{
	struct job *j = db_column_record(row, 1, job_schema, &q->err);
	int rc = j ? 0 : -1;

	if (j && wanted(q->query, j)) {
		job_redact(j);
		wire_put_member(&q->page, PAGE_JOBS, job_schema, j);
		if (q->query->steps)
			rc = add_steps(q, j);
	}
	wire_free(job_schema, j);
	return rc;
}

/* In all of these, ?1 and ?2 are the window, ?3 is a JSON array, and ?4 leaves
 * out the jobs that are not done. */
#define EACH_OF(key, index, rest) \
	"SELECT serial FROM json_each(?3) AS it CROSS JOIN jobs INDEXED BY " index \
	" ON jobs." key " = it.value WHERE submit <= ?2 AND " rest

static const char by_ids[] =
	EACH_OF("id", "jobs_by_id", "(done = 0 AND NOT ?4 OR done >= max(?1, 1))") " UNION " EACH_OF(
		"array_id", "jobs_by_array",
		"array_id != 0 AND (done = 0 AND NOT ?4 OR done >= max(?1, 1))");
static const char by_users[] = EACH_OF(
	"uid", "jobs_by_user",
	"done = 0 AND NOT ?4") " UNION ALL " EACH_OF("uid", "jobs_by_user",
						     "done >= max(?1, 1)");
static const char by_time[] =
	"SELECT serial FROM jobs WHERE done = 0 AND NOT ?4 AND submit <= ?2 UNION ALL "
	"SELECT serial FROM jobs WHERE done >= max(?1, 1) AND submit <= ?2 AND ?3 NOT NULL";

static int64_t until_of(const struct job_query *query)
{
	return query->until ?: INT64_MAX;
}

static void list_keys(struct buf *out, const struct filter *filter)
{
	struct idmap keys = { 0 };

	EACH (const struct job_ref, ref, &filter->refs)
		idmap_put(&keys, ref->id, out);
	for (uint32_t i = 0; !filter->refs.n && i < filter->uids.n; i++)
		idmap_put(&keys, filter->uids.v[i], out);
	buf_addc(out, '[');
	for (uint64_t key = 0; idmap_next(&keys, &key); key++)
		buf_printf(out, "%s%ju", out->len > 1 ? "," : "",
			   (uintmax_t)key);
	buf_addc(out, ']');
	idmap_free(&keys);
}

/* Leaves the span of the serial numbers in the page's `next` and `last`, and up
 * to one more than PAGE_ROWS of them in `serials`. */
static int read_index(struct inquiry *q, struct buf *serials)
{
	const struct filter *filter = &q->query->filter;
	struct buf keys = { 0 };
	sqlite3_stmt *rows;
	int more;

	list_keys(&keys, filter);
	rows = db_query(q->db, &q->err,
			filter->refs.n	 ? by_ids
			: filter->uids.n ? by_users
					 : by_time,
			"iisi", q->query->since, until_of(q->query), keys.p,
			(int64_t)q->query->only_done);
	while ((more = db_next(q->db, rows, &q->err)) > 0) {
		uint64_t serial = sqlite3_column_int64(rows, 0);

		q->rest.next = MIN(q->rest.next ?: serial, serial);
		q->rest.last = MAX(q->rest.last, serial);
		if (serials->len <= PAGE_ROWS * sizeof serial)
			buf_add(serials, &serial, sizeof serial);
	}
	buf_free(&keys);
	return more;
}

/* Adds rows from `next` on, and leaves there the first that is still to come.
 */
static int read_rows(struct inquiry *q, uint64_t last)
{
	const struct u32s *uids = &q->query->filter.uids;
	sqlite3_stmt *rows = db_query(
		q->db, &q->err,
		"SELECT serial, body FROM jobs NOT INDEXED WHERE serial BETWEEN ? AND ? AND (done = 0 AND NOT ? OR done >= max(?, 1)) AND submit <= ? AND ? IN (uid, -1) ORDER BY serial",
		"iiiiii", (int64_t)q->rest.next, (int64_t)last,
		(int64_t)q->query->only_done, q->query->since,
		until_of(q->query),
		uids->n == 1 ? (int64_t)uids->v[0] : (int64_t)-1);
	int more;

	q->rest.next = 0;
	for (int seen = 0; (more = db_next(q->db, rows, &q->err)) > 0; seen++) {
		if (seen == PAGE_ROWS || q->page.len > PAGE_BYTES) {
			q->rest.next = sqlite3_column_int64(rows, 0);
			break;
		}
		more = add_job(q, rows);
		if (more < 0)
			break;
	}
	sqlite3_reset(rows);
	return MIN(more, 0);
}

static int compare_serials(const void *a, const void *b)
{
	return CMP(*(const uint64_t *)a, *(const uint64_t *)b);
}

static int first_page(struct inquiry *q)
{
	struct buf found = { 0 };
	int rc = read_index(q, &found);
	uint64_t *serials = (uint64_t *)found.p;
	size_t n = found.len / sizeof *serials;

	if (rc == 0 && n > PAGE_ROWS) {
		rc = read_rows(q, q->rest.last);
	} else if (rc == 0 && n) {
		qsort(serials, n, sizeof *serials, compare_serials);
		q->rest.next = 0;
		for (size_t i = 0; rc == 0 && !q->rest.next && i < n; i++) {
			q->rest.next = serials[i];
			rc = read_rows(q, serials[i]);
		}
	}
	buf_free(&found);
	return rc;
}

/* One transaction, so that a page costs one lock and sees one state. */
static void inquire(void *arg)
{
	struct inquiry *q = arg;
	struct err ignored;

	q->rest.next = q->query->from;
	q->rest.last = q->query->last;
	q->failed = db_run(q->db, &q->err, "BEGIN", "") < 0 ||
		    (q->rest.next ? read_rows(q, q->rest.last ?: INT64_MAX)
				  : first_page(q)) < 0;
	db_run(q->db, &ignored, "ROLLBACK", "");
	wire_put(&q->page, job_page_schema, &q->rest);
}

static void answered(void *arg)
{
	struct inquiry *q = arg;

	q->done(q->arg, &q->page, q->failed ? &q->err : NULL);
	wire_free(job_query_schema, q->query);
	wire_clear(job_page_schema, &q->rest);
	buf_free(&q->page);
	free(q);
}

void store_history(struct store *s, struct job_query *query,
		   const char *cluster, store_page_fn *done, void *arg)
{
	struct inquiry *q = NEW(struct inquiry);

	*q = (struct inquiry){ .db = &s->reader,
			       .query = query,
			       .rest.cluster = xstrdup(cluster),
			       .done = done,
			       .arg = arg };
	worker_add(s->querier, inquire, answered, q);
}
