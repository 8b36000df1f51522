/* The autoscaler, against a cloud that is a table. */
#include "test/unit/power_rig.h"

#define SET(name, keys) \
	"NodeSet=" name \
	" Provider=local CPUs=1 RealMemory=100 IdleTime=10 JoinTimeout=100 " keys \
	"\n"
#define PARTITION_OF_ALL "PartitionName=p Nodes=ALL Default=YES\n"

static struct cloud {
	struct vec vms; /* struct vm; `message` is its set, and `address` is set
			   while its agent runs */
	const char *full_zones, *roomy_zone, *refusing_set;
	uint32_t zone_holds; /* but for the roomy one; zero for no limit */
	enum vm_fault fault; /* of every order but a listing */
	uint32_t created, orders;
} cloud;

static struct vm *vm_named(const char *name)
{
	EACH (struct vm, vm, &cloud.vms)
		if (str_eq(vm->name, name))
			return vm;
	return NULL;
}

static uint32_t count_in(const char *zone)
{
	uint32_t n = 0;

	EACH (const struct vm, vm, &cloud.vms)
		n += str_eq(vm->zone, zone);
	return n;
}

static bool is_full(const char *zone)
{
	return list_has(cloud.full_zones, zone) ||
	       (cloud.zone_holds && !str_eq(zone, cloud.roomy_zone) &&
		count_in(zone) >= cloud.zone_holds);
}

static struct vm *add_vm(const char *name, const char *set)
{
	struct vm *vm = wire_dup(
		vm_schema, &(struct vm){ (char *)name, .state = VM_RUNNING,
					 .message = (char *)set });

	vec_add(&cloud.vms, vm);
	return vm;
}

static void switch_off(struct rig *r, struct vm *vm, enum vm_state to)
{
	if (vm->address && site_node(r->c->site, vm->name))
		hang_up(r, vm->name);
	str_set(&vm->address, NULL);
	vm->state = to;
	if (to == VM_GONE) {
		vec_remove(&cloud.vms, vm);
		wire_free(vm_schema, vm);
	}
}

static struct vm create(const struct provider_order *order,
			const struct vm *asked)
{
	struct vm *vm = vm_named(asked->name);

	if (vm)
		return (struct vm){ .state = vm->state, .fault = FAULT_EXISTS };
	if (str_eq(cloud.refusing_set, order->set->name))
		return (struct vm){ .state = VM_GONE,
				    .fault = FAULT_QUOTA,
				    .message = "over quota" };
	if (order->zone && is_full(order->zone))
		return (struct vm){ .state = VM_GONE, .fault = FAULT_CAPACITY };
	vm = add_vm(asked->name, order->set->name);
	vm->token = xstrdup(asked->token);
	vm->zone = xstrdup(order->zone);
	cloud.created++;
	return (struct vm){ .state = VM_RUNNING };
}

static struct vm carry_out(struct rig *r, const struct provider_order *order,
			   const struct vm *asked)
{
	struct vm *vm = vm_named(asked->name);

	if (cloud.fault)
		return (struct vm){ .fault = cloud.fault };
	if (order->verb == PROVIDER_CREATE)
		return create(order, asked);
	if (!vm)
		return (struct vm){ .state = VM_GONE,
				    .fault = order->verb == PROVIDER_DELETE
						     ? 0
						     : FAULT_OTHER };
	if (order->verb == PROVIDER_START)
		vm->state = VM_RUNNING;
	else
		switch_off(r, vm,
			   order->verb == PROVIDER_STOP ? VM_STOPPED : VM_GONE);
	return (struct vm){ 0 };
}

/* Takes the errand at that place, and does it. */
static uint64_t work(struct rig *r, uint32_t place,
		     struct provider_result *result)
{
	struct errand *e = errands.v[place];
	uint64_t id = e->id;

	vec_remove(&errands, e);
	cloud.orders += e->order.verb != PROVIDER_LIST;
	EACH (const struct vm, asked, &e->order.machines) {
		struct vm answer = carry_out(r, &e->order, asked);

		vec_add(&result->machines, wire_dup(vm_schema, &answer));
	}
	EACH (const struct vm, vm, &cloud.vms)
		if (e->order.verb == PROVIDER_LIST &&
		    str_eq(vm->message, e->order.set->name))
			vec_add(&result->machines, wire_dup(vm_schema, vm));
	wire_free(errand_schema, e);
	return id;
}

static void answer(struct rig *r, uint64_t id, struct provider_result *result)
{
	scaler_errand_ended(r->c, id, result);
	wire_clear(provider_result_schema, result);
	rig_wait(r, 0);
}

static void serve(struct rig *r)
{
	while (errands.n) {
		struct provider_result result = { 0 };

		answer(r, work(r, 0, &result), &result);
	}
}

/* A machine's own key is its token's. */
static bool join(struct rig *r, struct vm *vm)
{
	const uint8_t *key = (const uint8_t *)vm->token;
	struct enrolment e = { vm->name, { vm->token, PUBLIC_KEY_BYTES } };
	struct err err;

	if (vm->state != VM_RUNNING || !key ||
	    (member_check(r->c, vm->name, ROLE_COMPUTE, key, &err) < 0 &&
	     !member_admit(r->c, &e, key, &err)))
		return false;
	if (vm->address)
		rig_register(r, vm->name,
			     site_node(r->c->site, vm->name)->status.boot,
			     (struct vec){ 0 });
	else
		boot(r, vm->name);
	str_set(&vm->address, "up");
	return true;
}

static void join_all(struct rig *r)
{
	EACH (struct vm, vm, &cloud.vms)
		if (site_node(r->c->site, vm->name) &&
		    !site_node(r->c->site, vm->name)->responding)
			join(r, vm);
}

static void pass(struct rig *r, int64_t seconds)
{
	rig_wait(r, seconds);
	serve(r);
	join_all(r);
}

/* The orders that were out are carried out, or not, and nobody hears of it. */
static void crash(struct rig *r, bool done)
{
	while (done && errands.n) {
		struct provider_result result = { 0 };

		work(r, 0, &result);
		wire_clear(provider_result_schema, &result);
	}
	wire_free_all(errand_schema, &errands);
	power_restart(r);
}

static void start(struct rig *r, const char *conf)
{
	cloud = (struct cloud){ 0 };
	power_start(r, conf);
	serve(r);
}

static void stop(struct rig *r)
{
	wire_free_all(vm_schema, &cloud.vms);
	power_stop(r);
}

static uint32_t count_leases(const struct rig *r)
{
	uint32_t n = 0;

	EACH (const struct fleet, f, &r->c->scaler->fleets)
		n += map_count(&f->leases);
	return n;
}

TEST(machines_come_with_jobs_and_go_when_idle)
{
	struct rig r;
	uint32_t id;

	start(&r, SET("a", "Static=1 MaxDynamic=3") PARTITION_OF_ALL);
	pass(&r, 0);
	assert_int_equal(cloud.vms.n, 1);
	id = rig_submit(&r, "-N3");
	assert_int_equal(rig_state(&r, id), CONFIGURING);
	pass(&r, 0);
	assert_int_equal(rig_state(&r, id), RUNNING);
	assert_int_equal(cloud.orders, 2);
	rig_exit(&r, id, 0);
	pass(&r, 9);
	assert_int_equal(cloud.vms.n, 3);
	pass(&r, 1);
	assert_int_equal(cloud.vms.n, 1);
	assert_int_equal(map_count(&r.c->members), 1);
	expect_node(&r, "a-1", "IDLE+CLOUD");
	expect_node(&r, "a-2", "IDLE+CLOUD+POWERED_DOWN");
	switch_off(&r, vm_named("a-1"), VM_GONE);
	pass(&r, 5);
	expect_node(&r, "a-1", "IDLE+CLOUD");
	stop(&r);
}

TEST(a_token_admits_its_own_machine_once)
{
	struct rig r;
	struct err err;
	struct vm *vm;
	char other[PUBLIC_KEY_BYTES] = "another host";

	start(&r, SET("a", "MaxDynamic=2") PARTITION_OF_ALL);
	rig_submit(&r, "");
	serve(&r);
	vm = vm_named("a-1");
	assert_null(member_admit(
		r.c, &(struct enrolment){ "a-2", { other, sizeof other } },
		(uint8_t *)vm->token, &err));
	assert_true(join(&r, vm));
	assert_null(member_admit(
		r.c, &(struct enrolment){ "a-1", { other, sizeof other } },
		(uint8_t *)vm->token, &err));
	expect_error(&err, "has been used");
	assert_true(update(&r, "a-1", "State=POWER_DOWN_FORCE"));
	assert_false(join(&r, vm));
	stop(&r);
}

TEST(no_capacity_tries_the_next_zone_and_then_another_set)
{
	struct rig r;
	uint32_t id;

	start(&r, SET("a", "MaxDynamic=9 Zones=x,y,z") SET(
			  "b", "MaxDynamic=9 Weight=5000") PARTITION_OF_ALL);
	cloud.full_zones = "x";
	id = rig_submit(&r, "");
	pass(&r, 0);
	assert_string_equal(vm_named("a-1")->zone, "y");
	assert_int_equal(job_find(r.c, id)->restarts, 0);

	cloud.full_zones = "x,y,z";
	id = rig_submit(&r, "--no-requeue");
	pass(&r, 0);
	pass(&r, 1);
	assert_int_equal(rig_state(&r, id), RUNNING);
	assert_string_equal(job_find(r.c, id)->node_list, "b-1");

	cloud.full_zones = NULL;
	pass(&r, 15);
	rig_submit(&r, "");
	pass(&r, 0);
	assert_string_equal(vm_named("a-2")->zone, "x");
	stop(&r);
}

TEST(a_compact_set_keeps_to_one_zone)
{
	struct rig r;
	uint32_t id, second;

	start(&r, SET("a", "MaxDynamic=9 Zones=x,y,z Placement=compact")
			  PARTITION_OF_ALL);
	cloud.zone_holds = 2;
	cloud.roomy_zone = "y";
	id = rig_submit(&r, "-N3 --no-requeue");
	pass(&r, 0);
	assert_int_equal(rig_state(&r, id), RUNNING);
	assert_int_equal(cloud.vms.n, 3);
	assert_int_equal(count_in("y"), 3);

	/* While a job runs there, it waits rather than spread. */
	crash(&r, false);
	pass(&r, 0);
	cloud.full_zones = "y";
	second = rig_submit(&r, "");
	pass(&r, 0);
	pass(&r, 100);
	assert_int_equal(rig_state(&r, second), PENDING);
	assert_int_equal(cloud.vms.n, 3);
	cancel(&r, second);

	/* Idle machines are given up for a job that needs more. */
	cloud.roomy_zone = "z";
	pass(&r, 100);
	rig_exit(&r, id, 0);
	second = rig_submit(&r, "-N4 --no-requeue");
	for (int i = 0; i < 3; i++)
		pass(&r, i > 0);
	assert_int_equal(rig_state(&r, second), RUNNING);
	assert_int_equal(cloud.vms.n, 4);
	assert_int_equal(count_in("z"), 4);
	stop(&r);
}

TEST(an_srun_waits_on_while_its_job_is_put_back)
{
	struct spec spec = { .kind = JOB_SRUN,
			     .work_dir = "/",
			     .argv = { (char *[]){ "true", NULL }, 1 } };
	struct caller alice = rig_user(ALICE);
	struct rig r;

	start(&r, SET("a", "MaxDynamic=1") SET("b", "MaxDynamic=1")
			  PARTITION_OF_ALL);
	cloud.refusing_set = "a";
	assert_true(rig_call(&r, &alice, MSG_SUBMIT,
			     &(struct submission){ 1, &spec }));
	serve(&r);
	assert_int_equal(rig_state(&r, 1), PENDING);
	assert_true(rig_call(
		&r, &alice, MSG_CREATE_STEP,
		&(struct step_request){ 1, 2, &spec,
					&(struct step_spec){ .ends_job = true },
					.no_wait = true }));
	pass(&r, 1);
	assert_false(r.refused);
	assert_int_equal(r.launches.n, 1);
	stop(&r);
}

TEST(a_set_that_refuses_is_asked_ever_less_often)
{
	struct rig r;
	uint32_t id;

	start(&r, SET("a", "MaxDynamic=9") PARTITION_OF_ALL);
	cloud.refusing_set = "a";
	id = rig_submit(&r, "");
	for (int second = 0; second < 100; second++)
		pass(&r, second > 0);
	assert_int_equal(cloud.orders, 3); /* at 0, 15 and 45 */
	assert_int_equal(rig_state(&r, id), PENDING);
	assert_string_equal(site_node(r.c->site, "a-1")->status.reason,
			    "local made no machine: over quota");
	cloud.refusing_set = NULL;
	pass(&r, 6);
	assert_int_equal(rig_state(&r, id), RUNNING);
	assert_null(site_node(r.c->site, "a-1")->status.reason);
	stop(&r);
}

TEST(throttled_orders_and_failed_deletions_are_given_again)
{
	struct rig r;
	uint32_t id;

	start(&r, SET("a", "MaxDynamic=1") PARTITION_OF_ALL);
	cloud.fault = FAULT_THROTTLED;
	id = rig_submit(&r, "");
	pass(&r, 0);
	cloud.fault = FAULT_NONE;
	pass(&r, 2);
	assert_int_equal(rig_state(&r, id), RUNNING);
	assert_int_equal(job_find(r.c, id)->restarts, 0);
	rig_exit(&r, id, 0);
	cloud.fault = FAULT_OTHER;
	for (int i = 0; i < 20; i++)
		pass(&r, 1000);
	expect_node(&r, "a-1", "IDLE+CLOUD+POWERING_DOWN");
	cloud.fault = FAULT_NONE;
	pass(&r, 1000);
	assert_int_equal(cloud.vms.n, 0);
	stop(&r);
}

TEST(an_evicted_nodes_job_is_requeued)
{
	static const enum vm_state fates[] = { VM_GONE, VM_STOPPED };

	for (size_t i = 0; i < LEN(fates); i++) {
		struct rig r;
		uint32_t id;

		start(&r, SET("a", "MaxDynamic=1 Spot=yes") PARTITION_OF_ALL);
		id = rig_submit(&r, "");
		pass(&r, 5);
		switch_off(&r, vm_named("a-1"), fates[i]);
		serve(&r);
		pass(&r, 3);
		pass(&r, 1);
		assert_int_equal(rig_state(&r, id), RUNNING);
		assert_int_equal(job_find(r.c, id)->restarts, 1);
		assert_int_equal(cloud.created, 2);
		stop(&r);
	}
}

TEST(a_cut_connection_is_no_eviction_until_slurmdtimeout)
{
	struct rig r;
	uint32_t id;

	start(&r, SET("a", "MaxDynamic=1 Spot=yes") PARTITION_OF_ALL);
	id = rig_submit(&r, "--no-requeue");
	pass(&r, 5);
	hang_up(&r, "a-1");
	rig_wait(&r, 299);
	serve(&r);
	assert_int_equal(rig_state(&r, id), RUNNING);
	rig_wait(&r, 1);
	serve(&r);
	assert_int_equal(rig_state(&r, id), NODE_FAIL);
	assert_int_equal(cloud.vms.n, 0);
	expect_node(&r, "a-1", "IDLE+CLOUD+POWERED_DOWN");
	stop(&r);
}

TEST(a_machine_that_never_joins_is_removed)
{
	struct rig r;
	uint32_t id;

	start(&r, SET("a", "MaxDynamic=2 OnIdle=deallocate") PARTITION_OF_ALL);
	id = rig_submit(&r, "--no-requeue");
	serve(&r);
	rig_wait(&r, 100);
	serve(&r);
	assert_int_equal(cloud.vms.n + map_count(&r.c->tokens), 0);
	expect_node(&r, "a-1", "DOWN+CLOUD+POWERED_DOWN");
	pass(&r, 1);
	assert_string_equal(job_find(r.c, id)->node_list, "a-2");
	pass(&r, 300);
	expect_node(&r, "a-1", "IDLE+CLOUD+POWERED_DOWN");
	stop(&r);
}

TEST(a_deallocated_machine_is_started_again_or_replaced)
{
	struct rig r;

	start(&r, SET("a", "MaxDynamic=1 OnIdle=deallocate") PARTITION_OF_ALL);
	for (uint32_t run = 0; run < 3; run++) {
		uint32_t id;

		if (run == 2)
			switch_off(&r, vm_named("a-1"), VM_GONE);
		id = rig_submit(&r, "");
		pass(&r, 0);
		rig_exit(&r, id, 0);
		pass(&r, 10);
		assert_int_equal(vm_named("a-1")->state, VM_STOPPED);
		assert_int_equal(cloud.created, 1 + run / 2);
	}
	stop(&r);
}

TEST(a_listing_says_nothing_of_what_was_made_after_it)
{
	struct provider_result stale = { 0 };
	struct rig r;
	uint64_t listing;
	uint32_t id;

	start(&r, SET("a", "MaxDynamic=1") PARTITION_OF_ALL);
	rig_wait(&r, 60);
	listing = work(&r, 0, &stale);
	id = rig_submit(&r, "");
	serve(&r);
	answer(&r, listing, &stale);
	pass(&r, 0);
	assert_int_equal(rig_state(&r, id), RUNNING);
	stop(&r);
}

TEST(machines_that_no_node_needs_are_deleted)
{
	struct rig r;

	start(&r, SET("a", "Static=2") SET("b", "Static=2") PARTITION_OF_ALL);
	pass(&r, 0);
	add_vm("a-77", "a");
	r.conf = SET("a", "Static=1") PARTITION_OF_ALL;
	crash(&r, false);
	pass(&r, 0);
	pass(&r, 60);
	assert_int_equal(cloud.vms.n, 1);
	assert_non_null(vm_named("a-1"));
	assert_int_equal(cloud.created, 4);
	assert_int_equal(r.c->scaler->fleets.n + map_count(&r.c->members), 2);
	stop(&r);
}

TEST(a_set_that_changes_its_subscription_clears_the_old_one)
{
	struct rig r;
	uint32_t deletions = 0;

	start(&r,
	      SET("a", "Static=1 Option=subscription=old") PARTITION_OF_ALL);
	pass(&r, 0);
	r.conf = SET("a", "Static=1 Option=subscription=new") PARTITION_OF_ALL;
	crash(&r, false);
	EACH (const struct errand, e, &errands)
		deletions +=
			e->order.verb == PROVIDER_DELETE &&
			strs_has(&e->order.set->options, "subscription=old");
	assert_int_equal(deletions, 1);
	stop(&r);
}

TEST(hours_and_cost_are_counted_by_set)
{
	const struct totals_query query = { 0, RIG_EPOCH * INT64_C(2),
					    .by_set = true };
	struct rollup rollup = { 0 };
	struct totals totals;
	struct sums seconds = { 0 }, off = { 0 };
	struct rig r;
	uint32_t id;

	start(&r, SET("a", "Static=1 MaxDynamic=1 Cost=0.5") PARTITION_OF_ALL);
	id = rig_submit(&r, "-N2");
	pass(&r, 0);
	pass(&r, 3590);
	crash(&r, false);
	pass(&r, 0);
	rig_exit(&r, id, 0);
	pass(&r, 10);
	pass(&r, 3600);
	EACH (const struct batch, b, &r.batches)
		EACH (const struct stint, stint, &b->stints)
			rollup_add_stint(&rollup, &query, stint);
	cluster_add_open_stints(r.c, &query, &rollup);
	totals = rollup_take(&rollup);
	EACH (const struct total, t, &totals.rows)
		if (t->kind == TOTAL_MACHINES && str_eq(t->account, "a"))
			sums_add(&seconds, &t->seconds, 1);
	EACH (const struct total, t, &totals.rows)
		if (t->kind == TOTAL_POWERED_DOWN)
			sums_add(&off, &t->seconds, 1);
	assert_int_equal(off.nodes, 3600);
	wire_clear(sums_schema, &off);
	assert_int_equal(seconds.nodes, 3 * 3600);
	assert_int_equal(sums_get(&seconds, SUM_OF_PRICE), 1.5 * 3600);
	wire_clear(sums_schema, &seconds);
	wire_clear(totals_schema, &totals);
	stop(&r);
}

static void end_running_jobs(struct rig *r, uint32_t *ends, uint64_t *seed)
{
	IDMAP_EACH (const struct job, j, &r->c->jobs) {
		const struct share *first = j->shares.n ? j->shares.v[0] : NULL;

		if (first && j->steps.n && first->node->responding &&
		    below(seed, 2)) {
			ends[j->id] += !job_has_ended(
				j); /* else it was told to stop */
			rig_exit(r, j->id, 0);
		}
	}
}

static void disturb(struct rig *r, uint64_t *seed)
{
	static const char *const zones[] = { NULL, "x", "x,y" };
	struct provider_result result = { 0 };
	uint32_t dice = below(seed, 20);

	if (dice == 0)
		crash(r, below(seed, 2));
	else if (dice == 1 && cloud.vms.n)
		switch_off(r, cloud.vms.v[below(seed, cloud.vms.n)],
			   VM_STOPPED + below(seed, 2));
	else if (dice == 2)
		cloud.full_zones = zones[below(seed, LEN(zones))];
	else if (dice == 3)
		cloud.fault = (enum vm_fault[]){ 0, 0, FAULT_THROTTLED,
						 FAULT_OTHER }[below(seed, 4)];
	else if (dice < 7)
		join_all(r);
	else if (dice < 14 && errands.n)
		answer(r, work(r, below(seed, errands.n), &result), &result);
	else
		rig_wait(r, below(seed, 20));
}

#define TWO_SETS(keys) \
	SET("a", "MaxDynamic=3 Zones=x,y Spot=yes " keys) \
	SET("b", "MaxDynamic=2 OnIdle=deallocate") PARTITION_OF_ALL

TEST(whatever_happens_every_job_is_done_once_and_no_machine_runs_on)
{
	enum { SEEDS = 30, JOBS = 12, TURNS = 300 };

	for (uint64_t first = 1; first <= SEEDS; first++) {
		uint64_t seed = first * 0x9e3779b97f4a7c15;
		uint32_t ends[JOBS + 1] = { 0 };
		struct rig r;

		start(&r,
		      first % 2 ? TWO_SETS("") : TWO_SETS("Placement=compact"));
		for (uint32_t turn = 0; turn < TURNS; turn++) {
			if (turn % (TURNS / JOBS) == 0)
				rig_submit(&r, below(&seed, 3) ? "" : "-N3");
			disturb(&r, &seed);
			if (!below(&seed, 8))
				end_running_jobs(&r, ends, &seed);
		}
		cloud.full_zones = NULL;
		cloud.fault = FAULT_NONE;
		for (uint32_t turn = 0; turn < 60; turn++) {
			pass(&r, 30);
			end_running_jobs(&r, ends, &seed);
		}
		for (uint32_t id = 1; id <= JOBS; id++)
			if (ends[id] != 1)
				fail_msg("seed %ju: job %u ended %u times",
					 (uintmax_t)first, id, ends[id]);
		EACH (const struct vm, vm, &cloud.vms)
			if (vm->state != VM_STOPPED || vm->name[0] != 'b')
				fail_msg("seed %ju: %s is left",
					 (uintmax_t)first, vm->name);
		assert_int_equal(count_leases(&r), cloud.vms.n);
		stop(&r);
	}
}

MAIN(CASE(machines_come_with_jobs_and_go_when_idle),
     CASE(a_token_admits_its_own_machine_once),
     CASE(no_capacity_tries_the_next_zone_and_then_another_set),
     CASE(a_compact_set_keeps_to_one_zone),
     CASE(an_srun_waits_on_while_its_job_is_put_back),
     CASE(a_set_that_refuses_is_asked_ever_less_often),
     CASE(throttled_orders_and_failed_deletions_are_given_again),
     CASE(an_evicted_nodes_job_is_requeued),
     CASE(a_cut_connection_is_no_eviction_until_slurmdtimeout),
     CASE(a_machine_that_never_joins_is_removed),
     CASE(a_deallocated_machine_is_started_again_or_replaced),
     CASE(a_listing_says_nothing_of_what_was_made_after_it),
     CASE(machines_that_no_node_needs_are_deleted),
     CASE(a_set_that_changes_its_subscription_clears_the_old_one),
     CASE(hours_and_cost_are_counted_by_set),
     CASE(whatever_happens_every_job_is_done_once_and_no_machine_runs_on))
