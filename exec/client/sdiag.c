/* sdiag: shows the controller's counters. Exporters read Slurm's labels, so
 * the one pass that both schedules and backfills is shown under both headings.
 */
#include <unistd.h>

#include "core/os/user.h"
#include "core/text/date.h"
#include "core/text/words.h"
#include "exec/applets.h"
#include "exec/client/report.h"
#include "exec/command.h"

#define RULE "*******************************************************\n"

struct sdiag {
	struct report report;
	bool reset, by_id, by_time, by_mean;
};

#define AT(member) offsetof(struct sdiag, member)

static const struct opt options[] = {
	{ "all", 'a', &type_flag, AT(report.moot), NULL,
	  "show everything, as is always done" },
	{ "cluster", 0, &type_text, AT(report.scope.clusters) },
	{ "json", 0, &type_json, AT(report.json), NULL,
	  "print JSON, with Slurm's keys" },
	{ "reset", 'r', &type_flag, AT(reset), NULL,
	  "as an operator, start counting from zero" },
	{ "sort-by-id", 'i', &type_flag, AT(by_id), NULL,
	  "order requests by their number or user" },
	{ "sort-by-time", 't', &type_flag, AT(by_time), NULL,
	  "order them by their total time" },
	{ "sort-by-time2", 'T', &type_flag, AT(by_mean), NULL,
	  "order them by their mean time" },
	{ "yaml", 0, &type_json, AT(report.json), NULL,
	  "the same as --json, which is also YAML" },
	CLUSTER_OPTIONS(AT(report)),
	{ 0 },
};

/* With no key, the label is a heading. Either one may be missing. */
struct figure {
	const char *label, *key;
	uint64_t value;
	bool is_date;
};

typedef void figure_fn(const struct figure *f, void *arg);

static void each_figure(const struct statistics *s, figure_fn *show, void *arg)
{
	const struct series *time = &s->pass_time, *depth = &s->pass_depth,
			    *queue = &s->queue_length,
			    *commit = &s->commit_time;
	const struct figure figures[] = {
		{ RULE "sdiag output at ", "req_time", s->now, true },
		{ "Data since      ", "req_time_start", s->since, true },
		{ RULE "Server thread count:  ", "server_thread_count",
		  s->threads },
		{ "Agent queue size:     ", "agent_queue_size", s->held },
		{ "Agent count:          ", "agent_count", s->agents },
		{ "DBD Agent queue size: ", "dbd_agent_queue_size",
		  s->uncommitted },
		{ "\nJobs submitted: ", "jobs_submitted", s->jobs.submitted },
		{ "Jobs started:   ", "jobs_started", s->jobs.started },
		{ "Jobs completed: ", "jobs_completed", s->jobs.completed },
		{ "Jobs canceled:  ", "jobs_canceled", s->jobs.cancelled },
		{ "Jobs failed:    ", "jobs_failed", s->jobs.failed },
		{ "\nJob states ts:  ", "job_states_ts", s->now, true },
		{ "Jobs pending:   ", "jobs_pending", s->pending },
		{ "Jobs running:   ", "jobs_running", s->running },
		{ "\nMain schedule statistics (microseconds):" },
		{ "\tLast cycle:   ", "schedule_cycle_last", time->last },
		{ "\tMax cycle:    ", "schedule_cycle_max", time->most },
		{ "\tTotal cycles: ", "schedule_cycle_total", time->count },
		{ NULL, "schedule_cycle_sum", time->total },
		{ "\tMean cycle:   ", "schedule_cycle_mean",
		  series_mean(time) },
		{ "\tMean depth cycle:  ", "schedule_cycle_mean_depth",
		  series_mean(depth) },
		{ "\tCycles per minute: ", "schedule_cycle_per_minute",
		  time->count * 60 / MAX(s->now - s->since, 60) },
		{ "\tLast queue length: ", "schedule_queue_length",
		  queue->last },
		{ "\nBackfilling stats" },
		{ "\tTotal backfilled jobs (since last slurm start): ",
		  "bf_backfilled_jobs",
		  s->backfilled_before + s->jobs.backfilled },
		{ "\tTotal backfilled jobs (since last stats cycle start): ",
		  "bf_last_backfilled_jobs", s->jobs.backfilled },
		{ "\tTotal cycles: ", "bf_cycle_counter", time->count },
		{ "\tLast cycle when: ", "bf_when_last_cycle", s->last_pass,
		  true },
		{ "\tLast cycle: ", "bf_cycle_last", time->last },
		{ "\tMax cycle:  ", "bf_cycle_max", time->most },
		{ "\tMean cycle: ", "bf_cycle_mean", series_mean(time) },
		{ "\tLast depth cycle: ", "bf_last_depth", depth->last },
		{ "\tDepth Mean: ", "bf_depth_mean", series_mean(depth) },
		{ "\tLast queue length: ", "bf_queue_len", queue->last },
		{ "\tQueue length mean: ", "bf_queue_len_mean",
		  series_mean(queue) },
		{ "\nCommit statistics (microseconds):" },
		{ "\tLast commit:   ", "commit_last", commit->last },
		{ "\tMax commit:    ", "commit_max", commit->most },
		{ "\tTotal commits: ", "commit_total", commit->count },
		{ "\tMean commit:   ", "commit_mean", series_mean(commit) },
	};

	for (size_t i = 0; i < LEN(figures); i++)
		show(&figures[i], arg);
}

static void print_figure(const struct figure *f, void *out)
{
	if (!f->label)
		return;
	buf_adds(out, f->label);
	if (f->is_date)
		print_date(out, (int64_t)f->value, "%a %b %d %H:%M:%S %Y", 0);
	if (f->key)
		buf_printf(out, f->is_date ? " (%ju)" : "%ju",
			   (uintmax_t)f->value);
	buf_addc(out, '\n');
}

static void write_figure(const struct figure *f, void *json)
{
	if (f->is_date)
		json_optional(json, f->key, V_DATE((int64_t)f->value));
	else if (f->key)
		json_number(json, f->key, (int64_t)f->value);
}

static char *message_name(uint32_t type)
{
	return xstrdup(message_of(type) ? message_of(type)->name : "UNKNOWN");
}

/* One of the two lists of requests. */
struct section {
	const struct vec *rows;
	const char *title, *key, *name_key, *id_key;
	int name_width, id_width;
	char *(*name)(uint32_t key);
};

static void print_section(struct buf *out, const struct section *s)
{
	buf_printf(out, "\nRemote Procedure Call statistics by %s\n", s->title);
	EACH (const struct request_times, row, s->rows)
		buf_printf(
			out,
			"\t%-*s(%*u) count:%-6ju ave_time:%-6ju total_time:%ju\n",
			s->name_width, s->name(row->key), s->id_width, row->key,
			(uintmax_t)row->time.count,
			(uintmax_t)series_mean(&row->time),
			(uintmax_t)row->time.total);
}

static void write_section(struct json *w, const struct section *s)
{
	json_open(w, s->key, '[');
	EACH (const struct request_times, row, s->rows) {
		json_open(w, NULL, '{');
		json_number(w, s->id_key, row->key);
		json_text(w, s->name_key, s->name(row->key));
		json_number(w, "count", (int64_t)row->time.count);
		json_number(w, "total_time", (int64_t)row->time.total);
		json_optional(w, "average_time",
			      V_NUMBER(series_mean(&row->time)));
		json_close(w, '}');
	}
	json_close(w, ']');
}

static uint64_t weight(const struct sdiag *o, const struct request_times *row)
{
	if (o->by_id)
		return UINT32_MAX - row->key;
	if (o->by_time)
		return row->time.total;
	return o->by_mean ? series_mean(&row->time) : row->time.count;
}

static int heaviest_first(const void *a, const void *b, void *o)
{
	return CMP(weight(o, b), weight(o, a));
}

static void show(struct sdiag *o, struct statistics *s, const char *cluster,
		 struct buf *out)
{
	const struct section types = { &s->by_type,
				       "message type",
				       "rpcs_by_message_type",
				       "message_type",
				       "type_id",
				       40,
				       5,
				       message_name };
	const struct section users = { &s->by_user, "user",    "rpcs_by_user",
				       "user",	    "user_id", 16,
				       8,	    user_name };
	struct json w = { out };

	vec_sort(&s->by_type, heaviest_first, o);
	vec_sort(&s->by_user, heaviest_first, o);
	if (!o->report.json) {
		each_figure(s, print_figure, out);
		print_section(out, &types);
		print_section(out, &users);
		return;
	}
	json_open(&w, NULL, '{');
	json_open(&w, "statistics", '{');
	each_figure(s, write_figure, &w);
	write_section(&w, &types);
	write_section(&w, &users);
	json_close(&w, '}');
	json_trailer(&w, cluster, user_name(getuid()));
	json_close(&w, '}');
}

static void *ask(struct rpc *rpc, enum msg_type type)
{
	struct err err;
	void *reply = rpc_call(rpc, type, NULL, &err);

	if (!reply && err.code == E_ACCESS_DENIED)
		fatal("only an operator may reset the statistics");
	if (!reply)
		fatal("%s", err.msg);
	return reply;
}

int sdiag_main(char **args)
{
	struct sdiag o = { 0 };
	struct rpc rpc = { 0 };
	struct buf text = { 0 };
	const struct cluster_info *info;

	report_parse_options(options, &o, "SDIAG_", args);
	report_cluster(&rpc, &o.report);
	tour_settle(&rpc, &o.report.scope);
	info = ask(&rpc, MSG_PING);
	if (o.reset) {
		ask(&rpc, MSG_RESET_STATISTICS);
		buf_adds(&text, "Reset scheduling statistics\n");
	} else {
		show(&o, ask(&rpc, MSG_STATISTICS), info->name, &text);
	}
	output(&text);
	return 0;
}
