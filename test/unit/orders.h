/* Giving the rig a line of sacctmgr's. */
#pragma once

#include "core/accounts/orders.h"
#include "test/unit/rig.h"

/* False if it was refused. Without `commit` it is only tried. */
static inline bool rig_order(struct rig *r, struct caller who,
			     enum books_verb verb, const char *line,
			     bool commit)
{
	struct books_order order = { verb };
	struct books_change change = { .commit = commit };
	struct strs words = { 0 };
	struct err err;
	bool done;

	if (words_split(line, &words, &err) < 0 ||
	    order_parse(&order, words.v, NULL, NULL, &err) < 0)
		fail_msg("%s", err.msg);
	vec_add(&change.orders, &order);
	done = rig_call(r, &who, MSG_CHANGE_BOOKS, &change);
	vec_free(&change.orders);
	wire_clear(books_order_schema, &order);
	strs_free(&words);
	return done;
}
