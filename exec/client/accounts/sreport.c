/* sreport: reports on usage over a period. */
#include "exec/client/accounts/sreport.h"

#include <math.h>

#include "core/os/file.h"
#include "core/text/date.h"
#include "exec/applets.h"
#include "exec/client/tour.h"

#define SYNOPSIS \
	"[OPTION...] KIND REPORT [start=TIME] [end=TIME] [format=LIST] [users=LIST] [accounts=LIST]\n\n" \
	"  cluster Utilization | AccountUtilizationByUser [tree] | UserUtilizationByAccount\n" \
	"          | UserUtilizationByWckey | WCKeyUtilizationByUser | NodeSetUtilization\n" \
	"  user    TopUsage [topcount=N] [group]\n" \
	"  job     SizesByAccount | SizesByWckey | SizesByAccountAndWckey\n" \
	"          [grouping=LIST] [flatview] [acctasparent] [printjobcount]\n\n" \
	"The period is yesterday unless it is given."

enum { HOUR = 3600, RULE_WIDTH = 80 };

struct options {
	struct table table;
	struct tour_scope scope;
	char *unit, *resources;
	bool moot;
	struct rpc rpc;
};

#define AT(member) offsetof(struct options, member)

static const struct opt options[] = {
	{ "all_clusters", 'a', &type_flag, AT(scope.all), NULL,
	  "on all clusters" },
	{ "cluster", 0, &type_text, AT(scope.clusters) },
	CLUSTERS_OPTION(AT(scope)),
	FEDERATION_OPTIONS(AT(scope)),
	TABLE_OPTIONS(struct options),
	{ "time", 't', &type_text, AT(unit), "UNIT",
	  "Minutes, Hours, Seconds, Percent, MinPer, HourPer or SecPer" },
	{ "tres", 'T', &type_qos_name, AT(resources), "LIST",
	  "these resources, or ALL; by default cpu" },
	/* There is nothing to be quiet about. */
	{ "quiet", 'Q', &type_flag, AT(moot) },
	{ "verbose", 'v', &type_flag, AT(moot) },
	{ 0 },
};

static const struct time_unit *unit_named(const char *name)
{
	static const struct time_unit units[] = {
		{ "Minutes", "Minutes", 60 },
		{ "Hours", "Hours", HOUR },
		{ "Seconds", "Seconds", 1 },
		{ "Percent", "Percentage of Total", 0, true },
		{ "MinPer", "Minutes/Percentage of Total", 60, true },
		{ "HourPer", "Hours/Percentage of Total", HOUR, true },
		{ "SecPer", "Seconds/Percentage of Total", 1, true },
	};

	for (size_t i = 0; i < LEN(units); i++)
		if (word_starts(name, units[i].name))
			return &units[i];
	fatal("\"%s\" is not Minutes, Hours, Seconds, Percent, MinPer, HourPer or SecPer",
	      name);
}

void report_title(const struct report *r, const char *title, bool with_length,
		  const char *units)
{
	struct buf text = { 0 };

	if (r->table->no_header)
		return;
	buf_fill(&text, '-', RULE_WIDTH);
	buf_printf(&text, "\n%s ", title);
	print_date(&text, r->query.from, NULL, 0);
	buf_adds(&text, " - ");
	print_date(&text, r->query.to - 1, NULL, 0);
	if (with_length)
		buf_printf(&text, " (%jd secs)",
			   (intmax_t)(r->query.to - r->query.from));
	if (units)
		buf_printf(&text, "\n%s\n", units);
	else
		buf_printf(&text, "\nUsage reported in %s%s\n",
			   !r->unit->seconds	? ""
			   : r->names_resources ? "TRES "
						: "CPU ",
			   r->unit->title);
	buf_fill(&text, '-', RULE_WIDTH);
	buf_addc(&text, '\n');
	output(&text);
	buf_free(&text);
}

void report_time(const struct report *r, double seconds, double of,
		 struct buf *out)
{
	const struct time_unit *unit = r->unit;

	if (unit->seconds)
		buf_printf(out, "%.0f", seconds / unit->seconds);
	if (unit->percent)
		buf_printf(out, unit->seconds ? "(%.2f%%)" : "%.2f%%",
			   of > 0 ? 100 * seconds / of : 0);
}

int report_time_width(const struct report *r)
{
	enum { USUAL = 8, PERCENTAGE = 9 };
	int width = USUAL;

	EACH (const char, name, &r->resources) {
		double most = sums_get(&r->capacity, name);

		if (r->unit->seconds && most > 0)
			width = MAX(width,
				    (int)log10(most / r->unit->seconds + 1) +
					    1);
	}
	width += r->unit->seconds && r->unit->percent ? PERCENTAGE : 0;
	return MAX(width, r->least_time_width);
}

struct assoc *report_account(const struct report *r, const char *name)
{
	struct books *b = r->copy.books;
	struct assoc *a = books_account(b, name ?: ROOT_ACCOUNT);

	if (a)
		return a;
	a = wire_dup(assoc_schema,
		     &(struct assoc){ b->last_assoc_id + 1, ROOT_ASSOC_ID,
				      (char *)name });
	books_put_assoc(b, a);
	books_attach(b, a);
	return a;
}

static int date_parse(const struct type *type UNUSED, void *member,
		      const char *text, struct err *err)
{
	return parse_date(text, clock_now(), DATE_PAST, member, err);
}

#define OF(member) offsetof(struct report, member)

static void read_condition(struct report *r, char *word)
{
	static const struct type type_date = { date_parse };
	static const struct setting conditions[] = {
		{ "Start", &type_date, OF(query.from) },
		{ "End", &type_date, OF(query.to) },
		{ "Format", &type_list, OF(format) },
		{ "Users", &type_list, OF(users) },
		{ "Accounts,Acct", &type_list, OF(accounts) },
		{ "Wckeys", &type_list, OF(wckeys) },
		{ "Clusters", &type_text, OF(clusters) },
		{ "All_Clusters", &type_flag, OF(all_clusters) },
		{ "TopCount", &type_count, OF(top) },
		{ "Grouping", &type_list, OF(grouping) },
		{ "Tree", &type_flag, OF(tree) },
		{ "Group", &type_flag, OF(group) },
		{ "FlatView", &type_flag, OF(flat) },
		{ "AcctAsParent", &type_flag, OF(as_parent) },
		{ "PrintJobCount", &type_flag, OF(job_count) },
	};
	const char *key = strsep(&word, "=");
	struct err err;

	for (const struct setting *s = conditions;
	     s < conditions + LEN(conditions); s++) {
		if (!word_starts(key, s->name) ||
		    !word != (s->type == &type_flag))
			continue;
		if (s->type->parse(s->type, (char *)r + s->offset, word, &err) <
		    0)
			fatal("%s: %s", key, err.msg);
		return;
	}
	if (!word_is(key, "where"))
		fatal("Unknown condition: %s; --help lists them", key);
}

/* Usage is kept by the hour, so the period is widened to whole ones. */
static void settle_period(struct totals_query *query)
{
	int64_t today, yesterday;
	struct err err;

	must(parse_date("today", clock_now(), DATE_PAST, &today, &err), &err);
	must(parse_date("today", today - 1, DATE_PAST, &yesterday, &err), &err);
	query->from = query->from ?: yesterday;
	if (query->to && query->to < query->from)
		fatal("the period ends before it starts");
	query->from -= query->from % HOUR;
	query->to = MAX(DIV_UP(query->to ?: today, HOUR) * HOUR,
			query->from + HOUR);
}

static bool is_selected(const struct report *r, const struct total *t)
{
	bool within = !r->accounts.n;

	EACH (const char, account, &r->accounts)
		within |= assoc_within(report_account(r, t->account), account);
	return within && (!r->users.n || strs_has(&r->users, t->user ?: "")) &&
	       (!r->wckeys.n || strs_has(&r->wckeys, t->wckey ?: ""));
}

static void sort_totals(struct report *r, const struct totals *totals)
{
	EACH (struct total, t, &totals->rows) {
		if (t->kind == TOTAL_MACHINES) {
			vec_add(&r->machines, t);
			continue;
		}
		sums_add(t->kind == TOTAL_CAPACITY	 ? &r->capacity
			 : t->kind == TOTAL_DOWN	 ? &r->down
			 : t->kind == TOTAL_POWERED_DOWN ? &r->off
							 : &r->allocated,
			 &t->seconds, 1);
		if (t->kind == TOTAL_USED && is_selected(r, t))
			vec_add(&r->used, t);
	}
	/* Of an imported past, only what was used is known. */
	if (r->capacity.cpus < r->allocated.cpus) {
		sums_scale(&r->capacity, 0);
		sums_add(&r->capacity, &r->allocated, 1);
	}
}

static const struct kind {
	const char *family, *name;
	void (*print)(struct report *r);
	bool by_wckey, by_size, by_set;
} kinds[] = {
	{ "cluster", "AccountUtilizationByUser", report_accounts_by_user },
	{ "cluster", "Utilization", report_utilization },
	{ "cluster", "UserUtilizationByAccount", report_users_by_account },
	{ "cluster", "UserUtilizationByWckey", report_users_by_wckey, true },
	{ "cluster", "WCKeyUtilizationByUser", report_wckeys_by_user, true },
	{ "cluster", "NodeSetUtilization", report_node_sets, .by_set = true },
	{ "user", "TopUsage,TopUsers", report_top_users },
	{ "job", "SizesByAccount", report_sizes_by_account, false, true },
	{ "job", "SizesByAccountAndWckey", report_sizes_by_both, true, true },
	{ "job", "SizesByWckey", report_sizes_by_wckey, true, true },
};

static const struct kind *kind_named(char *const *words)
{
	for (size_t i = 0; words[1] && i < LEN(kinds); i++)
		if (word_starts(words[0], kinds[i].family) &&
		    word_starts(words[1], kinds[i].name))
			return &kinds[i];
	complain("there is no report \"%s %s\"; --help lists them", words[0],
		 words[1] ?: "");
	return NULL;
}

static void choose_resources(struct report *r, const char *list)
{
	r->names_resources = list;
	if (str_eq(list, "all"))
		copy_resources(&r->copy, &r->resources);
	else
		strs_split(&r->resources, list, ",");
	if (!r->resources.n)
		strs_add(&r->resources, "cpu");
	EACH (const char, name, &r->resources)
		if (!strchr(name, '/') &&
		    !list_has("cpu,mem,energy,node,billing,vmem,pages", name))
			fatal("there is no resource %s; `sacctmgr show tres` lists them",
			      name);
}

/* Each cluster gets one of its own, since printing uses it up. */
static struct report *read_report(struct options *o, const struct kind *kind,
				  char *const *conditions)
{
	struct report *r = NEW(struct report);

	*r = (struct report){ &o->table, unit_named(o->unit ?: "Minutes"),
			      .top = 10 };
	for (; *conditions; conditions++) {
		char *word = xstrdup(*conditions);

		read_condition(r, word);
		free(word);
	}
	settle_period(&r->query);
	r->query.by_wckey = kind->by_wckey || r->wckeys.n;
	r->query.by_size = kind->by_size;
	r->query.by_set = kind->by_set;
	return r;
}

static void fetch(struct options *o, struct report *r)
{
	struct err err;

	/* No user has that name: the tree of accounts is all that is needed. */
	r->copy = copy_fetch(&o->rpc,
			     (struct books_query){
				     .users = { (char *[]){ " ", NULL }, 1 } });
	choose_resources(r, o->resources ?: getenv("SREPORT_TRES"));
	r->totals = rpc_call(&o->rpc, MSG_TOTALS, &r->query, &err);
	if (!r->totals)
		fatal("%s", err.msg);
	sort_totals(r, r->totals);
}

/* They make one table, unless each has columns of its own. */
static void print_reports(struct table *table, const struct kind *kind,
			  const struct vec *reports)
{
	bool no_header = table->no_header;
	int width = 0;

	EACH (const struct report, r, reports)
		width = MAX(width, report_time_width(r));
	EACH (struct report, r, reports) {
		r->least_time_width = width;
		kind->print(r);
		table_finish(table);
		table->no_header |=
			!r->grouping.n ||
			!word_starts(r->grouping.v[0], "individual");
		wire_free(totals_schema, r->totals);
		copy_free(&r->copy);
		free(r);
	}
	table->no_header = no_header;
}

static int run(char *const *words, void *arg)
{
	struct options *o = arg;
	const struct kind *kind = kind_named(words);
	struct tour_scope scope = o->scope;
	struct vec reports = { 0 };
	struct report *r;

	if (!kind)
		return 1;
	r = read_report(o, kind, words + 2);
	scope.clusters = r->clusters ?: scope.clusters;
	scope.all |= r->all_clusters;
	TOUR (t, &o->rpc, &scope) {
		if (reports.n)
			r = read_report(o, kind, words + 2);
		fetch(o, r);
		vec_add(&reports, r);
	}
	print_reports(&o->table, kind, &reports);
	vec_free(&reports);
	return 0;
}

int sreport_main(char **args)
{
	struct options o = { 0 };
	struct opts opts = { options, &o };

	command_parse(&opts, args, SYNOPSIS);
	o.scope.federation |= getenv("SREPORT_FEDERATION") != NULL;
	o.scope.local |= getenv("SREPORT_LOCAL") != NULL;
	return opts.operands.n ? run(opts.operands.v, &o)
			       : read_commands(run, &o);
}
