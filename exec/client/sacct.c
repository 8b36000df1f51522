/* sacct: lists past and present jobs and their steps. */
#include <unistd.h>

#include "core/model/vars.h"
#include "core/text/date.h"
#include "core/text/hostlist.h"
#include "core/text/words.h"
#include "exec/applets.h"
#include "exec/client/report.h"
#include "exec/command.h"

#define DEFAULT_FORMAT \
	"JobID,JobName,Partition,Account,AllocCPUS,State,ExitCode"
#define BRIEF_FORMAT "JobID,State,ExitCode"
#define LONG_FORMAT \
	"JobID,JobIDRaw,JobName,Partition,MaxVMSize,MaxVMSizeNode,MaxVMSizeTask," \
	"AveVMSize,MaxRSS,MaxRSSNode,MaxRSSTask,AveRSS,MaxPages,MaxPagesNode," \
	"MaxPagesTask,AvePages,MinCPU,MinCPUNode,MinCPUTask,AveCPU,NTasks," \
	"AllocCPUS,Elapsed,State,ExitCode,AveCPUFreq,ReqCPUFreqMin," \
	"ReqCPUFreqMax,ReqCPUFreqGov,ReqMem,ConsumedEnergy,MaxDiskRead," \
	"MaxDiskReadNode,MaxDiskReadTask,AveDiskRead,MaxDiskWrite," \
	"MaxDiskWriteNode,MaxDiskWriteTask,AveDiskWrite,ReqTRES,AllocTRES," \
	"TRESUsageInAve,TRESUsageInMax,TRESUsageInMaxNode,TRESUsageInMaxTask," \
	"TRESUsageInMin,TRESUsageInMinNode,TRESUsageInMinTask,TRESUsageInTot," \
	"TRESUsageOutMax,TRESUsageOutMaxNode,TRESUsageOutMaxTask," \
	"TRESUsageOutAve,TRESUsageOutTot"

struct sacct {
	struct job_query query;
	struct report report;
	struct strs format;
	char *since, *until, *delimiter;
	uint8_t unit;
	bool all_users, allocations, parsable, parsable2, brief, is_long,
		help_format, truncate, unfold, scripts, environments;

	struct rpc rpc;
	struct style style;
	struct vec columns;
	struct ruled how;
	struct document document;
};

static const char *const units[] = { "", "K", "M", "G", "T", "P", NULL };
static const struct type type_unit = CHOICE(units);

PARSER(starts_parse)
{
	static const struct type type_start = CHOICE(started_by_names);
	struct strs names = { 0 };
	uint8_t how;

	strs_split(&names, text, ",");
	EACH (const char, name, &names) {
		if (choice_parse(&type_start, &how, name, err) < 0)
			return -1;
		u32s_add(member, how);
	}
	return names.n ? 0 : err_set(err, "the list is empty");
}

static const struct type type_starts = { starts_parse };

#define AT(member) offsetof(struct sacct, member)
#define FILTER_AT(member) AT(query.filter.member)

static const struct opt options[] = {
	{ "accounts", 'A', &type_list, FILTER_AT(accounts), "LIST",
	  "only jobs of these accounts" },
	{ "allclusters", 'L', &type_flag, AT(report.scope.all), NULL,
	  "on all clusters" },
	{ "allocations", 'X', &type_flag, AT(allocations), NULL,
	  "leave out the steps" },
	{ "allusers", 'a', &type_flag, AT(all_users), NULL, "everyone's jobs" },
	{ "array", 0, &type_flag, AT(unfold), NULL,
	  "a line for each waiting task of an array" },
	{ "associations", 'x', &type_numbers, FILTER_AT(associations), "IDS",
	  "only jobs of these associations" },
	{ "batch-script", 'B', &type_flag, AT(scripts), NULL,
	  "with -j, the scripts of jobs that squeue still knows" },
	{ "brief", 'b', &type_flag, AT(brief), NULL,
	  "the fields " BRIEF_FORMAT },

	{ "constraints", 'C', &type_list, FILTER_AT(features), "LIST",
	  "only jobs that asked for all these features" },
	{ "delimiter", 0, &type_text, AT(delimiter), "TEXT",
	  "between the fields of -p and -P" },
	{ "duplicates", 'D', &type_flag, AT(query.duplicates), NULL,
	  "each run of a requeued job" },
	{ "endtime", 'E', &type_text, AT(until), "TIME",
	  "only jobs from before this time" },
	{ "env-vars", 0, &type_flag, AT(environments), NULL,
	  "with -j, the variables of my jobs that squeue still knows" },
	{ "flags", 'F', &type_starts, FILTER_AT(started_by), "LIST",
	  "only jobs started by SchedMain or SchedBackfill" },
	{ "expand-patterns", 0, &type_flag, AT(report.moot), NULL,
	  "show output paths in full, as is always done" },
	{ "format", 'o', &type_list, AT(format), "LIST",
	  "these fields, each as NAME or NAME%WIDTH" },
	{ "fields", 0, &type_list, AT(format) },
	{ "group", 'g', &type_groups, FILTER_AT(gids), "LIST",
	  "only these groups' jobs" },
	{ "gid", 0, &type_groups, FILTER_AT(gids) },
	{ "helpformat", 'e', &type_flag, AT(help_format), NULL,
	  "list the fields" },
	{ "jobs", 'j', &type_job_refs, FILTER_AT(refs), "LIST",
	  "only these jobs or steps" },
	{ "long", 'l', &type_flag, AT(is_long), NULL,
	  "the fields of usage too" },
	{ "name", 0, &type_list, FILTER_AT(names), "LIST",
	  "only jobs with these names" },
	{ "ncpus", 'I', &type_bounds, FILTER_AT(cpu_count), "MIN[-MAX]",
	  "only jobs with this many CPUs" },
	{ "nnodes", 'i', &type_bounds, FILTER_AT(node_count), "MIN[-MAX]",
	  "only jobs with this many nodes" },
	{ "nodelist", 'N', &type_host_names, FILTER_AT(nodes), "HOSTS",
	  "only jobs that ran on these nodes" },
	{ "noheader", 'n', &type_flag, AT(report.no_header), NULL,
	  "leave out the headings" },
	{ "parsable", 'p', &type_flag, AT(parsable), NULL,
	  "end each field with |" },
	{ "parsable2", 'P', &type_flag, AT(parsable2), NULL,
	  "put | between fields" },
	{ "partition", 'r', &type_list, FILTER_AT(partitions), "LIST",
	  "only jobs in these partitions" },
	{ "qos", 'q', &type_list, FILTER_AT(qos), "LIST",
	  "only jobs with these QOS" },
	{ "reason", 'R', &type_list, FILTER_AT(reasons), "LIST",
	  "only jobs with these reasons" },
	{ "starttime", 'S', &type_text, AT(since), "TIME",
	  "only jobs from after this time; by default, today" },
	{ "state", 's', &type_states, FILTER_AT(states), "LIST",
	  "only jobs that were in these states" },
	{ "timelimit-max", 'K', &type_minutes, FILTER_AT(time_limit.most),
	  "TIME", "with -k, the end of a range" },
	{ "timelimit-min", 'k', &type_minutes, FILTER_AT(time_limit.least),
	  "TIME", "only jobs with this time limit" },
	{ "truncate", 'T', &type_flag, AT(truncate), NULL,
	  "cut times to the window of -S and -E" },
	{ "units", 0, &type_unit, AT(unit), "K|M|G|T|P",
	  "print sizes in this unit" },
	{ "use-local-uid", 0, &type_flag, AT(report.moot) },
	{ "user", 'u', &type_users, FILTER_AT(uids), "LIST",
	  "only these users' jobs" },
	{ "uid", 0, &type_users, FILTER_AT(uids) },
	{ "wckeys", 'W', &type_list, FILTER_AT(wckeys), "LIST",
	  "only jobs with these wckeys" },
	REPORT_OPTIONS(AT(report)),
	{ "completion", 'c' },
	{ "whole-hetjob", 0, &type_idle_optional },

	{ "file", 'f', &type_refused },

	{ 0 },
};

static void list_fields(void)
{
	struct strs names = { 0 };
	struct buf text = { 0 };

	FIELDS_EACH(f, job_fields)
	if (f->sacct)
		strs_add(&names, f->sacct);
	hostlist_sort(&names);
	for (uint32_t i = 0; i < names.n; i++)
		buf_printf(&text, "%-19s%c", names.v[i],
			   i % 4 == 3 || i + 1 == names.n ? '\n' : ' ');
	output(&text);
}

static int64_t date_of(const char *text, int64_t now)
{
	int64_t when;
	struct err err;

	must(parse_date(text, now, DATE_PAST, &when, &err), &err);
	return when;
}

static void choose_window(struct sacct *s)
{
	struct job_query *query = &s->query;
	bool by_id = query->filter.refs.n,
	     moment = query->filter.states && !by_id;
	int64_t now = s->style.now;

	if (s->since || !by_id)
		query->since = date_of(s->since
					       ?: moment ? "now"
							 : "today",
				       now);
	query->until = s->until		    ? date_of(s->until, now)
		       : moment && s->since ? query->since
					    : 0;
	if (moment && !s->until && query->filter.states & ~STATES_ACTIVE)
		hint("--state looks at one moment, unless both -S and -E are given");
	if (query->until && query->since > query->until)
		fatal("Start time requested is after end time");
}

static void complete_query(struct sacct *s)
{
	struct filter *filter = &s->query.filter;

	choose_window(s);
	s->report.scope.refs = &filter->refs;
	if (s->all_users)
		u32s_free(&filter->uids);
	else if (!filter->uids.n && !filter->refs.n && getuid() != 0)
		u32s_add(&filter->uids, getuid());
	filter->time_limit.most =
		filter->time_limit.most ?: filter->time_limit.least;
	if (s->scripts && s->environments)
		fatal("--batch-script and --env-vars exclude each other");
	s->scripts |= s->environments;
	s->query.steps = !s->allocations && !s->scripts;
	if (s->scripts && (!filter->refs.n || s->report.json))
		fatal("--%s needs --jobs, and has no JSON",
		      s->environments ? "env-vars" : "batch-script");
}

static void choose_columns(struct sacct *s)
{
	struct buf format = { 0 };
	struct err err;

	buf_printf(&format, "%s%s", s->brief ? BRIEF_FORMAT "," : "",
		   s->is_long ? LONG_FORMAT "," : "");
	EACH (const char, name, &s->format)
		buf_printf(&format, "%s,", name);
	must(columns_from_sacct(format.len ? format.p : getenv("SACCT_FORMAT") ?: DEFAULT_FORMAT, job_fields, &s->columns, &err), &err);
	s->how = (struct ruled){ s->parsable || s->parsable2
					 ? s->delimiter ?: "|"
					 : NULL,
				 !s->parsable2 };
	buf_free(&format);
}

static void cut_to_window(const struct sacct *s, int64_t *start, int64_t *end)
{
	int64_t until = MIN(s->query.until ?: INT64_MAX, s->style.now);

	if (!*start)
		return;
	*start = MIN(MAX(*start, s->query.since), until);
	*end = MAX(MIN(*end ?: until, until), *start);
}

static void print_view(struct sacct *s, const struct job_view *view)
{
	if (s->report.json) {
		document_add(&s->document, &accounted_job_json, view,
			     &s->style);
		return;
	}
	print_ruled_row(&s->document.text, &s->columns, view, &s->style,
			&s->how);
	output_some(&s->document.text);
}

static void print_truncated(struct sacct *s, struct job_view view)
{
	struct step step = view.step ? *view.step : (struct step){ 0 };
	struct job j = *view.job;

	cut_to_window(s, &j.start, &j.end);
	cut_to_window(s, &step.start, &step.end);
	view.job = &j;
	view.step = view.step ? &step : NULL;
	print_view(s, &view);
}

static void print_environment(struct buf *out, const struct buf *packed)
{
	struct strs env = { 0 };

	env_unpack(&env, packed);
	EACH (const char, var, &env) {
		print_safe(out, var);
		buf_addc(out, '\n');
	}
	strs_free(&env);
}

static void print_script(struct sacct *s, const struct job *j)
{
	struct buf *out = &s->document.text;
	struct err err;
	struct submission *job = rpc_call(&s->rpc,
					  s->environments ? MSG_READ_ENVIRONMENT
							  : MSG_READ_SCRIPT,
					  &(struct job_wait){ j->id }, &err);

	if (!s->report.no_header) {
		buf_adds(out, s->environments ? "Environment used for "
					      : "Batch Script for ");
		job_print_id(out, j);
		buf_addc(out, '\n');
		buf_fill(out, '-', 80);
		buf_addc(out, '\n');
	}
	if (job && s->environments)
		print_environment(out, &job->env);
	else if (job)
		buf_add(out, job->script.p, job->script.len);
	else
		hint("job %u: %s", j->id, err.msg);
	buf_adds(out, job ? "\n" : "NONE\n");
	wire_free(submission_schema, job);
}

static void visit(const struct job_view *view, void *arg)
{
	struct sacct *s = arg;

	if (s->scripts)
		print_script(s, view->job);
	else if (s->truncate)
		print_truncated(s, *view);
	else
		print_view(s, view);
}

static void print_header(struct sacct *s)
{
	if (s->report.json)
		document_open(&s->document, "jobs");
	else if (!s->report.no_header && !s->scripts)
		print_ruled_row(&s->document.text, &s->columns, NULL, &s->style,
				&s->how);
}

int sacct_main(char **args)
{
	struct sacct s = { 0 };

	report_parse_options(options, &s, "SACCT_", args);
	if (s.help_format) {
		list_fields();
		return 0;
	}
	s.style = report_style(&s.report, FOR_SACCT);
	if (s.unit)
		s.style.unit = units[s.unit][0];
	complete_query(&s);
	choose_columns(&s);
	report_cluster(&s.rpc, &s.report);
	print_header(&s);
	TOUR (t, &s.rpc, &s.report.scope)
		query_walk(&s.rpc, &(struct job_walk){
					   &s.query, visit, &s, .history = true,
					   .no_steps = s.report.json,
					   .unfold = s.unfold });
	if (s.report.json)
		document_close(&s.document, &s.rpc);
	output(&s.document.text);
	return 0;
}
