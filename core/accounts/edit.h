/* core/accounts/edit.h - one change to the books, while it is being made. What
 * fails here leaves its reason in `err`. */
#pragma once

#include "core/accounts/journal.h"
#include "core/accounts/orders.h"

struct edit {
	struct books *books;
	struct journal journal;
	const struct editor *who;
	const char *cluster;
	const struct books_order *order;
	struct books_report *report;
	struct err *err;
};

int edit_need_level(struct edit *s, enum admin_level level, const char *what);
int edit_need_say_in(struct edit *s, const struct assoc *account);
int edit_check_name(struct edit *s, const char *name);
struct assoc *edit_find_account(struct edit *s, const char *name);
const char *edit_given(const struct edit *s, const struct vec *terms,
		       size_t row);
int edit_set_on_user(struct edit *s, struct account_user *user,
		     const struct attr *attr, const struct term *term);
int edit_apply(struct edit *s, enum holder holder, void *record);
