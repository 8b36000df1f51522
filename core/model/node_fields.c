#include "core/model/fields.h"
#include "core/text/hostlist.h"
#include "core/text/quantity.h"

/* Defines get_NAME(), whose body sees the view, its partition p, its first
 * node, and style. */
#define GETTER(name) \
	static struct value name##_of( \
		const struct node_view *view, const struct partition *p, \
		const struct node *node, struct style *style); \
	static struct value get_##name(const void *row, struct style *style) \
	{ \
		static const struct node none; \
		const struct node_view *view = row; \
		return name##_of(view, view->partition, \
				 view->nodes.n ? view->nodes.v[0] : &none, \
				 style); \
	} \
	static struct value name##_of(const struct node_view *view UNUSED, \
				      const struct partition *p UNUSED, \
				      const struct node *node UNUSED, \
				      struct style *style UNUSED)

#define PLAIN(name, expression) \
	GETTER(name) \
	{ \
		return expression; \
	}

enum shown_state {
	MIXED,
	ALLOCATED,
	IDLE,
	IN_COMPLETION,
	DRAINING,
	DRAINED,
	DOWN,
	UNKNOWN
};

static const struct {
	const char *brief, *name, *base;
} states[] = {
	[MIXED] = { "mix", "mixed", "MIXED" },
	[ALLOCATED] = { "alloc", "allocated", "ALLOCATED" },
	[IDLE] = { "idle", "idle", "IDLE" },
	[IN_COMPLETION] = { "comp", "completing" },
	[DRAINING] = { "drng", "draining" },
	[DRAINED] = { "drain", "drained" },
	[DOWN] = { "down", "down", "DOWN" },
	[UNKNOWN] = { "unk", "unknown", "UNKNOWN" },
};

static enum shown_state base_state(const struct node *node)
{
	if (node->status.flags & NODE_DOWN)
		return DOWN;
	if (node->alloc_cpus)
		return node->alloc_cpus < node->hw.cpus ? MIXED : ALLOCATED;
	return node->status.boot ? IDLE : UNKNOWN;
}

static struct value state_text(const struct node *node, bool brief,
			       struct style *style)
{
	enum shown_state state = base_state(node);
	struct value v;

	if (node->status.flags & NODE_DRAIN)
		state = node->alloc_cpus ? DRAINING : DRAINED;
	else if (node->completing && state != DOWN)
		state = IN_COMPLETION;
	buf_adds(&style->scratch,
		 brief ? states[state].brief : states[state].name);
	buf_adds(&style->scratch, node->responding ? "" : "*");
	v = node->name ? V_SCRATCH(style) : V_TEXT("n/a");
	v.number = state;
	return v;
}

GETTER(full_state)
{
	if (!view->nodes.n) {
		choice_print(&type_partition_state, &p->state, &style->scratch);
		return V_SCRATCH(style);
	}
	buf_printf(&style->scratch, "%s%s%s%s", states[base_state(node)].base,
		   node->completing ? "+COMPLETING" : "",
		   node->status.flags & NODE_DRAIN ? "+DRAIN" : "",
		   node->responding ? "" : "+NOT_RESPONDING");
	return V_SCRATCH(style);
}

GETTER(node_list)
{
	struct strs names = { 0 };
	char *folded;

	EACH (const struct node, each, &view->nodes)
		strs_add(&names, each->name);
	folded = hostlist_fold(&names);
	buf_adds(&style->scratch, folded);
	free(folded);
	strs_free(&names);
	return V_SCRATCH(style);
}

GETTER(cpu_states)
{
	uint32_t allocated = 0, idle = 0, total = 0;

	EACH (const struct node, each, &view->nodes) {
		allocated += each->alloc_cpus;
		idle += node_is_usable(each) ? each->hw.cpus - each->alloc_cpus
					     : 0;
		total += each->hw.cpus;
	}
	buf_printf(&style->scratch, "%u/%u/%u/%u", allocated, idle,
		   total - allocated - idle, total);
	return V_SCRATCH(style);
}

GETTER(starred_name)
{
	buf_printf(&style->scratch, "%s%s", p->name, p->is_default ? "*" : "");
	return V_SCRATCH(style);
}

GETTER(available)
{
	static const char *const names[] = { "up", "down", "drain", "inact" };

	return V_TEXT(names[p->state % LEN(names)]);
}

static struct value minutes(uint32_t limit, const struct style *style)
{
	bool sinfo = style->dialect == FOR_SQUEUE;

	if (limit == INFINITE)
		return V_TEXT(sinfo ? "infinite" : "UNLIMITED");
	return limit ? V_DURATION(limit * INT64_C(60))
		     : V_TEXT(sinfo ? "n/a" : "NONE");
}

PLAIN(partition, V_TEXT(p->name))
PLAIN(partition_nodes, V_TEXT(p->node_list))
PLAIN(is_default, V_TEXT(p->is_default ? "YES" : "NO"))
PLAIN(max_time, minutes(p->max_time, style))
PLAIN(default_time, minutes(p->default_time, style))
PLAIN(tier, V_NUMBER(p->tier))
PLAIN(total_cpus, V_NUMBER(p->total_cpus))
PLAIN(total_nodes, V_NUMBER(p->total_nodes))
PLAIN(count, V_NUMBER(view->nodes.n))
PLAIN(name, V_TEXT(node->name))
PLAIN(hostname, V_TEXT(node->hostname))
PLAIN(addr, V_TEXT(node->addr))
PLAIN(brief_state, state_text(node, true, style))
PLAIN(long_state, state_text(node, false, style))
PLAIN(cpus, V_NUMBER(node->hw.cpus))
PLAIN(sockets, V_NUMBER(node->hw.sockets))
PLAIN(cores, V_NUMBER(node->hw.cores))
PLAIN(threads, V_NUMBER(node->hw.threads))
PLAIN(memory, V_NUMBER(node->hw.mem))
PLAIN(alloc_cpus, V_NUMBER(node->alloc_cpus))
PLAIN(alloc_mem, V_NUMBER(node->alloc_mem))
PLAIN(weight, V_NUMBER(node->weight))
PLAIN(features, V_TEXT(node->features))
PLAIN(gres, V_TEXT(node->hw.gres))
PLAIN(reason, node->status.reason	     ? V_TEXT(node->status.reason)
	      : style->dialect == FOR_SQUEUE ? V_TEXT("none")
					     : V_BLANK())

const struct field node_fields[] = {
	/* -o, -O, heading, (not in sacct), scontrol, getter */
	{ 'P', "Partition", "PARTITION", NULL, 0, NULL, get_starred_name },
	{ 'R', "PartitionName", "PARTITION", NULL, 0, "PartitionName",
	  get_partition },
	{ 0, NULL, NULL, NULL, 0, "Nodes", get_partition_nodes },
	{ 0, NULL, NULL, NULL, 0, "Default", get_is_default },
	{ 'a', "Available", "AVAIL", NULL, 0, NULL, get_available },
	{ 'l', "Time", "TIMELIMIT", NULL, 0, "MaxTime", get_max_time },
	{ 'L', "DefaultTime", "DEFAULTTIME", NULL, 0, "DefaultTime",
	  get_default_time },
	{ 'p', "PriorityTier", "PRIO_TIER", NULL, 0, "PriorityTier", get_tier },
	{ 0, NULL, NULL, NULL, 0, "TotalCPUs", get_total_cpus },
	{ 0, NULL, NULL, NULL, 0, "TotalNodes", get_total_nodes },
	{ 'D', "Nodes", "NODES", NULL, 0, NULL, get_count },
	{ 'N', "NodeList", "NODELIST", NULL, 0, NULL, get_node_list },
	{ 'C', "CPUsState", "CPUS(A/I/O/T)", NULL, 0, NULL, get_cpu_states },
	{ 0, NULL, NULL, NULL, 0, "NodeName", get_name },
	{ 'n', "NodeHost", "HOSTNAMES", NULL, 0, "NodeHostName", get_hostname },
	{ 'o', "NodeAddr", "NODE_ADDR", NULL, 0, "NodeAddr", get_addr },
	{ 't', "StateCompact", "STATE", NULL, 0, NULL, get_brief_state },
	{ 'T', "StateLong", "STATE", NULL, 0, NULL, get_long_state },
	{ 0, NULL, NULL, NULL, 0, "State", get_full_state },
	{ 'c', "CPUs", "CPUS", NULL, 0, "CPUTot", get_cpus },
	{ 'X', "Sockets", "SOCKETS", NULL, 0, "Sockets", get_sockets },
	{ 'Y', "Cores", "CORES", NULL, 0, "CoresPerSocket", get_cores },
	{ 'Z', "Threads", "THREADS", NULL, 0, "ThreadsPerCore", get_threads },
	{ 'm', "Memory", "MEMORY", NULL, 0, "RealMemory", get_memory },
	{ 0, NULL, NULL, NULL, 0, "CPUAlloc", get_alloc_cpus },
	{ 0, "AllocMem", "ALLOCMEM", NULL, 0, "AllocMem", get_alloc_mem },
	{ 'w', "Weight", "WEIGHT", NULL, 0, "Weight", get_weight },
	{ 'f', "Features", "AVAIL_FEATURES", NULL, 0, "AvailableFeatures",
	  get_features },
	{ 'G', "Gres", "GRES", NULL, 0, "Gres", get_gres },
	{ 'E', "Reason", "REASON", NULL, 0, "Reason", get_reason },
	{ 0 },
};
