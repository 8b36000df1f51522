/* core/model/rollup.h - totals of usage, merged by what they are of. Zero is
 * empty.
 */
#pragma once

#include "core/base/map.h"
#include "core/model/books_messages.h"

struct rollup {
	struct map rows; /* struct total, by its key */
	struct buf key;
};

/* Appends what tells the total from others: all but its amounts. */
void total_key(struct buf *out, const struct total *total);
void total_add(struct total *sum, const struct total *part);
/* The part of the stint that lies in [from, to). It borrows the names, and its
 * `seconds` need wire_clear(). */
struct total stint_total(const struct stint *stint, int64_t from, int64_t to);

/* Adds the total, if the query may see it, without what that does not ask. */
void rollup_add(struct rollup *t, const struct totals_query *query,
		const struct total *total);
void rollup_add_stint(struct rollup *t, const struct totals_query *query,
		      const struct stint *stint);
/* Hands over the rows, and leaves it empty. */
struct totals rollup_take(struct rollup *t);
