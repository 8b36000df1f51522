/* Changing what is said of a job that is over: its derived exit code and its
 * comment. The job may have left memory, and be only a row of the history.
 */
#include "core/cluster/parts.h"

enum { COMMENT_MAX = 16 << 10 };

static bool is_in_memory(const struct cluster *c, const struct job *j)
{
	const struct job *live = job_find(c, j->id);

	return live && live->serial == j->serial;
}

/* The store shows only what is committed, so a changed row is kept until then.
 */
static struct job *keep(struct cluster *c, struct job *stored)
{
	struct job *kept = map_get(&c->rewritten, VAR_KEY(stored->serial));

	if (!kept) {
		kept = wire_dup(job_schema, stored);
		map_put(&c->rewritten, VAR_KEY(kept->serial), kept);
	}
	return kept;
}

static void free_row(void *j)
{
	wire_free(job_schema, j);
}

void verdicts_free(struct cluster *c)
{
	map_free(&c->rewritten, free_row);
}

/* Where an id has been used again, its latest job is meant. */
static void find(struct cluster *c, const struct job_ref *ref,
		 struct idmap *found)
{
	struct vec stored = { 0 };

	jobs_named(c, ref, found);
	c->host.recall(c->host.arg, ref->id, &stored);
	EACH (struct job, j, &stored) {
		const struct job *rival = idmap_get(found, j->id);

		if (job_ref_matches(ref, j) && !job_find(c, j->id) &&
		    (!rival || rival->serial < j->serial))
			idmap_put(found, j->id, keep(c, j));
	}
	wire_free_all(job_schema, &stored);
}

static int check(const struct cluster *c, const struct call *call,
		 const struct idmap *found, struct err *err)
{
	const struct job_verdict *v = call->body;

	if (!found->n)
		return err_code(err, E_INVALID_JOB_ID, "there is no such job");
	if (v->comment && strlen(v->comment) > COMMENT_MAX)
		return err_set(err, "the limit of a comment is %d bytes",
			       COMMENT_MAX);
	IDMAP_EACH (const struct job, j, found) {
		if (!may_manage(call, j) &&
		    !coordinates(call,
				 idmap_get(&c->books->assocs, j->assoc_id)))
			return err_code(err, E_ACCESS_DENIED,
					"job %u belongs to someone else",
					j->id);
		if (!job_is_done(j))
			return err_set(err,
				       "job %u is %s; wait until it has ended",
				       j->id, state_name(job_shown_state(j)));
	}
	return 0;
}

static void apply(struct cluster *c, struct job *j, const struct job_verdict *v)
{
	if (v->has_code)
		j->derived_status = v->code << 8;
	if (v->comment)
		str_set(&job_own_spec(j)->comment,
			*v->comment ? v->comment : NULL);
	if (is_in_memory(c, j)) {
		job_changed(c, j);
	} else {
		batch_put_job(c->batch, j);
		c->rewritten_in = c->batch->number;
	}
}

int on_verdict(struct cluster *c, struct call *call, struct err *err)
{
	const struct job_verdict *v = call->body;
	struct idmap found = { 0 };
	int rc;

	if (c->committed >= c->rewritten_in)
		verdicts_free(c);
	find(c, &v->job, &found);
	rc = check(c, call, &found, err);
	if (rc == 0) {
		IDMAP_EACH (struct job, j, &found)
			apply(c, j, v);
		cluster_reply(c, call->who->peer, call->type, NULL);
	}
	idmap_free(&found);
	return rc;
}
