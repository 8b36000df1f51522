/* Reading slurm.conf. */
#include "test/unit/rig.h"

TEST(a_file_reads_the_same_however_it_was_saved)
{
	static const char *const rows[] = {
		"NodeName=n[1-3] Sockets=2 CoresPerSocket=4\nPartitionName=a Nodes=ALL\n",
		"\xef\xbb\xbfNodeName=n[1-3] CPUs=8\r\nPartitionName=a Nodes=n[1-3]\r\n",
		"partitionname = a\tNODES = n[1-3] # before its nodes\nnodename=n[1-3]\tcpus=\"8\"",
		"NodeName=DEFAULT Boards=2 SocketsPerBoard=2\nNodeName=n[1-3] \\\n CoresPerSocket=2\nNodeSet=s Nodes=n[1-3]\nPartitionName=a Nodes=s",
	};

	for (size_t i = 0; i < LEN(rows); i++) {
		struct err err;
		struct site *site = rig_site(rows[i], &err);

		if (!site || site_partition(site, "a")->total_cpus != 24)
			fail_msg("row %zu: %s", i,
				 site ? "wrong count" : err.msg);
		site_free(site);
	}
}

TEST(a_mistake_is_named_with_its_line)
{
	static const char *const rows[][2] = {
		{ "\nNodeName=n1 CPU=2",
		  "slurm.conf:2: unknown key CPU; did you mean CPUs?" },
		{ "KillWait=soon",
		  "slurm.conf:1: KillWait: \"soon\" is not a whole number" },
		{ "NodeName=n1\nNodeName=n1",
		  "slurm.conf:2: node n1 is defined twice" },
		{ "PartitionName=a Nodes=n7\nNodeName=n1",
		  "slurm.conf:1: there is no node n7" },
		{ "NodeName=../x", "is not a node name" },
		{ "NodeName=n[1-99999999999]", "more than the limit" },
		{ "ClusterName=two words", "\"words\" is not Key=Value" },
		{ "Include slurm.conf", "nested more than 16 deep" },
	};

	for (size_t i = 0; i < LEN(rows); i++) {
		struct err err;

		assert_null(rig_site(rows[i][0], &err));
		expect_error(&err, rows[i][1]);
	}
}

TEST(only_a_key_that_would_have_mattered_gets_a_warning)
{
	struct err err;
	struct site *site =
		rig_site("AuthType=auth/munge\nPlugStackConfig=/x\n", &err);

	assert_int_equal(site->warnings.n, 1);
	assert_non_null(
		strstr(site->warnings.v[0], "slurm.conf:2: PlugStackConfig"));
	site_free(site);
}

MAIN(CASE(a_file_reads_the_same_however_it_was_saved),
     CASE(a_mistake_is_named_with_its_line),
     CASE(only_a_key_that_would_have_mattered_gets_a_warning))
