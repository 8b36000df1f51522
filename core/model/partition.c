#include "core/model/partition.h"

#include "core/model/account.h"

SCHEMA(mem_rules, MEM_RULES)
SCHEMA(partition, PARTITION)

static const char *const state_names[] = { "UP", "DOWN", "DRAIN", "INACTIVE",
					   NULL };
const struct type type_partition_state = CHOICE(state_names);

#define AT(member) offsetof(struct partition, member)

const struct setting partition_settings[] = {
	{ "Nodes", &type_hostlist, AT(nodes) },
	{ "State", &type_partition_state, AT(state) },
	{ "Default", &type_bool, AT(is_default) },
	{ "Hidden", &type_bool, AT(hidden) },
	{ "RootOnly", &type_bool, AT(root_only) },
	{ "MaxTime", &type_minutes, AT(max_time), "UNLIMITED" },
	{ "DefaultTime", &type_minutes, AT(default_time) },
	{ "MinNodes", &type_number, AT(min_nodes) },
	{ "MaxNodes", &type_limit, AT(max_nodes), "UNLIMITED" },
	{ "PriorityTier", &type_number, AT(tier), "1" },
	{ "PriorityJobFactor", &type_number, AT(job_factor), "1" },
	{ "DefMemPerCPU", &type_megabytes, AT(mem.def_per_cpu) },
	{ "DefMemPerNode", &type_megabytes, AT(mem.def_per_node) },
	{ "AllowGroups", &type_text, AT(allow_groups) },
	{ "AllowAccounts", &type_text, AT(allow_accounts) },
	{ "DenyAccounts", &type_text, AT(deny_accounts) },
	{ "AllowQos", &type_text, AT(allow_qos) },
	{ "DenyQos", &type_text, AT(deny_qos) },
	{ "QOS", &type_qos_name, AT(qos) },
	{ "TRESBillingWeights", &type_billing_weights, AT(billing_weights) },
	{ "AllocNodes" },
	{ "Alternate" },
	{ "CpuBind" },
	{ "DefCpuPerGPU" },
	{ "DefMemPerGPU" },
	{ "DisableRootJobs" },
	{ "ExclusiveTopo" },
	{ "ExclusiveUser" },
	{ "GraceTime" },
	{ "LLN" },
	{ "MaxCPUsPerNode" },
	{ "MaxCPUsPerSocket" },
	{ "MaxMemPerCPU", &type_megabytes, AT(mem.max_per_cpu) },
	{ "MaxMemPerNode", &type_megabytes, AT(mem.max_per_node) },
	{ "OverSubscribe" },
	{ "OverTimeLimit", &type_limit, AT(over_time_limit) },
	{ "PowerDownOnIdle" },
	{ "PreemptMode" },
	{ "Priority" },
	{ "ReqResv" },
	{ "ResumeTimeout" },
	{ "SelectTypeParameters" },
	{ "Shared" },
	{ "SuspendTime" },
	{ "SuspendTimeout" },
	{ "Topology" },
	{ 0 },
};

int partition_name_check(const char *name, struct err *err)
{
	bool valid = name && *name && !str_ieq(name, "DEFAULT");

	for (const char *p = name; valid && *p; p++)
		valid = (unsigned char)*p > ' ' && *p != ',';
	return valid ? 0
		     : err_set(err, "\"%s\" is not a name for a partition",
			       name ?: "");
}

void partition_free(struct partition *partition)
{
	if (partition)
		bitmap_free(&partition->members);
	wire_free(partition_schema, partition);
}

bool partition_admits(const struct partition *p, uint32_t uid,
		      const struct strs *groups)
{
	if (!p->allow_groups || str_ieq(p->allow_groups, "ALL") || uid == 0)
		return true;
	EACH (const char, group, groups)
		if (list_has(p->allow_groups, group))
			return true;
	return false;
}
