/* Starting tasks. Everything under a user's path is opened as that user. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/model/vars.h"
#include "core/os/file.h"
#include "core/os/process.h"
#include "exec/home.h"
#include "exec/task/cgroup.h"
#include "exec/task/claim.h"
#include "exec/task/features.h"
#include "exec/task/shepherd.h"
#include "net/socket.h"

#define DEFAULT_PATH "/usr/local/bin:/usr/bin:/bin"

static void put_all(struct strs *env, struct strs *vars)
{
	EACH (const char, var, vars)
		env_put(env, var);
	strs_free(vars);
}

/* The job's own commands must reach this cluster, wherever it was submitted. */
static void point_at_cluster(struct strs *env, const char *home)
{
	const char *path = env_get(env, "PATH") ?: DEFAULT_PATH;
	char *bin = path_in(home, HOME_BIN);

	env_set(env, "SLUICE_DIR", "%s", home);
	if (!strstr(path, bin))
		env_set(env, "PATH", "%s:%s", path, bin);
	free(bin);
}

static void build_env(struct shepherd *s)
{
	struct strs vars = { 0 };

	env_unpack(&s->env, &s->launch->env);
	strs_extend(&vars, s->launch->vars.v);
	node_vars(&vars, s->launch);
	put_all(&s->env, &vars);
	point_at_cluster(&s->env, s->node->home);
}

char *task_file_name(const struct shepherd *s, const char *pattern,
		     uint32_t rank)
{
	const struct launch *l = s->launch;
	const char *array_job = env_get(&l->vars, "SLURM_ARRAY_JOB_ID"),
		   *array_task = env_get(&l->vars, "SLURM_ARRAY_TASK_ID");
	struct naming naming = {
		.job = l->run.job,
		.restarts = l->run.restarts,
		.step = l->run.step,
		.node_index = l->node,
		.rank = rank,
		.in_array = array_job && array_task,
		.array_job = strtoul(array_job ?: "", NULL, 10),
		.array_task = strtoul(array_task ?: "", NULL, 10),
		.name = env_get(&l->vars, "SLURM_JOB_NAME"),
		.user = l->user,
		.node = s->node->node,
	};
	char *name = pattern_expand(
		pattern ?: output_pattern(l->spec, naming.in_array), &naming);
	char *path = path_in(l->spec->work_dir, name);

	free(name);
	return path;
}

static int open_output(const char *path, const struct spec *spec,
		       struct err *err)
{
	return file_open_output(
		path, spec->open_mode == OPEN_APPEND ? 0 : O_TRUNC, err);
}

/* In the script's process, so nothing needs to be freed or closed. */
static int open_script_files(const struct shepherd *s, int ends[3],
			     struct err *err)
{
	const struct spec *spec = s->launch->spec;
	char *out = task_file_name(s, spec->std_out, 0),
	     *errors =
		     spec->std_err ? task_file_name(s, spec->std_err, 0) : out;
	char *in = task_file_name(s, spec->std_in ?: "/dev/null", 0);

	ends[1] = open_output(out, spec, err);
	ends[2] = ends[1] < 0 || str_eq(out, errors)
			  ? ends[1]
			  : open_output(errors, spec, err);
	if (ends[2] < 0)
		return -1;
	dup2(ends[2], STDERR_FILENO);
	unix_send(s->reports[1], "", 1, &ends[2], 1);
	ends[0] = open(in, O_RDONLY | O_NOCTTY);
	return ends[0] < 0
		       ? err_set(err, "cannot open the input file %s: %m", in)
		       : 0;
}

static int prepare(struct shepherd *s, int ends[3], struct err *err)
{
	const struct launch *l = s->launch;

	shepherd_yield_signals();
	if (l->how && l->how->terminal && isatty(ends[0]))
		pty_take_control(ends[0]);
	else
		setpgid(0, 0);
	umask(l->spec->umask);
	if (identity_become(&s->user, l->gid, err) < 0)
		return -1;
	prctl(PR_SET_PDEATHSIG, SIGKILL); /* a change of user clears it */
	if (!l->how && open_script_files(s, ends, err) < 0)
		return -1;
	for (int fd = 0; fd < 3; fd++)
		dup2(ends[fd], fd);
	if (chdir(l->spec->work_dir) < 0)
		return err_set(err,
			       "cannot change to the working directory %s: %m",
			       l->spec->work_dir);
	setrlimit(RLIMIT_NOFILE, &s->files);
	return 0;
}

/* Looks on PATH, and then in the working directory. Returns errno. */
static int execute(const char *program, char **argv)
{
	int failure;

	execvp(program, argv);
	failure = errno;
	if (!strchr(program, '/') && access(program, F_OK) == 0) {
		execv(program, argv);
		failure = errno;
	}
	return failure;
}

static _Noreturn void give_up(const struct shepherd *s, const struct err *err)
{
	dprintf(STDERR_FILENO, "slurmstepd: error: %s\n", err->msg);
	unix_send(s->reports[1], err->msg, strlen(err->msg), NULL, 0);
	_exit(1);
}

/* With --multi-prog, srun's arguments follow those in the file. */
static struct strs *listed_command(const struct step_spec *how, uint32_t rank,
				   const struct strs *given)
{
	struct strs *argv = NEW(struct strs);

	programs_command(&how->programs, rank - how->first_rank, argv);
	strs_extend(argv, given->v + 1);
	return argv;
}

static _Noreturn void run_task(struct shepherd *s, uint32_t local_id,
			       int ends[3], char *script)
{
	struct task *task = &s->tasks[local_id];
	const struct step_spec *how = s->launch->how;
	struct strs vars = { 0 }, *argv = &s->launch->spec->argv;
	struct err err;
	int failure;

	if (features_enter_task(task, &err) < 0 || prepare(s, ends, &err) < 0)
		give_up(s, &err);
	task_vars(&vars, s->launch, local_id);
	put_all(&s->env, &vars);
	env_set(&s->env, "SLURM_TASK_PID", "%d", getpid());
	if (features_exec_task(task, &err) < 0)
		give_up(s, &err);
	environ = s->env.v;
	if (how && how->programs.n)
		argv = listed_command(how, task->rank, argv);
	if (!argv->n)
		strs_add(argv, "");
	if (script)
		argv->v[0] = script;
	close_from(task->keeps_child_fd ? CHILD_FD + 1 : CHILD_FD);
	if (how && how->copy)
		copy_receive(s);
	failure = execute(argv->v[0], argv->v);
	dprintf(STDERR_FILENO, "slurmstepd: error: execve(): %s: %s\n",
		argv->v[0], strerror(failure));
	_exit(failure);
}

static int start_task(struct shepherd *s, uint32_t local_id, char *script,
		      struct err *err)
{
	struct task *task = &s->tasks[local_id];
	int ends[3] = { -1, -1, -1 };
	sigset_t all, before;
	pid_t pid = -1;

	*task = (struct task){ .shepherd = s,
			       .rank = s->launch->share->ranks.v[local_id] };
	if (features_before_task(task, err) == 0 &&
	    (script || io_open(task, ends, err) == 0)) {
		/* A signal for the task must not run our handlers in it. */
		sigfillset(&all);
		sigprocmask(SIG_SETMASK, &all, &before);
		pid = cgroup_fork();
		if (pid == 0)
			run_task(s, local_id, ends, script);
		if (pid < 0)
			err_set(err, "cannot start task %u: %m", task->rank);
		sigprocmask(SIG_SETMASK, &before, NULL);
	}
	for (int fd = 0; fd < 3; fd++)
		if (ends[fd] >= 0)
			close(ends[fd]);
	if (pid < 0)
		return -1;
	task->pid = pid;
	s->running++;
	return 0;
}

int tasks_start(struct shepherd *s, struct err *err)
{
	const struct launch *l = s->launch;
	char *script =
		l->how ? NULL
		       : claim_path(s->node->spool, &l->run, CLAIM_SCRIPT);
	int rc = script ? claim_give(l, &l->script, O_EXCL, 0700, script, err)
			: 0;

	if (rc == 0 &&
	    socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK,
		       0, s->reports) < 0)
		rc = err_set(err, "cannot start the tasks: %m");
	build_env(s);
	s->ntasks = l->share->ranks.n;
	s->tasks = xcalloc(s->ntasks, sizeof *s->tasks);
	if (rc == 0)
		rc = features_begin(s, err);
	for (uint32_t i = 0; rc == 0 && i < s->ntasks; i++)
		rc = start_task(s, i, script, err);
	if (rc == 0)
		features_started(s);
	if (rc == 0 && l->how)
		io_begin(s);
	free(script);
	return rc;
}

void tasks_read_reports(struct shepherd *s)
{
	char note[sizeof((struct err *)0)->msg];
	int fds[PASSED_FDS_MAX];
	ssize_t n;

	while ((n = unix_receive(s->reports[0], note, sizeof note, fds,
				 MSG_DONTWAIT)) > 0) {
		if (fds[0] >= 0) {
			s->script_errors = fds[0];
		} else if (!s->result.note) {
			s->result.note = xasprintf("%s: %.*s", s->node->node,
						   (int)n, note);
			s->result.state = FAILED;
		}
	}
}

void tasks_free(struct shepherd *s)
{
	const int fds[] = { s->reports[0], s->reports[1], s->script_errors };

	for (size_t i = 0; i < LEN(fds); i++)
		if (fds[i] >= 0)
			close(fds[i]);
	strs_free(&s->env);
	free(s->tasks);
}
