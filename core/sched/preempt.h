/* core/sched/preempt.h - which running jobs give way to a waiting one. */
#pragma once

#include "core/sched/queue.h"

/* What is done to the job if it is preempted, and how long it is given. */
enum preempt_mode preempt_action(const struct sched *s, const struct job *j);
uint32_t preempt_grace(const struct sched *s, const struct job *j);
bool preempts_by_qos(const struct sched *s, const struct job *j);

/* The job has been booked on its nodes (+1), or is about to leave them (-1). */
void preempt_job_booked(struct sched *s, struct job *j, int sign);
/* Call when tiers or the priorities of QOS have changed. */
void preempt_reorder(struct sched *s);
/* False if no job in the line could preempt any that runs. */
bool preempt_is_possible(const struct sched *s, const struct line *line);
/* Preempts as few jobs as will make room for this one, counting those that are
 * leaving already. Returns when the room in s->placement will be free, or zero
 * if it cannot be had. */
int64_t preempt_for(struct sched *s, struct lane *lane, const struct job *j);
/* Takes out of `nodes` those of suspended jobs that are ahead of this one. */
void preempt_guard(const struct sched *s, const struct lane *lane,
		   const struct job *j, struct bitmap *nodes);
/* Resumes the suspended jobs whose CPUs are free again. */
void preempt_resume(struct sched *s);

/* For a window that is `preempting`: the job is a victim, or is leaving. */
static inline bool gives_way(const struct job *j)
{
	return j->victim || job_has_ended(j) || j->preempt_end;
}

static inline bool only_lends(const struct job *j)
{
	return j->victim == PREEMPT_SUSPEND;
}
