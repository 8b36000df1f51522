/* core/model/vars.h - what a job and its steps are told about themselves: the
 * SLURM_* variables, and the names that patterns such as %j give their files.
 */
#pragma once

#include "core/model/proto.h"

/* These add NAME=VALUE to `vars`; where a name repeats, the last one counts. */
void job_vars(struct strs *vars, const struct job *j, const char *cluster);
void step_vars(struct strs *vars, const struct step *step);
/* What only the node knows, for all of its tasks and then for one. */
void node_vars(struct strs *vars, const struct launch *launch);
void task_vars(struct strs *vars, const struct launch *launch,
	       uint32_t local_id);

/* An environment as it is sent and stored: each NAME=VALUE with its NUL. */
void env_pack(struct buf *out, char *const *env);
void env_unpack(struct strs *env, const struct buf *packed);

/* What the letters of a file name pattern stand for. */
struct naming {
	uint32_t job, array_job, array_task, restarts, step, node_index, rank;
	bool in_array;
	const char *name, *user, *node;
};

NONNULL char *pattern_expand(const char *pattern, const struct naming *n);
/* The pattern of a batch job's output, given or default. */
const char *output_pattern(const struct spec *spec, bool in_array);
