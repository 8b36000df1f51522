/* bjobs: lists jobs as LSF does. */
#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>

#include "core/model/job_getters.h"
#include "core/model/lsf.h"
#include "core/os/file.h"
#include "core/text/date.h"
#include "core/text/json.h"
#include "core/text/quantity.h"
#include "core/text/words.h"
#include "exec/applets.h"
#include "exec/client/foreign/common.h"

#define USUAL \
	"jobid:10 ,user:7 ,stat:5 ,queue:10 ,from_host:11 ,exec_host:11 ,job_name:10 ,submit_time:0"
#define WIDE \
	"jobid:0 ,user:0 ,stat:0 ,queue:0 ,from_host:0 ,exec_host:0 ,job_name:0 ,submit_time:0"

enum { LSF_FAILED = 255 };

struct bjobs {
	struct job_query query;
	char *format, *name, *user;
	bool all, done, is_long, json, no_header, pending, running, suspended,
		wide;
};

#define AT(member) offsetof(struct bjobs, member)

static const struct opt options[] = {
	{ "all", 'a', &type_flag, AT(all), NULL,
	  "also jobs that have just ended" },
	{ "done", 'd', &type_flag, AT(done), NULL, "only those" },
	{ "format", 'o', &type_text, AT(format), "FIELDS",
	  "e.g. \"jobid stat:6 exit_code delimiter='|'\"" },
	{ "host", 'm', &type_host_names, AT(query.filter.nodes), "HOSTS",
	  "only jobs on these nodes" },
	{ "json", 0, &type_flag, AT(json), NULL, "print the fields as JSON" },
	{ "long", 'l', &type_flag, AT(is_long), NULL, "show every field" },
	{ "name", 'J', &type_text, AT(name), "NAME",
	  "only jobs with this name, which may have a *" },
	{ "noheader", 0, &type_flag, AT(no_header), NULL,
	  "leave out the headings" },
	{ "pending", 'p', &type_flag, AT(pending), NULL,
	  "only jobs that wait, with the reason" },
	{ "project", 'P', &type_list, AT(query.filter.accounts), "NAME",
	  "only jobs of this account" },
	{ "queue", 'q', &type_list, AT(query.filter.partitions), "NAME",
	  "only jobs in this partition" },
	{ "running", 'r', &type_flag, AT(running), NULL, "only jobs that run" },
	{ "suspended", 's', &type_flag, AT(suspended), NULL,
	  "only jobs that are suspended" },
	{ "user", 'u', &type_text, AT(user), "USER|all",
	  "this user's jobs, in place of mine" },
	{ "wide", 'w', &type_flag, AT(wide), NULL, "cut nothing short" },
	{ 0 },
};

static const char *status_word(const struct job *j)
{
	if (j->state == PENDING)
		return j->held ? "PSUSP" : "PEND";
	if (j->state == SUSPENDED)
		return "SSUSP";
	return !job_is_done(j)	       ? "RUN"
	       : j->state == COMPLETED ? "DONE"
				       : "EXIT";
}

#define DASH V_NONE("-")
#define OR_DASH(text) ((text) ? V_TEXT(text) : DASH)

static struct value date(int64_t when, struct style *style)
{
	print_date(&style->scratch, when, "%b %e %H:%M", 0);
	return when ? V_SCRATCH(style) : DASH;
}

static struct value ours(const char *name, const struct job_view *view,
			 struct style *style)
{
	return field_get(field_named(job_fields, name), view, style);
}

GETTER(hosts)
{
	EACH (const struct share, share, &j->shares) {
		buf_sep(&style->scratch, ":");
		if (bitmap_count(&share->cpus) > 1)
			buf_printf(&style->scratch, "%u*",
				   bitmap_count(&share->cpus));
		buf_adds(&style->scratch, share->name);
	}
	return j->shares.n ? V_SCRATCH(style) : OR_DASH(j->node_list);
}

PLAIN(id, V_NUMBER(j->array_id ?: j->id))
PLAIN(index, V_NUMBER(j->array_id ? j->array_task : 0))
PLAIN(user, V_TEXT(j->user))
PLAIN(status, V_TEXT(status_word(j)))
PLAIN(queue, V_TEXT(job_partition(j)))
PLAIN(from, OR_DASH(j->spec->submit_host))
PLAIN(first_host,
      j->shares.n ? V_TEXT(((struct share *)j->shares.v[0])->name) : DASH)
PLAIN(name,
      j->array_id ? value_printf(style, "%s[%u]", j->spec->name, j->array_task)
		  : V_TEXT(j->spec->name))
PLAIN(project, OR_DASH(j->spec->account))
PLAIN(description, OR_DASH(j->spec->comment))
PLAIN(dependency, OR_DASH(j->spec->dependency))
PLAIN(submitted, date(j->submit, style))
PLAIN(started, date(j->start, style))
PLAIN(finished, date(job_is_done(j) ? j->end : 0, style))
PLAIN(run_time, value_printf(style, "%jd second(s)",
			     (intmax_t)job_elapsed(j, style->now)))
PLAIN(run_limit, j->spec->time_limit == INFINITE
			 ? DASH
			 : value_printf(style, "%u.0", j->spec->time_limit))
PLAIN(slots, V_NUMBER(j->tres.cpus))
PLAIN(nodes, V_NUMBER(j->tres.nodes))
PLAIN(memory, value_printf(style, "%ju M", (uintmax_t)j->tres.mem))
PLAIN(exit_code, job_is_done(j) && j->status
			 ? V_NUMBER(status_exit_code(j->status))
			 : DASH)
PLAIN(exit_reason, job_is_done(j) && j->state != COMPLETED
			   ? V_TEXT(state_name(j->state))
			   : DASH)
PLAIN(pend_reason, j->state == PENDING ? V_TEXT(reason_name(j->reason)) : DASH)
PLAIN(work_dir, OR_DASH(j->spec->work_dir))
PLAIN(output, ours("StdOut", view, style))
PLAIN(errors, ours("StdErr", view, style))

/* Those with a key are shown by -l. */
static const struct field fields[] = {
	{ 0, "jobid", "JOBID", .show = "Job", get_id },
	{ 0, "id", "JOBID", .get = get_id },
	{ 0, "jobindex", "JOBINDEX", .get = get_index },
	{ 0, "job_name", "JOB_NAME", .show = "Job Name", get_name },
	{ 0, "name", "JOB_NAME", .get = get_name },
	{ 0, "user", "USER", .show = "User", get_user },
	{ 0, "proj_name", "PROJ_NAME", .show = "Project", get_project },
	{ 0, "project", "PROJ_NAME", .get = get_project },
	{ 0, "stat", "STAT", .show = "Status", get_status },
	{ 0, "queue", "QUEUE", .show = "Queue", get_queue },
	{ 0, "job_description", "JOB_DESCRIPTION", .show = "Job Description",
	  get_description },
	{ 0, "from_host", "FROM_HOST", .show = "Submitted from host",
	  get_from },
	{ 0, "submit_time", "SUBMIT_TIME", .show = "Submitted", get_submitted },
	{ 0, "dependency", "DEPENDENCY", .show = "Dependency Condition",
	  get_dependency },
	{ 0, "pend_reason", "PEND_REASON", .show = "Pending Reason",
	  get_pend_reason },
	{ 0, "exec_cwd", "EXEC_CWD", .show = "CWD", get_work_dir },
	{ 0, "output_file", "OUTPUT_FILE", .show = "Output File", get_output },
	{ 0, "error_file", "ERROR_FILE", .show = "Error File", get_errors },
	{ 0, "slots", "SLOTS", .show = "Slots", get_slots },
	{ 0, "nalloc_slot", "NALLOC_SLOT", .get = get_slots },
	{ 0, "nexec_host", "NEXEC_HOST", .get = get_nodes },
	{ 0, "memlimit", "MEMLIMIT", .show = "Memory Limit", get_memory },
	{ 0, "runtimelimit", "RUNTIMELIMIT", .show = "Run Limit",
	  get_run_limit },
	{ 0, "exec_host", "EXEC_HOST", .show = "Hosts", get_hosts },
	{ 0, "first_host", "FIRST_HOST", .get = get_first_host },
	{ 0, "start_time", "START_TIME", .show = "Started", get_started },
	{ 0, "run_time", "RUN_TIME", .show = "Run Time", get_run_time },
	{ 0, "finish_time", "FINISH_TIME", .show = "Finished", get_finished },
	{ 0, "exit_code", "EXIT_CODE", .show = "Exit Code", get_exit_code },
	{ 0, "exit_reason", "EXIT_REASON", .show = "Exit Reason",
	  get_exit_reason },
	{ 0 },
};

/* FIELD[:[-]WIDTH]... [delimiter='TEXT'] */
static struct vec *chosen_columns(const char *text)
{
	const char *delimiter = " ";
	struct strs words = { 0 };
	struct buf format = { 0 };
	struct vec *columns;
	struct err err;

	must(words_split(text, &words, &err), &err);
	EACH (const char, word, &words) {
		const char *width = strchr(word, ':') ?: ":";

		if (str_after(word, "delimiter="))
			delimiter = str_after(word, "delimiter=");
		else if (width[1 + strspn(width + 1, "-0123456789")])
			fatal("-o %s: write FIELD or FIELD:WIDTH", word);
		else
			buf_printf(&format, "%.*s:%s0%s,",
				   (int)strcspn(word, ":"), word,
				   width[1] == '-' ? "." : "",
				   width + 1 + (width[1] == '-'));
	}
	if (!format.len)
		fatal("-o names no field");
	columns = foreign_columns(format.p, fields);
	for (uint32_t i = 0; i + 1 < columns->n; i++)
		str_set(&((struct column *)columns->v[i])->suffix, delimiter);
	return columns;
}

static void print_long(const struct vec *views)
{
	struct style style = query_style(FOR_SACCT);
	struct buf text = { 0 };

	EACH (const struct job_view, view, views) {
		const char *joint = "\n";
		unsigned n = 0;

		FIELDS_EACH(f, fields)
		{
			struct value v =
				f->show ? field_get(f, view, &style) : DASH;

			if (v.kind == V_NONE)
				continue;
			buf_printf(&text, "%s%s <", joint, f->show);
			value_print(&text, v, &style);
			buf_addc(&text, '>');
			joint = ++n < 6 ? ", " : ",\n    ";
		}
		buf_addc(&text, '\n');
		output_some(&text);
	}
	output(&text);
}

static void write_json(const struct vec *columns, const struct vec *views)
{
	struct style style = query_style(FOR_SACCT);
	struct buf text = { 0 }, value = { 0 };
	struct json w = { &text };

	json_open(&w, NULL, '{');
	json_text(&w, "COMMAND", "bjobs");
	json_number(&w, "JOBS", views->n);
	json_open(&w, "RECORDS", '[');
	EACH (const struct job_view, view, views) {
		json_open(&w, NULL, '{');
		EACH (const struct column, c, columns) {
			struct value v = field_get(c->field, view, &style);

			buf_cut(&value, 0);
			if (v.kind != V_NONE)
				value_print(&value, v, &style);
			json_text(&w, c->field->heading, value.p);
		}
		json_close(&w, '}');
		output_some(&text);
	}
	json_close(&w, ']');
	json_close(&w, '}');
	output(&text);
}

static uint32_t chosen_states(const struct bjobs *b)
{
	uint32_t waiting = STATE_BIT(PENDING) | STATE_BIT(SPECIAL_EXIT);
	uint32_t states =
		(b->pending ? waiting : 0) |
		(b->suspended ? STATE_BIT(SUSPENDED) : 0) |
		(b->running ? STATES_ACTIVE & ~waiting & ~STATE_BIT(SUSPENDED)
			    : 0) |
		(b->done ? STATES_ALL & ~STATES_ACTIVE : 0);

	return b->all ? 0 : states ?: b->query.filter.refs.n ? 0 : STATES_ACTIVE;
}

/* A job that is named, and has left the queue, is looked for in the history. */
static int find_missing(struct rpc *rpc, const struct bjobs *b,
			const struct strs *ids, struct vec *views)
{
	int status = 0;

	for (uint32_t i = 0; i < ids->n; i++) {
		struct job_query one = {
			.filter.refs = { &b->query.filter.refs.v[i], 1 }
		};
		const struct job_ref *ref = one.filter.refs.v[0];

		if (!b->query.filter.states &&
		    !foreign_ref_is_listed(ref, views))
			foreign_list_jobs(rpc, one, true, views);
		if (!foreign_ref_is_listed(ref, views)) {
			fprintf(stderr, "Job <%s> is not found\n", ids->v[i]);
			status = LSF_FAILED;
		}
	}
	return status;
}

static void print_jobs(const struct bjobs *b, const struct vec *views)
{
	const struct vec *columns =
		b->format ? chosen_columns(b->format)
			  : foreign_columns(
				    xasprintf("%s%s", b->wide ? WIDE : USUAL,
					      b->pending ? " ,pend_reason:0"
							 : ""),
				    fields);

	if (b->json)
		write_json(columns, views);
	else if (b->is_long)
		print_long(views);
	else if (views->n)
		foreign_print(columns, views, !b->no_header);
}

int bjobs_main(char **args)
{
	struct bjobs b = { .query.shares = true };
	struct opts opts = { options, &b };
	struct vec found = { 0 }, views = { 0 };
	struct strs words = { 0 };
	struct rpc rpc = { 0 };
	int status;

	lsf_respell(options, args, &words);
	command_parse(&opts, words.v, "[OPTION...] [JOB...]");
	EACH (const char, id, &opts.operands)
		foreign_parse_id(id, &b.query.filter.refs);
	foreign_choose_user(b.user
				    ?: opts.operands.n ? "all"
						       : NULL,
			    &b.query.filter);
	b.query.filter.states = chosen_states(&b);
	foreign_list_jobs(&rpc, b.query, false, &found);
	status = find_missing(&rpc, &b, &opts.operands, &found);
	EACH (struct job_view, view, &found)
		if (!b.name || fnmatch(b.name, view->job->spec->name, 0) == 0)
			vec_add(&views, view);
	foreign_unfold(&views);
	foreign_sort(&views);
	print_jobs(&b, &views);
	if (!views.n && !status && !b.json)
		fprintf(stderr, "No %sjob found\n",
			b.all || b.done ? "" : "unfinished ");
	return status;
}
