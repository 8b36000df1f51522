/* Starting and stopping the daemons of this host. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <unistd.h>

#include "core/os/file.h"
#include "core/os/process.h"
#include "exec/admin/admin.h"
#include "exec/applets.h"
#include "exec/command.h"
#include "exec/home.h"
#include "net/socket.h"

enum { READY_SECONDS = 60, STOP_MS = 30000, KNOCK_AGAIN_MS = 20 };

void lock_home(const char *home)
{
	char *state = path_in(home, HOME_STATE);
	struct err err;
	int fd;

	must(make_dirs(home, 0755, &err), &err);
	must(make_dirs(state, 0700, &err), &err);
	fd = open(state, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0)
		fatal("cannot use %s, which is another user's cluster: %m",
		      home);
	flock(fd, LOCK_EX);
}

void link_to(const char *target, const char *path)
{
	char *fresh = xasprintf("%s.new", path);

	unlink(fresh);
	if (symlink(target, fresh) < 0 || rename(fresh, path) < 0)
		fatal("cannot make the link %s: %m", path);
	free(fresh);
}

void link_commands(const char *home)
{
	char *bin = path_in(home, HOME_BIN), *self = process_self(),
	     *own = path_in(bin, "sluice");
	struct err err;

	must(make_dirs(bin, 0755, &err), &err);
	if (!str_eq(self, realpath(own, NULL)))
		link_to(self, own);
	for (const struct applet *applet = applets; applet->name; applet++) {
		char *path = path_in(bin, applet->name);

		if (applet->kind & LINKED && symlink("sluice", path) < 0 &&
		    errno != EEXIST)
			fatal("cannot make the link %s: %m", path);
		free(path);
	}
}

/* Calls, says nothing, and sees whether a running loop hangs up in turn. A
 * call that is still queued when its process ends is reset instead. */
static bool is_knock_heard(const char *path)
{
	struct err err;
	struct pollfd call = { unix_connect(path, &err), POLLIN, 0 };
	bool heard;

	if (call.fd < 0)
		return false;
	shutdown(call.fd, SHUT_WR);
	heard = poll(&call, 1, STOP_MS) > 0 &&
		read(call.fd, &(char){ 0 }, 1) >= 0;
	close(call.fd);
	return heard;
}

/* A daemon that has been killed or asked to stop holds its lock until its last
 * thread has gone, so the lock alone does not show that it will go on. */
pid_t await_daemon(const char *home, const char *node)
{
	char *path = path_in(node ? home_node(home, node) : home, HOME_SOCKET);
	int64_t deadline = clock_ms() + STOP_MS;
	int heard = 0;
	pid_t pid;

	/* The first knock may share its turn of the loop with a signal. */
	while ((pid = home_daemon(home, node)) && heard < 2 &&
	       clock_ms() < deadline) {
		heard = is_knock_heard(path) ? heard + 1 : 0;
		if (!heard)
			process_await_exit(pid, KNOCK_AGAIN_MS);
	}
	free(path);
	return pid;
}

void start_controller(const char *home)
{
	struct err err;
	int ready;

	if (await_daemon(home, NULL))
		return;
	ready = home_start_daemon(home, NULL, &err);
	if (ready < 0 || daemon_await(ready, &err) < 0)
		fatal("the controller did not start: %s", err.msg);
}

void start_agents(const char *home, const struct strs *names)
{
	int *ready = xcalloc(names->n, sizeof *ready);
	struct err err;

	raise_file_limit();
	for (uint32_t i = 0; i < names->n; i++) {
		pid_t running = await_daemon(home, names->v[i]);

		if (running)
			kill(running, SIGUSR1);
		else
			must(ready[i] =
				     home_start_daemon(home, names->v[i], &err),
			     &err);
	}
	for (uint32_t i = 0; i < names->n; i++)
		if (ready[i] && daemon_await(ready[i], &err) < 0)
			fatal("the agent of %s did not start: %s", names->v[i],
			      err.msg);
	free(ready);
}

struct strs running_agents(const char *home)
{
	struct strs nodes = { 0 }, running = { 0 };

	home_list_nodes(home, &nodes);
	EACH (const char, node, &nodes)
		if (home_daemon(home, node))
			strs_add(&running, node);
	strs_free(&nodes);
	return running;
}

static void on_alarm(int signal UNUSED)
{
	static const char message[] =
		"sluice: error: some nodes did not register in time; `sluice doctor` may say why\n";

	_exit(write(STDERR_FILENO, message, sizeof message - 1) < 0 ? 2 : 1);
}

void await_nodes(const char *home, const struct strs *names)
{
	struct rpc rpc = { .home = home, .patient = true };
	struct err err;

	signal(SIGALRM, on_alarm);
	alarm(READY_SECONDS);
	if (!rpc_call(&rpc, MSG_AWAIT_NODES, &(struct name_list){ *names },
		      &err))
		fatal("%s", err.msg);
	alarm(0);
	rpc_close(&rpc);
}

void start_joined(const char *home, const char *name)
{
	struct strs self = { (char *[]){ (char *)name, NULL }, 1 };

	link_commands(home);
	start_agents(home, &self);
	link_to(xasprintf(HOME_NODES "/%s/" HOME_SOCKET, name),
		path_in(home, HOME_SOCKET));
	await_nodes(home, &self);
}

static void require_right_to_stop(const char *home, const char *node)
{
	pid_t pid = home_daemon(home, node);

	if (pid && kill(pid, 0) < 0 && errno == EPERM)
		fatal("process %d is another user's, so nothing was stopped; run this as root",
		      pid);
}

static pid_t ask_to_stop(const char *home, const char *node, bool for_good)
{
	pid_t pid = home_daemon(home, node);

	if (pid && kill(pid, SIGTERM) < 0 && errno != ESRCH)
		fatal("cannot stop process %d: %m", pid);
	if (for_good)
		unlink(path_in(node ? home_node(home, node) : home,
			       HOME_SOCKET));
	return pid;
}

void stop_daemons(const char *home, bool controller, const struct strs *nodes,
		  bool for_good)
{
	struct u32s pids = { 0 };

	if (controller)
		require_right_to_stop(home, NULL);
	EACH (const char, node, nodes)
		require_right_to_stop(home, node);
	if (controller)
		u32s_add(&pids, ask_to_stop(home, NULL, for_good));
	EACH (const char, node, nodes)
		u32s_add(&pids, ask_to_stop(home, node, for_good));
	for (uint32_t i = 0; i < pids.n; i++)
		if (pids.v[i] && !process_await_exit((pid_t)pids.v[i], STOP_MS))
			fatal("process %u has not stopped", pids.v[i]);
}

const char *existing_home(const char *given)
{
	char *home = home_find(given, false);

	if (access(path_in(home, HOME_ADDRESS), F_OK) < 0)
		fatal("there is no cluster in %s", home);
	return home;
}

const char *existing_home_from(char **args)
{
	static const struct opt options[] = {
		{ "dir", 0, &type_text, 0, "DIR", "the cluster's folder" },
		{ 0 },
	};
	char *dir = NULL;

	command_parse_options(options, &dir, args, "[--dir DIR]");
	return existing_home(dir);
}
