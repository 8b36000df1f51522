/* core/model/usage.h - what a step's processes use. Times are in microseconds
 * and sizes in bytes. A task counts with all that it has started.
 */
#pragma once

#include "core/base/wire.h"

/* One quantity over the tasks: its sum, and the task that stands out. */
#define GAUGE(F) \
	F(1, U64, total) \
	F(2, U64, extreme) \
	F(3, U32, task) \
	F(4, U32, node) /* its index in the step */
RECORD(gauge, GAUGE)

/* It owns no memory, so it may be assigned. */
#define USAGE(F) \
	F(1, U64, user_time) \
	F(2, U64, system_time) \
	F(3, U64, \
	  max_rss) /* the most that the tasks of a node held at once */ \
	F(4, U32, tasks) /* that have been measured */ \
	F(5, EMBED(gauge), \
	  cpu) /* its extreme is the least, the others' the most */ \
	F(6, EMBED(gauge), rss) /* these two are of each task's peak */ \
	F(7, EMBED(gauge), vm) \
	F(8, EMBED(gauge), faults) \
	F(9, EMBED(gauge), read) \
	F(10, EMBED(gauge), written)
RECORD(usage, USAGE)

void usage_add(struct usage *sum, const struct usage *part);

/* A moment of one node's tasks. All but `rss` count from the step's start. */
#define SAMPLE(F) \
	F(1, U32, node) \
	F(2, U64, milliseconds) \
	F(3, U64, cpu_time) \
	F(4, U64, rss) \
	F(5, U64, read) \
	F(6, U64, written)
RECORD(sample, SAMPLE)

/* A step keeps this many samples, but at least two for each node. */
enum { PROFILE_SAMPLES = 2048 };
