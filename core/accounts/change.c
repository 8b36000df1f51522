/* Carrying out sacctmgr's orders, for those who may give them. */
#include <stdarg.h>
#include <stdio.h>

#include "core/accounts/attr_types.h"
#include "core/accounts/journal.h"
#include "core/accounts/orders.h"

enum { NAME_MAX_BYTES = 128, VALUE_MAX_BYTES = 16384, CHANGES_LISTED = 1000 };

struct session {
	struct books *books;
	struct journal journal;
	const struct editor *who;
	const char *cluster;
	const struct books_order *order;
	struct books_report *report;
	struct err *err;
};

static PRINTF(2) void warn(struct session *s, const char *format, ...)
{
	char line[256];
	va_list args;

	va_start(args, format);
	vsnprintf(line, sizeof line, format, args);
	va_end(args);
	if (!strs_has(&s->report->warnings, line))
		strs_add(&s->report->warnings, line);
}

static int need_level(struct session *s, enum admin_level level,
		      const char *what)
{
	if (s->who->level >= level)
		return 0;
	return err_code(s->err, E_ACCESS_DENIED, "only %s may %s",
			level == LEVEL_ADMIN ? "an administrator"
					     : "an operator",
			what);
}

static int need_say_in(struct session *s, const struct assoc *account)
{
	if (!account)
		return need_level(s, LEVEL_OPERATOR, "change the root account");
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

static int check_name(struct session *s, const char *name)
{
	if (*name && !strchr("+-", *name) && strlen(name) <= NAME_MAX_BYTES &&
	    is_plain(name, " ,|'\"=:"))
		return 0;
	return err_set(
		s->err,
		"\"%.40s\" cannot be a name: it may have up to %d bytes, no blank and none of , | ' \" = : and may not start with + or -",
		name, NAME_MAX_BYTES);
}

static struct assoc *find_account(struct session *s, const char *name)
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
static const char *given(const struct session *s, const struct vec *terms,
			 size_t row)
{
	const struct term *term =
		terms_find(terms, entity_holders(s->order->entity), row);

	return term ? term->value ?: "" : NULL;
}

static int move_account(struct session *s, struct assoc *a, const char *name)
{
	struct assoc *parent = find_account(s, name);

	if (!parent || parent == a->parent)
		return parent ? 0 : -1;
	if (a->user)
		return err_set(
			s->err,
			"a user has no parent; add them to the other account");
	if (assoc_within(parent, a->account))
		return err_set(s->err, "account %s cannot go beneath itself",
			       a->account);
	if (need_say_in(s, parent) < 0)
		return -1;
	journal_move(&s->journal, a, parent);
	return 0;
}

static int reset_usage(struct session *s, enum holder holder, void *record,
		       const char *value)
{
	if (!str_eq(value, "0"))
		return err_set(s->err, "RawUsage can only be set to 0");
	if (need_level(s, LEVEL_OPERATOR, "reset usage") < 0)
		return -1;
	journal_reset_usage(&s->journal, holder, record);
	return 0;
}

/* Those who may add a user to an account may also give a new one defaults. */
static int set_on_user(struct session *s, struct account_user *user,
		       const struct attr *attr, const struct term *term)
{
	bool is_default = attr == &attrs[A_DEFAULT_ACCOUNT] ||
			  attr == &attrs[A_DEFAULT_WCKEY];
	bool is_own =
		str_eq(user->name, s->who->user) || !user->default_account;
	enum admin_level before = user->admin_level;
	bool joins = attr == &attrs[A_WCKEYS] && s->order->verb == BOOKS_ADD;

	if (!(is_default && is_own) &&
	    need_level(s, LEVEL_OPERATOR, "change that for a user") < 0)
		return -1;
	journal_change(&s->journal, IN_USER, user);
	if (attr_set(attr, IN_USER, user, (char)(joins ? '+' : term->sign),
		     term->value ?: "", s->err) < 0)
		return -1;
	if (attr == &attrs[A_DEFAULT_WCKEY] && user->default_wckey &&
	    !strs_has(&user->wckeys, user->default_wckey)) {
		if (need_level(s, LEVEL_OPERATOR, "give a user a new wckey") <
		    0)
			return -1;
		strs_add(&user->wckeys, user->default_wckey);
	}
	if (before == user->admin_level)
		return 0;
	return need_level(s, MAX(before, user->admin_level),
			  "make or unmake one");
}

static int set_on(struct session *s, enum holder holder, void *record,
		  const struct attr *attr, const struct term *term)
{
	const char *value = term->value ?: "";

	if (holder == IN_ASSOC &&
	    need_say_in(s, ((struct assoc *)record)->parent) < 0)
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
static int check_term(struct session *s, const struct attr *attr,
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
static int apply(struct session *s, enum holder holder, void *record)
{
	EACH (const struct term, term, &s->order->set) {
		const struct attr *attr =
			attr_find(term->key ?: "",
				  entity_holders(s->order->entity), s->err);
		int rc = attr ? check_term(s, attr, term) : -1;

		if (rc > 0 && (holder == IN_USER) == (attr->holders == IN_USER))
			rc = holder == IN_USER
				     ? set_on_user(s, record, attr, term)
				     : set_on(s, holder, record, attr, term);
		if (rc < 0)
			return attr ? err_wrap(s->err, "%s", term->key) : -1;
	}
	return 0;
}

/* Adding what is there already leaves it alone; a dump's line changes it. */
static int apply_if_put(struct session *s, enum holder holder, void *record)
{
	return s->order->verb == BOOKS_PUT ? apply(s, holder, record) : 0;
}

static int add_account(struct session *s, const char *name)
{
	struct assoc *a = books_account(s->books, name), *parent;
	char *own = (char *)name;

	if (a)
		return apply_if_put(s, IN_ASSOC, a);
	parent = find_account(s, given(s, &s->order->set, A_PARENT)
					 ?: ROOT_ACCOUNT);
	if (!parent || need_say_in(s, parent) < 0)
		return -1;
	a = journal_create(
		&s->journal, IN_ASSOC,
		&(struct assoc){ .parent_id = parent->id,
				 .account = own,
				 .shares = 1,
				 .description = own,
				 .organization = parent->parent
							 ? parent->account
							 : own });
	return apply(s, IN_ASSOC, a);
}

static int add_qos(struct session *s, const char *name)
{
	struct qos *qos = books_qos(s->books, name);

	if (need_level(s, LEVEL_OPERATOR, "add a QOS") < 0)
		return -1;
	if (qos)
		return apply_if_put(s, IN_QOS, qos);
	qos = journal_create(&s->journal, IN_QOS,
			     &(struct qos){ (char *)name,
					    .description = (char *)name,
					    .usage_factor = 1 });
	return apply(s, IN_QOS, qos);
}

static int add_member(struct session *s, const struct assoc *account,
		      const char *user, const char *partition)
{
	struct assoc *a =
		books_assoc(s->books, account->account, user, partition);

	if (need_say_in(s, account) < 0 ||
	    (partition && check_name(s, partition) < 0))
		return -1;
	if (a)
		return apply_if_put(s, IN_ASSOC, a);
	a = journal_create(&s->journal, IN_ASSOC,
			   &(struct assoc){ .parent_id = account->id,
					    .account = account->account,
					    .user = (char *)user,
					    .partition = (char *)partition,
					    .shares = 1 });
	return apply(s, IN_ASSOC, a);
}

static int join_accounts(struct session *s, const char *user,
			 const struct strs *accounts)
{
	struct strs partitions = { 0 };
	int rc = 0;

	strs_split(&partitions, given(s, &s->order->set, A_PARTITION), ",");
	for (uint32_t i = 0; rc == 0 && i < accounts->n; i++) {
		const struct assoc *account = find_account(s, accounts->v[i]);

		rc = account ? 0 : -1;
		for (uint32_t k = 0; rc == 0 && k < MAX(partitions.n, 1); k++)
			rc = add_member(s, account, user,
					partitions.n ? partitions.v[k] : NULL);
	}
	strs_free(&partitions);
	return rc;
}

static int add_user_to(struct session *s, const char *name,
		       const struct strs *accounts)
{
	struct account_user *user = books_user(s->books, name);
	struct assoc *implicit = books_implicit(s->books, name);

	if (!user && !accounts->n)
		return err_set(
			s->err,
			"say which account user %s joins, with account=NAME",
			name);
	if (join_accounts(s, name, accounts) < 0)
		return -1;
	if (implicit && !implicit->ledger.submitted)
		journal_remove(&s->journal, IN_ASSOC, implicit);
	user = user
		       ?: journal_create(
				  &s->journal, IN_USER,
				  &(struct account_user){ (char *)name });
	if (apply(s, IN_USER, user) < 0)
		return -1;
	if (!user->default_account && accounts->n)
		user->default_account =
			xstrdup(find_account(s, accounts->v[0])->account);
	return 0;
}

static int add_user(struct session *s, const char *name)
{
	const struct vec *set = &s->order->set;
	struct strs accounts = { 0 };
	int rc;

	strs_split(&accounts,
		   given(s, set, A_ACCOUNT) ?: given(s, set, A_DEFAULT_ACCOUNT),
		   ",");
	rc = add_user_to(s, name, &accounts);
	strs_free(&accounts);
	return rc;
}

static void set_coordinator(struct session *s, struct assoc *account,
			    const char *user, bool is)
{
	if (strs_has(&account->coordinators, user) == is)
		return;
	journal_change(&s->journal, IN_ASSOC, account);
	if (is)
		strs_add(&account->coordinators, user);
	else
		names_strike(&account->coordinators, user);
}

static void dismiss_everywhere(struct session *s, const char *user)
{
	struct vec all = { 0 };

	map_values(&s->books->accounts, &all);
	EACH (struct assoc, account, &all)
		set_coordinator(s, account, user, false);
	vec_free(&all);
}

static int change_coordinator(struct session *s, const char *user)
{
	bool adds = s->order->verb != BOOKS_DELETE;
	struct strs accounts = { 0 };
	int rc = 0;

	if (!books_user(s->books, user))
		return err_set(s->err, "there is no user %s; add them first",
			       user);
	strs_split(
		&accounts,
		given(s, adds ? &s->order->set : &s->order->where, A_ACCOUNT),
		",");
	if (!accounts.n)
		rc = err_set(s->err, "say of which account, with account=NAME");
	for (uint32_t i = 0; rc == 0 && i < accounts.n; i++) {
		struct assoc *account = find_account(s, accounts.v[i]);

		rc = account ? need_say_in(s, account) : -1;
		if (rc == 0)
			set_coordinator(s, account, user, adds);
	}
	strs_free(&accounts);
	return rc;
}

/* The cluster is always there, so this only sets what its root has. */
static int add_cluster(struct session *s, const char *name)
{
	if (!str_ieq(name, s->cluster))
		return err_set(
			s->err,
			"this cluster is %s (ClusterName), and keeps only its own books",
			s->cluster);
	if (need_level(s, LEVEL_OPERATOR, "change the cluster") < 0)
		return -1;
	journal_change(&s->journal, IN_ASSOC, s->books->root);
	return apply(s, IN_ASSOC, s->books->root);
}

static int modify_assoc(struct session *s, void *record)
{
	struct assoc *a = record;

	if (apply(s, IN_ASSOC, a) < 0)
		return -1;
	return a->user ? apply(s, IN_USER, books_user(s->books, a->user)) : 0;
}

static int modify_qos(struct session *s, void *qos)
{
	return need_level(s, LEVEL_OPERATOR, "change a QOS") < 0
		       ? -1
		       : apply(s, IN_QOS, qos);
}

static void remove_tree(struct session *s, struct assoc *a)
{
	while (a->children.n)
		remove_tree(s, a->children.v[a->children.n - 1]);
	if (a->user)
		journal_change(&s->journal, IN_USER,
			       books_user(s->books, a->user));
	journal_remove(&s->journal, IN_ASSOC, a);
}

static int delete_assoc(struct session *s, void *record)
{
	struct assoc *a = record;

	if (idmap_get(&s->books->assocs, a->id) != a)
		return 0; /* it went with its parent */
	if (a->id <= ROOT_ASSOC_ID + 1)
		return err_set(
			s->err,
			"the root account and its user root cannot be deleted");
	if (need_say_in(s, a->parent) < 0)
		return -1;
	if (a->ledger.submitted)
		return err_set(
			s->err,
			"%s %s still has jobs, which must end first: squeue -A %s",
			a->user ? "user" : "account", a->user ?: a->account,
			a->account);
	remove_tree(s, a);
	return 0;
}

/* A user goes with the last of their associations. */
static int delete_user(struct session *s, void *record)
{
	struct account_user *user =
		books_user(s->books, ((struct assoc *)record)->user);
	const char *wckeys = given(s, &s->order->where, A_WCKEYS);

	if (wckeys)
		return set_on_user(s, user, &attrs[A_WCKEYS],
				   &(struct term){ NULL, '-', (char *)wckeys });
	if (delete_assoc(s, record) < 0)
		return -1;
	EACH (const struct assoc, left, books_memberships(s->books, user->name))
		if (!left->implicit)
			return 0;
	if (need_level(s, user->admin_level, "delete one") < 0)
		return -1;
	dismiss_everywhere(s, user->name);
	journal_remove(&s->journal, IN_USER, user);
	return 0;
}

static void strike_qos(struct session *s, enum holder holder, void *record,
		       struct strs *names, const char *name)
{
	EACH (const char, entry, names) {
		if (str_eq(entry + (*entry == '+' || *entry == '-'), name)) {
			journal_change(&s->journal, holder, record);
			names_strike(names, name);
			return;
		}
	}
}

static int delete_qos(struct session *s, void *record)
{
	struct qos *qos = record;
	struct vec all = { 0 };

	if (need_level(s, LEVEL_OPERATOR, "delete a QOS") < 0)
		return -1;
	if (str_eq(qos->name, DEFAULT_QOS))
		return err_set(
			s->err,
			"QOS " DEFAULT_QOS
			" cannot be deleted; take it out of the lists instead");
	if (qos->ledger.submitted)
		return err_set(s->err,
			       "QOS %s still has jobs, which must end first",
			       qos->name);
	IDMAP_EACH (struct assoc, a, &s->books->assocs) {
		if (str_eq(a->default_qos, qos->name))
			return err_set(
				s->err,
				"QOS %s is the default of %s; change that first",
				qos->name, a->user ?: a->account);
		strike_qos(s, IN_ASSOC, a, &a->qos, qos->name);
	}
	map_values(&s->books->qos, &all);
	EACH (struct qos, other, &all)
		strike_qos(s, IN_QOS, other, &other->preempt, qos->name);
	vec_free(&all);
	journal_remove(&s->journal, IN_QOS, qos);
	return 0;
}

typedef int by_name_fn(struct session *s, const char *name);
typedef int by_record_fn(struct session *s, void *record);

static int each_name(struct session *s, by_name_fn *act)
{
	if (!s->order->names.n)
		return err_set(s->err, "give a name");
	EACH (const char, name, &s->order->names)
		if (check_name(s, name) < 0 || act(s, name) < 0)
			return -1;
	return 0;
}

static int each_record(struct session *s, by_record_fn *act)
{
	const struct books_order *order = s->order;
	struct vec found = { 0 };
	int rc;

	if (!order->names.n && !order->where.n && order->entity != OF_CLUSTER)
		return err_set(
			s->err,
			"say which: by name, or for all of them with cluster=%s",
			s->cluster);
	if (order->verb == BOOKS_MODIFY && !order->set.n)
		return err_set(s->err,
			       "say what to change, with set KEY=VALUE");
	rc = order->entity == OF_QOS
		     ? select_qos(s->books, s->cluster, order, &found, s->err)
		     : select_assocs(s->books, s->cluster, order, 0, &found,
				     s->err);
	for (uint32_t i = 0; rc == 0 && i < found.n; i++)
		rc = act(s, found.v[i]);
	vec_free(&found);
	return rc;
}

static int carry_out(struct session *s)
{
	static const struct {
		enum books_verb verb;
		enum books_entity entity;
		by_name_fn *by_name;
		by_record_fn *by_record;
	} acts[] = {
		{ BOOKS_ADD, OF_ACCOUNT, add_account },
		{ BOOKS_ADD, OF_CLUSTER, add_cluster },
		{ BOOKS_ADD, OF_COORDINATOR, change_coordinator },
		{ BOOKS_ADD, OF_QOS, add_qos },
		{ BOOKS_ADD, OF_USER, add_user },
		{ BOOKS_MODIFY, OF_ACCOUNT, NULL, modify_assoc },
		{ BOOKS_MODIFY, OF_ASSOC, NULL, modify_assoc },
		{ BOOKS_MODIFY, OF_CLUSTER, NULL, modify_assoc },
		{ BOOKS_MODIFY, OF_QOS, NULL, modify_qos },
		{ BOOKS_MODIFY, OF_USER, NULL, modify_assoc },
		{ BOOKS_DELETE, OF_ACCOUNT, NULL, delete_assoc },
		{ BOOKS_DELETE, OF_COORDINATOR, change_coordinator },
		{ BOOKS_DELETE, OF_QOS, NULL, delete_qos },
		{ BOOKS_DELETE, OF_USER, NULL, delete_user },
	};
	enum books_verb verb =
		s->order->verb == BOOKS_PUT ? BOOKS_ADD : s->order->verb;

	for (size_t i = 0; i < LEN(acts); i++)
		if (acts[i].verb == verb && acts[i].entity == s->order->entity)
			return acts[i].by_name
				       ? each_name(s, acts[i].by_name)
				       : each_record(s, acts[i].by_record);
	return err_set(
		s->err,
		"that cannot be done; associations and wckeys come and go with `add user` and `delete user`");
}

static void describe(const struct journal_line *line, struct buf *out)
{
	static const char *const deeds[] = { [CREATED] = "Added",
					     [CHANGED] = "Modified",
					     [REMOVED] = "Deleted",
					     [USAGE_RESET] =
						     "Reset the usage of" };
	const struct assoc *a = line->record;

	buf_printf(out, "%s ", deeds[line->deed]);
	if (line->holder == IN_QOS)
		buf_printf(out, "QOS %s",
			   ((const struct qos *)line->record)->name);
	else if (line->holder == IN_USER)
		buf_printf(out, "user %s",
			   ((const struct account_user *)line->record)->name);
	else if (a->user)
		buf_printf(out, "user %s in account %s%s%s", a->user,
			   a->account, a->partition ? " for partition " : "",
			   a->partition ?: "");
	else
		buf_printf(out, "account %s", a->account);
}

/* Each record once, by what happened to it first, unless it is gone. */
static void list_changes(const struct journal *jn, struct books_report *report)
{
	struct map seen = { 0 };

	EACH (const struct journal_line, line, &jn->lines) {
		struct buf text = { 0 };

		if (map_get(&seen, VAR_KEY(line->record)) ||
		    (line->deed != REMOVED && !journal_still_has(jn, line)) ||
		    (line->holder == IN_ASSOC &&
		     ((struct assoc *)line->record)->implicit))
			continue;
		map_put(&seen, VAR_KEY(line->record), line->record);
		if (report->changes.n == CHANGES_LISTED) {
			report->unlisted++;
			continue;
		}
		describe(line, &text);
		strs_give(&report->changes, buf_take(&text));
	}
	map_free(&seen, NULL);
}

int books_change(struct books *b, const struct books_change *change,
		 const struct editor *who, struct books_report *report,
		 struct err *err)
{
	struct session s = { b,
			     journal_open(b),
			     who,
			     (*b->host.site)->conf.cluster_name,
			     .report = report,
			     .err = err };
	int rc = 0;

	for (uint32_t i = 0; rc == 0 && i < change->orders.n; i++) {
		s.order = change->orders.v[i];
		s.journal.source = s.order->line;
		rc = carry_out(&s);
		if (rc < 0 && s.order->line)
			err_prepend(err, "line %u", s.order->line);
	}
	if (rc == 0)
		rc = journal_check(&s.journal, who->level < LEVEL_OPERATOR,
				   err);
	if (rc == 0)
		list_changes(&s.journal, report);
	if (rc == 0 && change->commit)
		journal_commit(&s.journal);
	else
		journal_undo(&s.journal);
	return rc;
}
