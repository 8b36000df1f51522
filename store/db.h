/* store/db.h - one thread's connection to the database. */
#pragma once

#include <sqlite3.h>

#include "core/base/map.h"
#include "core/os/worker.h"
#include "store/store.h"

struct db {
	sqlite3 *handle;
	int log_pages; /* after its last commit */
	struct map statements; /* by the address of their text */
};

struct store {
	struct db writer, loop, reader;
	struct worker *committer, *querier;
	struct mirror *mirror; /* NULL without a twin */
};

int db_open(struct db *db, const char *path, bool writes, struct err *err);
void db_close(struct db *db);
/* Writes a private copy, which takes its name only once it is whole and synced.
 */
int db_copy(struct db *db, const char *path, struct err *err);
int db_replace(struct db *db, const char *copy,
	       struct err *err); /* its contents */
int db_commit(struct db *db, const struct batch *b, struct err *err);
int db_fail(const struct db *db, struct err *err);

/* Prepares `sql`, which must be a constant, once, and binds a value for each
 * letter of `types`: i is an int64_t, s a string, b a struct buf * and h a
 * struct hash *. They must outlast the statement's use. NULL on failure. */
sqlite3_stmt *db_query(struct db *db, struct err *err, const char *sql,
		       const char *types, ...);
/* 1 for a row, 0 at the end, -1 on failure. Accepts NULL. Whoever stops before
 * the end calls sqlite3_reset(). */
int db_next(struct db *db, sqlite3_stmt *statement, struct err *err);
/* A statement that returns no rows. */
#define db_run(db, err, ...) db_next(db, db_query(db, err, __VA_ARGS__), err)
void db_column_bytes(sqlite3_stmt *statement, int column, struct buf *out);
void *db_column_record(sqlite3_stmt *statement, int column, schema_fn *schema,
		       struct err *err);

/* totals.c: adds a batch's stints. */
int totals_put(struct db *db, const struct vec *stints, struct err *err);

/* Refuses a format that this release does not know. */
int schema_check(struct db *db, struct err *err);
/* Brings the tables up to this release's version. */
int schema_migrate(struct db *db, struct err *err);
int schema_migrate_by(struct db *db, const char *const *steps, size_t n,
		      struct err *err);
