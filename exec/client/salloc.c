/* salloc: gets an allocation, and runs a command here while it lasts. */
#include <errno.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/os/file.h"
#include "exec/applets.h"
#include "exec/client/submit.h"
#include "exec/command.h"

static int run_command(char **argv, const struct strs *vars)
{
	int status;
	pid_t pid = fork();

	if (pid < 0)
		fatal("cannot start %s: %m", argv[0]);
	if (pid == 0) {
		EACH (char, var, vars)
			putenv(var);
		execvp(argv[0], argv);
		fatal("Unable to exec command \"%s\": %m", argv[0]);
	}
	signal(SIGINT, SIG_IGN);
	signal(SIGQUIT, SIG_IGN);
	while (waitpid(pid, &status, 0) < 0)
		if (errno != EINTR)
			fatal("cannot wait for %s: %m", argv[0]);
	return status;
}

int salloc_main(char **args)
{
	struct job_opts o = { .spec.kind = JOB_SALLOC };
	struct strs command = submit_parse(
		&o, SALLOC, args, "[OPTION...] [COMMAND [ARGUMENT...]]");
	const struct receipt *receipt;
	const struct strs *vars;
	struct rpc rpc = { 0 };
	struct err err;
	int status;

	submit_complete(&o);
	o.spec.name = o.spec.name
			      ?: xstrdup(command.n ? path_base(command.v[0])
					 : o.spec.no_shell ? "no-shell"
							   : "interactive");
	if (!command.n)
		strs_add(&command, getenv("SHELL") ?: "/bin/sh");
	receipt = submit_send(&rpc, &(struct submission){ .spec = &o.spec },
			      "Job submit/allocate failed");
	vars = submit_await_start(&rpc, &o, receipt);
	if (!o.quiet)
		say("Granted job allocation %u", receipt->job);
	if (o.spec.no_shell)
		return 0;
	status = run_command(command.v, vars);
	if (!o.quiet)
		say("Relinquishing job allocation %u", receipt->job);
	rpc_call(&rpc, MSG_RELEASE,
		 &(struct job_release){ receipt->job, status }, &err);
	return status_exit_code(status);
}
