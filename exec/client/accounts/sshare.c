/* sshare: lists the tree of associations with their shares and usage. */
#include <unistd.h>

#include "core/os/user.h"
#include "exec/applets.h"
#include "exec/client/accounts/common.h"
#include "exec/client/tour.h"

#define SHORT_FORMAT \
	"Account,User,Partition,RawShares,NormShares,RawUsage,EffectvUsage,FairShare"
#define LONG_FORMAT \
	"Account,User,Partition,RawShares,NormShares,RawUsage,NormUsage,EffectvUsage,FairShare,LevelFS,GrpTRESMins,TRESRunMins"

struct options {
	struct table table;
	struct strs users, format;
	struct tour_scope scope;
	char *accounts;
	bool all, long_form, partitions, users_only, list_fields, verbose;
};

#define AT(member) offsetof(struct options, member)

static const struct opt options[] = {
	{ "accounts", 'A', &type_text, AT(accounts), "LIST",
	  "only these accounts" },
	{ "all", 'a', &type_flag, AT(all), NULL, "all users" },
	CLUSTERS_OPTION(AT(scope)),
	{ "format", 'o', &type_list, AT(format), "LIST",
	  "these fields, each as NAME or NAME%WIDTH" },
	{ "helpformat", 'e', &type_flag, AT(list_fields), NULL,
	  "list the fields" },
	{ "long", 'l', &type_flag, AT(long_form), NULL, "more fields" },
	TABLE_OPTIONS(struct options),
	{ "partition", 'm', &type_flag, AT(partitions), NULL,
	  "show the partitions of associations" },
	{ "users", 'u', &type_list, AT(users), "LIST",
	  "these users; by default, yourself" },
	{ "Users", 'U', &type_flag, AT(users_only), NULL,
	  "leave out the accounts" },
	{ "verbose", 'v', &type_flag, AT(verbose) },
	{ 0 },
};

struct line {
	const struct books_copy *copy;
	const struct assoc *assoc;
	const struct figures *figures;
	uint32_t indent;
};

#define CELL(name) static void name(const struct line *l, struct buf *out)
#define FRACTION(name, shown) \
	CELL(name) \
	{ \
		if (shown) \
			buf_printf(out, "%f", l->figures->standing.name); \
	}

FRACTION(norm_shares, true)
FRACTION(norm_usage, l->assoc->parent)
FRACTION(effective_usage, true)
FRACTION(fair_share, l->assoc->user)
FRACTION(level, l->assoc->parent && l->assoc->shares != SHARES_OF_PARENT)

CELL(account)
{
	buf_fill(out, ' ', l->indent);
	buf_adds(out, l->assoc->account);
}

CELL(cluster)
{
	buf_adds(out, l->copy->conf.cluster_name);
}

CELL(id)
{
	buf_addu(out, l->assoc->id);
}

CELL(user)
{
	buf_adds(out, l->assoc->user ?: "");
}

CELL(partition)
{
	buf_adds(out, l->assoc->partition ?: "");
}

CELL(raw_shares)
{
	if (l->assoc->shares == SHARES_OF_PARENT)
		buf_adds(out, "parent");
	else if (l->assoc->parent)
		buf_addu(out, l->assoc->shares);
}

CELL(raw_usage)
{
	buf_printf(out, "%.0f", l->figures->standing.raw_usage);
}

CELL(budget)
{
	limits_print(out, &l->assoc->limits, L_GrpTRESMins, NULL, false);
}

static void print_minutes(const struct line *l, const struct sums *seconds,
			  struct buf *out)
{
	struct strs names = { 0 };

	copy_resources(l->copy, &names);
	EACH (const char, name, &names) {
		buf_sep(out, ",");
		buf_printf(out, "%s=%ju", name,
			   (uintmax_t)(MAX(sums_get(seconds, name), 0) / 60));
	}
	strs_free(&names);
}

CELL(used)
{
	print_minutes(l, &l->figures->used, out);
}

CELL(promised)
{
	print_minutes(l, &l->figures->promised, out);
}

static const struct share_field {
	const char *name;
	int width;
	void (*print)(const struct line *l, struct buf *out);
} fields[] = {
	{ "Account", -20, account },
	{ "Cluster", 10, cluster },
	{ "EffectvUsage", 13, effective_usage },
	{ "FairShare", 10, fair_share },
	{ "GrpTRESMins", 30, budget },
	{ "GrpTRESRaw", 30, used },
	{ "ID", 6, id },
	{ "LevelFS", 10, level },
	{ "NormShares", 11, norm_shares },
	{ "NormUsage", 11, norm_usage },
	{ "Partition", 12, partition },
	{ "RawShares", 10, raw_shares },
	{ "RawUsage", 11, raw_usage },
	{ "TRESRunMins", 30, promised },
	{ "User", 10, user },
	{ 0 },
};

static void choose_columns(struct options *o, struct vec *chosen)
{
	bool usual = !o->format.n;
	struct strs items = { 0 };

	strs_extend(&items, o->format.v);
	if (usual)
		strs_split(&items, o->long_form ? LONG_FORMAT : SHORT_FORMAT,
			   ",");
	EACH (char, item, &items) {
		const struct share_field *f = fields;
		int width = table_take_width(item);

		while (f->name && !word_starts(item, f->name))
			f++;
		if (!f->name)
			fatal("Invalid field requested: \"%s\"; --helpformat lists them",
			      item);
		if (usual && f->print == partition && !o->partitions)
			continue;
		table_add_column(&o->table, f->name, width ?: f->width);
		vec_add(chosen, (void *)f);
	}
}

static bool is_wanted(const struct options *o, const struct assoc *a)
{
	if (o->accounts && !list_has(o->accounts, a->account))
		return false;
	return a->user ? !o->users.n || strs_has(&o->users, a->user)
		       : !o->users_only;
}

static int list_fields(void)
{
	struct buf text = { 0 };

	for (const struct share_field *f = fields; f->name; f++)
		buf_printf(&text, "%s\n", f->name);
	output(&text);
	return 0;
}

static void list(struct rpc *rpc, struct options *o)
{
	struct vec chosen = { 0 }, all = { 0 };
	struct books_copy copy;

	choose_columns(o, &chosen);
	copy = copy_fetch(rpc, (struct books_query){ .users = o->users,
						     .figures = true });
	table_print_header(&o->table);
	assoc_list_tree(copy.books->root, &all);
	EACH (const struct assoc, a, &all) {
		struct line line = { &copy, a,
				     idmap_get(&copy.figures, a->id) };

		if (!line.figures || !is_wanted(o, a))
			continue;
		for (const struct assoc *up = a->parent; up; up = up->parent)
			line.indent += is_wanted(o, up);
		EACH (const struct share_field, f, &chosen) {
			f->print(&line, &o->table.cell);
			table_end_cell(&o->table);
		}
	}
	table_finish(&o->table);
}

int sshare_main(char **args)
{
	struct options o = { 0 };
	struct rpc rpc = { 0 };

	command_parse_options(options, &o, args, "[OPTION...]");
	if (o.list_fields)
		return list_fields();
	if (!o.all && !o.users.n)
		strs_give(&o.users, user_name(getuid()));
	TOUR (t, &rpc, &o.scope) {
		if (t.cluster)
			tour_print_heading(&t);
		list(&rpc, &o);
	}
	return 0;
}
