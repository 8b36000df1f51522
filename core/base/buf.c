#include "core/base/buf.h"

#include <stdio.h>

void buf_enlarge(struct buf *b, size_t n)
{
	b->cap = MAX(b->cap * 2, b->len + n + 32);
	b->p = xrealloc(b->p, b->cap);
	b->p[b->len] = '\0';
}

void buf_add(struct buf *b, const void *data, size_t n)
{
	if (n) {
		memcpy(buf_room(b, n), data, n);
		buf_grew(b, n);
	}
}

void buf_adds(struct buf *b, const char *s)
{
	buf_add(b, s, strlen(s));
}

void buf_addu(struct buf *b, uint64_t number)
{
	char digits[20];
	size_t at = sizeof digits;

	do
		digits[--at] = (char)('0' + number % 10);
	while (number /= 10);
	buf_add(b, digits + at, sizeof digits - at);
}

void buf_fill(struct buf *b, char c, size_t n)
{
	memset(buf_room(b, n), c, n);
	buf_grew(b, n);
}

void buf_vprintf(struct buf *b, const char *format, va_list given)
{
	for (size_t room = 64;;) {
		char *at = buf_room(b, room);
		va_list args;
		int n;

		va_copy(args, given);
		n = vsnprintf(at, room + 1, format, args);
		va_end(args);
		if (n < 0 || (size_t)n <= room) {
			buf_grew(b, n < 0 ? 0 : n);
			return;
		}
		room = n;
	}
}

void buf_printf(struct buf *b, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	buf_vprintf(b, format, args);
	va_end(args);
}

void buf_sep(struct buf *b, const char *separator)
{
	if (b->len)
		buf_adds(b, separator);
}

void buf_drop(struct buf *b, size_t n)
{
	if (n) {
		b->len -= n;
		memmove(b->p, b->p + n, b->len + 1);
	}
}

void buf_cut(struct buf *b, size_t len)
{
	if (len < b->len) {
		b->len = len;
		b->p[len] = '\0';
	}
}

const char *buf_str(const struct buf *b)
{
	return b->p ? b->p : "";
}

char *buf_take(struct buf *b)
{
	char *text = b->p ? xrealloc(b->p, b->len + 1) : xstrdup("");

	*b = (struct buf){ 0 };
	return text;
}

void buf_free(struct buf *b)
{
	free(b->p);
	*b = (struct buf){ 0 };
}
