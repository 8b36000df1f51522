/* The fields of a node, or of several that share a line. */
#include <ctype.h>

#include "core/model/gres.h"
#include "core/model/node_getters.h"
#include "core/model/node_state.h"
#include "core/model/pools.h"
#include "core/model/version.h"
#include "core/text/hostlist.h"

/* Names */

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
	return V_HOSTS(buf_str(&style->scratch));
}

GETTER(partitions)
{
	EACH (const struct partition, each, &view->partitions) {
		buf_sep(&style->scratch, ",");
		buf_adds(&style->scratch, each->name);
	}
	return view->partitions.n ? V_SCRATCH(style) : V_BLANK();
}

PLAIN(count, V_NUMBER(view->nodes.n))
PLAIN(name, V_HOSTS(node->name))
PLAIN(hostname, V_HOSTS(node->hostname))
PLAIN(addr, V_HOSTS(node->addr))
PLAIN(port, node->port ? V_NUMBER(node->port) : ABSENT("0"))
PLAIN(cluster, V_TEXT(view->cluster))
PLAIN(version, node->status.boot ? V_TEXT(SLURM_VERSION) : ABSENT("N/A"))
PLAIN(features, V_TEXT(node->available_features ?: node->features))
PLAIN(active_features, V_TEXT(node->features))
PLAIN(comment, node->comment ? V_TEXT(node->comment) : ABSENT(NULL))
PLAIN(extra, node->extra ? V_TEXT(node->extra) : ABSENT(NULL))

/* State */

static struct value ordered(const struct node *node, struct style *style)
{
	return node->name ? (struct value){ V_TEXT, node_state(node),
					    buf_str(&style->scratch) }
			  : V_NONE("n/a");
}

static struct value state_word(const struct node *node, bool brief,
			       struct style *style)
{
	node_state_print_word(&style->scratch, node_state(node), brief);
	return ordered(node, style);
}

GETTER(state)
{
	node_state_print(&style->scratch, node_state(node));
	return ordered(node, style);
}

GETTER(lower_state)
{
	struct value v = state_of(view, p, node, style);

	for (char *c = style->scratch.p; *c; c++)
		*c = (char)tolower(*c);
	return v;
}

GETTER(reason_user)
{
	return node->status.reason ? value_user(style, node->status.reason_uid)
				   : V_NONE("Unknown");
}

GETTER(reason_user_id)
{
	if (!node->status.reason)
		return V_NONE("Unknown");
	value_print(&style->scratch, value_user(style, node->status.reason_uid),
		    style);
	return value_printf(style, "(%u)", node->status.reason_uid);
}

/* In scontrol it is signed and dated. */
GETTER(reason)
{
	if (!node->status.reason || IN_SINFO)
		return node->status.reason ? V_TEXT(node->status.reason)
					   : ABSENT("none");
	buf_printf(&style->scratch, "%s [", node->status.reason);
	value_print(&style->scratch, value_user(style, node->status.reason_uid),
		    style);
	buf_addc(&style->scratch, '@');
	value_print(&style->scratch, V_DATE(node->status.reason_time), style);
	return value_printf(style, "]");
}

static struct value date_or(int64_t when, const char *stand_in)
{
	return when ? V_DATE(when) : V_NONE(stand_in);
}

PLAIN(brief_state, state_word(node, true, style))
PLAIN(long_state, state_word(node, false, style))
PLAIN(reason_time,
      date_or(node->status.reason ? node->status.reason_time : 0, "Unknown"))
PLAIN(boot_time, date_or(node->status.boot_time, "None"))
PLAIN(agent_start, date_or(node->status.agent_start, "None"))
PLAIN(resume_time, date_or(node->status.resume_time, "None"))
PLAIN(reservation, node->reservation ? V_TEXT(node->reservation) : ABSENT(""))

/* Hardware */

/* The least of the nodes' values, with "+" if others have more. */
#define LEAST(name, member) \
	GETTER(name) \
	{ \
		uint64_t least = node->member, most = least; \
		EACH (const struct node, each, &view->nodes) { \
			least = MIN(least, each->member); \
			most = MAX(most, each->member); \
		} \
		return at_least(least, most > least, style); \
	}

static struct value at_least(uint64_t least, bool more, struct style *style)
{
	if (!more)
		return V_NUMBER(least);
	buf_printf(&style->scratch, "%ju+", (uintmax_t)least);
	return (struct value){ V_TEXT, (int64_t)least, style->scratch.p };
}

LEAST(cpus, hw.cpus)
LEAST(boards, hw.boards)
LEAST(sockets, hw.sockets)
LEAST(cores, hw.cores)
LEAST(threads, hw.threads)
LEAST(memory, hw.mem)
LEAST(tmp_disk, hw.tmp_disk)
LEAST(weight, weight)

GETTER(parts)
{
	static struct value (*const getters[])(const void *, struct style *) = {
		get_sockets, get_cores, get_threads
	};
	struct buf text = { 0 };

	for (size_t i = 0; i < LEN(getters); i++) {
		buf_sep(&text, ":");
		value_print(&text, getters[i](view, style), style);
		buf_cut(&style->scratch, 0);
	}
	buf_adds(&style->scratch, text.p);
	buf_free(&text);
	return V_HOSTS(style->scratch.p);
}

/* Use */

struct tally node_view_tally(const struct node_view *view, bool cpus)
{
	struct tally t = { 0 };

	EACH (const struct node, node, &view->nodes) {
		uint32_t total = cpus ? node->hw.cpus : 1;
		uint32_t used = cpus ? MIN(node->alloc_cpus, total)
				     : node->alloc_cpus || node->completing;

		t.allocated += used;
		*(node_state(node) & (IS_DOWN | IS_DRAIN | IS_FAIL | IS_FUTURE |
				      IS_UNKNOWN)
			  ? &t.other
			  : &t.idle) += total - used;
		t.total += total;
	}
	return t;
}

static struct value tally_text(struct tally t, bool whole, struct style *style)
{
	buf_printf(&style->scratch, "%u/%u", t.allocated, t.idle);
	if (whole)
		buf_printf(&style->scratch, "/%u/%u", t.other, t.total);
	return V_HOSTS(style->scratch.p);
}

static struct value tres_text(const struct node *node, bool used,
			      struct style *style)
{
	struct tres tres = { 0 };

	node_tres(node, used, &tres);
	tres_print(&style->scratch, &tres, false, '\0');
	wire_clear(tres_schema, &tres);
	return V_SCRATCH(style);
}

GETTER(gres_used)
{
	amounts_print(&style->scratch, &node->gres_used);
	return node->gres_used.n ? V_SCRATCH(style) : V_TEXT(NULL);
}

PLAIN(cpu_states, tally_text(node_view_tally(view, true), true, style))
PLAIN(node_states, tally_text(node_view_tally(view, false), true, style))
PLAIN(node_use, tally_text(node_view_tally(view, false), false, style))
PLAIN(alloc_cpus, V_NUMBER(node->alloc_cpus))
PLAIN(alloc_mem, V_NUMBER(node->alloc_mem))
PLAIN(gres, V_TEXT(node->hw.gres))
PLAIN(all_tres, tres_text(node, false, style))
PLAIN(used_tres, tres_text(node, true, style))

static void print_vital(struct buf *out, uint64_t value, bool of_load)
{
	if (of_load)
		buf_printf(out, "%.2f", (double)value / 100);
	else
		buf_addu(out, value);
}

/* Of several nodes, the range. */
static struct value vital(const struct node_view *view, bool of_load,
			  struct style *style)
{
	uint64_t least = UINT64_MAX, most = 0;

	EACH (const struct node, each, &view->nodes) {
		uint64_t value =
			of_load ? each->vitals.load : each->vitals.free_mem;

		if (each->responding && each->vitals.known) {
			least = MIN(least, value);
			most = MAX(most, value);
		}
	}
	if (least > most)
		return V_NONE("N/A");
	if (least == most && !of_load)
		return V_NUMBER(least);
	print_vital(&style->scratch, least, of_load);
	if (most > least) {
		buf_addc(&style->scratch, '-');
		print_vital(&style->scratch, most, of_load);
	}
	return (struct value){ V_TEXT, (int64_t)least, style->scratch.p };
}

PLAIN(load, vital(view, true, style))
PLAIN(free_mem, vital(view, false, style))

const struct field node_fields[] = {
	/* -o, -O, heading, (not in sacct), scontrol, getter */
	{ 'N', "NodeList", "NODELIST", .get = get_node_list },
	{ 'D', "Nodes", "NODES", .get = get_count },
	{ .show = "NodeName", .get = get_name },
	{ 'n', "NodeHost", "HOSTNAMES", .show = "NodeHostName", get_hostname },
	{ 'o', "NodeAddr", "NODE_ADDR", .show = "NodeAddr", get_addr },
	{ 0, "Port", "PORT", .show = "Port", get_port },
	{ .show = "Partitions", .get = get_partitions },
	{ 'V', "Cluster", "CLUSTER", .get = get_cluster },
	{ 'v', "Version", "VERSION", .show = "Version", get_version },
	{ 'f', "Features", "AVAIL_FEATURES", .show = "AvailableFeatures",
	  get_features },
	{ 'b', "features_act", "ACTIVE_FEATURES", .show = "ActiveFeatures",
	  get_active_features },
	{ 0, "FeaturesAct", "ACTIVE_FEATURES", .get = get_active_features },
	{ 0, "Comment", "COMMENT", .show = "Comment", get_comment },
	{ 0, "Extra", "EXTRA", .show = "Extra", get_extra },

	{ 't', "StateCompact", "STATE", .get = get_brief_state },
	{ 'T', "StateLong", "STATE", .get = get_long_state },
	{ 0, "StateComplete", "STATECOMPLETE", .get = get_lower_state },
	{ .show = "State", .get = get_state },
	{ 'E', "Reason", "REASON", .show = "Reason", get_reason },
	{ 'u', "User", "USER", .get = get_reason_user },
	{ 'U', "UserLong", "USER", .get = get_reason_user_id },
	{ 'H', "TimeStamp", "TIMESTAMP", .get = get_reason_time },
	{ 'i', "Reservation", "RESERVATION", .show = "ReservationName",
	  get_reservation },
	{ .show = "BootTime", .get = get_boot_time },
	{ .show = "SlurmdStartTime", .get = get_agent_start },
	{ .show = "ResumeAfterTime", .get = get_resume_time },

	{ 'c', "CPUs", "CPUS", .show = "CPUTot", get_cpus },
	{ .show = "CPUEfctv", .get = get_cpus },
	{ .show = "Boards", .get = get_boards },
	{ 'X', "Sockets", "SOCKETS", .show = "Sockets", get_sockets },
	{ 'Y', "Cores", "CORES", .show = "CoresPerSocket", get_cores },
	{ 'Z', "Threads", "THREADS", .show = "ThreadsPerCore", get_threads },
	{ 'z', "SocketCoreThread", "S:C:T", .get = get_parts },
	{ 'm', "Memory", "MEMORY", .show = "RealMemory", get_memory },
	{ 'd', "Disk", "TMP_DISK", .show = "TmpDisk", get_tmp_disk },
	{ 'w', "Weight", "WEIGHT", .show = "Weight", get_weight },
	{ 'G', "Gres", "GRES", .show = "Gres", get_gres },
	{ .show = "CfgTRES", .get = get_all_tres },

	{ 'C', "CPUsState", "CPUS(A/I/O/T)", .get = get_cpu_states },
	{ 'F', "NodeAIOT", "NODES(A/I/O/T)", .get = get_node_states },
	{ 'A', "NodeAI", "NODES(A/I)", .get = get_node_use },
	{ .show = "CPUAlloc", .get = get_alloc_cpus },
	{ 0, "AllocMem", "ALLOCMEM", .show = "AllocMem", get_alloc_mem },
	{ 0, "GresUsed", "GRES_USED", .show = "GresUsed", get_gres_used },
	{ .show = "AllocTRES", .get = get_used_tres },
	{ 'O', "CPUsLoad", "CPU_LOAD", .show = "CPULoad", get_load },
	{ 'e', "FreeMem", "FREE_MEM", .show = "FreeMem", get_free_mem },
	{ .more = partition_fields },
};
