/* slurmd: starting and stopping a node's agent. */
#include <poll.h>
#include <signal.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "core/model/version.h"
#include "core/os/file.h"
#include "core/os/log.h"
#include "core/os/process.h"
#include "exec/agent/daemon.h"
#include "exec/agent/dynamic.h"
#include "exec/agent/gpus.h"
#include "exec/agent/hardware.h"
#include "exec/applets.h"
#include "exec/command.h"
#include "exec/home.h"
#include "exec/rpc.h"
#include "net/socket.h"

/* On the controller's host its owner's word is enough, so a node needs no
 * token there. Elsewhere `sluice join` has left a certificate. */
static int load_keys(struct daemon *d, struct err *err)
{
	char *key = path_in(d->folder, NODE_KEY),
	     *certificate = path_in(d->folder, NODE_CERTIFICATE);
	struct keypair *own = &d->keys.own;
	struct enrolment request = { (char *)d->node.node,
				     { (char *)own->public_key,
				       sizeof own->public_key },
				     .node = d->offered },
			 *reply = NULL;
	bool certified = access(certificate, F_OK) == 0;
	struct rpc rpc = { .home = d->node.home, .hasty = certified };
	int rc = keypair_load(own, key, err);

	if (rc == 0 && (!certified || home_daemon(d->node.home, NULL)))
		reply = rpc_call(&rpc, MSG_ENROL, &request, err);
	if (reply)
		rc = keyring_accept(&d->keys, reply, certificate, err);
	else if (rc == 0)
		rc = certified ? keyring_load(&d->keys, certificate, err)
			       : err_wrap(err, "cannot enrol");
	wire_free(enrolment_schema, reply);
	rpc_close(&rpc);
	free(key);
	free(certificate);
	return rc;
}

static int describe_self(struct daemon *d, struct err *err)
{
	struct registration *self = &d->agent.self;
	struct sysinfo system;

	sysinfo(&system);
	self->agent_start = clock_now();
	self->boot_time = self->agent_start - system.uptime;
	self->root = geteuid() == 0;

	return hardware_detect(&self->hw, &d->node.machine, err);
}

/* SIGUSR1 says that the controller is back, so there is no need to wait. */
static void on_signal(int signal, short what UNUSED, void *arg)
{
	struct daemon *d = arg;

	if (signal == SIGUSR1) {
		uplink_dial(d);
		return;
	}
	/* The keepers of hooks are children too. */
	if (signal == SIGCHLD &&
	    poll(&(struct pollfd){ d->spawner }, 1, 0) == 0)
		return;
	if (signal == SIGCHLD)
		log_error("the spawner has died");
	event_base_loopbreak(d->base);
}

static int serve(struct daemon *d, struct err *err)
{
	static const int signals[] = { SIGTERM, SIGINT, SIGUSR1, SIGCHLD };
	char *path = path_in(d->folder, HOME_SOCKET);
	int fd = unix_listen(path, 0666, err);
	struct event *events[LEN(signals)];
	struct listener *commands;

	free(path);
	if (fd < 0)
		return -1;
	commands = listener_new(d->base, fd, relay_accept, d);
	for (size_t i = 0; i < LEN(signals); i++) {
		events[i] = evsignal_new(d->base, signals[i], on_signal, d);
		event_add(events[i], NULL);
	}
	log_info("sluice %s is the agent of %s", SLUICE_VERSION, d->node.node);
	daemon_report(NULL);
	uplink_dial(d);
	event_base_dispatch(d->base);
	log_info("stopped");
	listener_free(commands);
	for (size_t i = 0; i < LEN(signals); i++)
		event_free(events[i]);
	return 0;
}

static int run(struct daemon *d, struct err *err)
{
	int rc;

	signal(SIGUSR1, SIG_IGN);
	/* Users pass through the spool to their scripts, but cannot list it. */
	if (home_settle_daemon(d->node.home, d->node.node, err) < 0 ||
	    make_dirs(d->node.spool, 0711, err) < 0 ||
	    describe_self(d, err) < 0 ||
	    (d->spawner = spawner_start(&d->node, err)) < 0)
		return -1;
	/* After the fork, as NVML starts threads. */
	gpus_detect(&d->agent.self.gpus);
	raise_file_limit();
	d->base = event_base_new();
	d->agent.host = (struct agent_host){ d, uplink_send, runs_start,
					     runs_control, runs_unclaim };
	uplink_init(d);
	rc = load_keys(d, err) < 0 || runs_recover(d, err) < 0 ? -1
							       : serve(d, err);
	if (rc < 0)
		log_error("%s", err->msg);
	uplink_free(d);
	runs_free(d);
	agent_free(&d->agent);
	machine_free(&d->node.machine);
	event_base_free(d->base);
	sodium_memzero(&d->keys, sizeof d->keys);
	return rc;
}

static _Noreturn void print_hardware(const char *name)
{
	struct buf line = { 0 };
	struct hardware hw;
	struct err err;

	must(hardware_detect(&hw, NULL, &err), &err);
	buf_printf(&line, "NodeName=%s ", name);
	hardware_print(&line, &hw);
	buf_addc(&line, '\n');
	output(&line);
	command_exit(0);
}

static int start_daemon(const char *home, char **args, struct err *err)
{
	struct strs argv = { 0 };

	strs_add(&argv, "slurmd");
	strs_extend(&argv, args);
	strs_extend(&argv, (char *[]){ "-D", "--dir", (char *)home, NULL });
	return daemon_start(argv.v, err);
}

struct options {
	char *dir, *name;
	char *keys;
	bool foreground, print, dynamic, rebooted;
};

int slurmd_main(char **args)
{
	static const struct opt table[] = {
		{ "dir", 0, &type_text, offsetof(struct options, dir), "DIR",
		  "the cluster's folder" },
		{ "name", 'N', &type_text, offsetof(struct options, name),
		  "NODE", "be this node; by default, the host's name" },
		{ "foreground", 'D', &type_flag,
		  offsetof(struct options, foreground), NULL,
		  "do not go into the background" },
		{ "hardware", 'C', &type_flag, offsetof(struct options, print),
		  NULL, "print this machine's NodeName line" },
		{ "dynamic", 'Z', &type_flag, offsetof(struct options, dynamic),
		  NULL, "add this machine to the cluster as a node" },
		{ "conf", 0, &type_text, offsetof(struct options, keys), "KEYS",
		  "with -Z: keys of a NodeName line for it" },
		{ "rebooted", 'b', &type_flag,
		  offsetof(struct options, rebooted), NULL,
		  "report that the machine has rebooted" },
		{ "conf-server", 0, &type_idle },
		{ 0 },
	};
	static struct options o;
	static struct daemon d;
	struct err err;
	int ready;

	command_parse_options(table, &o, args, "[OPTION...]");
	d.node.node = o.name ?: short_hostname();
	if (o.print)
		print_hardware(d.node.node);
	must(node_name_check(d.node.node, &err), &err);
	d.node.home = home_find(o.dir, false);
	if (o.keys && !o.dynamic)
		fatal("--conf describes a node that is added with -Z");
	if (o.keys && home_read_line(d.node.home, HOME_JOINED))
		fatal("this host became a node when it joined; give the keys to `sluice join --conf`");
	if (o.dynamic && !(d.offered = dynamic_node(d.node.node, o.keys, &err)))
		fatal("--conf: %s", err.msg);
	d.rebooted = o.rebooted;
	if (!o.foreground) {
		ready = start_daemon(d.node.home, args, &err);
		must(ready < 0 ? -1 : daemon_await(ready, &err), &err);
		return 0;
	}
	d.folder = home_node(d.node.home, d.node.node);
	d.node.spool = path_in(d.folder, "spool");
	if (run(&d, &err) == 0)
		return 0;
	daemon_report(&err);
	fatal("%s", err.msg);
}
