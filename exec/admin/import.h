/* exec/admin/import.h - the parts of `sluice import`. These print and exit on
 * failure.
 */
#pragma once

#include <stdio.h>

#include "core/model/site.h"

/* A file that can be read more than once. */
struct input {
	const char *name;
	FILE *file;
};

/* import_jobs.c */

/* "-" is standard input. A pipe is copied. */
struct input input_open(const char *path);

struct past_import {
	const char *home; /* NULL: as home_find() says */
	bool skips_bad; /* else a bad row stops all */
	uint32_t used_ids; /* new jobs are to get higher ones */
	uint64_t jobs, steps, unfinished, lost_steps, bad, added;
};

/* Reads all of sacct's output, names each bad row, and counts. */
void past_check(struct past_import *p, const struct input *in);
/* Sends what has been checked. With no input, just p->used_ids. */
void past_send(struct past_import *p, const struct input *in);

/* import_slurm.c */
int import_slurm(char **args);

/* import_conf.c */

struct site_files {
	char *folder;
	struct site *site;
	struct strs copied; /* relative to the folder */
	struct strs remarks; /* on what does not carry over */
};

/* Checks the folder's slurm.conf, and sorts its files. */
void site_files_read(struct site_files *f, const char *folder);
/* Puts them in force, and leaves the controller running. */
void site_files_install(const struct site_files *f, const char *home);

/* import_live.c: adds a struct input for each thing that Slurm's commands in
 * `bin` say. They are kept in the folder `keep`, unless that is NULL. */
void slurm_ask(const char *bin, const char *keep, struct vec *inputs);
/* A setting in the output of `scontrol show config`; NULL if it is not there.
 */
char *slurm_setting(const struct input *in, const char *key);
