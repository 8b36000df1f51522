/* Events, the queue's trend, digests of it, and passes. */
#include "core/model/watch.h"

#include "core/model/digest.h"
#include "net/jwt.h"
#include "test/unit/rig.h"

#define SITE \
	"NodeName=n[1-2] CPUs=1 RealMemory=100\nPartitionName=p Nodes=ALL Default=YES\n"

static void *answer(struct rig *r, enum msg_type type)
{
	struct err err;

	return wire_new(message_of(type)->reply, buf_str(&r->answer),
			r->answer.len, &err);
}

static void *ask(struct rig *r, uint32_t uid, enum msg_type type,
		 const void *query)
{
	struct caller who = rig_user(uid);

	assert_true(rig_call(r, &who, type, query));
	return answer(r, type);
}

/* Checks a page, and returns the position after it. */
static uint64_t check_page(struct event_page *page, const char *wanted)
{
	uint64_t next = page->next;
	struct buf text = { 0 };

	if (page->missed)
		buf_adds(&text, "missed");
	EACH (const struct cluster_event, e, &page->events) {
		buf_sep(&text, ", ");
		buf_printf(&text, "%s %s", e->job ?: e->node, e->state);
	}
	assert_string_equal(buf_str(&text), wanted);
	buf_free(&text);
	wire_free(event_page_schema, page);
	return next;
}

static uint64_t expect_events(struct rig *r, uint32_t uid, uint64_t after,
			      const char *wanted)
{
	return check_page(
		ask(r, uid, MSG_AWAIT_EVENTS, &(struct event_query){ after }),
		wanted);
}

TEST(each_change_of_state_is_told_once_and_in_order)
{
	struct rig r;
	uint64_t start, next;

	rig_start(&r, SITE);
	start = expect_events(&r, BOB, 0, "");
	rig_exit(&r, rig_submit(&r, ""), 0);
	next = expect_events(&r, BOB, start,
			     "1 PENDING, 1 RUNNING, 1 COMPLETED");
	expect_events(&r, BOB, next, "");
	rig_submit(&r, "-a 0-1");
	expect_events(&r, BOB, next,
		      "2_[0-1] PENDING, 2_0 RUNNING, 2_1 RUNNING");
	rig_stop(&r);
}

TEST(a_follower_is_answered_by_the_next_event_or_in_time)
{
	struct caller bob = rig_user(BOB);
	struct event_query query = { .seconds = 30 };
	struct rig r;

	rig_start(&r, SITE);
	query.after = expect_events(&r, BOB, 0, "");
	buf_cut(&r.answer, 0);
	rig_call(&r, &bob, MSG_AWAIT_EVENTS, &query);
	rig_wait(&r, 29);
	assert_int_equal(r.answer.len, 0);
	cluster_peer_gone(r.c, rig_agent(&r, "n2").peer, true);
	rig_wait(&r, 0);
	query.after = check_page(answer(&r, MSG_AWAIT_EVENTS),
				 "n2 IDLE+NOT_RESPONDING");
	buf_cut(&r.answer, 0);
	rig_call(&r, &bob, MSG_AWAIT_EVENTS, &query);
	rig_wait(&r, 30);
	assert_int_not_equal(check_page(answer(&r, MSG_AWAIT_EVENTS), ""), 0);
	rig_stop(&r);
}

TEST(private_events_reach_only_those_who_may_see_them)
{
	struct rig r;
	uint64_t start;

	rig_start(&r, SITE "PrivateData=jobs,nodes");
	start = expect_events(&r, BOB, 0, "");
	rig_submit(&r, "-H");
	rig_submit_as(&r, BOB, 0, "-H");
	cluster_peer_gone(r.c, rig_agent(&r, "n2").peer, true);
	expect_events(&r, BOB, start, "2 PENDING");
	expect_events(&r, 0, start,
		      "1 PENDING, 2 PENDING, n2 IDLE+NOT_RESPONDING");
	rig_stop(&r);
}

TEST(a_follower_hears_that_it_has_missed_some)
{
	struct event_page *page;
	uint64_t start;
	struct rig r;

	rig_start(&r, SITE);
	start = expect_events(&r, BOB, 0, "");
	rig_submit(&r, "-H");
	rig_restart(&r);
	start = expect_events(&r, BOB, start, "missed");
	expect_events(&r, BOB, UINT64_MAX, "missed");
	for (int i = 0; i <= EVENTS_KEPT; i++)
		node_changed(r.c, r.c->site->nodes.v[0]);
	page = ask(&r, BOB, MSG_AWAIT_EVENTS, &(struct event_query){ start });
	assert_true(page->missed);
	start = page->next;
	wire_free(event_page_schema, page);
	page = ask(&r, BOB, MSG_AWAIT_EVENTS, &(struct event_query){ start });
	assert_true(!page->missed && page->events.n);
	wire_free(event_page_schema, page);
	rig_stop(&r);
}

TEST(the_trend_has_lengths_and_waits_and_outlasts_a_restart)
{
	const struct trend_point *point;
	struct trend_page *page;
	struct rig r;

	rig_start(&r, SITE);
	for (int i = 0; i < 4; i++)
		rig_submit(&r, "");
	rig_wait(&r, 180);
	rig_exit(&r, 1, 0);
	rig_wait(&r, 60);
	rig_exit(&r, 2, 0);
	rig_restart(&r);
	page = ask(&r, BOB, MSG_TREND, &(struct trend_query){ 1 });
	assert_int_equal(page->points.n, 60);
	point = page->points.v[57];
	assert_true(point->most_pending == 2 && point->most_running == 2 &&
		    !point->started);
	point = page->points.v[58];
	assert_true(point->pending == 1 && point->started == 1 &&
		    point->waited == 180);
	point = page->points.v[59];
	assert_true(!point->pending && point->running == 2);
	wire_free(trend_page_schema, page);
	rig_stop(&r);
}

/* In slices of `step` jobs, as the controller makes them of many more. */
static void expect_lines(struct rig *r, struct digest_query query,
			 uint32_t step, const char *wanted)
{
	struct digest digest = { &query, r->c->now };
	struct digest_page page = { 0 };
	struct buf text = { 0 };

	IDMAP_EACH (const struct job, j, &r->c->jobs) {
		digest_add(&digest, j);
		if (j->id % step == 0)
			digest_finish(&digest, &page);
	}
	digest_finish(&digest, &page);
	digest_merge(&query, &page);
	buf_printf(&text, "%ju:", (uintmax_t)page.total);
	EACH (const struct job_line, line, &page.lines)
		buf_printf(&text, " %s(%jd/%jd)", line->id,
			   (intmax_t)line->running, (intmax_t)line->tasks);
	assert_string_equal(text.p, wanted);
	buf_free(&text);
	wire_clear(digest_page_schema, &page);
}

TEST(a_digest_is_the_same_however_it_is_sliced)
{
	static const struct {
		struct digest_query query;
		const char *lines;
	} rows[] = {
		{ { .fold = true, .sort = "name", .most = 3 },
		  "4: 5(0/1) 4(0/1) 1(2/5)" },
		{ { .fold = true,
		    .sort = "running",
		    .descending = true,
		    .most = 2 },
		  "4: 1(2/5) 6(0/1)" },
		{ { .sort = "id", .array = 1, .most = 2 },
		  "3: 1_0(1/1) 1_1(1/1)" },
		{ { .search = "A1", .most = 9 }, "1: 4(0/1)" },
		{ { .user = "bob", .most = 9 }, "1: 6(0/1)" },
	};
	struct rig r;

	rig_start(&r, SITE);
	rig_submit(&r, "-J b -a 0-4");
	rig_submit(&r, "-J a10");
	rig_submit(&r, "-J a9");
	rig_submit_as(&r, BOB, 0, "-J c");
	for (size_t i = 0; i < LEN(rows); i++)
		for (uint32_t step = 1; step < 8; step++)
			expect_lines(&r, rows[i].query, step, rows[i].lines);
	rig_stop(&r);
}

TEST(a_short_digest_is_the_start_of_a_long_one)
{
	struct rig r;

	rig_start(&r, SITE);
	/* 37 is prime to 100, so these are the limits 1 to 100, out of order.
	 */
	for (int i = 1; i <= 100; i++) {
		char *options = xasprintf("-H -t %d", i * 37 % 100 + 1);

		rig_submit(&r, options);
		free(options);
	}
	for (uint32_t step = 7; step < 200; step *= 4) {
		expect_lines(&r,
			     (struct digest_query){ .sort = "time_limit",
						    .most = 3 },
			     step, "100: 100(0/1) 73(0/1) 46(0/1)");
		expect_lines(&r,
			     (struct digest_query){ .sort = "time_limit",
						    .descending = true,
						    .most = 2 },
			     step, "100: 27(0/1) 54(0/1)");
		expect_lines(&r, (struct digest_query){ .most = 0 }, step,
			     "100:");
	}
	rig_stop(&r);
}

TEST(a_pass_holds_only_whole_in_time_and_under_its_key)
{
	struct keypair ours = { .secret_key = { 1 } },
		       other = { .secret_key = { 2 } };
	struct pass made = { .user = "a\"b",
			     .uid = 0,
			     .gid = 7,
			     .expires = 100 },
		    shown = { .uid = 5 };
	struct err err;

	jwt_sign(&made, &ours, 50);
	shown.text = made.text;
	assert_int_equal(jwt_open(&shown, &ours, 99, &err), 0);
	assert_true(shown.uid == 0 && shown.gid == 7 &&
		    str_eq(shown.user, made.user));
	assert_int_equal(jwt_open(&shown, &ours, 100, &err), -1);
	assert_int_equal(jwt_open(&shown, &other, 99, &err), -1);
	for (char *p = shown.text; *p; *p++ ^= 1) {
		*p ^= 1;
		assert_int_equal(jwt_open(&shown, &ours, 99, &err), -1);
	}
	wire_clear(pass_schema, &shown);
}

MAIN(CASE(each_change_of_state_is_told_once_and_in_order),
     CASE(a_follower_is_answered_by_the_next_event_or_in_time),
     CASE(private_events_reach_only_those_who_may_see_them),
     CASE(a_follower_hears_that_it_has_missed_some),
     CASE(the_trend_has_lengths_and_waits_and_outlasts_a_restart),
     CASE(a_digest_is_the_same_however_it_is_sliced),
     CASE(a_short_digest_is_the_start_of_a_long_one),
     CASE(a_pass_holds_only_whole_in_time_and_under_its_key))
