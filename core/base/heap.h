/* core/base/heap.h - a binary heap whose items know their place, so that any
 * of them can be removed. Each item has a uint32_t at `place`, zero when the
 * item is not in the heap.
 */
#pragma once

#include "core/base/vec.h"

struct heap {
	struct vec items;
	bool (*before)(const void *a, const void *b);
	size_t place;
};

#define HEAP(type, member, order) \
	((struct heap){ .before = (order), .place = offsetof(type, member) })

void *heap_top(const struct heap *h); /* NULL when empty */
/* Adds the item, or moves it to where its changed key belongs. */
void heap_put(struct heap *h, void *item);
void heap_remove(struct heap *h, void *item); /* if it is there */
void *heap_pop(struct heap *h);
