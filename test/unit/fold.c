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
     CASE(waiting_jobs_share_all_but_their_own_texts),
     CASE(a_request_id_is_its_users_own),
     CASE(namesakes_keep_their_order_whichever_leaves))
