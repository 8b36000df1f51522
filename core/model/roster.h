/* core/model/roster.h - a listing's nodes and partitions, joined as rows of
 * node_fields. It borrows the records.
 */
#pragma once

#include "core/base/map.h"
#include "core/model/fields.h"

struct roster {
	/* Of struct node_view, in the order of the records: */
	struct vec nodes; /* each with its partitions */
	struct vec partitions; /* each with its nodes */
	struct map by_name; /* the nodes' views */
};

void roster_init(struct roster *r, const struct vec *nodes,
		 const struct vec *partitions, const char *cluster);
void roster_free(struct roster *r);
void node_views_free(struct vec *views);
