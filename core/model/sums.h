/* core/model/sums.h - resources added up over jobs or over time. */
#pragma once

#include "core/model/tres.h"

#define SUM(F) \
	F(1, STR, name) \
	F(2, REAL, value)
RECORD(sum, SUM)

/* Whole numbers stay exact, as they stay below 2^53. */
#define SUMS(F) \
	F(1, REAL, jobs) /* over time, seconds of wall clock */ \
	F(2, REAL, cpus) \
	F(3, REAL, mem) \
	F(4, REAL, nodes) \
	F(5, REAL, billing) \
	F(6, LIST(sum), others)
RECORD(sums, SUMS)

/* A NULL resource is the jobs themselves. */
double sums_get(const struct sums *s, const char *resource);
void sums_add(struct sums *s, const struct sums *more, double times);
void sums_scale(struct sums *s, double factor);
/* Adds one job that holds these. */
void sums_add_job(struct sums *s, const struct tres *tres);
uint64_t tres_amount(const struct tres *tres, const char *resource);

/* A run's usage is kept by the hour, and again in longer spans so that a report
 * on a year reads few rows. Each span is a multiple of the one before. */
enum { NSPANS = 3 };
extern const int64_t total_spans[NSPANS];

enum total_kind {
	TOTAL_USED,
	TOTAL_CAPACITY,
	TOTAL_DOWN,
	TOTAL_MACHINES, /* of a node set, which stands as the account */
	TOTAL_POWERED_DOWN
};

/* The resource that holds a machine's price for an hour. */
#define SUM_OF_PRICE "price"

/* Resources that were held from one time to another. */
#define STINT(F) \
	F(1, U8, kind) /* enum total_kind */ \
	F(2, STR, account) \
	F(3, STR, user) \
	F(4, STR, wckey) \
	F(5, I64, from) \
	F(6, I64, to) \
	F(7, EMBED(sums), held) \
	F(8, BOOL, first) /* of its job */
RECORD(stint, STINT)

/* Stints, added up. A member that a report does not ask for is left out. */
#define TOTAL(F) \
	F(1, U8, kind) \
	F(2, STR, account) \
	F(3, STR, user) \
	F(4, STR, wckey) \
	F(5, U32, size) /* the CPUs of each job */ \
	F(6, EMBED(sums), seconds) \
	F(7, U64, started) /* jobs */
RECORD(total, TOTAL)
