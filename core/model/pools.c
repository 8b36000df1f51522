#include "core/model/pools.h"

SCHEMA(device, DEVICE)

void gpu_env_set(struct strs *vars, uint8_t env, const char *list)
{
	static const char *const names[] = { "CUDA_VISIBLE_DEVICES",
					     "ROCR_VISIBLE_DEVICES",
					     "ZE_AFFINITY_MASK",
					     "GPU_DEVICE_ORDINAL" };

	for (size_t i = 0; i < LEN(names); i++) {
		if (env >> i & 1 && list)
			env_set(vars, names[i], "%s", list);
		else if (env >> i & 1)
			env_unset(vars, names[i]);
	}
}

bool pool_is(const struct pool *pool, const char *name, const char *type)
{
	return str_eq(pool->gres.name, name) &&
	       (!type || str_ieq(pool->gres.type, type));
}

int pool_of(const struct node *node, const struct amount *amount)
{
	int first = bit_next(&amount->units, 0);

	for (uint32_t i = 0; i < node->pools.n; i++)
		if (str_eq(pool_at(node, i)->label, amount->name))
			return (int)i;
	/* A device that a job holds may since have been given another type. */
	for (uint32_t i = 0; i < node->pools.n; i++)
		EACH (const struct device, device, &pool_at(node, i)->devices)
			if ((int)device->index == first &&
			    amount_is(amount, pool_at(node, i)->gres.name,
				      NULL))
				return (int)i;
	return -1;
}

void pools_book(struct node *node, const struct amount *amount, int sign)
{
	int i = pool_of(node, amount);
	const struct pool *pool;
	struct amount *used;

	if (i < 0)
		return;
	pool = pool_at(node, i);
	used = node->gres_used.v[i];
	used->count += sign * amount->count;
	EACH (struct device, device, &pool->devices) {
		if (!bit_test(&amount->units, device->index))
			continue;
		if (pool->sliced) {
			device->slices_used +=
				sign *
				(amount->count / bitmap_count(&amount->units));
			continue;
		}
		device->jobs += sign;
		(device->jobs ? bit_set : bit_clear)(&used->units,
						     device->index);
	}
}

void pools_free(struct node *node)
{
	EACH (struct pool, pool, &node->pools) {
		wire_clear(gres_schema, &pool->gres);
		vec_free(&pool->devices);
		free(pool->label);
		free(pool);
	}
	vec_free(&node->pools);
	wire_free_all(amount_schema, &node->gres_used);
}

static bool is_pooled(const struct node *node, const struct device *device)
{
	EACH (const struct pool, pool, &node->pools)
		EACH (const struct device, member, &pool->devices)
			if (member == device)
				return true;
	return false;
}

/* A configured type names a found one by any part: a100, nvidia_a100-sxm4. */
static bool suits(const struct device *device, const struct gres *gres)
{
	return str_eq(device->name, gres->name) &&
	       (!gres->type || !device->type ||
		strcasestr(device->type, gres->type));
}

static uint32_t count_named(const struct node *node, const char *name)
{
	uint32_t count = 0;

	EACH (const struct device, device, &node->devices)
		count += str_eq(device->name, name);
	return count;
}

/* GPUs that nothing describes are still numbered, and have no files. */
static void claim_devices(struct node *node, struct pool *pool)
{
	const struct gres *gres = &pool->gres;

	EACH (struct device, device, &node->devices)
		if (pool->devices.n < gres->count && suits(device, gres) &&
		    !is_pooled(node, device))
			vec_add(&pool->devices, device);
	while ((pool->devices.n || str_eq(gres->name, "gpu")) &&
	       pool->devices.n < gres->count) {
		struct device *device = NEW(struct device);

		device->name = xstrdup(gres->name);
		device->index = count_named(node, gres->name);
		vec_add(&node->devices, device);
		vec_add(&pool->devices, device);
	}
}

static int divide_gpus(const struct node *node, struct pool *slices,
		       struct err *err)
{
	uint64_t left = slices->gres.count;

	EACH (const struct pool, pool, &node->pools)
		if (pool_is(pool, "gpu", slices->gres.type))
			EACH (struct device, device, &pool->devices)
				if (!device->slices)
					vec_add(&slices->devices, device);
	if (!slices->devices.n)
		return err_code(err, E_INVALID_GRES,
				"there are no GPUs for %s to divide",
				slices->label);
	for (uint32_t i = 0; i < slices->devices.n; i++) {
		struct device *device = slices->devices.v[i];

		device->slices = DIV_UP(left, slices->devices.n - i);
		left -= device->slices;
	}
	return 0;
}

/* Items with the same name and type add up. */
static void add_pool(struct node *node, const struct gres *gres)
{
	char *label = xasprintf("gres/%s%s%s", gres->name,
				gres->type ? ":" : "", gres->type ?: "");
	struct pool *pool;

	EACH (struct pool, same, &node->pools) {
		if (str_eq(same->label, label)) {
			same->gres.count += gres->count;
			free(label);
			return;
		}
	}
	pool = NEW(struct pool);
	wire_merge(gres_schema, &pool->gres, gres);
	pool->label = label;
	pool->sliced = gres_is_slice(gres->name);
	vec_add(&node->pools, pool);
	amount_in(&node->gres_used, label);
}

static int fill_pools(struct node *node, struct err *err)
{
	EACH (struct device, device, &node->devices)
		device->slices = 0;
	EACH (struct pool, pool, &node->pools) {
		if (pool->sliced)
			continue;
		if (pool->gres.count > NODE_DEVICES_MAX &&
		    (pool_is(pool, "gpu", NULL) ||
		     count_named(node, pool->gres.name)))
			return err_code(err, E_INVALID_GRES,
					"the limit is %d devices of a kind",
					NODE_DEVICES_MAX);
		claim_devices(node, pool);
	}
	EACH (struct pool, pool, &node->pools)
		if (pool->sliced && divide_gpus(node, pool, err) < 0)
			return -1;
	return 0;
}

static void rebook(struct node *node)
{
	memset(node->used.gres, 0, sizeof node->used.gres);
	EACH (struct device, device, &node->devices)
		device->jobs = device->slices_used = 0;
	EACH (const struct share, share, &node->shares) {
		struct room room = share_room(share);

		for (size_t i = 0; i < LEN(room.gres); i++)
			node->used.gres[i] += room.gres[i];
		EACH (const struct amount, amount, &share->gres)
			pools_book(node, amount, +1);
	}
}

int pools_build(struct node *node, struct err *err)
{
	struct vec list = { 0 };
	int rc = gres_parse(node->hw.gres, &list, err);

	pools_free(node);
	EACH (const struct gres, gres, &list)
		if (rc == 0 && gres->count)
			add_pool(node, gres);
	wire_free_all(gres_schema, &list);
	if (rc < 0 || (rc = fill_pools(node, err)) < 0)
		pools_free(node);
	rebook(node);
	return rc < 0 ? err_wrap(err, "the Gres of node %s", node->name) : 0;
}

void node_tres(const struct node *node, bool used, struct tres *tres)
{
	struct vec list = { 0 };
	struct err err;

	tres->cpus = used ? node->alloc_cpus : node->hw.cpus;
	tres->mem = used ? node->alloc_mem : node->hw.mem;
	if (used) {
		tres_add_gres(tres, &(struct share){ .gres = node->gres_used });
		return;
	}
	tres->billing = tres->cpus;
	gres_parse(node->hw.gres, &list, &err);
	EACH (const struct gres, gres, &list) {
		char *name = xasprintf("gres/%s", gres->name);

		amount_in(&tres->others, name)->count += gres->count;
		free(name);
	}
	wire_free_all(gres_schema, &list);
}
