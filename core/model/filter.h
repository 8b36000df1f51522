/* core/model/filter.h - which jobs a command means. One filter serves squeue,
 * sacct, scancel and scontrol; a job must pass every part that is given.
 */
#pragma once

#include "core/model/job.h"
#include "core/text/value.h"

/* 7, 7_3, 7_[1-4], 7.0 or 7_3.batch */
#define JOB_REF(F) \
	F(1, U32, id) \
	F(2, U32S, tasks) /* ranges */ \
	F(3, BOOL, has_step) \
	F(4, U32, step) \
	F(MUST | 10, U32, component) /* its offset, plus one */
RECORD(job_ref, JOB_REF)

/* A most of zero is no limit. */
#define BOUNDS(F) \
	F(1, U32, least) \
	F(2, U32, most)
RECORD(bounds, BOUNDS)

/* All are MUST: to skip one would cancel more jobs than were meant. */
#define FILTER(F) \
	F(MUST | 1, LIST(job_ref), refs) \
	F(MUST | 2, U32S, uids) \
	F(MUST | 3, STRS, names) \
	F(MUST | 4, STRS, accounts) \
	F(MUST | 5, STRS, partitions) \
	F(MUST | 6, STRS, qos) \
	F(MUST | 7, STRS, nodes) \
	F(MUST | 8, U32, states) /* a bit for each */ \
	F(MUST | 9, STRS, reservations) \
	F(MUST | 10, STRS, licenses) \
	F(MUST | 11, STRS, wckeys) \
	F(MUST | 12, U32S, gids) \
	F(MUST | 13, U32S, associations) \
	F(MUST | 14, STRS, features) /* it must have asked for all of these */ \
	F(MUST | 15, STRS, reasons) \
	F(MUST | 170, U32S, started_by) \
	F(MUST | 16, EMBED(bounds), node_count) \
	F(MUST | 17, EMBED(bounds), cpu_count) \
	F(MUST | 18, EMBED(bounds), time_limit)
RECORD(filter, FILTER)

#define STATE_BIT(state) (UINT32_C(1) << (state))
#define STATES_ALL (STATE_BIT(NSTATES) - 1)
#define STATES_ACTIVE \
	(STATE_BIT(PENDING) | STATE_BIT(RUNNING) | STATE_BIT(SUSPENDED) | \
	 STATE_BIT(COMPLETING) | STATE_BIT(CONFIGURING) | \
	 STATE_BIT(SPECIAL_EXIT))

/* For a filter's members. Repeats of an option add up. */
extern const struct type type_job_refs, type_states, type_numbers, type_bounds;

/* Adds a struct job_ref for each item of a comma list. */
int job_refs_parse(const char *text, struct vec *refs, struct err *err);
void job_ref_print(struct buf *out, const struct job_ref *ref);
/* Whether it names the job, or any of the tasks that the job stands for. */
bool job_ref_matches(const struct job_ref *ref, const struct job *j);
bool filter_matches(const struct filter *f, const struct job *j);
/* The same, but for `refs`: for a job that was found by them. */
bool filter_matches_rest(const struct filter *f, const struct job *j);
/* Whether a reference names the step, or all of its job. */
bool filter_matches_step(const struct filter *f, const struct job *j,
			 const struct step *step);
/* Drops from a record of several tasks those that no reference names. */
void filter_narrow(const struct filter *f, struct job *j);
