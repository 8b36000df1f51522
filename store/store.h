/* store/store.h - the durable record: the queue and its history in one file.
 *
 * A batch is on disk once done() reports no error; acknowledge its jobs only
 * then. A crash keeps a whole batch or none of it. Batches commit in order on
 * the store's own thread, and every done() runs on the event loop.
 */
#pragma once

#include <event2/event.h>

#include "core/model/batch.h"
#include "core/model/proto.h"
#include "core/model/rollup.h"

struct store;

/* The write-ahead log stays within this, unless a batch is over 8 MiB. */
enum { STORE_LOG_BYTES = 16 << 20 };

/* Creates or migrates the file; refuses one that a newer release wrote. */
struct store *store_open(const char *path, struct event_base *base,
			 struct err *err);
void store_close(struct store *s); /* waits for its work; accepts NULL */

typedef void store_done(void *arg, uint64_t batch_number,
			const struct err *failure);
/* Takes over the batch and never blocks. */
void store_submit(struct store *s, struct batch *b, store_done *done,
		  void *arg);

/* These three read on the calling thread, and see what has been committed. */
typedef int store_load_fn(void *arg, const struct batch *b, struct err *err);
/* Hands over all entries, the hashes of all blobs, the jobs that were not done
 * before `horizon`, and the steps that have not ended, in that order. Meanwhile
 * `load` must not read from the store. */
int store_load(struct store *s, int64_t horizon, store_load_fn *load, void *arg,
	       struct err *err);
int store_read_blob(struct store *s, const struct hash *hash, struct buf *out,
		    struct err *err);
/* Adds the last run of each job with this id or array id. */
int store_recall(struct store *s, uint32_t id, struct vec *jobs,
		 struct err *err);

/* `page` is an encoded job_page. */
typedef void store_page_fn(void *arg, const struct buf *page,
			   const struct err *failure);
/* Answers an accounting query on a thread of its own. Takes over the query. */
void store_history(struct store *s, struct job_query *query,
		   const char *cluster, store_page_fn *done, void *arg);

typedef void store_totals_fn(void *arg, const struct totals_query *query,
			     struct rollup *found, const struct err *failure);
/* Adds up a period's usage on the same thread. Takes over the query. */
void store_totals(struct store *s, struct totals_query *query,
		  store_totals_fn *done, void *arg);
