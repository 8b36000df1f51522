/* core/base/map.h - a hash table from bytes to non-NULL pointers. Zero is
 * empty. Keys are copied; values are not owned.
 */
#pragma once

#include "core/base/index.h"
#include "core/base/vec.h"

struct map {
	struct index index;
};

static inline uint32_t map_count(const struct map *m)
{
	return m->index.n;
}

void *map_get(const struct map *m, const void *key, size_t len);
void map_put(struct map *m, const void *key, size_t len, void *value);
void *map_del(struct map *m, const void *key, size_t len); /* the old value */
void map_values(const struct map *m, struct vec *out);
void map_free(struct map *m, void (*free_value)(void *));

/* The two key arguments for a string, or for a variable's bytes. */
#define STR_KEY(s) (s), strlen(s)
#define VAR_KEY(x) &(x), sizeof(x)
