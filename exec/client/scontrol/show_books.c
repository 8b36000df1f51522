/* scontrol show assoc_mgr: each limit beside what counts towards it, as
 * LIMIT(USED), with N for no limit.
 */
#include <strings.h>

#include "core/os/user.h"
#include "core/text/words.h"
#include "exec/client/accounts/common.h"
#include "exec/client/scontrol/scontrol.h"

struct listing {
	struct books_copy copy;
	struct strs resources;
	char *users, *accounts, *qos, *flags; /* comma lists */
	const char *indent; /* between a record's lines */
	struct buf out;
};

/* A key with its kind of limit; `breaks` starts a line. Tables end with an
 * empty row. */
struct shown_limit {
	const char *key;
	enum limit_kind kind;
	bool breaks;
};

static const struct shown_limit of_groups[] = {
	{ "GrpJobs", L_GrpJobs, true },
	{ "GrpSubmitJobs", L_GrpSubmitJobs, true },
	{ "GrpWall", L_GrpWall },
	{ "GrpTRES", L_GrpTRES, true },
	{ "GrpTRESMins", L_GrpTRESMins, true },
	{ "GrpTRESRunMins", L_GrpTRESRunMins, true },
	{ 0 },
};

static const struct shown_limit of_jobs[] = {
	{ "MaxWallPJ", L_MaxWallDurationPerJob },
	{ "MaxTRESPJ", L_MaxTRESPerJob, true },
	{ "MaxTRESPN", L_MaxTRESPerNode, true },
	{ "MaxTRESMinsPJ", L_MaxTRESMinsPerJob, true },
	{ 0 },
};

static const struct shown_limit of_members[] = {
	{ "MaxJobs", L_MaxJobs, true },
	{ "MaxSubmitJobs", L_MaxSubmitJobs },
	{ 0 },
};

static const struct shown_limit of_qos[] = {
	{ "MinTRESPJ", L_MinTRESPerJob, true },
	{ "MaxJobsPA", L_MaxJobsPerAccount, true },
	{ "MaxSubmitJobsPA", L_MaxSubmitJobsPerAccount },
	{ "MaxTRESPA", L_MaxTRESPerAccount, true },
	{ "MaxJobsPU", L_MaxJobs, true },
	{ "MaxSubmitJobsPU", L_MaxSubmitJobs },
	{ "MaxTRESPU", L_MaxTRESPerUser, true },
	{ 0 },
};

static double amount_used(const struct figures *f, enum measure measure,
			  const char *resource)
{
	switch (measure) {
	case M_SUBMITTED:
		return f->submitted;
	case M_WALL:
	case M_TRES_MINS:
		return sums_get(&f->used, resource) / 60;
	case M_TRES_RUN_MINS:
		return sums_get(&f->promised, resource) / 60;
	default:
		return sums_get(&f->held, resource);
	}
}

static void print_use(struct buf *out, const struct vec *limits,
		      enum limit_kind kind, const char *resource,
		      const struct figures *f)
{
	const struct limit *limit = limits_find(limits, kind, resource);
	enum measure measure = limit_rules[kind].measure;
	double used = amount_used(f, measure, resource);

	if (limit)
		buf_addu(out, limit->most);
	else
		buf_addc(out, 'N');
	if (measure == M_WALL)
		buf_printf(out, "(%.2f)", used);
	else
		buf_printf(out, "(%ju)", (uintmax_t)MAX(used, 0));
}

/* Without figures, just the limits that are set. */
static void print_limits(struct listing *l, const struct shown_limit *row,
			 const struct vec *limits, const struct figures *f)
{
	for (; row->key; row++) {
		const char *comma = "";

		buf_printf(&l->out, "%s%s=", row->breaks ? l->indent : " ",
			   row->key);
		if (!f) {
			struct buf own = { 0 };

			limits_print(&own, limits, row->kind, NULL, true);
			buf_adds(&l->out, buf_str(&own));
			buf_free(&own);
		} else if (limit_rules[row->kind].measure < M_TRES) {
			print_use(&l->out, limits, row->kind, NULL, f);
		} else {
			EACH (const char, resource, &l->resources) {
				buf_printf(&l->out, "%s%s=", comma, resource);
				print_use(&l->out, limits, row->kind, resource,
					  f);
				comma = ",";
			}
		}
	}
}

static void print_pair(struct buf *out, const char *key, const char *text)
{
	buf_adds(out, key);
	print_safe(out, text ?: "");
}

static void print_user_name(struct buf *out, const char *key, const char *name)
{
	struct err err;
	uint32_t uid;

	print_pair(out, key, name);
	if (name && user_parse(name, &uid, &err) == 0)
		buf_printf(out, "(%u)", uid);
}

static bool wants(const char *list, const char *name)
{
	return !list || (name && list_has(list, name));
}

static int by_first_member(const void *a, const void *b, void *arg UNUSED)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

/* Users and QOS both start with their names. */
static struct vec in_order(const struct map *records)
{
	struct vec all = { 0 };

	map_values(records, &all);
	vec_sort(&all, by_first_member, NULL);
	return all;
}

static void print_users(struct listing *l)
{
	static const char *const levels[] = { "None", "Operator",
					      "Administrator" };
	struct vec all = in_order(&l->copy.books->users);

	EACH (const struct account_user, user, &all) {
		if (!wants(l->users, user->name))
			continue;
		print_user_name(&l->out, "UserName=", user->name);
		print_pair(&l->out, " DefAccount=", user->default_account);
		print_pair(&l->out, " DefWckey=", user->default_wckey);
		buf_printf(&l->out, " AdminLevel=%s\n",
			   levels[user->admin_level % LEN(levels)]);
	}
}

static void print_assoc(struct listing *l, const struct assoc *a,
			const struct figures *f)
{
	const struct account_user *user = books_user(l->copy.books, a->user);
	struct buf *out = &l->out;

	print_pair(out, "ClusterName=", l->copy.conf.cluster_name);
	print_pair(out, " Account=", a->account);
	print_user_name(out, " UserName=", a->user);
	print_pair(out, " Partition=", a->partition);
	buf_printf(out, " Priority=%u ID=%u", assoc_priority(a), a->id);
	if (f)
		buf_printf(
			out,
			"%sSharesRaw/Norm/Level/Factor=%u/%.2f/%.2f/%.2f%sUsageRaw/Norm/Efctv=%.2f/%.2f/%.2f",
			l->indent, a->shares, f->standing.norm_shares,
			f->standing.level, f->standing.fair_share, l->indent,
			f->standing.raw_usage, f->standing.norm_usage,
			f->standing.effective_usage);
	buf_printf(out, "%sParentAccount=", l->indent);
	if (a->parent && !a->user)
		buf_printf(out, "%s(%u)", a->parent->account, a->parent->id);
	buf_printf(out, " DefAssoc=%s",
		   user && str_eq(user->default_account, a->account) ? "Yes"
								     : "No");
	print_limits(l, of_groups, &a->limits, f);
	print_limits(l, of_members, &a->limits, NULL);
	print_limits(l, of_jobs, &a->limits, NULL);
	buf_addc(out, '\n');
}

static void print_assocs(struct listing *l)
{
	struct vec all = { 0 };

	assoc_list_tree(l->copy.books->root, &all);
	EACH (const struct assoc, a, &all) {
		if (wants(l->accounts, a->account) &&
		    (!a->user || wants(l->users, a->user)))
			print_assoc(l, a, idmap_get(&l->copy.figures, a->id));
		output_some(&l->out);
	}
}

static void print_qos(struct listing *l)
{
	struct vec all = in_order(&l->copy.books->qos);

	EACH (const struct qos, qos, &all) {
		const struct figures *f =
			idmap_get(&l->copy.qos_figures, qos->id);

		if (!wants(l->qos, qos->name))
			continue;
		buf_printf(&l->out, "QOS=%s(%u)", qos->name, qos->id);
		if (f)
			buf_printf(&l->out, "%sUsageRaw=%f", l->indent,
				   f->used.billing);
		print_limits(l, of_groups, &qos->limits, f);
		print_limits(l, of_jobs, &qos->limits, NULL);
		print_limits(l, of_qos, &qos->limits, NULL);
		buf_printf(&l->out, "%sPreemptMode=%s%sPriority=%u\n",
			   l->indent, qos->preempt_mode ?: "OFF", l->indent,
			   qos->priority);
	}
}

static const struct section {
	const char *flag, *title;
	void (*print)(struct listing *l);
} sections[] = {
	{ "users", "User", print_users },
	{ "assoc", "Association", print_assocs },
	{ "qos", "QOS", print_qos },
};

static void read_words(struct listing *l, char **words)
{
	const struct {
		const char *key;
		char **list;
	} keys[] = { { "users", &l->users },
		     { "accounts", &l->accounts },
		     { "qos", &l->qos },
		     { "flags", &l->flags } };

	for (; *words; words++) {
		size_t n = strcspn(*words, "="), i = 0;

		while (i < LEN(keys) &&
		       strncasecmp(*words, keys[i].key, n) != 0)
			i++;
		if (i == LEN(keys) || !n || !(*words)[n])
			fatal("assoc_mgr takes users=, accounts=, qos= and flags=, and not %s",
			      *words);
		*keys[i].list = *words + n + 1;
	}
}

/* A bit for each section. */
static unsigned read_flags(const char *list)
{
	struct strs flags = { 0 };
	unsigned chosen = 0;

	strs_split(&flags, list, ",");
	EACH (const char, flag, &flags) {
		size_t i = 0;

		while (i < LEN(sections) &&
		       !word_starts(flag, sections[i].flag))
			i++;
		if (i == LEN(sections))
			fatal("the flags are users, assoc and qos, and not %s",
			      flag);
		chosen |= 1u << i;
	}
	return chosen ?: ~0u;
}

int show_books(struct scontrol *s, char **words)
{
	struct listing l = { .indent = s->one_line ? " " : "\n    " };
	unsigned chosen;

	read_words(&l, words);
	chosen = read_flags(l.flags);
	l.copy = copy_fetch(&s->rpc, (struct books_query){ .figures = true });
	copy_resources(&l.copy, &l.resources);
	buf_adds(&l.out, "Current Association Manager state\n");
	for (size_t i = 0; i < LEN(sections); i++) {
		if (!(chosen & 1u << i))
			continue;
		buf_printf(&l.out, "\n%s Records\n\n", sections[i].title);
		sections[i].print(&l);
	}
	output(&l.out);
	return 0;
}
