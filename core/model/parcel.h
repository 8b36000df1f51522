/* core/model/parcel.h - a message for many nodes, sent through a tree of them.
 *
 * What all copies have in common is a parcel, which the controller signs once.
 * Each node gets a ticket on its own session, with the rest of its message, the
 * parcel's name, and some agents from which to fetch it. So:
 *
 * - A relay can alter nothing, and a parcel without a ticket does nothing.
 * - The name cannot be guessed, so only the step's nodes can ask for it.
 */
#pragma once

#include "core/model/proto.h"

/* What is signed. */
#define CONTENTS(F) \
	F(1, EMBED(run_id), run) \
	F(2, U64, epoch) \
	F(3, U64, serial) /* so that like contents have unlike names */ \
	F(4, BYTES, common) /* members of the message, encoded */
RECORD(contents, CONTENTS)

#define PARCEL(F) \
	F(1, HASH, name) /* of the signature; a request has only this */ \
	F(2, BYTES, contents) \
	F(3, BYTES, signature)
RECORD(parcel, PARCEL)

#define SOURCE(F) \
	F(1, STR, node) \
	F(2, STR, address) \
	F(3, BYTES, public_key)
RECORD(source, SOURCE)

#define TICKET(F) \
	F(1, EMBED(run_id), run) \
	F(2, U32, node) /* its index in the step */ \
	F(3, U32, type) /* MSG_LAUNCH or MSG_STREAM */ \
	F(4, BYTES, own) /* the members that the parcel lacks, encoded */ \
	F(5, HASH, name) \
	F(6, LIST(source), sources) /* the first is its parent */ \
	F(7, REC(parcel), parcel) /* in place of those, at the top */ \
	F(8, BOOL, passes_on) /* it is among the sources of others */
RECORD(ticket, TICKET)

/* One message of srun's for several of its streams. */
#define BROADCAST(F) \
	F(1, EMBED(run_id), run) \
	F(2, BYTES, data) \
	F(3, LIST(segment), segments) /* without the data, by rising node */
RECORD(broadcast, BROADCAST)

enum { BROADCAST_MAX = 1 << 20 }; /* bytes of data */

/* Makes the parcel, which needs wire_clear(). */
void parcel_seal(struct parcel *out, const struct contents *contents,
		 const uint8_t *secret_key);
/* Refuses all but the parcel that the ticket names, from the controller that
 * has this key and epoch. `out` needs wire_clear() either way. */
int parcel_open(struct contents *out, const struct parcel *parcel,
		const struct ticket *ticket, const uint8_t *public_key,
		uint64_t epoch, struct err *err);
bool parcel_names_match(const struct hash *a, const struct hash *b);
