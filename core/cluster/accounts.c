/* Answers to sacctmgr and sshare, and who may see what under PrivateData. */
#include "core/accounts/orders.h"
#include "core/cluster/parts.h"

enum { SLICE_ASSOCS = 4096 };

bool keeps_private(const struct cluster *c, const struct call *call,
		   enum private_data what)
{
	return c->site->conf.private_data & what && !(call->rights & OPERATOR);
}

bool may_see_job(const struct cluster *c, const struct call *call,
		 const struct job *j)
{
	return !keeps_private(c, call, PRIVATE_JOBS) ||
	       j->uid == call->who->uid ||
	       coordinates(call, idmap_get(&c->books->assocs, j->assoc_id));
}

/* A coordinator sees others' past jobs by naming their accounts. */
static int narrow_history(const struct cluster *c, const struct call *call,
			  struct filter *filter, struct err *err)
{
	bool coordinated = filter->accounts.n;

	EACH (const char, name, &filter->accounts)
		coordinated &= coordinates(call, books_account(c->books, name));
	if (coordinated || !keeps_private(c, call, PRIVATE_JOBS))
		return 0;
	if (filter->uids.n && !u32s_has(&filter->uids, call->who->uid))
		return err_code(
			err, E_ACCESS_DENIED,
			"other users' jobs are private here (PrivateData)");
	u32s_free(&filter->uids);
	u32s_add(&filter->uids, call->who->uid);
	return 0;
}

int cluster_narrow_query(const struct cluster *c, struct call *call,
			 struct err *err)
{
	struct totals_query *query = call->body;

	if (call->type == MSG_HISTORY)
		return narrow_history(c, call,
				      &((struct job_query *)call->body)->filter,
				      err);
	if (query->from < 0 || query->from > query->to ||
	    query->to > INT64_MAX / 2)
		return err_set(err, "the period must lie after 1970");
	if (keeps_private(c, call, PRIVATE_USAGE))
		str_set(&query->only_user, call->who->user ?: " ");
	return 0;
}

int on_change_books(struct cluster *c, struct call *call, struct err *err)
{
	const struct books_change *change = call->body;
	const struct caller *who = call->who;
	struct editor editor = { who->user, call->rights & ADMIN ? LEVEL_ADMIN
					    : call->rights & OPERATOR
						    ? LEVEL_OPERATOR
						    : LEVEL_NONE };
	struct books_report report = { 0 };
	int rc;

	if (who->via == VIA_COMPUTE_NODE)
		return err_code(
			err, E_ACCESS_DENIED,
			"accounts cannot be changed from compute node %s; use a login node",
			who->node);
	rc = books_change(c->books, change, &editor, &report, err);
	if (rc == 0 && change->commit) {
		EACH (const char, line, &report.changes)
			cluster_log(c, "sacctmgr by uid %u: %s", who->uid,
				    line);
		c->sched.stale = true;
	}
	if (rc == 0)
		cluster_reply(c, call->who->peer, MSG_CHANGE_BOOKS, &report);
	wire_clear(books_report_schema, &report);
	return rc;
}

static bool leads_to_member(const struct books *b, const struct assoc *account,
			    const char *user)
{
	EACH (const struct assoc, a, books_memberships(b, user))
		if (assoc_within(a, account->account))
			return true;
	return false;
}

static bool coordinates_beneath(const struct call *call,
				const struct assoc *account)
{
	if (coordinates(call, account))
		return true;
	EACH (const struct assoc, child, &account->children)
		if (!child->user && coordinates_beneath(call, child))
			return true;
	return false;
}

/* The accounts above a visible one are visible too, so that it is a tree. */
static bool may_see(const struct cluster *c, const struct call *call,
		    const struct assoc *a)
{
	const struct books_query *query = call->body;
	unsigned guards = PRIVATE_ACCOUNTS | (a->user ? PRIVATE_USERS : 0) |
			  (a->user && query->figures ? PRIVATE_USAGE : 0);

	if (!keeps_private(c, call, guards))
		return true;
	if (a->user)
		return str_eq(a->user, call->who->user) || coordinates(call, a);
	return leads_to_member(c->books, a, call->who->user) ||
	       coordinates_beneath(call, a);
}

static struct figures *
figures_from(struct books *b, const struct ledger *ledger, struct figures head)
{
	struct figures *f = NEW(struct figures);

	*f = head;
	f->submitted = ledger->submitted;
	sums_add(&f->held, &ledger->held, 1);
	ledger_read(b, ledger, &f->used, &f->promised);
	return f;
}

static struct figures *figures_of(struct books *b, const struct assoc *a)
{
	return figures_from(b, &a->ledger,
			    (struct figures){ a->id, a->standing });
}

static void put_qos_figures(struct books *b, struct books_page *page)
{
	struct vec all = { 0 };

	map_values(&b->qos, &all);
	EACH (const struct qos, qos, &all)
		vec_add(&page->qos_figures,
			figures_from(b, &qos->ledger,
				     (struct figures){ .qos = qos->id }));
	vec_free(&all);
}

static void put_assoc(struct cluster *c, const struct call *call,
		      const struct assoc *a, struct batch *records,
		      struct books_page *page)
{
	const struct account_user *user = books_user(c->books, a->user);
	const struct books_query *query = call->body;

	batch_put_entry(records, "assoc", "", assoc_schema, a);
	if (user)
		batch_put_entry(records, "user", "", account_user_schema, user);
	if (query->figures && (!keeps_private(c, call, PRIVATE_USAGE) ||
			       a->user || coordinates(call, a) ||
			       leads_to_member(c->books, a, call->who->user)))
		vec_add(&page->figures, figures_of(c->books, a));
}

static void narrow(const struct books *b, const struct strs *users,
		   struct idmap *out)
{
	struct vec accounts = { 0 };

	map_values(&b->accounts, &accounts);
	EACH (struct assoc, a, &accounts)
		idmap_put(out, a->id, a);
	EACH (const char, user, users)
		EACH (struct assoc, a, books_memberships(b, user))
			idmap_put(out, a->id, a);
	vec_free(&accounts);
}

static void put_first_page(struct cluster *c, const struct books_query *query,
			   struct batch *records, struct books_page *page)
{
	struct vec all = { 0 };

	strs_extend(&page->settings, c->site->conf.given.v);
	map_values(&c->books->qos, &all);
	EACH (const struct qos, qos, &all)
		batch_put_entry(records, "qos", "", qos_schema, qos);
	vec_free(&all);
	if (query->figures) {
		c->books->edited = true;
		books_rank(c->books);
	}
}

int on_list_books(struct cluster *c, struct call *call, struct err *err UNUSED)
{
	const struct books_query *query = call->body;
	struct books_page page = { 0 };
	struct batch records = { 0 };
	struct idmap some = { 0 };
	uint64_t id = query->from;
	const struct assoc *a;

	if (!query->from)
		put_first_page(c, query, &records, &page);
	if (!query->from && query->figures &&
	    !keeps_private(c, call, PRIVATE_USAGE))
		put_qos_figures(c->books, &page);
	if (query->users.n)
		narrow(c->books, &query->users, &some);
	for (int seen = 0;
	     (a = idmap_next(query->users.n ? &some : &c->books->assocs, &id));
	     id++, seen++) {
		if (seen == SLICE_ASSOCS) {
			page.next = id;
			break;
		}
		if (may_see(c, call, a))
			put_assoc(c, call, a, &records, &page);
	}
	page.entries = records.entries;
	cluster_reply(c, call->who->peer, MSG_LIST_BOOKS, &page);
	wire_clear(books_page_schema, &page);
	idmap_free(&some);
	return 0;
}
