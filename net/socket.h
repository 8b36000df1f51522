/* net/socket.h - making sockets. All are closed on exec. A Unix socket's path
 * may be of any length.
 */
#pragma once

#include <event2/event.h>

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

/* Port zero takes any free one; *port gets the one taken. */
int tcp_listen(const char *host, uint32_t *port, struct err *err);
/* Starts to connect to "HOST:PORT" or "[ADDRESS]:PORT", and does not wait. */
int tcp_dial(const char *address, struct err *err);
/* Whether the name or address is this machine's. May block on a look-up. */
bool host_is_local(const char *host);

typedef void accept_fn(void *arg, int fd);
/* Takes over a listening socket. */
struct listener *listener_new(struct event_base *base, int fd,
			      accept_fn *accepted, void *arg);
void listener_free(struct listener *l); /* accepts NULL */
