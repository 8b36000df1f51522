/* exec/admin/cloud_import/draft.h - a slurm.conf in the making, and the list of
 * what did not go into it. Only commands use this, and it frees nothing.
 */
#pragma once

#include <jansson.h>

#include "core/base/buf.h"
#include "core/base/vec.h"

struct draft {
	struct buf text;
	struct strs left_out, to_do;
	struct strs sets; /* the names of those that it has */
};

/* A line is a strs of Key=Value. A NULL or empty value adds nothing. */
void line_add(struct strs *line, const char *key, const char *value);
/* Adds a line, less any key that is wrong. False, with the reason among what
 * is left out, if the rest is still no good. `origin` says where it is from. */
bool draft_add(struct draft *d, const char *origin, const struct strs *line);
PRINTF(2) void draft_leave_out(struct draft *d, const char *format, ...);
/* A name that a set can have, like the text and unlike those of other sets. */
char *draft_set_name(const struct draft *d, const char *text);

/* A string, number or truth value as text, and a list of them with commas;
 * NULL for anything else. */
const char *text_of(const json_t *value);
bool is_true(const char *text);

/* Each is given the file's text, and values that override the file's. */
void read_blueprint(struct draft *d, const char *path, const char *text,
		    json_t *given);
void read_template(struct draft *d, const char *path, const char *text,
		   json_t *given);

/* yaml.c: every scalar but null is a string. Exits on an error. */
json_t *yaml_read(const char *path, const char *text);

/* expression.c: the value of an expression of a template. NULL is `undefined`,
 * and `*understood` is cleared if it uses what is not known here. */
typedef const char *lookup_fn(const char *name, void *arg);
const char *evaluate(const char *expression, lookup_fn *lookup, void *arg,
		     bool *understood);
