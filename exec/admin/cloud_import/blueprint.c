/* A blueprint of Google's Cluster Toolkit.
 *
 * A setting is deleted as it is used, so those that remain are left out.
 */
#include "exec/admin/cloud_import/draft.h"
#include "exec/command.h"

#define V6 "schedmd-slurm-gcp-v6-"
#define DEFAULT_IMAGE "cloud-hpc-image-public/hpc-rocky-linux-8"

enum { EXPANDED_MAX = 32 << 20, VALUE_BYTES = 64, NESTING_MAX = 128 };

struct module {
	const char *id, *kind; /* the last part of its source */
	json_t *settings;
	struct strs use_ids;
	struct vec uses; /* those modules */
	struct strs mounts; /* that it brings to nodes, as Mount= */
	const char *set; /* the name of the node set that it became */
	const char *subnet; /* of a network that exists */
	bool used;
};

struct blueprint {
	struct draft *draft;
	const char *path;
	json_t *vars;
	struct vec modules;
	size_t expanded; /* about how many bytes */
};

/* "a.b", from the variables. */
static json_t *find_var(const struct blueprint *b, const char *path)
{
	struct strs steps = { 0 };
	json_t *value = b->vars;

	strs_split(&steps, path, ".");
	EACH (const char, step, &steps)
		value = json_object_get(value, step);
	return value;
}

static json_t *expand(struct blueprint *b, json_t *value, int depth);

/* What is not a plain $(vars.NAME), or has no value, stays as it is. */
static json_t *expand_text(struct blueprint *b, const char *text, int depth)
{
	struct buf out = { 0 };
	const char *start, *end;

	while ((start = strstr(text, "$(vars.")) &&
	       (end = strchr(start, ')'))) {
		const char *name = start + strlen("$(vars.");
		json_t *var = find_var(b, xstrndup(name, end - name));

		if (b->expanded + out.len > EXPANDED_MAX || depth > NESTING_MAX)
			fatal("%s: vars.%.*s refers to itself, or grows too large",
			      b->path, (int)(end - name), name);
		var = var ? expand(b, var, depth + 1) : NULL;
		if (var && start == text && !out.len && !end[1])
			return var;
		buf_add(&out, text, start - text);
		buf_adds(&out,
			 text_of(var) ?: xstrndup(start, end + 1 - start));
		text = end + 1;
	}
	buf_adds(&out, text);
	b->expanded += out.len;
	return json_string(buf_str(&out));
}

/* Gives a copy. */
static json_t *expand(struct blueprint *b, json_t *value, int depth)
{
	json_t *copy = json_is_array(value) ? json_array() : json_object(),
	       *item;
	const char *key;
	size_t i;

	b->expanded += VALUE_BYTES;
	if (json_is_string(value))
		return expand_text(b, json_string_value(value), depth);
	if (!json_is_array(value) && !json_is_object(value))
		return value;
	json_array_foreach (value, i, item)
		json_array_append(copy, expand(b, item, depth + 1));
	json_object_foreach (value, key, item)
		json_object_set(copy, key, expand(b, item, depth + 1));
	return copy;
}

static bool is_unresolved(const char *text)
{
	return text && (strstr(text, "$(") || strstr(text, "(("));
}

/* One that needs Terraform to work it out stays, and so is left out. */
static const char *take(json_t *object, const char *key)
{
	json_t *value = json_incref(json_object_get(object, key));
	const char *text = text_of(value);

	if (is_unresolved(text) || (!text && !json_is_null(value)))
		return NULL;
	json_object_del(object, key);
	return text;
}

/* A variable stands for each module's setting of the same name. */
static json_t *inherit(struct blueprint *b, struct module *m, const char *key)
{
	json_t *var = json_object_get(b->vars, key);

	if (var && !json_object_get(m->settings, key))
		json_object_set(m->settings, key, expand(b, var, 0));
	return json_object_get(m->settings, key);
}

static const char *setting(struct blueprint *b, struct module *m,
			   const char *key)
{
	inherit(b, m, key);
	return take(m->settings, key);
}

static struct module *module_named(const struct blueprint *b, const char *id)
{
	EACH (struct module, m, &b->modules)
		if (str_eq(m->id, id))
			return m;
	return NULL;
}

static void add_module(struct blueprint *b, json_t *item)
{
	const char *source = text_of(json_object_get(item, "source")) ?: "";
	struct module *m = NEW(struct module);
	struct strs parts = { 0 };

	strs_split(&parts, xstrndup(source, strcspn(source, "?")), "/");
	m->id = text_of(json_object_get(item, "id"));
	if (!m->id || !parts.n)
		fatal("%s: each module needs an id and a source", b->path);
	m->kind = parts.v[parts.n - 1];
	m->settings =
		expand(b, json_object_get(item, "settings") ?: json_null(), 0);
	if (!json_is_object(m->settings))
		m->settings = json_object();
	strs_split(&m->use_ids, text_of(json_object_get(item, "use")), ",");
	vec_add(&b->modules, m);
}

static void link_uses(const struct blueprint *b, struct module *m)
{
	EACH (const char, id, &m->use_ids) {
		if (!module_named(b, id))
			fatal("%s: module %s uses %s, which is not defined",
			      b->path, m->id, id);
		vec_add(&m->uses, module_named(b, id));
	}
}

static void read_mount(struct blueprint *b, struct module *m, json_t *storage)
{
	const char *server = take(storage, "server_ip"),
		   *remote = take(storage, "remote_mount"),
		   *local = take(storage, "local_mount"),
		   *type = take(storage, "fs_type") ?: "nfs",
		   *options = take(storage, "mount_options");

	if (!remote || (!server && !str_eq(type, "gcsfuse"))) {
		draft_leave_out(
			b->draft,
			"%s: a file system whose address is not known; add a Mount for it",
			m->id);
		return;
	}
	line_add(&m->mounts, "Mount",
		 xasprintf("%s%s%s %s %s %s", server ?: "",
			   server ? strstr(type, "lustre") ? "@tcp:" : ":" : "",
			   remote, local ?: "/mnt",
			   strstr(type, "lustre") ? "lustre" : type,
			   options && *options ? options : "defaults"));
}

/* What exists already, and is only described. */
static void read_existing(struct blueprint *b, struct module *m)
{
	if (str_eq(m->kind, "pre-existing-network-storage")) {
		read_mount(b, m, m->settings);
		m->used = true;
	} else if (str_eq(m->kind, "pre-existing-vpc")) {
		const char *network = setting(b, m, "network_name");

		m->subnet = setting(b, m, "subnetwork_name") ?: network;
		m->used = true;
	}
}

static void gather_mounts(struct blueprint *b, struct module *m)
{
	json_t *list = json_object_get(m->settings, "network_storage");

	for (size_t i = 0; i < json_array_size(list); i++)
		read_mount(b, m, json_array_get(list, i));
	if (json_is_array(list))
		json_object_del(m->settings, "network_storage");
	EACH (const struct module, other, &m->uses)
		if (other != m &&
		    str_eq(other->kind, "pre-existing-network-storage"))
			strs_extend(&m->mounts, other->mounts.v);
}

static bool uses(const struct module *m, const struct module *other)
{
	return strs_has(&m->use_ids, other->id);
}

/* Its own, its partition's and the controller's. */
static void add_mounts(const struct blueprint *b, const struct module *set,
		       struct strs *line)
{
	EACH (const struct module, m, &b->modules)
		if (m == set || str_eq(m->kind, V6 "controller") ||
		    (str_eq(m->kind, V6 "partition") && uses(m, set)))
			EACH (const char, mount, &m->mounts)
				if (!strs_has(line, mount))
					strs_add(line, mount);
}

static const char *image_of(struct blueprint *b, struct module *m)
{
	json_t *image = inherit(b, m, "instance_image");
	const char *project = take(image, "project"),
		   *family = take(image, "family"), *name = take(image, "name");

	setting(b, m, "instance_image_custom");
	if (project && (name || family))
		return name ? xasprintf("projects/%s/global/images/%s", project,
					name)
			    : xasprintf("%s/%s", project, family);
	strs_give(&b->draft->to_do,
		  xasprintf("%s names no image; see that " DEFAULT_IMAGE
			    " will do",
			    m->id));
	return DEFAULT_IMAGE;
}

static const char *zones_of(struct blueprint *b, struct module *m)
{
	const char *first = setting(b, m, "zone");
	struct strs all = { 0 }, more = { 0 };

	setting(b, m, "region");
	strs_split(&all, first, ",");
	strs_split(&more, setting(b, m, "zones"), ",");
	EACH (const char, zone, &more)
		if (!strs_has(&all, zone))
			strs_add(&all, zone);
	return strs_join(&all, ",");
}

/* [projects/P/reservations/]NAME[/reservationBlocks/B[/reservationSubBlocks/S]]
 */
static void add_reservation(struct strs *line, const char *path)
{
	static const char *const keys[][2] = {
		{ "projects", "ReservationProject" },
		{ "reservations", "Reservation" },
		{ "reservationBlocks", "ReservationBlock" },
		{ "reservationSubBlocks", "ReservationSubBlock" }
	};
	struct strs parts = { 0 };

	if (path && *path && !str_after(path, "projects/"))
		strs_add(&parts, "reservations");
	strs_split(&parts, path, "/");
	for (uint32_t i = 0; i + 1 < parts.n; i += 2)
		for (size_t k = 0; k < LEN(keys); k++)
			if (str_eq(parts.v[i], keys[k][0]))
				line_add(line, keys[k][1], parts.v[i + 1]);
}

static void add_subnet(struct blueprint *b, struct module *m, struct strs *line)
{
	const char *subnet = setting(b, m, "subnetwork_self_link");

	EACH (const struct module, network, &m->uses)
		subnet = subnet ?: network->subnet;
	line_add(line, "Subnet", subnet);
}

static void add_hardware(struct blueprint *b, struct module *m,
			 struct strs *line)
{
	static const char *const keys[][2] = {
		{ "CPUs", "CPUs" },	    { "RealMemory", "RealMemory" },
		{ "Sockets", "Sockets" },   { "SocketsPerBoard", "Sockets" },
		{ "Features", "Features" }, { "Weight", "Weight" },
		{ "Gres", "Gres" }
	};
	json_t *gpu = json_array_get(inherit(b, m, "guest_accelerator"), 0),
	       *conf = inherit(b, m, "node_conf"),
	       *advanced = inherit(b, m, "advanced_machine_features");
	const char *type = take(gpu, "type"), *count = take(gpu, "count"),
		   *threads = take(advanced, "threads_per_core");
	bool smt = is_true(setting(b, m, "enable_smt")) ||
		   json_is_object(advanced);

	/* The toolkit's default for all advanced features is what switches the
	 * second thread off. */
	line_add(line, "ThreadsPerCore", threads ?: smt ? NULL : "1");
	if (type && count && !str_eq(count, "0")) {
		line_add(line, "Gres", xasprintf("gpu:%s", count));
		line_add(line, "Option",
			 xasprintf("--accelerator=type=%s,count=%s", type,
				   count));
	}
	for (size_t i = 0; i < LEN(keys); i++)
		line_add(line, keys[i][1], take(conf, keys[i][0]));
}

static void add_flags(struct blueprint *b, struct module *m, struct strs *line)
{
	static const char *const flags[][2] = {
		{ "disk_type", "boot-disk-type" },
		{ "min_cpu_platform", "min-cpu-platform" },
		{ "tags", "tags" },
		{ "on_host_maintenance", "maintenance-policy" }
	};
	struct buf labels = { 0 };
	const char *key;
	json_t *all = inherit(b, m, "labels"), *value;
	void *next;

	for (size_t i = 0; i < LEN(flags); i++) {
		const char *text = setting(b, m, flags[i][0]);

		if (text && *text)
			line_add(line, "Option",
				 xasprintf("--%s=%s", flags[i][1], text));
	}
	json_object_foreach_safe (all, next, key, value) {
		if (!text_of(value) || is_unresolved(text_of(value)))
			continue;
		buf_sep(&labels, ",");
		buf_printf(&labels, "%s=%s", key, text_of(value));
		json_object_del(all, key);
	}
	if (labels.len)
		line_add(line, "Option", xasprintf("--labels=%s", labels.p));
}

/* Some families cannot have a placement policy. */
static bool can_be_compact(const char *type)
{
	return !list_has("e2,n1,t2d,t2a,m1,m2,m3,custom",
			 xstrndup(type, strcspn(type, "-")));
}

static void add_capacity(struct blueprint *b, struct module *m,
			 const char *type, struct strs *line)
{
	bool preemptible = is_true(setting(b, m, "preemptible"));
	bool spot = is_true(setting(b, m, "enable_spot_vm")) || preemptible;

	line_add(line, "Static", setting(b, m, "node_count_static"));
	line_add(line, "MaxDynamic",
		 setting(b, m, "node_count_dynamic_max") ?: "10");
	line_add(line, "Spot", spot ? "yes" : NULL);
	add_reservation(line, setting(b, m, "reservation_name"));
	if (is_true(setting(b, m, "enable_placement") ?: "true") &&
	    can_be_compact(type)) {
		line_add(line, "Placement", "compact");
		line_add(line, "MaxDistance",
			 setting(b, m, "placement_max_distance"));
	}
}

/* A partition's times are those of its sets here. */
static void add_times(struct blueprint *b, const struct module *set,
		      struct strs *line)
{
	EACH (const struct module, m, &b->modules) {
		const char *idle =
			text_of(json_object_get(m->settings, "suspend_time"));

		if (!str_eq(m->kind, V6 "partition") || !uses(m, set))
			continue;
		line_add(line, "IdleTime",
			 str_eq(idle, "-1") ? "UNLIMITED" : idle);
		line_add(line, "JoinTimeout",
			 text_of(json_object_get(m->settings,
						 "resume_timeout")));
	}
}

static void read_nodeset(struct blueprint *b, struct module *m)
{
	const char *type = setting(b, m, "machine_type"),
		   *suffix = strstr(m->id, "_nodeset");
	char *name = draft_set_name(
		b->draft,
		take(m->settings, "name")
			?: xstrndup(m->id, suffix && suffix != m->id
						   ? (size_t)(suffix - m->id)
						   : strlen(m->id)));
	struct strs line = { 0 };

	if (!type && json_object_get(m->settings, "machine_type"))
		type = text_of(json_object_get(m->settings, "machine_type"));
	type = type ?: "c2-standard-60";
	line_add(&line, "NodeSet", name);
	line_add(&line, "Provider", "gce");
	line_add(&line, "MachineType", type);
	line_add(&line, "Image", image_of(b, m));
	line_add(&line, "Project", setting(b, m, "project_id"));
	line_add(&line, "Zones", zones_of(b, m));
	add_capacity(b, m, type, &line);
	add_times(b, m, &line);
	add_hardware(b, m, &line);
	add_subnet(b, m, &line);
	line_add(&line, "PublicAddress",
		 is_true(setting(b, m, "enable_public_ips")) ? "yes" : NULL);
	line_add(&line, "Identity", setting(b, m, "service_account_email"));
	line_add(&line, "DiskGB", setting(b, m, "disk_size_gb"));
	add_mounts(b, m, &line);
	add_flags(b, m, &line);
	m->set = draft_add(b->draft, m->id, &line) ? name : NULL;
	m->used = true;
}

static void read_partition(struct blueprint *b, struct module *m)
{
	json_t *conf = inherit(b, m, "partition_conf"), *value;
	struct strs line = { 0 }, sets = { 0 };
	const char *key, *name = setting(b, m, "partition_name");
	void *next;

	EACH (const struct module, set, &m->uses)
		if (set->set && str_eq(set->kind, V6 "nodeset"))
			strs_add(&sets, set->set);
	if (!sets.n)
		return;
	line_add(&line, "PartitionName", name && *name ? name : sets.v[0]);
	line_add(&line, "Nodes", strs_join(&sets, ","));
	line_add(&line, "Default",
		 is_true(setting(b, m, "is_default")) ? "YES" : NULL);
	line_add(&line, "OverSubscribe",
		 is_true(setting(b, m, "exclusive") ?: "true") ? "EXCLUSIVE"
							       : NULL);
	take(m->settings, "suspend_time");
	take(m->settings, "resume_timeout");
	json_object_foreach_safe (conf, next, key, value) {
		const char *own = xstrdup(key);

		line_add(&line, own, take(conf, own));
	}
	draft_add(b->draft, m->id, &line);
	m->used = true;
}

/* Names each setting that has not been taken. */
static void list_rest(json_t *value, const char *path, struct strs *out)
{
	const char *key;
	json_t *item;
	size_t i;

	json_object_foreach (value, key, item)
		list_rest(item,
			  xasprintf("%s%s%s", path, *path ? "." : "", key),
			  out);
	json_array_foreach (value, i, item)
		list_rest(item, path, out);
	if (!json_is_array(value) && text_of(value) && !strs_has(out, path))
		strs_add(out, path);
}

static void report(struct blueprint *b, const struct module *m)
{
	struct strs rest = { 0 };

	list_rest(m->settings, "", &rest);
	if (!m->used)
		draft_leave_out(b->draft, "module %s (%s)", m->id, m->kind);
	else if (rest.n)
		draft_leave_out(b->draft, "%s: %s", m->id,
				strs_join(&rest, ", "));
}

static void name_cluster(struct blueprint *b, json_t *root)
{
	const char *name = text_of(expand(b, json_object_get(b->vars, "slurm_cluster_name") ?: json_object_get(b->vars, "deployment_name") ?: json_object_get(root, "blueprint_name"), 0));
	struct strs line = { 0 };

	EACH (struct module, m, &b->modules)
		if (str_eq(m->kind, V6 "controller"))
			name = take(m->settings, "slurm_cluster_name") ?: name;
	line_add(&line, "ClusterName", name);
	if (line.n)
		draft_add(b->draft, "the cluster's name", &line);
}

void read_blueprint(struct draft *d, const char *path, const char *text,
		    json_t *given)
{
	json_t *root = yaml_read(path, text),
	       *groups = json_object_get(root, "deployment_groups"), *group,
	       *item;
	struct blueprint b = { d, path, given };
	size_t i, k;

	if (!json_is_array(groups))
		fatal("%s is not a blueprint: it has no list of deployment_groups",
		      path);
	json_object_update_missing(b.vars, json_object_get(root, "vars"));
	json_array_foreach (groups, i, group)
		json_array_foreach (json_object_get(group, "modules"), k, item)
			add_module(&b, item);
	name_cluster(&b, root);
	EACH (struct module, m, &b.modules) {
		link_uses(&b, m);
		read_existing(&b, m);
	}
	EACH (struct module, m, &b.modules)
		gather_mounts(&b, m);
	EACH (struct module, m, &b.modules)
		if (str_eq(m->kind, V6 "nodeset"))
			read_nodeset(&b, m);
	EACH (struct module, m, &b.modules)
		if (str_eq(m->kind, V6 "partition"))
			read_partition(&b, m);
	EACH (const struct module, m, &b.modules)
		report(&b, m);
}
