/* core/model/timer.h - a deadline that a job or node carries. The cluster
 * keeps the armed ones in a heap.
 */
#pragma once

#include <stdint.h>

struct cluster;

struct timer {
	int64_t at;
	void (*fire)(struct cluster *c, struct timer *timer);
	uint32_t place;
};

/* Of two times, where zero is never. */
static inline int64_t sooner(int64_t a, int64_t b)
{
	return a && (!b || a < b) ? a : b;
}
