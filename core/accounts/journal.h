/* core/accounts/journal.h - changes to the books that can be taken back.
 *
 * They are made in place and noted here, so that a change costs by what it
 * touches, and not by the size of the books.
 */
#pragma once

#include "core/accounts/attrs.h"

enum deed { CREATED, CHANGED, REMOVED, USAGE_RESET };

struct journal_line {
	enum deed deed;
	enum holder holder; /* IN_ASSOC, IN_USER or IN_QOS */
	void *record;
	void *before; /* a copy, if it was CHANGED */
	uint32_t source; /* the line of the dump that did it */
};

struct journal {
	struct books *books;
	struct vec lines;
	uint32_t source;
	uint32_t last_assoc_id, last_qos_id;
};

struct journal journal_open(struct books *b);
/* Each returns the record that is now in the books, a copy with its own id. */
NONNULL void *journal_create(struct journal *jn, enum holder holder,
			     const void *record);
/* Call before changing a record's members. */
void journal_change(struct journal *jn, enum holder holder, void *record);
void journal_move(struct journal *jn, struct assoc *a,
		  const struct assoc *parent);
/* An association must have no children or jobs. Its ancestors keep its usage.
 */
void journal_remove(struct journal *jn, enum holder holder, void *record);
void journal_reset_usage(struct journal *jn, enum holder holder, void *record);
bool journal_still_has(const struct journal *jn,
		       const struct journal_line *line);

/* One of these closes the journal. */
void journal_commit(struct journal *jn);
void journal_undo(struct journal *jn);

/* rules.c: refuses changes that leave the books at odds with themselves, and,
 * if `bounded`, ones that give an association more than its parent has. */
int journal_check(const struct journal *jn, bool bounded, struct err *err);
