/* Spelling values, and laying them out in rows and records. */
#include "core/text/format.h"

#include "core/text/date.h"
#include "core/text/hostlist.h"
#include "core/text/quantity.h"
#include "core/text/words.h"

struct value field_get(const struct field *f, const void *row,
		       struct style *style)
{
	buf_cut(&style->scratch, 0);
	return f->get(row, style);
}

void value_print(struct buf *out, struct value v, const struct style *style)
{
	bool squeue = style->dialect == FOR_SQUEUE;

	switch (v.kind) {
	case V_BLANK:
		break;
	case V_TEXT:
		print_safe(out, v.text
					?: style->dialect == FOR_SACCT
					   ? ""
					   : "(null)");
		break;
	case V_NUMBER:
		buf_adds(out, v.number < 0 ? "-" : "");
		buf_addu(out, v.number < 0 ? -(uint64_t)v.number
					   : (uint64_t)v.number);
		break;
	case V_DURATION:
		if (v.number < 0)
			buf_adds(out, "UNLIMITED");
		else
			print_seconds(out, v.number, !squeue);
		break;
	case V_DATE:
		if (v.number)
			print_date(out, v.number, style->time_format,
				   style->now);
		else
			buf_adds(out, squeue ? "N/A" : "Unknown");
		break;
	case V_KILOBYTES:
		print_kilobytes(out, v.number, style->unit);
	}
}

/* Fits what was written since `start` to the column, counting characters and
 * not bytes. Text that is cut ends in `mark`, if there is one. */
static void fit(struct buf *out, size_t start, const struct column *c,
		char mark, bool may_cut)
{
	size_t seen = 0, last = start;

	for (size_t i = start; c->width && i < out->len; i++) {
		if ((out->p[i] & 0xc0) == 0x80)
			continue;
		if (seen++ == c->width) {
			if (may_cut)
				buf_cut(out, mark ? last : i);
			if (may_cut && mark)
				buf_addc(out, mark);
			return;
		}
		last = i;
	}
	if (c->width > seen) {
		size_t len = out->len - start, pad = c->width - seen;

		buf_fill(out, ' ', pad);
		if (c->right) {
			memmove(out->p + start + pad, out->p + start, len);
			memset(out->p + start, ' ', pad);
		}
	}
}

void print_row(struct buf *out, const struct vec *columns, const void *row,
	       struct style *style)
{
	EACH (const struct column, c, columns) {
		size_t start = out->len;

		if (c->field) {
			struct value v = row ? field_get(c->field, row, style)
					     : V_TEXT(c->field->heading);

			value_print(out, v, style);
			fit(out, start, c, 0,
			    v.kind != V_DURATION || !c->right);
		}
		if (c->suffix)
			buf_adds(out, c->suffix);
	}
	buf_addc(out, '\n');
}

void print_ruled_row(struct buf *out, const struct vec *columns,
		     const void *row, struct style *style,
		     const struct ruled *how)
{
	for (uint32_t i = 0; i < columns->n; i++) {
		const struct column *c = columns->v[i];
		size_t start = out->len;

		value_print(out,
			    row ? field_get(c->field, row, style)
				: V_TEXT(c->field->sacct),
			    style);
		if (!how->delimiter)
			fit(out, start, c, row ? '+' : 0, true);
		if (!how->delimiter || how->trailing || i + 1 < columns->n)
			buf_adds(out, how->delimiter ?: " ");
	}
	buf_addc(out, '\n');
	if (row || how->delimiter)
		return;
	EACH (const struct column, c, columns) {
		buf_fill(out, '-', c->width);
		buf_addc(out, ' ');
	}
	buf_addc(out, '\n');
}

static const struct field *by_key(const struct field *f, const char *key,
				  size_t n)
{
	while (!f->show || strncmp(f->show, key, n) != 0 || f->show[n]) {
		assert(f->get);
		f++;
	}
	return f;
}

void print_record(struct buf *out, const char *layout,
		  const struct field *table, const void *row,
		  struct style *style, bool one_line)
{
	const char *gap = "";

	for (const char *p = layout; *p;) {
		size_t n = strcspn(p, " \n");
		const struct field *f = by_key(table, p, n);
		struct value v = field_get(f, row, style);

		if (v.kind != V_BLANK) {
			buf_printf(out, "%s%s=", gap, f->show);
			value_print(out, v, style);
			gap = " ";
		}
		if (p[n] == '\n' && !one_line)
			gap = "\n   ";
		p += n + (p[n] != '\0');
	}
	buf_adds(out, one_line ? "\n" : "\n\n");
}

/* A row with its keys worked out once. */
struct keyed {
	void *row;
	uint32_t place;
	struct value keys[];
};

static int value_compare(const struct value *a, const struct value *b)
{
	if (a->kind == V_DURATION && b->kind == V_DURATION)
		return CMP((uint64_t)a->number, (uint64_t)b->number);
	if (a->number != b->number || a->text == b->text)
		return CMP(a->number, b->number);
	return hostname_compare(a->text ?: "", b->text ?: "");
}

static int compare_keyed(const void *pa, const void *pb, void *arg)
{
	const struct keyed *a = pa, *b = pb;
	const struct vec *keys = arg;

	for (uint32_t i = 0; i < keys->n; i++) {
		int order = value_compare(&a->keys[i], &b->keys[i]);

		if (order)
			return ((const struct column *)keys->v[i])->descending
				       ? -order
				       : order;
	}
	return CMP(a->place, b->place);
}

void rows_sort(struct vec *rows, const struct vec *keys, struct style *style)
{
	size_t size = sizeof(struct keyed) + keys->n * sizeof(struct value);
	char *all = xcalloc(rows->n, size);
	struct strs copies = { 0 };

	for (uint32_t i = 0; i < rows->n; i++) {
		struct keyed *k = (struct keyed *)(all + i * size);

		*k = (struct keyed){ .row = rows->v[i], .place = i };
		for (uint32_t j = 0; j < keys->n; j++) {
			k->keys[j] =
				field_get(((struct column *)keys->v[j])->field,
					  k->row, style);
			if (k->keys[j].text &&
			    k->keys[j].text == style->scratch.p) {
				strs_add(&copies, k->keys[j].text);
				k->keys[j].text = copies.v[copies.n - 1];
			}
		}
		rows->v[i] = k;
	}
	vec_sort(rows, compare_keyed, (void *)keys);
	for (uint32_t i = 0; i < rows->n; i++)
		rows->v[i] = ((struct keyed *)rows->v[i])->row;
	strs_free(&copies);
	free(all);
}
