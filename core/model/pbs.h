/* core/model/pbs.h - qsub's options, as PBS Professional and Torque have them.
 * See foreign.h.
 */
#pragma once

#include "core/model/foreign.h"

struct pbs_request {
	char *account, *array, *begin, *errors, *join, *mail_events, *mail_user,
		*name, *output, *priority, *project, *queue, *rerun, *work_dir;
	struct strs resources, attributes, variables;
	bool exclusive, hold, all_variables;
	/* What only qsub acts on: */
	char *arguments, *prefix, *shell;
	bool interactive, quiet, runs_script, torque_array;
};

extern const struct opt pbs_options[];

/* Translates all but the variables. */
int pbs_request_translate(const struct pbs_request *r, struct translation *t,
			  struct err *err);
/* Appends the path of -o or -e as one of our patterns. */
void pbs_pattern(struct buf *out, const char *path);

/* pbs_resources.c: the items of -l and -W */
int pbs_resources_translate(const struct strs *items, struct translation *t,
			    struct err *err);
