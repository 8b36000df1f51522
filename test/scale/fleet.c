/* Hosts with real keys, sessions and agents, that only pretend to run jobs. */
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/cluster/agent.h"
#include "core/os/file.h"
#include "exec/home.h"
#include "net/conn.h"
#include "net/socket.h"
#include "test/scale/scale.h"

/* A real agent's pauses between attempts: see exec/agent/uplink.c. */
enum { PAUSE_LEAST_MS = 20, PAUSE_MOST_MS = 2000 };
enum { WATCH_PAUSE_MS = 2 };

struct host {
	const struct fleet *fleet;
	const struct keyring *keys;
	struct event_base *base;
	struct agent agent;
	struct conn *conn;
	struct event *redial, *heartbeat;
	uint32_t pause_ms, heartbeat_ms;
	double heartbeat_sent;
	bool welcome;
};

static void ask_to_enrol(void *arg, uint32_t i, struct buf *framed)
{
	const struct fleet *fleet = arg;
	struct keypair *own = &fleet->keys[i].own;
	char name[NODE_NAME_MAX + 1];

	snprintf(name, sizeof name, "%s%u", fleet->watcher ? "login" : "n",
		 i + 1);
	crypto_sign_keypair(own->public_key, own->secret_key);
	frame_put_message(
		framed, MSG_ENROL, 0,
		&(struct enrolment){ .name = name,
				     .public_key = { (char *)own->public_key,
						     sizeof own->public_key },
				     .login = fleet->watcher });
}

static void take_certificate(void *arg, uint32_t i, const struct frame *reply)
{
	struct keyring *keys = &((struct fleet *)arg)->keys[i];
	struct enrolment e = { 0 };
	struct err err;

	must(wire_get(enrolment_schema, &e, reply->data, reply->len, &err),
	     &err);
	if (e.certificate.len != sizeof keys->certificate ||
	    e.public_key.len != sizeof keys->cluster_key)
		fatal("the controller sent no certificate");
	memcpy(&keys->certificate, e.certificate.p, e.certificate.len);
	memcpy(keys->cluster_key, e.public_key.p, e.public_key.len);
	wire_clear(enrolment_schema, &e);
}

void fleet_enrol(struct fleet *fleet)
{
	fleet->keys = xcalloc(fleet->size, sizeof *fleet->keys);
	load_send(fleet->home,
		  &(struct load){ fleet->size, ask_to_enrol, take_certificate,
				  fleet, .as_root = true });
}

static void send_up(void *arg, enum msg_type type, const void *body)
{
	conn_send(((struct host *)arg)->conn, type, 0, body);
}

static int start_run(void *arg, const struct launch *launch,
		     struct err *err UNUSED)
{
	struct host *h = arg;

	h->fleet->tally->started++;
	if (!str_eq(buf_str(&launch->script), ENDLESS_SCRIPT))
		agent_run_ended(&h->agent, &(struct run_result){ launch->run });
	return 0;
}

static void control_run(void *arg, const struct run_control *control)
{
	struct host *h = arg;

	if (control->what != CONTROL_STOP)
		return;
	h->fleet->tally->stopped++;
	agent_run_ended(&h->agent, &(struct run_result){ control->run, SIGTERM,
							 control->state });
}

static void forget_run(void *arg, const struct run_id *run UNUSED)
{
	((struct host *)arg)->fleet->tally->forgotten++;
}

static void after(struct event *timer, uint64_t ms)
{
	event_add(timer, &(struct timeval){ (time_t)(ms / 1000),
					    (long)(ms % 1000 * 1000) });
}

static void on_heartbeat(int fd UNUSED, short what UNUSED, void *arg)
{
	struct host *h = arg;

	h->heartbeat_sent = milliseconds();
	send_up(h, MSG_HEARTBEAT, NULL);
	if (!h->fleet->watcher)
		after(h->heartbeat, h->heartbeat_ms);
}

static void time_heartbeat(struct host *h)
{
	struct tally *tally = h->fleet->tally;
	uint32_t us = (uint32_t)((milliseconds() - h->heartbeat_sent) * 1e3);

	tally->longest_us = MAX(tally->longest_us, us);
	tally->round_trips++;
	after(h->heartbeat, WATCH_PAUSE_MS);
}

/* Heartbeats are spread over their period, so that each wakes the controller.
 */
static void welcomed(struct host *h, const struct cluster_info *info)
{
	struct conf conf;

	conf_init_from(&conf, &info->settings);
	h->heartbeat_ms = conf_silence(&conf) * 1000 / 3;
	conf_free(&conf);
	after(h->heartbeat,
	      h->fleet->watcher ? 0 : random_u64() % h->heartbeat_ms);
	h->pause_ms = PAUSE_LEAST_MS;
	h->fleet->tally->connected += !h->welcome;
	h->welcome = true;
}

static void on_frame(void *arg, const struct frame *f)
{
	struct host *h = arg;
	struct err err;
	void *body = message_decode(f->type, f->data, f->len, &err);

	if (!body)
		fatal("from the controller: %s", err.msg);
	if (f->type == MSG_ERROR)
		fatal("%s was refused: %s", h->keys->certificate.name,
		      ((struct refusal *)body)->message);
	if (f->type == MSG_WELCOME)
		welcomed(h, body);
	else if (f->type == MSG_HEARTBEAT && h->fleet->watcher)
		time_heartbeat(h);
	else if (f->type == MSG_LAUNCH || f->type == MSG_CONTROL ||
		 f->type == MSG_FORGET)
		agent_receive(&h->agent, f->type, body);
	message_free(f->type, body);
}

static void on_closed(void *arg, const char *why UNUSED)
{
	struct host *h = arg;

	h->fleet->tally->connected -= h->welcome;
	h->welcome = false;
	agent_disconnected(&h->agent);
	event_del(h->heartbeat);
	conn_free(h->conn);
	h->conn = NULL;
	after(h->redial, h->pause_ms / 2 + random_u64() % (h->pause_ms / 2));
	h->pause_ms = MIN(2 * h->pause_ms, PAUSE_MOST_MS);
}

static void on_session(void *arg, const struct certificate *peer UNUSED)
{
	struct host *h = arg;

	if (!h->fleet->watcher)
		agent_register(&h->agent);
}

static void on_redial(int unused UNUSED, short what UNUSED, void *arg)
{
	static const struct conn_handlers handlers = { on_frame, on_closed,
						       on_session };
	struct host *h = arg;
	char *address = home_read_line(h->fleet->home, HOME_ADDRESS);
	struct err err;
	int fd = address ? tcp_dial(address, 0, &err) : -1;

	free(address);
	if (fd < 0) {
		on_closed(h, NULL);
		return;
	}
	h->conn = conn_new(h->base, fd, &handlers, h);
	conn_secure(h->conn, h->keys, true);
}

static _Noreturn void serve(const struct fleet *fleet)
{
	struct host *hosts = xcalloc(fleet->size, sizeof *hosts);
	struct event_base *base = event_base_new();

	for (uint32_t i = 0; i < fleet->size; i++) {
		struct host *h = &hosts[i];

		*h = (struct host){
			.fleet = fleet,
			.keys = &fleet->keys[i],
			.base = base,
			.agent.host = { h, send_up, start_run, control_run,
					forget_run },
			.agent.self = { .boot = random_u64(),
					.boot_time = clock_now(),
					.agent_start = clock_now(),
					.hw = { NODE_CPUS, 1, 2, NODE_CPUS / 2,
						1, NODE_MEGABYTES },
					.root = true },
			.redial = evtimer_new(base, on_redial, h),
			.heartbeat = evtimer_new(base, on_heartbeat, h),
			.pause_ms = PAUSE_LEAST_MS,
		};
		after(h->redial, 0);
	}
	event_base_dispatch(base);
	_exit(1);
}

void fleet_start(struct fleet *fleet)
{
	fleet->tally = mmap(NULL, sizeof *fleet->tally, PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (fleet->tally == MAP_FAILED || (fleet->pid = fork()) < 0)
		fatal("cannot start the pretend hosts: %m");
	if (!fleet->pid)
		serve(fleet);
}

void fleet_stop(struct fleet *fleet)
{
	kill(fleet->pid, SIGKILL);
	waitpid(fleet->pid, NULL, 0);
	munmap(fleet->tally, sizeof *fleet->tally);
	fleet->tally = NULL;
}
