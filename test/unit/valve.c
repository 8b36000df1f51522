#include "net/valve.h"

#include <sys/socket.h>
#include <unistd.h>

#include "test/unit/unit.h"

enum { ALICE = 1, BOB = 2, NLINKS = QUOTA_BYTES / VALVE_BYTES + 1 };

static struct valves valves;
static struct conn *conns[NLINKS];
static int far_ends[NLINKS];
static struct flow restarted;

static void restart(void *arg UNUSED, const struct flow *flow)
{
	restarted = *flow;
}

static void start(void)
{
	static const struct conn_handlers handlers;

	valves = (struct valves){ event_base_new(), NULL, restart };
	for (int i = 0; i < NLINKS; i++) {
		int pair[2];

		assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, pair), 0);
		conns[i] = conn_new(valves.base, pair[0], &handlers, NULL);
		far_ends[i] = pair[1];
	}
}

static void finish(void)
{
	for (int i = 0; i < NLINKS; i++) {
		valves_forget(&valves, conns[i]);
		conn_free(conns[i]);
		close(far_ends[i]);
	}
	valves_free(&valves);
	event_base_free(valves.base);
}

static void fill(struct conn *c)
{
	static char zeros[VALVE_BYTES];

	assert_true(valve_is_clear(&valves, c, ALICE));
	conn_send_frame(c,
			&(struct frame){ MSG_STREAM, 0, zeros, sizeof zeros });
	valve_count(&valves, c, ALICE, sizeof zeros);
	assert_false(valve_is_clear(&valves, c, ALICE));
	assert_true(valve_is_clear(&valves, c, BOB));
}

TEST(a_user_has_a_limit_over_all_connections)
{
	start();
	for (int i = 1; i < NLINKS; i++)
		fill(conns[i]);
	assert_true(valve_stops(&valves, conns[0], ALICE, &(struct flow){ 0 }));
	assert_false(valve_stops(&valves, conns[0], BOB, &(struct flow){ 0 }));
	valves_forget(&valves, conns[1]);
	assert_false(
		valve_stops(&valves, conns[0], ALICE, &(struct flow){ { 1 } }));
	finish();
}

TEST(a_stopped_flow_restarts_with_what_its_dropped_segments_said)
{
	static char sink[1 << 20];
	struct flow flow = { { .viewer = 7 }, .closed = true };

	start();
	fill(conns[0]);
	assert_true(valve_stops(&valves, conns[0], ALICE, &flow));
	flow.closed = false;
	assert_true(valve_stops(&valves, conns[0], ALICE, &flow));
	while (!restarted.name.viewer) {
		recv(far_ends[0], sink, sizeof sink, MSG_DONTWAIT);
		event_base_loop(valves.base, EVLOOP_ONCE);
	}
	assert_true(valve_is_clear(&valves, conns[0], ALICE));
	assert_true(flow_reminder(&restarted, false).closed);
	assert_false(flow_reminder(&restarted, true).resend);
	finish();
}

MAIN(CASE(a_user_has_a_limit_over_all_connections),
     CASE(a_stopped_flow_restarts_with_what_its_dropped_segments_said))
