#include "net/conn.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#include "core/base/list.h"
#include "net/session.h"
#include "net/socket.h"

enum {
	READ_BYTES = 128 << 10,
	/* An idle connection keeps no buffer that is larger. */
	KEEP_BYTES = 512,
	/* One that holds no more is not to blame for its user's excess. */
	HARMLESS_BYTES = 8192,
	HANDSHAKE_SECONDS = 10,
	/* A handshake has two, so this keeps up with a listener. */
	STEPS_PER_TURN = 2 * ACCEPTS_MOST,
};

struct turnstile {
	struct list line;
	struct event *next_turn;
};

struct conn {
	int fd;
	const struct conn_handlers *handlers;
	void *arg;
	struct event *readable, *writable;
	struct session *session;
	struct buf in, out;
	size_t written; /* of out */
	uint64_t received, written_ever;
	struct quota *quota;
	size_t charged;
	struct turnstile *turnstile;
	struct link in_line;
	bool admitted; /* to one step of its handshake */
	bool paused, flushing, delivering, timed_out, freed;
};

/* False if the user now has too much buffered, and we are a part of that. */
static bool recharge(struct conn *c)
{
	size_t held = c->in.cap + c->out.cap;

	if (!c->quota)
		return true;
	c->quota->bytes += held - c->charged;
	c->charged = held;
	return c->quota->bytes <= QUOTA_BYTES || held <= HARMLESS_BYTES;
}

static void release(struct conn *c)
{
	buf_free(&c->in);
	buf_free(&c->out);
	recharge(c);
	quota_return(c->quota);
	if (c->session)
		session_wipe(c->session);
	free(c->session);
	free(c);
}

void conn_free(struct conn *c)
{
	if (!c)
		return;
	if (c->turnstile)
		list_remove(&c->turnstile->line, &c->in_line);
	event_free(c->readable);
	event_free(c->writable);
	close(c->fd);
	c->freed = true;
	if (!c->delivering)
		release(c);
}

static void consume(struct buf *b, size_t n)
{
	buf_drop(b, n);
	if (!b->len && b->cap > KEEP_BYTES)
		buf_free(b);
}

void conn_flush(struct conn *c)
{
	ssize_t n = conn_backlog(c)
			    ? send(c->fd, c->out.p + c->written,
				   conn_backlog(c), MSG_NOSIGNAL | MSG_DONTWAIT)
			    : 0;

	/* After a failure, reading finds the end of the connection. */
	if (n < 0)
		n = errno == EAGAIN || errno == EINTR
			    ? 0
			    : (ssize_t)conn_backlog(c);
	c->written += n;
	c->written_ever += n;
	if (c->written > c->out.len / 2) {
		consume(&c->out, c->written);
		c->written = 0;
	}
	if (!recharge(c))
		shutdown(c->fd, SHUT_RDWR);
	c->flushing = conn_backlog(c) > 0;
	if (c->flushing)
		event_add(c->writable, NULL);
}

static void on_writable(int fd UNUSED, short what UNUSED, void *arg)
{
	conn_flush(arg);
}

static void flush_soon(struct conn *c)
{
	if (!c->flushing)
		event_active(c->writable, EV_WRITE, 0);
	c->flushing = true;
}

/* Seals the plain frame that was last added to the output. */
static void finish_frame(struct conn *c, size_t start)
{
	if (c->session) {
		struct buf sealed = { 0 };

		start += FRAME_LENGTH;
		session_seal(c->session, c->out.p + start, c->out.len - start,
			     &sealed);
		frame_set_length(c->out.p + start - FRAME_LENGTH, sealed.len);
		buf_cut(&c->out, start);
		buf_add(&c->out, sealed.p, sealed.len);
		buf_free(&sealed);
	}
	/* No flush is coming for one that does not read. */
	if (c->flushing && !recharge(c))
		conn_hang_up(c);
	flush_soon(c);
}

void conn_send_frame(struct conn *c, const struct frame *f)
{
	size_t start = c->out.len;

	frame_put(&c->out, f);
	finish_frame(c, start);
}

void conn_send(struct conn *c, enum msg_type type, uint32_t channel,
	       const void *body)
{
	size_t start = c->out.len;

	frame_put_message(&c->out, type, channel, body);
	finish_frame(c, start);
}

size_t conn_backlog(const struct conn *c)
{
	return c->out.len - c->written;
}

uint64_t conn_written(const struct conn *c)
{
	return c->written_ever;
}

uint64_t conn_received(const struct conn *c)
{
	return c->received;
}

char *conn_peer_address(const struct conn *c)
{
	return tcp_peer_address(c->fd);
}

static void await_handshake(struct conn *c)
{
	event_add(c->readable,
		  &(struct timeval){ .tv_sec = HANDSHAKE_SECONDS });
}

static void join_line(struct conn *c)
{
	event_del(c->readable);
	list_append(&c->turnstile->line, &c->in_line);
	/* Adding it again would take back a call that is due in this turn. */
	if (!evtimer_pending(c->turnstile->next_turn, NULL))
		event_add(c->turnstile->next_turn, &(struct timeval){ 0 });
}

/* These return the bytes that they used: zero if they need more. */

static ssize_t take_handshake(struct conn *c, const char *p, size_t len,
			      struct err *err)
{
	size_t wanted = session_awaits(c->session);

	if (len < wanted)
		return 0;
	if (c->turnstile && !c->admitted) {
		join_line(c);
		return 0;
	}
	c->admitted = false;
	if (session_advance(c->session, p, &c->out, err) < 0)
		return -1;
	flush_soon(c);
	if (!session_awaits(c->session)) {
		event_remove_timer(c->readable);
		if (c->handlers->ready)
			c->handlers->ready(c->arg, &c->session->peer);
	}
	return (ssize_t)wanted;
}

static ssize_t take_frame(struct conn *c, const char *p, size_t len,
			  struct err *err)
{
	uint32_t length = len < FRAME_LENGTH ? 0 : frame_get_length(p);
	struct buf plain = { 0 };
	struct frame f;
	int rc = 0;

	if (length > FRAME_MAX)
		return err_set(err,
			       "a frame of %u bytes is over the limit of %d",
			       length, MESSAGE_MAX);
	if (len < FRAME_LENGTH + length)
		return 0;
	p += FRAME_LENGTH;
	if (c->session)
		rc = session_open(c->session, p, length, &plain, err);
	if (rc == 0 && !frame_get(&f, c->session ? plain.p : p,
				  c->session ? plain.len : length))
		rc = err_set(err, "a frame is too short to be a message");
	if (rc == 0)
		c->handlers->frame(c->arg, &f);
	buf_free(&plain);
	return rc < 0 ? -1 : (ssize_t)(FRAME_LENGTH + length);
}

static void fail(struct conn *c, const char *why)
{
	event_del(c->readable);
	c->handlers->closed(c->arg, why);
}

static void deliver(struct conn *c)
{
	size_t used = 0;
	struct err err;
	ssize_t n = 0;

	c->delivering = true;
	while (!c->freed && !c->paused && used < c->in.len) {
		bool shaking = c->session && session_awaits(c->session);

		n = (shaking ? take_handshake : take_frame)(
			c, c->in.p + used, c->in.len - used, &err);
		if (n <= 0)
			break;
		used += n;
	}
	c->delivering = false;
	if (c->freed) {
		release(c);
		return;
	}
	consume(&c->in, used);
	if (n < 0)
		fail(c, err.msg);
	else if (!recharge(c))
		fail(c,
		     "this user's commands hold too much of the daemon's memory");
}

static void on_readable(int fd, short what, void *arg)
{
	static char chunk[READ_BYTES];
	struct conn *c = arg;
	ssize_t n;

	if (what == EV_TIMEOUT) {
		c->timed_out = true;
		fail(c, c->session && session_awaits(c->session)
				? "the handshake took too long"
				: "it has gone silent");
		return;
	}
	/* EV_WRITE is how conn_pause() asks for what is already here. */
	n = what & EV_WRITE ? 0 : recv(fd, chunk, sizeof chunk, MSG_DONTWAIT);
	if (n > 0 || what & EV_WRITE) {
		buf_add(&c->in, chunk, n);
		c->received += n;
		deliver(c);
	} else if (n == 0 || errno == ECONNRESET) {
		fail(c,
		     c->in.len ? "the connection ended within a frame" : NULL);
	} else if (errno != EAGAIN && errno != EINTR) {
		fail(c, strerror(errno));
	}
}

struct conn *conn_new(struct event_base *base, int fd,
		      const struct conn_handlers *handlers, void *arg)
{
	struct conn *c = NEW(struct conn);

	*c = (struct conn){ .fd = fd, .handlers = handlers, .arg = arg };
	c->readable = event_new(base, fd, EV_READ | EV_PERSIST, on_readable, c);
	c->writable = event_new(base, fd, EV_WRITE, on_writable, c);
	event_add(c->readable, NULL);
	return c;
}

void conn_secure(struct conn *c, const struct keyring *keys, bool dialled)
{
	c->session = NEW(struct session);
	session_begin(c->session, keys, dialled, &c->out);
	await_handshake(c);
	flush_soon(c);
}

static void admit(int fd UNUSED, short what UNUSED, void *arg)
{
	struct turnstile *t = arg;

	for (int n = 0; n < STEPS_PER_TURN && t->line.first; n++) {
		struct conn *c =
			OWNER(list_shift(&t->line), struct conn, in_line);

		c->admitted = true;
		await_handshake(c);
		deliver(c);
	}
	if (t->line.first)
		event_add(t->next_turn, &(struct timeval){ 0 });
}

struct turnstile *turnstile_new(struct event_base *base)
{
	struct turnstile *t = NEW(struct turnstile);

	t->next_turn = evtimer_new(base, admit, t);
	return t;
}

void turnstile_free(struct turnstile *t)
{
	event_free(t->next_turn);
	free(t);
}

void conn_pace(struct conn *c, struct turnstile *t)
{
	c->turnstile = t;
}

void conn_pause(struct conn *c, bool paused)
{
	if (c->paused == paused)
		return;
	c->paused = paused;
	if (paused) {
		event_del(c->readable);
		return;
	}
	event_add(c->readable, NULL);
	if (c->in.len)
		event_active(c->readable, EV_WRITE, 0);
}

void conn_charge(struct conn *c, struct quota *quota)
{
	c->quota = quota;
}

void conn_expect(struct conn *c, uint32_t seconds)
{
	if (seconds)
		event_add(c->readable, &(struct timeval){ .tv_sec = seconds });
	else
		event_remove_timer(c->readable);
}

bool conn_timed_out(const struct conn *c)
{
	return c->timed_out;
}

void conn_hang_up(struct conn *c)
{
	conn_flush(c);
	shutdown(c->fd, SHUT_RDWR);
}
