/* core/model/given.h - which job options were given, and where.
 *
 * Options come in layers: directives, then variables, then the command line.
 * Each goes over the one before, and some of that is worth a hint.
 */
#pragma once

#include "core/model/options.h"

enum layer { FROM_PBS, FROM_SCRIPT, FROM_ENVIRONMENT, FROM_COMMAND_LINE };

struct given {
	const struct opt *opt;
	char *text; /* NULL if it was only named */
	enum layer layer;
	uint32_t line; /* of the script */
};

/* A reader of the job options that keeps o->given, for that layer and line. */
struct opts given_reader(struct job_opts *o, uint32_t cmd, enum layer layer,
			 uint32_t line);
/* Adds to o->hints; past a few, more are dropped. */
PRINTF(2) void add_hint(struct job_opts *o, const char *format, ...);
void given_free(struct vec *given);
