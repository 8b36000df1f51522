/* net/frame.h - how a message is laid out on a connection.
 *
 *	length (4 bytes) | type (2) | channel (4) | body
 *
 * Numbers are big-endian, and the length counts what follows it. On a session
 * all of that is sealed. A channel other than zero is one of the commands that
 * an agent relays.
 */
#pragma once

#include "core/model/proto.h"

enum { FRAME_LENGTH = 4, FRAME_HEAD = 6, FRAME_MAX = MESSAGE_MAX + 256 };

struct frame {
	uint32_t type, channel;
	const void *data; /* borrowed */
	size_t len;
};

void frame_put(struct buf *out, const struct frame *f);
/* The same for a record of the message's body, which may be NULL. */
void frame_put_message(struct buf *out, enum msg_type type, uint32_t channel,
		       const void *body);
uint32_t frame_get_length(const void *p);
void frame_set_length(void *p, uint32_t length);
/* Reads what follows the length; false if it is too short. */
bool frame_get(struct frame *f, const void *p, size_t len);

/* For those who can block. Reading returns 0 at the end of the input; the
 * frame borrows `in`. */
int frame_write(int fd, const struct buf *framed);
int frame_read(int fd, struct buf *in, struct frame *f);
