/* Learning from an agent's session where the others can dial it. */
#include "core/cluster/fanout.h"

#include "exec/controller/controller.h"
#include "net/socket.h"

/* An agent that seems to us to have another address than its own is behind NAT.
 * That also keeps one from sending its children to some other host. */
static enum audience audience_of(const struct peer *peer, const char *address)
{
	uint32_t port = 0;
	struct err err;
	char *own = address_split(address, &port, &err),
	     *seen = conn_peer_address(peer->conn);
	enum audience audience = !own || !port || !str_eq(own, seen)
					 ? HEARD_BY_NONE
				 : address_is_loopback(own) ? HEARD_ON_OUR_HOST
							    : HEARD_BY_ALL;

	free(own);
	free(seen);
	return audience;
}

int on_registration(struct controller *ctl, struct call *call,
		    struct err *err UNUSED)
{
	const struct registration *r = call->body;
	struct peer *peer = peer_find(ctl, call->who->peer);

	if (r->door)
		fanout_enlist(ctl->cluster, peer->who.peer,
			      &(struct source){
				      peer->who.node,
				      r->door,
				      { (char *)peer->certificate.public_key,
					PUBLIC_KEY_BYTES } },
			      audience_of(peer, r->door));
	cluster_call(ctl->cluster, call);
	return 0;
}
