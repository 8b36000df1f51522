/* core/model/constraint.h - expressions over node features.
 *
 *	a&b  a,b  a|b	read from left to right, unless (parentheses) group them
 *	a*2		at least two of the job's nodes
 *	[a|b]		all nodes have a, or all have b
 *	[a*1&b*2]	so many of each, and no other nodes
 */
#pragma once

#include "core/model/site.h"

enum { CONSTRAINT_MAX_DEPTH = 16, CONSTRAINT_MAX_GROUPS = 256 };

struct node_group {
	struct bitmap nodes;
	uint32_t count;
};

struct constraint {
	bool given;
	struct bitmap nodes; /* all that a job might use */
	struct vec alike; /* groups, of which one must hold all of its nodes */
	struct vec counted; /* groups, of each of which it needs `count` */
};

/* Accepts NULL. constraint_free() is due either way. */
int constraint_parse(struct constraint *c, const struct site *site,
		     const char *text, struct err *err);
void constraint_free(struct constraint *c);
