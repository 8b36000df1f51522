/* exec/rpc.h - a command's requests to the daemon on its host.
 *
 * A request that gets no answer is sent again on a new connection, so commands
 * ride through a restart. Submissions carry an id that makes this safe.
 */
#pragma once

#include "net/frame.h"

struct rpc {
	const char *home; /* NULL: as home_find() says */
	bool patient; /* give up only on a stopped cluster, and not inside a job
		       */
	bool hasty; /* try once */
	bool stopped; /* the last call found that the cluster has been stopped
		       */
	const char
		*cluster; /* another one, which ours passes the requests to */
	bool widened; /* ours has sent MSG_SHOW_FEDERATION */
	int fd; /* zero until connected */
	struct buf in;
	struct frame answer; /* to the last call, until the next */
	struct buf ahead; /* the request that rpc_send_ahead() has sent */
	struct strs notes; /* that came with the last refusal */
};

/* Returns the reply, a new record of the type that the request's row names, or
 * NULL with the refusal's code and message. */
void *rpc_call(struct rpc *rpc, enum msg_type type, const void *request,
	       struct err *err);
/* Whether the call failed because the other cluster gave no answer. */
bool rpc_is_out_of_reach(const struct err *err);
/* Lets the daemon work on a request that changes nothing, before rpc_call() is
 * given the same one. Any other call first drops the connection. */
void rpc_send_ahead(struct rpc *rpc, enum msg_type type, const void *request);
/* From now on, each new connection acts as the user whom the token names. */
void rpc_use_pass(const char *token);
/* Hands over the connection. */
int rpc_detach(struct rpc *rpc);
void rpc_close(struct rpc *rpc);
