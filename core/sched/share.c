/* From a pick's counts to particular devices and CPUs. */
#include "core/model/pools.h"
#include "core/sched/pick.h"

/* The fullest GPU that has the room, so that others stay whole. */
static const struct device *gpu_to_slice(const struct pool *pool,
					 uint64_t count)
{
	const struct device *best = NULL;

	EACH (const struct device, gpu, &pool->devices)
		if (!gpu->jobs &&
		    gpu->slices - MIN(gpu->slices_used, gpu->slices) >= count &&
		    (!best || gpu->slices_used > best->slices_used))
			best = gpu;
	return best;
}

static uint32_t free_cpus_near(const struct node *node,
			       const struct device *device)
{
	uint32_t width = node_cpus_per_core(node), count = 0;

	BIT_EACH (core, &device->cores)
		count += bit_test(&node->busy_cpus, core * width) ? 0 : width;
	return count;
}

/* First come devices with enough free CPUs near them. */
static void choose_devices(const struct pick *pick, const struct pool *pool,
			   struct amount *amount, struct bitmap *near)
{
	const uint32_t least[] = { pick->anywhere ? 0 : pick->cpus,
				   !pick->anywhere, 0 };
	uint64_t left = amount->count;

	for (size_t round = 0; round < LEN(least); round++) {
		EACH (const struct device, device, &pool->devices) {
			if (!left || device->jobs || device->slices_used ||
			    bit_test(&amount->units, device->index) ||
			    free_cpus_near(pick->node, device) < least[round])
				continue;
			bit_set(&amount->units, device->index);
			bitmap_or(near, &device->cores);
			left--;
		}
	}
}

/* `near` gets the cores that are near the devices. */
static void choose_gres(const struct pick *pick, struct share *share,
			struct bitmap *near)
{
	for (uint32_t i = 0; i < pick->node->pools.n; i++) {
		const struct pool *pool = pool_at(pick->node, i);
		const struct device *gpu;
		struct amount *amount;

		if (!pick->takes.gres[i])
			continue;
		amount = amount_in(&share->gres, pool->label);
		amount->count = pick->takes.gres[i];
		if (!pool->sliced) {
			choose_devices(pick, pool, amount, near);
		} else if ((gpu = gpu_to_slice(pool, amount->count))) {
			bit_set(&amount->units, gpu->index);
			bitmap_or(near, &gpu->cores);
		}
	}
}

/* The nth CPU, in an order that visits a core of each socket in turn. */
static uint32_t across_sockets(const struct node *node, uint32_t n)
{
	uint32_t width = node_cpus_per_core(node), core = n / width;
	const struct hardware *hw = &node->hw;

	if (hw->cpus != hw->sockets * hw->cores * width)
		return n;
	return (core % hw->sockets * hw->cores + core / hw->sockets) * width +
	       n % width;
}

/* Adds CPUs that have that many jobs, and returns how many are still wanted. */
static uint32_t add_cpus(const struct pick *pick, struct share *share,
			 uint32_t left, uint32_t jobs,
			 const struct bitmap *cores,
			 const struct bitmap *barred)
{
	const struct node *node = pick->node;
	uint32_t width = node_cpus_per_core(node);

	for (uint32_t n = 0; left && n < node->hw.cpus; n++) {
		uint32_t cpu =
			pick->across_sockets ? across_sockets(node, n) : n;

		if ((cpu < node->cpu_jobs.n ? node->cpu_jobs.v[cpu] : 0) ==
			    jobs &&
		    !bit_test(&share->cpus, cpu) && !bit_test(barred, cpu) &&
		    (!cores || bit_test(cores, cpu / width))) {
			bit_set(&share->cpus, cpu);
			left--;
		}
	}
	return left;
}

/* The least loaded first, and of those the ones near the job's devices. */
static void choose_cpus(const struct pick *pick, struct share *share,
			const struct bitmap *near)
{
	const struct node *node = pick->node;
	struct bitmap barred = { 0 };
	uint32_t left = pick->cpus;

	if (pick->oversubscribed)
		EACH (const struct share, other, &node->shares)
			if (!other->oversubscribed && !other->lent)
				bitmap_or(&barred, &other->cpus);
	for (uint32_t jobs = 0; left && jobs <= node->shares.n; jobs++) {
		if (near->n && !pick->anywhere)
			left = add_cpus(pick, share, left, jobs, near, &barred);
		left = add_cpus(pick, share, left, jobs, NULL, &barred);
	}
	bitmap_free(&barred);
}

static struct share *make_share(const struct pick *pick, struct bitmap *near)
{
	struct share *share = NEW(struct share);

	*share = (struct share){ .name = xstrdup(pick->node->name),
				 .node = pick->node,
				 .mem = pick->mem,
				 .ntasks = pick->ntasks,
				 .oversubscribed = pick->oversubscribed,
				 .user_only = pick->user_only };
	choose_gres(pick, share, near);
	choose_cpus(pick, share, near);
	return share;
}

struct share *share_from_pick(const struct pick *pick)
{
	struct bitmap near = { 0 };
	struct share *share = make_share(pick, &near);

	bitmap_free(&near);
	return share;
}

bool pick_is_near(const struct pick *pick)
{
	struct bitmap near = { 0 };
	struct share *share = make_share(pick, &near);
	bool all = true;

	if (bit_next(&near, 0) >= 0 && pick->cpus < pick->node->hw.cpus)
		BIT_EACH (cpu, &share->cpus)
			all &= bit_test(&near,
					cpu / node_cpus_per_core(pick->node));
	wire_free(share_schema, share);
	bitmap_free(&near);
	return all;
}
