/* core/cluster/inquiry.h - the answer to `sluice why`, while it is being
 * worded. */
#pragma once

#include "core/cluster/parts.h"
#include "core/sched/forecast.h"

enum { NAMED_MOST = 8, JOBS_READ_MOST = 50000 };

struct inquiry {
	struct cluster *c;
	const struct call *call;
	const struct job *job;
	struct lane *lane; /* if it is queued */
	struct bitmap nodes; /* the usable ones that it could be given */
	struct buf line;
	struct strs *lines;
};

#define TELL(q, ...) buf_printf(&(q)->line, __VA_ARGS__)

void tell_end(struct inquiry *q); /* of a sentence, if one has been begun */
void tell_span(struct inquiry *q, int64_t seconds);
void tell_nodes(struct inquiry *q, const struct bitmap *nodes);
/* Names the first few of the jobs, with their owners, and empties the set. */
void tell_jobs(struct inquiry *q, const char *lead, struct idmap *jobs);
bool inquiry_may_name(const struct inquiry *q, const struct job *j);

/* The rest are for a job that has a lane. */

static inline const struct partition *inquiry_partition(const struct inquiry *q)
{
	return q->lane->line->partition;
}

static inline const struct need *inquiry_need(const struct inquiry *q)
{
	return &q->lane->shape->need;
}

/* why_turn.c */
void inquiry_explain_turn(struct inquiry *q);
