/* core/model/room.h - amounts of one node's resources: what it has, has free,
 * or gives to a job. Rooms add up, so one can be worked out for any time.
 */
#pragma once

#include "core/model/gres.h"

struct room {
	int32_t cpus; /* below zero if they are oversubscribed */
	int32_t open_cpus; /* those that no job holds for itself alone */
	int64_t mem;
	int64_t gres[GRES_KINDS_MAX]; /* by the node's pools */
};

/* `pools` is how many the node has, or GRES_KINDS_MAX. */
static inline void room_add_in(struct room *room, const struct room *part,
			       int sign, uint32_t pools)
{
	room->cpus += sign * part->cpus;
	room->open_cpus += sign * part->open_cpus;
	room->mem += sign * part->mem;
	for (uint32_t i = 0; i < pools; i++)
		room->gres[i] += sign * part->gres[i];
}

static inline void room_min(struct room *room, const struct room *other,
			    uint32_t pools)
{
	room->cpus = MIN(room->cpus, other->cpus);
	room->open_cpus = MIN(room->open_cpus, other->open_cpus);
	room->mem = MIN(room->mem, other->mem);
	for (uint32_t i = 0; i < pools; i++)
		room->gres[i] = MIN(room->gres[i], other->gres[i]);
}

static inline void room_add(struct room *room, const struct room *part,
			    int sign)
{
	room_add_in(room, part, sign, GRES_KINDS_MAX);
}

struct node;
typedef struct room room_fn(const struct node *node, void *arg);
room_fn room_now, room_ever;
/* The same, without the copy that returning a room takes. */
void room_read_now(const struct node *node, struct room *room);
void room_read_ever(const struct node *node, struct room *room);

/* What a job's share takes of its node. */
struct room share_room(const struct share *share);
/* Books a job's share on its node with +1, and takes it off with -1. */
void share_book(struct share *share, int sign);
