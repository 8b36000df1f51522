/* exec/client/foreign/common.h - what the commands of PBS and LSF share. These
 * print and exit on failure.
 */
#pragma once

#include "core/model/foreign.h"
#include "exec/client/query.h"
#include "exec/command.h"

/* submit.c */

struct foreign_job {
	const char *dialect;
	char **args; /* of the command */
	struct translation translation;
	struct strs env, argv;
	struct strs secrets; /* lists of variables among those */
	struct buf script;
	bool login_env;
};

/* From the file, or for NULL from standard input. */
void foreign_read_script(const char *path, struct buf *script);
/* Reads a script's directives into the request that `o` describes. `respell`,
 * if it is not NULL, is applied to each line's words first. */
typedef void respell_fn(const struct opt *table, char *const *words,
			struct strs *out);
void foreign_read_directives(const struct opts *o, respell_fn *respell,
			     const struct buf *script, const char *prefix);
/* For the `seen` of a command line that has been read once already. */
void foreign_say_nothing(const struct opt *opt, const char *text, void *arg);
/* Has that shell read the script. With NULL, the script's own first line
 * counts, and else the user's shell. */
void foreign_choose_shell(struct buf *script, const char *shell);
/* All of our variables but those that describe a job that we are in. */
struct strs foreign_environment(void);
/* Calls announce() with the id of the new job. Returns the exit status. */
int foreign_submit(struct foreign_job *job,
		   void (*announce)(uint32_t id, const char *partition));
/* Runs job->argv on the first node of a new allocation. */
int foreign_interact(struct foreign_job *job, bool terminal);

/* jobs.c */

/* Adds the struct job_ref for an id as either system writes it. */
void foreign_parse_id(const char *text, struct vec *refs);
/* Adds a struct job_view for each job of the queue or, with `history`, of the
 * history. */
void foreign_list_jobs(struct rpc *rpc, struct job_query query, bool history,
		       struct vec *views);
bool foreign_ref_is_listed(const struct job_ref *ref, const struct vec *views);
/* Gives each waiting task of an array a view of its own. */
void foreign_unfold(struct vec *views);
void foreign_sort(struct vec *views); /* by id and index */
/* Prints the headings, if `titled`, and the rows. */
void foreign_print(const struct vec *columns, const struct vec *rows,
		   bool titled);
/* By a format as that of squeue -O. */
NONNULL struct vec *foreign_columns(const char *format,
				    const struct field *table);
/* Cancels jobs or, unless it is zero, sends them the signal. */
int foreign_cancel(struct rpc *rpc, const struct filter *filter,
		   uint32_t signal, struct err *err);
/* By LSF's -u: a name, "all", or NULL for the caller. */
void foreign_choose_user(const char *user, struct filter *filter);
