/* The totals of usage that sreport reads: a row for each span of time and each
 * account, user, wckey and size of job. They are committed with the jobs that
 * they count, and outlast them.
 */
#include "store/db.h"

/* A row that a batch adds to. */
struct increment {
	int64_t span, at;
	struct buf key;
	struct total amounts;
};

static void increment_free(void *arg)
{
	struct increment *inc = arg;

	buf_free(&inc->key);
	wire_clear(total_schema, &inc->amounts);
	free(inc);
}

static void add_part(struct map *increments, const struct stint *stint,
		     int64_t span, int64_t at, struct buf *scratch)
{
	struct total part = stint_total(stint, at, at + span);
	const int64_t place[] = { span, at };
	struct increment *inc;

	buf_cut(scratch, 0);
	buf_add(scratch, place, sizeof place);
	total_key(scratch, &part);
	inc = map_get(increments, scratch->p, scratch->len);
	if (!inc) {
		inc = NEW(struct increment);
		*inc = (struct increment){ span, at };
		buf_add(&inc->key, scratch->p + sizeof place,
			scratch->len - sizeof place);
		map_put(increments, scratch->p, scratch->len, inc);
	}
	total_add(&inc->amounts, &part);
	wire_clear(sums_schema, &part.seconds);
}

static int add_stored(sqlite3_stmt *row, int column, struct total *sum,
		      struct err *err)
{
	const void *bytes = sqlite3_column_blob(row, column);
	struct total part = { 0 };
	int rc = wire_get(total_schema, &part, bytes,
			  sqlite3_column_bytes(row, column), err);

	total_add(sum, &part);
	wire_clear(total_schema, &part);
	return rc;
}

static int put_increment(struct db *db, struct increment *inc, struct buf *body,
			 struct err *err)
{
	sqlite3_stmt *old = db_query(
		db, err,
		"SELECT body FROM totals WHERE span = ? AND at = ? AND key = ?",
		"iib", inc->span, inc->at, &inc->key);
	int rc = db_next(db, old, err);

	if (rc > 0)
		rc = add_stored(old, 0, &inc->amounts, err);
	sqlite3_reset(old);
	if (rc < 0)
		return -1;
	buf_cut(body, 0);
	wire_put(body, total_schema, &inc->amounts);
	return db_run(db, err, "REPLACE INTO totals VALUES (?, ?, ?, ?)",
		      "iibb", inc->span, inc->at, &inc->key, body);
}

int totals_put(struct db *db, const struct vec *stints, struct err *err)
{
	struct map increments = { 0 };
	struct buf scratch = { 0 };
	struct vec all = { 0 };
	int rc = 0;

	EACH (const struct stint, stint, stints) {
		for (size_t i = 0; i < NSPANS; i++) {
			int64_t span = total_spans[i];

			for (int64_t at = stint->from - stint->from % span;
			     at <= MAX(stint->from, stint->to - 1); at += span)
				add_part(&increments, stint, span, at,
					 &scratch);
		}
	}
	map_values(&increments, &all);
	for (uint32_t i = 0; rc == 0 && i < all.n; i++)
		rc = put_increment(db, all.v[i], &scratch, err);
	vec_free(&all);
	buf_free(&scratch);
	map_free(&increments, increment_free);
	return rc;
}

struct census {
	struct db *db;
	struct totals_query *query;
	struct map sums; /* struct total, by the key that is stored */
	struct rollup rollup;
	store_totals_fn *done;
	void *arg;
	bool failed;
	struct err err;
};

static int add_row(struct census *c, sqlite3_stmt *row)
{
	const void *key = sqlite3_column_blob(row, 0) ?: "";
	size_t len = sqlite3_column_bytes(row, 0);
	struct total *sum = map_get(&c->sums, key, len);

	if (!sum) {
		sum = wire_new(total_schema, key, len, &c->err);
		if (!sum)
			return -1;
		map_put(&c->sums, key, len, sum);
	}
	return add_stored(row, 1, sum, &c->err);
}

/* Reads the whole spans of this length that lie within, and the edges in
 * shorter ones. */
static int read_range(struct census *c, size_t level, int64_t from, int64_t to)
{
	int64_t span = total_spans[level];
	int64_t first = DIV_UP(from, span) * span, last = to - to % span;
	sqlite3_stmt *rows;
	int more;

	if (first >= last)
		return level && from < to ? read_range(c, level - 1, from, to)
					  : 0;
	rows = db_query(
		c->db, &c->err,
		"SELECT key, body FROM totals WHERE span = ? AND at >= ? AND at < ?",
		"iii", span, first, last);
	while ((more = db_next(c->db, rows, &c->err)) > 0 &&
	       (more = add_row(c, rows)) == 0)
		continue;
	sqlite3_reset(rows);
	if (more < 0 || !level)
		return more;
	return read_range(c, level - 1, from, first)
		       ?: read_range(c, level - 1, last, to);
}

static void count(void *arg)
{
	struct census *c = arg;
	struct vec sums = { 0 };
	struct err ignored;

	c->failed = db_run(c->db, &c->err, "BEGIN", "") < 0 ||
		    read_range(c, NSPANS - 1, c->query->from, c->query->to) < 0;
	db_run(c->db, &ignored, "ROLLBACK", "");
	map_values(&c->sums, &sums);
	EACH (const struct total, sum, &sums)
		rollup_add(&c->rollup, c->query, sum);
	wire_free_all(total_schema, &sums);
	map_free(&c->sums, NULL);
}

static void counted(void *arg)
{
	struct census *c = arg;
	struct totals left;

	c->done(c->arg, c->query, &c->rollup, c->failed ? &c->err : NULL);
	left = rollup_take(&c->rollup);
	wire_clear(totals_schema, &left);
	wire_free(totals_query_schema, c->query);
	free(c);
}

void store_totals(struct store *s, struct totals_query *query,
		  store_totals_fn *done, void *arg)
{
	struct census *c = NEW(struct census);

	*c = (struct census){ &s->reader, query, .done = done, .arg = arg };
	worker_add(s->querier, count, counted, c);
}
