/* core/cluster/power.h - power saving: nodes are off until a job needs them.
 *
 *	OFF -> RISING -> ON -> FALLING -> OFF
 *
 * The scheduler gives jobs to nodes that are OFF or RISING, and such a job
 *waits on them until their agents have registered. What switches a node is the
 *site's programs or, for a node set with a provider, the autoscaler (scaler.h).
 *
 * Invariants:
 * 1. A node's power is stored with its status, so it is durable before anyone
 *is asked to switch the node.
 * 2. A program's call stays on its nodes until it has ended, so one that a
 *crash may have lost is made again.
 * 3. Events only note that a node is due. Its next move is worked out from its
 *    state alone, in power_settle(), and so is the same after a restart.
 */
#pragma once

#include "core/cluster/parts.h"

struct rate {
	int64_t minute_began;
	uint32_t used;
};

#define POWER_RECORD(F) \
	F(1, U32, last_call) \
	F(2, STRS, \
	  changed) /* Key=Value: the exclusions that scontrol has set */ \
	F(3, STRS, replaced) /* the same keys, as slurm.conf had them */
RECORD(power_record, POWER_RECORD)

struct power {
	struct power_record record;
	int64_t began; /* when this state machine did */
	struct bitmap due;
	struct rate rising, falling;

	struct vec spares; /* see power_rules.c */
	struct u32s spared_states;

	struct bitmap untold; /* nodes whose call has not been made */
	uint32_t open_calls[NPROGRAMS]; /* those that nodes can still join */
};

enum power_wish { WISH_UP = 1, WISH_DOWN, WISH_DOWN_ASAP, WISH_DOWN_FORCE };

/* power.c */
struct power *power_new(int64_t now);
void power_free(struct power *p);
void power_note(struct cluster *c,
		const struct node *node); /* it has changed */
void power_settle(struct cluster *c);
/* The job has been given its nodes there, and has left this one. */
void power_job_started(struct cluster *c, const struct job *j,
		       const struct partition *p);
void power_job_left(struct cluster *c, struct node *node);
/* `anew`: it is not the agent that registered last. */
void power_registered(struct cluster *c, struct node *node, bool anew);
void power_wish(struct cluster *c, struct node *node, enum power_wish wish);
void power_set(struct cluster *c, struct node *node, enum power_state to);
void power_fall(struct cluster *c,
		struct node *node); /* now, whatever runs on it */

/* power_rules.c */
handler_fn on_change_power;
restore_fn power_restore;
void power_save_record(struct cluster *c);
/* Call after a change to nodes or partitions. */
void power_refresh(struct cluster *c);
/* Whether an exclusion keeps this idle node up. */
bool power_spares(const struct cluster *c, const struct node *node);
void power_prepare_site(struct cluster *c, const struct site *next);
void power_rules_free(struct power *p);

/* power_programs.c */
/* Notes the call in the node's status; it is made when the turn is over. */
void program_ask(struct cluster *c, struct node *node,
		 enum power_program program);
void programs_call(struct cluster *c);
void programs_resume(struct cluster *c); /* after a restart */
/* False if the result is of some other hook. */
bool program_ended(struct cluster *c, const struct run_result *result);

/* booting.c */
/* Has a job that has just got its nodes wait for those that are asleep. */
void boot_begin(struct job *j);
bool job_waits_for(const struct job *j, const struct node *node);
void boot_node_ready(struct cluster *c, struct node *node);
/* The last of its nodes is up, or has been given up on. */
void boot_job_ready(struct cluster *c, struct job *j);
void boot_call_off(struct job *j);
/* Queues again the jobs of the node that have not begun, whatever their kind.
 */
void boot_put_back(struct cluster *c, struct node *node, const char *why);
/* Whether its srun or salloc has to go on waiting, since that has befallen it.
 */
bool job_was_put_back(const struct job *j);

/* dynamic.c: nodes that `scontrol create` has made. These entries come back
 * before those that refer to nodes. */
#define CREATED_KIND "added"
handler_fn on_change_nodes;
restore_fn created_node_restore;
/* Refuses that many more nodes if they would be past MaxNodeCount. */
int check_node_count(const struct cluster *c, uint32_t more, struct err *err);
