/* Seeded properties of the text parsers: what is printed reads back, results
 * agree with a naive model, and noise is accepted or refused with a reason.
 */
#include <stdio.h>
#include <time.h>

#include "core/model/dep.h"
#include "core/model/export.h"
#include "core/model/fields.h"
#include "core/model/filter.h"
#include "core/model/script.h"
#include "core/text/conffile.h"
#include "core/text/date.h"
#include "core/text/hostlist.h"
#include "core/text/quantity.h"
#include "core/text/ranges.h"
#include "core/text/words.h"
#include "test/unit/unit.h"

enum { ROUNDS = 2000, UNIVERSE = 200 };

#define PICK(seed, array) (array)[below(seed, LEN(array))]

static void accepted(int rc, const char *text, const struct err *err)
{
	if (rc < 0)
		fail_msg("\"%s\": %s", text, err->msg);
}

/* Pieces that mean something to one parser or another, in any order. */
static void noise(uint64_t *seed, struct buf *out)
{
	static const char *const pieces[] = {
		"0",
		"1",
		"2",
		"07",
		"12",
		"59",
		"999",
		"4294967296",
		"99999999999999999999",
		"-",
		"--",
		":",
		",",
		".",
		"/",
		"[",
		"]",
		"%",
		"_",
		"+",
		"?",
		"@",
		"*",
		"=",
		" ",
		"\t",
		"\"",
		"'",
		"\\",
		"#",
		"n",
		"G",
		"kb",
		"T",
		"B:",
		"USR1",
		"now",
		"noon",
		"pm",
		"afterok:",
		"singleton",
		"ALL",
		"END",
		"user",
		"UNLIMITED",
		"JobID",
		"\xe2\x80\x93",
		"\xe2\x80",
		"\xc2\xa0",
		"\xc2",
		"\x1b",
	};

	buf_cut(out, 0);
	*buf_room(out, 1) = '\0';
	for (uint32_t n = below(seed, 7); n; n--)
		buf_adds(out, PICK(seed, pieces));
}

static void answered(int rc, struct err *err, const char *text)
{
	if (rc < 0 && !err->msg[0])
		fail_msg("\"%s\" was refused without a reason", text);
	err->msg[0] = '\0';
}

TEST(a_folded_host_list_expands_to_its_names)
{
	static const char *const prefixes[] = { "n",	 "n",	"n",
						"gpu-a", "r1n", "" };
	uint64_t seed = 1;
	struct err err;

	for (int round = 0; round < ROUNDS; round++) {
		struct strs names = { 0 }, again = { 0 };
		char *folded;

		for (uint32_t runs = 1 + below(&seed, 4); runs; runs--) {
			const char *prefix = PICK(&seed, prefixes);
			int width = (int)below(&seed, 4);

			for (uint32_t i = below(&seed, 105),
				      n = 1 + below(&seed, 12);
			     n; n--, i += 1 + !below(&seed, 5))
				strs_give(&names, xasprintf("%s%0*u", prefix,
							    width, i));
		}
		folded = hostlist_fold(&names);
		accepted(hostlist_expand(folded, &again, &err), folded, &err);
		assert_int_equal(again.n, names.n);
		for (uint32_t i = 0; i < names.n; i++)
			assert_string_equal(again.v[i], names.v[i]);
		hostlist_sort(&again);
		for (uint32_t i = 1; i < again.n; i++)
			assert_true(hostname_compare(again.v[i - 1],
						     again.v[i]) < 0);
		strs_free(&names);
		strs_free(&again);
		free(folded);
	}
}

static void random_ranges(uint64_t *seed, struct u32s *set,
			  bool model[UNIVERSE])
{
	struct buf text = { 0 };
	struct err err;

	memset(model, 0, UNIVERSE);
	for (uint32_t n = 1 + below(seed, 4); n; n--) {
		uint32_t first = below(seed, UNIVERSE),
			 step = 1 + below(seed, 4);
		uint32_t last = first + below(seed, UNIVERSE - first);

		buf_sep(&text, ",");
		buf_printf(&text, "%u-%u:%u", first, last, step);
		for (uint32_t i = first; i <= last; i += step)
			model[i] = true;
	}
	accepted(ranges_parse(text.p, set, &err), text.p, &err);
	buf_free(&text);
}

static void expect_members(const struct u32s *set, const bool model[UNIVERSE])
{
	uint32_t count = 0;

	for (uint32_t i = 0; i < UNIVERSE; i++) {
		assert_int_equal(ranges_has(set, i), model[i]);
		count += model[i];
	}
	assert_int_equal(ranges_count(set), count);
}

TEST(ranges_agree_with_an_array_of_flags)
{
	uint64_t seed = 2;
	struct err err;

	for (int round = 0; round < ROUNDS; round++) {
		struct u32s set = { 0 }, wanted = { 0 }, taken = { 0 },
			    again = { 0 };
		bool in_set[UNIVERSE], in_wanted[UNIVERSE];
		struct buf text = { 0 };

		random_ranges(&seed, &set, in_set);
		random_ranges(&seed, &wanted, in_wanted);
		ranges_print(&text, &set, 0);
		accepted(ranges_parse(text.p, &again, &err), text.p, &err);
		expect_members(&again, in_set);
		ranges_take(&set, &wanted, &taken);
		for (int i = 0; i < UNIVERSE; i++) {
			in_wanted[i] &= in_set[i];
			in_set[i] &= !in_wanted[i];
		}
		expect_members(&set, in_set);
		expect_members(&taken, in_wanted);
		u32s_free(&set);
		u32s_free(&wanted);
		u32s_free(&taken);
		u32s_free(&again);
		buf_free(&text);
	}
}

TEST(durations_and_sizes_read_back)
{
	uint64_t seed = 3;
	struct buf text = { 0 };
	struct err err;

	for (int round = 0; round < ROUNDS; round++) {
		int64_t seconds = below(&seed, 10 << below(&seed, 24)), back;
		uint64_t size = 1 + below(&seed, 1 << below(&seed, 24)),
			 megabytes;
		uint32_t minutes, quarters = 1 + below(&seed, 400);

		print_seconds(&text, seconds, round % 2);
		accepted(parse_seconds(text.p, &back, &err), text.p, &err);
		accepted(parse_minutes(text.p, &minutes, &err), text.p, &err);
		assert_int_equal(back, seconds);
		assert_int_equal(minutes, (seconds + 59) / 60);
		buf_cut(&text, 0);
		print_kilobytes(&text, size * 1024, 0);
		accepted(parse_megabytes(text.p, &megabytes, &err), text.p,
			 &err);
		assert_int_equal(megabytes, size);
		buf_cut(&text, 0);
		buf_printf(&text, "%u.%02uG", quarters / 4, quarters % 4 * 25);
		accepted(parse_megabytes(text.p, &megabytes, &err), text.p,
			 &err);
		assert_int_equal(megabytes, quarters * 256);
		buf_cut(&text, 0);
	}
	buf_free(&text);
}

TEST(a_date_reads_back_in_each_spelling)
{
	static const char *const formats[] = { NULL, "%Y-%m-%d %H:%M:%S",
					       "%m/%d/%y-%H:%M:%S",
					       "%m.%d.%Y-%I:%M:%S%p",
					       "%m%d%y-%H:%M:%S" };
	uint64_t seed = 4;
	struct err err;

	setenv("TZ", "XYZ-5:30", 1);
	tzset();
	for (int round = 0; round < ROUNDS; round++) {
		int64_t when = 1000000000 + (int64_t)below(&seed, 2000000000),
			back;
		int64_t now = when - below(&seed, 86400);
		struct buf text = { 0 };

		print_date(&text, when, PICK(&seed, formats), now);
		accepted(parse_date(text.p, now, DATE_NEXT, &back, &err),
			 text.p, &err);
		assert_int_equal(back, when);
		buf_cut(&text, 0);
		print_date(&text, when, "%H:%M:%S", now);
		accepted(parse_date(text.p, now, DATE_NEXT, &back, &err),
			 text.p, &err);
		assert_int_equal(back, when);
		buf_free(&text);
	}
}

TEST(a_quoted_word_survives_splitting)
{
	struct buf word = { 0 }, line = { 0 };
	uint64_t seed = 5;
	struct err err;

	for (int round = 0; round < ROUNDS; round++) {
		struct strs words = { 0 };

		noise(&seed, &word);
		buf_cut(&line, 0);
		buf_adds(&line, "first\t x");
		for (const char *p = word.p; *p; p++)
			buf_printf(&line,
				   *p == '\\' || below(&seed, 2) ? "\\%c"
				   : *p == '"'			 ? "'%c'"
								 : "\"%c\"",
				   *p);
		buf_adds(&line, " # it's a comment");
		accepted(words_split(line.p, &words, &err), line.p, &err);
		assert_int_equal(words.n, 2);
		assert_string_equal(words.v[1] + 1, word.p);
		strs_free(&words);
	}
	buf_free(&word);
	buf_free(&line);
}

TEST(a_dependency_reads_back)
{
	static const char *const kinds[] = { "after", "afterany", "afterok",
					     "afternotok", "aftercorr" };
	uint64_t seed = 6;
	struct err err;

	for (int round = 0; round < ROUNDS; round++) {
		struct buf text = { 0 }, wanted = { 0 }, got = { 0 };
		const char *joint = round % 2 ? "," : "?";
		struct vec deps = { 0 };

		for (uint32_t n = 1 + below(&seed, 3); n; n--) {
			const char *kind = PICK(&seed, kinds);

			buf_sep(&text, joint);
			buf_adds(&text, kind);
			for (uint32_t jobs = 1 + below(&seed, 3); jobs;
			     jobs--) {
				size_t start = text.len;

				buf_printf(&text, ":%u",
					   1 + below(&seed, 1 << 26));
				if (below(&seed, 2))
					buf_printf(&text, "_%u",
						   below(&seed, 9));
				buf_sep(&wanted,
					round % 2 || strchr(text.p, '?') ||
							n > 1
						? joint
						: ",");
				buf_printf(&wanted, "%s%s(unfulfilled)", kind,
					   text.p + start);
			}
		}
		accepted(deps_parse(text.p, &deps, &err), text.p, &err);
		deps_print(&got, &deps);
		expect_text(&got, wanted.p);
		wire_free_all(dep_schema, &deps);
		buf_free(&text);
		buf_free(&wanted);
	}
}

static struct buf conf_text;

static int read_conf(const char *path UNUSED, struct buf *out,
		     size_t max UNUSED, struct err *err UNUSED)
{
	buf_add(out, conf_text.p, conf_text.len);
	return 0;
}

static int collect_line(const struct conf_line *line, void *out,
			struct err *err UNUSED)
{
	for (uint32_t i = 0; i < line->keys.n; i++)
		buf_printf(out, "%s=%s;", line->keys.v[i], line->values.v[i]);
	buf_addc(out, '\n');
	return 0;
}

TEST(a_configuration_reads_the_same_in_any_layout)
{
	static const char *const gaps[] = { " ",       "\t",	   "  \t",
					    " \\\n  ", " \\ \r\n", "\xc2\xa0" };
	static const char *const equals[] = { "=", "=", " = " };
	static const char *const ends[] = { "\n", "\r\n", "\r", " # a=\"note\n",
					    "\t\n\n#\n" };
	uint64_t seed = 7;
	struct err err;

	for (int round = 0; round < ROUNDS; round++) {
		struct buf wanted = { 0 }, got = { 0 };

		buf_adds(&conf_text, below(&seed, 2) ? "\xef\xbb\xbf" : "");
		for (uint32_t lines = 1 + below(&seed, 4); lines; lines--) {
			for (uint32_t pairs = 1 + below(&seed, 4); pairs;
			     pairs--) {
				const char *quote = below(&seed, 2) ? "\"" : "";
				uint32_t value = below(&seed, 100);

				buf_printf(&wanted, "Key%u=n[1-%u];", pairs,
					   value);
				buf_printf(&conf_text, "%sKey%u%s",
					   PICK(&seed, gaps), pairs,
					   PICK(&seed, equals));
				buf_printf(&conf_text, "%sn[1-%u]%s", quote,
					   value, quote);
			}
			buf_addc(&wanted, '\n');
			buf_adds(&conf_text, PICK(&seed, ends));
		}
		accepted(
			conffile_read("f", read_conf, collect_line, &got, &err),
			conf_text.p, &err);
		expect_text(&got, wanted.p);
		buf_free(&wanted);
		buf_free(&conf_text);
	}
}

static void print_option(const struct opt *opt, const struct job_opts *o,
			 struct buf *out)
{
	opt->type->print(opt->type, (const char *)o + opt->offset, out);
}

/* What an option has accepted and printed, it reads again as the same. */
static bool reads_back(const struct opt *opt, const char *text)
{
	struct job_opts first = { 0 }, second = { 0 };
	struct buf printed = { 0 }, again = { 0 };
	struct err err = { 0 };
	int rc = opt->type->parse(opt->type, (char *)&first + opt->offset, text,
				  &err);

	answered(rc, &err, text);
	if (rc == 0 && opt->type->print)
		print_option(opt, &first, &printed);
	if (printed.len) {
		accepted(opt->type->parse(opt->type,
					  (char *)&second + opt->offset,
					  printed.p, &err),
			 printed.p, &err);
		print_option(opt, &second, &again);
		expect_text(&again, printed.p);
	}
	buf_free(&printed);
	job_opts_free(&first);
	job_opts_free(&second);
	return rc == 0;
}

TEST(every_option_takes_noise_or_says_why_not)
{
	uint32_t taken = 0, tried = 0;
	struct buf text = { 0 };
	uint64_t seed = 8;

	for (const struct opt *opt = job_options; opt->name; opt++) {
		if (opt_is_idle(opt) || opt->type->takes == TAKES_NOTHING)
			continue;
		for (int round = 0; round < ROUNDS; round++, tried++) {
			noise(&seed, &text);
			taken += reads_back(opt, text.p);
		}
	}
	assert_in_range(taken, tried / 10, tried - tried / 10);
	buf_free(&text);
}

TEST(the_other_parsers_take_noise_or_say_why_not)
{
	struct buf text = { 0 }, safe = { 0 };
	struct err err = { 0 };
	uint64_t seed = 9;

	for (int round = 0; round < 10 * ROUNDS; round++) {
		struct vec deps = { 0 }, refs = { 0 }, columns = { 0 };
		struct job_opts o = { 0 };
		struct conf_line line = { 0 };
		char *script;
		int64_t when;

		noise(&seed, &text);
		script = xasprintf("#!/bin/sh\n#PBS -l%s\n#SBATCH -J%s\n%s\n",
				   text.p, text.p, text.p);
		answered(script_read(&o, script, "job.sh", &err), &err, script);
		answered(parse_date(text.p, 1800000000, DATE_NEXT, &when, &err),
			 &err, text.p);
		answered(deps_parse(text.p, &deps, &err), &err, text.p);
		answered(job_refs_parse(text.p, &refs, &err), &err, text.p);
		answered(conffile_split(text.p, &line, &err), &err, text.p);
		answered(columns_from_letters(text.p, job_fields, &columns,
					      &err),
			 &err, text.p);
		answered(columns_from_names(text.p, job_fields, &columns, &err),
			 &err, text.p);
		answered(columns_from_sacct(text.p, job_fields, &columns, &err),
			 &err, text.p);
		answered(columns_from_sort(text.p, job_fields, &columns, &err),
			 &err, text.p);
		export_choose(&line.keys, (char *[]){ "SLURM_X=1", NULL },
			      text.p);
		assert_string_equal(env_get(&line.keys, "SLURM_X"), "1");
		print_safe(&safe, text.p);
		assert_null(strpbrk(buf_str(&safe), "\x1b\t"));
		buf_cut(&safe, 0);
		wire_free_all(dep_schema, &deps);
		wire_free_all(job_ref_schema, &refs);
		columns_free(&columns);
		strs_free(&line.keys);
		strs_free(&line.values);
		job_opts_free(&o);
		free(script);
	}
	buf_free(&text);
	buf_free(&safe);
}

TEST(the_digits_of_a_range_count_towards_a_names_length)
{
	static const struct {
		const char *range;
		bool fits;
	} rows[] = { { "[1-9]", true },
		     { "[9-10]", false },
		     { "[10,1]", false },
		     { "[01]", false } };

	for (size_t i = 0; i < LEN(rows); i++) {
		struct strs names = { 0 };
		struct buf text = { 0 };
		struct err err;

		buf_fill(&text, 'n', HOSTNAME_MAX - 1);
		buf_adds(&text, rows[i].range);
		assert_int_equal(hostlist_expand(text.p, &names, &err) == 0,
				 rows[i].fits);
		strs_free(&names);
		buf_free(&text);
	}
}

MAIN(CASE(the_digits_of_a_range_count_towards_a_names_length),
     CASE(a_folded_host_list_expands_to_its_names),
     CASE(ranges_agree_with_an_array_of_flags),
     CASE(durations_and_sizes_read_back),
     CASE(a_date_reads_back_in_each_spelling),
     CASE(a_quoted_word_survives_splitting), CASE(a_dependency_reads_back),
     CASE(a_configuration_reads_the_same_in_any_layout),
     CASE(every_option_takes_noise_or_says_why_not),
     CASE(the_other_parsers_take_noise_or_say_why_not))
