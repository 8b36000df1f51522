/* The devices of nodes: those that agents find, and those that a step gets. */
#include "core/cluster/parts.h"
#include "core/model/topology.h"

#define DEVICE_LIST(F) F(1, LIST(device), devices)
RECORD(device_list, DEVICE_LIST)
SCHEMA(device_list, DEVICE_LIST)

/* What the share has of the device: all, some slices, or nothing. */
static const struct amount *holding(const struct share *share,
				    const struct device *device)
{
	EACH (const struct amount, amount, &share->gres)
		if (bit_test(&amount->units, device->index) &&
		    (amount_is(amount, device->name, NULL) ||
		     (str_eq(device->name, "gpu") && amount_is_slices(amount))))
			return amount;
	return NULL;
}

void launch_add_devices(struct launch *launch, const struct site *site)
{
	const struct node *node = launch->share->node;
	struct strs own = { 0 };

	topology_vars(&launch->vars, site, node);
	launch->cpus_per_core = node_cpus_per_core(node);
	EACH (struct device, device, &node->devices) {
		const struct amount *held = holding(launch->share, device);

		if (held)
			strs_extend(&own, device->files.v);
		if (!str_eq(device->name, "gpu"))
			continue;
		launch->gpu_env |= device->env ?: ENV_ALL;
		if (held)
			vec_add(&launch->gpus, device);
		if (held && device->slices && amount_is(held, "mps", NULL))
			env_set(&launch->vars,
				"CUDA_MPS_ACTIVE_THREAD_PERCENTAGE", "%ju",
				(uintmax_t)MAX(
					held->count * 100 / device->slices, 1));
	}
	/* The parts of one card have its file in common. */
	EACH (const struct device, device, &node->devices)
		EACH (const char, file, &device->files)
			if (!strs_has(&own, file) &&
			    !strs_has(&launch->denied_devices, file))
				strs_add(&launch->denied_devices, file);
	strs_free(&own);
}

/* As in a Gres=, with one item for each type. */
static char *gres_with(const char *others, const struct vec *gpus)
{
	struct vec counts = { 0 };
	struct buf text = { 0 };

	EACH (const struct device, gpu, gpus)
		amount_in(&counts, gpu->type ?: "")->count++;
	EACH (const struct amount, type, &counts)
		buf_printf(&text, "gpu:%s%s%ju,", type->name,
			   *type->name ? ":" : "", (uintmax_t)type->count);
	buf_adds(&text, others ?: "");
	if (!others && text.len)
		buf_cut(&text, text.len - 1);
	wire_free_all(amount_schema, &counts);
	return text.p;
}

static void drop_gpus(struct node *node)
{
	pools_free(node);
	for (uint32_t i = node->devices.n; i--;) {
		struct device *device = node->devices.v[i];

		if (str_eq(device->name, "gpu")) {
			vec_remove(&node->devices, device);
			wire_free(device_schema, device);
		}
	}
}

static int adopt(struct cluster *c, struct node *node, const struct vec *found,
		 struct err *err)
{
	uint32_t index = 0;

	drop_gpus(node);
	EACH (const struct device, gpu, found) {
		struct device *copy = wire_dup(device_schema, gpu);

		str_set(&copy->name, "gpu");
		copy->index = index++;
		vec_add(&node->devices, copy);
	}
	if (found->n && !gres_count(node->hw.gres, "gpu")) {
		char *gres = gres_with(node->hw.gres, found);

		free(node->hw.gres);
		node->hw.gres = gres;
	}
	return site_index_gres(c->site, node, err);
}

static struct hash hash_of(const struct device_list *list)
{
	struct buf bytes = { 0 };
	struct hash hash = { 0 };

	wire_put(&bytes, device_list_schema, list);
	if (bytes.len)
		hash = hash_bytes(bytes.p, bytes.len);
	buf_free(&bytes);
	return hash;
}

/* Stored, so that jobs can ask for them while the node is away. */
static void remember(struct cluster *c, struct node *node,
		     const struct vec *found)
{
	struct device_list list = { *found };
	struct hash hash = hash_of(&list);
	struct err err;

	if (memcmp(&hash, &node->found_gpus, sizeof hash) == 0)
		return;
	node->found_gpus = hash;
	batch_put_entry(c->batch, "gpus", node->name, device_list_schema,
			&list);
	if (adopt(c, node, found, &err) < 0)
		cluster_log(c, "%s", err.msg);
	sched_reshape(&c->sched);
}

void node_found_gpus(struct cluster *c, struct node *node,
		     const struct vec *found)
{
	uint64_t wanted = gres_count(node->hw.gres, "gpu");
	char *reason;

	if (node->gpus_described || found->n > NODE_DEVICES_MAX ||
	    (!found->n && !hash_is_set(&node->found_gpus)))
		return;
	if (found->n >= wanted) {
		remember(c, node, found);
	} else if (!(node->status.flags & NODE_DRAIN)) {
		reason = xasprintf("Low GPUs: found %u, configured %ju",
				   found->n, (uintmax_t)wanted);
		cluster_log(c, "draining node %s: %s", node->name, reason);
		node_set_state(c, node, node->status.flags | NODE_DRAIN, reason,
			       c->host.owner);
		free(reason);
	}
}

int gpus_restore(struct cluster *c, const struct entry *entry, struct err *err)
{
	struct node *node = site_node(c->site, entry->key);
	struct device_list list = { 0 };
	int rc = wire_get(device_list_schema, &list, entry->body.p,
			  entry->body.len, err);

	if (rc == 0 && node && !node->gpus_described) {
		node->found_gpus = hash_of(&list);
		if (adopt(c, node, &list.devices, err) < 0)
			cluster_log(c, "%s", err->msg);
	}
	wire_clear(device_list_schema, &list);
	return rc;
}
