#include "core/model/outline.h"

#include "core/model/cloud_set.h"
#include "core/model/pools.h"
#include "core/model/topology.h"
#include "core/text/hostlist.h"
#include "core/text/words.h"

SCHEMA(outline_item, OUTLINE_ITEM)
SCHEMA(outline, OUTLINE)

/* Puts things together that have the same settings. */
struct grouping {
	struct outline *out;
	struct map items; /* by kind and settings */
};

/* Takes over the settings. */
static void group(struct grouping *g, const char *kind, const char *name,
		  struct strs *settings)
{
	char *all = strs_join(settings, "\n"),
	     *key = xasprintf("%s\n%s", kind, all);
	struct outline_item *item = map_get(&g->items, STR_KEY(key));

	if (!item) {
		item = NEW(struct outline_item);
		item->kind = xstrdup(kind);
		strs_extend(&item->settings, settings->v);
		vec_add(&g->out->items, item);
		map_put(&g->items, STR_KEY(key), item);
	}
	strs_add(&item->names, name);
	strs_free(settings);
	free(all);
	free(key);
}

static bool is_alias(const struct setting *table, const struct setting *row)
{
	for (; table < row; table++)
		if (table->type && table->offset == row->offset)
			return true;
	return false;
}

/* Adds the keys in which the record differs from the other. */
static void describe(const struct setting *table, const void *record,
		     const void *other, struct strs *out)
{
	struct buf value = { 0 }, usual = { 0 };

	for (const struct setting *s = table; s->name; s++) {
		if (!s->type || !s->type->print || is_alias(table, s))
			continue;
		buf_cut(&value, 0);
		buf_cut(&usual, 0);
		s->type->print(s->type, (const char *)record + s->offset,
			       &value);
		s->type->print(s->type, (const char *)other + s->offset,
			       &usual);
		if (!str_eq(buf_str(&value), buf_str(&usual)))
			strs_give(out,
				  xasprintf("%s=%s", s->name, buf_str(&value)));
	}
	buf_free(&value);
	buf_free(&usual);
}

static void add_settings(struct grouping *g, const struct conf *conf)
{
	struct strs settings = { 0 };

	EACH (const char, given, &conf->given) {
		char *key = xstrndup(given, strcspn(given, "="));
		const struct setting *row = setting_find(conf_settings, key);
		const char *name = row ? row->name : key,
			   *earlier = env_get(&settings, name);

		env_set(&settings, name, "%s%s%s", earlier ?: "",
			earlier ? "; " : "", given + strlen(key) + 1);
		free(key);
	}
	group(g, "settings", "", &settings);
}

static void describe_node(const struct site *site, const struct node *node,
			  struct node *plain, struct strs *out)
{
	static const struct {
		uint32_t flag;
		const char *name;
	} states[] = { { NODE_DOWN, "DOWN" },
		       { NODE_DRAIN, "DRAIN" },
		       { NODE_CLOUD, "CLOUD" },
		       { NODE_FUTURE, "FUTURE" } };
	struct buf devices = { 0 };

	plain->hostname = node->name;
	plain->addr = node->hostname;
	describe(node_settings, node, plain, out);
	for (size_t i = 0; i < LEN(states); i++)
		if (node->status.flags & states[i].flag)
			env_set(out, "State", "%s", states[i].name);
	EACH (const struct device, device, &node->devices)
		wire_put(&devices, device_schema, device);
	if (devices.len) {
		struct hash sum = hash_bytes(devices.p, devices.len);

		env_set(out, "gres.conf", "version %02x%02x%02x", sum.b[0],
			sum.b[1], sum.b[2]);
	}
	if (node->leaf)
		env_set(out, "Switch", "%s",
			((const struct net_switch *)
				 site->switches.v[node->leaf - 1])
				->name);
	buf_free(&devices);
}

static void add_nodes(struct grouping *g, const struct site *site)
{
	struct node plain = { .hw = { .boards = 1, .cores = 1, .threads = 1 } };

	settings_init(node_settings, &plain);
	EACH (const struct node, node, &site->nodes) {
		struct strs settings = { 0 };

		if (site_cloud_set(site, node->name))
			continue;
		describe_node(site, node, &plain, &settings);
		group(g, "node", node->name, &settings);
	}
}

static void add_sets(struct grouping *g, const struct site *site)
{
	struct cloud_set plain = { 0 };

	settings_init(cloud_set_settings, &plain);
	EACH (const struct cloud_set, set, &site->cloud_sets) {
		struct strs settings = { 0 };

		env_set(&settings, "Nodes", "%s", set->nodes);
		describe(cloud_set_settings, set, &plain, &settings);
		group(g, "node set", set->name, &settings);
	}
}

static void add_partitions(struct grouping *g, const struct site *site)
{
	struct partition plain = { 0 };

	settings_init(partition_settings, &plain);
	EACH (const struct partition, partition, &site->partitions) {
		struct strs settings = { 0 };

		describe(partition_settings, partition, &plain, &settings);
		env_set(&settings, "Nodes", "%s", partition->node_list);
		group(g, "partition", partition->name, &settings);
	}
}

void outline_make(const struct site *site, struct outline *out)
{
	struct grouping g = { out };

	add_settings(&g, &site->conf);
	add_sets(&g, site);
	add_nodes(&g, site);
	add_partitions(&g, site);
	map_free(&g.items, NULL);
}

static char *key_of(const struct outline_item *item, const char *name)
{
	return xasprintf("%s\n%s", item->kind, name);
}

static void index_items(const struct outline *outline, struct map *index)
{
	EACH (struct outline_item, item, &outline->items) {
		EACH (const char, name, &item->names) {
			char *key = key_of(item, name);

			map_put(index, STR_KEY(key), item);
			free(key);
		}
	}
}

static void list_changes(const struct strs *before, const struct strs *after,
			 struct strs *out)
{
	const struct strs *both[] = { after, before };

	for (size_t i = 0; i < LEN(both); i++) {
		EACH (const char, setting, both[i]) {
			char *key = xstrndup(setting, strcspn(setting, "="));
			const char *was = env_get(before, key),
				   *is = env_get(after, key);

			if (both[i] == after ? !str_eq(was, is) : !is)
				strs_give(out, xasprintf("%s: %s -> %s", key,
							 was ?: "(default)",
							 is ?: "(default)"));
			free(key);
		}
	}
}

/* Groups what one side has and the other lacks, under that sign; for "+" also
 * what both have, and differs. */
static void compare_side(struct grouping *g, const struct outline *side,
			 const struct outline *other, char sign)
{
	struct map index = { 0 };

	index_items(other, &index);
	EACH (const struct outline_item, item, &side->items) {
		EACH (const char, name, &item->names) {
			char *key = key_of(item, name), *kind;
			const struct outline_item *match =
				map_get(&index, STR_KEY(key));
			struct strs lines = { 0 };

			if (sign == '+' && match)
				list_changes(&match->settings, &item->settings,
					     &lines);
			else if (sign == '+')
				strs_extend(&lines, item->settings.v);
			kind = xasprintf("%c %s", match ? '~' : sign,
					 item->kind);
			if (!match || lines.n)
				group(g, kind, name, &lines);
			free(kind);
			free(key);
		}
	}
	map_free(&index, NULL);
}

void outline_compare(const struct outline *before, const struct outline *after,
		     struct buf *out)
{
	struct outline changes = { 0 };
	struct grouping g = { &changes };

	compare_side(&g, after, before, '+');
	compare_side(&g, before, after, '-');
	EACH (const struct outline_item, item, &changes.items) {
		char *names = hostlist_fold(&item->names);

		buf_printf(out, "%s%s", item->kind, *names ? " " : "");
		print_safe(out, names);
		EACH (const char, line, &item->settings) {
			buf_adds(out, "\n    ");
			print_safe(out, line);
		}
		buf_addc(out, '\n');
		free(names);
	}
	map_free(&g.items, NULL);
	wire_clear(outline_schema, &changes);
}
