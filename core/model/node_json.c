/* Nodes and partitions in JSON. */
#include "core/model/records_json.h"

static const struct node_view *view_of(const struct json_item *item)
{
	return item->row;
}

static void put_tally(struct json *w, struct tally t)
{
	json_number(w, "allocated", t.allocated);
	json_number(w, "idle", t.idle);
	json_number(w, "other", t.other);
	json_number(w, "total", t.total);
}

/* Writes the two ends of a member's values over the row's nodes. */
#define SPAN(name, member) \
	static void put_##name(struct json *w, const struct node_view *view) \
	{ \
		uint64_t least = view->nodes.n ? UINT64_MAX : 0, most = 0; \
		EACH (const struct node, node, &view->nodes) { \
			least = MIN(least, node->member); \
			most = MAX(most, node->member); \
		} \
		json_number(w, "minimum", (int64_t)least); \
		json_number(w, "maximum", (int64_t)most); \
	}

/* Defines as_NAME(), an object whose members the statements write from `view`.
 */
#define OBJECT(name, ...) \
	static void as_##name(struct json *w, const struct json_item *item) \
	{ \
		const struct node_view *view = view_of(item); \
		json_open(w, item->key, '{'); \
		__VA_ARGS__; \
		json_close(w, '}'); \
	}

/* Writes an array of a member of each node. */
#define NAMES(name, member) \
	static void put_##name(struct json *w, const struct node_view *view) \
	{ \
		json_open(w, #name, '['); \
		EACH (const struct node, node, &view->nodes) \
			json_text(w, NULL, node->member); \
		json_close(w, ']'); \
	}

static int64_t allocated_memory(const struct node_view *view)
{
	uint64_t sum = 0;

	EACH (const struct node, node, &view->nodes)
		sum += node->alloc_mem;
	return (int64_t)sum;
}

SPAN(cpus, hw.cpus)
SPAN(sockets, hw.sockets)
SPAN(cores, hw.cores)
SPAN(threads, hw.threads)
SPAN(disk, hw.tmp_disk)
SPAN(memory, hw.mem)
SPAN(weight, weight)
NAMES(nodes, name)
NAMES(hostnames, hostname)
NAMES(addresses, addr)
OBJECT(sockets, put_sockets(w, view))
OBJECT(cores, put_cores(w, view))
OBJECT(threads, put_threads(w, view))
OBJECT(disk, put_disk(w, view))
OBJECT(weight, put_weight(w, view))
OBJECT(cpus, put_tally(w, node_view_tally(view, true)), put_cpus(w, view))
OBJECT(memory, put_memory(w, view),
       json_number(w, "allocated", allocated_memory(view)))
OBJECT(nodes, put_tally(w, node_view_tally(view, false)), put_nodes(w, view),
       put_hostnames(w, view), put_addresses(w, view))

static void as_hundredths(struct json *w, const struct json_item *item)
{
	json_number(w, item->key, item->value.number);
}

static void as_unallocated(struct json *w, const struct json_item *item)
{
	struct tally t = node_view_tally(view_of(item), true);

	json_number(w, item->key, t.total - t.allocated);
}

static void as_partition(struct json *w, const struct json_item *item)
{
	struct node_view whole = *view_of(item);

	whole.nodes = *whole.members;
	json_row(w, item->key, &partition_json, &whole, item->style);
}

static const struct json_key node[] = {
	{ "name", as_text, "NodeName" },
	{ "address", as_text, "NodeAddr" },
	{ "hostname", as_text, "NodeHostName" },
	{ "port", as_number, "Port" },
	{ "cluster_name", as_text, "Cluster" },
	{ "version", as_text, "Version" },
	{ "state", as_flags, "State" },
	{ "partitions", as_list, "Partitions" },
	{ "features", as_list, "AvailableFeatures" },
	{ "active_features", as_list, "ActiveFeatures" },
	{ "cpus", as_number, "CPUTot" },
	{ "effective_cpus", as_number, "CPUEfctv" },
	{ "alloc_cpus", as_number, "CPUAlloc" },
	{ "alloc_idle_cpus", as_unallocated },
	{ "cpu_load", as_hundredths, "CPULoad" },
	{ "boards", as_number, "Boards" },
	{ "sockets", as_number, "Sockets" },
	{ "cores", as_number, "Cores" },
	{ "threads", as_number, "Threads" },
	{ "real_memory", as_number, "RealMemory" },
	{ "alloc_memory", as_number, "AllocMem" },
	{ "free_mem", as_optional, "FreeMem" },
	{ "temporary_disk", as_number, "TmpDisk" },
	{ "weight", as_number, "Weight" },
	{ "gres", as_text, "Gres" },
	{ "gres_used", as_text, "GresUsed" },
	{ "tres", as_text, "CfgTRES" },
	{ "tres_used", as_text, "AllocTRES" },
	{ "reason", as_text, "Reason" },
	{ "reason_set_by_user", as_text, "User" },
	{ "reason_changed_at", as_optional, "TimeStamp" },
	{ "resume_after", as_optional, "ResumeAfterTime" },
	{ "reservation", as_text, "Reservation" },
	{ "boot_time", as_optional, "BootTime" },
	{ "slurmd_start_time", as_optional, "SlurmdStartTime" },
	{ "comment", as_text, "Comment" },
	{ "extra", as_text, "Extra" },
	{ 0 },
};

static const struct json_key partition[] = {
	{ "name", as_text, "PartitionName" },
	{ "partition/state", as_flags, "State" },
	{ "nodes/allowed_allocation", as_text, "AllocNodes" },
	{ "nodes/configured", as_text, "Nodes" },
	{ "nodes/total", as_number, "TotalNodes" },
	{ "cpus/total", as_number, "TotalCPUs" },
	{ "tres/billing_weights", as_text, "TRESBillingWeights" },
	{ "tres/configured", as_text, "TRES" },
	{ "accounts/allowed", as_text, "AllowAccounts" },
	{ "accounts/deny", as_text, "DenyAccounts" },
	{ "groups/allowed", as_text, "AllowGroups" },
	{ "qos/allowed", as_text, "AllowQos" },
	{ "qos/deny", as_text, "DenyQos" },
	{ "qos/assigned", as_text, "QoS" },
	{ "defaults/partition_memory_per_cpu", as_optional, "DefMemPerCPU" },
	{ "defaults/partition_memory_per_node", as_optional, "DefMemPerNode" },
	{ "defaults/time", as_minutes, "DefaultTime" },
	{ "maximums/cpus_per_node", as_optional, "MaxCPUsPerNode" },
	{ "maximums/partition_memory_per_cpu", as_optional, "MaxMemPerCPU" },
	{ "maximums/partition_memory_per_node", as_optional, "MaxMemPerNode" },
	{ "maximums/nodes", as_optional, "MaxNodes" },
	{ "maximums/over_time_limit", as_optional, "OverTimeLimit" },
	{ "maximums/time", as_minutes, "MaxTime" },
	{ "grace_time", as_number, "GraceTime" },
	{ "minimums/nodes", as_number, "MinNodes" },
	{ "priority/job_factor", as_number, "PriorityJobFactor" },
	{ "priority/tier", as_number, "PriorityTier" },
	{ 0 },
};

static const struct json_key node_group[] = {
	{ "cluster", as_text, "Cluster" },
	{ "partition", as_partition },
	{ "node/state", as_flags, "State" },
	{ "nodes", as_nodes },
	{ "cpus", as_cpus },
	{ "sockets", as_sockets },
	{ "cores", as_cores },
	{ "threads", as_threads },
	{ "memory", as_memory },
	{ "disk", as_disk },
	{ "weight", as_weight },
	{ "features/total", as_text, "AvailableFeatures" },
	{ "features/active", as_text, "ActiveFeatures" },
	{ "gres/total", as_text, "Gres" },
	{ "gres/used", as_text, "GresUsed" },
	{ "reason/description", as_text, "Reason" },
	{ "reason/time", as_number, "TimeStamp" },
	{ "reason/user", as_text, "User" },
	{ "reservation", as_text, "Reservation" },
	{ "comment", as_text, "Comment" },
	{ "extra", as_text, "Extra" },
	{ 0 },
};

const struct json_layout node_json = JSON_LAYOUT(node, node_fields);
const struct json_layout partition_json =
	JSON_LAYOUT(partition, partition_fields);
const struct json_layout node_group_json = JSON_LAYOUT(node_group, node_fields);
