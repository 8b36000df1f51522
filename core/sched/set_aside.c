/* Finding a reservation its nodes and licences, and refusing what is taken. */
#include "core/sched/reserve.h"

/* Recurring ones are compared for this many occurrences: a week of hours. */
enum { OCCURRENCES = 7 * 24 + 1 };

static bool meet_from(const struct reservation *a, const struct reservation *b)
{
	int64_t after = MAX(a->start, b->start);

	for (int n = 0; n < OCCURRENCES; n++) {
		struct span next = reservation_next(a, after);

		if (next.end <= after)
			return false;
		if (reservation_overlaps(b, next.start, next.end))
			return true;
		after = next.end;
	}
	return false;
}

static bool coincide(const struct reservation *a, const struct reservation *b)
{
	return !str_eq(a->name, b->name) &&
	       (meet_from(a, b) || meet_from(b, a));
}

static bool excludes(const struct reservation *r,
		     const struct reservation *other)
{
	return !((r->flags | other->flags) & (RESV_MAINT | RESV_OVERLAP)) &&
	       coincide(r, other);
}

/* A job of someone else's that may still run when the reservation begins. */
static const struct job *job_in_the_way(const struct reservation *r,
					const struct node *node, int64_t now)
{
	int64_t start = reservation_next(r, now).start;

	if (r->flags & (RESV_IGNORE_JOBS | RESV_MAINT))
		return NULL;
	EACH (const struct job, j, &node->jobs)
		if (!job_has_ended(j) &&
		    !str_eq(j->spec->reservation, r->name) &&
		    (!job_limit_time(j) || job_limit_time(j) > start))
			return j;
	return NULL;
}

/* Jobs that `before` has already put up with are not in the way. */
static int check_nodes(const struct sched *s, const struct reservation *r,
		       const struct reservation *before, int64_t now,
		       struct err *err)
{
	EACH (const struct reservation, other, &s->reservations) {
		int both = bit_next_common(&r->members, &other->members, 0);

		if (both >= 0 && excludes(r, other))
			return err_code(
				err, E_RESERVATION_OVERLAP,
				"%s is in reservation %s at that time; Flags=OVERLAP allows both",
				((const struct node *)s->site->nodes.v[both])
					->name,
				other->name);
	}
	BIT_EACH (i, &r->members) {
		const struct node *node = s->site->nodes.v[i];
		const struct job *j = job_in_the_way(r, node, now);

		if (j && !(before && bit_test(&before->members, i) &&
			   before->start <= r->start))
			return err_code(
				err, E_NODES_BUSY,
				"job %u may still be running on %s then; Flags=IGNORE_JOBS reserves it anyway",
				j->id, node->name);
	}
	return 0;
}

static int check_licenses(const struct sched *s, const struct reservation *r,
			  struct err *err)
{
	for (uint32_t i = 0; i < r->license_counts.n; i++) {
		const struct license *license = s->site->licenses.v[i];
		int64_t left = license->total;

		EACH (const struct reservation, other, &s->reservations)
			if (i < other->license_counts.n && coincide(r, other))
				left -= other->license_counts.v[i];
		if (r->license_counts.v[i] && r->license_counts.v[i] > left)
			return err_code(
				err, E_INVALID_LICENSES,
				"other reservations leave %jd licences of %s at that time",
				(intmax_t)MAX(left, 0), license->name);
	}
	return 0;
}

/* The nodes that a reservation which asks for a number may be given. */
static int find_candidates(const struct sched *s,
			   const struct reservation_edit *e, int64_t now,
			   struct bitmap *nodes, struct err *err)
{
	const struct reservation *r = e->r;
	const struct partition *p =
		r->partition ? site_partition(s->site, r->partition)
			     : site_default_partition(s->site);
	struct constraint features;
	int rc = constraint_parse(&features, s->site, r->features, err);

	if (e->nodes_given || p)
		bitmap_assign(nodes,
			      e->nodes_given ? &r->members : &p->members);
	else
		site_select(s->site, "ALL", nodes, err);
	if (features.given)
		bitmap_and(nodes, &features.nodes);
	constraint_free(&features);
	EACH (const struct reservation, other, &s->reservations)
		if (excludes(r, other))
			bitmap_minus(nodes, &other->members);
	BIT_EACH (i, nodes) {
		const struct node *node = s->site->nodes.v[i];

		if ((!bit_test(&r->members, i) || e->nodes_given) &&
		    job_in_the_way(r, node, now))
			bit_clear(nodes, i);
		if (!(r->flags & RESV_MAINT) &&
		    node->status.flags & (NODE_DOWN | NODE_DRAIN | NODE_FUTURE))
			bit_clear(nodes, i);
	}
	return rc;
}

/* It keeps the nodes that it has, and then takes idle ones before busy ones. */
static int choose_nodes(const struct sched *s, struct reservation_edit *e,
			const struct bitmap *candidates, struct err *err)
{
	enum { OWN, IDLE, ANY };
	struct bitmap chosen = { 0 };
	uint32_t nodes = 0, cores = 0;

	for (int round = e->nodes_given ? IDLE : OWN; round <= ANY; round++) {
		BIT_EACH (i, candidates) {
			const struct node *node = s->site->nodes.v[i];

			if (nodes >= e->node_count && cores >= e->core_count)
				break;
			if (bit_test(&chosen, i) ||
			    (round == OWN && !bit_test(&e->r->members, i)) ||
			    (round == IDLE && node->jobs.n))
				continue;
			bit_set(&chosen, i);
			nodes++;
			cores += node->hw.sockets * node->hw.cores;
		}
	}
	bitmap_free(&e->r->members);
	e->r->members = chosen;
	e->r->flags &= ~(RESV_ALL_NODES | RESV_PART_NODES |
			 (e->nodes_given ? 0 : RESV_SPEC_NODES));
	if (nodes < e->node_count || cores < e->core_count)
		return err_code(
			err, E_NODES_BUSY,
			"only %u nodes, with %u cores, are free at that time",
			nodes, cores);
	return 0;
}

int reservation_set_aside(const struct sched *s, struct reservation_edit *e,
			  int64_t now, struct err *err)
{
	struct reservation *r = e->r;
	const struct partition *p = site_partition(s->site, r->partition);
	struct bitmap candidates = { 0 };
	int rc = 0;

	if (r->flags & RESV_PART_NODES && !p)
		return err_set(err, "PART_NODES needs a PartitionName");
	if (e->node_count || e->core_count) {
		rc = find_candidates(s, e, now, &candidates, err)
			     ?: choose_nodes(s, e, &candidates, err);
		bitmap_free(&candidates);
	} else if (p && (r->flags & (RESV_ALL_NODES | RESV_PART_NODES) ||
			 (!r->licenses && !bitmap_count(&r->members)))) {
		bitmap_assign(&r->members, &p->members);
		r->flags &= ~RESV_ALL_NODES;
	}
	if (rc < 0)
		return -1;
	free(r->node_list);
	r->node_list = site_fold(s->site, &r->members);
	reservation_resolve(r, s->site);
	if (!r->node_count && !r->licenses)
		return err_set(
			err,
			"a reservation needs Nodes, NodeCnt, CoreCnt or Licenses");
	if (check_nodes(s, r, reservation_named(s, r->name), now, err) < 0)
		return -1;
	return check_licenses(s, r, err);
}
