/* core/model/statistics.h - what the controller counts for sdiag. None of it is
 * stored.
 */
#pragma once

#include "core/base/wire.h"

/* Each task of an array counts as a job. */
#define JOB_COUNTS(F) \
	F(1, U64, submitted) \
	F(2, U64, started) \
	F(3, U64, backfilled) /* started ahead of a job that still waits */ \
	F(4, U64, completed) /* ended by itself, with any exit code */ \
	F(5, U64, cancelled) \
	F(6, U64, failed) /* ended by the cluster */
RECORD(job_counts, JOB_COUNTS)

/* Some quantity, measured again and again. */
#define SERIES(F) \
	F(1, U64, count) \
	F(2, U64, total) \
	F(3, U64, last) \
	F(4, U64, most)
RECORD(series, SERIES)

#define REQUEST_TIMES(F) \
	F(1, U32, key) /* a message's number, or a uid */ \
	F(2, EMBED(series), time)
RECORD(request_times, REQUEST_TIMES)

/* Times are in microseconds. */
#define STATISTICS(F) \
	F(1, I64, now) \
	F(2, I64, since) \
	F(3, EMBED(job_counts), jobs) \
	F(4, U64, backfilled_before) /* the last reset */ \
	F(5, U32, pending) \
	F(6, U32, running) \
	F(7, EMBED(series), pass_time) \
	F(8, EMBED(series), pass_depth) /* jobs that it looked at */ \
	F(9, EMBED(series), queue_length) \
	F(10, I64, last_pass) \
	F(11, EMBED(series), commit_time) \
	F(12, U32, held) /* messages that wait for a commit */ \
	F(13, U32, uncommitted) /* batches */ \
	F(14, U32, agents) \
	F(15, U32, threads) \
	F(16, LIST(request_times), by_type) \
	F(17, LIST(request_times), by_user)
RECORD(statistics, STATISTICS)

void series_add(struct series *s, uint64_t value);
uint64_t series_mean(const struct series *s);
/* Counts so many jobs that have ended in that enum job_state. */
void job_counts_end(struct job_counts *counts, unsigned state, uint32_t jobs);
