/* exec/client/allocate.h - asking for a job of one or more components, and
 * waiting for it. These print and exit on failure.
 */
#pragma once

#include "exec/client/submit.h"

/* Parses the command line, whose components are separated by ":", into a list
 * of struct job_opts. What follows the last one's options is returned. */
struct strs components_parse(struct vec *components, uint32_t cmd, char **args,
			     const char *usage);
/* Gives a component what it has not asked for itself, of that which they all
 * should have in common. */
void component_inherit(struct job_opts *o, const struct job_opts *earlier);
/* Does that and submit_complete() for each; `name` is the default one. */
void components_complete(const struct vec *components, const char *name);
/* What is sent for it; this borrows its members. */
struct spec component_spec(const struct job_opts *o);
/* Submits the components, all or none, and returns the first one's receipt.
 * `first` has the script and the environment, if there are any. NULL as from
 * submit_send(). */
const struct receipt *components_submit(struct rpc *rpc,
					const struct vec *components,
					struct submission first,
					struct u32s *ids, const char *what);
/* Submits them and waits for their start. Returns their variables, which are
 * not asked for unless they are `wanted`. */
const struct strs *allocate(struct rpc *rpc, const struct vec *components,
			    struct u32s *ids, bool wanted);

/* Until wait_end(), the command gives up with this message after that many
 * seconds, if they are not zero. What it has asked for goes with it. */
void wait_begin(uint32_t seconds, const char *message);
void wait_end(void);
