/* Laying steps out, and the texts that say what their tasks do. */
#include "core/model/tasks.h"
#include "core/sched/layout.h"
#include "core/text/lines.h"
#include "test/unit/unit.h"

/* Three nodes, of 4, 4 and 2 CPUs. */
static void hold_nodes(struct job *j)
{
	for (uint32_t node = 0; node < 3; node++) {
		struct share *share = NEW(struct share);

		share->name = xasprintf("n%u", node + 1);
		for (uint32_t cpu = 0; cpu < (node < 2 ? 4 : 2); cpu++)
			bit_set(&share->cpus, cpu);
		vec_add(&j->shares, share);
	}
}

static void describe(struct buf *out, const struct vec *shares)
{
	EACH (const struct share, share, shares) {
		buf_sep(out, " ");
		buf_printf(out, "%s:", share->name);
		for (uint32_t i = 0; i < share->ranks.n; i++)
			buf_addu(out, share->ranks.v[i]);
	}
}

static void ranks_go_where_the_distribution_says(void **state UNUSED)
{
	static const struct {
		struct spec spec;
		struct step_spec how;
		const char *want;
	} rows[] = {
		{ { .ntasks = 7 }, { 0 }, "n1:012 n2:34 n3:56" },
		{ { .ntasks = 10, .distribution = "cyclic" },
		  { 0 },
		  "n1:0368 n2:1479 n3:25" },
		{ { .ntasks = 7, .distribution = "plane=2" },
		  { 0 },
		  "n1:016 n2:23 n3:45" },
		{ { .ntasks = 4, .nodes = { 3, 3 }, .distribution = "plane=4" },
		  { 0 },
		  "n1:01 n2:2 n3:3" },
		{ { .ntasks = 5, .distribution = "*,Pack" },
		  { 0 },
		  "n1:0123 n2:4" },
		{ { .ntasks = 5,
		    .nodes = { 3, 3 },
		    .distribution = "block,Pack" },
		  { 0 },
		  "n1:012 n2:3 n3:4" },
		{ { .ntasks = 6, .nodelist = "n3" }, { 0 }, "n1:0123 n3:45" },
		{ { .nodelist = "n3,n1,n3", .distribution = "arbitrary" },
		  { 0 },
		  "n1:1 n3:02" },
		{ { .nodelist = "n3,n3,n3", .distribution = "arbitrary" },
		  { 0 },
		  "refused" },
		{ { .ntasks = 2,
		    .nodelist = "n1",
		    .distribution = "arbitrary" },
		  { 0 },
		  "refused" },
		{ { .ntasks = 1, .distribution = "arbitrary" },
		  { 0 },
		  "refused" },
		{ { .ntasks = 1, .distribution = "plane=0" },
		  { 0 },
		  "refused" },
		{ { 0 }, { .relative = 2 }, "n2:0 n3:1" },
		{ { 0 }, { .relative = 4 }, "refused" },
		{ { .ntasks = 2 }, { .first_rank = 5 }, "n1:5 n2:6" },
	};
	struct job j = { .spec = NEW(struct spec) };

	hold_nodes(&j);
	for (size_t i = 0; i < LEN(rows); i++) {
		struct vec shares = { 0 };
		struct buf got = { 0 };
		struct err err;

		if (step_layout(&j, &rows[i].spec, &rows[i].how, &shares,
				&err) < 0)
			buf_adds(&got, "refused");
		describe(&got, &shares);
		assert_string_equal(buf_str(&got), rows[i].want);
		wire_free_all(share_schema, &shares);
		buf_free(&got);
	}
	wire_clear(job_schema, &j);
}

static void each_rank_gets_its_line(void **state UNUSED)
{
	static const struct {
		const char *text;
		uint32_t rank;
		const char *want;
	} rows[] = {
		{ "0,4 a\n* b %t %o\n", 5, "b|5|3" },
		{ "\xef\xbb\xbf"
		  "0 a 'b c'\r\n",
		  0, "a|b c" },
		{ "0 a \\\n  b # why\n", 0, "a|b" },
		{ "0 a 100%\n", 0, "a|100%" },
		{ "# only this\n", 0, "it names no program" },
		{ "0 a\n1\n", 0, "line 2: a program must follow \"1\"" },
		{ "0 a\n2 b\n", 2, "no line gives a program for task 1" },
	};

	for (size_t i = 0; i < LEN(rows); i++) {
		struct vec programs = { 0 };
		struct strs argv = { 0 };
		struct err err;
		char *got;

		if (programs_parse(rows[i].text, &programs, &err) < 0 ||
		    programs_check(&programs, rows[i].rank + 1, &err) < 0)
			strs_add(&argv, err.msg);
		else
			programs_command(&programs, rows[i].rank, &argv);
		got = strs_join(&argv, "|");
		assert_string_equal(got, rows[i].want);
		free(got);
		strs_free(&argv);
		wire_free_all(program_schema, &programs);
	}
}

static void a_name_says_who_opens_the_file(void **state UNUSED)
{
	static const struct {
		char *output;
		enum route_kind want;
	} rows[] = {
		{ NULL, ROUTE_ALL },	       { "none", ROUTE_NONE },
		{ "3", ROUTE_RANK },	       { "4", ROUTE_SRUN_FILE },
		{ "out.%j", ROUTE_SRUN_FILE }, { "out.%03t", ROUTE_NODE_FILE },
		{ "100%%t", ROUTE_SRUN_FILE }, { "\\%t", ROUTE_SRUN_FILE },
		{ "%", ROUTE_SRUN_FILE },
	};

	for (size_t i = 0; i < LEN(rows); i++)
		assert_int_equal(
			route_of(&(struct spec){ .std_out = rows[i].output },
				 &(struct step_spec){ 0 }, 2, 4)
				.kind,
			rows[i].want);
}

/* However the text is cut, the same labelled lines come out. */
static void lines_stay_whole(void **state UNUSED)
{
	static char text[] = "one\n\ntwo three\nlast";

	for (size_t size = 1; size < sizeof text; size++) {
		struct line_style style = { label_width(11) };
		struct lines lines = { 0 };
		struct buf out = { 0 };

		for (size_t at = 0; at < strlen(text); at += size) {
			lines_add(&lines, style, 7,
				  &(struct buf){ text + at,
						 MIN(size, strlen(text) - at) },
				  &out);
			assert_true(!out.len || out.p[out.len - 1] == '\n');
		}
		lines_end(&lines, style, 7, &out);
		assert_string_equal(out.p,
				    " 7: one\n 7: \n 7: two three\n 7: last\n");
		buf_free(&out);
	}
}

MAIN(CASE(ranks_go_where_the_distribution_says), CASE(each_rank_gets_its_line),
     CASE(a_name_says_who_opens_the_file), CASE(lines_stay_whole))
