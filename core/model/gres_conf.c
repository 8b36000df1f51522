/* Reading gres.conf into the nodes' lists of devices. */
#include "core/model/gres_conf.h"

#include "core/model/pools.h"
#include "core/text/hostlist.h"
#include "core/text/ranges.h"

struct line {
	char *nodes, *name, *type, *files, *shared_files, *count, *cores,
		*flags, *detect;
};

#define AT(member) offsetof(struct line, member)

static const struct setting settings[] = {
	{ "NodeName", &type_hostlist, AT(nodes) },
	{ "Name", &type_text, AT(name) },
	{ "Type", &type_text, AT(type) },
	{ "File", &type_text, AT(files) },
	{ "Files", &type_text, AT(files) },
	{ "MultipleFiles", &type_text, AT(shared_files) },
	{ "Count", &type_text, AT(count) },
	{ "Cores", &type_text, AT(cores) },
	{ "CPUs", &type_text, AT(cores) },
	{ "Flags", &type_text, AT(flags) },
	{ "AutoDetect", &type_text, AT(detect) },
	{ "Links" },
	{ "Link" },
	{ 0 },
};

static int read_flags(const char *text, uint8_t *env, struct err *err)
{
	/* In the order of enum gpu_env. The rest name what is done anyway. */
	static const char *const names[] = { "nvidia_gpu_env", "amd_gpu_env",
					     "intel_gpu_env",  "opencl_env",
					     "no_gpu_env",     "CountOnly",
					     "all_sharing",    NULL };
	static const struct type flag = CHOICE(names);
	struct strs items = { 0 };
	uint8_t bit = 0;
	int rc = 0;

	strs_split(&items, text, ",");
	for (uint32_t i = 0; rc == 0 && i < items.n; i++) {
		rc = choice_parse(&flag, &bit, items.v[i], err);
		*env |= 1 << bit & (2 * ENV_NONE - 1);
	}
	strs_free(&items);
	return rc < 0 ? err_wrap(err, "Flags") : 0;
}

static int read_cores(const char *text, struct bitmap *cores, struct err *err)
{
	struct u32s set = { 0 };
	int rc = text ? ranges_parse(text, &set, err) : 0;

	if (rc == 0 && ranges_next(&set, UINT16_MAX) >= 0)
		rc = err_set(err, "no node has that many");
	if (rc == 0)
		RANGES_EACH (core, &set)
			bit_set(cores, core);
	u32s_free(&set);
	return rc < 0 ? err_wrap(err, "Cores") : 0;
}

/* What all devices of the line have in common, and their files. */
static int describe(const struct line *l, struct device *like,
		    struct strs *files, struct err *err)
{
	uint64_t count = 0;

	like->name = xstrdup(l->name);
	like->type = xstrdup(l->type);
	if (read_flags(l->flags, &like->env, err) < 0 ||
	    read_cores(l->cores, &like->cores, err) < 0 ||
	    hostlist_expand(l->files ?: "", files, err) < 0 ||
	    hostlist_expand(l->shared_files ?: "", &like->files, err) < 0)
		return -1;
	if (l->count && !gres_scan_count(l->count, &count))
		return err_set(err, "Count=%s is not a number", l->count);
	if (files->n > NODE_DEVICES_MAX || like->files.n > NODE_DEVICES_MAX)
		return err_set(err, "the limit is %d devices of a kind",
			       NODE_DEVICES_MAX);
	if (files->n && l->count && count != files->n &&
	    !gres_is_slice(l->name))
		return err_set(err, "Count is %s, but File names %u", l->count,
			       files->n);
	return 0;
}

static int add_devices(struct node *node, const struct device *like,
		       const struct strs *files, struct err *err)
{
	uint32_t index = 0, cores = node->hw.sockets * node->hw.cores;

	if (bit_next(&like->cores, cores) >= 0)
		return err_set(err, "Cores goes beyond the %u cores of %s",
			       cores, node->name);
	EACH (const struct device, device, &node->devices)
		index += str_eq(device->name, like->name);
	for (uint32_t i = 0; i < MAX(files->n, like->files.n > 0); i++) {
		struct device *device = wire_dup(device_schema, like);

		if (files->n)
			strs_add(&device->files, files->v[i]);
		device->index = index++;
		vec_add(&node->devices, device);
		node->gpus_described |= str_eq(like->name, "gpu");
	}
	return 0;
}

/* The nodes that slurm.conf lacks are passed over: one file may serve several
 * clusters. */
static int find_nodes(const struct site *site, const char *list,
		      struct vec *nodes, struct err *err)
{
	struct strs names = { 0 };
	int rc = hostlist_expand(list ?: "", &names, err);

	if (!list)
		EACH (struct node, node, &site->nodes)
			vec_add(nodes, node);
	EACH (const char, name, &names)
		if (site_node(site, name))
			vec_add(nodes, site_node(site, name));
	strs_free(&names);
	return rc;
}

static int apply(struct site *site, const struct line *l, struct err *err)
{
	struct device like = { 0 };
	struct strs files = { 0 };
	struct vec nodes = { 0 };
	int rc = find_nodes(site, l->nodes, &nodes, err)
			 ?: describe(l, &like, &files, err);

	if (rc == 0 && !l->name && !l->detect)
		rc = err_set(err, "a line needs a Name, such as Name=gpu");
	EACH (struct node, node, &nodes) {
		if (l->detect && !node->devices.n)
			node->gpus_described = str_ieq(l->detect, "off");
		if (rc == 0 && l->name && !gres_is_slice(l->name) &&
		    gres_count(node->hw.gres, l->name))
			rc = add_devices(node, &like, &files, err);
	}
	wire_clear(device_schema, &like);
	strs_free(&files);
	vec_free(&nodes);
	return rc;
}

static int read_line(const struct conf_line *line, void *arg, struct err *err)
{
	struct site *site = arg;
	struct line l = { 0 };
	int rc = 0;

	for (uint32_t i = 0; rc >= 0 && i < line->keys.n; i++)
		if ((rc = setting_apply(settings, &l, line->keys.v[i],
					line->values.v[i], err)) > 0)
			strs_give(
				&site->warnings,
				xasprintf(
					"%s:%u: %s is not honoured, and has no effect",
					line->path, line->number,
					line->keys.v[i]));
	if (rc >= 0 && gres_is_slice(l.name) && l.files)
		strs_give(
			&site->warnings,
			xasprintf(
				"%s:%u: File has no effect here: %s is divided evenly among a node's GPUs",
				line->path, line->number, l.name));
	if (rc >= 0)
		rc = apply(site, &l, err);
	for (const struct setting *s = settings; s->name; s++)
		if (s->type)
			str_set((char **)((char *)&l + s->offset), NULL);
	return rc;
}

int gres_conf_read(struct site *site, const char *slurm_conf,
		   conf_read_fn *read, struct err *err)
{
	return conffile_read_beside(slurm_conf, "gres.conf", read, read_line,
				    site, err);
}
