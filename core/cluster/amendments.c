/* What scontrol has changed of the nodes and partitions of slurm.conf.
 *
 * An amendment is stored as the Key=Value settings that make the change again.
 * It outlasts a restart, and lapses when the file has its say: when the line
 * that it amends is edited, or on `scontrol reconfigure`.
 */
#include "core/cluster/amendments.h"

#include "core/cluster/members.h"
#include "core/cluster/power.h"

#define KIND "amendment"

SCHEMA(amendment, AMENDMENT)

static char *key_of(bool of_node, const char *name)
{
	return xasprintf("%s %s", of_node ? "node" : "partition", name);
}

struct amendment *amendment_of(struct cluster *c, bool of_node,
			       const char *name, struct hash line)
{
	char *key = key_of(of_node, name);
	struct amendment *a = map_get(&c->amendments, STR_KEY(key));

	if (!a) {
		a = NEW(struct amendment);
		*a = (struct amendment){ of_node, xstrdup(name), line };
		map_put(&c->amendments, STR_KEY(key), a);
	}
	free(key);
	return a;
}

void amendment_set(struct amendment *a, const char *key, const char *value)
{
	/* To the end, since a later setting may override an earlier one. */
	env_unset(&a->settings, key);
	strs_give(&a->settings, xasprintf("%s=%s", key, value));
}

static void amendment_free(void *a)
{
	wire_free(amendment_schema, a);
}

void amendment_save(struct cluster *c, struct amendment *a)
{
	bool says_nothing = !a->settings.n && !a->created && !a->deleted;
	char *key = key_of(a->of_node, a->name);

	batch_put_entry(c->batch, KIND, key, amendment_schema,
			says_nothing ? NULL : a);
	if (says_nothing)
		amendment_free(map_del(&c->amendments, STR_KEY(key)));
	free(key);
}

/* Drops all but the settings of a comma list. */
static void lapse(struct amendment *a, const char *lasting)
{
	struct strs kept = { 0 };

	EACH (const char, setting, &a->settings) {
		char *key = xstrndup(setting, strcspn(setting, "="));

		if (list_has(lasting, key))
			strs_add(&kept, setting);
		free(key);
	}
	strs_free(&a->settings);
	a->settings = kept;
	a->created = a->deleted = false;
}

static struct hash line_in(const struct site *site, const struct amendment *a)
{
	const struct node *node = a->of_node ? site_node(site, a->name) : NULL;
	const struct partition *p =
		a->of_node ? NULL : site_partition(site, a->name);

	return node ? node->line : p ? p->line : (struct hash){ 0 };
}

static void give_way(struct amendment *a, const struct site *site)
{
	const char *flags = site->conf.reconfig_flags;

	a->line = line_in(site, a);
	if (!hash_is_set(&a->line) && !a->created)
		lapse(a, NULL);
	else if (a->of_node)
		lapse(a, "Comment,Extra");
	else if (list_has(flags, "KeepPartInfo"))
		a->created &= !hash_is_set(&a->line);
	else
		lapse(a, !a->created && list_has(flags, "KeepPartState")
				 ? "State"
				 : NULL);
}

static void amendments_give_way(struct cluster *c, const struct site *next)
{
	struct vec all = { 0 };

	map_values(&c->amendments, &all);
	EACH (struct amendment, a, &all) {
		if (a->of_node && member_defines(c, a->name))
			continue;
		give_way(a, next);
		amendment_save(c, a);
	}
	vec_free(&all);
}

int amendment_restore(struct cluster *c, const struct entry *entry,
		      struct err *err)
{
	struct amendment *a =
		wire_new(amendment_schema, entry->body.p, entry->body.len, err);
	struct hash line;
	bool stale;

	if (!a)
		return -1;
	map_put(&c->amendments, STR_KEY(entry->key), a);
	line = line_in(c->site, a);
	stale = memcmp(&line, &a->line, sizeof line) != 0;
	if (stale)
		give_way(a, c->site);
	if ((a->of_node ? node_amend_again : partition_amend_again)(c, a, err) <
	    0) {
		cluster_log(c, "dropped the changes to %s: %s", entry->key,
			    err->msg);
		lapse(a, NULL);
		stale = true;
	}
	if (stale)
		amendment_save(c, a);
	return 0;
}

void amendments_free(struct cluster *c)
{
	map_free(&c->amendments, amendment_free);
}

int settings_each(const struct strs *settings, setting_fn *each, void *arg,
		  struct err *err)
{
	int rc = 0;

	for (uint32_t i = 0; rc == 0 && i < settings->n; i++) {
		const char *setting = settings->v[i];
		size_t n = strcspn(setting, "=");
		char *key = xstrndup(setting, n);

		rc = each(arg, key, setting + n + (setting[n] == '='), err);
		free(key);
	}
	return rc;
}

void site_changed(struct cluster *c)
{
	struct err err;

	if (site_resolve(c->site, &err) < 0)
		cluster_log(c, "%s", err.msg);
	reservations_refresh(c);
	sched_reshape(&c->sched);
	power_refresh(c);
}

int cluster_prepare_site(struct cluster *c, const struct site *next,
			 struct err *err)
{
	EACH (const struct node, node, &c->site->nodes)
		if (node->jobs.n && !site_node(next, node->name) &&
		    !member_defines(c, node->name))
			return err_code(
				err, E_NODES_BUSY,
				"node %s is no longer in the file, but still has job %u; drain it first, or set it down",
				node->name,
				((const struct job *)node->jobs.v[0])->id);
	amendments_give_way(c, next);
	power_prepare_site(c, next);
	return 0;
}
