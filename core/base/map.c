#include "core/base/map.h"

enum { FIRST_BUCKETS = 8 };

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

/* The least power of two that is not below n, for n above one. */
static uint32_t span_of(uint32_t n)
{
	return 2U << (31 - __builtin_clz(n - 1));
}

static uint32_t bucket_of(const struct map *m, uint32_t hash)
{
	uint32_t span = span_of(m->cap), i = hash & (span - 1);

	return i < m->cap ? i : i - span / 2;
}

/* Where the key's entry is, or would be linked. The table has buckets. */
static struct map_entry **find(const struct map *m, const void *key, size_t len)
{
	uint32_t hash = hash_of(key, len);
	struct map_entry **at = &m->buckets[bucket_of(m, hash)];

	while (*at && ((*at)->hash != hash || (*at)->len != len ||
		       memcmp((*at)->key, key, len) != 0))
		at = &(*at)->next;
	return at;
}

/* Linear hashing: one more bucket takes its share of one older bucket, so that
 * no insertion moves all entries. */
static void grow(struct map *m)
{
	uint32_t added = m->cap, span;
	struct map_entry **at, **end;

	if (!added) {
		m->cap = FIRST_BUCKETS;
		m->buckets = xcalloc(m->cap, sizeof(void *));
		return;
	}
	span = span_of(++m->cap);
	if (added == span / 2)
		m->buckets = xrealloc(m->buckets, span * sizeof(void *));
	end = &m->buckets[added];
	for (at = &m->buckets[added - span / 2]; *at;) {
		if (bucket_of(m, (*at)->hash) == added) {
			*end = *at;
			end = &(*at)->next;
			*at = *end;
		} else {
			at = &(*at)->next;
		}
	}
	*end = NULL;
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
