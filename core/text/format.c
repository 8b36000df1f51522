/* Spelling values, and laying them out in rows and records. */
#include "core/text/format.h"

#include <stdarg.h>

#include "core/text/date.h"
#include "core/text/quantity.h"
#include "core/text/words.h"

struct value field_get(const struct field *f, const void *row,
		       struct style *style)
{
	buf_cut(&style->scratch, 0);
	return f->get(row, style);
}

struct value value_printf(struct style *style, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	buf_vprintf(&style->scratch, format, args);
	va_end(args);
	return V_SCRATCH(style);
}

struct value value_user(struct style *style, uint32_t uid)
{
	return style->user_name ? V_TEXT(style->user_name(uid)) : V_NUMBER(uid);
}

struct value value_group(struct style *style, uint32_t gid)
{
	return style->group_name ? V_TEXT(style->group_name(gid))
				 : V_NUMBER(gid);
}

void value_print(struct buf *out, struct value v, const struct style *style)
{
	bool squeue = style->dialect == FOR_SQUEUE;

	switch (v.kind) {
	case V_BLANK:
		break;
	case V_TEXT:
	case V_HOSTS:
	case V_NONE:
	case V_UNLIMITED:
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
			    !c->right || (v.kind != V_DURATION &&
					  v.kind != V_UNLIMITED));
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

void print_pairs(struct buf *out, const struct vec *columns, const void *row,
		 struct style *style, bool one_line, bool first)
{
	const char *gap = first ? "" : one_line ? " " : "\n   ";

	EACH (const struct column, c, columns) {
		struct value v = field_get(c->field, row, style);

		if (c->own_line && !one_line && *gap)
			gap = "\n   ";
		if (v.kind == V_BLANK)
			continue;
		buf_adds(out, gap);
		buf_adds(out, c->field->show);
		buf_addc(out, '=');
		value_print(out, v, style);
		gap = " ";
	}
}

void print_record(struct buf *out, const char *layout,
		  const struct field *table, const void *row,
		  struct style *style, bool one_line)
{
	struct vec columns = { 0 };

	columns_from_layout(layout, table, &columns);
	print_pairs(out, &columns, row, style, one_line, true);
	buf_adds(out, one_line ? "\n" : "\n\n");
	columns_free(&columns);
}
