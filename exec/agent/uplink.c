/* The agent dials the controller and keeps the connection, so it works from
 * behind NAT.
 */
#include "core/os/file.h"
#include "core/os/log.h"
#include "core/os/process.h"
#include "exec/agent/daemon.h"
#include "exec/agent/hardware.h"
#include "exec/home.h"
#include "net/socket.h"

enum { PAUSE_LEAST_MS = 20, PAUSE_MOST_MS = 2000, COMPLAINTS_MOST = 16 };
/* With a twin, another controller may be waiting for us. */
enum { TWIN_PAUSE_MOST_MS = 400, TWIN_HANDSHAKE_SECONDS = 2 };

static void hang_up(struct daemon *d)
{
	relay_close_all(d);
	readers_disown(d);
	fetcher_clear(&d->fetcher);
	agent_disconnected(&d->agent);
	event_del(d->heartbeat);
	valves_forget(&d->upward, d->uplink);
	runs_unpause(d, NULL);
	conn_free(d->uplink);
	d->uplink = NULL;
}

static void on_closed(void *arg, const char *why)
{
	struct daemon *d = arg;
	/* Spread out, so that a large cluster does not come back all at once.
	 */
	int ms = d->pause_ms / 2 + (int)(random_u64() % (d->pause_ms / 2));

	why = why ?: "it hung up";
	if (!strs_has(&d->complaints, why) &&
	    d->complaints.n < COMPLAINTS_MOST) {
		log_warning("no connection to the controller: %s", why);
		strs_add(&d->complaints, why);
	}
	d->failures += !d->agent.connected || d->epoch;
	hang_up(d);
	event_add(d->redial, &(struct timeval){ ms / 1000, ms % 1000 * 1000L });
	d->pause_ms = MIN(2 * d->pause_ms,
			  d->epoch ? TWIN_PAUSE_MOST_MS : PAUSE_MOST_MS);
}

static void on_heartbeat(int fd UNUSED, short what UNUSED, void *arg)
{
	struct daemon *d = arg;
	int64_t ms = conf_silence(&d->node.conf) * 1000 / 3;
	struct vitals vitals = hardware_vitals();

	uplink_send(d, MSG_HEARTBEAT, &vitals);
	if (ms)
		event_add(d->heartbeat,
			  &(struct timeval){ ms / 1000, ms % 1000 * 1000 });
}

/* So that an agent which starts while the first is dead finds the second. */
static void remember_twins(const struct daemon *d)
{
	char *known = home_read_line(d->node.home, HOME_TWINS);
	struct buf both = { 0 };
	struct err err;

	for (uint32_t i = 0;
	     d->epoch && i < MIN(d->node.conf.controller_hosts.n, 2); i++) {
		char *address = controller_address(&d->node.conf, i);

		buf_sep(&both, " ");
		buf_adds(&both, address);
		free(address);
	}
	if (!str_eq(known ?: "", buf_str(&both)) &&
	    home_write_line(d->node.home, HOME_TWINS, buf_str(&both), &err) < 0)
		log_error("%s", err.msg);
	free(known);
	buf_free(&both);
}

/* One that a firewall can be told of; zero for any. */
static uint32_t door_port(const struct daemon *d)
{
	if (address_is_loopback(d->address))
		return 0;
	return d->node.conf.agent_port ?: (uint16_t)(d->controller_port + 1);
}

/* We listen only where we reach the controller from, which is loopback unless
 * the cluster admits other hosts. Returns whether that is news. */
static bool open_door(struct daemon *d)
{
	struct err err = { .msg = "this host's address is not known" };
	const char *door = d->address
				   ? shelf_listen(d->fetcher.shelf, d->address,
						  door_port(d), &err)
				   : NULL;
	bool moved = !str_eq(door, d->agent.self.door);

	if (!door)
		log_warning("cannot relay to other nodes: %s", err.msg);
	str_set(&d->agent.self.door, door);
	return moved;
}

static void welcomed(struct daemon *d, const struct cluster_info *info)
{
	struct err err;

	if (info->epoch && info->epoch < d->epoch) {
		on_closed(d, "that controller has been superseded");
		return;
	}
	d->epoch = d->inbox.epoch = info->epoch;

	conf_free(&d->node.conf);
	conf_init_from(&d->node.conf, &info->settings);
	log_set_level(log_level_named(d->node.conf.agent_debug));
	if (!d->only_address)
		remember_twins(d);
	if (d->spawner >= 0 && spawner_configure(d->spawner, info, &err) < 0)
		log_error("%s", err.msg);
	if (d->complaints.n)
		log_info("connected to the controller");
	conn_expect(d->uplink, conf_silence(&d->node.conf));
	on_heartbeat(-1, 0, d);
	/* Only now do we know SlurmdPort. */
	if (d->agent.self.door && open_door(d))
		agent_register(&d->agent);
	strs_free(&d->complaints);
	d->pause_ms = PAUSE_LEAST_MS;
}

static void reboot_host(const struct daemon *d)
{
	struct strs argv = { 0 }, env = { 0 };
	struct err err;

	strs_split(&argv, d->node.conf.reboot_program, " ");
	strs_add(&env, "PATH=/usr/sbin:/usr/bin:/sbin:/bin");
	env_set(&env, "SLURM_NODE_NAME", "%s", d->node.node);
	if (argv.n && process_spawn(argv.v[0], argv.v, env.v, -1, &err) < 0)
		log_error("RebootProgram: %s", err.msg);
	strs_free(&argv);
	strs_free(&env);
}

static void deliver(void *arg, enum msg_type type, const void *body)
{
	struct daemon *d = arg;

	if (type == MSG_STREAM)
		runs_forward(d, body);
	else
		agent_receive(&d->agent, type, body);
}

static void take_for_run(struct daemon *d, enum msg_type type, void *body)
{
	if (type == MSG_LAUNCH_TICKET || type == MSG_STREAM_TICKET)
		fetcher_take(&d->fetcher, body);
	else if (type == MSG_LAUNCH || type == MSG_CONTROL ||
		 type == MSG_FORGET || type == MSG_STREAM)
		inbox_take(&d->inbox, type, body);
}

static void on_frame(void *arg, const struct frame *f)
{
	struct daemon *d = arg;
	struct err err;
	void *body;

	if (f->channel) {
		relay_deliver(d, f);
		return;
	}
	body = message_decode(f->type, f->data, f->len, &err);
	if (!body)
		log_error("from the controller: %s", err.msg);
	else if (f->type == MSG_ERROR)
		on_closed(d, ((const struct refusal *)body)->message);
	else if (f->type == MSG_REBOOT)
		reboot_host(d);
	else if (f->type == MSG_PROBE)
		probe_answer(d, wire_dup(probe_schema, body));
	else if (f->type == MSG_READ_OUTPUT)
		readers_ask(d, body);
	else if (f->type == MSG_WELCOME)
		welcomed(d, body);
	else if (f->type == MSG_RUN_HOOK)
		hooks_run(&d->hooks, body);
	else if (!is_stream(f->type) || !runs_drop(d, f->type, body))
		take_for_run(d, f->type, body);
	message_free(f->type, body);
}

static void on_session(void *arg, const struct certificate *peer)
{
	struct daemon *d = arg;

	if (peer->role != ROLE_CONTROLLER) {
		on_closed(d, "what answers there is not a controller");
		return;
	}
	/* One that stands by hangs up, and one that is frozen says nothing. */
	conn_expect(d->uplink, conf_silence(&d->node.conf));
	if (d->keys.certificate.role != ROLE_COMPUTE) {
		d->agent.connected = true;
		return;
	}
	memcpy(d->inbox.public_key, peer->public_key, sizeof peer->public_key);
	open_door(d);
	agent_register(&d->agent);
}

static void list_addresses(const struct daemon *d, struct strs *addresses)
{
	static const char *const files[] = { HOME_ADDRESS, HOME_TWINS };

	if (d->only_address)
		strs_add(addresses, d->only_address);
	for (size_t i = 0; !d->only_address && i < LEN(files); i++) {
		char *line = home_read_line(d->node.home, files[i]);
		struct strs words = { 0 };

		strs_split(&words, line, " ");
		EACH (const char, word, &words)
			if (!strs_has(addresses, word))
				strs_add(addresses, word);
		strs_free(&words);
		free(line);
	}
}

void uplink_dial(struct daemon *d)
{
	static const struct conn_handlers handlers = { on_frame, on_closed,
						       on_session };
	struct strs addresses = { 0 };
	struct err err;
	uint32_t n;
	int fd;

	if (d->uplink)
		return;
	list_addresses(d, &addresses);
	n = addresses.n;
	fd = n ? tcp_dial(addresses.v[d->failures % n], d->failures / n, &err)
	       : err_set(&err, "cannot read %s/" HOME_ADDRESS, d->node.home);
	d->controller_port = DEFAULT_PORT;
	if (fd >= 0)
		free(address_split(addresses.v[d->failures % n],
				   &d->controller_port, &err));
	strs_free(&addresses);
	if (fd < 0) {
		on_closed(d, err.msg);
		return;
	}
	free(d->address);
	d->address = tcp_own_address(fd);
	d->uplink = conn_new(d->base, fd, &handlers, d);
	conn_secure(d->uplink, &d->keys, true);
	if (n > 1 || d->only_address)
		conn_expect(d->uplink, TWIN_HANDSHAKE_SECONDS);
}

void uplink_renew(struct daemon *d)
{
	hang_up(d);
	uplink_dial(d);
}

static void on_redial(int fd UNUSED, short what UNUSED, void *d)
{
	uplink_dial(d);
}

static bool report_hook(void *arg, const struct run_result *result)
{
	struct daemon *d = arg;

	if (d->agent.connected)
		uplink_send(d, MSG_HOOK_ENDED, result);
	return d->agent.connected;
}

static void unpause(void *d, const struct flow *flow)
{
	if (flow->name.peer)
		relay_unpause(d, flow->name.peer);
	else
		runs_unpause(d, &flow->name.run);
}

void uplink_pass(struct daemon *d, const struct frame *f, uint32_t uid,
		 struct conn *source, const struct flow *flow)
{
	conn_send_frame(d->uplink, f);
	valve_count(&d->upward, d->uplink, uid, FRAME_HEAD + f->len);
	if (valve_stops(&d->upward, d->uplink, uid, flow))
		conn_pause(source, true);
}

void uplink_init(struct daemon *d)
{
	d->upward = (struct valves){ d->base, d, unpause };
	d->downward = (struct valves){ d->base, d, runs_remind };
	d->hooks = (struct hooks){ d->base, d->node.home, d->node.node,
				   report_hook, d };
	d->inbox = (struct inbox){ d, deliver };
	d->fetcher = (struct fetcher){ d->base,	  &d->keys,
				       &d->inbox, shelf_new(d->base, &d->keys),
				       d,	  uplink_send };
	d->redial = evtimer_new(d->base, on_redial, d);
	d->heartbeat = evtimer_new(d->base, on_heartbeat, d);
	d->pause_ms = PAUSE_LEAST_MS;
}

void uplink_send(void *arg, enum msg_type type, const void *body)
{
	conn_send(((struct daemon *)arg)->uplink, type, 0, body);
}

void uplink_free(struct daemon *d)
{
	hang_up(d);
	valves_free(&d->upward);
	readers_free(d);
	shelf_free(d->fetcher.shelf);
	worker_free(d->prober);
	hooks_free(&d->hooks);
	strs_free(&d->complaints);
	free(d->address);
	event_free(d->redial);
	event_free(d->heartbeat);
}
