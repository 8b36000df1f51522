/* core/model/scheduling.h - what slurm.conf says about priority, backfill and
 * preemption.
 */
#pragma once

#include "core/base/vec.h"
#include "core/text/value.h"

/* The order is on the wire: add at the end. */
enum factor {
	FACTOR_AGE,
	FACTOR_ASSOC,
	FACTOR_FAIRSHARE,
	FACTOR_SIZE,
	FACTOR_PARTITION,
	FACTOR_QOS,
	NFACTORS
};

/* A file that names any weight has zero for those that it leaves out. */
struct weights {
	bool given;
	uint32_t of[NFACTORS];
	char *tres; /* CPU=1000,GRES/gpu=3000 */
};

enum priority_type { PRIORITY_MULTIFACTOR, PRIORITY_BASIC };
enum scheduler_type { SCHEDULER_BACKFILL, SCHEDULER_BUILTIN };
enum preempt_type { PREEMPT_NONE, PREEMPT_BY_TIER, PREEMPT_BY_QOS };

/* Bits, and stored. Zero leaves the choice to the cluster's PreemptMode. */
enum preempt_mode {
	PREEMPT_OFF = 1 << 0,
	PREEMPT_CANCEL = 1 << 1,
	PREEMPT_REQUEUE = 1 << 2,
	PREEMPT_SUSPEND = 1 << 3,
	PREEMPT_GANG = 1 << 4,
	PREEMPT_WITHIN = 1 << 5,
	PREEMPT_ACTIONS = PREEMPT_OFF | PREEMPT_CANCEL | PREEMPT_REQUEUE |
			  PREEMPT_SUSPEND,
};

/* SchedulerParameters */
struct sched_options {
	char *text;
	uint32_t depth; /* jobs of a partition that backfill must not delay */
};

struct scheduling {
	uint8_t priority_type, scheduler_type, preempt_type, preempt_mode;
	struct weights weights;
	char *priority_flags;
	uint32_t max_age, preempt_exempt; /* seconds */
	bool favor_small;
	struct sched_options options;
};

extern const struct type type_priority_type, type_scheduler_type,
	type_preempt_type;
extern const struct type type_preempt_mode; /* uint8_t */
extern const struct type
	type_span; /* uint32_t seconds, written as a time limit */
extern const struct type type_weights[NFACTORS],
	type_tres_weights; /* struct weights */
extern const struct type type_sched_options;

void scheduling_init(struct scheduling *s);
void scheduling_free(struct scheduling *s);
/* Adds a line for each flag or parameter that has no effect here. */
void scheduling_warn(const struct scheduling *s, struct strs *warnings);

/* Steps *list past one item of PriorityWeightTRES; false at the end or at a
 * mistake. The name is not terminated. */
bool tres_weight_next(const char **list, const char **name, size_t *len,
		      double *weight);
