/* core/sched/queue.h - the order of the waiting jobs.
 *
 * A shape holds the jobs that differ in nothing but age, oldest first. It has a
 * lane in the line of each of its partitions, and a line is sorted by the rank
 * of each lane's first job. Ageing changes no rank, so only lanes whose shape
 * has been touched are sorted again, and never while a pass is reading them.
 */
#pragma once

#include "core/sched/priority.h"

/* A job's place in one partition; compared member by member. */
struct rank {
	uint8_t urgency; /* it can preempt by its QOS, or has a reservation */
	uint32_t tier;
	double priority;
	int64_t submit;
	uint32_t id, task;
};

struct lane {
	struct twig twig;
	struct rank rank; /* of its first job, when it was last sorted */
	struct shape *shape;
	struct line *line;
	double base; /* priority_base() */
	uint64_t tried; /* the era in which its next job could not start */
	uint64_t checked; /* the era that `barred` is of */
	enum reason barred;
	uint32_t leader; /* its job that is first in line for some node */
	/* In a pass: */
	struct job *next;
	struct rank next_rank;
	uint32_t place;
};

struct shape {
	struct buf key;
	struct tree jobs;
	uint32_t njobs;
	int64_t served; /* when one of them last started */
	struct need need;
	enum accrual accrual;
	struct lane *lanes;
	uint32_t nlanes;
	bool touched;
	uint64_t built, ranked; /* the queue's counts of those names */
	struct link link;
};

struct line {
	const struct partition *partition;
	struct tres total; /* what the partition has */
	struct tree lanes;
	uint32_t licensed; /* lanes that need licences */
	struct lane *resume; /* where the sweep of its far end has got to */
	uint64_t swept; /* the version at which that sweep began */
	/* In a pass: */
	struct lane *unread;
	uint32_t waiting;
	uint64_t spent;
	bool closed, cut;
};

/* What the factors of priority are shares of. */
struct yardsticks {
	uint64_t cpus;
	uint32_t job_factor; /* the highest */
};

struct queue {
	struct map keys;
	struct list shapes; /* those that are due to be sorted come first */
	struct vec lines;
	struct yardsticks yardsticks;
	int64_t origin; /* of priority_seniority() */
	int64_t aged; /* when all ranks were last due */
	uint64_t built, ranked; /* a shape that has other counts is due */
	uint32_t nshapes, unsorted; /* of those, touched or not built */
	uint64_t revision; /* of the books, as of that time */
	bool reordering; /* the last turn left some that are due */

	uint64_t era; /* changes when a job that could not start may */
	uint64_t version; /* changes with the era, and with the queue */
	uint64_t upsets; /* counts what may move a slot, other than a new job */
	uint64_t passed; /* the version that the last pass saw */
	int64_t due; /* of a pass that no event will ask for */
	int64_t retry; /* when time alone may let a job start */
	uint64_t last_work; /* of a pass */
	bool freed; /* room, since this pass began */

	struct tree preemptable; /* running jobs, the first to give way first */
	struct idmap displaced; /* preempted jobs that still hold nodes */
};

/* Sorts some of the shapes that are due. False if the order is not yet fit to
 * start jobs by. */
bool queue_sort(struct sched *s);
/* Begins a new era if the sched is stale. */
void queue_note_changes(struct sched *s);
const struct yardsticks *queue_yardsticks(const struct sched *s);
struct line *line_of(const struct sched *s, const struct partition *p);

/* Gives a shape its need and its lanes, from any of its jobs. It need not be in
 * the queue. */
void shape_build(struct sched *s, struct shape *shape, const struct job *j);
void shape_clear(struct shape *shape);
void shape_served(struct sched *s,
		  struct shape *shape); /* one of its jobs starts */
struct job *shape_first(const struct shape *shape);
struct job *shape_next(const struct job *j);

struct rank rank_of(const struct sched *s, const struct lane *lane,
		    const struct job *j);
bool rank_before(const struct rank *a, const struct rank *b);
struct lane *lane_after(const struct lane *lane); /* in its line */
/* What keeps the lane's jobs out however empty its nodes become, or R_NONE.
 * Such a job holds back no other. */
enum reason lane_barred(struct sched *s, struct lane *lane,
			const struct job *j);
/* Whether that, or a limit of its owner's, is known to keep the job from
 * starting now; and whether a limit would with that placement. The reason is
 * then in lane->barred. */
bool lane_is_limited(struct sched *s, struct lane *lane, const struct job *j);
bool lane_refuses(struct sched *s, struct lane *lane, const struct job *j,
		  const struct placement *where);
/* False if its QOS lets the jobs behind it delay it. */
bool job_keeps_turn(const struct job *j);
/* The longest and the shortest time limit that it can start with, in minutes.
 */
uint32_t lane_longest(const struct lane *lane, const struct job *j);
uint32_t lane_shortest(const struct lane *lane, const struct job *j);
