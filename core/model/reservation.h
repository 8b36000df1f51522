/* core/model/reservation.h - nodes and licences set aside for some people for
 * a time.
 */
#pragma once

#include "core/model/license.h"

/* The order is stored: add at the end. */
#define RESERVATION_FLAGS(F) \
	F(MAINT) \
	F(FLEX) \
	F(OVERLAP) \
	F(IGNORE_JOBS) \
	F(HOURLY) \
	F(DAILY) \
	F(WEEKDAY) \
	F(WEEKEND) \
	F(WEEKLY) \
	F(SPEC_NODES) \
	F(ALL_NODES) \
	F(ANY_NODES) \
	F(STATIC_ALLOC) \
	F(PART_NODES) \
	F(REPLACE_DOWN) \
	F(NO_HOLD_JOBS_AFTER) \
	F(MAGNETIC) \
	F(USER_DELETE)

enum {
#define F(name) RESV_BIT_##name,
	RESERVATION_FLAGS(F)
#undef F
};

enum reservation_flag {
#define F(name) RESV_##name = 1 << RESV_BIT_##name,
	RESERVATION_FLAGS(F)
#undef F
		RESV_RECURS = RESV_HOURLY | RESV_DAILY | RESV_WEEKDAY |
			      RESV_WEEKEND | RESV_WEEKLY,
};

/* One that recurs holds the times of its present or next occurrence. */
#define RESERVATION(F) \
	F(1, STR, name) \
	F(2, I64, start) \
	F(3, I64, end) \
	F(4, U32, flags) \
	F(5, STR, node_list) \
	F(6, U32, node_count) \
	F(7, U32, cores) \
	F(8, U32, cpus) \
	F(9, STR, partition) \
	F(10, STR, features) \
	F(11, STR, licenses) \
	F(12, STR, users) /* these three are lists of those let in, or with */ \
	F(13, STR, accounts) /* a "-" before each, of those kept out */ \
	F(14, STR, groups) \
	F(15, STR, comment)

struct reservation {
	MEMBERS(RESERVATION)
	/* In the controller: */
	struct bitmap members;
	struct u32s license_counts; /* by the site's licences */
	struct timer timer;
};
DECLARE(reservation)

struct span {
	int64_t start, end;
};

extern const char *const reservation_flag_names[]; /* by bit, ending in NULL */

/* Its first occurrence that ends after that time, or else its last. */
struct span reservation_next(const struct reservation *r, int64_t after);
/* Whether it is in force at any time in [from, to). */
bool reservation_overlaps(const struct reservation *r, int64_t from,
			  int64_t to);
/* `groups` and `account` may be NULL. */
bool reservation_admits(const struct reservation *r, const char *user,
			const struct strs *groups, const char *account);
/* Works out its members and counts; names that the site lacks are passed over.
 */
void reservation_resolve(struct reservation *r, const struct site *site);
void reservation_free(struct reservation *r);
