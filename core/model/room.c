#include "core/model/room.h"

#include "core/model/pools.h"

void room_read_ever(const struct node *node, struct room *room)
{
	*room = (struct room){ (int32_t)node->hw.cpus, (int32_t)node->hw.cpus,
			       (int64_t)node->hw.mem };
	for (uint32_t i = 0; i < node->pools.n; i++)
		room->gres[i] = (int64_t)pool_at(node, i)->gres.count;
}

void room_read_now(const struct node *node, struct room *room)
{
	room_read_ever(node, room);
	room_add_in(room, &node->used, -1, node->pools.n);
}

struct room room_ever(const struct node *node, void *arg UNUSED)
{
	struct room room;

	room_read_ever(node, &room);
	return room;
}

struct room room_now(const struct node *node, void *arg UNUSED)
{
	struct room room;

	room_read_now(node, &room);
	return room;
}

struct room share_room(const struct share *share)
{
	int32_t cpus = share->lent ? 0 : (int32_t)bitmap_count(&share->cpus);
	struct room room = { cpus, share->oversubscribed ? 0 : cpus,
			     (int64_t)share->mem };

	EACH (const struct amount, amount, &share->gres) {
		int i = share->node ? pool_of(share->node, amount) : -1;

		if (i >= 0)
			room.gres[i] += (int64_t)amount->count;
	}
	return room;
}

static void book_cpus(struct node *node, const struct bitmap *cpus, int sign)
{
	BIT_EACH (cpu, cpus) {
		while (node->cpu_jobs.n <= (uint32_t)cpu)
			u32s_add(&node->cpu_jobs, 0);
		node->cpu_jobs.v[cpu] += sign;
		(node->cpu_jobs.v[cpu] ? bit_set : bit_clear)(&node->busy_cpus,
							      cpu);
	}
	node->alloc_cpus = bitmap_count(&node->busy_cpus);
}

void share_book(struct share *share, int sign)
{
	struct node *node = share->node;
	struct room room = share_room(share);

	room_add(&node->used, &room, sign);
	node->alloc_mem = node->used.mem;
	node->private_jobs += sign * share->user_only;
	if (!share->lent)
		book_cpus(node, &share->cpus, sign);
	EACH (const struct amount, amount, &share->gres)
		pools_book(node, amount, sign);
	if (sign > 0)
		vec_add(&node->shares, share);
	else
		vec_remove(&node->shares, share);
}
