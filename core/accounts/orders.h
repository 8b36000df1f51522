/* core/accounts/orders.h - sacctmgr's language: reading an order, finding what
 * it is about, and carrying it out.
 */
#pragma once

#include "core/accounts/attrs.h"
#include "core/model/books_messages.h"

/* orders.c */

/* Reads "user alice where account=x set maxjobs=2" for the order's verb. A word
 * without "=" that `is_flag`, which may be NULL, accepts is not a name. */
int order_parse(struct books_order *order, char *const *words,
		bool (*is_flag)(const char *word, void *arg), void *arg,
		struct err *err);
/* Adds KEY=VALUE, or its kin; false if it is neither. */
bool terms_add(struct vec *terms, const char *word);
/* The records whose attributes the entity's orders may name. */
unsigned entity_holders(enum books_entity entity);
/* The term that names this row of attrs; the last, if several do. */
const struct term *terms_find(const struct vec *terms, unsigned holders,
			      size_t row);

enum selection {
	WITH_MEMBERS = 1 << 0, /* an account's users too */
	WITH_SUBACCOUNTS = 1 << 1, /* account=NAME is also all beneath it */
};

/* Adds the associations that meet the order's names and conditions, parents
 * first: for an account only itself, and for a user each of theirs. */
int select_assocs(const struct books *b, const char *cluster,
		  const struct books_order *order, unsigned how,
		  struct vec *found, struct err *err);
/* In the order of their making. */
int select_qos(const struct books *b, const char *cluster,
	       const struct books_order *order, struct vec *found,
	       struct err *err);

/* change.c */

/* Who is giving orders. Anyone may have a coordinator's powers. */
struct editor {
	const char *user; /* NULL if they have none */
	enum admin_level level;
};

/* Carries out all of the orders, or none, and says what that changed. */
int books_change(struct books *b, const struct books_change *change,
		 const struct editor *who, struct books_report *report,
		 struct err *err);

/* dump.c: Slurm's flat file */

void dump_write(struct buf *out, const struct books *b, const char *cluster);
/* Adds a struct books_order for each thing that the text describes. */
int dump_read(const char *text, struct vec *orders, struct err *err);

/* qos_table.c: the same from `sacctmgr -P show qos`. A value that cannot be set
 * here is named in `left_out`. */
int qos_table_read(const char *text, struct vec *orders, struct strs *left_out,
		   struct err *err);
