#include "core/model/vars.h"

#include <stdio.h>

#include "core/model/gres.h"
#include "core/text/quantity.h"
#include "core/text/ranges.h"

/* `names` is a comma list, for variables that have an old name too. */
static void text(struct strs *vars, const char *names, const char *value)
{
	while (value && *names) {
		size_t n = strcspn(names, ",");
		struct buf var = { 0 };

		buf_room(&var, n + strlen(value) + sizeof "SLURM_=");
		buf_adds(&var, "SLURM_");
		buf_add(&var, names, n);
		buf_addc(&var, '=');
		buf_adds(&var, value);
		strs_give(vars, var.p);
		names += n + (names[n] == ',');
	}
}

static void number(struct strs *vars, const char *names, uint64_t value)
{
	char digits[24];

	snprintf(digits, sizeof digits, "%ju", (uintmax_t)value);
	text(vars, names, digits);
}

static void number_if_given(struct strs *vars, const char *names,
			    uint64_t value)
{
	if (value)
		number(vars, names, value & ~MEM_ALL);
}

typedef uint32_t count_fn(const struct share *share, const struct spec *spec);

static uint32_t cpus_of(const struct share *share,
			const struct spec *spec UNUSED)
{
	return bitmap_count(&share->cpus);
}

static uint32_t tasks_of(const struct share *share,
			 const struct spec *spec UNUSED)
{
	return share->ntasks;
}

/* A job that gave no number of tasks is told how many would fit. */
static uint32_t slots_of(const struct share *share, const struct spec *spec)
{
	if (spec->ntasks || spec->ntasks_per_node)
		return share->ntasks;
	return MAX(cpus_of(share, spec) / MAX(spec->cpus_per_task, 1),
		   share->ntasks);
}

/* 4(x2),1 */
static void per_node(struct strs *vars, const char *names,
		     const struct vec *shares, const struct spec *spec,
		     count_fn *count)
{
	struct u32s counts = { 0 };
	struct buf value = { 0 };

	EACH (const struct share, share, shares)
		u32s_add(&counts, count(share, spec));
	counts_print(&value, &counts);
	text(vars, names, buf_str(&value));
	u32s_free(&counts);
	buf_free(&value);
}

static void array_vars(struct strs *vars, const struct job *j)
{
	number(vars, "ARRAY_JOB_ID", j->array_id);
	number(vars, "ARRAY_TASK_ID", j->array_task);
	number(vars, "ARRAY_TASK_COUNT", j->array->count);
	number(vars, "ARRAY_TASK_MIN", j->array->min);
	number(vars, "ARRAY_TASK_MAX", j->array->max);
	number(vars, "ARRAY_TASK_STEP", j->array->step);
}

/* What srun reads back as its defaults. */
static void request_vars(struct strs *vars, const struct spec *spec)
{
	number_if_given(vars, "NTASKS_PER_NODE", spec->ntasks_per_node);
	number_if_given(vars, "CPUS_PER_TASK", spec->cpus_per_task);
	number_if_given(vars, "MEM_PER_NODE", spec->mem_per_node);
	number_if_given(vars, "MEM_PER_CPU", spec->mem_per_cpu);
	number_if_given(vars, "OVERCOMMIT", spec->overcommit);
	gres_request_vars(vars, spec);
	number_if_given(vars, "NTASKS_PER_CORE", spec->ntasks_per_core);
	number_if_given(vars, "NTASKS_PER_SOCKET", spec->ntasks_per_socket);
	number_if_given(vars, "THREADS_PER_CORE", spec->parts.threads);
	text(vars, "DISTRIBUTION", spec->distribution);
}

void job_vars(struct strs *vars, const struct job *j, const char *cluster)
{
	const struct spec *spec = j->spec;

	text(vars, "CLUSTER_NAME", cluster);
	number(vars, "JOB_ID,JOBID", j->id);
	text(vars, "JOB_NAME", spec->name);
	text(vars, "JOB_USER", j->user);
	number(vars, "JOB_UID", j->uid);
	number(vars, "JOB_GID", j->gid);
	text(vars, "JOB_ACCOUNT", spec->account);
	text(vars, "JOB_QOS", spec->qos);
	text(vars, "JOB_RESERVATION", spec->reservation);
	text(vars, "JOB_LICENSES", spec->licenses);
	text(vars, "JOB_PARTITION", job_partition(j));
	text(vars, "JOB_DEPENDENCY", spec->dependency);
	text(vars, "JOB_CONSTRAINTS", spec->constraint);
	text(vars, "JOB_EXTRA", spec->extra);
	text(vars, "JOB_NODELIST,NODELIST", j->node_list);
	number(vars, "JOB_NUM_NODES,NNODES", j->shares.n);
	per_node(vars, "JOB_CPUS_PER_NODE", &j->shares, spec, cpus_of);
	per_node(vars, "TASKS_PER_NODE", &j->shares, spec, slots_of);
	number_if_given(vars, "NTASKS,NPROCS",
			spec->ntasks ?: spec->ntasks_per_node * j->shares.n);
	request_vars(vars, spec);
	number(vars, "JOB_START_TIME", j->start);
	number_if_given(vars, "JOB_END_TIME", job_limit_time(j));
	number_if_given(vars, "RESTART_COUNT", j->restarts);
	text(vars, "SUBMIT_DIR", spec->submit_dir);
	text(vars, "SUBMIT_HOST", spec->submit_host);
	if (j->array)
		array_vars(vars, j);
}

void step_vars(struct strs *vars, const struct step *step)
{
	uint32_t ntasks = step->how->all_tasks ?: step->ntasks;

	number(vars, "STEP_ID,STEPID", step->id);
	text(vars, "STEP_NODELIST", step->node_list);
	number(vars, "STEP_NUM_NODES", step->shares.n);
	number(vars, "STEP_NUM_TASKS", ntasks);
	per_node(vars, "STEP_TASKS_PER_NODE", &step->shares, step->spec,
		 tasks_of);
	if (step->how->preserve_env)
		return;
	number(vars, "NNODES", step->shares.n);
	number(vars, "NTASKS,NPROCS", ntasks);
	per_node(vars, "TASKS_PER_NODE", &step->shares, step->spec, tasks_of);
	request_vars(vars, step->spec);
}

void node_vars(struct strs *vars, const struct launch *launch)
{
	const struct share *share = launch->share;
	struct buf ranks = { 0 };

	for (uint32_t i = 0; i < share->ranks.n; i++) {
		buf_sep(&ranks, ",");
		buf_addu(&ranks, share->ranks.v[i]);
	}
	text(vars, "GTIDS", buf_str(&ranks));
	buf_free(&ranks);
	number(vars, "NODEID", launch->node);
	number(vars, "CPUS_ON_NODE", bitmap_count(&share->cpus));
	strs_give(vars, xasprintf("SLURMD_NODENAME=%s", share->name));
	number(vars, "PRIO_PROCESS", 0);
	if (launch->run.step == STEP_BATCH) {
		strs_add(vars, "ENVIRONMENT=BATCH");
		strs_give(vars, xasprintf("HOSTNAME=%s", share->name));
	}
}

void task_vars(struct strs *vars, const struct launch *launch,
	       uint32_t local_id)
{
	number(vars, "PROCID", launch->share->ranks.v[local_id]);
	number(vars, "LOCALID", local_id);
}

void env_pack(struct buf *out, char *const *env)
{
	for (; env && *env; env++)
		buf_add(out, *env, strlen(*env) + 1);
}

void env_unpack(struct strs *env, const struct buf *packed)
{
	for (size_t at = 0; at < packed->len; at += strlen(packed->p + at) + 1)
		strs_add(env, packed->p + at);
}

/* False for a letter that stands for nothing. */
static bool expand_letter(struct buf *out, char letter, int width,
			  const struct naming *n)
{
	uint32_t task = n->in_array ? n->array_task : UINT32_MAX - 1;
	const struct {
		char letter;
		uint32_t number;
		const char *text;
	} letters[] = {
		{ 'j', n->job },
		{ 'J', n->job },
		{ 'A', n->in_array ? n->array_job : n->job },
		{ 'a', task },
		{ 'b', task % 10 },
		{ 'n', n->node_index },
		{ 'r', n->restarts },
		{ 't', n->rank },
		{ 's', n->step, n->step == STEP_BATCH ? "batch" : NULL },
		{ 'N', 0, n->node ?: "%N" },
		{ 'u', 0, n->user ?: "" },
		{ 'x', 0, n->name ?: "" },
		{ '%', 0, "%" },
	};

	for (size_t i = 0; i < LEN(letters); i++) {
		if (letters[i].letter != letter)
			continue;
		if (letters[i].text)
			buf_adds(out, letters[i].text);
		else
			buf_printf(out, "%0*u", width, letters[i].number);
		if (letter == 'J' && n->step != STEP_BATCH)
			buf_printf(out, ".%u", n->step);
		return true;
	}
	return false;
}

char *pattern_expand(const char *pattern, const struct naming *n)
{
	enum { WIDTH_MAX = 10 };
	bool literal = strchr(pattern, '\\'); /* one backslash turns all off */
	struct buf out = { 0 };

	for (const char *p = pattern; *p; p++) {
		const char *letter = p + 1;
		uint64_t width = 0;

		if (*p == '%' && !literal) {
			scan_number(&letter, UINT32_MAX, &width);
			if (expand_letter(&out, *letter,
					  (int)MIN(width, WIDTH_MAX), n)) {
				p = letter;
				continue;
			}
		}
		if (*p != '\\')
			buf_addc(&out, *p);
	}
	return buf_take(&out);
}

const char *output_pattern(const struct spec *spec, bool in_array)
{
	return spec->std_out ?: in_array ? "slurm-%A_%a.out" : "slurm-%j.out";
}
