#include "store/db.h"

#include <fcntl.h>
#include <stdarg.h>
#include <unistd.h>

#include "core/os/file.h"

enum { BUSY_MS = 10000 };
/* The longest log and then the largest job must fit in STORE_LOG_BYTES. */
enum { LOG_PAGES_LEAST = 1000, LOG_PAGES_MOST = 1900, LOG_COMMITS = 32 };

int db_fail(const struct db *db, struct err *err)
{
	return err_set(err, "%s: %s",
		       sqlite3_db_filename(db->handle, "main")
			       ?: "the database",
		       sqlite3_errmsg(db->handle));
}

/* A checkpoint copies each page of the log once, however often it was written.
 * So large commits, which mostly write the same pages, get a longer log. */
static int checkpoint_if_due(void *arg, sqlite3 *handle, const char *name,
			     int pages)
{
	struct db *db = arg;
	int added = pages > db->log_pages ? pages - db->log_pages : pages;

	db->log_pages = pages;
	if (pages >= LOG_PAGES_MOST ||
	    (pages >= LOG_PAGES_LEAST && pages / LOG_COMMITS >= added))
		sqlite3_wal_checkpoint(handle, name);
	return SQLITE_OK;
}

int db_open(struct db *db, const char *path, bool writes, struct err *err)
{
	const char *pragmas =
		writes ? "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = FAST"
		       : "PRAGMA query_only = ON";

	if (sqlite3_open_v2(path, &db->handle,
			    SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX,
			    NULL) != SQLITE_OK)
		return err_set(err, "cannot open %s: %s", path,
			       sqlite3_errmsg(db->handle));
	sqlite3_busy_timeout(db->handle, BUSY_MS);
	sqlite3_wal_hook(db->handle, checkpoint_if_due, db);
	return sqlite3_exec(db->handle, pragmas, NULL, NULL, NULL) == SQLITE_OK
		       ? 0
		       : db_fail(db, err);
}

static void finalize(void *statement)
{
	sqlite3_finalize(statement);
}

void db_close(struct db *db)
{
	map_free(&db->statements, finalize);
	sqlite3_close(db->handle);
}

sqlite3_stmt *db_query(struct db *db, struct err *err, const char *sql,
		       const char *types, ...)
{
	sqlite3_stmt *statement = map_get(&db->statements, VAR_KEY(sql));
	const struct buf *bytes;
	va_list args;

	if (!statement) {
		if (sqlite3_prepare_v3(db->handle, sql, -1,
				       SQLITE_PREPARE_PERSISTENT, &statement,
				       NULL) != SQLITE_OK) {
			db_fail(db, err);
			return NULL;
		}
		map_put(&db->statements, VAR_KEY(sql), statement);
	}
	va_start(args, types);
	for (int i = 1; *types; i++, types++) {
		if (*types == 'i') {
			sqlite3_bind_int64(statement, i, va_arg(args, int64_t));
		} else if (*types == 's') {
			sqlite3_bind_text(statement, i,
					  va_arg(args, const char *), -1,
					  SQLITE_STATIC);
		} else if (*types == 'h') {
			sqlite3_bind_blob(statement, i,
					  va_arg(args, const struct hash *),
					  sizeof(struct hash), SQLITE_STATIC);
		} else {
			bytes = va_arg(args, const struct buf *);
			sqlite3_bind_blob(statement, i, buf_str(bytes),
					  (int)bytes->len, SQLITE_STATIC);
		}
	}
	va_end(args);
	return statement;
}

int db_next(struct db *db, sqlite3_stmt *statement, struct err *err)
{
	int rc;

	if (!statement)
		return -1;
	rc = sqlite3_step(statement);
	if (rc == SQLITE_ROW)
		return 1;
	rc = rc == SQLITE_DONE ? 0 : db_fail(db, err);
	sqlite3_reset(statement);
	return rc;
}

void db_column_bytes(sqlite3_stmt *statement, int column, struct buf *out)
{
	const void *bytes = sqlite3_column_blob(statement, column);

	buf_add(out, bytes, sqlite3_column_bytes(statement, column));
}

void *db_column_record(sqlite3_stmt *statement, int column, schema_fn *schema,
		       struct err *err)
{
	const void *bytes = sqlite3_column_blob(statement, column);

	return wire_new(schema, bytes, sqlite3_column_bytes(statement, column),
			err);
}

/* SQLITE_DONE on success. */
static int transfer(sqlite3 *from, sqlite3 *to)
{
	sqlite3_backup *backup = sqlite3_backup_init(to, "main", from, "main");
	int rc = backup ? sqlite3_backup_step(backup, -1) : SQLITE_ERROR;

	sqlite3_backup_finish(backup);
	return rc;
}

int db_replace(struct db *db, const char *copy, struct err *err)
{
	sqlite3 *from = NULL;
	int rc = sqlite3_open_v2(copy, &from, SQLITE_OPEN_READONLY, NULL) ==
				 SQLITE_OK
			 ? transfer(from, db->handle)
			 : SQLITE_CANTOPEN;

	sqlite3_close(from);
	return rc == SQLITE_DONE ? 0
				 : err_set(err, "cannot read %s: %s", copy,
					   sqlite3_errstr(rc));
}

int db_copy(struct db *db, const char *path, struct err *err)
{
	char *fresh = xasprintf("%s.XXXXXX", path);
	int fd = mkostemp(fresh, O_CLOEXEC), rc;
	sqlite3 *copy = NULL;

	rc = fd >= 0 && sqlite3_open(fresh, &copy) == SQLITE_OK
		     ? transfer(db->handle, copy)
		     : SQLITE_CANTOPEN;
	/* A write-ahead log needs shared memory, which NFS does not have. */
	if (rc == SQLITE_DONE)
		sqlite3_exec(copy, "PRAGMA journal_mode = DELETE", NULL, NULL,
			     NULL);
	sqlite3_close(copy);
	rc = rc == SQLITE_DONE ? file_install(fd, fresh, path, err)
			       : err_set(err, "cannot write %s: %s", path,
					 sqlite3_errstr(rc));
	if (fd >= 0)
		close(fd);
	unlink(fresh);
	free(fresh);
	return rc;
}
