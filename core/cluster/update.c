/* Changing a job after its submission. A change is made whole or not at all. */
#include "core/model/update.h"
#include "core/cluster/actions.h"
#include "core/model/dep.h"
#include "core/text/quantity.h"

/* A job as an update would leave it. */
struct draft {
	struct spec *spec;
	struct tres tres;
	struct vec deps;
	uint32_t assoc_id;
	struct bitmap kept; /* the nodes of a job that shrinks */
	bool new_request, new_deps;
};

/* Leaves out what may change at any time. */
static void put_request(struct buf *out, const struct spec *spec)
{
	struct spec rest = *spec;

	rest.name = rest.comment = rest.admin_comment = rest.wckey =
		rest.mail_user = NULL;
	rest.time_limit = rest.mail_type = rest.priority = rest.nice =
		rest.requeue = 0;
	wire_put(out, spec_schema, &rest);
}

static bool request_differs(const struct spec *a, const struct spec *b)
{
	struct buf one = { 0 }, other = { 0 };
	bool differs;

	put_request(&one, a);
	put_request(&other, b);
	differs = one.len != other.len ||
		  memcmp(buf_str(&one), buf_str(&other), one.len) != 0;
	buf_free(&one);
	buf_free(&other);
	return differs;
}

static int check_rights(struct cluster *c, const struct job *j,
			const struct spec *after, const struct job_update *u,
			struct err *err)
{
	const struct spec *before = j->spec;
	const struct {
		bool tried;
		const char *what;
	} reserved[] = {
		{ after->time_limit > before->time_limit,
		  "raise a time limit" },
		{ after->nice < MIN(before->nice, 0), "make Nice negative" },
		{ after->priority != before->priority &&
			  (!after->priority ||
			   after->priority > sched_priority(&c->sched, j)),
		  "raise a priority" },
		{ u->spec->priority && before->nice < 0,
		  "change this job's priority" },
		{ !str_eq(after->admin_comment, before->admin_comment),
		  "change AdminComment" },
		{ after->site_factor != before->site_factor,
		  "change SiteFactor" },
		{ after->deadline != before->deadline, "change a deadline" },
	};

	for (size_t i = 0; i < LEN(reserved); i++)
		if (reserved[i].tried)
			return err_code(err, E_ACCESS_DENIED,
					"only an operator may %s",
					reserved[i].what);
	return 0;
}

static int draft_deps(struct cluster *c, const struct job *j, struct draft *d,
		      struct err *err)
{
	struct job changed = *j;

	if (str_eq(d->spec->dependency, "0"))
		str_set(&d->spec->dependency, NULL);
	if (deps_parse(d->spec->dependency, &d->deps, err) < 0)
		return -1;
	changed.deps = d->deps;
	return deps_check(c, &changed, err);
}

static int draft_end(const struct cluster *c, const struct job *j, int64_t end,
		     struct draft *d, struct err *err)
{
	if (j->state != RUNNING)
		return err_set(err,
			       "only a running job has an EndTime to change");
	if (end <= c->now)
		return err_code(err, E_INVALID_TIME_LIMIT,
				"that EndTime has passed");
	d->spec->time_limit =
		MIN(DIV_UP(end - j->start - j->suspended, 60), INFINITE);
	return 0;
}

static int draft_charge(struct cluster *c, const struct job *j, struct draft *d,
			struct err *err)
{
	struct job changed = *j;

	changed.spec = d->spec;
	changed.tres = d->tres;
	if (job_charge_to(c, &changed, false, NULL, err) < 0)
		return -1;
	d->assoc_id = changed.assoc_id;
	return 0;
}

/* Its request stays as it was, for the case that it is requeued. */
static int draft_shrink(const struct cluster *c, const struct job *j,
			const struct job_update *u, struct draft *d,
			struct err *err)
{
	wire_clear(node_count_schema, &d->spec->nodes);
	wire_merge(node_count_schema, &d->spec->nodes, &j->spec->nodes);
	return shrink_plan(c, j, u->spec->nodes.min, u->kept_nodes, &d->kept,
			   err);
}

static int draft_check(struct cluster *c, const struct job *j,
		       const struct order *o, struct draft *d, struct err *err)
{
	const struct job_update *u = o->call->body;
	struct spec *spec = d->spec;
	bool exempt = o->call->rights & OPERATOR;

	if (spec->kind != j->spec->kind || spec->array || !spec->name ||
	    !spec->time_limit)
		return err_set(
			err,
			"a job keeps its kind and its tasks, and needs a name and a time limit");
	if (u->throttle && !j->array)
		return err_code(err, E_INVALID_ARRAY, "job %u is not an array",
				j->id);
	if (u->end && draft_end(c, j, u->end, d, err) < 0)
		return -1;
	if (u->spec->deadline && deadline_check(spec, c->now, err) < 0)
		return -1;
	if (!exempt && check_rights(c, j, spec, u, err) < 0)
		return -1;
	if (j->state != PENDING && (u->kept_nodes || u->spec->nodes.min) &&
	    draft_shrink(c, j, u, d, err) < 0)
		return -1;
	d->new_request = request_differs(spec, j->spec);
	d->new_deps = u->spec->dependency ||
		      !str_eq(spec->dependency, j->spec->dependency);
	if (j->state != PENDING && (d->new_request || d->new_deps))
		return err_code(
			err, E_JOB_NOT_PENDING,
			"job %u is %s, so only its name, comments, mail, time limit and priority can change",
			j->id, state_name(j->state));
	if (j->state == PENDING && u->kept_nodes)
		return err_code(
			err, E_JOB_PENDING,
			"a job that waits has ReqNodeList, not NodeList");
	if (d->new_deps && draft_deps(c, j, d, err) < 0)
		return -1;
	if (!d->new_request)
		return spec_check(spec, err);
	if (spec_admit(c, exempt ? NULL : o->call, spec, &d->tres, err) < 0)
		return -1;
	if (draft_charge(c, j, d, err) < 0)
		return -1;
	return reservation_check_job(
		c, o->call,
		&(struct job){ .uid = j->uid, .user = j->user, .spec = spec },
		err);
}

#define SWAP(a, b) \
	do { \
		typeof(a) kept = (a); \
		(a) = (b); \
		(b) = kept; \
	} while (0)

/* Leaves what it replaces in the draft. */
static void draft_adopt(struct cluster *c, struct job *j, struct draft *d)
{
	bool renamed = !job_is_done(j) && !str_eq(d->spec->name, j->spec->name);

	sched_remove(&c->sched, j);
	if (renamed)
		namesakes_leave(c, j);
	SWAP(*job_own_spec(j), *d->spec);
	if (renamed)
		namesakes_join(c, j, NULL);
	if (d->new_request) {
		SWAP(j->tres, d->tres);
		j->assoc_id = d->assoc_id;
	}
	if (d->new_deps)
		SWAP(j->deps, d->deps);
	if (d->kept.n)
		shrink_to(c, j, &d->kept);
	if (j->spec->time_limit != d->spec->time_limit)
		job_tell_steps(c, j);
}

static void set_throttle(struct cluster *c, struct array *array,
			 uint32_t throttle)
{
	if (array->throttle == throttle)
		return;
	array->throttle = throttle;
	IDMAP_EACH (struct job, task, &array->records) {
		task->array_throttle = throttle;
		if (task->state == PENDING) {
			job_changed(c, task);
			review_later(c, task);
		}
	}
	array_changed(c, array);
}

/* Priority=0 holds a job, and any other priority lets it go. */
static int update_hold(struct cluster *c, struct job *j, const struct order *o,
		       struct err *err)
{
	const struct spec *asked =
		((const struct job_update *)o->call->body)->spec;

	if (asked->hold)
		return order_hold(c, j, o,
				  o->call->rights & OPERATOR ? R_HELD_ADMIN
							     : R_HELD_USER,
				  err);
	return asked->priority && j->held ? order_hold(c, j, o, R_NONE, err)
					  : 0;
}

static int update_job(struct cluster *c, struct job *j, const struct order *o,
		      struct err *err)
{
	const struct job_update *u = o->call->body;
	struct draft d = { 0 };
	int rc;

	if (job_has_ended(j) && !j->run_again && !u->spec->admin_comment &&
	    !u->spec->comment)
		return err_code(err, E_JOB_FINISHED, "job %u is %s", j->id,
				state_name(j->state));
	job_unfold(j);
	d.spec = job_update_apply(u, j->spec);
	rc = draft_check(c, j, o, &d, err) < 0 ? -1 : update_hold(c, j, o, err);
	if (rc == 0) {
		draft_adopt(c, j, &d);
		if (u->throttle)
			set_throttle(c, j->array,
				     u->throttle == INFINITE ? 0 : u->throttle);
		if (u->reset_age && j->state == PENDING)
			j->eligible = 0;
		job_changed(c, j);
		job_review(c, j);
	}
	wire_free(spec_schema, d.spec);
	wire_clear(tres_schema, &d.tres);
	wire_free_all(dep_schema, &d.deps);
	bitmap_free(&d.kept);
	return rc;
}

static int update_steps(struct cluster *c, struct job *j, const struct order *o,
			struct err *err)
{
	const struct job_update *u = o->call->body;
	bool found = false;

	EACH (struct step, step, &j->steps) {
		if (!step->how ||
		    (o->ref && o->ref->has_step && step->id != o->ref->step))
			continue;
		found = true;
		step->time_limit = limit_moved(u->spec->time_limit ?: step->time_limit ?: INFINITE, u->more_minutes);
		step_changed(c, step);
		step_control(c, step, step_standing_order(c, step));
	}
	return found ? 0
		     : err_code(err, E_INVALID_JOB_ID,
				"no such step of job %u is running", j->id);
}

int on_update_jobs(struct cluster *c, struct call *call, struct err *err)
{
	struct job_update *u = call->body;

	if (!u->filter.refs.n && !u->filter.names.n)
		return err_set(err, "name the job with JobId or JobName");
	if (!u->spec)
		u->spec = NEW(struct spec);
	order_carry_out(c,
			(struct order){ call, &u->filter,
					u->steps ? update_steps : update_job });
	return 0;
}
