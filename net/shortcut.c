#include "net/shortcut.h"

static void send_again(struct shortcut *s)
{
	stream_receive(s->stream, &(struct segment){ .resend = true });
}

void shortcut_close(struct shortcut *s)
{
	conn_free(s->conn);
	s->conn = NULL;
	s->ready = false;
}

static void on_frame(void *arg, const struct frame *f)
{
	struct shortcut *s = arg;
	struct err err;
	void *body = message_decode(f->type, f->data, f->len, &err);

	if (body && f->type == MSG_STREAM)
		s->receive(s->arg, body);
	message_free(f->type, body);
}

/* The other end may not have noticed, so it is told. */
static void on_closed(void *arg, const char *why UNUSED)
{
	struct shortcut *s = arg;
	const struct stream *stream = s->stream;

	shortcut_close(s);
	stream->transmit(
		stream->arg,
		&(struct segment){ stream->run, stream->node, .closed = true });
	send_again(s);
}

static void on_ready(void *arg, const struct certificate *peer)
{
	struct shortcut *s = arg;

	/* A session also admits guests, whose keys nobody has certified. */
	if (sodium_memcmp(peer->public_key, s->keys.own.public_key,
			  sizeof peer->public_key) != 0) {
		shortcut_close(s);
		return;
	}

	s->ready = true;
	send_again(s);
}

/* Both ends make the same key, which certifies itself and nobody else. */
static void derive_keys(struct keyring *keys, const struct buf *secret)
{
	crypto_sign_seed_keypair(keys->own.public_key, keys->own.secret_key,
				 (const uint8_t *)secret->p);
	memcpy(keys->cluster_key, keys->own.public_key,
	       sizeof keys->cluster_key);
	certificate_issue(&keys->certificate, &keys->own, "step", ROLE_COMPUTE,
			  keys->own.public_key);
}

void shortcut_open(struct shortcut *s, struct event_base *base, int fd,
		   const struct buf *secret, bool dialled)
{
	static const struct conn_handlers handlers = { on_frame, on_closed,
						       on_ready };

	assert(secret->len == SHORTCUT_SECRET_BYTES);
	shortcut_close(s);
	derive_keys(&s->keys, secret);
	s->conn = conn_new(base, fd, &handlers, s);
	conn_secure(s->conn, &s->keys, dialled);
}

bool shortcut_transmit(struct shortcut *s, const struct segment *segment)
{
	if (s->ready)
		conn_send(s->conn, MSG_STREAM, 0, segment);
	return s->ready;
}

void shortcut_notice(struct shortcut *s, const struct segment *segment)
{
	if (!segment->closed || !s->conn)
		return;
	shortcut_close(s);
	send_again(s);
}
