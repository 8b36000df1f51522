/* Limits, usage and fair share, on the controller's core and a virtual clock.
 */
#include <math.h>

#include "test/unit/orders.h"

#define NODES \
	"NodeName=n[1-4] CPUs=4 RealMemory=4000\nPartitionName=p Nodes=ALL Default=YES\nDefMemPerCPU=100\nSlurmdTimeout=0\n"

static void order(struct rig *r, enum books_verb verb, const char *line)
{
	if (!rig_order(r, rig_user(0), verb, line, true))
		fail_msg("refused: %s", line);
}

struct load {
	uint32_t jobs, cpus;
};

/* Counted from the jobs, and not from the ledgers that are being tested. */
static struct load load_of(const struct rig *r, const char *user,
			   const char *accounts, const char *qos)
{
	struct load load = { 0 };

	IDMAP_EACH (const struct job, j, &r->c->jobs) {
		if (j->state == RUNNING && (!user || str_eq(j->user, user)) &&
		    (!accounts || list_has(accounts, j->spec->account)) &&
		    (!qos || str_eq(j->spec->qos, qos))) {
			load.jobs++;
			load.cpus += j->tres.cpus;
		}
	}
	return load;
}

static void end_one(struct rig *r, uint64_t *seed)
{
	uint32_t skip = r->c->nrunning ? below(seed, r->c->nrunning) : 0;

	IDMAP_EACH (const struct job, j, &r->c->jobs) {
		if (j->state == RUNNING && !skip--) {
			rig_exit(r, j->id, 0);
			return;
		}
	}
}

static void restart(struct rig *r)
{
	rig_restart(r);
	EACH (const struct node, node, &r->c->site->nodes)
		rig_register(r, node->name, 1, (struct vec){ 0 });
}

TEST(no_limit_is_ever_exceeded)
{
	static const char *const accounts[] = { "physics", "chemistry",
						"arts" };
	static const char *const shapes[] = { "-n1", "-n2",	    "-n3",
					      "-N2", "--exclusive", "-a 1-3" };
	static const struct {
		const char *user, *accounts, *qos;
		bool of_jobs;
		uint32_t most;
	} limits[] = {
		{ NULL, "physics,chemistry", NULL, false, 7 },
		{ NULL, "arts", NULL, true, 3 },
		{ "alice", "physics", NULL, true, 2 },
		{ "alice", NULL, "fast", false, 4 },
		{ "bob", NULL, "fast", false, 4 },
	};
	uint32_t reached[LEN(limits)] = { 0 };

	for (uint64_t first = 1; first <= 3; first++) {
		uint64_t seed = first * 0x9e3779b97f4a7c15;
		struct rig r;

		rig_start(&r, NODES "AccountingStorageEnforce=limits,qos\n");
		order(&r, BOOKS_ADD, "qos fast maxtresperuser=cpu=4");
		order(&r, BOOKS_MODIFY, "account root set qos+=fast");
		order(&r, BOOKS_ADD, "account science grptres=cpu=7");
		order(&r, BOOKS_ADD,
		      "account physics,chemistry parent=science");
		order(&r, BOOKS_ADD, "account arts grpjobs=3");
		order(&r, BOOKS_ADD,
		      "user alice,bob account=physics,chemistry,arts");
		order(&r, BOOKS_MODIFY,
		      "user alice account=physics set maxjobs=2");
		for (int event = 0; event < 400; event++) {
			uint32_t account = below(&seed, 3),
				 shape = below(&seed, LEN(shapes)),
				 dice = below(&seed, 100);
			char *options =
				xasprintf("-A %s %s -q %s", accounts[account],
					  shapes[shape],
					  below(&seed, 2) ? "fast" : "normal");

			if (dice < 45)
				assert_true(rig_submit_as(&r, ALICE + dice % 2,
							  0, options));
			else if (dice < 95)
				end_one(&r, &seed);
			else if (dice < 98)
				assert_true(rig_order(
					&r, rig_user(0), BOOKS_MODIFY,
					"account physics set parent=arts",
					false));
			else
				restart(&r);
			free(options);
			rig_wait(&r, 1);
			for (size_t i = 0; i < LEN(limits); i++) {
				struct load load = load_of(&r, limits[i].user,
							   limits[i].accounts,
							   limits[i].qos);

				reached[i] = MAX(reached[i],
						 limits[i].of_jobs ? load.jobs
								   : load.cpus);
			}
			assert_int_equal(r.c->books->root->ledger.held.cpus,
					 load_of(&r, NULL, NULL, NULL).cpus);
		}
		rig_stop(&r);
	}
	for (size_t i = 0; i < LEN(limits); i++)
		assert_int_equal(reached[i], limits[i].most);
}

/* Both always have work waiting. Returns alice's part of what was used. */
static double contend(struct rig *r, uint64_t seed)
{
	double alice = 0, all = 0;

	for (int minute = 0; minute < 600; minute++) {
		for (uint32_t uid = ALICE; uid <= BOB; uid++) {
			uint32_t waiting = 0;

			IDMAP_EACH (const struct job, j, &r->c->jobs)
				waiting += j->uid == uid && j->state == PENDING;
			/* Bob floods the queue, which must not help him. */
			for (; waiting < (uid == BOB ? 30 : 4); waiting++)
				rig_submit_as(r, uid, 0, "-n2");
		}
		alice += load_of(r, "alice", NULL, NULL).cpus;
		all += load_of(r, NULL, NULL, NULL).cpus;
		rig_wait(r, 60);
		end_one(r, &seed);
	}
	return alice / all;
}

TEST(usage_converges_to_the_shares)
{
	struct rig r;

	rig_start(
		&r, NODES
		"PriorityType=priority/multifactor\nPriorityWeightFairshare=10000\nPriorityDecayHalfLife=12:00:00\n");
	order(&r, BOOKS_ADD, "account big fairshare=3");
	order(&r, BOOKS_ADD, "account small fairshare=1");
	order(&r, BOOKS_ADD, "user alice account=big");
	order(&r, BOOKS_ADD, "user bob account=small");
	assert_float_equal(contend(&r, 0x1234567891), 0.75, 0.03);
	rig_stop(&r);
}

TEST(with_nothing_set_up_users_share_equally)
{
	struct rig r;

	rig_start(&r, NODES);
	assert_float_equal(contend(&r, 0x9876543219), 0.5, 0.03);
	rig_stop(&r);
}

static double used(const struct rig *r, const char *account)
{
	return ledger_used(r->c->books,
			   &books_account(r->c->books, account)->ledger, "cpu");
}

TEST(usage_decays_and_outlasts_a_restart)
{
	const double hour_of_two = 2 * 3600 * 0.5 / M_LN2;
	struct rig r;
	uint32_t id;

	rig_start(&r, NODES "PriorityDecayHalfLife=60\n");
	id = rig_submit(&r, "-n2");
	rig_wait(&r, 1000);
	restart(&r);
	rig_wait(&r, 2600);
	rig_exit(&r, id, 0);
	assert_float_equal(used(&r, "root"), hour_of_two, 0.01);
	rig_wait(&r, 3600);
	restart(&r);
	assert_float_equal(used(&r, "root"), hour_of_two / 2, 0.01);
	rig_stop(&r);
}

TEST(a_spent_budget_stops_jobs_until_the_next_period)
{
	uint32_t first, second;
	struct rig r;

	rig_start(
		&r, NODES
		"AccountingStorageEnforce=limits\nPriorityDecayHalfLife=0\nPriorityUsageResetPeriod=YEARLY\n");
	order(&r, BOOKS_ADD, "account grant grptresmins=cpu=20");
	order(&r, BOOKS_ADD, "user alice account=grant");
	first = rig_submit(&r, "-n2");
	rig_wait(&r, 570);
	assert_int_equal(rig_state(&r, first), RUNNING);
	rig_wait(&r, 30);
	assert_int_equal(job_find(r.c, first)->state, TIMEOUT);
	second = rig_submit(&r, "-n1");
	assert_int_equal(rig_state(&r, second), PENDING);
	rig_wait(&r, INT64_C(366) * 86400);
	assert_int_equal(rig_state(&r, second), RUNNING);
	rig_stop(&r);
}

TEST(a_refused_change_leaves_no_trace)
{
	static const struct {
		enum books_verb verb;
		const char *line;
	} refused[] = {
		{ BOOKS_ADD, "user carol account=a,nowhere" },
		{ BOOKS_ADD, "account c,d qos=unknown" },
		{ BOOKS_ADD, "account fine,not|fine" },
		{ BOOKS_MODIFY, "account a,b set maxjobs=1 parent=b" },
		{ BOOKS_MODIFY, "account a set fairshare=5 grptres=cpu=x" },
		{ BOOKS_MODIFY, "account root set qos-=normal" },
		{ BOOKS_DELETE, "account a" },
		{ BOOKS_DELETE, "user alice,root" },
	};
	struct buf before = { 0 }, after = { 0 };
	struct rig r;

	rig_start(&r, NODES);
	order(&r, BOOKS_ADD, "account a");
	order(&r, BOOKS_ADD, "account b parent=a");
	order(&r, BOOKS_ADD, "user alice account=b");
	dump_write(&before, r.c->books, "c");
	for (size_t i = 0; i < LEN(refused); i++)
		if (rig_order(&r, rig_user(0), refused[i].verb, refused[i].line,
			      true))
			fail_msg("accepted: %s", refused[i].line);
	dump_write(&after, r.c->books, "c");
	restart(&r);
	dump_write(&after, r.c->books, "c");
	assert_memory_equal(after.p, before.p, before.len);
	assert_string_equal(after.p + before.len, before.p);
	buf_free(&before);
	buf_free(&after);
	rig_stop(&r);
}

TEST(billing_weighs_resources)
{
	const struct tres job = { .cpus = 10, .nodes = 1, .mem = 8192 };

	assert_int_equal(billing_of(NULL, &job, false), 10);
	assert_int_equal(billing_of("CPU=0.1", &job, false), 1);
	assert_int_equal(billing_of("cpu=1,Mem=0.25G,GRES/gpu=9", &job, false),
			 12);
	assert_int_equal(billing_of("CPU=1,Mem=2g", &job, true), 16);
}

MAIN(CASE(no_limit_is_ever_exceeded), CASE(usage_converges_to_the_shares),
     CASE(with_nothing_set_up_users_share_equally),
     CASE(usage_decays_and_outlasts_a_restart),
     CASE(a_spent_budget_stops_jobs_until_the_next_period),
     CASE(a_refused_change_leaves_no_trace), CASE(billing_weighs_resources))
