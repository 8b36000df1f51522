/* exec/client/submit.h - what sbatch, salloc and srun share. These print and
 * exit on failure.
 */
#pragma once

#include "core/model/options.h"
#include "exec/rpc.h"

/* Reads the command's variables and then its command line over `o`, and
 * returns the operands. */
struct strs submit_parse(struct job_opts *o, uint32_t cmd, char **args,
			 const char *usage);
/* Records the command line, for sacct's SubmitLine, without the values in the
 * `secrets`, which are lists of variables. */
void submit_note_line(struct job_opts *o, const char *command,
		      char *const *args, const struct strs *secrets);
/* Adds where and how the command was run, and settles times and paths. */
void submit_complete(struct job_opts *o);
/* Packs the variables that --export chooses, and the limits to propagate. */
void submit_environment(struct job_opts *o, struct buf *packed);
/* Has submissions carry this number and those after it, in place of random
 * ones, so that running the command again doubles no job. Zero undoes that. */
void submit_number_from(uint64_t request);
uint64_t submit_next_number(void); /* zero if it will be random */
/* Submits for another user than this process's: from that folder, with their
 * login's variables, and refusing the options that would read files here. */
void submit_as_deputy(const char *folder);
/* Submits the job; `what` is how the command words a refusal. NULL if it is
 * movable, and this is a federation. */
const struct receipt *submit_send(struct rpc *rpc, struct submission *s,
				  const char *what);
/* Reports the refusal that rpc_call() has just returned. */
_Noreturn void submit_refused(const struct rpc *rpc, const struct err *err,
			      const char *what);
/* Waits until the job has its nodes, and returns its variables. */
const struct strs *submit_await_start(struct rpc *rpc, const struct job_opts *o,
				      const struct receipt *receipt);
