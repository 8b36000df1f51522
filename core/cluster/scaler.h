/* core/cluster/scaler.h - the autoscaler: it keeps a machine behind each node
 * of a provider's set that is rising or on, and none behind the others.
 *
 * Each set has a fleet, and the fleet a lease for each machine that may exist.
 *
 * Invariants:
 * 1. A lease is durable, with its token, before the provider is asked for its
 *    machine, and is dropped only once the provider has said that it is gone.
 * 2. A lease whose state ends in -ING is owed that order until one has
 * succeeded. Orders can be repeated, so after a restart they are simply given
 * again.
 * 3. A lease has one order out at a time, and a listing counts for it only if
 * it was asked for after its last one had ended.
 * 4. A listed machine without a lease gets one, to be deleted. Providers list
 * only what bears this cluster's label.
 */
#pragma once

#include "core/cluster/power.h"
#include "core/model/provider.h"

/* The order is stored. */
enum lease_state {
	LEASE_CREATING,
	LEASE_HELD,
	LEASE_STOPPING,
	LEASE_STOPPED,
	LEASE_STARTING,
	LEASE_DELETING,
	NLEASE_STATES
};

#define LEASE(F) \
	F(1, STR, name) \
	F(2, STR, fleet_key) \
	F(3, STR, zone) \
	F(4, U8, state) \
	F(5, BOOL, spoilt) /* it is to be deleted, whatever its node wants */ \
	F(6, I64, paid_since) /* zero while it does not run */ \
	F(7, REAL, price) \
	F(8, U32, cpus)

struct lease {
	MEMBERS(LEASE)
	struct fleet *fleet;
	bool asked; /* an order for it is out */
	uint64_t
		settled; /* the last errand that had begun when its own ended */
	uint32_t failures;
	int64_t not_before;
};
DECLARE(lease)

struct fleet {
	char *key; /* what its machines are found by: set, provider and project
		    */
	struct cloud_set *set;
	bool retired; /* slurm.conf no longer has it */
	bool stored;
	struct map leases; /* by name */

	bool due; /* some order may be owed */
	struct timer timer;
	uint32_t errands; /* that are out, but for a listing */
	bool listing;
	int64_t list_at, listed_at, active_at;

	const char *zone; /* the one of its zones that a compact set keeps to */
	int64_t *zone_full_until; /* by the set's zones */
	int64_t barred_until; /* its nodes that are off are given no jobs */
	uint32_t refusals; /* in a row */
};

struct scaler {
	struct vec fleets;
	struct idmap errands; /* those that are out: see errands.c */
	uint32_t last_errand;
};

/* fleet.c: the ledger */
struct scaler *scaler_new(const struct site *site);
void scaler_free(struct scaler *s);
restore_fn fleet_restore, lease_restore;
void scaler_resume(struct cluster *c);
struct fleet *fleet_of_node(const struct cluster *c, const struct node *node);
void fleet_drop(struct cluster *c, struct fleet *f);
NONNULL struct lease *lease_new(struct cluster *c, struct fleet *f,
				const char *name, enum lease_state state);
/* NULL if its set has no such node any more. */
struct node *lease_node(const struct cluster *c, const struct lease *lease);
void lease_save(struct cluster *c, struct lease *lease);
void lease_move(struct cluster *c, struct lease *lease, enum lease_state to);
void lease_begin_paying(struct lease *lease, int64_t since);
void lease_drop(struct cluster *c, struct lease *lease);
void scaler_add_open_stints(const struct cluster *c,
			    const struct totals_query *query,
			    struct rollup *rollup);

/* scaler.c: what nodes ask of their machines, and what befalls them */
void scaler_follow(struct cluster *c, struct node *node);
/* After a restart: finds the zone that a compact set's machines are in. */
void scaler_find_zone(struct cluster *c, struct fleet *f);
/* Whether it is one that is always kept running, and could be started now. */
bool scaler_wants_up(const struct node *node);
void scaler_never_joined(struct cluster *c, struct node *node);
/* The provider has not made the machine. It may be dropped. */
void scaler_refused(struct cluster *c, struct lease *lease,
		    const struct vm *vm);
/* It was running, and is now stopped or gone. */
void scaler_lost(struct cluster *c, struct lease *lease, bool gone);
void scaler_lift_bar(struct cluster *c, struct fleet *f);

/* errands.c: orders and their results */
void scaler_settle(struct cluster *c);
void fleet_list_soon(struct cluster *c, struct fleet *f);
/* The host gives every MSG_PROVIDE one result, unless it replaces the cluster.
 */
void scaler_errand_ended(struct cluster *c, uint64_t id,
			 const struct provider_result *result);
void errands_free(struct scaler *s);
