#include "core/sched/place.h"

#include "core/model/topology.h"
#include "core/text/quantity.h"
#include "core/text/ranges.h"

/* While choosing, a pick has only its node, and its capacity as its load. */
struct choice {
	struct need need;
	const struct site *site;
	const struct constraint *constraint;
	bool least_loaded;
	room_fn *room;
	void *arg;

	struct placement *out;
	struct bitmap seen; /* nodes that have been offered out of turn */
	uint32_t fixed; /* the first picks, which may not be replaced */
	uint64_t tasks, spread; /* the capacity of all picks */
	uint64_t least_worth; /* no replaceable pick is worth less */
};

static bool satisfied(const struct choice *c, uint32_t nodes)
{
	return c->out->n >= nodes && c->tasks >= c->need.ntasks &&
	       c->spread >= c->need.spread;
}

static void restart(struct choice *c)
{
	c->out->n = c->fixed = 0;
	c->tasks = c->spread = c->least_worth = 0;
	bitmap_free(&c->seen);
}

static struct capacity capacity_of(const struct choice *c, uint32_t index)
{
	struct node *node = c->site->nodes.v[index];
	struct room room = c->room(node, c->arg);

	return node_capacity(&c->need, node, &room);
}

/* Its part of the tasks plus its part of what is spread, in a common unit. */
static uint64_t worth(const struct need *need, uint32_t ntasks, uint64_t spread)
{
	return ntasks * MAX(need->spread, 1) + spread * MAX(need->ntasks, 1);
}

static void append(struct choice *c, uint32_t index, struct capacity capacity)
{
	struct placement *out = c->out;
	struct pick *pick;

	if (out->n == out->cap) {
		out->cap = MAX(2 * out->cap, 4);
		out->picks =
			xrealloc(out->picks, out->cap * sizeof *out->picks);
	}
	pick = &out->picks[out->n++];
	pick->node = c->site->nodes.v[index];
	pick->ntasks = capacity.ntasks;
	pick->spread = capacity.spread;
	c->tasks += capacity.ntasks;
	c->spread += capacity.spread;
}

static void drop(struct choice *c, struct pick *pick)
{
	c->tasks -= pick->ntasks;
	c->spread -= pick->spread;
	*pick = c->out->picks[--c->out->n];
}

/* Drops the replaceable pick of least worth, if that is below `than`. */
static bool make_way(struct choice *c, uint64_t than)
{
	struct pick *least = NULL;

	if (than <= c->least_worth)
		return false;
	c->least_worth = than;
	for (struct pick *pick = c->out->picks + c->fixed;
	     pick < c->out->picks + c->out->n; pick++) {
		uint64_t its = worth(&c->need, pick->ntasks, pick->spread);

		if (its < c->least_worth) {
			c->least_worth = its;
			least = pick;
		}
	}
	if (least)
		drop(c, least);
	return least;
}

/* Takes the node if it can serve; with all the nodes allowed, in place of a
 * smaller one. */
static bool offer(struct choice *c, uint32_t index)
{
	struct capacity capacity = capacity_of(c, index);

	if (!capacity.ntasks ||
	    (c->out->n >= c->need.max_nodes &&
	     !make_way(c, worth(&c->need, capacity.ntasks, capacity.spread))))
		return false;
	append(c, index, capacity);
	return true;
}

static bool has_enough(const struct choice *c, uint32_t nodes)
{
	return nodes ? c->out->n >= nodes : satisfied(c, c->need.wanted_nodes);
}

static int by_free_cpus(const void *pa, const void *pb, void *arg UNUSED)
{
	const struct node *a = pa, *b = pb;

	return CMP((int)b->hw.cpus - b->used.cpus,
		   (int)a->hw.cpus - a->used.cpus)
		       ?: CMP(a->index, b->index);
}

static void offer_least_loaded(struct choice *c, const struct bitmap *tier,
			       const struct bitmap *nodes, uint32_t until)
{
	struct vec order = { 0 };

	BIT_EACH_COMMON (i, tier, nodes)
		if (!bit_test(&c->seen, i))
			vec_add(&order, c->site->nodes.v[i]);
	vec_sort(&order, by_free_cpus, NULL);
	for (uint32_t i = 0; i < order.n && !has_enough(c, until); i++)
		offer(c, ((const struct node *)order.v[i])->index);
	vec_free(&order);
}

/* Offers the nodes, lightest first, until there are that many picks or, for
 * zero, until the need is met. */
static void offer_all(struct choice *c, const struct bitmap *nodes,
		      uint32_t until)
{
	EACH (const struct bitmap, tier, &c->site->weights) {
		if (c->least_loaded) {
			offer_least_loaded(c, tier, nodes, until);
			continue;
		}
		BIT_EACH_COMMON (i, tier, nodes) {
			if (has_enough(c, until))
				return;
			if (!bit_test(&c->seen, i))
				offer(c, i);
		}
	}
}

static void fix_picks(struct choice *c)
{
	for (; c->fixed < c->out->n; c->fixed++)
		bit_set(&c->seen, c->out->picks[c->fixed].node->index);
}

static uint32_t picks_in(const struct placement *out,
			 const struct bitmap *nodes)
{
	uint32_t count = 0;

	for (uint32_t i = 0; i < out->n; i++)
		count += bit_test(nodes, out->picks[i].node->index);
	return count;
}

static bool take_group(struct choice *c, const struct node_group *group,
		       const struct bitmap *nodes)
{
	uint32_t have = picks_in(c->out, &group->nodes);
	uint32_t until = c->out->n + group->count - MIN(have, group->count);
	struct bitmap members = { 0 };

	if (until > c->need.max_nodes)
		return false;
	bitmap_assign(&members, &group->nodes);
	bitmap_and(&members, nodes);
	offer_all(c, &members, until);
	bitmap_free(&members);
	fix_picks(c);
	return c->out->n == until;
}

/* Starts afresh, with the nodes that the job names or counts. */
static bool take_demanded(struct choice *c, const struct bitmap *nodes)
{
	restart(c);
	BIT_EACH (i, &c->need.required) {
		if (!bit_test(nodes, i) || !offer(c, i))
			return false;
		fix_picks(c);
	}
	EACH (const struct node_group, group, &c->constraint->counted)
		if (!take_group(c, group, nodes))
			return false;
	return true;
}

/* GPUs that are together work better, so nodes that later ones have made
 * needless are let go. */
static void drop_needless(struct choice *c)
{
	for (uint32_t i = c->fixed;
	     i < c->out->n && c->out->n > c->need.wanted_nodes;) {
		struct pick *pick = &c->out->picks[i];

		if (c->spread - pick->spread >= c->need.spread &&
		    c->tasks - pick->ntasks >= c->need.ntasks)
			drop(c, pick);
		else
			i++;
	}
}

static bool finish(struct choice *c)
{
	if (!c->out->n || !satisfied(c, c->need.min_nodes))
		return false;
	if (c->need.spread)
		drop_needless(c);
	return true;
}

static bool choose_any(struct choice *c, const struct bitmap *nodes)
{
	if (!take_demanded(c, nodes))
		return false;
	offer_all(c, nodes, 0);
	return finish(c);
}

static bool has_demanded(const struct choice *c)
{
	EACH (const struct node_group, group, &c->constraint->counted)
		if (picks_in(c->out, &group->nodes) < group->count)
			return false;
	return picks_in(c->out, &c->need.required) ==
	       bitmap_count(&c->need.required);
}

/* Slides a window over each run of neighbours that can serve. Returns the
 * longest window that was enough, and stops at one of `size` or more. */
static uint32_t slide(struct choice *c, const struct bitmap *nodes,
		      uint32_t size)
{
	struct placement *out = c->out;
	uint32_t longest = 0, next = 0;

	restart(c);
	BIT_EACH (i, nodes) {
		struct capacity capacity = capacity_of(c, i);

		if (!capacity.ntasks)
			continue;
		if ((uint32_t)i != next)
			restart(c);
		next = i + 1;
		if (out->n == c->need.max_nodes ||
		    (satisfied(c, size) &&
		     !bit_test(&c->need.required, out->picks[0].node->index))) {
			c->tasks -= out->picks[0].ntasks;
			c->spread -= out->picks[0].spread;
			memmove(out->picks, out->picks + 1,
				--out->n * sizeof *out->picks);
		}
		append(c, i, capacity);
		if (satisfied(c, c->need.min_nodes) && has_demanded(c))
			longest = MAX(longest, out->n);
		if (longest >= size)
			break;
	}
	return longest;
}

static bool choose_neighbours(struct choice *c, const struct bitmap *nodes)
{
	uint32_t longest = slide(c, nodes, c->need.wanted_nodes);

	return longest >= c->need.wanted_nodes ||
	       (longest && slide(c, nodes, longest));
}

/* A switch, with how many of its nodes are candidates. */
struct branch {
	const struct net_switch *at;
	uint32_t nodes;
};

static int lowest_then_smallest(const void *pa, const void *pb)
{
	const struct branch *a = pa, *b = pb;

	return CMP(a->at->level, b->at->level) ?: CMP(a->nodes, b->nodes) ?: CMP(b->at->index, a->at->index);
}

static uint32_t leaves_used(const struct choice *c)
{
	struct bitmap leaves = { 0 };
	uint32_t count;

	for (uint32_t i = 0; i < c->out->n; i++)
		bit_set(&leaves, c->out->picks[i].node->leaf);
	count = bitmap_count(&leaves);
	bitmap_free(&leaves);
	return count;
}

/* Takes the switch's leaves from the largest down, so as to use few. */
static bool choose_under(struct choice *c, const struct net_switch *top,
			 const struct branch *branches, uint32_t n,
			 const struct bitmap *nodes)
{
	struct bitmap under = { 0 }, part = { 0 };
	bool found;

	bitmap_assign(&under, nodes);
	bitmap_and(&under, &top->members);
	found = take_demanded(c, &under);
	for (const struct branch *leaf = branches + n;
	     found && leaf-- > branches && !has_enough(c, 0);) {
		if (leaf->at->level ||
		    !bitmap_meets(&leaf->at->members, &under))
			continue;
		bitmap_assign(&part, &leaf->at->members);
		bitmap_and(&part, &under);
		offer_all(c, &part, 0);
		bitmap_minus(&under, &part);
	}
	bitmap_free(&under);
	bitmap_free(&part);
	return found && finish(c) &&
	       (!c->need.switches || leaves_used(c) <= c->need.switches);
}

/* Under the lowest switch that can give that many nodes, and of those the one
 * with the fewest to spare. */
static bool choose_by_switch(struct choice *c, const struct bitmap *nodes,
			     uint32_t least)
{
	struct branch *branches =
		xcalloc(c->site->switches.n, sizeof *branches);
	bool found = false;
	uint32_t n = 0;

	EACH (const struct net_switch, at, &c->site->switches) {
		branches[n] =
			(struct branch){ at, bitmap_count_common(&at->members,
								 nodes) };
		n += branches[n].nodes > 0;
	}
	qsort(branches, n, sizeof *branches, lowest_then_smallest);
	for (uint32_t i = 0; !found && i < n; i++) {
		const struct net_switch *at = branches[i].at;

		if (branches[i].nodes >= least)
			found = (at->level ? choose_under(c, at, branches, n,
							  nodes)
					   : choose_under(c, at, &branches[i],
							  1, nodes)) &&
				c->out->n >= least;
	}
	free(branches);
	return found;
}

static bool choose_nodes(struct choice *c, const struct bitmap *nodes)
{
	uint32_t got;

	if (c->need.contiguous)
		return choose_neighbours(c, nodes);
	if (!choose_any(c, nodes))
		return false;
	got = MIN(c->out->n, c->need.wanted_nodes);
	if (!c->site->switches.n || leaves_used(c) == 1)
		return true;
	return choose_by_switch(c, nodes, got) ||
	       (got > c->need.min_nodes &&
		choose_by_switch(c, nodes, c->need.min_nodes));
}

/* Steps down to a number of nodes that the job allows. */
static bool choose_allowed(struct choice *c, const struct bitmap *nodes)
{
	uint32_t wanted = c->need.wanted_nodes, max = c->need.max_nodes;
	const struct u32s *allowed = &c->need.node_counts;
	bool found;

	while ((found = choose_nodes(c, nodes)) && allowed->n &&
	       !ranges_has(allowed, c->out->n)) {
		int64_t above = ranges_next(allowed, c->out->n);
		uint32_t below = c->out->n;

		if (c->out->n > c->need.wanted_nodes && above > 0 &&
		    above <= c->need.max_nodes) {
			c->need.wanted_nodes = above;
			continue;
		}
		while (below >= c->need.min_nodes &&
		       !ranges_has(allowed, below))
			below--;
		if (!(found = below >= c->need.min_nodes))
			break;
		c->need.wanted_nodes = c->need.max_nodes = below;
	}
	c->need.wanted_nodes = wanted;
	c->need.max_nodes = max;
	return found;
}

static bool choose_meeting(struct choice *c,
			   const struct constraint *constraint,
			   const struct bitmap *nodes)
{
	struct bitmap alike = { 0 };
	bool found = false;

	c->constraint = constraint;
	if (!constraint->alike.n)
		return choose_allowed(c, nodes);
	for (uint32_t i = 0; !found && i < constraint->alike.n; i++) {
		bitmap_assign(
			&alike,
			&((const struct node_group *)constraint->alike.v[i])
				 ->nodes);
		bitmap_and(&alike, nodes);
		found = choose_allowed(c, &alike);
	}
	bitmap_free(&alike);
	return found;
}

static bool choose_preferred(struct choice *c, const struct bitmap *nodes)
{
	const struct constraint *must = &c->need.constraint,
				*prefer = &c->need.prefer;
	struct bitmap preferred = { 0 };
	bool found;

	bitmap_assign(&preferred, nodes);
	bitmap_and(&preferred, &prefer->nodes);
	found = choose_meeting(c,
			       must->alike.n || must->counted.n ? must : prefer,
			       &preferred);
	bitmap_free(&preferred);
	return found;
}

static int by_index(const void *a, const void *b)
{
	return CMP(((const struct pick *)a)->node->index,
		   ((const struct pick *)b)->node->index);
}

/* Turns capacities into loads that add up to `total`. Each gets one; the rest
 * fill them in order, or are dealt out evenly. */
static void deal(uint64_t *loads, uint32_t n, uint64_t total, bool evenly)
{
	uint64_t *most = xcalloc(n, sizeof *most);
	uint64_t left = total - n;

	for (uint32_t i = 0; i < n; i++) {
		most[i] = loads[i];
		loads[i] = 1;
	}
	while (n && left) {
		uint64_t turn = evenly ? MAX(left / n, 1) : left;

		for (uint32_t i = 0; i < n; i++) {
			uint64_t more =
				MIN(most[i] - loads[i], MIN(left, turn));

			loads[i] += more;
			left -= more;
		}
	}
	free(most);
}

static bool load_picks(struct choice *c)
{
	const struct need *need = &c->need;
	struct placement *out = c->out;
	uint64_t *tasks = xcalloc(out->n, 2 * sizeof *tasks),
		 *spread = tasks + out->n;
	bool fits = true;

	qsort(out->picks, out->n, sizeof *out->picks, by_index);
	for (uint32_t i = 0; i < out->n; i++) {
		tasks[i] = out->picks[i].ntasks;
		spread[i] = out->picks[i].spread;
	}
	/* Evenly, when the CPUs that a node gives do not depend on its tasks.
	 */
	if (need->ntasks)
		deal(tasks, out->n, need->ntasks,
		     need->exclusive || need->overcommit || need->evenly ||
			     need->spread);
	if (need->spread)
		deal(spread, out->n, need->spread, true);
	for (uint32_t i = 0; fits && i < out->n; i++) {
		struct pick *pick = &out->picks[i];
		struct room room = c->room(pick->node, c->arg);

		fits = pick_fit(pick, need, pick->node,
				(struct capacity){ tasks[i], spread[i] },
				&room);
		if (!need->ntasks && !need->tasks_per_node &&
		    !need->tasks_per_gpu)
			pick->ntasks = pick_most_tasks(pick, need);
	}
	free(tasks);
	return fits;
}

bool place(const struct need *need, const struct site *site,
	   const struct partition *partition, const struct bitmap *candidates,
	   room_fn *room, void *arg, struct placement *out)
{
	struct choice c = { .need = need_in(need, partition),
			    .site = site,
			    .least_loaded =
				    partition && partition->least_loaded,
			    .room = room,
			    .arg = arg,
			    .out = out };
	struct bitmap narrowed = { 0 };
	bool found;

	out->reservation = NULL;
	if (need->narrowed || need->excluded.n) {
		bitmap_assign(&narrowed, candidates);
		need_narrow(need, &narrowed);
		candidates = &narrowed;
	}
	found = (need->prefer.given && choose_preferred(&c, candidates)) ||
		choose_meeting(&c, &need->constraint, candidates);
	bitmap_free(&narrowed);
	bitmap_free(&c.seen);
	return found && load_picks(&c);
}
