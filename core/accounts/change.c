/* Carrying out sacctmgr's orders: adding, modifying and deleting. */
#include "core/accounts/attr_types.h"
#include "core/accounts/edit.h"

enum { CHANGES_LISTED = 1000 };

/* Adding what is there already leaves it alone; a dump's line changes it. */
static int apply_if_put(struct edit *s, enum holder holder, void *record)
{
	return s->order->verb == BOOKS_PUT ? edit_apply(s, holder, record) : 0;
}

static int add_account(struct edit *s, const char *name)
{
	struct assoc *a = books_account(s->books, name), *parent;
	char *own = (char *)name;

	if (a)
		return apply_if_put(s, IN_ASSOC, a);
	parent = edit_find_account(s, edit_given(s, &s->order->set, A_PARENT)
					      ?: ROOT_ACCOUNT);
	if (!parent || edit_need_say_in(s, parent) < 0)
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
	return edit_apply(s, IN_ASSOC, a);
}

static int add_qos(struct edit *s, const char *name)
{
	struct qos *qos = books_qos(s->books, name);

	if (edit_need_level(s, LEVEL_OPERATOR, "add a QOS") < 0)
		return -1;
	if (qos)
		return apply_if_put(s, IN_QOS, qos);
	qos = journal_create(&s->journal, IN_QOS,
			     &(struct qos){ (char *)name,
					    .description = (char *)name,
					    .usage_factor = 1 });
	return edit_apply(s, IN_QOS, qos);
}

static int add_member(struct edit *s, const struct assoc *account,
		      const char *user, const char *partition)
{
	struct assoc *a =
		books_assoc(s->books, account->account, user, partition);

	if (edit_need_say_in(s, account) < 0 ||
	    (partition && edit_check_name(s, partition) < 0))
		return -1;
	if (a)
		return apply_if_put(s, IN_ASSOC, a);
	a = journal_create(&s->journal, IN_ASSOC,
			   &(struct assoc){ .parent_id = account->id,
					    .account = account->account,
					    .user = (char *)user,
					    .partition = (char *)partition,
					    .shares = 1 });
	return edit_apply(s, IN_ASSOC, a);
}

static int join_accounts(struct edit *s, const char *user,
			 const struct strs *accounts)
{
	struct strs partitions = { 0 };
	int rc = 0;

	strs_split(&partitions, edit_given(s, &s->order->set, A_PARTITION),
		   ",");
	for (uint32_t i = 0; rc == 0 && i < accounts->n; i++) {
		const struct assoc *account =
			edit_find_account(s, accounts->v[i]);

		rc = account ? 0 : -1;
		for (uint32_t k = 0; rc == 0 && k < MAX(partitions.n, 1); k++)
			rc = add_member(s, account, user,
					partitions.n ? partitions.v[k] : NULL);
	}
	strs_free(&partitions);
	return rc;
}

static int add_user_to(struct edit *s, const char *name,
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
	if (edit_apply(s, IN_USER, user) < 0)
		return -1;
	if (!user->default_account && accounts->n)
		user->default_account =
			xstrdup(edit_find_account(s, accounts->v[0])->account);
	return 0;
}

static int add_user(struct edit *s, const char *name)
{
	const struct vec *set = &s->order->set;
	struct strs accounts = { 0 };
	int rc;

	strs_split(&accounts,
		   edit_given(s, set, A_ACCOUNT)
			   ?: edit_given(s, set, A_DEFAULT_ACCOUNT),
		   ",");
	rc = add_user_to(s, name, &accounts);
	strs_free(&accounts);
	return rc;
}

static void set_coordinator(struct edit *s, struct assoc *account,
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

static void dismiss_everywhere(struct edit *s, const char *user)
{
	struct vec all = { 0 };

	map_values(&s->books->accounts, &all);
	EACH (struct assoc, account, &all)
		set_coordinator(s, account, user, false);
	vec_free(&all);
}

static int change_coordinator(struct edit *s, const char *user)
{
	bool adds = s->order->verb != BOOKS_DELETE;
	struct strs accounts = { 0 };
	int rc = 0;

	if (!books_user(s->books, user))
		return err_set(s->err, "there is no user %s; add them first",
			       user);
	strs_split(&accounts,
		   edit_given(s, adds ? &s->order->set : &s->order->where,
			      A_ACCOUNT),
		   ",");
	if (!accounts.n)
		rc = err_set(s->err, "say of which account, with account=NAME");
	for (uint32_t i = 0; rc == 0 && i < accounts.n; i++) {
		struct assoc *account = edit_find_account(s, accounts.v[i]);

		rc = account ? edit_need_say_in(s, account) : -1;
		if (rc == 0)
			set_coordinator(s, account, user, adds);
	}
	strs_free(&accounts);
	return rc;
}

/* The cluster is always there, so this only sets what its root has. */
static int add_cluster(struct edit *s, const char *name)
{
	if (!str_ieq(name, s->cluster))
		return err_set(
			s->err,
			"this cluster is %s (ClusterName), and keeps only its own books",
			s->cluster);
	if (edit_need_level(s, LEVEL_OPERATOR, "change the cluster") < 0)
		return -1;
	journal_change(&s->journal, IN_ASSOC, s->books->root);
	return edit_apply(s, IN_ASSOC, s->books->root);
}

static int modify_assoc(struct edit *s, void *record)
{
	struct assoc *a = record;

	if (edit_apply(s, IN_ASSOC, a) < 0)
		return -1;
	return a->user ? edit_apply(s, IN_USER, books_user(s->books, a->user))
		       : 0;
}

static int modify_qos(struct edit *s, void *qos)
{
	return edit_need_level(s, LEVEL_OPERATOR, "change a QOS") < 0
		       ? -1
		       : edit_apply(s, IN_QOS, qos);
}

static void remove_tree(struct edit *s, struct assoc *a)
{
	while (a->children.n)
		remove_tree(s, a->children.v[a->children.n - 1]);
	if (a->user)
		journal_change(&s->journal, IN_USER,
			       books_user(s->books, a->user));
	journal_remove(&s->journal, IN_ASSOC, a);
}

static int delete_assoc(struct edit *s, void *record)
{
	struct assoc *a = record;

	if (idmap_get(&s->books->assocs, a->id) != a)
		return 0; /* it went with its parent */
	if (a->id <= ROOT_ASSOC_ID + 1)
		return err_set(
			s->err,
			"the root account and its user root cannot be deleted");
	if (edit_need_say_in(s, a->parent) < 0)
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
static int delete_user(struct edit *s, void *record)
{
	struct account_user *user =
		books_user(s->books, ((struct assoc *)record)->user);
	const char *wckeys = edit_given(s, &s->order->where, A_WCKEYS);

	if (wckeys)
		return edit_set_on_user(
			s, user, &attrs[A_WCKEYS],
			&(struct term){ NULL, '-', (char *)wckeys });
	if (delete_assoc(s, record) < 0)
		return -1;
	EACH (const struct assoc, left, books_memberships(s->books, user->name))
		if (!left->implicit)
			return 0;
	if (edit_need_level(s, user->admin_level, "delete one") < 0)
		return -1;
	dismiss_everywhere(s, user->name);
	journal_remove(&s->journal, IN_USER, user);
	return 0;
}

static void strike_qos(struct edit *s, enum holder holder, void *record,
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

static int delete_qos(struct edit *s, void *record)
{
	struct qos *qos = record;
	struct vec all = { 0 };

	if (edit_need_level(s, LEVEL_OPERATOR, "delete a QOS") < 0)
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

typedef int by_name_fn(struct edit *s, const char *name);
typedef int by_record_fn(struct edit *s, void *record);

static int each_name(struct edit *s, by_name_fn *act)
{
	if (!s->order->names.n)
		return err_set(s->err, "give a name");
	EACH (const char, name, &s->order->names)
		if (edit_check_name(s, name) < 0 || act(s, name) < 0)
			return -1;
	return 0;
}

static int each_record(struct edit *s, by_record_fn *act)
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

static int carry_out(struct edit *s)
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
	struct edit s = { b,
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
