/* Commands that wait for a job, and those whose end also ends a job or step. */
#include "core/cluster/power.h"
#include "core/model/vars.h"

struct waiter {
	peer_id peer;
	enum msg_type type;
	void *body;
};

/* A job whose srun or salloc has been cut off, and may yet come back. */
struct orphan {
	struct link link;
	struct timer timer;
	uint32_t job;
};

void attend(struct cluster *c, peer_id peer, const struct job *j)
{
	struct u32s *ids = map_get(&c->attention, VAR_KEY(peer));

	if (!ids) {
		ids = NEW(struct u32s);
		map_put(&c->attention, VAR_KEY(peer), ids);
	}
	if (!u32s_has(ids, j->id))
		u32s_add(ids, j->id);
}

void job_set_owner(struct cluster *c, struct job *j, peer_id owner)
{
	j->owner = owner;
	attend(c, owner, j);
}

static void waiter_free(struct waiter *waiter)
{
	message_free(waiter->type, waiter->body);
	free(waiter);
}

static bool is_over(const struct job *j, const struct array *array)
{
	if (array)
		return !array->unfinished;
	return j->spec->kind == JOB_BATCH ? job_is_done(j) : job_has_ended(j);
}

/* Answers a wait for a job, if what it waits for has happened. */
static bool tell(struct cluster *c, const struct job *j,
		 const struct waiter *waiter)
{
	const struct job_wait *wait = waiter->body;
	const struct array *array =
		j->array && j->array->id == wait->job ? j->array : NULL;
	struct job_news news = { .state = j->state, .status = j->status };

	if (job_was_put_back(j))
		return false;
	if (wait->for_end ? !is_over(j, array)
			  : j->state == PENDING || job_is_in_prolog(j))
		return false;
	if (array)
		news = (struct job_news){ array->failed ? FAILED : COMPLETED,
					  array->status };
	else if (!job_has_ended(j))
		job_vars(&news.vars, j, c->site->conf.cluster_name);
	if (news.vars.n)
		het_vars(c, j, &news.vars);
	cluster_reply(c, waiter->peer, MSG_AWAIT_JOB, &news);
	strs_free(&news.vars);
	return true;
}

static bool try_step(struct cluster *c, struct job *j,
		     const struct waiter *waiter)
{
	struct err err;

	if (step_start(c, j, waiter->peer, waiter->body, &err) == 0)
		return true;
	if (err.code == E_NODES_BUSY)
		return false;
	cluster_send(c, waiter->peer, MSG_ERROR,
		     &(struct refusal){ err.code, err.msg });
	return true;
}

static bool serve(struct cluster *c, uint32_t id, struct job *j,
		  const struct waiter *waiter)
{
	if (waiter->type == MSG_AWAIT_JOB)
		return tell(c, j, waiter);
	return id == j->id && try_step(c, j, waiter);
}

/* Of those who wait on this id, answers whom the job allows; or, with no job,
 * drops `gone`. */
static void check_id(struct cluster *c, uint32_t id, struct job *j,
		     peer_id gone)
{
	struct vec *waiters = idmap_get(&c->waiters, id);
	uint32_t kept = 0;

	if (!waiters)
		return;
	for (uint32_t i = 0; i < waiters->n; i++) {
		struct waiter *waiter = waiters->v[i];

		if (j ? serve(c, id, j, waiter) : waiter->peer == gone)
			waiter_free(waiter);
		else
			waiters->v[kept++] = waiter;
	}
	waiters->n = kept;
	if (!kept) {
		idmap_del(&c->waiters, id);
		vec_free(waiters);
		free(waiters);
	}
}

void waiters_check(struct cluster *c, struct job *j)
{
	check_id(c, j->id, j, 0);
	if (j->array_id && j->array_id != j->id)
		check_id(c, j->array_id, j, 0);
}

void wait_for(struct cluster *c, struct call *call, const struct job *j)
{
	struct waiter *waiter = NEW(struct waiter);
	struct vec *waiters;

	/* A command has one request out at a time. */
	check_id(c, j->id, NULL, call->who->peer);
	waiters = idmap_get(&c->waiters, j->id) ?: NEW(struct vec);
	idmap_put(&c->waiters, j->id, waiters);
	*waiter = (struct waiter){ call->who->peer, call->type, call->body };
	call->body = NULL;
	vec_add(waiters, waiter);
	attend(c, waiter->peer, j);
}

int on_await_job(struct cluster *c, struct call *call, struct err *err UNUSED)
{
	const struct job_wait *wait = call->body;

	if (wait->own && call->rights & JOB_OWNER)
		job_set_owner(c, call->job, call->who->peer);
	if (!tell(c, call->job,
		  &(struct waiter){ call->who->peer, call->type, call->body }))
		wait_for(c, call, call->job);
	return 0;
}

int on_release(struct cluster *c, struct call *call, struct err *err)
{
	const struct job_release *release = call->body;
	struct job *j = call->job;

	if (j->spec->kind == JOB_BATCH)
		return err_set(err, "job %u ends with its script", j->id);
	if (j->state == PENDING)
		job_end(c, j, CANCELLED, R_NONE, err);
	else
		job_exit(c, j, release->status);
	cluster_reply(c, call->who->peer, MSG_RELEASE, NULL);
	return 0;
}

static bool needs_owner(const struct job *j)
{
	if (job_has_ended(j))
		return false;
	if (j->het_offset) /* only an srun's can outlive their leader */
		return j->spec->kind == JOB_SRUN && j->start;
	return het_is_incomplete(j) ||
	       (j->spec->kind != JOB_BATCH && !(j->spec->no_shell && j->start));
}

/* Ends whatever of the job belongs to that peer; zero stands for nobody. */
static void abandon(struct cluster *c, struct job *j, peer_id peer)
{
	struct err err;

	EACH (struct step, step, &j->steps) {
		if (step->how && !step->how->logins && step->owner == peer) {
			step->owner = 0;
			step_stop(c, step, CANCELLED);
		}
	}
	if (j->owner == peer && needs_owner(j)) {
		j->owner = 0;
		str_set(&j->note, "the command that held it has gone");
		job_end(c, j, CANCELLED, R_NONE, &err);
	}
}

static void on_orphaned(struct cluster *c, struct timer *timer)
{
	struct orphan *orphan = OWNER(timer, struct orphan, timer);
	struct job *j = job_find(c, orphan->job);

	list_remove(&c->orphans, &orphan->link);
	free(orphan);
	if (j)
		abandon(c, j, 0);
}

void expect_owners(struct cluster *c, const struct job *j)
{
	bool any = needs_owner(j);
	struct orphan *orphan;

	EACH (const struct step, step, &j->steps)
		any |= step->how != NULL;
	if (!any)
		return;
	orphan = NEW(struct orphan);
	*orphan = (struct orphan){ .timer.fire = on_orphaned, .job = j->id };
	list_append(&c->orphans, &orphan->link);
	timer_set(c, &orphan->timer, c->now + RETRY_SECONDS);
}

static void disown(struct cluster *c, struct job *j, peer_id peer)
{
	if (j->owner == peer)
		j->owner = 0;
	EACH (struct step, step, &j->steps)
		if (step->owner == peer)
			step->owner = 0;
	expect_owners(c, j);
}

static void ids_free(void *ids)
{
	u32s_free(ids);
	free(ids);
}

void waiters_peer_gone(struct cluster *c, peer_id peer, bool for_good)
{
	struct u32s *ids = map_del(&c->attention, VAR_KEY(peer));

	if (!ids)
		return;
	for (uint32_t i = 0; i < ids->n; i++) {
		struct job *j = job_find(c, ids->v[i]);

		check_id(c, ids->v[i], NULL, peer);
		if (!j)
			continue;
		EACH (struct step, step, &j->steps)
			viewers_remove(step, peer);
		(for_good ? abandon : disown)(c, j, peer);
	}
	ids_free(ids);
}

void waiters_free(struct cluster *c)
{
	IDMAP_EACH (struct vec, waiters, &c->waiters) {
		EACH (struct waiter, waiter, waiters)
			waiter_free(waiter);
		vec_free(waiters);
		free(waiters);
	}
	idmap_free(&c->waiters);
	map_free(&c->attention, ids_free);
	for (struct link *link; (link = list_shift(&c->orphans));)
		free(OWNER(link, struct orphan, link));
}
