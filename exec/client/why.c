/* sluice why: says in plain words why a job waits, or what ended it. */
#include <signal.h>
#include <sys/wait.h>

#include "core/os/file.h"
#include "core/text/date.h"
#include "core/text/quantity.h"
#include "core/text/words.h"
#include "exec/applets.h"
#include "exec/client/query.h"
#include "exec/client/tour.h"
#include "exec/command.h"

enum { SHOWN_MOST = 10 };

struct report {
	struct rpc rpc;
	const char *cluster; /* if there are several */
	struct style style;
	struct buf line, out;
	const struct job *job;
	const struct vec *steps; /* of its page */
};

#define TELL(r, ...) buf_printf(&(r)->line, __VA_ARGS__)

static void end_line(struct report *r)
{
	if (!r->line.len)
		return;
	print_safe(&r->out, r->line.p);
	buf_addc(&r->out, '\n');
	buf_cut(&r->line, 0);
}

static void tell_span(struct report *r, int64_t seconds)
{
	print_seconds(&r->line, MAX(seconds, 0), true);
}

static void tell_time(struct report *r, int64_t when, int64_t now)
{
	if (when <= now) {
		TELL(r, "now");
		return;
	}
	TELL(r, "at ");
	print_date(&r->line, when, r->style.time_format, now);
	TELL(r, ", in ");
	tell_span(r, when - now);
}

/* False if it has started meanwhile. */
static bool tell_waiting(struct report *r)
{
	struct err err;
	const struct explanation *why = rpc_call(
		&r->rpc, MSG_WHY, &(struct job_wait){ r->job->id }, &err);

	if (!why && err.code == E_JOB_NOT_PENDING)
		return false;
	if (!why)
		fatal("%s", err.msg);
	TELL(r, " is waiting (%s).", reason_name(r->job->reason));
	end_line(r);
	EACH (const char, line, &why->lines) {
		TELL(r, "%s", line);
		end_line(r);
	}
	if (why->start) {
		TELL(r, "If jobs run to their time limits, it starts ");
		tell_time(r, why->start, why->now);
		TELL(r, ", on %s.", why->nodes);
		end_line(r);
	}
	EACH (const struct advice, advice, &why->advice) {
		TELL(r, "%s, and it starts ", advice->text);
		tell_time(r, advice->start, why->now);
		TELL(r, ":");
		end_line(r);
		TELL(r, "    scontrol update JobId=%u %s", r->job->id,
		     advice->setting);
		end_line(r);
	}
	return true;
}

static void tell_running(struct report *r)
{
	const struct job *j = r->job;

	if (j->state == SUSPENDED && j->preempted_by) {
		TELL(r,
		     " is suspended: job %u preempted it, and it goes on when its CPUs on %s are free.",
		     j->preempted_by, j->node_list);
	} else if (j->state == SUSPENDED) {
		TELL(r,
		     " was suspended by an administrator, and goes on after: scontrol resume %u",
		     j->id);
	} else if (job_is_booting(j)) {
		TELL(r, " has been given %s, and has waited ", j->node_list);
		tell_span(r, job_elapsed(j, r->style.now));
		TELL(r, " for %u of them to power up.", j->hooks_left);
	} else {
		TELL(r, " has been running on %s for ", j->node_list);
		tell_span(r, job_elapsed(j, r->style.now));
		if (j->preempt_end)
			TELL(r, "; job %u has preempted it", j->preempted_by);
		if (job_limit_time(j)) {
			TELL(r, "; its time is up ");
			tell_time(r, job_limit_time(j), r->style.now);
		}
		TELL(r, ".");
	}
}

static void tell_status(struct report *r, uint32_t status)
{
	static const char *const shell_codes[] = {
		[126] = "a file could not be executed",
		[127] = "a command was not found"
	};
	int code = WEXITSTATUS(status);

	if (WIFSIGNALED(status)) {
		TELL(r, "was killed by signal %d (%s)", WTERMSIG(status),
		     strsignal(WTERMSIG(status)));
		return;
	}
	TELL(r, "exited with code %d", code);
	if (code < (int)LEN(shell_codes) && shell_codes[code])
		TELL(r, ", by which a shell says that %s", shell_codes[code]);
	else if (code > 128 && code < 128 + SIGRTMIN)
		TELL(r,
		     ", by which a shell says that a command was killed by signal %d (%s)",
		     code - 128, strsignal(code - 128));
}

static void tell_memory(struct report *r)
{
	uint64_t most = 0;

	EACH (const struct step, step, r->steps)
		if (step->serial == r->job->serial)
			most = MAX(most, step->usage.max_rss);
	TELL(r, "it ran out of memory. It was given ");
	print_kilobytes(&r->line,
			r->job->tres.mem * 1024 / MAX(r->job->tres.nodes, 1),
			0);
	TELL(r, " on each node");
	if (most)
		TELL(r, ", and one task was seen to use %juM",
		     (uintmax_t)DIV_UP(most, 1 << 20));
	TELL(r, "; ask for more with --mem");
}

static void tell_cancelled(struct report *r)
{
	const struct job *j = r->job;

	if (j->has_canceller) {
		TELL(r, "it was cancelled by ");
		value_print(&r->line, value_user(&r->style, j->canceller),
			    &r->style);
	} else if (j->reason == R_DEPENDENCY_NEVER) {
		TELL(r,
		     "it was cancelled, since its dependency %s could never be met",
		     j->spec->dependency);
	} else {
		TELL(r, "it was cancelled");
	}
}

static void tell_cause(struct report *r)
{
	const struct job *j = r->job;

	switch (j->state) {
	case CANCELLED:
		tell_cancelled(r);
		break;
	case TIMEOUT:
		if (j->note) {
			TELL(r, "it was stopped for using up its time");
			break;
		}
		TELL(r, "it reached its time limit of ");
		tell_span(r, j->spec->time_limit * INT64_C(60));
		TELL(r, "; ask for more with --time");
		break;
	case OUT_OF_MEMORY:
		tell_memory(r);
		break;
	case PREEMPTED:
		TELL(r, "it had to give way to job %u", j->preempted_by);
		break;
	case NODE_FAIL:
	case BOOT_FAIL:
		TELL(r,
		     "one of its nodes, %s, failed; that is no fault of the job's",
		     j->node_list);
		break;
	case DEADLINE:
		TELL(r, "it could no longer have finished by its deadline, ");
		print_date(&r->line, j->spec->deadline, r->style.time_format,
			   r->style.now);
		break;
	case REQUEUED:
		TELL(r, "it was put back in the queue");
		break;
	default:
		if (j->reason == R_LAUNCH_FAILED) {
			TELL(r, "it could not be launched");
			break;
		}
		TELL(r, "its %s ",
		     j->spec->kind == JOB_BATCH ? "script" : "command");
		tell_status(r, j->status);
	}
}

/* A script can succeed though a step in it did not. */
static void tell_steps(struct report *r)
{
	uint32_t shown = 0;

	EACH (const struct step, step, r->steps) {
		bool failed =
			step->id != STEP_BATCH &&
			(step->state == FAILED || step->state == OUT_OF_MEMORY);

		if (step->serial != r->job->serial ||
		    !(failed ||
		      (step->note && !str_eq(step->note, r->job->note))) ||
		    shown++ >= SHOWN_MOST)
			continue;
		TELL(r, "Step ");
		step_print_id(&r->line, step->id);
		TELL(r, " (%s) ", step->name);
		if (step->state == OUT_OF_MEMORY)
			TELL(r, "ran out of memory");
		else
			tell_status(r, step->status);
		TELL(r, "%s%s.", step->note ? ": " : "", step->note ?: "");
		end_line(r);
	}
}

static void tell_ended(struct report *r)
{
	const struct job *j = r->job;

	TELL(r, " ended as %s at ", state_name(j->state));
	print_date(&r->line, j->end, r->style.time_format, r->style.now);
	if (j->node_list) {
		TELL(r, ", after ");
		tell_span(r, job_elapsed(j, j->end));
	} else {
		TELL(r, ", without having started");
	}
	TELL(r, ": ");
	tell_cause(r);
	TELL(r, ".");
	end_line(r);
	tell_steps(r);
}

static void tell_notes(struct report *r)
{
	struct strs hints = { 0 };

	if (r->job->restarts)
		TELL(r,
		     "It has been put back in the queue %u time%s; `sacct -D -j %u` lists its runs.",
		     r->job->restarts, r->job->restarts == 1 ? "" : "s",
		     r->job->id);
	end_line(r);
	strs_split(&hints, r->job->note, "\n");
	strs_split(&hints, r->job->spec->hints, "\n");
	EACH (const char, hint, &hints) {
		TELL(r, "Note: %s", hint);
		end_line(r);
	}
	strs_free(&hints);
}

static void tell_job(struct report *r)
{
	if (r->out.len)
		buf_addc(&r->out, '\n');
	TELL(r, "Job ");
	job_print_id(&r->line, r->job);
	TELL(r, " (%s)", r->job->spec->name);
	if (r->cluster)
		TELL(r, " on cluster %s", r->cluster);
	if (job_has_ended(r->job))
		tell_ended(r);
	else if (r->job->state != PENDING)
		tell_running(r);
	else if (!tell_waiting(r))
		TELL(r, " has just stopped waiting.");
	end_line(r);
	tell_notes(r);
}

/* Jobs that have not ended are read from the queue, and the others, with all
 * their steps, from the history. Returns how many there are. */
static uint32_t tell_jobs(struct report *r, enum msg_type source,
			  struct job_query query, uint32_t count)
{
	bool more = true;

	query.steps = source == MSG_HISTORY;
	query.filter.states = source == MSG_HISTORY ? 0 : STATES_ALL;
	for (const struct job_page *page;
	     (page = query_next_page(&r->rpc, source, &query, &more));) {
		r->steps = &page->steps;
		EACH (const struct job, j, &page->jobs) {
			r->job = j;
			if (job_has_ended(j) == (source == MSG_HISTORY) &&
			    count++ < SHOWN_MOST)
				tell_job(r);
		}
	}
	return count;
}

int why_main(char **args)
{
	static const struct opt options[] = { CLUSTERS_OPTION(0), { 0 } };
	struct tour_scope scope = { 0 };
	struct opts o = { options, &scope };
	struct report r = { .style = query_style(FOR_SQUEUE) };
	struct job_query query = { 0 };
	struct err err;
	uint32_t count = 0;

	command_parse(&o, args, "[-M CLUSTER] JOB");
	if (o.operands.n != 1)
		fatal("usage: sluice why JOB");
	must(job_refs_parse(o.operands.v[0], &query.filter.refs, &err), &err);
	if (!query.filter.refs.n)
		fatal("usage: sluice why JOB");
	scope.refs = &query.filter.refs;
	TOUR (t, &r.rpc, &scope) {
		r.cluster = scope.several ? t.cluster : NULL;
		count = tell_jobs(&r, MSG_HISTORY, query,
				  tell_jobs(&r, MSG_LIST_JOBS, query, count));
	}
	if (!count)
		fatal("there is no job %s", o.operands.v[0]);
	if (count > SHOWN_MOST)
		buf_printf(
			&r.out,
			"\nThere are %u more; name a task to see it, as in JOB_3.\n",
			count - SHOWN_MOST);
	output(&r.out);
	return 0;
}
