/* core/sched/plan.h - where and when the jobs at the front of the queue would
 * start.
 *
 * A walk of the queue claims a slot for each job that has to wait, in order of
 * priority. Finding the slots' times is put off until a job behind them could
 * start or somebody asks, so a full cluster plans nothing. A slot that was dear
 * to find is kept between walks, for a time that grows with its cost.
 */
#pragma once

#include "core/sched/queue.h"
#include "core/sched/timeline.h"

/* In units of the timeline's work. */
enum {
	WORK_PER_SECOND =
		1000000, /* that may go on planning and on failed tries */
	WORK_PER_WALK = 60000,
};

struct slot {
	uint32_t id; /* of its job */
	const struct partition *partition;
	struct rank rank;
	int64_t start; /* zero if none was found */
	struct hold hold;
	bool leads; /* it is the first of its line */
	bool binds; /* jobs behind it may not delay it */
	bool unknown; /* the search for its time was given up */
	int64_t made, seen;
	uint64_t cost;
	uint64_t basis; /* the plan's, when it was found */
	uint64_t firm; /* the era in which victims were chosen to make room for
			  it */
	struct list *list;
	struct link link;
	/* In the walk that claimed it: */
	const struct job *job;
	const struct lane *lane;
};

struct plan {
	struct idmap slots;
	struct list old, claimed,
		settled; /* the last two in order of priority */
	struct bitmap closed; /* nodes kept for jobs that have no time */
	struct bitmap nodes, others, former; /* scratch */

	int64_t credit,
		credited; /* work that may still be done, and as of when */
	uint64_t work_began, work_limit; /* of this walk */
	uint64_t basis; /* a hash of the upsets so far, and the settled slots */
	uint64_t forecast_version;
	int64_t forecast_time;
	char *shown; /* the nodes that sched_show() last gave */
};

void plan_clear(struct sched *s);
void plan_free(struct sched *s);
void plan_forget(struct sched *s, uint32_t id);

void plan_begin(struct sched *s);
/* `whole`: the walk went as deep as any does, so other slots are out of date.
 */
void plan_end(struct sched *s, bool whole);
/* The work that this walk may still do by choice. */
uint64_t plan_budget(const struct sched *s);
/* NULL if the job has claimed one in another partition. */
struct slot *plan_claim(struct sched *s, const struct lane *lane,
			const struct job *j);
/* Gives the claimed slots their times, and makes their holds active. */
void plan_settle(struct sched *s);
/* Settles a claimed slot on s->placement, which it holds from now on. */
void plan_fix(struct sched *s, struct slot *slot, int64_t start);

/* The earliest time after now at which the job fits around the active holds,
 * with its place in s->placement. Zero if there is none; negative if that is
 * too much work to find. It is less exact if the walk has spent much. */
int64_t plan_earliest(struct sched *s, const struct lane *lane,
		      const struct job *j, uint64_t spent_before);
NONNULL char *slot_nodes(const struct sched *s, const struct slot *slot);
