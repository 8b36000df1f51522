#include "core/sched/plan.h"

enum {
	/* A slot is found again once it has lasted a second for this much cost.
	 */
	WORK_PER_SECOND_KEPT = 10000,
	/* Until this much is spent, a search tries each time at which room
	   frees. */
	WORK_EXACT = 20000,
	WORK_PER_SEARCH = 120000,
	/* For narrowing down a time that fits. The searches of a walk share
	   the most, which bounds a turn of the loop, but each gets the least.
	 */
	NARROWING_WORK_LEAST = 40000,
	NARROWING_WORK_MOST = 100000,
	FIRST_LEAP = 600,
	LEAPS_MOST = 64,
	HELD_MOST = 100000, /* nodes, over all slots */
	UNSEEN_SECONDS = 60,
};

static void slot_move(struct slot *slot, struct list *list)
{
	if (slot->list)
		list_remove(slot->list, &slot->link);
	slot->list = list;
	if (list)
		list_append(list, &slot->link);
}

static void slot_release(struct sched *s, struct slot *slot)
{
	timeline_release(s, &slot->hold);
	free(slot->hold.parts);
	u32s_free(&slot->hold.licenses);
	slot->hold = (struct hold){ 0 };
	slot->start = 0;
	slot->firm = 0;
}

void plan_forget(struct sched *s, uint32_t id)
{
	struct slot *slot = idmap_get(&s->plan->slots, id);

	if (!slot)
		return;
	slot_release(s, slot);
	slot_move(slot, NULL);
	idmap_del(&s->plan->slots, id);
	free(slot);
}

void plan_clear(struct sched *s)
{
	IDMAP_EACH (const struct slot, slot, &s->plan->slots)
		plan_forget(s, slot->id);
}

void plan_free(struct sched *s)
{
	struct plan *plan = s->plan;

	plan_clear(s);
	idmap_free(&plan->slots);
	bitmap_free(&plan->closed);
	bitmap_free(&plan->nodes);
	bitmap_free(&plan->others);
	bitmap_free(&plan->former);
	free(plan->shown);
	free(plan);
}

static struct slot *first_of(const struct list *list)
{
	return list->first ? OWNER(list->first, struct slot, link) : NULL;
}

static uint64_t mix(uint64_t hash, uint64_t more)
{
	hash = (hash ^ more) * UINT64_C(0x9e3779b97f4a7c15);
	return hash ^ hash >> 32;
}

void plan_begin(struct sched *s)
{
	struct plan *plan = s->plan;

	for (struct slot *slot;
	     (slot = first_of(&plan->settled) ?: first_of(&plan->claimed));) {
		slot->hold.active = false;
		slot_move(slot, &plan->old);
	}
	bitmap_assign(&plan->closed, &(struct bitmap){ 0 });
	if (plan->credited != *s->now)
		plan->credit = WORK_PER_SECOND;
	plan->credited = *s->now;
	plan->work_began = s->timeline->work;
	plan->work_limit =
		plan->work_began + MIN(MAX(plan->credit, 0), WORK_PER_WALK);
	plan->basis = mix(1, s->queue->upsets);
	plan->forecast_version = 0;
}

void plan_end(struct sched *s, bool whole)
{
	struct plan *plan = s->plan;

	for (struct slot *slot;
	     (slot = first_of(&plan->old)) &&
	     (whole || *s->now - slot->seen > UNSEEN_SECONDS);)
		plan_forget(s, slot->id);
	plan->credit -= (int64_t)(s->timeline->work - plan->work_began);
}

uint64_t plan_budget(const struct sched *s)
{
	return s->plan->work_limit -
	       MIN(s->timeline->work, s->plan->work_limit);
}

struct slot *plan_claim(struct sched *s, const struct lane *lane,
			const struct job *j)
{
	struct plan *plan = s->plan;
	struct slot *slot = idmap_get(&plan->slots, j->id);

	if (slot && slot->list != &plan->old)
		return NULL;
	if (!slot) {
		slot = NEW(struct slot);
		slot->id = j->id;
		slot->partition = lane->line->partition;
		idmap_put(&plan->slots, j->id, slot);
	}
	slot->job = j;
	slot->lane = lane;
	slot->rank = lane->next_rank;
	slot->seen = *s->now;
	slot_move(slot, &plan->claimed);
	return slot;
}

struct search {
	struct sched *s;
	const struct lane *lane;
	uint32_t minutes;
	uint64_t began;
	struct window window;
};

static uint64_t spent(const struct search *search)
{
	return search->s->timeline->work - search->began;
}

static bool may_narrow(const struct search *search, uint64_t spent_before)
{
	return spent(search) < NARROWING_WORK_LEAST ||
	       spent_before + spent(search) < NARROWING_WORK_MOST;
}

static bool fits_at(struct search *search, int64_t at,
		    const struct bitmap *nodes, bool at_any_cost)
{
	const struct lane *lane = search->lane;

	search->window = window_for(search->s, at, search->minutes);
	search->window.give_up =
		at_any_cost ? 0 : search->began + WORK_PER_SEARCH;
	return timeline_fits(&search->window, &lane->shape->need,
			     lane->line->partition, nodes);
}

/* A time at which the job fits. *low gets the earliest that has not been ruled
 * out or leapt over. */
static int64_t find_any(struct search *search, int64_t *low)
{
	int64_t at = *low, leap = FIRST_LEAP;

	for (int leaps = 0;
	     !fits_at(search, at, &search->s->plan->nodes, false);) {
		if (spent(search) > WORK_PER_SEARCH)
			return -1;
		if (!search->window.next || leaps == LEAPS_MOST)
			return 0;
		at = *low = search->window.next;
		if (spent(search) > WORK_EXACT) {
			at += leap;
			leap = MIN(4 * leap, FAR_FUTURE);
			leaps++;
		}
	}
	return MAX(search->window.last, *low);
}

static void keep_picks(struct bitmap *nodes, const struct placement *where)
{
	bitmap_assign(nodes, &(struct bitmap){ 0 });
	for (uint32_t i = 0; i < where->n; i++)
		bit_set(nodes, where->picks[i].node->index);
}

/* Nodes that are idle now serve backfill better than the plan. Swaps them for
 * busy ones that will be free by then, if there are any. */
static void spare_idle_nodes(struct search *search, int64_t at)
{
	struct sched *s = search->s;
	struct plan *plan = s->plan;
	const struct placement *where = &s->placement;
	struct window window = window_for(s, at, search->minutes);
	uint32_t wanted = where->n, idle = 0;
	int32_t least_cpus = INT32_MAX;

	for (uint32_t i = 0; i < where->n; i++) {
		idle += !where->picks[i].node->jobs.n;
		least_cpus = MIN(least_cpus, where->picks[i].takes.cpus);
	}
	if (!idle || spent(search) > WORK_PER_SEARCH)
		return;
	bitmap_assign(&plan->others, &(struct bitmap){ 0 });
	BIT_EACH (i, &plan->nodes) {
		const struct node *node = s->site->nodes.v[i];

		if (wanted && node->jobs.n &&
		    room_during(node, &window).cpus >= least_cpus) {
			bit_set(&plan->others, i);
			wanted--;
		}
	}
	if (wanted >= idle)
		return;
	for (uint32_t i = 0; wanted && i < where->n; i++) {
		if (!where->picks[i].node->jobs.n) {
			bit_set(&plan->others, where->picks[i].node->index);
			wanted--;
		}
	}
	keep_picks(&plan->nodes, where);
	if (!fits_at(search, at, &plan->others, true))
		fits_at(search, at, &plan->nodes, true);
}

int64_t plan_earliest(struct sched *s, const struct lane *lane,
		      const struct job *j, uint64_t spent_before)
{
	struct search search = { s, lane, lane_shortest(lane, j),
				 s->timeline->work };
	struct plan *plan = s->plan;
	int64_t low = *s->now + 1, high;
	bool placed = true;

	bitmap_assign(&plan->nodes, &lane->line->partition->members);
	bitmap_and(&plan->nodes, &s->usable);
	high = find_any(&search, &low);
	if (high <= 0)
		return high;
	while (low < high && may_narrow(&search, spent_before)) {
		if (placed)
			keep_picks(&plan->others, &s->placement);
		placed = fits_at(&search, low + (high - low) / 2, &plan->nodes,
				 false);
		if (placed)
			high = MAX(search.window.last, low);
		else
			low = search.window.next ?: high;
	}
	if (!placed && !fits_at(&search, high, &plan->others, true))
		return 0;
	spare_idle_nodes(&search, high);
	return high;
}

static void slot_hold(struct sched *s, struct slot *slot, int64_t from)
{
	const struct placement *where = &s->placement;
	const struct u32s *licenses = &slot->lane->shape->need.licenses;
	struct hold *hold = &slot->hold;

	hold->from = from;
	hold->to = span_end(slot->start, lane_shortest(slot->lane, slot->job));
	hold->nparts = where->n;
	hold->parts = xcalloc(where->n, sizeof *hold->parts);
	for (uint32_t i = 0; i < where->n; i++)
		hold->parts[i] = (struct held){ where->picks[i].node->index,
						where->picks[i].takes };
	for (uint32_t i = 0; i < licenses->n; i++)
		u32s_add(&hold->licenses, licenses->v[i]);
	timeline_hold(s, hold);
}

static void slot_renew(struct sched *s, struct slot *slot)
{
	slot_release(s, slot);
	slot->partition = slot->lane->line->partition;
	slot->made = *s->now;
	slot->basis = s->plan->basis;
	slot->unknown = false;
	slot->cost = 0;
}

static void slot_bitmap(const struct slot *slot, struct bitmap *nodes)
{
	bitmap_assign(nodes, &(struct bitmap){ 0 });
	for (uint32_t i = 0; i < slot->hold.nparts; i++)
		bit_set(nodes, slot->hold.parts[i].node);
}

/* Other nodes at the same time might be those of a slot behind it. */
static void stay_put(struct sched *s, const struct slot *slot, int64_t start,
		     struct bitmap *old)
{
	struct search search = { s, slot->lane,
				 lane_shortest(slot->lane, slot->job) };
	struct bitmap *found = &s->plan->nodes;

	keep_picks(found, &s->placement);
	bitmap_and(old, &s->usable);
	if (!bitmap_within(found, old) && !fits_at(&search, start, old, true))
		fits_at(&search, start, found, true);
}

static void slot_find(struct sched *s, struct slot *slot)
{
	uint64_t began = s->timeline->work;
	int64_t was = slot->partition == slot->lane->line->partition
			      ? slot->start
			      : 0,
		start;

	slot_bitmap(slot, &s->plan->former);
	slot_renew(s, slot);
	start = plan_earliest(s, slot->lane, slot->job,
			      began - s->plan->work_began);
	if (was && start == was)
		stay_put(s, slot, start, &s->plan->former);
	slot->unknown = start < 0;
	slot->start = MAX(start, 0);
	if (slot->start)
		slot_hold(s, slot, start);
	slot->cost = s->timeline->work - began;
}

static bool is_due(const struct sched *s, const struct slot *slot)
{
	int64_t age = *s->now - slot->made;

	if (slot->firm == s->queue->era ||
	    (slot->basis == s->plan->basis && (!age || slot->start > *s->now)))
		return false;
	/* Without a slot, the first of a line might never start. */
	if (slot->leads &&
	    (!slot->made || (age && (slot->unknown || slot->start <= *s->now))))
		return s->timeline->work - s->plan->work_began < WORK_PER_WALK;
	if (!plan_budget(s) || (!slot->start && s->timeline->held > HELD_MOST))
		return false;
	return (uint64_t)MAX(age, 0) >= slot->cost / WORK_PER_SECOND_KEPT ||
	       (slot->start && slot->start <= *s->now);
}

static void slot_settle(struct sched *s, struct slot *slot)
{
	s->plan->basis =
		mix(mix(s->plan->basis, slot->id), (uint64_t)slot->start);
	slot->hold.active = true;
	slot_move(slot, &s->plan->settled);
	if (slot->leads && (slot->unknown || !slot->made)) {
		bitmap_or(&s->plan->closed,
			  &slot->lane->line->partition->members);
		s->queue->due = *s->now + 1;
	}
}

void plan_settle(struct sched *s)
{
	for (struct slot *slot; (slot = first_of(&s->plan->claimed));) {
		if (is_due(s, slot))
			slot_find(s, slot);
		slot_settle(s, slot);
	}
}

void plan_fix(struct sched *s, struct slot *slot, int64_t start)
{
	slot_renew(s, slot);
	slot->start = start;
	slot->firm = s->queue->era;
	slot_hold(s, slot, *s->now);
	slot_settle(s, slot);
}

char *slot_nodes(const struct sched *s, const struct slot *slot)
{
	slot_bitmap(slot, &s->plan->others);
	return site_fold(s->site, &s->plan->others);
}
