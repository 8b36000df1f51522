#include "core/model/site.h"

#include "core/model/cloud_set.h"
#include "core/model/license.h"
#include "core/model/pools.h"
#include "core/model/topology.h"
#include "core/text/hostlist.h"

SCHEMA(node_set, NODE_SET)

struct site *site_new(void)
{
	struct site *site = NEW(struct site);

	conf_init(&site->conf);
	return site;
}

static void free_weights(struct site *site)
{
	EACH (struct bitmap, nodes, &site->weights) {
		bitmap_free(nodes);
		free(nodes);
	}
	vec_free(&site->weights);
}

static void free_bitmap(void *bitmap)
{
	bitmap_free(bitmap);
	free(bitmap);
}

void site_free(struct site *site)
{
	if (!site)
		return;
	EACH (struct node, node, &site->nodes)
		node_free(node);
	EACH (struct partition, partition, &site->partitions)
		partition_free(partition);
	vec_free(&site->nodes);
	vec_free(&site->partitions);
	map_free(&site->node_names, NULL);
	wire_free_all(node_set_schema, &site->node_sets);
	wire_free_all(cloud_set_schema, &site->cloud_sets);
	free_weights(site);
	map_free(&site->features, free_bitmap);
	map_free(&site->gres_nodes, free_bitmap);
	wire_free_all(license_schema, &site->licenses);
	topology_free(site);
	strs_free(&site->warnings);
	u32s_free(&site->vacant);
	conf_free(&site->conf);
	free(site);
}

struct node *site_node(const struct site *site, const char *name)
{
	return name ? map_get(&site->node_names, STR_KEY(name)) : NULL;
}

struct partition *site_partition(const struct site *site, const char *name)
{
	EACH (struct partition, partition, &site->partitions)
		if (str_eq(partition->name, name))
			return partition;
	return NULL;
}

struct partition *site_default_partition(const struct site *site)
{
	EACH (struct partition, partition, &site->partitions)
		if (partition->is_default)
			return partition;
	return NULL;
}

struct cloud_set *site_cloud_set(const struct site *site, const char *node)
{
	EACH (struct cloud_set, set, &site->cloud_sets) {
		uint32_t number = cloud_set_number(set, node);

		if (number && number <= cloud_set_size(set))
			return set;
	}
	return NULL;
}

int site_add_node(struct site *site, struct node *node, struct err *err)
{
	if (node_name_check(node->name, err) < 0)
		return -1;
	if (site_node(site, node->name))
		return err_set(err, "node %s is defined twice", node->name);
	if (map_count(&site->node_names) >= SITE_NODES_MAX)
		return err_set(err, "the limit is %d nodes", SITE_NODES_MAX);
	if (site->vacant.n) {
		node->index = site->vacant.v[--site->vacant.n];
		node_free(site->nodes.v[node->index]);
		site->nodes.v[node->index] = node;
	} else {
		node->index = site->nodes.n;
		vec_add(&site->nodes, node);
	}
	map_put(&site->node_names, STR_KEY(node->name), node);
	return 0;
}

void site_drop_node(struct site *site, struct node *node)
{
	map_del(&site->node_names, STR_KEY(node->name));
	u32s_add(&site->vacant, node->index);
	str_set(&node->features, NULL);
	wire_clear(node_status_schema, &node->status);
	node->status.flags = NODE_FUTURE | NODE_DELETED;
	node->responding = false;
	node->peer = 0;
}

static int select_list(const struct site *site, const char *list, bool sets,
		       struct bitmap *nodes, struct err *err);

static int select_name(const struct site *site, const char *name, bool sets,
		       struct bitmap *nodes, struct err *err)
{
	const struct node *named = site_node(site, name);
	const struct node_set *set = NULL;

	if (named) {
		bit_set(nodes, named->index);
		return 0;
	}
	EACH (const struct node_set, candidate, &site->node_sets)
		if (sets && str_eq(candidate->name, name))
			set = candidate;
	if (!set && !str_ieq(name, "ALL"))
		return err_code(err, E_INVALID_NODE_NAME, "there is no node %s",
				name);
	EACH (const struct node, node, &site->nodes)
		if (set ? list_has(node->features, set->feature)
			: !(node->status.flags & NODE_DELETED))
			bit_set(nodes, node->index);
	return set ? select_list(site, set->nodes, false, nodes, err) : 0;
}

static int select_list(const struct site *site, const char *list, bool sets,
		       struct bitmap *nodes, struct err *err)
{
	struct strs names = { 0 };
	int rc = hostlist_expand(list ?: "", &names, err);

	for (uint32_t i = 0; rc == 0 && i < names.n; i++)
		rc = select_name(site, names.v[i], sets, nodes, err);
	strs_free(&names);
	return rc;
}

int site_select(const struct site *site, const char *list, struct bitmap *nodes,
		struct err *err)
{
	return select_list(site, list, true, nodes, err);
}

char *site_fold(const struct site *site, const struct bitmap *nodes)
{
	struct strs names = { 0 };
	char *folded;

	BIT_EACH (i, nodes)
		strs_add(&names, ((const struct node *)site->nodes.v[i])->name);
	hostlist_sort(&names);
	folded = hostlist_fold(&names);
	strs_free(&names);
	return folded;
}

static int resolve_partition(const struct site *site, struct partition *p,
			     struct err *err)
{
	bitmap_free(&p->members);
	if (site_select(site, p->nodes, &p->members, err) < 0)
		return err_wrap(err, "partition %s", p->name);
	free(p->node_list);
	p->node_list = site_fold(site, &p->members);
	p->preempt_in_force =
		p->preempt_mode ?: site->conf.scheduling.preempt_mode;
	p->total_nodes = p->total_cpus = p->total_mem = 0;
	BIT_EACH (i, &p->members) {
		const struct node *node = site->nodes.v[i];

		p->total_nodes++;
		p->total_cpus += node->hw.cpus;
		p->total_mem += node->hw.mem;
	}
	return 0;
}

static int by_weight(const void *a, const void *b, void *arg UNUSED)
{
	return CMP(((const struct node *)a)->weight,
		   ((const struct node *)b)->weight);
}

/* A node that is on, or about to be, costs nothing more. */
enum { POWER_RANKS = 3 };

void site_rank_node(struct site *site, const struct node *node)
{
	uint32_t nweights = site->weights.n / POWER_RANKS;
	uint32_t own = MIN(node_power(node) - POWER_ON, POWER_RANKS - 1);

	for (uint32_t rank = 0; nweights && rank < POWER_RANKS; rank++)
		(rank == own ? bit_set : bit_clear)(
			site->weights.v[rank * nweights + node->weight_rank],
			node->index);
}

static void group_by_weight(struct site *site)
{
	const struct node *previous = NULL;
	uint32_t nweights = 0;
	struct vec sorted = { 0 };

	free_weights(site);
	EACH (struct node, node, &site->nodes)
		vec_add(&sorted, node);
	vec_sort(&sorted, by_weight, NULL);
	EACH (struct node, node, &sorted) {
		nweights += !previous || previous->weight != node->weight;
		node->weight_rank = nweights - 1;
		previous = node;
	}
	while (site->weights.n < POWER_RANKS * nweights)
		vec_add(&site->weights, NEW(struct bitmap));
	EACH (const struct node, node, &sorted)
		site_rank_node(site, node);
	vec_free(&sorted);
}

static void index_under(struct map *index, const char *name,
			const struct node *node)
{
	struct bitmap *nodes = map_get(index, STR_KEY(name));

	if (!nodes) {
		nodes = NEW(struct bitmap);
		map_put(index, STR_KEY(name), nodes);
	}
	bit_set(nodes, node->index);
}

int site_index_gres(struct site *site, struct node *node, struct err *err)
{
	int rc = pools_build(node, err);

	EACH (const struct pool, pool, &node->pools)
		index_under(&site->gres_nodes, pool->gres.name, node);
	return rc;
}

static int resolve_resources(struct site *site, struct err *err)
{
	int rc = 0;

	map_free(&site->features, free_bitmap);
	map_free(&site->gres_nodes, free_bitmap);
	EACH (struct node, node, &site->nodes) {
		struct strs features = { 0 };

		strs_split(&features, node->features, ",");
		EACH (const char, feature, &features)
			index_under(&site->features, feature, node);
		strs_free(&features);
		rc |= site_index_gres(site, node, err);
	}
	return rc;
}

int site_resolve(struct site *site, struct err *err)
{
	group_by_weight(site);
	if (resolve_resources(site, err) < 0 || topology_resolve(site, err) < 0)
		return -1;
	EACH (struct partition, partition, &site->partitions)
		if (resolve_partition(site, partition, err) < 0)
			return -1;
	return 0;
}
