/* Fields, filters, sorting and JSON, and the controller's listings. */
#include "core/model/brief.h"
#include "core/model/node_state.h"
#include "core/model/records_json.h"
#include "core/text/quantity.h"
#include "core/text/ranges.h"
#include "test/unit/rig.h"

#define ONE_NODE \
	"NodeName=n1 CPUs=2 RealMemory=1000\nPartitionName=p Nodes=ALL Default=YES\nMinJobAge=5\n"

TEST(json_text_is_valid_and_inert)
{
	static const char *const rows[][2] = {
		{ "a\"b\\c\n\t", "\"a\\\"b\\\\c\\n\\t\"" },
		{ "\x1b[2J\x7f", "\"\\u001b[2J\\u007f\"" },
		{ "\xc2\x9b", "\"\\u009b\"" },
		{ "caf\xc3\xa9 \xf0\x9f\x98\x80",
		  "\"caf\xc3\xa9 \xf0\x9f\x98\x80\"" },
		{ "caf\xe9!", "\"caf\\ufffd!\"" },
		{ "\xc0\xaf", "\"\\ufffd\\ufffd\"" }, /* an overlong slash */
		{ "\xed\xa0\x80",
		  "\"\\ufffd\\ufffd\\ufffd\"" }, /* a surrogate */
		{ "\xe2\x82", "\"\\ufffd\\ufffd\"" },
		{ "\xe2\x80\xa8", "\"\\u2028\"" },
	};

	for (size_t i = 0; i < LEN(rows); i++) {
		struct buf out = { 0 };

		json_text(&(struct json){ &out }, NULL, rows[i][0]);
		expect_text(&out, rows[i][1]);
	}
}

TEST(no_bytes_get_a_control_character_out)
{
	uint64_t seed = 5;

	for (int round = 0; round < 5000; round++) {
		struct buf out = { 0 };
		char text[9] = "";

		for (size_t i = 0; i + 1 < sizeof text; i++)
			text[i] = (char)(below(&seed, 3) ? 1 + below(&seed, 255)
							 : 0xc2);
		print_safe(&out, text);
		json_text(&(struct json){ &out }, NULL, text);
		for (const char *p = out.p; *p;) {
			unsigned char first = *p;
			uint32_t code = utf8_next(&p);

			assert_false(
				is_control(code == NOT_UTF8 ? first : code));
		}
		buf_free(&out);
	}
}

TEST(json_paths_nest)
{
	static const struct json_key keys[] = {
		{ "a/b/name", as_text, "JobName" },
		{ "a/bc/limit", as_minutes, "TimeLimit" },
		{ "a/id", as_number, "JobId" },
		{ "features", as_list, "Features" },
		{ 0 },
	};
	const struct json_layout layout = JSON_LAYOUT(keys, job_fields);
	struct job j = { .id = 7,
			 .spec = &(struct spec){ .name = "x",
						 .time_limit = INFINITE } };
	struct style style = { 0 };
	struct buf out = { 0 };

	json_row(&(struct json){ &out, true }, NULL, &layout,
		 &(struct job_view){ &j }, &style);
	expect_text(
		&out,
		"{\"a\":{\"b\":{\"name\":\"x\"},\"bc\":{\"limit\":{\"set\":false,\"infinite\":true,\"number\":0}},\"id\":7},\"features\":[]}\n");
	buf_free(&style.scratch);
}

TEST(rows_sort_by_number_text_and_host_name)
{
	static const char *const rows[][2] = {
		{ "N", "cab" },	   { "-N", "bac" }, { "l", "bca" },
		{ "-l", "acb" },   { "j", "abc" },  { "y", "cab" },
		{ "u,-i", "cba" },
	};
	struct job jobs[] = {
		{ .id = 9,
		  .node_list = "n[9-11]",
		  .spec = &(struct spec){ .name = "a10",
					  .time_limit = INFINITE } },
		{ .id = 10,
		  .node_list = "n10",
		  .spec = &(struct spec){ .name = "a9", .time_limit = 9 } },
		{ .id = 100,
		  .node_list = "n02",
		  .spec = &(struct spec){ .name = "a9x",
					  .time_limit = 100,
					  .nice = -1 } },
	};
	struct job_view views[] = { { &jobs[0] }, { &jobs[1] }, { &jobs[2] } };
	struct style style = { 0 };
	struct err err;

	for (size_t i = 0; i < LEN(rows); i++) {
		struct vec keys = { 0 }, order = {
			(void *[]){ &views[0], &views[1], &views[2] }, 3
		};
		struct buf got = { 0 };

		assert_int_equal(
			columns_from_sort(rows[i][0], job_fields, &keys, &err),
			0);
		rows_sort(&order, &keys, &style);
		EACH (const struct job_view, view, &order)
			buf_addc(&got, (char)('a' + (view - views)));
		expect_text(&got, rows[i][1]);
		columns_free(&keys);
	}
	buf_free(&style.scratch);
}

TEST(references_narrow_an_array)
{
	static const char *const rows[][2] = {
		{ "7", "7_[1-9]" },
		{ "7_3", "7_3" },
		{ "7_3,7_[5-6],8_1", "7_[3,5-6]" },
		{ "7_3,7", "7_[1-9]" },
		{ "7_[8-20]", "7_[8-9]" },
	};

	for (size_t i = 0; i < LEN(rows); i++) {
		struct job j = { .id = 7, .array_id = 7 };
		struct filter f = { 0 };
		struct buf id = { 0 };
		struct err err;

		ranges_parse("1-9", &j.array_tasks, &err);
		job_refs_parse(rows[i][0], &f.refs, &err);
		filter_narrow(&f, &j);
		job_print_id(&id, &j);
		expect_text(&id, rows[i][1]);
		u32s_free(&j.array_tasks);
		wire_clear(filter_schema, &f);
	}
}

TEST(node_states_have_slurms_names)
{
	static const struct {
		uint32_t flags, used;
		bool silent, maintenance;
		const char *names, *met, *unmet;
	} rows[] = {
		{ 0, 1, false, false, "mix MIXED", "idle,mixed", "alloc" },
		{ NODE_DRAIN, 2, false, false, "drng ALLOCATED+DRAIN",
		  "drain&alloc", "drained" },
		{ NODE_DRAIN | NODE_DOWN, 0, true, false,
		  "drain* DOWN+DRAIN+NOT_RESPONDING", "down&no_respond",
		  "down&idle" },
		{ NODE_DRAIN | NODE_FAILING, 1, false, false,
		  "failg MIXED+FAIL", "fail", "drain" },
		{ NODE_CLOUD, 0, true, false, "idle~ IDLE+CLOUD+POWERED_DOWN",
		  "cloud", "no_respond" },
		{ 0, 0, false, true, "maint IDLE+MAINTENANCE", "MAINT",
		  "planned" },
		{ 0, 2, false, true, "alloc$ ALLOCATED+MAINTENANCE", "all",
		  "idle" },
	};

	for (size_t i = 0; i < LEN(rows); i++) {
		uint32_t it = node_state(&(struct node){
			.hw.cpus = 2,
			.status = { .flags = rows[i].flags, .boot = 1 },
			.alloc_cpus = rows[i].used,
			.responding = !rows[i].silent,
			.maintenance = rows[i].maintenance });
		struct u32s met = { 0 }, unmet = { 0 };
		struct buf out = { 0 };
		struct err err;

		node_state_print_word(&out, it, true);
		buf_addc(&out, ' ');
		node_state_print(&out, it);
		expect_text(&out, rows[i].names);
		assert_int_equal(
			node_states_parse(rows[i].met, &met, &err) |
				node_states_parse(rows[i].unmet, &unmet, &err),
			0);
		assert_true(node_state_matches(it, &met));
		assert_false(node_state_matches(it, &unmet));
		u32s_free(&met);
		u32s_free(&unmet);
	}
}

struct printing {
	struct buf *out;
	const struct vec *columns;
	struct style *style;
};

static void print_job(void *job, void *arg)
{
	const struct printing *p = arg;

	print_row(p->out, p->columns, &(struct job_view){ job }, p->style);
}

/* Prints the columns of each job on all pages, of all users' or of one's. */
static void list(struct rig *r, enum msg_type type, const uint32_t *uid,
		 const struct vec *columns, struct buf *out)
{
	struct job_query query = { .filter.uids = { (uint32_t *)uid,
						    uid != NULL } };
	struct style style = { .now = r->c->now };
	struct caller who = rig_user(ALICE);
	struct err err;

	do {
		struct job_page *page;

		assert_true(rig_call(r, &who, type, &query));
		page = wire_new(message_of(type)->reply, r->answer.p,
				r->answer.len, &err);
		assert_int_equal(
			wire_each(PAGE_JOBS, job_schema, r->answer.p,
				  r->answer.len, print_job,
				  &(struct printing){ out, columns, &style },
				  &err),
			0);
		query.from = page->next;
		wire_free(message_of(type)->reply, page);
	} while (query.from);
	buf_free(&style.scratch);
}

TEST(a_brief_job_shows_as_a_whole_one)
{
	struct vec all = { 0 }, brief = { 0 };
	struct buf whole = { 0 }, got = { 0 };
	struct rig r;
	struct err err;

	rig_start(&r, ONE_NODE);
	rig_exit(&r, rig_submit(&r, "-J failed"), 3);
	rig_submit(&r, "-J runs -c2 -t 9 --nice=4 --comment=c");
	rig_submit(&r, "-J waits -t 5 -N1-2 --array=1-9%2");
	rig_submit(&r, "-J later -t 5 --begin=2037-01-01 -A physics");
	rig_submit(&r, "-J held -H -d singleton");
	rig_wait(&r, 2);
	columns_from_letters("%all", job_fields, &all, &err);
	EACH (struct column, c, &all)
		if (columns_are_brief(&(struct vec){ (void **)&c, 1 }))
			vec_add(&brief, c);
	assert_in_range(brief.n, 20, all.n - 1);
	list(&r, MSG_LIST_JOBS, NULL, &brief, &whole);
	list(&r, MSG_LIST_BRIEFLY, NULL, &brief, &got);
	assert_non_null(strstr(buf_str(&whole), "|later|"));
	expect_text(&got, whole.p);
	buf_free(&whole);
	vec_free(&brief);
	columns_free(&all);
	rig_stop(&r);
}

/* Ids wrap around, and pass from one user to another. */
TEST(a_users_index_agrees_with_a_walk_over_all_jobs)
{
	struct vec columns = { 0 };
	uint64_t seed = 11;
	struct rig r;
	struct err err;

	rig_start(&r, ONE_NODE "MaxJobId=200\n");
	columns_from_letters("%A", job_fields, &columns, &err);
	for (int round = 0; round < 1500; round++) {
		uint32_t uid = below(&seed, 2) ? ALICE : BOB;
		struct caller who = rig_user(uid);
		struct job_ref *ref =
			&(struct job_ref){ 1 + below(&seed, 200) };
		struct buf wanted = { 0 }, got = { 0 };

		if (r.c->jobs.n < 120)
			assert_int_not_equal(rig_submit_as(&r, uid, 0, "-H"),
					     0);
		rig_call(&r, &who, MSG_ACT_ON_JOBS,
			 &(struct job_action){
				 .filter.refs = { (void **)&ref, 1 },
				 .action = ACT_CANCEL });
		rig_wait(&r, 10);
		IDMAP_EACH (struct job, j, &r.c->jobs)
			if (j->uid == uid)
				buf_printf(&wanted, "%u\n", j->id);
		list(&r, MSG_LIST_BRIEFLY, &uid, &columns, &got);
		expect_text(&got, buf_str(&wanted));
		buf_free(&wanted);
	}
	assert_true(r.c->counters.last_serial > 300);
	columns_free(&columns);
	rig_stop(&r);
}

MAIN(CASE(json_text_is_valid_and_inert),
     CASE(no_bytes_get_a_control_character_out), CASE(json_paths_nest),
     CASE(rows_sort_by_number_text_and_host_name),
     CASE(references_narrow_an_array), CASE(node_states_have_slurms_names),
     CASE(a_brief_job_shows_as_a_whole_one),
     CASE(a_users_index_agrees_with_a_walk_over_all_jobs))
