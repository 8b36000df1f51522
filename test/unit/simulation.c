/* Controllers, agents and commands on the real core, in a world whose every
 * choice comes from a seed: which message arrives next, or twice, or never, who
 * crashes, what an unsynced write leaves, and who is frozen meanwhile.
 *
 * It checks that no acknowledged job is lost, that none runs twice, and that a
 * fenced leader says nothing. SEEDS says how many worlds to try, and SEED the
 * first.
 */
#include "core/cluster/agent.h"
#include "core/cluster/journal.h"
#include "core/cluster/outbox.h"
#include "test/unit/rig.h"

#define CONF \
	"NodeName=n[0-2] CPUs=2 RealMemory=1000\nPartitionName=p Nodes=ALL Default=YES"

enum {
	NODES = 3,
	CORES = 2,
	JOBS = 12,
	STORMY_STEPS = 2500,
	CALM_STEPS = 50000,
	STEPS_A_SECOND = 250
};

/* Mistakes that the checks must notice. */
enum flaw { SOUND, REPLY_BEFORE_COMMIT, IGNORE_FENCE, READ_UNCONFIRMED };

struct packet {
	peer_id peer;
	enum msg_type type;

	struct buf body;
};

/* Each way keeps its order. Its two ends notice a cut at different times. */
struct line {
	peer_id peer; /* zero while there is none */
	struct leader *to;
	struct vec up, down;
};

struct leader {
	struct rig rig; /* its cluster is NULL while it stands by */
	struct journal journal;
	const char *name;
	struct batch *in_flight;
	struct outbox outbox;
	uint32_t synced; /* of its stored batches; a follower does not sync */
	uint32_t timely; /* held messages from before it was fenced */
	struct u32s cut; /* peers that it has yet to miss */
	bool on_disk; /* within a call to the shelf */
};

struct claim {
	struct run_result result;
	struct work *work;
	bool ended;
};

struct host {
	struct agent agent;
	struct line line;
	struct vec claims; /* on its disk */
	uint64_t epoch;
	char name[8];
};

/* A job, and the command that submits it until it is answered. */
struct work {
	struct line line;
	uint32_t id, starts, killed, code;
	uint32_t lost; /* results that a power cut took, perhaps once they were
			  told */
	bool acknowledged;
};

struct epoch_file {
	struct buf bytes;
	bool fenced;
};

static struct world {
	uint64_t seed;
	enum flaw flaw;
	bool twins, stormy;
	uint32_t steps;
	peer_id last_peer;
	struct leader leaders[2];
	struct host hosts[NODES];
	struct work works[JOBS];
	struct vec epochs;
	const char *broken; /* the first promise that was */
} w;

static void step(void);

static bool one_in(uint32_t n)
{
	return !below(&w.seed, n);
}

static bool mishap(uint32_t n)
{
	return w.stormy && one_in(n);
}

static void require(bool held, const char *otherwise)
{
	w.broken = w.broken ?: held ? NULL : otherwise;
}

static int64_t now(void)
{
	return RIG_EPOCH + w.steps / STEPS_A_SECOND;
}

/* The network */

static struct packet *packet_new(peer_id peer, enum msg_type type,
				 const struct buf *body)
{
	struct packet *p = NEW(struct packet);

	*p = (struct packet){ peer, type };
	buf_add(&p->body, body->p, body->len);
	return p;
}

static void drop_first(struct vec *packets)
{
	struct packet *p = packets->v[0];

	vec_remove(packets, p);
	buf_free(&p->body);
	free(p);
}

static void drop_all(struct vec *packets)
{
	while (packets->n)
		drop_first(packets);
	vec_free(packets);
}

static void send_up(struct line *line, enum msg_type type, const void *record)
{
	struct buf body = { 0 };

	wire_put(&body, message_of(type)->body, record);
	if (line->peer)
		vec_add(&line->up, packet_new(line->peer, type, &body));
	buf_free(&body);
}

static void cut(struct line *line)
{
	if (line->peer && line->to->rig.c)
		u32s_add(&line->to->cut, line->peer);
	drop_all(&line->up);
	drop_all(&line->down);
	*line = (struct line){ 0 };
}

static struct line *line_at(uint32_t i)
{
	return i < NODES ? &w.hosts[i].line : &w.works[i - NODES].line;
}

static bool dial(struct line *line)
{
	struct leader *l = &w.leaders[w.twins && one_in(2)];

	if (l->rig.c)
		*line = (struct line){ ++w.last_peer, l };
	return l->rig.c;
}

/* The shared folder. Its caller may be frozen at any call, or die in it. */

static bool dies_on_disk(void)
{
	for (uint32_t n = mishap(12) ? below(&w.seed, 200) : 0; n; n--)
		step();
	return mishap(150);
}

static struct epoch_file *epoch_file(uint64_t epoch)
{
	return epoch && epoch <= w.epochs.n ? w.epochs.v[epoch - 1] : NULL;
}

static int shelf_newest(void *arg UNUSED, uint64_t *epoch,
			struct err *err UNUSED)
{
	*epoch = w.epochs.n;
	return 0;
}

static int shelf_read(void *arg UNUSED, uint64_t epoch, uint64_t offset,
		      size_t len, struct buf *out, struct err *err UNUSED)
{
	const struct epoch_file *f = epoch_file(epoch);

	if (f && offset < f->bytes.len)
		buf_add(out, f->bytes.p + offset,
			MIN(len, f->bytes.len - offset));
	return 0;
}

static int shelf_claim(void *arg UNUSED, uint64_t epoch,
		       const struct buf *bytes, struct err *err UNUSED)
{
	if (dies_on_disk())
		return -1;
	if (epoch_file(epoch))
		return 0;
	vec_add(&w.epochs, NEW(struct epoch_file));
	buf_add(&epoch_file(epoch)->bytes, bytes->p, bytes->len);
	return dies_on_disk() ? -1 : 1;
}

static int shelf_append(void *arg UNUSED, uint64_t epoch,
			const struct buf *bytes, struct err *err UNUSED)
{
	bool torn = dies_on_disk();

	buf_add(&epoch_file(epoch)->bytes, bytes->p,
		torn ? below(&w.seed, bytes->len) : bytes->len);
	return torn || dies_on_disk() ? -1 : 0;
}

static int shelf_fence(void *arg UNUSED, uint64_t epoch, struct err *err UNUSED)
{
	if (dies_on_disk())
		return -1;
	epoch_file(epoch)->fenced = true;
	return dies_on_disk() ? -1 : 0;
}

static int shelf_touch(void *arg UNUSED, uint64_t epoch, struct err *err UNUSED)
{
	bool leads = !epoch_file(epoch)->fenced ||
		     (w.flaw == IGNORE_FENCE && w.stormy);

	return dies_on_disk() ? -1 : leads;
}

/* A controller's host */

static int store(void *leader, const struct batch *b, struct err *err UNUSED)
{
	vec_add(&((struct leader *)leader)->rig.batches,
		wire_dup(batch_schema, b));
	return 0;
}

static void send_down(peer_id to, enum msg_type type, const struct buf *body)
{
	for (uint32_t i = 0; i < NODES + JOBS; i++)
		if (line_at(i)->peer == to)
			vec_add(&line_at(i)->down, packet_new(to, type, body));
}

static void hold(void *leader, peer_id to, enum msg_type type,
		 const struct buf *body)
{
	struct leader *l = leader;

	l->timely += !w.twins || !epoch_file(l->journal.epoch)->fenced;
	if (w.flaw == REPLY_BEFORE_COMMIT)
		send_down(to, type, body);
	else
		outbox_hold(&l->outbox, to, type, body);
}

static void deliver(void *leader, peer_id to, enum msg_type type,
		    const struct buf *body)
{
	require(((struct leader *)leader)->timely--, "a fenced leader spoke");
	send_down(to, type, body);
}

static void crash(struct leader *l)
{
	struct vec *stored = &l->rig.batches;

	while (stored->n > l->synced && mishap(2)) {
		struct batch *last = stored->v[stored->n - 1];

		vec_remove(stored, last);
		wire_free(batch_schema, last);
	}

	if (l->rig.c)
		cluster_free(l->rig.c);
	l->rig.c = NULL;
	for (uint32_t i = 0; i < NODES + JOBS; i++)
		if (line_at(i)->to == l)
			cut(line_at(i));
	outbox_clear(&l->outbox);
	l->outbox = (struct outbox){ deliver, l,
				     w.twins && w.flaw != READ_UNCONFIRMED };
	l->timely = 0;
	u32s_free(&l->cut);
	wire_free(batch_schema, l->in_flight);
	l->in_flight = NULL;
	l->journal = (struct journal){
		{ NULL, shelf_newest, shelf_read, shelf_claim, shelf_append,
		  shelf_fence, shelf_touch },
		store,
		l,
		stored->n ? ((struct batch *)stored->v[stored->n - 1])->number
			  : 0
	};
}

static void turn(struct leader *l)
{
	struct cluster *c = l->rig.c;

	c->now = now();
	if (l->cut.n)
		cluster_peer_gone(c, l->cut.v[--l->cut.n], false);
	cluster_settle(c);
	outbox_settle(&l->outbox, c);
	outbox_begin_round(&l->outbox, c, &l->in_flight);
}

static bool commit(struct leader *l)
{
	struct err err;

	if ((w.twins && journal_append(&l->journal, l->in_flight, &err) < 0) ||
	    mishap(60))
		return false;
	store(l, l->in_flight, &err);
	l->synced = l->rig.batches.n;
	if (mishap(60))
		return false;
	cluster_committed(l->rig.c, l->in_flight->number);
	wire_free(batch_schema, l->in_flight);
	l->in_flight = NULL;
	return true;
}

/* Carries out the round that has begun, or else now and then shows that it
 * lives. False if it dies or leads no more. */
static bool lead(struct leader *l)
{
	struct err err;

	if (!outbox_is_in_round(&l->outbox))
		return !w.twins || (w.stormy && !one_in(10)) ||
		       journal_confirm(&l->journal, &err) == 0;
	if (l->in_flight ? !commit(l) : journal_confirm(&l->journal, &err) < 0)
		return false;
	outbox_end_round(&l->outbox);
	return true;
}

/* In a storm it may wrongly think the other one dead. */
static bool stand_by(struct leader *l)
{
	bool wanted = !w.leaders[l == w.leaders].rig.c || mishap(25);
	enum journal_result result = JOURNAL_OK;
	struct err err;

	if (w.twins)
		result = wanted ? journal_lead(&l->journal, w.epochs.n, l->name,
					       &err)
				: journal_follow(&l->journal, &err);
	require(result != JOURNAL_GAP, "the journal has a gap");
	if (result == JOURNAL_OK && wanted) {
		rig_open(&l->rig, now());
		l->rig.c->host.send = hold;
		rig_restore(&l->rig);
	}
	return result != JOURNAL_FAILED;
}

static void step_leader(struct leader *l)
{
	bool lives;

	if (l->rig.c && one_in(2)) {
		turn(l);
	} else if (!l->on_disk) {
		l->on_disk = true;
		lives = !mishap(150) && (l->rig.c ? lead(l) : stand_by(l));
		l->on_disk = false;
		if (!lives)
			crash(l);
	}
}

static void deliver_up(struct line *line, struct caller who)
{
	const struct packet *p = line->up.v[0];
	struct err err;
	struct call call = { &who, p->type,
			     message_decode(p->type, p->body.p, p->body.len,
					    &err) };

	who.peer = line->peer;
	line->to->rig.c->now = now();
	cluster_call(line->to->rig.c, &call);
	message_free(call.type, call.body);
	strs_free(&call.notes);
	if (!mishap(20))
		drop_first(&line->up);
}

/* A node */

static void tell_id(struct work *work, uint32_t id)
{
	require(!work->id || work->id == id, "one submission became two jobs");
	work->id = id;
}

static void host_send(void *host, enum msg_type type, const void *body)
{
	send_up(&((struct host *)host)->line, type, body);
}

static int host_start(void *arg, const struct launch *launch,
		      struct err *err UNUSED)
{
	struct host *h = arg;
	struct claim *claim = NEW(struct claim);
	uint32_t running = 0;

	*claim = (struct claim){
		{ launch->run }, &w.works[strtoul(launch->spec->name, NULL, 10)]
	};
	vec_add(&h->claims, claim);
	tell_id(claim->work, launch->run.job);
	require(claim->work->starts++ <=
			claim->work->killed + claim->work->lost,
		"a job ran twice");
	EACH (const struct claim, other, &h->claims)
		running += !other->ended;
	require(running <= CORES, "a core was given out twice");
	return 0;
}

static void host_control(void *arg UNUSED, const struct run_control *control)
{
	require(control->what != CONTROL_STOP, "a sound job was stopped");
}

static void host_unclaim(void *arg, const struct run_id *run)
{
	struct host *h = arg;

	EACH (struct claim, claim, &h->claims) {
		if (memcmp(&claim->result.run, run, sizeof *run) == 0) {
			vec_remove(&h->claims, claim);
			free(claim);
			return;
		}
	}
}

/* Shepherds outlive their agent, but not a reboot; results are not synced, so a
 * reboot may take them too. */
static void restart_agent(struct host *h, bool reboot)
{
	uint64_t boot = h->agent.self.boot + reboot;

	cut(&h->line);
	agent_free(&h->agent);
	h->epoch = 0;
	h->agent = (struct agent){
		{ h, host_send, host_start, host_control, host_unclaim },
		{ .boot = boot, .agent_start = now(), .root = true }
	};
	for (uint32_t i = h->claims.n; i--;) {
		struct claim *claim = h->claims.v[i];

		if (reboot && (!claim->ended || one_in(2))) {
			claim->work->killed += !claim->ended;
			claim->work->lost += claim->ended;
			host_unclaim(h, &claim->result.run);
			continue;
		}
		agent_adopt(&h->agent, &claim->result.run);
		if (claim->ended)
			agent_run_ended(&h->agent, &claim->result);
	}
}

static void connect_agent(struct host *h)
{
	agent_disconnected(&h->agent);
	if (!dial(&h->line))
		return;
	if (h->line.to->journal.epoch < h->epoch) {
		cut(&h->line);
		return;
	}
	h->epoch = h->line.to->journal.epoch;
	h->agent.self.hw = site_node(h->line.to->rig.c->site, h->name)->hw;
	agent_register(&h->agent);
}

static void end_a_run(struct host *h)
{
	struct claim *claim = h->claims.v[below(&w.seed, h->claims.n)];

	if (claim->ended)
		return;
	claim->ended = true;
	claim->work->code = 1 + below(&w.seed, 100);
	claim->result.status = claim->work->code << 8;
	agent_run_ended(&h->agent, &claim->result);
}

static void deliver_to_agent(struct host *h)
{
	const struct packet *p = h->line.down.v[0];
	struct err err;

	if (p->type == MSG_LAUNCH || p->type == MSG_CONTROL ||
	    p->type == MSG_FORGET) {
		void *body =
			message_decode(p->type, p->body.p, p->body.len, &err);

		agent_receive(&h->agent, p->type, body);
		message_free(p->type, body);
	}
	if (!mishap(20))
		drop_first(&h->line.down);
}

static void step_host(struct host *h)
{
	if (mishap(100))
		restart_agent(h, one_in(4));
	else if (h->claims.n && one_in(12))
		end_a_run(h);
	else if (!h->line.peer)
		connect_agent(h);
	else if (mishap(60))
		cut(&h->line);
	else if (h->line.up.n && one_in(2))
		deliver_up(&h->line, (struct caller){ 0, VIA_AGENT, h->name });
	else if (h->line.down.n)
		deliver_to_agent(h);
}

/* A command */

static void submit(struct work *work)
{
	uint32_t index = work - w.works;
	char name[16];
	struct spec spec = { .kind = JOB_BATCH,
			     .name = name,
			     .work_dir = "/",
			     .mem_per_node = 1 };

	snprintf(name, sizeof name, "%u", index);
	send_up(&work->line, MSG_SUBMIT,
		&(struct submission){
			index + 1, &spec, { "#!/bin/sh\n", 10 } });
}

static void take_receipt(struct work *work)
{
	const struct packet *p = work->line.down.v[0];
	struct receipt receipt = { 0 };
	struct err err;

	require(p->type == MSG_REPLY, "a sound submission was refused");
	wire_get(receipt_schema, &receipt, p->body.p, p->body.len, &err);
	tell_id(work, receipt.job);
	work->acknowledged = true;
	wire_clear(receipt_schema, &receipt);
	cut(&work->line);
}

static void step_work(struct work *work)
{
	if (work->acknowledged)
		return;
	if (!work->line.peer && one_in(10) && dial(&work->line))
		submit(work);
	else if (mishap(15))
		cut(&work->line);
	else if (work->line.up.n)
		deliver_up(&work->line, rig_user(ALICE));
	else if (work->line.down.n)
		take_receipt(work);
}

/* The world */

static void step(void)
{
	uint32_t actor = below(&w.seed, 3);

	w.steps++;
	if (actor == 0)
		step_leader(&w.leaders[w.twins && one_in(2)]);
	else if (actor == 1)
		step_host(&w.hosts[below(&w.seed, NODES)]);
	else
		step_work(&w.works[below(&w.seed, JOBS)]);
}

/* Whether every job has ended as its last run did, and the nodes are clean. */
static bool is_settled(void)
{
	const struct cluster *c = w.leaders[0].rig.c ?: w.leaders[1].rig.c;

	for (struct work *work = w.works; work < w.works + JOBS; work++) {
		const struct job *j =
			c && work->acknowledged ? job_find(c, work->id) : NULL;

		if (!j || j->state != FAILED || j->status != work->code << 8 ||
		    work->starts <= work->killed)
			return false;
	}
	for (struct host *h = w.hosts; h < w.hosts + NODES; h++)
		if (h->claims.n)
			return false;
	return !c->npending && !c->nrunning;
}

static void end_world(void)
{
	for (struct leader *l = w.leaders; l < w.leaders + 2; l++) {
		crash(l);
		wire_free_all(batch_schema, &l->rig.batches);
	}
	for (struct host *h = w.hosts; h < w.hosts + NODES; h++) {
		agent_free(&h->agent);
		EACH (struct claim, claim, &h->claims)
			free(claim);
		vec_free(&h->claims);
	}
	EACH (struct epoch_file, f, &w.epochs) {
		buf_free(&f->bytes);
		free(f);
	}
	vec_free(&w.epochs);
}

/* Returns the promise that was broken, or NULL. */
static const char *run_world(uint64_t seed, enum flaw flaw)
{
	w = (struct world){ seed * 0x9e3779b97f4a7c15, flaw, .twins = seed % 3,
			    .stormy = true,
			    .leaders = { { { CONF }, .name = "one" },
					 { { CONF }, .name = "two" } } };
	crash(&w.leaders[0]);
	crash(&w.leaders[1]);
	for (uint32_t i = 0; i < NODES; i++) {
		snprintf(w.hosts[i].name, sizeof w.hosts[i].name, "n%u", i);
		restart_agent(&w.hosts[i], true);
	}
	while (w.steps < STORMY_STEPS && !w.broken)
		step();
	w.stormy = false;
	while (w.steps < CALM_STEPS && !w.broken && !is_settled())
		step();
	require(is_settled(), "a job was lost, or never ended");
	end_world();
	return w.broken;
}

static uint64_t setting(const char *name, uint64_t otherwise)
{
	const char *text = getenv(name);

	return text ? strtoull(text, NULL, 10) : otherwise;
}

TEST(no_job_is_lost_or_run_twice)
{
	uint64_t first = setting("SEED", 1), n = setting("SEEDS", 500);

	for (uint64_t seed = first; seed < first + n; seed++)
		if (run_world(seed, SOUND))
			fail_msg("SEED=%ju: %s", (uintmax_t)seed, w.broken);
}

static bool is_noticed(enum flaw flaw)
{
	for (uint64_t seed = 1; seed <= 200; seed++)
		if (run_world(seed, flaw))
			return true;
	return false;
}

TEST(answering_before_the_commit_is_noticed)
{
	assert_true(is_noticed(REPLY_BEFORE_COMMIT));
}

TEST(leading_past_a_fence_is_noticed)
{
	assert_true(is_noticed(IGNORE_FENCE));
}

TEST(answering_a_read_without_confirming_the_epoch_is_noticed)
{
	assert_true(is_noticed(READ_UNCONFIRMED));
}

MAIN(CASE(no_job_is_lost_or_run_twice),
     CASE(answering_a_read_without_confirming_the_epoch_is_noticed),
     CASE(answering_before_the_commit_is_noticed),
     CASE(leading_past_a_fence_is_noticed))
