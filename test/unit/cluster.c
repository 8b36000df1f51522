/* The controller's state machine, on a virtual clock. */
#include "core/cluster/outbox.h"
#include "test/unit/rig.h"

#define TWO_NODES \
	"NodeName=n[1-2] CPUs=4 RealMemory=1000\nPartitionName=p Nodes=ALL Default=YES\nMaxArraySize=1000001\n"

TEST(a_time_limit_stops_the_job)
{
	struct rig r;
	uint32_t id;

	rig_start(&r, TWO_NODES);
	id = rig_submit(&r, "-t 1");
	rig_wait(&r, 60);
	assert_int_equal(rig_state(&r, id), RUNNING);
	rig_wait(&r, 1);
	assert_int_equal(rig_state(&r, id), COMPLETING);
	assert_int_equal(((struct run_control *)r.controls.v[0])->state,
			 TIMEOUT);
	rig_exit(&r, id, 0);
	assert_int_equal(rig_state(&r, id), TIMEOUT);
	rig_wait(&r, 300);
	assert_int_equal(rig_state(&r, id), NO_STATE);
	assert_int_equal(map_count(&r.c->blobs), 0);
	rig_stop(&r);
}

TEST(a_repeated_request_is_one_job_across_a_restart)
{
	struct rig r;
	uint32_t id;

	rig_start(&r, TWO_NODES "MinJobAge=1\n");
	id = rig_submit_as(&r, ALICE, 77, "");
	rig_exit(&r, id, 0);
	rig_wait(&r, RETRY_SECONDS);
	rig_restart(&r);
	assert_int_equal(rig_submit_as(&r, ALICE, 77, ""), id);
	assert_int_equal(rig_submit_as(&r, BOB, 77, ""), id + 1);
	rig_stop(&r);
}

TEST(a_restart_does_not_bring_back_a_job_that_is_due_to_be_forgotten)
{
	struct rig r;
	uint32_t old, young;

	rig_start(&r, TWO_NODES "MinJobAge=10\n");
	old = rig_submit(&r, "");
	young = rig_submit(&r, "");
	rig_exit(&r, old, 0);
	rig_wait(&r, 6);
	rig_exit(&r, young, 0);
	rig_wait(&r, 6);
	rig_restart(&r);
	assert_int_equal(rig_state(&r, old), NO_STATE);
	assert_int_equal(rig_state(&r, young), COMPLETED);
	rig_stop(&r);
}

TEST(a_launch_is_repeated_only_to_the_boot_that_lacks_it)
{
	static const struct {
		const char *why;
		uint64_t boot;
		bool has_it;
		uint32_t launches, restarts;
	} rows[] = {
		{ "the node has it", 1, true, 1, 0 },
		{ "the launch was lost", 1, false, 2, 0 },
		{ "the node rebooted", 2, false, 2, 1 },
	};

	for (size_t i = 0; i < LEN(rows); i++) {
		struct run_id run = { .step = STEP_BATCH };
		const struct launch *last;
		struct rig r;

		rig_start(&r, TWO_NODES);
		run.job = rig_submit(&r, "-w n1");
		rig_restart(&r);
		rig_register(
			&r, "n1", rows[i].boot,
			(struct vec){ (void *[]){ &run }, rows[i].has_it });
		rig_wait(&r, 120);
		last = r.launches.v[r.launches.n - 1];
		if (r.launches.n != rows[i].launches ||
		    last->run.restarts != rows[i].restarts || !last->script.len)
			fail_msg("%s: %u launches", rows[i].why, r.launches.n);
		rig_stop(&r);
	}
}

TEST(a_silent_node_fails_its_jobs)
{
	struct rig r;
	uint32_t id;

	rig_start(&r, TWO_NODES);
	id = rig_submit(&r, "-w n1 --no-requeue");
	cluster_peer_gone(r.c, RIG_FIRST_AGENT, true);
	rig_wait(&r, 299);
	assert_int_equal(rig_state(&r, id), RUNNING);
	rig_wait(&r, 1);
	assert_int_equal(rig_state(&r, id), NODE_FAIL);
	rig_stop(&r);
}

TEST(an_array_is_one_record_until_its_tasks_start)
{
	struct rig r;
	uint32_t id;

	rig_start(&r, TWO_NODES);
	id = rig_submit(&r, "--array=1-1000000%3");
	assert_int_equal(r.c->jobs.n, 4);
	assert_int_equal(job_find(r.c, id)->reason, R_ARRAY_LIMIT);
	rig_exit(&r, id + 1, 0);
	assert_int_equal(job_find(r.c, id + 4)->array_task, 4);
	assert_int_equal(r.c->nrunning, 3);
	rig_stop(&r);
}

TEST(random_work_never_overbooks_a_node)
{
	uint64_t seed = 1;
	struct rig r;

	rig_start(&r, TWO_NODES);
	for (int round = 0; round < 400; round++) {
		char *options =
			xasprintf("-n%u -c%u --mem=%u", 1 + below(&seed, 4),
				  1 + below(&seed, 2), 1 + below(&seed, 600));
		const struct node *node = r.c->site->nodes.v[below(&seed, 2)];
		uint64_t cpus = 0, mem = 0;

		assert_true(rig_submit(&r, options));
		free(options);
		EACH (const struct job, j, &node->jobs) {
			EACH (const struct share, share, &j->shares) {
				cpus += share->node == node
						? bitmap_count(&share->cpus)
						: 0;
				mem += share->node == node ? share->mem : 0;
			}
		}
		assert_true(cpus <= 4 && mem <= 1000 &&
			    cpus == node->alloc_cpus);
		assert_true(r.c->nrunning > 0);
		if (node->jobs.n)
			rig_exit(&r, ((struct job *)node->jobs.v[0])->id, 0);
	}
	rig_stop(&r);
}

TEST(only_what_nobody_waits_for_may_linger)
{
	struct outbox o = { 0 };

	assert_false(outbox_can_linger(&o));
	outbox_hold(&o, RIG_FIRST_AGENT, MSG_FORGET, &(struct buf){ 0 });
	assert_true(outbox_can_linger(&o));
	outbox_hold(&o, RIG_COMMAND, MSG_REPLY, &(struct buf){ 0 });
	assert_false(outbox_can_linger(&o));
	outbox_clear(&o);
	outbox_hold(&o, RIG_FIRST_AGENT, MSG_FORGET, &(struct buf){ 0 });
	assert_true(outbox_can_linger(&o));
	outbox_clear(&o);
}

MAIN(CASE(only_what_nobody_waits_for_may_linger),
     CASE(a_time_limit_stops_the_job),
     CASE(a_repeated_request_is_one_job_across_a_restart),
     CASE(a_restart_does_not_bring_back_a_job_that_is_due_to_be_forgotten),
     CASE(a_launch_is_repeated_only_to_the_boot_that_lacks_it),
     CASE(a_silent_node_fails_its_jobs),
     CASE(an_array_is_one_record_until_its_tasks_start),
     CASE(random_work_never_overbooks_a_node))
