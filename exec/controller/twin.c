/* The fail-over twin: standing by, deciding to take over, and showing that the
 * leader lives. What keeps that safe is in core/cluster/journal.h; nothing here
 * has to be right for no job to be lost or doubled.
 *
 * A controller that stands by follows the journal, and relays its own host's
 * commands to the leader as a login host does.
 */
#include <fcntl.h>
#include <netinet/in.h>
#include <unistd.h>

#include "core/os/file.h"
#include "core/os/log.h"
#include "core/os/process.h"
#include "exec/agent/daemon.h"
#include "exec/controller/controller.h"
#include "exec/home.h"
#include "net/socket.h"
#include "store/shelf.h"

enum {
	LOOK_MS = 100,
	BEAT_MS = 500,
	SILENCE_MS = TWIN_SILENCE_SECONDS * 1000,
	KNOCKS_MOST = 64
};

void twin_configure(struct twin *twin, const struct site *site,
		    bool admits_hosts)
{
	const struct conf *conf = &site->conf;

	if (conf->controller_hosts.n < 2)
		return;
	for (uint32_t i = 2; i-- && admits_hosts && conf->shared_folder;) {
		char *host = conf_controller(conf, i, true);

		if (host_is_local(host))
			twin->rank = i + 1;
		free(host);
	}
	if (!twin->rank) {
		log_warning(
			"there is no fail-over: that takes StateSaveLocation, `sluice up --listen`, and this host as one of the first two SlurmctldHost");
		return;
	}
	twin->folder = path_in(conf->shared_folder, SHELF_FOLDER);
	twin->name = conf_controller(conf, twin->rank - 1, false);
	twin->other = controller_address(conf, 2 - twin->rank);
}

int twin_share_key(const struct twin *twin, const char *own, struct err *err)
{
	char *shared = path_in(twin->folder, CLUSTER_KEY);
	struct buf theirs = { 0 }, ours = { 0 };
	struct keypair made;
	int rc = make_dirs(twin->folder, 0700, err);

	if (rc == 0 && access(shared, F_OK) < 0 && twin->rank > 1)
		rc = err_set(
			err,
			"%s is not there: start the first SlurmctldHost first, and check that the folder is shared",
			shared);
	else if (rc == 0 && access(shared, F_OK) < 0)
		rc = keypair_load(&made, own, err) < 0 ||
				     file_read(own, &ours, sizeof made, err) < 0
			     ? -1
			     : file_replace(shared, ours.p, ours.len, 0600,
					    err);
	else if (rc == 0 &&
		 (rc = file_read(shared, &theirs, sizeof made, err)) == 0 &&
		 file_read(own, &ours, sizeof made, err) < 0)
		rc = file_replace(own, theirs.p, theirs.len, 0600, err);
	else if (rc == 0 &&
		 (ours.len != theirs.len ||
		  memcmp(buf_str(&ours), buf_str(&theirs), ours.len) != 0))
		rc = err_set(
			err,
			"%s belongs to another cluster than this folder does",
			twin->folder);
	sodium_memzero(&made, sizeof made);
	sodium_memzero(ours.p, ours.len);
	sodium_memzero(theirs.p, theirs.len);
	buf_free(&ours);
	buf_free(&theirs);
	free(shared);
	return rc;
}

struct standby {
	struct controller *ctl;
	const struct twin *twin;
	struct daemon relay;
	struct vec knocks;
	bool leads, complained;

	uint64_t epoch;
	bool ours; /* we led that epoch */
	struct epoch_signs signs;
	/* When the epoch last showed life, when its leader last served us, and
	 * when another host last came to us for want of it. */
	int64_t lived_ms, served_ms, knocked_ms;
};

struct knock {
	struct standby *standby;
	struct conn *conn;
};

static void end_knock(void *arg, const char *why UNUSED)
{
	struct knock *knock = arg;

	vec_remove(&knock->standby->knocks, knock);
	conn_free(knock->conn);
	free(knock);
}

static void on_knocker_known(void *arg, const struct certificate *cert)
{
	struct knock *knock = arg;

	if (cert->role == ROLE_COMPUTE || cert->role == ROLE_LOGIN)
		knock->standby->knocked_ms = clock_ms();
	end_knock(knock, NULL);
}

static bool is_from_this_host(int fd)
{
	struct sockaddr_in6 ends[2] = { 0 };

	getsockname(fd, &ends[0], &(socklen_t){ sizeof ends[0] });
	getpeername(fd, &ends[1], &(socklen_t){ sizeof ends[1] });
	ends[0].sin6_port = ends[1].sin6_port = 0;
	return memcmp(&ends[0], &ends[1], sizeof ends[0]) == 0;
}

static void on_knock(void *arg, int fd)
{
	static const struct conn_handlers handlers = {
		.closed = end_knock, .ready = on_knocker_known
	};
	struct standby *s = arg;
	struct knock *knock;

	if (is_from_this_host(fd)) {
		close(fd);
		return;
	}
	if (s->knocks.n >= KNOCKS_MOST)
		end_knock(s->knocks.v[0], NULL);
	knock = NEW(struct knock);
	*knock = (struct knock){ s,
				 conn_new(s->ctl->base, fd, &handlers, knock) };
	conn_secure(knock->conn, &s->ctl->keys, false);
	vec_add(&s->knocks, knock);
}

static int watch_leader(struct standby *s, struct err *err)
{
	struct shelf shelf = shelf_at(s->twin->folder);
	struct epoch_signs signs = { 0 };
	struct epoch_head head = { 0 };
	uint64_t epoch;

	if (shelf.newest(shelf.arg, &epoch, err) < 0 ||
	    (epoch && (shelf_look(s->twin->folder, epoch, &signs, err) < 0 ||
		       journal_head(&shelf, epoch, &head, err) < 0)))
		return -1;
	if (epoch != s->epoch || signs.touched != s->signs.touched)
		s->lived_ms = clock_ms();
	if (s->relay.agent.connected)
		s->served_ms = clock_ms();
	else if (epoch != s->epoch)
		s->served_ms = 0;
	s->epoch = epoch;
	s->signs = signs;
	s->ours =
		epoch ? str_eq(head.leader, s->twin->name) : s->twin->rank == 1;
	wire_clear(epoch_head_schema, &head);
	return 0;
}

/* NULL while the leader should be left alone. */
static const char *reason_to_lead(const struct standby *s)
{
	int64_t now = clock_ms();

	if (s->ours != s->signs.fenced)
		return s->ours ? "no other controller does"
			       : "the leader has stood down";
	if (now - s->lived_ms > SILENCE_MS)
		return "the leader shows no sign of life";
	/* If we are the one who is cut off, nobody knocks. And as we must once
	 * have reached it, two that cannot reach each other do not take turns.
	 */
	if (s->served_ms && now - s->served_ms > 2 * BEAT_MS &&
	    s->knocked_ms > s->served_ms + BEAT_MS &&
	    now - s->lived_ms < 2 * BEAT_MS)
		return "neither we nor the nodes can reach the leader";
	return NULL;
}

static void look(int fd UNUSED, short what UNUSED, void *arg)
{
	struct standby *s = arg;
	struct mirror *mirror = s->ctl->mirror;
	const char *reason = NULL;
	struct err err;
	int rc = mirror_follow(mirror, &err) < 0 ? -1 : watch_leader(s, &err);

	if (rc == 0 && (reason = reason_to_lead(s)))
		rc = mirror_lead(mirror, s->epoch, &err);
	if (rc < 0 && !s->complained)
		log_error("cannot follow the leader: %s", err.msg);
	s->complained = rc < 0;
	if (rc <= 0)
		return;
	log_info("leading epoch %ju, since %s", (uintmax_t)s->epoch + 1,
		 reason);
	s->leads = true;
	s->ctl->epoch = s->epoch + 1;
	event_base_loopbreak(s->ctl->base);
}

bool twin_stand_by(struct controller *ctl, const struct twin *twin,
		   const int doors[NDOORS])
{
	struct standby s = { ctl, twin, .lived_ms = clock_ms() };
	struct event *looks = event_new(ctl->base, -1, EV_PERSIST, look, &s);
	struct listener *listeners[NDOORS];

	s.relay = (struct daemon){ .node = { ctl->home, twin->name },
				   .base = ctl->base,
				   .keys = ctl->keys,
				   .only_address = twin->other,
				   .spawner = -1 };
	uplink_init(&s.relay);
	for (int i = 0; i < NDOORS; i++)
		listeners[i] = listener_new(
			ctl->base, fcntl(doors[i], F_DUPFD_CLOEXEC, 0),
			i == FOR_COMMANDS ? relay_accept : on_knock,
			i == FOR_COMMANDS ? (void *)&s.relay : &s);
	event_add(looks, &(struct timeval){ .tv_usec = LOOK_MS * 1000 });
	look(-1, 0, &s);
	if (!s.leads) {
		log_info("standing by for %s", twin->other);
		daemon_report(NULL);
		uplink_dial(&s.relay);
		event_base_dispatch(ctl->base);
	}
	for (int i = 0; i < NDOORS; i++)
		listener_free(listeners[i]);
	for (uint32_t i = s.knocks.n; i--;)
		end_knock(s.knocks.v[i], NULL);
	vec_free(&s.knocks);
	uplink_free(&s.relay);
	conf_free(&s.relay.node.conf);
	sodium_memzero(&s.relay.keys, sizeof s.relay.keys);
	event_free(looks);
	return s.leads;
}

void twin_step_down(struct controller *ctl, const struct err *why)
{
	if (ctl->stopping)
		return;
	log_warning("no longer leading: %s", why->msg);
	ctl->deposed = ctl->stopping = true;
	event_base_loopbreak(ctl->base);
}

static void on_beaten(void *arg, const struct err *failure)
{
	struct controller *ctl = arg;

	if (failure)
		twin_step_down(ctl, failure);
	else if (!ctl->stopping)
		event_add(ctl->beat,
			  &(struct timeval){ .tv_usec = BEAT_MS * 1000 });
}

static void on_beat(int fd UNUSED, short what UNUSED, void *arg)
{
	struct controller *ctl = arg;

	mirror_beat(ctl->mirror, ctl->resigning, on_beaten, ctl);
}

void twin_start_beating(struct controller *ctl)
{
	ctl->outbox.has_twin = true;
	ctl->beat = evtimer_new(ctl->base, on_beat, ctl);
	on_beat(-1, 0, ctl);
}

int on_takeover(struct controller *ctl, struct call *call, struct err *err)
{
	if (!ctl->mirror || !map_get(&ctl->sessions, STR_KEY(CONTROLLER_NAME)))
		return err_set(err, "no other controller is standing by");
	ctl->resigning = true;
	cluster_reply(ctl->cluster, call->who->peer, call->type, NULL);
	return 0;
}
