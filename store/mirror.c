#include "store/mirror.h"

#include <sys/stat.h>

#include "core/os/log.h"
#include "store/db.h"
#include "store/shelf.h"

/* An epoch is ended for its length at this size, or the database's if more, so
 * that snapshots never cost more than the journal does. */
enum { EPOCH_BYTES = 64 << 20 };

struct mirror {
	struct store *store;
	char *folder, *name;
	struct journal journal; /* the committer's, once leading */
	bool given_up;
	struct worker *copier;
};

static int read_applied(struct mirror *m, struct err *err)
{
	struct db *db = &m->store->writer;
	sqlite3_stmt *query =
		db_query(db, err, "SELECT number FROM last_batch", "");

	if (db_next(db, query, err) <= 0)
		return -1;
	m->journal.applied = sqlite3_column_int64(query, 0);
	m->journal.epoch = 0;
	sqlite3_reset(query);
	return 0;
}

static int apply(void *arg, const struct batch *b, struct err *err)
{
	return db_commit(&((struct mirror *)arg)->store->writer, b, err);
}

/* A follower can read again whatever a power cut takes from it. */
static int set_syncing(struct mirror *m, bool leading, struct err *err)
{
	struct db *db = &m->store->writer;

	return sqlite3_exec(db->handle,
			    leading ? "PRAGMA synchronous = FULL"
				    : "PRAGMA synchronous = NORMAL",
			    NULL, NULL, NULL) == SQLITE_OK
		       ? 0
		       : db_fail(db, err);
}

struct mirror *mirror_open(struct store *s, const char *folder,
			   const char *name, struct event_base *base,
			   struct err *err)
{
	struct mirror *m = s->mirror = NEW(struct mirror);

	*m = (struct mirror){ s, xstrdup(folder), xstrdup(name),
			      .copier = worker_new(base) };
	m->journal = (struct journal){ shelf_at(m->folder), apply, m };
	return read_applied(m, err) < 0 || set_syncing(m, false, err) < 0 ? NULL
									  : m;
}

void mirror_close(struct mirror *m)
{
	if (!m)
		return;
	worker_free(m->copier);
	free(m->folder);
	free(m->name);
	free(m);
}

static int adopt_snapshot(struct mirror *m, struct err *err)
{
	char *path = shelf_newest_snapshot(m->folder);
	int rc = path ? db_replace(&m->store->writer, path, err)
		      : err_set(err, "%s has no snapshot yet", m->folder);

	free(path);
	return rc < 0 || schema_migrate(&m->store->writer, err) < 0
		       ? -1
		       : read_applied(m, err);
}

int mirror_follow(struct mirror *m, struct err *err)
{
	enum journal_result result = journal_follow(&m->journal, err);

	if (result == JOURNAL_GAP)
		result = adopt_snapshot(m, err) < 0
				 ? JOURNAL_FAILED
				 : journal_follow(&m->journal, err);
	if (result == JOURNAL_GAP)
		return err_set(err, "%s lacks batches after %ju", m->folder,
			       (uintmax_t)m->journal.applied);
	return result == JOURNAL_OK ? 0 : -1;
}

struct snapshot {
	const struct mirror *mirror;
	char *database;
	uint64_t epoch;
};

static void take_snapshot(void *arg)
{
	const struct snapshot *s = arg;
	char *path = shelf_snapshot_path(s->mirror->folder, s->epoch);
	struct db db = { 0 };
	struct err err;

	if (db_open(&db, s->database, false, &err) == 0 &&
	    db_copy(&db, path, &err) == 0)
		shelf_prune(s->mirror->folder, s->epoch);
	else
		log_error("no snapshot for the other controller: %s", err.msg);
	db_close(&db);
	free(path);
}

static void snapshot_free(void *arg)
{
	free(((struct snapshot *)arg)->database);
	free(arg);
}

static const char *database_of(const struct mirror *m)
{
	return sqlite3_db_filename(m->store->writer.handle, "main");
}

int mirror_lead(struct mirror *m, uint64_t ended, struct err *err)
{
	enum journal_result result =
		journal_lead(&m->journal, ended, m->name, err);
	struct snapshot *snapshot;

	if (result != JOURNAL_OK)
		return result == JOURNAL_FAILED ? -1 : 0;
	snapshot = NEW(struct snapshot);
	*snapshot = (struct snapshot){ m, xstrdup(database_of(m)),
				       m->journal.epoch };
	worker_add(m->copier, take_snapshot, snapshot_free, snapshot);
	return set_syncing(m, true, err) < 0 ? -1 : 1;
}

void mirror_give_up(struct mirror *m)
{
	m->given_up = true;
}

int mirror_append(struct mirror *m, const struct batch *b, struct err *err)
{
	if (m->given_up)
		return err_set(err, "this controller no longer leads");
	return journal_append(&m->journal, b, err);
}

struct beat {
	struct mirror *mirror;
	bool resign, failed;
	mirror_done *done;
	void *arg;
	struct err err;
};

static int go_on(struct mirror *m, bool resign, struct err *err)
{
	struct journal *j = &m->journal;
	struct stat st;

	if (m->given_up ||
	    (resign && j->shelf.fence(j->shelf.arg, j->epoch, err) == 0))
		return err_set(err, "this controller has stood down");
	if (journal_confirm(j, err) < 0)
		return -1;
	if (j->offset < EPOCH_BYTES || (stat(database_of(m), &st) == 0 &&
					j->offset < (uint64_t)st.st_size))
		return 0;
	err_set(err, "the other controller has taken over");
	return mirror_lead(m, j->epoch, err) > 0 ? 0 : -1;
}

static void beat(void *arg)
{
	struct beat *b = arg;

	b->failed = go_on(b->mirror, b->resign, &b->err) < 0;
	b->mirror->given_up |= b->failed;
}

static void beaten(void *arg)
{
	struct beat *b = arg;

	b->done(b->arg, b->failed ? &b->err : NULL);
	free(b);
}

void mirror_beat(struct mirror *m, bool resign, mirror_done *done, void *arg)
{
	struct beat *b = NEW(struct beat);

	*b = (struct beat){ m, resign, .done = done, .arg = arg };
	worker_add(m->store->committer, beat, beaten, b);
}
