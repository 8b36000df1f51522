/* Reading the plan: why jobs wait, and when they are expected to start. */
#include "core/sched/forecast.h"

#include "core/sched/preempt.h"
#include "core/sched/reserve.h"
#include "core/sched/walk.h"

enum { FORECAST_DEPTH = 100, WORK_PER_LINE = 2000 };

static bool lacks_licenses(struct sched *s, const struct lane *lane)
{
	const struct need *need = &lane->shape->need;

	return need->licenses.n &&
	       !licenses_allow(s, need, *s->now, *s->now + 1, NULL);
}

static bool is_barred(struct sched *s, struct lane *lane, const struct job *j)
{
	return lane_is_limited(s, lane, j) || lane_barred(s, lane, j);
}

/* Of all that bars a lane, only a reservation ends at a known time. */
static bool awaits_reservation(const struct lane *lane)
{
	return lane->barred == R_RESERVATION ||
	       lane->barred == R_NODES_RESERVED ||
	       lane->barred == R_NODES_MAINT;
}

/* Jobs that reservations bar get their times last, and so move no other's. */
static void foresee_deferred(struct sched *s, const struct vec *lanes)
{
	uint32_t left = FORECAST_DEPTH;

	EACH (const struct lane, lane, lanes) {
		for (struct job *j = shape_first(lane->shape); j && left;
		     j = shape_next(j), left--) {
			struct slot *slot = plan_claim(s, lane, j);

			if (!slot)
				continue;
			slot->rank = rank_of(s, lane, j);
			slot->binds = slot->leads = false;
		}
	}
}

/* False if the rest of the lane has no place in the plan. */
static bool foresee(struct sched *s, struct lane *lane, struct bitmap *promised,
		    struct vec *deferred)
{
	uint32_t depth = s->site->conf.scheduling.options.depth;
	struct line *line = lane->line;
	struct job *j = lane->next;
	struct slot *slot;

	if (is_barred(s, lane, j)) {
		if (awaits_reservation(lane) && deferred->n < FORECAST_DEPTH)
			vec_add(deferred, lane);
		return false;
	}
	if (j == shape_first(lane->shape))
		lane->leader = !lacks_licenses(s, lane) &&
					       lane_promise(s, lane, promised)
				       ? j->id
				       : 0;
	slot = plan_claim(s, lane, j);
	if (slot) {
		slot->binds = line->waiting < depth && job_keeps_turn(j);
		slot->leads = !line->waiting++;
	}
	line->closed = line->waiting >= MAX(depth, FORECAST_DEPTH);
	lane->next = shape_next(j);
	return true;
}

void forecast(struct sched *s)
{
	struct plan *plan = s->plan;
	struct bitmap promised = { 0 };
	struct vec deferred = { 0 };
	struct walk walk;

	queue_note_changes(s);
	if (plan->forecast_version == s->queue->version &&
	    plan->forecast_time == *s->now)
		return;
	if (!queue_sort(s))
		return;
	plan_begin(s);
	walk_begin(&walk, s);
	for (struct lane *lane; (lane = walk_next(&walk));) {
		if (foresee(s, lane, &promised, &deferred))
			walk_keep(&walk, lane);
		else if (!plan_budget(s) && lane->line->spent > WORK_PER_LINE)
			lane->line->closed = true;
	}
	walk_end(&walk);
	foresee_deferred(s, &deferred);
	plan_settle(s);
	plan_end(s, true);
	plan->forecast_version = s->queue->version;
	plan->forecast_time = *s->now;
	bitmap_free(&promised);
	vec_free(&deferred);
}

static enum reason lane_reason(struct sched *s, struct lane *lane,
			       const struct job *j)
{
	const struct slot *slot = idmap_get(&s->plan->slots, j->id);

	if (is_barred(s, lane, j))
		return lane->barred;
	if (lacks_licenses(s, lane))
		return R_LICENSES;
	return slot && lane->leader == j->id ? R_RESOURCES : R_PRIORITY;
}

/* Of the reasons in its partitions, the one that is nearest to starting. */
static int nearness(enum reason reason)
{
	return reason == R_RESOURCES ? 2 : reason == R_PRIORITY;
}

struct lane *best_lane(struct sched *s, const struct job *j)
{
	const struct shape *shape = j->shape;
	struct lane *best = NULL;

	forecast(s);
	for (uint32_t i = 0;
	     shape->built == s->queue->built && i < shape->nlanes; i++)
		if (!best || nearness(lane_reason(s, &shape->lanes[i], j)) >
				     nearness(lane_reason(s, best, j)))
			best = &shape->lanes[i];
	return best;
}

enum reason sched_reason(struct sched *s, const struct job *j)
{
	struct lane *lane = best_lane(s, j);

	if (lane)
		return lane_reason(s, lane, j);
	return j->shape->built == s->queue->built ? R_PARTITION_CONFIG
						  : R_PRIORITY;
}

const struct slot *dated_slot(const struct sched *s, uint32_t id)
{
	const struct slot *slot = idmap_get(&s->plan->slots, id);

	return slot && slot->start && slot->start < FAR_FUTURE ? slot : NULL;
}

static uint32_t queued_priority(struct sched *s, const struct job *j)
{
	uint32_t best = 0;

	for (uint32_t i = 0;
	     j->shape->built == s->queue->built && i < j->shape->nlanes; i++) {
		uint32_t priority =
			priority_from(s, j, j->shape->lanes[i].base);

		best = MAX(best, priority);
	}
	return best ?: j->priority;
}

void sched_show(struct sched *s, const struct job *j, struct job *copy)
{
	const struct slot *slot;

	if (!j->shape) {
		copy->priority = sched_priority(s, j);
		return;
	}
	copy->reason = sched_reason(s, j);
	copy->priority = queued_priority(s, j);
	slot = dated_slot(s, j->id);
	if (!slot)
		return;
	free(s->plan->shown);
	copy->expected_nodes = s->plan->shown = slot_nodes(s, slot);
	copy->expected_start = MAX(slot->start, *s->now);
}

/* Leaves active the holds of the other jobs that are ahead of the rank. */
static void heed(struct sched *s, uint32_t id, const struct rank *rank,
		 bool only_binding)
{
	for (struct link *link = s->plan->settled.first; link;
	     link = link->next) {
		struct slot *slot = OWNER(link, struct slot, link);

		slot->hold.active = slot->id != id &&
				    rank_before(&slot->rank, rank) &&
				    (slot->binds || !only_binding);
	}
}

/* Without backfill, a job waits for all that are ahead of it on its nodes. */
static int64_t last_start_ahead(const struct sched *s,
				const struct partition *p)
{
	int64_t last = 0;

	if (s->site->conf.scheduling.scheduler_type == SCHEDULER_BACKFILL)
		return 0;
	for (struct link *link = s->plan->settled.first; link;
	     link = link->next) {
		const struct slot *slot = OWNER(link, struct slot, link);

		if (slot->hold.active && slot->start &&
		    bitmap_meets(&slot->partition->members, &p->members))
			last = MAX(last, slot->start);
	}
	return last;
}

/* Whether a pass would start the job; if so, on s->placement. The holds that
 * stand in its way are left active. */
static bool lane_fits_now(struct sched *s, struct lane *lane,
			  const struct job *j)
{
	const struct partition *p = lane->line->partition;
	struct window now = window_for(s, *s->now, lane_shortest(lane, j));
	struct rank rank = rank_of(s, lane, j);

	heed(s, j->id, &rank, true);
	bitmap_assign(&s->plan->nodes, &p->members);
	bitmap_and(&s->plan->nodes, &s->open);
	preempt_guard(s, lane, j, &s->plan->nodes);
	return !last_start_ahead(s, p) &&
	       timeline_fits(&now, &lane->shape->need, p, &s->plan->nodes) &&
	       !lane_refuses(s, lane, j, &s->placement);
}

static int64_t lane_estimate(struct sched *s, struct lane *lane,
			     const struct job *j)
{
	struct rank rank = rank_of(s, lane, j);
	int64_t start, ahead;

	if (is_barred(s, lane, j) && !awaits_reservation(lane))
		return 0;
	if (lane_fits_now(s, lane, j))
		return *s->now;
	heed(s, j->id, &rank, false);
	ahead = last_start_ahead(s, lane->line->partition);
	start = plan_earliest(s, lane, j, 0);
	return start > 0 && MAX(start, ahead) < FAR_FUTURE ? MAX(start, ahead)
							   : 0;
}

static void describe_placement(const struct sched *s, struct estimate *out)
{
	struct bitmap nodes = { 0 };

	out->cpus = 0;
	for (uint32_t i = 0; i < s->placement.n; i++) {
		bit_set(&nodes, s->placement.picks[i].node->index);
		out->cpus += s->placement.picks[i].cpus;
	}
	free(out->nodes);
	out->nodes = site_fold(s->site, &nodes);
	bitmap_free(&nodes);
}

bool sched_estimate(struct sched *s, const struct job *j, struct estimate *out)
{
	struct shape shape = { 0 };

	*out = (struct estimate){ 0 };
	forecast(s);
	shape_build(s, &shape, j);
	for (uint32_t i = 0; i < shape.nlanes; i++) {
		int64_t start = lane_estimate(s, &shape.lanes[i], j);

		if (!start || (out->start && out->start <= start))
			continue;
		out->start = start;
		out->partition = shape.lanes[i].line->partition;
		describe_placement(s, out);
	}
	shape_clear(&shape);
	return out->start;
}
