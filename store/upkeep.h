/* store/upkeep.h - backups and archives of the database. These open it for
 * themselves and block, so they are for commands, beside a running controller.
 */
#pragma once

#include "core/model/batch.h"

bool is_database(const char *path);
/* Refuses one that a newer release wrote. */
int database_check_format(const char *path, struct err *err);
/* Withdraws all tokens for joining, while no controller runs. */
int database_drop_tokens(const char *path, struct err *err);

/* A backup is a copy of the database as of one commit, with `files`, a vec of
 * struct entry whose keys are their paths in the cluster's folder. */
int backup_write(const char *database, const struct vec *files,
		 const char *path, struct err *err);
/* Checks all of it, and makes a database of it at `fresh`. */
int backup_unpack(const char *path, const char *fresh, struct vec *files,
		  struct err *err);
/* Brings over from the database that `fresh` will replace what must not be
 * forgotten: the last ids given out, which jobs have started since, and whose
 * keys are honoured. */
int backup_catch_up(const char *fresh, const char *database, struct err *err);

/* Who changes the history: the controller, so that a twin does the same.
 * Without a function the database is written here, and no controller may be
 * running. */
struct scribe {
	int (*commit)(void *arg, const struct batch *b, struct err *err);
	void *arg;
};

struct purge {
	struct scribe scribe;
	int64_t before; /* jobs that were done before this time go */
	const char *archive; /* NULL for none; else made, or added to */
	struct hash origin; /* of the cluster, to which an archive belongs */
	bool dry_run;
	uint64_t jobs; /* how many went or came back, or would */
};

/* A job is in the archive, and synced, before it leaves the database. */
int archive_purge(const char *database, struct purge *purge, struct err *err);
/* Undoes the purges that went into the archive. */
int archive_put_back(const char *database, struct purge *purge,
		     struct err *err);
