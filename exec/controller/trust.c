/* Letting trusted clusters in, and telling commands which they are. */
#include <stdio.h>

#include "core/cluster/federation.h"
#include "exec/controller/links.h"
#include "exec/home.h"
#include "net/socket.h"

bool trust_recognise(struct peer *session)
{
	struct certificate *cert = &session->certificate;
	const struct trust *t =
		cert->role == ROLE_GUEST
			? trust_of_key(session->ctl->cluster, cert->public_key)
			: NULL;

	if (!t)
		return false;
	snprintf(cert->name, sizeof cert->name, "%s", t->name);
	session->who.via = VIA_PEER;
	session->who.cluster = cert->name;
	/* No host has such a name, so AllocNodes keeps its users out. */
	session->who.node = xasprintf("cluster %s", t->name);
	conn_expect(session->conn, RETRY_SECONDS);
	return true;
}

static void end_distrusted_sessions(struct controller *ctl)
{
	struct vec peers = { 0 };

	map_values(&ctl->peers, &peers);
	EACH (struct peer, peer, &peers) {
		const struct trust *t =
			peer->who.via == VIA_PEER
				? trust_of_key(ctl->cluster,
					       peer->certificate.public_key)
				: NULL;

		if (peer->who.via == VIA_PEER &&
		    (!t || !str_ieq(t->name, peer->who.cluster)))
			peer_dismiss(peer,
				     &(struct err){
					     E_ACCESS_DENIED,
					     "its key is no longer trusted" });
	}
	vec_free(&peers);
}

int on_trust_order(struct controller *ctl, struct call *call, struct err *err)
{
	const struct buf *key = &((const struct trust *)call->body)->key;

	if (key->len == PUBLIC_KEY_BYTES &&
	    memcmp(key->p, ctl->keys.cluster_key, key->len) == 0)
		return err_set(
			err,
			"that is this cluster's own key; run the command on the other one");
	if (on_trust(ctl->cluster, call, err) < 0)
		return -1;
	end_distrusted_sessions(ctl);
	links_review(ctl);
	return 0;
}

/* None if the only port is one that changes with each start. */
static void list_addresses(const struct controller *ctl, struct strs *addresses)
{
	const struct conf *conf = &ctl->cluster->site->conf;
	char *wide = home_read_line(ctl->home, HOME_LISTEN), *host = NULL;
	uint32_t port = conf->controller_port ?: DEFAULT_PORT;
	struct err err;

	if (ctl->mirror) {
		for (uint32_t i = 0; i < MIN(conf->controller_hosts.n, 2); i++)
			strs_give(addresses, controller_address(conf, i));
	} else if (wide && (host = address_split(wide, &port, &err))) {
		strs_give(addresses, address_join(list_has("0.0.0.0,::", host)
							  ? ctl->hostname
							  : host,
						  port));
	} else if (conf->controller_port) {
		strs_give(addresses, address_join("127.0.0.1", port));
	}
	free(wide);
	free(host);
}

int on_list_clusters(struct controller *ctl, struct call *call,
		     struct err *err UNUSED)
{
	struct directory answer = ctl->cluster->directory;

	answer.self =
		(struct trust){ .name = ctl->cluster->site->conf.cluster_name,
				.key = { (char *)ctl->keys.cluster_key,
					 PUBLIC_KEY_BYTES } };
	list_addresses(ctl, &answer.self.addresses);
	cluster_reply(ctl->cluster, call->who->peer, call->type, &answer);
	strs_free(&answer.self.addresses);
	return 0;
}
