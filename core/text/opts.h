/* core/text/opts.h - command lines, read by a table of options.
 *
 * As with getopt_long(): a long name may be shortened while it stays unique,
 * letters bundle, and a value is attached or is the next word.
 */
#pragma once

#include "core/base/vec.h"
#include "core/text/value.h"

/* Tables end with an empty row. */
struct opt {
	const char *name;
	char letter;
	const struct type *type; /* NULL: idle, and without a value */
	size_t offset;
	const char *value; /* its placeholder in --help */
	const char *help; /* NULL hides another spelling of an option */
	const char *env; /* after the command's prefix; may be a comma list */
	uint32_t cmds; /* the commands that have it; 0 is all */
	const char *key; /* its name in Lua and JSON */
};

struct opts {
	const struct opt *table;
	void *target; /* the struct that the offsets are in */
	uint32_t cmd; /* matched against each row's cmds */
	bool stop_at_operand; /* what follows the first one is its own */
	/* Told of each option before it is set; may be NULL. */
	void (*seen)(const struct opt *opt, const char *text, void *arg);
	void *arg;

	struct strs operands;
	bool help, version; /* --help, --usage or --version was given */
};

/* Whether it is accepted, but has no effect. */
static inline bool opt_is_idle(const struct opt *opt)
{
	return !opt->type || !opt->type->parse;
}

static inline bool opt_is_refused(const struct opt *opt)
{
	return opt->type == &type_refused;
}

static inline enum takes opt_takes(const struct opt *opt)
{
	return opt->type ? opt->type->takes : TAKES_NOTHING;
}

/* Whether this command has that row of its table. */
static inline bool opts_offer(const struct opts *o, const struct opt *opt)
{
	return !opt->cmds || opt->cmds & o->cmd;
}

/* Reads words up to a NULL. */
int opts_parse(struct opts *o, char *const *words, struct err *err);
/* Sets each option whose variable, PREFIX + env, is in the environment. */
int opts_from_env(struct opts *o, const char *prefix, char *const *env,
		  struct err *err);
void opts_help(const struct opts *o, struct buf *out);
