/* core/model/export.h - which of the submitter's variables --export passes on.
 */
#pragma once

#include "core/base/vec.h"

/* `list` is NULL, NONE, NIL or [ALL,]NAME[=VALUE],... SLURM_* always pass. */
void export_choose(struct strs *out, char *const *env, const char *list);
/* Whether the job is to start from a login's environment instead. */
bool export_wants_login(const char *list);
