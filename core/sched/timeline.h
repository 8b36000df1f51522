/* core/sched/timeline.h - the room on each node and the free licences through
 * time: running jobs leave at their limits, and planned jobs hold room.
 */
#pragma once

#include "core/sched/sched.h"

/* When a running job without a time limit is taken to end. */
#define FAR_FUTURE (INT64_C(1) << 40)

/* The room that a planned job would take. */
struct hold {
	int64_t from, to;
	bool active; /* if not, it is as if it were not there */
	struct held {
		uint32_t node;
		struct room room;
	} * parts;
	uint32_t nparts;
	struct u32s licenses;
};

struct change {
	int64_t at;
	const struct job *job; /* that leaves; NULL for either end of a hold */
	const struct hold *hold;
	int sign;
	struct room room;
};

/* Changes in order of time. Those of running jobs are read on demand. */
struct track {
	struct change *v;
	uint32_t n, cap, holds;
	int64_t good_until;
};

enum { ROOMY_SIZES = 16 };

struct timeline {
	struct track *nodes; /* by index */
	uint32_t nnodes;
	struct track licenses;
	struct idmap licensed; /* running jobs that hold licences */
	uint32_t held; /* parts of all holds */
	/* Counts what is looked at, in units of about one node. Passes bound
	 * their time by it. */
	uint64_t work;
	struct bitmap candidates;
	/* The nodes that have at least so many CPUs free now; see roomy_sizes.
	 */
	struct bitmap roomy[ROOMY_SIZES];
};

/* A question: is there room from `from` to `to`? */
struct window {
	int64_t from, to;
	bool preempting; /* jobs that are marked as victims, or leaving, are
			    gone */
	uint64_t give_up; /* the count of work at which the answer is no; or
			     zero */
	/* The answer is the same for any start from `last` to `from`. If it is
	 * no, that is also so until `next`, which is zero for ever. */
	int64_t last, next;
	struct sched *s;
};

void timeline_clear(struct timeline *t); /* which must have no holds */
void timeline_free(struct timeline *t);

/* The job has been booked on its nodes (+1), or is about to leave them (-1). */
void timeline_job_booked(struct sched *s, struct job *j, int sign);
void timeline_hold(struct sched *s, const struct hold *hold);
void timeline_release(struct sched *s, const struct hold *hold);

/* Call after any change to what the node has, or has free. */
void timeline_node_changed(struct timeline *t, const struct node *node);
/* Removes nodes that plainly have too few CPUs free now, so that a search does
 * not wade through the scraps of a full cluster. */
void timeline_skip_cramped(const struct timeline *t, const struct need *need,
			   const struct partition *p, struct bitmap *nodes);

int64_t span_end(int64_t from, uint32_t minutes);
/* When a job that holds nodes will have left them; always after now. */
int64_t timeline_job_end(const struct sched *s, const struct job *j);
/* The window that a job with that time limit needs. */
struct window window_for(struct sched *s, int64_t from, uint32_t minutes);
room_fn room_during; /* of a window */
/* Places the need in s->placement. */
bool timeline_fits(struct window *w, const struct need *need,
		   const struct partition *p, const struct bitmap *candidates);
/* Whether the partition's usable nodes would do if they were empty. */
bool timeline_fits_ever(struct sched *s, const struct need *need,
			const struct partition *p);
