/* core/model/digest.h - the first lines of a sorted listing of jobs, with
 * arrays folded, at a cost for each other job of little more than a look.
 *
 * A digest is made of each slice of the queue or the history, and
 * digest_merge() joins them. An array may span slices, so its lines are never
 * left out before that.
 */
#pragma once

#include "core/model/filter.h"

/* The names are those of the API. Times are seconds, and zero is none. */
#define JOB_LINE(F) \
	F(1, STR, id) \
	F(2, STR, name) \
	F(3, STR, user) \
	F(4, STR, account) \
	F(5, STR, partition) \
	F(6, STR, state) \
	F(7, STR, reason) \
	F(8, STR, nodes) \
	F(9, I64, number) \
	F(10, I64, array) \
	F(11, I64, cpus) \
	F(12, I64, memory_mb) \
	F(13, I64, priority) \
	F(14, I64, submit) \
	F(15, I64, start) \
	F(16, I64, end) \
	F(17, I64, elapsed) \
	F(18, I64, time_limit) \
	F(19, I64, exit_code) \
	F(20, I64, tasks) \
	F(21, I64, waiting) \
	F(22, I64, running) \
	F(23, I64, expected_start) \
	F(25, I64, ends_by) /* when its time is up */ \
	F(24, I64, array_size) /* zero once the array has been forgotten */
RECORD(job_line, JOB_LINE)

#define DIGEST_QUERY(F) \
	F(1, EMBED(filter), filter) \
	F(2, U64, from) /* the last page's `next` */ \
	F(3, STR, search) /* the start of an id, or a part of a name */ \
	F(4, STR, user) \
	F(5, U32, array) \
	F(6, BOOL, fold) \
	F(7, BOOL, only_active) /* but for the tasks of a folded array */ \
	F(8, STR, sort) /* a member of job_line */ \
	F(9, BOOL, descending) \
	F(10, U64, most) /* lines */
RECORD(digest_query, DIGEST_QUERY)

#define DIGEST_PAGE(F) \
	F(1, LIST(job_line), lines) \
	F(2, LIST(job_line), arrays) /* folded */ \
	F(3, U64, \
	  total) /* with the lines that were left out; without arrays */ \
	F(4, U64, next) /* zero on the last page */
RECORD(digest_page, DIGEST_PAGE)

struct digest {
	const struct digest_query *query;
	int64_t now;
	/* Puts into a copy of a waiting job what only the scheduler knows; may
	 * be NULL. */
	void (*show)(void *arg, const struct job *j, struct job *copy);
	void *arg;

	struct vec jobs; /* borrowed until digest_finish() */
	struct idmap arrays;
};

/* NULL if a line has no such member. */
const struct member *job_line_member(const char *name);
NONNULL struct job_line *job_line_new(const struct job *j, int64_t now);

/* The caller has applied the query's filter. */
void digest_add(struct digest *d, const struct job *j);
/* Adds to the page, and leaves the digest empty. */
void digest_finish(struct digest *d, struct digest_page *page);
/* Sorts the `lines`, and drops those that the query has no room for. */
void digest_trim(const struct digest_query *query, struct digest_page *page);
/* Makes of joined pages one whose `lines` are in order, arrays among them. */
void digest_merge(const struct digest_query *query, struct digest_page *page);
