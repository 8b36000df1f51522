#include "store/upkeep.h"

#include <fcntl.h>
#include <unistd.h>

#include "core/os/file.h"
#include "store/db.h"

/* Jobs' commits wait behind ours, so we ask for little at a time. */
#define SLICE_JOBS "2000"
enum { SLICE_BYTES = 2 << 20 };

static int run_script(struct db *db, const char *sql, struct err *err)
{
	return sqlite3_exec(db->handle, sql, NULL, NULL, NULL) == SQLITE_OK
		       ? 0
		       : db_fail(db, err);
}

/* The first column of the first row, or -1. */
static int64_t read_number(struct db *db, sqlite3_stmt *query, struct err *err)
{
	int found = db_next(db, query, err);
	int64_t number = found > 0 ? sqlite3_column_int64(query, 0) : found;

	sqlite3_reset(query);
	return number;
}

bool is_database(const char *path)
{
	static const char magic[] = "SQLite format 3";
	char start[sizeof magic];
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	bool is = fd >= 0 &&
		  pread(fd, start, sizeof start, 0) == sizeof start &&
		  memcmp(start, magic, sizeof magic) == 0;

	if (fd >= 0)
		close(fd);
	return is;
}

int database_check_format(const char *path, struct err *err)
{
	struct db db = { 0 };
	int rc = is_database(path) && (db_open(&db, path, false, err) < 0 ||
				       schema_check(&db, err) < 0)
			 ? -1
			 : 0;

	db_close(&db);
	return rc;
}

int database_drop_tokens(const char *path, struct err *err)
{
	struct db db = { 0 };
	int rc =
		db_open(&db, path, true, err) < 0
			? -1
			: run_script(&db,
				     "DELETE FROM entries WHERE kind = 'token'",
				     err);

	db_close(&db);
	return rc;
}

static int copy_database(const char *from, const char *to, struct err *err)
{
	struct db db = { 0 };
	int rc =
		db_open(&db, from, false, err) < 0 ? -1 : db_copy(&db, to, err);

	db_close(&db);
	return rc;
}

static int add_files(const char *path, const struct vec *files, struct err *err)
{
	struct db db = { 0 };
	int rc = db_open(&db, path, true, err);

	/* Without a log beside it, a backup is one file. */
	if (rc == 0)
		rc = run_script(
			&db,
			"PRAGMA journal_mode = DELETE; CREATE TABLE backup_files (path TEXT NOT NULL, body BLOB NOT NULL)",
			err);
	EACH (const struct entry, file, files)
		if (rc == 0)
			rc = db_run(&db, err,
				    "INSERT INTO backup_files VALUES (?, ?)",
				    "sb", file->key, &file->body);
	db_close(&db);
	return rc;
}

int backup_write(const char *database, const struct vec *files,
		 const char *path, struct err *err)
{
	char *partial = xasprintf("%s.partial", path);
	int fd = -1, rc = -1;

	if (copy_database(database, partial, err) == 0 &&
	    add_files(partial, files, err) == 0) {
		fd = open(partial, O_RDWR | O_CLOEXEC);
		rc = fd < 0 ? err_set(err, "cannot open %s: %m", partial)
			    : file_install(fd, partial, path, err);
	}
	if (fd >= 0)
		close(fd);
	unlink(partial);
	free(partial);
	return rc;
}

static int take_files(struct db *db, struct vec *files, struct err *err)
{
	sqlite3_stmt *rows =
		db_query(db, err, "SELECT path, body FROM backup_files", "");
	int more;

	if (!rows)
		return err_set(err, "it was not made by `sluice backup`");
	while ((more = db_next(db, rows, err)) > 0) {
		struct entry *file = NEW(struct entry);

		file->key = xstrdup((const char *)sqlite3_column_text(rows, 0));
		db_column_bytes(rows, 1, &file->body);
		vec_add(files, file);
	}
	return more < 0 ? -1 : run_script(db, "DROP TABLE backup_files", err);
}

static int check_whole(struct db *db, struct err *err)
{
	int64_t whole = read_number(
		db,
		db_query(db, err,
			 "SELECT quick_check = 'ok' FROM pragma_quick_check",
			 ""),
		err);

	return whole == 1 ? 0 : err_set(err, "it is damaged");
}

int backup_unpack(const char *path, const char *fresh, struct vec *files,
		  struct err *err)
{
	struct db db = { 0 };
	int rc = 0;

	if (access(path, R_OK) < 0)
		return err_set(err, "cannot read %s: %m", path);
	if (!is_database(path))
		return err_set(err, "%s was not made by `sluice backup`", path);
	if (copy_database(path, fresh, err) < 0 ||
	    db_open(&db, fresh, true, err) < 0 || check_whole(&db, err) < 0 ||
	    take_files(&db, files, err) < 0 || schema_migrate(&db, err) < 0)
		rc = err_wrap(err, "%s cannot be restored", path);
	db_close(&db);
	if (rc < 0)
		unlink(fresh);
	return rc;
}

int backup_catch_up(const char *fresh, const char *database, struct err *err)
{
	/* A job that has a step has started; an array, if it has a new record.
	 * Members are entries of the kind "admitted", and trusted clusters are
	 * in the "directory".
	 */
	static const char script[] =
		"BEGIN;"
		"CREATE TEMP TABLE moved_on AS SELECT serial FROM main.jobs AS old WHERE done = 0"
		" AND EXISTS (SELECT 1 FROM other.jobs WHERE serial = old.serial AND id = old.id AND submit = old.submit)"
		" AND (EXISTS (SELECT 1 FROM other.steps WHERE serial = old.serial)"
		" OR EXISTS (SELECT 1 FROM other.jobs WHERE array_id = old.array_id AND array_id != 0 AND serial > (SELECT max(serial) FROM main.jobs)));"
		"REPLACE INTO main.jobs SELECT * FROM other.jobs WHERE serial IN moved_on;"
		"REPLACE INTO main.steps SELECT * FROM other.steps WHERE serial IN moved_on;"
		"INSERT OR IGNORE INTO main.blobs SELECT * FROM other.blobs;"
		"REPLACE INTO main.entries SELECT * FROM other.entries WHERE kind = 'counters' AND (SELECT max(serial) FROM other.jobs) >= ifnull((SELECT max(serial) FROM main.jobs), 0);"
		"DELETE FROM main.entries WHERE kind IN ('admitted', 'token', 'directory');"
		"INSERT INTO main.entries SELECT * FROM other.entries WHERE kind IN ('admitted', 'token', 'directory');"
		"COMMIT";
	struct db db = { 0 };
	int rc = db_open(&db, fresh, true, err) < 0 ||
				 db_run(&db, err, "ATTACH ? AS other", "s",
					database) < 0
			 ? -1
			 : run_script(&db, script, err);

	db_close(&db);
	return rc;
}

static int attach_archive(struct db *db, const char *path,
			  const struct hash *origin, struct err *err)
{
	static const char tables[] =
		"BEGIN;"
		"CREATE TABLE archive.archive_origin (cluster BLOB NOT NULL);"
		"CREATE TABLE archive.jobs (serial INTEGER PRIMARY KEY, id, array_id, uid, submit, done, body);"
		"CREATE TABLE archive.steps (serial, id, ended, body, PRIMARY KEY (serial, id)) WITHOUT ROWID;"
		"PRAGMA archive.user_version = 1";

	if (db_run(db, err, "ATTACH ? AS archive", "s", path) < 0)
		return err_set(err, "%s is not an archive", path);
	if (read_number(db,
			db_query(db, err,
				 "SELECT count(*) FROM archive.sqlite_schema",
				 ""),
			err) == 0 &&
	    (run_script(db, tables, err) < 0 ||
	     db_run(db, err, "INSERT INTO archive.archive_origin VALUES (?)",
		    "h", origin) < 0 ||
	     db_run(db, err, "COMMIT", "") < 0))
		return -1;
	if (read_number(
		    db,
		    db_query(db, err,
			     "SELECT cluster = ? FROM archive.archive_origin",
			     "h", origin),
		    err) != 1)
		return err_set(err, "%s is not an archive of this cluster",
			       path);
	return run_script(db, "PRAGMA archive.synchronous = FULL", err);
}

/* Has the batch committed, and empties it. */
static int hand_over(struct db *db, const struct scribe *scribe,
		     struct batch *b, struct err *err)
{
	int64_t last =
		scribe->commit
			? 0
			: read_number(db,
				      db_query(db, err,
					       "SELECT number FROM last_batch",
					       ""),
				      err);
	int rc;

	b->number = last;
	rc = last < 0	      ? -1
	     : scribe->commit ? scribe->commit(scribe->arg, b, err)
			      : db_commit(db, b, err);
	wire_clear(batch_schema, b);
	return rc;
}

/* Fills the table `slice` by a statement that takes the last serial of the
 * slice before, and a time. Returns how many it has, or -1. */
static int next_slice(struct db *db, const char *sql, int64_t before,
		      struct err *err)
{
	int64_t after = read_number(
		db, db_query(db, err, "SELECT max(serial) FROM slice", ""),
		err);

	if (after < 0 || db_run(db, err, "DELETE FROM slice", "") < 0 ||
	    db_run(db, err, sql, "ii", after, before) < 0)
		return -1;
	return sqlite3_changes(db->handle);
}

#define JOB_COLUMNS "serial, id, array_id, uid, submit, done, body"

static int purge_slice(struct db *db, const struct purge *purge,
		       struct err *err)
{
	static const char to_archive[] =
		"BEGIN;"
		"REPLACE INTO archive.jobs (" JOB_COLUMNS
		") SELECT " JOB_COLUMNS " FROM main.jobs WHERE serial IN slice;"
		"REPLACE INTO archive.steps SELECT serial, id, ended, body FROM main.steps WHERE serial IN slice;"
		"COMMIT";
	struct batch b = { 0 };
	sqlite3_stmt *rows;
	int rc;

	if (purge->archive && run_script(db, to_archive, err) < 0)
		return -1;
	rows = db_query(db, err, "SELECT serial FROM slice", "");
	while ((rc = db_next(db, rows, err)) > 0) {
		struct job_row *row = NEW(struct job_row);

		row->serial = sqlite3_column_int64(rows, 0);
		vec_add(&b.purged, row);
	}
	rc = rc < 0 ? -1 : hand_over(db, &purge->scribe, &b, err);
	wire_clear(batch_schema, &b);
	return rc;
}

static int open_for_slices(struct db *db, const char *database,
			   const char *archive, const struct hash *origin,
			   struct err *err)
{
	if (db_open(db, database, true, err) < 0 ||
	    run_script(db,
		       "CREATE TEMP TABLE slice (serial INTEGER PRIMARY KEY)",
		       err) < 0)
		return -1;
	return archive ? attach_archive(db, archive, origin, err) : 0;
}

static int make_private(const char *path, struct err *err)
{
	int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);

	return fd < 0 ? err_set(err, "cannot write %s: %m", path) : close(fd);
}

static int purge_slices(struct db *db, struct purge *purge, struct err *err)
{
	/* By serial, as a twin's own database shows the last purge only later.
	 */
	static const char old[] =
		"INSERT INTO slice SELECT serial FROM main.jobs WHERE serial > ? AND +done BETWEEN 1 AND ? - 1 ORDER BY serial LIMIT " SLICE_JOBS;
	int n;

	while ((n = next_slice(db, old, purge->before, err)) > 0) {
		if (!purge->dry_run && purge_slice(db, purge, err) < 0)
			return -1;
		purge->jobs += n;
	}
	return n;
}

int archive_purge(const char *database, struct purge *purge, struct err *err)
{
	const char *archive = purge->dry_run ? NULL : purge->archive;
	struct db db = { 0 };
	int rc = -1;

	if ((!archive || make_private(archive, err) == 0) &&
	    open_for_slices(&db, database, archive, &purge->origin, err) == 0)
		rc = purge_slices(&db, purge, err);
	db_close(&db);
	return rc;
}

/* Both return the size of the row's body. */
static size_t take_step(sqlite3_stmt *found, struct batch *b)
{
	struct step_row *row = NEW(struct step_row);

	*row = (struct step_row){ sqlite3_column_int64(found, 0),
				  sqlite3_column_int64(found, 1),
				  sqlite3_column_int(found, 2) };
	db_column_bytes(found, 3, &row->body);
	vec_add(&b->steps, row);
	return row->body.len;
}

static size_t take_job(sqlite3_stmt *found, struct batch *b)
{
	struct job_row *row = NEW(struct job_row);

	*row = (struct job_row){
		sqlite3_column_int64(found, 0), sqlite3_column_int64(found, 1),
		sqlite3_column_int64(found, 2), sqlite3_column_int64(found, 3),
		sqlite3_column_int64(found, 4), sqlite3_column_int64(found, 5)
	};
	db_column_bytes(found, 6, &row->body);
	vec_add(&b->jobs, row);
	return row->body.len;
}

static int put_back_rows(struct db *db, const struct scribe *scribe,
			 const char *sql,
			 size_t (*take)(sqlite3_stmt *, struct batch *),
			 struct err *err)
{
	sqlite3_stmt *rows = db_query(db, err, sql, "");
	struct batch b = { 0 };
	int more = 1;

	while (more > 0) {
		for (size_t bytes = 0; bytes < SLICE_BYTES &&
				       (more = db_next(db, rows, err)) > 0;)
			bytes += take(rows, &b);
		if (more >= 0 && !batch_is_empty(&b) &&
		    hand_over(db, scribe, &b, err) < 0)
			more = -1;
	}
	sqlite3_reset(rows);
	wire_clear(batch_schema, &b);
	return more;
}

static int put_back_slices(struct db *db, struct purge *purge, struct err *err)
{
	static const char missing[] =
		"INSERT INTO slice SELECT serial FROM archive.jobs AS old WHERE serial > ? AND done < ?"
		" AND NOT EXISTS (SELECT 1 FROM main.jobs WHERE serial = old.serial) ORDER BY serial LIMIT " SLICE_JOBS;
	static const char steps[] =
		"SELECT serial, id, ended, body FROM archive.steps WHERE serial IN slice";
	static const char jobs[] = "SELECT " JOB_COLUMNS
				   " FROM archive.jobs WHERE serial IN slice";
	int n;

	/* Steps go first, since a job that is there is not put back again. */
	while ((n = next_slice(db, missing, INT64_MAX, err)) > 0) {
		if (put_back_rows(db, &purge->scribe, steps, take_step, err) <
			    0 ||
		    put_back_rows(db, &purge->scribe, jobs, take_job, err) < 0)
			return -1;
		purge->jobs += n;
	}
	return n;
}

int archive_put_back(const char *database, struct purge *purge, struct err *err)
{
	struct db db = { 0 };
	int rc = open_for_slices(&db, database, purge->archive, &purge->origin,
				 err) < 0
			 ? -1
			 : put_back_slices(&db, purge, err);

	db_close(&db);
	return rc;
}
