#include "core/model/gpu_bind.h"

#include <ctype.h>
#include <errno.h>

#include "core/text/quantity.h"

enum { LIST_MAX = 1 << 16 };

/* ITEM[*REPEATS],... */
static bool read_list(struct gpu_bind *bind, const char *p)
{
	do {
		uint64_t number, repeats = 1;
		char *end;

		errno = 0;
		number = strtoull(
			p, &end,
			bind->how == BIND_MASK || str_after(p, "0x") ? 16 : 10);
		if (!isxdigit((unsigned char)*p) || end == p || errno ||
		    number > UINT32_MAX)
			return false;
		p = end + (*end == '*');
		if (*end == '*' &&
		    !scan_number(&p, LIST_MAX - bind->list.n, &repeats))
			return false;
		while (repeats-- && bind->list.n < LIST_MAX)
			u32s_add(&bind->list, number);
	} while (*p++ == ',');
	return !p[-1] && bind->list.n;
}

static int parse(struct gpu_bind *bind, const char *text, struct err *err)
{
	static const char *const starts[] = {
		[BIND_NONE] = "none",	   [BIND_CLOSEST] = "closest",
		[BIND_MAP] = "map_gpu:",   [BIND_MASK] = "mask_gpu:",
		[BIND_SINGLE] = "single:", [BIND_PER_TASK] = "per_task:"
	};
	const char *how = str_after(text, "verbose,") ?: text, *rest = NULL;
	uint64_t count = 0;
	bool valid;

	bind->verbose = how != text || str_eq(text, "verbose");
	if (str_eq(text, "verbose"))
		return 0;
	for (bind->how = 0; bind->how < LEN(starts); bind->how++)
		if ((rest = str_after(how, starts[bind->how])))
			break;
	if (bind->how == BIND_MAP || bind->how == BIND_MASK)
		valid = read_list(bind, rest);
	else
		valid = rest &&
			(bind->how <= BIND_CLOSEST ||
			 (scan_number(&rest, UINT16_MAX, &count) && count)) &&
			!*rest;
	bind->count = count;
	return valid ? 0
		     : err_code(
			       err, E_INVALID_GRES,
			       "\"%s\" is not closest, none, single:N, per_task:N, map_gpu:LIST or mask_gpu:LIST",
			       text);
}

int gpu_bind_read(struct gpu_bind *bind, const struct spec *spec,
		  struct err *err)
{
	uint32_t per_task =
		MIN(gres_count(spec->tres_per_task, "gpu"), UINT16_MAX);

	*bind = (struct gpu_bind){ .how = per_task		 ? BIND_PER_TASK
					  : spec->ntasks_per_gpu ? BIND_SINGLE
								 : BIND_NONE,
				   .count = per_task ?: spec->ntasks_per_gpu };
	return spec->gpu_bind ? parse(bind, spec->gpu_bind, err) : 0;
}

static bool sees(const struct gpu_bind *bind, const struct vec *gpus,
		 uint32_t i, uint32_t nth, const struct bitmap *cores)
{
	uint32_t item = bind->list.n ? bind->list.v[nth % bind->list.n] : 0;

	switch (bind->how) {
	case BIND_CLOSEST:
		return bitmap_meets(&((const struct device *)gpus->v[i])->cores,
				    cores);
	case BIND_MAP:
		return i == item % gpus->n;
	case BIND_MASK:
		return i < 32 && item >> i & 1;
	case BIND_SINGLE:
		return i == nth / bind->count % gpus->n;
	case BIND_PER_TASK:
		return (i + gpus->n - (uint64_t)nth * bind->count % gpus->n) %
			       gpus->n <
		       bind->count;
	default:
		return true;
	}
}

void gpu_bind_select(const struct gpu_bind *bind, const struct vec *gpus,
		     uint32_t nth, const struct bitmap *cores,
		     struct bitmap *seen)
{
	for (uint32_t i = 0; i < gpus->n; i++)
		if (sees(bind, gpus, i, nth, cores))
			bit_set(seen, i);
	if (bit_next(seen, 0) < 0)
		for (uint32_t i = 0; i < gpus->n; i++)
			bit_set(seen, i);
}

static int option_parse(const struct type *type UNUSED, void *member,
			const char *text, struct err *err)
{
	struct gpu_bind bind = { 0 };
	int rc = parse(&bind, text, err);

	u32s_free(&bind.list);
	if (rc == 0)
		str_set(member, text);
	return rc;
}

static int tres_parse(const struct type *type, void *member, const char *text,
		      struct err *err)
{
	const char *how = str_after(text, "gres/gpu:");

	if (!how || strchr(how, '+'))
		return err_set(
			err, "only GPUs can be bound, as in gres/gpu:closest");
	return option_parse(type, member, how, err);
}

static void option_print(const struct type *type UNUSED, const void *member,
			 struct buf *out)
{
	buf_adds(out, *(char *const *)member ?: "");
}

static void tres_bind_print(const struct type *type UNUSED, const void *member,
			    struct buf *out)
{
	if (*(char *const *)member)
		buf_printf(out, "gres/gpu:%s", *(char *const *)member);
}

const struct type type_gpu_bind = { option_parse, option_print };
const struct type type_tres_bind = { tres_parse, tres_bind_print };
