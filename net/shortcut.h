/* net/shortcut.h - a step's stream, straight between srun and a shepherd.
 *
 * The stream begins on the route through the daemons, and by that route the
 * shepherd tells srun a port and a secret. It moves over only when a session
 * under that secret is up, and back if that breaks, so a firewall costs
 * nothing. At each move both ends send again what has not been acknowledged.
 */
#pragma once

#include "core/cluster/stream.h"
#include "net/conn.h"

struct shortcut {
	struct stream *stream;
	void *arg;
	void (*receive)(void *arg, const struct segment *segment);

	struct keyring keys;
	struct conn *conn;
	bool ready;
};

enum { SHORTCUT_SECRET_BYTES = crypto_sign_SEEDBYTES };

/* Takes over the socket, in place of any earlier one. */
void shortcut_open(struct shortcut *s, struct event_base *base, int fd,
		   const struct buf *secret, bool dialled);
/* False if the segment has to take the other route. */
bool shortcut_transmit(struct shortcut *s, const struct segment *segment);
/* Call with what comes by the other route, which may say that this one broke.
 */
void shortcut_notice(struct shortcut *s, const struct segment *segment);
void shortcut_close(struct shortcut *s);
