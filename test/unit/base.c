/* Containers and records, against plain models of them. */
#include "core/base/heap.h"
#include "core/base/idmap.h"
#include "core/base/map.h"
#include "core/model/proto.h"
#include "test/unit/unit.h"

TEST(an_idmap_keeps_its_ids_in_order)
{
	static bool in[512];
	struct idmap map = { 0 };
	uint64_t seed = 1;

	for (int round = 0; round < 3000; round++) {
		uint32_t i = below(&seed, LEN(in)),
			 from = below(&seed, LEN(in));
		uint64_t id = (uint64_t)from * from * 16001;

		in[i] = below(&seed, 3) == 0;
		if (in[i])
			idmap_put(&map, i * i * 16001, &in[i]);
		else
			idmap_del(&map, i * i * 16001);
		while (from < LEN(in) && !in[from])
			from++;
		assert_ptr_equal(idmap_next(&map, &id),
				 from < LEN(in) ? &in[from] : NULL);
	}
	idmap_free(&map);
}

static bool earlier(const void *a, const void *b)
{
	return ((const struct timer *)a)->at < ((const struct timer *)b)->at;
}

TEST(a_heap_gives_the_least_after_any_changes)
{
	struct heap heap = HEAP(struct timer, place, earlier);
	struct timer timers[100] = { 0 };
	uint64_t seed = 2;
	int64_t last = 0;

	for (int round = 0; round < 1000; round++) {
		struct timer *t = &timers[below(&seed, LEN(timers))];

		t->at = below(&seed, 1000);
		(below(&seed, 4) ? heap_put : heap_remove)(&heap, t);
	}
	assert_true(heap.items.n > 50);
	for (const struct timer *t; (t = heap_pop(&heap)); last = t->at)
		assert_true(t->at >= last);
	vec_free(&heap.items);
}

TEST(a_record_survives_the_wire_and_damage_harms_nothing)
{
	struct spec spec = { .name = "",
			     .nice = -5,
			     .mem_per_node = MEM_ALL,
			     .nodes.max = 3,
			     .argv = { (char *[]){ "a", "" }, 2 } };
	struct buf bytes = { 0 };
	uint64_t seed = 3;
	struct err err;
	struct job *j;

	wire_put(&bytes, job_schema, &(struct job){ .id = 7, .spec = &spec });
	j = wire_new(job_schema, bytes.p, bytes.len, &err);
	assert_true(j->id == 7 && j->spec->nice == -5 &&
		    j->spec->nodes.max == 3 &&
		    j->spec->mem_per_node == MEM_ALL);
	assert_true(str_eq(j->spec->name, "") && !j->spec->account &&
		    j->spec->argv.n == 2);
	wire_free(job_schema, j);
	assert_null(wire_new(job_schema, bytes.p, bytes.len - 1, &err));
	for (int round = 0; round < 5000; round++) {
		bytes.p[below(&seed, bytes.len)] = (char)below(&seed, 256);
		wire_free(job_schema,
			  wire_new(job_schema, bytes.p, bytes.len, &err));
	}
	buf_free(&bytes);
}

TEST(an_unknown_tag_is_skipped_unless_it_must_be_understood)
{
	struct run_id run = { 1, 2, 3 }, got = { 0 };
	struct buf bytes = { 0 };
	struct err err;

	wire_put_member(&bytes, 900, run_id_schema, &run);
	wire_put(&bytes, run_id_schema, &run);
	assert_int_equal(
		wire_get(run_id_schema, &got, bytes.p, bytes.len, &err), 0);
	assert_memory_equal(&got, &run, sizeof run);
	wire_put_member(&bytes, MUST | 901, run_id_schema, &run);
	assert_int_equal(
		wire_get(run_id_schema, &got, bytes.p, bytes.len, &err), -1);
	expect_error(&err, "newer release");
	buf_free(&bytes);
}

static void check_tags(const struct schema *s)
{
	for (size_t i = 0; i < s->n; i++) {
		for (size_t j = 0; j < i; j++)
			if ((s->members[i].tag | MUST) ==
			    (s->members[j].tag | MUST))
				fail_msg("%s.%s has the tag of %s", s->name,
					 s->members[i].name,
					 s->members[j].name);
		if (s->members[i].schema && s->members[i].schema() != s)
			check_tags(s->members[i].schema());
	}
}

TEST(tags_and_message_numbers_are_unique)
{
	for (const struct message *m = messages; m < messages + nmessages;
	     m++) {
		assert_ptr_equal(message_of(m->type), m);
		if (m->body)
			check_tags(m->body());
		if (m->reply)
			check_tags(m->reply());
	}
}

TEST(a_map_finds_every_key_at_every_size)
{
	static bool in[600];
	struct map map = { 0 };

	for (uint32_t last = 0; last < LEN(in); last++) {
		uint32_t gone = last / 2, left = 0;
		struct vec values = { 0 };

		map_put(&map, VAR_KEY(last), &in[last]);
		in[last] = true;
		if (last % 5 == 0) {
			assert_ptr_equal(map_del(&map, VAR_KEY(gone)),
					 &in[gone]);
			in[gone] = false;
		}
		for (uint32_t key = 0; key < LEN(in); key++) {
			assert_ptr_equal(map_get(&map, VAR_KEY(key)),
					 in[key] ? &in[key] : NULL);
			left += in[key];
		}
		map_values(&map, &values);
		assert_int_equal(values.n, left);
		vec_free(&values);
	}
	map_free(&map, NULL);
}

MAIN(CASE(a_map_finds_every_key_at_every_size),
     CASE(an_idmap_keeps_its_ids_in_order),
     CASE(a_heap_gives_the_least_after_any_changes),
     CASE(a_record_survives_the_wire_and_damage_harms_nothing),
     CASE(an_unknown_tag_is_skipped_unless_it_must_be_understood),
     CASE(tags_and_message_numbers_are_unique))
