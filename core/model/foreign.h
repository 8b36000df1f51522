/* core/model/foreign.h - what the languages of PBS and LSF have in common.
 *
 * Their options are read into a request of their own kind, first from a
 * script's directives and then from the command line. The request is then
 * translated into sbatch's options, so all that follows is sbatch's way.
 */
#pragma once

#include "core/model/proto.h"
#include "core/text/opts.h"

/* In a job's environment, "pbs" or "lsf": whose variables it is to be given. */
#define DIALECT_VAR "SLUICE_DIALECT"

extern const struct type type_repeats; /* struct strs: each value, whole */

struct translation {
	struct strs args; /* sbatch's */
	struct strs ignored; /* what has no effect, as it was named */
};

PRINTF(3)
void translate_to(struct translation *t, const char *option, const char *format,
		  ...);
/* Passes on each text and flag whose row has sbatch's name for it as its key.
 */
void translate_plain(struct translation *t, const struct opt *table,
		     const void *request);
void translation_free(struct translation *t);
/* Frees the texts and lists that the table's rows have set. */
void request_clear(const struct opt *table, void *request);

/* Stands for a whole word of theirs, such as %J, in a file's name. */
struct placeholder {
	const char *theirs, *ours;
};

/* Appends a path as one of our patterns. The table ends with an empty row. */
void pattern_translate(struct buf *out, const char *path,
		       const struct placeholder *table);
/* 7, 7.server, 7[] or 7[3].server as 7 or 7_3. Other text stays as it is. */
NONNULL char *job_id_translate(const char *text);
/* NAME=VALUE,NAME with quotes around any value; a name alone is looked up. */
void variables_choose(struct strs *out, const char *list,
		      const struct strs *env);

/* Drops a byte-order mark and the carriage returns of DOS line ends. */
void script_tidy(struct buf *script);

typedef int directive_fn(char *const *words, void *arg, struct err *err);
/* Reads each line that starts with the prefix and precedes the first command.
 * An error starts with the line's number. Returns the number of the first such
 * line that came too late, or zero. */
int directives_read(const char *script, const char *prefix, directive_fn *read,
		    void *arg, struct err *err);

/* foreign_vars.c: adds the PBS_* or LSB_* variables that follow from the
 * SLURM_* ones, and makes the text of the file of hosts, whose path is given.
 */
void foreign_vars(struct strs *env, const char *path, struct buf *hosts);
