/* Gives a job from qsub or bsub its variables and its file of hosts. */
#include "core/model/foreign.h"

#include <fcntl.h>

#include "exec/home.h"
#include "exec/task/claim.h"
#include "exec/task/features.h"
#include "exec/task/shepherd.h"

static int begin(struct shepherd *s, struct err *err)
{
	const struct launch *l = s->launch;
	struct buf hosts = { 0 };
	char *path;
	int rc;

	/* Other steps inherit them from these two. */
	if ((l->how && !l->how->interactive) || !env_get(&s->env, DIALECT_VAR))
		return 0;
	path = claim_path(s->node->spool, &l->run, CLAIM_HOSTS);
	foreign_vars(&s->env, path, &hosts);
	rc = claim_give(l, &hosts, O_TRUNC, 0400, path, err);
	buf_free(&hosts);
	free(path);
	return rc;
}

/* A login's PATH may lead to another scheduler's commands first. */
static int exec_task(struct task *task, struct err *err UNUSED)
{
	struct shepherd *s = task->shepherd;

	if (!s->launch->how && s->launch->spec->login_env &&
	    env_get(&s->env, DIALECT_VAR))
		env_set(&s->env, "PATH", "%s/" HOME_BIN ":%s", s->node->home,
			env_get(&s->env, "PATH"));
	return 0;
}

const struct feature foreign_feature = { .begin = begin,
					 .exec_task = exec_task };
