#include "net/frame.h"

#include <errno.h>
#include <sys/socket.h>

static uint32_t get_number(const uint8_t *p, size_t n)
{
	uint32_t v = 0;

	while (n--)
		v = v << 8 | *p++;
	return v;
}

static void set_number(uint8_t *p, size_t n, uint32_t v)
{
	for (; n--; v >>= 8)
		p[n] = (uint8_t)v;
}

uint32_t frame_get_length(const void *p)
{
	return get_number(p, FRAME_LENGTH);
}

void frame_set_length(void *p, uint32_t length)
{
	set_number(p, FRAME_LENGTH, length);
}

void frame_put(struct buf *out, const struct frame *f)
{
	uint8_t head[FRAME_LENGTH + FRAME_HEAD];

	frame_set_length(head, FRAME_HEAD + f->len);
	set_number(head + FRAME_LENGTH, 2, f->type);
	set_number(head + FRAME_LENGTH + 2, 4, f->channel);
	buf_add(out, head, sizeof head);
	buf_add(out, f->data, f->len);
}

void frame_put_message(struct buf *out, enum msg_type type, uint32_t channel,
		       const void *body)
{
	size_t start = out->len;

	frame_put(out, &(struct frame){ .type = type, .channel = channel });
	if (body)
		wire_put(out, message_of(type)->body, body);
	frame_set_length(out->p + start, out->len - start - FRAME_LENGTH);
}

bool frame_get(struct frame *f, const void *p, size_t len)
{
	const uint8_t *bytes = p;

	if (len < FRAME_HEAD)
		return false;
	*f = (struct frame){ get_number(bytes, 2), get_number(bytes + 2, 4),
			     bytes + FRAME_HEAD, len - FRAME_HEAD };
	return true;
}

int frame_write(int fd, const struct buf *framed)
{
	for (size_t at = 0; at < framed->len;) {
		ssize_t n = send(fd, framed->p + at, framed->len - at,
				 MSG_NOSIGNAL);

		if (n < 0 && errno != EINTR)
			return -1;
		at += MAX(n, 0);
	}
	return 0;
}

static int read_exactly(int fd, struct buf *in, size_t len)
{
	buf_cut(in, 0);
	while (in->len < len) {
		ssize_t n = recv(fd, buf_room(in, len - in->len), len - in->len,
				 MSG_WAITALL);

		if (n == 0 || (n < 0 && errno != EINTR))
			return (int)n;
		buf_grew(in, MAX(n, 0));
	}
	return 1;
}

int frame_read(int fd, struct buf *in, struct frame *f)
{
	int rc = read_exactly(fd, in, FRAME_LENGTH);
	uint32_t length = rc > 0 ? frame_get_length(in->p) : 0;

	if (rc <= 0)
		return rc;
	if (length < FRAME_HEAD || length > FRAME_MAX) {
		errno = EPROTO;
		return -1;
	}
	rc = read_exactly(fd, in, length);
	return rc > 0 ? frame_get(f, in->p, in->len) : rc;
}
