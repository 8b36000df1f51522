/* The fields of a job or step: what it asked for, and what it was given. */
#include "core/model/job_getters.h"
#include "core/model/option_types.h"
#include "core/model/vars.h"

/* Totals */

static const struct tres *asked(const struct job *j, const struct step *step)
{
	return step ? &step->tres : j->asked ?: &j->tres;
}

/* Until it starts, what it would be given. */
static const struct tres *held(const struct job *j, const struct step *step)
{
	return step ? &step->tres : &j->tres;
}

static struct value tres_text(const struct tres *tres, struct style *style,
			      char unit)
{
	tres_print(&style->scratch, tres, IN(SACCT), unit);
	return V_SCRATCH(style);
}

GETTER(alloc_tres)
{
	if (!step && !j->start && !IN(SQUEUE))
		return V_TEXT(NULL);
	return tres_text(held(j, step), style, IN(SACCT) ? style->unit : '\0');
}

/* scontrol shows the range that a waiting job accepts. */
GETTER(nodes)
{
	if (IN(SCONTROL) && !j->start && j->spec->nodes.max)
		return value_printf(style, "%u-%u", j->tres.nodes,
				    MAX(j->spec->nodes.max, j->tres.nodes));
	return V_NUMBER(held(j, step)->nodes);
}

OF_JOB(req_tres, tres_text(asked(j, step), style, style->unit))
OF_JOB(req_mem, V_MEGABYTES(asked(j, step)->mem))
PLAIN(req_cpus, V_NUMBER(asked(j, step)->cpus))
PLAIN(req_nodes, V_NUMBER(asked(j, step)->nodes))
PLAIN(cpus, V_NUMBER(held(j, step)->cpus))
PLAIN(alloc_nodes, V_NUMBER(step || j->start ? held(j, step)->nodes : 0))
PLAIN(max_nodes, V_NUMBER(j->start ? j->tres.nodes
				   : MAX(j->spec->nodes.max, j->tres.nodes)))
PLAIN(tasks, step	 ? V_NUMBER(step->ntasks)
	     : IN(SACCT) ? V_BLANK()
			 : V_NUMBER(spec_min_tasks(j->spec)))

/* On each node */

static struct value megabytes(uint64_t size)
{
	return V_MEGABYTES(size & ~MEM_ALL);
}

static struct value any_or(uint32_t count)
{
	return count ? V_NUMBER(count) : V_NONE("*");
}

/* Counts joined by colons, where zero is "any". */
static struct value counts(const uint32_t *each, size_t n, struct style *style)
{
	for (size_t i = 0; i < n; i++) {
		value_print(&style->scratch, any_or(each[i]), style);
		buf_adds(&style->scratch, i + 1 < n ? ":" : "");
	}
	return V_SCRATCH(style);
}

GETTER(parts)
{
	const struct node_parts *p = &j->spec->parts;

	return counts((uint32_t[]){ p->sockets, p->cores, p->threads }, 3,
		      style);
}

GETTER(boards_and_parts)
{
	buf_adds(&style->scratch, "0:");
	return parts_of(j, step, view, style);
}

GETTER(tasks_per_part)
{
	buf_printf(&style->scratch, "%u:0:", j->spec->ntasks_per_node);
	return counts((uint32_t[]){ j->spec->ntasks_per_socket,
				    j->spec->ntasks_per_core },
		      2, style);
}

GETTER(min_cpus)
{
	const struct spec *spec = j->spec;

	return V_NUMBER(
		MAX(spec->min_cpus, (uint64_t)(spec->cpus_per_task ?: 1) *
					    (spec->ntasks_per_node ?: 1)));
}

static struct value per_gpu(uint64_t count, struct style *style)
{
	return count ? value_printf(style, "gres/gpu:%ju", (uintmax_t)count)
		     : absent(style, "N/A");
}

GETTER(oversubscribe)
{
	static const char *const names[] = { [EXCLUSIVE_NO] = "NO",
					     [EXCLUSIVE_NODE] = "NO",
					     [EXCLUSIVE_USER] = "USER" };

	if (j->spec->oversubscribe && !j->spec->exclusive)
		return V_TEXT("YES");
	return V_TEXT(j->spec->exclusive < LEN(names)
			      ? names[j->spec->exclusive]
			      : "NO");
}

PLAIN(memory, megabytes(j->spec->mem_per_node ?: j->spec->mem_per_cpu))
PLAIN(mem_per_node,
      j->spec->mem_per_cpu ? V_BLANK() : megabytes(j->spec->mem_per_node))
PLAIN(mem_per_cpu,
      j->spec->mem_per_cpu ? megabytes(j->spec->mem_per_cpu) : V_BLANK())
PLAIN(tmp_disk, megabytes(j->spec->tmp_disk))
PLAIN(cpus_per_task, V_NUMBER(j->spec->cpus_per_task ?: 1))
PLAIN(sockets, any_or(j->spec->parts.sockets))
PLAIN(cores, any_or(j->spec->parts.cores))
PLAIN(threads, any_or(j->spec->parts.threads))
PLAIN(tasks_per_node, V_NUMBER(j->spec->ntasks_per_node))
PLAIN(tasks_per_socket, NUMBER_OR(j->spec->ntasks_per_socket, "N/A"))
PLAIN(tasks_per_core, NUMBER_OR(j->spec->ntasks_per_core, "N/A"))
PLAIN(tres_per_job, TEXT_OR(j->spec->tres_per_job, "N/A"))
PLAIN(tres_per_node, TEXT_OR(j->spec->tres_per_node, "N/A"))
PLAIN(tres_per_socket, TEXT_OR(j->spec->tres_per_socket, "N/A"))
PLAIN(cpus_per_gpu, per_gpu(j->spec->cpus_per_gpu, style))
PLAIN(mem_per_gpu, per_gpu(j->spec->mem_per_gpu, style))
PLAIN(tasks_per_gpu, per_gpu(j->spec->ntasks_per_gpu, style))
PLAIN(gpu_bind, j->spec->gpu_bind
			? value_printf(style, "gres/gpu:%s", j->spec->gpu_bind)
			: absent(style, "N/A"))
PLAIN(switches, V_NUMBER(j->spec->switches.count))
PLAIN(switch_wait, V_DURATION(j->spec->switches.seconds))
PLAIN(tres_per_task, TEXT_OR(j->spec->tres_per_task, "N/A"))

/* Where it may run */

static struct value hosts(const char *list, const struct style *style)
{
	return V_HOSTS(list ?: IN(SQUEUE) ? "" : NULL);
}

PLAIN(nodelist, hosts(j->spec->nodelist, style))
PLAIN(exclude, hosts(j->spec->exclude, style))
PLAIN(prefer, TEXT_OR(j->spec->prefer, NULL))
PLAIN(contiguous, V_NUMBER(j->spec->contiguous))
OF_JOB(features, V_TEXT(j->spec->constraint))
OF_JOB(reservation, TEXT_OR(j->spec->reservation, NULL))
OF_JOB(licenses, V_TEXT(j->spec->licenses))

/* Files and words */

/* A batch job's stream, by its full path. */
static struct value path_of(const char *pattern, const struct job *j,
			    struct style *style)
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
		return absent(style, "");
	path = pattern_expand(pattern, &naming);
	if (path[0] != '/')
		buf_printf(&style->scratch, "%s/", j->spec->work_dir);
	buf_adds(&style->scratch, path);
	free(path);
	return V_SCRATCH(style);
}

GETTER(mail_type)
{
	type_mail.print(&type_mail, &j->spec->mail_type, &style->scratch);
	return j->spec->mail_type ? V_SCRATCH(style) : V_BLANK();
}

OF_JOB(std_in, path_of(j->spec->std_in ?: "/dev/null", j, style))
OF_JOB(std_out, path_of(output_pattern(j->spec, j->array_id), j, style))
OF_JOB(std_err,
       path_of(j->spec->std_err ?: output_pattern(j->spec, j->array_id), j,
	       style))
OF_JOB(work_dir, V_TEXT(j->spec->work_dir))
OF_JOB(command, V_TEXT(j->spec->argv.n ? j->spec->argv.v[0] : NULL))
OF_JOB(comment, TEXT_OR(j->spec->comment, NULL))
OF_JOB(admin_comment, TEXT_OR(j->spec->admin_comment, NULL))
OF_JOB(extra, TEXT_OR(j->spec->extra, NULL))
PLAIN(submit_host, V_TEXT(j->spec->submit_host))
PLAIN(submit_session,
      value_printf(style, "%s:0", j->spec->submit_host ?: "(null)"))
PLAIN(requeue, V_NUMBER(j->spec->requeue == YES))
PLAIN(mail_user,
      j->spec->mail_type ? V_TEXT(j->spec->mail_user ?: j->user) : V_BLANK())

/* For what sluice does not have: what Slurm shows of a job that does not use
 * it. */
PLAIN(null, V_TEXT(NULL))
PLAIN(zero, V_NUMBER(0))
PLAIN(no_time, V_DURATION(0))
PLAIN(not_applicable, IN(SACCT) ? V_BLANK() : V_NONE("N/A"))
PLAIN(no_sibling, V_NONE("NA"))
PLAIN(not_set, V_NONE("NotSet"))
PLAIN(unknown, V_NONE("Unknown"))

OF_JOB(flags, V_TEXT(j->started_by && j->started_by <= BY_BACKFILL
			     ? started_by_names[j->started_by]
			     : NULL))
OF_JOB(submit_line, V_TEXT(j->spec->submit_line))

const struct field request_fields[] = {
	/* -o, -O, heading, sacct and its width, scontrol, getter */
	{ 'C', "NumCPUs", "CPUS", "AllocCPUS", 10, "NumCPUs", get_cpus },
	{ 0, "MaxCPUs", "MAX_CPUS", "NCPUS", 10, NULL, get_cpus },
	{ 'D', "NumNodes", "NODES", "NNodes", 8, "NumNodes", get_nodes },
	{ 0, "MaxNodes", "MAX_NODES", .get = get_max_nodes },
	{ .sacct = "AllocNodes", 10, .get = get_alloc_nodes },
	{ 0, "NumTasks", "TASKS", "NTasks", 8, "NumTasks", get_tasks },
	{ 0, "tres-alloc", "TRES_ALLOC", "AllocTRES", 10, "AllocTRES",
	  get_alloc_tres },
	{ .show = "TRES", .get = get_alloc_tres },
	{ .sacct = "ReqCPUS", 8, .get = get_req_cpus },
	{ .sacct = "ReqMem", 10, .get = get_req_mem },
	{ .sacct = "ReqNodes", 8, .get = get_req_nodes },
	{ .sacct = "ReqTRES", 10, "ReqTRES", get_req_tres },

	{ 'c', "MinCpus", "MIN_CPUS", NULL, 0, "MinCPUsNode", get_min_cpus },
	{ 'm', "MinMemory", "MIN_MEMORY", .get = get_memory },
	{ .show = "MinMemoryNode", .get = get_mem_per_node },
	{ .show = "MinMemoryCPU", .get = get_mem_per_cpu },
	{ 'd', "MinTmpDisk", "MIN_TMP_DISK", NULL, 0, "MinTmpDiskNode",
	  get_tmp_disk },
	{ 0, "cpus-per-task", "CPUS_PER_TASK", NULL, 0, "CPUs/Task",
	  get_cpus_per_task },
	{ 'H', "Sockets", "SOCKETS_PER_NODE", NULL, 0, "Socks/Node",
	  get_sockets },
	{ 'I', "Cores", "CORES_PER_SOCKET", .get = get_cores },
	{ 'J', "Threads", "THREADS_PER_CORE", .get = get_threads },
	{ 'z', "SCT", "S:C:T", .get = get_parts },
	{ .show = "ReqB:S:C:T", .get = get_boards_and_parts },
	{ 0, "NTPerNode", "NTASKS_PER_NODE", .get = get_tasks_per_node },
	{ 0, "NTPerSocket", "NTASKS_PER_SOCKET", .get = get_tasks_per_socket },
	{ 0, "NTPerCore", "NTASKS_PER_CORE", .get = get_tasks_per_core },
	{ .show = "NtasksPerN:B:S:C", .get = get_tasks_per_part },
	{ 'h', "OverSubscribe", "OVER_SUBSCRIBE", NULL, 0, "OverSubscribe",
	  get_oversubscribe },
	{ 0, "tres-per-job", "TRES_PER_JOB", NULL, 0, "TresPerJob",
	  get_tres_per_job },
	{ 'b', "tres-per-node", "TRES_PER_NODE", NULL, 0, "TresPerNode",
	  get_tres_per_node },
	{ 0, "Gres", "TRES_PER_NODE", .get = get_tres_per_node },
	{ 0, "tres-per-task", "TRES_PER_TASK", NULL, 0, "TresPerTask",
	  get_tres_per_task },

	{ 0, "tres-per-socket", "TRES_PER_SOCKET", NULL, 0, "TresPerSocket",
	  get_tres_per_socket },
	{ 0, "cpus-per-tres", "CPUS_PER_TRES", NULL, 0, "CpusPerTres",
	  get_cpus_per_gpu },
	{ 0, "mem-per-tres", "MEM_PER_TRES", NULL, 0, "MemPerTres",
	  get_mem_per_gpu },
	{ .show = "NtasksPerTRES", .get = get_tasks_per_gpu },
	{ 0, "tres-bind", "TRES_BIND", NULL, 0, "TresBind", get_gpu_bind },

	{ 0, "ReqSwitch", "REQ_SWITCH", .get = get_switches },
	{ 0, "Wait4Switch", "WAIT4SWITCH", .get = get_switch_wait },
	{ 'n', "ReqNodes", "REQ_NODES", NULL, 0, "ReqNodeList", get_nodelist },
	{ 'x', "ExcNodes", "EXC_NODES", NULL, 0, "ExcNodeList", get_exclude },
	{ 'f', "Feature", "FEATURES", "Constraints", 19, "Features",
	  get_features },
	{ 0, "Prefer", "PREFER", NULL, 0, "Prefer", get_prefer },
	{ 'O', "Contiguous", "CONTIGUOUS", NULL, 0, "Contiguous",
	  get_contiguous },
	{ 'v', "Reservation", "RESERVATION", "Reservation", 20, "Reservation",
	  get_reservation },
	{ 'W', "Licenses", "LICENSES", "Licenses", 10, "Licenses",
	  get_licenses },

	{ 'o', "Command", "COMMAND", NULL, 0, "Command", get_command },
	{ 'Z', "WorkDir", "WORK_DIR", "WorkDir", 20, "WorkDir", get_work_dir },
	{ 0, "StdIn", "STDIN", "StdIn", 20, "StdIn", get_std_in },
	{ 0, "StdOut", "STDOUT", "StdOut", 20, "StdOut", get_std_out },
	{ 0, "StdErr", "STDERR", "StdErr", 20, "StdErr", get_std_err },
	{ 'k', "Comment", "COMMENT", "Comment", 14, "Comment", get_comment },
	{ 0, "admin_comment", "ADMIN_COMMENT", "AdminComment", 15,
	  "AdminComment", get_admin_comment },
	{ 0, "Extra", "EXTRA", "Extra", 19, "Extra", get_extra },
	{ 0, "AllocNodes", "ALLOC_NODES", .get = get_submit_host },
	{ .show = "AllocNode:Sid", .get = get_submit_session },
	{ 0, "Requeue", "REQUEUE", NULL, 0, "Requeue", get_requeue },
	{ .show = "MailUser", .get = get_mail_user },
	{ .show = "MailType", .get = get_mail_type },

	{ 0, "AllocSID", "ALLOC_SID", .get = get_zero },
	{ 0, "BoardsPerNode", "BOARDS_PER_NODE", .get = get_zero },
	{ 0, "BurstBuffer", "BURST_BUFFER", .get = get_null },
	{ 0, "BurstBufferState", "BURST_BUFFER_STATE", .get = get_null },
	{ 0, "ClusterFeature", "CLUSTER_FEATURES", .get = get_null },
	{ 0, "Container", "CONTAINER", "Container", 19, NULL, get_null },
	{ 0, "ContainerID", "CONTAINER_ID", .get = get_null },
	{ 'X', "CoreSpec", "CORE_SPEC", .get = get_not_applicable },
	{ 0, "DelayBoot", "DELAY_BOOT", NULL, 0, "DelayBoot", get_no_time },
	{ 0, "LastSchedEval", "LAST_SCHED_EVAL", .get = get_not_applicable },
	{ 0, "MCSLabel", "MCSLABEL", "McsLabel", 12, "MCS_label",
	  get_not_applicable },
	{ 0, "Network", "NETWORK", NULL, 0, "Network", get_null },
	{ 0, "NTPerBoard", "NTASKS_PER_BOARD", .get = get_zero },
	{ 0, "Origin", "ORIGIN", .get = get_no_sibling },
	{ 0, "OriginRaw", "ORIGIN_RAW", .get = get_no_sibling },
	{ 0, "Reboot", "REBOOT", NULL, 0, "Reboot", get_zero },
	{ 0, "ResizeTime", "RESIZE_TIME", .get = get_not_applicable },
	{ 0, "SiblingsActive", "ACTIVE_SIBLINGS", .get = get_no_sibling },
	{ 0, "SiblingsActiveRaw", "ACTIVE_SIBLINGS_RAW",
	  .get = get_no_sibling },
	{ 0, "SiblingsViable", "VIABLE_SIBLINGS", .get = get_no_sibling },
	{ 0, "SiblingsViableRaw", "VIABLE_SIBLINGS_RAW",
	  .get = get_no_sibling },
	{ 0, "SPerBoard", "SOCKETS_PER_BOARD", .get = get_zero },
	{ 0, "tres-freq", "TRES_FREQ", .get = get_not_applicable },
	{ 0, "Profile", "PROFILE", .get = get_not_set },
	{ .sacct = "Flags", 19, .get = get_flags },
	{ .sacct = "Layout", 9, .get = get_null },
	{ .sacct = "QOSRAW", 6, .get = get_null },
	{ .sacct = "ReservationId", 8, .get = get_null },
	{ .sacct = "SubmitLine", 20, .get = get_submit_line },
	{ .sacct = "WCKeyID", 10, .get = get_null },
	{ .sacct = "BlockID", 16, .get = get_null },
	{ .sacct = "ReqCPUFreq", 10, .get = get_unknown },
	{ .sacct = "ReqCPUFreqGov", 13, .get = get_unknown },
	{ .sacct = "ReqCPUFreqMax", 13, .get = get_unknown },
	{ .sacct = "ReqCPUFreqMin", 13, .get = get_unknown },
	{ .more = usage_fields },
};
