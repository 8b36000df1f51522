#include "core/model/topology.h"

#include "core/model/cloud_set.h"
#include "core/text/hostlist.h"

SCHEMA(net_switch, NET_SWITCH)

#define AT(member) offsetof(struct net_switch, member)

static const struct setting settings[] = {
	{ "SwitchName", &type_text, AT(name) },
	{ "Nodes", &type_hostlist, AT(nodes) },
	{ "Switches", &type_hostlist, AT(switches) },
	{ "LinkSpeed", &type_number, AT(link_speed), "1" },
	{ 0 },
};

static struct net_switch *switch_named(const struct site *site,
				       const char *name)
{
	EACH (struct net_switch, at, &site->switches)
		if (str_eq(at->name, name))
			return at;
	return NULL;
}

static struct net_switch *add_switch(struct site *site)
{
	struct net_switch *at = NEW(struct net_switch);

	at->index = site->switches.n;
	vec_add(&site->switches, at);
	settings_init(settings, at);
	return at;
}

static int read_line(const struct conf_line *line, void *arg, struct err *err)
{
	struct site *site = arg;
	struct net_switch *at = add_switch(site);

	for (uint32_t i = 0; i < line->keys.n; i++)
		if (setting_apply(settings, at, line->keys.v[i],
				  line->values.v[i], err) < 0)
			return -1;
	if (!at->name || !at->nodes == !at->switches)
		return err_set(
			err,
			"a switch needs a SwitchName, and either Nodes or Switches");
	if (switch_named(site, at->name) != at)
		return err_set(err, "switch %s is defined twice", at->name);
	return at->nodes ? site_select(site, at->nodes, &at->members, err) : 0;
}

/* A leaf for each of its placement groups, and above them one with its name. */
static void add_groups(struct site *site, const struct cloud_set *set)
{
	uint32_t size = cloud_set_size(set),
		 groups = DIV_UP((uint64_t)size, set->group_size);
	struct net_switch *at;

	for (uint32_t i = 0; i < groups; i++) {
		uint32_t before = i * set->group_size;

		at = add_switch(site);
		at->name = xasprintf("%s.group%u", set->name, i + 1);
		at->nodes =
			xasprintf("%s[%u-%u]", set->prefix, before + 1,
				  before + MIN(set->group_size, size - before));
	}
	at = add_switch(site);
	at->name = xstrdup(set->name);
	at->switches = xasprintf("%s.group[1-%u]", set->name, groups);
}

/* The top switch joins all, so that no job becomes impossible by this. */
static void add_compact_sets(struct site *site)
{
	struct buf names = { 0 };
	struct net_switch *at;

	EACH (const struct cloud_set, set, &site->cloud_sets) {
		if (set->placement == SET_COMPACT) {
			add_groups(site, set);
			buf_printf(&names, "%s,", set->name);
		}
	}
	if (!names.len)
		return;
	at = add_switch(site);
	at->name = xstrdup("all.others");
	at->takes_rest = true;
	buf_adds(&names, at->name);
	at = add_switch(site);
	at->name = xstrdup("all.nodes");
	at->switches = buf_take(&names);
}

int topology_read(struct site *site, const char *slurm_conf, conf_read_fn *read,
		  struct err *err)
{
	const char *plugin = site->conf.topology_plugin ?: "none";

	if (strcasestr(plugin, "tree") &&
	    conffile_read_beside(slurm_conf, "topology.conf", read, read_line,
				 site, err) < 0)
		return -1;
	if (!site->switches.n)
		add_compact_sets(site);
	if (!site->switches.n && !strcasestr(plugin, "none") &&
	    !strcasestr(plugin, "default") && !strcasestr(plugin, "flat"))
		strs_give(
			&site->warnings,
			xasprintf(
				"%s: TopologyPlugin=%s has no effect: only topology/tree does, with switches in topology.conf",
				slurm_conf, plugin));
	return 0;
}

/* A leaf may name nodes that have since been removed. */
static void resolve_leaf(const struct site *site, struct net_switch *leaf,
			 const struct strs *names)
{
	EACH (const char, name, names) {
		struct node *node = site_node(site, name);

		if (node) {
			bit_set(&leaf->members, node->index);
			node->leaf = node->leaf ?: leaf->index + 1;
		}
	}
}

/* The other leaves come before it. */
static void resolve_rest(const struct site *site, struct net_switch *leaf)
{
	EACH (struct node, node, &site->nodes) {
		if (!node->leaf) {
			bit_set(&leaf->members, node->index);
			node->leaf = leaf->index + 1;
		}
	}
	free(leaf->nodes);
	leaf->nodes = site_fold(site, &leaf->members);
}

static int resolve(const struct site *site, struct net_switch *at,
		   struct bitmap *done, int depth, struct err *err)
{
	struct strs names = { 0 };
	int rc;

	if (bit_test(done, at->index))
		return 0;
	if (depth > SWITCH_LEVELS_MAX)
		return err_set(
			err,
			"switch %s is in a loop, or more than %d levels down",
			at->name, SWITCH_LEVELS_MAX);
	bitmap_free(&at->members);
	rc = hostlist_expand(at->switches ?: at->nodes ?: "", &names, err);
	if (at->takes_rest)
		resolve_rest(site, at);
	else if (!at->switches)
		resolve_leaf(site, at, &names);
	for (uint32_t i = 0; rc == 0 && at->switches && i < names.n; i++) {
		struct net_switch *below = switch_named(site, names.v[i]);

		if (!below) {
			rc = err_set(
				err,
				"switch %s names a switch %s, which is not defined",
				at->name, names.v[i]);
		} else if ((rc = resolve(site, below, done, depth + 1, err)) ==
			   0) {
			bitmap_or(&at->members, &below->members);
			at->level = MAX(at->level, below->level + 1);
		}
	}
	strs_free(&names);
	if (at->switches) {
		free(at->nodes);
		at->nodes = site_fold(site, &at->members);
	}
	bit_set(done, at->index);
	return rc;
}

int topology_resolve(struct site *site, struct err *err)
{
	struct bitmap done = { 0 };
	int rc = 0;

	EACH (struct node, node, &site->nodes)
		node->leaf = 0;
	for (uint32_t i = 0; rc == 0 && i < site->switches.n; i++)
		rc = resolve(site, site->switches.v[i], &done, 0, err);
	bitmap_free(&done);
	return rc < 0 ? err_wrap(err, "topology.conf") : 0;
}

void topology_free(struct site *site)
{
	EACH (struct net_switch, at, &site->switches)
		bitmap_free(&at->members);
	wire_free_all(net_switch_schema, &site->switches);
}

void topology_vars(struct strs *vars, const struct site *site,
		   const struct node *node)
{
	struct strs above[SWITCH_LEVELS_MAX + 1] = { 0 };
	struct buf address = { 0 }, pattern = { 0 };

	EACH (const struct net_switch, at, &site->switches)
		if (bit_test(&at->members, node->index))
			strs_add(&above[MIN(at->level, SWITCH_LEVELS_MAX)],
				 at->name);
	for (size_t level = LEN(above); level--;) {
		if (above[level].n) {
			char *names = hostlist_fold(&above[level]);

			buf_printf(&address, "%s.", names);
			buf_adds(&pattern, "switch.");
			free(names);
		}
		strs_free(&above[level]);
	}
	strs_give(vars, xasprintf("SLURM_TOPOLOGY_ADDR=%s%s", buf_str(&address),
				  node->name));
	strs_give(vars, xasprintf("SLURM_TOPOLOGY_ADDR_PATTERN=%snode",
				  buf_str(&pattern)));
	buf_free(&address);
	buf_free(&pattern);
}
