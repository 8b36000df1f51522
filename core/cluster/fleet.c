/* The ledger of the machines that providers have made for us, and of their
 * cost. */
#include "core/cluster/members.h"
#include "core/cluster/scaler.h"

/* Entries come back by kind, so a fleet's does before those of its leases. */
#define FLEET_KIND "fleet"
#define LEASE_KIND "lease"

SCHEMA(lease, LEASE)

/* Takes over the set. */
static struct fleet *fleet_new(struct scaler *s, struct cloud_set *set)
{
	const char *subscription = env_get(&set->options, "subscription");
	struct fleet *f = NEW(struct fleet);

	f->key = xasprintf("%s %s %s%s%s", set->name, set->provider,
			   subscription ?: "", subscription ? "/" : "",
			   set->project ?: "");
	f->set = set;
	f->zone_full_until =
		xcalloc(set->zones.n + 1, sizeof *f->zone_full_until);
	vec_add(&s->fleets, f);
	return f;
}

static void lease_free(void *lease)
{
	wire_free(lease_schema, lease);
}

static void fleet_free(struct fleet *f)
{
	map_free(&f->leases, lease_free);
	wire_free(cloud_set_schema, f->set);
	free(f->zone_full_until);
	free(f->key);
	free(f);
}

struct scaler *scaler_new(const struct site *site)
{
	struct scaler *s = NEW(struct scaler);

	EACH (const struct cloud_set, set, &site->cloud_sets)
		fleet_new(s, wire_dup(cloud_set_schema, set));
	return s;
}

void scaler_free(struct scaler *s)
{
	errands_free(s);
	EACH (struct fleet, f, &s->fleets)
		fleet_free(f);
	vec_free(&s->fleets);
	free(s);
}

static struct fleet *fleet_by_key(const struct scaler *s, const char *key)
{
	EACH (struct fleet, f, &s->fleets)
		if (str_eq(f->key, key))
			return f;
	return NULL;
}

struct fleet *fleet_of_node(const struct cluster *c, const struct node *node)
{
	const struct cloud_set *set = site_cloud_set(c->site, node->name);

	EACH (struct fleet, f, &c->scaler->fleets)
		if (set && !f->retired && str_eq(f->set->name, set->name))
			return f;
	return NULL;
}

/* So that its machines can be deleted when its line is gone. */
static void fleet_save(struct cluster *c, struct fleet *f)
{
	batch_put_entry(c->batch, FLEET_KIND, f->key, cloud_set_schema, f->set);
	f->stored = true;
}

void fleet_drop(struct cluster *c, struct fleet *f)
{
	batch_put_entry(c->batch, FLEET_KIND, f->key, NULL, NULL);
	timer_set(c, &f->timer, 0);
	vec_remove(&c->scaler->fleets, f);
	fleet_free(f);
}

int fleet_restore(struct cluster *c, const struct entry *entry, struct err *err)
{
	struct fleet *f = fleet_by_key(c->scaler, entry->key);
	struct cloud_set *set;

	if (!f) {
		set = wire_new(cloud_set_schema, entry->body.p, entry->body.len,
			       err);
		if (!set)
			return -1;
		f = fleet_new(c->scaler, set);
		f->retired = true;
	}
	f->stored = true;
	return 0;
}

int lease_restore(struct cluster *c, const struct entry *entry, struct err *err)
{
	struct lease *lease =
		wire_new(lease_schema, entry->body.p, entry->body.len, err);

	if (!lease)
		return -1;
	lease->fleet = fleet_by_key(c->scaler, lease->fleet_key);
	if (!lease->fleet || !lease->name || lease->state >= NLEASE_STATES) {
		lease_free(lease);
		return err_set(err, "it is damaged, or has no node set");
	}
	map_put(&lease->fleet->leases, STR_KEY(lease->name), lease);
	return 0;
}

void scaler_resume(struct cluster *c)
{
	EACH (struct fleet, f, &c->scaler->fleets) {
		struct vec leases = { 0 };

		if (f->stored)
			fleet_save(c, f);
		map_values(&f->leases, &leases);
		EACH (struct lease, lease, &leases)
			if (!lease_node(c, lease))
				lease_move(c, lease, LEASE_DELETING);
		vec_free(&leases);
		scaler_find_zone(c, f);
		f->active_at = f->list_at = c->now;
		f->due = true;
	}
}

struct node *lease_node(const struct cluster *c, const struct lease *lease)
{
	struct node *node = site_node(c->site, lease->name);

	return node && node->supply.fleet == lease->fleet ? node : NULL;
}

static void put_lease(struct cluster *c, const struct lease *lease, bool kept)
{
	char *key = xasprintf("%s %s", lease->fleet_key, lease->name);
	const struct node *node = lease_node(c, lease);

	batch_put_entry(c->batch, LEASE_KIND, key, lease_schema,
			kept ? lease : NULL);
	free(key);
	lease->fleet->due = true;
	if (node)
		power_note(c, node);
}

void lease_save(struct cluster *c, struct lease *lease)
{
	put_lease(c, lease, true);
}

struct lease *lease_new(struct cluster *c, struct fleet *f, const char *name,
			enum lease_state state)
{
	struct lease *lease = NEW(struct lease);

	if (!f->stored)
		fleet_save(c, f);
	*lease = (struct lease){ xstrdup(name), xstrdup(f->key), .state = state,
				 .fleet = f };
	map_put(&f->leases, STR_KEY(name), lease);
	lease_save(c, lease);
	return lease;
}

void lease_begin_paying(struct lease *lease, int64_t since)
{
	if (lease->paid_since)
		return;
	lease->paid_since = since;
	lease->price = lease->fleet->set->cost;
	lease->cpus = lease->fleet->set->hw.cpus;
}

static struct stint *stint_so_far(const struct cluster *c,
				  const struct lease *lease)
{
	struct sum price = { SUM_OF_PRICE, lease->price };

	return wire_dup(
		stint_schema,
		&(struct stint){
			TOTAL_MACHINES, lease->fleet->set->name,
			.from = lease->paid_since, .to = c->now,
			.held = { .jobs = 1,
				  .cpus = lease->cpus,
				  .nodes = 1,
				  .others = { (void *[]){ &price }, 1 } } });
}

static void stop_paying(struct cluster *c, struct lease *lease)
{
	if (lease->paid_since && lease->paid_since < c->now)
		vec_add(&c->batch->stints, stint_so_far(c, lease));
	lease->paid_since = 0;
}

/* The machine of a retired set may share its name with one that is in use. */
static void shut_out(struct cluster *c, const struct lease *lease)
{
	if (lease_node(c, lease) || !site_node(c->site, lease->name))
		member_forget(c, lease->name);
}

void lease_move(struct cluster *c, struct lease *lease, enum lease_state to)
{
	if (lease->state == to)
		return;
	lease->state = to;
	lease->failures = 0;
	lease->not_before = 0;
	if (to == LEASE_STOPPED)
		stop_paying(c, lease);
	if (to == LEASE_DELETING)
		shut_out(c, lease);
	lease_save(c, lease);
}

void lease_drop(struct cluster *c, struct lease *lease)
{
	stop_paying(c, lease);
	shut_out(c, lease);
	put_lease(c, lease, false);
	lease_free(map_del(&lease->fleet->leases, STR_KEY(lease->name)));
}

void scaler_add_open_stints(const struct cluster *c,
			    const struct totals_query *query,
			    struct rollup *rollup)
{
	struct vec leases = { 0 };

	EACH (const struct fleet, f, &c->scaler->fleets)
		map_values(&f->leases, &leases);
	EACH (const struct lease, lease, &leases) {
		struct stint *stint =
			lease->paid_since ? stint_so_far(c, lease) : NULL;

		if (stint)
			rollup_add_stint(rollup, query, stint);
		wire_free(stint_schema, stint);
	}
	vec_free(&leases);
}
