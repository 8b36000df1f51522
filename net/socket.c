#include "net/socket.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "core/os/file.h"
#include "core/text/quantity.h"

/* A peer that has vanished is noticed within about a minute. */
enum {
	KEEPALIVE_IDLE = 30,
	KEEPALIVE_INTERVAL = 10,
	UNANSWERED_MS = 60000,
	ACCEPT_PAUSE_US = 100000,
};

static int close_and_fail(int fd)
{
	int saved = errno;

	if (fd >= 0)
		close(fd);
	errno = saved;
	return -1;
}

/* A path that is too long for the kernel is reached through its folder. */
static int with_address(int fd, const char *path, bool binding)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int dir = -1, rc;

	if (strlen(path) < sizeof address.sun_path) {
		memcpy(address.sun_path, path, strlen(path));
	} else {
		char *parent = path_dir(path);

		dir = open(parent, O_PATH | O_DIRECTORY | O_CLOEXEC);
		free(parent);
		if (dir < 0)
			return -1;
		snprintf(address.sun_path, sizeof address.sun_path,
			 "/proc/self/fd/%d/%s", dir, path_base(path));
	}
	rc = binding ? bind(fd, &address, sizeof address)
		     : connect(fd, &address, sizeof address);
	close_and_fail(dir);
	return rc;
}

int unix_listen(const char *path, mode_t mode, struct err *err)
{
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	char *fresh = xasprintf("%s.new", path);

	unlink(fresh);
	/* Until listen(), nobody gets in by the mode that the umask gave. */
	if (fd < 0 || with_address(fd, fresh, true) < 0 ||
	    chmod(fresh, mode) < 0 || listen(fd, SOMAXCONN) < 0 ||
	    rename(fresh, path) < 0) {
		err_set(err, "cannot listen on %s: %m", path);
		fd = close_and_fail(fd);
	}
	free(fresh);
	return fd;
}

int unix_connect(const char *path, struct err *err)
{
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

	if (fd >= 0 && with_address(fd, path, false) == 0)
		return fd;
	err_set(err, "cannot connect to %s: %m", path);
	return close_and_fail(fd);
}

int unix_peer(int fd, struct credentials *who)
{
	socklen_t len = sizeof(struct ucred);
	struct ucred peer;

	if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &len) < 0)
		return -1;
	*who = (struct credentials){ peer.uid, peer.gid };
	return 0;
}

union passed_fds {
	struct cmsghdr head;
	char room[CMSG_SPACE(PASSED_FDS_MAX * sizeof(int))];
};

int unix_send(int fd, const void *data, size_t len, const int *fds, size_t nfds)
{
	union passed_fds passed = { .room = { 0 } };
	struct msghdr message = { .msg_iov =
					  &(struct iovec){ (void *)data, len },
				  .msg_iovlen = 1 };

	if (nfds) {
		passed.head = (struct cmsghdr){ .cmsg_len = CMSG_LEN(
							nfds * sizeof(int)),
						.cmsg_level = SOL_SOCKET,
						.cmsg_type = SCM_RIGHTS };
		memcpy(CMSG_DATA(&passed.head), fds, nfds * sizeof(int));
		message.msg_control = &passed;
		message.msg_controllen = CMSG_SPACE(nfds * sizeof(int));
	}
	return TEMP_FAILURE_RETRY(sendmsg(fd, &message, MSG_NOSIGNAL)) < 0 ? -1
									   : 0;
}

ssize_t unix_receive(int fd, void *data, size_t len, int fds[PASSED_FDS_MAX],
		     int flags)
{
	union passed_fds passed;
	struct msghdr message = { .msg_iov = &(struct iovec){ data, len },
				  .msg_iovlen = 1,
				  .msg_control = &passed,
				  .msg_controllen = sizeof passed };
	ssize_t n = TEMP_FAILURE_RETRY(
		recvmsg(fd, &message, flags | MSG_CMSG_CLOEXEC));

	for (int i = 0; i < PASSED_FDS_MAX; i++)
		fds[i] = -1;
	if (n > 0 && CMSG_FIRSTHDR(&message) &&
	    passed.head.cmsg_type == SCM_RIGHTS)
		memcpy(fds, CMSG_DATA(&passed.head),
		       passed.head.cmsg_len - CMSG_LEN(0));
	return n;
}

/* Accepted sockets inherit these from the listening one. */
static int tcp_socket(int family)
{
	static const struct {
		int level, name, value;
	} options[] = {
		{ SOL_SOCKET, SO_REUSEADDR, 1 },
		{ SOL_SOCKET, SO_KEEPALIVE, 1 },
		{ IPPROTO_IPV6, IPV6_V6ONLY, 0 },
		{ IPPROTO_TCP, TCP_NODELAY, 1 },
		{ IPPROTO_TCP, TCP_KEEPIDLE, KEEPALIVE_IDLE },
		{ IPPROTO_TCP, TCP_KEEPINTVL, KEEPALIVE_INTERVAL },
		{ IPPROTO_TCP, TCP_USER_TIMEOUT, UNANSWERED_MS },
	};
	int fd = socket(family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	for (size_t i = 0; fd >= 0 && i < LEN(options); i++)
		setsockopt(fd, options[i].level, options[i].name,
			   &options[i].value, sizeof(int));
	return fd;
}

static struct addrinfo *resolve(const char *host, const char *port,
				struct err *err)
{
	struct addrinfo hints = { .ai_socktype = SOCK_STREAM,
				  .ai_flags = AI_NUMERICSERV },
			*found;
	int rc = getaddrinfo(host, port, &hints, &found);

	if (rc == 0)
		return found;
	err_set(err, "cannot resolve %s: %s", host, gai_strerror(rc));
	return NULL;
}

static int listen_at(const char *host, uint32_t *port, struct err *err)
{
	struct sockaddr_in6 bound = { 0 }; /* the port is where IPv4 has it */
	socklen_t len = sizeof bound;
	struct addrinfo *found;
	char service[16];
	int fd;

	snprintf(service, sizeof service, "%u", *port);
	found = resolve(host, service, err);
	if (!found)
		return -1;
	fd = tcp_socket(found->ai_family);
	if (fd < 0 || bind(fd, found->ai_addr, found->ai_addrlen) < 0 ||
	    listen(fd, SOMAXCONN) < 0 || getsockname(fd, &bound, &len) < 0) {
		err_set(err, "cannot listen on %s port %u: %m", host, *port);
		fd = close_and_fail(fd);
	}
	freeaddrinfo(found);
	*port = ntohs(bound.sin6_port);
	return fd;
}

int tcp_listen(const char *host, uint32_t *port, struct err *err)
{
	struct in_addr ipv4;
	uint32_t wanted = *port;
	int fd;

	if (strchr(host, ':') || inet_pton(AF_INET, host, &ipv4) == 1 ||
	    str_eq(host, "localhost"))
		return listen_at(host, port, err);
	fd = listen_at("::", port, err);
	if (fd >= 0)
		return fd;
	*port = wanted;
	return listen_at("0.0.0.0", port, err);
}

char *address_split(const char *address, uint32_t *port, struct err *err)
{
	const char *host = address + (address[0] == '['), *end;
	uint64_t number = *port;

	if (host > address)
		end = strchrnul(host, ']');
	else
		end = strchr(host, ':') == strrchr(host, ':')
			      ? strchrnul(host, ':')
			      : strchr(host, '\0');
	address = end + (*end == ']');
	if (end == host || (*address && (*address != ':' ||
					 parse_number(address + 1, UINT16_MAX,
						      &number, err) < 0))) {
		err_set(err,
			"\"%s\" is not an address, like head, 10.0.0.1:6817 or [fd00::1]:6817",
			host);
		return NULL;
	}
	*port = number;
	return xstrndup(host, end - host);
}

char *address_join(const char *host, uint32_t port)
{
	return xasprintf(strchr(host, ':') ? "[%s]:%u" : "%s:%u", host, port);
}

char *controller_address(const struct conf *conf, uint32_t i)
{
	char *host = conf_controller(conf, i, true);
	char *address =
		address_join(host, conf->controller_port ?: DEFAULT_PORT);

	free(host);
	return address;
}

int tcp_dial(const char *address, uint32_t attempt, struct err *err)
{
	uint32_t port = DEFAULT_PORT;
	char *host = address_split(address, &port, err), service[16];
	struct addrinfo *found, *a;
	int fd;

	snprintf(service, sizeof service, "%u", port);
	found = host ? resolve(host, service, err) : NULL;
	free(host);
	if (!found)
		return -1;
	for (a = found, attempt %= 12; attempt; attempt--)
		a = a->ai_next ?: found;
	fd = tcp_socket(a->ai_family);
	if (fd < 0 || (connect(fd, a->ai_addr, a->ai_addrlen) < 0 &&
		       errno != EINPROGRESS)) {
		err_set(err, "cannot connect to %s: %m", address);
		fd = close_and_fail(fd);
	}
	freeaddrinfo(found);
	return fd;
}

static char *numeric_host(const struct sockaddr_storage *address,
			  socklen_t size)
{
	char host[NI_MAXHOST];

	if (getnameinfo((const struct sockaddr *)address, size, host,
			sizeof host, NULL, 0, NI_NUMERICHOST) != 0)
		return NULL;
	return xstrdup(strchr(host, '.') ? str_after(host, "::ffff:") ?: host
					 : host);
}

char *tcp_own_address(int fd)
{
	struct sockaddr_storage own;
	socklen_t size = sizeof own;

	return getsockname(fd, (struct sockaddr *)&own, &size) < 0
		       ? NULL
		       : numeric_host(&own, size);
}

char *tcp_peer_address(int fd)
{
	struct sockaddr_storage peer;
	socklen_t size = sizeof peer;

	return getpeername(fd, (struct sockaddr *)&peer, &size) < 0
		       ? NULL
		       : numeric_host(&peer, size);
}

bool address_is_loopback(const char *numeric)
{
	return str_after(numeric, "127.") || str_eq(numeric, "::1");
}

bool host_is_local(const char *host)
{
	char own[256] = "";
	struct addrinfo *found;
	bool local = false;
	struct err err;
	size_t n;

	gethostname(own, sizeof own - 1);
	n = strcspn(own, ".");
	if (str_eq(host, own) || (strncmp(host, own, n) == 0 && !host[n]))
		return true;
	found = resolve(host, "0", &err);
	/* Only our own addresses can be bound. */
	for (const struct addrinfo *a = found; a && !local; a = a->ai_next) {
		int fd = socket(a->ai_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);

		local = fd >= 0 && bind(fd, a->ai_addr, a->ai_addrlen) == 0;
		close_and_fail(fd);
	}
	if (found)
		freeaddrinfo(found);
	return local;
}

struct listener {
	struct event *readable, *rested;
	accept_fn *accepted;
	void *arg;
};

static void on_connection(int listening, short what UNUSED, void *arg)
{
	struct listener *l = arg;
	int fd = 0;

	for (int n = 0; n < ACCEPTS_MOST &&
			(fd = accept4(listening, NULL, NULL,
				      SOCK_CLOEXEC | SOCK_NONBLOCK)) >= 0;
	     n++)
		l->accepted(l->arg, fd);
	if (fd < 0 && (errno == EMFILE || errno == ENFILE)) {
		/* The socket stays readable, and the loop would spin. */
		event_del(l->readable);
		event_add(l->rested,
			  &(struct timeval){ .tv_usec = ACCEPT_PAUSE_US });
	}
}

static void on_rested(int fd UNUSED, short what UNUSED, void *arg)
{
	event_add(((struct listener *)arg)->readable, NULL);
}

struct listener *listener_new(struct event_base *base, int fd,
			      accept_fn *accepted, void *arg)
{
	struct listener *l = NEW(struct listener);

	*l = (struct listener){
		event_new(base, fd, EV_READ | EV_PERSIST, on_connection, l),
		evtimer_new(base, on_rested, l), accepted, arg
	};
	event_add(l->readable, NULL);
	return l;
}

void listener_free(struct listener *l)
{
	int fd = l ? event_get_fd(l->readable) : -1;

	if (!l)
		return;
	event_free(l->readable);
	event_free(l->rested);
	close(fd);
	free(l);
}
