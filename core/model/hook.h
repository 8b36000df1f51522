/* core/model/hook.h - the site's programs that run around jobs, and beside
 * them. */
#pragma once

#include "core/base/vec.h"

/* A job passes through these in order. The order is stored. */
enum hook {
	HOOK_NONE,
	HOOK_CONTROLLER_PROLOG,
	HOOK_PROLOG,
	HOOK_EPILOG,
	HOOK_CONTROLLER_EPILOG,
	NHOOKS
};

struct hooks_conf {
	struct strs programs[NHOOKS]; /* paths or patterns */
	char *task_prolog, *task_epilog;
	char *srun_prolog, *srun_epilog;
	char *prolog_flags;
	uint32_t timeout, prolog_timeout, epilog_timeout;
	uint32_t max_requeues;
	struct strs health_program;
	char *health_states;
	uint32_t health_interval, health_timeout;
};

/* Seconds, or INFINITE. */
static inline uint32_t hook_time_limit(const struct hooks_conf *conf,
				       bool prolog)
{
	return (prolog ? conf->prolog_timeout : conf->epilog_timeout) ?: conf->timeout ?: UINT32_MAX;
}
