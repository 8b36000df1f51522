/* exec/client/scontrol/scontrol.h - scontrol's subcommands. Each gets the words
 * after its name, and returns the exit code.
 */
#pragma once

#include "exec/client/query.h"

struct scontrol {
	struct rpc rpc;
	bool all, one_line;
};

typedef int subcommand_fn(struct scontrol *s, char **words);

struct subcommand {
	const char *name;
	subcommand_fn *run;
};

/* Runs the row whose name the first word is, or starts. */
int subcommand_run(const struct subcommand *table, struct scontrol *s,
		   char **words, const char *what);

subcommand_fn scontrol_show;
