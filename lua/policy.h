/* lua/policy.h - a site's job_submit.lua. It runs with the whole Lua library,
 * so it belongs in a process that holds no keys and can be killed.
 */
#pragma once

#include "core/model/proto.h"

enum {
	POLICY_SECONDS = 5,
	POLICY_MEGABYTES = 256,
	POLICY_MAX_BYTES = 16 << 20
};

/* How a script learns of the rest of the cluster, only if it looks. Returns the
 * reply to a request, or NULL. */
typedef void *policy_ask_fn(void *arg, enum msg_type type, const void *request,
			    struct err *err);

/* Runs the script's text as if it were the file at `path`, beside which
 * require() looks too. What it logs goes to `log`. */
struct policy *policy_load(const char *path, const struct buf *text,
			   policy_ask_fn *ask, void *arg, struct strs *log,
			   struct err *err);
void policy_free(struct policy *p); /* accepts NULL */

/* Calls slurm_job_submit(), or slurm_job_modify() if the case names jobs. They
 * may change its submission. Sets its verdict, notes and log. False if the
 * script ran out of time or memory, and should be loaded afresh. */
bool policy_judge(struct policy *p, struct policy_case *c);

/* Adds KEY=VALUE for each key of job_desc that has a value. */
void policy_describe(struct policy *p, const struct spec *spec,
		     struct strs *out);
