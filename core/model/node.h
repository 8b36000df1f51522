/* core/model/node.h - a node: as configured, as found, and as in use. */
#pragma once

#include "core/model/job.h"
#include "core/model/power.h"
#include "core/model/room.h"
#include "core/text/value.h"

enum { NODE_NAME_MAX = 63 };

enum node_flag {
	NODE_DOWN = 1 << 0,
	NODE_DRAIN = 1 << 1,
	NODE_CLOUD = 1 << 2,
	NODE_FUTURE = 1 << 3,
	NODE_LOST = 1 << 4, /* it is down because its agent went silent */
	NODE_DYNAMIC = 1 << 5,
	NODE_FAILING = 1 << 6, /* it drains because it is expected to fail */
	NODE_WANTS_UP = 1 << 7,
	NODE_WANTS_DOWN = 1 << 8, /* once it has no jobs */
	NODE_DRAINED_TO_FALL = 1 << 9, /* it drains only until then */
	NODE_CREATED = 1 << 10, /* by scontrol, and so also dynamic */
	NODE_SUMMONED =
		1 << 11, /* it is no longer FUTURE, whatever its line says */
	NODE_DELETED =
		1 << 12, /* it only keeps its index from the other nodes */
	NODE_REBOOT_WANTED = 1 << 16,
	NODE_REBOOT_ISSUED = 1 << 17,
	NODE_REBOOT_DRAINED = 1 << 18,
	NODE_REBOOT_THEN_DOWN = 1 << 19,
};

/* What a host that joins may say of its own state. */
enum { NODE_OFFERED_FLAGS = NODE_DOWN | NODE_DRAIN | NODE_FAILING };

/* The order is stored. See core/cluster/power.h. */
enum power_state {
	POWER_UNSET,
	POWER_ON,
	POWER_RISING,
	POWER_OFF,
	POWER_FALLING
};

#define HARDWARE(F) \
	F(1, U32, cpus) \
	F(2, U32, boards) \
	F(3, U32, sockets) \
	F(4, U32, cores) /* in a socket */ \
	F(5, U32, threads) /* in a core */ \
	F(6, U64, mem) /* megabytes */ \
	F(7, U64, tmp_disk) \
	F(8, STR, gres)
RECORD(hardware, HARDWARE)

/* A step that has ended, with processes that cannot be killed. */
#define STUCK(F) \
	F(1, U32, job) \
	F(2, U32, restarts) \
	F(3, U32, shepherd) /* its process id */ \
	F(4, REC(share), share) /* which has a node while it is booked */
RECORD(stuck, STUCK)

/* As of a node's last heartbeat. */
#define VITALS(F) \
	F(2, BOOL, known) \
	F(3, U32, load) /* in hundredths, over five minutes */ \
	F(4, U64, free_mem) /* megabytes */
RECORD(vitals, VITALS)

/* What outlasts a restart of the controller. */
#define NODE_STATUS(F) \
	F(1, U32, flags) \
	F(2, STR, reason) \
	F(3, U32, reason_uid) \
	F(4, I64, reason_time) \
	F(5, U64, boot) /* names the boot that its agent last reported */ \
	F(6, I64, boot_time) \
	F(7, I64, agent_start) \
	F(40, LIST(stuck), stuck) \
	F(8, BOOL, root) /* its agent can run anyone's jobs */ \
	F(9, I64, resume_time) /* when it goes back into use by itself */ \
	F(20, U8, power) /* read it with node_power() */ \
	F(21, I64, power_since) \
	F(22, I64, idle_since) \
	F(23, U32, call) /* of a program for it, until that has ended */ \
	F(24, U8, program)
RECORD(node_status, NODE_STATUS)

#define NODE(F) \
	F(1, STR, name) \
	F(2, STR, addr) \
	F(3, STR, hostname) \
	F(4, U32, port) \
	F(5, EMBED(hardware), hw) \
	F(6, U32, weight) \
	F(7, STR, features) \
	F(8, STR, comment) \
	F(9, EMBED(node_status), status) \
	F(10, BOOL, responding) \
	F(11, U32, alloc_cpus) \
	F(12, U64, alloc_mem) \
	F(13, U32, completing) /* how many of its jobs are */ \
	F(14, STR, \
	  available_features) /* if `features` are just the active ones */ \
	F(15, STR, extra) \
	F(170, EMBED(vitals), vitals) \
	F(30, LIST(amount), gres_used) /* one for each pool */ \
	F(31, STR, reservation) /* one that is in force */ \
	F(32, BOOL, maintenance)

/* How a node is switched on and off. */
struct node_supply {
	bool managed; /* by programs or a provider; if not, its power stays
			 unset */
	bool wakeable; /* it may be given jobs while it is off */
	struct power_times times;
	struct timer timer;
	struct fleet *fleet; /* of its provider's machines, or NULL */
};

struct node {
	MEMBERS(NODE)
	/* In the controller: */
	uint32_t index; /* in its site, and in every bitmap of nodes */
	uint32_t leaf; /* one more than its switch's index; zero for none */
	struct vec devices, pools; /* see pools.h */
	bool gpus_described; /* by gres.conf, so those that it finds do not
				count */
	struct hash found_gpus; /* of the list that its agent last sent */
	struct room used;
	struct bitmap busy_cpus;
	struct u32s cpu_jobs; /* how many jobs each CPU has */
	uint32_t private_jobs; /* those that keep other users off it */
	struct vec shares; /* of its jobs */
	struct vec jobs;
	peer_id peer;
	struct timer timer, resume_timer;
	struct node_supply supply;
	uint32_t weight_rank; /* among the different weights in its site */
	struct hash line; /* of slurm.conf, that defines it */
};
DECLARE(node)

/* The keys of a NodeName line. */
extern const struct setting node_settings[];

/* Derives the counts that were left out, and checks that they agree. */
int hardware_complete(struct hardware *hw, struct err *err);
enum power_state node_power(const struct node *node); /* never unset */
/* Whether power saving has it in any state but on. */
bool node_is_asleep(const struct node *node);
/* Whether new jobs may be given it now. */
bool node_is_usable(const struct node *node);
uint32_t node_cpus_per_core(const struct node *node);
void node_free(struct node *node);
int node_name_check(const char *name, struct err *err);
