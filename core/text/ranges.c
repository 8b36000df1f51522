#include "core/text/ranges.h"

#include "core/text/quantity.h"

struct range {
	uint32_t first, last, step;
};

enum {
	WORDS = sizeof(struct range) / sizeof(uint32_t),
	OVERLAP_WORK_MAX = 8 * RANGES_MAX_INDEX
};

static struct range *range_at(const struct u32s *set, uint32_t i)
{
	return (struct range *)set->v + i;
}

static uint32_t size(const struct u32s *set)
{
	return set->n / WORDS;
}

static void add(struct u32s *set, struct range r)
{
	u32s_add(set, r.first);
	u32s_add(set, r.last);
	u32s_add(set, r.step);
}

static bool scan_range(const char **p, struct range *r)
{
	uint64_t first, last, step = 1;

	if (!scan_number(p, RANGES_MAX_INDEX, &first))
		return false;
	last = first;
	if (**p == '-') {
		++*p;
		if (!scan_number(p, RANGES_MAX_INDEX, &last) || last < first)
			return false;
		if (**p == ':' &&
		    (++*p, !scan_number(p, RANGES_MAX_INDEX, &step) || !step))
			return false;
	}
	*r = (struct range){ first, last - (last - first) % step, step };
	return true;
}

/* Rewrites ranges that are out of order or overlap. */
static void normalise(struct u32s *set)
{
	struct bitmap members = { 0 };

	for (uint32_t i = 0; i < size(set); i++) {
		const struct range *r = range_at(set, i);

		bit_set(&members, r->last);
		for (uint32_t index = r->first; index < r->last;
		     index += r->step)
			bit_set(&members, index);
	}
	set->n = 0;
	BIT_EACH (index, &members)
		ranges_append(set, index);
	bitmap_free(&members);
}

int ranges_parse(const char *text, struct u32s *set, struct err *err)
{
	const char *p = text;
	bool rising = true;
	uint64_t work = 0;
	struct range r;

	do {
		if (!scan_range(&p, &r) || (*p && *p != ',') ||
		    (work += (r.last - r.first) / r.step) > OVERLAP_WORK_MAX) {
			u32s_free(set);
			return err_set(
				err,
				"\"%.80s\" is not a list of indices; write it like 0-9, 1,3,8 or 0-15:4, with none above %d",
				text, RANGES_MAX_INDEX);
		}
		if (set->n && r.first <= range_at(set, size(set) - 1)->last)
			rising = false;
		add(set, r);
	} while (*p++);
	if (!rising)
		normalise(set);
	return 0;
}

void ranges_print(struct buf *out, const struct u32s *set, size_t max)
{
	size_t start = out->len;

	for (int64_t first = ranges_next(set, 0), at = 0; first >= 0;) {
		int64_t last = first, next;

		if (out->len > start)
			buf_addc(out, ',');
		if (max && out->len - start > max) {
			buf_adds(out, "...");
			return;
		}
		for (;; last = next) {
			while (range_at(set, at)->last < last)
				at++;
			if (range_at(set, at)->step == 1)
				last = range_at(set, at)->last;
			next = ranges_next(set, last + 1);
			if (next != last + 1)
				break;
		}
		buf_addu(out, first);
		if (last > first) {
			buf_addc(out, '-');
			buf_addu(out, last);
		}
		first = next;
	}
}

uint32_t ranges_count(const struct u32s *set)
{
	uint32_t count = 0;

	for (uint32_t i = 0; i < size(set); i++) {
		const struct range *r = range_at(set, i);

		count += (r->last - r->first) / r->step + 1;
	}
	return count;
}

int64_t ranges_next(const struct u32s *set, uint32_t from)
{
	uint32_t low = 0, high = size(set);
	const struct range *r;

	while (low < high) {
		uint32_t middle = (low + high) / 2;

		if (range_at(set, middle)->last < from)
			low = middle + 1;
		else
			high = middle;
	}
	if (low == size(set))
		return -1;
	r = range_at(set, low);
	if (from <= r->first)
		return r->first;
	return r->first + DIV_UP(from - r->first, r->step) * r->step;
}

bool ranges_has(const struct u32s *set, uint32_t index)
{
	return ranges_next(set, index) == index;
}

void ranges_append(struct u32s *set, uint32_t index)
{
	struct range *r = set->n ? range_at(set, size(set) - 1) : NULL;

	if (r && r->first == r->last)
		r->step = index - r->first;
	if (r && r->last + r->step == index)
		r->last = index;
	else
		add(set, (struct range){ index, index, 1 });
}

/* Adds the members of the range that lie below `end`. */
static void add_below(struct u32s *set, struct range r, uint32_t end)
{
	if (end <= r.first)
		return;
	r.last = end - 1 - (end - 1 - r.first) % r.step;
	if (r.first == r.last)
		ranges_append(set, r.first);
	else
		add(set, r);
}

void ranges_take(struct u32s *set, const struct u32s *wanted,
		 struct u32s *taken)
{
	struct u32s kept = { 0 };

	for (uint32_t i = 0; i < size(set); i++) {
		struct range r = *range_at(set, i);

		for (int64_t at = ranges_next(wanted, r.first);
		     at >= 0 && at <= r.last;
		     at = ranges_next(wanted, MAX(at + 1, r.first))) {
			if ((at - r.first) % r.step)
				continue;
			add_below(&kept, r, at);
			ranges_append(taken, at);
			r.first = at + r.step;
		}
		add_below(&kept, r, r.last + 1);
	}
	u32s_free(set);
	*set = kept;
}

uint32_t ranges_shift(struct u32s *set)
{
	struct range *r = range_at(set, 0);
	uint32_t least = r->first;

	if (r->first < r->last) {
		r->first += r->step;
	} else {
		set->n -= WORDS;
		memmove(r, r + 1, set->n * sizeof *set->v);
	}
	return least;
}

void bitmap_print(struct buf *out, const struct bitmap *bits)
{
	struct u32s set = { 0 };

	BIT_EACH (i, bits)
		ranges_append(&set, i);
	ranges_print(out, &set, 0);
	u32s_free(&set);
}

void counts_print(struct buf *out, const struct u32s *counts)
{
	for (uint32_t i = 0, run; i < counts->n; i += run) {
		for (run = 1;
		     i + run < counts->n && counts->v[i + run] == counts->v[i];)
			run++;
		buf_printf(out, "%s%u", i ? "," : "", counts->v[i]);
		if (run > 1)
			buf_printf(out, "(x%u)", run);
	}
}
