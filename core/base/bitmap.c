#include "core/base/bitmap.h"

static void clear_from(struct bitmap *b, uint32_t first)
{
	if (first < b->n)
		memset(b->words + first, 0, (b->n - first) * sizeof *b->words);
}

static void widen(struct bitmap *b, uint32_t n)
{
	uint32_t had = b->n;

	if (n <= had)
		return;
	b->words = xrealloc(b->words, n * sizeof *b->words);
	b->n = n;
	clear_from(b, had);
}

static uint64_t word(const struct bitmap *b, uint32_t i)
{
	return i < b->n ? b->words[i] : 0;
}

void bit_set(struct bitmap *b, uint32_t i)
{
	widen(b, i / 64 + 1);
	b->words[i / 64] |= UINT64_C(1) << i % 64;
}

void bit_clear(struct bitmap *b, uint32_t i)
{
	if (i / 64 < b->n)
		b->words[i / 64] &= ~(UINT64_C(1) << i % 64);
}

int bit_next(const struct bitmap *b, uint32_t from)
{
	uint64_t mask = ~UINT64_C(0) << from % 64;

	for (uint32_t i = from / 64; i < b->n; i++, mask = ~UINT64_C(0))
		if (b->words[i] & mask)
			return (int)(i * 64 +
				     __builtin_ctzll(b->words[i] & mask));
	return -1;
}

uint32_t bitmap_count(const struct bitmap *b)
{
	uint32_t count = 0;

	for (uint32_t i = 0; i < b->n; i++)
		count += __builtin_popcountll(b->words[i]);
	return count;
}

int bit_next_common(const struct bitmap *a, const struct bitmap *b,
		    uint32_t from)
{
	uint64_t mask = ~UINT64_C(0) << from % 64;

	for (uint32_t i = from / 64; i < MIN(a->n, b->n);
	     i++, mask = ~UINT64_C(0))
		if (a->words[i] & b->words[i] & mask)
			return (int)(i * 64 +
				     __builtin_ctzll(a->words[i] & b->words[i] &
						     mask));
	return -1;
}

uint32_t bitmap_count_common(const struct bitmap *a, const struct bitmap *b)
{
	uint32_t count = 0;

	for (uint32_t i = 0; i < MIN(a->n, b->n); i++)
		if (a->words[i] & b->words[i])
			count +=
				__builtin_popcountll(a->words[i] & b->words[i]);
	return count;
}

bool bitmap_meets(const struct bitmap *a, const struct bitmap *b)
{
	for (uint32_t i = 0; i < a->n; i++)
		if (a->words[i] & word(b, i))
			return true;
	return false;
}

bool bitmap_within(const struct bitmap *part, const struct bitmap *whole)
{
	for (uint32_t i = 0; i < part->n; i++)
		if (part->words[i] & ~word(whole, i))
			return false;
	return true;
}

void bitmap_or(struct bitmap *b, const struct bitmap *other)
{
	widen(b, other->n);
	for (uint32_t i = 0; i < other->n; i++)
		b->words[i] |= other->words[i];
}

void bitmap_and(struct bitmap *b, const struct bitmap *other)
{
	uint32_t n = MIN(b->n, other->n);

	for (uint32_t i = 0; i < n; i++)
		b->words[i] &= other->words[i];
	clear_from(b, n);
}

void bitmap_minus(struct bitmap *b, const struct bitmap *other)
{
	for (uint32_t i = 0, n = MIN(b->n, other->n); i < n; i++)
		b->words[i] &= ~other->words[i];
}

void bitmap_assign(struct bitmap *b, const struct bitmap *other)
{
	widen(b, other->n);
	if (other->n)
		memmove(b->words, other->words, other->n * sizeof *b->words);
	clear_from(b, other->n);
}

void bitmap_free(struct bitmap *b)
{
	free(b->words);
	*b = (struct bitmap){ 0 };
}
