/* core/cluster/actions.h - doing one thing to each job that a filter chooses.
 */
#pragma once

#include "core/cluster/parts.h"

struct order;

/* Is given only jobs that the caller may manage. */
typedef int action_fn(struct cluster *c, struct job *j, const struct order *o,
		      struct err *err);

struct order {
	const struct call *call;
	const struct filter *filter;
	action_fn *act;
	const struct job_action *action; /* the body of a MSG_ACT_ON_JOBS */
	const struct job_ref *ref; /* the one that named the job, or NULL */
};

/* Answers the call with a struct outcome. */
void order_carry_out(struct cluster *c, struct order o);
/* Holds the job for that reason, or with R_NONE releases it. */
int order_hold(struct cluster *c, struct job *j, const struct order *o,
	       enum reason held, struct err *err);
