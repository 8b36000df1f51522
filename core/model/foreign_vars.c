/* What a job from qsub or bsub is told about itself. */
#include "core/model/foreign.h"
#include "core/text/hostlist.h"
#include "core/text/quantity.h"

/* The kernel refuses to start a program that has a much longer variable. */
enum { VALUE_MOST = 64 << 10 };

/* Each is copied from the first of its sources that is set. */
static const struct {
	const char *dialect, *name, *source, *otherwise;
} copies[] = {
	{ "pbs", "PBS_JOBNAME", "SLURM_JOB_NAME" },
	{ "pbs", "PBS_QUEUE", "SLURM_JOB_PARTITION" },
	{ "pbs", "PBS_O_QUEUE", "SLURM_JOB_PARTITION" },
	{ "pbs", "PBS_O_HOST", "SLURM_SUBMIT_HOST" },
	{ "pbs", "PBS_O_WORKDIR", "SLURM_SUBMIT_DIR" },
	{ "pbs", "PBS_SERVER", "SLURM_CLUSTER_NAME" },
	{ "pbs", "PBS_ACCOUNT", "SLURM_JOB_ACCOUNT" },
	{ "pbs", "PBS_ARRAYID", "SLURM_ARRAY_TASK_ID" },
	{ "pbs", "PBS_ARRAY_INDEX", "SLURM_ARRAY_TASK_ID" },
	{ "pbs", "PBS_NODENUM", "SLURM_NODEID" },
	{ "pbs", "PBS_NUM_NODES", "SLURM_JOB_NUM_NODES" },
	{ "pbs", "NCPUS", "SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE" },
	{ "lsf", "LSB_JOBID", "SLURM_ARRAY_JOB_ID", "SLURM_JOB_ID" },
	{ "lsf", "LSB_JOBNAME", "SLURM_JOB_NAME" },
	{ "lsf", "LSB_JOBINDEX", "SLURM_ARRAY_TASK_ID" },
	{ "lsf", "LSB_JOBINDEX_END", "SLURM_ARRAY_TASK_MAX" },
	{ "lsf", "LSB_JOBINDEX_STEP", "SLURM_ARRAY_TASK_STEP" },
	{ "lsf", "LSB_QUEUE", "SLURM_JOB_PARTITION" },
	{ "lsf", "LSB_SUB_HOST", "SLURM_SUBMIT_HOST" },
	{ "lsf", "LSB_PROJECT_NAME", "SLURM_JOB_ACCOUNT" },
	{ "lsf", "LS_SUBCWD", "SLURM_SUBMIT_DIR" },
};

struct slots {
	struct strs hosts;
	struct u32s counts; /* for each host */
	uint32_t total;
};

/* From 4(x2),1. A job that did not say how many tasks has one on each node. */
static void count_slots(struct slots *s, const struct strs *env)
{
	const char *p = env_get(env, "SLURM_NTASKS")
				? env_get(env, "SLURM_TASKS_PER_NODE") ?: ""
				: "";
	uint64_t count, times;
	struct err err;

	hostlist_expand(env_get(env, "SLURM_JOB_NODELIST") ?: "", &s->hosts,
			&err);
	while (s->counts.n < s->hosts.n) {
		if (!scan_number(&p, TASKS_MAX, &count))
			count = 1;
		times = 1;
		if (str_after(p, "(x")) {
			p += strlen("(x");
			scan_number(&p, HOSTLIST_MAX, &times);
		}
		p += strspn(p, "),");
		for (times = MAX(times, 1); times-- && s->counts.n < s->hosts.n;
		     s->total += count)
			u32s_add(&s->counts, count);
	}
}

static void list_slots(struct buf *out, const struct slots *s,
		       const char *after)
{
	for (uint32_t i = 0; i < s->hosts.n; i++)
		for (uint32_t k = 0; k < s->counts.v[i]; k++)
			buf_printf(out, "%s%s", s->hosts.v[i], after);
}

static void set_id(struct strs *env, const char *name)
{
	if (env_get(env, "SLURM_ARRAY_TASK_ID"))
		env_set(env, name, "%s[%s]", env_get(env, "SLURM_ARRAY_JOB_ID"),
			env_get(env, "SLURM_ARRAY_TASK_ID"));
	else
		env_set(env, name, "%s", env_get(env, "SLURM_JOB_ID"));
}

static void add_pbs(struct strs *env, const struct slots *s, const char *path)
{
	set_id(env, "PBS_JOBID");
	if (env_get(env, "SLURM_ARRAY_JOB_ID"))
		env_set(env, "PBS_ARRAY_ID", "%s[]",
			env_get(env, "SLURM_ARRAY_JOB_ID"));
	env_set(env, "PBS_NODEFILE", "%s", path);
	env_set(env, "PBS_NP", "%u", s->total);
	env_set(env, "PBS_NUM_PPN", "%u", s->counts.n ? s->counts.v[0] : 1);
	env_put(env, "PBS_TASKNUM=1");
	if (env_get(env, "SLURM_CPUS_PER_TASK")) /* from ompthreads */
		env_set(env, "OMP_NUM_THREADS", "%s",
			env_get(env, "SLURM_CPUS_PER_TASK"));
}

/* The list ends with a blank, which is dropped. */
static void set_list(struct strs *env, const char *name, struct buf *list)
{
	env_unset(env, name);
	if (list->len && list->len < VALUE_MOST)
		env_set(env, name, "%.*s", (int)list->len - 1, list->p);
	buf_free(list);
}

static void add_lsf(struct strs *env, const struct slots *s, const char *path)
{
	struct buf list = { 0 };

	set_id(env, "LSB_BATCH_JID");
	if (!env_get(env, "LSB_JOBINDEX"))
		env_put(env, "LSB_JOBINDEX=0");
	env_set(env, "LSB_DJOB_HOSTFILE", "%s", path);
	env_set(env, "LSB_DJOB_NUMPROC", "%u", s->total);
	env_set(env, "LSB_MAX_NUM_PROCESSORS", "%u", s->total);
	list_slots(&list, s, " ");
	set_list(env, "LSB_HOSTS", &list);
	for (uint32_t i = 0; i < s->hosts.n; i++)
		buf_printf(&list, "%s %u ", s->hosts.v[i], s->counts.v[i]);
	set_list(env, "LSB_MCPU_HOSTS", &list);
}

void foreign_vars(struct strs *env, const char *path, struct buf *hosts)
{
	const char *dialect =
		str_eq(env_get(env, DIALECT_VAR), "lsf") ? "lsf" : "pbs";
	struct slots slots = { 0 };

	for (size_t i = 0; i < LEN(copies); i++) {
		const char *value =
			env_get(env, copies[i].source)
				?: copies[i].otherwise
				   ? env_get(env, copies[i].otherwise)
				   : NULL;

		if (str_eq(copies[i].dialect, dialect) && value)
			env_set(env, copies[i].name, "%s", value);
		else if (str_eq(copies[i].dialect, dialect))
			env_unset(env, copies[i].name);
	}
	count_slots(&slots, env);
	list_slots(hosts, &slots, "\n");
	(str_eq(dialect, "lsf") ? add_lsf : add_pbs)(env, &slots, path);
	strs_free(&slots.hosts);
	u32s_free(&slots.counts);
}
