/* net/conn.h - a framed connection on an event loop, plain or a session.
 *
 * What is sent in one turn of the loop goes out in one write. A callback may
 * free the connection. After closed() the owner must free it.
 */
#pragma once

#include <event2/event.h>

#include "net/frame.h"
#include "net/keys.h"
#include "net/quota.h"

struct conn;

struct conn_handlers {
	void (*frame)(void *arg, const struct frame *f);
	/* `why` is NULL if the other end simply hung up. */
	void (*closed)(void *arg, const char *why);
	/* A session has been established; may be NULL. */
	void (*ready)(void *arg, const struct certificate *peer);
};

/* Takes over the socket. */
struct conn *conn_new(struct event_base *base, int fd,
		      const struct conn_handlers *handlers, void *arg);
/* Makes a new connection a session. Send nothing until it is ready. */
void conn_secure(struct conn *c, const struct keyring *keys, bool dialled);
/* Handshakes pass through this in order, a few steps in each turn of the loop,
 * so that a crowd of hosts does not hold up all else. */
struct turnstile;
struct turnstile *turnstile_new(struct event_base *base);
void turnstile_free(struct turnstile *t); /* after its connections */
void conn_pace(struct conn *c, struct turnstile *t);
/* Takes over one of the user's connections, and counts what is buffered. */
void conn_charge(struct conn *c, struct quota *quota);
/* Closes an established connection that stays silent for so long; 0 never. */
void conn_expect(struct conn *c, uint32_t seconds);
bool conn_timed_out(const struct conn *c); /* for closed(): that is why */
void conn_send_frame(struct conn *c, const struct frame *f);
void conn_send(struct conn *c, enum msg_type type, uint32_t channel,
	       const void *body);
/* Writes what the socket takes now, without waiting for the loop. */
void conn_flush(struct conn *c);
/* The same, and then ends the connection; closed() follows on the loop. */
void conn_hang_up(struct conn *c);
size_t conn_backlog(const struct conn *c); /* bytes not yet written */
uint64_t conn_written(const struct conn *c); /* bytes, since it was made */
uint64_t conn_received(const struct conn *c); /* bytes, since it was made */
char *conn_peer_address(const struct conn *c); /* see tcp_peer_address() */
/* While paused it delivers no frames. */
void conn_pause(struct conn *c, bool paused);
void conn_free(struct conn *c); /* accepts NULL */
