/* sluice up: creates a cluster, or starts whatever of it is not running. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/os/file.h"
#include "core/os/process.h"
#include "exec/agent/hardware.h"
#include "exec/applets.h"
#include "exec/command.h"
#include "exec/home.h"
#include "exec/rpc.h"
#include "net/socket.h"

enum { TRIAL_NODES_MAX = 1024, READY_SECONDS = 60 };

struct options {
	char *dir, *conf;
	uint32_t nodes;
};

static const struct opt options[] = {
	{ "dir", 0, &type_text, offsetof(struct options, dir), "DIR",
	  "keep the cluster in this folder" },
	{ "conf", 0, &type_text, offsetof(struct options, conf), "FILE",
	  "use this slurm.conf, now and later" },
	{ "nodes", 0, &type_count, offsetof(struct options, nodes), "N",
	  "make N nodes that each claim this machine" },
	{ 0 },
};

static struct site *read_site(const char *path)
{
	struct err err;
	struct site *site = site_read(path, file_read, &err);

	if (!site)
		fatal("%s", err.msg);
	return site;
}

static void write_conf(const char *path, uint32_t nodes)
{
	struct buf text = { 0 };
	struct hardware hw;
	struct err err;

	must(hardware_detect(&hw, &err), &err);
	/* The kernel's total moves a little from boot to boot. */
	hw.mem -= hw.mem / 50;
	buf_printf(
		&text,
		"# Made by `sluice up`, and yours to edit.\nClusterName=sluice\nDefMemPerCPU=%ju\n\n",
		(uintmax_t)(hw.mem / hw.cpus));
	if (nodes > 1)
		buf_printf(&text, "NodeName=n[1-%u] NodeAddr=127.0.0.1 ",
			   nodes);
	else
		buf_printf(&text, "NodeName=%s NodeAddr=127.0.0.1 ",
			   nodes ? "n1" : short_hostname());
	hardware_print(&text, &hw);
	buf_adds(&text, "\nPartitionName=main Nodes=ALL Default=YES\n");
	must(file_replace(path, text.p, text.len, 0644, &err), &err);
}

static void link_to(const char *target, const char *path)
{
	char *fresh = xasprintf("%s.new", path);

	unlink(fresh);
	if (symlink(target, fresh) < 0 || rename(fresh, path) < 0)
		fatal("cannot make the link %s: %m", path);
	free(fresh);
}

/* Leaves DIR/slurm.conf as the file to use, and returns its real path. */
static char *choose_conf(const char *home, const struct options *o,
			 const char *given)
{
	char *path = path_in(home, HOME_CONF), *current = realpath(path, NULL);
	struct stat st;
	bool exists = lstat(path, &st) == 0;
	struct err err;

	if (given && !str_eq(given, current)) {
		if (home_daemon(home, NULL))
			fatal("the cluster is running with %s; run `sluice down` first",
			      current ?: "another file");
		if (exists && S_ISREG(st.st_mode) &&
		    rename(path, xasprintf("%s.old", path)) < 0)
			fatal("cannot set %s aside: %m", path);
		link_to(given, path);
	} else if (!exists) {
		write_conf(path, o->nodes);
	}
	current = home_conf(home, &err);
	return current ?: (fatal("%s", err.msg), NULL);
}

static void link_commands(const char *home)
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

static void start_controller(const char *home)
{
	struct err err;
	int ready;

	if (home_daemon(home, NULL))
		return;
	ready = home_start_daemon(home, NULL, &err);
	if (ready < 0 || daemon_await(ready, &err) < 0)
		fatal("the controller did not start: %s", err.msg);
}

static void start_agents(const char *home, const struct strs *names)
{
	int *ready = xcalloc(names->n, sizeof *ready);
	struct err err;

	raise_file_limit();
	for (uint32_t i = 0; i < names->n; i++) {
		pid_t running = home_daemon(home, names->v[i]);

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

static void on_alarm(int signal UNUSED)
{
	static const char message[] =
		"sluice up: error: some nodes did not register in time; see `sluice status` and the logs\n";

	_exit(write(STDERR_FILENO, message, sizeof message - 1) < 0 ? 2 : 1);
}

static void await_nodes(const char *home, const struct strs *names)
{
	struct rpc rpc = { .home = home };
	struct err err;

	signal(SIGALRM, on_alarm);
	alarm(READY_SECONDS);
	if (!rpc_call(&rpc, MSG_AWAIT_NODES, &(struct name_list){ *names },
		      &err))
		fatal("%s", err.msg);
}

/* Makes two `up` at once take turns. */
static void lock_home(const char *home)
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

int up_main(char **args)
{
	struct options o = { 0 };
	struct strs local = { 0 };
	char *home, *given = NULL, *conf;
	const struct site *site;

	command_parse_options(options, &o, args, "[OPTION...]");
	if (o.conf && o.nodes)
		fatal("--conf and --nodes exclude each other");
	if (o.nodes > TRIAL_NODES_MAX)
		fatal("--nodes can be at most %d", TRIAL_NODES_MAX);
	if (o.conf && !(given = realpath(o.conf, NULL)))
		fatal("cannot read %s: %m", o.conf);
	if (given)
		read_site(given);
	umask(022);
	home = home_find(o.dir, true);
	lock_home(home);
	conf = choose_conf(home, &o, given);
	site = read_site(conf);
	if (o.nodes && o.nodes != site->nodes.n)
		fatal("this cluster already has %u nodes; edit %s to change that",
		      site->nodes.n, conf);
	EACH (const char, warning, &site->warnings)
		say("warning: %s", warning);
	EACH (const struct node, node, &site->nodes)
		if (!(node->status.flags & (NODE_CLOUD | NODE_FUTURE)) &&
		    host_is_local(node->addr))
			strs_add(&local, node->name);
	link_commands(home);
	start_controller(home);
	start_agents(home, &local);
	await_nodes(home, &local);
	printf("Cluster %s is up, with %u of its %u nodes on this host. To use it:\n  export PATH='%s/" HOME_BIN
	       "':\"$PATH\"\n",
	       site->conf.cluster_name, local.n, site->nodes.n, home);
	return 0;
}
