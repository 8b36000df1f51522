/* Giving providers the orders that leases are owed, and reading their answers.
 */
#include "core/cluster/members.h"
#include "core/cluster/scaler.h"
#include "core/model/errand.h"
#include "core/text/hostlist.h"

enum {
	ERRANDS_MOST = 8, /* of a fleet at once; the rest gather meanwhile */
	MACHINES_MOST = 1000, /* in one */
	ERRAND_LEAST_SECONDS = 30,
	RETRY_LEAST_SECONDS = 2,
	RETRY_DOUBLINGS = 7,
	/* Between listings: while a node is silent, while machines may exist,
	   and else. */
	LIST_SUSPECT_SECONDS = 3,
	LIST_ACTIVE_SECONDS = 60,
	LIST_QUIET_SECONDS = 900,
	/* An order that was cut off may still make a machine for this long. */
	ACTIVE_SECONDS = 3600,
};

struct open_errand {
	uint32_t id;
	struct fleet *fleet;
	enum provider_verb verb;
	int64_t began;
	struct vec leases; /* which last while they are `asked` */
};

/* PROVIDER_LIST stands for none. */
static const enum provider_verb owed[NLEASE_STATES] = {
	[LEASE_CREATING] = PROVIDER_CREATE,
	[LEASE_STOPPING] = PROVIDER_STOP,
	[LEASE_STARTING] = PROVIDER_START,
	[LEASE_DELETING] = PROVIDER_DELETE,
};

static void errand_free(struct open_errand *e)
{
	vec_free(&e->leases);
	free(e);
}

void errands_free(struct scaler *s)
{
	IDMAP_EACH (struct open_errand, e, &s->errands)
		errand_free(e);
	idmap_free(&s->errands);
}

static struct vm *describe(struct cluster *c, const struct lease *lease)
{
	const struct node *node = lease_node(c, lease);
	struct vm *vm = NEW(struct vm);
	struct buf key = { 0 };

	vm->name = xstrdup(lease->name);
	if (lease->state == LEASE_CREATING) {
		vm->token = c->host.make_token(c->host.arg, &key);
		member_invite(c, lease->name, key,
			      c->now + node->supply.times.rise);
	}
	return vm;
}

static void log_order(struct cluster *c, const struct provider_order *order)
{
	struct strs names = { 0 };
	char *list;

	EACH (const struct vm, vm, &order->machines)
		strs_add(&names, vm->name);
	list = hostlist_fold(&names);
	cluster_log(c, "asking %s to %s %s%s%s", order->set->provider,
		    provider_verbs[order->verb], list,
		    order->zone ? " in zone " : "", order->zone ?: "");
	free(list);
	strs_free(&names);
}

/* Takes over the list. */
static void send_errand(struct cluster *c, struct fleet *f,
			enum provider_verb verb, struct vec leases)
{
	struct open_errand *e = NEW(struct open_errand);
	struct errand errand = { ++c->scaler->last_errand,
				 { verb, .set = f->set },
				 MAX(f->set->join_seconds,
				     ERRAND_LEAST_SECONDS) };

	*e = (struct open_errand){ errand.id, f, verb, c->now, leases };
	idmap_put(&c->scaler->errands, e->id, e);
	EACH (struct lease, lease, &leases) {
		lease->asked = true;
		vec_add(&errand.order.machines, describe(c, lease));
		if (verb == PROVIDER_CREATE)
			errand.order.zone = lease->zone;
	}
	if (leases.n)
		log_order(c, &errand.order);
	cluster_send(c, PEER_PROVIDERS, MSG_PROVIDE, &errand);
	wire_free_all(vm_schema, &errand.order.machines);
}

static int by_order(const struct lease *a, const struct lease *b)
{
	return CMP(a->state, b->state)
		       ?: a->state == LEASE_CREATING
			  ? strcmp(a->zone ?: "", b->zone ?: "")
			  : 0;
}

static int by_order_and_name(const void *pa, const void *pb, void *arg UNUSED)
{
	const struct lease *a = pa, *b = pb;

	return by_order(a, b) ?: hostname_compare(a->name, b->name);
}

/* Returns when the next of those that have to wait is due, or zero. */
static int64_t find_owed(const struct cluster *c, const struct fleet *f,
			 struct vec *due)
{
	struct vec leases = { 0 };
	int64_t next = 0;

	map_values(&f->leases, &leases);
	EACH (struct lease, lease, &leases) {
		if (lease->asked || !owed[lease->state])
			continue;
		if (lease->not_before > c->now)
			next = sooner(next, lease->not_before);
		else
			vec_add(due, lease);
	}
	vec_free(&leases);
	vec_sort(due, by_order_and_name, NULL);
	return next;
}

static int64_t send_owed(struct cluster *c, struct fleet *f)
{
	struct vec due = { 0 };
	int64_t next = find_owed(c, f, &due);

	for (uint32_t i = 0; i < due.n && f->errands < ERRANDS_MOST;
	     f->errands++) {
		const struct lease *first = due.v[i];
		struct vec alike = { 0 };

		while (i < due.n && alike.n < MACHINES_MOST &&
		       !by_order(first, due.v[i]))
			vec_add(&alike, due.v[i++]);
		send_errand(c, f, owed[first->state], alike);
		f->active_at = c->now;
	}
	vec_free(&due);
	return next;
}

static void on_time(struct cluster *c, struct timer *timer)
{
	struct fleet *f = OWNER(timer, struct fleet, timer);

	f->due = true;
	if (f->barred_until && f->barred_until <= c->now)
		scaler_lift_bar(c, f);
}

void scaler_settle(struct cluster *c)
{
	EACH (struct fleet, f, &c->scaler->fleets) {
		int64_t next;

		if (!f->due)
			continue;
		f->due = false;
		next = sooner(send_owed(c, f), f->barred_until);
		if (!f->listing && f->list_at <= c->now) {
			send_errand(c, f, PROVIDER_LIST, (struct vec){ 0 });
			f->listing = true;
			f->listed_at = c->now;
			f->list_at =
				c->now +
				(map_count(&f->leases) ||
						 f->active_at + ACTIVE_SECONDS >
							 c->now
					 ? LIST_ACTIVE_SECONDS
					 : LIST_QUIET_SECONDS);
		}
		if (map_count(&f->leases))
			f->list_at =
				MIN(f->list_at, c->now + LIST_ACTIVE_SECONDS);
		f->timer.fire = on_time;
		timer_set(c, &f->timer,
			  f->listing ? next : sooner(next, f->list_at));
	}
}

void fleet_list_soon(struct cluster *c, struct fleet *f)
{
	f->list_at = MIN(f->list_at,
			 MAX(c->now, f->listed_at + LIST_SUSPECT_SECONDS));
	f->due = true;
}

static void retry_later(struct cluster *c, struct lease *lease,
			const struct vm *vm)
{
	uint32_t seconds = RETRY_LEAST_SECONDS
			   << MIN(lease->failures, RETRY_DOUBLINGS);

	lease->failures++;
	lease->not_before = c->now + seconds;
	cluster_log(c, "cannot %s %s, and will try again in %u seconds: %s",
		    provider_verbs[owed[lease->state]], lease->name, seconds,
		    vm->message ?: "no reason was given");
}

static bool succeeded(enum provider_verb verb, const struct vm *vm)
{
	return !vm->fault ||
	       (verb == PROVIDER_CREATE && vm->fault == FAULT_EXISTS &&
		vm->state != VM_GONE);
}

static void take_success(struct cluster *c, const struct open_errand *e,
			 struct lease *lease)
{
	if (e->verb == PROVIDER_DELETE) {
		lease_drop(c, lease);
	} else if (e->verb == PROVIDER_STOP) {
		lease_move(c, lease, LEASE_STOPPED);
	} else {
		lease_begin_paying(lease, e->began);
		lease_move(c, lease, LEASE_HELD);
	}
}

static void take_failure(struct cluster *c, const struct open_errand *e,
			 struct lease *lease, const struct vm *vm)
{
	if (vm->fault == FAULT_THROTTLED || e->verb == PROVIDER_DELETE) {
		retry_later(c, lease, vm);
	} else if (e->verb == PROVIDER_CREATE) {
		scaler_refused(c, lease, vm);
	} else {
		/* A new machine can go to another zone, and none costs nothing.
		 */
		cluster_log(c, "cannot %s %s, so it is deleted: %s",
			    provider_verbs[e->verb], lease->name,
			    vm->message ?: "no reason was given");
		lease_move(c, lease, LEASE_DELETING);
	}
}

static void take_answers(struct cluster *c, const struct open_errand *e,
			 const struct provider_result *result)
{
	const struct vm unanswered = { .fault = result->fault ?: FAULT_OTHER,
				       .message = result->message };
	bool all_well = true;

	for (uint32_t i = 0; i < e->leases.n; i++) {
		struct lease *lease = e->leases.v[i];
		const struct vm *vm = i < result->machines.n
					      ? result->machines.v[i]
					      : &unanswered;
		const struct node *node = lease_node(c, lease);

		lease->asked = false;
		lease->settled = c->scaler->last_errand;
		if (node)
			power_note(c, node);
		all_well &= succeeded(e->verb, vm);
		if (succeeded(e->verb, vm))
			take_success(c, e, lease);
		else
			take_failure(c, e, lease, vm);
	}
	if (all_well && e->verb == PROVIDER_CREATE)
		e->fleet->refusals = 0;
}

/* `vm` is NULL if the listing lacks it. */
static void compare(struct cluster *c, struct lease *lease, const struct vm *vm)
{
	const struct node *node = lease_node(c, lease);
	enum vm_state seen = vm ? vm->state : VM_GONE;
	bool silent = node && !node->responding;

	if (lease->state == LEASE_HELD && silent && seen >= VM_STOPPING)
		scaler_lost(c, lease, seen == VM_GONE);
	else if (lease->state == LEASE_HELD && silent &&
		 node->status.power == POWER_ON)
		fleet_list_soon(c, lease->fleet);
	else if (lease->state == LEASE_STOPPED && seen == VM_GONE)
		lease_drop(c, lease);
	else if (lease->state == LEASE_STOPPED && seen == VM_RUNNING)
		lease_move(c, lease, LEASE_STOPPING);
}

/* In any fleet, as a retired one may see the machines of its successor. */
static bool is_leased(const struct scaler *s, const struct fleet *seer,
		      const char *name)
{
	EACH (const struct fleet, f, &s->fleets)
		if ((f == seer || (seer->retired && !f->retired)) &&
		    map_get(&f->leases, STR_KEY(name)))
			return true;
	return false;
}

static void take_listing(struct cluster *c, const struct open_errand *e,
			 const struct provider_result *result)
{
	struct fleet *f = e->fleet;
	struct vec leases = { 0 };
	struct map listed = { 0 };

	map_values(&f->leases, &leases);
	EACH (struct vm, vm, &result->machines) {
		if (!vm->name || vm->state == VM_GONE)
			continue;
		map_put(&listed, STR_KEY(vm->name), vm);
		if (!is_leased(c->scaler, f, vm->name)) {
			cluster_log(
				c, "set %s has a machine %s that no node needs",
				f->set->name, vm->name);
			lease_new(c, f, vm->name, LEASE_DELETING);
		}
	}
	EACH (struct lease, lease, &leases)
		if (!lease->asked && lease->settled < e->id)
			compare(c, lease,
				map_get(&listed, STR_KEY(lease->name)));
	vec_free(&leases);
	map_free(&listed, NULL);
	if (f->retired && !map_count(&f->leases))
		fleet_drop(c, f);
}

void scaler_errand_ended(struct cluster *c, uint64_t id,
			 const struct provider_result *result)
{
	struct open_errand *e = idmap_get(&c->scaler->errands, id);

	if (!e)
		return;
	idmap_del(&c->scaler->errands, id);
	e->fleet->due = true;
	if (e->verb != PROVIDER_LIST) {
		e->fleet->errands--;
		take_answers(c, e, result);
	} else {
		e->fleet->listing = false;
		if (result->fault)
			cluster_log(c, "cannot list the machines of set %s: %s",
				    e->fleet->set->name,
				    result->message ?: "no reason was given");
		else
			take_listing(c, e, result);
	}
	errand_free(e);
}
