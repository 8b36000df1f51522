/* sluice up: creates a cluster, or starts whatever of it is not running. */
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/os/file.h"
#include "core/os/user.h"
#include "exec/admin/admin.h"
#include "exec/agent/hardware.h"
#include "exec/applets.h"
#include "exec/command.h"
#include "exec/home.h"
#include "exec/package/package.h"
#include "net/socket.h"

enum { TRIAL_NODES_MAX = 1024 };

struct options {
	char *dir, *conf, *listen, *hosts, *remote_dir;
	uint32_t nodes;
};

static const struct opt options[] = {
	{ "dir", 0, &type_text, offsetof(struct options, dir), "DIR",
	  "keep the cluster in this folder" },
	{ "conf", 0, &type_text, offsetof(struct options, conf), "FILE",
	  "use this slurm.conf, now and later" },
	{ "nodes", 0, &type_count, offsetof(struct options, nodes), "N",
	  "make N nodes that each claim this machine" },
	{ "listen", 0, &type_text, offsetof(struct options, listen),
	  "ADDRESS[:PORT]",
	  "admit other hosts here, now and later; \"off\" ends that" },
	{ "hosts", 0, &type_hostlist, offsetof(struct options, hosts), "HOSTS",
	  "make these hosts nodes, over ssh" },
	{ "remote-dir", 0, &type_text, offsetof(struct options, remote_dir),
	  "DIR", "the folder on each of them, where %h is its name" },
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

	must(hardware_to_offer(&hw, &err), &err);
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

/* Leaves DIR/slurm.conf as the file to use, and returns its real path. */
static char *choose_conf(const char *home, const struct options *o,
			 const char *given)
{
	char *path = path_in(home, HOME_CONF), *current = realpath(path, NULL);
	struct stat st;
	bool exists = lstat(path, &st) == 0;
	struct err err;

	if (given && !str_eq(given, current)) {
		if (await_daemon(home, NULL))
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

static void check_options(const struct options *o)
{
	struct err err;

	if (o->conf && o->nodes)
		fatal("--conf and --nodes exclude each other");
	if (o->nodes > TRIAL_NODES_MAX)
		fatal("--nodes can be at most %d", TRIAL_NODES_MAX);
	if (o->listen && !address_split(o->listen, &(uint32_t){ 0 }, &err))
		fatal("%s", err.msg);
	if (o->conf)
		read_site(o->conf);
}

/* A running controller is stopped, so that it starts again at the new door. */
static void choose_door(const char *home, const struct options *o,
			const struct conf *conf)
{
	char *current = home_read_line(home, HOME_LISTEN), *host, *wanted;
	const char *given = o->listen
				    ?: o->hosts && !current ? short_hostname()
							    : NULL;
	uint32_t port = conf->controller_port ?: DEFAULT_PORT;
	struct err err;

	if (!given)
		return;
	host = address_split(given, &port, &err);
	wanted = str_eq(host, "off") ? NULL : address_join(host, port);
	if (str_eq(wanted, current))
		return;
	/* Try the address first, as a mistake must not cost a running cluster.
	 */
	if (wanted && !current) {
		int fd = tcp_listen(host, &port, &err);

		if (fd < 0 && !(errno == EADDRINUSE && home_daemon(home, NULL)))
			fatal("%s", err.msg);
		close(fd);
		wanted = fd < 0 ? wanted : address_join(host, port);
	} else if (wanted && strchr("0123456789:", host[0]) &&
		   !host_is_local(host)) {
		fatal("%s is not an address of this host", host);
	}
	if (wanted && !list_has("0.0.0.0,::", host) && !host_is_local(host))
		say("warning: here %s is not a name of this host; other hosts must be able to reach it by that name",
		    host);
	if (current)
		say("warning: hosts that joined at %s go on dialling that; if it no longer leads here, have them join again",
		    current);
	stop_daemons(home, true, &(struct strs){ 0 }, false);
	if (wanted)
		must(home_write_line(home, HOME_LISTEN, wanted, &err), &err);
	else
		unlink(path_in(home, HOME_LISTEN));
}

static void check_slurm_user(const char *name)
{
	struct err err;

	if (name && geteuid() == 0 &&
	    user_parse(name, &(uint32_t){ 0 }, &err) < 0)
		say("warning: SlurmUser %s does not exist, so the controller runs as root",
		    name);
}

static const struct site *bring_up(const char *home, const struct options *o,
				   struct strs *local)
{
	const char *conf =
		choose_conf(home, o, o->conf ? realpath(o->conf, NULL) : NULL);
	const struct site *site = read_site(conf);

	if (o->nodes && o->nodes != site->nodes.n)
		fatal("this cluster already has %u nodes; edit %s to change that",
		      site->nodes.n, conf);
	choose_door(home, o, &site->conf);
	if (o->conf)
		EACH (const char, warning, &site->warnings)
			say("warning: %s", warning);
	check_slurm_user(site->conf.controller_user);
	EACH (const struct node, node, &site->nodes)
		if (!(node->status.flags & (NODE_CLOUD | NODE_FUTURE)) &&
		    host_is_local(node->addr))
			strs_add(local, node->name);
	link_commands(home);
	start_controller(home);
	start_agents(home, local);
	await_nodes(home, local);
	return site;
}

static void say_how_to_use(const char *home)
{
	printf("To use it:\n  export PATH='%s/" HOME_BIN "':\"$PATH\"\n", home);
	suggest_installing(home);
}

int up_main(char **args)
{
	struct options o = { 0 };
	struct strs local = { 0 };
	const struct site *site;
	char *home, *joined;

	command_parse_options(options, &o, args, "[OPTION...]");
	check_options(&o);
	umask(022);
	home = home_find(o.dir, true);
	lock_home(home);
	joined = home_read_line(home, HOME_JOINED);
	if (joined && (o.conf || o.nodes || o.listen || o.hosts))
		fatal("this host has joined a cluster as %s; run that on its controller",
		      joined);
	if (joined) {
		start_joined(home, joined);
		printf("%s is up. ", joined);
		say_how_to_use(home);
		return 0;
	}
	site = bring_up(home, &o, &local);
	printf("Cluster %s is up, with %u node%s on this host. ",
	       site->conf.cluster_name, local.n, local.n == 1 ? "" : "s");
	say_how_to_use(home);
	if (o.hosts)
		return enlist_hosts(home, o.hosts, o.remote_dir);
	if (o.listen && !str_eq(o.listen, "off"))
		invite_hosts(home, "To add hosts in the next hour");
	return 0;
}
