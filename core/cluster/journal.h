/* core/cluster/journal.h - how two controllers agree through a shared folder.
 *
 * The file system arbitrates; there is no consensus protocol. Each epoch has
 * one file, created atomically by its leader, which appends its batches to it.
 *
 * Invariants:
 * 1. A leader releases a batch only if, after syncing it, it finds its epoch
 *    not fenced.
 * 2. A successor fences the epoch before it reads it, and starts its own with
 *    the number of the last whole batch that it then finds: the seal. So every
 *    released batch is within the seal, and what lies beyond it is void.
 * 3. A follower applies a batch only if it is within a seal or has another
 *    after it, so it never holds a batch that may turn out void.
 * 4. A leader whose append or own commit fails leads no more in that epoch.
 */
#pragma once

#include "core/model/batch.h"

/* The shared folder. Each returns -1 on failure. */
struct shelf {
	void *arg;
	/* The highest epoch, or zero. */
	int (*newest)(void *arg, uint64_t *epoch, struct err *err);
	/* Appends up to len bytes: none if the epoch has no file. */
	int (*read)(void *arg, uint64_t epoch, uint64_t offset, size_t len,
		    struct buf *out, struct err *err);
	/* Creates the file, whole and synced; 0 if another did first. */
	int (*claim)(void *arg, uint64_t epoch, const struct buf *bytes,
		     struct err *err);
	int (*append)(void *arg, uint64_t epoch, const struct buf *bytes,
		      struct err *err); /* and syncs */
	int (*fence)(void *arg, uint64_t epoch,
		     struct err *err); /* and syncs */
	/* Shows that the leader lives; 0 if the epoch is fenced or gone. */
	int (*touch)(void *arg, uint64_t epoch, struct err *err);
};

#define EPOCH_HEAD(F) \
	F(1, STR, leader) \
	F(2, U64, seal) /* the last batch of the epochs before */
RECORD(epoch_head, EPOCH_HEAD)

struct journal {
	struct shelf shelf;
	/* Commits a batch to this controller's own store. */
	int (*apply)(void *arg, const struct batch *b, struct err *err);
	void *arg;
	uint64_t applied; /* the last batch in that store */
	uint64_t epoch, offset; /* where it reads or writes; zero to search */
};

enum journal_result {
	JOURNAL_FAILED = -1,
	JOURNAL_OK,
	JOURNAL_GAP, /* the store is older than the epochs left: copy a snapshot
		      */
	JOURNAL_LOST, /* another controller has the next epoch */
};

/* 1 if the epoch has a file, and 0 if not. */
int journal_head(const struct shelf *shelf, uint64_t epoch,
		 struct epoch_head *head, struct err *err);
/* Applies all that is safe to. */
enum journal_result journal_follow(struct journal *j, struct err *err);
/* Ends that epoch, which may be zero for none, and begins the next as its
 * leader. */
enum journal_result journal_lead(struct journal *j, uint64_t ended,
				 const char *name, struct err *err);
/* Makes the batch durable for both. Commit it to the own store afterwards. */
int journal_append(struct journal *j, const struct batch *b, struct err *err);
int journal_confirm(struct journal *j,
		    struct err *err); /* that it still leads */
