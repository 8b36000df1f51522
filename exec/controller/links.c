/* Passing commands' requests to the controllers of trusted clusters.
 *
 * A link is kept open and asked for a sign of life each second. So a cluster
 * that is frozen or cut off is known to be before a command asks for it, and no
 * command waits for more than what is left of AWAY_SECONDS.
 */
#include "exec/controller/links.h"

#include <unistd.h>

#include "core/cluster/federation.h"
#include "core/os/file.h"
#include "core/os/log.h"
#include "net/socket.h"

/* A request has a cluster dialled at once, so one that refuses can wait. */
enum { REDIAL_SECONDS = 30 };

struct cluster_link {
	struct controller *ctl;
	char *name;
	struct keyring keys;
	struct worker *resolver;
	struct event *tick;

	struct conn *conn;
	bool up; /* it has answered on this connection */
	bool unheard; /* an address of this round has kept silent */
	bool silent; /* the last round ended so, and requests are refused at
			once */
	bool complained;
	uint32_t failures,
		tried; /* in all, and in this round of its addresses */
	int64_t redial_ms;
	struct err why; /* it is not up */

	/* The resolver's, while `address` is set: */
	char *address;
	uint32_t attempt;
	int fd;
	struct err dial_error;

	struct idmap visits; /* by channel */
	uint32_t last_channel;
};

/* One command's dealings with another cluster. */
struct visit {
	struct cluster_link *link;
	struct peer *command;
	uint32_t channel, vouched, unanswered;
	bool opened;
	struct forwarding *request; /* that waits for the link */
};

static const struct trust *trust_of(const struct cluster_link *l)
{
	return directory_trust(&l->ctl->cluster->directory, l->name);
}

static void visit_free(struct visit *v)
{
	idmap_del(&v->link->visits, v->channel);
	wire_free(forwarding_schema, v->request);
	free(v);
}

static void visit_send(struct visit *v)
{
	const struct caller *who = &v->command->who;
	const struct forwarding *request = v->request;

	if (!v->opened)
		conn_send(v->link->conn, MSG_RELAY_OPEN, v->channel,
			  &(struct credentials){ .uid = who->uid,
						 .gid = who->gid,
						 .user = who->user,
						 .rights = v->vouched });
	conn_send_frame(v->link->conn,
			&(struct frame){ request->type, v->channel,
					 request->body.p, request->body.len });
	v->opened = true;
	v->unanswered++;
	wire_free(forwarding_schema, v->request);
	v->request = NULL;
}

static int refuse(const struct cluster_link *l, int code, struct err *err)
{
	return err_code(err, code, "cluster %s cannot be reached: %s", l->name,
			l->why.msg);
}

static void end_visits(struct cluster_link *l)
{
	struct err err;

	IDMAP_EACH (struct visit, v, &l->visits) {
		refuse(l, v->unanswered ? E_CLUSTER_CUT_OFF : E_CLUSTER_AWAY,
		       &err);
		if (v->unanswered || v->request)
			cluster_refuse(
				begin_event(l->ctl),
				&(struct call){ &v->command->who, MSG_FORWARD },
				&err);
		v->command->visit = NULL;
		visit_free(v);
	}
}

static void hang_up(struct cluster_link *l)
{
	conn_free(l->conn);
	l->conn = NULL;
	l->up = false;
}

static void dial(struct cluster_link *l);

/* Visits that wait for the link fail once each address has been tried. */
static void fail(struct cluster_link *l, const char *why, bool silence)
{
	const struct trust *t = trust_of(l);
	bool was_up = l->up;

	hang_up(l);
	l->unheard |= silence;
	if (silence)
		err_set(&l->why, "it has not answered for %d seconds",
			AWAY_SECONDS);
	else if (!l->unheard)
		err_set(&l->why, "%s", why);
	l->failures += !was_up || silence;
	if (t && !was_up && ++l->tried < t->addresses.n) {
		dial(l);
		return;
	}
	if (t && !l->complained)
		log_warning("cluster %s cannot be reached: %s", l->name,
			    l->why.msg);
	l->complained = true;
	l->silent = l->unheard;
	l->unheard = false;
	l->tried = 0;
	l->redial_ms =
		clock_ms() + (l->silent || was_up ? 0 : REDIAL_SECONDS * 1000);
	end_visits(l);
}

static void on_closed(void *arg, const char *why)
{
	struct cluster_link *l = arg;

	fail(l, why ?: "it hung up", conn_timed_out(l->conn));
}

static void come_up(struct cluster_link *l)
{
	if (l->complained)
		log_info("cluster %s answers again", l->name);
	l->up = true;
	l->silent = l->unheard = l->complained = false;
	l->tried = 0;
	IDMAP_EACH (struct visit, v, &l->visits)
		visit_send(v);
}

static void on_frame(void *arg, const struct frame *f)
{
	struct cluster_link *l = arg;
	struct visit *v = idmap_get(&l->visits, f->channel);

	if (!f->channel && f->type == MSG_ERROR) {
		fail(l,
		     "it does not trust this cluster; run there what `sluice trust` prints here",
		     false);
	} else if (!f->channel && !l->up) {
		come_up(l);
	} else if (v && v->unanswered &&
		   (f->type == MSG_REPLY || f->type == MSG_ERROR)) {
		v->unanswered--;
		/* It tells nothing of our state, so it waits for no commit. */
		peer_send(v->command, f->type,
			  &(struct buf){ (char *)f->data, f->len });
	}
}

/* One that stands by, or does not trust us, also gets this far. */
static void on_session(void *arg, const struct certificate *peer)
{
	struct cluster_link *l = arg;

	if (peer->role != ROLE_CONTROLLER) {
		fail(l, "what answers there is not a controller", false);
		return;
	}
	conn_expect(l->conn, AWAY_SECONDS);
	conn_send(l->conn, MSG_HEARTBEAT, 0, NULL);
}

static void connect_aside(void *arg)
{
	struct cluster_link *l = arg;

	l->fd = tcp_dial(l->address, l->attempt, &l->dial_error);
}

static void connecting(void *arg)
{
	static const struct conn_handlers handlers = { on_frame, on_closed,
						       on_session };
	struct cluster_link *l = arg;
	const struct trust *t = l->ctl->stopping ? NULL : trust_of(l);

	str_set(&l->address, NULL);
	if (!t) {
		if (l->fd >= 0)
			close(l->fd);
	} else if (l->fd < 0) {
		fail(l, l->dial_error.msg, false);
	} else {
		memcpy(l->keys.cluster_key, t->key.p, PUBLIC_KEY_BYTES);
		l->conn = conn_new(l->ctl->base, l->fd, &handlers, l);
		conn_secure(l->conn, &l->keys, true);
		conn_expect(l->conn, AWAY_SECONDS);
	}
}

/* Looking a name up may block, so that is done beside the loop. */
static void dial(struct cluster_link *l)
{
	const struct trust *t = trust_of(l);

	if (l->conn || l->address)
		return;
	l->address = xstrdup(t->addresses.v[l->failures % t->addresses.n]);
	l->attempt = l->failures / t->addresses.n;
	worker_add(l->resolver, connect_aside, connecting, l);
}

static void on_tick(int fd UNUSED, short what UNUSED, void *arg)
{
	struct cluster_link *l = arg;

	if (l->up)
		conn_send(l->conn, MSG_HEARTBEAT, 0, NULL);
	else if (clock_ms() >= l->redial_ms)
		dial(l);
}

/* A link lasts as long as the controller, since its resolver may be busy. */
static struct cluster_link *link_to(struct controller *ctl, const char *name)
{
	struct cluster_link *l;

	EACH (struct cluster_link, known, &ctl->links)
		if (str_ieq(known->name, name))
			return known;
	l = NEW(struct cluster_link);
	*l = (struct cluster_link){
		ctl, xstrdup(name), .resolver = worker_new(ctl->base),
		.tick = event_new(ctl->base, -1, EV_PERSIST, on_tick, l)
	};
	l->keys = (struct keyring){ ctl->cluster_key, { .role = ROLE_GUEST } };
	memcpy(l->keys.certificate.public_key, ctl->cluster_key.public_key,
	       PUBLIC_KEY_BYTES);
	vec_add(&ctl->links, l);
	return l;
}

void links_review(struct controller *ctl)
{
	EACH (const struct trust, t, &ctl->cluster->directory.trusted)
		event_add(link_to(ctl, t->name)->tick,
			  &(struct timeval){ .tv_sec = 1 });
	EACH (struct cluster_link, l, &ctl->links) {
		const struct trust *t = trust_of(l);

		if (!t)
			event_del(l->tick);
		if (!t || !l->up ||
		    memcmp(t->key.p, l->keys.cluster_key, PUBLIC_KEY_BYTES) !=
			    0) {
			hang_up(l);
			l->silent = l->unheard = false;
			l->tried = l->redial_ms = 0;
			err_set(&l->why, "the trust in it is being changed");
			end_visits(l);
		}
	}
}

static struct visit *visit_new(struct cluster_link *l, struct peer *command,
			       const struct call *call)
{
	struct visit *v = NEW(struct visit);

	do
		l->last_channel++;
	while (!l->last_channel || idmap_get(&l->visits, l->last_channel));
	*v = (struct visit){ l, command, l->last_channel,
			     rights_vouched(call->who, call->rights) };
	idmap_put(&l->visits, v->channel, v);
	return v;
}

void links_command_gone(struct peer *command)
{
	struct visit *v = command->visit;

	if (!v)
		return;
	command->visit = NULL;
	if (v->opened)
		conn_send(v->link->conn, MSG_RELAY_CLOSE, v->channel, NULL);
	visit_free(v);
}

int on_forward(struct controller *ctl, struct call *call, struct err *err)
{
	struct forwarding *request = call->body;
	const struct message *m = message_of(request->type);
	const struct trust *t =
		directory_trust(&ctl->cluster->directory, request->cluster);
	struct peer *command = peer_find(ctl, call->who->peer);
	struct cluster_link *l;

	if (!t)
		return err_code(
			err, E_CLUSTER_AWAY,
			"cluster %s cannot be reached: it is not trusted here",
			request->cluster ?: "");
	/* Those without an answer open channels, and are the controller's own.
	 */
	if (!m || !m->reply)
		return err_code(err, E_NOT_SUPPORTED,
				"message %u cannot go to another cluster",
				request->type);
	if (command->visit &&
	    (command->visit->request || command->visit->unanswered))
		return err_set(err,
			       "another cluster is asked one thing at a time");
	l = link_to(ctl, t->name);
	if (l->silent)
		return refuse(l, E_CLUSTER_AWAY, err);
	if (l->up && conn_backlog(l->conn) > QUOTA_BYTES)
		return err_code(err, E_CLUSTER_AWAY,
				"cluster %s has too many requests unread",
				l->name);
	if (command->visit && command->visit->link != l)
		links_command_gone(command);
	command->visit = command->visit ?: visit_new(l, command, call);
	command->visit->request = request;
	call->body = NULL;
	if (l->up)
		visit_send(command->visit);
	else
		dial(l);
	return 0;
}

void links_free(struct controller *ctl)
{
	EACH (struct cluster_link, l, &ctl->links) {
		worker_free(l->resolver);
		hang_up(l);
		event_free(l->tick);
		idmap_free(&l->visits);
		free(l->name);
		sodium_memzero(&l->keys, sizeof l->keys);
		free(l);
	}
	vec_free(&ctl->links);
}
