/* What a partition, its reservations and the limits allow the jobs of a lane.
 */
#include "core/model/pools.h"
#include "core/sched/plan.h"
#include "core/sched/queue.h"
#include "core/sched/reserve.h"

enum { LIMITS_WORK = 8 };

enum reason partition_bars(const struct partition *p, const struct need *need,
			   uint32_t time_limit)
{
	if (p->state == PARTITION_DOWN)
		return R_PARTITION_DOWN;
	if (p->state == PARTITION_INACTIVE)
		return R_PARTITION_INACTIVE;
	if (time_limit > p->max_time)
		return R_PARTITION_TIME;
	if (need->min_nodes > p->max_nodes || need->wanted_nodes < p->min_nodes)
		return R_PARTITION_NODES;
	return R_NONE;
}

uint32_t lane_longest(const struct lane *lane, const struct job *j)
{
	const struct partition *p = lane->line->partition;
	uint32_t most = p->max_time;

	/* The default of the first of its partitions may not suit this one. */
	if (j->spec->time_limit == j->spec->default_limit &&
	    strchr(j->spec->partition, ','))
		return MAX(MIN(j->spec->time_limit, p->default_time ?: most),
			   j->spec->time_min);

	return j->spec->time_min && j->spec->time_min <= most
		       ? MIN(j->spec->time_limit, most)
		       : j->spec->time_limit;
}

uint32_t lane_shortest(const struct lane *lane, const struct job *j)
{
	uint32_t longest = lane_longest(lane, j);

	return MIN(j->spec->time_min ?: longest, longest);
}

static enum reason find_bar(struct sched *s, const struct lane *lane,
			    const struct job *j)
{
	const struct partition *p = lane->line->partition;
	const struct need *need = &lane->shape->need;
	uint32_t minutes = lane_shortest(lane, j);
	bool exempt = j->booking.qos &&
		      j->booking.qos->flags & QOS_PARTITION_TIME_LIMIT;
	enum reason reason = partition_bars(p, need, exempt ? 0 : minutes);

	if (reason)
		return reason;
	if (!timeline_fits_ever(s, need, p))
		return R_NODES_UNAVAILABLE;
	return reservation_bars(s, need, p, *s->now,
				span_end(*s->now, minutes));
}

enum reason lane_barred(struct sched *s, struct lane *lane, const struct job *j)
{
	if (lane->checked != s->queue->era)
		lane->barred = find_bar(s, lane, j);
	lane->checked = s->queue->era;
	return lane->barred;
}

static bool note_limit(struct sched *s, struct lane *lane, const struct job *j,
		       const struct tres *given)
{
	enum reason reason =
		limits_bar(s->books, j, lane->line->partition, given, NULL);

	s->timeline->work += LIMITS_WORK;
	if (reason) {
		lane->barred = reason;
		lane->checked = s->queue->era;
	}
	return reason;
}

/* Within an era, limits only get tighter. */
bool lane_is_limited(struct sched *s, struct lane *lane, const struct job *j)
{
	return (lane->checked == s->queue->era && lane->barred) ||
	       note_limit(s, lane, j, NULL);
}

bool lane_refuses(struct sched *s, struct lane *lane, const struct job *j,
		  const struct placement *where)
{
	struct tres given = { .nodes = where->n };
	bool refuses;

	if (!limits_apply(s->books))
		return false;
	for (uint32_t i = 0; i < where->n; i++) {
		given.cpus += where->picks[i].cpus;
		given.mem += where->picks[i].mem;
	}
	placement_sum_gres(where, &lane->shape->need, s->site, &given);
	tres_add_tracked(&given, s->site, j->spec, &(struct vec){ 0 });
	books_bill(s->books, lane->line->partition, &given);
	refuses = note_limit(s, lane, j, &given);
	wire_clear(tres_schema, &given);
	return refuses;
}

bool job_keeps_turn(const struct job *j)
{
	return !j->booking.qos || !(j->booking.qos->flags & QOS_NO_RESERVE);
}
