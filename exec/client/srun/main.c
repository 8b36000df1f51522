/* srun: runs a step, in the job that it is part of or in one of its own. */
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/model/conf.h"
#include "core/model/vars.h"
#include "core/os/file.h"
#include "core/os/process.h"
#include "core/os/user.h"
#include "exec/applets.h"
#include "exec/client/allocate.h"
#include "exec/client/broadcast.h"
#include "exec/client/srun/request.h"
#include "exec/client/srun/watch.h"
#include "exec/command.h"

static void allocate_for(struct rpc *rpc, const struct vec *components)
{
	struct vec options = { 0 };
	struct u32s ids = { 0 };

	EACH (struct component, c, components)
		vec_add(&options, &c->o);
	assert(options.v);
	allocate(rpc, &options, &ids, false);
	for (uint32_t i = 0; i < ids.n; i++) {
		struct job_opts *o = options.v[i];

		o->jobid = ids.v[i];
		o->how.ends_job = true;
		o->spec.exclusive = EXCLUSIVE_NO; /* that was for the job */
	}
}

static struct step_request request_of(struct component *c)
{
	return (struct step_request){ c->o.jobid, random_u64(), &c->o.spec,
				      &c->o.how, c->env };
}

static char *failure_text(const struct component *c)
{
	return xasprintf("Unable to create step for job %u", c->o.jobid);
}

/* Ranks run on from one component to the next, so all are sized first. */
static void number_ranks(struct rpc *rpc, const struct vec *components)
{
	const struct component *first = components->v[0];
	uint32_t ntasks = 0;
	struct err err;

	EACH (struct component, c, components) {
		struct step_request request = request_of(c);
		const struct step *plan;

		/* They all lead to the same place, and may share a job. */
		c->o.spec.std_in = first->o.spec.std_in;
		c->o.spec.std_out = c->o.spec.std_out ?: first->o.spec.std_out;
		c->o.spec.std_err = c->o.spec.std_err ?: first->o.spec.std_err;
		c->o.spec.tuning.mpi = first->o.spec.tuning.mpi;
		c->o.how.label |= first->o.how.label;
		c->o.how.terminal = first->o.how.terminal;
		c->o.how.exact |=
			!getenv("SLURM_HET_SIZE") && !c->o.how.ends_job;
		request.only_size = true;
		plan = rpc_call(rpc, MSG_CREATE_STEP, &request, &err);
		if (!plan)
			submit_refused(rpc, &err, failure_text(c));
		c->o.how.first_rank = ntasks;
		ntasks += plan->ntasks;
	}
	EACH (struct component, c, components)
		c->o.how.all_tasks = ntasks;
}

/* --prolog and --epilog: run here, with the step's command as arguments. They
 * stay in srun's process group, to share its terminal. Zero seconds is no
 * limit. */
static void run_script(const char *script, const char *context,
		       uint32_t seconds, const struct job_opts *o)
{
	struct strs argv = { 0 };
	pid_t pid;

	if (!script || str_ieq(script, "none"))
		return;
	strs_add(&argv, script);
	strs_extend(&argv, o->spec.argv.v);
	pid = fork();
	if (pid == 0) {
		setenv("SLURM_JOB_ID", xasprintf("%u", o->jobid), true);
		setenv("SLURM_SCRIPT_CONTEXT", context, true);
		execvp(script, argv.v);
		fatal("cannot run %s: %m", script);
	}
	if (pid > 0 && seconds && seconds <= INT_MAX / 1000 &&
	    !process_await_exit(pid, (int)seconds * 1000)) {
		kill(pid, SIGKILL);
		complain("%s was killed after its limit of %u seconds", script,
			 seconds);
	} else if (pid < 0 || waitpid(pid, NULL, 0) < 0) {
		complain("cannot run %s: %m", script);
	}
}

/* Takes SrunProlog and SrunEpilog for the options that were not given. */
static void adopt_site_scripts(struct rpc *rpc, struct job_opts *o)
{
	struct err err;
	const struct cluster_info *info = rpc_call(rpc, MSG_PING, NULL, &err);
	struct conf conf;

	if (!info)
		fatal("%s", err.msg);
	conf_init_from(&conf, &info->settings);
	if (!o->step.epilog) {
		o->step.epilog = conf.hooks.srun_epilog;
		o->step.epilog_seconds = hook_time_limit(&conf.hooks, false);
	}
	if (!o->step.prolog)
		run_script(conf.hooks.srun_prolog, "prolog_srun",
			   hook_time_limit(&conf.hooks, true), o);
}

static const struct step *create_step(struct rpc *rpc, struct component *c,
				      bool first)
{
	struct step_request request = request_of(c);
	const struct step *step;
	struct err err;

	rpc->patient = request.no_wait = true;
	request.asks_for_hooks = first;
	step = rpc_call(rpc, MSG_CREATE_STEP, &request, &err);
	request.asks_for_hooks = false;
	if (!step && err.code == E_SRUN_HOOKS) {
		adopt_site_scripts(rpc, &c->o);
		step = rpc_call(rpc, MSG_CREATE_STEP, &request, &err);
	}
	if (!step && err.code == E_NODES_BUSY) {
		if (!c->o.quiet)
			say("Job %u step creation temporarily disabled, retrying (%s)",
			    request.job, err_text(err.code));
		request.no_wait = false;
		wait_begin(c->o.step.immediate, failure_text(c));
		step = rpc_call(rpc, MSG_CREATE_STEP, &request, &err);
		wait_end();
		if (step && !c->o.quiet)
			say("Step created for StepId=%u.%u", request.job,
			    step->id);
	}
	if (!step)
		submit_refused(rpc, &err, failure_text(c));
	return step;
}

static char *file_name(const char *pattern, const struct spec *spec,
		       const struct step *step)
{
	const char *array_job = getenv("SLURM_ARRAY_JOB_ID"),
		   *array_task = getenv("SLURM_ARRAY_TASK_ID");
	struct naming naming = {
		.job = step->job_id,
		.restarts = step->restarts,
		.step = step->id,
		.in_array = array_job && array_task,
		.array_job = strtoul(array_job ?: "", NULL, 10),
		.array_task = strtoul(array_task ?: "", NULL, 10),
		.name = (step->how->ends_job ? NULL : getenv("SLURM_JOB_NAME"))
				?: spec->name,
		.user = user_name(getuid()),
	};

	return path_in(spec->work_dir, pattern_expand(pattern, &naming));
}

static void open_files(struct watch *w, const struct job_opts *o,
		       const struct step *step)
{
	int flags =
		O_CLOEXEC | (o->spec.open_mode == OPEN_APPEND ? 0 : O_TRUNC);
	struct err err;

	for (int fd = 0; fd < 3; fd++) {
		const char *path;

		w->routes[fd] = route_of(&o->spec, &o->how, fd, w->ntasks);
		if (w->routes[fd].kind != ROUTE_SRUN_FILE)
			continue;
		path = file_name(w->routes[fd].pattern, &o->spec, step);
		if (fd != STDIN_FILENO)
			must(w->fds[fd] = file_open_output(path, flags, &err),
			     &err);
		else if ((w->fds[fd] = open(path, O_RDONLY | O_CLOEXEC)) < 0)
			fatal("cannot open the input file %s: %m", path);
	}
}

/* Steps are created on a connection each, so that each hears of its own end. */
static int run(struct rpc *rpc, const struct vec *components)
{
	const struct job_opts *o = &((struct component *)components->v[0])->o;
	struct watch w = {
		.fds = { STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO },
		.interrupt = o->step.quit_on_interrupt ? INTERRUPT_ABORTS
			     : o->step.disable_status  ? INTERRUPT_PASSES_ON
						       : INTERRUPT_REPORTS,
		.terminal = o->how.terminal,
	};

	EACH (struct component, c, components) {
		const struct step *step = create_step(rpc, c, !w.parts.n);

		watch_add(&w, rpc, step);
		*rpc = (struct rpc){ 0 };
	}
	assert(w.parts.v);
	open_files(&w, o, ((struct part *)w.parts.v[0])->step);
	w.style = (struct line_style){ o->how.label && !w.terminal
					       ? label_width(w.ntasks)
					       : 0,
				       o->how.unbuffered };
	return watch_run(&w);
}

int srun_main(char **args)
{
	struct vec components = { 0 };
	const struct job_opts *o;
	struct rpc rpc = { 0 };
	int status;

	request_read(&components, args);
	o = &((struct component *)components.v[0])->o;
	if (!o->jobid || o->test_only)
		allocate_for(&rpc, &components);
	if (components.n > 1)
		number_ranks(&rpc, &components);
	EACH (struct component, c, &components)
		if (c->o.step.bcast)
			broadcast_program(&c->o);
	run_script(o->step.prolog, "prolog_srun", 0, o);
	status = run(&rpc, &components);
	run_script(o->step.epilog, "epilog_srun", o->step.epilog_seconds, o);
	return status;
}
