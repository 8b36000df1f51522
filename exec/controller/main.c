/* slurmctld: starting and stopping the controller. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/model/version.h"
#include "core/os/file.h"
#include "core/os/libm.h"
#include "core/os/log.h"
#include "core/os/process.h"
#include "exec/applets.h"
#include "exec/command.h"
#include "exec/controller/links.h"
#include "exec/controller/providers.h"
#include "exec/home.h"
#include "exec/in_force.h"
#include "net/socket.h"

enum { EXPECTED_DESCRIPTORS = 32768 };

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
	huge_pages_advise();
	return cluster_restore(cluster, b, err);
}

int controller_load(struct controller *ctl, struct err *err)
{
	const struct cluster_host host = { ctl,		 hold_message,
					   read_blob,	 recall,
					   log_line,	 geteuid(),
					   ctl->hostname };
	struct site *site = ctl->next_site ?: home_read_site(ctl->home, err);
	struct job_counts counts =
		ctl->cluster ? ctl->cluster->counts : (struct job_counts){ 0 };

	if (!site)
		return -1;
	ctl->next_site = NULL;
	log_set_level(log_level_named(site->conf.controller_debug));
	EACH (const char, warning, &site->warnings)
		log_warning("%s", warning);
	in_force_note(ctl->home, site);
	cluster_free(ctl->cluster);
	ctl->cluster = cluster_new(site, &host, clock_now());
	ctl->cluster->host.epoch = ctl->epoch;
	ctl->cluster->host.make_token = providers_make_token;
	providers_begin_term(ctl);
	ctl->cluster->host.secret_key = ctl->keys.own.secret_key;
	ctl->cluster->counts = counts;
	if (store_load(ctl->store, cluster_horizon(ctl->cluster), restore,
		       ctl->cluster, err) < 0)
		return -1;
	cluster_resume(begin_event(ctl));
	links_review(ctl);
	return 0;
}

/* The keys are made after the database, so they show that there was one. */
static int check_database(const char *database, const char *key,
			  struct err *err)
{
	struct stat st;

	if (access(key, F_OK) == 0 && (stat(database, &st) < 0 || !st.st_size))
		return err_set(
			err,
			"%s is missing or empty; put a backup there with `sluice restore`, or remove its folder to start afresh",
			database);
	return 0;
}

static int open_state(struct controller *ctl, const struct twin *twin,
		      struct err *err)
{
	char *state = path_in(ctl->home, HOME_STATE);
	char *cluster_key = path_in(state, CLUSTER_KEY),
	     *own_key = path_in(state, "controller.key");
	char *database = path_in(state, HOME_DATABASE);
	int rc = -1;

	if (check_database(database, cluster_key, err) == 0 &&
	    (ctl->store = store_open(database, ctl->base, err)) &&
	    (!twin->rank ||
	     (twin_share_key(twin, cluster_key, err) == 0 &&
	      (ctl->mirror = mirror_open(ctl->store, twin->folder, twin->name,
					 ctl->base, err)))) &&
	    keypair_load(&ctl->cluster_key, cluster_key, err) == 0 &&
	    keypair_load(&ctl->keys.own, own_key, err) == 0) {
		memcpy(ctl->keys.cluster_key, ctl->cluster_key.public_key,
		       sizeof ctl->keys.cluster_key);
		certificate_issue(&ctl->keys.certificate, &ctl->cluster_key,
				  CONTROLLER_NAME, ROLE_CONTROLLER,
				  ctl->keys.own.public_key);
		rc = 0;
	}
	free(state);
	free(cluster_key);
	free(own_key);
	free(database);
	return rc;
}

static void on_stop(int signal UNUSED, short what UNUSED, void *base)
{
	event_base_loopbreak(base);
}

static int serve(struct controller *ctl, const int doors[NDOORS],
		 struct err *err)
{
	struct listener *listeners[NDOORS] = { 0 };
	struct event *hangup;

	if (ctl->mirror)
		twin_start_beating(ctl);
	if (controller_load(ctl, err) < 0)
		return -1;
	for (int i = 0; i < NDOORS; i++)
		if (doors[i] >= 0)
			listeners[i] = listener_new(
				ctl->base, fcntl(doors[i], F_DUPFD_CLOEXEC, 0),
				i == FOR_COMMANDS ? peer_accept_command
						  : peer_accept_agent,
				ctl);
	hangup = evsignal_new(ctl->base, SIGHUP, on_hangup, ctl);
	event_add(hangup, NULL);
	log_info("sluice %s is serving %u nodes and %u jobs", SLUICE_VERSION,
		 ctl->cluster->site->nodes.n,
		 ctl->cluster->npending + ctl->cluster->nrunning);
	daemon_report(NULL);
	event_base_dispatch(ctl->base);
	event_free(hangup);
	for (int i = 0; i < NDOORS; i++)
		listener_free(listeners[i]);
	return ctl->failed
		       ? err_set(err, "stopping, as the state cannot be read")
		       : 0;
}

static void shut_down(struct controller *ctl)
{
	ctl->stopping = true;
	policy_stop(ctl);
	peers_close_all(ctl);
	turnstile_free(ctl->turnstile);
	links_free(ctl);
	mailer_stop(ctl);
	worker_free(ctl->lookups);
	worker_free(ctl->examiner);
	store_close(ctl->store);
	commit_free(ctl);
	users_free(ctl);
	passes_free(ctl);
	site_free(ctl->next_site);
	cluster_free(ctl->cluster);
	if (ctl->beat)
		event_free(ctl->beat);
	event_base_free(ctl->base);
	sodium_memzero(ctl, sizeof *ctl);
}

/* From opening the store to closing it. Returns 1 if a twin has taken over, and
 * this controller is to stand by next. */
static int run_term(char *home, const int doors[NDOORS],
		    const struct twin *twin, struct err *err)
{
	static const int signals[] = { SIGTERM, SIGINT };
	struct controller ctl = { .home = home, .base = event_base_new() };
	struct event *stops[LEN(signals)];
	int rc;

	gethostname(ctl.hostname, sizeof ctl.hostname - 1);
	ctl.lookups = worker_new(ctl.base);
	ctl.turnstile = turnstile_new(ctl.base);
	commit_init(&ctl);
	streams_init(&ctl);
	for (size_t i = 0; i < LEN(stops); i++) {
		stops[i] =
			evsignal_new(ctl.base, signals[i], on_stop, ctl.base);
		event_add(stops[i], NULL);
	}
	rc = open_state(&ctl, twin, err);
	if (rc == 0 && (!twin->rank || twin_stand_by(&ctl, twin, doors)))
		rc = serve(&ctl, doors, err) < 0 ? -1 : ctl.deposed;
	for (size_t i = 0; i < LEN(stops); i++)
		event_free(stops[i]);
	shut_down(&ctl);
	return rc;
}

static int run(char *home, struct err *err)
{
	static struct twin twin;
	int doors[NDOORS] = { -1, -1, -1 }, rc;

	libm_load();
	if (home_settle_daemon(home, NULL, err) < 0)
		return -1;
	raise_file_limit();
	grow_file_table(EXPECTED_DESCRIPTORS);
	signal(SIGHUP, SIG_IGN);
	rc = controller_set_up(&(struct controller){ .home = home }, doors,
			       &twin, err);
	while (rc >= 0 && (rc = run_term(home, doors, &twin, err)) > 0)
		continue;
	if (rc < 0)
		log_error("%s", err->msg);
	else
		log_info("stopped");
	free(home);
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
