/* core/os/worker.h - a thread that does blocking work beside an event loop.
 *
 * Each run() is called on the thread, in order; then its done() on the loop.
 */
#pragma once

#include <event2/event.h>

typedef void work_fn(void *arg);

struct worker *worker_new(struct event_base *base);
void worker_add(struct worker *w, work_fn *run, work_fn *done, void *arg);
/* Finishes all work, done() included. Accepts NULL. */
void worker_free(struct worker *w);
