/* core/accounts/attrs.h - everything that sacctmgr can show, set, select by or
 * dump: one row each.
 */
#pragma once

#include "core/accounts/books.h"

/* Which record an attribute belongs to. */
enum holder {
	IN_ASSOC = 1 << 0,
	IN_ACCOUNT = 1 << 1, /* the association that is the account itself */
	IN_USER = 1 << 2,
	IN_QOS = 1 << 3,
	IN_CLUSTER = 1 << 4,
};

/* One line of a listing. Any of its records may be NULL. */
struct subject {
	const struct books *books;
	const char *cluster;
	const struct assoc *assoc;
	const struct account_user *user;
	const struct qos *qos;
	bool own_only; /* leave out what is inherited */
};

struct attr {
	const char *names; /* its heading, and other spellings after commas */
	int width;
	uint8_t holders;
	const char *dumped; /* its name in a dump, which leaves out `usual` */
	/* It is a member, */
	const struct type *type;
	size_t offset;
	const char *usual;
	/* or a limit, or else it is kept by Slurm and not here. */
	bool is_limit;
	uint8_t kind;
	const char *resource;
	/* If it is not shown as it is set: */
	void (*show)(const struct subject *s, struct buf *out);
};

/* The first rows, which have a meaning of their own to those who use them. */
enum {
	A_ACCOUNT,
	A_USER,
	A_NAME,
	A_CLUSTER,
	A_PARTITION,
	A_PARENT,
	A_QOS,
	A_RAW_USAGE,
	A_ADMIN,
	A_DEFAULT_ACCOUNT,
	A_DEFAULT_WCKEY,
	A_WCKEYS,
	A_COORDINATED,
};

extern const struct attr attrs[]; /* ends with an empty row */

/* Takes any case, a plural, or the start of a name. */
const struct attr *attr_find(const char *typed, unsigned holders,
			     struct err *err);
/* Whether `typed` is one of the comma list's words, or else starts one. */
bool word_is(const char *typed, const char *words);
bool word_starts(const char *typed, const char *words);

void attr_show(const struct attr *attr, const struct subject *s,
	       struct buf *out);
/* As it would be set: the record's own value, in a dump's units. */
void attr_print_own(const struct attr *attr, const struct subject *s,
		    struct buf *out);
/* `record` is of the kind that holds it; `sign` is that of += or -=. */
int attr_set(const struct attr *attr, enum holder holder, void *record,
	     char sign, const char *text, struct err *err);
