/* Accounting queries. SQL narrows by id, user and time; the same filter as
 * squeue's decides. A page goes on from the last one by serial number.
 */
#include "store/db.h"

enum { PAGE_BYTES = 1 << 20 };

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

	if (states & STATE_BIT(PENDING) && j->submit <= until &&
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

#define IN_WINDOW " (done = 0 OR done >= ?2) AND submit <= ?3"
#define FROM_PAGE "SELECT serial, body FROM jobs WHERE serial >= ?1 AND"

static sqlite3_stmt *select_rows(struct inquiry *q, struct buf *ids)
{
	const struct job_query *query = q->query;
	const struct u32s *uids = &query->filter.uids;
	int64_t from = (int64_t)query->from, until = query->until ?: INT64_MAX;

	if (!query->filter.refs.n)
		return db_query(
			q->db, &q->err,
			FROM_PAGE
			" serial IN (SELECT serial FROM jobs WHERE done = 0 OR done >= ?2) AND submit <= ?3 AND ?4 IN (uid, -1) ORDER BY serial",
			"iiii", from, query->since, until,
			uids->n == 1 ? (int64_t)uids->v[0] : (int64_t)-1);
	EACH (const struct job_ref, ref, &query->filter.refs)
		buf_printf(ids, "%c%u", ids->len ? ',' : '[', ref->id);
	buf_addc(ids, ']');
	return db_query(
		q->db, &q->err,
		FROM_PAGE IN_WINDOW
		" AND serial IN ("
		"SELECT serial FROM json_each(?4) AS ref CROSS JOIN jobs ON jobs.id = ref.value UNION "
		"SELECT serial FROM json_each(?4) AS ref CROSS JOIN jobs ON array_id = ref.value AND array_id != 0) ORDER BY serial",
		"iiis", from, query->since, until, buf_str(ids));
}

static void inquire(void *arg)
{
	struct inquiry *q = arg;
	struct buf ids = { 0 };
	sqlite3_stmt *rows = select_rows(q, &ids);
	int more;

	while ((more = db_next(q->db, rows, &q->err)) > 0) {
		if (q->page.len > PAGE_BYTES) {
			q->rest.next = sqlite3_column_int64(rows, 0);
			break;
		}
		more = add_job(q, rows);
		if (more < 0)
			break;
	}
	sqlite3_reset(rows);
	buf_free(&ids);
	q->failed = more < 0;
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
