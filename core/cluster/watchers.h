/* core/cluster/watchers.h - the controller's side of core/model/watch.h and
 * core/model/digest.h.
 */
#pragma once

#include "core/cluster/parts.h"

/* events.c */
handler_fn on_await_events;
uint8_t job_told_state(const struct job *j); /* for its `told` */
void events_note_job(struct cluster *c, struct job *j);
void events_note_node(struct cluster *c, const struct node *node);
void events_deliver(struct cluster *c);
void events_peer_gone(struct cluster *c, peer_id peer);
void events_free(struct cluster *c);

/* trend.c */
handler_fn on_trend;
restore_fn trend_restore;
/* The queue has changed; `started` is the job that has, or NULL. */
void trend_note(struct cluster *c, const struct job *started);
void trend_free(struct cluster *c);

/* digests.c */
handler_fn on_digest_jobs;

/* output.c: completes an authorised MSG_READ_OUTPUT, and returns the node that
 * is to answer it. */
const struct node *output_locate(struct cluster *c, struct call *call,
				 struct err *err);
