#include "core/sched/together.h"

#include "core/sched/reserve.h"
#include "core/text/quantity.h"

struct offer {
	struct job *job; /* NULL until it has been made */
	const struct partition *partition;
	uint32_t minutes;
	struct bitmap nodes; /* that the pass found for it */
	struct placement where;
};

struct group {
	uint32_t id, size;
	room_fn *room;
	struct offer offers[];
};

static struct group *group_new(uint32_t id, uint32_t size, room_fn *room)
{
	struct group *group =
		xcalloc(1, sizeof *group + size * sizeof *group->offers);

	*group = (struct group){ id, size, room };
	return group;
}

static void group_free(struct group *group)
{
	for (uint32_t i = 0; group && i < group->size; i++) {
		bitmap_free(&group->offers[i].nodes);
		free(group->offers[i].where.picks);
	}
	free(group);
}

void together_forget(struct sched *s, const struct job *j)
{
	if (j) {
		group_free(idmap_get(&s->groups, j->het_id));
		idmap_del(&s->groups, j->het_id);
		return;
	}
	IDMAP_EACH (struct group, group, &s->groups)
		group_free(group);
	idmap_free(&s->groups);
}

void together_offer(struct sched *s, struct job *j,
		    const struct partition *partition, uint32_t minutes)
{
	struct group *group =
		idmap_get(&s->groups, j->het_id)
			?: group_new(j->het_id, j->het_size, room_now);
	struct offer *offer = &group->offers[j->het_offset];

	idmap_put(&s->groups, group->id, group);
	if (offer->job) /* in a partition that it likes better */
		return;
	*offer = (struct offer){ j, partition, minutes };
	for (uint32_t i = 0; i < s->placement.n; i++)
		bit_set(&offer->nodes, s->placement.picks[i].node->index);
}

/* A node's room, less what the components placed so far take. */
static struct room room_left(const struct node *node, void *arg)
{
	const struct group *group = arg;
	struct room room = group->room(node, NULL);

	for (const struct offer *offer = group->offers;
	     offer < group->offers + group->size; offer++)
		for (uint32_t i = 0; i < offer->where.n; i++)
			if (offer->where.picks[i].node == node)
				room_add(&room, &offer->where.picks[i].takes,
					 -1);
	return room;
}

/* On the nodes that the pass found, if they are still there to be had. */
static bool place_now(struct sched *s, struct group *group, struct offer *offer,
		      const struct need *need, int64_t *licenses)
{
	int64_t from = *s->now,
		to = offer->minutes == INFINITE
			     ? INT64_MAX
			     : from + offer->minutes * INT64_C(60);
	bool fits = licenses_allow(s, need, from, to, licenses);

	for (uint32_t i = 0; i < need->licenses.n; i++)
		licenses[i] -= need->licenses.v[i];
	for (int attempt = 0; fits && attempt < 2; attempt++) {
		bitmap_and(&offer->nodes, &s->usable);
		if (place_during(s, need, offer->partition, &offer->nodes, from,
				 to, room_left, group, &s->placement))
			return true;
		bitmap_assign(&offer->nodes, &offer->partition->members);
	}
	return false;
}

static bool place_ever(struct sched *s, struct group *group,
		       struct offer *offer, const struct need *need,
		       int64_t *licenses UNUSED)
{
	EACH (const struct partition, p, &s->site->partitions)
		if (list_has(offer->job->spec->partition, p->name) &&
		    place(need, s->site, p, &p->members, room_left, group,
			  &s->placement))
			return true;
	return false;
}

static bool place_all(struct sched *s, struct group *group,
		      typeof(place_now) *place_one)
{
	int64_t *licenses = xcalloc(s->site->licenses.n + 1, sizeof *licenses);
	bool fits = true;
	struct err err;

	for (struct offer *offer = group->offers;
	     fits && offer < group->offers + group->size; offer++) {
		struct need need;

		fits = need_of_job(&need, offer->job, s->site, &err) == 0 &&
		       place_one(s, group, offer, &need, licenses);
		offer->where = s->placement;
		s->placement = (struct placement){ 0 };
		need_free(&need);
	}
	free(licenses);
	return fits;
}

static bool is_complete(const struct group *group)
{
	for (uint32_t i = 0; i < group->size; i++)
		if (!group->offers[i].job)
			return false;
	return true;
}

void together_start(struct sched *s)
{
	IDMAP_EACH (struct group, group, &s->groups) {
		if (!is_complete(group))
			continue;
		idmap_del(&s->groups, group->id);
		/* The leader goes last, to be told the others' nodes. */
		for (uint32_t i = place_all(s, group, place_now) ? group->size
								 : 0;
		     i--;) {
			const struct offer *offer = &group->offers[i];

			s->host.start(s->host.arg, offer->job, offer->partition,
				      &offer->where, offer->minutes);
		}
		group_free(group);
	}
}

bool together_possible(struct sched *s, const struct vec *jobs)
{
	struct group *group = group_new(0, jobs->n, room_ever);
	bool fits;

	for (uint32_t i = 0; i < jobs->n; i++)
		group->offers[i].job = jobs->v[i];
	fits = place_all(s, group, place_ever);
	group_free(group);
	return fits;
}
