/* core/model/exchange.h - what the nodes of an MPI step say to each other. It
 * all goes through srun, in each shepherd's stream.
 */
#pragma once

#include "core/base/wire.h"

enum {
	EXCHANGE_PIECE = 256 << 10,
	EXCHANGE_MAX = 256 << 20, /* what all ranks together may publish */
};

enum exchange_kind {
	EX_WORLD = 1, /* a node asks, and srun answers with a struct mpi_world
			 in `data` */
	EX_JOINED, /* `rank` has begun to use MPI */
	EX_LEFT, /* and has finished with it */
	EX_ABORT, /* by `rank`, with `code` and a text in `data` */
	EX_FENCE, /* `here` of `total` ranks are at `name`; the answer has
		     everyone's data */
	EX_ASK, /* for what `rank` has published, on behalf of `asker` */
	EX_ANSWER,
	EX_ENVIRONMENT, /* from the PMIx server: the variables for `rank` */
};

#define EXCHANGE(F) \
	F(1, U8, kind) \
	F(2, U32, rank) \
	F(3, U32, asker) \
	F(4, STR, name) /* pairs an answer with its question */ \
	F(5, U32, here) \
	F(6, U32, total) \
	F(7, I32, code) \
	F(8, BYTES, data) \
	F(9, BOOL, continued) /* more data follows, in the next message */
RECORD(mpi_word, EXCHANGE)

/* All ranks of a step, across the parts of a heterogeneous one. */
#define WORLD(F) \
	F(1, STR, name) \
	F(2, U32, size) \
	F(3, STRS, nodes) /* one for each shepherd; no name repeats */ \
	F(4, U32S, \
	  blocks) /* (first node, nodes, ranks on each), round and round */
RECORD(mpi_world, WORLD)

/* Sets the size and the blocks from each rank's node. */
void world_place(struct mpi_world *w, const struct u32s *node_of_rank);
void world_expand(const struct mpi_world *w, struct u32s *node_of_rank);

typedef void exchange_fn(void *arg, const struct mpi_word *e);
/* Sends it in as many pieces as its data needs. */
void exchange_split(const struct mpi_word *e, exchange_fn *send, void *arg);
/* Gathers pieces in `held`. True once `e` has taken over all of the data. */
bool exchange_join(struct mpi_word *e, struct buf *held);
