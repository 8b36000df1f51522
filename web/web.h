/* web/web.h - the HTTP server for the page and the API. It acts for the one
 * user who runs it. */
#pragma once

#include "core/model/fields.h"
#include "core/model/proto.h"

/* How the server reaches the cluster: as a command does. */
struct web_cluster {
	/* As rpc_call(). */
	void *(*call)(enum msg_type type, const void *request, struct err *err);
	/* Runs sbatch on a script. A request number that is not zero makes a
	 * repeat harmless. `said` gets its warnings, or why it failed. Returns
	 * the job, or zero. */
	uint32_t (*sbatch)(char **args, const char *script, uint64_t request,
			   struct buf *said);
	struct style (*style)(enum dialect dialect);
};

struct web;

/* Listens on loopback; port zero takes any that is free. `origin`, which may be
 * NULL, is where a proxy offers it. */
struct web *web_open(const struct web_cluster *cluster, uint16_t port,
		     const char *origin, struct err *err);
char *web_link(const struct web *web); /* good for one login */
const char *web_token(const struct web *web); /* for programs */
/* Serves until a signal ends the process. */
void web_run(struct web *web);
void web_close(struct web *web);
