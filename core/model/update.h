/* core/model/update.h - the keys of `scontrol update job`. Most are another
 * name for an option of sbatch, and are read by its row.
 */
#pragma once

#include "core/model/proto.h"

/* Adds Key=Value to the update. `sign` is '+' or '-' for Key+=Value and
 * Key-=Value, else zero. */
int job_update_set(struct job_update *u, const char *key, char sign,
		   const char *value, int64_t now, struct err *err);
/* A new record: the spec as the update would leave it. */
NONNULL struct spec *job_update_apply(const struct job_update *u,
				      const struct spec *spec);
/* The limit that a change gives; never less than a minute. */
uint32_t limit_moved(uint32_t limit, int32_t more_minutes);
