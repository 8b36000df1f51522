/* sluice wait: returns when jobs have ended, without polling. */
#include <stdio.h>

#include "exec/applets.h"
#include "exec/client/query.h"
#include "exec/command.h"

#define SYNOPSIS "JOB..."

struct tally_of_ends {
	uint32_t jobs, unfinished; /* the id of one that is, or zero */
	int status;
	struct buf lines;
};

static void note_end(const struct job_view *view, void *arg)
{
	struct tally_of_ends *t = arg;
	const struct job *j = view->job;

	t->jobs++;
	if (!job_is_done(j))
		t->unfinished = j->id;
	else if (j->state != COMPLETED)
		t->status = MAX(t->status,
				j->state == FAILED
					? MAX(status_exit_code(j->status), 1)
					: 1);
	job_print_id(&t->lines, j);
	buf_printf(&t->lines, " %s\n", state_name(j->state));
}

/* An array's tasks get their ids as they start, so it looks again after each
 * wait. */
static int await_all(struct rpc *rpc, const char *name)
{
	struct job_query query = { 0 };
	struct err err;

	must(job_refs_parse(name, &query.filter.refs, &err), &err);
	if (query.filter.refs.n != 1)
		fatal("\"%s\" is not a job id such as 7 or 7_3", name);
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
		if (!rpc_call(
			    rpc, MSG_AWAIT_JOB,
			    &(struct job_wait){ t.unfinished, .for_end = true },
			    &err))
			fatal("%s", err.msg);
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
