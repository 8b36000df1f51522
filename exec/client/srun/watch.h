/* exec/client/srun/watch.h - following a step: its streams, signals and end. */
#pragma once

#include "exec/rpc.h"

/* Takes over the connection on which the step was created, and returns srun's
 * exit code when the step has ended. */
int watch_step(struct rpc *rpc, const struct run_id *run,
	       const struct step *step, const struct step_spec *how);
