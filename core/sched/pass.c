/* The pass: it starts each job that fits now and delays no slot ahead of it. */
#include "core/sched/plan.h"
#include "core/sched/preempt.h"
#include "core/sched/reserve.h"
#include "core/sched/together.h"
#include "core/sched/walk.h"
#include "core/text/quantity.h"

/* In units of the timeline's work. */
enum {
	WORK_PER_LINE = 1000, /* that a line gets when there is no credit */
	WORK_MOST = 2 * WORK_PER_WALK, /* of a pass, starts included */
	WORK_CHEAP = 5000, /* so little that all is tried again every time */
	START_WORK = 200,
	NODE_WORK = 16, /* for each that a job starts on */
};

struct pass {
	struct sched *s;
	struct walk walk;
	bool backfills;
	uint32_t starts_left;
	uint64_t line_budget; /* for tries that fail */
	struct bitmap candidates;
};

static bool is_spent(const struct pass *pass)
{
	return !pass->starts_left ||
	       pass->s->timeline->work - pass->s->plan->work_began > WORK_MOST;
}

/* Whether there are at least so many. */
static bool find_candidates(struct pass *pass, const struct line *line,
			    uint32_t least)
{
	bitmap_assign(&pass->candidates, &line->partition->members);
	bitmap_and(&pass->candidates, &pass->s->open);
	bitmap_minus(&pass->candidates, &pass->s->plan->closed);
	return least <= 1 ? bit_next(&pass->candidates, 0) >= 0
			  : bitmap_count(&pass->candidates) >= least;
}

static bool fits_now(struct pass *pass, const struct lane *lane,
		     uint32_t minutes)
{
	struct sched *s = pass->s;
	struct slot *own = idmap_get(&s->plan->slots, lane->next->id);
	struct window now = window_for(s, *s->now, minutes);
	bool was_active = own && own->hold.active, fits;

	/* It may have a slot in another partition. */
	if (was_active)
		own->hold.active = false;
	fits = timeline_fits(&now, &lane->shape->need, lane->line->partition,
			     &pass->candidates);
	if (was_active)
		own->hold.active = true;
	return fits;
}

/* The most minutes that the job can have now, given that its least fit. */
static uint32_t stretch(struct pass *pass, const struct lane *lane)
{
	uint32_t low = lane_shortest(lane, lane->next),
		 high = lane_longest(lane, lane->next);

	if (low == high || fits_now(pass, lane, high))
		return high;
	while (low + 1 < high) {
		uint32_t middle = low + (high - low) / 2;

		*(fits_now(pass, lane, middle) ? &low : &high) = middle;
	}
	fits_now(pass, lane, low);
	return low;
}

static bool could_start(struct pass *pass, const struct lane *lane)
{
	if (!find_candidates(pass, lane->line, lane->shape->need.min_nodes))
		return false;
	preempt_guard(pass->s, lane, lane->next, &pass->candidates);
	timeline_skip_cramped(pass->s->timeline, &lane->shape->need,
			      lane->line->partition, &pass->candidates);
	return fits_now(pass, lane, lane_shortest(lane, lane->next));
}

static bool try_start(struct pass *pass, struct lane *lane)
{
	struct sched *s = pass->s;
	struct job *j = lane->next;
	uint32_t minutes;

	if (partition_bars(lane->line->partition, &lane->shape->need,
			   lane_shortest(lane, j)) ||
	    !could_start(pass, lane))
		return false;
	if (s->plan->claimed.first) {
		plan_settle(s);
		if (!could_start(pass, lane))
			return false;
	}
	minutes = stretch(pass, lane);
	if (lane_refuses(s, lane, j, &s->placement))
		return false;
	j->priority = priority_in(s, j, lane->line->partition);
	if (j->het_id) {
		together_offer(s, j, lane->line->partition, minutes);
		return false;
	}
	s->timeline->work += START_WORK + NODE_WORK * s->placement.n;
	pass->starts_left--;
	s->plan->basis++; /* slots behind it may have to move */
	s->backfilling = lane->line->waiting > 0;
	shape_served(s, lane->shape);
	s->host.start(s->host.arg, j, lane->line->partition, &s->placement,
		      minutes);
	return true;
}

static uint32_t depth(const struct pass *pass)
{
	return pass->s->site->conf.scheduling.options.depth;
}

/* Keeps the job's turn for it. False if the rest of its lane gets none. */
static bool keep_turn(struct pass *pass, struct lane *lane, int64_t freed_at)
{
	struct sched *s = pass->s;
	struct slot *slot;

	if (lane->line->waiting >= depth(pass) || !job_keeps_turn(lane->next))
		return false;
	if (!pass->backfills && !freed_at) {
		if (licenses_allow(s, &lane->shape->need, *s->now, *s->now + 1,
				   NULL))
			lane_promise(s, lane, &s->plan->closed);
		return false;
	}
	slot = plan_claim(s, lane, lane->next);
	if (slot && freed_at)
		plan_fix(s, slot, freed_at);
	if (slot)
		slot->leads = !lane->line->waiting++;
	return true;
}

/* False if there is no more to do for the lane. */
static bool serve(struct pass *pass, struct lane *lane)
{
	struct sched *s = pass->s;
	struct job *j = lane->next;
	int64_t freed_at = 0;

	if (lane_is_limited(s, lane, j))
		return false;
	if (lane->tried != s->queue->era && try_start(pass, lane))
		return true;
	if (lane->line->waiting < depth(pass) && lane_barred(s, lane, j))
		return false;
	if (lane->tried != s->queue->era && lane->line->waiting < depth(pass))
		freed_at = preempt_for(s, lane, j);
	if (freed_at == *s->now && try_start(pass, lane))
		return true;
	if (!freed_at)
		lane->tried = s->queue->era;
	if (!keep_turn(pass, lane, freed_at > *s->now ? freed_at : 0))
		return false;
	lane->next = shape_next(j);
	return true;
}

/* Whether nothing further down the line can start, or matter to what does. */
static bool is_hopeless(struct pass *pass, const struct line *line)
{
	bool planning = line->waiting < depth(pass);

	if (planning && (line->licensed || preempt_is_possible(pass->s, line)))
		return false;
	return !find_candidates(pass, line, 1);
}

static void walk_front(struct pass *pass)
{
	struct sched *s = pass->s;

	walk_begin(&pass->walk, s);
	for (struct lane *lane;
	     !is_spent(pass) && (lane = walk_next(&pass->walk));) {
		struct line *line = lane->line;
		uint64_t began = s->timeline->work;
		uint32_t starts_left = pass->starts_left;

		if (is_hopeless(pass, line)) {
			line->closed = true;
			continue;
		}
		s->depth++;
		if (serve(pass, lane))
			walk_keep(&pass->walk, lane);
		if (starts_left == pass->starts_left)
			line->spent += s->timeline->work - began;
		line->closed = line->cut = line->spent > pass->line_budget;
	}
	walk_end(&pass->walk);
}

/* A line that is too long to read in one pass is swept over several, so that a
 * job far down it can still use what all before it cannot. True when the sweep
 * has seen the queue as it is. */
static bool sweep(struct pass *pass, struct line *line)
{
	struct sched *s = pass->s;
	uint64_t until = s->timeline->work + pass->line_budget;

	if (!line->resume && line->swept != s->queue->version) {
		line->resume = OWNER(line->lanes.first, struct lane, twig);
		line->swept = s->queue->version;
	}
	while (line->resume && s->timeline->work < until && !is_spent(pass) &&
	       find_candidates(pass, line, 1)) {
		struct lane *lane = line->resume;

		s->timeline->work++;
		lane->next = shape_first(lane->shape);
		if (!lane->next || lane->tried == s->queue->era ||
		    lane_is_limited(s, lane, lane->next) ||
		    !try_start(pass, lane)) {
			lane->tried = s->queue->era;
			line->resume = lane_after(lane);
		}
	}
	return !find_candidates(pass, line, 1) ||
	       (!line->resume && line->swept == s->queue->version);
}

static uint32_t lines_in_use(const struct queue *q)
{
	uint32_t n = 0;

	EACH (const struct line, line, &q->lines)
		n += line->lanes.root != NULL;
	return n;
}

static void walk_all(struct pass *pass)
{
	struct sched *s = pass->s;
	struct queue *q = s->queue;

	pass->line_budget = MAX(plan_budget(s) / 2 / MAX(lines_in_use(q), 1),
				WORK_PER_LINE);
	walk_front(pass);
	EACH (struct line, line, &q->lines) {
		if (!line->cut)
			line->resume = NULL;
		else if (!sweep(pass, line))
			q->due = sooner(q->due, *s->now + !plan_budget(s));
	}
	if (is_spent(pass))
		q->due = sooner(q->due, *s->now);
}

void sched_pass(struct sched *s, uint32_t most)
{
	struct pass pass = { .s = s,
			     .starts_left = most,
			     .backfills =
				     s->site->conf.scheduling.scheduler_type ==
				     SCHEDULER_BACKFILL };
	struct queue *q = s->queue;

	preempt_resume(s);
	if (!queue_sort(s))
		return;
	s->stale |= q->retry && q->retry <= *s->now;
	if (s->stale || q->last_work < WORK_CHEAP) {
		q->era++;
		q->retry = 0;
		together_forget(s, NULL);
	}
	queue_note_changes(s);
	q->due = 0;
	q->freed = false;
	plan_begin(s);
	s->passes++;
	s->depth = 0;
	walk_all(&pass);
	s->backfilling = false;
	together_start(s);
	plan_end(s, false);
	q->last_work = s->timeline->work - s->plan->work_began;
	q->passed = q->version;
	s->stale = q->freed; /* starts alone let no other job start */
	bitmap_free(&pass.candidates);
}

int64_t sched_due(const struct sched *s)
{
	const struct queue *q = s->queue;

	if (s->stale || q->passed != q->version || q->reordering)
		return *s->now;
	return sooner(q->due, q->retry);
}
