/* Placement, generic resources and reservations, on a virtual clock. */
#include <time.h>

#include "core/model/gpu_bind.h"
#include "core/sched/layout.h"
#include "core/sched/reserve.h"
#include "core/text/ranges.h"
#include "test/unit/rig.h"

#define ONE_PARTITION "PartitionName=p Nodes=ALL Default=YES DefaultTime=10\n"
#define MIXED \
	"Licenses=sim:3\nDefMemPerCPU=10\n" \
	"NodeName=a[1-4] Sockets=2 CoresPerSocket=2 ThreadsPerCore=2 RealMemory=1000 Features=old,r1\n" \
	"NodeName=b[1-2] CPUs=4 RealMemory=2000 TmpDisk=500 Features=new,r1 Gres=gpu:v100:1,gpu:a100:2,nic:2\n" \
	"NodeName=c1 CPUs=8 RealMemory=1000 Features=new,r2 Gres=gpu:2,shard:8,fast:no_consume:1\n" ONE_PARTITION

/* node:tasks:CPUs[:resources] for each share. */
static void print_shares(struct buf *out, const struct vec *shares)
{
	EACH (const struct share, share, shares) {
		buf_sep(out, " ");
		buf_printf(out, "%s:%u:", share->name, share->ntasks);
		bitmap_print(out, &share->cpus);
		buf_adds(out, share->gres.n ? ":" : "");
		amounts_print(out, &share->gres);
	}
}

static void print_refusal(struct buf *out, const struct rig *r)
{
	struct err err;
	struct refusal *refusal =
		message_decode(MSG_ERROR, r->answer.p, r->answer.len, &err);

	buf_adds(out, refusal->message);
	message_free(MSG_ERROR, refusal);
}

/* Checks where the job goes, or that it "waits", or a part of its refusal. */
static uint32_t expect_as(struct rig *r, uint32_t uid, const char *options,
			  const char *wanted)
{
	uint32_t id = rig_submit_as(r, uid, 0, options);
	struct buf got = { 0 };

	if (!id)
		print_refusal(&got, r);
	else if (rig_state(r, id) == PENDING)
		buf_adds(&got, "waits");
	else
		print_shares(&got, &job_find(r->c, id)->shares);
	if (id ? !str_eq(got.p, wanted) : !strstr(got.p, wanted))
		fail_msg("%s: got \"%s\", wanted \"%s\"", options, got.p,
			 wanted);
	buf_free(&got);
	return id;
}

static uint32_t expect(struct rig *r, const char *options, const char *wanted)
{
	return expect_as(r, ALICE, options, wanted);
}

TEST(requests_on_an_empty_cluster)
{
	static const char *const rows[][2] = {
		{ "-n3", "a1:3:0-3" },
		{ "-n3 --ntasks-per-core=1", "a1:3:0-5" },
		{ "-n2 --threads-per-core=1", "a1:2:0-3" },
		{ "-n4 --ntasks-per-socket=1 -C old", "a1:2:0-1 a2:2:0-1" },
		{ "-B 2:1", "a1:4:0-1,4-5" },
		{ "--tmp=100", "b1:1:0" },
		{ "-n3 --spread-job", "a1:1:0-1 a2:1:0-1 a3:1:0-1" },
		{ "-N2 -n2 --contiguous -x a2", "a3:1:0-1 a4:1:0-1" },
		{ "-N2 -n2 --contiguous -w a3", "a2:1:0-1 a3:1:0-1" },
		{ "-N1,3,5 -n4 -C old", "a1:2:0-1 a2:1:0-1 a3:1:0-1" },
		{ "-N2 -C new&r1|r2 -x b1", "b2:1:0 c1:1:0" },
		{ "-N2 -C [r2|new&r1]", "b1:1:0 b2:1:0" },
		{ "-n2 -C [r2*1&old*1]", "a1:1:0-1 c1:1:0" },
		{ "--prefer=r2", "c1:1:0" },
		{ "--gres=gpu:2",
		  "b1:1:0:gpu:v100:1(IDX:0),gpu:a100:1(IDX:1)" },
		{ "--gres=gpu:A100:2,nic", "b1:1:0:gpu:a100:2(IDX:1-2),nic:1" },
		{ "--gpus=a100:3",
		  "b1:1:0:gpu:a100:2(IDX:1-2) b2:1:0:gpu:a100:1(IDX:1)" },
		{ "--gpus=a100:2 --gpus-per-task=a100:1",
		  "b1:2:0-1:gpu:a100:2(IDX:1-2)" },
		{ "-n4 --ntasks-per-gpu=2 -w c1", "c1:4:0-3:gpu:2(IDX:0-1)" },
		{ "--gres=fast", "c1:1:0" },
		{ "--tmp=1G",
		  "1024M of temporary disk on a node, and the most on offer is 500M" },
		{ "-B 9", "9 sockets on a node, and the most on offer is 8" },
		{ "--gres=gpu:a100:3",
		  "3 of gpu:a100 on a node, and the most that one of its nodes has is 2" },
		{ "--gpus=9", "9 of gpu, and its nodes have 8" },
		{ "--gres=shard:5",
		  "5 of shard on a node, and the most that one of its nodes has is 4" },
		{ "--gres=shard,gpu", "both whole GPUs and slices" },
		{ "--gpus=1 --mem-per-gpu=3000",
		  "3000M of memory on a node, and the most on offer is 2000M" },
		{ "-N3 --gpus=2", "3 nodes need more than --gpus=2" },
		{ "-N2 -C r2",
		  "2 nodes that meet --constraint, and there are 1" },
		{ "-C neww",
		  "no node has the feature neww; did you mean new?" },
		{ "-C old*1|new*1", "counts can be joined only by &" },
		{ "-C old&", "a feature is missing" },
		{ "-C ((((((((((((((((((old))))))))))))))))))",
		  "nested too deeply" },
		{ "-L sim:2,sim:2",
		  "4 licences of sim, and the cluster has 3" },
	};

	for (size_t i = 0; i < LEN(rows); i++) {
		struct rig r;

		rig_start(&r, MIXED);
		expect(&r, rows[i][0], rows[i][1]);
		rig_stop(&r);
	}
}

TEST(shards_and_whole_gpus_exclude_each_other)
{
	struct rig r;
	uint32_t first, whole;

	rig_start(&r, MIXED);
	first = expect(&r, "--gres=shard:3", "c1:1:0:shard:3(IDX:0)");
	expect(&r, "--gres=shard:1", "c1:1:1:shard:1(IDX:0)");
	whole = expect(&r, "--gres=gpu -w c1", "c1:1:2:gpu:1(IDX:1)");
	rig_restart(&r);
	rig_register(&r, "c1", 1, (struct vec){ 0 });
	expect(&r, "--gres=shard:4", "waits");
	rig_exit(&r, first, 0);
	assert_int_equal(rig_state(&r, whole + 1), PENDING);
	rig_exit(&r, whole, 0);
	assert_int_equal(rig_state(&r, whole + 1), RUNNING);
	rig_stop(&r);
}

static void expect_why(struct rig *r, const char *options, const char *wanted)
{
	struct caller who = rig_user(ALICE);
	struct explanation told = { 0 };
	struct err err;

	rig_call(r, &who, MSG_WHY,
		 &(struct job_wait){ .job = expect(r, options, "waits") });
	assert_int_equal(wire_get(explanation_schema, &told, r->answer.p,
				  r->answer.len, &err),
			 0);
	assert_string_equal(told.lines.v[0], wanted);
	wire_clear(explanation_schema, &told);
}

TEST(why_counts_gpus_that_shards_hold)
{
	struct rig r;

	rig_start(&r, MIXED);
	expect(&r, "--gres=shard:3", "c1:1:0:shard:3(IDX:0)");
	expect(&r, "--gres=shard:3", "c1:1:1:shard:3(IDX:1)");
	expect_why(
		&r, "--gres=gpu:1 -w c1",
		"It is short of gpu: it needs 1 on 1 node, and the nodes that it could use have 0 free, at most 0 on one.");
	rig_stop(&r);
	rig_start(&r, MIXED);
	rig_submit(&r, "--gres=gpu:2 -w c1");
	expect_why(
		&r, "--gres=shard:1",
		"It is short of shard: it needs 1 on 1 node, and the nodes that it could use have 0 free, at most 0 on one.");
	rig_stop(&r);
}

TEST(gpus_stay_together_and_near_their_cores)
{
	const struct launch *launch;
	struct rig r;

	rig_beside = (struct rig_file){
		"gres.conf",
		"Name=gpu File=/dev/g[0-1] Cores=2-3\r\nName=gpu File=/dev/g2 Cores=0-1\r\n"
	};
	rig_start(
		&r,
		"NodeName=n[1-2] Sockets=2 CoresPerSocket=2 Gres=gpu:3\n" ONE_PARTITION);
	expect(&r, "-c2 --gpus=1", "n1:1:2-3:gpu:1(IDX:0)");
	expect(&r, "--gpus=1", "n1:1:0:gpu:1(IDX:2)");
	launch = r.launches.v[1];
	assert_int_equal(launch->denied_devices.n, 2);
	assert_string_equal(launch->denied_devices.v[1], "/dev/g1");
	rig_exit(&r, expect(&r, "--gpus=2", "n2:1:2:gpu:2(IDX:0-1)"), 0);
	rig_exit(&r,
		 expect(&r, "--gpus=1 --gres-flags=enforce-binding",
			"n2:1:2:gpu:1(IDX:0)"),
		 0);
	expect(&r, "--gpus=1", "n1:1:1:gpu:1(IDX:1)");
	rig_stop(&r);
	rig_beside = (struct rig_file){ 0 };
}

TEST(mistakes_in_the_files_beside_slurm_conf)
{
	static const char *const rows[][3] = {
		{ "gres.conf", "Name=gpu File=/dev/g[0-1] Count=3",
		  "gres.conf:1: Count is 3, but File names 2" },
		{ "gres.conf", "\nName=gpu File=/dev/g0 Cores=0-7",
		  "gres.conf:2: Cores goes beyond the 4 cores of n1" },
		{ "gres.conf", "File=/dev/g0", "needs a Name" },
		{ "topology.conf", "SwitchName=s Nodes=n9",
		  "topology.conf:1: there is no node n9" },
		{ "topology.conf",
		  "SwitchName=s Switches=t\nSwitchName=t Switches=s",
		  "is in a loop" },
		{ "topology.conf", "SwitchName=s Switches=t",
		  "which is not defined" },
	};
	struct err err;

	for (size_t i = 0; i < LEN(rows); i++) {
		rig_beside = (struct rig_file){ rows[i][0], rows[i][1] };
		assert_null(rig_site(
			"TopologyPlugin=topology/tree\nNodeName=n1 CPUs=4 Gres=gpu:2\n",
			&err));
		expect_error(&err, rows[i][2]);
	}
	rig_beside = (struct rig_file){ 0 };
}

TEST(a_job_waits_only_so_long_for_its_switch)
{
	struct rig r;
	uint32_t id;

	rig_beside = (struct rig_file){
		"topology.conf",
		"SwitchName=s1 Nodes=n[1-3]\nSwitchName=s2 Nodes=n[4-5]\nSwitchName=s3 Nodes=n[6-7]\nSwitchName=top Switches=s[1-3]"
	};
	rig_start(
		&r,
		"TopologyPlugin=topology/tree\nNodeName=n[1-7] CPUs=1\n" ONE_PARTITION);
	rig_exit(&r, expect(&r, "-N5", "n1:1:0 n2:1:0 n3:1:0 n4:1:0 n5:1:0"),
		 0);
	expect(&r, "-w n1", "n1:1:0");
	expect(&r, "-w n[2,4,6]", "n2:1:0 n4:1:0 n6:1:0");
	id = expect(&r, "-N2 --switches=1@2", "waits");
	rig_wait(&r, 119);
	assert_int_equal(rig_state(&r, id), PENDING);
	rig_wait(&r, 1);
	assert_int_equal(rig_state(&r, id), RUNNING);
	rig_stop(&r);
	rig_beside = (struct rig_file){ 0 };
}

TEST(partitions_say_how_nodes_are_shared)
{
	struct rig r;

	rig_start(
		&r,
		"NodeName=n[1-5] CPUs=4\nPartitionName=twice Nodes=n1 OverSubscribe=FORCE:2\nPartitionName=once Nodes=n[1-2]\n"
		"PartitionName=half Nodes=n3 MaxCPUsPerNode=2\nPartitionName=even Nodes=n[4-5] LLN=YES\n");
	expect(&r, "-p once", "n1:1:0");
	expect(&r, "-p twice -c3", "n1:1:1-3");
	expect(&r, "-p twice -c3", "n1:1:1-3");
	expect(&r, "-p twice", "waits");
	expect(&r, "-p once --exclusive=user", "n2:1:0");
	expect(&r, "-p once", "n2:1:1");
	expect_as(&r, BOB, "-p once", "waits");
	expect(&r, "-p half -c2", "n3:1:0-1");
	expect(&r, "-p half", "waits");
	expect(&r, "-p even", "n4:1:0");
	expect(&r, "-p even", "n5:1:0");
	rig_stop(&r);
}

TEST(a_default_time_limit_suits_the_partition_that_is_chosen)
{
	struct rig r;

	rig_start(
		&r,
		"NodeName=n1 CPUs=2\nPartitionName=long Nodes=n1 MaxTime=600 State=DOWN\nPartitionName=short Nodes=n1 MaxTime=60 DefaultTime=10\n");
	assert_int_equal(job_find(r.c, expect(&r, "-p long,short", "n1:1:0"))
				 ->spec->time_limit,
			 10);
	expect(&r, "-p long,short -t 600", "waits");
	rig_stop(&r);
}

TEST(steps_divide_what_the_job_holds)
{
	static const struct {
		struct spec spec;
		const char *wanted;
	} rows[] = {
		{ { .ntasks = 1, .tres_per_node = "gres/gpu:a100:1" },
		  "b1:1:0-1:gpu:a100:1(IDX:1),nic:1" },
		{ { .ntasks = 1, .tres_per_node = "gres/gpu:0" },
		  "b1:1:0-1:nic:1" },
		{ { .ntasks = 1, .tres_per_node = "none" }, "b1:1:0-1" },
		{ { .ntasks = 2, .tres_per_job = "gres/gpu:a100:3" },
		  "b1:1:0-1:gpu:a100:2(IDX:1-2),nic:1 b2:1:0-1:gpu:a100:1(IDX:1),nic:1" },
		{ { .ntasks = 1, .tres_per_job = "gres/gpu:4" }, "" },
	};
	struct rig r;
	uint32_t id;

	rig_start(&r, MIXED);
	id = rig_submit(&r, "-N2 --ntasks-per-node=2 --gres=gpu:3,nic");
	for (size_t i = 0; i < LEN(rows); i++) {
		struct vec shares = { 0 };
		struct buf got = { 0 };
		struct err err;

		step_layout(job_find(r.c, id), &rows[i].spec,
			    &(struct step_spec){ 0 }, &shares, &err);
		print_shares(&got, &shares);
		expect_text(&got, rows[i].wanted);
		wire_free_all(share_schema, &shares);
	}
	rig_stop(&r);
}

TEST(tasks_are_bound_to_gpus)
{
	static const char *const rows[][2] = {
		{ "none", "0-3 0-3 0-3" },
		{ "single:2", "0 0 1" },
		{ "verbose,per_task:2", "0-1 2-3 0-1" },
		{ "map_gpu:3*2,1", "3 3 1" },
		{ "mask_gpu:0x3,c", "0-1 2-3 0-1" },
		{ "closest", "3 0-3 0-3" },
		{ "single:0", "" },
		{ "map_gpu:", "" },
		{ "map_gpu:1,", "" },
		{ "nearest", "" },
	};
	struct device far = { 0 }, near = { .cores = { (uint64_t[]){ 1 }, 1 } };
	struct vec gpus = { (void *[]){ &far, &far, &far, &near }, 4 };

	for (size_t i = 0; i < LEN(rows); i++) {
		struct gpu_bind bind;
		struct buf got = { 0 };
		struct err err;
		int rc = gpu_bind_read(
			&bind, &(struct spec){ .gpu_bind = (char *)rows[i][0] },
			&err);

		for (uint32_t task = 0; rc == 0 && task < 3; task++) {
			struct bitmap cores = { (uint64_t[]){ 1U << task }, 1 },
				      seen = { 0 };

			gpu_bind_select(&bind, &gpus, task, &cores, &seen);
			buf_sep(&got, " ");
			bitmap_print(&got, &seen);
			bitmap_free(&seen);
		}
		expect_text(&got, rows[i][1]);
		u32s_free(&bind.list);
	}
}

/* `start` is in seconds from now. */
static bool reserve(struct rig *r, const char *name, int64_t start,
		    const char *settings)
{
	struct site_change change = { (char *)name, .create = true };
	struct caller root = rig_user(0);
	bool made;

	strs_give(&change.settings,
		  xasprintf("StartTime=%jd", (intmax_t)(r->c->now + start)));
	strs_split(&change.settings, settings, " ");
	made = rig_call(r, &root, MSG_CHANGE_RESERVATION, &change);
	strs_free(&change.settings);
	return made;
}

#define TWO_NODES "NodeName=n[1-2] CPUs=1\n" ONE_PARTITION

TEST(the_end_of_a_reservation_ends_its_jobs)
{
	struct rig r;
	uint32_t id;

	rig_start(&r, TWO_NODES "ResvOverRun=1\nSlurmdTimeout=0\n");
	assert_true(reserve(&r, "r", 0, "Duration=5 Nodes=n2 Users=alice"));
	id = expect(&r, "--reservation=r", "n2:1:0");
	expect(&r, "--reservation=r", "waits");
	expect(&r, "--reservation=r -N2",
	       "reservation r: the job asks for 2 nodes, and there are 1");
	rig_restart(&r);
	assert_string_equal(site_node(r.c->site, "n2")->reservation, "r");
	rig_wait(&r, 359);
	assert_null(site_node(r.c->site, "n2")->reservation);
	assert_int_equal(rig_state(&r, id), RUNNING);
	rig_wait(&r, 1);
	assert_int_equal(job_find(r.c, id)->state, TIMEOUT);
	assert_int_equal(job_find(r.c, id + 1)->reason, R_RESERVATION_DELETED);
	rig_restart(&r);
	assert_int_equal(r.c->sched.reservations.n, 0);
	rig_stop(&r);
}

TEST(a_daily_reservation_comes_back)
{
	enum { HOUR = 3600, DAY = 24 * HOUR };
	struct rig r;
	uint32_t id;

	rig_start(&r, TWO_NODES);
	assert_true(reserve(&r, "r", 0,
			    "Duration=60 Nodes=ALL Users=bob Flags=daily"));
	assert_false(reserve(&r, "clash", 400 * DAY + 60,
			     "Duration=5 Nodes=n1 Users=bob"));
	assert_false(
		reserve(&r, "long", 0,
			"Duration=61 Nodes=n1 Users=bob Flags=hourly,overlap"));
	id = expect(&r, "-t 60", "waits");
	rig_wait(&r, HOUR);
	assert_int_equal(rig_state(&r, id), RUNNING);
	assert_int_equal(reservation_named(&r.c->sched, "r")->start,
			 RIG_EPOCH + DAY);
	expect(&r, "-t 1-0", "waits");
	id = expect_as(&r, BOB, "--reservation=r", "waits");
	rig_wait(&r, DAY - HOUR);
	assert_int_equal(rig_state(&r, id), RUNNING);
	rig_stop(&r);
}

TEST(recurrence_keeps_the_time_of_day)
{
	/* Friday 27 March 2026, 09:00 in Berlin; summer time begins on the
	 * 29th. */
	enum { FRIDAY = 1774598400, HOUR = 3600, DAY = 24 * HOUR };
	static const int64_t rows[][2] = {
		{ RESV_HOURLY, HOUR },
		{ RESV_DAILY, DAY },
		{ RESV_WEEKEND, DAY },
		{ RESV_WEEKDAY, 3 * DAY - HOUR },
		{ RESV_WEEKLY, 7 * DAY - HOUR },
	};

	setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
	tzset();
	for (size_t i = 0; i < LEN(rows); i++) {
		struct reservation r = { .start = FRIDAY,
					 .end = FRIDAY + 60,
					 .flags = rows[i][0] };

		assert_int_equal(reservation_next(&r, r.end).start - FRIDAY,
				 rows[i][1]);
	}
	setenv("TZ", "UTC0", 1);
	tzset();
}

TEST(a_counted_reservation_replaces_a_drained_node)
{
	struct rig r;

	rig_start(&r, TWO_NODES);
	assert_true(reserve(&r, "r", 60, "Duration=5 NodeCnt=1 Users=alice"));
	assert_string_equal(reservation_named(&r.c->sched, "r")->node_list,
			    "n1");
	node_set_state(r.c, site_node(r.c->site, "n1"), NODE_DRAIN, "fan", 0);
	assert_string_equal(reservation_named(&r.c->sched, "r")->node_list,
			    "n2");
	rig_stop(&r);
}

static void check_node(const struct node *node)
{
	struct bitmap cpus = { 0 }, whole = { 0 }, sliced = { 0 };
	struct room left = room_ever(node, NULL), now = room_now(node, NULL);

	EACH (const struct share, share, &node->shares) {
		struct room part = share_room(share);

		assert_false(bitmap_meets(&cpus, &share->cpus));
		bitmap_or(&cpus, &share->cpus);
		room_add(&left, &part, -1);
		EACH (const struct amount, amount, &share->gres) {
			assert_false(bitmap_meets(&whole, &amount->units));
			if (amount_is(amount, "gpu", NULL))
				assert_int_equal(bitmap_count(&amount->units),
						 amount->count);
			bitmap_or(amount_is_slices(amount) ? &sliced : &whole,
				  &amount->units);
		}
	}
	assert_false(bitmap_meets(&whole, &sliced));
	assert_true(left.cpus >= 0 && left.mem >= 0);
	assert_memory_equal(&left, &now, sizeof left);
	for (size_t i = 0; i < LEN(left.gres); i++)
		assert_true(left.gres[i] >= 0);
	EACH (const struct device, gpu, &node->devices)
		assert_true(gpu->slices_used <= gpu->slices);
	bitmap_free(&cpus);
	bitmap_free(&whole);
	bitmap_free(&sliced);
}

TEST(nothing_is_given_twice_and_all_gets_its_turn)
{
	static const char *const parts[][8] = {
		{ "", "", "-n3", "-n9", "-N2", "-N1-3", "-N2 -n5", "-N1,3" },
		{ "", "", "--gres=gpu", "--gpus=3", "--gres=shard:3",
		  "--gres=shard", "--gpus-per-task=1",
		  "--gres=gpu:a100:2,nic" },
		{ "", "", "-c2", "--mem=600", "--cpus-per-gpu=2", "--exclusive",
		  "--exclusive=user", "--contiguous" },
		{ "", "", "-L sim", "-L sim:2", "-C new", "-C [r1|r2]",
		  "--prefer=r2", "-C new*1" },
	};
	uint64_t seed = 5;
	uint32_t accepted = 0;
	struct rig r;

	rig_start(&r, MIXED);
	for (int turn = 0; turn < 600 || r.c->nrunning; turn++) {
		const struct node *node =
			r.c->site->nodes.v[below(&seed, r.c->site->nodes.n)];
		const struct license *license = r.c->site->licenses.v[0];
		struct buf options = { 0 };

		for (size_t i = 0; i < LEN(parts); i++)
			buf_printf(&options, "%s -t%u ",
				   parts[i][below(&seed, LEN(parts[i]))],
				   1 + below(&seed, 50));
		if (turn < 600 && r.c->npending < 20)
			accepted += rig_submit_as(&r, ALICE + below(&seed, 2),
						  0, options.p) > 0;
		if (node->jobs.n)
			rig_exit(&r, ((const struct job *)node->jobs.v[0])->id,
				 0);
		EACH (const struct node, each, &r.c->site->nodes)
			check_node(each);
		assert_true(license->used <= license->total);
		buf_free(&options);
	}
	assert_true(accepted > 200);
	assert_int_equal(r.c->npending, 0);
	rig_stop(&r);
}

MAIN(CASE(requests_on_an_empty_cluster),
     CASE(shards_and_whole_gpus_exclude_each_other),
     CASE(why_counts_gpus_that_shards_hold),
     CASE(gpus_stay_together_and_near_their_cores),
     CASE(mistakes_in_the_files_beside_slurm_conf),
     CASE(a_job_waits_only_so_long_for_its_switch),
     CASE(partitions_say_how_nodes_are_shared),
     CASE(a_default_time_limit_suits_the_partition_that_is_chosen),
     CASE(steps_divide_what_the_job_holds), CASE(tasks_are_bound_to_gpus),
     CASE(the_end_of_a_reservation_ends_its_jobs),
     CASE(a_daily_reservation_comes_back),
     CASE(recurrence_keeps_the_time_of_day),
     CASE(a_counted_reservation_replaces_a_drained_node),
     CASE(nothing_is_given_twice_and_all_gets_its_turn))
