#include "core/sched/walk.h"

#include "core/sched/timeline.h"

enum { LANE_WORK = 4 };

static bool next_before(const void *a, const void *b)
{
	return rank_before(&((const struct lane *)a)->next_rank,
			   &((const struct lane *)b)->next_rank);
}

static void read_lane(struct walk *w, struct line *line, struct lane *lane)
{
	line->unread = lane;
	if (!lane)
		return;
	lane->next = shape_first(lane->shape);
	lane->next_rank = lane->rank;
	heap_put(&w->lanes, lane);
}

void walk_begin(struct walk *w, struct sched *s)
{
	*w = (struct walk){ s, HEAP(struct lane, place, next_before) };
	EACH (struct line, line, &s->queue->lines) {
		struct twig *first = line->lanes.first;

		line->waiting = line->spent = 0;
		line->closed = line->cut = false;
		read_lane(w, line,
			  first ? OWNER(first, struct lane, twig) : NULL);
	}
}

void walk_keep(struct walk *w, struct lane *lane)
{
	if (!lane->next)
		return;
	lane->next_rank = rank_of(w->s, lane, lane->next);
	heap_put(&w->lanes, lane);
}

/* Its job may have started from another lane since it was ranked. */
static bool has_moved_on(const struct lane *lane)
{
	const struct job *j = lane->next;

	return !j || (j->array_id ?: j->id) != lane->next_rank.id;
}

struct lane *walk_next(struct walk *w)
{
	for (struct lane *lane; (lane = heap_pop(&w->lanes));) {
		if (lane->line->closed)
			continue;
		w->s->timeline->work += LANE_WORK;
		lane->line->spent += LANE_WORK;
		if (lane->line->unread == lane)
			read_lane(w, lane->line, lane_after(lane));
		if (!has_moved_on(lane))
			return lane;
		walk_keep(w, lane);
	}
	return NULL;
}

void walk_end(struct walk *w)
{
	EACH (struct lane, lane, &w->lanes.items)
		lane->place = 0;
	vec_free(&w->lanes.items);
}

bool lane_promise(const struct sched *s, const struct lane *lane,
		  struct bitmap *promised)
{
	const struct need *need = &lane->shape->need;
	struct bitmap *nodes = &s->timeline->candidates;
	bool leads;

	bitmap_assign(nodes, &lane->line->partition->members);
	bitmap_and(nodes, &s->usable);
	need_narrow(need, nodes);
	if (bitmap_count(&need->required) >= need->max_nodes)
		bitmap_and(nodes, &need->required);
	leads = !bitmap_within(nodes, promised);
	bitmap_or(promised, nodes);
	return leads;
}
