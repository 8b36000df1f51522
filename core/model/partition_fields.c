/* The fields of a partition. */
#include "core/model/gres.h"
#include "core/model/node_getters.h"
#include "core/model/pools.h"
#include "core/text/quantity.h"

static struct value yes_no(bool truth, const struct style *style)
{
	static const char *const words[2][2] = { { "NO", "YES" },
						 { "no", "yes" } };

	return V_TEXT(words[IN_SINFO][truth]);
}

static struct value everyone_or(const char *list, const struct style *style)
{
	return list ? V_TEXT(list) : V_NONE(IN_SINFO ? "all" : "ALL");
}

static struct value minutes(uint32_t limit, const struct style *style)
{
	if (limit == INFINITE)
		return V_UNLIMITED(IN_SINFO ? "infinite" : "UNLIMITED");
	return limit ? V_DURATION(limit * INT64_C(60))
		     : V_NONE(IN_SINFO ? "n/a" : "NONE");
}

static struct value preempt_words(uint8_t mode, struct style *style)
{
	buf_cut(&style->scratch, 0);
	type_preempt_mode.print(&type_preempt_mode, &mode, &style->scratch);
	return mode ? V_SCRATCH(style) : V_TEXT("OFF");
}

static struct value most(uint64_t limit)
{
	return limit && limit != INFINITE ? V_NUMBER(limit)
					  : V_UNLIMITED("UNLIMITED");
}

GETTER(available)
{
	static const char *const names[] = { "up", "down", "drain",
					     "inactive" };

	return V_TEXT(names[p->state % LEN(names)]);
}

GETTER(state)
{
	choice_print(&type_partition_state, &p->state, &style->scratch);
	return V_SCRATCH(style);
}

GETTER(job_size)
{
	uint32_t least = MAX(p->min_nodes, 1);

	if (p->max_nodes == INFINITE)
		return value_printf(style, "%u-infinite", least);
	return least == p->max_nodes
		       ? V_NUMBER(least)
		       : value_printf(style, "%u-%u", least, p->max_nodes);
}

GETTER(sharing)
{
	type_sharing.print(&type_sharing, &p->sharing, &style->scratch);
	return style->scratch.len ? V_SCRATCH(style) : V_TEXT("NO");
}

GETTER(over_time)
{
	return p->over_time_limit ? most(p->over_time_limit) : V_NONE("NONE");
}

GETTER(tres)
{
	struct tres sum = { .nodes = view->nodes.n };

	EACH (const struct node, each, &view->nodes) {
		struct tres part = { 0 };

		node_tres(each, false, &part);
		sum.cpus += part.cpus;
		sum.mem += part.mem;
		sum.billing += part.billing;
		EACH (const struct amount, amount, &part.others)
			amount_in(&sum.others, amount->name)->count +=
				amount->count;
		wire_clear(tres_schema, &part);
	}
	tres_print(&style->scratch, &sum, false, '\0');
	wire_clear(tres_schema, &sum);
	return view->nodes.n ? V_SCRATCH(style) : V_TEXT(NULL);
}

/* For what scontrol shows only if it is set. */
#define IF_SET(name, kind, member) \
	PLAIN(name, p->member ? kind(p->member) : V_BLANK())

PLAIN(name, V_TEXT(p->name))
PLAIN(starred_name,
      value_printf(style, "%s%s", p->name, p->is_default ? "*" : ""))
PLAIN(place, V_NUMBER(view->place))
PLAIN(nodes, V_HOSTS(p->node_list))
PLAIN(total_cpus, V_NUMBER(p->total_cpus))
PLAIN(total_nodes, V_NUMBER(p->total_nodes))
PLAIN(is_default, yes_no(p->is_default, style))
PLAIN(hidden, yes_no(p->hidden, style))
PLAIN(root_only, yes_no(p->root_only, style))
PLAIN(exclusive_user, yes_no(p->exclusive_user, style))
PLAIN(down_on_idle, p->down_on_idle ? V_TEXT("YES") : V_BLANK())
PLAIN(least_loaded, yes_no(p->least_loaded, style))
PLAIN(needs_reservation, yes_no(p->needs_reservation, style))
PLAIN(groups, everyone_or(p->allow_groups, style))
PLAIN(accounts, p->deny_accounts && !p->allow_accounts
			? V_BLANK()
			: everyone_or(p->allow_accounts, style))
PLAIN(allowed_qos, p->deny_qos && !p->allow_qos
			   ? V_BLANK()
			   : everyone_or(p->allow_qos, style))
PLAIN(submit_hosts, everyone_or(p->allow_alloc_nodes, style))
PLAIN(qos, p->qos ? V_TEXT(p->qos) : V_NONE("N/A"))
PLAIN(max_time, minutes(p->max_time, style))
PLAIN(default_time, minutes(p->default_time, style))
PLAIN(min_nodes, V_NUMBER(p->min_nodes))
PLAIN(max_nodes, p->max_nodes ? most(p->max_nodes) : V_NUMBER(0))
PLAIN(max_cpus, most(p->max_cpus_per_node))
PLAIN(tier, V_NUMBER(p->tier))
PLAIN(job_factor, V_NUMBER(p->job_factor))
PLAIN(preempt_mode, preempt_words(p->preempt_in_force, style))
PLAIN(grace_time, V_NUMBER(p->grace_time))
PLAIN(def_per_node, p->mem.def_per_cpu ? V_BLANK() : most(p->mem.def_per_node))
PLAIN(max_per_node, p->mem.max_per_cpu ? V_BLANK() : most(p->mem.max_per_node))
IF_SET(def_per_cpu, V_NUMBER, mem.def_per_cpu)
IF_SET(max_per_cpu, V_NUMBER, mem.max_per_cpu)
IF_SET(def_cpus_per_gpu, V_NUMBER, def_cpus_per_gpu)
IF_SET(def_mem_per_gpu, V_NUMBER, def_mem_per_gpu)
IF_SET(denied_accounts, V_TEXT, deny_accounts)
IF_SET(denied_qos, V_TEXT, deny_qos)
IF_SET(billing_weights, V_TEXT, billing_weights)

static struct value own_seconds(const uint32_t *kept, struct style *style)
{
	type_own_seconds.print(&type_own_seconds, kept, &style->scratch);
	return *kept ? V_SCRATCH(style) : V_BLANK();
}

PLAIN(rise_time, own_seconds(&p->power.rise, style))
PLAIN(fall_time, own_seconds(&p->power.fall, style))
PLAIN(idle_time, own_seconds(&p->power.idle, style))

const struct field partition_fields[] = {
	/* -o, -O, heading, (not in sacct), scontrol, getter */
	{ 'P', "Partition", "PARTITION", .get = get_starred_name },
	{ 'R', "PartitionName", "PARTITION", .show = "PartitionName",
	  get_name },
	{ 0, "PartitionOrder", "ORDER", .get = get_place },
	{ 'a', "Available", "AVAIL", .get = get_available },
	{ .show = "State", .get = get_state },
	{ .show = "Nodes", .get = get_nodes },
	{ .show = "TotalCPUs", .get = get_total_cpus },
	{ .show = "TotalNodes", .get = get_total_nodes },
	{ .show = "TRES", .get = get_tres },
	{ .show = "TRESBillingWeights", .get = get_billing_weights },
	{ .show = "Default", .get = get_is_default },
	{ .show = "Hidden", .get = get_hidden },

	{ 'r', "Root", "ROOT", .show = "RootOnly", get_root_only },
	{ 'g', "Groups", "GROUPS", .show = "AllowGroups", get_groups },
	{ 'S', "AllocNodes", "ALLOCNODES", .show = "AllocNodes",
	  get_submit_hosts },
	{ .show = "AllowAccounts", .get = get_accounts },
	{ .show = "DenyAccounts", .get = get_denied_accounts },
	{ .show = "AllowQos", .get = get_allowed_qos },
	{ .show = "DenyQos", .get = get_denied_qos },
	{ .show = "QoS", .get = get_qos },
	{ .show = "ReqResv", .get = get_needs_reservation },

	{ 'l', "Time", "TIMELIMIT", .show = "MaxTime", get_max_time },
	{ 'L', "DefaultTime", "DEFAULTTIME", .show = "DefaultTime",
	  get_default_time },
	{ .show = "OverTimeLimit", .get = get_over_time },
	{ 's', "Size", "JOB_SIZE", .get = get_job_size },
	{ .show = "MinNodes", .get = get_min_nodes },
	{ .show = "MaxNodes", .get = get_max_nodes },
	{ 'B', "MaxCPUsPerNode", "MAX_CPUS_PER_NODE", .show = "MaxCPUsPerNode",
	  get_max_cpus },
	{ .show = "DefMemPerCPU", .get = get_def_per_cpu },
	{ .show = "DefMemPerNode", .get = get_def_per_node },
	{ .show = "MaxMemPerCPU", .get = get_max_per_cpu },
	{ .show = "MaxMemPerNode", .get = get_max_per_node },
	{ .show = "DefCpuPerGPU", .get = get_def_cpus_per_gpu },
	{ .show = "DefMemPerGPU", .get = get_def_mem_per_gpu },

	{ 'p', "PriorityTier", "PRIO_TIER", .show = "PriorityTier", get_tier },
	{ 0, "Priority", "PRIO_TIER", .get = get_tier },
	{ 'I', "PriorityJobFactor", "PRIO_JOB_FACTOR",
	  .show = "PriorityJobFactor", get_job_factor },
	{ 'M', "PreemptMode", "PREEMPT_MODE", .show = "PreemptMode",
	  get_preempt_mode },
	{ 'h', "OverSubscribe", "OVERSUBSCRIBE", .show = "OverSubscribe",
	  get_sharing },
	{ .show = "ExclusiveUser", .get = get_exclusive_user },
	{ .show = "GraceTime", .get = get_grace_time },
	{ .show = "LLN", .get = get_least_loaded },
	{ .show = "ResumeTimeout", .get = get_rise_time },
	{ .show = "SuspendTimeout", .get = get_fall_time },
	{ .show = "SuspendTime", .get = get_idle_time },
	{ .show = "PowerDownOnIdle", .get = get_down_on_idle },
	{ 0 },
};
