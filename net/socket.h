/* net/socket.h - making sockets. All are closed on exec. A Unix socket's path
 * may be of any length.
 */
#pragma once

#include <event2/event.h>

#include "core/model/conf.h"
#include "core/model/proto.h"

/* Replaces whatever is at the path. */
int unix_listen(const char *path, mode_t mode, struct err *err);
/* Blocks; leaves errno as the kernel set it. */
int unix_connect(const char *path, struct err *err);
/* Who the kernel says is at the other end. */
int unix_peer(int fd, struct credentials *who);

enum { PASSED_FDS_MAX = 2 };
/* A packet with descriptors. Those that did not come are -1. */
int unix_send(int fd, const void *data, size_t len, const int *fds,
	      size_t nfds);
ssize_t unix_receive(int fd, void *data, size_t len, int fds[PASSED_FDS_MAX],
		     int flags);

enum { DEFAULT_PORT = 6817 };

/* Port zero takes any free one; *port gets the one taken. A name stands for all
 * of this host's addresses, as other hosts may resolve it to any of them. */
int tcp_listen(const char *host, uint32_t *port, struct err *err);
/* Splits HOST, HOST:PORT, an IPv6 address or [ADDRESS]:PORT. Returns the host,
 * and leaves *port alone if none is given. */
char *address_split(const char *address, uint32_t *port, struct err *err);
NONNULL char *address_join(const char *host, uint32_t port);
NONNULL char *controller_address(const struct conf *conf, uint32_t i);
/* Starts to connect, and does not wait. Of a name's addresses, each attempt
 * takes the next. */
int tcp_dial(const char *address, uint32_t attempt, struct err *err);
/* The numeric address of our end; NULL if it has none. */
char *tcp_own_address(int fd);
/* The same of the other end; an IPv4 one is plain even on an IPv6 socket. */
char *tcp_peer_address(int fd);
bool address_is_loopback(const char *numeric);
/* Whether the name or address is this machine's. May block on a look-up. */
bool host_is_local(const char *host);

/* In one turn of the loop. With only one, each of a crowd would wait for a
 * whole turn for everyone ahead of it; with all, they would stall the loop. */
enum { ACCEPTS_MOST = 16 };

typedef void accept_fn(void *arg, int fd);
/* Takes over a listening socket that does not block. `accepted` must not free
 * the listener. */
struct listener *listener_new(struct event_base *base, int fd,
			      accept_fn *accepted, void *arg);
void listener_free(struct listener *l); /* accepts NULL */
