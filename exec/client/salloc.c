/* salloc: gets an allocation, and runs a command here while it lasts. */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/model/conf.h"
#include "core/os/file.h"
#include "core/os/process.h"
#include "core/text/quantity.h"
#include "exec/applets.h"
#include "exec/client/allocate.h"
#include "exec/command.h"

enum { RETRY_MS = 100, BELL_AFTER_MS = 10000 };

struct session {
	const struct job_opts *o;
	uint32_t job;
	struct rpc rpc; /* the job ends when this connection closes */
	bool revoked;

	pid_t command;
	int terminal; /* the controlling one, or -1 */
	int stop_signal;
	int signals; /* a signalfd */
	sigset_t blocked_before;
};

/* On a terminal the command stays in our process group, so that Ctrl-C and
 * Ctrl-Z work. Elsewhere it gets its own, so that its children can be stopped.
 */
static void signal_command(const struct session *s, int signal)
{
	kill(s->terminal < 0 ? -s->command : s->command, signal);
}

static void start_command(struct session *s, char **argv,
			  const struct strs *vars)
{
	static const int heeded[] = { SIGCHLD, SIGHUP,	SIGINT,	 SIGQUIT,
				      SIGTERM, SIGUSR1, SIGUSR2, SIGTTOU };
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < LEN(heeded); i++)
		sigaddset(&set, heeded[i]);
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &set, &s->blocked_before);
	s->signals = signalfd(-1, &set, SFD_CLOEXEC);
	s->command = s->signals < 0 ? -1 : fork();
	if (s->command < 0)
		fatal("cannot start %s: %m", argv[0]);
	if (s->terminal < 0)
		setpgid(s->command, s->command);
	if (s->command)
		return;
	prctl(PR_SET_PDEATHSIG, s->stop_signal);
	sigprocmask(SIG_SETMASK, &s->blocked_before, NULL);
	EACH (char, var, vars)
		putenv(var);
	if (chdir(s->o->spec.work_dir) < 0)
		fatal("cannot change to %s: %m", s->o->spec.work_dir);
	execvp(argv[0], argv);
	fatal("Unable to exec command \"%s\": %m", argv[0]);
}

static void lose_job(struct session *s, enum job_state state)
{
	s->revoked = true;
	rpc_close(&s->rpc);
	if (state == TIMEOUT)
		say("Job %u has exceeded its time limit and its allocation has been revoked.",
		    s->job);
	else
		say("Job allocation %u has been revoked.", s->job);
	signal_command(s, s->stop_signal);
	signal_command(s, SIGCONT);
}

/* Asks to hear of the job's end, without waiting for the answer. */
static void await_end(struct session *s)
{
	struct buf framed = { 0 };

	frame_put_message(&framed, MSG_AWAIT_JOB, 0,
			  &(struct job_wait){ s->job, .for_end = true });
	frame_write(s->rpc.fd, &framed);
	buf_free(&framed);
}

/* After a restart, the controller keeps the job only if its owner comes back.
 */
static void take_back(struct session *s)
{
	struct err err;
	struct job_news *news =
		rpc_call(&s->rpc, MSG_AWAIT_JOB,
			 &(struct job_wait){ s->job, .own = true }, &err);

	if (news || err.code != E_COMMUNICATIONS_CONNECTION_ERROR)
		await_end(s);
	wire_free(job_news_schema, news);
}

static void hear_controller(struct session *s)
{
	struct job_news news = { 0 };
	struct frame f;
	struct err err;

	if (frame_read(s->rpc.fd, &s->rpc.in, &f) <= 0) {
		rpc_close(&s->rpc);
		return;
	}
	if (f.type == MSG_REPLY)
		wire_get(job_news_schema, &news, f.data, f.len, &err);
	lose_job(s, news.state);
}

/* What the terminal sends has reached the command already. */
static void pass_signal_on(const struct session *s)
{
	struct signalfd_siginfo info;

	if (read(s->signals, &info, sizeof info) == sizeof info &&
	    info.ssi_signo != SIGCHLD &&
	    (info.ssi_code != SI_KERNEL || info.ssi_signo == SIGHUP))
		signal_command(s, (int)info.ssi_signo);
}

/* Returns the command's wait status. */
static int supervise(struct session *s)
{
	int status;

	s->rpc.hasty = true;
	await_end(s);
	while (waitpid(s->command, &status, WNOHANG) == 0) {
		struct pollfd fds[] = { { s->signals, POLLIN },
					{ s->rpc.fd ?: -1, POLLIN } };
		bool cut_off = !s->rpc.fd && !s->revoked;

		poll(fds, LEN(fds), cut_off ? RETRY_MS : -1);
		if (fds[0].revents)
			pass_signal_on(s);
		else if (fds[1].revents)
			hear_controller(s);
		else if (cut_off)
			take_back(s);
	}
	return status;
}

static int run_command(struct session *s, char **argv, const struct strs *vars)
{
	uint32_t chosen = s->o->step.kill_command;
	bool foreground;
	int status;

	s->terminal = open("/dev/tty", O_RDWR | O_CLOEXEC);
	s->stop_signal = chosen && chosen != INFINITE ? (int)chosen
			 : isatty(STDIN_FILENO)	      ? SIGHUP
						      : SIGTERM;
	foreground = tcgetpgrp(s->terminal) == getpgrp();
	start_command(s, argv, vars);
	status = supervise(s);
	/* A shell that was killed has not given the terminal back. */
	if (foreground && kill(-tcgetpgrp(s->terminal), 0) < 0)
		tcsetpgrp(s->terminal, getpgrp());
	sigprocmask(SIG_SETMASK, &s->blocked_before, NULL);
	return status;
}

static void release(const struct session *s, int status)
{
	struct rpc rpc = { 0 };
	struct err err;

	if (s->revoked)
		return;
	if (!s->o->quiet)
		say("Relinquishing job allocation %u", s->job);
	if (!rpc_call(&rpc, MSG_RELEASE,
		      &(struct job_release){ s->job, status }, &err))
		complain("%s", err.msg);
}

/* The user's shell: here, or on a node if the site wants that. */
static void default_command(struct rpc *rpc, struct strs *command)
{
	struct err err;
	const struct cluster_info *info =
		rpc_call(rpc, MSG_PING, &(struct empty){ 0 }, &err);
	struct conf conf;

	if (!info)
		fatal("%s", err.msg);
	conf_init_from(&conf, &info->settings);
	setenv("SHELL", "/bin/sh", false);
	if (conf.use_interactive_step)
		strs_extend(
			command,
			(char *[]){ "/bin/sh", "-c",
				    xasprintf("exec \"$0\" srun %s",
					      conf.interactive_options ?: ""),
				    process_self(), NULL });
	else
		strs_add(command, getenv("SHELL"));
}

int salloc_main(char **args)
{
	struct vec components = { 0 };
	struct strs command = components_parse(
		&components, SALLOC, args,
		"[OPTION...] [: OPTION...] [COMMAND [ARGUMENT...]]");
	struct session s = { components.v[0] };
	int64_t asked = clock_ms();
	const struct strs *vars;
	struct u32s ids = { 0 };
	int status;

	components_complete(&components, command.n ? path_base(command.v[0])
					 : s.o->spec.no_shell ? "no-shell"
							      : "interactive");
	if (!command.n)
		default_command(&s.rpc, &command);
	vars = allocate(&s.rpc, &components, &ids, true);
	s.job = ids.v[0];
	if (!s.o->quiet)
		say("Granted job allocation %u", s.job);
	if (isatty(STDOUT_FILENO) &&
	    (s.o->step.bell ? s.o->step.bell == YES
			    : clock_ms() - asked > BELL_AFTER_MS))
		write_all(STDOUT_FILENO, "\a", 1);
	if (s.o->spec.no_shell)
		return 0;
	status = run_command(&s, command.v, vars);
	release(&s, status);
	return status_exit_code(status);
}
