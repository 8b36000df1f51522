#include "core/model/options.h"

#include "core/text/hostlist.h"
#include "core/text/quantity.h"

static int memory_parse(const struct type *type UNUSED, void *member,
			const char *text, struct err *err)
{
	uint64_t megabytes;

	if (parse_megabytes(text, &megabytes, err) < 0)
		return -1;
	*(uint64_t *)member = megabytes ?: MEM_ALL;
	return 0;
}

static int nodes_parse(const struct type *type UNUSED, void *member,
		       const char *text, struct err *err)
{
	struct node_count *nodes = member;
	const char *p = text;
	uint64_t min, max;
	bool valid = scan_number(&p, HOSTLIST_MAX, &min);

	max = min;
	if (valid && *p == '-') {
		p++;
		valid = scan_number(&p, HOSTLIST_MAX, &max);
	}
	if (!valid || *p || !min || max < min)
		return err_set(err,
			       "\"%s\" is not a number of nodes, like 2 or 2-4",
			       text);
	nodes->min = min;
	nodes->max = max;
	return 0;
}

static int exclusive_parse(const struct type *type UNUSED, void *member,
			   const char *text, struct err *err)
{
	if (text)
		return err_set(err,
			       "only whole nodes can be asked for, not \"%s\"",
			       text);
	*(uint8_t *)member = EXCLUSIVE_NODE;
	return 0;
}

static const char *const open_modes[] = { "", "truncate", "append", NULL };

const struct type type_memory = { memory_parse };
static const struct type type_nodes = { nodes_parse };
static const struct type type_exclusive = { exclusive_parse,
					    .takes = TAKES_OPTIONAL };
static const struct type type_open_mode = CHOICE(open_modes);

#define AT(member) offsetof(struct job_opts, member)

/* name, letter, type, member, placeholder, help; then the variables after
 * SBATCH_, SALLOC_ or SLURM_, the commands, and the name in Lua. */
const struct opt job_options[] = {
	{ "account", 'A', &type_text, AT(spec.account), "NAME",
	  "charge the job to this account", "ACCOUNT", .key = "account" },
	{ "array", 'a', &type_text, AT(spec.array), "INDICES",
	  "run once for each index, e.g. 0-9 or 1-100:2%5", "ARRAY_INX", SBATCH,
	  "array_inx" },
	{ "begin", 'b', &type_text, AT(begin), "TIME",
	  "do not start before this time" },
	{ "chdir", 'D', &type_text, AT(spec.work_dir), "DIR",
	  "run in this directory", .key = "work_dir" },
	{ "comment", 0, &type_text, AT(spec.comment), "TEXT",
	  "keep this note with the job", .key = "comment" },
	{ "cpus-per-task", 'c', &type_count, AT(spec.cpus_per_task), "N",
	  "CPUs for each task", "CPUS_PER_TASK", .key = "cpus_per_task" },
	{ "dependency", 'd', &type_text, AT(spec.dependency), "LIST",
	  "wait for other jobs, e.g. afterok:JOBID", .key = "dependency" },
	{ "error", 'e', &type_text, AT(spec.std_err), "FILE",
	  "write standard error to this file", "ERROR", SBATCH, "std_err" },
	{ "exact", 0, &type_flag, AT(how.exact), NULL,
	  "give the step only the CPUs that it asks for", "EXACT", SRUN },
	{ "exclude", 'x', &type_hostlist, AT(spec.exclude), "HOSTS",
	  "do not use these nodes", .key = "exc_nodes" },
	{ "exclusive", 0, &type_exclusive, AT(spec.exclusive), NULL,
	  "share the nodes with no other job", "EXCLUSIVE" },
	{ "hold", 'H', &type_flag, AT(spec.hold), NULL,
	  "wait until `scontrol release`" },
	{ "input", 'i', &type_text, AT(spec.std_in), "FILE",
	  "read standard input from this file", "INPUT", SBATCH, "std_in" },
	{ "job-name", 'J', &type_text, AT(spec.name), "NAME", "name the job",
	  "JOB_NAME", .key = "name" },
	{ "jobid", 0, &type_count, AT(jobid), "ID", "run a step in this job",
	  "JOB_ID,JOBID", SRUN },
	{ "kill-on-invalid-dep", 0, &type_answer, AT(spec.kill_on_invalid_dep),
	  "yes|no", "cancel the job if its dependency can never hold",
	  .cmds = SBATCH },
	{ "label", 'l', &type_flag, AT(how.label), NULL,
	  "put the task's rank before each line", "LABELIO", SRUN },
	{ "mem", 0, &type_memory, AT(spec.mem_per_node), "SIZE",
	  "memory on each node, e.g. 500M or 4G; 0 is all", "MEM_PER_NODE",
	  .key = "min_mem_per_node" },
	{ "mem-per-cpu", 0, &type_memory, AT(spec.mem_per_cpu), "SIZE",
	  "memory for each CPU", "MEM_PER_CPU", .key = "min_mem_per_cpu" },
	{ "mincpus", 0, &type_count, AT(spec.min_cpus), "N",
	  "least CPUs on each node", .key = "pn_min_cpus" },
	{ "no-requeue", 0, &type_no, AT(spec.requeue), NULL,
	  "never run the job again", "NO_REQUEUE", SBATCH },
	{ "no-shell", 0, &type_flag, AT(spec.no_shell), NULL,
	  "keep the allocation and return at once", .cmds = SALLOC },
	{ "nodelist", 'w', &type_hostlist, AT(spec.nodelist), "HOSTS",
	  "use these nodes", .key = "req_nodes" },
	{ "nodes", 'N', &type_nodes, AT(spec.nodes), "MIN[-MAX]",
	  "how many nodes" },
	{ "ntasks", 'n', &type_count, AT(spec.ntasks), "N", "how many tasks",
	  "NTASKS,NPROCS", .key = "num_tasks" },
	{ "ntasks-per-node", 0, &type_count, AT(spec.ntasks_per_node), "N",
	  "tasks on each node", "NTASKS_PER_NODE", .key = "ntasks_per_node" },
	{ "open-mode", 0, &type_open_mode, AT(spec.open_mode),
	  "append|truncate", "what to do with output files that exist",
	  "OPEN_MODE", SBATCH },
	{ "output", 'o', &type_text, AT(spec.std_out), "FILE",
	  "write output to this file; %j is the job's id", "OUTPUT", SBATCH,
	  "std_out" },
	{ "overcommit", 'O', &type_flag, AT(spec.overcommit), NULL,
	  "allow more tasks than CPUs", "OVERCOMMIT" },
	{ "overlap", 0, &type_flag, AT(how.overlap), NULL,
	  "share CPUs and memory with other steps", "OVERLAP", SRUN },
	{ "parsable", 0, &type_flag, AT(parsable), NULL,
	  "print only the job's id", .cmds = SBATCH },
	{ "partition", 'p', &type_text, AT(spec.partition), "LIST",
	  "run in one of these partitions", "PARTITION", .key = "partition" },
	{ "quiet", 'Q', &type_flag, AT(quiet), NULL, "print only errors" },
	{ "requeue", 0, &type_yes, AT(spec.requeue), NULL,
	  "run the job again if its node fails", "REQUEUE", SBATCH },
	{ "time", 't', &type_minutes, AT(spec.time_limit), "TIME",
	  "stop the job after this long, e.g. 90 or 2-12:00", "TIMELIMIT",
	  .key = "time_limit" },
	{ "wait", 'W', &type_flag, AT(wait), NULL,
	  "return when the job has ended, with its status", "WAIT", SBATCH },
	{ "wckey", 0, &type_text, AT(spec.wckey), "KEY",
	  "tag the job for reports", "WCKEY", .key = "wckey" },
	{ "wrap", 0, &type_text, AT(wrap), "COMMAND",
	  "run this shell command in place of a script", .cmds = SBATCH },
	{ 0 },
};

void job_opts_free(struct job_opts *o)
{
	wire_clear(spec_schema, &o->spec);
	wire_clear(step_spec_schema, &o->how);
	free(o->wrap);
	free(o->begin);
	free(o->deadline);
	*o = (struct job_opts){ 0 };
}
