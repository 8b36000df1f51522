/* Heterogeneous jobs. Each component is a job, submitted by itself so that it
 * meets the same policy and limits as any other. The first one leads: it lists
 * the others, runs the script, and ends them when it ends.
 */
#include "core/cluster/parts.h"
#include "core/model/vars.h"
#include "core/sched/together.h"

enum { HET_SIZE_MAX = 128 };

static struct job *leader_of(const struct cluster *c, const struct job *j)
{
	return j->het_offset ? job_find(c, j->het_id) : NULL;
}

bool het_is_incomplete(const struct job *j)
{
	return j->het_id == j->id && j->het_jobs.n < j->het_size;
}

static int check_room(struct cluster *c, const struct job *leader,
		      struct job *last, struct err *err)
{
	struct vec jobs = { 0 };
	bool fits;

	het_components(c, leader, &jobs);
	vec_add(&jobs, last);
	fits = together_possible(&c->sched, &jobs);
	vec_free(&jobs);
	return fits ? 0
		    : err_code(
			      err, E_REQUESTED_NODE_CONFIG_UNAVAILABLE,
			      "the components do not fit beside each other, in this order, even on an empty cluster");
}

int het_check(struct cluster *c, struct job *j, const struct submission *s,
	      struct err *err)
{
	const struct job *leader = s->het_id ? job_find(c, s->het_id) : NULL;

	if (!s->het_size)
		return 0;
	if (s->het_size < 2 || s->het_size > HET_SIZE_MAX)
		return err_set(
			err, "a heterogeneous job has from 2 to %d components",
			HET_SIZE_MAX);
	if (j->spec->array)
		return err_code(err, E_INVALID_ARRAY,
				"a heterogeneous job cannot be an array");
	if (s->het_id &&
	    (!leader || leader->uid != j->uid || leader->state != PENDING ||
	     leader->spec->kind != j->spec->kind || !het_is_incomplete(leader)))
		return err_code(err, E_INVALID_JOB_ID,
				"job %u is not waiting for further components",
				s->het_id);
	j->het_id = s->het_id;
	j->het_size = leader ? leader->het_size : s->het_size;
	j->het_offset = leader ? leader->het_jobs.n : 0;
	return leader && j->het_offset + 1 == j->het_size
		       ? check_room(c, leader, j, err)
		       : 0;
}

void het_join(struct cluster *c, struct job *j, peer_id submitter)
{
	struct job *leader = leader_of(c, j) ?: j;

	if (!j->het_size)
		return;
	j->het_id = leader->id;
	u32s_add(&leader->het_jobs, j->id);
	/* It is cancelled if the command goes before it has sent them all. */
	job_set_owner(c, leader, submitter);
	if (leader != j) {
		job_changed(c, leader);
		review_later(c, leader);
	}
}

void het_components(const struct cluster *c, const struct job *leader,
		    struct vec *jobs)
{
	for (uint32_t i = 0; i < leader->het_jobs.n; i++) {
		struct job *j = job_find(c, leader->het_jobs.v[i]);

		if (j && j->het_id == leader->id)
			vec_add(jobs, j);
	}
}

/* The others wait for whatever their leader waits for, so that no room is kept
 * for them in vain. */
enum reason het_obstacle(struct cluster *c, const struct job *j)
{
	const struct job *leader = leader_of(c, j);

	if (leader && !leader->shape)
		return leader->state == PENDING && leader->reason
			       ? leader->reason
			       : R_DEPENDENCY;
	return het_is_incomplete(j) ? R_DEPENDENCY : R_NONE;
}

void het_wake(struct cluster *c, const struct job *leader)
{
	struct vec jobs = { 0 };

	het_components(c, leader, &jobs);
	EACH (const struct job, j, &jobs)
		if (j != leader)
			review_later(c, j);
	vec_free(&jobs);
}

static void end_with(struct cluster *c, struct job *j, const struct job *leader)
{
	struct err err;

	if (job_has_ended(j) || (leader->run_again && j->state == PENDING))
		return;
	j->run_again = leader->run_again;
	j->has_canceller = leader->has_canceller;
	j->canceller = leader->canceller;
	/* Their work is done when the leader's is, however that went. */
	if (j->state == PENDING)
		job_end(c, j, CANCELLED, R_NONE, &err);
	else
		job_end(c, j,
			leader->state == FAILED ? COMPLETED : leader->state,
			R_NONE, &err);
}

void het_ended(struct cluster *c, struct job *j)
{
	struct job *leader = leader_of(c, j);
	struct vec jobs = { 0 };
	struct err err;

	/* Without this one the rest could never start. */
	if (leader && leader->state == PENDING && !j->run_again)
		job_end(c, leader, CANCELLED, R_NONE, &err);
	/* Each of an srun's own components ends with its tasks. */
	if (j->spec->kind == JOB_SRUN &&
	    (j->state == COMPLETED || j->state == FAILED))
		return;
	het_components(c, j, &jobs);
	EACH (struct job, other, &jobs)
		end_with(c, other, j);
	vec_free(&jobs);
}

static void add_group_vars(struct strs *vars, const struct job *j,
			   const char *cluster)
{
	struct strs own = { 0 };
	struct whole_job space;

	job_vars(&own, job_whole(j, &space), cluster);
	EACH (const char, var, &own) {
		int n = (int)strcspn(var, "=");

		strs_give(vars, xasprintf("%.*s_HET_GROUP_%u%s", n, var,
					  j->het_offset, var + n));
	}
	strs_free(&own);
}

void het_vars(const struct cluster *c, const struct job *j, struct strs *vars)
{
	struct vec jobs = { 0 };

	if (!j->het_id)
		return;
	strs_give(vars, xasprintf("SLURM_HET_SIZE=%u", j->het_size));
	het_components(c, leader_of(c, j) ?: j, &jobs);
	EACH (const struct job, component, &jobs)
		add_group_vars(vars, component, c->site->conf.cluster_name);
	vec_free(&jobs);
}
