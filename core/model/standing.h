/* core/model/standing.h - what the scheduler tells of the waiting jobs: their
 * priorities, its plan, and why one waits.
 */
#pragma once

#include "core/base/wire.h"

/* A job in one of its partitions. The factors are before their weights. */
#define PRIORITY_ROW(F) \
	F(1, U32, job) \
	F(2, STR, partition) \
	F(3, STR, user) \
	F(4, STR, account) \
	F(5, STR, qos) \
	F(6, U32, priority) \
	F(7, I32, nice) \
	F(8, I32, site) \
	F(9, REAL, age) \
	F(10, REAL, assoc) \
	F(11, REAL, fair_share) \
	F(12, REAL, size) \
	F(13, REAL, partition_factor) \
	F(14, REAL, qos_factor) \
	F(15, STR, tres) /* as in cpu=0.25 */ \
	F(16, STR, weighted_tres)
RECORD(priority_row, PRIORITY_ROW)

#define PRIORITY_PAGE(F) \
	F(1, LIST(priority_row), rows) \
	F(2, U64, next) /* zero on the last page */
RECORD(priority_page, PRIORITY_PAGE)

#define PLANNED_JOB(F) \
	F(1, U32, job) \
	F(2, STR, name) \
	F(3, STR, user) \
	F(4, STR, partition) \
	F(5, I64, start) \
	F(6, I64, end) /* zero if it has no time limit */ \
	F(7, STR, nodes) \
	F(8, U32, cpus) \
	F(9, BOOL, binds) /* backfill may not delay it */
RECORD(planned_job, PLANNED_JOB)

#define PLAN_PAGE(F) \
	F(1, I64, now) \
	F(2, LIST(planned_job), jobs) /* in order of priority */
RECORD(plan_page, PLAN_PAGE)

/* A change to a waiting job that would start it sooner. */
#define ADVICE(F) \
	F(1, STR, text) \
	F(2, STR, setting) /* for scontrol update, as in TimeLimit=20 */ \
	F(3, I64, start)
RECORD(advice, ADVICE)

#define EXPLANATION(F) \
	F(1, I64, now) \
	F(2, STRS, lines) /* sentences, the main cause first */ \
	F(3, I64, start) /* zero if none can be named */ \
	F(4, STR, nodes) \
	F(5, LIST(advice), advice) /* the best first */
RECORD(explanation, EXPLANATION)

#define JOB_IDS(F) F(1, U32S, ids)
RECORD(job_ids, JOB_IDS)
