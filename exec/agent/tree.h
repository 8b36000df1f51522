/* exec/agent/tree.h - an agent's place in trees: see core/model/parcel.h. */
#pragma once

#include "core/base/list.h"
#include "core/cluster/inbox.h"
#include "net/conn.h"

/* A session between two agents is closed when it has been quiet for so long. */
enum { TREE_IDLE_SECONDS = 30 };

/* fetch.c: getting parcels from other agents */
struct fetcher {
	struct event_base *base;
	const struct keyring *keys;
	struct inbox *inbox;
	struct shelf *shelf;
	void *arg;
	void (*tell_controller)(void *arg, enum msg_type type,
				const void *body);

	struct list fetches;
	struct vec feeders;
};

void fetcher_take(struct fetcher *f, const struct ticket *ticket);
/* For the end of the session that the tickets came on. */
void fetcher_clear(struct fetcher *f);

/* shelf.c: keeping parcels for a while, and giving them to agents that ask */
struct shelf *shelf_new(struct event_base *base, const struct keyring *keys);
/* Listens on this address of ours, in place of any other: on the port if it is
 * free, else on any. Returns where; NULL if that fails. */
const char *shelf_listen(struct shelf *s, const char *host, uint32_t port,
			 struct err *err);
void shelf_put(struct shelf *s, const struct parcel *parcel);
void shelf_free(struct shelf *s); /* accepts NULL */
