#include "core/sched/reserve.h"

struct reservation *reservation_named(const struct sched *s, const char *name)
{
	EACH (struct reservation, r, &s->reservations)
		if (str_eq(r->name, name))
			return r;
	return NULL;
}

void reservations_changed(struct sched *s)
{
	s->stale = true;
}

int64_t reservations_next_change(const struct sched *s, int64_t after)
{
	int64_t first = 0;

	EACH (const struct reservation, r, &s->reservations) {
		struct span next = reservation_next(r, after);
		int64_t at = next.start > after ? next.start : next.end;

		if (at > after && (!first || at < first))
			first = at;
	}
	return first;
}

static bool is_open(const struct reservation *r, int64_t at)
{
	return r->flags & RESV_FLEX || reservation_overlaps(r, at, at + 1);
}

/* Whether a job in `own`, which may be NULL, has to stay off the other's nodes.
 */
static bool yields_to(const struct reservation *own,
		      const struct reservation *other)
{
	if (!own)
		return true;
	if (own == other || own->flags & RESV_MAINT)
		return false;
	return other->flags & RESV_MAINT ||
	       !((own->flags | other->flags) & RESV_OVERLAP);
}

/* What a placement is asked, but for the reservation. */
struct question {
	const struct sched *s;
	const struct need *need;
	const struct partition *partition;
	const struct bitmap *candidates;
	int64_t from, to;
	room_fn *room;
	void *arg;
	uint32_t only; /* if not zero, others count only with one of these flags
			*/
};

/* With `inside`, on the nodes of its own reservation alone. */
static bool place_in(const struct question *q, const struct reservation *own,
		     bool inside, struct placement *out)
{
	struct bitmap nodes = { 0 };
	bool found;

	bitmap_assign(&nodes, q->candidates);
	if (inside)
		bitmap_and(&nodes, &own->members);
	EACH (const struct reservation, r, &q->s->reservations)
		if (yields_to(own, r) && (!q->only || r->flags & q->only) &&
		    reservation_overlaps(r, q->from, q->to))
			bitmap_minus(&nodes, &r->members);
	found = place(q->need, q->s->site, q->partition, &nodes, q->room,
		      q->arg, out);
	bitmap_free(&nodes);
	out->reservation = own ? own->name : NULL;
	return found;
}

static bool attracts(const struct reservation *r, const struct question *q)
{
	return r->flags & RESV_MAGNETIC && r->node_count &&
	       !q->need->licenses.n && r->start <= q->from && q->to <= r->end &&
	       reservation_admits(r, q->need->user, NULL, q->need->account);
}

static bool answer(const struct question *q, struct placement *out)
{
	const struct reservation *own =
		reservation_named(q->s, q->need->reservation);

	if (q->need->reservation) {
		if (!own || !is_open(own, q->from))
			return false;
		return (own->node_count && place_in(q, own, true, out)) ||
		       ((!own->node_count ||
			 own->flags & (RESV_FLEX | RESV_ANY_NODES)) &&
			place_in(q, own, false, out));
	}
	EACH (const struct reservation, r, &q->s->reservations)
		if (attracts(r, q) && place_in(q, r, true, out))
			return true;
	return place_in(q, NULL, false, out);
}

bool place_during(const struct sched *s, const struct need *need,
		  const struct partition *partition,
		  const struct bitmap *candidates, int64_t from, int64_t to,
		  room_fn *room, void *arg, struct placement *out)
{
	if (!s->reservations.n && !need->reservation)
		return place(need, s->site, partition, candidates, room, arg,
			     out);
	return answer(&(struct question){ s, need, partition, candidates, from,
					  to, room, arg },
		      out);
}

enum reason reservation_bars(const struct sched *s, const struct need *need,
			     const struct partition *partition, int64_t from,
			     int64_t to)
{
	struct question q = { s,    need, partition, &partition->members,
			      from, to,	  room_ever };
	struct placement where = { 0 };
	enum reason reason = R_NONE;

	if ((!s->reservations.n && !need->reservation) || answer(&q, &where)) {
		reason = R_NONE;
	} else if (need->reservation) {
		reason = R_RESERVATION;
	} else if (place(need, s->site, partition, q.candidates, room_ever,
			 NULL, &where)) {
		q.only = RESV_MAINT;
		reason = answer(&q, &where) ? R_NODES_RESERVED : R_NODES_MAINT;
	}
	free(where.picks);
	return reason;
}

static int64_t used_in(const struct license *license,
		       const struct reservation *r)
{
	EACH (const struct amount, use, &license->uses)
		if (str_eq(use->name, r->name))
			return (int64_t)use->count;
	return 0;
}

int64_t license_spare(const struct sched *s, const struct need *need,
		      uint32_t index, int64_t from, int64_t to)
{
	const struct license *license = s->site->licenses.v[index];
	int64_t unused = (int64_t)license->total - license->used,
		spare = unused;

	EACH (const struct reservation, r, &s->reservations) {
		int64_t count = index < r->license_counts.n
					? r->license_counts.v[index]
					: 0;

		if (!count)
			continue;
		if (!str_eq(r->name, need->reservation))
			spare -= reservation_overlaps(r, from, to)
					 ? MAX(count - used_in(license, r), 0)
					 : 0;
		else if (!(r->flags & RESV_FLEX))
			return MIN(count - used_in(license, r), unused);
	}
	return spare;
}

bool licenses_allow(const struct sched *s, const struct need *need,
		    int64_t from, int64_t to, const int64_t *extra)
{
	for (uint32_t i = 0; i < need->licenses.n; i++)
		if (need->licenses.v[i] &&
		    need->licenses.v[i] > license_spare(s, need, i, from, to) +
						  (extra ? extra[i] : 0))
			return false;
	return true;
}
