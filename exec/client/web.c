/* sluice web: serves the page and the API, as the user who runs it. */
#include "web/web.h"

#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/os/file.h"
#include "core/os/process.h"
#include "exec/applets.h"
#include "exec/client/query.h"
#include "exec/client/submit.h"
#include "exec/command.h"

enum { SBATCH_SECONDS = 20, SAID_MAX = 1 << 16 };

struct options {
	uint32_t port;
	char *origin, *token_file;
};

#define AT(member) offsetof(struct options, member)

static const struct opt options[] = {
	{ "port", 'p', &type_number, AT(port), "PORT",
	  "listen on this port of 127.0.0.1; by default, any that is free" },
	{ "origin", 0, &type_text, AT(origin), "URL",
	  "the address at which a proxy offers the page" },
	{ "token-file", 0, &type_text, AT(token_file), "PATH",
	  "write a token for programs to this file" },
	{ 0 },
};

/* Each has a connection of its own, so none is stale after a restart. */
static void *call(enum msg_type type, const void *request, struct err *err)
{
	struct rpc rpc = { .hasty = true };
	void *reply = rpc_call(&rpc, type, request, err);

	rpc_close(&rpc);
	return reply;
}

static _Noreturn void become_sbatch(char **args, uint64_t request, int in,
				    int out, int errors)
{
	dup2(in, STDIN_FILENO);
	dup2(out, STDOUT_FILENO);
	dup2(errors, STDERR_FILENO);
	close_from(STDERR_FILENO + 1);
	alarm(SBATCH_SECONDS);
	submit_number_from(request);
	command_exit(applet_run(applet_named("sbatch"), args));
}

/* It is not waited for once it has named the job, as a script may say --wait.
 */
static uint32_t run_sbatch(char **args, uint64_t request, int in, int errors,
			   struct buf *said)
{
	char line[64] = "";
	int ends[2];
	pid_t pid;

	if (pipe(ends) < 0) {
		buf_printf(said, "cannot run sbatch: %m");
		return 0;
	}
	pid = fork();
	if (pid == 0)
		become_sbatch(args, request, in, ends[1], errors);
	close(ends[1]);
	if (pid < 0 || read(ends[0], line, sizeof line - 1) < 0)
		buf_printf(said, "cannot run sbatch: %m");
	close(ends[0]);
	if (pid > 0 && kill(pid, SIGKILL) == 0)
		waitpid(pid, NULL, 0);
	lseek(errors, 0, SEEK_SET);
	read_all(errors, said, SAID_MAX);
	return strtoul(line, NULL, 10);
}

/* In a child, since sbatch exits on a mistake. */
static uint32_t sbatch(char **args, const char *script, uint64_t request,
		       struct buf *said)
{
	int in = memfd_create("script", 0), errors = memfd_create("errors", 0);
	uint32_t job = 0;

	if (in < 0 || errors < 0 || write_all(in, script, strlen(script)) < 0 ||
	    lseek(in, 0, SEEK_SET) < 0)
		buf_printf(said, "cannot hand the script to sbatch: %m");
	else
		job = run_sbatch(args, request, in, errors, said);
	if (in >= 0)
		close(in);
	if (errors >= 0)
		close(errors);
	return job;
}

int web_main(char **args)
{
	static const struct web_cluster cluster = { call, sbatch, query_style };
	struct options o = { 0 };
	struct web *web;
	struct err err;

	command_parse_options(options, &o, args, "[OPTION...]");
	if (o.port > UINT16_MAX)
		fatal("--port is at most %d", UINT16_MAX);
	if (!call(MSG_PING, NULL, &err) ||
	    !(web = web_open(&cluster, o.port, o.origin, &err)))
		fatal("%s", err.msg);
	if (o.token_file)
		must(file_replace(o.token_file, web_token(web),
				  strlen(web_token(web)), 0600, &err),
		     &err);
	puts(web_link(web));
	fflush(stdout);
	hint("open this link within ten minutes; it works once. Ctrl-C ends the session");
	web_run(web);
	web_close(web);
	return 0;
}
