/* core/model/outline.h - a site as Key=Value texts, by which two can be
 * compared however their files were written.
 */
#pragma once

#include "core/model/site.h"

/* Things of one kind that have the same settings. */
#define OUTLINE_ITEM(F) \
	F(1, STR, kind) /* "node", "partition", ... */ \
	F(2, STRS, names) \
	F(3, STRS, settings) /* those that differ from the defaults */
RECORD(outline_item, OUTLINE_ITEM)

#define OUTLINE(F) F(1, LIST(outline_item), items)
RECORD(outline, OUTLINE)

void outline_make(const struct site *site, struct outline *out);
/* Appends a line for what comes (+), goes (-) or changes (~), and beneath it an
 * indented one for each setting. Nothing if the two are alike. */
void outline_compare(const struct outline *before, const struct outline *after,
		     struct buf *out);
