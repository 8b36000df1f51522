/* sluice down, restart and status: the daemons of a cluster on this host. */
#include <stdio.h>

#include "core/model/version.h"
#include "core/os/file.h"
#include "core/text/hostlist.h"
#include "exec/admin/admin.h"
#include "exec/applets.h"
#include "exec/command.h"
#include "exec/home.h"
#include "store/upkeep.h"

static const void *ask_controller(const char *home, enum msg_type type)
{
	struct err err;

	return rpc_call(&(struct rpc){ .home = home, .hasty = true }, type,
			NULL, &err);
}

static int take_down(const char *home, bool brief)
{
	const struct cluster_info *info = ask_controller(home, MSG_PING);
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

void check_controller_can_start(const char *home)
{
	struct err err;

	if (!home_read_site(home, &err) ||
	    database_check_format(path_in(home, HOME_STATE "/" HOME_DATABASE),
				  &err) < 0)
		fatal("%s", err.msg);
}

int restart_main(char **args)
{
	const char *home = existing_home_from(args);
	const char *joined = home_read_line(home, HOME_JOINED);
	struct strs running;

	lock_home(home);
	if (!joined)
		check_controller_can_start(home);
	running = running_agents(home);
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

/* Those of that role whose keys the controller honours, but for our own. */
static void show_members(const struct member_page *page, enum role role,
			 const struct strs *own, const char *heading)
{
	struct strs names = { 0 };

	EACH (const struct membership, m, &page->members)
		if (m->role == role && !strs_has(own, m->name))
			strs_add(&names, m->name);
	hostlist_sort(&names);
	if (names.n)
		printf("  %-24s%s\n", heading, hostlist_fold(&names));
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
	const struct cluster_info *info = ask_controller(home, MSG_PING);
	bool joined = home_read_line(home, HOME_JOINED), all;
	const struct member_page *members;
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
	members = info ? ask_controller(home, MSG_LIST_MEMBERS) : NULL;
	if (members) {
		show_members(members, ROLE_COMPUTE, &nodes, "other nodes");
		show_members(members, ROLE_LOGIN, &nodes, "login hosts");
	}
	return info && all ? 0 : 1;
}
