/* web/server.h - what a connection's process has from the server's. */
#pragma once

#include <stdatomic.h>

#include "web/web.h"

enum { SECRET_BYTES = 24 };

struct secret {
	char text[2 * SECRET_BYTES + 1];
};

/* One for each connection that the server may have. */
struct seat {
	pid_t pid; /* zero if it is free */
	_Atomic uint32_t holder; /* a token's uid plus one, or zero */
};

/* The only memory that the processes share. */
struct hall {
	atomic_flag link_used;
	struct seat seats[];
};

struct web {
	const struct web_cluster *cluster;
	struct web_options options;
	int listener;
	struct secret code, cookie, proof, token;
	int64_t code_expires;
	struct hall *hall;
	struct seat *seat; /* in a connection's process, its own */
};

/* exchange.c */
void exchange_serve(struct web *web, int fd);

/* files.c: NULL if the page has no such file. */
const char *page_file(const char *path, const char **media);
