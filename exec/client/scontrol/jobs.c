/* What scontrol does to jobs. */
#include <fcntl.h>
#include <stdio.h>
#include <strings.h>
#include <unistd.h>

#include "core/model/update.h"
#include "core/os/file.h"
#include "core/text/date.h"
#include "core/text/quantity.h"
#include "core/text/words.h"
#include "exec/client/scontrol/scontrol.h"
#include "exec/command.h"

/* `filter` is the request's. Jobs that it names by id may be elsewhere. */
static int send_order(struct scontrol *s, enum msg_type type,
		      const void *request, struct filter *filter)
{
	struct tour_scope *scope = &s->report.scope;
	bool failed = false;

	scope->refs = &filter->refs;
	scope->local |= !filter->refs.n;
	scope->federation = false;
	TOUR (t, &s->rpc, scope) {
		const struct outcome *outcome = scontrol_call(s, type, request);

		EACH (const struct failure, failure, &outcome->failures)
			complain("%s for job %s: %s",
				 err_text(failure->code) ?: "Failure",
				 failure->job, failure->message);
		failed |= outcome->failures.n > 0;
	}
	return failed;
}

/* Jobs that are chosen by name fail silently where there are none. */
static void require_match(struct scontrol *s, const struct filter *filter)
{
	struct job_query query = { .filter = *filter };
	struct vec views = { 0 };

	query.filter.states = STATES_ACTIVE;
	query_queue(&s->rpc, &query, &views);
	if (!views.n)
		fatal("%s: no job in the queue is named %s",
		      err_text(E_INVALID_JOB_ID), filter->names.v[0]);
}

static int act(struct scontrol *s, char **words, enum action what)
{
	struct job_action action = { .action = what };
	struct err err;

	for (; *words; words++) {
		const char *equals = strchr(*words, '=');
		char *key = xstrndup(*words, equals ? equals - *words : 0);

		if (!equals || key_is(key, "JobId"))
			must(job_refs_parse(equals ? equals + 1 : *words,
					    &action.filter.refs, &err),
			     &err);
		else if (key_is(key, "JobName") || key_is(key, "Name"))
			strs_add(&action.filter.names, equals + 1);
		else
			fatal("%s is not a job; give ids, or JobName=NAME",
			      *words);
		free(key);
	}
	if (action.filter.names.n)
		require_match(s, &action.filter);
	else if (!action.filter.refs.n)
		fatal("no job given");
	return send_order(s, MSG_ACT_ON_JOBS, &action, &action.filter);
}

int scontrol_hold(struct scontrol *s, char **words)
{
	return act(s, words, ACT_HOLD);
}

int scontrol_user_hold(struct scontrol *s, char **words)
{
	return act(s, words, ACT_USER_HOLD);
}

int scontrol_release(struct scontrol *s, char **words)
{
	return act(s, words, ACT_RELEASE);
}

int scontrol_suspend(struct scontrol *s, char **words)
{
	return act(s, words, ACT_SUSPEND);
}

int scontrol_resume(struct scontrol *s, char **words)
{
	return act(s, words, ACT_RESUME);
}

static int requeue(struct scontrol *s, char **words, enum action what)
{
	bool incomplete = false;
	struct job_action action = { 0 };
	struct err err;

	for (; *words; words++) {
		if (str_ieq(*words, "Incomplete"))
			incomplete = true;
		else if (what != ACT_REQUEUE &&
			 list_has("State=SpecialExit,State=SE", *words))
			what = ACT_REQUEUE_SPECIAL;
		else
			must(job_refs_parse(
				     strncasecmp(*words, "job", 3) == 0
					     ? strchrnul(*words, '=') +
						       !!strchr(*words, '=')
					     : *words,
				     &action.filter.refs, &err),
			     &err);
	}
	if (!action.filter.refs.n)
		fatal("no job given");
	action.action = what;
	if (incomplete)
		action.filter.states = STATES_ALL & ~STATE_BIT(COMPLETED);
	return send_order(s, MSG_ACT_ON_JOBS, &action, &action.filter);
}

int scontrol_requeue(struct scontrol *s, char **words)
{
	return requeue(s, words, ACT_REQUEUE);
}

int scontrol_requeue_hold(struct scontrol *s, char **words)
{
	return requeue(s, words, ACT_REQUEUE_HOLD);
}

static int update(struct scontrol *s, const struct change *change,
		  struct job_update *u)
{
	struct err err;

	EACH (const struct pair, pair, &change->pairs) {
		if (key_is(pair->key, "UserID"))
			must(type_users.parse(&type_users, &u->filter.uids,
					      pair->value, &err),
			     &err);
		else if (u->steps && !key_is(pair->key, "TimeLimit"))
			fatal("only the TimeLimit of a step can be changed, not its %s",
			      pair->key);
		else
			must(job_update_set(u, pair->key, pair->sign,
					    pair->value, clock_now(), &err),
			     &err);
	}
	if (!u->spec)
		fatal("No changes specified");
	if (u->filter.names.n)
		require_match(s, &u->filter);
	return send_order(s, MSG_UPDATE_JOBS, u, &u->filter);
}

static int update_by_id(struct scontrol *s, const struct change *change,
			bool steps)
{
	struct job_update u = { .steps = steps };
	struct err err;

	must(job_refs_parse(change->name ?: "", &u.filter.refs, &err), &err);
	return update(s, change, &u);
}

int update_job(struct scontrol *s, const struct change *change)
{
	return update_by_id(s, change, false);
}

int update_step(struct scontrol *s, const struct change *change)
{
	return update_by_id(s, change, true);
}

int update_named_jobs(struct scontrol *s, const struct change *change)
{
	struct job_update u = { 0 };

	strs_add(&u.filter.names, change->name ?: "");
	return update(s, change, &u);
}

int scontrol_notify(struct scontrol *s, char **words)
{
	struct job_action action = { .action = ACT_NOTIFY };
	struct buf message = { 0 };
	struct err err;

	must(job_refs_parse(words[0] ?: "", &action.filter.refs, &err), &err);
	if (!action.filter.refs.n || !words[1])
		fatal("notify takes a job and a message");
	while (*++words) {
		buf_sep(&message, " ");
		print_safe(&message, *words);
	}
	action.message = message.p;
	return send_order(s, MSG_ACT_ON_JOBS, &action, &action.filter);
}

/* The id of the record that stands for the job, or for an array's task. */
static uint32_t record_of(struct scontrol *s, const char *text)
{
	struct job_query query = { 0 };
	struct vec views = { 0 };
	struct err err;

	must(job_refs_parse(text ?: "", &query.filter.refs, &err), &err);
	if (query.filter.refs.n != 1)
		fatal("name one job");
	s->report.scope.refs = &query.filter.refs;
	tour_settle(&s->rpc, &s->report.scope);
	query_queue(&s->rpc, &query, &views);
	if (!views.n)
		fatal("%s", err_text(E_INVALID_JOB_ID));
	return ((const struct job_view *)views.v[0])->job->id;
}

static int write_script(struct scontrol *s, char **words)
{
	struct job_wait which = { record_of(s, words[0]) };
	struct submission *job = scontrol_call(s, MSG_READ_SCRIPT, &which);
	const char *path = words[1] ?: xasprintf("slurm-%s.sh", words[0]);
	int fd;

	if (str_eq(path, "-")) {
		output(&job->script);
		return 0;
	}
	fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
	if (fd < 0 || write_all(fd, job->script.p, job->script.len) < 0 ||
	    close(fd) < 0)
		fatal("cannot write %s: %m", path);
	printf("batch script for job %s written to %s\n", words[0], path);
	return 0;
}

int scontrol_write(struct scontrol *s, char **words)
{
	static const struct subcommand things[] = {
		{ "batch_script", write_script },
		{ 0 },
	};

	return subcommand_run(things, s, words, "thing to write");
}

int scontrol_wait_job(struct scontrol *s, char **words)
{
	struct job_wait wait = { record_of(s, words[0]) };
	const struct job_news *news;

	s->rpc.patient = true;
	news = scontrol_call(s, MSG_AWAIT_JOB, &wait);
	if (news->state > SUSPENDED)
		fatal("Job %s no longer running", words[0]);
	return 0;
}

int scontrol_completing(struct scontrol *s, char **words UNUSED)
{
	struct job_query query = { .filter.states = STATE_BIT(COMPLETING) };
	struct vec views = { 0 };
	struct buf text = { 0 };
	int64_t now = clock_now();

	query_queue(&s->rpc, &query, &views);
	EACH (const struct job_view, view, &views) {
		buf_printf(&text, "JobId=%u EndTime=", view->job->id);
		print_date(&text, view->job->end, getenv("SLURM_TIME_FORMAT"),
			   now);
		buf_adds(&text, " CompletingTime=");
		print_seconds(&text, MAX(now - view->job->end, 0), true);
		buf_printf(&text, " Nodes(COMPLETING)=%s\n",
			   view->job->node_list ?: "");
	}
	output(&text);
	return 0;
}
