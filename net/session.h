/* net/session.h - an authenticated, encrypted conversation between two daemons.
 *
 * Each end sends a hello with an ephemeral key, and then, under the keys that
 * the two hellos give, its certificate and a signature of both hellos. Those
 * are of fixed size, and nothing else is read until they have been checked.
 * Every frame after them is encrypted, authenticated and counted.
 */
#pragma once

#include "net/keys.h"

enum { SESSION_OVERHEAD = crypto_secretstream_xchacha20poly1305_ABYTES };

struct hello {
	char magic[8];
	uint8_t public_key[crypto_kx_PUBLICKEYBYTES];
};

struct session {
	const struct keyring *keys;
	bool dialled;
	enum { AWAITS_HELLO, AWAITS_PROOF, ESTABLISHED } stage;
	struct certificate peer; /* once established */

	struct hello hellos[2]; /* the dialler's, and then the listener's */
	uint8_t ephemeral[crypto_kx_SECRETKEYBYTES];
	uint8_t receive_key[crypto_kx_SESSIONKEYBYTES];
	crypto_secretstream_xchacha20poly1305_state sending, receiving;
};

/* Appends our hello to `out`. */
void session_begin(struct session *s, const struct keyring *keys, bool dialled,
		   struct buf *out);
/* How many bytes session_advance() takes next; zero once established. */
size_t session_awaits(const struct session *s);
int session_advance(struct session *s, const void *in, struct buf *out,
		    struct err *err);

/* Appends len + SESSION_OVERHEAD bytes. */
void session_seal(struct session *s, const void *plain, size_t len,
		  struct buf *out);
int session_open(struct session *s, const void *sealed, size_t len,
		 struct buf *plain, struct err *err);
void session_wipe(struct session *s);
