/* What must hold of the books once a change is complete. Checking only then
 * lets a dump name a QOS or an account before it defines it.
 */
#include "core/accounts/journal.h"

static int check_tree(const struct assoc *a, uint32_t depth, struct err *err)
{
	if (depth > TREE_DEPTH_MAX)
		return err_set(err, "accounts can be nested at most %d deep",
			       TREE_DEPTH_MAX);
	if (a->default_qos && !assoc_has_qos(a, a->default_qos))
		return err_set(
			err,
			"%s %s would have the default QOS %s without being allowed to use it; add it with qos+=%s",
			a->user ? "user" : "account", a->user ?: a->account,
			a->default_qos, a->default_qos);
	EACH (const struct assoc, child, &a->children)
		if (check_tree(child, depth + 1, err) < 0)
			return -1;
	return 0;
}

static int check_qos_names(const struct books *b, const struct strs *names,
			   struct err *err)
{
	EACH (const char, entry, names) {
		const char *name = entry + (*entry == '+' || *entry == '-');

		if (!books_qos(b, name))
			return err_set(err, "there is no QOS %s", name);
	}
	return 0;
}

static int check_assoc(const struct books *b, const struct assoc *a,
		       struct err *err)
{
	uint32_t depth = 0;

	for (const struct assoc *up = a->parent; up; up = up->parent)
		depth++;
	return check_qos_names(b, &a->qos, err) < 0 ? -1
						    : check_tree(a, depth, err);
}

/* What an operator gave it before may stay. */
static int check_bounds(const struct assoc *a, const struct assoc *before,
			struct err *err)
{
	if (before && before->parent_id != a->parent_id)
		before = NULL;
	EACH (const struct limit, limit, &a->limits) {
		const struct limit *bound =
			assoc_limit(a->parent, limit->kind, limit->resource);
		const struct limit *old =
			before ? limits_find(&before->limits, limit->kind,
					     limit->resource)
			       : NULL;

		if (bound && limit->most > bound->most &&
		    !(old && limit->most <= old->most))
			return err_code(
				err, E_ACCESS_DENIED,
				"a coordinator may not set %s above that of account %s",
				limit_rules[limit->kind].name,
				a->parent->account);
	}
	EACH (const char, entry, &a->qos)
		if (*entry != '-' &&
		    !assoc_has_qos(a->parent, entry + (*entry == '+')) &&
		    !(before && strs_has(&before->qos, entry)))
			return err_code(
				err, E_ACCESS_DENIED,
				"a coordinator may give only a QOS that account %s has",
				a->parent->account);
	return 0;
}

static int check_user(const struct books *b, const struct account_user *user,
		      struct err *err)
{
	EACH (const struct assoc, a, books_memberships(b, user->name))
		if (!a->implicit && str_eq(a->account, user->default_account))
			return 0;
	return err_set(
		err,
		"user %s would not be in their default account, %s; first change that, or delete the user",
		user->name, user->default_account ?: "(none)");
}

/* Whether the QOS preempts the target, at any remove. */
static bool reaches(const struct books *b, const struct qos *qos,
		    const struct qos *target, struct u32s *seen)
{
	if (!qos || u32s_has(seen, qos->id))
		return false;
	u32s_add(seen, qos->id);
	EACH (const char, name, &qos->preempt)
		if (str_eq(name, target->name) ||
		    reaches(b, books_qos(b, name), target, seen))
			return true;
	return false;
}

static int check_qos(const struct books *b, const struct qos *qos,
		     struct err *err)
{
	struct u32s seen = { 0 };
	bool loops = reaches(b, qos, qos, &seen);

	u32s_free(&seen);
	if (loops)
		return err_set(err,
			       "QOS %s would preempt a QOS that preempts it",
			       qos->name);
	return check_qos_names(b, &qos->preempt, err);
}

static int check_line(const struct journal *jn, const struct journal_line *line,
		      bool bounded, struct err *err)
{
	const struct books *b = jn->books;

	if (line->deed == USAGE_RESET || !journal_still_has(jn, line))
		return 0;
	if (line->holder == IN_QOS)
		return check_qos(b, line->record, err);
	if (line->holder == IN_USER)
		return check_user(b, line->record, err);
	if (check_assoc(b, line->record, err) < 0)
		return -1;
	return bounded ? check_bounds(line->record, line->before, err) : 0;
}

int journal_check(const struct journal *jn, bool bounded, struct err *err)
{
	EACH (const struct journal_line, line, &jn->lines)
		if (check_line(jn, line, bounded, err) < 0)
			return line->source
				       ? err_wrap(err, "line %u", line->source)
				       : -1;
	return 0;
}
