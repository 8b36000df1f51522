/* core/cluster/replay.h - a trace, run through the controller's state machine
 * on a virtual clock. Nothing is stored, and no node is asked to do anything.
 */
#pragma once

#include "core/cluster/cluster.h"
#include "core/model/trace.h"

struct replay {
	struct site *site; /* taken over */
	const struct batch
		*books; /* associations, users and QOS; may be NULL */
	/* Time limits are whole minutes. With this, each of the trace's seconds
	 * is a minute here, which keeps them exact where nothing else goes by
	 * time. */
	bool exact_limits;

	uint64_t cpus; /* from here on, the outcome */
	uint32_t refused, stuck;
	uint32_t first_line; /* of a job that was refused */
	struct err first_error;
};

/* Sets the end of each of the trace's jobs. */
int replay_run(struct replay *r, struct trace *trace, struct err *err);
