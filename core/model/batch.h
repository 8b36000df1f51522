/* core/model/batch.h - the changes between two commits, ready to be stored or
 * sent: all that the cluster's core and the store say to each other.
 */
#pragma once

#include "core/model/job.h"

/* A job's record, with copies of the members that queries select by. */
#define JOB_ROW(F) \
	F(1, U64, serial) \
	F(2, U32, id) \
	F(3, U32, array_id) /* or that of its heterogeneous job */ \
	F(4, U32, uid) \
	F(5, I64, submit) \
	F(6, I64, done) /* its end, once it has left its nodes; else zero */ \
	F(7, BYTES, body)
RECORD(job_row, JOB_ROW)

#define STEP_ROW(F) \
	F(1, U64, serial) \
	F(2, U32, id) \
	F(3, BOOL, ended) \
	F(4, BYTES, body)
RECORD(step_row, STEP_ROW)

/* Any other record, such as a node's status or the counters. */
#define ENTRY(F) \
	F(1, STR, kind) \
	F(2, STR, key) \
	F(3, BOOL, removed) \
	F(4, BYTES, body)
RECORD(entry, ENTRY)

/* A script or an environment. */
#define BLOB_ROW(F) \
	F(1, HASH, hash) \
	F(2, BYTES, body) /* empty removes it */
RECORD(blob_row, BLOB_ROW)

/* Within each list, a later row replaces an earlier one. */
#define BATCH(F) \
	F(1, U64, number) \
	F(2, LIST(job_row), jobs) \
	F(3, LIST(step_row), steps) \
	F(4, LIST(entry), entries) \
	F(5, LIST(blob_row), blobs) \
	F(6, LIST(job_row), \
	  purged) /* these go, with their steps, by serial */ \
	F(20, LIST(stint), stints) /* to add to the totals of usage */
RECORD(batch, BATCH)

void batch_put_job(struct batch *b, const struct job *j);
void batch_put_step(struct batch *b, const struct step *step);
/* A NULL record removes the entry. */
void batch_put_entry(struct batch *b, const char *kind, const char *key,
		     schema_fn *schema, const void *record);
void batch_put_blob(struct batch *b, const struct hash *hash,
		    const struct buf *body);
bool batch_is_empty(const struct batch *b);
