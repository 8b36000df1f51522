/* scancel: cancels or signals jobs and steps. */
#include <stdio.h>
#include <unistd.h>

#include "core/text/ranges.h"
#include "core/text/words.h"
#include "exec/applets.h"
#include "exec/client/report.h"
#include "exec/command.h"

struct scancel {
	struct job_action action;
	struct report report;
	bool batch, full, me, quiet, interactive;

	struct rpc rpc;
	struct vec agreed; /* references */
};

/* To ignore an empty one, as from an unset variable, would cancel more than was
 * meant. */
static int names_parse(const struct type *type UNUSED, void *member,
		       const char *text, struct err *err)
{
	if (!text[strspn(text, ",")])
		return err_set(err, "it is empty");
	return type_list.parse(&type_list, member, text, err);
}

static const struct type type_names = { names_parse };

#define AT(member) offsetof(struct scancel, member)
#define FILTER_AT(member) AT(action.filter.member)

static const struct opt options[] = {
	{ "account", 'A', &type_names, FILTER_AT(accounts), "NAME",
	  "only jobs of this account", "ACCOUNT" },
	{ "batch", 'b', &type_flag, AT(batch), NULL, "signal only the script",
	  "BATCH" },
	{ "ctld", 0, &type_flag, AT(report.moot) },
	{ "full", 'f', &type_flag, AT(full), NULL,
	  "signal the script, its children and the steps", "FULL" },
	{ "hurry", 'H', &type_flag, AT(report.moot) },
	{ "interactive", 'i', &type_flag, AT(interactive), NULL,
	  "ask about each job", "INTERACTIVE" },
	{ "me", 0, &type_flag, AT(me), NULL, "only my jobs" },
	{ "name", 'n', &type_names, FILTER_AT(names), "NAME",
	  "only jobs with this name", "NAME" },
	{ "jobname", 0, &type_names, FILTER_AT(names), .env = "NAME" },
	{ "nodelist", 'w', &type_host_names, FILTER_AT(nodes), "HOSTS",
	  "only jobs on these nodes" },
	{ "partition", 'p', &type_names, FILTER_AT(partitions), "NAME",
	  "only jobs in this partition", "PARTITION" },
	{ "qos", 'q', &type_names, FILTER_AT(qos), "NAME",
	  "only jobs with this QOS", "QOS" },
	{ "quiet", 'Q', &type_flag, AT(quiet), NULL,
	  "say nothing of jobs that have ended" },
	{ "reservation", 'R', &type_names, FILTER_AT(reservations), "NAME",
	  "only jobs in this reservation" },
	{ "signal", 's', &type_signal, AT(action.signal), "SIGNAL",
	  "send this signal, and do not cancel" },
	{ "state", 't', &type_states, FILTER_AT(states), "STATE",
	  "only jobs in this state", "STATE" },
	{ "user", 'u', &type_users, FILTER_AT(uids), "USER",
	  "only this user's jobs", "USER" },
	{ "wckey", 0, &type_names, FILTER_AT(wckeys), "NAME",
	  "only jobs with this wckey", "WCKEY" },
	CLUSTER_OPTIONS(AT(report)),
	{ 0 },
};

static bool user_agrees(const struct scancel *s, const struct job *j,
			const char *id)
{
	struct buf question = { 0 };
	char answer[64] = "";

	buf_printf(&question,
		   "%s job_id=%s name=", s->action.signal ? "Signal" : "Cancel",
		   id);
	print_safe(&question, j->spec->name);
	buf_printf(&question, " partition=%s [y/n]? ", job_partition(j));
	do {
		fputs(question.p, stdout);
		fflush(stdout);
	} while (fgets(answer, sizeof answer, stdin) &&
		 !strchr("yYnN", answer[0]));
	buf_free(&question);
	return answer[0] == 'y' || answer[0] == 'Y';
}

/* Names just this job or step, and these tasks: the id of an array's record may
 * also be the array's. */
static struct job_ref *ref_to(const struct job_view *view)
{
	const struct job *j = view->job;
	struct job_ref *ref = NEW(struct job_ref);

	*ref = (struct job_ref){ j->array_id ?: j->id, .has_step = view->step,
				 .step = view->step ? view->step->id : 0 };
	for (uint32_t i = 0; i < j->array_tasks.n; i++)
		u32s_add(&ref->tasks, j->array_tasks.v[i]);
	if (j->array_id && !j->array_tasks.n)
		ranges_append(&ref->tasks, j->array_task);
	return ref;
}

static bool names_whole_job(const struct filter *filter, const struct job *j)
{
	EACH (const struct job_ref, ref, &filter->refs)
		if (!ref->has_step && job_ref_matches(ref, j))
			return true;
	return !filter->refs.n;
}

static void consider(const struct job_view *view, void *arg)
{
	struct scancel *s = arg;
	struct job_ref *ref;
	struct buf id = { 0 };

	if (names_whole_job(&s->action.filter, view->job) ==
	    (view->step != NULL))
		return;
	ref = ref_to(view);
	job_ref_print(&id, ref);
	if (!s->interactive)
		say("%s %s %s", s->action.signal ? "Signalling" : "Terminating",
		    view->step ? "step" : "job", id.p);
	else if (user_agrees(s, view->job, id.p))
		vec_add(&s->agreed, ref);
	buf_free(&id);
}

/* Names each job that is meant, or asks about it. */
static void review(struct scancel *s)
{
	struct job_query query = { s->action.filter, .steps = true };

	query.filter.states = query.filter.states ?: STATES_ACTIVE;
	s->agreed.n = 0;
	query_walk(&s->rpc,
		   &(struct job_walk){ &query, consider, s, .lenient = true });
}

static int report_failures(const struct scancel *s,
			   const struct outcome *outcome)
{
	int status = 0;

	EACH (const struct failure, failure, &outcome->failures) {
		bool unknown = failure->code == E_INVALID_JOB_ID,
		     over = unknown || failure->code == E_ALREADY_DONE;

		/* Scripts cancel jobs that may just have ended, and go on. */
		if (!over || (!s->quiet && (unknown || s->report.verbose)))
			complain("Kill job error on job id %s: %s",
				 failure->job,
				 err_text(failure->code) ?: failure->message);
		if (!over)
			status = 1;
	}
	return status;
}

static int act(struct scancel *s)
{
	struct job_action action = s->action;
	const struct outcome *outcome;
	struct err err;

	if (s->interactive || s->report.verbose)
		review(s);
	if (s->interactive && !s->agreed.n)
		return 0;
	if (s->interactive)
		action.filter.refs = s->agreed;
	outcome = rpc_call(&s->rpc, MSG_ACT_ON_JOBS, &action, &err);
	if (!outcome)
		complain("%s", err.msg);
	return outcome ? report_failures(s, outcome) : 1;
}

/* The same name of a node, partition or reservation means another one on the
 * next member of a federation. */
static void choose_scope(struct scancel *s)
{
	struct filter *f = &s->action.filter;
	struct tour_scope *scope = &s->report.scope;

	scope->refs = &f->refs;
	scope->local = !f->refs.n &&
		       (f->nodes.n || f->partitions.n || f->reservations.n);
	scope->federation = s->interactive && !f->refs.n;
}

int scancel_main(char **args)
{
	struct scancel s = { 0 };
	struct filter *filter = &s.action.filter;
	struct opts opts = { options, &s };
	struct buf criteria = { 0 };
	struct err err;
	int status = 0;

	report_parse(&opts, "SCANCEL_", args,
		     "[OPTION...] [JOB[_TASK][.STEP]...]");
	EACH (const char, operand, &opts.operands)
		must(job_refs_parse(operand, &filter->refs, &err), &err);
	if (s.me) {
		u32s_free(&filter->uids);
		u32s_add(&filter->uids, getuid());
	}
	wire_put(&criteria, filter_schema, filter);
	if (!criteria.len || (opts.operands.n && !filter->refs.n))
		fatal("No job identification provided");
	s.action.action = s.action.signal ? ACT_SIGNAL : ACT_CANCEL;
	s.action.reach = s.full	   ? REACH_ALL
			 : s.batch ? REACH_SCRIPT
				   : REACH_STEPS;
	report_cluster(&s.rpc, &s.report);
	choose_scope(&s);
	TOUR (t, &s.rpc, &s.report.scope)
		status |= act(&s);
	return status;
}
