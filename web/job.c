/* One job: reading about it, and acting on it. */
#include "core/model/dep.h"
#include "web/api.h"

static int read_ref(struct exchange *x, struct filter *filter, struct err *err)
{
	if (x->id[strspn(x->id, "0123456789_+")] ||
	    job_refs_parse(x->id, &filter->refs, err) < 0 ||
	    filter->refs.n != 1)
		return err_set(err, "\"%s\" is not a job id such as 7 or 7_3",
			       x->id);
	return 0;
}

static void found_drop(struct found *f)
{
	if (f->job)
		wire_free(job_schema, f->job);
	EACH (struct step, step, &f->steps)
		wire_free(step_schema, step);
	vec_free(&f->steps);
}

static void keep(const struct job_page *page, void *arg)
{
	struct found *f = arg;
	const struct job *chosen = NULL;

	EACH (const struct job, j, &page->jobs)
		if ((!f->job && !chosen) ||
		    j->id == ((const struct job_ref *)f->filter.refs.v[0])->id)
			chosen = j;
	if (!chosen)
		return;
	found_drop(f);
	f->job = wire_dup(job_schema, chosen);
	EACH (const struct step, step, &page->steps)
		if (step->serial == chosen->serial)
			vec_add(&f->steps, wire_dup(step_schema, step));
}

/* The history has the steps that have ended; only the queue knows why a job
 * waits. */
static int find(struct exchange *x, struct found *f, bool profiles,
		struct err *err)
{
	struct job_query query;

	if (read_ref(x, &f->filter, err) < 0)
		return -1;
	query = (struct job_query){ f->filter, .steps = true,
				    .profiles = profiles };
	query.filter.states = STATE_BIT(PENDING);
	if (jobs_visit(x, MSG_LIST_JOBS, query, keep, f, err) < 0)
		return -1;
	query.filter.states = 0;
	if (!f->job && jobs_visit(x, MSG_HISTORY, query, keep, f, err) < 0)
		return -1;
	if (!f->job)
		return err_code(err, E_INVALID_JOB_ID, "there is no job %s",
				x->id);
	filter_narrow(&f->filter, f->job);
	return 0;
}

int with_job(struct exchange *x, job_handler *use, bool profiles,
	     struct err *err)
{
	struct found f = { 0 };
	int rc = find(x, &f, profiles, err) ?: use(x, &f, err);

	found_drop(&f);
	wire_clear(filter_schema, &f.filter);
	return rc;
}

static const char *job_text(struct exchange *x, const struct job *j,
			    const char *field)
{
	struct value v = field_get(field_named(job_fields, field),
				   &(struct job_view){ j }, &x->style);

	return v.kind == V_TEXT ? v.text : NULL;
}

static void step_write(struct json *w, const struct step *step)
{
	struct buf id = { 0 };

	step_print_id(&id, step->id);
	json_open(w, NULL, '{');
	json_text(w, "id", id.p);
	json_text(w, "name", step->name);
	json_text(w, "state", state_name(step->state));
	json_number(w, "tasks", step->ntasks);
	json_number(w, "start", step->start);
	json_number(w, "end", step->end);
	json_float(w, "cpu_seconds",
		   (double)(step->usage.user_time + step->usage.system_time) /
			   1e6);
	json_number(w, "max_rss", (int64_t)step->usage.max_rss);
	json_close(w, '}');
	buf_free(&id);
}

static int write_details(struct exchange *x, const struct found *f,
			 struct err *err UNUSED)
{
	struct job_line *line = job_line_new(f->job, x->style.now);
	struct json *w = &x->json;
	struct buf unmet = { 0 };

	deps_print(&unmet, &f->job->deps);
	line_write(w, "job", line);
	json_text(w, "directory", f->job->spec->work_dir);
	json_text(w, "output", job_text(x, f->job, "StdOut"));
	json_text(w, "errors", job_text(x, f->job, "StdErr"));
	json_text(w, "dependency", f->job->spec->dependency);
	json_text(w, "waits_for", unmet.p);
	json_number(w, "restarts", f->job->restarts);
	json_open(w, "steps", '[');
	EACH (const struct step, step, &f->steps)
		step_write(w, step);
	json_close(w, ']');
	wire_free(job_line_schema, line);
	buf_free(&unmet);
	return 0;
}

static int write_why(struct exchange *x, const struct found *f UNUSED,
		     struct err *err)
{
	struct errand why = { "why", (char *[]){ x->id, NULL } };
	int rc = x->cluster->run(&why, err);

	if (rc == 0 && !why.output.len)
		rc = refuse(x, 503, err, "%s",
			    why.errors.p
				    ?: "the controller did not answer in time");
	json_text(&x->json, "text", why.output.p);
	buf_free(&why.output);
	buf_free(&why.errors);
	return rc;
}

static int write_script(struct exchange *x, const struct found *f,
			struct err *err)
{
	struct submission *s = x->cluster->call(
		MSG_READ_SCRIPT, &(struct job_wait){ f->job->id }, err);

	if (!s)
		return -1;
	json_text(&x->json, "text", s->script.p);
	wire_free(submission_schema, s);
	return 0;
}

int get_job(struct exchange *x, struct err *err)
{
	return with_job(x, write_details, false, err);
}

int get_why(struct exchange *x, struct err *err)
{
	return with_job(x, write_why, false, err);
}

int get_script(struct exchange *x, struct err *err)
{
	return with_job(x, write_script, false, err);
}

static int act(struct exchange *x, enum action action, struct err *err)
{
	struct job_action order = { .action = action };
	struct outcome *outcome =
		read_ref(x, &order.filter, err) < 0
			? NULL
			: x->cluster->call(MSG_ACT_ON_JOBS, &order, err);
	const struct failure *first =
		outcome && outcome->failures.n ? outcome->failures.v[0] : NULL;
	int rc = first ? err_code(err, first->code, "%s", first->message ?: "")
		 : outcome ? 0
			   : -1;

	if (outcome)
		wire_free(outcome_schema, outcome);
	wire_clear(job_action_schema, &order);
	return rc;
}

int post_cancel(struct exchange *x, struct err *err)
{
	return act(x, ACT_CANCEL, err);
}

int post_hold(struct exchange *x, struct err *err)
{
	return act(x, ACT_HOLD, err);
}

int post_release(struct exchange *x, struct err *err)
{
	return act(x, ACT_RELEASE, err);
}

int post_requeue(struct exchange *x, struct err *err)
{
	return act(x, ACT_REQUEUE, err);
}
