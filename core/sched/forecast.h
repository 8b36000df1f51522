/* core/sched/forecast.h - the plan, for those who explain or show it. */
#pragma once

#include "core/sched/plan.h"

/* Brings the plan's settled slots up to date, as far as its credit allows. */
void forecast(struct sched *s);
/* The job's slot, if that has a time which can be named. */
const struct slot *dated_slot(const struct sched *s, uint32_t id);
/* The lane in which a queued job is nearest to starting; NULL if it has none.
 */
struct lane *best_lane(struct sched *s, const struct job *j);
