/* squeue: lists the queue. */
#include <unistd.h>

#include "core/model/brief.h"
#include "exec/applets.h"
#include "exec/client/report.h"
#include "exec/command.h"

struct view {
	const char *format, *sort;
};

static const struct view
	plain_view = { "%.18i %.9P %.8j %.8u %.2t %.10M %.6D %R", "P,t,-Q" },
	long_view = { "%.18i %.9P %.8j %.8u %.8T %.10M %.9l %.6D %R",
		      "P,t,-Q" },
	start_view = { "%.18i %.9P %.8j %.8u %.2t %.19S %.6D %20Y %R", "S" },
	step_view = { "%.15i %.8j %.9P %.8u %.9M %N", "P,i" };

struct squeue {
	struct job_query query;
	struct report report;
	char *format, *long_format, *sort;
	bool all, hide, me, unfold, by_partition, is_long, start;

	struct rpc rpc;
	struct style style;
	struct vec columns, keys;
	struct sorter lines;
	struct buf line;
	struct document document;
};

static int steps_parse(const struct type *type UNUSED, void *member,
		       const char *text, struct err *err)
{
	struct job_query *query = member;

	query->steps = true;
	return job_refs_parse(text ?: "", &query->filter.refs, err);
}

static int jobs_parse(const struct type *type UNUSED, void *member,
		      const char *text, struct err *err)
{
	return job_refs_parse(text ?: "", member, err);
}

/* The lists of both may also follow as operands. */
static const struct type type_steps = { steps_parse, NULL, TAKES_OPTIONAL },
			 type_jobs = { jobs_parse, NULL, TAKES_OPTIONAL };

#define AT(member) offsetof(struct squeue, member)

static const struct opt options[] = {
	{ "account", 'A', &type_list, AT(query.filter.accounts), "LIST",
	  "only jobs of these accounts", "ACCOUNT" },
	{ "accounts", 0, &type_list, AT(query.filter.accounts),
	  .env = "ACCOUNT" },
	{ "all", 'a', &type_flag, AT(all), NULL,
	  "jobs in hidden partitions too", "ALL" },
	{ "array", 'r', &type_flag, AT(unfold), NULL,
	  "a line for each waiting task of an array", "ARRAY,ARRAY_UNIQUE" },
	{ "array-unique", 0, &type_flag, AT(unfold) },
	{ "expand-patterns", 0, &type_flag, AT(report.moot), NULL,
	  "show output paths in full, as is always done" },
	{ "format", 'o', &type_text, AT(format), "FORMAT",
	  "columns by letter, e.g. \"%.10i %j\"" },
	{ "Format", 'O', &type_text, AT(long_format), "LIST",
	  "columns by name, e.g. JobID:10,Name" },
	{ "hide", 0, &type_flag, AT(hide), NULL,
	  "no jobs in hidden partitions" },
	{ "iterate", 'i', &type_count, AT(report.iterate), "SECONDS",
	  "list again and again" },
	{ "jobs", 'j', &type_jobs, AT(query.filter.refs), "LIST",
	  "only these jobs" },
	{ "licenses", 'L', &type_list, AT(query.filter.licenses), "LIST",
	  "only jobs that ask for one of these", "LICENSES" },
	{ "long", 'l', &type_flag, AT(is_long), NULL,
	  "also the time limit, and states in full" },
	{ "me", 0, &type_flag, AT(me), NULL, "only my jobs" },
	{ "name", 'n', &type_list, AT(query.filter.names), "LIST",
	  "only jobs with these names", "NAMES" },
	{ "nodelist", 'w', &type_host_names, AT(query.filter.nodes), "HOSTS",
	  "only jobs on these nodes" },
	{ "nodes", 0, &type_host_names, AT(query.filter.nodes) },
	{ "noheader", 'h', &type_flag, AT(report.no_header), NULL,
	  "leave out the headings" },
	{ "only-job-state", 0, &type_flag, AT(report.moot) },
	{ "partition", 'p', &type_list, AT(query.filter.partitions), "LIST",
	  "only jobs in these partitions", "PARTITION" },
	{ "partitions", 0, &type_list, AT(query.filter.partitions),
	  .env = "PARTITION" },
	{ "priority", 'P', &type_flag, AT(by_partition), NULL,
	  "a line for each partition that a job waits in", "PRIORITY" },
	{ "qos", 'q', &type_list, AT(query.filter.qos), "LIST",
	  "only jobs with these QOS", "QOS" },
	{ "reservation", 'R', &type_list, AT(query.filter.reservations), "LIST",
	  "only jobs in these reservations" },
	{ "sibling", 0, &type_flag, AT(report.scope.federation) },
	{ "sort", 'S', &type_text, AT(sort), "KEYS",
	  "sort by these columns, e.g. P,-t", "SORT" },
	{ "start", 0, &type_flag, AT(start), NULL,
	  "when and where waiting jobs should start" },
	{ "states", 't', &type_states, AT(query.filter.states), "LIST",
	  "only jobs in these states, or all", "STATES" },
	{ "steps", 's', &type_steps, AT(query), "LIST",
	  "list steps, or only these" },
	{ "user", 'u', &type_users, AT(query.filter.uids), "LIST",
	  "only these users' jobs", "USERS" },
	{ "users", 'U', &type_users, AT(query.filter.uids), .env = "USERS" },
	REPORT_OPTIONS(AT(report)),
	{ 0 },
};

static void read_options(struct squeue *s, char **args)
{
	struct filter *filter = &s->query.filter;
	struct opts opts = { options, s };
	struct err err;

	report_parse(&opts, "SQUEUE_", args, "[OPTION...]");
	EACH (const char, operand, &opts.operands)
		must(job_refs_parse(operand, &filter->refs, &err), &err);
	if (s->me) {
		u32s_free(&filter->uids);
		u32s_add(&filter->uids, getuid());
	}
	if (!filter->states)
		filter->states = s->start ? STATE_BIT(PENDING) : STATES_ACTIVE;
	s->query.visible = !filter->refs.n &&
			   (s->hide || (!s->all && !filter->partitions.n));
	s->query.shares = s->report.json;
	s->report.scope.refs = &filter->refs;
}

static void choose_columns(struct squeue *s)
{
	const struct field *table = s->query.steps ? step_fields : job_fields;
	const struct view *view = s->query.steps ? &step_view
				  : s->start	 ? &start_view
				  : s->is_long	 ? &long_view
						 : &plain_view;
	struct err err;

	if (!s->format && !s->long_format && view == &plain_view) {
		type_text.parse(&type_text, &s->format,
				getenv("SQUEUE_FORMAT") ?: "", &err);
		type_text.parse(&type_text, &s->long_format, s->format ? "" : getenv("SQUEUE_FORMAT2") ?: "", &err);
	}
	report_columns(s->long_format, s->format ?: view->format, table,
		       &s->columns);
	must(columns_from_sort(s->sort ?: view->sort, table, &s->keys, &err),
	     &err);
	s->lines.keys = &s->keys;
}

static void add_line(struct squeue *s, const struct job_view *view)
{
	buf_cut(&s->line, 0);
	print_row(&s->line, &s->columns, view, &s->style);
	sorter_add(&s->lines, view, &s->style, s->line.p, s->line.len);
}

static void add_for_each_partition(struct squeue *s, struct job_view view)
{
	const struct strs *wanted = &s->query.filter.partitions;
	struct job one = *view.job;
	struct strs names = { 0 };

	strs_split(&names, job_partition(&one), ",");
	view.job = &one;
	EACH (char, name, &names) {
		one.partition = name;
		if (!wanted->n || strs_has(wanted, name))
			add_line(s, &view);
	}
	strs_free(&names);
}

static void visit(const struct job_view *view, void *arg)
{
	struct squeue *s = arg;

	if (s->report.json)
		document_add(&s->document,
			     view->step ? &running_step_json : &queued_job_json,
			     view, &s->style);
	else if (s->by_partition && view->job->state == PENDING)
		add_for_each_partition(s, *view);
	else
		add_line(s, view);
}

static void print_lines(struct squeue *s)
{
	struct buf text = { 0 };

	if (!s->report.no_header)
		print_row(&text, &s->columns, NULL, &s->style);
	sorter_sort(&s->lines);
	for (uint32_t i = 0; i < s->lines.n; i++) {
		size_t len;
		const char *line = sorter_piece(&s->lines, i, &len);

		buf_add(&text, line, len);
		output_some(&text);
	}
	output(&text);
	buf_free(&text);
	sorter_free(&s->lines);
}

static void list(void *arg)
{
	struct squeue *s = arg;

	buf_free(&s->style.scratch);
	s->style = report_style(&s->report, FOR_SQUEUE);
	if (s->report.json)
		document_open(&s->document, s->query.steps ? "steps" : "jobs");
	TOUR (t, &s->rpc, &s->report.scope)
		query_walk(
			&s->rpc,
			&(struct job_walk){
				&s->query, visit, s, .no_jobs = s->query.steps,
				.unfold = s->unfold,
				.lenient = s->report.scope.several,
				.brief = !s->query.steps && !s->report.json &&
					 columns_are_brief(&s->columns) &&
					 columns_are_brief(&s->keys) });
	if (s->report.json)
		document_close(&s->document, &s->rpc);
	else
		print_lines(s);
}

int squeue_main(char **args)
{
	struct squeue s = { 0 };

	read_options(&s, args);
	choose_columns(&s);
	report_repeat(&s.rpc, &s.report, s.is_long, list, &s);
	return 0;
}
