/* Whom ports let in: an agent's, a step's shortcut, and one with a turnstile.
 */
#include <sys/socket.h>
#include <unistd.h>

#include "exec/agent/tree.h"
#include "net/shortcut.h"
#include "net/socket.h"
#include "test/unit/unit.h"

#define RUN_UNTIL(condition) \
	while (!(condition)) \
	event_base_loop(base, EVLOOP_ONCE)

static struct event_base *base;
static struct keypair cluster, controller;

static void start(void)
{
	alarm(120); /* so that a condition which never comes fails the test */
	assert_true(sodium_init() >= 0);
	crypto_sign_keypair(cluster.public_key, cluster.secret_key);
	crypto_sign_keypair(controller.public_key, controller.secret_key);
	base = event_base_new();
}

static struct keyring certified(const struct keypair *by,
				const uint8_t *trusted, enum role role)
{
	struct keyring keys;

	crypto_sign_keypair(keys.own.public_key, keys.own.secret_key);
	memcpy(keys.cluster_key, trusted, sizeof keys.cluster_key);
	certificate_issue(&keys.certificate, by, "n1", role,
			  keys.own.public_key);
	return keys;
}

static struct keyring member(enum role role)
{
	return certified(&cluster, cluster.public_key, role);
}

/* Dials, says one thing, and notes what comes of it. */
struct visitor {
	enum msg_type type;
	const void *body;
	struct conn *conn;
	bool answered, closed;
};

static void visitor_ready(void *arg, const struct certificate *peer UNUSED)
{
	struct visitor *v = arg;

	conn_send(v->conn, v->type, 0, v->body);
}

static void visitor_frame(void *v, const struct frame *f UNUSED)
{
	((struct visitor *)v)->answered = true;
}

static void visitor_closed(void *v, const char *why UNUSED)
{
	((struct visitor *)v)->closed = true;
}

static bool is_answered(int fd, const struct keyring *keys, enum msg_type type,
			const void *body)
{
	static const struct conn_handlers handlers = { visitor_frame,
						       visitor_closed,
						       visitor_ready };
	struct visitor v = { type, body, conn_new(base, fd, &handlers, &v) };

	conn_secure(v.conn, keys, true);
	RUN_UNTIL(v.answered || v.closed);
	conn_free(v.conn);
	return v.answered;
}

static uint32_t segments_heard;

static void hear(void *arg UNUSED, const struct segment *segment UNUSED)
{
	segments_heard++;
}

static void transmit(void *shortcut, const struct segment *segment)
{
	shortcut_transmit(shortcut, segment);
}

TEST(a_shortcut_admits_only_the_holder_of_its_secret)
{
	char secret[SHORTCUT_SECRET_BYTES] = "known to srun and the shepherd";
	struct keypair step, other;
	struct keyring callers[4];

	start();
	crypto_sign_seed_keypair(step.public_key, step.secret_key,
				 (uint8_t *)secret);
	crypto_sign_keypair(other.public_key, other.secret_key);
	/* Whoever dials learns the public key, so all of these trust it. */
	callers[0] = certified(&other, step.public_key, ROLE_GUEST);
	callers[1] = certified(&other, step.public_key, ROLE_COMPUTE);
	callers[2] = callers[0];
	memcpy(callers[2].certificate.public_key, step.public_key,
	       sizeof step.public_key);
	callers[3] = callers[2];
	callers[3].own = step;
	for (size_t i = 0; i < LEN(callers); i++) {
		struct shortcut s = { .receive = hear };
		struct stream stream = { .arg = &s, .transmit = transmit };
		bool holder = i == LEN(callers) - 1;
		int pair[2];

		s.stream = &stream;
		stream_send(&stream, MSG_TASK_OUTPUT,
			    &(struct task_data){ .data = { "private", 7 } });
		assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, pair), 0);
		shortcut_open(&s, base, pair[0],
			      &(struct buf){ secret, sizeof secret }, false);
		assert_int_equal(
			is_answered(pair[1], &callers[i], MSG_STREAM,
				    &(struct segment){ .resend = true }),
			holder);
		RUN_UNTIL(!s.conn);
		assert_true(holder || !segments_heard);
		stream_free(&stream);
	}
	event_base_free(base);
}

/* Whether a shepherd and an srun with these secrets get through to each other.
 */
static bool secrets_meet(const char *shepherds, const char *sruns)
{
	const char *secrets[] = { shepherds, sruns };
	struct stream streams[2];
	struct shortcut ends[2];
	int pair[2];

	segments_heard = 0;
	assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, pair), 0);
	for (int i = 0; i < 2; i++) {
		char secret[SHORTCUT_SECRET_BYTES] = "";

		memcpy(secret, secrets[i], strlen(secrets[i]));
		ends[i] = (struct shortcut){ &streams[i], .receive = hear };
		streams[i] = (struct stream){ .arg = &ends[i],
					      .transmit = transmit };
		stream_send(&streams[i], MSG_TASK_OUTPUT,
			    &(struct task_data){ .data = { "private", 7 } });
		shortcut_open(&ends[i], base, pair[i],
			      &(struct buf){ secret, sizeof secret }, i);
	}
	RUN_UNTIL(segments_heard || (!ends[0].conn && !ends[1].conn));
	for (int i = 0; i < 2; i++) {
		shortcut_close(&ends[i]);
		stream_free(&streams[i]);
	}
	return segments_heard;
}

TEST(another_jobs_secret_is_refused_on_the_direct_route)
{
	start();
	assert_true(secrets_meet("of job 1", "of job 1"));
	assert_false(secrets_meet("of job 1", "of job 2"));
	event_base_free(base);
}

enum { CROWD = 150 };

static struct {
	struct conn *dialled[CROWD], *accepted[CROWD];
	uint32_t through;
} crowd;

static void on_let_in(void *place, const struct certificate *peer UNUSED)
{
	crowd.through += place != NULL;
}

static void on_left(void *place UNUSED, const char *why UNUSED)
{
	fail();
}

TEST(a_crowd_passes_the_turnstile_a_few_at_a_time)
{
	static const struct conn_handlers handlers = { .closed = on_left,
						       .ready = on_let_in };
	struct turnstile *turnstile;
	struct keyring keys;

	start();
	keys = member(ROLE_COMPUTE);
	turnstile = turnstile_new(base);
	for (int i = 0; i < CROWD; i++) {
		int pair[2];

		assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, pair), 0);
		crowd.dialled[i] = conn_new(base, pair[0], &handlers, NULL);
		crowd.accepted[i] = conn_new(base, pair[1], &handlers, &crowd);
		conn_secure(crowd.dialled[i], &keys, true);
		conn_secure(crowd.accepted[i], &keys, false);
		conn_pace(crowd.accepted[i], turnstile);
	}
	RUN_UNTIL(crowd.through);
	/* The last one gives up its place in the line. */
	conn_free(crowd.dialled[CROWD - 1]);
	conn_free(crowd.accepted[CROWD - 1]);
	for (uint32_t before = 0; before < CROWD - 1;) {
		assert_in_range(crowd.through - before, 0, 2 * ACCEPTS_MOST);
		before = crowd.through;
		if (before < CROWD - 1)
			event_base_loop(base, EVLOOP_ONCE);
	}
	for (int i = 0; i < CROWD - 1; i++) {
		conn_free(crowd.dialled[i]);
		conn_free(crowd.accepted[i]);
	}
	turnstile_free(turnstile);
	event_base_free(base);
}

struct relay {
	struct keyring keys;
	struct shelf *shelf;
	struct source source;
};

static void relay_start(struct relay *r, const struct parcel *stock)
{
	struct err err;

	r->keys = member(ROLE_COMPUTE);
	r->shelf = shelf_new(base, &r->keys);
	r->source = (struct source){
		"n1",
		(char *)shelf_listen(r->shelf, "127.0.0.1", 0, &err),
		{ (char *)r->keys.own.public_key, PUBLIC_KEY_BYTES }
	};
	assert_non_null(r->source.address);
	shelf_put(r->shelf, stock);
}

static struct parcel piece(const char *text)
{
	struct contents contents = { { 1 } };
	struct parcel parcel;

	wire_put(&contents.common, segment_schema,
		 &(struct segment){ { 1 },
				    .data = { (char *)text, strlen(text) } });
	parcel_seal(&parcel, &contents, controller.secret_key);
	buf_free(&contents.common);
	return parcel;
}

TEST(an_agent_serves_only_its_clusters_compute_nodes)
{
	struct parcel parcel;
	struct relay relay;
	struct err err;

	start();
	parcel = piece("text");
	relay_start(&relay, &parcel);
	const struct keyring callers[] = {
		member(ROLE_COMPUTE), member(ROLE_LOGIN), member(ROLE_GUEST),
		certified(&controller, cluster.public_key, ROLE_COMPUTE)
	};

	for (size_t i = 0; i < LEN(callers); i++)
		assert_int_equal(
			is_answered(tcp_dial(relay.source.address, 0, &err),
				    &callers[i], MSG_FETCH,
				    &(struct parcel){ parcel.name }),
			i == 0);
	shelf_free(relay.shelf);
	wire_clear(parcel_schema, &parcel);
	event_base_free(base);
}

static void note(void *outcome, enum msg_type type, const void *body)
{
	buf_adds(outcome, type == MSG_STREAM
				  ? ((const struct segment *)body)->data.p
				  : message_of(type)->name);
}

static void expect_fetch(const struct parcel *wanted, struct source *first,
			 struct source *second, const char *text)
{
	void *sources[] = { first, second };
	struct keyring keys = member(ROLE_COMPUTE);
	struct buf outcome = { 0 };
	struct inbox inbox = { &outcome, note };
	struct fetcher fetcher = { base, &keys, &inbox, NULL, &outcome, note };

	memcpy(inbox.public_key, controller.public_key,
	       sizeof inbox.public_key);
	fetcher_take(
		&fetcher,
		&(struct ticket){ { 1 },
				  .type = MSG_STREAM,
				  .name = wanted->name,
				  .sources = { sources, second ? 2 : 1 } });
	RUN_UNTIL(outcome.len);
	fetcher_clear(&fetcher);
	expect_text(&outcome, text);
}

TEST(a_relay_that_lies_or_has_another_key_is_gone_around)
{
	struct parcel right, forged;
	struct relay honest, liar;
	struct source impostor;

	start();
	right = piece("the file");
	forged = piece("the file");
	forged.contents.p[forged.contents.len - 1] ^= 1;
	relay_start(&honest, &right);
	relay_start(&liar, &forged);
	impostor = honest.source;
	impostor.public_key = liar.source.public_key;

	expect_fetch(&right, &liar.source, &honest.source, "the file");
	expect_fetch(&right, &liar.source, NULL, "MISSED");
	expect_fetch(&right, &impostor, NULL, "MISSED");
	shelf_free(honest.shelf);
	shelf_free(liar.shelf);
	wire_clear(parcel_schema, &right);
	wire_clear(parcel_schema, &forged);
	event_base_free(base);
}

MAIN(CASE(a_shortcut_admits_only_the_holder_of_its_secret),
     CASE(another_jobs_secret_is_refused_on_the_direct_route),
     CASE(a_crowd_passes_the_turnstile_a_few_at_a_time),
     CASE(an_agent_serves_only_its_clusters_compute_nodes),
     CASE(a_relay_that_lies_or_has_another_key_is_gone_around))
