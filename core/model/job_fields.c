/* The fields of a job or step: who and what it is, its state and its times. */
#include <sys/wait.h>

#include "core/model/dep.h"
#include "core/model/job_getters.h"
#include "core/text/quantity.h"

/* Identity */

static struct value with_step(const struct step *step, struct style *style,
			      uint32_t id, uint32_t task)
{
	struct value v;

	if (step) {
		buf_addc(&style->scratch, '.');
		step_print_id(&style->scratch, step->id);
	}
	v = V_SCRATCH(style);
	v.number = (int64_t)id << 32 | (step ? step->id : task);
	return v;
}

GETTER(id)
{
	job_print_id(&style->scratch, j);
	return with_step(step, style, step ? j->id : j->array_id ?: j->id,
			 j->array_tasks.n ? j->array_tasks.v[0] : j->array_task);
}

GETTER(raw_id)
{
	if (!step)
		return V_NUMBER(j->id);
	buf_addu(&style->scratch, j->id);
	return with_step(step, style, j->id, 0);
}

GETTER(array_task)
{
	if (!j->array_id)
		return absent(style, "N/A");
	if (!j->array_tasks.n)
		return V_NUMBER(j->array_task);
	job_print_tasks(&style->scratch, j);
	return V_SCRATCH(style);
}

GETTER(group_id)
{
	value_print(&style->scratch, value_group(style, j->gid), style);
	return value_printf(style, "(%u)", j->gid);
}

PLAIN(array_job,
      j->array_id || !IN(SCONTROL) ? V_NUMBER(j->array_id ?: j->id) : V_BLANK())
PLAIN(array_throttle, NUMBER_OR(j->array_throttle, "N/A"))
PLAIN(het_id, NUMBER_OR(j->het_id, "N/A"))
PLAIN(het_offset, j->het_id ? V_NUMBER(j->het_offset) : absent(style, "N/A"))
PLAIN(serial, V_NUMBER(j->serial))
PLAIN(name, V_TEXT(step ? step->name : j->spec->name))
PLAIN(account, V_TEXT(j->spec->account))
PLAIN(assoc, V_NUMBER(j->assoc_id))
PLAIN(cluster, V_TEXT(view->cluster))
PLAIN(user_id, value_printf(style, "%s(%u)", j->user, j->uid))
OF_JOB(user, V_TEXT(j->user))
OF_JOB(uid, V_NUMBER(j->uid))
OF_JOB(group, value_group(style, j->gid))
OF_JOB(gid, V_NUMBER(j->gid))
OF_JOB(partition, V_TEXT(job_partition(j)))
OF_JOB(qos, V_TEXT(j->spec->qos))
OF_JOB(wckey, TEXT_OR(j->spec->wckey, NULL))
OF_JOB(batch_flag, V_NUMBER(j->spec->kind == JOB_BATCH))

/* State */

static enum job_state state_in(const struct job *j, const struct step *step,
			       const struct style *style)
{
	return step ? step->state : IN(SACCT) ? j->state : job_shown_state(j);
}

GETTER(state)
{
	if (!step && IN(SACCT) && j->state == CANCELLED && j->has_canceller)
		return value_printf(style, "CANCELLED by %u", j->canceller);
	return V_TEXT(state_name(state_in(j, step, style)));
}

/* In scontrol, a value is one word. */
GETTER(reason)
{
	if (step && IN(SACCT))
		return V_BLANK();
	buf_adds(&style->scratch, reason_name(j->reason));
	for (char *p = style->scratch.p; IN(SCONTROL) && *p; p++)
		if (*p == ' ')
			*p = '_';
	return V_SCRATCH(style);
}

static struct value status_text(uint32_t status, struct style *style)
{
	return value_printf(style, "%d:%d",
			    WIFSIGNALED(status) ? 0 : WEXITSTATUS(status),
			    WIFSIGNALED(status) ? WTERMSIG(status) : 0);
}

GETTER(node_list)
{
	const char *nodes = step ? step->node_list : j->node_list;

	return V_HOSTS(nodes ?: IN(SACCT) ? "None assigned" : "");
}

GETTER(nodes_or_reason)
{
	if (j->state != PENDING && !(job_is_done(j) && j->reason))
		return node_list_of(j, step, view, style);
	buf_addc(&style->scratch, '(');
	buf_adds(&style->scratch, reason_name(j->reason));
	buf_addc(&style->scratch, ')');
	return V_SCRATCH(style);
}

/* The first node, without expanding a list of thousands. */
GETTER(batch_host)
{
	const char *p = j->node_list;

	if (!p)
		return absent(style, "n/a");
	while (*p && *p != ',') {
		bool range = *p == '[';
		size_t n = strcspn(p + range, range ? "-,]" : "[,");

		buf_add(&style->scratch, p + range, n);
		p = range ? strchrnul(p, ']') : p + n;
		p += *p == ']';
	}
	return V_HOSTS(buf_str(&style->scratch));
}

GETTER(dependency)
{
	deps_print(&style->scratch, &j->deps);
	return j->deps.n ? V_SCRATCH(style) : V_TEXT(NULL);
}

GETTER(relative_priority)
{
	struct value v =
		value_printf(style, "%.14f", j->priority / (double)UINT32_MAX);

	v.number = j->priority;
	return v;
}

PLAIN(brief_state, V_TEXT(state_brief(state_in(j, step, style))))
PLAIN(exit_code, status_text(step ? step->status : j->status, style))
PLAIN(note, TEXT_OR(step ? step->note : j->note, NULL))
PLAIN(expected_nodes, TEXT_OR(j->expected_nodes, NULL))
OF_JOB(derived_exit_code, status_text(j->derived_status, style))
OF_JOB(priority, V_NUMBER(j->priority))
OF_JOB(nice, V_NUMBER(j->spec->nice))
OF_JOB(restarts, V_NUMBER(j->restarts))

/* Times */

static struct value limit(uint32_t minutes)
{
	return minutes == INFINITE || !minutes
		       ? V_UNLIMITED("UNLIMITED")
		       : V_DURATION(minutes * INT64_C(60));
}

static struct value date_or(int64_t when, const char *stand_in)
{
	return when ? V_DATE(when) : V_NONE(stand_in);
}

static struct value raw(struct value v)
{
	return v.kind == V_DURATION ? V_NUMBER(v.number) : v;
}

GETTER(elapsed)
{
	return V_DURATION(step ? MAX((step->end ?: style->now) - step->start, 0)
			       : job_elapsed(j, style->now));
}

/* A waiting job's is the scheduler's estimate, or else its --begin. */
GETTER(start)
{
	if (step || j->start)
		return V_DATE(step ? step->start : j->start);
	if (IN(SACCT))
		return V_NONE(j->end ? "None" : "Unknown");
	if (j->end)
		return V_DATE(j->end);
	return V_DATE(j->expected_start
			      ?: j->spec->begin > style->now ? j->spec->begin
							     : 0);
}

GETTER(end)
{
	int64_t start = start_of(j, step, view, style).number;
	struct value most = limit(j->spec->time_limit);

	if (step || j->end || IN(SACCT))
		return V_DATE(step ? step->end : j->end);
	if (j->start)
		return V_DATE(job_limit_time(j));
	return V_DATE(start && most.kind == V_DURATION ? start + most.number
						       : 0);
}

GETTER(time_limit)
{
	if (step && IN(SACCT))
		return V_BLANK();
	return limit(step ? step->time_limit : j->spec->time_limit);
}

GETTER(time_limit_minutes)
{
	struct value v = time_limit_of(j, step, view, style);

	return v.kind == V_DURATION ? V_NUMBER(v.number / 60) : v;
}

GETTER(time_left)
{
	struct value left = limit(j->spec->time_limit);

	if (left.kind == V_DURATION)
		left.number = MAX(left.number - job_elapsed(j, style->now), 0);
	return left;
}

static int64_t waited_since(const struct job *j, int64_t from, int64_t now)
{
	return from ? MAX((j->start ?: j->end ?: now) - from, 0) : 0;
}

GETTER(cpu_time)
{
	return V_DURATION(elapsed_of(j, step, view, style).number *
			  (step ? step->tres.cpus : j->tres.cpus));
}

PLAIN(submit, V_DATE(step ? step->start : j->submit))
PLAIN(eligible, V_DATE(step ? step->start : j->eligible))
PLAIN(deadline, date_or(j->spec->deadline, "N/A"))
PLAIN(preempt_time,
      j->preempt_time ? V_DATE(j->preempt_time) : absent(style, "N/A"))
PLAIN(time_min, j->spec->time_min ? limit(j->spec->time_min)
				  : V_NONE(IN(SQUEUE) ? "0:00" : "N/A"))
PLAIN(suspend_time, date_or(j->suspend_time, "None"))
PLAIN(before_suspension,
      V_NUMBER(j->suspend_time ? job_elapsed(j, j->suspend_time) : 0))
PLAIN(suspended,
      V_DURATION(j->suspended + (j->state == SUSPENDED
					 ? MAX(style->now - j->suspend_time, 0)
					 : 0)))
PLAIN(elapsed_raw, raw(elapsed_of(j, step, view, style)))
PLAIN(cpu_time_raw, raw(cpu_time_of(j, step, view, style)))
PLAIN(pending_time, V_NUMBER(waited_since(j, j->submit, style->now)))
OF_JOB(planned, V_DURATION(waited_since(j, j->eligible, style->now)))
OF_JOB(planned_cpu,
       V_DURATION(waited_since(j, j->eligible, style->now) * j->tres.cpus))
PLAIN(planned_cpu_raw, raw(planned_cpu_of(j, step, view, style)))

/* Of steps alone */

PLAIN(step_tasks, V_NUMBER(step->ntasks))
PLAIN(step_nodes, V_NUMBER(step->tres.nodes))
PLAIN(step_cpus, V_NUMBER(step->tres.cpus))

/* The order counts where sacct is given the start of a name. */
const struct field job_fields[] = {
	/* -o, -O, heading, sacct and its width, scontrol, getter */
	{ 'i', "JobArrayID", "JOBID", "JobID", -12, NULL, get_id },
	{ 'A', "JobID", "JOBID", "JobIDRaw", -12, "JobId", get_raw_id },
	{ 'F', "ArrayJobID", "ARRAY_JOB_ID", NULL, 0, "ArrayJobId",
	  get_array_job },
	{ 'K', "ArrayTaskID", "ARRAY_TASK_ID", NULL, 0, "ArrayTaskId",
	  get_array_task },
	{ .show = "ArrayTaskThrottle", .get = get_array_throttle },
	{ 0, "HetJobID", "HET_JOB_ID", NULL, 0, "HetJobId", get_het_id },
	{ 0, "HetJobOffset", "HET_JOB_OFFSET", NULL, 0, "HetJobOffset",
	  get_het_offset },
	{ .sacct = "DBIndex", 10, .get = get_serial },
	{ 'j', "Name", "NAME", "JobName", 10, "JobName", get_name },
	{ 'u', "UserName", "USER", "User", 9, NULL, get_user },
	{ 'U', "UserID", "UID", "UID", 6, NULL, get_uid },
	{ .show = "UserId", .get = get_user_id },
	{ 'g', "GroupName", "GROUP", "Group", 9, NULL, get_group },
	{ 'G', "GroupID", "GROUP", "GID", 6, NULL, get_gid },
	{ .show = "GroupId", .get = get_group_id },
	{ 'a', "Account", "ACCOUNT", "Account", 10, "Account", get_account },
	{ 0, "AssocID", "ASSOC_ID", "AssocID", 7, NULL, get_assoc },
	{ 'q', "QOS", "QOS", "QOS", 10, "QOS", get_qos },
	{ 'w', "WCKey", "WCKEY", "WCKey", 10, "WCKey", get_wckey },
	{ 'P', "Partition", "PARTITION", "Partition", 10, "Partition",
	  get_partition },
	{ 0, "Cluster", "CLUSTER", "Cluster", 10, NULL, get_cluster },
	{ 0, "BatchFlag", "BATCH_FLAG", NULL, 0, "BatchFlag", get_batch_flag },

	{ 'T', "State", "STATE", "State", 10, "JobState", get_state },
	{ 't', "StateCompact", "ST", .get = get_brief_state },
	{ 'r', "Reason", "REASON", "Reason", 22, "Reason", get_reason },
	{ 'R', "ReasonList", "NODELIST(REASON)", .get = get_nodes_or_reason },
	{ 0, "exit_code", "EXIT_CODE", "ExitCode", 8, "ExitCode",
	  get_exit_code },
	{ 0, "DerivedEC", "DERIVED_EC", "DerivedExitCode", 15,
	  "DerivedExitCode", get_derived_exit_code },
	{ 0, "system_comment", "SYSTEM_COMMENT", "SystemComment", 15,
	  "SystemComment", get_note },
	{ 'Q', "PriorityLong", "PRIORITY", "Priority", 10, "Priority",
	  get_priority },
	{ 'p', "Priority", "PRIORITY", .get = get_relative_priority },
	{ 'y', "Nice", "NICE", NULL, 0, "Nice", get_nice },
	{ 'E', "Dependency", "DEPENDENCY", NULL, 0, "Dependency",
	  get_dependency },
	{ 0, "RestartCnt", "RESTART_COUNT", "Restarts", 8, "Restarts",
	  get_restarts },
	{ 'N', "NodeList", "NODELIST", "NodeList", 15, "NodeList",
	  get_node_list },
	{ 'B', "BatchHost", "EXEC_HOST", NULL, 0, "BatchHost", get_batch_host },
	{ 'Y', "SchedNodes", "SCHEDNODES", NULL, 0, "SchedNodeList",
	  get_expected_nodes },

	{ 'V', "SubmitTime", "SUBMIT_TIME", "Submit", 19, "SubmitTime",
	  get_submit },
	{ 'S', "StartTime", "START_TIME", "Start", 19, "StartTime", get_start },
	{ 'e', "EndTime", "END_TIME", "End", 19, "EndTime", get_end },
	{ 'M', "TimeUsed", "TIME", "Elapsed", 10, "RunTime", get_elapsed },
	{ .sacct = "ElapsedRaw", 10, .get = get_elapsed_raw },
	{ 0, "EligibleTime", "ELIGIBLE_TIME", "Eligible", 19, "EligibleTime",
	  get_eligible },
	{ 0, "AccrueTime", "ACCRUE_TIME", NULL, 0, "AccrueTime", get_eligible },
	{ 0, "Deadline", "DEADLINE", NULL, 0, "Deadline", get_deadline },
	{ 0, "PreemptTime", "PREEMPT_TIME", NULL, 0, "PreemptTime",
	  get_preempt_time },
	{ 'l', "TimeLimit", "TIME_LIMIT", "Timelimit", 10, "TimeLimit",
	  get_time_limit },
	{ .sacct = "TimelimitRaw", 12, .get = get_time_limit_minutes },
	{ 0, "MinTime", "TIME_MIN", NULL, 0, "TimeMin", get_time_min },
	{ 'L', "TimeLeft", "TIME_LEFT", .get = get_time_left },
	{ 0, "PendingTime", "PENDING_TIME", .get = get_pending_time },
	{ .show = "SuspendTime", .get = get_suspend_time },
	{ .show = "SecsPreSuspend", .get = get_before_suspension },
	{ .sacct = "Suspended", 10, .get = get_suspended },
	{ .sacct = "CPUTime", 10, .get = get_cpu_time },
	{ .sacct = "CPUTimeRAW", 10, .get = get_cpu_time_raw },
	{ .sacct = "Planned", 10, .get = get_planned },
	{ .sacct = "PlannedCPU", 10, .get = get_planned_cpu },
	{ .sacct = "PlannedCPURAW", 13, .get = get_planned_cpu_raw },
	/* Their names before Slurm 23.02 */
	{ .sacct = "Reserved", 10, .get = get_planned },
	{ .sacct = "ResvCPU", 10, .get = get_planned_cpu },
	{ .sacct = "ResvCPURAW", 10, .get = get_planned_cpu_raw },
	{ .more = request_fields },
};

const struct field step_fields[] = {
	{ 'i', "StepID", "STEPID", NULL, 0, "StepId", get_id },
	{ 'j', "StepName", "NAME", NULL, 0, "Name", get_name },
	{ 0, "StepState", "STATE", NULL, 0, "State", get_state },
	{ 'A', "NumTasks", "TASKS", NULL, 0, "Tasks", get_step_tasks },
	{ 0, "Nodes", "NODELIST", .get = get_node_list },
	{ .show = "UserId", .get = get_uid },
	{ .show = "Nodes", .get = get_step_nodes },
	{ .show = "CPUs", .get = get_step_cpus },
	{ .more = job_fields },
};
