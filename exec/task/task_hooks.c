/* TaskProlog and TaskEpilog, and srun's own. They run as the user, within the
 * task's confinement, and with its environment.
 */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "core/model/vars.h"
#include "core/os/process.h"
#include "core/os/program.h"
#include "exec/task/features.h"
#include "exec/task/shepherd.h"

static int run(const struct shepherd *s, const char *path, bool prolog,
	       struct buf *output, struct err *err)
{
	struct strs env = { 0 };
	struct program_call p = { (char *[]){ (char *)path, NULL },
				  .seconds = hook_time_limit(
					  &s->node->conf.hooks, prolog) };
	int rc;

	strs_extend(&env, s->env.v);
	env_set(&env, "SLURM_SCRIPT_CONTEXT", "%s_task",
		prolog ? "prolog" : "epilog");
	p.env = env.v;
	rc = program_run(&p, err);
	strs_free(&env);
	*output = p.output;
	return rc;
}

static const char *operand(const char *line, const char *verb)
{
	const char *rest = str_after(line + strspn(line, " \t"), verb);

	return rest && *rest == ' ' ? rest + strspn(rest, " ") : NULL;
}

/* export NAME=VALUE, unset NAME and print TEXT; other lines mean nothing. */
static void obey(struct strs *env, const char *line)
{
	const char *text;

	if ((text = operand(line, "export")) && strchr(text, '=') &&
	    *text != '=')
		env_put(env, text);
	else if ((text = operand(line, "unset")))
		env_unset(env, text);
	else if ((text = operand(line, "print")))
		dprintf(STDOUT_FILENO, "%s\n", text);
}

static int run_prolog(struct shepherd *s, const char *path, const char *what,
		      struct err *err)
{
	struct strs lines = { 0 };
	struct buf output = { 0 };
	int rc = path ? run(s, path, true, &output, err) : 0;

	strs_split(&lines, output.p, "\n");
	EACH (const char, line, &lines)
		obey(&s->env, line);
	strs_free(&lines);
	buf_free(&output);
	return rc < 0 ? err_wrap(err, "%s failed", what) : 0;
}

static int exec_task(struct task *task, struct err *err)
{
	struct shepherd *s = task->shepherd;
	const struct step_spec *how = s->launch->how;

	if (how && how->copy)
		return 0;
	if (run_prolog(s, s->node->conf.hooks.task_prolog, "TaskProlog", err) <
	    0)
		return -1;
	return run_prolog(s, how ? how->task_prolog : NULL, "--task-prolog",
			  err);
}

static _Noreturn void run_epilogs(struct task *task, const char *users,
				  const char *sites)
{
	struct shepherd *s = task->shepherd;
	const struct launch *l = s->launch;
	struct strs vars = { 0 };
	struct buf output;
	struct err err;

	shepherd_yield_signals();
	if (features_enter_task(task, &err) < 0 ||
	    identity_become(&s->user, l->gid, &err) < 0)
		_exit(1);
	close_from(CHILD_FD);
	if (chdir(l->spec->work_dir) < 0 && chdir("/") < 0)
		_exit(1);
	task_vars(&vars, l, task - s->tasks);
	EACH (const char, var, &vars)
		env_put(&s->env, var);
	env_set(&s->env, "SLURM_TASK_PID", "%d", task->first_pid);
	if (users)
		run(s, users, false, &output, &err);
	if (sites)
		run(s, sites, false, &output, &err);
	_exit(0);
}

/* The step goes on until its epilogs have ended, as if they were tasks. */
static void task_ended(struct task *task, uint32_t status UNUSED)
{
	struct shepherd *s = task->shepherd;
	const struct step_spec *how = s->launch->how;
	const char *users = how ? how->task_epilog : NULL,
		   *sites = s->node->conf.hooks.task_epilog;
	sigset_t all, before;

	if ((!users && !sites) || (how && how->copy))
		return;
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &before);
	task->epilog = fork();
	if (task->epilog == 0)
		run_epilogs(task, users, sites);
	sigprocmask(SIG_SETMASK, &before, NULL);
	if (task->epilog < 0)
		io_tell(s, "cannot start the epilog of task %u: %m",
			task->rank);
	else
		s->running++;
}

const struct feature task_hooks_feature = { .exec_task = exec_task,
					    .task_ended = task_ended };
