/* slurmctld: starting and stopping the controller. */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "core/model/version.h"
#include "core/os/file.h"
#include "core/os/log.h"
#include "core/os/process.h"
#include "exec/applets.h"
#include "exec/command.h"
#include "exec/controller/controller.h"
#include "exec/home.h"
#include "net/socket.h"

#define LOOPBACK "127.0.0.1"

static int read_blob(void *arg, const struct hash *hash, struct buf *out,
		     struct err *err)
{
	return store_read_blob(((struct controller *)arg)->store, hash, out,
			       err);
}

static void recall(void *arg, uint32_t id, struct vec *jobs)
{
	struct err err;

	if (store_recall(((struct controller *)arg)->store, id, jobs, &err) < 0)
		log_error("%s", err.msg);
}

static void log_line(void *arg UNUSED, const char *line)
{
	log_info("%s", line);
}

static int restore(void *cluster, const struct batch *b, struct err *err)
{
	return cluster_restore(cluster, b, err);
}

int controller_load(struct controller *ctl, struct err *err)
{
	const struct cluster_host host = { ctl,		 hold_message,
					   read_blob,	 recall,
					   log_line,	 geteuid(),
					   ctl->hostname };
	struct site *site = ctl->next_site ?: home_read_site(ctl->home, err);

	if (!site)
		return -1;
	ctl->next_site = NULL;
	log_set_level(log_level_named(site->conf.controller_debug));
	EACH (const char, warning, &site->warnings)
		log_warning("%s", warning);
	cluster_free(ctl->cluster);
	ctl->cluster = cluster_new(site, &host, clock_now());
	if (store_load(ctl->store, cluster_horizon(ctl->cluster), restore,
		       ctl->cluster, err) < 0)
		return -1;
	cluster_resume(begin_event(ctl));
	return 0;
}

static int open_state(struct controller *ctl, struct err *err)
{
	char *state = path_in(ctl->home, HOME_STATE);
	char *cluster_key = path_in(state, "cluster.key"),
	     *own_key = path_in(state, "controller.key");
	char *database = path_in(state, "sluice.db");

	if (make_dirs(state, 0700, err) == 0 &&
	    keypair_load(&ctl->cluster_key, cluster_key, err) == 0 &&
	    keypair_load(&ctl->keys.own, own_key, err) == 0) {
		memcpy(ctl->keys.cluster_key, ctl->cluster_key.public_key,
		       sizeof ctl->keys.cluster_key);
		certificate_issue(&ctl->keys.certificate, &ctl->cluster_key,
				  "controller", ROLE_CONTROLLER,
				  ctl->keys.own.public_key);
		ctl->store = store_open(database, ctl->base, err);
	}
	free(state);
	free(cluster_key);
	free(own_key);
	free(database);
	return ctl->store ? 0 : -1;
}

/* Without SlurmctldPort any free port will do, so clusters can share a host. */
static int listen_for_agents(struct controller *ctl, struct err *err)
{
	uint32_t port = ctl->cluster->site->conf.controller_port;
	int fd = tcp_listen(LOOPBACK, &port, err);
	char *path = path_in(ctl->home, HOME_ADDRESS),
	     *address = xasprintf(LOOPBACK ":%u\n", port);

	if (fd >= 0 &&
	    file_replace(path, address, strlen(address), 0644, err) < 0) {
		close(fd);
		fd = -1;
	}
	free(path);
	free(address);
	return fd;
}

static void on_stop(int signal UNUSED, short what UNUSED, void *base)
{
	event_base_loopbreak(base);
}

static int serve(struct controller *ctl, struct err *err)
{
	char *path = path_in(ctl->home, HOME_SOCKET);
	int tcp = listen_for_agents(ctl, err),
	    local = tcp < 0 ? -1 : unix_listen(path, 0666, err);
	struct listener *agents, *commands;
	struct event *stops[2], *hangup;

	free(path);
	if (local < 0)
		return -1;
	agents = listener_new(ctl->base, tcp, peer_accept_agent, ctl);
	commands = listener_new(ctl->base, local, peer_accept_command, ctl);
	for (size_t i = 0; i < LEN(stops); i++) {
		stops[i] = evsignal_new(ctl->base, i ? SIGINT : SIGTERM,
					on_stop, ctl->base);
		event_add(stops[i], NULL);
	}
	hangup = evsignal_new(ctl->base, SIGHUP, on_hangup, ctl);
	event_add(hangup, NULL);
	log_info("sluice %s is serving %u nodes and %u jobs", SLUICE_VERSION,
		 ctl->cluster->site->nodes.n,
		 ctl->cluster->npending + ctl->cluster->nrunning);
	daemon_report(NULL);
	event_base_dispatch(ctl->base);
	event_free(hangup);
	listener_free(agents);
	listener_free(commands);
	for (size_t i = 0; i < LEN(stops); i++)
		event_free(stops[i]);
	return ctl->failed
		       ? err_set(err, "stopping, as the state cannot be read")
		       : 0;
}

static void shut_down(struct controller *ctl)
{
	ctl->stopping = true;
	policy_stop(ctl);
	peers_close_all(ctl);
	mailer_stop(ctl);
	worker_free(ctl->lookups);
	store_close(ctl->store);
	commit_free(ctl);
	users_free(ctl);
	site_free(ctl->next_site);
	cluster_free(ctl->cluster);
	event_base_free(ctl->base);
	free(ctl->home);
	sodium_memzero(ctl, sizeof *ctl);
}

static int run(char *home, struct err *err)
{
	struct controller ctl = { .home = home };
	int rc;

	if (home_settle_daemon(home, NULL, err) < 0)
		return -1;
	raise_file_limit();
	gethostname(ctl.hostname, sizeof ctl.hostname - 1);
	ctl.base = event_base_new();
	ctl.lookups = worker_new(ctl.base);
	commit_init(&ctl);
	rc = open_state(&ctl, err) < 0 || controller_load(&ctl, err) < 0
		     ? -1
		     : serve(&ctl, err);
	if (rc < 0)
		log_error("%s", err->msg);
	else
		log_info("stopped");
	shut_down(&ctl);
	return rc;
}

struct options {
	char *dir;
	bool foreground;
};

int slurmctld_main(char **args)
{
	static const struct opt table[] = {
		{ "dir", 0, &type_text, offsetof(struct options, dir), "DIR",
		  "the cluster's folder" },
		{ "foreground", 'D', &type_flag,
		  offsetof(struct options, foreground), NULL,
		  "do not go into the background" },
		{ 0 },
	};
	struct options o = { 0 };
	struct err err;
	char *home;
	int ready;

	command_parse_options(table, &o, args, "[OPTION...]");
	home = home_find(o.dir, false);
	free(o.dir);
	if (!o.foreground) {
		ready = home_start_daemon(home, NULL, &err);
		must(ready < 0 ? -1 : daemon_await(ready, &err), &err);
		command_exit(0);
	}
	if (run(home, &err) == 0)
		return 0;
	daemon_report(&err);
	fatal("%s", err.msg);
}
