/* core/sched/sched.h - the queue of jobs that could start, and the pass that
 * starts them. docs/scheduling.md gives the rules.
 *
 * Jobs that ask for the same thing share a shape and stand in line within it.
 * Shapes stay sorted between passes, and a pass reads them from the front, so
 * it costs by what it starts or plans and not by the length of the queue.
 */
#pragma once

#include "core/accounts/books.h"
#include "core/base/heap.h"
#include "core/sched/place.h"

/* What a pass has its cluster do. None of these adds to the queue. */
struct sched_host {
	void *arg;
	/* Starts the job, or one task if it is an array, and takes it out of
	 * the queue if nothing of it is left to start. */
	void (*start)(void *arg, struct job *j,
		      const struct partition *partition,
		      const struct placement *where, uint32_t time_limit);
	void (*preempt)(void *arg, struct job *victim, const struct job *by);
	void (*resume)(void *arg, struct job *victim);
};

struct sched {
	struct site *site;
	struct sched_host host;
	const int64_t *now;
	struct books *books;
	/* Seconds by which a job must end before another one's planned start.
	 */
	uint32_t margin;

	struct bitmap usable; /* nodes that take jobs */
	struct bitmap open; /* those of them with a free CPU */
	struct vec reservations;
	bool stale; /* a job that could not start may be able to */
	struct placement placement;
	bool backfilling; /* the job being started passes one that waits */
	uint64_t passes;
	uint32_t depth; /* the jobs that the last one looked at */

	struct queue *queue;
	struct plan *plan;
	struct timeline *timeline;
	struct idmap groups; /* see together.h */
};

/* For a sched whose site, host and time are set. */
void sched_init(struct sched *s);
void sched_free(struct sched *s);

void sched_add(struct sched *s, struct job *j);
void sched_remove(struct sched *s, struct job *j); /* if it is queued */
/* Starts what can start, in order of priority, with a bound on its work and at
 * most that many starts. */
void sched_pass(struct sched *s, uint32_t most);
/* When the next pass is due; zero if only an event can make it so. */
int64_t sched_due(const struct sched *s);

static inline bool sched_is_due(const struct sched *s)
{
	return sched_due(s) && sched_due(s) <= *s->now;
}

/* Call when the partitions or the set of nodes have changed. */
void sched_reshape(struct sched *s);
/* Call after any change to whether a node is usable. */
void sched_node_changed(struct sched *s, const struct node *node);
/* Call when the time at which a job will leave its nodes has changed. */
void sched_end_changed(struct sched *s, const struct job *j);
/* Book a job's shares on their nodes, and give them back. */
void sched_take(struct sched *s, struct job *j);
void sched_give_back(struct sched *s, struct job *j);

/* The priority of a waiting job now; its own member is only brought up to date
 * when it is queued and when it starts. */
uint32_t sched_priority(struct sched *s, const struct job *j);
/* Why a queued job waits. */
enum reason sched_reason(struct sched *s, const struct job *j);
/* Sets the priority, reason and expected start and nodes in a shallow copy of a
 * waiting job. The text lasts until the next call. */
void sched_show(struct sched *s, const struct job *j, struct job *copy);

struct estimate {
	int64_t start;
	const struct partition *partition;
	uint32_t cpus;
	char *nodes; /* the caller's to free */
};

/* When a job would start if it joined the queue in place of any with its id.
 * False if no time can be given. */
bool sched_estimate(struct sched *s, const struct job *j, struct estimate *out);

/* Which of the partition's own limits keeps the need out, or R_NONE. */
enum reason partition_bars(const struct partition *p, const struct need *need,
			   uint32_t time_limit);
