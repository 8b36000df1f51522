/* sluice web: serves the page and the API. */
#include "web/web.h"

#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/os/file.h"
#include "core/os/process.h"
#include "core/os/user.h"
#include "exec/applets.h"
#include "exec/client/query.h"
#include "exec/client/submit.h"
#include "exec/command.h"
#include "exec/home.h"
#include "exec/output.h"

enum {
	ERRAND_SECONDS = 20,
	SAID_MAX = 1 << 16,
	CONNECTIONS_DEFAULT = 256,
	CONNECTIONS_MAX = 4096
};

struct options {
	struct web_options web;
	char *token_file, *link;
};

#define AT(member) offsetof(struct options, member)

static const struct opt options[] = {
	{ "port", 'p', &type_number, AT(web.port), "PORT",
	  "listen on this port; by default, any that is free" },
	{ "listen", 0, &type_text, AT(web.listen), "ADDRESS",
	  "listen here, in place of 127.0.0.1; nothing is encrypted" },
	{ "origin", 0, &type_text, AT(web.origin), "URL",
	  "the address at which a proxy offers the page" },
	{ "connections", 0, &type_number, AT(web.connections), "N",
	  "serve at most this many at once; by default 256" },
	{ "token-file", 0, &type_text, AT(token_file), "PATH",
	  "write a token for your programs to this file" },
	{ "link", 0, &type_text, AT(link), "URL",
	  "serve nothing, but print your link to the server at this address" },
	{ 0 },
};

/* Of a connection's process. It tries once, and the exchange has the deadline.
 */
static struct rpc rpc = { .hasty = true, .patient = true };
static struct pass guest; /* if that is not the server's own user */

static void *call(enum msg_type type, const void *request, struct err *err)
{
	return rpc_call(&rpc, type, request, err);
}

static void act_for(const struct pass *pass)
{
	rpc_use_pass(xstrdup(pass->text));
	if (pass->uid != getuid())
		wire_merge(pass_schema, &guest, pass);
}

/* Nothing of the server's user may reach another's job. */
static void become_deputy(void)
{
	char *home = home_find(NULL, false);
	struct identity id;
	struct err err;

	must(identity_find(&id, guest.uid, &err), &err);
	clearenv();
	setenv("SLUICE_DIR", home, true);
	umask(S_IWGRP | S_IWOTH);
	submit_as_deputy(id.home);
}

static _Noreturn void become_command(const struct errand *e, int in, int out,
				     int errors)
{
	dup2(in, STDIN_FILENO);
	dup2(out, STDOUT_FILENO);
	dup2(errors, STDERR_FILENO);
	close_from(STDERR_FILENO + 1);
	signal(SIGALRM, SIG_DFL);
	alarm(ERRAND_SECONDS);
	command_name = e->command;
	if (guest.text)
		become_deputy();
	submit_number_from(e->request);
	command_exit(applet_run(applet_named(e->command), e->args));
}

static void read_output(int fd, struct errand *e)
{
	ssize_t n;

	while (e->output.len < SAID_MAX &&
	       !(e->one_line && strchr(buf_str(&e->output), '\n')) &&
	       (n = read(fd, buf_room(&e->output, BUFSIZ), BUFSIZ)) > 0)
		buf_grew(&e->output, n);
}

static int run_with(struct errand *e, int in, int errors)
{
	int ends[2];
	pid_t pid;

	if (pipe(ends) < 0)
		return -1;
	pid = fork();
	if (pid == 0)
		become_command(e, in, ends[1], errors);
	close(ends[1]);
	if (pid > 0) {
		read_output(ends[0], e);
		kill(pid, SIGKILL);
		waitpid(pid, NULL, 0);
		lseek(errors, 0, SEEK_SET);
		read_all(errors, &e->errors, SAID_MAX);
	}
	close(ends[0]);
	return pid > 0 ? 0 : -1;
}

/* In a child, since a command exits on a mistake. */
static int run(struct errand *e, struct err *err)
{
	int in = memfd_create("input", 0), errors = memfd_create("errors", 0),
	    rc = 0;

	if (in < 0 || errors < 0 ||
	    (e->input && write_all(in, e->input, strlen(e->input)) < 0) ||
	    lseek(in, 0, SEEK_SET) < 0 || run_with(e, in, errors) < 0)
		rc = err_set(err, "cannot run %s: %m", e->command);
	if (in >= 0)
		close(in);
	if (errors >= 0)
		close(errors);
	return rc;
}

static int print_link(char *server)
{
	const struct pass *pass;
	struct err err;

	must(web_origin_settle(server, &err), &err);
	pass = rpc_call(&(struct rpc){ 0 }, MSG_MAKE_PASS,
			&(struct pass_order){ SESSION_SECONDS, .link = true },
			&err);
	if (!pass)
		fatal("%s", err.msg);
	printf("%s/#code=%s\n", server, pass->text);
	hint("open this link within ten minutes; it works once");
	return 0;
}

static void check_options(const struct options *o)
{
	const struct web_options *w = &o->web;

	if (o->link && (w->port || w->listen || w->origin || o->token_file))
		fatal("--link starts no server, so it takes no other option");
	if (w->port > UINT16_MAX)
		fatal("--port is at most %d", UINT16_MAX);
	if (!w->connections || w->connections > CONNECTIONS_MAX)
		fatal("--connections is from 1 to %d", CONNECTIONS_MAX);
}

int web_main(char **args)
{
	static const struct web_cluster cluster = { call, act_for, run,
						    output_read, query_style };
	struct options o = { .web.connections = CONNECTIONS_DEFAULT };
	struct rpc first = { 0 };
	struct web *web;
	struct err err;

	command_parse_options(options, &o, args, "[OPTION...]");
	check_options(&o);
	if (o.link)
		return print_link(o.link);
	if (!rpc_call(&first, MSG_PING, NULL, &err) ||
	    !(web = web_open(&cluster, &o.web, &err)))
		fatal("%s", err.msg);
	rpc_close(&first);
	if (o.token_file)
		must(file_replace(o.token_file, web_token(web),
				  strlen(web_token(web)), 0600, &err),
		     &err);
	puts(web_link(web));
	fflush(stdout);
	hint("open this link within ten minutes; it works once. Ctrl-C ends the session");
	web_run(web);
}
