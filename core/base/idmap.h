/* core/base/idmap.h - an ordered map from 32-bit ids to non-NULL pointers: a
 * radix tree, as high as its largest id needs. Zero is empty.
 */
#pragma once

#include "core/base/mem.h"

struct idmap {
	struct idmap_node *root;
	uint32_t n, shift; /* shift: the bits that lie below the root's index */
};

void *idmap_get(const struct idmap *m, uint32_t id);
void idmap_put(struct idmap *m, uint32_t id, void *value);
void idmap_del(struct idmap *m, uint32_t id);
/* The value with the least id that is *id or more, whose id goes to *id. */
void *idmap_next(const struct idmap *m, uint64_t *id);
void idmap_free(struct idmap *m);

/* Declares `type *x` for each value in order; the map may change meanwhile. */
#define IDMAP_EACH(type, x, map) \
	for (uint64_t x##_id = 0; x##_id <= UINT32_MAX; x##_id = UINT64_MAX) \
		for (type * x; (x = idmap_next(map, &x##_id)); x##_id++)
