/* mybalance: for each of a user's accounts, the hours granted, used and left.
 */
#include <math.h>
#include <unistd.h>

#include "core/os/user.h"
#include "exec/applets.h"
#include "exec/client/accounts/common.h"

struct options {
	struct table table;
	char *user, *resource;
};

#define AT(member) offsetof(struct options, member)

static const struct opt options[] = {
	TABLE_OPTIONS(struct options),
	{ "tres", 'T', &type_qos_name, AT(resource), "NAME",
	  "hours of this, such as gres/gpu; by default cpu, or billing where only that is granted" },
	{ "user", 'u', &type_text, AT(user), "NAME", "this user's accounts" },
	{ 0 },
};

/* In hours. */
struct balance {
	const struct assoc *holder; /* of the grant; NULL if there is none */
	double granted, used, promised, left;
};

static struct balance balance_of(const struct books_copy *copy,
				 const struct assoc *a, const char *resource)
{
	const struct limit *grant =
		limits_find(&a->limits, L_GrpTRESMins, resource);
	const struct figures *f =
		idmap_get(&copy->figures, a->id) ?: &(struct figures){ 0 };
	struct balance b = {
		.used = MAX(sums_get(&f->used, resource), 0) / 3600,
		.promised = MAX(sums_get(&f->promised, resource), 0) / 3600,
		.left = INFINITY
	};

	if (grant) {
		b.holder = a;
		b.granted = (double)grant->most / 60;
		b.left = MAX(b.granted - b.used - b.promised, 0);
	}
	return b;
}

/* Of the grants on the way to the root, the one with least left is what stops
 * the user's jobs. */
static struct balance tightest(const struct books_copy *copy,
			       const struct assoc *own, const char *resource)
{
	struct balance best =
		balance_of(copy, own->implicit ? own : own->parent, resource);

	for (const struct assoc *a = own; a; a = a->parent) {
		struct balance b = balance_of(copy, a, resource);

		if (b.left < best.left)
			best = b;
	}
	return best;
}

static void add_text(struct table *t, const char *text)
{
	buf_adds(&t->cell, text);
	table_end_cell(t);
}

static void add_hours(struct table *t, double hours)
{
	if (isinf(hours))
		buf_adds(&t->cell, "unlimited");
	else
		buf_printf(&t->cell, "%.1f", hours);
	table_end_cell(t);
}

static void print_account(struct options *o, const struct books_copy *copy,
			  const struct assoc *own)
{
	bool billed = !assoc_limit(own, L_GrpTRESMins, "cpu") &&
		      assoc_limit(own, L_GrpTRESMins, "billing");
	const char *resource = o->resource ?: billed ? "billing" : "cpu";
	struct balance b = tightest(copy, own, resource);
	struct table *t = &o->table;

	buf_adds(&t->cell, own->account);
	if (own->partition)
		buf_printf(&t->cell, "/%s", own->partition);
	table_end_cell(t);
	add_text(t, resource);
	add_hours(t, b.holder ? b.granted : INFINITY);
	add_hours(t, b.used);
	add_hours(t, balance_of(copy, own, resource).used);
	add_hours(t, b.promised);
	add_hours(t, b.left);
	add_text(t, !b.holder ? "" : b.holder->user ?: b.holder->account);
}

int mybalance_main(char **args)
{
	static const char *const headings[] = { "Hours of",  "Granted", "Used",
						"By me",     "Running", "Left",
						"Granted to" };
	struct books_query query = { .figures = true };
	struct options o = { 0 };
	struct rpc rpc = { 0 };
	struct vec all = { 0 };
	struct books_copy copy;

	command_parse_options(options, &o, args, "[OPTION...]");
	strs_give(&query.users, o.user ?: user_name(getuid()));
	copy = copy_fetch(&rpc, query);
	table_add_column(&o.table, "Account", -20);
	for (size_t i = 0; i < LEN(headings); i++)
		table_add_column(&o.table, headings[i], 11);
	table_print_header(&o.table);
	assoc_list_tree(copy.books->root, &all);
	EACH (const struct assoc, a, &all)
		if (a->user && idmap_get(&copy.figures, a->id))
			print_account(&o, &copy, a);
	table_finish(&o.table);
	if (!books_memberships(copy.books, query.users.v[0])->n)
		hint("%s is in no account, and has run no jobs",
		     query.users.v[0]);
	else if (copy.conf.decay_half_life)
		hint("usage here fades by half every %.1f days (PriorityDecayHalfLife)",
		     copy.conf.decay_half_life / 1440.0);
	return 0;
}
