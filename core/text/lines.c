#include "core/text/lines.h"

int label_width(uint32_t ntasks)
{
	int width = 1;

	for (uint32_t last = ntasks - 1; last >= 10; last /= 10)
		width++;
	return width;
}

static void pass_on(struct lines *l, struct line_style style, uint32_t rank,
		    const char *p, size_t len, struct buf *out)
{
	while (len) {
		const char *end =
			style.label_width ? memchr(p, '\n', len) : NULL;
		size_t n = end ? (size_t)(end + 1 - p) : len;

		if (style.label_width && !l->midway)
			buf_printf(out, "%*u: ", style.label_width, rank);
		buf_add(out, p, n);
		l->midway = !end;
		p += n;
		len -= n;
	}
}

void lines_add(struct lines *l, struct line_style style, uint32_t rank,
	       const struct buf *data, struct buf *out)
{
	const char *p = buf_str(data), *end = memrchr(p, '\n', data->len);
	size_t ready = end ? end + 1 - p : 0;

	if (style.unbuffered ||
	    (!end && l->partial.len + data->len >= LINE_BYTES_MAX))
		ready = data->len;
	if (ready) {
		pass_on(l, style, rank, l->partial.p, l->partial.len, out);
		buf_free(&l->partial);
		pass_on(l, style, rank, p, ready, out);
	}
	if (ready < data->len)
		buf_add(&l->partial, p + ready, data->len - ready);
}

void lines_end(struct lines *l, struct line_style style, uint32_t rank,
	       struct buf *out)
{
	pass_on(l, style, rank, l->partial.p, l->partial.len, out);
	buf_free(&l->partial);
	if (style.label_width && l->midway)
		buf_addc(out, '\n');
	l->midway = false;
}
