/* What the controller reads back for itself. */
#include <pthread.h>

#include "store/db.h"

enum { ROWS_AT_ONCE = 2048 };

static void add_number(sqlite3_stmt *row, struct batch *b)
{
	b->number = sqlite3_column_int64(row, 0);
}

static void add_entry(sqlite3_stmt *row, struct batch *b)
{
	struct entry *entry = NEW(struct entry);

	entry->kind = xstrdup((const char *)sqlite3_column_text(row, 0));
	entry->key = xstrdup((const char *)sqlite3_column_text(row, 1));
	db_column_bytes(row, 2, &entry->body);
	vec_add(&b->entries, entry);
}

static void add_hash(sqlite3_stmt *row, struct batch *b)
{
	struct blob_row *blob = NEW(struct blob_row);

	if (sqlite3_column_bytes(row, 0) == sizeof blob->hash)
		memcpy(&blob->hash, sqlite3_column_blob(row, 0),
		       sizeof blob->hash);
	vec_add(&b->blobs, blob);
}

static void add_job(sqlite3_stmt *row, struct batch *b)
{
	struct job_row *job = NEW(struct job_row);

	job->id = sqlite3_column_int64(row, 0);
	db_column_bytes(row, 1, &job->body);
	vec_add(&b->jobs, job);
}

static void add_step(sqlite3_stmt *row, struct batch *b)
{
	struct step_row *step = NEW(struct step_row);

	db_column_bytes(row, 0, &step->body);
	vec_add(&b->steps, step);
}

typedef void add_fn(sqlite3_stmt *row, struct batch *b);

struct reading {
	struct db *db;
	sqlite3_stmt *query;
	add_fn *add;
	struct batch rows;
	int more; /* as db_next() says */
	struct err err;
};

/* Replaces the rows with the next ones. */
static void *read_rows(void *arg)
{
	struct reading *r = arg;

	wire_clear(batch_schema, &r->rows);
	for (int n = 0; n < ROWS_AT_ONCE &&
			(r->more = db_next(r->db, r->query, &r->err)) > 0;
	     n++)
		r->add(r->query, &r->rows);
	return NULL;
}

/* While one slice is loaded, a thread reads the next. */
static int load_rows(struct reading *r, store_load_fn *load, void *arg,
		     struct err *err)
{
	struct batch slice = { 0 };
	bool last = false;
	int rc = 0;

	read_rows(r);
	while (rc == 0 && r->more >= 0 && !last) {
		struct batch spent = slice;
		pthread_t reader;
		bool ahead;

		slice = r->rows;
		r->rows = spent;
		last = !r->more;
		ahead = !last &&
			pthread_create(&reader, NULL, read_rows, r) == 0;
		rc = load(arg, &slice, err);
		if (ahead)
			pthread_join(reader, NULL);
		else if (!last)
			read_rows(r);
	}
	sqlite3_reset(r->query);
	wire_clear(batch_schema, &slice);
	wire_clear(batch_schema, &r->rows);
	return rc == 0 && r->more < 0 ? err_set(err, "%s", r->err.msg) : rc;
}

int store_load(struct store *s, int64_t horizon, store_load_fn *load, void *arg,
	       struct err *err)
{
	static const struct {
		const char *sql, *types;
		add_fn *add;
	} parts[] = {
		{ "SELECT number FROM last_batch", "", add_number },
		{ "SELECT kind, key, body FROM entries", "", add_entry },
		{ "SELECT hash FROM blobs", "", add_hash },
		{ "SELECT id, body FROM jobs WHERE serial IN (SELECT serial FROM jobs WHERE done = 0 OR done >= ?) ORDER BY serial",
		  "i", add_job },
		{ "SELECT steps.body FROM jobs CROSS JOIN steps USING (serial) WHERE done = 0 AND NOT ended",
		  "", add_step },
	};

	for (size_t i = 0; i < LEN(parts); i++) {
		struct reading r = { &s->loop,
				     db_query(&s->loop, err, parts[i].sql,
					      parts[i].types, horizon),
				     parts[i].add };

		if (!r.query || load_rows(&r, load, arg, err) < 0)
			return -1;
	}
	return 0;
}

int store_read_blob(struct store *s, const struct hash *hash, struct buf *out,
		    struct err *err)
{
	sqlite3_stmt *query =
		db_query(&s->loop, err, "SELECT body FROM blobs WHERE hash = ?",
			 "h", hash);
	int found = db_next(&s->loop, query, err);

	if (found <= 0)
		return found < 0
			       ? -1
			       : err_set(err,
					 "a script or environment is missing from the database");
	db_column_bytes(query, 0, out);
	sqlite3_reset(query);
	return 0;
}

int store_recall(struct store *s, uint32_t id, struct vec *jobs,
		 struct err *err)
{
	sqlite3_stmt *query = db_query(
		&s->loop, err,
		"SELECT body FROM jobs WHERE id = ?1 OR (array_id = ?1 AND array_id != 0)",
		"i", (int64_t)id);
	int more;

	while ((more = db_next(&s->loop, query, err)) > 0) {
		struct job *j = db_column_record(query, 0, job_schema, err);

		if (j && !j->superseded)
			vec_add(jobs, j);
		else
			wire_free(job_schema, j);
	}
	return more;
}
