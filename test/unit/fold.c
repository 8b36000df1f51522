/* Folded jobs, and the indices that find jobs by request and by name. */
#include "test/unit/rig.h"

#define SITE \
	"NodeName=n1 CPUs=1 RealMemory=100\nPartitionName=p Nodes=ALL Default=YES\n"

static struct buf encoded(const struct job *j)
{
	struct whole_job space;
	struct buf bytes = { 0 };

	wire_put(&bytes, job_schema, job_whole(j, &space));
	return bytes;
}

static void expect_encoding(const struct job *j, const struct buf *wanted)
{
	struct buf got = encoded(j);

	assert_int_equal(got.len, wanted->len);
	assert_memory_equal(got.p, wanted->p, got.len);
	buf_free(&got);
}

/* Any of the spec's texts, so that a new one is covered too. */
static struct job *random_job(uint64_t *seed)
{
	static const char *const texts[] = { NULL, NULL, "", "a", "/a/b" };
	const struct schema *schema = spec_schema();
	struct job *j = NEW(struct job);

	j->user = xstrdup(below(seed, 2) ? "alice" : "bob");
	j->spec = NEW(struct spec);
	for (size_t i = 0; i < schema->n; i++)
		if (schema->members[i].kind == W_STR)
			str_set((char **)((char *)j->spec +
					  schema->members[i].offset),
				texts[below(seed, LEN(texts))]);
	for (uint32_t n =
		     below(seed, 4) + below(seed, 2) * (FOLDED_ARGS_MAX - 1);
	     n; n--)
		strs_add(&job_own_spec(j)->argv, texts[2 + below(seed, 3)]);
	return j;
}

TEST(folding_loses_nothing)
{
	struct map shared = { 0 };
	uint64_t seed = 1;

	for (int i = 0; i < 500; i++) {
		struct job *j = random_job(&seed),
			   *twin = wire_dup(job_schema, j);
		struct buf before = encoded(j);

		job_fold(j, &shared);
		job_fold(twin, &shared);
		expect_encoding(j, &before);
		job_unfold(j);
		expect_encoding(j, &before);
		expect_encoding(twin, &before);
		assert_true(str_eq(job_name(twin), j->spec->name));
		job_free(j);
		job_free(twin);
		buf_free(&before);
	}
	assert_int_equal(map_count(&shared), 0);
	map_free(&shared, NULL);
}

/* Like jobs, whose texts are short, or about as long as a model can be. */
static struct job *like_job(uint64_t *seed)
{
	struct job *j = NEW(struct job);
	struct spec *spec = NEW(struct spec);
	char **texts[] = { &spec->work_dir, &spec->submit_dir, &spec->std_out,
			   &spec->submit_line };

	*j = (struct job){ .user = xstrdup("alice"),
			   .spec = spec,
			   .state = 1 + below(seed, 4),
			   .id = 7 };
	spec->name = xasprintf("%.*s", below(seed, 3), "ab");
	for (size_t i = 0; i < LEN(texts); i++)
		if (below(seed, 4))
			*texts[i] = xasprintf("/%0*u/",
					      below(seed, 4)
						      ? 1
						      : FOLDED_MODEL_MAX - 16 +
								below(seed, 16),
					      below(seed, 2));
	if (below(seed, 2))
		strs_add(&spec->argv, below(seed, 2) ? "/0/" : "");
	return j;
}

TEST(a_job_keeps_its_texts_whatever_the_first_of_its_kind_had)
{
	uint64_t seed = 1;

	for (int round = 0; round < 200; round++) {
		struct map shared = { 0 };
		struct job *jobs[10];
		struct buf rows[LEN(jobs)];
		struct err err;

		for (size_t i = 0; i < LEN(jobs); i++) {
			struct job *whole = like_job(&seed);

			rows[i] = encoded(whole);
			jobs[i] = job_decode(&rows[i], &shared, &err);
			assert_int_equal(jobs[i]->folded != NULL,
					 job_is_dormant(whole));
			job_free(whole);
		}
		assert_in_range(map_count(&shared), 0, 1);
		for (size_t i = 0; i < LEN(jobs); i++) {
			expect_encoding(jobs[i], &rows[i]);
			job_free(jobs[i]);
			buf_free(&rows[i]);
		}
		assert_int_equal(map_count(&shared), 0);
		map_free(&shared, NULL);
	}
}

TEST(a_damaged_row_is_read_as_if_nothing_were_folded)
{
	struct map shared = { 0 };
	uint64_t seed = 1;
	int refused = 0;

	for (int i = 0; i < 3000; i++) {
		struct job *j = random_job(&seed), *plain, *folded;
		struct buf row;
		struct err err;

		j->state = PENDING;
		row = encoded(j);
		row.p[below(&seed, row.len)] = (char)below(&seed, 256);
		plain = wire_new(job_schema, row.p, row.len, &err);
		folded = job_decode(&row, &shared, &err);
		assert_int_equal(!plain, !folded);
		refused += !plain;
		buf_free(&row);
		job_free(j);
		if (!plain)
			continue;
		row = encoded(plain);
		expect_encoding(folded, &row);
		buf_free(&row);
		job_free(plain);
		job_free(folded);
	}
	assert_in_range(refused, 100, 2900);
	assert_int_equal(map_count(&shared), 0);
	map_free(&shared, NULL);
}

TEST(restored_jobs_have_the_shapes_that_they_had)
{
	static const char *const options[] = { "-t1", "-t2", "-t1 -J other",
					       "-t1 --nice=1" };
	struct rig r;

	rig_start(&r, SITE);
	rig_submit(&r, "-t9");
	for (uint32_t i = 0; i < 16; i++)
		rig_submit_as(&r, i & 4 ? ALICE : BOB, 0, options[i % 4]);
	rig_restart(&r);
	for (uint32_t a = 0; a < 16; a++)
		for (uint32_t b = 0; b < 16; b++)
			assert_int_equal(job_find(r.c, 2 + a)->shape ==
						 job_find(r.c, 2 + b)->shape,
					 a % 8 == b % 8 || ((a ^ b) % 8 == 2 &&
							    a % 2 == 0));
	rig_stop(&r);
}

TEST(jobs_of_one_spec_part_over_what_else_makes_a_shape)
{
	for (int cause = 0; cause < 3; cause++) {
		struct job *a, *b;
		struct rig r;

		rig_start(&r, SITE);
		rig_submit(&r, "-t9");
		rig_submit(&r, "--switches=1");
		rig_submit(&r, "--switches=1");
		rig_restart(&r);
		a = job_find(r.c, 2);
		b = job_find(r.c, 3);
		assert_true(a->spec == b->spec && a->shape == b->shape);
		b->switches_waived = cause == 0;
		b->het_id = cause == 1 ? b->id : 0;
		b->assoc_id += cause == 2;
		sched_add(&r.c->sched, a);
		sched_add(&r.c->sched, b);
		assert_ptr_not_equal(a->shape, b->shape);
		rig_stop(&r);
	}
}

TEST(waiting_jobs_share_all_but_their_own_texts)
{
	struct rig r;

	rig_start(&r, SITE);
	rig_submit(&r, "-H -J one -o one.out -D /one");
	rig_submit(&r, "-H -J two --comment=two");
	assert_ptr_equal(job_find(r.c, 1)->spec, job_find(r.c, 2)->spec);
	rig_restart(&r);
	assert_ptr_equal(job_find(r.c, 1)->spec, job_find(r.c, 2)->spec);
	assert_string_equal(job_name(job_find(r.c, 2)), "two");
	rig_stop(&r);
}

TEST(a_request_id_is_its_users_own)
{
	struct rig r;

	rig_start(&r, SITE);
	assert_int_equal(rig_submit_as(&r, ALICE, 7, "-H"), 1);
	assert_int_equal(rig_submit_as(&r, BOB, 7, "-H"), 2);
	assert_int_equal(rig_submit_as(&r, ALICE, 7, "-H"), 1);
	assert_int_equal(rig_submit_as(&r, BOB, 7, "-H"), 2);
	rig_stop(&r);
}

static bool has_elder(const struct rig *r, const struct job *j)
{
	IDMAP_EACH (const struct job, other, &r->c->jobs)
		if (other->id < j->id && !job_is_done(other) &&
		    other->uid == j->uid &&
		    str_eq(job_name(other), job_name(j)))
			return true;
	return false;
}

TEST(namesakes_keep_their_order_whichever_leaves)
{
	uint64_t seed = 1;
	struct err err;
	struct rig r;

	rig_start(&r, SITE);
	for (uint32_t n = 1; n <= 300; n++) {
		char options[] = { "-H -J ?" };

		*strchr(options, '?') = (char)('a' + below(&seed, 20));
		rig_submit_as(&r, below(&seed, 2) ? ALICE : BOB, 0, options);
		job_end(r.c, job_find(r.c, 1 + below(&seed, n)), CANCELLED,
			R_NONE, &err);
		IDMAP_EACH (const struct job, j, &r.c->jobs)
			if (!job_is_done(j))
				assert_int_equal(job_is_eldest_namesake(j),
						 !has_elder(&r, j));
	}
	rig_stop(&r);
}

MAIN(CASE(folding_loses_nothing),
     CASE(a_job_keeps_its_texts_whatever_the_first_of_its_kind_had),
     CASE(a_damaged_row_is_read_as_if_nothing_were_folded),
     CASE(restored_jobs_have_the_shapes_that_they_had),
     CASE(jobs_of_one_spec_part_over_what_else_makes_a_shape),
     CASE(waiting_jobs_share_all_but_their_own_texts),
     CASE(a_request_id_is_its_users_own),
     CASE(namesakes_keep_their_order_whichever_leaves))
