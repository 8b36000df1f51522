/* core/model/options.h - the one table of sbatch's, salloc's and srun's
 * options. The command line, #SBATCH lines, variables, --help and Lua all walk
 * it.
 */
#pragma once

#include "core/model/option_types.h"
#include "core/model/spec.h"
#include "core/model/step_options.h"
#include "core/text/opts.h"

enum { SBATCH = 1, SALLOC = 2, SRUN = 4 };

struct job_opts {
	struct spec spec;
	struct step_spec how;
	/* What only the command itself acts on: */
	struct step_opts step;
	char *wrap;
	char *begin, *deadline; /* turned into times once the clock is read */
	uint32_t jobid;
	uint32_t component, components; /* which of a script's, and how many */
	char *clusters, *cluster_constraint;
	char *node_file, *export_file, *as_user, *as_group;
	uint32_t propagate, verbose;
	bool parsable, quiet, wait, test_only, ignore_pbs, wait_all_nodes;
	/* See given.h: */
	struct vec given;
	struct strs hints;
	uint32_t layer, line;
};

extern const struct opt job_options[];

void job_opts_free(struct job_opts *o);
