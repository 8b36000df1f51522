/* lua/policy.h - a site's job_submit.lua. It runs with the whole Lua library,
 * so it belongs in a process that holds no keys and can be killed.
 */
#pragma once

#include "core/model/proto.h"

struct policy *policy_load(const char *path, struct err *err);
void policy_free(struct policy *p); /* accepts NULL */
/* Calls slurm_job_submit(), which may change the case's submission, and sets
 * the case's verdict, notes and log. */
void policy_submit(struct policy *p, struct policy_case *c);
