/* sluice down, restart and status: the daemons of a cluster on this host. */
#include <stdio.h>

#include "core/model/version.h"
#include "exec/admin/admin.h"
#include "exec/applets.h"
#include "exec/command.h"
#include "exec/home.h"

static const struct cluster_info *ask_controller(const char *home)
{
	struct err err;

	return rpc_call(&(struct rpc){ .home = home, .hasty = true }, MSG_PING,
			NULL, &err);
}

static int take_down(const char *home, bool brief)
{
	const struct cluster_info *info = ask_controller(home);
	const char *joined = home_read_line(home, HOME_JOINED);
	struct strs nodes = { 0 };

	home_list_nodes(home, &nodes);
	stop_daemons(home, true, &nodes, !brief);
	printf("%s is down. Its data stays in %s.\n", joined ?: "The cluster",
	       home);
	if (info && info->running && !joined)
		printf("Its running jobs (%u) go on, and the next `sluice up` records their ends.\n",
		       info->running);
	return 0;
}

struct options {
	char *dir;
	bool brief;
};

int down_main(char **args)
{
	static const struct opt options[] = {
		{ "dir", 0, &type_text, offsetof(struct options, dir), "DIR",
		  "the cluster's folder" },
		{ "brief", 0, &type_flag, offsetof(struct options, brief), NULL,
		  "it will soon be back, so commands should wait for it" },
		{ 0 },
	};
	struct options o = { 0 };

	command_parse_options(options, &o, args, "[OPTION...]");
	return take_down(existing_home(o.dir), o.brief);
}

int restart_main(char **args)
{
	const char *home = existing_home_from(args);
	const char *joined = home_read_line(home, HOME_JOINED);
	struct strs nodes = { 0 }, running = { 0 };
	struct err err;

	lock_home(home);
	/* What would keep the controller from coming back is found first. */
	if (!joined && !home_read_site(home, &err))
		fatal("%s", err.msg);
	home_list_nodes(home, &nodes);
	EACH (const char, node, &nodes)
		if (home_daemon(home, node))
			strs_add(&running, node);
	stop_daemons(home, true, &running, false);
	if (joined) {
		start_joined(home, joined);
	} else {
		link_commands(home);
		start_controller(home);
		start_agents(home, &running);
		await_nodes(home, &running);
	}
	puts("This host's daemons now run sluice " SLUICE_VERSION ".");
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
	const char *home = existing_home_from(args);
	const struct cluster_info *info = ask_controller(home);
	bool joined = home_read_line(home, HOME_JOINED), all;
	struct strs nodes = { 0 };

	if (info)
		printf("Cluster %s in %s: %u jobs running, %u waiting\n",
		       info->name, home, info->running, info->pending);
	else if (joined)
		printf("The controller at %s is out of reach\n",
		       home_read_line(home, HOME_ADDRESS));
	else
		printf("The cluster in %s is down; `sluice up` starts it\n",
		       home);
	all = joined || show_daemon(home, NULL);
	home_list_nodes(home, &nodes);
	EACH (const char, node, &nodes)
		all &= show_daemon(home, node);
	return info && all ? 0 : 1;
}
