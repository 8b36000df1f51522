/* Inviting srun to take a busy stream past the daemons: see net/shortcut.h. */
#include <unistd.h>

#include "exec/task/io.h"
#include "net/socket.h"

/* A step that moves less than this is over before a shortcut would pay. */
enum { WORTHWHILE_BYTES = 1 << 20 };

static struct listener *door;
static struct buf secret;

/* A stranger that connects first holds the place only until srun does. */
static void on_caller(void *arg, int fd)
{
	struct shepherd *s = arg;

	if (s->shortcut.ready)
		close(fd);
	else
		shortcut_open(&s->shortcut, s->base, fd, &secret, false);
}

static void invite(struct shepherd *s)
{
	const char *address = s->launch->address;
	char host[256] = "";
	struct invitation invitation = { 0 };
	uint32_t port = 0;
	struct err err;
	int fd = address && sodium_init() >= 0
			 ? tcp_listen(address, &port, &err)
			 : -1;

	randombytes_buf(buf_room(&secret, SHORTCUT_SECRET_BYTES),
			SHORTCUT_SECRET_BYTES);
	buf_grew(&secret, SHORTCUT_SECRET_BYTES);
	if (fd < 0)
		return;
	door = listener_new(s->base, fd, on_caller, s);
	gethostname(host, sizeof host - 1);
	if (address_is_loopback(address))
		invitation.host = host;
	invitation.address = address_join(address, port);
	invitation.secret = secret;
	stream_send(&s->stream, MSG_TASK_INVITATION, &invitation);
	free(invitation.address);
}

void invite_if_busy(struct shepherd *s)
{
	if (!secret.len && s->running &&
	    s->stream.sent + s->stream.received >= WORTHWHILE_BYTES)
		invite(s);
	if (door && s->shortcut.ready) {
		listener_free(door);
		door = NULL;
	}
}
