/* core/text/conffile.h - the syntax of slurm.conf and the files beside it:
 * lines of Key=Value, with comments, quotes, continuations and Include.
 */
#pragma once

#include "core/base/buf.h"
#include "core/base/err.h"
#include "core/base/vec.h"

enum { CONF_MAX_BYTES = 64 << 20, CONF_MAX_DEPTH = 16 };

/* core/ opens no files, so its callers bring the way to read one. */
typedef int conf_read_fn(const char *path, struct buf *out, size_t max,
			 struct err *err);

struct conf_line {
	const char *path;
	uint32_t number;
	struct strs keys, values; /* as many of each, and at least one */
};

typedef int conf_line_fn(const struct conf_line *line, void *arg,
			 struct err *err);

/* Calls each() for every line that says something, and puts "PATH:LINE" before
 * any error. */
int conffile_read(const char *path, conf_read_fn *read, conf_line_fn *each,
		  void *arg, struct err *err);
/* The same for the file of that name in the folder of `path`, if there is one.
 */
int conffile_read_beside(const char *path, const char *name, conf_read_fn *read,
			 conf_line_fn *each, void *arg, struct err *err);
/* Splits one line's text into keys and values. */
int conffile_split(const char *text, struct conf_line *line, struct err *err);
