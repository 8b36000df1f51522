#include "core/model/spec.h"

#include <limits.h>

#include "core/text/hostlist.h"
#include "core/text/quantity.h"

SCHEMA(node_count, NODE_COUNT)
SCHEMA(node_parts, NODE_PARTS)
SCHEMA(switch_limit, SWITCH_LIMIT)
SCHEMA(warning, WARNING)
SCHEMA(spec, SPEC)
SCHEMA(program, PROGRAM)
SCHEMA(terminal, TERMINAL)
SCHEMA(copy, COPY)
SCHEMA(step_spec, STEP_SPEC)

enum { TEXT_MAX = 1024, CPUS_MAX = 65533 };

static int check_lengths(const struct spec *spec, struct err *err)
{
	const struct {
		const char *what, *text;
		size_t max;
	} texts[] = {
		{ "name", spec->name, TEXT_MAX },
		{ "account", spec->account, TEXT_MAX },
		{ "comment", spec->comment, TEXT_MAX },
		{ "mail address", spec->mail_user, TEXT_MAX },
		{ "list of hints", spec->hints, HINTS_MAX },
		{ "working directory", spec->work_dir, PATH_MAX },
		{ "input path", spec->std_in, PATH_MAX },
		{ "output path", spec->std_out, PATH_MAX },
		{ "error path", spec->std_err, PATH_MAX },
	};
	struct buf all = { 0 };
	size_t size;

	for (size_t i = 0; i < LEN(texts); i++)
		if (texts[i].text && strlen(texts[i].text) > texts[i].max)
			return err_code(
				err, E_PATHNAME_TOO_LONG,
				"the job's %s is longer than the limit of %zu bytes",
				texts[i].what, texts[i].max);
	wire_put(&all, spec_schema, spec);
	size = all.len;
	buf_free(&all);
	if (size > SPEC_MAX)
		return err_code(
			err, E_PATHNAME_TOO_LONG,
			"the options and arguments are larger than the limit of %d bytes",
			SPEC_MAX);
	return 0;
}

int spec_check(const struct spec *spec, struct err *err)
{
	if (spec->kind > JOB_SRUN || !spec->work_dir ||
	    spec->work_dir[0] != '/')
		return err_set(
			err,
			"a job needs a kind and an absolute working directory");
	if (spec->nodes.min > HOSTLIST_MAX ||
	    (spec->nodes.max && spec->nodes.max < spec->nodes.min))
		return err_code(err, E_INVALID_NODE_COUNT,
				"%u-%u is not a possible number of nodes",
				spec->nodes.min, spec->nodes.max);
	if (spec->ntasks > TASKS_MAX ||
	    (uint64_t)spec->ntasks_per_node * MAX(spec->nodes.min, 1) >
		    TASKS_MAX)
		return err_code(err, E_BAD_TASK_COUNT, "the limit is %d tasks",
				TASKS_MAX);
	if (spec->cpus_per_task > CPUS_MAX || spec->min_cpus > CPUS_MAX)
		return err_code(err, E_REQUESTED_NODE_CONFIG_UNAVAILABLE,
				"the limit is %d CPUs on a node", CPUS_MAX);
	if (spec->mem_per_node && spec->mem_per_cpu)
		return err_code(
			err, E_INVALID_TASK_MEMORY,
			"--mem and --mem-per-cpu are mutually exclusive");
	if ((spec->mem_per_node & ~MEM_ALL) >> 40 ||
	    (spec->mem_per_cpu & ~MEM_ALL) >> 40)
		return err_code(err, E_INVALID_TASK_MEMORY,
				"that is more memory than any node can have");
	if (spec->time_limit && spec->time_min > spec->time_limit)
		return err_code(err, E_INVALID_TIME_LIMIT,
				"--time-min is longer than --time");
	return check_lengths(spec, err);
}

uint32_t spec_min_nodes(const struct spec *spec)
{
	uint32_t nodes = MAX(spec->nodes.min, 1);

	if (spec->ntasks && spec->ntasks_per_node)
		nodes = MAX(nodes, DIV_UP(spec->ntasks, spec->ntasks_per_node));
	return spec->ntasks ? MIN(nodes, spec->ntasks) : nodes;
}

uint32_t spec_min_tasks(const struct spec *spec)
{
	return spec->ntasks
		       ?: spec_min_nodes(spec) * MAX(spec->ntasks_per_node, 1);
}
