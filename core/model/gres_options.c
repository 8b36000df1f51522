/* The options that ask for generic resources, and their variables. */
#include "core/model/gres.h"
#include "core/text/quantity.h"

static bool names(const struct vec *list, const char *name)
{
	EACH (const struct gres, gres, list)
		if (str_eq(gres->name, name))
			return true;
	return false;
}

/* Puts the text's items in place of those with the same names. */
static int merge(char **member, const char *text, struct err *err)
{
	struct vec old = { 0 }, fresh = { 0 }, all = { 0 };
	int rc = gres_parse(text, &fresh, err);

	if (rc == 0 && !fresh.n) {
		str_set(member, *text ? "none" : NULL);
	} else if (rc == 0 && (rc = gres_parse(*member, &old, err)) == 0) {
		EACH (struct gres, gres, &old)
			if (!names(&fresh, gres->name))
				vec_add(&all, gres);
		EACH (struct gres, gres, &fresh)
			vec_add(&all, gres);
		free(*member);
		*member = gres_text(&all);
	}
	vec_free(&all);
	wire_free_all(gres_schema, &old);
	wire_free_all(gres_schema, &fresh);
	return rc;
}

static int list_parse(const struct type *type UNUSED, void *member,
		      const char *text, struct err *err)
{
	return merge(member, text, err);
}

static void list_print(const struct type *type UNUSED, const void *member,
		       struct buf *out)
{
	buf_adds(out, *(char *const *)member ?: "");
}

/* [TYPE:]COUNT,... */
static int gpus_parse(const struct type *type UNUSED, void *member,
		      const char *text, struct err *err)
{
	struct strs items = { 0 };
	struct buf list = { 0 };
	uint64_t count;
	int rc = 0;

	strs_split(&items, text, ",");
	EACH (const char, item, &items) {
		const char *colon = strrchr(item, ':');

		if (!gres_scan_count(colon ? colon + 1 : item, &count))
			rc = err_code(
				err, E_INVALID_GRES,
				"\"%s\" is not a number of GPUs, like 2 or a100:2",
				item);
		buf_sep(&list, ",");
		buf_printf(&list, "gpu:%s", item);
	}
	if (rc == 0)
		rc = merge(member, buf_str(&list), err);
	strs_free(&items);
	buf_free(&list);
	return rc;
}

static void gpus_print(const struct type *type UNUSED, const void *member,
		       struct buf *out)
{
	struct strs items = { 0 };
	size_t start = out->len;

	strs_split(&items, *(char *const *)member, ",");
	EACH (const char, item, &items)
		if (str_after(item, "gres/gpu:"))
			buf_printf(out, "%s%s", out->len > start ? "," : "",
				   str_after(item, "gres/gpu:"));
	strs_free(&items);
}

static int per_node_parse(const struct type *type, void *member,
			  const char *text, struct err *err)
{
	struct spec *spec = member;

	spec->gpus_per_node_given = true;
	return gpus_parse(type, &spec->tres_per_node, text, err);
}

static void per_node_print(const struct type *type, const void *member,
			   struct buf *out)
{
	const struct spec *spec = member;

	if (spec->gpus_per_node_given)
		gpus_print(type, &spec->tres_per_node, out);
}

static int per_task_parse(const struct type *type UNUSED, void *member,
			  const char *text, struct err *err)
{
	struct spec *spec = member;
	struct strs items = { 0 };
	int rc = 0;

	strs_split(&items, text, ",");
	for (uint32_t i = 0; rc == 0 && i < items.n; i++) {
		const char *item = items.v[i];
		const char *cpus =
			str_after(item, "cpu=") ?: str_after(item, "cpu:");

		if (cpus)
			rc = type_count.parse(&type_count, &spec->cpus_per_task,
					      cpus, err);
		else if (str_after(item, "gres"))
			rc = merge(&spec->tres_per_task, item, err);
		else
			rc = err_set(
				err,
				"\"%s\" is neither cpu=N nor gres/NAME[:TYPE]=N",
				item);
	}
	strs_free(&items);
	return rc;
}

static void per_task_print(const struct type *type, const void *member,
			   struct buf *out)
{
	list_print(type, &((const struct spec *)member)->tres_per_task, out);
}

/* In the order of enum gres_flag. The rest name what is done anyway. */
static const char *const flag_names[] = { "enforce-binding", "disable-binding",
					  "allow-task-sharing",
					  "multiple-tasks-per-sharing", NULL };

static int flags_parse(const struct type *type, void *member, const char *text,
		       struct err *err)
{
	struct strs items = { 0 };
	uint8_t flags = 0, choice = 0;
	int rc = 0;

	strs_split(&items, text, ",");
	for (uint32_t i = 0; rc == 0 && i < items.n; i++) {
		rc = choice_parse(type, &choice, items.v[i], err);
		flags |= 1 << choice;
	}
	strs_free(&items);
	if (rc == 0)
		*(uint8_t *)member = flags;
	return rc;
}

static void flags_print(const struct type *type, const void *member,
			struct buf *out)
{
	size_t start = out->len;

	for (int i = 0; type->names[i]; i++)
		if (*(const uint8_t *)member >> i & 1)
			buf_printf(out, "%s%s", out->len > start ? "," : "",
				   type->names[i]);
}

const struct type type_gres = { list_parse, list_print };
const struct type type_gpus = { gpus_parse, gpus_print };
const struct type type_gpus_per_node = { per_node_parse, per_node_print };
const struct type type_tres_per_task = { per_task_parse, per_task_print };
const struct type type_gres_flags = { flags_parse, flags_print,
				      .names = flag_names };

static void per_task_var(struct strs *vars, const struct spec *spec)
{
	struct vec list = { 0 };
	struct buf value = { 0 };
	struct err err;

	if (spec->cpus_per_task)
		buf_printf(&value, "cpu=%u", spec->cpus_per_task);
	gres_parse(spec->tres_per_task, &list, &err);
	EACH (const struct gres, gres, &list) {
		buf_sep(&value, ",");
		buf_printf(&value, "gres/%s%s%s=%ju", gres->name,
			   gres->type ? ":" : "", gres->type ?: "",
			   (uintmax_t)gres->count);
	}
	if (value.len)
		strs_give(vars, xasprintf("SLURM_TRES_PER_TASK=%s", value.p));
	wire_free_all(gres_schema, &list);
	buf_free(&value);
}

void gres_request_vars(struct strs *vars, const struct spec *spec)
{
	const struct {
		const char *name;
		const struct type *type;
		const void *member;
	} rows[] = {
		{ "GPUS", &type_gpus, &spec->tres_per_job },
		{ "GPUS_PER_NODE", &type_gpus_per_node, spec },
		{ "GPUS_PER_SOCKET", &type_gpus, &spec->tres_per_socket },
		{ "GPUS_PER_TASK", &type_gpus, &spec->tres_per_task },
		{ "GPU_BIND", &type_gres, &spec->gpu_bind },
	};
	const struct {
		const char *name;
		uint64_t value;
	} numbers[] = {
		{ "CPUS_PER_GPU", spec->cpus_per_gpu },
		{ "MEM_PER_GPU", spec->mem_per_gpu & ~MEM_ALL },
		{ "NTASKS_PER_GPU", spec->ntasks_per_gpu },
	};

	for (size_t i = 0; i < LEN(rows); i++) {
		struct buf value = { 0 };

		rows[i].type->print(rows[i].type, rows[i].member, &value);
		if (value.len)
			strs_give(vars, xasprintf("SLURM_%s=%s", rows[i].name,
						  value.p));
		buf_free(&value);
	}
	per_task_var(vars, spec);
	for (size_t i = 0; i < LEN(numbers); i++)
		if (numbers[i].value)
			strs_give(vars,
				  xasprintf("SLURM_%s=%ju", numbers[i].name,
					    (uintmax_t)numbers[i].value));
}
