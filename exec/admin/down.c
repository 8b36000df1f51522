/* sluice down and sluice status: the daemons of a cluster on this host. */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "core/os/file.h"
#include "core/os/process.h"
#include "exec/applets.h"
#include "exec/command.h"
#include "exec/home.h"
#include "exec/rpc.h"

enum { STOP_MS = 30000 };

static const char *find_home(char **args)
{
	static const struct opt options[] = {
		{ "dir", 0, &type_text, 0, "DIR", "the cluster's folder" },
		{ 0 },
	};
	char *dir = NULL, *home;

	command_parse_options(options, &dir, args, "[--dir DIR]");
	home = home_find(dir, false);
	if (access(path_in(home, HOME_PIDFILE), F_OK) < 0)
		fatal("there is no cluster in %s", home);
	return home;
}

static const struct cluster_info *ask_controller(const char *home)
{
	struct err err;

	return rpc_call(&(struct rpc){ .home = home, .hasty = true }, MSG_PING,
			NULL, &err);
}

/* Without its socket, commands know not to wait for the daemon's return. */
static pid_t ask_to_stop(const char *home, const char *node)
{
	pid_t pid = home_daemon(home, node);

	if (pid && kill(pid, SIGTERM) < 0)
		fatal("cannot stop process %d: %m", pid);
	unlink(path_in(node ? home_node(home, node) : home, HOME_SOCKET));
	return pid;
}

int down_main(char **args)
{
	const char *home = find_home(args);
	const struct cluster_info *info = ask_controller(home);
	struct strs nodes = { 0 };
	struct u32s pids = { 0 };

	home_list_nodes(home, &nodes);
	u32s_add(&pids, ask_to_stop(home, NULL));
	EACH (const char, node, &nodes)
		u32s_add(&pids, ask_to_stop(home, node));
	for (uint32_t i = 0; i < pids.n; i++)
		if (pids.v[i] && !process_await_exit((pid_t)pids.v[i], STOP_MS))
			fatal("process %u has not stopped", pids.v[i]);
	printf("The cluster is down. Its data stays in %s.\n", home);
	if (info && info->running)
		printf("Its running jobs (%u) go on, and the next `sluice up` records their ends.\n",
		       info->running);
	return 0;
}

static bool show_daemon(const char *home, const char *node)
{
	pid_t pid = home_daemon(home, node);

	printf("  %-24s", node ? xasprintf("agent of %s", node) : "controller");
	if (pid)
		printf("running as process %d\n", pid);
	else
		puts("not running");
	return pid;
}

int status_main(char **args)
{
	const char *home = find_home(args);
	const struct cluster_info *info = ask_controller(home);
	struct strs nodes = { 0 };
	bool all;

	if (info)
		printf("Cluster %s in %s: %u jobs running, %u waiting\n",
		       info->name, home, info->running, info->pending);
	else
		printf("The cluster in %s is down; `sluice up` starts it\n",
		       home);
	all = show_daemon(home, NULL);
	home_list_nodes(home, &nodes);
	EACH (const char, node, &nodes)
		all &= show_daemon(home, node);
	return info && all ? 0 : 1;
}
