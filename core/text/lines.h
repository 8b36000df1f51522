/* core/text/lines.h - one stream of one task, cut so that it can be merged with
 * others: whole lines, each with the task's rank before it if that is wanted.
 */
#pragma once

#include "core/base/buf.h"

/* A longer line is passed on in pieces. */
enum { LINE_BYTES_MAX = 64 << 10 };

struct line_style {
	int label_width; /* zero for no label */
	bool unbuffered; /* do not wait for the end of a line */
};

struct lines {
	struct buf partial;
	bool midway; /* a piece of the current line has been passed on */
};

int label_width(uint32_t ntasks);
/* These append to `out` what can be passed on now. */
void lines_add(struct lines *l, struct line_style style, uint32_t rank,
	       const struct buf *data, struct buf *out);
void lines_end(struct lines *l, struct line_style style, uint32_t rank,
	       struct buf *out);
