#include "core/base/map.h"

struct map_entry {
	struct knot knot;
	void *value;
	uint32_t len;
	char key[];
};

static struct map_entry *entry_at(const struct knot *knot)
{
	return OWNER(knot, struct map_entry, knot);
}

static struct map_entry *find(const struct map *m, const void *key, size_t len)
{
	uint32_t hash = m->index.n ? key_hash(key, len) : 0;

	for (struct knot *k = index_chain(&m->index, hash); k; k = k->next) {
		struct map_entry *e = entry_at(k);

		if (k->hash == hash && e->len == len &&
		    memcmp(e->key, key, len) == 0)
			return e;
	}
	return NULL;
}

void *map_get(const struct map *m, const void *key, size_t len)
{
	const struct map_entry *e = find(m, key, len);

	return e ? e->value : NULL;
}

void map_put(struct map *m, const void *key, size_t len, void *value)
{
	struct map_entry *e = find(m, key, len);

	if (!e) {
		e = xcalloc(1, sizeof *e + len);
		e->len = len;
		memcpy(e->key, key, len);
		index_add(&m->index, &e->knot, key_hash(key, len));
	}
	e->value = value;
}

void *map_del(struct map *m, const void *key, size_t len)
{
	struct map_entry *e = find(m, key, len);
	void *value;

	if (!e)
		return NULL;
	value = e->value;
	index_remove(&m->index, &e->knot);
	free(e);
	return value;
}

void map_values(const struct map *m, struct vec *out)
{
	for (uint32_t i = 0; i < m->index.cap; i++)
		for (struct knot *k = m->index.buckets[i]; k; k = k->next)
			vec_add(out, entry_at(k)->value);
}

void map_free(struct map *m, void (*free_value)(void *))
{
	for (uint32_t i = 0; i < m->index.cap; i++) {
		for (struct knot *k = m->index.buckets[i], *next; k; k = next) {
			next = k->next;
			if (free_value)
				free_value(entry_at(k)->value);
			free(entry_at(k));
		}
	}
	index_free(&m->index);
}
