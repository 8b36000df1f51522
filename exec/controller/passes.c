/* Making passes, and letting a connection act as the user whom one names.
 *
 * Nothing is stored: a pass holds until it expires or the cluster's key
 * changes. A link's code is kept only in memory, until it is used.
 */
#include "core/os/log.h"
#include "exec/controller/controller.h"
#include "net/jwt.h"

enum { CODE_BYTES = 24, LINKS_FOR_EACH = 16 };

struct login_link {
	char code[2 * CODE_BYTES + 1];
	int64_t expires;
	uint32_t uid;
	char *pass;
};

static void link_free(struct controller *ctl, struct login_link *l)
{
	vec_remove(&ctl->login_links, l);
	free(l->pass);
	free(l);
}

void passes_free(struct controller *ctl)
{
	while (ctl->login_links.n)
		link_free(ctl, ctl->login_links.v[0]);
	vec_free(&ctl->login_links);
}

/* Drops those that have expired, and a user's oldest if they have many. */
static void links_trim(struct controller *ctl, uint32_t uid)
{
	int own = 0;

	for (uint32_t i = ctl->login_links.n; i-- > 0;) {
		struct login_link *l = ctl->login_links.v[i];

		if (l->expires <= ctl->cluster->now ||
		    (l->uid == uid && ++own > LINKS_FOR_EACH))
			link_free(ctl, l);
	}
}

static void trade_for_code(struct controller *ctl, struct pass *pass)
{
	struct login_link *l = NEW(struct login_link);
	uint8_t bytes[CODE_BYTES];

	*l = (struct login_link){ .expires = ctl->cluster->now + LINK_SECONDS,
				  .uid = pass->uid,
				  .pass = pass->text };
	randombytes_buf(bytes, sizeof bytes);
	pass->text = xstrdup(
		sodium_bin2hex(l->code, sizeof l->code, bytes, sizeof bytes));
	vec_add(&ctl->login_links, l);
	links_trim(ctl, pass->uid);
}

static int trade_for_pass(struct controller *ctl, struct pass *pass,
			  struct err *err)
{
	EACH (struct login_link, l, &ctl->login_links) {
		if (l->expires > ctl->cluster->now &&
		    strlen(pass->text) == sizeof l->code - 1 &&
		    sodium_memcmp(l->code, pass->text, sizeof l->code) == 0) {
			str_set(&pass->text, l->pass);
			link_free(ctl, l);
			return 0;
		}
	}
	return err_code(
		err, E_ACCESS_DENIED,
		"this link has been used or has expired; run `sluice web` again for a new one");
}

static int check_order(struct controller *ctl, const struct call *call,
		       struct err *err)
{
	const struct pass_order *order = call->body;
	const struct caller *who = call->who;

	/* Or their root could act as a user long after a job, or the trust, has
	 * ended. */
	if (who->via != VIA_KERNEL && who->via != VIA_LOGIN_NODE)
		return err_code(
			err, E_ACCESS_DENIED,
			"tokens are made only on this cluster's controller and login hosts");
	if (peer_find(ctl, who->peer)->has_pass)
		return err_code(err, E_ACCESS_DENIED,
				"a token cannot make another");
	if (order->user && order->uid != who->uid && who->uid &&
	    who->uid != ctl->cluster->host.owner)
		return err_code(
			err, E_ACCESS_DENIED,
			"only root and the cluster's owner can make a token for another user");
	if (!order->user && !who->user)
		return err_code(err, E_USER_ID_MISSING,
				"the controller's host has no user with uid %u",
				who->uid);
	return 0;
}

int on_make_pass(struct controller *ctl, struct call *call, struct err *err)
{
	const struct pass_order *order = call->body;
	const struct caller *who = call->who;
	struct pass pass = { .user = who->user,
			     .uid = who->uid,
			     .gid = who->gid,
			     .expires = ctl->cluster->now + order->seconds };

	if (check_order(ctl, call, err) < 0)
		return -1;
	if (order->user && order->uid != who->uid) {
		pass = (struct pass){ .user = order->user,
				      .uid = order->uid,
				      .gid = order->gid,
				      .expires = pass.expires };
		log_info("uid %u made a token for uid %u", who->uid, pass.uid);
	}
	jwt_sign(&pass, &ctl->cluster_key, ctl->cluster->now);
	if (order->link)
		trade_for_code(ctl, &pass);
	cluster_reply(ctl->cluster, who->peer, MSG_MAKE_PASS, &pass);
	free(pass.text);
	return 0;
}

/* Who vouches for the connection still bounds its rights. A login host can make
 * a pass, so none gives more than a login host has. */
static void become(struct peer *peer, const struct pass *pass)
{
	if (peer->who.via == VIA_KERNEL) {
		peer->who.via = VIA_LOGIN_NODE;
		str_set(&peer->who.node, peer->ctl->hostname);
	}
	str_set(&peer->who.user, NULL);
	strs_free(&peer->who.groups);
	peer->who.uid = pass->uid;
	peer->who.gid = pass->gid;
	peer->has_pass = true;
	peer->identified = false;
	peer_identify(peer);
}

int on_show_pass(struct controller *ctl, struct call *call, struct err *err)
{
	struct pass *pass = call->body;
	const struct caller *who = call->who;
	struct peer *peer = peer_find(ctl, who->peer);

	if (!pass->text) {
		cluster_reply(ctl->cluster, who->peer, MSG_SHOW_PASS,
			      &(struct pass){ .user = who->user,
					      .uid = who->uid,
					      .gid = who->gid,
					      .rights = call->rights });
		return 0;
	}
	if (peer->has_pass || peer->unanswered > 1)
		return err_set(
			err,
			"a token is shown once, with no other request open");
	if ((pass->is_code && trade_for_pass(ctl, pass, err) < 0) ||
	    jwt_open(pass, &ctl->cluster_key, ctl->cluster->now, err) < 0)
		return -1;
	cluster_reply(ctl->cluster, who->peer, MSG_SHOW_PASS, pass);
	become(peer, pass);
	return 0;
}
