/* Reading slurm.conf into a site. */
#include "core/model/cloud_set.h"
#include "core/model/gres_conf.h"
#include "core/model/license.h"
#include "core/model/site.h"
#include "core/model/topology.h"
#include "core/text/hostlist.h"
#include "core/text/quantity.h"

struct reading {
	struct site *site;
	/* What NodeName=DEFAULT and PartitionName=DEFAULT have said so far. */
	struct node *node;
	struct partition *partition;
	/* Lines that name nodes, which may be defined further down. */
	struct vec later;
	bool has_settings;
};

struct later {
	char *where, *nodes;
	struct node *down; /* the state of a DownNodes line */
};

static void warn(struct reading *r, const struct conf_line *line,
		 const char *key)
{
	strs_give(&r->site->warnings,
		  xasprintf("%s:%u: %s is not honoured, and has no effect",
			    line->path, line->number, key));
}

static struct later *
check_later(struct reading *r, const struct conf_line *line, const char *nodes)
{
	struct later *later = NEW(struct later);

	later->where = xasprintf("%s:%u", line->path, line->number);
	later->nodes = xstrdup(nodes);
	vec_add(&r->later, later);
	return later;
}

/* Applies all but the line's first key, and but `skipped`. */
static int apply(struct reading *r, const struct conf_line *line,
		 const struct setting *table, void *record, const char *skipped,
		 struct err *err)
{
	for (uint32_t i = 1; i < line->keys.n; i++) {
		const char *key = line->keys.v[i];
		int rc = str_ieq(key, skipped)
				 ? 0
				 : setting_apply(table, record, key,
						 line->values.v[i], err);

		if (rc < 0)
			return -1;
		if (rc > 0)
			warn(r, line, key);
	}
	return 0;
}

static const char *value_of(const struct conf_line *line, const char *key)
{
	for (uint32_t i = line->keys.n; i--;)
		if (str_ieq(line->keys.v[i], key))
			return line->values.v[i];
	return NULL;
}

/* The values of a key that gives each node of the line its own, or all one. */
static int per_node(const char *key, const char *text, uint32_t nodes,
		    struct strs *values, struct err *err)
{
	char *list =
		text && strchr(text, '-') && !text[strspn(text, "0123456789-,")]
			? xasprintf("[%s]", text)
			: xstrdup(text ?: "");
	int rc = hostlist_expand(list, values, err);

	free(list);
	if (rc == 0 && values->n > 1 && values->n < nodes)
		return err_set(err, "%s has %u values for %u nodes", key,
			       values->n, nodes);
	return rc;
}

static const char *nth(const struct strs *values, uint32_t i,
		       const char *otherwise)
{
	return values->n ? values->v[values->n > 1 ? i : 0] : otherwise;
}

static struct hash hash_line(const struct conf_line *line)
{
	struct buf text = { 0 };
	struct hash hash;

	for (uint32_t i = 0; i < line->keys.n; i++)
		buf_printf(&text, "%s=%s\n", line->keys.v[i],
			   line->values.v[i]);
	hash = hash_bytes(text.p, text.len);
	buf_free(&text);
	return hash;
}

static int add_nodes(struct site *site, const struct conf_line *line,
		     const struct node *like, struct err *err)
{
	struct strs names = { 0 }, hosts = { 0 }, addrs = { 0 }, ports = { 0 };
	struct hash origin = hash_line(line);
	int rc = hostlist_expand(line->values.v[0], &names, err);

	if (rc == 0 && !names.n)
		rc = err_set(err, "NodeName is empty");
	if (rc == 0 &&
	    (per_node("NodeHostname", like->hostname, names.n, &hosts, err) <
		     0 ||
	     per_node("NodeAddr", like->addr, names.n, &addrs, err) < 0 ||
	     per_node("Port", value_of(line, "Port"), names.n, &ports, err) <
		     0))
		rc = -1;
	for (uint32_t i = 0; rc == 0 && i < names.n; i++) {
		struct node *node = wire_dup(node_schema, like);

		node->line = origin;
		str_set(&node->name, names.v[i]);
		str_set(&node->hostname, nth(&hosts, i, node->name));
		str_set(&node->addr, nth(&addrs, i, node->hostname));
		rc = ports.n ? setting_apply(node_settings, node, "Port",
					     nth(&ports, i, NULL), err)
			     : 0;
		if (rc < 0 || (rc = site_add_node(site, node, err)) < 0)
			node_free(node);
	}
	strs_free(&names);
	strs_free(&hosts);
	strs_free(&addrs);
	strs_free(&ports);
	return rc;
}

static int read_nodes(struct reading *r, const struct conf_line *line,
		      struct err *err)
{
	bool is_default = str_ieq(line->values.v[0], "DEFAULT");
	struct node *like =
		is_default ? r->node : wire_dup(node_schema, r->node);
	int rc = apply(r, line, node_settings, like, is_default ? NULL : "Port",
		       err);

	if (rc == 0 && value_of(line, "SocketsPerBoard"))
		like->hw.sockets *= MAX(like->hw.boards, 1);
	if (is_default)
		return rc;
	if (rc == 0 && (rc = hardware_complete(&like->hw, err)) == 0)
		rc = add_nodes(r->site, line, like, err);
	node_free(like);
	return rc;
}

struct site *site_of_nodes(const char *names, const struct strs *settings,
			   struct err *err)
{
	struct reading r = { site_new(), NEW(struct node) };
	struct conf_line line = { "NodeName", 1 };
	int rc;

	settings_init(node_settings, r.node);
	strs_add(&line.keys, "NodeName");
	strs_add(&line.values, names ?: "");
	EACH (const char, setting, settings) {
		size_t n = strcspn(setting, "=");

		strs_give(&line.keys, xstrndup(setting, n));
		strs_add(&line.values, setting + n + (setting[n] == '='));
	}
	rc = read_nodes(&r, &line, err);
	if (rc == 0 && r.site->warnings.n)
		rc = err_code(err, E_NOT_SUPPORTED, "%s",
			      strchr(r.site->warnings.v[0], ' ') + 1);
	else if (rc == 0 && !r.site->nodes.n)
		rc = err_set(err, "DEFAULT is not the name of a node");
	strs_free(&line.keys);
	strs_free(&line.values);
	node_free(r.node);
	if (rc == 0)
		return r.site;
	site_free(r.site);
	return NULL;
}

static int read_partition(struct reading *r, const struct conf_line *line,
			  struct err *err)
{
	const char *name = line->values.v[0];
	struct partition *p, *was_default = site_default_partition(r->site);

	if (str_ieq(name, "DEFAULT"))
		return apply(r, line, partition_settings, r->partition, NULL,
			     err);
	if (partition_name_check(name, err) < 0)
		return -1;
	if (site_partition(r->site, name))
		return err_set(err, "partition %s is defined twice", name);
	p = wire_dup(partition_schema, r->partition);
	p->name = xstrdup(name);
	p->line = hash_line(line);
	vec_add(&r->site->partitions, p);
	if (apply(r, line, partition_settings, p, NULL, err) < 0)
		return -1;
	if (p->is_default && was_default)
		was_default->is_default = false;
	check_later(r, line, p->nodes);
	return 0;
}

/* Defines the nodes of a set with a provider, and tells `plain` their names. */
static int read_cloud_set(struct reading *r, const struct conf_line *line,
			  struct node_set *plain, struct err *err)
{
	struct cloud_set *set = NEW(struct cloud_set);
	struct hash origin = hash_line(line);

	set->name = xstrdup(plain->name);
	vec_add(&r->site->cloud_sets, set);
	settings_init(cloud_set_settings, set);
	if (apply(r, line, cloud_set_settings, set, NULL, err) < 0 ||
	    cloud_set_complete(set, err) < 0)
		return -1;
	for (uint32_t i = 1; i <= cloud_set_size(set); i++) {
		struct node *node = cloud_set_node(set, i);

		node->line = origin;
		if (site_add_node(r->site, node, err) < 0) {
			node_free(node);
			return -1;
		}
	}
	plain->nodes = xstrdup(set->nodes);
	return 0;
}

static int read_node_set(struct reading *r, const struct conf_line *line,
			 struct err *err)
{
	static const struct setting settings[] = {
		{ "Nodes", &type_hostlist, offsetof(struct node_set, nodes) },
		{ "Feature", &type_text, offsetof(struct node_set, feature) },
		{ 0 },
	};
	struct node_set *set = NEW(struct node_set);

	set->name = xstrdup(line->values.v[0]);
	vec_add(&r->site->node_sets, set);
	check_later(r, line, set->name);
	if (value_of(line, "Provider"))
		return read_cloud_set(r, line, set, err);
	return apply(r, line, settings, set, NULL, err);
}

static int read_down_nodes(struct reading *r, const struct conf_line *line,
			   struct err *err)
{
	struct node *down = NEW(struct node);

	down->status.flags = NODE_DOWN;
	check_later(r, line, line->values.v[0])->down = down;
	return apply(r, line, node_settings, down, NULL, err);
}

static int read_line(const struct conf_line *line, void *arg, struct err *err)
{
	static const struct {
		const char *key;
		int (*read)(struct reading *, const struct conf_line *,
			    struct err *);
	} kinds[] = {
		{ "NodeName", read_nodes },
		{ "PartitionName", read_partition },
		{ "NodeSet", read_node_set },
		{ "DownNodes", read_down_nodes },
	};
	struct reading *r = arg;

	r->has_settings = true;
	for (size_t i = 0; i < LEN(kinds); i++)
		if (str_ieq(line->keys.v[0], kinds[i].key))
			return kinds[i].read(r, line, err);
	for (uint32_t i = 0; i < line->keys.n; i++) {
		int rc = conf_set(&r->site->conf, line->keys.v[i],
				  line->values.v[i], err);

		if (rc < 0)
			return -1;
		if (rc > 0)
			warn(r, line, line->keys.v[i]);
	}
	return 0;
}

static int finish_later(struct site *site, const struct later *later,
			struct err *err)
{
	struct bitmap nodes = { 0 };
	int rc = site_select(site, later->nodes, &nodes, err);

	if (rc < 0)
		err_wrap(err, "%s", later->where);
	else if (later->down)
		BIT_EACH (i, &nodes)
			wire_merge(node_status_schema,
				   &((struct node *)site->nodes.v[i])->status,
				   &later->down->status);
	bitmap_free(&nodes);
	return rc;
}

static int by_name(const void *a, const void *b, void *arg UNUSED)
{
	return hostname_compare(((const struct node *)a)->name,
				((const struct node *)b)->name);
}

static int check_job_ids(const struct conf *conf, const char *path,
			 struct err *err)
{
	if (conf->max_job_id >> JOB_ID_BITS ||
	    conf->first_job_id >= conf->max_job_id)
		return err_set(
			err,
			"%s: FirstJobId must be below MaxJobId, and that below %d",
			path, 1 << JOB_ID_BITS);
	return 0;
}

struct site *site_read(const char *path, conf_read_fn *read, struct err *err)
{
	struct reading r = { site_new(), NEW(struct node),
			     NEW(struct partition) };
	int rc;

	settings_init(node_settings, r.node);
	settings_init(partition_settings, r.partition);
	rc = conffile_read(path, read, read_line, &r, err);
	/* A failed copy, or a file caught while it is being saved. */
	if (rc == 0 && !r.has_settings)
		rc = err_set(err,
			     "%s has no settings: it is empty, or all comments",
			     path);
	scheduling_warn(&r.site->conf.scheduling, &r.site->warnings);
	if (rc == 0)
		rc = cgroup_conf_read(path, read, &r.site->conf,
				      &r.site->warnings, err);
	vec_sort(&r.site->nodes, by_name, NULL);
	for (uint32_t i = 0; i < r.site->nodes.n; i++)
		((struct node *)r.site->nodes.v[i])->index = i;
	EACH (struct later, later, &r.later) {
		if (rc == 0)
			rc = finish_later(r.site, later, err);
		free(later->where);
		free(later->nodes);
		node_free(later->down);
		free(later);
	}
	vec_free(&r.later);
	node_free(r.node);
	partition_free(r.partition);
	if (rc == 0 && check_job_ids(&r.site->conf, path, err) == 0 &&
	    power_conf_check(&r.site->conf.power, &r.site->warnings, err) ==
		    0 &&
	    licenses_build(r.site, err) == 0 &&
	    gres_conf_read(r.site, path, read, err) == 0 &&
	    topology_read(r.site, path, read, err) == 0 &&
	    site_resolve(r.site, err) == 0)
		return r.site;
	site_free(r.site);
	return NULL;
}
