/* Power saving with the site's programs, and dynamic nodes. */
#include "test/unit/power_rig.h"

#define PROGRAMS \
	"ResumeProgram=up\nSuspendProgram=down\nResumeFailProgram=failed\n"
#define CLOUD \
	"NodeName=c[1-5] CPUs=2 State=CLOUD\nPartitionName=p Nodes=ALL Default=YES\n"
#define METAL "NodeName=n[1-5] CPUs=2\nPartitionName=p Nodes=ALL Default=YES\n"

static void end_programs(struct rig *r)
{
	EACH (const struct hook_order, order, &hook_calls)
		cluster_hook_ended(r->c, &(struct run_result){ order->run });
	wire_free_all(hook_order_schema, &hook_calls);
	rig_wait(r, 0);
}

static bool exclude(struct rig *r, const char *setting)
{
	return scontrol(r, MSG_CHANGE_POWER, (struct site_change){ 0 },
			setting);
}

TEST(a_job_begins_when_its_last_node_is_up)
{
	struct rig r;
	uint32_t id;

	power_start(&r, PROGRAMS "ResumeTimeout=600\n" CLOUD);
	id = rig_submit(&r, "-N2 -t1");
	expect_calls("up c[1-2];");
	rig_wait(&r, 300);
	boot(&r, "c1");
	assert_int_equal(rig_state(&r, id), CONFIGURING);
	assert_int_equal(r.launches.n, 0);
	boot(&r, "c2");
	assert_int_equal(r.launches.n, 1);
	rig_wait(&r, 59);
	assert_int_equal(rig_state(&r, id), RUNNING);
	rig_wait(&r, 2);
	assert_int_equal(job_find(r.c, id)->state, TIMEOUT);
	power_stop(&r);
}

TEST(nodes_that_are_paid_for_go_first)
{
	static const char *const wanted[] = { "c3", "c3", "c2", "c2", "c1" };
	struct rig r;

	power_start(
		&r, PROGRAMS
		"NodeName=c[1-2] CPUs=2 State=CLOUD\nNodeName=c3 CPUs=2 Weight=9\nPartitionName=p Nodes=ALL Default=YES\n");
	assert_true(update(&r, "c2", "State=POWER_UP"));
	for (size_t i = 0; i < LEN(wanted); i++)
		assert_string_equal(
			job_find(r.c, rig_submit(&r, ""))->node_list,
			wanted[i]);
	power_stop(&r);
}

TEST(rates_bound_the_nodes_of_a_minute)
{
	struct rig r;

	power_start(&r, PROGRAMS
		    "ResumeRate=2\nSuspendRate=3\nResumeTimeout=600\n" CLOUD);
	rig_submit(&r, "-N5");
	expect_calls("up c[1-2];");
	rig_wait(&r, 59);
	expect_calls("");
	rig_wait(&r, 1);
	rig_wait(&r, 60);
	expect_calls("up c[3-4];up c5;");
	power_stop(&r);

	power_start(&r, PROGRAMS "SuspendRate=3\nSuspendTime=10\n" METAL);
	rig_wait(&r, 10);
	rig_wait(&r, 60);
	expect_calls("down n[1-3];down n[4-5];");
	power_stop(&r);
}

TEST(the_longest_time_of_a_nodes_partitions_holds)
{
	struct rig r;

	power_start(
		&r, PROGRAMS
		"SuspendTime=100\n" METAL
		"PartitionName=a Nodes=n[1-3] SuspendTime=0 SuspendTimeout=5\nPartitionName=b Nodes=n2 SuspendTime=200\nPartitionName=c Nodes=n3 SuspendTime=INFINITE\n");
	expect_calls("down n1;");
	rig_wait(&r, 5);
	expect_node(&r, "n1", "IDLE+POWERED_DOWN");
	rig_wait(&r, 95);
	expect_calls("down n[4-5];");
	rig_wait(&r, 100);
	rig_wait(&r, 1000000);
	expect_calls("down n2;");
	power_stop(&r);
}

TEST(exclusions_keep_nodes_up)
{
	static const struct {
		const char *setting, *calls;
	} rows[] = {
		{ "SuspendExcNodes=n[2-4]", "down n[1,5];" },
		{ "SuspendExcNodes=n[1-4]:2,n5", "down n[1-2];" },
		{ "SuspendExcNodes=n[1-2],n[4-5]:1", "down n[1-4];" },
		{ "SuspendExcNodes=n[1-5]:0", "down n[1-5];" },
		{ "SuspendExcNodes=few", "down n[3-5];" },
		{ "SuspendExcParts=p", "" },
		{ "SuspendExcStates=drain,down", "down n[2-5];" },
	};

	for (size_t i = 0; i < LEN(rows); i++) {
		struct rig r;

		power_start(&r, PROGRAMS
			    "SuspendTime=10\nNodeSet=few Nodes=n[1-2]\n" METAL);
		assert_true(update(&r, "n1", "State=DRAIN Reason=x"));
		assert_true(exclude(&r, rows[i].setting));
		rig_wait(&r, 10);
		expect_calls(rows[i].calls);
		power_stop(&r);
	}
}

TEST(a_changed_exclusion_lasts_until_the_file_has_its_say)
{
	struct rig r;
	struct err err;

	power_start(&r, PROGRAMS "SuspendExcNodes=n1\n" METAL);
	assert_false(exclude(&r, "SuspendExcNodes+=n9"));
	assert_false(exclude(&r, "SuspendExcNodes+=n[2-3]:1"));
	assert_false(exclude(&r, "SuspendExcParts=q"));
	assert_false(exclude(&r, "SuspendExcStates=sleepy"));
	assert_true(exclude(&r, "suspendexcnodes+=n[2-3] SuspendExcNodes-=n1"));
	power_restart(&r);
	assert_string_equal(r.c->site->conf.power.spared_nodes, "n[2-3]");
	assert_int_equal(cluster_prepare_site(r.c, r.c->site, &err), 0);
	rig_wait(&r, 0);
	power_restart(&r);
	assert_string_equal(r.c->site->conf.power.spared_nodes, "n1");
	assert_true(exclude(&r, "SuspendExcNodes="));
	r.conf = PROGRAMS "SuspendExcNodes=n5\n" METAL;
	power_restart(&r);
	assert_string_equal(r.c->site->conf.power.spared_nodes, "n5");
	power_stop(&r);
}

TEST(a_call_is_repeated_after_a_crash_until_it_has_ended)
{
	struct rig r;
	uint32_t id;

	power_start(&r, PROGRAMS CLOUD);
	id = rig_submit(&r, "-N2");
	power_restart(&r);
	expect_calls("up c[1-2];up c[1-2];");
	assert_string_equal(((struct hook_order *)hook_calls.v[0])->name,
			    ((struct hook_order *)hook_calls.v[1])->name);
	end_programs(&r);
	r.c->now +=
		1000; /* the controller is away for longer than ResumeTimeout */
	power_restart(&r);
	expect_calls("");
	expect_node(&r, "c1", "MIXED+CLOUD+POWERING_UP");
	boot(&r, "c1");
	boot(&r, "c2");
	assert_int_equal(rig_state(&r, id), RUNNING);
	assert_int_equal(r.launches.n, 1);
	power_stop(&r);
}

TEST(idle_time_counts_through_a_restart)
{
	struct rig r;
	uint32_t id;

	power_start(&r, PROGRAMS "SuspendTime=100\n" CLOUD);
	id = rig_submit(&r, "");
	boot(&r, "c1");
	rig_wait(&r, 500);
	rig_exit(&r, id, 0);
	rig_wait(&r, 99);
	power_restart(&r);
	expect_calls("up c1;");
	rig_wait(&r, 1);
	expect_calls("down c1;");
	power_stop(&r);
}

TEST(a_node_that_misses_its_timeout_fails_its_job)
{
	struct rig r;
	uint32_t id;

	power_start(&r, PROGRAMS CLOUD);
	id = rig_submit(&r, "-N2 --no-requeue");
	boot(&r, "c1");
	rig_wait(&r, 60);
	expect_calls("up c[1-2];failed c2;");
	assert_int_equal(rig_state(&r, id), NODE_FAIL);
	expect_node(&r, "c1", "IDLE+CLOUD");
	expect_node(&r, "c2", "DOWN+CLOUD+POWERED_DOWN");
	boot(&r, "c2");
	expect_node(&r, "c2", "IDLE+CLOUD");
	power_stop(&r);
}

TEST(a_job_that_is_cancelled_while_it_waits_needs_no_epilog_there)
{
	struct rig r;
	uint32_t id;

	power_start(&r, PROGRAMS "Epilog=e\n" CLOUD);
	id = rig_submit(&r, "");
	cancel(&r, id);
	assert_int_equal(rig_state(&r, id), CANCELLED);
	boot(&r, "c1");
	assert_int_equal(r.launches.n, 0);
	expect_node(&r, "c1", "IDLE+CLOUD");
	power_stop(&r);
}

TEST(an_agent_that_outlives_its_suspension_is_not_taken_for_a_boot)
{
	struct rig r;

	power_start(&r, PROGRAMS METAL);
	assert_true(update(&r, "n1", "State=POWER_DOWN"));
	rig_wait(&r, 30);
	rig_register(&r, "n1", site_node(r.c->site, "n1")->status.boot,
		     (struct vec){ 0 });
	expect_node(&r, "n1", "IDLE+POWERED_DOWN");
	hang_up(&r, "n1");
	rig_wait(&r, 1000);
	expect_node(&r, "n1", "IDLE+POWERED_DOWN");
	boot(&r, "n1");
	expect_node(&r, "n1", "IDLE");
	power_stop(&r);
}

TEST(wishes_can_be_called_off)
{
	struct rig r;

	power_start(&r, PROGRAMS METAL);
	rig_submit(&r, "-w n1");
	assert_true(update(&r, "n1", "State=POWER_DOWN_ASAP"));
	expect_node(&r, "n1", "MIXED+DRAIN+POWER_DOWN");
	assert_true(update(&r, "n1", "State=RESUME"));
	expect_node(&r, "n1", "MIXED");
	assert_true(update(&r, "n2", "State=POWER_DOWN"));
	assert_true(update(&r, "n2", "State=POWER_UP"));
	expect_node(&r, "n2", "IDLE+POWER_UP+POWERING_DOWN");
	assert_true(update(&r, "n2", "State=RESUME"));
	expect_calls("down n2;up n2;");
	power_stop(&r);
}

TEST(without_programs_a_cloud_node_waits_for_its_agent)
{
	struct rig r;
	uint32_t id;

	power_start(&r, CLOUD);
	id = rig_submit(&r, "");
	assert_int_equal(rig_state(&r, id), PENDING);
	assert_false(update(&r, "c1", "State=POWER_UP"));
	boot(&r, "c3");
	assert_int_equal(rig_state(&r, id), RUNNING);
	power_stop(&r);
}

TEST(created_nodes_outlast_a_restart_and_deleted_ones_do_not)
{
	const struct site_change create = { "d[1-3]", .create = true };
	struct rig r;

	power_start(&r, PROGRAMS "MaxNodeCount=8\n" METAL);
	assert_false(scontrol(&r, MSG_CHANGE_NODES, create, "CPUs=4"));
	assert_false(scontrol(&r, MSG_CHANGE_NODES, create,
			      "State=CLOUD Colour=red"));
	assert_true(scontrol(&r, MSG_CHANGE_NODES, create,
			     "CPUs=4 Gres=gpu:2 State=CLOUD"));
	assert_false(scontrol(&r, MSG_CHANGE_NODES,
			      (struct site_change){ "e1", .create = true },
			      "State=FUTURE"));
	assert_false(scontrol(&r, MSG_CHANGE_NODES,
			      (struct site_change){ "d1,n1", .delete = true },
			      ""));
	assert_true(scontrol(&r, MSG_CHANGE_NODES,
			     (struct site_change){ "d1", .delete = true }, ""));
	assert_true(scontrol(&r, MSG_CHANGE_NODES,
			     (struct site_change){ "e1", .create = true },
			     "State=FUTURE"));
	assert_true(update(&r, "e1", "State=RESUME"));
	assert_string_equal(
		job_find(r.c, rig_submit(&r, "--gres=gpu:2"))->node_list, "d2");
	power_restart(&r);
	assert_string_equal(site_partition(r.c->site, "p")->node_list,
			    "d[2-3],e1,n[1-5]");
	expect_node(&r, "d2", "MIXED+CLOUD+DYNAMIC_NORM+POWERING_UP");
	boot(&r, "e1");
	expect_node(&r, "e1", "IDLE+DYNAMIC_NORM");
	power_stop(&r);
}

TEST(bad_settings_are_named)
{
	static const char *const rows[][2] = {
		{ "SuspendExcNodes=n[1-2]:x\n", "followed by a count" },
		{ "SuspendExcStates=sleepy\n", "SuspendExcStates" },
		{ "SlurmctldParameters=node_reg_mem_percent=101\n",
		  "up to 100" },
		{ "PartitionName=p SuspendTime=soon\n", "SuspendTime" },
	};
	struct err err;

	for (size_t i = 0; i < LEN(rows); i++) {
		assert_null(rig_site(rows[i][0], &err));
		expect_error(&err, rows[i][1]);
	}
}

MAIN(CASE(a_job_begins_when_its_last_node_is_up),
     CASE(nodes_that_are_paid_for_go_first),
     CASE(rates_bound_the_nodes_of_a_minute),
     CASE(the_longest_time_of_a_nodes_partitions_holds),
     CASE(exclusions_keep_nodes_up),
     CASE(a_changed_exclusion_lasts_until_the_file_has_its_say),
     CASE(a_call_is_repeated_after_a_crash_until_it_has_ended),
     CASE(idle_time_counts_through_a_restart),
     CASE(a_node_that_misses_its_timeout_fails_its_job),
     CASE(a_job_that_is_cancelled_while_it_waits_needs_no_epilog_there),
     CASE(an_agent_that_outlives_its_suspension_is_not_taken_for_a_boot),
     CASE(wishes_can_be_called_off),
     CASE(without_programs_a_cloud_node_waits_for_its_agent),
     CASE(created_nodes_outlast_a_restart_and_deleted_ones_do_not),
     CASE(bad_settings_are_named))
