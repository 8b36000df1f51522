/* Jobs and steps in JSON. */
#include <sys/wait.h>

#include "core/model/gres.h"
#include "core/model/records_json.h"
#include "core/model/vars.h"
#include "core/model/version.h"
#include "core/text/hostlist.h"
#include "core/text/quantity.h"

enum { MICROSECONDS = 1000000 };

/* Defines as_NAME(), whose body sees the writer w, the key, the job j, the step
 * or NULL, and the item. */
#define FORM(name) \
	static void name##_of(struct json *w, const char *key, \
			      const struct job *j, const struct step *step, \
			      const struct json_item *item); \
	static void as_##name(struct json *w, const struct json_item *item) \
	{ \
		const struct job_view *view = item->row; \
		name##_of(w, item->key, view->job, view->step, item); \
	} \
	static void name##_of(struct json *w, const char *key, \
			      const struct job *j UNUSED, \
			      const struct step *step UNUSED, \
			      const struct json_item *item UNUSED)

#define PLAIN(name, writer, expression) \
	FORM(name) \
	{ \
		writer(w, key, expression); \
	}

static void put_status(struct json *w, const char *key, uint32_t status)
{
	bool killed = WIFSIGNALED(status);

	json_open(w, key, '{');
	json_words(w, "status",
		   killed   ? "SIGNALED"
		   : status ? "ERROR"
			    : "SUCCESS",
		   "");
	json_optional(w, "return_code",
		      killed ? V_BLANK() : V_NUMBER(WEXITSTATUS(status)));
	json_open(w, "signal", '{');
	json_optional(w, "id", killed ? V_NUMBER(WTERMSIG(status)) : V_BLANK());
	json_text(w, "name", killed ? signal_name(WTERMSIG(status)) : NULL);
	json_close(w, '}');
	json_close(w, '}');
}

/* "gres/gpu" is the type gres, with the name gpu. */
static void put_amount(struct json *w, const char *name, int id, uint64_t count)
{
	const char *slash = strchrnul(name, '/');
	char *type;

	if (!count)
		return;
	type = xstrndup(name, slash - name);
	json_open(w, NULL, '{');
	json_text(w, "type", type);
	json_text(w, "name", slash + (*slash != '\0'));
	json_number(w, "id", id);
	json_number(w, "count", (int64_t)count);
	json_close(w, '}');
	free(type);
}

/* The first few ids are the same in every Slurm; the others are not numbered
 * here. */
static void put_tres(struct json *w, const char *key, const struct tres *tres)
{
	json_open(w, key, '[');
	put_amount(w, "cpu", 1, tres->cpus);
	put_amount(w, "mem", 2, tres->mem);
	put_amount(w, "node", 4, tres->nodes);
	put_amount(w, "billing", 5, tres->billing);
	EACH (const struct amount, amount, &tres->others)
		put_amount(w, amount->name, 0, amount->count);
	json_close(w, ']');
}

static void put_micros(struct json *w, const char *key, uint64_t micros)
{
	json_open(w, key, '{');
	json_number(w, "seconds", (int64_t)(micros / MICROSECONDS));
	json_number(w, "microseconds", (int64_t)(micros % MICROSECONDS));
	json_close(w, '}');
}

/* The state proper, and then what squeue shows in its place. */
FORM(state)
{
	json_open(w, key, '[');
	json_text(w, NULL, state_name(step ? step->state : j->state));
	if (!step && item->style->dialect != FOR_SACCT &&
	    job_shown_state(j) != j->state)
		json_text(w, NULL, state_name(job_shown_state(j)));
	json_close(w, ']');
}

FORM(host_names)
{
	struct strs names = { 0 };
	struct err err;

	hostlist_expand(item->value.text ?: "", &names, &err);
	json_open(w, key, '[');
	EACH (const char, name, &names)
		json_text(w, NULL, name);
	json_close(w, ']');
	strs_free(&names);
}

FORM(gres_detail)
{
	struct buf *text = &item->style->scratch;

	json_open(w, key, '[');
	EACH (const struct share, share, &j->shares) {
		buf_cut(text, 0);
		amounts_print(text, &share->gres);
		if (text->len)
			json_text(w, NULL, text->p);
	}
	json_close(w, ']');
}

FORM(allocation)
{
	json_open(w, key, '[');
	for (uint32_t i = 0; i < j->shares.n; i++) {
		const struct share *share = j->shares.v[i];

		json_open(w, NULL, '{');
		json_number(w, "index", i);
		json_text(w, "name", share->name);
		json_open(w, "cpus", '{');
		json_number(w, "count", bitmap_count(&share->cpus));
		json_close(w, '}');
		json_open(w, "memory", '{');
		json_number(w, "allocated", (int64_t)share->mem);
		json_close(w, '}');
		json_close(w, '}');
	}
	json_close(w, ']');
}

FORM(usage)
{
	struct usage sum = job_view_usage(item->row);

	put_micros(w, key,
		   (str_eq(key, "system") ? 0 : sum.user_time) +
			   (str_eq(key, "user") ? 0 : sum.system_time));
}

FORM(peak)
{
	json_open(w, key, '[');
	put_amount(w, "mem", 2, step->usage.max_rss);
	json_close(w, ']');
}

PLAIN(status, put_status, step ? step->status : j->status)
PLAIN(derived_status, put_status, j->derived_status)
PLAIN(held, json_bool, j->held != R_NONE)
PLAIN(array_id, json_number, j->array_id)
PLAIN(optional_array_id, json_optional, V_NUMBER(j->array_id))
PLAIN(nodes, json_text, j->node_list)
PLAIN(submit_host, json_text, j->spec->submit_host)
PLAIN(started_text, json_text, j->start ? item->value.text : NULL)
PLAIN(asked, put_tres, j->asked ?: &j->tres)
PLAIN(given, put_tres,
      step	 ? &step->tres
      : j->start ? &j->tres
		 : &(struct tres){ 0 })
PLAIN(zero_if_unset, json_optional, V_NUMBER(item->value.number))
PLAIN(input, json_text, j->spec->std_in ?: "/dev/null")
PLAIN(output, json_text,
      j->spec->kind == JOB_BATCH ? output_pattern(j->spec, j->array_id) : NULL)
PLAIN(error, json_text, j->spec->std_err)

static const struct json_key queued_job[] = {
	{ "account", as_text, "Account" },
	{ "accrue_time", as_optional, "AccrueTime" },
	{ "admin_comment", as_text, "AdminComment" },
	{ "allocating_node", as_submit_host },
	{ "array_job_id", as_optional_array_id },
	{ "array_task_id", as_optional, "ArrayTaskId" },
	{ "array_max_tasks", as_zero_if_unset, "ArrayTaskThrottle" },
	{ "array_task_string", as_text, "ArrayTaskId" },
	{ "association_id", as_number, "AssocID" },
	{ "batch_flag", as_bool, "BatchFlag" },
	{ "batch_host", as_text, "BatchHost" },
	{ "cluster", as_text, "Cluster" },
	{ "command", as_text, "Command" },
	{ "comment", as_text, "Comment" },
	{ "contiguous", as_bool, "Contiguous" },
	{ "cores_per_socket", as_optional, "Cores" },
	{ "cpus", as_optional, "NumCPUs" },
	{ "cpus_per_task", as_optional, "CPUs/Task" },
	{ "cpus_per_tres", as_text, "CpusPerTres" },
	{ "current_working_directory", as_text, "WorkDir" },
	{ "deadline", as_zero_if_unset, "Deadline" },
	{ "dependency", as_text, "Dependency" },
	{ "derived_exit_code", as_derived_status },
	{ "eligible_time", as_optional, "EligibleTime" },
	{ "end_time", as_optional, "EndTime" },
	{ "excluded_nodes", as_text, "ExcNodeList" },
	{ "exit_code", as_status },
	{ "extra", as_text, "Extra" },
	{ "features", as_text, "Features" },
	{ "gres_detail", as_gres_detail },
	{ "group_id", as_number, "GID" },
	{ "group_name", as_text, "Group" },
	{ "het_job_id", as_zero_if_unset, "HetJobId" },
	{ "het_job_offset", as_zero_if_unset, "HetJobOffset" },
	{ "hold", as_held },
	{ "job_id", as_number, "JobId" },
	{ "job_resources/nodes/list", as_nodes },
	{ "job_resources/nodes/allocation", as_allocation },
	{ "job_state", as_state },
	{ "licenses", as_text, "Licenses" },
	{ "mail_type", as_list, "MailType" },
	{ "mail_user", as_text, "MailUser" },
	{ "max_nodes", as_optional, "MaxNodes" },
	{ "memory_per_cpu", as_optional, "MinMemoryCPU" },
	{ "memory_per_node", as_optional, "MinMemoryNode" },
	{ "memory_per_tres", as_text, "MemPerTres" },
	{ "minimum_cpus_per_node", as_optional, "MinCPUsNode" },
	{ "minimum_tmp_disk_per_node", as_optional, "MinTmpDisk" },
	{ "name", as_text, "JobName" },
	{ "nice", as_number, "Nice" },
	{ "node_count", as_optional, "NumNodes" },
	{ "nodes", as_nodes },
	{ "partition", as_text, "Partition" },
	{ "pre_sus_time", as_optional, "SecsPreSuspend" },
	{ "preempt_time", as_zero_if_unset, "PreemptTime" },
	{ "prefer", as_text, "Prefer" },
	{ "priority", as_optional, "PriorityLong" },
	{ "qos", as_text, "QOS" },
	{ "requeue", as_bool, "Requeue" },
	{ "required_nodes", as_text, "ReqNodeList" },
	{ "restart_cnt", as_number, "Restarts" },
	{ "resv_name", as_text, "Reservation" },
	{ "scheduled_nodes", as_text, "SchedNodes" },
	{ "sockets_per_node", as_optional, "Sockets" },
	{ "standard_error", as_error },
	{ "standard_input", as_input },
	{ "standard_output", as_output },
	{ "start_time", as_optional, "StartTime" },
	{ "state_description", as_text, "SystemComment" },
	{ "state_reason", as_text, "Reason" },
	{ "stderr_expanded", as_text, "StdErr" },
	{ "stdin_expanded", as_text, "StdIn" },
	{ "stdout_expanded", as_text, "StdOut" },
	{ "submit_time", as_optional, "SubmitTime" },
	{ "suspend_time", as_zero_if_unset, "SuspendTime" },
	{ "system_comment", as_text, "SystemComment" },
	{ "tasks", as_optional, "NumTasks" },
	{ "tasks_per_core", as_optional, "NTPerCore" },
	{ "tasks_per_node", as_optional, "NTPerNode" },
	{ "tasks_per_socket", as_optional, "NTPerSocket" },
	{ "threads_per_core", as_optional, "Threads" },
	{ "time_limit", as_minutes, "TimeLimit" },
	{ "time_minimum", as_minutes, "TimeMin" },
	{ "tres_alloc_str", as_started_text, "AllocTRES" },
	{ "tres_bind", as_text, "TresBind" },
	{ "tres_per_job", as_text, "TresPerJob" },
	{ "tres_per_node", as_text, "TresPerNode" },
	{ "tres_per_socket", as_text, "TresPerSocket" },
	{ "tres_per_task", as_text, "TresPerTask" },
	{ "tres_req_str", as_text, "ReqTRES" },
	{ "user_id", as_number, "UID" },
	{ "user_name", as_text, "User" },
	{ "wckey", as_text, "WCKey" },
	{ 0 },
};

static const struct json_key running_step[] = {
	{ "id", as_text, "StepId" },
	{ "cluster", as_text, "Cluster" },
	{ "name", as_text, "StepName" },
	{ "nodes", as_text, "NodeList" },
	{ "number_cpus", as_number, "NumCPUs" },
	{ "number_tasks", as_number, "NumTasks" },
	{ "partition", as_text, "Partition" },
	{ "run_time", as_optional, "RunTime" },
	{ "start_time", as_optional, "StartTime" },
	{ "state", as_state },
	{ "time_limit", as_minutes, "TimeLimit" },
	{ "tres/allocation", as_text, "AllocTRES" },
	{ "user_id", as_number, "UID" },
	{ "user_name", as_text, "User" },
	{ 0 },
};

static const struct json_key accounted_step[] = {
	{ "exit_code", as_status },
	{ "nodes/count", as_number, "NNodes" },
	{ "nodes/range", as_text, "NodeList" },
	{ "nodes/list", as_host_names, "NodeList" },
	{ "state", as_state },
	{ "step/id", as_text, "JobIDRaw" },
	{ "step/name", as_text, "JobName" },
	{ "tasks/count", as_number, "NTasks" },
	{ "time/elapsed", as_number, "Elapsed" },
	{ "time/end", as_optional, "End" },
	{ "time/start", as_optional, "Start" },
	{ "time/suspended", as_number, "Suspended" },
	{ "time/system", as_usage },
	{ "time/total", as_usage },
	{ "time/user", as_usage },
	{ "tres/allocated", as_given },
	{ "tres/requested/max", as_peak },
	{ 0 },
};

static const struct json_layout accounted_step_json =
	JSON_LAYOUT(accounted_step, job_fields);

FORM(steps)
{
	struct job_view view = *(const struct job_view *)item->row;

	json_open(w, key, '[');
	EACH (const struct step, each, &view.steps) {
		view.step = each;
		json_row(w, NULL, &accounted_step_json, &view, item->style);
	}
	json_close(w, ']');
}

static const struct json_key accounted_job[] = {
	{ "account", as_text, "Account" },
	{ "allocation_nodes", as_number, "AllocNodes" },
	{ "array/job_id", as_array_id },
	{ "array/limits/max/running/tasks", as_number, "ArrayTaskThrottle" },
	{ "array/task", as_text, "ArrayTaskId" },
	{ "array/task_id", as_optional, "ArrayTaskId" },
	{ "association/account", as_text, "Account" },
	{ "association/cluster", as_text, "Cluster" },
	{ "association/id", as_number, "AssocID" },
	{ "association/user", as_text, "User" },
	{ "cluster", as_text, "Cluster" },
	{ "flags", as_list, "Flags" },
	{ "submit_line", as_text, "SubmitLine" },
	{ "comment/administrator", as_text, "AdminComment" },
	{ "comment/job", as_text, "Comment" },
	{ "comment/system", as_text, "SystemComment" },
	{ "constraints", as_text, "Constraints" },
	{ "derived_exit_code", as_derived_status },
	{ "exit_code", as_status },
	{ "extra", as_text, "Extra" },
	{ "group", as_text, "Group" },
	{ "het/job_id", as_number, "HetJobId" },
	{ "het/job_offset", as_optional, "HetJobOffset" },
	{ "hold", as_held },
	{ "job_id", as_number, "JobIDRaw" },
	{ "licenses", as_text, "Licenses" },
	{ "name", as_text, "JobName" },
	{ "nodes", as_text, "NodeList" },
	{ "partition", as_text, "Partition" },
	{ "priority", as_optional, "PriorityLong" },
	{ "qos", as_text, "QOS" },
	{ "required/CPUs", as_number, "ReqCPUS" },
	{ "required/memory_per_cpu", as_optional, "MinMemoryCPU" },
	{ "required/memory_per_node", as_optional, "MinMemoryNode" },
	{ "reservation/name", as_text, "Reservation" },
	{ "restart_cnt", as_number, "Restarts" },
	{ "state/current", as_state },
	{ "state/reason", as_text, "Reason" },
	{ "stderr", as_error },
	{ "stderr_expanded", as_text, "StdErr" },
	{ "stdin", as_input },
	{ "stdin_expanded", as_text, "StdIn" },
	{ "stdout", as_output },
	{ "stdout_expanded", as_text, "StdOut" },
	{ "steps", as_steps },
	{ "time/elapsed", as_number, "Elapsed" },
	{ "time/eligible", as_number, "Eligible" },
	{ "time/end", as_number, "End" },
	{ "time/limit", as_minutes, "Timelimit" },
	{ "time/planned", as_optional, "Planned" },
	{ "time/start", as_number, "Start" },
	{ "time/submission", as_number, "Submit" },
	{ "time/suspended", as_number, "Suspended" },
	{ "time/system", as_usage },
	{ "time/total", as_usage },
	{ "time/user", as_usage },
	{ "tres/allocated", as_given },
	{ "tres/requested", as_asked },
	{ "user", as_text, "User" },
	{ "wckey/wckey", as_text, "WCKey" },
	{ "working_directory", as_text, "WorkDir" },
	{ 0 },
};

const struct json_layout queued_job_json = JSON_LAYOUT(queued_job, job_fields);
const struct json_layout accounted_job_json =
	JSON_LAYOUT(accounted_job, job_fields);
const struct json_layout running_step_json =
	JSON_LAYOUT(running_step, step_fields);

void json_trailer(struct json *w, const char *cluster, const char *user)
{
	static const char *const parts[] = { "major", "minor", "micro" };
	struct strs numbers = { 0 };

	strs_split(&numbers, SLURM_VERSION, ".");
	json_open(w, "meta", '{');
	json_open(w, "client", '{');
	json_text(w, "user", user);
	json_close(w, '}');
	json_open(w, "slurm", '{');
	json_open(w, "version", '{');
	for (size_t i = 0; i < LEN(parts); i++)
		json_text(w, parts[i], numbers.v[i]);
	json_close(w, '}');
	json_text(w, "release", SLURM_VERSION);
	json_text(w, "cluster", cluster);
	json_close(w, '}');
	json_close(w, '}');
	json_words(w, "errors", NULL, "");
	json_words(w, "warnings", NULL, "");
	strs_free(&numbers);
}
