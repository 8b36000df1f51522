/* What the cluster had to give, and how much of that was down or off, for
 * sreport. */
#include "core/cluster/scaler.h"
#include "core/model/pools.h"

SCHEMA(provision, PROVISION)

static const enum total_kind kinds[] = { TOTAL_CAPACITY, TOTAL_DOWN,
					 TOTAL_POWERED_DOWN };

static struct stint stint_of(const struct cluster *c, enum total_kind kind)
{
	const struct provision *cap = &c->capacity;

	return (struct stint){ kind, .from = cap->since, .to = c->now,
			       .held = kind == TOTAL_DOWN ? cap->down
				       : kind == TOTAL_POWERED_DOWN
					       ? cap->off
					       : cap->all };
}

static void close_stints(struct cluster *c)
{
	for (size_t i = 0; i < LEN(kinds); i++) {
		struct stint stint = stint_of(c, kinds[i]);

		if (stint.from && stint.from < stint.to && stint.held.jobs > 0)
			vec_add(&c->batch->stints,
				wire_dup(stint_schema, &stint));
	}
	c->capacity.since = MAX(c->capacity.since, c->now);
}

static void mark(struct bitmap *nodes, struct sums *sums,
		 const struct node *node, bool in)
{
	struct tres tres = { 0 };
	struct sums one = { 0 };

	if (bit_test(nodes, node->index) == in)
		return;
	(in ? bit_set : bit_clear)(nodes, node->index);
	node_tres(node, false, &tres);
	tres.nodes = 1;
	tres.billing = tres.cpus;
	sums_add_job(&one, &tres);
	sums_add(sums, &one, in ? 1 : -1);
	wire_clear(sums_schema, &one);
	wire_clear(tres_schema, &tres);
}

static bool is_present(const struct node *node)
{
	return !(node->status.flags & NODE_FUTURE);
}

static bool is_down(const struct node *node)
{
	return is_present(node) &&
	       node->status.flags & (NODE_DOWN | NODE_DRAIN);
}

static bool is_off(const struct node *node)
{
	return is_present(node) && !is_down(node) && node->supply.managed &&
	       node_power(node) == POWER_OFF;
}

static void count(struct provision *cap, const struct node *node)
{
	mark(&cap->present_nodes, &cap->all, node, is_present(node));
	mark(&cap->down_nodes, &cap->down, node, is_down(node));
	mark(&cap->off_nodes, &cap->off, node, is_off(node));
}

void capacity_note(struct cluster *c, const struct node *node)
{
	struct provision *cap = &c->capacity;

	if (!cap->counted ||
	    (bit_test(&cap->present_nodes, node->index) == is_present(node) &&
	     bit_test(&cap->down_nodes, node->index) == is_down(node) &&
	     bit_test(&cap->off_nodes, node->index) == is_off(node)))
		return;
	close_stints(c);
	count(cap, node);
	batch_put_entry(c->batch, "capacity", "", provision_schema, cap);
}

void capacity_clear(struct provision *cap)
{
	bitmap_free(&cap->present_nodes);
	bitmap_free(&cap->down_nodes);
	bitmap_free(&cap->off_nodes);
	wire_clear(provision_schema, cap);
}

void capacity_recount(struct cluster *c)
{
	struct provision *cap = &c->capacity;
	int64_t since;

	close_stints(c);
	since = cap->since;
	capacity_clear(cap);
	cap->since = since;
	cap->counted = true;
	EACH (const struct node, node, &c->site->nodes)
		count(cap, node);
	batch_put_entry(c->batch, "capacity", "", provision_schema, cap);
}

int capacity_restore(struct cluster *c, const struct entry *entry,
		     struct err *err)
{
	return wire_get(provision_schema, &c->capacity, entry->body.p,
			entry->body.len, err);
}

void cluster_add_open_stints(struct cluster *c,
			     const struct totals_query *query,
			     struct rollup *rollup)
{
	struct stint stint;

	for (size_t i = 0; i < LEN(kinds); i++) {
		stint = stint_of(c, kinds[i]);
		rollup_add_stint(rollup, query, &stint);
	}
	scaler_add_open_stints(c, query, rollup);
	for (struct link *l = c->books->charges.first; l; l = l->next) {
		stint = charge_stint(c->books, OWNER(l, struct charge, link));
		rollup_add_stint(rollup, query, &stint);
	}
}
