/* qstat: lists jobs and queues as PBS does. */
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>

#include "core/model/job_getters.h"
#include "core/model/version.h"
#include "core/os/file.h"
#include "core/text/date.h"
#include "core/text/hostlist.h"
#include "core/text/json.h"
#include "core/text/quantity.h"
#include "exec/applets.h"
#include "exec/client/foreign/common.h"

enum { PBS_UNKNOWN = 153 };

struct qstat {
	struct job_query query;
	char *format;
	bool alternative, full, history, only_finished, only_idle, only_running,
		nodes, queues, unfold, wide, moot;
};

/* PBS Professional says F of a job that is over, and Torque C. */
static const char *finished_letter = "C";

#define AT(member) offsetof(struct qstat, member)

static const struct opt options[] = {
	{ "all", 'a', &type_flag, AT(alternative), NULL,
	  "show what each job asked for" },
	{ "finished", 'H', &type_flag, AT(only_finished), NULL,
	  "only jobs that are over" },
	{ "format", 'F', &type_text, AT(format), "json",
	  "with -f, print JSON" },
	{ "full", 'f', &type_flag, AT(full), NULL, "show every attribute" },
	{ "history", 'x', &type_flag, AT(history), NULL,
	  "also jobs that are over: those named, or of the last day" },
	{ "idle", 'i', &type_flag, AT(only_idle), NULL, "only jobs that wait" },
	{ "limits", 'q', &type_flag, AT(queues), NULL, "the same as -Q" },
	{ "nodes", 'n', &type_flag, AT(nodes), NULL,
	  "as -a, with each job's nodes" },
	{ "one-line", '1', &type_flag, AT(moot), NULL,
	  "keep a job on one line, as is always done" },
	{ "queues", 'Q', &type_flag, AT(queues), NULL, "list the partitions" },
	{ "running", 'r', &type_flag, AT(only_running), NULL,
	  "only jobs that have started" },
	{ "subjobs", 't', &type_flag, AT(unfold), NULL,
	  "a line for each waiting task of an array" },
	{ "user", 'u', &type_users, AT(query.filter.uids), "LIST",
	  "as -a, with only these users' jobs" },
	{ "wide", 'w', &type_flag, AT(wide), NULL, "wider columns" },
	{ "arrays", 'J' },
	{ "comments", 's' },
	{ 0 },
};

static const char *state_letter(const struct job *j)
{
	if (job_has_ended(j))
		return j->completing ? "E" : finished_letter;
	if (j->state != PENDING)
		return j->state == RUNNING ? "R" : "S";
	if (j->held || j->reason == R_DEPENDENCY ||
	    j->reason == R_DEPENDENCY_NEVER)
		return "H";
	return j->reason == R_BEGIN_TIME ? "W" : "Q";
}

static struct value clock_time(int64_t seconds, bool full, struct style *style)
{
	value_printf(style, "%02jd:%02d", (intmax_t)seconds / 3600,
		     (int)(seconds / 60 % 60));
	return full ? value_printf(style, ":%02d", (int)(seconds % 60))
		    : V_SCRATCH(style);
}

static struct value limit_time(uint32_t minutes, bool full, struct style *style)
{
	return minutes && minutes != INFINITE
		       ? clock_time(minutes * INT64_C(60), full, style)
	       : full ? V_BLANK()
		      : V_TEXT("--");
}

static struct value date(int64_t when, struct style *style)
{
	print_date(&style->scratch, when, "%a %b %e %H:%M:%S %Y", 0);
	return when ? V_SCRATCH(style) : V_BLANK();
}

/* The value of one of our own fields, after some text. */
static struct value borrowed(const char *before, const char *name,
			     const struct job_view *view, struct style *style)
{
	struct style own = { style->dialect, style->now };
	struct value v = field_get(field_named(job_fields, name), view, &own);

	buf_printf(&style->scratch, "%s:", before ?: "");
	value_print(&style->scratch, v, &own);
	buf_free(&own.scratch);
	return V_SCRATCH(style);
}

GETTER(id)
{
	if (!j->array_id)
		return V_NUMBER(j->id);
	return j->array_tasks.n ? value_printf(style, "%u[]", j->array_id)
				: value_printf(style, "%u[%u]", j->array_id,
					       j->array_task);
}

GETTER(hosts)
{
	struct strs names = { 0 };
	struct err err;

	EACH (const struct share, share, &j->shares) {
		buf_sep(&style->scratch, "+");
		buf_printf(&style->scratch, "%s/0*%u", share->name,
			   bitmap_count(&share->cpus));
	}
	if (!j->shares.n && j->node_list)
		hostlist_expand(j->node_list, &names, &err);
	EACH (const char, name, &names) {
		buf_sep(&style->scratch, "+");
		buf_printf(&style->scratch, "%s/0", name);
	}
	strs_free(&names);
	return style->scratch.len ? V_SCRATCH(style) : V_BLANK();
}

GETTER(exit_status)
{
	if (!job_has_ended(j))
		return V_BLANK();
	if (!j->status && j->state != COMPLETED)
		return V_NUMBER(256 + SIGTERM);
	if (j->state == OUT_OF_MEMORY)
		return V_NUMBER(256 + SIGKILL);
	return V_NUMBER(WIFSIGNALED(j->status) ? 256 + WTERMSIG(j->status)
					       : WEXITSTATUS(j->status));
}

#define IF_SET(text) ((text) ? V_TEXT(text) : V_BLANK())

PLAIN(name, V_TEXT(j->spec->name))
PLAIN(user, V_TEXT(j->user))
PLAIN(owner, value_printf(style, "%s@%s", j->user,
			  j->spec->submit_host ?: view->cluster))
PLAIN(state, V_TEXT(state_letter(j)))
PLAIN(queue, V_TEXT(job_partition(j)))
PLAIN(server, V_TEXT(view->cluster))
PLAIN(account, IF_SET(j->spec->account))
PLAIN(project, IF_SET(j->spec->wckey))
PLAIN(depend, IF_SET(j->spec->dependency))
PLAIN(holds, V_TEXT(j->held == R_HELD_USER ? "u" : j->held ? "o" : "n"))
PLAIN(comment, j->state == PENDING ? value_printf(style, "Not Running: %s",
						  reason_name(j->reason))
				   : IF_SET(j->note))
PLAIN(created, date(j->submit, style))
PLAIN(started, date(j->start, style))
PLAIN(ended, date(job_has_ended(j) ? j->end : 0, style))
PLAIN(output, borrowed(j->spec->submit_host, "StdOut", view, style))
PLAIN(errors, borrowed(j->spec->submit_host, "StdErr", view, style))
PLAIN(priority, V_NUMBER(j->priority))
PLAIN(nodes, V_NUMBER(j->tres.nodes))
PLAIN(cpus, V_NUMBER(j->tres.cpus))
PLAIN(memory, value_printf(style, "%ju%s",
			   (uintmax_t)(j->tres.mem % 1024 ? j->tres.mem
							  : j->tres.mem / 1024),
			   j->tres.mem % 1024 ? "mb" : "gb"))
PLAIN(limit, limit_time(j->spec->time_limit, true, style))
PLAIN(brief_limit, limit_time(j->spec->time_limit, false, style))
PLAIN(walltime, j->start ? clock_time(job_elapsed(j, style->now), true, style)
			 : V_BLANK())
PLAIN(used, j->start ? clock_time(job_elapsed(j, style->now), true, style)
		     : V_NUMBER(0))
PLAIN(brief_used, j->start
			  ? clock_time(job_elapsed(j, style->now), false, style)
			  : V_TEXT("--"))
PLAIN(session, V_TEXT("--"))
PLAIN(runs, V_NUMBER(j->restarts + (j->start != 0)))
PLAIN(work_dir, IF_SET(j->spec->work_dir))

/* Those with a key are the attributes of -f. Keys that start alike stand
 * together. */
static const struct field fields[] = {
	{ 0, "Id", "Job ID", .get = get_id },
	{ 0, "Name", "Name", .show = "Job_Name", get_name },
	{ 0, "Jobname", "Jobname", .get = get_name },
	{ 0, "User", "User", .get = get_user },
	{ 0, "Username", "Username", .get = get_user },
	{ .show = "Job_Owner", get_owner },
	{ .show = "resources_used.walltime", get_walltime },
	{ 0, "State", "S", .show = "job_state", get_state },
	{ 0, "Queue", "Queue", .show = "queue", get_queue },
	{ .show = "server", get_server },
	{ .show = "Account_Name", get_account },
	{ .show = "ctime", get_created },
	{ .show = "depend", get_depend },
	{ .show = "Error_Path", get_errors },
	{ 0, "Hosts", "Nodes", .show = "exec_host", get_hosts },
	{ .show = "Hold_Types", get_holds },
	{ .show = "Output_Path", get_output },
	{ .show = "Priority", get_priority },
	{ .show = "qtime", get_created },
	{ 0, "Memory", "Memory", .show = "Resource_List.mem", get_memory },
	{ 0, "Cpus", "TSK", .show = "Resource_List.ncpus", get_cpus },
	{ 0, "Nodes", "NDS", .show = "Resource_List.nodect", get_nodes },
	{ .show = "Resource_List.walltime", get_limit },
	{ .show = "stime", get_started },
	{ .show = "obittime", get_ended },
	{ .show = "jobdir", get_work_dir },
	{ .show = "comment", get_comment },
	{ .show = "run_count", get_runs },
	{ .show = "Exit_status", get_exit_status },
	{ .show = "project", get_project },
	{ 0, "Used", "Time Use", .get = get_used },
	{ 0, "Session", "SessID", .get = get_session },
	{ 0, "Limit", "Time", .get = get_brief_limit },
	{ 0, "Elapsed", "Time", .get = get_brief_used },
	{ 0 },
};

static void print_attributes(struct buf *out, const struct job_view *view,
			     struct style *style)
{
	buf_adds(out, "Job Id: ");
	value_print(out, field_get(&fields[0], view, style), style);
	FIELDS_EACH(f, fields)
	{
		struct value v =
			f->show ? field_get(f, view, style) : V_BLANK();

		if (v.kind == V_BLANK)
			continue;
		buf_printf(out, "\n    %s = ", f->show);
		value_print(out, v, style);
	}
	buf_adds(out, "\n\n");
}

/* A key with a dot is a member of an object. */
static void write_attributes(struct json *w, const struct job_view *view,
			     struct style *style)
{
	struct buf id = { 0 };
	char *group = NULL;

	value_print(&id, field_get(&fields[0], view, style), style);
	json_open(w, id.p, '{');
	FIELDS_EACH(f, fields)
	{
		struct value v =
			f->show ? field_get(f, view, style) : V_BLANK();
		const char *dot = f->show ? strchr(f->show, '.') : NULL;

		if (v.kind == V_BLANK)
			continue;
		if (group && !str_after(f->show, group)) {
			json_close(w, '}');
			str_set(&group, NULL);
		}
		if (dot && !group)
			json_open(w, group = xstrndup(f->show, dot - f->show),
				  '{');
		if (v.kind == V_NUMBER)
			json_number(w, dot ? dot + 1 : f->show, v.number);
		else
			json_text(w, dot ? dot + 1 : f->show, v.text);
	}
	if (group)
		json_close(w, '}');
	json_close(w, '}');
	free(group);
	buf_free(&id);
}

static void print_full(const struct vec *views, bool as_json)
{
	struct style style = query_style(FOR_SACCT);
	struct buf text = { 0 };
	struct json w = { &text };

	if (as_json) {
		json_open(&w, NULL, '{');
		json_number(&w, "timestamp", style.now);
		json_text(&w, "pbs_version", "sluice " SLUICE_VERSION);
		json_open(&w, "Jobs", '{');
	}
	EACH (const struct job_view, view, views) {
		if (as_json)
			write_attributes(&w, view, &style);
		else
			print_attributes(&text, view, &style);
		output_some(&text);
	}
	if (as_json) {
		json_close(&w, '}');
		json_close(&w, '}');
	}
	output(&text);
}

/* Programs skip the lines above the jobs by their number. */
static void print_table(const struct qstat *q, const struct vec *views)
{
	bool asked = q->alternative || q->nodes || q->only_idle ||
		     q->only_running || q->only_finished ||
		     q->query.filter.uids.n;
	int name = q->wide ? 30 : 0;
	char *format =
		asked ? xasprintf(
				"Id:17 ,Username:%d ,Queue:%d ,Jobname:%d ,Session:.6 ,Nodes:.4 ,Cpus:.5 ,Memory:.8 ,Limit:.6 ,State:1 ,Elapsed:6%s",
				name ?: 8, name ?: 8, name ?: 10,
				q->nodes ? " ,Hosts:0" : "")
		      : xasprintf(
				"Id:17 ,Name:%d ,User:%d ,Used:.9 ,State:1 ,Queue:0",
				name ?: 16, name ?: 16);
	const struct vec *columns = foreign_columns(format, fields);
	struct buf rule = { 0 };

	if (asked)
		printf("\n%s:\n%*s\n",
		       ((struct job_view *)views->v[0])->cluster,
		       q->wide ? 152 : 88, "Req'd  Req'd   Elap  ");
	foreign_print(columns, &(struct vec){ 0 }, true);
	EACH (const struct column, c, columns) {
		buf_sep(&rule, " ");
		buf_fill(&rule, '-', c->width ?: strlen(c->field->heading));
	}
	puts(rule.p);
	foreign_print(columns, views, false);
}

static void require_queues(const struct node_page *page,
			   const struct strs *names)
{
	EACH (const char, name, names) {
		bool known = false;

		EACH (const struct partition, p, &page->partitions)
			known |= str_eq(p->name, name);
		if (!known)
			fatal("Unknown queue %s", name);
	}
}

static int list_queues(struct rpc *rpc, const struct strs *names)
{
	const struct node_page *page = query_nodes(rpc);
	struct vec views = { 0 };
	struct style style = { 0 };

	require_queues(page, names);

	foreign_list_jobs(rpc,
			  (struct job_query){ .filter.states = STATES_ACTIVE },
			  false, &views);
	printf("%-16s %5s Ena Str %5s %5s %5s Walltime\n---------------- ----- --- --- ----- ----- ----- --------\n",
	       "Queue", "Tot", "Que", "Run", "Hld");
	EACH (const struct partition, p, &page->partitions) {
		uint32_t all = 0, running = 0, held = 0;

		if (names->n ? !strs_has(names, p->name)
			     : strs_has(&page->hidden, p->name))
			continue;
		EACH (const struct job_view, view, &views) {
			uint32_t tasks =
				list_has(job_partition(view->job), p->name)
					? job_task_count(view->job)
					: 0;

			all += tasks;
			running += view->job->start ? tasks : 0;
			held += *state_letter(view->job) == 'H' ? tasks : 0;
		}
		buf_cut(&style.scratch, 0);
		printf("%-16s %5u %3s %3s %5u %5u %5u %s\n", p->name, all,
		       p->state <= PARTITION_DOWN ? "yes" : "no",
		       p->state == PARTITION_UP || p->state == PARTITION_DRAIN
			       ? "yes"
			       : "no",
		       all - running - held, running, held,
		       limit_time(p->max_time, true, &style).text ?: "--");
	}
	return 0;
}

/* An operand is a job's id if it starts with a digit, and else a queue. */
static void complete_query(struct qstat *q, const struct strs *operands,
			   struct strs *ids)
{
	struct filter *filter = &q->query.filter;
	uint32_t running =
		STATES_ACTIVE & ~(STATE_BIT(PENDING) | STATE_BIT(SPECIAL_EXIT));

	EACH (const char, word, operands) {
		if (strchr("0123456789", *word)) {
			foreign_parse_id(word, &filter->refs);
			strs_add(ids, word);
		} else if (*word != '@') {
			strs_give(&filter->partitions,
				  xstrndup(word, strcspn(word, "@")));
		}
	}
	q->query.shares = true;
	q->history |= q->only_finished;
	if (q->history)
		finished_letter = "F";
	if (q->only_idle || q->only_running)
		filter->states = (q->only_idle ? STATES_ACTIVE & ~running : 0) |
				 (q->only_running ? running : 0);
	else if (!ids->n)
		filter->states = STATES_ACTIVE;
}

/* The queue's record of a job that is not over has more to say. */
static void add_history(struct rpc *rpc, struct job_query query,
			struct vec *views)
{
	struct vec past = { 0 };
	struct idmap listed = { 0 };

	query.filter.states = 0;
	query.since = query.filter.refs.n ? 0 : clock_now() - 86400;
	foreign_list_jobs(rpc, query, true, &past);
	EACH (struct job_view, view, views)
		idmap_put(&listed, view->job->id, view);
	EACH (struct job_view, view, &past)
		if (job_is_done(view->job) &&
		    !idmap_get(&listed, view->job->id))
			vec_add(views, view);
}

int qstat_main(char **args)
{
	struct qstat q = { 0 };
	struct opts opts = { options, &q };
	struct vec views = { 0 };
	struct strs ids = { 0 };
	struct rpc rpc = { 0 };
	int status = 0;

	command_parse(&opts, args, "[OPTION...] [JOB|QUEUE...]");
	if (q.format && (!str_ieq(q.format, "json") || !q.full || q.queues))
		fatal("-F takes json, and needs -f and jobs");
	if (q.queues && q.full)
		say("warning: -f has no effect on queues; see `scontrol show partition`");
	if (q.queues)
		return list_queues(&rpc, &opts.operands);
	complete_query(&q, &opts.operands, &ids);
	if (q.query.filter.partitions.n)
		require_queues(query_nodes(&rpc), &q.query.filter.partitions);

	if (!q.only_finished)
		foreign_list_jobs(&rpc, q.query, false, &views);
	if (q.history)
		add_history(&rpc, q.query, &views);
	if (q.unfold)
		foreign_unfold(&views);
	foreign_sort(&views);
	if (q.full)
		print_full(&views, q.format);
	else if (views.n)
		print_table(&q, &views);
	for (uint32_t i = 0; i < ids.n && !q.query.filter.states; i++) {
		if (!foreign_ref_is_listed(q.query.filter.refs.v[i], &views)) {
			say("Unknown Job Id %s", ids.v[i]);
			status = PBS_UNKNOWN;
		}
	}
	return status;
}
