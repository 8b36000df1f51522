#include "core/model/partition.h"

#include "core/text/hostlist.h"
#include "core/text/quantity.h"

#include "core/model/account.h"

SCHEMA(mem_rules, MEM_RULES)
SCHEMA(sharing, SHARING)
SCHEMA(partition, PARTITION)

static const char *const state_names[] = { "UP", "DOWN", "DRAIN", "INACTIVE",
					   NULL };
const struct type type_partition_state = CHOICE(state_names);

static const char *const sharing_names[] = { "NO", "EXCLUSIVE", "YES", "FORCE",
					     NULL };

static int sharing_parse(const struct type *type, void *member,
			 const char *text, struct err *err)
{
	struct sharing sharing = { .jobs = 4 };
	const char *colon = strchr(text, ':');
	char *mode = xstrndup(text, strcspn(text, ":"));
	int rc = choice_parse(type, &sharing.mode, mode, err);

	free(mode);
	if (rc < 0 || (colon && parse_u32(colon + 1, &sharing.jobs, err) < 0))
		return -1;
	if (!sharing.jobs || sharing.jobs > INT16_MAX)
		return err_set(err, "a CPU can have from 1 to %d jobs",
			       INT16_MAX);
	*(struct sharing *)member = sharing;
	return 0;
}

static void sharing_print(const struct type *type, const void *member,
			  struct buf *out)
{
	const struct sharing *sharing = member;

	choice_print(type, &sharing->mode, out);
	if (sharing->mode >= SHARING_YES)
		buf_printf(out, ":%u", sharing->jobs);
}

const struct type type_sharing = { sharing_parse, sharing_print,
				   .names = sharing_names };

/* The old key that sets both PriorityTier and PriorityJobFactor. */
static int priority_parse(const struct type *type UNUSED, void *member,
			  const char *text, struct err *err)
{
	struct partition *p = OWNER(member, struct partition, tier);

	if (type_number.parse(&type_number, &p->tier, text, err) < 0)
		return -1;
	p->job_factor = p->tier;
	return 0;
}

static const struct type type_priority = { priority_parse };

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
	{ "Alternate", &type_text, AT(alternate) },
	{ "DisableRootJobs", &type_bool, AT(disable_root_jobs) },
	{ "Priority", &type_priority, AT(tier) },
	{ "AllowGroups", &type_text, AT(allow_groups) },
	{ "AllowAccounts", &type_text, AT(allow_accounts) },
	{ "DenyAccounts", &type_text, AT(deny_accounts) },
	{ "AllowQos", &type_text, AT(allow_qos) },
	{ "DenyQos", &type_text, AT(deny_qos) },
	{ "QOS", &type_qos_name, AT(qos) },
	{ "TRESBillingWeights", &type_billing_weights, AT(billing_weights) },
	{ "AllocNodes", &type_hostlist, AT(allow_alloc_nodes) },
	{ "CpuBind" },
	{ "DefCpuPerGPU", &type_number, AT(def_cpus_per_gpu) },
	{ "DefMemPerGPU", &type_megabytes, AT(def_mem_per_gpu) },
	{ "ExclusiveTopo" },
	{ "ExclusiveUser", &type_bool, AT(exclusive_user) },
	{ "GraceTime", &type_number, AT(grace_time) },
	{ "LLN", &type_bool, AT(least_loaded) },
	{ "MaxCPUsPerNode", &type_limit, AT(max_cpus_per_node) },
	{ "MaxCPUsPerSocket" },
	{ "MaxMemPerCPU", &type_megabytes, AT(mem.max_per_cpu) },
	{ "MaxMemPerNode", &type_megabytes, AT(mem.max_per_node) },
	{ "OverSubscribe", &type_sharing, AT(sharing) },
	{ "OverTimeLimit", &type_limit, AT(over_time_limit) },
	{ "PowerDownOnIdle", &type_bool, AT(down_on_idle) },
	{ "PreemptMode", &type_preempt_mode, AT(preempt_mode) },
	{ "ReqResv", &type_bool, AT(needs_reservation) },
	{ "ResumeTimeout", &type_own_seconds, AT(power.rise) },
	{ "SelectTypeParameters" },
	{ "Shared", &type_sharing, AT(sharing) },
	{ "SuspendTime", &type_own_seconds, AT(power.idle) },
	{ "SuspendTimeout", &type_own_seconds, AT(power.fall) },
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

bool partition_takes_from(const struct partition *p, const char *host)
{
	struct strs names = { 0 };
	bool found = false;
	struct err err;

	if (!p->allow_alloc_nodes || str_ieq(p->allow_alloc_nodes, "ALL"))
		return true;
	if (host && hostlist_expand(p->allow_alloc_nodes, &names, &err) == 0)
		EACH (const char, name, &names) {
			const char *rest = str_after(host, name);

			found |= rest && (!*rest || *rest == '.');
		}
	strs_free(&names);
	return found;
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
