/* core/model/rlimits.h - the soft limits that a job takes from its submitter.
 *
 * They travel in the stored environment, as SLURM_RLIMIT_NAME=VALUE, which
 * costs a waiting job nothing. A "U" before the value says that the user asked
 * for it, so that it applies whatever the site propagates by default.
 */
#pragma once

#include "core/base/buf.h"
#include "core/base/err.h"

#define RLIMIT_VAR "SLURM_RLIMIT_"

struct rlimit_kind {
	const char *name;
	int resource;
};

enum { NRLIMITS = 10 };

/* A set has bit i for rlimit_kinds[i], and this one unless it is not given. */
#define RLIMITS_GIVEN (UINT32_C(1) << 31)

extern const struct rlimit_kind rlimit_kinds[NRLIMITS];

/* ALL, NONE or a comma list of names. */
int rlimit_set_parse(const char *text, uint32_t *set, struct err *err);
void rlimit_set_print(struct buf *out, uint32_t set);
