/* The site's caps on one job's memory, time and nodes, applied at submission.
 */
#include "core/cluster/parts.h"
#include "core/text/quantity.h"

static const struct mem_rules *mem_caps(const struct conf *conf,
					const struct partition *p)
{
	return p->mem.max_per_cpu || p->mem.max_per_node ? &p->mem : &conf->mem;
}

void bounds_adapt(const struct conf *conf, const struct partition *p,
		  struct spec *spec)
{
	const struct mem_rules *caps = mem_caps(conf, p);
	uint64_t most = caps->max_per_cpu;

	if (spec->mem_per_node == MEM_ALL && (most || caps->max_per_node)) {
		spec->mem_per_node = caps->max_per_node;
		spec->mem_per_cpu = caps->max_per_node ? 0 : most;
	} else if (most && spec->mem_per_cpu == MEM_ALL) {
		spec->mem_per_cpu = most;
	} else if (most && spec->mem_per_cpu > most) {
		uint64_t factor = DIV_UP(spec->mem_per_cpu, most);

		spec->cpus_per_task =
			MIN(MAX(spec->cpus_per_task, 1) * factor, UINT16_MAX);
		spec->mem_per_cpu = DIV_UP(spec->mem_per_cpu, factor);
	} else if (most && spec->mem_per_node > most) {
		spec->min_cpus =
			MAX(spec->min_cpus,
			    MIN(DIV_UP(spec->mem_per_node, most), UINT16_MAX));
	}
}

static int check_memory(const struct conf *conf, const struct partition *p,
			const struct spec *spec, struct err *err)
{
	uint64_t most = mem_caps(conf, p)->max_per_node;
	uint64_t cpus = MAX((uint64_t)MAX(spec->cpus_per_task, 1) *
				    MAX(spec->ntasks_per_node, 1),
			    spec->min_cpus);
	uint64_t asked =
		spec->mem_per_node ?: (spec->mem_per_cpu & ~MEM_ALL) * cpus;

	if (most && asked != MEM_ALL && asked > most)
		return err_code(
			err, E_INVALID_TASK_MEMORY,
			"the job asks for %juM on a node, and partition %s allows %juM (MaxMemPerNode)",
			(uintmax_t)asked, p->name, (uintmax_t)most);
	return 0;
}

static int check_size(const struct partition *p, const struct spec *spec,
		      struct err *err)
{
	uint32_t minutes = spec->time_min ?: spec->time_limit;

	if (minutes > p->max_time)
		return err_code(
			err, E_INVALID_TIME_LIMIT,
			"partition %s allows at most %u minutes (MaxTime)",
			p->name, p->max_time);
	if (spec_min_nodes(spec) > p->max_nodes)
		return err_code(
			err, E_INVALID_NODE_COUNT,
			"the job needs %u nodes, and partition %s allows %u (MaxNodes)",
			spec_min_nodes(spec), p->name, p->max_nodes);
	if (spec->nodes.max && spec->nodes.max < p->min_nodes)
		return err_code(
			err, E_INVALID_NODE_COUNT,
			"partition %s takes jobs of at least %u nodes (MinNodes)",
			p->name, p->min_nodes);
	return 0;
}

int bounds_check(const struct conf *conf, const struct partition *p,
		 const struct spec *spec, struct err *err)
{
	if (check_memory(conf, p, spec, err) < 0)
		return -1;
	return conf->enforce_part_limits ? check_size(p, spec, err) : 0;
}

int bounds_check_rights(const struct call *call, const struct spec *spec,
			struct err *err)
{
	const char *what = spec->nice < 0	 ? "a negative --nice"
			   : spec->priority	 ? "--priority"
			   : spec->site_factor	 ? "a site factor"
			   : spec->admin_comment ? "an administrator's comment"
						 : NULL;

	if (what && !(call->rights & OPERATOR))
		return err_code(err, E_ACCESS_DENIED,
				"only an operator may give %s", what);
	return 0;
}
