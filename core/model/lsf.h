/* core/model/lsf.h - bsub's options. See foreign.h. */
#pragma once

#include "core/model/foreign.h"

struct lsf_file {
	char *path;
	bool fresh; /* it is emptied first */
};

struct lsf_request {
	char *begin, *comment, *deadline, *dependency, *gpus, *hosts, *input,
		*mail_user, *memory, *name, *nodes, *project, *queue,
		*reservation, *run_limit, *slots, *work_dir;
	struct lsf_file output, errors;
	struct strs requirements;
	uint8_t rerun; /* enum answer */
	bool exclusive, hold, mail_at_start, mail_at_end, wait;
	/* What only bsub acts on: */
	char *variables, *login_shell;
	bool interactive, terminal;
};

/* What a translation needs from outside. */
struct lsf_context {
	const char *unit; /* of sizes that have none: LSF_UNIT_FOR_LIMITS */
	/* Adds the ids of the user's jobs of that name, which may have a "*".
	 */
	void (*find_jobs)(const char *name, struct u32s *ids, void *arg);
	void *arg;
};

extern const struct opt lsf_options[];

/* Copies words, with a second dash before each long name that has only one. */
void lsf_respell(const struct opt *table, char *const *words, struct strs *out);
int lsf_request_translate(const struct lsf_request *r,
			  const struct lsf_context *context,
			  struct translation *t, struct err *err);

/* lsf_expressions.c: -R with -M, -gpu, and -w */
int lsf_requirements_translate(const struct lsf_request *r, const char *unit,
			       struct translation *t, struct err *err);
void lsf_gpus_translate(const char *text, struct translation *t);
int lsf_dependency_translate(const char *text,
			     const struct lsf_context *context,
			     struct translation *t, struct err *err);
