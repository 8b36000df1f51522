/* The controller's connections, and the commands that agents relay on theirs.
 */
#include <unistd.h>

#include "core/os/log.h"
#include "exec/controller/links.h"
#include "net/socket.h"

/* A peer that lets this much pile up unread is cut off. */
enum { BACKLOG_MAX = 4 * MESSAGE_MAX, AGENT_BACKLOG_MAX = 1 << 30 };
/* A command waits for its answers, so more open requests are a flood. */
enum { UNANSWERED_MOST = 32 };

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

static void end_strangeness(struct peer *peer)
{
	struct controller *ctl = peer->ctl;

	ctl->nstrangers -= list_holds(&ctl->strangers, &peer->stranger);
	list_remove(&ctl->strangers, &peer->stranger);
}

static void peer_close(struct peer *peer, bool for_good)
{
	struct controller *ctl = peer->ctl;
	const char *name = peer->certificate.name;

	end_strangeness(peer);
	if (map_get(&ctl->sessions, STR_KEY(name)) == peer)
		map_del(&ctl->sessions, STR_KEY(name));

	IDMAP_EACH (struct peer, command, &peer->relayed)
		peer_close(command, false);
	links_command_gone(peer);
	output_peer_gone(peer);
	map_del(&ctl->peers, VAR_KEY(peer->who.peer));
	if (!ctl->stopping)
		cluster_peer_gone(begin_event(ctl), peer->who.peer, for_good);
	if (!peer->relay && peer->who.via != VIA_KERNEL)
		valves_forget(&ctl->valves, peer->conn);
	if (peer->relay)
		idmap_del(&peer->relay->relayed, peer->channel);
	else
		conn_free(peer->conn);
	buf_free(&peer->early);
	strs_free(&peer->who.groups);
	free(peer->who.user);
	free(peer->who.claimed);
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
	map_free(&ctl->sessions, NULL);
	valves_free(&ctl->valves);
}

void peer_send(struct peer *peer, enum msg_type type, const struct buf *body)
{
	if ((type == MSG_REPLY || type == MSG_ERROR) && peer->unanswered)
		peer->unanswered--;
	if (!peer->dismissed)
		conn_send_frame(peer->conn,
				&(struct frame){ type, peer->channel, body->p,
						 body->len });
	if (is_stream(type))
		streams_count(peer, body->len);
	if (peer->barred && type == MSG_ERROR) {
		peer->dismissed = true;
		conn_hang_up(peer->conn);
	}
}

void peer_bar(struct peer *peer, const struct err *why)
{
	if (peer->barred)
		return;
	peer->barred = true;
	if (peer->who.node)
		log_warning("refused %s: %s", peer->who.node, why->msg);
	else
		log_warning(
			"refused a cluster that is not trusted here, or a host whose token has expired or been withdrawn");
	cluster_send(begin_event(peer->ctl), peer->who.peer, MSG_ERROR,
		     &(struct refusal){ why->code, (char *)why->msg });
}

void peer_dismiss(struct peer *peer, const struct err *why)
{
	if (peer->dismissed)
		return;
	peer->dismissed = true;
	if (peer->who.via == VIA_KERNEL || peer->relay)
		log_warning("cut off a command of uid %u: %s", peer->who.uid,
			    why->msg);
	else
		log_warning("closed the connection of %s: %s",
			    peer->who.node ?: "a stranger", why->msg);
	if (!list_holds(&peer->ctl->strangers, &peer->stranger))
		conn_send(peer->conn, MSG_ERROR, peer->channel,
			  &(struct refusal){ why->code, (char *)why->msg });
	if (!peer->relay)
		conn_hang_up(peer->conn);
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
	const struct message *m = message_of(f->type);

	peer->unanswered += !m || m->reply || m->who == NOBODY;
	if (peer->unanswered > UNANSWERED_MOST && peer->who.via < VIA_AGENT)
		peer_dismiss(
			peer,
			&(struct err){ .msg = "too many requests at once" });
	if (peer->dismissed)
		return;
	if (peer->identified)
		request_handle(peer, f);
	else if (peer->early.len < MESSAGE_MAX)
		frame_put(&peer->early, f);
}

static void open_relayed(struct peer *agent, const struct frame *f)
{
	static const enum via vouches[] = {
		[ROLE_CONTROLLER] = VIA_KERNEL,
		[ROLE_COMPUTE] = VIA_COMPUTE_NODE,
		[ROLE_LOGIN] = VIA_LOGIN_NODE,
		[ROLE_GUEST] = VIA_VISITOR,
	};
	struct credentials who = { 0 };
	struct peer *peer;
	struct err err;

	if (agent->relayed.n >= 4 * QUOTA_CONNECTIONS ||
	    wire_get(credentials_schema, &who, f->data, f->len, &err) < 0) {
		wire_clear(credentials_schema, &who);
		return;
	}
	peer = peer_new(agent->ctl, vouches[agent->certificate.role]);
	peer->conn = agent->conn;
	peer->relay = agent;
	peer->channel = f->channel;
	peer->who.node = xstrdup(agent->who.node);
	peer->who.uid = who.uid;
	peer->who.gid = who.gid;
	peer->who.cluster = agent->who.cluster;
	peer->who.claimed = who.user;
	peer->who.vouched = who.rights;
	idmap_put(&agent->relayed, f->channel, peer);
	peer_identify(peer);
}

static void on_frame(void *arg, const struct frame *f)
{
	struct peer *peer = arg, *relayed;
	bool agent = peer->who.via == VIA_AGENT ||
		     peer->who.via == VIA_LOGIN_AGENT ||
		     peer->who.via == VIA_PEER;

	if (conn_backlog(peer->conn) >
	    (agent ? AGENT_BACKLOG_MAX : BACKLOG_MAX))
		peer_dismiss(
			peer,
			&(struct err){ .msg = "it does not read its answers" });
	if (peer->dismissed || peer->barred)
		return;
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
	struct err err;

	if (why) {
		err_set(&err, "%s", why);
		peer_dismiss(arg, &err);
	}
	peer_close(arg, true);
}

static void on_session(void *arg, const struct certificate *cert)
{
	struct peer *peer = arg, *older;
	struct controller *ctl = peer->ctl;
	struct err err;

	end_strangeness(peer);
	peer->certificate = *cert;
	peer->identified = true;
	if (trust_recognise(peer))
		return;
	if (cert->role != ROLE_GUEST)
		peer->who.node = xstrdup(cert->name);
	if (admission_check(peer, &err) < 0) {
		peer_bar(peer, &err);
		return;
	}
	peer->who.via = cert->role == ROLE_GUEST     ? VIA_TOKEN
			: cert->role == ROLE_COMPUTE ? VIA_AGENT
						     : VIA_LOGIN_AGENT;
	if (cert->role == ROLE_GUEST) {
		conn_expect(peer->conn, RETRY_SECONDS);
		return;
	}
	older = map_get(&ctl->sessions, STR_KEY(cert->name));
	if (older)
		peer_close(older, true);
	map_put(&ctl->sessions, STR_KEY(cert->name), peer);
	if (cert->role != ROLE_COMPUTE)
		cluster_welcome(ctl->cluster, peer->who.peer);
}

static const struct conn_handlers handlers = { on_frame, on_closed,
					       on_session };

void peer_accept_command(void *arg, int fd)
{
	struct controller *ctl = arg;
	struct credentials who;
	struct quota *quota;
	struct peer *peer;
	struct err err;

	/* A command that is hung up on tries again. */
	if (unix_peer(fd, &who) < 0 ||
	    !(quota = quota_take(&ctl->quotas, who.uid, &err))) {
		close(fd);
		return;
	}
	peer = peer_new(ctl, VIA_KERNEL);
	peer->who.uid = who.uid;
	peer->who.gid = who.gid;
	peer->conn = conn_new(ctl->base, fd, &handlers, peer);
	conn_charge(peer->conn, quota);
	peer_identify(peer);
}

void peer_accept_agent(void *arg, int fd)
{
	struct controller *ctl = arg;
	struct peer *peer = peer_new(ctl, VIA_AGENT);

	peer->conn = conn_new(ctl->base, fd, &handlers, peer);
	conn_secure(peer->conn, &ctl->keys, false);
	conn_pace(peer->conn, ctl->turnstile);
	list_append(&ctl->strangers, &peer->stranger);
	/* A real agent is through its handshake long before it is the oldest.
	 */
	if (++ctl->nstrangers > quota_connections())
		peer_close(OWNER(ctl->strangers.first, struct peer, stranger),
			   true);
}
