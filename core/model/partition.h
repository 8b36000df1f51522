/* core/model/partition.h - a named set of nodes, with limits and defaults. */
#pragma once

#include "core/base/wire.h"
#include "core/model/power.h"
#include "core/model/scheduling.h"

enum partition_state {
	PARTITION_UP,
	PARTITION_DOWN,
	PARTITION_DRAIN,
	PARTITION_INACTIVE
};

/* Memory defaults and caps, which the cluster has too; megabytes. */
#define MEM_RULES(F) \
	F(1, U64, def_per_cpu) \
	F(2, U64, def_per_node) \
	F(3, U64, max_per_cpu) \
	F(4, U64, max_per_node)
RECORD(mem_rules, MEM_RULES)

enum sharing_mode { SHARING_NO, SHARING_EXCLUSIVE, SHARING_YES, SHARING_FORCE };

/* OverSubscribe */
#define SHARING(F) \
	F(1, U8, mode) \
	F(2, U32, jobs) /* on a CPU */
RECORD(sharing, SHARING)

#define PARTITION(F) \
	F(1, STR, name) \
	F(2, STR, nodes) /* as written: hosts, node sets or ALL */ \
	F(3, STR, node_list) /* as resolved */ \
	F(4, U8, state) \
	F(5, BOOL, is_default) \
	F(6, BOOL, hidden) \
	F(7, BOOL, root_only) \
	F(8, U32, max_time) \
	F(9, U32, default_time) \
	F(70, U32, over_time_limit) /* zero: the cluster's */ \
	F(10, U32, min_nodes) \
	F(11, U32, max_nodes) \
	F(12, U32, tier) \
	F(13, U32, job_factor) \
	F(130, U8, preempt_mode) \
	F(131, U32, grace_time) \
	F(132, U8, \
	  preempt_in_force) /* as resolved: its own mode, or the cluster's */ \
	F(14, EMBED(mem_rules), mem) \
	F(15, STR, allow_groups) \
	F(90, STR, allow_accounts) \
	F(91, STR, deny_accounts) \
	F(92, STR, allow_qos) \
	F(93, STR, deny_qos) \
	F(94, STR, qos) \
	F(95, STR, billing_weights) \
	F(100, EMBED(sharing), sharing) \
	F(101, BOOL, exclusive_user) \
	F(102, BOOL, least_loaded) \
	F(103, BOOL, needs_reservation) \
	F(104, U32, max_cpus_per_node) \
	F(105, U32, def_cpus_per_gpu) \
	F(106, U64, def_mem_per_gpu) \
	F(16, U32, total_nodes) \
	F(17, U32, total_cpus) \
	F(18, U64, total_mem) \
	F(107, STR, alternate) /* takes the jobs that it is closed to */ \
	F(108, BOOL, disable_root_jobs) \
	F(140, EMBED(power_times), power) /* see type_own_seconds */ \
	F(141, BOOL, down_on_idle) \
	F(109, STR, allow_alloc_nodes) /* the hosts that may submit to it */

struct partition {
	MEMBERS(PARTITION)
	struct bitmap members; /* by node index */
	struct hash line; /* of slurm.conf, that defines it */
};
DECLARE(partition)

/* The keys of a PartitionName line. */
extern const struct setting partition_settings[];
extern const struct type type_partition_state, type_sharing;

int partition_name_check(const char *name, struct err *err);
void partition_free(struct partition *partition);
/* Whether AllocNodes has that host, by its full name or without its domain. */
bool partition_takes_from(const struct partition *p, const char *host);
/* Whether AllowGroups lets in a user with these groups, by name. */
bool partition_admits(const struct partition *p, uint32_t uid,
		      const struct strs *groups);
