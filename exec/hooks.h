/* exec/hooks.h - how a daemon runs the site's hooks.
 *
 * Each runs under a keeper, a process that holds its time limit and outlives
 * the daemon. The keeper locks a file of the hook's name, and leaves the result
 * there. So a hook that is asked for again, by a later daemon too, is waited
 * for and not run twice.
 */
#pragma once

#include "core/base/map.h"
#include "core/model/proto.h"
#include "net/conn.h"

/* Its note is NULL if all went well. Returns whether it could be passed on; if
 * not, it is kept for when the hook is asked for again. */
typedef bool hook_done_fn(void *arg, const struct run_result *result);

struct hooks {
	struct event_base *base;
	const char *home, *node; /* the node is NULL in the controller */
	hook_done_fn *done;
	void *arg;
	struct map running; /* by name */
	bool tidied;
};

/* Calls done() from the loop, unless that hook is running already. */
void hooks_run(struct hooks *h, const struct hook_order *order);
void hooks_free(struct hooks *h); /* leaves them running */
