/* sluice wait: returns when jobs have ended, without polling. */
#include <stdio.h>

#include "exec/applets.h"
#include "exec/client/follow.h"
#include "exec/client/query.h"
#include "exec/client/tour.h"
#include "exec/command.h"

#define SYNOPSIS "JOB..."

struct tally_of_ends {
	uint32_t jobs;
	int64_t unfinished; /* tasks */
	int status;
	struct buf lines;
};

static void note_end(const struct job_view *view, void *arg)
{
	struct tally_of_ends *t = arg;
	const struct job *j = view->job;

	t->jobs++;
	if (!job_is_done(j))
		t->unfinished += job_task_count(j);
	else if (j->state != COMPLETED)
		t->status = MAX(t->status,
				j->state == FAILED
					? MAX(status_exit_code(j->status), 1)
					: 1);
	job_print_id(&t->lines, j);
	buf_printf(&t->lines, " %s\n", state_name(j->state));
}

/* Returns when so many tasks may have ended. */
static void await_ends(struct rpc *rpc, struct event_query *events,
		       int64_t tasks)
{
	while (tasks > 0) {
		struct event_page *page = follow_events(rpc, events);

		EACH (const struct cluster_event, e, &page->events)
			tasks -= e->done ? e->tasks : 0;
		if (page->missed)
			tasks = 0;
		wire_free(event_page_schema, page);
	}
}

/* Events are followed from before the first look, so none falls between. One
 * that a look has seen already only brings the next look forward. */
static int await_all(struct rpc *rpc, const char *name)
{
	struct event_query events = { 0 };
	struct job_query query = { 0 };
	struct err err;

	must(job_refs_parse(name, &events.jobs, &err), &err);
	if (events.jobs.n != 1)
		fatal("\"%s\" is not a job id such as 7 or 7_3", name);
	tour_settle(rpc, &(struct tour_scope){ .refs = &events.jobs });
	query.filter.refs = events.jobs;
	wire_free(event_page_schema, follow_events(rpc, &events));
	for (;;) {
		struct tally_of_ends t = { 0 };

		query_walk(rpc, &(struct job_walk){ &query, note_end, &t,
						    .history = true,
						    .no_steps = true });
		if (!t.jobs)
			fatal("there is no job %s", name);
		if (!t.unfinished) {
			output(&t.lines);
			return t.status;
		}
		buf_free(&t.lines);
		await_ends(rpc, &events, t.unfinished);
	}
}

int wait_main(char **args)
{
	struct opts o = { (const struct opt[]){ { 0 } } };
	struct rpc rpc = { .patient = true };
	int worst = 0;

	command_parse(&o, args, SYNOPSIS);
	if (!o.operands.n)
		fatal("usage: sluice wait " SYNOPSIS);
	EACH (const char, name, &o.operands) {
		int status = await_all(&rpc, name);

		worst = MAX(worst, status);
	}
	return worst;
}
