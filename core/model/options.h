/* core/model/options.h - the one table of sbatch's, salloc's and srun's
 * options. The command line, #SBATCH lines, variables, --help and Lua all walk
 * it.
 */
#pragma once

#include "core/model/spec.h"
#include "core/text/opts.h"

enum { SBATCH = 1, SALLOC = 2, SRUN = 4 };

struct job_opts {
	struct spec spec;
	struct step_spec how;
	/* What only the command itself acts on: */
	char *wrap;
	char *begin, *deadline; /* turned into times once the clock is read */
	uint32_t jobid;
	bool parsable, quiet, wait;
};

extern const struct opt job_options[];

/* A uint64_t of megabytes, where 0 is written for MEM_ALL. */
extern const struct type type_memory;

void job_opts_free(struct job_opts *o);
