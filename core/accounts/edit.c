/* Who may change what, and setting an order's terms on a record. */
#include "core/accounts/edit.h"

#include <stdarg.h>
#include <stdio.h>

enum { NAME_MAX_BYTES = 128, VALUE_MAX_BYTES = 16384 };

static PRINTF(2) void warn(struct edit *s, const char *format, ...)
{
	char line[256];
	va_list args;

	va_start(args, format);
	vsnprintf(line, sizeof line, format, args);
	va_end(args);
	if (!strs_has(&s->report->warnings, line))
		strs_add(&s->report->warnings, line);
}

int edit_need_level(struct edit *s, enum admin_level level, const char *what)
{
	if (s->who->level >= level)
		return 0;
	return err_code(s->err, E_ACCESS_DENIED, "only %s may %s",
			level == LEVEL_ADMIN ? "an administrator"
					     : "an operator",
			what);
}

int edit_need_say_in(struct edit *s, const struct assoc *account)
{
	if (!account)
		return edit_need_level(s, LEVEL_OPERATOR,
				       "change the root account");
	if (s->who->level >= LEVEL_OPERATOR ||
	    assoc_is_coordinated_by(account, s->who->user))
		return 0;
	return err_code(
		s->err, E_ACCESS_DENIED,
		"only an operator or a coordinator of account %s may change what is in it",
		account->account);
}

static bool is_plain(const char *text, const char *also_barred)
{
	for (const char *p = text; *p; p++)
		if ((unsigned char)*p < ' ' || *p == 0x7f ||
		    strchr(also_barred, *p))
			return false;
	return true;
}

int edit_check_name(struct edit *s, const char *name)
{
	if (*name && !strchr("+-", *name) && strlen(name) <= NAME_MAX_BYTES &&
	    is_plain(name, " ,|'\"=:"))
		return 0;
	return err_set(
		s->err,
		"\"%.40s\" cannot be a name: it may have up to %d bytes, no blank and none of , | ' \" = : and may not start with + or -",
		name, NAME_MAX_BYTES);
}

struct assoc *edit_find_account(struct edit *s, const char *name)
{
	char *lower = xstrdup(name ?: "");
	struct assoc *a;

	str_lower(lower);
	a = books_account(s->books, lower);
	if (!a)
		err_set(s->err, "there is no account %s; add it first", lower);
	free(lower);
	return a;
}

/* The value that the order's terms give to a row of attrs, or NULL. */
const char *edit_given(const struct edit *s, const struct vec *terms,
		       size_t row)
{
	const struct term *term =
		terms_find(terms, entity_holders(s->order->entity), row);

	return term ? term->value ?: "" : NULL;
}

static int move_account(struct edit *s, struct assoc *a, const char *name)
{
	struct assoc *parent = edit_find_account(s, name);

	if (!parent || parent == a->parent)
		return parent ? 0 : -1;
	if (a->user)
		return err_set(
			s->err,
			"a user has no parent; add them to the other account");
	if (assoc_within(parent, a->account))
		return err_set(s->err, "account %s cannot go beneath itself",
			       a->account);
	if (edit_need_say_in(s, parent) < 0)
		return -1;
	journal_move(&s->journal, a, parent);
	return 0;
}

static int reset_usage(struct edit *s, enum holder holder, void *record,
		       const char *value)
{
	if (!str_eq(value, "0"))
		return err_set(s->err, "RawUsage can only be set to 0");
	if (edit_need_level(s, LEVEL_OPERATOR, "reset usage") < 0)
		return -1;
	journal_reset_usage(&s->journal, holder, record);
	return 0;
}

/* Those who may add a user to an account may also give a new one defaults. */
int edit_set_on_user(struct edit *s, struct account_user *user,
		     const struct attr *attr, const struct term *term)
{
	bool is_default = attr == &attrs[A_DEFAULT_ACCOUNT] ||
			  attr == &attrs[A_DEFAULT_WCKEY];
	bool is_own =
		str_eq(user->name, s->who->user) || !user->default_account;
	enum admin_level before = user->admin_level;
	bool joins = attr == &attrs[A_WCKEYS] && s->order->verb == BOOKS_ADD;

	if (!(is_default && is_own) &&
	    edit_need_level(s, LEVEL_OPERATOR, "change that for a user") < 0)
		return -1;
	journal_change(&s->journal, IN_USER, user);
	if (attr_set(attr, IN_USER, user, (char)(joins ? '+' : term->sign),
		     term->value ?: "", s->err) < 0)
		return -1;
	if (attr == &attrs[A_DEFAULT_WCKEY] && user->default_wckey &&
	    !strs_has(&user->wckeys, user->default_wckey)) {
		if (edit_need_level(s, LEVEL_OPERATOR,
				    "give a user a new wckey") < 0)
			return -1;
		strs_add(&user->wckeys, user->default_wckey);
	}
	if (before == user->admin_level)
		return 0;
	return edit_need_level(s, MAX(before, user->admin_level),
			       "make or unmake one");
}

static int set_on(struct edit *s, enum holder holder, void *record,
		  const struct attr *attr, const struct term *term)
{
	const char *value = term->value ?: "";

	if (holder == IN_ASSOC &&
	    edit_need_say_in(s, ((struct assoc *)record)->parent) < 0)
		return -1;
	if (attr == &attrs[A_PARENT])
		return move_account(s, record, value);
	if (attr == &attrs[A_RAW_USAGE])
		return reset_usage(s, holder, record, value);
	if (attr->is_limit && attr->kind != L_Priority &&
	    !limits_apply(s->books))
		warn(s,
		     "limits have no effect until slurm.conf has AccountingStorageEnforce=limits");
	if (attr->type == &type_qos_flags && term->sign != '-' &&
	    (list_has(value, "PartitionMaxNodes") ||
	     list_has(value, "PartitionMinNodes")))
		warn(s,
		     "the flags PartitionMaxNodes and PartitionMinNodes have no effect");
	journal_change(&s->journal, holder, record);
	return attr_set(attr, holder, record, (char)term->sign, value, s->err);
}

/* 1 if the term is to be set, and 0 if it only says which records are meant or
 * has no effect. */
static int check_term(struct edit *s, const struct attr *attr,
		      const struct term *term)
{
	const char *value = term->value ?: "";
	bool identifies = attr <= &attrs[A_PARTITION];

	if (strlen(value) > VALUE_MAX_BYTES || !is_plain(value, ""))
		return err_set(
			s->err,
			"a value may have up to %d bytes, and no control characters",
			VALUE_MAX_BYTES);
	if (attr == &attrs[A_CLUSTER] && !list_has(value, s->cluster))
		return err_set(
			s->err,
			"this cluster is %s, and keeps only its own books",
			s->cluster);
	if (identifies && s->order->verb != BOOKS_MODIFY)
		return 0;
	if (attr->type || attr->is_limit || attr == &attrs[A_PARENT] ||
	    attr == &attrs[A_RAW_USAGE])
		return 1;
	if (attr->show)
		return err_set(s->err, "it cannot be set");
	warn(s, "%s is not supported, and was left out", term->key);
	return 0;
}

/* Sets those of the order's terms that this kind of record holds. */
int edit_apply(struct edit *s, enum holder holder, void *record)
{
	EACH (const struct term, term, &s->order->set) {
		const struct attr *attr =
			attr_find(term->key ?: "",
				  entity_holders(s->order->entity), s->err);
		int rc = attr ? check_term(s, attr, term) : -1;

		if (rc > 0 && (holder == IN_USER) == (attr->holders == IN_USER))
			rc = holder == IN_USER
				     ? edit_set_on_user(s, record, attr, term)
				     : set_on(s, holder, record, attr, term);
		if (rc < 0)
			return attr ? err_wrap(s->err, "%s", term->key) : -1;
	}
	return 0;
}
