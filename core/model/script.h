/* core/model/script.h - a batch script and its directives.
 *
 * Errors start with NAME:LINE and say how to put the line right. What Slurm
 * passes over in silence, but is likely a mistake, adds to the options' hints.
 */
#pragma once

#include "core/model/options.h"

/* Refuses a script that the kernel could not run as it was meant. */
int script_check(const struct buf *script, const char *name, struct err *err);
/* Reads #PBS lines, unless o->ignore_pbs is set, and the #SBATCH lines of
 * o->component. Sets o->components. */
int script_read(struct job_opts *o, const char *script, const char *name,
		struct err *err);

/* pbs.c: turns qsub's options into sbatch's, with a hint for each left out. */
int pbs_translate(struct job_opts *o, uint32_t line, const struct strs *words,
		  struct strs *out, struct err *err);
