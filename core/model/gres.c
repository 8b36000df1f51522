#include "core/model/gres.h"

#include <ctype.h>

#include "core/text/quantity.h"
#include "core/text/ranges.h"

SCHEMA(gres, GRES)

bool gres_scan_count(const char *text, uint64_t *count)
{
	static const char units[] = "KMGT";
	const char *unit;
	int shift = 0;

	if (!scan_number(&text, GRES_COUNT_MAX, count))
		return false;
	if (*text) {
		unit = strchr(units, toupper((unsigned char)*text));
		if (!unit || text[1])
			return false;
		shift = 10 * (int)(unit - units + 1);
	}
	if (*count > GRES_COUNT_MAX >> shift)
		return false;
	*count <<= shift;
	return true;
}

static bool is_word(const char *text)
{
	while (isalnum((unsigned char)*text) ||
	       (*text && strchr("_.+-", *text)))
		text++;
	return !*text;
}

/* NAME[:TYPE][:no_consume][:COUNT] */
static int parse_item(const char *text, struct gres *gres, struct err *err)
{
	const char *bare = str_after(text, "gres/") ?: str_after(text, "gres:") ?: text;
	struct strs parts = { 0 };
	uint64_t count;
	uint32_t n;
	bool valid;

	strs_split(&parts, bare, ":=");
	n = parts.n;
	gres->count = 1;
	if (n > 1 && gres_scan_count(parts.v[n - 1], &count)) {
		gres->count = count;
		n--;
	}
	gres->no_consume = n > 1 && str_ieq(parts.v[n - 1], "no_consume");
	n -= gres->no_consume;
	valid = (n == 1 || n == 2) && is_word(parts.v[0]) &&
		is_word(parts.v[n - 1]) && parts.v[n - 1][0] != '-';
	if (valid) {
		gres->name = xstrdup(parts.v[0]);
		gres->type = n == 2 ? xstrdup(parts.v[1]) : NULL;
	}
	strs_free(&parts);
	return valid ? 0
		     : err_code(
			       err, E_INVALID_GRES,
			       "\"%s\" is not NAME[:TYPE][:COUNT], like gpu:a100:2",
			       text);
}

int gres_parse(const char *text, struct vec *list, struct err *err)
{
	struct strs items = { 0 };
	int rc = 0;

	if (!str_ieq(text, "none"))
		strs_split(&items, text, ",");
	if (items.n > GRES_KINDS_MAX)
		rc = err_code(
			err, E_INVALID_GRES,
			"the limit is %d kinds of generic resource in a list",
			GRES_KINDS_MAX);
	for (uint32_t i = 0; rc == 0 && i < items.n; i++) {
		struct gres *gres = NEW(struct gres);

		rc = parse_item(items.v[i], gres, err);
		if (rc == 0)
			vec_add(list, gres);
		else
			wire_free(gres_schema, gres);
	}
	strs_free(&items);
	return rc;
}

char *gres_text(const struct vec *list)
{
	struct buf out = { 0 };

	EACH (const struct gres, gres, list) {
		buf_sep(&out, ",");
		buf_printf(&out, "gres/%s%s%s:%ju", gres->name,
			   gres->type ? ":" : "", gres->type ?: "",
			   (uintmax_t)gres->count);
	}
	return out.p;
}

uint64_t gres_count(const char *text, const char *name)
{
	struct vec list = { 0 };
	uint64_t count = 0;
	struct err err;

	gres_parse(text, &list, &err);
	EACH (const struct gres, gres, &list)
		if (str_eq(gres->name, name))
			count += gres->count;
	wire_free_all(gres_schema, &list);
	return count;
}

bool gres_is_slice(const char *name)
{
	return str_eq(name, "shard") || str_eq(name, "mps");
}

bool spec_asks_for_gpus(const struct spec *spec)
{
	return gres_count(spec->tres_per_job, "gpu") ||
	       gres_count(spec->tres_per_node, "gpu") ||
	       gres_count(spec->tres_per_socket, "gpu") ||
	       gres_count(spec->tres_per_task, "gpu");
}

static int check_list(const char *text, struct err *err)
{
	struct vec list = { 0 };
	int rc = gres_parse(text, &list, err);

	wire_free_all(gres_schema, &list);
	return rc;
}

static int set_tasks(struct spec *spec, uint64_t ntasks, struct err *err)
{
	if (ntasks > TASKS_MAX)
		return err_code(err, E_BAD_TASK_COUNT, "the limit is %d tasks",
				TASKS_MAX);
	if (spec->ntasks && spec->ntasks != ntasks)
		return err_code(
			err, E_BAD_TASK_COUNT,
			"the GPUs asked for are for %ju tasks, but --ntasks is %u",
			(uintmax_t)ntasks, spec->ntasks);
	spec->ntasks = ntasks;
	return 0;
}

static int complete_tasks_per_gpu(struct spec *spec, struct err *err)
{
	uint64_t gpus = gres_count(spec->tres_per_job, "gpu")
				?: gres_count(spec->tres_per_node, "gpu") *
					   MAX(spec->nodes.min, 1);

	if (spec->tres_per_task || spec->tres_per_socket)
		return err_code(
			err, E_INVALID_GRES,
			"--ntasks-per-gpu does not go with --gpus-per-task or --gpus-per-socket");
	if (gpus)
		return set_tasks(
			spec, MIN(gpus, TASKS_MAX + 1) * spec->ntasks_per_gpu,
			err);
	if (!spec->ntasks || spec->ntasks % spec->ntasks_per_gpu)
		return err_code(
			err, E_INVALID_GRES,
			"--ntasks-per-gpu=%u needs a number of GPUs, or a multiple of it as --ntasks",
			spec->ntasks_per_gpu);
	free(spec->tres_per_job);
	spec->tres_per_job =
		xasprintf("gres/gpu:%u", spec->ntasks / spec->ntasks_per_gpu);
	return 0;
}

int spec_complete_gres(struct spec *spec, struct err *err)
{
	uint64_t per_job = gres_count(spec->tres_per_job, "gpu"),
		 per_task = gres_count(spec->tres_per_task, "gpu");

	if (check_list(spec->tres_per_job, err) < 0 ||
	    check_list(spec->tres_per_node, err) < 0 ||
	    check_list(spec->tres_per_socket, err) < 0 ||
	    check_list(spec->tres_per_task, err) < 0)
		return -1;
	if (spec->mem_per_gpu && (spec->mem_per_node || spec->mem_per_cpu))
		return err_code(
			err, E_INVALID_TASK_MEMORY,
			"--mem, --mem-per-cpu and --mem-per-gpu are mutually exclusive");
	if (spec->cpus_per_gpu > UINT16_MAX ||
	    (spec->mem_per_gpu & ~MEM_ALL) >> 40)
		return err_code(
			err, E_REQUESTED_NODE_CONFIG_UNAVAILABLE,
			"no node can have that many CPUs or that much memory for a GPU");
	if (spec->ntasks_per_gpu)
		return complete_tasks_per_gpu(spec, err);
	if (!per_job || !per_task)
		return 0;
	if (per_job % per_task)
		return err_code(
			err, E_INVALID_GRES,
			"--gpus=%ju is not a multiple of --gpus-per-task=%ju",
			(uintmax_t)per_job, (uintmax_t)per_task);
	return set_tasks(spec, per_job / per_task, err);
}

bool amount_is(const struct amount *amount, const char *name, const char *type)
{
	const char *rest =
		str_after(str_after(amount->name ?: "", "gres/") ?: "", name);

	if (!rest || (*rest && *rest != ':'))
		return false;
	return !type || (*rest && str_ieq(rest + 1, type));
}

bool amount_is_slices(const struct amount *amount)
{
	return amount_is(amount, "shard", NULL) ||
	       amount_is(amount, "mps", NULL);
}

struct amount *amount_in(struct vec *amounts, const char *name)
{
	struct amount *added;

	EACH (struct amount, amount, amounts)
		if (str_eq(amount->name, name))
			return amount;
	added = NEW(struct amount);
	added->name = xstrdup(name);
	vec_add(amounts, added);
	return added;
}

uint64_t share_gres_count(const struct share *share, const char *name)
{
	uint64_t count = 0;

	EACH (const struct amount, amount, &share->gres)
		if (amount_is(amount, name, NULL))
			count += amount->count;
	return count;
}

void tres_add_gres(struct tres *sum, const struct share *share)
{
	EACH (const struct amount, amount, &share->gres) {
		char *name = xstrndup(amount->name, strcspn(amount->name, ":"));

		amount_in(&sum->others, name)->count += amount->count;
		free(name);
	}
}

void amounts_print(struct buf *out, const struct vec *amounts)
{
	const char *separator = "";

	EACH (const struct amount, amount, amounts) {
		buf_printf(out, "%s%s:%ju", separator,
			   str_after(amount->name, "gres/") ?: amount->name,
			   (uintmax_t)amount->count);
		separator = ",";
		if (bit_next(&amount->units, 0) >= 0) {
			buf_adds(out, "(IDX:");
			bitmap_print(out, &amount->units);
			buf_addc(out, ')');
		} else if (amount_is(amount, "gpu", NULL)) {
			buf_adds(out, "(IDX:N/A)");
		}
	}
}
