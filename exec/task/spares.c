#include "exec/task/spares.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "net/socket.h"

enum { SPARES_MOST = 256, PATIENCE_MS = 2000 };
/* The ends of a pair of sockets. */
enum { SPAWNER, SHEPHERD };

static int offers[2] = { -1, -1 };

static struct offer {
	uint32_t uid;
	int fd;
} spares[SPARES_MOST]; /* the longest waiting first */
static uint32_t nspares;

static void drop(uint32_t i)
{
	close(spares[i].fd);
	memmove(spares + i, spares + i + 1, (--nspares - i) * sizeof *spares);
}

void spares_disown(void)
{
	while (nspares)
		drop(nspares - 1);
	close(offers[SPAWNER]);
}

void spares_reset(void)
{
	spares_disown();
	close(offers[SHEPHERD]);
	if (socketpair(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0,
		       offers) < 0)
		offers[SPAWNER] = offers[SHEPHERD] = -1;
}

static void collect_offers(void)
{
	int fds[PASSED_FDS_MAX];
	uint32_t uid;

	while (unix_receive(offers[SPAWNER], &uid, sizeof uid, fds, 0) > 0) {
		if (nspares == SPARES_MOST)
			drop(0);
		if (fds[0] >= 0)
			spares[nspares++] = (struct offer){ uid, fds[0] };
	}
}

/* The newest goes first, so that those which a burst no longer needs leave. */
bool spares_assign(uint32_t uid, struct assignment work)
{
	bool taken = false;

	collect_offers();
	for (uint32_t i = nspares; !taken && i--;) {
		if (spares[i].uid != uid)
			continue;
		taken = unix_send(spares[i].fd, "", 1,
				  (int[]){ work.claim, work.agent }, 2) == 0;
		drop(i);
	}
	return taken;
}

static int line = -1; /* the shepherd's end of what it has offered */

bool spare_offer(uint32_t uid)
{
	int ends[2], rc;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK,
		       0, ends) < 0)
		return false;
	rc = unix_send(offers[SHEPHERD], &uid, sizeof uid, &ends[SPAWNER], 1);
	close(ends[SPAWNER]);
	line = ends[SHEPHERD];
	return rc == 0;
}

bool spare_await(struct assignment *work)
{
	int fds[PASSED_FDS_MAX];
	char byte;

	/* After this the spawner's send fails, so no work is left unread. */
	if (poll(&(struct pollfd){ line, POLLIN }, 1, PATIENCE_MS) <= 0)
		shutdown(line, SHUT_RD);
	unix_receive(line, &byte, 1, fds, 0);
	close(line);
	*work = (struct assignment){ fds[0], fds[1] };
	return work->agent >= 0;
}
