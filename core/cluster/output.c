/* Who may read a job's output, and where it is. */
#include "core/cluster/watchers.h"
#include "core/model/watch.h"

/* The file is read with its owner's rights, and an operator can change which
 * file a job names. So only those who could be that user anyway may read it. */
static bool may_read(const struct cluster *c, const struct call *call,
		     const struct job *j)
{
	uint32_t uid = call->who->uid;

	return j->uid == uid ||
	       (call->rights & ADMIN && (!uid || uid == c->host.owner));
}

static const struct node *script_node(const struct cluster *c,
				      const struct job *j, struct err *err)
{
	char *name = job_first_node(j);
	const struct node *node = name ? site_node(c->site, name) : NULL;

	if (!node || !node->peer) {
		err_code(err, E_INVALID_NODE_STATE,
			 "the output is on %s, which is not connected",
			 name ?: "a node");
		node = NULL;
	}
	free(name);
	return node;
}

static int check_job(const struct cluster *c, const struct call *call,
		     const struct job *j, struct err *err)
{
	if (!j || !may_see_job(c, call, j))
		return err_code(err, E_INVALID_JOB_ID, "there is no such job");
	if (!may_read(c, call, j))
		return err_code(err, E_ACCESS_DENIED,
				"only %s and root can read this job's output",
				j->user);
	if (j->spec->kind != JOB_BATCH || j->imported)
		return err_code(err, E_BATCH_ONLY,
				"the job has no output file");
	if (!j->start || !j->node_list)
		return err_code(err, E_JOB_PENDING, "the job has not started");
	return 0;
}

const struct node *output_locate(struct cluster *c, struct call *call,
				 struct err *err)
{
	struct output_query *query = call->body;
	const struct job *j = job_find(c, query->job);
	const struct node *node = NULL;
	struct vec past = { 0 };
	struct whole_job space;

	if (!j)
		c->host.recall(c->host.arg, query->job, &past);
	EACH (const struct job, old, &past)
		if (old->id == query->job)
			j = old;
	if (check_job(c, call, j, err) == 0 &&
	    (node = script_node(c, j, err))) {
		free(query->path);
		query->path =
			job_output_path(job_whole(j, &space), query->errors);
		query->asker = call->who->peer;
		query->uid = j->uid;
		query->gid = j->gid;
		str_set(&query->user, j->user);
		query->seconds =
			job_is_done(j) ? 0
				       : MIN(query->seconds, WATCH_SECONDS_MAX);
	}
	wire_free_all(job_schema, &past);
	return node;
}
