/* web/web.h - the HTTP server for the page and the API.
 *
 * Each connection has a process of its own, which serves one request. It acts
 * for the user who runs the server, or for the one whom a token names.
 */
#pragma once

#include "core/model/fields.h"
#include "core/model/pass.h"
#include "core/model/proto.h"
#include "core/model/watch.h"

/* A command that is run for the caller. */
struct errand {
	const char *command;
	char **args;
	const char *input;
	uint64_t request; /* for sbatch: unless it is zero, a repeat is harmless
			   */
	bool one_line; /* end it once it has printed one */
	struct buf output, errors;
};

/* How a connection's process reaches the cluster: as a command does. */
struct web_cluster {
	/* As rpc_call(). It waits for as long as the controller may. */
	void *(*call)(enum msg_type type, const void *request, struct err *err);
	/* Has all that follows done as the user whom the controller has found
	 * in a pass. */
	void (*act_for)(const struct pass *pass);
	int (*run)(struct errand *errand, struct err *err);
	/* On this host, and as the server's user. */
	void (*read_output)(const struct output_query *query,
			    struct output_piece *piece);
	struct style (*style)(enum dialect dialect);
};

struct web_options {
	char *listen; /* NULL is loopback */
	uint32_t port; /* zero takes any that is free */
	char *origin; /* where a proxy offers it; may be NULL */
	uint32_t connections; /* at once */
};

enum { SESSION_SECONDS = 12 * 3600 };

struct web;

/* Spells it as a browser does: with no last slash or default port. */
int web_origin_settle(char *origin, struct err *err);
struct web *web_open(const struct web_cluster *cluster,
		     const struct web_options *options, struct err *err);
/* These two are for the server's own user. */
char *web_link(const struct web *web); /* good for one login */
const char *web_token(const struct web *web); /* for programs */
/* Serves until a signal ends the process. */
_Noreturn void web_run(struct web *web);
