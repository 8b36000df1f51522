/* exec/client/srun/sink.h - output that never blocks the event loop.
 *
 * The descriptor is shared with other programs, so it cannot be made
 * non-blocking. A sink writes only what is sure to fit, and keeps the rest.
 */
#pragma once

#include <event2/event.h>

#include "core/base/buf.h"

struct sink {
	int fd;
	int failure; /* errno; from then on it discards */
	struct buf queue;
	size_t written; /* of the queue */
	mode_t kind;
	struct event *writable;
	/* Called when it has written some of what it kept, or has failed. */
	void (*progress)(void *arg);
	void *arg;
};

struct sink *sink_new(struct event_base *base, int fd,
		      void (*progress)(void *arg), void *arg);
/* Whether the descriptor leads to the same place, so must use this sink. */
bool sink_serves(const struct sink *s, int fd);
/* Writes what has been appended to the queue, as far as it can. */
void sink_flush(struct sink *s);

static inline size_t sink_backlog(const struct sink *s)
{
	return s->queue.len - s->written;
}
