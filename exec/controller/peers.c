/* The controller's connections, and the commands that agents relay on theirs.
 */
#include <unistd.h>

#include "core/os/log.h"
#include "exec/controller/controller.h"
#include "net/socket.h"

/* A peer that lets this much pile up unread is cut off. */
enum { BACKLOG_MAX = 4 * MESSAGE_MAX, AGENT_BACKLOG_MAX = 1 << 30 };

static struct peer *peer_new(struct controller *ctl, enum via via)
{
	struct peer *peer = NEW(struct peer);

	peer->ctl = ctl;
	peer->who = (struct caller){ .peer = ++ctl->last_peer, .via = via };
	map_put(&ctl->peers, VAR_KEY(peer->who.peer), peer);
	return peer;
}

struct peer *peer_find(const struct controller *ctl, peer_id id)
{
	return map_get(&ctl->peers, VAR_KEY(id));
}

static void peer_close(struct peer *peer, bool for_good)
{
	struct controller *ctl = peer->ctl;

	IDMAP_EACH (struct peer, command, &peer->relayed)
		peer_close(command, false);
	map_del(&ctl->peers, VAR_KEY(peer->who.peer));
	if (!ctl->stopping)
		cluster_peer_gone(begin_event(ctl), peer->who.peer, for_good);
	if (peer->relay)
		idmap_del(&peer->relay->relayed, peer->channel);
	else
		conn_free(peer->conn);
	buf_free(&peer->early);
	strs_free(&peer->who.groups);
	free(peer->who.user);
	free(peer->who.node);
	free(peer);
}

void peers_close_all(struct controller *ctl)
{
	struct vec all = { 0 }, direct = { 0 };

	map_values(&ctl->peers, &all);
	EACH (struct peer, peer, &all)
		if (!peer->relay)
			vec_add(&direct, peer);
	EACH (struct peer, peer, &direct) {
		conn_flush(peer->conn);
		peer_close(peer, false);
	}
	vec_free(&all);
	vec_free(&direct);
	map_free(&ctl->peers, NULL);
}

void peer_send(struct peer *peer, enum msg_type type, const struct buf *body)
{
	conn_send_frame(peer->conn, &(struct frame){ type, peer->channel,
						     body->p, body->len });
}

void peer_identified(struct peer *peer)
{
	struct buf early = peer->early;
	struct frame f;

	peer->identified = true;
	peer->early = (struct buf){ 0 };
	for (size_t at = 0; at < early.len;
	     at += FRAME_LENGTH + FRAME_HEAD + f.len) {
		frame_get(&f, early.p + at + FRAME_LENGTH,
			  frame_get_length(early.p + at));
		request_handle(peer, &f);
	}
	buf_free(&early);
}

static void take_request(struct peer *peer, const struct frame *f)
{
	if (peer->identified)
		request_handle(peer, f);
	else if (peer->early.len < MESSAGE_MAX)
		frame_put(&peer->early, f);
}

static void open_relayed(struct peer *agent, const struct frame *f)
{
	struct credentials who = { 0 };
	struct peer *peer;
	struct err err;

	if (wire_get(credentials_schema, &who, f->data, f->len, &err) < 0)
		return;
	peer = peer_new(agent->ctl, agent->role == ROLE_LOGIN
					    ? VIA_LOGIN_NODE
					    : VIA_COMPUTE_NODE);
	peer->conn = agent->conn;
	peer->relay = agent;
	peer->channel = f->channel;
	peer->who.node = xstrdup(agent->who.node);
	peer->who.uid = who.uid;
	peer->who.gid = who.gid;
	idmap_put(&agent->relayed, f->channel, peer);
	peer_identify(peer);
}

static void on_frame(void *arg, const struct frame *f)
{
	struct peer *peer = arg, *relayed;
	bool agent = peer->who.via == VIA_AGENT;

	if (conn_backlog(peer->conn) >
	    (agent ? AGENT_BACKLOG_MAX : BACKLOG_MAX)) {
		log_warning("cut off a peer that does not read its answers");
		peer_close(peer, true);
		return;
	}
	if (!agent || !f->channel) {
		take_request(peer, f);
		return;
	}
	relayed = idmap_get(&peer->relayed, f->channel);
	if (!relayed && f->type == MSG_RELAY_OPEN)
		open_relayed(peer, f);
	else if (relayed && f->type == MSG_RELAY_CLOSE)
		peer_close(relayed, true);
	else if (relayed)
		take_request(relayed, f);
}

static void on_closed(void *arg, const char *why)
{
	struct peer *peer = arg;

	if (why && peer->who.via == VIA_AGENT) {
		log_warning("closed the connection of %s: %s",
			    peer->who.node ?: "a stranger", why);
	} else if (why) {
		log_warning("closed a connection of uid %u: %s", peer->who.uid,
			    why);
		conn_send(peer->conn, MSG_ERROR, 0,
			  &(struct refusal){ .message = (char *)why });
		conn_flush(peer->conn);
	}
	peer_close(peer, true);
}

static void on_session(void *arg, const struct certificate *cert)
{
	struct peer *peer = arg;

	peer->who.node = xstrdup(cert->name);
	peer->role = cert->role;
	peer->identified = true;
	if (cert->role != ROLE_LOGIN &&
	    (cert->role != ROLE_COMPUTE ||
	     !site_node(peer->ctl->cluster->site, cert->name)))
		on_closed(peer, "it is not a node of the configuration");
}

static const struct conn_handlers handlers = { on_frame, on_closed,
					       on_session };

void peer_accept_command(void *arg, int fd)
{
	struct controller *ctl = arg;
	struct credentials who;
	struct peer *peer;

	if (unix_peer(fd, &who) < 0) {
		close(fd);
		return;
	}
	peer = peer_new(ctl, VIA_KERNEL);
	peer->who.uid = who.uid;
	peer->who.gid = who.gid;
	peer->conn = conn_new(ctl->base, fd, &handlers, peer);
	peer_identify(peer);
}

void peer_accept_agent(void *arg, int fd)
{
	struct controller *ctl = arg;
	struct peer *peer = peer_new(ctl, VIA_AGENT);

	peer->conn = conn_new(ctl->base, fd, &handlers, peer);
	conn_secure(peer->conn, &ctl->keys, false);
}
