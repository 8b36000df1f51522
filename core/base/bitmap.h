/* core/base/bitmap.h - a set of small numbers that grows as bits are set.
 * Zero is empty.
 */
#pragma once

#include "core/base/mem.h"

struct bitmap {
	uint64_t *words;
	uint32_t n;
};

static inline bool bit_test(const struct bitmap *b, uint32_t i)
{
	return i / 64 < b->n && b->words[i / 64] >> i % 64 & 1;
}

void bit_set(struct bitmap *b, uint32_t i);
void bit_clear(struct bitmap *b, uint32_t i);
int bit_next(const struct bitmap *b, uint32_t from); /* -1 if there is none */
int bit_next_common(const struct bitmap *a, const struct bitmap *b,
		    uint32_t from);
uint32_t bitmap_count(const struct bitmap *b);
uint32_t bitmap_count_common(const struct bitmap *a, const struct bitmap *b);
bool bitmap_meets(const struct bitmap *a, const struct bitmap *b);
bool bitmap_within(const struct bitmap *part, const struct bitmap *whole);
void bitmap_or(struct bitmap *b, const struct bitmap *other);
void bitmap_and(struct bitmap *b, const struct bitmap *other);
void bitmap_minus(struct bitmap *b, const struct bitmap *other);
void bitmap_assign(struct bitmap *b, const struct bitmap *other);
void bitmap_free(struct bitmap *b);

#define BIT_EACH(i, b) \
	for (int i = bit_next(b, 0); i >= 0; i = bit_next(b, i + 1))
#define BIT_EACH_COMMON(i, a, b) \
	for (int i = bit_next_common(a, b, 0); i >= 0; \
	     i = bit_next_common(a, b, i + 1))
