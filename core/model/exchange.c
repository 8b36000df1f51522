#include "core/model/exchange.h"

SCHEMA(mpi_word, EXCHANGE)
SCHEMA(mpi_world, WORLD)

enum { FIRST, NODES, EACH_HAS, BLOCK };

static uint32_t run_length(const struct u32s *nodes, uint32_t at)
{
	uint32_t end = at;

	while (end < nodes->n && nodes->v[end] == nodes->v[at])
		end++;
	return end - at;
}

static bool reproduces(const struct mpi_world *w, const struct u32s *nodes)
{
	struct u32s again = { 0 };
	bool same;

	world_expand(w, &again);
	same = !again.n ||
	       !memcmp(again.v, nodes->v, nodes->n * sizeof *nodes->v);
	u32s_free(&again);
	return same;
}

void world_place(struct mpi_world *w, const struct u32s *node_of_rank)
{
	w->size = node_of_rank->n;
	for (uint32_t rank = 0; rank < w->size;) {
		uint32_t first = node_of_rank->v[rank],
			 each = run_length(node_of_rank, rank), nodes = 0;

		for (;
		     rank < w->size && node_of_rank->v[rank] == first + nodes &&
		     run_length(node_of_rank, rank) == each;
		     rank += each)
			nodes++;
		u32s_add(&w->blocks, first);
		u32s_add(&w->blocks, nodes);
		u32s_add(&w->blocks, each);
		/* A cyclic layout is its first round, repeated. */
		if (w->blocks.n == BLOCK && reproduces(w, node_of_rank))
			return;
	}
}

void world_expand(const struct mpi_world *w, struct u32s *node_of_rank)
{
	for (uint32_t at = 0; node_of_rank->n < w->size && w->blocks.n >= BLOCK;
	     at = (at + BLOCK) % (w->blocks.n - w->blocks.n % BLOCK)) {
		const uint32_t *block = w->blocks.v + at;
		uint64_t each = MAX(block[EACH_HAS], 1),
			 ranks = MAX(block[NODES], 1) * each;

		for (uint64_t i = 0; i < ranks && node_of_rank->n < w->size;
		     i++)
			u32s_add(node_of_rank, block[FIRST] + i / each);
	}
}

void exchange_split(const struct mpi_word *e, exchange_fn *send, void *arg)
{
	struct mpi_word piece = *e;

	for (size_t at = 0; !at || at < e->data.len; at += EXCHANGE_PIECE) {
		piece.continued = e->data.len - at > EXCHANGE_PIECE;
		piece.data.len = MIN(e->data.len - at, EXCHANGE_PIECE);
		piece.data.p = at ? e->data.p + at : e->data.p;
		send(arg, &piece);
	}
}

bool exchange_join(struct mpi_word *e, struct buf *held)
{
	if (!e->continued && !held->len)
		return true;
	buf_add(held, buf_str(&e->data), e->data.len);
	if (e->continued)
		return false;
	buf_free(&e->data);
	e->data = *held;
	*held = (struct buf){ 0 };
	return true;
}
