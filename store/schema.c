/* The tables, as the steps that lead to them.
 *
 * PRAGMA user_version counts the steps that a file has had. A step that has
 * been released never changes: add one. A new member of a record, or a new
 * kind of entry, needs none, since bodies are tagged (core/base/wire.h).
 */
#include "store/db.h"

static const char *const migrations[] = {
	/* 1 */
	"CREATE TABLE jobs ("
	"  serial INTEGER PRIMARY KEY,"
	"  id INTEGER NOT NULL,"
	"  array_id INTEGER NOT NULL,"
	"  uid INTEGER NOT NULL,"
	"  submit INTEGER NOT NULL,"
	"  done INTEGER NOT NULL,"
	"  body BLOB NOT NULL);"
	"CREATE INDEX jobs_by_id ON jobs (id);"
	"CREATE INDEX jobs_by_array ON jobs (array_id) WHERE array_id != 0;"
	"CREATE INDEX jobs_by_done ON jobs (done, submit);"
	"CREATE INDEX jobs_by_user ON jobs (uid, done, submit);"
	"CREATE TABLE steps ("
	"  serial INTEGER NOT NULL,"
	"  id INTEGER NOT NULL,"
	"  ended INTEGER NOT NULL,"
	"  body BLOB NOT NULL,"
	"  PRIMARY KEY (serial, id)) WITHOUT ROWID;"
	"CREATE TABLE entries ("
	"  kind TEXT NOT NULL,"
	"  key TEXT NOT NULL,"
	"  body BLOB NOT NULL,"
	"  PRIMARY KEY (kind, key)) WITHOUT ROWID;"
	"CREATE TABLE blobs (hash BLOB PRIMARY KEY, body BLOB NOT NULL);"
	"CREATE TABLE totals ("
	"  span INTEGER NOT NULL,"
	"  at INTEGER NOT NULL,"
	"  key BLOB NOT NULL,"
	"  body BLOB NOT NULL,"
	"  PRIMARY KEY (span, at, key)) WITHOUT ROWID;"
	"CREATE TABLE last_batch (number INTEGER NOT NULL);"
	"INSERT INTO last_batch VALUES (0);",
};

static int take_step(struct db *db, const char *step, size_t version,
		     struct err *err)
{
	char *sql = xasprintf("BEGIN; %s PRAGMA user_version = %zu; COMMIT",
			      step, version);
	int rc = sqlite3_exec(db->handle, sql, NULL, NULL, NULL) == SQLITE_OK
			 ? 0
			 : db_fail(db, err);

	if (rc < 0)
		sqlite3_exec(db->handle, "ROLLBACK", NULL, NULL, NULL);
	free(sql);
	return rc;
}

/* The release that wrote the file can go back to this copy. */
static int keep_copy(struct db *db, size_t version, struct err *err)
{
	char *path =
		xasprintf("%s.format-%zu",
			  sqlite3_db_filename(db->handle, "main"), version);
	int rc = db_copy(db, path, err);

	free(path);
	return rc < 0 ? err_wrap(err,
				 "no copy could be made before the upgrade")
		      : 0;
}

/* The file's format, of which we know the first n; else -1. */
static int read_format(struct db *db, size_t n, struct err *err)
{
	sqlite3_stmt *query = db_query(db, err, "PRAGMA user_version", "");
	size_t version;

	if (db_next(db, query, err) <= 0)
		return -1;
	version = sqlite3_column_int(query, 0);
	sqlite3_reset(query);
	if (version > n)
		return err_set(
			err,
			"%s has format %zu, and this release knows up to %zu; use a newer sluice",
			sqlite3_db_filename(db->handle, "main"), version, n);
	return (int)version;
}

int schema_check(struct db *db, struct err *err)
{
	return read_format(db, LEN(migrations), err) < 0 ? -1 : 0;
}

int schema_migrate_by(struct db *db, const char *const *steps, size_t n,
		      struct err *err)
{
	int format = read_format(db, n, err);
	size_t version = format;

	if (format < 0)
		return -1;
	if (version && version < n && keep_copy(db, version, err) < 0)
		return -1;
	for (; version < n; version++)
		if (take_step(db, steps[version], version + 1, err) < 0)
			return -1;
	return 0;
}

int schema_migrate(struct db *db, struct err *err)
{
	return schema_migrate_by(db, migrations, LEN(migrations), err);
}
