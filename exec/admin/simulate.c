/* sluice simulate: replays a trace or this cluster's history through the
 * controller's own scheduler, under one or more configurations. */
#include <errno.h>
#include <zlib.h>

#include "core/cluster/replay.h"
#include "core/os/file.h"
#include "core/text/date.h"
#include "core/text/json.h"
#include "core/text/quantity.h"
#include "core/text/words.h"
#include "exec/applets.h"
#include "exec/client/query.h"
#include "exec/command.h"
#include "exec/home.h"

enum { LINE_MAX_BYTES = 64 << 10, POOL_NODE_CPUS = 50000, HISTORY_DAYS = 30 };

struct options {
	char *swf, *since, *until;
	struct strs confs, policies;
	uint32_t cpus;
	bool history, by_account, json;
};

#define AT(member) offsetof(struct options, member)

static const struct opt options[] = {
	{ "swf", 0, &type_text, AT(swf), "FILE",
	  "replay a trace in the Standard Workload Format, plain or gzip" },
	{ "history", 0, &type_flag, AT(history), NULL,
	  "replay this cluster's past jobs" },
	{ "starttime", 'S', &type_text, AT(since), "TIME",
	  "those submitted since then; by default, in the last 30 days" },
	{ "endtime", 'E', &type_text, AT(until), "TIME",
	  "those submitted before then" },
	{ "cpus", 0, &type_count, AT(cpus), "N",
	  "on one pool of N CPUs; by default the trace's MaxProcs" },
	{ "conf", 0, &type_list, AT(confs), "FILES",
	  "on the cluster of each slurm.conf; for history, by default this one" },
	{ "policy", 0, &type_list, AT(policies), "LIST",
	  "under each of fcfs, easy, conservative and default" },
	{ "by-account", 0, &type_flag, AT(by_account), NULL,
	  "give the figures of each account too" },
	{ "json", 0, &type_flag, AT(json), NULL, "print JSON" },
	{ 0 },
};

/* Each is a few settings on top of the configuration. */
static const struct policy {
	const char *name, *scheduler, *parameters;
} policies[] = {
	{ "default" },
	{ "fcfs", "sched/builtin", "" },
	{ "easy", "sched/backfill", "bf_max_job_test=1" },
	{ "conservative", "sched/backfill", "bf_max_job_test=10000" },
};

struct run {
	char *name;
	struct replay replay;
	struct vec scores;
};

static const struct policy *policy_named(const char *name)
{
	for (size_t i = 0; i < LEN(policies); i++)
		if (str_ieq(policies[i].name, name))
			return &policies[i];
	fatal("there is no policy \"%s\"; there are fcfs, easy, conservative and default",
	      name);
}

static void read_swf(const char *path, struct trace *trace)
{
	static char line[LINE_MAX_BYTES];
	gzFile file = gzopen(path, "r");
	uint32_t number = 0;
	const char *why;
	struct err err;
	int code;

	if (!file)
		fatal("cannot open %s: %m", path);
	while (gzgets(file, line, sizeof line)) {
		number++;
		if (!strchr(line, '\n') && !gzeof(file))
			fatal("%s:%u: the line is not text, or is longer than %d bytes",
			      path, number, LINE_MAX_BYTES);
		gzerror(file, &code);
		if (code == Z_OK &&
		    trace_add_swf(trace, line, number, &err) < 0)
			fatal("%s:%u: %s", path, number, err.msg);
	}
	why = gzerror(file, &code);
	if (code != Z_OK)
		fatal("cannot read %s", why); /* which begins with the path */
	gzclose(file);
}

static int64_t past_time(const char *text, int64_t otherwise)
{
	struct err err;

	if (text)
		must(parse_date(text, clock_now(), DATE_PAST, &otherwise, &err),
		     &err);
	return otherwise;
}

static void read_history(const struct options *o, struct trace *trace)
{
	struct job_query query = {
		.since = past_time(o->since,
				   clock_now() - HISTORY_DAYS * INT64_C(86400)),
		.until = past_time(o->until, clock_now() + 1)
	};
	struct rpc rpc = { 0 };
	bool more = true;

	for (struct job_page *page;
	     (page = query_next_page(&rpc, MSG_HISTORY, &query, &more));) {
		EACH (const struct job, j, &page->jobs)
			if (j->submit >= query.since && j->submit < query.until)
				trace_add_job(trace, j);
		wire_free(job_page_schema, page);
	}
	rpc_close(&rpc);
}

/* The accounts, limits and QOS of today, with nothing used yet. */
static struct batch *read_books(void)
{
	struct batch *books = NEW(struct batch);
	struct books_query query = { 0 };
	struct rpc rpc = { 0 };
	struct err err;

	do {
		const struct books_page *page =
			rpc_call(&rpc, MSG_LIST_BOOKS, &query, &err);

		if (!page)
			fatal("%s", err.msg);
		EACH (struct entry, entry, &page->entries)
			if (!str_eq(entry->kind, "usage"))
				vec_add(&books->entries, entry);
		query.from = page->next;
	} while (query.from);
	rpc_close(&rpc);
	return books;
}

static char *pool_conf;

static int read_pool_conf(const char *path, struct buf *out, size_t max UNUSED,
			  struct err *err UNUSED)
{
	if (str_eq(path, "pool"))
		buf_adds(out, pool_conf);
	return 0;
}

/* One node, unless there are more CPUs than a node can have. */
static struct site *pool_site(uint32_t cpus, struct err *err)
{
	struct buf text = { 0 };

	if (cpus > TASKS_MAX)
		fatal("a pool can have at most %d CPUs", TASKS_MAX);
	for (uint32_t left = cpus, i = 0; left;
	     left -= MIN(left, POOL_NODE_CPUS))
		buf_printf(&text, "NodeName=pool%u CPUs=%u\n", i++,
			   MIN(left, POOL_NODE_CPUS));
	buf_adds(
		&text,
		"SelectTypeParameters=CR_CPU\nPartitionName=pool Nodes=ALL Default=YES\n");
	free(pool_conf);
	pool_conf = buf_take(&text);
	return site_read("pool", read_pool_conf, err);
}

/* `conf` is NULL for this cluster's, or for the pool. */
static struct site *load_site(const struct options *o, const char *conf)
{
	struct err err;
	struct site *site =
		conf	  ? site_read(conf, file_read, &err)
		: o->cpus ? pool_site(o->cpus, &err)
			  : home_read_site(home_find(NULL, false), &err);

	if (!site)
		fatal("%s", err.msg);
	return site;
}

static void apply_policy(struct conf *conf, const struct policy *policy)
{
	struct err err;

	if (!policy->scheduler)
		return;
	must(conf_set(conf, "PriorityType", "priority/basic", &err), &err);
	must(conf_set(conf, "SchedulerType", policy->scheduler, &err), &err);
	must(conf_set(conf, "SchedulerParameters", policy->parameters, &err),
	     &err);
}

static struct run *simulate(const struct options *o, struct trace *trace,
			    const struct batch *books, const char *conf,
			    const struct policy *policy)
{
	struct run *run = NEW(struct run);
	struct replay *r = &run->replay;
	struct err err;

	run->name = !conf		? xstrdup(policy->name)
		    : policy->scheduler ? xasprintf("%s %s", conf, policy->name)
					: xstrdup(conf);
	*r = (struct replay){ load_site(o, conf), books,
			      .exact_limits =
				      o->swf && !conf && policy->scheduler };
	apply_policy(&r->site->conf, policy);
	/* A trace's users are in no account, so there are no limits to enforce.
	 */
	if (!books)
		r->site->conf.enforce = 0;
	must(replay_run(r, trace, &err), &err);
	trace_measure(trace, r->cpus, &run->scores);
	if (r->refused)
		say("%s: %u jobs were refused; the first, %s %u: %s", run->name,
		    r->refused, o->swf ? "in line" : "job", r->first_line,
		    r->first_error.msg);
	if (r->stuck)
		say("%s: %u jobs never ran to their end", run->name, r->stuck);
	return run;
}

static struct run *as_recorded(const struct trace *trace)
{
	const struct node_page *page = query_nodes(&(struct rpc){ 0 });
	struct run *run = NEW(struct run);

	run->name = xstrdup("recorded");
	EACH (const struct node, node, &page->nodes)
		run->replay.cpus += node->hw.cpus;
	trace_measure(trace, run->replay.cpus, &run->scores);
	return run;
}

static void json_score(struct json *w, const struct score *f)
{
	json_number(w, "jobs", f->jobs);
	json_float(w, "mean_wait_s", f->mean_wait);
	json_number(w, "max_wait_s", f->longest_wait);
	json_float(w, "mean_bounded_slowdown", f->mean_slowdown);
	json_float(w, "utilisation", f->utilisation);
}

static void json_run(struct json *w, const struct run *run, bool by_account)
{
	json_text(w, "name", run->name);
	json_number(w, "cpus", (int64_t)run->replay.cpus);
	json_score(w, run->scores.v[0]);
	json_number(w, "refused", run->replay.refused);
	json_number(w, "unfinished", run->replay.stuck);
	if (!by_account)
		return;
	json_open(w, "accounts", '[');
	EACH (const struct score, f, &run->scores) {
		if (!f->account)
			continue;
		json_open(w, NULL, '{');
		json_text(w, "account", f->account);
		json_score(w, f);
		json_close(w, '}');
	}
	json_close(w, ']');
}

/* The first run is the object itself, so that one run reads plainly. */
static void print_json(struct buf *out, const struct vec *runs,
		       const struct trace *trace, bool by_account)
{
	struct json w = { out };

	json_open(&w, NULL, '{');
	if (runs->n)
		json_run(&w, runs->v[0], by_account);
	json_number(&w, "dropped", trace->dropped);
	json_open(&w, "others", '[');
	for (uint32_t i = 1; i < runs->n; i++) {
		json_open(&w, NULL, '{');
		json_run(&w, runs->v[i], by_account);
		json_close(&w, '}');
	}
	json_close(&w, ']');
	json_close(&w, '}');
}

static void print_cell(struct buf *out, const char *text, size_t width)
{
	print_safe(out, text);
	buf_fill(out, ' ', width + 2 - MIN(strlen(text), width));
}

static void print_score(struct buf *out, const struct score *f)
{
	struct buf mean = { 0 }, longest = { 0 };

	print_seconds(&mean, (int64_t)(f->mean_wait + 0.5), false);
	print_seconds(&longest, f->longest_wait, false);
	buf_printf(out, "%8u %12s %12s %10.2f %10.2f%%\n", f->jobs, mean.p,
		   longest.p, f->mean_slowdown, 100 * f->utilisation);
	buf_free(&mean);
	buf_free(&longest);
}

struct row {
	const struct run *run;
	const struct score *score;
	uint32_t order;
};

static int by_account(const void *pa, const void *pb, void *arg UNUSED)
{
	const struct row *a = pa, *b = pb;

	return strverscmp(a->score->account ?: "", b->score->account ?: "")
		       ?: CMP(a->order, b->order);
}

/* An account's rows stand together, one for each run. */
static void print_table(struct buf *out, const struct vec *runs, bool accounts)
{
	size_t name_width = strlen("RUN"), account_width = strlen("ACCOUNT");
	struct vec rows = { 0 };

	EACH (const struct run, run, runs) {
		name_width = MAX(name_width, strlen(run->name));
		EACH (const struct score, f, &run->scores) {
			struct row *row;

			if (f->account && !accounts)
				break;
			row = NEW(struct row);
			*row = (struct row){ run, f, rows.n };
			vec_add(&rows, row);
			account_width =
				MAX(account_width, strlen(f->account ?: ""));
		}
	}
	vec_sort(&rows, by_account, NULL);
	if (accounts)
		print_cell(out, "ACCOUNT", account_width);
	print_cell(out, "RUN", name_width);
	buf_printf(out, "%8s %12s %12s %10s %11s\n", "JOBS", "MEAN_WAIT",
		   "MAX_WAIT", "SLOWDOWN", "UTILISATION");
	EACH (const struct row, row, &rows) {
		if (accounts)
			print_cell(out, row->score->account ?: "(all)",
				   account_width);
		print_cell(out, row->run->name, name_width);
		print_score(out, row->score);
	}
}

static void check_options(struct options *o)
{
	if (!o->swf == !o->history)
		fatal("name the jobs to replay with either --swf FILE or --history");
	if (o->swf && (o->since || o->until))
		fatal("--starttime and --endtime go with --history");
	if (o->cpus && (o->confs.n || o->history))
		fatal("--cpus goes with --swf, in place of --conf");
	if (!o->policies.n)
		strs_add(&o->policies, "default");
	EACH (const char, name, &o->policies)
		policy_named(name);
}

int simulate_main(char **args)
{
	struct options o = { 0 };
	struct trace trace = { 0 };
	struct vec runs = { 0 };
	struct buf text = { 0 };
	struct batch *books = NULL;
	struct run *recorded = NULL;

	command_parse_options(options, &o, args,
			      "--swf FILE | --history [OPTION...]");
	check_options(&o);
	if (o.swf)
		read_swf(o.swf, &trace);
	else
		read_history(&o, &trace);
	trace_finish(&trace);
	if (!trace.jobs.n)
		fatal("%s has no job to replay",
		      o.swf ?: "that part of the history");
	if (o.history) {
		recorded = as_recorded(&trace);
		books = read_books();
	}
	if (o.swf && !o.confs.n && !(o.cpus = o.cpus ?: trace.cpus))
		fatal("%s has no MaxProcs line; give --cpus or --conf", o.swf);
	for (uint32_t i = 0; i < MAX(o.confs.n, 1); i++)
		EACH (const char, name, &o.policies)
			vec_add(&runs, simulate(&o, &trace, books,
						o.confs.n ? o.confs.v[i] : NULL,
						policy_named(name)));
	if (recorded)
		vec_add(&runs, recorded);
	if (o.json)
		print_json(&text, &runs, &trace, o.by_account);
	else
		print_table(&text, &runs, o.by_account);
	if (trace.dropped && !o.json)
		buf_printf(&text, "Left out: %u jobs that %s.\n", trace.dropped,
			   o.swf ? "lack a run time, a size or an estimate"
				 : "never started, or have not ended");
	output(&text);
	return 0;
}
