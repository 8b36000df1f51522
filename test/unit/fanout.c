/* Launches through a tree: the controller's plan, and what a node accepts. */
#include "core/cluster/fanout.h"

#include "core/cluster/inbox.h"
#include "core/cluster/stream.h"
#include "net/keys.h"
#include "test/unit/rig.h"

enum { NODES_MOST = 40, OLD_RELEASE = NAUDIENCES, EPOCH = 7 };

static struct rig rig;
static struct keypair key;
static struct ticket
	*tickets[NODES_MOST]; /* the last that each node was sent */
static uint32_t ntickets, resends, segments;
static struct buf delivered; /* the names of the messages */
static struct buf last_launch;

static void intercept(void *arg, peer_id to, enum msg_type type,
		      const struct buf *body)
{
	struct err err;

	segments += type == MSG_STREAM;
	resends += type == MSG_STREAM && to == RIG_COMMAND;
	if (type != MSG_LAUNCH_TICKET && type != MSG_STREAM_TICKET) {
		rig_send(arg, to, type, body);
		return;
	}
	wire_free(ticket_schema, tickets[to - RIG_FIRST_AGENT]);
	tickets[to - RIG_FIRST_AGENT] =
		message_decode(type, body->p, body->len, &err);
	ntickets++;
}

static void deliver(void *arg UNUSED, enum msg_type type, const void *body)
{
	buf_sep(&delivered, " ");
	buf_adds(&delivered, message_of(type)->name);
	if (type == MSG_LAUNCH) {
		buf_free(&last_launch);
		wire_put(&last_launch, launch_schema, body);
	}
}

static struct inbox new_inbox(void)
{
	struct inbox in = { NULL, deliver, .epoch = EPOCH };

	memcpy(in.public_key, key.public_key, sizeof in.public_key);
	return in;
}

/* Node i is named ni. Without `kinds`, anyone can dial each. */
static void start(uint32_t n, uint32_t width, const uint32_t *kinds)
{
	static char conf[200];

	snprintf(
		conf, sizeof conf,
		"TreeWidth=%u\nNodeName=n[0-%u] CPUs=4 RealMemory=100\nPartitionName=p Nodes=ALL Default=YES",
		width, n - 1);
	assert_true(sodium_init() >= 0);
	crypto_sign_keypair(key.public_key, key.secret_key);
	rig_start(&rig, conf);
	rig.c->host.send = intercept;
	rig.c->host.secret_key = key.secret_key;
	rig.c->host.epoch = EPOCH;
	EACH (const struct node, node, &rig.c->site->nodes)
		if (!kinds || kinds[node->index] != OLD_RELEASE)
			fanout_enlist(rig.c, node->peer,
				      &(struct source){ node->name },
				      kinds ? kinds[node->index]
					    : HEARD_BY_ALL);
}

static void stop(void)
{
	for (size_t i = 0; i < LEN(tickets); i++) {
		wire_free(ticket_schema, tickets[i]);
		tickets[i] = NULL;
	}
	ntickets = resends = 0;
	buf_free(&delivered);
	buf_free(&last_launch);
	rig_stop(&rig);
}

/* A step on every node, in a job of its own. */
static struct step *run_step_for(const struct caller *srun)
{
	static char *argv[] = { "work", NULL };
	uint32_t n = rig.c->site->nodes.n, job;
	char options[32];

	snprintf(options, sizeof options, "-N%u --mem=1", n);
	job = rig_submit_as(&rig, srun->uid, 0, options);
	wire_free_all(launch_schema, &rig.launches);
	assert_true(rig_call(
		&rig, srun, MSG_CREATE_STEP,
		&(struct step_request){ job,
					0,
					&(struct spec){ .kind = JOB_SRUN,
							.name = "work",
							.work_dir = "/",
							.argv = { argv, 1 },
							.ntasks_per_node = 1 },
					&(struct step_spec){ .overlap = true },
					{ "SECRET=1", 9 } }));
	assert_int_equal(step_find(job_find(rig.c, job), 0)->shares.n, n);
	return step_find(job_find(rig.c, job), 0);
}

static struct step *run_step(void)
{
	struct caller alice = rig_user(ALICE);

	return run_step_for(&alice);
}

static uint32_t index_of(const struct source *source)
{
	return site_node(rig.c->site, source->node)->index;
}

/* Whether the parcel comes to the node without the dead one's help. A circle of
 * sources would never return. */
static bool is_fed(uint32_t node, uint32_t dead)
{
	if (node == dead)
		return false;
	EACH (const struct source, source, &tickets[node]->sources)
		if (is_fed(index_of(source), dead))
			return true;
	return tickets[node]->parcel;
}

static const struct parcel *any_parcel(void)
{
	for (size_t i = 0; i < LEN(tickets); i++)
		if (tickets[i] && tickets[i]->parcel)
			return tickets[i]->parcel;
	abort();
}

TEST(the_controller_feeds_only_the_top_and_any_one_may_die)
{
	for (uint32_t width = 2; width <= 5; width++) {
		for (uint32_t n = 1; n <= NODES_MOST; n += width) {
			uint32_t fed = 0, children[NODES_MOST] = { 0 };

			start(n, width, NULL);
			run_step();
			assert_int_equal(ntickets, n > width ? n : 0);
			assert_int_equal(rig.launches.n, n - ntickets);
			for (uint32_t i = 0; i < ntickets; i++) {
				fed += tickets[i]->parcel != NULL;
				if (!tickets[i]->parcel)
					assert_true(
						++children[index_of(
							tickets[i]->sources.v
								[0])] <= width);
				for (uint32_t dead = 0; dead < n; dead++)
					assert_int_equal(is_fed(i, dead),
							 i != dead);
			}
			assert_int_equal(fed, ntickets ? width : 0);
			stop();
		}
	}
}

TEST(a_width_of_zero_turns_the_tree_off)
{
	start(NODES_MOST, 0, NULL);
	run_step();
	assert_int_equal(rig.launches.n, NODES_MOST);
	stop();
}

static void check_sources(uint32_t node, const uint32_t *kinds)
{
	assert_int_not_equal(kinds[node], OLD_RELEASE);
	assert_true(is_fed(node, NODES_MOST));
	EACH (const struct source, source, &tickets[node]->sources) {
		uint32_t kind = kinds[index_of(source)];

		assert_true(tickets[index_of(source)]->passes_on);
		assert_true(kind == HEARD_BY_ALL ||
			    (kind == HEARD_ON_OUR_HOST && kind == kinds[node]));
	}
}

static void check_launch(struct step *step, uint32_t node)
{
	struct inbox in = new_inbox();
	struct buf plain = { 0 };
	struct err err;

	inbox_expect(&in, tickets[node]);
	assert_int_equal(inbox_unpack(&in, tickets[node], any_parcel(), &err),
			 0);
	step_launch(rig.c, step, node);
	wire_put(&plain, launch_schema, rig.launches.v[rig.launches.n - 1]);
	assert_int_equal(last_launch.len, plain.len);
	assert_memory_equal(last_launch.p, plain.p, plain.len);
	assert_non_null(memmem(plain.p, plain.len, "SECRET=1", 8));
	buf_free(&plain);
	inbox_clear(&in);
}

TEST(each_node_of_a_mixed_cluster_gets_its_own_launch_once)
{
	uint64_t seed = 1;

	for (int round = 0; round < 100; round++) {
		uint32_t n = 1 + below(&seed, NODES_MOST), kinds[NODES_MOST],
			 least = below(&seed, NAUDIENCES);
		struct step *step;

		for (uint32_t i = 0; i < n; i++)
			kinds[i] =
				least + below(&seed, OLD_RELEASE + 1 - least);
		start(n, 1 + below(&seed, 5), kinds);
		step = run_step();
		assert_int_equal(ntickets + rig.launches.n, n);
		EACH (const struct launch, launch, &rig.launches)
			assert_null(tickets[launch->node]);
		for (uint32_t i = 0; i < n; i++) {
			if (tickets[i]) {
				check_sources(i, kinds);
				check_launch(step, i);
			}
		}
		stop();
	}
}

static void expect_refusal(struct inbox *in, const struct parcel *parcel,
			   const char *cause)
{
	struct err err;

	assert_int_equal(inbox_unpack(in, tickets[4], parcel, &err), -1);
	expect_error(&err, cause);
	expect_text(&delivered, "");
}

static void expect_resealed_refused(struct inbox *in,
				    const struct contents *contents,
				    const struct keypair *by, const char *cause)
{
	struct parcel parcel;

	parcel_seal(&parcel, contents, by->secret_key);
	parcel.name = tickets[4]->name;
	expect_refusal(in, &parcel, cause);
	wire_clear(parcel_schema, &parcel);
}

TEST(an_altered_foreign_stale_or_other_jobs_parcel_is_refused)
{
	struct parcel *earlier, *right;
	struct contents contents = { 0 };
	struct keypair stranger;
	struct inbox in;
	struct err err;

	start(5, 2, NULL);
	run_step();
	earlier = wire_dup(parcel_schema, any_parcel());
	run_step();
	right = tickets[0]->parcel;
	in = new_inbox();
	inbox_expect(&in, tickets[4]);

	for (size_t i = 0; i < right->contents.len; i += 7) {
		right->contents.p[i] ^= 1;
		expect_refusal(&in, right, "altered");
		right->contents.p[i] ^= 1;
	}
	expect_refusal(&in, &(struct parcel){ right->name, right->contents },
		       "altered");
	expect_refusal(&in, earlier, "another step, of job 1");
	assert_int_equal(parcel_open(&contents, right, tickets[4],
				     key.public_key, EPOCH, &err),
			 0);
	crypto_sign_keypair(stranger.public_key, stranger.secret_key);
	expect_resealed_refused(&in, &contents, &stranger,
				"not our controller's");
	contents.serial++;
	expect_resealed_refused(&in, &contents, &key, "another message");
	contents.run.restarts++;
	expect_resealed_refused(&in, &contents, &key, "another step");
	contents.epoch--;
	expect_resealed_refused(&in, &contents, &key, "another epoch");

	assert_int_equal(inbox_unpack(&in, tickets[4], right, &err), 0);
	expect_text(&delivered, "LAUNCH");
	wire_clear(contents_schema, &contents);
	wire_free(parcel_schema, earlier);
	inbox_clear(&in);
	stop();
}

/* A script has a letter for each event at one node: its launch's (t)icket, the
 * (p)arcel, the (l)aunch sent plainly, a (c)ontrol, (f)orget, another (j)ob's
 * segment, (s)kipping the ticket, and the (e)nd of the session. */
static void play(struct inbox *in, char event)
{
	const struct ticket *ticket = tickets[4];
	struct err err;

	if (event == 't')
		inbox_expect(in, ticket);
	else if (event == 'p')
		assert_int_equal(inbox_unpack(in, ticket, any_parcel(), &err),
				 0);
	else if (event == 'l')
		inbox_take(in, MSG_LAUNCH, &(struct launch){ ticket->run });
	else if (event == 'c')
		inbox_take(in, MSG_CONTROL,
			   &(struct run_control){ ticket->run });
	else if (event == 'f')
		inbox_take(in, MSG_FORGET, &ticket->run);
	else if (event == 'j')
		inbox_take(in, MSG_STREAM, &(struct segment){ { 99 } });
	else if (event == 's')
		inbox_skip(in, ticket);
	else
		inbox_clear(in);
}

TEST(a_ticket_keeps_its_place_and_is_used_once)
{
	static const struct {
		const char *script, *wanted;
	} rows[] = {
		{ "p", "" },
		{ "tc", "" },
		{ "tcp", "LAUNCH CONTROL" },
		{ "tjp", "STREAM LAUNCH" },
		{ "tpfp", "LAUNCH FORGET" },
		{ "tclfp", "LAUNCH CONTROL FORGET" },
		{ "tcsp", "CONTROL" },
		{ "tcep", "" },
		{ "telfp", "LAUNCH FORGET" },
	};

	start(5, 2, NULL);
	run_step();
	for (size_t i = 0; i < LEN(rows); i++) {
		struct inbox in = new_inbox();

		for (const char *event = rows[i].script; *event; event++)
			play(&in, *event);
		expect_text(&delivered, rows[i].wanted);
		inbox_clear(&in);
	}
	stop();
}

static void miss(const char *node, const struct step *step, uint32_t index,
		 enum msg_type type)
{
	struct caller agent = rig_agent(&rig, node);

	rig_call(&rig, &agent, MSG_MISSED,
		 &(struct ticket){ step_run(step), index, type });
}

TEST(a_node_that_misses_a_parcel_is_served_plainly_for_a_while)
{
	struct step *step;

	start(5, 2, NULL);
	step = run_step();
	miss("n4", step, 3, MSG_LAUNCH);
	miss("n4", step, 5, MSG_LAUNCH);
	assert_int_equal(rig.launches.n, 0);
	miss("n4", step, 4, MSG_LAUNCH);
	assert_int_equal(rig.launches.n, 1);
	miss("n4", step, 4, MSG_STREAM);
	assert_int_equal(resends, 1);
	run_step();
	assert_int_equal(rig.launches.n, 1);
	rig_wait(&rig, 600);
	run_step();
	assert_int_equal(rig.launches.n, 0);
	stop();
}

static bool broadcast(const struct step *step, peer_id from, const char *nodes,
		      size_t len)
{
	struct broadcast b = { step_run(step) };
	struct caller alice = rig_user(ALICE);

	alice.peer = from;
	buf_fill(&b.data, 'x', len);
	for (; *nodes; nodes++)
		vec_add(&b.segments,
			wire_dup(segment_schema,
				 &(struct segment){ .node = *nodes - '0' }));
	ntickets = 0;
	rig_call(&rig, &alice, MSG_BROADCAST, &b);
	wire_clear(broadcast_schema, &b);
	return ntickets;
}

TEST(a_broadcast_is_bounded_and_only_for_ones_own_step)
{
	struct step *step;

	start(5, 2, NULL);
	step = run_step();
	assert_true(broadcast(step, RIG_COMMAND, "0134", BROADCAST_MAX));
	assert_int_equal(ntickets, 4);
	assert_false(broadcast(step, RIG_COMMAND, "0134", BROADCAST_MAX + 1));
	assert_false(broadcast(step, RIG_COMMAND, "0133", 1));
	assert_false(broadcast(step, RIG_COMMAND, "0135", 1));
	assert_false(broadcast(step, RIG_COMMAND + 1, "0134", 1));
	stop();
}

/* Whether the controller passes on a segment for the step's first node. */
static bool streams(const struct caller *from, const struct step *step)
{
	segments = 0;
	rig_call(&rig, from, MSG_STREAM,
		 &(struct segment){ step_run(step), .data = { "x", 1 } });
	return segments;
}

/* A job's credentials are its srun's connection, its nodes' sessions and its
 * signed launches. peers.c has the secret of its direct route. */
TEST(another_jobs_credential_is_refused)
{
	struct caller srun = rig_user(ALICE), second = srun,
		      bob = rig_user(BOB), n0, n1;
	struct parcel *bobs_launch;
	struct step *step, *bobs;
	struct inbox in;

	start(5, 2, NULL);
	n0 = rig_agent(&rig, "n0");
	n1 = rig_agent(&rig, "n1");
	second.peer = RIG_COMMAND + 1;
	bob.peer = RIG_COMMAND + 2;
	run_step_for(&second);
	bobs = run_step_for(&bob);
	bobs_launch = wire_dup(parcel_schema, any_parcel());
	step = run_step_for(&srun);

	in = new_inbox();
	inbox_expect(&in, tickets[4]);
	expect_refusal(&in, bobs_launch, "another step, of job 2");

	assert_true(streams(&srun, step) && streams(&n0, step) &&
		    streams(&bob, bobs));
	assert_false(streams(&bob, step));
	assert_false(streams(&second, step));
	assert_false(streams(&n1, step));
	assert_false(broadcast(step, second.peer, "0134", 1));
	assert_false(broadcast(bobs, srun.peer, "0134", 1));
	assert_false(rig_call(&rig, &srun, MSG_ATTACH,
			      &(struct run_id){ bobs->job_id }));
	assert_false(rig_call(&rig, &srun, MSG_VIEW_STEP,
			      &(struct step_view){ bobs->job_id }));

	wire_free(parcel_schema, bobs_launch);
	inbox_clear(&in);
	stop();
}

static void note_segment(void *arg UNUSED, const struct segment *segment)
{
	if (segment->type)
		buf_printf(&delivered, "%zu@%ju ", segment->data.len,
			   (uintmax_t)segment->offset);
}

/* The offsets are those that shepherds of earlier releases count. */
TEST(a_shared_body_is_sent_again_until_its_stream_has_it)
{
	struct shared_body *body = shared_body_new(
		MSG_TASK_INPUT, &(struct task_data){ .data = { "ab", 2 } });
	struct stream quick = { .transmit = note_segment }, slow = quick;

	free(stream_share(&quick, body));
	free(stream_share(&slow, body));
	free(stream_share(&slow, body));
	shared_body_drop(body);
	stream_receive(&quick, &(struct segment){ .ack = 100, .resend = true });
	expect_text(&delivered, "");
	stream_receive(&slow, &(struct segment){ .resend = true });
	expect_text(&delivered, "4@0 4@100 ");
	stream_free(&slow);
}

MAIN(CASE(another_jobs_credential_is_refused),
     CASE(a_shared_body_is_sent_again_until_its_stream_has_it),
     CASE(the_controller_feeds_only_the_top_and_any_one_may_die),
     CASE(a_width_of_zero_turns_the_tree_off),
     CASE(each_node_of_a_mixed_cluster_gets_its_own_launch_once),
     CASE(an_altered_foreign_stale_or_other_jobs_parcel_is_refused),
     CASE(a_ticket_keeps_its_place_and_is_used_once),
     CASE(a_node_that_misses_a_parcel_is_served_plainly_for_a_while),
     CASE(a_broadcast_is_bounded_and_only_for_ones_own_step))
