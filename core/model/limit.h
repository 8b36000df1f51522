/* core/model/limit.h - the limits of associations and QOS: what each one
 * counts, over which jobs, and the reason that it gives a waiting job.
 */
#pragma once

#include "core/base/wire.h"

/* Whose jobs are added up. On an association, PER_USER is that association. */
enum scope { PER_JOB, PER_USER, PER_ACCOUNT, PER_GROUP };

enum measure {
	M_NOTHING, /* a value that is inherited as limits are */
	M_JOBS,
	M_SUBMITTED,
	M_WALL, /* minutes */
	M_TRES, /* from here on, there is a limit for each resource */
	M_TRES_LEAST,
	M_TRES_PER_NODE,
	M_TRES_MINS,
	M_TRES_RUN_MINS,
};

/* name, scope, measure. The order is stored: add at the end. */
#define LIMIT_KINDS(F) \
	F(GrpTRESMins, PER_GROUP, M_TRES_MINS) \
	F(GrpTRESRunMins, PER_GROUP, M_TRES_RUN_MINS) \
	F(GrpTRES, PER_GROUP, M_TRES) \
	F(GrpJobs, PER_GROUP, M_JOBS) \
	F(GrpSubmitJobs, PER_GROUP, M_SUBMITTED) \
	F(GrpWall, PER_GROUP, M_WALL) \
	F(MaxTRESMinsPerJob, PER_JOB, M_TRES_MINS) \
	F(MaxTRESPerJob, PER_JOB, M_TRES) \
	F(MaxTRESPerNode, PER_JOB, M_TRES_PER_NODE) \
	F(MinTRESPerJob, PER_JOB, M_TRES_LEAST) \
	F(MaxWallDurationPerJob, PER_JOB, M_WALL) \
	F(MaxTRESPerAccount, PER_ACCOUNT, M_TRES) \
	F(MaxTRESRunMinsPerAccount, PER_ACCOUNT, M_TRES_RUN_MINS) \
	F(MaxJobsPerAccount, PER_ACCOUNT, M_JOBS) \
	F(MaxSubmitJobsPerAccount, PER_ACCOUNT, M_SUBMITTED) \
	F(MaxTRESPerUser, PER_USER, M_TRES) \
	F(MaxTRESRunMinsPerUser, PER_USER, M_TRES_RUN_MINS) \
	F(MaxJobs, PER_USER, M_JOBS) \
	F(MaxSubmitJobs, PER_USER, M_SUBMITTED) \
	F(Priority, PER_JOB, M_NOTHING)

enum limit_kind {
#define F(name, scope, measure) L_##name,
	LIMIT_KINDS(F)
#undef F
		NLIMIT_KINDS
};

struct limit_rule {
	const char *name;
	enum scope scope;
	enum measure measure;
};

extern const struct limit_rule limit_rules[NLIMIT_KINDS];

/* Zero is a limit like any other: there is none when there is no record. */
#define LIMIT(F) \
	F(1, U8, kind) \
	F(2, STR, resource) /* "cpu", "gres/gpu"; NULL below M_TRES */ \
	F(3, U64, most) /* of memory, in megabytes */
RECORD(limit, LIMIT)

/* These work on a vec of struct limit, in order of kind and resource. */
const struct limit *limits_find(const struct vec *limits, enum limit_kind kind,
				const char *resource);
void limits_put(struct vec *limits, const struct limit *limit);
/* Reads a number, a time, or "cpu=4,mem=2G", where -1 clears. `resource` makes
 * a plain number stand for that resource. */
int limits_parse(struct vec *limits, enum limit_kind kind, const char *resource,
		 const char *text, struct err *err);
/* The other way round; `stored` gives times in minutes, as a dump has them. */
void limits_print(struct buf *out, const struct vec *limits,
		  enum limit_kind kind, const char *resource, bool stored);
void limit_print_amount(struct buf *out, enum limit_kind kind,
			const char *resource, uint64_t amount);

/* The reasons that limits give are numbered from here, above enum reason's. */
enum { FIRST_LIMIT_REASON = 128 };
unsigned limit_reason(const struct limit *limit, bool of_qos);
const char *limit_reason_name(unsigned reason); /* NULL if it is not one */
