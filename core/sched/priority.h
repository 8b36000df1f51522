/* core/sched/priority.h - a waiting job's priority, and the factors in it. */
#pragma once

#include "core/sched/sched.h"

/* What sprio shows. `of` is by enum factor, before its weight is applied. */
struct factors {
	double of[NFACTORS];
	double tres; /* weighted */
};

void priority_factors(struct sched *s, const struct job *j,
		      const struct partition *p, struct factors *out);
/* Describes each of PriorityWeightTRES's parts, as in cpu=250,mem=12. */
void priority_print_tres(struct buf *out, const struct sched *s,
			 const struct job *j, const struct partition *p,
			 bool weighted);
/* All of the priority that does not change with age. */
double priority_base(struct sched *s, const struct job *j,
		     const struct partition *p);
uint32_t priority_from(const struct sched *s, const struct job *j, double base);
uint32_t priority_in(struct sched *s, const struct job *j,
		     const struct partition *p);

/* From when a job's age counts. */
enum accrual { ACCRUE_NEVER, ACCRUE_ELIGIBLE, ACCRUE_ALWAYS };

enum accrual priority_accrual(const struct sched *s, const struct job *j);
int64_t accrual_start(enum accrual accrual, const struct job *j);
/* The weighted age less what every job gains with time. So it stays the same
 * while a job ages with the clock. */
double priority_seniority(const struct sched *s, enum accrual accrual,
			  const struct job *j);
