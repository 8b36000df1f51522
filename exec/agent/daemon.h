/* exec/agent/daemon.h - the host of a node's state machine. */
#pragma once

#include "core/cluster/agent.h"
#include "core/os/worker.h"
#include "exec/agent/tree.h"
#include "exec/hooks.h"
#include "exec/task/spawner.h"
#include "net/valve.h"

struct daemon {
	struct node_context node;
	char *address; /* from which it reaches the controller */
	char *folder; /* this node's, within the home */
	struct event_base *base;
	struct agent agent;
	struct keyring keys;
	struct node *offered; /* with -Z */
	bool rebooted; /* it reports a new boot, though the kernel's is the same
			*/
	int spawner; /* -1 if this only relays commands */
	struct hooks hooks;

	const char *only_address; /* to dial, in place of those in the home */
	uint64_t epoch; /* the newest controller's that we have met */
	struct conn *uplink;
	struct event *redial, *heartbeat;
	int pause_ms;
	uint32_t failures; /* of dialling */
	struct worker *prober;
	struct idmap quotas;
	/* The first stops reading from commands and shepherds; the second
	 * drops. */
	struct valves upward, downward;
	struct strs complaints; /* logged in this outage, each once */

	uint32_t controller_port; /* that we last dialled */
	struct inbox inbox;
	struct fetcher fetcher;

	struct map shepherds; /* by run */
	struct vec stuck_watches;
	struct vec readers;
	struct idmap commands; /* by channel */
	uint32_t last_channel;
};

/* uplink.c: the session with the controller */
void uplink_init(struct daemon *d);
void uplink_dial(struct daemon *d); /* now, unless there is a connection */
void uplink_renew(struct daemon *d); /* drops what is on its way to us */
void uplink_send(void *d, enum msg_type type, const void *body);
/* Passes on a user's frame, and pauses its source while there is no room. */
void uplink_pass(struct daemon *d, const struct frame *f, uint32_t uid,
		 struct conn *source, const struct flow *flow);
void uplink_free(struct daemon *d);

/* probe.c: takes the question, and answers it when it can */
void probe_answer(struct daemon *d, struct probe *probe);

/* readers.c: of jobs' output */
struct output_query;
void readers_ask(struct daemon *d, const struct output_query *query);
void readers_disown(struct daemon *d); /* their askers have been cut off */
void readers_free(struct daemon *d);

/* relay.c: this host's commands */
void relay_accept(void *d, int fd);
void relay_deliver(struct daemon *d, const struct frame *f);
void relay_unpause(struct daemon *d, uint32_t channel);
void relay_close_all(struct daemon *d);

/* runs.c: claims and shepherds */
int runs_start(void *d, const struct launch *launch, struct err *err);
void runs_control(void *d, const struct run_control *control);
void runs_unclaim(void *d, const struct run_id *run);
void runs_forward(struct daemon *d, const struct segment *segment);
/* Whether there is no room for this segment or ticket; it is asked for again.
 */
bool runs_drop(struct daemon *d, enum msg_type type, const void *body);
void runs_remind(void *d, const struct flow *flow); /* of what was dropped */
void runs_unpause(struct daemon *d, const struct run_id *run); /* NULL: all */
/* Names this boot, and finds what an earlier agent left. */
int runs_recover(struct daemon *d, struct err *err);
void runs_free(struct daemon *d);

/* spool.c: whether there is room for that batch job */
bool spool_takes(struct daemon *d, const struct launch *launch);

/* stuck.c: finds the steps with unkillable processes, and reports them */
void stuck_survey(struct daemon *d);
void stuck_forget(struct daemon *d);
