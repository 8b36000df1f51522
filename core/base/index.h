/* core/base/index.h - an intrusive hash table. Zero is empty.
 *
 * It knows only hashes, so its user compares the keys along a chain. It grows
 * by one bucket at a time (linear hashing), so no insertion moves all items.
 */
#pragma once

#include "core/base/mem.h"

struct knot {
	struct knot *next;
	uint32_t hash;
};

struct index {
	struct knot **buckets;
	uint32_t n, cap;
};

uint32_t key_hash(const void *key, size_t len);

/* The first of a chain that has all items of that hash; NULL if it is empty. */
struct knot *index_chain(const struct index *x, uint32_t hash);
void index_add(struct index *x, struct knot *knot, uint32_t hash);
/* Does nothing if the item is not there. */
void index_remove(struct index *x, struct knot *knot);
void index_free(struct index *x); /* but not its items */
