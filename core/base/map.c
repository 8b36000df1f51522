#include "core/base/map.h"

struct map_entry {
	struct map_entry *next;
	void *value;
	uint32_t hash, len;
	char key[];
};

static uint32_t hash_of(const void *key, size_t len)
{
	uint64_t h = 0xcbf29ce484222325; /* FNV-1a */

	for (const uint8_t *p = key; len--; p++)
		h = (h ^ *p) * 0x100000001b3;
	return (uint32_t)(h ^ h >> 32);
}

/* Where the key's entry is, or would be linked. The table has buckets. */
static struct map_entry **find(const struct map *m, const void *key, size_t len)
{
	uint32_t hash = hash_of(key, len);
	struct map_entry **at = &m->buckets[hash & (m->cap - 1)];

	while (*at && ((*at)->hash != hash || (*at)->len != len ||
		       memcmp((*at)->key, key, len) != 0))
		at = &(*at)->next;
	return at;
}

static void grow(struct map *m)
{
	uint32_t cap = m->cap ? m->cap * 2 : 8;
	struct map_entry **buckets = xcalloc(cap, sizeof(void *));

	for (uint32_t i = 0; i < m->cap; i++) {
		for (struct map_entry *e; (e = m->buckets[i]);) {
			m->buckets[i] = e->next;
			e->next = buckets[e->hash & (cap - 1)];
			buckets[e->hash & (cap - 1)] = e;
		}
	}
	free(m->buckets);
	m->buckets = buckets;
	m->cap = cap;
}

void *map_get(const struct map *m, const void *key, size_t len)
{
	struct map_entry *e = m->n ? *find(m, key, len) : NULL;

	return e ? e->value : NULL;
}

void map_put(struct map *m, const void *key, size_t len, void *value)
{
	struct map_entry **at;

	if (m->n >= m->cap)
		grow(m);
	at = find(m, key, len);
	if (!*at) {
		*at = xcalloc(1, sizeof **at + len);
		(*at)->hash = hash_of(key, len);
		(*at)->len = len;
		memcpy((*at)->key, key, len);
		m->n++;
	}
	(*at)->value = value;
}

void *map_del(struct map *m, const void *key, size_t len)
{
	struct map_entry **at = m->n ? find(m, key, len) : NULL;
	struct map_entry *e = at ? *at : NULL;
	void *value;

	if (!e)
		return NULL;
	value = e->value;
	*at = e->next;
	m->n--;
	free(e);
	return value;
}

void map_values(const struct map *m, struct vec *out)
{
	for (uint32_t i = 0; i < m->cap; i++)
		for (struct map_entry *e = m->buckets[i]; e; e = e->next)
			vec_add(out, e->value);
}

void map_free(struct map *m, void (*free_value)(void *))
{
	for (uint32_t i = 0; i < m->cap; i++) {
		for (struct map_entry *e; (e = m->buckets[i]);) {
			m->buckets[i] = e->next;
			if (free_value)
				free_value(e->value);
			free(e);
		}
	}
	free(m->buckets);
	*m = (struct map){ 0 };
}
