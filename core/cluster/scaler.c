/* What a node's power asks of its machine, and what its machine's fate means
 * for the node and its jobs.
 */
#include "core/cluster/scaler.h"

enum {
	ZONE_FULL_SECONDS = 60,
	/* A set that refuses is left alone, twice as long each time. */
	BAR_LEAST_SECONDS = 15,
	BAR_DOUBLINGS = 5,
	NEVER_JOINED_SECONDS = 300, /* for which such a node is down */
};

static struct lease *lease_of(const struct node *node)
{
	return map_get(&node->supply.fleet->leases, STR_KEY(node->name));
}

bool scaler_wants_up(const struct node *node)
{
	return node->supply.fleet && node_is_usable(node) &&
	       cloud_set_is_static(node->supply.fleet->set, node->name);
}

/* The first, from that place on, that is not known to be full; else NULL. */
static const char *zone_with_room(const struct cluster *c,
				  const struct fleet *f, uint32_t from)
{
	for (uint32_t i = from; i < f->set->zones.n; i++)
		if (f->zone_full_until[i] <= c->now)
			return f->set->zones.v[i];
	return NULL;
}

static bool has_begun_job(const struct node *node)
{
	EACH (const struct job, j, &node->jobs)
		if (!job_is_booting(j))
			return true;
	return false;
}

/* Whether one of its machines cannot be given up for one in another zone. */
static bool is_anchored(const struct cluster *c, const struct fleet *f)
{
	EACH (const struct node, node, &c->site->nodes)
		if (node->supply.fleet == f && node->status.power == POWER_ON &&
		    (has_begun_job(node) ||
		     cloud_set_is_static(f->set, node->name)))
			return true;
	return false;
}

/* Its machines elsewhere are then deleted, and made again if they are needed.
 */
static void keep_to(struct cluster *c, struct fleet *f, const char *zone)
{
	if (f->set->placement != SET_COMPACT || f->zone == zone)
		return;
	f->zone = zone;
	EACH (const struct node, node, &c->site->nodes)
		if (node->supply.fleet == f)
			power_note(c, node);
}

/* Machines only move on to later zones, so after a crash the last is the one.
 */
void scaler_find_zone(struct cluster *c, struct fleet *f)
{
	struct vec leases = { 0 };

	map_values(&f->leases, &leases);
	EACH (const char, zone, &f->set->zones) {
		keep_to(c, f, f->zone ?: zone);
		EACH (const struct lease, lease, &leases)
			if (lease->state != LEASE_DELETING &&
			    str_eq(lease->zone, zone))
				keep_to(c, f, zone);
	}
	vec_free(&leases);
}

static bool is_astray(const struct lease *lease, const struct node *node)
{
	const char *zone = lease->fleet->zone;

	return zone && !str_eq(lease->zone, zone) && !has_begun_job(node);
}

static const char *zone_for_new(struct cluster *c, struct fleet *f)
{
	const char *zone;

	if (!f->set->zones.n || (f->zone && map_count(&f->leases)))
		return f->zone;
	zone = zone_with_room(c, f, 0) ?: f->set->zones.v[0];
	keep_to(c, f, zone);
	return zone;
}

static void provide(struct cluster *c, const struct node *node,
		    struct lease *lease)
{
	struct fleet *f = node->supply.fleet;

	if (!lease) {
		const char *zone = zone_for_new(c, f);

		lease = lease_new(c, f, node->name, LEASE_CREATING);
		str_set(&lease->zone, zone);
		lease_save(c, lease);
	} else if (lease->state == LEASE_STOPPED) {
		lease_move(c, lease, LEASE_STARTING);
	}
}

/* Jobs that have not begun go back to the queue, and the others have lost a
 * node. */
static void take_away(struct cluster *c, struct node *node, const char *why)
{
	cluster_log(c, "node %s: %s", node->name, why);
	power_fall(c, node);
	node_set_state(c, node, node->status.flags,
		       node->status.flags & (NODE_DOWN | NODE_DRAIN)
			       ? node->status.reason
			       : why,
		       c->host.owner);
	boot_put_back(c, node, why);
	node_fail_jobs(c, node);
}

static void keep(struct cluster *c, struct node *node, struct lease *lease)
{
	if (!lease || lease->state == LEASE_DELETING) {
		take_away(c, node,
			  lease && is_astray(lease, node)
				  ? "its set has moved to another zone"
				  : "its machine is no longer in its set");
	} else if (lease->state != LEASE_HELD) {
		/* It has joined, though the provider's answer was lost. */
		lease_begin_paying(lease, node->status.power_since);
		lease_move(c, lease, LEASE_HELD);
	} else if (node->status.flags & NODE_LOST) {
		lease_move(c, lease, LEASE_DELETING);
		take_away(c, node, "its machine stopped responding");
	} else if (!node->responding) {
		fleet_list_soon(c, lease->fleet);
	}
}

static void release(struct cluster *c, struct node *node, struct lease *lease)
{
	bool keeps_disk = node->supply.fleet->set->on_idle == IDLE_DEALLOCATE &&
			  map_get(&c->members, STR_KEY(node->name));

	if (lease && !keeps_disk)
		lease_move(c, lease, LEASE_DELETING);
	else if (lease && lease->state != LEASE_STOPPED &&
		 lease->state != LEASE_DELETING)
		lease_move(c, lease, LEASE_STOPPING);
	else if ((!lease || lease->state == LEASE_STOPPED) &&
		 node->status.power == POWER_FALLING)
		power_set(c, node, POWER_OFF);
}

void scaler_follow(struct cluster *c, struct node *node)
{
	struct lease *lease = lease_of(node);

	if (lease && lease->asked)
		return;
	if (lease && (lease->spoilt || is_astray(lease, node)))
		lease_move(c, lease, LEASE_DELETING);
	if (node->status.power == POWER_RISING)
		provide(c, node, lease);
	else if (node->status.power == POWER_ON)
		keep(c, node, lease);
	else
		release(c, node, lease);
}

static void spoil(struct cluster *c, struct lease *lease)
{
	lease->spoilt = true;
	lease_save(c, lease);
}

void scaler_never_joined(struct cluster *c, struct node *node)
{
	char *why = xasprintf("its machine did not join within %u seconds",
			      node->supply.times.rise);
	struct lease *lease = lease_of(node);

	if (lease)
		spoil(c, lease);
	take_away(c, node, why);
	if (!(node->status.flags & NODE_DOWN)) {
		node->status.resume_time = c->now + NEVER_JOINED_SECONDS;
		node_arm_resume(c, node);
		node_set_state(c, node, node->status.flags | NODE_DOWN, why,
			       c->host.owner);
	}
	free(why);
}

static void set_wakeable(struct cluster *c, const struct fleet *f)
{
	EACH (struct node, node, &c->site->nodes) {
		if (node->supply.fleet == f) {
			node->supply.wakeable = !f->barred_until;
			sched_node_changed(&c->sched, node);
			power_note(c, node);
		}
	}
}

/* Jobs then go to other sets, or wait for nodes that are up. */
static void bar(struct cluster *c, struct fleet *f)
{
	uint32_t seconds = BAR_LEAST_SECONDS << MIN(f->refusals, BAR_DOUBLINGS);

	if (f->barred_until)
		return;
	cluster_log(c, "set %s is asked for no more machines for %u seconds",
		    f->set->name, seconds);
	f->refusals++;
	f->barred_until = c->now + seconds;
	f->due = true;
	set_wakeable(c, f);
}

void scaler_lift_bar(struct cluster *c, struct fleet *f)
{
	f->barred_until = 0;
	memset(f->zone_full_until, 0,
	       f->set->zones.n * sizeof *f->zone_full_until);
	set_wakeable(c, f);
}

static bool try_next_zone(struct cluster *c, struct node *node,
			  struct lease *lease)
{
	struct fleet *f = lease->fleet;
	const char *next;
	uint32_t place = 0;

	while (place < f->set->zones.n &&
	       !str_eq(f->set->zones.v[place], lease->zone))
		place++;
	f->zone_full_until[place] = c->now + ZONE_FULL_SECONDS;
	/* Only onwards, or slow refusals would go round for ever. */
	next = zone_with_room(c, f, place + 1);
	if (f->zone && is_anchored(c, f))
		return false;
	/* A compact set that has tried the last zone starts over, later. */
	if (f->zone)
		keep_to(c, f, next ?: f->set->zones.v[0]);
	if (!next)
		return false;
	cluster_log(c, "node %s: no capacity in zone %s, so %s is tried",
		    node->name, lease->zone, next);
	str_set(&lease->zone, next);
	lease_save(c, lease);
	power_set(c, node, POWER_RISING);
	return true;
}

void scaler_refused(struct cluster *c, struct lease *lease, const struct vm *vm)
{
	struct node *node = lease_node(c, lease);
	struct fleet *f = lease->fleet;
	bool rising = node && node->status.power == POWER_RISING;
	char *why;

	if (node && node->status.power == POWER_ON)
		return; /* it has joined, so it was made after all */
	if (rising && vm->fault == FAULT_CAPACITY && vm->state == VM_GONE &&
	    try_next_zone(c, node, lease))
		return;
	if (vm->state == VM_GONE)
		lease_drop(c, lease);
	else
		spoil(c, lease);
	why = xasprintf("%s made no machine: %s", f->set->provider,
			vm->message ?: "it gave no reason");
	if (rising) {
		bar(c, f);
		take_away(c, node, why);
	} else {
		cluster_log(c, "set %s: %s", f->set->name, why);
	}
	free(why);
}

void scaler_lost(struct cluster *c, struct lease *lease, bool gone)
{
	struct node *node = lease_node(c, lease);
	struct fleet *f = lease->fleet;

	if (gone)
		lease_drop(c, lease);
	if (!node || (node->status.power != POWER_ON &&
		      node->status.power != POWER_RISING))
		return;
	if (node->status.power == POWER_RISING)
		bar(c, f);
	take_away(
		c, node,
		f->set->spot
			? "its spot machine was evicted"
			: "its machine was stopped or deleted by someone else");
}
