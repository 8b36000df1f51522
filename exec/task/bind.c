/* Binding each task to its CPUs, and its memory to NUMA nodes. */
#include "exec/task/bind.h"

#include <linux/mempolicy.h>
#include <sched.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/model/distribution.h"
#include "exec/home.h"
#include "exec/task/features.h"

static struct {
	struct bitmap step_cpus;
	struct binding cpu, memory;
	struct bitmap *cpus,
		*numas; /* for each task; NULL if it is not pinned */
	int kind;
} the;

/* Each of several nodes on one host would count its CPUs from the same one. */
static bool shares_host(const struct node_context *node)
{
	struct strs names = { 0 };
	bool shared = false;

	home_list_nodes(node->home, &names);
	for (uint32_t i = 0; i < names.n && !shared; i++)
		shared = !str_eq(names.v[i], node->node) &&
			 home_daemon(node->home, names.v[i]);
	strs_free(&names);
	return shared;
}

static struct seating seating_of(const struct launch *l)
{
	struct distribution d = { 0 };
	struct err err;

	distribution_parse(l->spec->distribution, &d, &err);
	return (struct seating){ .held = &l->share->cpus,
				 .node_cpus = l->node_cpus,
				 .node_threads = l->node_threads,
				 .ntasks = l->share->ranks.n,
				 .cpus_per_task = l->spec->cpus_per_task,
				 .threads_per_core =
					 l->how ? l->spec->parts.threads : 0,
				 .fill_sockets = d.sockets == SPREAD_BLOCK };
}

const struct bitmap *bind_step_cpus(void)
{
	return the.cpus ? &the.step_cpus : NULL;
}

static const char *kind_name(enum bind_kind kind)
{
	static const char *const names[] = {
		[PIN_NONE] = "none",	    [PIN_THREADS] = "threads",
		[PIN_CORES] = "cores",	    [PIN_SOCKETS] = "sockets",
		[PIN_LDOMS] = "ldoms",	    [PIN_RANK] = "rank",
		[PIN_LOCAL] = "local",	    [PIN_LISTED] = "mask",
		[PIN_LISTED_LDOMS] = "mask"
	};

	return names[kind];
}

/* TaskPluginParam names the binding of steps that ask for none. */
static void apply_site_default(const char *parameters, struct binding *how)
{
	for (enum bind_kind kind = PIN_NONE; kind <= PIN_SOCKETS; kind++)
		if (!how->kind && list_has(parameters, kind_name(kind)))
			how->kind = kind;
	how->verbose |= list_has(parameters, "verbose");
}

static void export_masks(struct shepherd *s, const char *what,
			 const struct binding *how, const char *type,
			 const struct bitmap *masks, uint32_t width)
{
	struct buf list = { 0 };
	char name[32];

	for (uint32_t i = 0; i < s->ntasks; i++) {
		buf_sep(&list, ",");
		mask_print(&list, &masks[i], width);
	}
	snprintf(name, sizeof name, "SLURM_%s_BIND_VERBOSE", what);
	env_set(&s->env, name, "%s", how->verbose ? "verbose" : "quiet");
	snprintf(name, sizeof name, "SLURM_%s_BIND_TYPE", what);
	env_set(&s->env, name, "%s", type);
	snprintf(name, sizeof name, "SLURM_%s_BIND_LIST", what);
	env_set(&s->env, name, "%s",
		str_eq(type, "none") ? "" : buf_str(&list));
	buf_free(&list);
}

static int plan(struct shepherd *s, const struct seating *seating,
		struct err *err)
{
	const struct machine *m = &s->node->machine;

	the.cpus = xcalloc(s->ntasks, sizeof *the.cpus);
	the.numas = xcalloc(s->ntasks, sizeof *the.numas);
	the.kind =
		bind_tasks(m, seating, &the.step_cpus, &the.cpu, the.cpus, err);
	if (the.kind < 0)
		return -1;
	for (uint32_t i = 0; i < s->ntasks; i++)
		if (bind_memory(m, &the.memory, i, &the.cpus[i], &the.numas[i],
				err) < 0)
			return -1;
	if (s->launch->how)
		export_masks(s, "CPU", &the.cpu,
			     the.kind == PIN_NONE ? "none" : "mask_cpu:",
			     the.cpus, m->n);
	if (the.memory.kind > PIN_NONE)
		export_masks(s, "MEM", &the.memory, "mask_mem:", the.numas, 1);
	return 0;
}

static int begin(struct shepherd *s, struct err *err)
{
	const struct confinement *conf = &s->node->conf.confine;
	const struct launch *l = s->launch;
	struct seating seating = seating_of(l);
	bool each = confinement_binds_tasks(conf);

	if (!each && !confinement_fences_cores(conf))
		return 0;
	if (each && l->how) {
		if (binding_parse(l->tuning.cpu_bind, false, &the.cpu, err) < 0)
			return -1;
		apply_site_default(conf->task_parameters, &the.cpu);
	} else {
		the.cpu.kind = PIN_NONE;
	}
	if (each &&
	    binding_parse(l->tuning.mem_bind, true, &the.memory, err) < 0)
		return -1;
	if (bind_step(&s->node->machine, &seating, &the.step_cpus) &&
	    !shares_host(s->node))
		return plan(s, &seating, err);
	return 0;
}

static void report(const struct task *task, const char *what,
		   enum bind_kind kind, const struct bitmap *mask)
{
	const struct shepherd *s = task->shepherd;
	struct buf text = { 0 };

	mask_print(&text, mask, 1);
	dprintf(STDERR_FILENO,
		"%s-bind=%s - %s, task %2u %2td [%d]: mask %s%s\n", what,
		kind > PIN_NONE ? "MASK" : "NONE", s->node->node, task->rank,
		task - s->tasks, getpid(), text.p,
		kind > PIN_NONE ? " set" : "");
	buf_free(&text);
}

static int apply(const struct bitmap *cpus, const struct bitmap *numas,
		 struct err *err)
{
	int policy = the.memory.prefer ? MPOL_PREFERRED : MPOL_BIND;

	if (sched_setaffinity(0, cpus->n * sizeof *cpus->words,
			      (const cpu_set_t *)cpus->words) < 0)
		return err_set(err, "cannot bind a task to its CPUs: %m");
	if (numas->n && syscall(SYS_set_mempolicy, policy, numas->words,
				64 * numas->n + 1) < 0)
		return err_set(err, "cannot bind a task's memory: %m");
	return 0;
}

static int exec_task(struct task *task, struct err *err)
{
	const struct shepherd *s = task->shepherd;
	size_t i = task - s->tasks;

	if (!the.cpus) {
		if (task->rank == 0 && s->launch->how &&
		    (the.cpu.verbose || the.cpu.kind > PIN_NONE ||
		     the.memory.kind > PIN_NONE))
			dprintf(STDERR_FILENO,
				"slurmstepd: warning: tasks are not bound: %s shares its host with another node, or claims more CPUs than it has\n",
				s->node->node);
		return 0;
	}
	if (the.cpu.verbose)
		report(task, "cpu", the.kind, &the.cpus[i]);
	if (the.memory.verbose)
		report(task, "mem", the.memory.kind, &the.numas[i]);
	return s->node->machine.real ? apply(&the.cpus[i], &the.numas[i], err)
				     : 0;
}

static void forget(struct shepherd *s)
{
	for (uint32_t i = 0; the.cpus && i < s->ntasks; i++) {
		bitmap_free(&the.cpus[i]);
		bitmap_free(&the.numas[i]);
	}
	free(the.cpus);
	free(the.numas);
	bitmap_free(&the.step_cpus);
	binding_free(&the.cpu);
	binding_free(&the.memory);
	memset(&the, 0, sizeof the);
}

const struct feature bind_feature = { .begin = begin,
				      .exec_task = exec_task,
				      .forget = forget };
