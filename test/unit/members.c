/* Tokens, keys and their revocation. */
#include "core/cluster/members.h"

#include "test/unit/rig.h"

#define KEY(c) ((uint8_t[PUBLIC_KEY_BYTES]){ c })

static void add_token(struct rig *r, char key, int64_t seconds)
{
	struct caller root = rig_user(0);

	assert_true(rig_call(
		r, &root, MSG_ADD_TOKEN,
		&(struct token){ { (char *)KEY(key), PUBLIC_KEY_BYTES },
				 r->c->now + seconds }));
}

static bool join(struct rig *r, char *name, char key, char token,
		 struct err *err)
{
	struct enrolment e = { name,
			       { (char *)KEY(key), PUBLIC_KEY_BYTES },
			       .node = &(struct node){
				       .hw = { .cpus = 2, .mem = 100 } } };
	bool admitted = member_admit(r->c, &e, KEY(token), err);

	rig_wait(r, 0);
	return admitted;
}

TEST(a_token_admits_until_it_expires)
{
	struct err err;
	struct rig r;

	rig_start(&r, "PartitionName=p Nodes=ALL Default=YES");
	add_token(&r, 't', 60);
	rig_wait(&r, 59);
	rig_restart(&r);
	assert_false(join(&r, "a", 'a', 'x', &err));
	assert_true(join(&r, "a", 'a', 't', &err));
	rig_wait(&r, 1);
	assert_false(join(&r, "b", 'b', 't', &err));
	expect_error(&err, "expired");
	rig_restart(&r);
	assert_int_equal(site_partition(r.c->site, "p")->total_cpus, 2);
	rig_stop(&r);
}

TEST(only_a_members_present_key_and_role_hold)
{
	struct err err;
	struct rig r;

	rig_start(&r, "PartitionName=p Nodes=ALL Default=YES");
	add_token(&r, 't', 60);
	assert_true(join(&r, "a", 'a', 't', &err));
	assert_int_equal(member_check(r.c, "a", ROLE_COMPUTE, KEY('a'), &err),
			 0);
	assert_int_equal(member_check(r.c, "a", ROLE_LOGIN, KEY('a'), &err),
			 -1);
	assert_int_equal(member_revoke(r.c, "a", 0, &err), 0);
	assert_int_equal(member_check(r.c, "a", ROLE_COMPUTE, KEY('a'), &err),
			 -1);
	assert_true(join(&r, "a", 'n', 't', &err));
	rig_restart(&r);
	assert_int_equal(member_check(r.c, "a", ROLE_COMPUTE, KEY('a'), &err),
			 -1);
	assert_int_equal(member_check(r.c, "a", ROLE_COMPUTE, KEY('n'), &err),
			 0);
	rig_stop(&r);
}

MAIN(CASE(a_token_admits_until_it_expires),
     CASE(only_a_members_present_key_and_role_hold))
