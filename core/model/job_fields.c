#include <sys/wait.h>

#include "core/model/dep.h"
#include "core/model/fields.h"
#include "core/model/vars.h"
#include "core/text/quantity.h"

/* Defines get_NAME(), whose body sees the job j, the step or NULL, and style.
 */
#define GETTER(name) \
	static struct value name##_of( \
		const struct job *j, const struct step *step, \
		const struct job_view *view, struct style *style); \
	static struct value get_##name(const void *row, struct style *style) \
	{ \
		const struct job_view *view = row; \
		return name##_of(view->job, view->step, view, style); \
	} \
	static struct value name##_of(const struct job *j UNUSED, \
				      const struct step *step UNUSED, \
				      const struct job_view *view UNUSED, \
				      struct style *style UNUSED)

/* A field that is one expression. */
#define PLAIN(name, expression) \
	GETTER(name) \
	{ \
		return expression; \
	}

/* The same, for what sacct leaves blank on a step's row. */
#define OF_JOB(name, expression) \
	PLAIN(name, \
	      step && style->dialect == FOR_SACCT ? V_BLANK() : (expression))

static struct value limit(uint32_t minutes)
{
	return V_DURATION(
		minutes == INFINITE || !minutes ? -1 : minutes * INT64_C(60));
}

static struct value with_step(const struct step *step, struct style *style,
			      uint32_t order)
{
	struct value v;

	if (step) {
		buf_addc(&style->scratch, '.');
		step_print_id(&style->scratch, step->id);
	}
	v = V_SCRATCH(style);
	v.number = order;
	return v;
}

GETTER(id)
{
	job_print_id(&style->scratch, j);
	return with_step(step, style, j->array_id ?: j->id);
}

GETTER(raw_id)
{
	buf_addu(&style->scratch, j->id);
	return with_step(step, style, j->id);
}

GETTER(array_task)
{
	if (!j->array_id)
		return style->dialect == FOR_SCONTROL ? V_BLANK()
						      : V_TEXT("N/A");
	job_print_tasks(&style->scratch, j);
	return V_SCRATCH(style);
}

static enum job_state state_in(const struct job *j, const struct step *step,
			       const struct style *style)
{
	return step			     ? step->state
	       : style->dialect == FOR_SACCT ? j->state
					     : job_shown_state(j);
}

GETTER(state)
{
	if (step || style->dialect != FOR_SACCT || j->state != CANCELLED ||
	    !j->has_canceller)
		return V_TEXT(state_name(state_in(j, step, style)));
	buf_printf(&style->scratch, "CANCELLED by %u", j->canceller);
	return V_SCRATCH(style);
}

static struct value status_text(uint32_t status, struct style *style)
{
	buf_printf(&style->scratch, "%d:%d",
		   WIFSIGNALED(status) ? 0 : WEXITSTATUS(status),
		   WIFSIGNALED(status) ? WTERMSIG(status) : 0);
	return V_SCRATCH(style);
}

GETTER(node_list)
{
	const char *nodes = step ? step->node_list : j->node_list;

	return V_TEXT(nodes
			      ?: style->dialect == FOR_SACCT ? "None assigned"
							     : "");
}

GETTER(nodes_or_reason)
{
	if (j->state != PENDING && !(job_is_done(j) && j->reason))
		return node_list_of(j, step, view, style);
	buf_printf(&style->scratch, "(%s)", reason_name(j->reason));
	return V_SCRATCH(style);
}

GETTER(batch_host)
{
	if (!j->node_list)
		return style->dialect == FOR_SCONTROL ? V_BLANK()
						      : V_TEXT("n/a");
	buf_add(&style->scratch, j->node_list, strcspn(j->node_list, "[,"));
	if (j->node_list[style->scratch.len] == '[') {
		const char *first = j->node_list + style->scratch.len + 1;

		buf_add(&style->scratch, first, strcspn(first, "-,]"));
	}
	return V_SCRATCH(style);
}

GETTER(elapsed)
{
	return V_DURATION(step ? MAX((step->end ?: style->now) - step->start, 0)
			       : job_elapsed(j, style->now));
}

GETTER(end)
{
	if (step)
		return V_DATE(step->end);
	return V_DATE(j->end
			      ?: style->dialect == FOR_SACCT
				 ? 0
				 : job_limit_time(j));
}

GETTER(time_left)
{
	struct value left = limit(j->spec->time_limit);

	if (left.number > 0)
		left.number = MAX(left.number - job_elapsed(j, style->now), 0);
	return left;
}

GETTER(dependency)
{
	deps_print(&style->scratch, &j->deps);
	return j->deps.n ? V_SCRATCH(style) : V_TEXT(NULL);
}

GETTER(tres)
{
	tres_print(&style->scratch, step ? &step->tres : &j->tres,
		   style->dialect == FOR_SACCT, style->unit);
	return V_SCRATCH(style);
}

GETTER(user_id)
{
	buf_printf(&style->scratch, "%s(%u)", j->user, j->uid);
	return V_SCRATCH(style);
}

GETTER(output)
{
	struct naming naming = {
		.job = j->id,
		.array_job = j->array_id,
		.array_task = j->array_task,
		.in_array = j->array_id && !j->array_tasks.n,
		.restarts = j->restarts,
		.step = STEP_BATCH,
		.name = j->spec->name,
		.user = j->user,
	};
	char *path;

	if (j->spec->kind != JOB_BATCH)
		return V_BLANK();
	path = pattern_expand(output_pattern(j->spec, j->array_id), &naming);
	if (path[0] != '/')
		buf_printf(&style->scratch, "%s/", j->spec->work_dir);
	buf_adds(&style->scratch, path);
	free(path);
	return V_SCRATCH(style);
}

static struct value ordered(const char *text, int64_t order)
{
	return (struct value){ .kind = V_TEXT, .number = order, .text = text };
}

PLAIN(array_job, j->array_id || style->dialect != FOR_SCONTROL
			 ? V_NUMBER(j->array_id ?: j->id)
			 : V_BLANK())
PLAIN(name, V_TEXT(step ? step->name : j->spec->name))
PLAIN(brief_state, ordered(state_brief(state_in(j, step, style)), j->state))
PLAIN(account, V_TEXT(j->spec->account))
PLAIN(cluster, V_TEXT(view->cluster))
PLAIN(exit_code, status_text(step ? step->status : j->status, style))
PLAIN(submit, V_DATE(step ? step->start : j->submit))
PLAIN(eligible, V_DATE(step ? step->start : j->eligible))
PLAIN(start, V_DATE(step ? step->start : j->start))
PLAIN(cpus, V_NUMBER(step ? step->tres.cpus : j->tres.cpus))
PLAIN(nodes, V_NUMBER(step ? step->tres.nodes : j->tres.nodes))
PLAIN(tasks, step			   ? V_NUMBER(step->ntasks)
	     : style->dialect == FOR_SACCT ? V_BLANK()
					   : V_NUMBER(spec_min_tasks(j->spec)))
PLAIN(memory,
      V_MEGABYTES((j->spec->mem_per_node ?: j->spec->mem_per_cpu) & ~MEM_ALL))
PLAIN(max_rss,
      step && step->end
	      ? ((struct value){
			.kind = V_KILOBYTES,
			.number = (int64_t)(step->usage.max_rss / 1024) })
	      : V_BLANK())
PLAIN(note, (step ? step->note : j->note) ? V_TEXT(step ? step->note : j->note)
					  : V_BLANK())
OF_JOB(user, V_TEXT(j->user))
OF_JOB(uid, V_NUMBER(j->uid))
OF_JOB(partition, V_TEXT(job_partition(j)))
OF_JOB(qos, V_TEXT(j->spec->qos))
OF_JOB(reason, V_TEXT(reason_name(j->reason)))
OF_JOB(priority, V_NUMBER(j->priority))
OF_JOB(restarts, V_NUMBER(j->restarts))
OF_JOB(time_limit, limit(step ? step->time_limit : j->spec->time_limit))
OF_JOB(comment, V_TEXT(j->spec->comment))
OF_JOB(work_dir, V_TEXT(j->spec->work_dir))
OF_JOB(command, V_TEXT(j->spec->argv.n ? j->spec->argv.v[0] : NULL))
OF_JOB(batch_flag, V_NUMBER(j->spec->kind == JOB_BATCH))

const struct field job_fields[] = {
	/* -o, -O, heading, sacct and its width, scontrol, getter */
	{ 'i', "JobArrayID", "JOBID", "JobID", -12, NULL, get_id },
	{ 'A', "JobID", "JOBID", "JobIDRaw", -12, "JobId", get_raw_id },
	{ 'F', "ArrayJobID", "ARRAY_JOB_ID", NULL, 0, "ArrayJobId",
	  get_array_job },
	{ 'K', "ArrayTaskID", "ARRAY_TASK_ID", NULL, 0, "ArrayTaskId",
	  get_array_task },
	{ 'j', "Name", "NAME", "JobName", 10, "JobName", get_name },
	{ 'u', "UserName", "USER", "User", 9, NULL, get_user },
	{ 'U', "UserID", "UID", "UID", 6, NULL, get_uid },
	{ 0, NULL, NULL, NULL, 0, "UserId", get_user_id },
	{ 'a', "Account", "ACCOUNT", "Account", 10, "Account", get_account },
	{ 'q', "QOS", "QOS", "QOS", 10, "QOS", get_qos },
	{ 'P', "Partition", "PARTITION", "Partition", 10, "Partition",
	  get_partition },
	{ 0, "Cluster", "CLUSTER", "Cluster", 10, NULL, get_cluster },
	{ 'T', "State", "STATE", "State", 10, "JobState", get_state },
	{ 't', "StateCompact", "ST", NULL, 0, NULL, get_brief_state },
	{ 'r', "Reason", "REASON", "Reason", 22, "Reason", get_reason },
	{ 'R', "ReasonList", "NODELIST(REASON)", NULL, 0, NULL,
	  get_nodes_or_reason },
	{ 0, "exit_code", "EXIT_CODE", "ExitCode", 8, "ExitCode",
	  get_exit_code },
	{ 'Q', "PriorityLong", "PRIORITY", "Priority", 10, "Priority",
	  get_priority },
	{ 'E', "Dependency", "DEPENDENCY", NULL, 0, "Dependency",
	  get_dependency },
	{ 0, "RestartCnt", "RESTART_COUNT", "Restarts", 8, "Restarts",
	  get_restarts },
	{ 0, "BatchFlag", "BATCH_FLAG", NULL, 0, "BatchFlag", get_batch_flag },
	{ 'V', "SubmitTime", "SUBMIT_TIME", "Submit", 19, "SubmitTime",
	  get_submit },
	{ 0, "EligibleTime", "ELIGIBLE_TIME", "Eligible", 19, "EligibleTime",
	  get_eligible },
	{ 'S', "StartTime", "START_TIME", "Start", 19, "StartTime", get_start },
	{ 'e', "EndTime", "END_TIME", "End", 19, "EndTime", get_end },
	{ 'M', "TimeUsed", "TIME", "Elapsed", 10, "RunTime", get_elapsed },
	{ 'l', "TimeLimit", "TIME_LIMIT", "Timelimit", 10, "TimeLimit",
	  get_time_limit },
	{ 'L', "TimeLeft", "TIME_LEFT", NULL, 0, NULL, get_time_left },
	{ 'N', "NodeList", "NODELIST", "NodeList", 15, "NodeList",
	  get_node_list },
	{ 'B', "BatchHost", "EXEC_HOST", NULL, 0, "BatchHost", get_batch_host },
	{ 'D', "NumNodes", "NODES", "NNodes", 8, "NumNodes", get_nodes },
	{ 'C', "NumCPUs", "CPUS", "AllocCPUS", 10, "NumCPUs", get_cpus },
	{ 0, NULL, NULL, "NCPUS", 10, NULL, get_cpus },
	{ 0, "NumTasks", "TASKS", "NTasks", 8, "NumTasks", get_tasks },
	{ 'm', "MinMemory", "MIN_MEMORY", NULL, 0, NULL, get_memory },
	{ 0, "tres-alloc", "TRES_ALLOC", "AllocTRES", 10, "AllocTRES",
	  get_tres },
	{ 0, NULL, NULL, "MaxRSS", 10, NULL, get_max_rss },
	{ 'o', "Command", "COMMAND", NULL, 0, "Command", get_command },
	{ 'Z', "WorkDir", "WORK_DIR", "WorkDir", 20, "WorkDir", get_work_dir },
	{ 0, "StdOut", "STDOUT", "StdOut", 20, "StdOut", get_output },
	{ 'k', "Comment", "COMMENT", "Comment", 14, "Comment", get_comment },
	{ 0, "SystemComment", "SYSTEM_COMMENT", "SystemComment", 15,
	  "SystemComment", get_note },
	{ 0 },
};
