/* Trust between clusters, and a federation as one of its members sees it. */
#include "core/cluster/federation.h"
#include "test/unit/rig.h"

#define CONF \
	"ClusterName=ant\nNodeName=n1 CPUs=1 RealMemory=100\nPartitionName=p Nodes=ALL Default=YES\n"

static const struct caller root = { RIG_COMMAND, VIA_KERNEL, .user = "root" };

static struct caller admin_of(const char *cluster)
{
	return (struct caller){
		RIG_COMMAND,	   VIA_VISITOR,
		.user = "root",	   .cluster = cluster,
		.claimed = "root", .vouched = READER | USER | OPERATOR | ADMIN
	};
}

static bool trust(struct rig *r, char *name, char seed, size_t key_bytes)
{
	char key[PUBLIC_KEY_BYTES] = { seed };

	return rig_call(
		r, &root, MSG_TRUST,
		&(struct trust){ name, { &name, 1 }, { key, key_bytes } });
}

static void expect_refusal(const struct rig *r, const char *part)
{
	struct err err;
	struct refusal *why =
		wire_new(refusal_schema, r->answer.p, r->answer.len, &err);

	assert_true(r->refused);
	err_set(&err, "%s", why->message);
	expect_error(&err, part);
	wire_free(refusal_schema, why);
}

/* The members are numbered from `first` on. */
static struct fed_change draft(const char *name, uint64_t version,
			       const char *members, uint32_t first)
{
	struct fed_change change = { { xstrdup(name), .version = version },
				     true };
	struct strs names = { 0 };
	struct err err;

	strs_split(&names, members, ",");
	EACH (const char, member, &names)
		assert_int_equal(federation_admit(&change.federation, member,
						  first++, &err),
				 0);
	strs_free(&names);
	return change;
}

static bool set(struct rig *r, struct caller who, struct fed_change change)
{
	bool done = rig_call(r, &who, MSG_SET_FEDERATION, &change);

	wire_clear(fed_change_schema, &change);
	return done;
}

static void start(struct rig *r, const char *conf)
{
	rig_start(r, conf);
	assert_true(trust(r, "bee", 'b', PUBLIC_KEY_BYTES));
	assert_true(trust(r, "cow", 'c', PUBLIC_KEY_BYTES));
}

TEST(trust_is_checked_and_outlasts_a_restart)
{
	static const struct {
		char *name, seed;
		size_t key_bytes;
		const char *refusal;
	} rows[] = {
		{ "ANT", 'x', PUBLIC_KEY_BYTES, "another ClusterName" },
		{ "all", 'x', PUBLIC_KEY_BYTES, "cannot name a cluster" },
		{ "a,b", 'x', PUBLIC_KEY_BYTES, "cannot name a cluster" },
		{ "doe", 'x', 5, "not a public key" },
		{ "doe", 'b', PUBLIC_KEY_BYTES, "as cluster bee" },
		{ "doe", 0, 0, "no cluster doe" },
	};
	struct rig r;

	start(&r, CONF);
	for (size_t i = 0; i < LEN(rows); i++) {
		trust(&r, rows[i].name, rows[i].seed, rows[i].key_bytes);
		expect_refusal(&r, rows[i].refusal);
	}
	assert_true(trust(&r, "Bee", 'B', PUBLIC_KEY_BYTES));
	assert_true(trust(&r, "cow", 0, 0));
	rig_restart(&r);
	assert_int_equal(r.c->directory.trusted.n, 1);
	assert_non_null(trust_of_key(r.c, (uint8_t[PUBLIC_KEY_BYTES]){ 'B' }));
	assert_null(trust_of_key(r.c, (uint8_t[PUBLIC_KEY_BYTES]){ 'b' }));
	rig_stop(&r);
}

TEST(a_member_takes_only_a_successor_of_its_federation)
{
	static const struct {
		const char *from, *name;
		uint64_t version;
		const char *members, *refusal;
	} rows[] = {
		{ "bee", "farm", 1, "ant,bee,doe", "does not trust doe" },
		{ "bee", "farm", 2, "ant,bee" },
		{ "bee", "farm", 2, "ant,bee" }, /* given again */
		{ "bee", "farm", 2, "ant,bee,cow", "later change" },
		{ "bee", "zoo", 3, "ant,bee", "is in federation farm" },
		{ "cow", "farm", 3, "ant,bee,cow", "no member" },
		{ "cow", "farm", 3, "", "no member" },
		{ "bee", "farm", 3, "ant,ANT", "a name of its own" },
		{ "bee", "farm", 3, "ant,bee,cow" },
	};
	struct fed_change trial = draft("farm", 4, "", 1);
	struct rig r;

	start(&r, CONF);
	for (size_t i = 0; i < LEN(rows); i++) {
		set(&r, admin_of(rows[i].from),
		    draft(rows[i].name, rows[i].version, rows[i].members, 1));
		if (rows[i].refusal)
			expect_refusal(&r, rows[i].refusal);
		else
			assert_false(r.refused);
	}
	trial.commit = false;
	assert_true(set(&r, root, trial));
	assert_int_equal(r.c->directory.federation->members.n, 3);
	rig_stop(&r);
}

TEST(job_ids_carry_the_number_of_their_cluster)
{
	const uint32_t bits = (uint32_t)FED_NUMBER_MOST << JOB_ID_BITS;
	struct rig r;
	char *waits;

	start(&r, CONF "MaxJobId=6");
	assert_int_equal(rig_submit(&r, "-H"), 1);
	assert_true(set(&r, root,
			draft("farm", 1, "bee,ant", FED_NUMBER_MOST - 1)));
	assert_int_equal(rig_submit(&r, ""), bits | 2);
	rig_restart(&r);
	waits = xasprintf("-d afterok:%u", bits | 2);
	assert_int_equal(rig_submit(&r, waits), bits | 3);
	assert_int_equal(rig_state(&r, bits | 3), PENDING);
	assert_string_equal(
		federation_owner(r.c->directory.federation, bits | 3)->name,
		"ant");
	assert_null(federation_owner(r.c->directory.federation, 1));
	r.c->counters.last_id = 6;
	assert_int_equal(rig_submit(&r, "-H"), bits | 1);
	assert_int_equal(rig_submit(&r, "-H"), bits | 4);
	assert_true(set(&r, root, draft("farm", 2, "", 1)));
	assert_int_equal(rig_submit(&r, "-H"), 5);
	assert_int_equal(r.c->directory.number, FED_NUMBER_MOST);
	free(waits);
	rig_stop(&r);
}

TEST(a_number_is_given_again_as_late_as_can_be)
{
	struct fed_change change = draft("farm", 1, "ant,bee", 1);
	struct federation *f = &change.federation;
	struct fed_member *bee = federation_member(f, "bee");
	struct err err;
	char name[16];

	vec_remove(&f->members, bee);
	wire_free(fed_member_schema, bee);
	/* Each asks for the number that ant holds. */
	for (uint32_t n = 3; n <= FED_NUMBER_MOST + 1; n++) {
		snprintf(name, sizeof name, "c%u", n);
		assert_int_equal(federation_admit(f, name, 1, &err), 0);
		assert_int_equal(federation_member(f, name)->number,
				 n <= FED_NUMBER_MOST ? n : 2);
	}
	assert_int_equal(federation_check(f, &err), 0);
	assert_int_equal(federation_admit(f, "last", 0, &err), -1);
	expect_error(&err, "at most 63");
	wire_clear(fed_change_schema, &change);
}

static struct receipt bid(struct rig *r, uint64_t request)
{
	struct caller alice = rig_user(ALICE);
	struct receipt got = { 0 }, numbers;
	struct err err;

	assert_true(rig_call(
		r, &alice, MSG_SUBMIT,
		&(struct submission){ request,
				      &(struct spec){ .work_dir = "/" },
				      { "#!/bin/sh\n", 10 },
				      .test_only = true,
				      .bid = true }));
	assert_int_equal(wire_get(receipt_schema, &got, r->answer.p,
				  r->answer.len, &err),
			 0);
	numbers =
		(struct receipt){ got.job, .start = got.start, .now = got.now };
	wire_clear(receipt_schema, &got);
	return numbers;
}

TEST(a_bid_queues_nothing_and_finds_an_earlier_submission)
{
	struct receipt got;
	struct rig r;
	uint32_t job;

	start(&r, CONF);
	got = bid(&r, 7);
	assert_int_equal(got.start, RIG_EPOCH);
	assert_int_equal(got.now, RIG_EPOCH);
	assert_int_equal(r.c->jobs.n, 0);
	job = rig_submit_as(&r, ALICE, 7, "-t 10");
	assert_in_range(bid(&r, 8).start, RIG_EPOCH + 600, RIG_EPOCH + 660);
	got = bid(&r, 7);
	assert_int_equal(got.job, job);
	assert_int_equal(got.now, 0);
	assert_int_equal(r.c->jobs.n, 1);
	rig_stop(&r);
}

TEST(only_a_login_hosts_job_moves_and_only_an_active_member_takes_one)
{
	struct caller login = rig_user(ALICE), node = login;
	struct submission s = { .movable = true };
	struct call call = { &login, MSG_SUBMIT, &s, .rights = READER | USER };
	struct err err;
	struct rig r;

	node.via = VIA_COMPUTE_NODE;
	start(&r, CONF);
	assert_int_equal(federation_screen(r.c, &call, &err), 0);
	assert_true(set(&r, root, draft("farm", 1, "ant,bee", 1)));
	assert_int_equal(federation_screen(r.c, &call, &err), -1);
	assert_int_equal(err.code, E_FEDERATED);
	call.who = &node;
	assert_int_equal(federation_screen(r.c, &call, &err), 0);
	federation_member(r.c->directory.federation, "ant")->state = FED_DRAIN;
	assert_int_equal(federation_screen(r.c, &call, &err), -1);
	expect_error(&err, "FedState=DRAIN");
	rig_stop(&r);
}

TEST(a_cluster_constraint_wants_any_feature_or_none)
{
	const struct fed_member m = { .features = { (char *[]){ "gpu", "big" },
						    2 } };

	assert_true(fed_member_meets(&m, "fast,GPU"));
	assert_false(fed_member_meets(&m, "fast"));
	assert_true(fed_member_meets(&m, "!fast"));
	assert_false(fed_member_meets(&m, "!fast,big"));
	assert_false(fed_member_meets(NULL, "gpu"));
}

MAIN(CASE(trust_is_checked_and_outlasts_a_restart),
     CASE(a_member_takes_only_a_successor_of_its_federation),
     CASE(job_ids_carry_the_number_of_their_cluster),
     CASE(a_number_is_given_again_as_late_as_can_be),
     CASE(a_bid_queues_nothing_and_finds_an_earlier_submission),
     CASE(only_a_login_hosts_job_moves_and_only_an_active_member_takes_one),
     CASE(a_cluster_constraint_wants_any_feature_or_none))
