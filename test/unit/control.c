/* What scontrol changes, and the stages of hooks, on a virtual clock. */
#include "core/model/update.h"
#include "test/unit/rig.h"

#define NODES "NodeName=n[1-2] CPUs=4 RealMemory=1000 Features=a\n"
#define SITE NODES "PartitionName=p Nodes=ALL Default=YES\n"

/* `settings` are Key=Value, with blanks between. */
static bool update(struct rig *r, uint32_t uid, uint32_t id,
		   const char *settings)
{
	struct caller who = rig_user(uid);
	struct job_ref ref = { id };
	struct job_update u = { 0 };
	struct outcome outcome = { 0 };
	struct strs words = { 0 };
	struct err err;
	bool done;

	strs_split(&words, settings, " ");
	EACH (char, word, &words) {
		char *value = strchr(word, '=');

		*value++ = '\0';
		if (job_update_set(&u, word, 0, value, r->c->now, &err) < 0)
			fail_msg("%s", err.msg);
	}
	vec_add(&u.filter.refs, wire_dup(job_ref_schema, &ref));
	assert_true(rig_call(r, &who, MSG_UPDATE_JOBS, &u));
	wire_get(outcome_schema, &outcome, r->answer.p, r->answer.len, &err);
	done = !outcome.failures.n;
	wire_clear(outcome_schema, &outcome);
	wire_clear(job_update_schema, &u);
	strs_free(&words);
	return done;
}

static bool change_as(struct rig *r, struct caller who, enum msg_type type,
		      struct site_change request, const char *settings)
{
	bool done;

	strs_split(&request.settings, settings, " ");
	done = rig_call(r, &who, type, &request);
	strs_free(&request.settings);
	return done;
}

static bool change_node(struct rig *r, char *name, const char *settings)
{
	return change_as(r, rig_user(0), MSG_UPDATE_NODES,
			 (struct site_change){ name }, settings);
}

static bool change_partition(struct rig *r, struct site_change request,
			     const char *settings)
{
	return change_as(r, rig_user(0), MSG_CHANGE_PARTITION, request,
			 settings);
}

TEST(owners_and_operators_change_what_is_theirs_to_change)
{
	static const struct {
		const char *options, *settings;
		uint32_t uid;
		bool allowed;
	} rows[] = {
		{ "-H -t 10", "TimeLimit=5", ALICE, true },
		{ "-H -t 10", "TimeLimit=5", BOB, false },
		{ "-H -t 10", "TimeLimit=+1", ALICE, false },
		{ "-H -t 10", "TimeLimit=UNLIMITED", 0, true },
		{ "-t 10", "EndTime=now+1hour", ALICE, false },
		{ "-t 10", "EndTime=now+1hour", 0, true },
		{ "-H", "Nice=-1", ALICE, false },
		{ "", "Priority=4000000000", ALICE, false },
		{ "-H", "AdminComment=x", ALICE, false },
		{ "-H", "SiteFactor=5", ALICE, false },
		{ "-H", "SiteFactor=-5", 0, true },
		{ "-H", "NumNodes=2 CPUsPerTask=4", ALICE, true },
		{ "-H", "JobName=new NumNodes=3", ALICE, false },
		{ "-H", "Features=b", 0, false },
		{ "-H", "WorkDir=relative", ALICE, false },
		{ "-H", "JobName=", ALICE, false },
		{ "-H", "ArrayTaskThrottle=2", ALICE, false },
		{ "", "JobName=new Requeue=0", ALICE, true },
		{ "", "CPUsPerTask=2", 0, false },
		{ "", "NumNodes=2", 0, false },
		{ "-N2", "NodeList=n2", ALICE, false },
		{ "-N2", "NumNodes=1", ALICE, true },
	};

	for (size_t i = 0; i < LEN(rows); i++) {
		struct buf before = { 0 }, after = { 0 };
		struct whole_job space;
		struct rig r;
		uint32_t id;

		rig_start(&r, SITE);
		id = rig_submit(&r, rows[i].options);
		wire_put(&before, job_schema,
			 job_whole(job_find(r.c, id), &space));
		if (update(&r, rows[i].uid, id, rows[i].settings) !=
		    rows[i].allowed)
			fail_msg("%s as uid %u", rows[i].settings, rows[i].uid);
		wire_put(&after, job_schema,
			 job_whole(job_find(r.c, id), &space));
		if ((before.len != after.len ||
		     memcmp(before.p, after.p, after.len) != 0) !=
		    rows[i].allowed)
			fail_msg("%s: the job does not show it",
				 rows[i].settings);
		buf_free(&before);
		buf_free(&after);
		rig_stop(&r);
	}
}

TEST(a_node_that_is_given_up_goes_to_the_next_job)
{
	struct rig r;
	uint32_t wide, next;

	rig_start(&r, SITE);
	wide = rig_submit(&r, "-N2 -c4");
	next = rig_submit(&r, "-c4");
	assert_true(update(&r, ALICE, wide, "NodeList=n1"));
	assert_int_equal(job_find(r.c, wide)->tres.cpus, 4);
	assert_string_equal(job_find(r.c, next)->node_list, "n2");
	rig_stop(&r);
}

static void act(struct rig *r, uint32_t id, enum action what)
{
	struct caller root = rig_user(0);
	void *ref = &(struct job_ref){ id };

	rig_call(r, &root, MSG_ACT_ON_JOBS,
		 &(struct job_action){ { .refs = { &ref, 1 } }, what });
}

TEST(a_suspended_job_lends_its_cpus_and_its_clock_stops)
{
	struct rig r;
	uint32_t id, guest;

	rig_start(&r, SITE "SlurmdTimeout=0\n");
	id = rig_submit(&r, "-w n1 -c4 --mem=600 -t 2");
	rig_wait(&r, 60);
	act(&r, id, ACT_SUSPEND);
	guest = rig_submit(&r, "-w n1 -c4 --mem=400");
	assert_int_equal(rig_state(&r, guest), RUNNING);
	rig_wait(&r, 1000);
	rig_restart(&r);
	assert_int_equal(job_elapsed(job_find(r.c, id), r.c->now), 60);
	assert_int_equal(site_node(r.c->site, "n1")->alloc_mem, 1000);
	act(&r, id, ACT_RESUME);
	rig_exit(&r, guest, 0);
	assert_int_equal(site_node(r.c->site, "n1")->alloc_cpus, 4);
	rig_wait(&r, 60);
	assert_int_equal(rig_state(&r, id), RUNNING);
	rig_wait(&r, 1);
	assert_int_equal(rig_state(&r, id), COMPLETING);
	rig_stop(&r);
}

TEST(a_requeued_task_no_longer_counts_as_failed)
{
	struct rig r;
	uint32_t id, waiter;

	rig_start(&r, SITE);
	id = rig_submit(&r, "-a 1");
	rig_exit(&r, id, 1);
	act(&r, id, ACT_REQUEUE);
	waiter = rig_submit(&r, "-d afterok:1");
	rig_wait(&r, 2);
	rig_exit(&r, id, 0);
	assert_int_equal(rig_state(&r, waiter), RUNNING);
	rig_stop(&r);
}

TEST(amendments_outlast_a_restart_until_their_line_is_edited)
{
	struct rig r;

	rig_start(&r, SITE "PartitionName=old Nodes=n1\n");
	assert_true(change_node(
		&r, "n1",
		"Weight=7 Comment=rack State=DRAIN Reason=disk ResumeAfter=50"));
	assert_true(change_partition(&r, (struct site_change){ "p" },
				     "Nodes-=n1 MaxTime=9"));
	assert_true(change_partition(
		&r, (struct site_change){ "new", .create = true },
		"Nodes=n2 Default=YES"));
	assert_true(change_partition(
		&r, (struct site_change){ "old", .delete = true }, ""));
	assert_false(change_partition(&r, (struct site_change){ "p" },
				      "MaxTime=1 Nodes=n9"));
	assert_false(change_node(&r, "n[1-2]", "Weight=1 ActiveFeatures=b"));
	rig_restart(&r);
	assert_int_equal(site_node(r.c->site, "n1")->weight, 7);
	assert_int_equal(site_partition(r.c->site, "p")->max_time, 9);
	assert_string_equal(site_partition(r.c->site, "p")->node_list, "n2");
	assert_string_equal(site_default_partition(r.c->site)->name, "new");
	assert_null(site_partition(r.c->site, "old"));

	r.conf =
		"NodeName=n[1-2] CPUs=4 Weight=3\nPartitionName=p Nodes=ALL MaxTime=20\n";
	rig_restart(&r);
	assert_int_equal(site_node(r.c->site, "n1")->weight, 3);
	assert_string_equal(site_node(r.c->site, "n1")->comment, "rack");
	assert_int_equal(site_partition(r.c->site, "p")->max_time, 20);
	assert_non_null(site_partition(r.c->site, "new"));
	rig_wait(&r, 49);
	assert_int_equal(site_node(r.c->site, "n1")->status.flags, NODE_DRAIN);
	rig_wait(&r, 1);
	assert_int_equal(site_node(r.c->site, "n1")->status.flags, 0);
	rig_stop(&r);
}

TEST(a_compute_node_drains_only_itself)
{
	static const struct {
		char *name;
		const char *settings;
		uint32_t uid;
		bool allowed;
	} rows[] = {
		{ "n1", "State=DRAIN Reason=x", 0, true },
		{ "n1", "State=RESUME", 0, true },
		{ "n1", "State=DRAIN Reason=x", ALICE, false },
		{ "n2", "State=DRAIN Reason=x", 0, false },
		{ "ALL", "State=DRAIN Reason=x", 0, false },
		{ "n1", "State=DOWN Reason=x", 0, false },
		{ "n1", "State=IDLE Weight=0", 0, false },
	};
	struct rig r;

	rig_start(&r, SITE);
	for (size_t i = 0; i < LEN(rows); i++) {
		struct caller who = rig_user(rows[i].uid);

		who.via = VIA_COMPUTE_NODE;
		who.node = "n1";
		if (change_as(&r, who, MSG_UPDATE_NODES,
			      (struct site_change){ rows[i].name },
			      rows[i].settings) != rows[i].allowed)
			fail_msg("%s %s as uid %u", rows[i].name,
				 rows[i].settings, rows[i].uid);
	}
	rig_stop(&r);
}

static void end_hook(struct rig *r, const char *node, uint32_t id,
		     enum hook hook)
{
	struct caller agent = rig_agent(r, node);

	rig_call(r, &agent, MSG_HOOK_ENDED,
		 &(struct run_result){ { id, 0, hook } });
}

TEST(hooks_wait_for_every_node_but_a_dead_one)
{
	struct rig r;
	uint32_t id;

	rig_start(&r, SITE "Prolog=/p\nEpilog=/e\nSlurmdTimeout=10\n");
	id = rig_submit(&r, "-N2");
	end_hook(&r, "n1", id, HOOK_PROLOG);
	end_hook(&r, "n1", id, HOOK_PROLOG);
	end_hook(&r, "n2", id, HOOK_EPILOG);
	rig_restart(&r);
	rig_register(&r, "n1", 1, (struct vec){ 0 });
	assert_int_equal(r.launches.n, 0);
	end_hook(&r, "n2", id, HOOK_PROLOG);
	assert_int_equal(r.launches.n, 1);
	rig_exit(&r, id, 0);
	end_hook(&r, "n1", id, HOOK_EPILOG);
	assert_int_equal(rig_state(&r, id), COMPLETING);
	rig_wait(&r, 10);
	assert_int_equal(rig_state(&r, id), COMPLETED);
	rig_stop(&r);
}

TEST(a_closed_partition_passes_new_jobs_to_its_alternate)
{
	struct rig r;

	rig_start(
		&r, SITE
		"PartitionName=a Nodes=n1 State=DRAIN Alternate=b\nPartitionName=b Nodes=n1 State=INACTIVE Alternate=p\n");
	assert_string_equal(
		job_partition(job_find(r.c, rig_submit(&r, "-p a"))), "p");
	assert_true(change_partition(&r, (struct site_change){ "b" },
				     "Alternate=a"));
	assert_int_equal(rig_submit(&r, "-p a"), 0);
	assert_true(change_partition(&r, (struct site_change){ "p" },
				     "DisableRootJobs=YES"));
	assert_int_equal(rig_submit_as(&r, 0, 0, ""), 0);
	rig_stop(&r);
}

MAIN(CASE(owners_and_operators_change_what_is_theirs_to_change),
     CASE(a_node_that_is_given_up_goes_to_the_next_job),
     CASE(a_suspended_job_lends_its_cpus_and_its_clock_stops),
     CASE(a_requeued_task_no_longer_counts_as_failed),
     CASE(amendments_outlast_a_restart_until_their_line_is_edited),
     CASE(a_compute_node_drains_only_itself),
     CASE(hooks_wait_for_every_node_but_a_dead_one),
     CASE(a_closed_partition_passes_new_jobs_to_its_alternate))
