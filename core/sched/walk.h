/* core/sched/walk.h - the waiting jobs of all partitions, in order of rank.
 *
 * The reader says of each job whether the rest of its lane, or of its line, is
 * of interest. Jobs may leave the queue meanwhile.
 */
#pragma once

#include "core/sched/queue.h"

struct walk {
	struct sched *s;
	struct heap lanes;
};

void walk_begin(struct walk *w, struct sched *s);
/* The lane whose `next` is the next job; NULL at the end. Lanes of a line that
 * has been `closed` are left out. The lane is not given again unless: */
struct lane *walk_next(struct walk *w);
/* Goes on with the lane, from its `next`. */
void walk_keep(struct walk *w, struct lane *lane);
void walk_end(struct walk *w);

/* Adds the nodes that the lane's jobs could use to a set of nodes that jobs are
 * waiting for. False if they were all in it. */
bool lane_promise(const struct sched *s, const struct lane *lane,
		  struct bitmap *promised);
