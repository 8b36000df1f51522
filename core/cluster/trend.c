/* The queue's length and waits, by the minute for a day and by the hour for a
 * month.
 *
 * There is no timer: a point is opened by the first change in its period, and
 * stored when the next is. A period without one was like the end of the last.
 */
#include <stdio.h>

#include "core/cluster/watchers.h"
#include "core/model/watch.h"

enum { MINUTE = 60, HOUR = 3600, DAY = 24 * HOUR, NSCALES = 2 };

static const struct scale {
	uint32_t step, slots;
} scales[NSCALES] = { { MINUTE, DAY / MINUTE }, { HOUR, TREND_HOURS_MAX } };

struct trend {
	struct trend_point *points[NSCALES]; /* rings */
	struct trend_point *open[NSCALES];
};

static struct trend *trend_of(struct cluster *c)
{
	if (!c->trend) {
		c->trend = NEW(struct trend);
		for (int i = 0; i < NSCALES; i++)
			c->trend->points[i] = xcalloc(
				scales[i].slots, sizeof(struct trend_point));
	}
	return c->trend;
}

void trend_free(struct cluster *c)
{
	for (int i = 0; c->trend && i < NSCALES; i++)
		free(c->trend->points[i]);
	free(c->trend);
}

static struct trend_point *slot_at(struct cluster *c, int scale, int64_t time)
{
	return &trend_of(c)->points[scale][(uint64_t)time / scales[scale].step %
					   scales[scale].slots];
}

static void save(struct cluster *c, int scale, const struct trend_point *point)
{
	char key[32];

	snprintf(key, sizeof key, "%d %td", scale,
		 point - c->trend->points[scale]);
	batch_put_entry(c->batch, "trend", key, trend_point_schema, point);
}

int trend_restore(struct cluster *c, const struct entry *entry, struct err *err)
{
	int scale = *entry->key - '0';
	struct trend_point point = { 0 };

	if (wire_get(trend_point_schema, &point, entry->body.p, entry->body.len,
		     err) < 0)
		return -1;
	if (scale >= 0 && scale < NSCALES)
		*slot_at(c, scale, point.start) = point;
	return 0;
}

static struct trend_point *open_point(struct cluster *c, int scale)
{
	struct trend_point *point = slot_at(c, scale, c->now),
			   *last = c->trend->open[scale];
	int64_t start = c->now - c->now % scales[scale].step;

	if (last && last->start != start) {
		/* Each minute, so that a restart loses no more of the hour. */
		for (int i = scale; i < NSCALES; i++)
			save(c, i, c->trend->open[i]);
	}
	if (point->start != start)
		*point = (struct trend_point){
			start, .most_pending = last ? last->pending : 0,
			.most_running = last ? last->running : 0
		};
	return c->trend->open[scale] = point;
}

void trend_note(struct cluster *c, const struct job *started)
{
	uint64_t wait =
		started ? MAX(c->now - (started->eligible ?: started->submit),
			      0)
			: 0;

	for (int scale = 0; scale < NSCALES; scale++) {
		struct trend_point *point = open_point(c, scale);

		point->pending = c->npending;
		point->running = c->nrunning;
		point->most_pending = MAX(point->most_pending, c->npending);
		point->most_running = MAX(point->most_running, c->nrunning);
		point->started += started != NULL;
		point->waited += wait;
		point->longest_wait = MAX(point->longest_wait, wait);
	}
}

static struct trend_point last_before(struct cluster *c, int scale,
				      int64_t time)
{
	struct trend_point last = { 0 };

	for (uint32_t i = 0; i < scales[scale].slots; i++) {
		const struct trend_point *point =
			&trend_of(c)->points[scale][i];

		if (point->start < time && point->start > last.start)
			last = *point;
	}
	return last;
}

int on_trend(struct cluster *c, struct call *call, struct err *err)
{
	uint32_t hours = ((const struct trend_query *)call->body)->hours;
	int scale = hours > DAY / HOUR;
	int64_t step = scales[scale].step, to = c->now - c->now % step,
		from = to + step - (int64_t)hours * HOUR;
	struct trend_page page = { step };
	struct trend_point point;

	if (hours > TREND_HOURS_MAX)
		return err_set(err, "the queue's past is kept for %d hours",
			       TREND_HOURS_MAX);
	point = last_before(c, scale, from);
	for (int64_t at = from; at <= to; at += step) {
		if (slot_at(c, scale, at)->start == at)
			point = *slot_at(c, scale, at);
		else if (at == to)
			point = (struct trend_point){ at, c->npending,
						      c->nrunning, c->npending,
						      c->nrunning };
		else
			point = (struct trend_point){ at, point.pending,
						      point.running,
						      point.pending,
						      point.running };
		vec_add(&page.points, wire_dup(trend_point_schema, &point));
	}
	cluster_reply(c, call->who->peer, MSG_TREND, &page);
	wire_clear(trend_page_schema, &page);
	return 0;
}
