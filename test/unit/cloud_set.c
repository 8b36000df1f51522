/* Node sets with a provider, as slurm.conf describes them. */
#include "core/model/cloud_set.h"

#include "test/unit/power_rig.h"

TEST(a_set_has_the_hardware_of_its_machine_type)
{
	static const struct {
		const char *keys;
		uint32_t cpus, threads;
		uint64_t mem;
		const char *gres;
		bool one_thread;
	} rows[] = {
		{ "Provider=gce MachineType=c2-standard-60", 60, 2, 233472 },
		{ "Provider=gce MachineType=c2-standard-60 ThreadsPerCore=1",
		  30, 1, 233472, NULL, true },
		{ "Provider=gce MachineType=c2-standard-60 CPUs=60", 60, 2,
		  233472 },
		{ "Provider=gce MachineType=h3-standard-88 ThreadsPerCore=1",
		  88, 1, 342426 },
		{ "Provider=gce MachineType=n2-highmem-128 MemoryHeldBack=0",
		  128, 2, 884736 },
		{ "Provider=gce MachineType=n2-custom-6-10000 MemoryHeldBack=10%",
		  6, 2, 9000 },
		{ "Provider=gce MachineType=a2-highgpu-2g RealMemory=100G", 24,
		  2, 102400, "gpu:a100:2" },
		{ "Provider=azure MachineType=standard_f2s_v2", 2, 2, 3892 },
		{ "Provider=azure MachineType=Standard_D8ls_v5", 8, 2, 15565 },
		{ "Provider=azure MachineType=Standard_HB120rs_v3", 120, 1,
		  435815 },
		{ "Provider=mine MachineType=big CPUs=3 Memory=2000 Gres=fpga:1",
		  3, 1, 1900, "fpga:1" },
		{ "Provider=local", 1, 1, 973 },
	};

	for (size_t i = 0; i < LEN(rows); i++) {
		char *text = xasprintf("NodeSet=s Static=1 %s", rows[i].keys);
		struct err err;
		struct site *site = rig_site(text, &err);
		const struct hardware *hw;

		if (!site)
			fail_msg("%s: %s", text, err.msg);
		hw = &site_node(site, "s-1")->hw;
		if (hw->cpus != rows[i].cpus ||
		    hw->threads != rows[i].threads || hw->mem != rows[i].mem ||
		    !str_eq(hw->gres, rows[i].gres) ||
		    site_cloud_set(site, "s-1")->one_thread !=
			    rows[i].one_thread)
			fail_msg("%s: %u CPUs, %u threads, %ju MB, %s", text,
				 hw->cpus, hw->threads, (uintmax_t)hw->mem,
				 hw->gres);
		site_free(site);
		free(text);
	}
}

TEST(a_partition_mixes_sets_and_prefers_what_is_paid_for)
{
	struct err err;
	struct site *site = rig_site(
		"PartitionName=p Nodes=own,big,cheap\n"
		"NodeName=own CPUs=2\n"
		"NodeSet=big Provider=local CPUs=4 Static=1 MaxDynamic=9 MaxCores=14 Features=ib\n"
		"NodeSet=cheap Provider=local Prefix=c MaxCores=2 Spot=yes\n",
		&err);
	const struct cloud_set *big = site_cloud_set(site, "big-3");

	assert_string_equal(site_partition(site, "p")->node_list,
			    "big-[1-3],c[1-2],own");
	assert_string_equal(site_node(site, "big-1")->features,
			    "ib,big,cloud,local,static");
	assert_string_equal(site_node(site, "c2")->features,
			    "cheap,cloud,local,spot");
	assert_true(site_node(site, "c2")->status.flags & NODE_CLOUD);
	assert_true(site_node(site, "own")->weight <
		    site_node(site, "big-1")->weight);
	assert_true(site_node(site, "big-1")->weight <
		    site_node(site, "big-2")->weight);
	assert_string_equal(big->name, "big");
	assert_true(cloud_set_is_static(big, "big-1"));
	assert_false(cloud_set_is_static(big, "big-2"));
	assert_null(site_cloud_set(site, "big-4"));
	assert_null(site_cloud_set(site, "big-01"));
	assert_null(site_cloud_set(site, "own"));
	site_free(site);
}

static void expect_on(struct rig *r, const char *options, const char *wanted)
{
	uint32_t id = rig_submit(r, options);
	struct bitmap nodes = { 0 };
	char *got;

	EACH (const struct share, share, &job_find(r->c, id)->shares)
		bit_set(&nodes, site_node(r->c->site, share->name)->index);
	got = site_fold(r->c->site, &nodes);
	assert_string_equal(got, wanted);
	bitmap_free(&nodes);
	free(got);
}

TEST(a_job_keeps_to_one_placement_group_if_it_can)
{
	struct rig r;

	power_start(
		&r,
		"NodeName=own[1-2]\n"
		"NodeSet=s Provider=local MaxDynamic=9 Placement=compact GroupSize=3\n"
		"PartitionName=p Nodes=ALL Default=yes\n");
	expect_on(&r, "-N1 -w s-1", "s-1");
	expect_on(&r, "-N3 -x s-9", "s-[4-6]");
	expect_on(&r, "-N4", "s-[2,7-9]");
	expect_on(&r, "-N3", "own[1-2],s-3");
	power_stop(&r);
}

TEST(a_mistake_in_a_set_is_named)
{
	static const char *const rows[][2] = {
		{ "NodeSet=s Provider=local",
		  "slurm.conf:1: node set s: it has no nodes" },
		{ "NodeSet=My_Set Provider=local Static=1",
		  "lower-case letters" },
		{ "NodeSet=s Provider=../x Static=1", "lower-case letters" },
		{ "NodeSet=s Provider=gce Static=1", "give a MachineType" },
		{ "NodeSet=s Provider=gce MachineType=z9-odd-4 Static=1",
		  "give CPUs and Memory" },
		{ "NodeSet=s Provider=local CPUs=8 MaxCores=4",
		  "MaxCores=4 is less than" },
		{ "NodeSet=s Provider=gce MachineType=n2-standard-8 ThreadsPerCore=1 MaxCores=4",
		  "less than 1 nodes of 8 CPUs" },
		{ "NodeSet=s Provider=local MaxDynamic=4000000000",
		  "the limit is" },
		{ "NodeSet=s Provider=local Zone=a", "did you mean Zones?" },
		{ "NodeSet=s Provider=local Cost=free", "is not an amount" },
		{ "NodeSet=s Provider=local MemoryHeldBack=100", "below 100" },
		{ "NodeSet=s Provider=local Mount=nas:/home", "as in fstab" },
		{ "NodeSet=s Provider=local Static=1 MaxDistance=2",
		  "needs Placement=compact" },
		{ "NodeSet=s Provider=local Static=1 Spot=yes Reservation=r",
		  "cannot use a Reservation" },
		{ "NodeName=s-1\nNodeSet=s Provider=local Static=1",
		  "node s-1 is defined twice" },
	};

	for (size_t i = 0; i < LEN(rows); i++) {
		struct err err;

		assert_null(rig_site(rows[i][0], &err));
		expect_error(&err, rows[i][1]);
	}
}

MAIN(CASE(a_set_has_the_hardware_of_its_machine_type),
     CASE(a_partition_mixes_sets_and_prefers_what_is_paid_for),
     CASE(a_job_keeps_to_one_placement_group_if_it_can),
     CASE(a_mistake_in_a_set_is_named))
