/* The map of ranks to nodes, and long messages between an MPI step's nodes. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "core/model/exchange.h"

static void any_layout_survives_as_blocks(void **state UNUSED)
{
	static const struct {
		const char *nodes;
		uint32_t blocks;
	} rows[] = { { "0", 1 },     { "001122", 1 }, { "01201", 1 },
		     { "00011", 2 }, { "00012", 2 },  { "0112", 3 },
		     { "210", 3 } };

	for (size_t i = 0; i < LEN(rows); i++) {
		struct u32s nodes = { 0 }, again = { 0 };
		struct mpi_world w = { 0 };

		for (const char *p = rows[i].nodes; *p; p++)
			u32s_add(&nodes, *p - '0');
		world_place(&w, &nodes);
		world_expand(&w, &again);
		assert_int_equal(w.blocks.n, 3 * rows[i].blocks);
		assert_int_equal(again.n, nodes.n);
		assert_memory_equal(again.v, nodes.v,
				    nodes.n * sizeof *nodes.v);
		wire_clear(mpi_world_schema, &w);
		u32s_free(&nodes);
		u32s_free(&again);
	}
}

struct receiver {
	struct buf held, whole;
	int messages;
};

static void receive(void *arg, const struct mpi_word *piece)
{
	struct mpi_word *e = wire_dup(mpi_word_schema, piece);
	struct receiver *r = arg;

	assert_true(e->data.len <= EXCHANGE_PIECE);
	if (exchange_join(e, &r->held)) {
		buf_add(&r->whole, buf_str(&e->data), e->data.len);
		r->messages++;
	}
	wire_free(mpi_word_schema, e);
}

static void data_of_any_length_arrives_whole(void **state UNUSED)
{
	static const size_t lengths[] = { 0, 1, EXCHANGE_PIECE,
					  EXCHANGE_PIECE + 1,
					  (size_t)3 * EXCHANGE_PIECE };

	for (size_t i = 0; i < LEN(lengths); i++) {
		struct mpi_word e = { EX_FENCE };
		struct receiver r = { 0 };

		while (e.data.len < lengths[i])
			buf_addc(&e.data, (char)(e.data.len % 251));
		exchange_split(&e, receive, &r);
		assert_int_equal(r.messages, 1);
		assert_int_equal(r.whole.len, lengths[i]);
		assert_memory_equal(buf_str(&r.whole), buf_str(&e.data),
				    lengths[i]);
		buf_free(&e.data);
		buf_free(&r.whole);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_layout_survives_as_blocks),
		cmocka_unit_test(data_of_any_length_arrives_whole)
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
