/* Taking in jobs that ran under another scheduler: into the history, the totals
 * and the fair-share usage. A job that is known already is passed over, so an
 * import can be repeated.
 */
#include "core/accounts/past.h"
#include "core/cluster/parts.h"

struct import {
	struct cluster *c;
	struct idmap recalled; /* ids */
	struct map known; /* runs */
	int64_t usage_since;
};

/* Whether the run was known before this call. */
static bool note_run(struct import *im, const struct job *j)
{
	const int64_t key[] = { j->id, j->array_task, j->submit, j->start };
	bool known = map_get(&im->known, VAR_KEY(key));

	map_put(&im->known, VAR_KEY(key), im);
	return known;
}

static bool is_known(struct import *im, const struct job *j)
{
	struct vec stored = { 0 };

	if (!idmap_get(&im->recalled, j->id))
		im->c->host.recall(im->c->host.arg, j->id, &stored);
	idmap_put(&im->recalled, j->id, im);
	EACH (const struct job, old, &stored)
		note_run(im, old);
	wire_free_all(job_schema, &stored);
	return note_run(im, j);
}

/* The usage of a user who has left stays with their account. */
static struct assoc *assoc_for(struct cluster *c, const struct job *j)
{
	struct books *b = c->books;
	const char *account = j->spec->account;
	struct assoc *a = books_assoc(b, account, j->user, j->spec->partition) ?: books_assoc(b, account, j->user, NULL) ?: books_account(b, str_eq(account, ROOT_ACCOUNT) ? NULL : account);

	if (a)
		return a;
	return c->site->conf.enforce & ENFORCE_ASSOCIATIONS ||
			       books_user(b, j->user)
		       ? b->root
		       : books_adopt(b, j->user);
}

static void charge(struct import *im, struct job *j)
{
	struct cluster *c = im->c;
	struct stint run = { TOTAL_USED,   j->spec->account ?: ROOT_ACCOUNT,
			     j->user,	   j->spec->wckey,
			     j->start,	   j->end - j->suspended,
			     .first = true };
	struct assoc *a = assoc_for(c, j);

	j->assoc_id = a->id;
	sums_add_job(&run.held, &j->tres);
	vec_add(&c->batch->stints, wire_dup(stint_schema, &run));
	run.from = MAX(run.from, im->usage_since);
	if (run.from < run.to)
		books_add_past(c->books, a, books_qos(c->books, j->spec->qos),
			       &run);
	wire_clear(sums_schema, &run.held);
}

/* So that new jobs do not take the numbers of old ones. */
static void pass_id(struct cluster *c, uint32_t id)
{
	if (id >= c->site->conf.max_job_id || id <= c->counters.last_id)
		return;
	c->counters.last_id = id;
	c->counters_dirty = true;
}

static void take_in(struct import *im, struct job *j)
{
	struct cluster *c = im->c;

	j->imported = true;
	j->serial = next_serial(c);
	pass_id(c, j->id);
	if (j->start)
		charge(im, j);
	batch_put_job(c->batch, j);
}

/* A step's serial number is its job's place in the page, counted from one. */
static int check_page(const struct job_page *page, int64_t now, struct err *err)
{
	if (page->jobs.n > IMPORT_JOBS_MOST)
		return err_set(err, "at most %d jobs can be sent at once",
			       IMPORT_JOBS_MOST);
	EACH (const struct job, j, &page->jobs)
		if (past_job_check(j, now, err) < 0)
			return err_wrap(err, "job %u", j->id);
	EACH (const struct step, step, &page->steps) {
		if (!step->serial || step->serial > page->jobs.n)
			return err_set(err, "a step lacks its job");
		if (past_step_check(step, err) < 0)
			return -1;
	}
	return 0;
}

int on_import_jobs(struct cluster *c, struct call *call, struct err *err)
{
	const struct job_page *page = call->body;
	struct import im = { c, .usage_since = usage_period_start(c) };
	struct imported result = { 0 };

	if (check_page(page, c->now, err) < 0)
		return -1;
	EACH (struct job, j, &page->jobs) {
		j->serial = 0;
		if (is_known(&im, j))
			continue;
		take_in(&im, j);
		result.added++;
	}
	EACH (struct step, step, &page->steps) {
		step->serial =
			((const struct job *)page->jobs.v[step->serial - 1])
				->serial;
		if (step->serial)
			batch_put_step(c->batch, step);
	}
	pass_id(c, page->used_ids);
	counters_save(c);
	idmap_free(&im.recalled);
	map_free(&im.known, NULL);
	cluster_reply(c, call->who->peer, MSG_IMPORT_JOBS, &result);
	return 0;
}
