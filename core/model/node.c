#include "core/model/node.h"

#include "core/model/pools.h"

SCHEMA(hardware, HARDWARE)
SCHEMA(stuck, STUCK)
SCHEMA(vitals, VITALS)
SCHEMA(node_status, NODE_STATUS)
SCHEMA(node, NODE)

enum { NODE_CPUS_MAX = 65533 };

static int state_parse_flags(const struct type *type, void *member,
			     const char *text, struct err *err)
{
	static const uint32_t flags[] = { 0,
					  0,
					  NODE_DOWN,
					  NODE_DRAIN,
					  NODE_DRAIN | NODE_FAILING,
					  NODE_DRAIN | NODE_FAILING,
					  NODE_CLOUD,
					  NODE_FUTURE };
	uint8_t choice;

	if (choice_parse(type, &choice, text, err) < 0)
		return -1;
	*(uint32_t *)member = flags[choice];
	return 0;
}

static const char *const state_names[] = { "UNKNOWN", "IDLE",	"DOWN",
					   "DRAIN",   "FAIL",	"FAILING",
					   "CLOUD",   "FUTURE", NULL };
static const struct type type_state = { .parse = state_parse_flags,
					.names = state_names };

#define AT(member) offsetof(struct node, member)

const struct setting node_settings[] = {
	{ "NodeAddr", &type_hostlist, AT(addr) },
	{ "NodeHostname", &type_hostlist, AT(hostname) },
	{ "Port", &type_number, AT(port) },
	{ "CPUs", &type_count, AT(hw.cpus) },
	{ "Procs", &type_count, AT(hw.cpus) },
	{ "Boards", &type_count, AT(hw.boards) },
	{ "Sockets", &type_count, AT(hw.sockets) },
	{ "SocketsPerBoard", &type_count, AT(hw.sockets) },
	{ "CoresPerSocket", &type_count, AT(hw.cores) },
	{ "ThreadsPerCore", &type_count, AT(hw.threads) },
	{ "RealMemory", &type_megabytes, AT(hw.mem), "1" },
	{ "TmpDisk", &type_megabytes, AT(hw.tmp_disk) },
	{ "Gres", &type_text, AT(hw.gres) },
	{ "Weight", &type_number, AT(weight), "1" },
	{ "Features", &type_text, AT(features) },
	{ "Feature", &type_text, AT(features) },
	{ "Comment", &type_text, AT(comment) },
	{ "State", &type_state, AT(status.flags) },
	{ "Reason", &type_text, AT(status.reason) },
	{ "BcastAddr" },
	{ "CoreSpecCount" },
	{ "CpuBind" },
	{ "CpuSpecList" },
	{ "MemSpecLimit" },
	{ "Parameters" },
	{ "RestrictedCoresPerGPU" },
	{ "Topology" },
	{ 0 },
};

int hardware_complete(struct hardware *hw, struct err *err)
{
	uint64_t cores;

	if ((hw->cpus | hw->boards | hw->sockets | hw->cores | hw->threads) >
	    UINT16_MAX)
		return err_set(err, "a node can have at most %d CPUs",
			       NODE_CPUS_MAX);
	hw->boards = hw->boards ?: 1;
	hw->threads = hw->threads ?: 1;
	if (!hw->cores)
		hw->cores =
			hw->sockets
				? MAX(hw->cpus / hw->sockets / hw->threads, 1)
				: 1;
	if (!hw->sockets)
		hw->sockets = MAX(hw->cpus / hw->cores / hw->threads, 1);
	cores = (uint64_t)hw->sockets * hw->cores;
	if (MAX(cores * hw->threads, hw->cpus) > NODE_CPUS_MAX)
		return err_set(err, "a node can have at most %d CPUs",
			       NODE_CPUS_MAX);
	/* CPUs may count threads, cores or sockets. */
	hw->cpus = hw->cpus ?: cores * hw->threads;
	return 0;
}

enum power_state node_power(const struct node *node)
{
	if (node->status.power)
		return node->status.power;
	return node->status.flags & NODE_CLOUD && !node->responding ? POWER_OFF
								    : POWER_ON;
}

bool node_is_asleep(const struct node *node)
{
	return node->status.power > POWER_ON;
}

bool node_is_usable(const struct node *node)
{
	uint32_t flags = node->status.flags;
	enum power_state power = node_power(node);

	if (flags & (NODE_DOWN | NODE_DRAIN | NODE_FUTURE) ||
	    (flags & NODE_WANTS_DOWN && !node->jobs.n))
		return false;
	if (power == POWER_ON)
		return node->responding;
	return power == POWER_RISING ||
	       (power == POWER_OFF && node->supply.wakeable);
}

uint32_t node_cpus_per_core(const struct node *node)
{
	return MAX(node->hw.cpus / (node->hw.sockets * node->hw.cores), 1);
}

void node_free(struct node *node)
{
	if (!node)
		return;
	pools_free(node);
	wire_free_all(device_schema, &node->devices);
	bitmap_free(&node->busy_cpus);
	u32s_free(&node->cpu_jobs);
	vec_free(&node->shares);
	vec_free(&node->jobs);
	wire_free(node_schema, node);
}

int node_name_check(const char *name, struct err *err)
{
	static const char allowed[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";

	/* The name is also that of its agent's folder, and is in its
	 * certificate. */
	if (name[strspn(name, allowed)] || strchr(".-", name[0]) ||
	    strlen(name) > NODE_NAME_MAX)
		return err_set(
			err,
			"\"%s\" is not a node name: use up to %d letters, digits, dots and dashes",
			name, NODE_NAME_MAX);
	return 0;
}
