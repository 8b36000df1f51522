/* core/sched/sched.h - the queue of jobs that could start, and the pass that
 * starts them.
 *
 * Jobs that ask for the same thing share a shape and stand in line within it,
 * so a pass costs by the shapes and the starts, and not by the jobs.
 */
#pragma once

#include "core/accounts/books.h"
#include "core/base/heap.h"
#include "core/sched/place.h"

struct shape {
	struct buf key;
	struct heap jobs;
	struct need need;
	struct vec partitions; /* highest tier first */
	uint32_t time_limit;
	enum reason reason; /* why its first job waits */
	struct link link;
	uint32_t place; /* in a pass */
};

/* Starts the job, or one task if it is an array, and takes it out of the queue
 * if nothing of it is left to start. It changes the queue in no other way. */
typedef void sched_start_fn(void *arg, struct job *j,
			    const struct partition *partition,
			    const struct placement *where);

struct sched {
	struct site *site;
	struct books *books;
	sched_start_fn *start;
	void *arg;

	struct map shape_keys;
	struct list shapes;
	struct vec reservations;
	struct bitmap usable; /* nodes that take jobs */
	struct bitmap open; /* those of them with a free CPU */
	bool stale; /* something has changed since the last pass */
	bool in_pass;
	struct placement placement;
};

void sched_free(struct sched *s);
void sched_add(struct sched *s, struct job *j);
void sched_remove(struct sched *s, struct job *j); /* if it is queued */
/* Starts what can start, in order of priority. After `most` starts it stops
 * and stays stale. */
void sched_pass(struct sched *s, uint32_t most);
/* Call after a change to partitions or to the settings of nodes. */
void sched_reshape(struct sched *s);
/* Why a queued job waits. */
enum reason sched_reason(const struct job *j);

/* Call after any change to whether a node is usable. */
void sched_node_changed(struct sched *s, const struct node *node);
/* Book a job's shares on their nodes, and give them back. */
void sched_take(struct sched *s, struct job *j);
void sched_give_back(struct sched *s, struct job *j);

/* Which of the partition's own limits keeps the need out, or R_NONE. */
enum reason partition_bars(const struct partition *p, const struct need *need,
			   uint32_t time_limit);
