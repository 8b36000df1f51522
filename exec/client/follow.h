/* exec/client/follow.h - following the cluster's events from a command. */
#pragma once

#include "core/model/watch.h"
#include "exec/rpc.h"

/* Waits for the next page, through restarts of the controller, and moves the
 * query on. Without a position it returns at once. Exits on failure. */
NONNULL struct event_page *follow_events(struct rpc *rpc,
					 struct event_query *query);
