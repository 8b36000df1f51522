/* Batch scripts as people write them, and the table of job options. */
#include "core/model/script.h"

#include "core/model/given.h"
#include "core/text/words.h"
#include "test/unit/unit.h"

#define SH "#!/bin/sh\n"

static int read_text(struct job_opts *o, const char *text, struct err *err)
{
	if (script_check(&(struct buf){ (char *)text, strlen(text) }, "job.sh",
			 err) < 0)
		return -1;
	return script_read(o, text, "job.sh", err);
}

TEST(a_refusal_names_the_line_and_the_fix)
{
	static const struct {
		const char *script, *line, *fix;
	} rows[] = {
		{ SH "true\nfalse\r\n", "job.sh:3:", "dos2unix job.sh" },
		{ "#!/bin/sh\rtrue\r", "job.sh:1:", "mac2unix" },
		{ "\xef\xbb\xbf" SH, "job.sh:1:",
		  "byte-order mark. Save it as UTF-8 without BOM" },
		{ "\xff\xfe#", "job.sh:1:", "UTF-16" },
		{ "\n\n" SH, "job.sh:3:", "remove the blank space before #!" },
		{ SH "#SBATCH \u2013time=5\n",
		  "job.sh:2:", "write: #SBATCH --time=5" },
		{ SH "#SBATCH \u2013-time=5\n",
		  "job.sh:2:", "write: #SBATCH --time=5" },
		{ SH "#SBATCH \u2014mem=1G \u2212N 2\n",
		  "job.sh:2:", "write: #SBATCH --mem=1G -N 2" },
		{ SH "#SBATCH --job\u2011name=x\n",
		  "job.sh:2:", "write: #SBATCH --job-name=x" },
		{ SH "#SBATCH\u00a0-N\u00a02\n",
		  "job.sh:2:", "write: #SBATCH -N 2" },
		{ SH "#SBATCH -J \u201ca b\u201d\n",
		  "job.sh:2:", "write: #SBATCH -J \"a b\"" },
		{ SH "\n#SBATCH -o /my data/out\n",
		  "job.sh:3:", "--output=\"/my data/out\"" },
		{ SH "#SBATCH --time = 5\n",
		  "job.sh:2:", "take out the spaces around" },
		{ SH "#SBATCH --partition = gpu\n",
		  "job.sh:2:", "--partition=gpu" },
		{ SH "#SBATCH time=5\n",
		  "job.sh:2:", "an option starts with --" },
		{ SH "#SBATCH --mail-type=ENDS\n",
		  "job.sh:2:", "did you mean END?" },
		{ SH "#SBATCH --container=x\n",
		  "job.sh:2:", "does not offer this" },
	};

	for (size_t i = 0; i < LEN(rows); i++) {
		struct job_opts o = { 0 };
		struct err err;

		if (read_text(&o, rows[i].script, &err) == 0)
			fail_msg("accepted: %s", rows[i].script);
		expect_error(&err, rows[i].line);
		expect_error(&err, rows[i].fix);
		job_opts_free(&o);
	}
}

TEST(a_likely_mistake_gets_one_hint_and_sound_lines_get_none)
{
	static const struct {
		const char *script, *hint;
	} rows[] = {
		{ SH "set -e\n\n#SBATCH -t 5\n#SBATCH -N2\n",
		  "line 4 is ignored, because it comes after the first command; move it and any later #SBATCH above line 2" },
		{ SH "#SBATCH -t 5\n#SBATCH --time=6\n",
		  "--time=5 on line 2 has no effect, because --time=6 on line 3 overrides it" },
		{ SH "#SBATCH --requeue\n#SBATCH --no-requeue\n",
		  "--requeue on line 2 has no effect" },
		{ SH "  #SBATCH -t 5\n",
		  "line 2 is ignored, because it is indented" },
		{ SH "#SBACTH -t 5\n", "it starts with #SBACTH; use #SBATCH" },
		{ SH "#sbatch -t 5\n", "it starts with #sbatch" },
		{ SH "#SBATCH -J \u201cfit\u201d\n",
		  "write: #SBATCH -J \"fit\"" },
		{ SH "#SBATCH -o $HOME/log\n",
		  "the $ in --output stays as it is" },
		{ SH "#SBATCH -D ~/work\n",
		  "the ~ in --chdir is not your home" },
		{ SH "#PBS -l cput=1:00\n", "#PBS cput is ignored" },
		{ SH "#PBS -k oe -N fit\n", "#PBS -k is ignored" },
		{ SH "#SBATCH -t 5\n#SBATCH --time=5\n" },
		{ SH "##SBATCH -t 5\n# SBATCH -t 5\n#-SBATCH -t 5\n" },
		{ SH "#SBATCH --mail-type=END\n#SBATCH --mail-type=FAIL\n" },
		{ SH
		  "#SBATCH --comment=\"it\u2019s 1\u20132\" # \u201cnote\u201d\n" },
		{ SH "cat <<END | sbatch\n#SBATCH -t 5\nEND\n" },
		{ SH
		  "#SBATCH --gpus-per-node=1 --tres-per-task=cpu=2 -B2 --sockets-per-node=2\n" },
		{ SH "#PBS -N one\n#SBATCH -J other\n" },
	};

	for (size_t i = 0; i < LEN(rows); i++) {
		struct job_opts o = { 0 };
		struct err err;

		if (read_text(&o, rows[i].script, &err) < 0)
			fail_msg("%s", err.msg);
		if (o.hints.n != !!rows[i].hint ||
		    (o.hints.n && !strstr(o.hints.v[0], rows[i].hint)))
			fail_msg("%s gave %u hints: %s", rows[i].script,
				 o.hints.n, o.hints.n ? o.hints.v[0] : "");
		job_opts_free(&o);
	}
}

TEST(a_later_layer_chooses_how_memory_is_counted)
{
	struct job_opts o = { 0 };
	struct opts opts;
	struct err err;

	assert_int_equal(
		read_text(&o,
			  SH "#SBATCH --mem-per-cpu=1G --mail-type=ALL -t 5\n",
			  &err),
		0);
	opts = given_reader(&o, SBATCH, FROM_COMMAND_LINE, 0);
	assert_int_equal(opts_parse(&opts,
				    (char *[]){ "--mem=0.5G", "--mail-type=END",
						"-t9", NULL },
				    &err),
			 0);
	assert_int_equal(o.spec.mem_per_node, 512);
	assert_int_equal(o.spec.mem_per_cpu, 0);
	assert_int_equal(o.spec.mail_type, MAIL_END);
	assert_int_equal(o.hints.n, 0);
	job_opts_free(&o);
}

TEST(pbs_directives_are_read_beneath_our_own)
{
	struct job_opts o = { 0 };
	struct err err;

	assert_int_equal(
		read_text(
			&o,
			SH
			"#SBATCH -p gpu\n#PBS -q long -Nfit -V -j oe -m ae\n#PBS -l nodes=2:ppn=4,walltime=1:30:00,mem=2gb\n#PBS -W depend=afterok:7:8\n",
			&err),
		0);
	assert_string_equal(o.spec.partition, "gpu");
	assert_string_equal(o.spec.name, "fit");
	assert_string_equal(o.spec.dependency, "afterok:7:8");
	assert_int_equal(o.spec.nodes.min, 2);
	assert_int_equal(o.spec.ntasks_per_node, 4);
	assert_int_equal(o.spec.time_limit, 90);
	assert_int_equal(o.spec.mem_per_node, 2048);
	assert_int_equal(o.spec.mail_type, MAIL_END | MAIL_FAIL);
	job_opts_free(&o);
}

TEST(only_addresses_reach_the_mail_program)
{
	assert_true(is_mail_address("alice"));
	assert_true(is_mail_address("a.o'b+jobs@example.org,bob"));
	assert_false(is_mail_address("-Sx=y"));
	assert_false(is_mail_address("alice,|cat"));
	assert_false(is_mail_address("/tmp/file"));
	assert_false(is_mail_address("a@b\nBcc: c"));
}

TEST(no_command_has_a_name_or_letter_twice)
{
	for (const struct opt *a = job_options; a->name; a++)
		for (const struct opt *b = a + 1; b->name; b++)
			if ((a->cmds ?: ~0u) & (b->cmds ?: ~0u) &&
			    (str_eq(a->name, b->name) ||
			     (a->letter && a->letter == b->letter)))
				fail_msg("--%s clashes with --%s", a->name,
					 b->name);
}

MAIN(CASE(a_refusal_names_the_line_and_the_fix),
     CASE(a_likely_mistake_gets_one_hint_and_sound_lines_get_none),
     CASE(a_later_layer_chooses_how_memory_is_counted),
     CASE(pbs_directives_are_read_beneath_our_own),
     CASE(only_addresses_reach_the_mail_program),
     CASE(no_command_has_a_name_or_letter_twice))
