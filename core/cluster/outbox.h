/* core/cluster/outbox.h - when a message may leave the controller.
 *
 * The host works in rounds, one at a time. A round commits a batch, and with a
 * twin it ends by confirming that this controller still leads. What happens
 * meanwhile gathers in the next, so the busier the cluster, the more each sync
 * carries.
 *
 * Invariants:
 * 1. A message leaves only once all changes that were made before it are
 *    durable.
 * 2. With a twin it also waits for a round that began after it was made, even
 *    if nothing has changed: a leader that has been fenced knows less than its
 *    successor, so even its answer to a read may be false.
 * 3. Messages keep their order.
 */
#pragma once

#include "core/cluster/cluster.h"

struct outbox {
	void (*deliver)(void *arg, peer_id to, enum msg_type type,
			const struct buf *body);
	void *arg;
	bool has_twin;

	struct list held; /* oldest first */
	uint32_t nheld, nawaited; /* all, and those that someone waits for */
	uint32_t gathered; /* since the last round began */
	uint64_t wanted, begun, ended; /* rounds, counted from one */
};

void outbox_hold(struct outbox *o, peer_id to, enum msg_type type,
		 const struct buf *body);
/* The round after whose end all that has happened so far may be told. */
uint64_t outbox_await(struct outbox *o, const struct cluster *c);
/* After cluster_settle(): delivers what need not wait. */
void outbox_settle(struct outbox *o, const struct cluster *c);

/* Whether a round is due, which has then begun. The host takes over *batch,
 * which is NULL if it has only to confirm that it leads. */
bool outbox_begin_round(struct outbox *o, struct cluster *c,
			struct batch **batch);
/* Whether all that is held can as well leave with some later round. */
bool outbox_can_linger(const struct outbox *o);
bool outbox_is_in_round(const struct outbox *o);
/* The round has succeeded: delivers what waited for it. */
void outbox_end_round(struct outbox *o);
/* After a failed round, or with the cluster: drops all that is held. */
void outbox_clear(struct outbox *o);
