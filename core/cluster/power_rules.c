/* Which times hold for each node, which nodes are spared, and changing that
 * with scontrol. Such a change outlasts a restart. Unless ReconfigFlags keeps
 * it, it lapses on `scontrol reconfigure`, or when slurm.conf's own value is
 * edited.
 */
#include "core/cluster/amendments.h"
#include "core/cluster/scaler.h"
#include "core/model/node_state.h"
#include "core/text/hostlist.h"
#include "core/text/quantity.h"

SCHEMA(power_record, POWER_RECORD)

#define AT(member) offsetof(struct power_conf, member)

static const struct setting changeable[] = {
	{ "SuspendExcNodes", &type_text, AT(spared_nodes) },
	{ "SuspendExcParts", &type_text, AT(spared_partitions) },
	{ "SuspendExcStates", &type_text, AT(spared_states) },
	{ 0 },
};

/* A struct spare, with its nodes found. */
struct spared {
	struct bitmap nodes;
	uint32_t count;
};

void power_rules_free(struct power *p)
{
	EACH (struct spared, spared, &p->spares) {
		bitmap_free(&spared->nodes);
		free(spared);
	}
	vec_free(&p->spares);
	u32s_free(&p->spared_states);
}

static struct bitmap *spare_some(struct power *p, uint32_t count)
{
	struct spared *spared = NEW(struct spared);

	spared->count = count;
	vec_add(&p->spares, spared);
	return &spared->nodes;
}

/* A name that nothing has yet may be that of a dynamic node. */
static void find_spares(struct cluster *c)
{
	const struct power_conf *conf = &c->site->conf.power;
	struct vec spares = { 0 };
	struct err err;

	power_rules_free(c->power);
	spares_parse(conf->spared_nodes, &spares, &err);
	EACH (const struct spare, spare, &spares) {
		struct bitmap *nodes = spare_some(c->power, spare->count);

		EACH (const char, name, &spare->names)
			site_select(c->site, name, nodes, &err);
	}
	wire_free_all(spare_schema, &spares);
	EACH (const struct partition, p, &c->site->partitions)
		if (list_has(conf->spared_partitions, p->name))
			bitmap_assign(spare_some(c->power, 0), &p->members);
	if (conf->spared_states)
		node_states_parse(conf->spared_states, &c->power->spared_states,
				  &err);
}

static bool is_ready(const struct node *node)
{
	return node_power(node) == POWER_ON && !node->jobs.n &&
	       !(node->status.flags &
		 (NODE_DOWN | NODE_DRAIN | NODE_FUTURE | NODE_WANTS_DOWN));
}

static bool is_among_last(const struct site *site, const struct spared *spared,
			  const struct node *node)
{
	uint32_t ready = 0;

	BIT_EACH (i, &spared->nodes)
		if ((ready += is_ready(site->nodes.v[i])) > spared->count)
			return false;
	return is_ready(node);
}

bool power_spares(const struct cluster *c, const struct node *node)
{
	const struct power *p = c->power;

	EACH (const struct spared, spared, &p->spares)
		if (bit_test(&spared->nodes, node->index) &&
		    (!spared->count || is_among_last(c->site, spared, node)))
			return true;
	return p->spared_states.n &&
	       node_state_matches(node_state(node), &p->spared_states);
}

static uint32_t own_or(uint32_t own, uint32_t otherwise)
{
	return !own ? otherwise : own - (own != INFINITE);
}

/* Each is the longest that a partition of the node sets, or else the usual. */
static struct power_times times_of(const struct site *site,
				   const struct node *node,
				   struct power_times usual)
{
	struct power_times own = { 0 };

	EACH (const struct partition, p, &site->partitions)
		if (bit_test(&p->members, node->index))
			own = (struct power_times){
				MAX(own.idle, p->power.idle),
				MAX(own.rise, p->power.rise),
				MAX(own.fall, p->power.fall)
			};
	return (struct power_times){ own_or(own.idle, usual.idle),
				     own_or(own.rise, usual.rise),
				     own_or(own.fall, usual.fall) };
}

static struct power_times times_in_set(const struct site *site,
				       const struct node *node,
				       const struct cloud_set *set)
{
	struct power_times times = times_of(
		site, node,
		(struct power_times){ set->idle_seconds, set->join_seconds });

	if (cloud_set_is_static(set, node->name))
		times.idle = INFINITE;
	return times;
}

static void refresh_node(struct cluster *c, struct node *node)
{
	const struct power_conf *conf = &c->site->conf.power;
	struct node_supply *supply = &node->supply;

	supply->fleet = fleet_of_node(c, node);
	supply->managed = supply->fleet || power_has_programs(conf);
	supply->wakeable = supply->managed &&
			   !(supply->fleet && supply->fleet->barred_until);
	if (supply->fleet && !node->status.power)
		node->status.power = POWER_OFF;
	if (!supply->managed) {
		node->status.power = POWER_UNSET;
		node->status.flags &= ~(NODE_WANTS_UP | NODE_WANTS_DOWN);
	} else {
		supply->times = supply->fleet
					? times_in_set(c->site, node,
						       supply->fleet->set)
					: times_of(c->site, node, conf->times);
		sched_node_changed(&c->sched, node);
	}
	power_note(c, node);
}

void power_refresh(struct cluster *c)
{
	find_spares(c);
	EACH (struct node, node, &c->site->nodes)
		refresh_node(c, node);
}

void power_save_record(struct cluster *c)
{
	batch_put_entry(c->batch, "power", "", power_record_schema,
			&c->power->record);
}

static const char *value_in(const struct power_conf *conf,
			    const struct setting *row)
{
	return *(char *const *)((const char *)conf + row->offset) ?: "";
}

static void put_in_force(struct cluster *c, const char *key, const char *value)
{
	struct conf *conf = &c->site->conf;
	struct err err;

	env_unset(&conf->given, key);
	conf_set(conf, key, value, &err);
}

static bool keeps_changes(const struct site *site)
{
	return list_has(site->conf.reconfig_flags, "KeepPowerSaveSettings");
}

int power_restore(struct cluster *c, const struct entry *entry, struct err *err)
{
	struct power_record *record = &c->power->record;

	if (wire_get(power_record_schema, record, entry->body.p,
		     entry->body.len, err) < 0)
		return -1;
	for (const struct setting *row = changeable; row->name; row++) {
		const char *value = env_get(&record->changed, row->name);

		if (!value)
			continue;
		if (keeps_changes(c->site) ||
		    str_eq(env_get(&record->replaced, row->name),
			   value_in(&c->site->conf.power, row))) {
			put_in_force(c, row->name, value);
		} else {
			env_unset(&record->changed, row->name);
			power_save_record(c);
		}
	}
	return 0;
}

void power_prepare_site(struct cluster *c, const struct site *next)
{
	if (c->power->record.changed.n && !keeps_changes(next)) {
		strs_free(&c->power->record.changed);
		power_save_record(c);
	}
}

/* The list that Key+=Value or Key-=Value leaves; NULL on failure. */
static char *edited(const char *before, char sign, const char *value,
		    struct err *err)
{
	struct strs items = { 0 }, named = { 0 }, kept = { 0 };
	struct map dropped = { 0 };
	char *list = NULL;

	if (strchr(before, ':') || strchr(value, ':')) {
		err_set(err,
			"a list with counts is given whole after =, and not edited with %c=",
			sign);
	} else if (hostlist_expand(before, &items, err) == 0 &&
		   hostlist_expand(value, &named, err) == 0) {
		EACH (char, name, &named)
			map_put(&dropped, STR_KEY(name), name);
		EACH (const char, item, &items)
			if (!map_get(&dropped, STR_KEY(item)))
				strs_add(&kept, item);
		if (sign == '+')
			strs_extend(&kept, named.v);
		hostlist_sort(&kept);
		list = strs_join(&kept, ",");
	}
	map_free(&dropped, NULL);
	strs_free(&items);
	strs_free(&named);
	strs_free(&kept);
	return list;
}

static void fold(char **list)
{
	struct strs names = { 0 };

	strs_split(&names, *list, ",");
	free(*list);
	*list = hostlist_fold(&names);
	strs_free(&names);
}

static int check_nodes(const struct site *site, const char *value,
		       struct err *err)
{
	struct vec spares = { 0 };
	struct bitmap nodes = { 0 };
	int rc = spares_parse(value, &spares, err);

	EACH (const struct spare, spare, &spares)
		EACH (const char, name, &spare->names)
			if (rc == 0)
				rc = site_select(site, name, &nodes, err);
	wire_free_all(spare_schema, &spares);
	bitmap_free(&nodes);
	return rc;
}

static int check_partitions(const struct site *site, const char *value,
			    struct err *err)
{
	struct strs names = { 0 };
	int rc = 0;

	strs_split(&names, value, ",");
	EACH (const char, name, &names)
		if (!site_partition(site, name))
			rc = err_code(err, E_INVALID_PARTITION_NAME,
				      "there is no partition %s", name);
	strs_free(&names);
	return rc;
}

static int check_states(const struct site *site UNUSED, const char *value,
			struct err *err)
{
	struct u32s masks = { 0 };
	int rc = *value ? node_states_parse(value, &masks, err) : 0;

	u32s_free(&masks);
	return rc;
}

struct trial {
	const struct site *site;
	struct strs settings; /* whole values */
};

static int try_setting(void *arg, const char *typed, const char *value,
		       struct err *err)
{
	static int (*const checks[])(
		const struct site *, const char *,
		struct err *) = { check_nodes, check_partitions, check_states };
	struct trial *t = arg;
	size_t n = strcspn(typed, "+-");
	char *key = xstrndup(typed, n), sign = typed[n], *whole;
	const struct setting *row = setting_find(changeable, key);

	free(key);
	if (!row)
		return err_set(
			err,
			"%s is not SuspendExcNodes, SuspendExcParts or SuspendExcStates",
			typed);
	if (sign != '-' && checks[row - changeable](t->site, value, err) < 0)
		return -1;
	whole = sign ? edited(env_get(&t->settings, row->name)
				      ?: value_in(&t->site->conf.power, row),
			      sign, value, err)
		     : xstrdup(value);
	if (!whole)
		return -1;
	if (sign && row->offset == AT(spared_nodes))
		fold(&whole);
	env_set(&t->settings, row->name, "%s", whole);
	free(whole);
	return 0;
}

static int change(void *arg, const char *key, const char *value,
		  struct err *err UNUSED)
{
	struct cluster *c = arg;
	struct power_record *record = &c->power->record;

	if (!env_get(&record->changed, key))
		env_set(&record->replaced, key, "%s",
			value_in(&c->site->conf.power,
				 setting_find(changeable, key)));
	env_set(&record->changed, key, "%s", value);
	put_in_force(c, key, value);
	cluster_log(c, "%s is now \"%s\"", key, value);
	return 0;
}

int on_change_power(struct cluster *c, struct call *call, struct err *err)
{
	const struct site_change *request = call->body;
	struct trial t = { c->site };
	int rc = settings_each(&request->settings, try_setting, &t, err);

	if (rc == 0) {
		settings_each(&t.settings, change, c, err);
		power_save_record(c);
		power_refresh(c);
		cluster_reply(c, call->who->peer, call->type, NULL);
	}
	strs_free(&t.settings);
	return rc;
}
