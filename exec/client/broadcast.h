/* exec/client/broadcast.h - copying a file to a job's nodes. */
#pragma once

#include "core/model/options.h"

/* For srun --bcast: copies the program, and makes the copy the one to run.
 * Exits on failure. */
void broadcast_program(struct job_opts *o);
