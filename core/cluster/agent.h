/* core/cluster/agent.h - a node agent's state machine: which runs it has
 * claimed, and what the controller has yet to hear of them.
 *
 * Invariants:
 * 1. A run is started only by whoever creates its claim, which stays until the
 *    controller has committed the result. So a repeated launch does nothing.
 * 2. Every result is reported again on each new session, and before the
 *    registration, until the controller says to forget it.
 */
#pragma once

#include "core/base/map.h"
#include "core/model/proto.h"

enum { START_DECLINED = 1 };

struct agent_host {
	void *arg;
	void (*send)(void *arg, enum msg_type type, const void *body);
	/* Claims the run on disk and gives it a shepherd. START_DECLINED leaves
	 * it to the controller, which learns why from a new registration. */
	int (*start)(void *arg, const struct launch *launch, struct err *err);
	void (*control)(void *arg, const struct run_control *control);
	void (*unclaim)(void *arg, const struct run_id *run);
};

struct agent {
	struct agent_host host;
	struct registration self; /* all but its runs */
	struct map runs;
	bool connected;
};

void agent_free(struct agent *a);
/* A claim that an earlier agent left. Its end is told by agent_run_ended(). */
void agent_adopt(struct agent *a, const struct run_id *run);
/* An adopted claim turned out never to have started anything. */
void agent_disown(struct agent *a, const struct run_id *run);
void agent_run_ended(struct agent *a, const struct run_result *result);
/* A session has begun, or a shepherd may have missed its orders. */
void agent_register(struct agent *a);
void agent_disconnected(struct agent *a);
/* MSG_LAUNCH, MSG_CONTROL or MSG_FORGET. */
void agent_receive(struct agent *a, enum msg_type type, const void *body);
