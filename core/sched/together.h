/* core/sched/together.h - starting the components of a heterogeneous job at
 * once.
 *
 * Each stands in the queue by itself. One that could start is noted here and
 * keeps its turn like any job that waits. When all could, they do.
 */
#pragma once

#include "core/sched/sched.h"

/* Notes that the job could start with the sched's placement. */
void together_offer(struct sched *s, struct job *j,
		    const struct partition *partition, uint32_t minutes);
/* Starts the jobs whose components have all been offered and fit together. */
void together_start(struct sched *s);
/* Forgets the offers of this component's job; NULL stands for all jobs. */
void together_forget(struct sched *s, const struct job *j);
/* Whether the components would fit beside each other on an empty cluster. */
bool together_possible(struct sched *s, const struct vec *jobs);
