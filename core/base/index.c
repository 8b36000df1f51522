#include "core/base/index.h"

enum { FIRST_BUCKETS = 8, LOOK_AHEAD = 4 };

static uint64_t mix(uint64_t h, uint64_t word)
{
	h = (h ^ word) * 0x9e3779b97f4a7c15; /* 2^64 over the golden ratio */
	return h ^ h >> 32;
}

uint32_t key_hash(const void *key, size_t len)
{
	const uint8_t *p = key;
	uint64_t h = len, word;

	for (; len >= sizeof word; p += sizeof word, len -= sizeof word) {
		memcpy(&word, p, sizeof word);
		h = mix(h, word);
	}
	for (word = 0; len; len--)
		word = word << 8 | *p++;
	return (uint32_t)mix(mix(h, word), 0);
}

/* The least power of two that is not below n, for n above one. */
static uint32_t span_of(uint32_t n)
{
	return 2U << (31 - __builtin_clz(n - 1));
}

static struct knot **bucket_of(const struct index *x, uint32_t hash)
{
	uint32_t span = span_of(x->cap), i = hash & (span - 1);

	return &x->buckets[i < x->cap ? i : i - span / 2];
}

/* One more bucket takes its share of one older bucket. */
static void grow(struct index *x)
{
	uint32_t added = x->cap, span;
	struct knot **at, **end;

	if (!added) {
		x->cap = FIRST_BUCKETS;
		x->buckets = xcalloc(x->cap, sizeof(void *));
		return;
	}
	span = span_of(++x->cap);
	if (added == span / 2)
		x->buckets = xrealloc(x->buckets, span * sizeof(void *));
	end = &x->buckets[added];
	at = &x->buckets[added - span / 2];
	/* Items are far apart, so fetch those that are soon to be moved. */
	__builtin_prefetch(at[LOOK_AHEAD]);
	while (*at) {
		if (bucket_of(x, (*at)->hash) == &x->buckets[added]) {
			*end = *at;
			end = &(*at)->next;
			*at = *end;
		} else {
			at = &(*at)->next;
		}
	}
	*end = NULL;
}

struct knot *index_chain(const struct index *x, uint32_t hash)
{
	return x->n ? *bucket_of(x, hash) : NULL;
}

void index_add(struct index *x, struct knot *knot, uint32_t hash)
{
	struct knot **bucket;

	if (x->n++ >= x->cap)
		grow(x);
	bucket = bucket_of(x, hash);
	*knot = (struct knot){ *bucket, hash };
	*bucket = knot;
}

void index_remove(struct index *x, struct knot *knot)
{
	struct knot **at = x->n ? bucket_of(x, knot->hash) : NULL;

	while (at && *at && *at != knot)
		at = &(*at)->next;
	if (at && *at) {
		*at = knot->next;
		x->n--;
	}
}

void index_free(struct index *x)
{
	free(x->buckets);
	*x = (struct index){ 0 };
}
