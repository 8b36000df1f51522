/* Opening the store, and committing batches to it. */
#include <fcntl.h>
#include <unistd.h>

#include "store/db.h"
#include "store/mirror.h"

struct store *store_open(const char *path, struct event_base *base,
			 struct err *err)
{
	/* Environments hold secrets; SQLite gives its other files this mode. */
	int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	struct store *s;

	if (fd < 0) {
		err_set(err, "cannot open %s: %m", path);
		return NULL;
	}
	close(fd);
	sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
	s = NEW(struct store);
	if (db_open(&s->writer, path, true, err) < 0 ||
	    schema_migrate(&s->writer, err) < 0 ||
	    db_open(&s->loop, path, false, err) < 0 ||
	    db_open(&s->reader, path, false, err) < 0) {
		store_close(s);
		return NULL;
	}
	s->committer = worker_new(base);
	s->querier = worker_new(base);
	return s;
}

void store_close(struct store *s)
{
	if (!s)
		return;
	worker_free(s->committer);
	worker_free(s->querier);
	mirror_close(s->mirror);
	db_close(&s->reader);
	db_close(&s->loop);
	db_close(&s->writer);
	free(s);
}

static int put_job(struct db *db, const struct job_row *row, struct err *err)
{
	/* Naming only what changes spares the other indices a write. */
	return db_run(
		db, err,
		"INSERT INTO jobs VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (serial)"
		" DO UPDATE SET done = excluded.done, body = excluded.body",
		"iiiiiib", (int64_t)row->serial, (int64_t)row->id,
		(int64_t)row->array_id, (int64_t)row->uid, row->submit,
		row->done, &row->body);
}

static int put_step(struct db *db, const struct step_row *row, struct err *err)
{
	return db_run(db, err, "REPLACE INTO steps VALUES (?, ?, ?, ?)", "iiib",
		      (int64_t)row->serial, (int64_t)row->id,
		      (int64_t)row->ended, &row->body);
}

static int put_entry(struct db *db, const struct entry *entry, struct err *err)
{
	if (entry->removed)
		return db_run(db, err,
			      "DELETE FROM entries WHERE kind = ? AND key = ?",
			      "ss", entry->kind, entry->key);
	return db_run(db, err, "REPLACE INTO entries VALUES (?, ?, ?)", "ssb",
		      entry->kind, entry->key, &entry->body);
}

static int put_blob(struct db *db, const struct blob_row *row, struct err *err)
{
	if (!row->body.len)
		return db_run(db, err, "DELETE FROM blobs WHERE hash = ?", "h",
			      &row->hash);
	return db_run(db, err, "INSERT OR IGNORE INTO blobs VALUES (?, ?)",
		      "hb", &row->hash, &row->body);
}

static int purge_job(struct db *db, int64_t serial, struct err *err)
{
	if (db_run(db, err, "DELETE FROM jobs WHERE serial = ? AND done > 0",
		   "i", serial) < 0)
		return -1;
	return sqlite3_changes(db->handle)
		       ? db_run(db, err, "DELETE FROM steps WHERE serial = ?",
				"i", serial)
		       : 0;
}

static int put_batch(struct db *db, const struct batch *b, struct err *err)
{
	EACH (const struct job_row, row, &b->jobs)
		if (put_job(db, row, err) < 0)
			return -1;
	EACH (const struct step_row, row, &b->steps)
		if (put_step(db, row, err) < 0)
			return -1;
	EACH (const struct entry, entry, &b->entries)
		if (put_entry(db, entry, err) < 0)
			return -1;
	EACH (const struct blob_row, row, &b->blobs)
		if (put_blob(db, row, err) < 0)
			return -1;
	EACH (const struct job_row, row, &b->purged)
		if (purge_job(db, (int64_t)row->serial, err) < 0)
			return -1;
	if (totals_put(db, &b->stints, err) < 0)
		return -1;
	return db_run(db, err, "UPDATE last_batch SET number = ?", "i",
		      (int64_t)b->number);
}

int db_commit(struct db *db, const struct batch *b, struct err *err)
{
	struct err ignored;

	if (db_run(db, err, "BEGIN IMMEDIATE", "") == 0 &&
	    put_batch(db, b, err) == 0 && db_run(db, err, "COMMIT", "") == 0)
		return 0;
	db_run(db, &ignored, "ROLLBACK", "");
	return -1;
}

struct commit {
	struct store *store;
	struct batch *batch;
	store_done *done;
	void *arg;
	bool failed;
	struct err err;
};

static void commit(void *arg)
{
	struct commit *c = arg;
	struct mirror *mirror = c->store->mirror;

	c->failed = (mirror && mirror_append(mirror, c->batch, &c->err) < 0) ||
		    db_commit(&c->store->writer, c->batch, &c->err) < 0;
	if (c->failed && mirror)
		mirror_give_up(mirror);
}

static void committed(void *arg)
{
	struct commit *c = arg;

	c->done(c->arg, c->batch->number, c->failed ? &c->err : NULL);
	wire_free(batch_schema, c->batch);
	free(c);
}

void store_submit(struct store *s, struct batch *b, store_done *done, void *arg)
{
	struct commit *c = NEW(struct commit);

	*c = (struct commit){
		.store = s, .batch = b, .done = done, .arg = arg
	};
	worker_add(s->committer, commit, committed, c);
}
