/* core/cluster/stream.h - messages between srun and one shepherd, delivered
 * once and in order over a route that may break and be replaced.
 *
 * Each segment carries one message, its offset, and an acknowledgement of what
 * has arrived. The sender keeps what is not acknowledged, and sends it again
 * when a segment asks for that.
 */
#pragma once

#include "core/base/list.h"
#include "core/model/proto.h"

/* A sender that has this much unacknowledged should wait. */
enum { STREAM_WINDOW = 1 << 20 };
/* The controller passes on no segment with more data. */
enum { SEGMENT_MAX = 2 << 20 };

struct stream {
	struct run_id run;
	uint32_t node;
	void *arg;
	void (*transmit)(void *arg, const struct segment *segment);
	void (*deliver)(void *arg, enum msg_type type, void *body);

	struct list unacked;
	uint64_t sent, acked, received;
	uint64_t told; /* the last acknowledgement that went out */
};

void stream_send(struct stream *s, enum msg_type type, const void *body);
/* Delivers the segment's message if it is the next, and then acknowledges it.
 */
void stream_receive(struct stream *s, const struct segment *segment);
void stream_free(struct stream *s);

/* A message that many streams carry, and keep one copy of. */
struct shared_body {
	enum msg_type type;
	struct buf data;
	uint32_t users;
};

NONNULL struct shared_body *shared_body_new(enum msg_type type,
					    const void *body);
void shared_body_drop(struct shared_body *shared);
/* Like stream_send(), but the caller transmits it the first time. Returns a new
 * segment that lacks only the data. */
NONNULL struct segment *stream_share(struct stream *s,
				     struct shared_body *shared);

static inline uint64_t stream_backlog(const struct stream *s)
{
	return s->sent - s->acked;
}
