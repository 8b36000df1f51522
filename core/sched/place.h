/* core/sched/place.h - choosing nodes for a request.
 *
 * Placement works on counts alone, and asks its caller how much room a node
 * has, so that the same code answers "now", "ever" and "at that time".
 */
#pragma once

#include "core/sched/pick.h"

struct placement {
	struct pick *picks; /* in the order of the nodes */
	uint32_t n, cap;
	const char *reservation; /* the one that place_during() has used */
};

/* Fills `out`, which may be used again, from among the candidates. The
 * partition, whose rules for sharing apply, may be NULL. */
bool place(const struct need *need, const struct site *site,
	   const struct partition *partition, const struct bitmap *candidates,
	   room_fn *room, void *arg, struct placement *out);
/* Says what the candidates lack, when even empty they cannot meet the need. */
int place_explain(const struct need *need, const struct site *site,
		  const struct bitmap *candidates, struct err *err);

/* Adds to a job's total the generic resources that the placement asks for. */
void placement_sum_gres(const struct placement *where, const struct need *need,
			const struct site *site, struct tres *sum);
/* Adds to a job's total what AccountingStorageTRES names of its licences, and
 * of the types of the resources in its shares. */
void tres_add_tracked(struct tres *sum, const struct site *site,
		      const struct spec *spec, const struct vec *shares);
