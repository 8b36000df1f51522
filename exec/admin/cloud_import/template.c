/* A cluster template of Azure CycleCloud.
 *
 * A node's sections are flattened into one object with lower-case keys: Size in
 * [[[volume boot]]] is "volume boot.size", and what is in [[[configuration P]]]
 * gets the prefix "P.". An attribute is deleted as it is used, so those that
 * remain are left out.
 */
#include <ctype.h>

#include "exec/admin/cloud_import/draft.h"
#include "exec/command.h"

#define MOUNTS "cyclecloud.mounts."

enum { NESTING_MAX = 32, STEPS_MAX = 1 << 16 };

struct template
{
	struct draft *draft;
	const char *path, *cluster;
	json_t *given, *defaults; /* parameters' values and their texts, by
				     lower-case name */
	json_t *nodes; /* by name; each has its attributes, as written */
	struct strs arrays; /* the names of the node arrays */
	json_t *partitions; /* name -> { nodes: [], default } */
	int depth, steps;
	bool understood;
};

static char *lower(const char *text)
{
	char *copy = xstrdup(text);

	str_lower(copy);
	return copy;
}

static char *trim(const char *start, size_t len)
{
	while (len && isspace((unsigned char)start[len - 1]))
		len--;
	for (; len && isspace((unsigned char)*start); len--)
		start++;
	return xstrndup(start, len);
}

/* Where the attributes of the present section go. */
struct section {
	json_t *node;
	const char *prefix, *parameter;
};

static void enter_node_part(struct section *s, const char *kind,
			    const char *name)
{
	if (str_ieq(kind, "configuration"))
		s->prefix = *name ? xasprintf("%s.", name) : "";
	else
		s->prefix = xasprintf("%s %s.", kind, name);
	if (str_ieq(kind, "cluster-init") && !str_after(name, "cyclecloud/"))
		json_object_set_new(s->node,
				    lower(xasprintf("%s %s", kind, name)),
				    json_string("true"));
}

static void enter(struct template *t, struct section *s, const char *line)
{
	size_t depth = strspn(line, "[");
	const char *inside = trim(line + depth, strcspn(line + depth, "]"));
	const char *kind = xstrndup(inside, strcspn(inside, " \t")),
		   *name = trim(inside + strlen(kind),
				strlen(inside) - strlen(kind));

	if (depth == 3 && s->node) {
		enter_node_part(s, kind, name);
		return;
	}
	*s = (struct section){ .prefix = "" };
	if (str_ieq(kind, "cluster"))
		t->cluster = t->cluster ?: name;
	if (str_ieq(kind, "parameter"))
		s->parameter = lower(name);
	if (!list_has("node,nodearray", kind))
		return;
	s->node = json_object();
	json_object_set(t->nodes, lower(name), s->node);
	if (str_ieq(kind, "nodearray"))
		strs_add(&t->arrays, lower(name));
}

/* Returns where the attribute ends, which is further on if it is in triple
 * quotes. */
static const char *read_attribute(struct template *t, const struct section *s,
				  const char *start, const char *end)
{
	const char *equals = strchr(start, '='),
		   *value = trim(equals + 1, end - equals - 1);
	bool is_expression = equals > start && equals[-1] == ':';
	const char *key =
		lower(xasprintf("%s%s", s->prefix ?: "",
				trim(start, equals - start - is_expression)));

	if (str_after(value, "'''") || str_after(value, "\"\"\"")) {
		const char *quotes = xstrndup(value, 3),
			   *open = strstr(equals, quotes) + 3;

		end = strstr(open, quotes);
		if (!end)
			fatal("%s: the %s of %s is not closed", t->path, quotes,
			      key);
		value = xstrndup(open, end - open);
		end += strcspn(end, "\n");
	} else if (is_expression) {
		value = xasprintf("${%s}", value);
	} else if (*value && strchr("\"'", *value) &&
		   strchr(value + 1, *value)) {
		value = xstrndup(value + 1, strrchr(value, *value) - value - 1);
	} else if (strstr(value, " #")) {
		value = trim(value, strstr(value, " #") - value);
	}
	if (s->node)
		json_object_set_new(s->node, key, json_string_nocheck(value));
	else if (s->parameter && str_eq(key, "defaultvalue"))
		json_object_set_new(t->defaults, s->parameter,
				    json_string_nocheck(value));
	return end;
}

static void parse(struct template *t, const char *text)
{
	struct section s = { 0 };

	for (const char *p = text, *end; *(p += strspn(p, " \t\n")); p = end) {
		end = p + strcspn(p, "\n");
		if (*p == '[')
			enter(t, &s, xstrndup(p, end - p));
		else if (*p != '#' && memchr(p, '=', end - p))
			end = read_attribute(t, &s, p, end);
	}
}

static const char *resolve(struct template *t, const char *text);

static const char *parameter(const char *name, void *arg)
{
	struct template *t = arg;
	const char *key = lower(name),
		   *value = text_of(json_object_get(t->given, key));

	if (++t->depth > NESTING_MAX || ++t->steps > STEPS_MAX)
		fatal("%s: the parameter %s refers to itself, or to too many others",
		      t->path, name);
	if (!json_object_get(t->given, key))
		value = resolve(t, text_of(json_object_get(t->defaults, key)));
	t->depth--;
	return value ?: str_eq(key, "clustername") ? t->cluster : NULL;
}

/* Puts in the values of $Name and ${expression}. NULL if one is undefined. */
static const char *resolve(struct template *t, const char *text)
{
	struct buf out = { 0 };

	if (!text || *text == '=')
		return text ? evaluate(text + 1, parameter, t, &t->understood)
			    : NULL;
	for (const char *dollar; (dollar = strchr(text, '$'));) {
		bool braced = dollar[1] == '{';
		const char *start = dollar + 1 + braced, *end = start, *value;

		while (*end &&
		       (braced ? *end != '}'
			       : isalnum((unsigned char)*end) || *end == '_'))
			end++;
		value = evaluate(xstrndup(start, end - start), parameter, t,
				 &t->understood);
		if (!value || out.len > STEPS_MAX)
			return NULL;
		buf_add(&out, text, dollar - text);
		buf_adds(&out, value);
		text = end + (braced && *end);
	}
	buf_adds(&out, text);
	return buf_str(&out);
}

/* Adds what the node inherits, and then its own attributes. */
static void flatten(struct template *t, const char *name, json_t *out,
		    int depth)
{
	json_t *node = json_object_get(t->nodes, name);
	struct strs parents = { 0 };

	if (!node)
		fatal("%s: a node extends %s, which is not defined", t->path,
		      name);
	if (depth > NESTING_MAX || ++t->steps > STEPS_MAX)
		fatal("%s: the node %s extends itself", t->path, name);
	strs_split(&parents, lower(text_of(json_object_get(node, "extends"))),
		   ", \t");
	EACH (const char, parent, &parents)
		flatten(t, parent, out, depth + 1);
	json_object_del(out, "abstract");
	json_object_update(out, node);
	json_object_del(out, "extends");
}

/* One that is not understood stays, and so is left out. */
static const char *take(struct template *t, json_t *node, const char *key)
{
	const char *value;

	t->understood = true;
	value = resolve(t, text_of(json_object_get(node, key)));
	if (t->understood)
		json_object_del(node, key);
	return t->understood && value && *value ? value : NULL;
}

/* CycleCloud has names of its own for the marketplace's HPC images. */
static const char *image_of(const char *name)
{
	static const char *const known[][2] = {
		{ "almalinux8", "almalinux:almalinux-hpc:8-hpc-gen2:latest" },
		{ "almalinux9", "almalinux:almalinux-hpc:9-hpc-gen2:latest" },
		{ "ubuntu20", "microsoft-dsvm:ubuntu-hpc:2004:latest" },
		{ "ubuntu22", "microsoft-dsvm:ubuntu-hpc:2204:latest" },
		{ "ubuntu24", "microsoft-dsvm:ubuntu-hpc:2404:latest" },
	};

	for (size_t i = 0; name && i < LEN(known); i++)
		if (str_ieq(str_after(name, "cycle.image.") ?: name,
			    known[i][0]))
			return known[i][1];
	return name;
}

/* SubnetId is GROUP/NETWORK/SUBNET. */
static void add_place(struct template *t, json_t *node, struct strs *line)
{
	const char *subnet = take(t, node, "subnetid"),
		   *region = take(t, node, "region"),
		   *zone = take(t, node, "zone")
				   ?: take(t, node, "availabilityzone");
	const char *slash =
		subnet && *subnet != '/' ? strchr(subnet, '/') : NULL;

	line_add(line, "Project",
		 slash ? xstrndup(subnet, slash - subnet) : NULL);
	line_add(line, "Subnet", slash ? slash + 1 : subnet);
	line_add(line, "Zones",
		 region && zone ? xasprintf("%s/%s", region, zone) : region);
}

static void add_mount(struct template *t, json_t *node, const char *name,
		      struct strs *line)
{
	static const char *const keys[] = { "disabled",	   "address",
					    "export_path", "mountpoint",
					    "type",	   "options" };
	enum { DISABLED, ADDRESS, EXPORT, TARGET, TYPE, OPTIONS };
	const char *v[LEN(keys)];

	for (size_t i = 0; i < LEN(keys); i++)
		v[i] = take(t, node, xasprintf(MOUNTS "%s.%s", name, keys[i]));
	if (is_true(v[DISABLED]) || !v[TARGET])
		return;
	if (v[ADDRESS] && v[EXPORT])
		line_add(line, "Mount",
			 xasprintf("%s%c%s %s %s %s", v[ADDRESS],
				   str_after(v[EXPORT], "tcp:") ? '@' : ':',
				   v[EXPORT], v[TARGET], v[TYPE] ?: "nfs",
				   v[OPTIONS] ?: "defaults"));
	else
		draft_leave_out(
			t->draft,
			"the mount of %s, whose server is not known; add a Mount for it",
			v[TARGET]);
}

static void add_mounts(struct template *t, json_t *node, struct strs *line)
{
	struct strs names = { 0 };
	const char *key;
	json_t *value;

	json_object_foreach (node, key, value) {
		const char *rest = str_after(key, MOUNTS);

		if (rest)
			strs_give(&names, xstrndup(rest, strcspn(rest, ".")));
	}
	EACH (const char, name, &names)
		add_mount(t, node, name, line);
}

static void add_capacity(struct template *t, json_t *node, struct strs *line)
{
	const char *first = take(t, node, "initialcount"),
		   *most = take(t, node, "maxcount"),
		   *price = take(t, node, "maxprice"),
		   *group = take(t, node, "azure.maxscalesetsize");

	if (first && most)
		most = xasprintf("%ld", MAX(strtol(most, NULL, 10) -
						    strtol(first, NULL, 10),
					    0));
	line_add(line, "Static", first);
	line_add(line, "MaxDynamic", most);
	line_add(line, "MaxCores", take(t, node, "maxcorecount"));
	if (is_true(take(t, node, "interruptible"))) {
		line_add(line, "Spot", "yes");
		line_add(line, "MaxPrice",
			 price && *price != '-' ? price : NULL);
	}
	if (is_true(take(t, node, "slurm.hpc") ?: "true")) {
		line_add(line, "Placement", "compact");
		line_add(line, "GroupSize", group);
	}
	line_add(line, "Reservation",
		 take(t, node, "capacityreservationgroupid"));
	line_add(line, "OnIdle",
		 str_ieq(take(t, node, "shutdownpolicy"), "deallocate")
			 ? "deallocate"
			 : NULL);
}

/* The keys that have the same value in both. */
static void add_plain(struct template *t, json_t *node, struct strs *line)
{
	static const char *const keys[][2] = {
		{ "slurm.dampen_memory", "MemoryHeldBack" },
		{ "slurm.dynamic_feature", "Features" },
		{ "azure.identities", "Identity" },
		{ "volume boot.size", "DiskGB" },
	};

	for (size_t i = 0; i < LEN(keys); i++)
		line_add(line, keys[i][1], take(t, node, keys[i][0]));
	line_add(line, "ThreadsPerCore",
		 is_true(take(t, node, "slurm.use_pcpu") ?: "true") ? "1"
								    : NULL);
	line_add(
		line, "PublicAddress",
		is_true(take(t, node,
			     "network-interface eth0.associatepublicipaddress"))
			? "yes"
			: NULL);
}

/* Of what has a value, or might have one. */
static void report(struct template *t, const char *name, json_t *node)
{
	struct strs rest = { 0 };
	const char *key;
	json_t *value;

	json_object_foreach (node, key, value) {
		t->understood = true;
		if (resolve(t, text_of(value)) || !t->understood)
			strs_add(&rest, key);
	}
	if (rest.n)
		draft_leave_out(t->draft, "%s: %s", name,
				strs_join(&rest, ", "));
}

static json_t *partition_of(struct template *t, const char *name, json_t *node)
{
	json_t *partition;

	name = take(t, node, "slurm.partition") ?: name;
	partition = json_object_get(t->partitions, name);
	if (!partition) {
		partition = json_pack("{s[]}", "sets");
		json_object_set_nocheck(t->partitions, name, partition);
	}
	if (is_true(take(t, node, "slurm.default_partition")))
		json_object_set(partition, "default", json_true());
	return partition;
}

/* Each of its machine types becomes a set. */
static void read_array(struct template *t, const char *name, json_t *node)
{
	struct strs types = { 0 }, common = { 0 };
	json_t *sets = json_object_get(partition_of(t, name, node), "sets");

	strs_split(&types, take(t, node, "machinetype"), ", ");
	if (!types.n)
		draft_leave_out(t->draft,
				"node array %s, which has no MachineType",
				name);
	if (types.n > 1)
		strs_give(
			&t->draft->to_do,
			xasprintf(
				"%s has a set for each machine type, and each has the array's whole limit; divide it",
				name));
	line_add(&common, "Image",
		 image_of(take(t, node, "imagename")
				  ?: take(t, node, "imageid")));
	add_place(t, node, &common);
	add_capacity(t, node, &common);
	add_plain(t, node, &common);
	add_mounts(t, node, &common);
	EACH (const char, type, &types) {
		const char *set = draft_set_name(t->draft, name);
		struct strs line = { 0 };

		line_add(&line, "NodeSet", set);
		line_add(&line, "Provider", "azure");
		line_add(&line, "MachineType", type);
		strs_extend(&line, common.v);
		if (draft_add(t->draft, name, &line))
			json_array_append_new(sets, json_string(set));
	}
	report(t, name, node);
}

static void read_node(struct template *t, const char *name)
{
	bool is_array = strs_has(&t->arrays, name);
	json_t *node = json_object();

	if (json_object_get(t->nodes, "defaults"))
		flatten(t, "defaults", node, 0);
	flatten(t, name, node, 0);
	if (str_eq(name, "defaults") || is_true(take(t, node, "abstract")))
		return;
	take(t, node, "slurm.role");
	if (is_array && is_true(take(t, node, "slurm.autoscale")))
		read_array(t, name, node);
	else
		draft_leave_out(
			t->draft,
			is_array ? "node array %s, which Slurm does not scale"
				 : "node %s",
			name);
}

static void add_partitions(struct template *t)
{
	bool has_default = false;
	const char *name;
	json_t *partition;

	json_object_foreach (t->partitions, name, partition) {
		const char *sets = text_of(json_object_get(partition, "sets"));
		bool is_default =
			!has_default && json_object_get(partition, "default");
		struct strs line = { 0 };

		line_add(&line, "PartitionName", name);
		line_add(&line, "Nodes", sets);
		line_add(&line, "Default", is_default ? "YES" : NULL);
		if (*sets && draft_add(t->draft, name, &line))
			has_default |= is_default;
	}
}

void read_template(struct draft *d, const char *path, const char *text,
		   json_t *given)
{
	struct template t = { d,
			      path,
			      .given = json_object(),
			      json_object(),
			      json_object(),
			      .partitions = json_object() };
	struct strs line = { 0 };
	const char *name;
	json_t *value;

	json_object_foreach (given, name, value)
		json_object_set(t.given, lower(name), value);
	parse(&t, text);
	if (!t.cluster)
		fatal("%s is not a cluster template: it has no [cluster NAME]",
		      path);
	line_add(&line, "ClusterName", lower(parameter("ClusterName", &t)));
	if (line.n)
		draft_add(d, "the cluster's name", &line);
	json_object_foreach (t.nodes, name, value)
		read_node(&t, name);
	add_partitions(&t);
}
