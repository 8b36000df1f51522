/* core/model/dep.h - the text of --dependency. */
#pragma once

#include "core/model/job.h"

enum { DEPS_MAX = 100000 };

/* Adds a struct dep for each condition; accepts NULL. */
int deps_parse(const char *text, struct vec *deps, struct err *err);
/* afterok:7(unfulfilled),afterany:8(failed) */
void deps_print(struct buf *out, const struct vec *deps);
