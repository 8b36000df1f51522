/* core/text/ranges.h - sets of indices such as 1-9:2,20, at a cost that follows
 * the text and not the count.
 *
 * A set is a u32s of (first, last, step) triples that rise and do not overlap,
 * where last is a member.
 */
#pragma once

#include "core/base/bitmap.h"
#include "core/base/buf.h"
#include "core/base/err.h"
#include "core/base/vec.h"

enum { RANGES_MAX_INDEX = 4000000 };

/* Fills an empty set, which stays empty on failure. */
int ranges_parse(const char *text, struct u32s *set, struct err *err);
/* 1-3,7; a range with a step is spelled out: 1,3,5. Stops with "..." after
 * about `max` bytes, if that is not zero. */
void ranges_print(struct buf *out, const struct u32s *set, size_t max);
uint32_t ranges_count(const struct u32s *set);
/* The least member that is `from` or more; -1 if there is none. */
int64_t ranges_next(const struct u32s *set, uint32_t from);
bool ranges_has(const struct u32s *set, uint32_t index);
/* Adds an index that is above all members. */
void ranges_append(struct u32s *set, uint32_t index);
/* Moves the members that are also in `wanted` to the empty set `taken`. */
void ranges_take(struct u32s *set, const struct u32s *wanted,
		 struct u32s *taken);
uint32_t ranges_shift(struct u32s *set); /* removes the least member */

#define RANGES_EACH(i, set) \
	for (int64_t i = ranges_next(set, 0); i >= 0; \
	     i = ranges_next(set, i + 1))

/* 0-3,8 */
void bitmap_print(struct buf *out, const struct bitmap *bits);
/* 4(x2),1 */
void counts_print(struct buf *out, const struct u32s *counts);
