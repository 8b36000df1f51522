/* exec/client/srun/request.h - from srun's command line to the steps that it
 * asks for. These print and exit on failure.
 */
#pragma once

#include "core/model/options.h"

/* One step: all of what srun runs, unless that is heterogeneous. */
struct component {
	struct job_opts o; /* o.jobid is zero until it has a job */
	struct buf env;
};

/* Fills a list of struct component. */
void request_read(struct vec *components, char **args);

/* tuning.c */
_Noreturn void tuning_list_mpi(void);
void tuning_complete(struct job_opts *o);
