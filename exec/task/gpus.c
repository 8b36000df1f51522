/* Telling each task which GPUs are its own. */
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "core/model/gpu_bind.h"
#include "exec/task/features.h"
#include "exec/task/shepherd.h"

static struct gpu_bind binding;

/* A driver numbers the cards that it can open, so behind a fence they start
 * from zero. */
static char *numbers(const struct vec *gpus, const struct bitmap *only,
		     bool from_zero)
{
	struct buf list = { 0 };

	for (uint32_t i = 0; i < gpus->n; i++) {
		if (only && !bit_test(only, i))
			continue;
		buf_sep(&list, ",");
		buf_addu(&list,
			 from_zero
				 ? i
				 : ((const struct device *)gpus->v[i])->index);
	}
	return buf_take(&list);
}

static void set_count(struct shepherd *s, const char *variable,
		      const char *name)
{
	uint64_t count = share_gres_count(s->launch->share, name);

	if (count)
		env_set(&s->env, variable, "%ju", (uintmax_t)count);
	else
		env_unset(&s->env, variable);
}

/* What the submitter's environment said of GPUs was about another allocation.
 */
static int begin(struct shepherd *s, struct err *err)
{
	const struct launch *l = s->launch;
	const char *own = l->how ? "SLURM_STEP_GPUS" : "SLURM_JOB_GPUS";

	set_count(s, "SLURM_GPUS_ON_NODE", "gpu");
	set_count(s, "SLURM_SHARDS_ON_NODE", "shard");
	env_unset(&s->env, "SLURM_STEP_GPUS");
	env_unset(&s->env, own);
	gpu_env_set(&s->env, l->gpu_env, NULL);
	if (l->gpus.n) {
		char *list = numbers(&l->gpus, NULL, false);

		env_set(&s->env, own, "%s", list);
		free(list);
	}
	return l->how ? gpu_bind_read(&binding, l->spec, err) : 0;
}

/* The cores of the task's even part of the step's CPUs. */
static void find_cores(const struct launch *l, uint32_t nth,
		       struct bitmap *cores)
{
	uint32_t count = bitmap_count(&l->share->cpus), at = 0;
	uint32_t each = MAX(count / l->share->ntasks, 1),
		 first = nth * each % MAX(count, 1);

	BIT_EACH (cpu, &l->share->cpus) {
		if (at >= first && at < first + each)
			bit_set(cores, cpu / MAX(l->cpus_per_core, 1));
		at++;
	}
}

/* A cgroup's refusal is EPERM, where a file's mode gives EACCES. */
static bool is_fenced(const struct launch *l)
{
	EACH (const char, file, &l->denied_devices)
		if (access(file, R_OK) < 0 && errno == EPERM)
			return true;
	return false;
}

/* In the task's process, so nothing needs to be freed. */
static int name_gpus(struct task *task, struct err *err UNUSED)
{
	struct shepherd *s = task->shepherd;
	const struct launch *l = s->launch;
	struct bitmap cores = { 0 }, seen = { 0 };
	uint32_t nth = task - s->tasks;
	char *list;

	if (!l->gpus.n)
		return 0;
	find_cores(l, nth, &cores);
	gpu_bind_select(&binding, &l->gpus, nth, &cores, &seen);
	list = numbers(&l->gpus, &seen, is_fenced(l));
	gpu_env_set(&s->env, l->gpu_env, list);
	if (binding.verbose)
		dprintf(STDERR_FILENO, "gpu-bind: task %u on %s has GPU %s\n",
			task->rank, l->share->name,
			numbers(&l->gpus, &seen, false));
	return 0;
}

const struct feature gpus_feature = { .begin = begin, .exec_task = name_gpus };
