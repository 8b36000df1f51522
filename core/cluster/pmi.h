/* core/cluster/pmi.h - the server of the PMI-1 and PMI-2 wire protocols, for
 * the tasks of one step on one node.
 *
 * What tasks put becomes known on other nodes at the next fence, so every get
 * is answered here.
 */
#pragma once

#include "core/base/map.h"
#include "core/model/exchange.h"

struct pmi_client {
	uint32_t rank;
	int version; /* zero until it has introduced itself */
	struct buf in;
	bool fenced;
	char *awaited; /* the node attribute that it waits for */
	char *thread; /* PMI-2 repeats this in the answer */
};

struct pmi {
	/* Set by the host: */
	void *arg;
	void (*reply)(void *arg, const struct pmi_client *to,
		      const struct buf *text);
	exchange_fn *tell; /* srun */
	const struct mpi_world *world;
	struct pmi_client *clients;
	uint32_t nclients;

	struct map values, node_values;
	struct buf fresh; /* keys and values since the last fence, each with its
			     NUL */
	size_t stored;
	uint32_t fenced;
};

/* Takes bytes from a task. After a failure it should be hung up on. */
int pmi_feed(struct pmi *pmi, struct pmi_client *client, const void *data,
	     size_t len, struct err *err);
/* Takes srun's answer to a fence. */
void pmi_fence_done(struct pmi *pmi, const struct buf *data);
void pmi_free(struct pmi *pmi);

#define PMI_FENCE "pmi"
