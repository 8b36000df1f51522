/* sreport's cluster and user reports. */
#include <pwd.h>

#include "exec/client/accounts/sreport.h"

enum cell {
	C_CLUSTER,
	C_ACCOUNT,
	C_LOGIN,
	C_PROPER,
	C_WCKEY,
	C_TRES_NAME,
	C_TRES_COUNT,
	C_ENERGY,
	C_USED, /* from here on, they are times */
	C_ALLOCATED,
	C_DOWN,
	C_PLANNED,
	C_PLANNED_DOWN,
	C_IDLE,
	C_REPORTED,
	NCELLS
};

static const struct {
	const char *names;
	int width;
} cells[NCELLS] = {
	[C_CLUSTER] = { "Cluster", 9 },
	[C_ACCOUNT] = { "Account,Accounts", 15 },
	[C_LOGIN] = { "Login,User", 9 },
	[C_PROPER] = { "Proper Name,ProperName", 15 },
	[C_WCKEY] = { "WCKey", 15 },
	[C_TRES_NAME] = { "TRES Name,TresName", 14 },
	[C_TRES_COUNT] = { "TRES Count,TresCount,CPUCount", 10 },
	[C_ENERGY] = { "Energy", 8 },
	[C_USED] = { "Used" },
	[C_ALLOCATED] = { "Allocated" },
	[C_DOWN] = { "Down" },
	[C_PLANNED] = { "Planned,Reserved" },
	[C_PLANNED_DOWN] = { "PLND Down,PlannedDown" },
	[C_IDLE] = { "Idle" },
	[C_REPORTED] = { "Reported" },
};

/* `who` and `what` are the default columns before and after the resource's. */
static struct u32s begin_table(struct report *r, const char *who,
			       const char *what)
{
	struct u32s chosen = { 0 };

	if (!r->format.n) {
		strs_split(&r->format, who, ",");
		if (r->names_resources)
			strs_add(&r->format, "TresName");
		strs_split(&r->format, what, ",");
	}
	EACH (char, item, &r->format) {
		int width = table_take_width(item);
		enum cell c = 0;

		while (c < NCELLS && !word_starts(item, cells[c].names))
			c++;
		if (c == NCELLS)
			fatal("Unknown field '%s'", item);
		if (!width && c == C_ACCOUNT && r->tree)
			width = -20;
		table_add_column(r->table, cells[c].names, width ?: cells[c].width ?: report_time_width(r));
		u32s_add(&chosen, c);
	}
	table_print_header(r->table);
	return chosen;
}

static double seconds_of(const struct report *r, enum cell c,
			 const struct total *t, const char *resource)
{
	double all = sums_get(&r->capacity, resource),
	       used = sums_get(&t->seconds, resource);
	double left = MAX(all - used, 0);
	/* A draining node is counted as down while its jobs go on. */
	double down = MIN(sums_get(&r->down, resource), left);
	double off = MIN(sums_get(&r->off, resource), left - down);

	if (c == C_USED || c == C_ALLOCATED)
		return used;
	return c == C_DOWN	     ? down
	       : c == C_PLANNED_DOWN ? off
	       : c == C_IDLE	     ? left - down - off
	       : c == C_REPORTED     ? all
				     : 0;
}

static void write_cell(const struct report *r, enum cell c,
		       const struct total *t, const char *resource,
		       struct buf *out)
{
	const char *const texts[C_TRES_COUNT] = {
		[C_CLUSTER] = r->copy.conf.cluster_name,
		[C_ACCOUNT] = t->account,
		[C_LOGIN] = t->user,
		[C_WCKEY] = t->wckey,
		[C_TRES_NAME] = resource
	};
	const struct passwd *pw =
		c == C_PROPER && t->user ? getpwnam(t->user) : NULL;
	double all = sums_get(&r->capacity, resource);

	if (pw && pw->pw_gecos)
		buf_add(out, pw->pw_gecos, strcspn(pw->pw_gecos, ","));
	else if (c < C_TRES_COUNT)
		buf_adds(out, texts[c] ?: "");
	else if (c == C_TRES_COUNT)
		buf_printf(out, "%.0f",
			   all / (double)(r->query.to - r->query.from));
	else
		report_time(r, seconds_of(r, c, t, resource), all, out);
}

static void print_total(const struct report *r, const struct u32s *chosen,
			const struct total *t, uint32_t indent)
{
	EACH (const char, resource, &r->resources) {
		for (uint32_t i = 0; i < chosen->n; i++) {
			if (chosen->v[i] == C_ACCOUNT)
				buf_fill(&r->table->cell, ' ', indent);
			write_cell(r, chosen->v[i], t, resource,
				   &r->table->cell);
			table_end_cell(r->table);
		}
	}
}

static const char *amounts(const struct report *r)
{
	return r->names_resources ? "Used" : "Used,Energy";
}

void report_utilization(struct report *r)
{
	struct u32s chosen;

	report_title(r, "Cluster Utilization", false, NULL);
	chosen =
		begin_table(r, "Cluster",
			    "Allocated,Down,PlannedDown,Idle,Planned,Reported");
	if (r->capacity.cpus > 0)
		print_total(r, &chosen,
			    &(struct total){ .seconds = r->allocated }, 0);
}

/* The tree's own ledgers add up the period's usage. */
static void enter_in_tree(const struct report *r, const struct total *t)
{
	struct books *b = r->copy.books;
	struct assoc *account = report_account(r, t->account);
	struct assoc *a = books_assoc(b, account->account, t->user, NULL);

	if (!a) {
		a = wire_dup(assoc_schema,
			     &(struct assoc){ b->last_assoc_id + 1, account->id,
					      account->account,
					      t->user ?: "" });
		books_put_assoc(b, a);
		books_attach(b, a);
	}
	for (; a; a = a->parent)
		sums_add(&a->ledger.used, &t->seconds, 1);
}

static bool is_shown(const struct report *r, const struct assoc *a)
{
	bool within = !r->accounts.n;

	EACH (const char, account, &r->accounts)
		within |= assoc_within(a, account);
	return within && a->ledger.used.jobs > 0 && (a->user || !r->users.n);
}

void report_accounts_by_user(struct report *r)
{
	struct vec all = { 0 };
	struct u32s chosen;

	report_title(r, "Cluster/Account/User Utilization", true, NULL);
	chosen = begin_table(r, "Cluster,Account,Login,Proper", amounts(r));
	EACH (const struct total, t, &r->used)
		enter_in_tree(r, t);
	assoc_list_tree(r->copy.books->root, &all);
	EACH (const struct assoc, a, &all) {
		uint32_t indent = 0;

		for (const struct assoc *up = a->parent; r->tree && up;
		     up = up->parent)
			indent += is_shown(r, up);
		if (is_shown(r, a))
			print_total(
				r, &chosen,
				&(struct total){ .account = a->account,
						 .user = a->user,
						 .seconds = a->ledger.used },
				indent);
	}
	vec_free(&all);
}

enum key { BY_ACCOUNT = 1, BY_USER = 2, BY_WCKEY = 4 };

static int by_names(const void *pa, const void *pb, void *arg UNUSED)
{
	const struct total *a = pa, *b = pb;

	return strcmp(a->wckey ?: "", b->wckey ?: "") ?: strcmp(a->user ?: "", b->user ?: "") ?: strcmp(a->account ?: "", b->account ?: "");
}

static int by_usage(const void *pa, const void *pb, void *resource)
{
	const struct total *a = pa, *b = pb;

	return CMP(sums_get(&b->seconds, resource),
		   sums_get(&a->seconds, resource))
		       ?: by_names(a, b, NULL);
}

static void merge_into(struct rollup *rollup, const struct report *r,
		       unsigned keys)
{
	EACH (const struct total, t, &r->used) {
		struct total like = *t;

		like.account = keys & BY_ACCOUNT ? t->account : NULL;
		like.user = keys & BY_USER ? t->user : NULL;
		if (t->seconds.jobs > 0)
			rollup_add(rollup,
				   &(struct totals_query){
					   .by_wckey = keys & BY_WCKEY },
				   &like);
	}
}

static void name_accounts(const struct report *r, struct total *user)
{
	struct strs accounts = { 0 };

	EACH (const struct total, t, &r->used)
		if (str_eq(t->user, user->user) &&
		    !strs_has(&accounts, t->account ?: ""))
			strs_add(&accounts, t->account ?: "");
	user->account = strs_join(&accounts, ", ");
	strs_free(&accounts);
}

static void print_ranked(struct report *r, const struct u32s *chosen,
			 unsigned keys, uint32_t most)
{
	struct rollup rollup = { 0 };
	struct totals merged;

	merge_into(&rollup, r, keys);
	merged = rollup_take(&rollup);
	vec_sort(&merged.rows, by_usage, r->resources.v[0]);
	vec_sort(&r->used, by_usage, r->resources.v[0]);
	for (uint32_t i = 0; i < MIN(merged.rows.n, most); i++) {
		if (keys == BY_USER)
			name_accounts(r, merged.rows.v[i]);
		print_total(r, chosen, merged.rows.v[i], 0);
	}
	wire_clear(totals_schema, &merged);
}

void report_users_by_account(struct report *r)
{
	struct u32s chosen;

	report_title(r, "Cluster/User/Account Utilization", true, NULL);
	chosen = begin_table(r, "Cluster,Login,Proper,Account", amounts(r));
	print_ranked(r, &chosen, BY_USER | BY_ACCOUNT, UINT32_MAX);
}

void report_users_by_wckey(struct report *r)
{
	struct u32s chosen;

	report_title(r, "Cluster/User/WCKey Utilization", true, NULL);
	chosen = begin_table(r, "Cluster,Login,Proper,WCKey", "Used");
	print_ranked(r, &chosen, BY_USER | BY_WCKEY, UINT32_MAX);
}

void report_wckeys_by_user(struct report *r)
{
	struct rollup rollup = { 0 };
	struct totals merged;
	struct u32s chosen;

	report_title(r, "Cluster/WCKey/User Utilization", true, NULL);
	chosen = begin_table(r, "Cluster,WCKey,Login,Proper", "Used");
	merge_into(&rollup, r, BY_WCKEY);
	merge_into(&rollup, r, BY_WCKEY | BY_USER);
	merged = rollup_take(&rollup);
	vec_sort(&merged.rows, by_names, NULL);
	EACH (const struct total, t, &merged.rows)
		print_total(r, &chosen, t, 0);
	wire_clear(totals_schema, &merged);
}

void report_top_users(struct report *r)
{
	char *title = xasprintf("Top %u Users", r->top);
	struct u32s chosen;

	report_title(r, title, true, NULL);
	chosen = begin_table(r, "Cluster,Login,Proper,Account", amounts(r));
	print_ranked(r, &chosen, r->group ? BY_USER : BY_USER | BY_ACCOUNT,
		     r->top);
	free(title);
}
