/* core/base/buf.h - growing bytes, always followed by a NUL. Zero is empty. */
#pragma once

#include <stdarg.h>

#include "core/base/mem.h"

/* Borrowed bytes. */
struct slice {
	const char *p;
	size_t len;
};

struct buf {
	char *p;
	size_t len, cap;
};

void buf_enlarge(struct buf *b, size_t n); /* for buf_room() */

/* Makes room for n more bytes and returns where they go; see buf_grew(). */
static inline char *buf_room(struct buf *b, size_t n)
{
	if (!b->p || b->cap - b->len <= n)
		buf_enlarge(b, n);
	return b->p + b->len;
}

static inline void buf_grew(struct buf *b, size_t n)
{
	b->len += n;
	b->p[b->len] = '\0';
}

static inline void buf_addc(struct buf *b, char c)
{
	*buf_room(b, 1) = c;
	buf_grew(b, 1);
}

void buf_add(struct buf *b, const void *data, size_t n);
void buf_adds(struct buf *b, const char *s);
void buf_addu(struct buf *b, uint64_t number);
void buf_fill(struct buf *b, char c, size_t n);
PRINTF(2) void buf_printf(struct buf *b, const char *format, ...);
void buf_vprintf(struct buf *b, const char *format, va_list args);
/* Adds the separator unless the buffer is empty. */
void buf_sep(struct buf *b, const char *separator);
void buf_drop(struct buf *b, size_t n); /* removes the first n bytes */
void buf_cut(struct buf *b, size_t len); /* keeps the first len bytes */
const char *buf_str(const struct buf *b); /* never NULL */
char *buf_take(struct buf *b); /* hands over the text; leaves b empty */
void buf_free(struct buf *b);
