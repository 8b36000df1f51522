/* Every request, from every role. What is expected is written here a second
 * time on purpose: a new message fails until someone has thought about it.
 */
#include "test/unit/orders.h"

enum { CAROL = 1003, OLGA, ADAM };

enum { PLAIN = READER | USER, FULL = PLAIN | OPERATOR | ADMIN };

/* A user of another cluster: the name here and there, and the rights there. */
#define VISITOR(role, from, id, here, there, rights) \
	{ \
		role, \
		{ \
			RIG_COMMAND, VIA_VISITOR, "cluster " from, id, id, \
				here, .cluster = from, .claimed = there, \
				      .vouched = rights \
		} \
	}

/* Alice has a job on n1, in the account that Carol coordinates. */
static const struct role_case {
	const char *name;
	struct caller who;
} roles[] = {
	{ "stranger", { RIG_COMMAND, VIA_TOKEN } },
	{ "user", { RIG_COMMAND, VIA_KERNEL, NULL, BOB, BOB, "bob" } },
	{ "owner", { RIG_COMMAND, VIA_KERNEL, NULL, ALICE, ALICE, "alice" } },
	{ "coordinator",
	  { RIG_COMMAND, VIA_KERNEL, NULL, CAROL, CAROL, "carol" } },
	{ "operator", { RIG_COMMAND, VIA_KERNEL, NULL, OLGA, OLGA, "olga" } },
	{ "admin", { RIG_COMMAND, VIA_KERNEL, NULL, ADAM, ADAM, "adam" } },
	{ "root", { RIG_COMMAND, VIA_KERNEL, NULL, 0, 0, "root" } },
	{ "login-owner",
	  { RIG_COMMAND, VIA_LOGIN_NODE, "door", ALICE, ALICE, "alice" } },
	{ "login-root", { RIG_COMMAND, VIA_LOGIN_NODE, "door", 0, 0, "root" } },
	{ "node-owner",
	  { RIG_COMMAND, VIA_COMPUTE_NODE, "n1", ALICE, ALICE, "alice" } },
	{ "other-node-owner",
	  { RIG_COMMAND, VIA_COMPUTE_NODE, "n2", ALICE, ALICE, "alice" } },
	{ "node-admin",
	  { RIG_COMMAND, VIA_COMPUTE_NODE, "n1", ADAM, ADAM, "adam" } },
	{ "node-root", { RIG_COMMAND, VIA_COMPUTE_NODE, "n1", 0, 0, "root" } },
	{ "agent", { RIG_COMMAND, VIA_AGENT, "n1" } },
	{ "removed-agent", { RIG_COMMAND, VIA_AGENT, "gone" } },
	{ "login-agent", { RIG_COMMAND, VIA_LOGIN_AGENT, "door" } },
	/* Cluster near is trusted with its administrators, and far without. */
	{ "peer", { RIG_COMMAND, VIA_PEER, .cluster = "near" } },
	VISITOR("near-user", "near", BOB, "bob", "bob", PLAIN),
	VISITOR("near-coordinator", "near", CAROL, "carol", "carol", PLAIN),
	VISITOR("near-root", "near", 0, "root", "root", FULL),
	VISITOR("near-admin-here-only", "near", ADAM, "adam", "adam", PLAIN),
	VISITOR("near-admin-there-only", "near", BOB, "bob", "bob", FULL),
	VISITOR("near-node-owner", "near", ALICE, "alice", "alice", READER),
	VISITOR("near-namesake", "near", ALICE, "alice", "alicia", FULL),
	VISITOR("near-unknown", "near", 4242, NULL, NULL, PLAIN),
	VISITOR("far-owner", "far", ALICE, "alice", "alice", PLAIN),
	VISITOR("far-coordinator", "far", CAROL, "carol", "carol", PLAIN),
	VISITOR("far-admin", "far", ADAM, "adam", "adam", FULL),
	VISITOR("far-root", "far", 0, "root", "root", FULL),
	VISITOR("dropped-root", "dropped", 0, "root", "root", FULL),
};

#define OWNERS "owner,login-owner,node-owner"
#define ADMINS "admin,root,login-root"
#define OPERATORS "operator," ADMINS
#define USERS "user,coordinator," OWNERS "," OPERATORS
#define READERS USERS ",other-node-owner,node-admin,node-root"
#define VISITORS \
	"near-user,near-coordinator,near-root,near-admin-here-only,near-admin-there-only,far-owner,far-coordinator,far-admin"

static const struct {
	const char *messages, *allowed;
} expected[] = {
	/* Rows add up. The first are all that other clusters may ask. */
	{ "PING,LIST_JOBS,LIST_BRIEFLY,HISTORY,LIST_NODES,LIST_BOOKS,TOTALS,PRIORITIES,PLAN,WHY,LIST_RESOURCES,LIST_CLUSTERS,AWAIT_NODES,AWAIT_EVENTS,STATISTICS",
	  VISITORS ",near-node-owner,far-root" },
	{ "SUBMIT,ACT_ON_JOBS,UPDATE_JOBS,TOP,CHANGE_RESERVATION,VERDICT",
	  VISITORS },
	{ "AWAIT_JOB,READ_SCRIPT,MEASURE,READ_ENVIRONMENT",
	  "far-owner,near-root" },
	{ "UPDATE_NODES,REBOOT_NODES,CHANGE_PARTITION,RECONFIGURE,SET_LOG_LEVEL,RESET_STATISTICS",
	  "near-root" },
	{ "SET_FEDERATION",
	  ADMINS ",near-root,near-admin-there-only,far-admin,far-root" },
	{ "HEARTBEAT", "peer" },
	{ "LIST_CLUSTERS,FORWARD", READERS },
	{ "TRUST", "root" },
	{ "PING,LIST_JOBS,LIST_BRIEFLY,HISTORY,LIST_NODES,LIST_MEMBERS,AWAIT_NODES,LIST_BOOKS,TOTALS,PRIORITIES,PLAN,WHY,LIST_RESOURCES",
	  READERS },
	/* These check each job or account that they touch. */
	{ "SUBMIT,ACT_ON_JOBS,UPDATE_JOBS,TOP,CHANGE_BOOKS,CHANGE_RESERVATION,PROBE",
	  USERS },
	{ "AWAIT_EVENTS,TREND,DIGEST_JOBS,SHOW_PASS",
	  USERS ",other-node-owner,node-admin,node-root" },
	{ "READ_OUTPUT,MAKE_PASS", USERS },
	{ "OUTPUT_READ", "agent" },
	{ "RELEASE,BROADCAST,CREATE_STEP,ATTACH,VIEW_STEP", OWNERS },
	{ "AWAIT_JOB,READ_SCRIPT,MEASURE", OWNERS "," OPERATORS },
	{ "STREAM", OWNERS ",agent" },
	{ "REMOVE_MEMBERS,TAKEOVER,REBOOT_NODES,CHANGE_PARTITION,CHANGE_NODES,CHANGE_POWER,RECONFIGURE,SET_LOG_LEVEL,IMPORT_JOBS",
	  ADMINS },
	{ "UPDATE_NODES", ADMINS ",node-root" },
	{ "AMEND_HISTORY,ADD_TOKEN", "root" },
	{ "STATISTICS", USERS ",other-node-owner,node-admin,node-root" },
	{ "RESET_STATISTICS", OPERATORS },
	{ "READ_ENVIRONMENT", OWNERS "," ADMINS },
	{ "VERDICT", USERS },
	{ "ENROL", "root,stranger" },
	{ "REGISTER,MISSED,RUN_ENDED,HOOK_ENDED,MEASURED,RELAY_OPEN,RELAY_CLOSE",
	  "agent" },
	{ "HEARTBEAT,PROBED", "agent,login-agent" },
};

static bool is_expected(const char *message, const char *role)
{
	for (size_t i = 0; i < LEN(expected); i++)
		if (list_has(expected[i].messages, message) &&
		    list_has(expected[i].allowed, role))
			return true;
	return false;
}

static const struct caller *role(const char *name)
{
	const struct role_case *r = roles;

	while (!str_eq(r->name, name))
		r++;
	return &r->who;
}

static void add(struct rig *r, const char *by, const char *line)
{
	rig_order(r, *role(by), BOOKS_ADD, line, true);
}

static void trust(struct rig *r, char *name, bool admins)
{
	char key[PUBLIC_KEY_BYTES] = { name[0] };

	assert_true(rig_call(
		r, role("root"), MSG_TRUST,
		&(struct trust){
			name, { &name, 1 }, { key, sizeof key }, admins }));
}

static uint32_t set_up(struct rig *r)
{
	static const char *const lines[] = {
		"account lab",
		"account other",
		"user alice,carol account=lab",
		"user olga account=other adminlevel=operator",
		"user adam account=other adminlevel=admin",
		"coordinator account=lab names=carol",
	};

	rig_start(
		r,
		"NodeName=n[1-2] CPUs=2 RealMemory=100\nPartitionName=p Nodes=ALL Default=YES");
	for (size_t i = 0; i < LEN(lines); i++)
		add(r, "root", lines[i]);
	trust(r, "near", true);
	trust(r, "far", false);
	return rig_submit(r, "-w n1");
}

TEST(each_request_is_open_to_just_its_roles)
{
	struct rig r;
	uint32_t job = set_up(&r);
	struct err err;

	for (const struct message *m = messages; m < messages + nmessages;
	     m++) {
		for (const struct role_case *by = roles;
		     by < roles + LEN(roles); by++) {
			struct call call = { &by->who, m->type, &job };
			bool allowed = cluster_authorise(r.c, &call, &err) == 0;

			if (allowed != is_expected(m->name, by->name))
				fail_msg("%s is %s to %s", m->name,
					 allowed ? "open" : "closed", by->name);
		}
	}
	rig_stop(&r);
}

TEST(a_job_is_cancelled_only_by_those_who_manage_it)
{
	for (const struct role_case *by = roles; by < roles + LEN(roles);
	     by++) {
		struct rig r;
		uint32_t job = set_up(&r);

		rig_call(&r, &by->who, MSG_ACT_ON_JOBS,
			 &(struct job_action){ .action = ACT_CANCEL });
		if ((rig_state(&r, job) != RUNNING) !=
		    list_has(
			    "coordinator,near-coordinator,near-root,far-owner," OWNERS
			    "," OPERATORS,
			    by->name))
			fail_msg("wrong for %s", by->name);
		rig_stop(&r);
	}
}

TEST(the_books_are_changed_only_by_those_who_keep_them)
{
	for (const struct role_case *by = roles; by < roles + LEN(roles);
	     by++) {
		struct rig r;

		set_up(&r);
		add(&r, by->name, "user bob account=lab");
		add(&r, by->name, "user bob account=other");
		if (!books_assoc(r.c->books, "lab", "bob", NULL) ==
			    list_has("coordinator," OPERATORS, by->name) ||
		    !books_assoc(r.c->books, "other", "bob", NULL) ==
			    list_has(OPERATORS, by->name))
			fail_msg("wrong for %s", by->name);
		rig_stop(&r);
	}
}

TEST(a_node_cannot_end_a_job_that_runs_on_another)
{
	struct rig r;
	uint32_t job = set_up(&r);
	struct caller other = rig_agent(&r, "n2");

	rig_call(&r, &other, MSG_RUN_ENDED,
		 &(struct run_result){ { job, 0, STEP_BATCH } });
	assert_int_equal(rig_state(&r, job), RUNNING);
	rig_stop(&r);
}

MAIN(CASE(each_request_is_open_to_just_its_roles),
     CASE(a_job_is_cancelled_only_by_those_who_manage_it),
     CASE(the_books_are_changed_only_by_those_who_keep_them),
     CASE(a_node_cannot_end_a_job_that_runs_on_another))
