/* core/cluster/inbox.h - a node's end of the tree: see parcel.h.
 *
 * Invariants:
 * 1. A run's messages are delivered in the order in which the controller sent
 *    them, so those behind a ticket wait for its parcel.
 * 2. A ticket is used once, and ends with its session. So a parcel that is held
 *    back or repeated starts nothing.
 */
#pragma once

#include "core/base/map.h"
#include "core/model/parcel.h"

struct inbox {
	void *arg;
	void (*deliver)(void *arg, enum msg_type type, const void *body);
	/* Of the controller at the other end of the session: */
	uint8_t public_key[PUBLIC_KEY_BYTES];
	uint64_t epoch;

	struct map queues; /* by run; only while one waits */
};

/* MSG_LAUNCH, MSG_CONTROL, MSG_FORGET or MSG_STREAM, which came whole. */
void inbox_take(struct inbox *in, enum msg_type type, const void *body);
void inbox_expect(struct inbox *in, const struct ticket *ticket);
bool inbox_awaits(const struct inbox *in, const struct ticket *ticket);
/* Refuses a wrong parcel. The right one completes the ticket's message, if that
 * is still awaited. */
int inbox_unpack(struct inbox *in, const struct ticket *ticket,
		 const struct parcel *parcel, struct err *err);
/* Goes on without the ticket's message. */
void inbox_skip(struct inbox *in, const struct ticket *ticket);
/* How many of the run's messages are incomplete, or wait behind one. */
uint32_t inbox_waiting(const struct inbox *in, const struct run_id *run);
void inbox_clear(struct inbox *in);
