/* The scheduler, on a virtual clock: seeded workloads and what they must keep.
 */
#include "core/model/license.h"
#include "core/sched/forecast.h"
#include "core/text/quantity.h"
#include "test/unit/rig.h"

#define NODES \
	"Licenses=cad:3\nGresTypes=gpu\nSlurmdTimeout=0\n" \
	"NodeName=n[1-4] CPUs=4 RealMemory=1000\n" \
	"NodeName=n[5-6] CPUs=8 RealMemory=2000 Gres=gpu:2\n"
#define MIXED NODES "PartitionName=all Nodes=ALL Default=YES\n"
#define IN_ORDER "PriorityType=priority/basic\n"
#define ONE_NODE \
	"NodeName=n1 CPUs=8 RealMemory=8000\nPartitionName=low Nodes=n1 Default=YES\n"
#define TIERS \
	"PreemptType=preempt/partition_prio\nPartitionName=high Nodes=ALL PriorityTier=5\n"

enum { MINUTE = 60 };

PRINTF(3)
static uint32_t submit_as(struct rig *r, uint32_t uid, const char *format, ...)
{
	char options[256];
	va_list args;
	uint32_t id;

	va_start(args, format);
	vsnprintf(options, sizeof options, format, args);
	va_end(args);
	id = rig_submit_as(r, uid, 0, options);
	if (!id)
		fail_msg("refused: %s", options);
	return id;
}

#define submit(r, ...) submit_as(r, ALICE, __VA_ARGS__)

static int64_t expected_start(struct rig *r, uint32_t id)
{
	const struct job *j = job_find(r->c, id);
	struct job copy = *j;

	if (j->state != PENDING)
		return j->start;
	sched_show(&r->c->sched, j, &copy);
	return copy.expected_start;
}

/* Each job that has been stopped, or has had its time, leaves its nodes. */
static void reap(struct rig *r)
{
	IDMAP_EACH (const struct job, j, &r->c->jobs)
		if (j->steps.n &&
		    (j->completing ||
		     (j->state == RUNNING && job_limit_time(j) <= r->c->now)))
			rig_exit(r, j->id, 0);
}

static void pass_minutes(struct rig *r, int minutes)
{
	while (minutes--) {
		r->c->now += MINUTE;
		reap(r);
		rig_wait(r, 0);
	}
}

static uint32_t submit_random(struct rig *r, uint64_t *seed, const char *more)
{
	uint32_t kind = below(seed, 8), minutes = 1 + below(seed, 30),
		 uid = below(seed, 2) ? ALICE : BOB;
	uint32_t nodes = 1 + below(seed, kind == 0 ? 6 : 2),
		 cpus = 1 + below(seed, 4), mem = 100 + below(seed, 600);

	return submit_as(r, uid, "-N%u -c%u --mem=%u -t%u %s %s", nodes, cpus,
			 mem, minutes,
			 kind == 1   ? "--gres=gpu:1"
			 : kind == 2 ? "-L cad:2"
			 : kind == 3 ? "--exclusive"
				     : "",
			 more);
}

/* What is taken of a node at that time, counted from the jobs and the slots. */
static struct room taken(const struct rig *r, const struct node *node,
			 int64_t at, bool planned)
{
	struct room sum = { 0 };

	IDMAP_EACH (const struct job, j, &r->c->jobs) {
		EACH (const struct share, share, &j->shares) {
			if (share->node != node ||
			    (planned && job_limit_time(j) <= at))
				continue;
			sum.cpus +=
				j->lending
					? 0
					: (int32_t)bitmap_count(&share->cpus);
			sum.mem += (int64_t)share->mem;
			sum.gres[0] += (int64_t)share_gres_count(share, "gpu");
		}
	}
	IDMAP_EACH (const struct slot, slot, &r->c->sched.plan->slots)
		for (uint32_t i = 0; planned && i < slot->hold.nparts; i++)
			if (slot->hold.active &&
			    slot->hold.parts[i].node == node->index &&
			    slot->hold.from <= at && at < slot->hold.to)
				room_add(&sum, &slot->hold.parts[i].room, +1);
	return sum;
}

static void expect_room(const struct rig *r, int64_t at, bool planned)
{
	EACH (const struct node, node, &r->c->site->nodes) {
		struct room sum = taken(r, node, at, planned),
			    all = room_ever(node, NULL);

		if (sum.cpus > all.cpus || sum.mem > all.mem ||
		    sum.gres[0] > all.gres[0])
			fail_msg("%s is overbooked at +%jd", node->name,
				 (intmax_t)(at - RIG_EPOCH));
	}
}

static void expect_licences(const struct rig *r)
{
	uint32_t used = 0;

	IDMAP_EACH (const struct job, j, &r->c->jobs)
		used += j->shares.n && j->spec->licenses ? 2 : 0;
	assert_in_range(used, 0, 3);
}

TEST(random_work_is_never_overbooked_and_all_runs)
{
	static const char *const confs[] = {
		MIXED TIERS "PreemptMode=OFF\n",
		MIXED TIERS "PreemptMode=OFF\nSchedulerType=sched/builtin\n",
		MIXED TIERS "PreemptMode=REQUEUE\n",
		MIXED TIERS "PreemptMode=SUSPEND,GANG\n",
		NODES TIERS
		"PreemptMode=CANCEL\nPartitionName=all Nodes=ALL Default=YES GraceTime=90\n",
	};
	static const char *const extras[] = { "",
					      "",
					      "-p high",
					      "-p all,high",
					      "--time-min=1",
					      "--array=1-3",
					      "--nice=5" };

	for (size_t i = 0; i < LEN(confs); i++) {
		uint64_t seed = 7 + i;
		uint32_t waited = 0;
		struct rig r;

		rig_start(&r, confs[i]);
		for (int round = 0;
		     round < 150 || r.c->npending + r.c->nrunning; round++) {
			if (round < 150)
				submit_random(
					&r, &seed,
					extras[below(&seed, LEN(extras))]);
			expect_room(&r, r.c->now, false);
			expect_licences(&r);
			waited = MAX(waited, r.c->npending);
			pass_minutes(&r, (int)below(&seed, 3));
			assert_true(round < 5000);
		}
		assert_true(waited > 10);
		rig_stop(&r);
	}
}

/* Wraps the start of a job, to look at the plan of the pass that starts it. */
static struct {
	struct rig *rig;
	uint32_t backfilled;
} watch;

static void start_watched(void *arg, struct job *j, const struct partition *p,
			  const struct placement *where, uint32_t time_limit)
{
	bool jumped = false;

	job_start(arg, j, p, where, time_limit);
	IDMAP_EACH (const struct slot, slot, &watch.rig->c->sched.plan->slots) {
		if (!slot->hold.active)
			continue;
		assert_true(slot->start > 0);
		expect_room(watch.rig, slot->start, true);
		jumped = true;
	}
	watch.backfilled += jumped;
}

TEST(backfill_leaves_room_for_every_job_planned_ahead)
{
	for (uint64_t seed = 1; seed <= 3; seed++) {
		uint64_t dice = seed;
		struct rig r;

		rig_start(&r,
			  MIXED "SchedulerParameters=bf_max_job_test=100\n");
		watch.rig = &r;
		watch.backfilled = 0;
		r.c->sched.host.start = start_watched;
		for (int round = 0; round < 150; round++) {
			const struct node *node =
				r.c->site->nodes.v[below(&dice, 6)];

			submit_random(&r, &dice, "");
			if (node->jobs.n && !below(&dice, 3))
				rig_exit(&r,
					 ((struct job *)node->jobs.v[0])->id,
					 0);
			pass_minutes(&r, (int)below(&dice, 3));
		}
		assert_true(watch.backfilled > 20);
		rig_stop(&r);
	}
}

/* With limits that are exact, and nobody pushing in, the plan comes true. */
TEST(no_job_starts_later_than_it_was_first_told)
{
	for (uint64_t seed = 1; seed <= 3; seed++) {
		uint64_t dice = seed;
		int64_t told[81] = { 0 };
		uint32_t waited = 0;
		struct rig r;

		rig_start(
			&r, MIXED IN_ORDER
			"MinJobAge=999999\nSchedulerParameters=bf_max_job_test=100\n");
		r.c->sched.margin = 0;
		for (uint32_t id = 1; id < LEN(told); id++) {
			assert_int_equal(submit_random(&r, &dice, ""), id);
			told[id] = expected_start(&r, id);
			waited += told[id] > r.c->now;
		}
		/* All that end at one time leave before the next pass. */
		while (r.c->npending) {
			r.c->now += MINUTE;
			IDMAP_EACH (struct job, j, &r.c->jobs)
				if (j->state == RUNNING &&
				    job_limit_time(j) <= r.c->now)
					step_share_ended(
						r.c, j->steps.v[0],
						((struct step *)j->steps.v[0])
							->shares.v[0],
						&(struct run_result){ 0 });
			rig_wait(&r, 0);
		}
		for (uint32_t id = 1; id < LEN(told); id++)
			assert_in_range(job_find(r.c, id)->start, RIG_EPOCH,
					told[id]);
		assert_true(waited > 50);
		rig_stop(&r);
	}
}

TEST(the_plan_counts_the_last_of_a_nodes_pools)
{
	uint32_t first, both, too_long, brief;
	struct rig r;

	rig_start(&r, IN_ORDER
		  "GresTypes=gpu\nNodeName=n1 CPUs=8 Gres=gpu:a:1,gpu:b:2\n"
		  "PartitionName=all Nodes=n1 Default=YES\n");
	first = submit(&r, "--gres=gpu:b:1 -t30");
	both = submit(&r, "--gres=gpu:b:2 -t30");
	too_long = submit(&r, "--gres=gpu:b:1 -t60");
	brief = submit(&r, "--gres=gpu:b:1 -t10");
	assert_int_equal(expected_start(&r, both),
			 expected_start(&r, first) + 30 * MINUTE);
	assert_int_equal(rig_state(&r, too_long), PENDING);
	assert_int_equal(rig_state(&r, brief), RUNNING);
	rig_stop(&r);
}

TEST(a_wide_job_does_not_starve_even_without_time_limits)
{
	static const char *const limits[] = { "-t10", "-t0" };

	for (size_t i = 0; i < LEN(limits); i++) {
		uint32_t wide, first, second;
		struct rig r;

		rig_start(&r, ONE_NODE);
		first = submit(&r, "-c4 %s", limits[i]);
		wide = submit(&r, "-c8 %s", limits[i]);
		second = submit(&r, "-c4 %s", limits[i]);
		assert_int_equal(rig_state(&r, second), PENDING);
		rig_exit(&r, first, 0);
		assert_int_equal(rig_state(&r, wide), RUNNING);
		rig_stop(&r);
	}
}

TEST(a_job_that_waits_for_licences_keeps_its_turn_but_no_nodes)
{
	uint32_t holder, all, small, plain;
	struct rig r;

	rig_start(&r, MIXED);
	holder = submit(&r, "-L cad:2 -t10");
	all = submit(&r, "-L cad:3 -t10");
	small = submit(&r, "-L cad -t20");
	plain = submit(&r, "-t600");
	assert_int_equal(sched_reason(&r.c->sched, job_find(r.c, all)),
			 R_LICENSES);
	assert_int_equal(rig_state(&r, small), PENDING);
	assert_int_equal(rig_state(&r, plain), RUNNING);
	assert_int_equal(rig_state(&r, submit(&r, "-L cad -t5")), RUNNING);
	assert_int_equal(expected_start(&r, all),
			 job_limit_time(job_find(r.c, holder)));
	rig_stop(&r);
}

TEST(the_plan_keeps_busy_nodes_and_leaves_idle_ones_to_backfill)
{
	struct rig r;

	rig_start(
		&r,
		"NodeName=n[1-4] CPUs=1\nPartitionName=p Nodes=ALL Default=YES\n");
	submit(&r, "-w n[3-4] -t10");
	submit(&r, "-N3 -t10");
	assert_int_equal(rig_state(&r, submit(&r, "-t600")), RUNNING);
	assert_int_equal(rig_state(&r, submit(&r, "-t600")), PENDING);
	rig_stop(&r);
}

TEST(a_job_that_its_partition_bars_neither_starts_nor_holds_back_others)
{
	static const struct {
		const char *options;
		enum reason reason;
	} rows[] = { { "-p down -t5", R_PARTITION_DOWN },
		     { "-p small -t11", R_PARTITION_TIME },
		     { "-p small -t5 -N2", R_PARTITION_NODES } };
	struct rig r;

	rig_start(
		&r, MIXED
		"PartitionName=down Nodes=ALL State=DOWN\nPartitionName=small Nodes=ALL MaxTime=10 MaxNodes=1\n");
	for (size_t i = 0; i < LEN(rows); i++) {
		const struct job *j =
			job_find(r.c, submit(&r, "%s", rows[i].options));

		assert_int_equal(j->state, PENDING);
		assert_int_equal(sched_reason(&r.c->sched, j), rows[i].reason);
	}
	assert_int_equal(rig_state(&r, submit(&r, "-N6 --exclusive")), RUNNING);
	rig_stop(&r);
}

/* More shapes than one pass reads, and more than one turn sorts. */
TEST(a_job_far_down_a_long_queue_is_found_at_a_bounded_cost)
{
	uint32_t last;
	struct rig r;

	rig_start(&r, ONE_NODE);
	submit(&r, "-c7 -t100");
	for (uint32_t i = 0; i < 12000; i++) {
		uint64_t before = r.c->sched.timeline->work;

		submit(&r, "-c2 -t%u", 1000 + i);
		if (i > 11000)
			assert_true(r.c->sched.timeline->work - before < 5000);
	}
	last = submit(&r, "-t10");
	for (int seconds = 0; seconds < 3; seconds++)
		rig_wait(&r, 1);
	assert_int_equal(rig_state(&r, last), RUNNING);
	rig_stop(&r);
}

TEST(age_overtakes_nice_until_it_is_at_its_most)
{
	uint32_t old, young;
	struct rig r;

	rig_start(
		&r, ONE_NODE
		"PriorityWeightAge=1000\nPriorityMaxAge=100\nPriorityWeightPartition=5000\n");
	submit(&r, "-c8 -t1000");
	old = submit(&r, "-c8 -t10 --nice=300");
	rig_wait(&r, 50 * MINUTE);
	young = submit(&r, "-c8 -t10");
	assert_int_equal(sched_priority(&r.c->sched, job_find(r.c, old)), 5200);
	assert_true(expected_start(&r, old) < expected_start(&r, young));
	rig_wait(&r, 90 * MINUTE);
	assert_int_equal(sched_priority(&r.c->sched, job_find(r.c, old)), 5700);
	assert_int_equal(sched_priority(&r.c->sched, job_find(r.c, young)),
			 5900);
	assert_true(expected_start(&r, young) < expected_start(&r, old));
	rig_stop(&r);
}

TEST(by_default_one_users_backlog_does_not_shut_out_another)
{
	uint32_t started[2] = { 0 };
	struct rig r;

	rig_start(&r, ONE_NODE "MinJobAge=999999\n");
	submit_as(&r, ALICE, "-c2 -t30 --array=1-1000");
	pass_minutes(&r, 12 * 60);
	submit_as(&r, BOB, "-c2 -t30 --array=1-1000");
	pass_minutes(&r, 48 * 60);
	IDMAP_EACH (const struct job, j, &r.c->jobs)
		started[j->uid == BOB] += j->start != 0;
	assert_in_range(started[0], 230, 250);
	assert_in_range(started[1], 230, 250);
	rig_stop(&r);
}

TEST(preemption_takes_the_fewest_and_then_the_smallest_jobs)
{
	static const struct {
		int cpus;
		const char *victims; /* by their CPUs */
	} rows[] = { { 1, "1" },  { 2, "2" },  { 3, "4" },
		     { 5, "14" }, { 6, "24" }, { 8, "1124" } };

	for (size_t i = 0; i < LEN(rows); i++) {
		struct buf victims = { 0 };
		uint32_t urgent;
		struct rig r;

		rig_start(&r, ONE_NODE TIERS "PreemptMode=CANCEL\n");
		for (const char *cpus = "1124"; *cpus; cpus++)
			submit(&r, "-c%c -t60", *cpus);
		urgent = submit(&r, "-p high -c%d -t5", rows[i].cpus);
		rig_wait(&r,
			 5); /* passes while the victims leave take no more */
		submit(&r, "-t1");
		reap(&r);
		IDMAP_EACH (const struct job, j, &r.c->jobs)
			if (j->state == PREEMPTED)
				buf_addu(&victims, j->tres.cpus);
		expect_text(&victims, rows[i].victims);
		assert_int_equal(rig_state(&r, urgent), RUNNING);
		rig_stop(&r);
	}
}

TEST(exempt_and_grace_times_run_out_by_themselves_across_a_restart)
{
	uint32_t victim, urgent;
	struct rig r;

	rig_start(
		&r,
		"NodeName=n1 CPUs=8\nPartitionName=low Nodes=n1 Default=YES GraceTime=30\n" TIERS
		"PreemptMode=REQUEUE\nPreemptExemptTime=2\n");
	victim = submit(&r, "-c8 -t60");
	urgent = submit(&r, "-p high -t5");
	rig_wait(&r, 2 * MINUTE - 1);
	assert_int_equal(job_find(r.c, victim)->preempt_time, 0);
	rig_wait(&r, 1);
	assert_int_equal(expected_start(&r, urgent), r.c->now + 30);
	rig_restart(&r);
	rig_register(&r, "n1", 1, (struct vec){ 0 });
	rig_wait(&r, 29);
	assert_int_equal(rig_state(&r, victim), RUNNING);
	rig_wait(&r, 1);
	reap(&r);
	assert_int_equal(rig_state(&r, urgent), RUNNING);
	assert_int_equal(rig_state(&r, victim), PENDING);
	rig_stop(&r);
}

TEST(a_suspended_job_gets_its_cpus_back_before_its_peers)
{
	uint32_t victim, urgent, peer;
	struct rig r;

	rig_start(&r, ONE_NODE TIERS "PreemptMode=SUSPEND,GANG\n");
	victim = submit(&r, "-c8 -t60");
	urgent = submit(&r, "-p high -t5");
	peer = submit(&r, "-t600");
	assert_int_equal(rig_state(&r, victim), SUSPENDED);
	assert_int_equal(rig_state(&r, peer), PENDING);
	rig_exit(&r, urgent, 0);
	assert_int_equal(rig_state(&r, victim), RUNNING);
	rig_stop(&r);
}

struct item {
	struct twig twig;
	uint32_t key;
	bool in;
};

static bool item_before(const struct twig *a, const struct twig *b)
{
	return OWNER(a, struct item, twig)->key <
	       OWNER(b, struct item, twig)->key;
}

TEST(a_tree_stays_in_order)
{
	struct item items[200] = { 0 };
	struct tree tree = { 0 };
	uint64_t seed = 1;
	uint32_t count = 0;

	for (int round = 0; round < 5000; round++) {
		struct item *item = &items[below(&seed, LEN(items))];
		uint32_t seen = 0, last = 0;

		item->key = below(&seed, 100);
		tree_remove(&tree, &item->twig);
		count -= item->in;
		item->in = below(&seed, 3);
		count += item->in;
		if (item->in)
			tree_insert(&tree, &item->twig, item_before);
		for (const struct twig *twig = tree.first; twig;
		     twig = twig_next(twig), seen++) {
			assert_true(OWNER(twig, struct item, twig)->in &&
				    OWNER(twig, struct item, twig)->key >=
					    last);
			last = OWNER(twig, struct item, twig)->key;
			assert_int_equal(twig == tree.last, !twig_next(twig));
		}
		assert_int_equal(seen, count);
	}
}

MAIN(CASE(a_tree_stays_in_order),
     CASE(random_work_is_never_overbooked_and_all_runs),
     CASE(backfill_leaves_room_for_every_job_planned_ahead),
     CASE(no_job_starts_later_than_it_was_first_told),
     CASE(the_plan_counts_the_last_of_a_nodes_pools),
     CASE(a_wide_job_does_not_starve_even_without_time_limits),
     CASE(a_job_that_waits_for_licences_keeps_its_turn_but_no_nodes),
     CASE(the_plan_keeps_busy_nodes_and_leaves_idle_ones_to_backfill),
     CASE(a_job_that_its_partition_bars_neither_starts_nor_holds_back_others),
     CASE(a_job_far_down_a_long_queue_is_found_at_a_bounded_cost),
     CASE(age_overtakes_nice_until_it_is_at_its_most),
     CASE(by_default_one_users_backlog_does_not_shut_out_another),
     CASE(preemption_takes_the_fewest_and_then_the_smallest_jobs),
     CASE(exempt_and_grace_times_run_out_by_themselves_across_a_restart),
     CASE(a_suspended_job_gets_its_cpus_back_before_its_peers))
