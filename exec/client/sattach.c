/* sattach: joins the streams of a running step. */
#include <unistd.h>

#include "core/text/quantity.h"
#include "exec/applets.h"
#include "exec/client/srun/watch.h"
#include "exec/client/submit.h"
#include "exec/command.h"

struct options {
	uint32_t only[3]; /* the rank plus one, for each stream */
	uint32_t verbose;
	bool label, layout, pty, quiet;
};

#define AT(member) offsetof(struct options, member)

static const struct opt options[] = {
	{ "error-filter", 0, &type_position, AT(only[2]), "RANK",
	  "show only this task's standard error" },
	{ "input-filter", 0, &type_position, AT(only[0]), "RANK",
	  "send input only to this task" },
	{ "label", 'l', &type_flag, AT(label), NULL,
	  "put the task's rank before each line" },
	{ "layout", 0, &type_flag, AT(layout), NULL,
	  "show which tasks run where, and do not attach" },
	{ "output-filter", 0, &type_position, AT(only[1]), "RANK",
	  "show only this task's standard output" },
	{ "pty", 0, &type_flag, AT(pty), NULL,
	  "join the terminal of a step that was started with --pty" },
	{ "quiet", 'Q', &type_flag, AT(quiet), NULL,
	  "do not report tasks that fail" },
	{ "verbose", 'v', &type_tally, AT(verbose), NULL,
	  "say what is attached to" },
	{ 0 },
};

static void show_layout(const struct step *step)
{
	struct buf out = { 0 };

	buf_printf(&out, "Job step layout:\n\t%u tasks, %u nodes (%s)\n\n",
		   step->ntasks, step->shares.n, step->node_list);
	for (uint32_t i = 0; i < step->shares.n; i++) {
		const struct share *share = step->shares.v[i];

		buf_printf(&out, "\tNode %u (%s), %u task(s):", i, share->name,
			   share->ntasks);
		for (uint32_t task = 0; task < share->ranks.n; task++)
			buf_printf(&out, " %u", share->ranks.v[task]);
		buf_addc(&out, '\n');
	}
	output(&out);
}

static struct step_view read_step(const struct strs *operands)
{
	const char *p = operands->n == 1 ? operands->v[0] : "";
	uint64_t job, step;

	if (!scan_number(&p, UINT32_MAX, &job) || *p++ != '.' ||
	    !scan_number(&p, UINT32_MAX, &step) || *p)
		fatal("name one step, as JOB.STEP");
	return (struct step_view){ job, step };
}

static int follow(const struct rpc *rpc, const struct step *step,
		  const struct options *o)
{
	struct watch w = { .fds = { STDIN_FILENO, STDOUT_FILENO,
				    STDERR_FILENO },
			   .interrupt = INTERRUPT_ABORTS,
			   .terminal = o->pty,
			   .viewer = true,
			   .quiet = o->quiet };

	if (o->pty && !step->how->terminal)
		fatal("that step was not started with --pty");
	watch_add(&w, rpc, step);
	for (int fd = 0; fd < 3; fd++) {
		if (o->only[fd] > w.ntasks)
			fatal("the step has no task %u", o->only[fd] - 1);
		if (o->only[fd])
			w.routes[fd] =
				(struct route){ ROUTE_RANK, o->only[fd] - 1 };
	}
	w.style.label_width = o->label ? label_width(w.ntasks) : 0;
	if (o->verbose)
		say("attached to %u tasks on %s", step->ntasks,
		    step->node_list);
	return watch_run(&w);
}

int sattach_main(char **args)
{
	struct options o = { 0 };
	struct opts opts = { options, &o };
	const struct step *step;
	struct rpc rpc = { 0 };
	struct step_view view;
	struct err err;

	command_parse(&opts, args, "[OPTION...] JOB.STEP");
	view = read_step(&opts.operands);
	view.only_layout = o.layout;
	step = rpc_call(&rpc, MSG_VIEW_STEP, &view, &err);
	if (!step)
		submit_refused(&rpc, &err, "Could not get job step info");
	if (!o.layout)
		return follow(&rpc, step, &o);
	show_layout(step);
	return 0;
}
