/* core/text/hostlist.h - lists of names such as n[01-04,7],login. */
#pragma once

#include "core/base/buf.h"
#include "core/base/err.h"
#include "core/base/vec.h"

enum { HOSTLIST_MAX = 1 << 20, HOSTNAME_MAX = 255 };

/* Checks a list, and counts its names without making them. */
int hostlist_count(const char *text, uint32_t *n, struct err *err);
/* Adds the names in the order written. A list that would be longer than
 * HOSTLIST_MAX is refused before any of it is made. */
int hostlist_expand(const char *text, struct strs *names, struct err *err);
/* Folds neighbours that differ in their last number; keeps the order. */
NONNULL char *hostlist_fold(const struct strs *names);
/* Orders names as people do: n2 before n10. */
int hostname_compare(const char *a, const char *b);
void hostlist_sort(struct strs *names); /* and drops repeats */
