/* core/base/mem.h - allocation that cannot fail, and small shared macros.
 *
 * Every size that reaches these functions has been checked against a stated
 * limit, so running out of memory aborts; nothing acknowledged is lost by it.
 */
#pragma once

#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define LEN(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define CMP(a, b) (((a) > (b)) - ((a) < (b)))
#define DIV_UP(a, b) (((a) + (b)-1) / (b))
#define OWNER(ptr, type, member) \
	((type *)((char *)(ptr)-offsetof(type, member)))
#define NEW(type) ((type *)xcalloc(1, sizeof(type)))
#define PRINTF(format_at) \
	__attribute__((format(printf, format_at, format_at + 1)))
#define UNUSED __attribute__((unused))
#define NONNULL __attribute__((returns_nonnull))

NONNULL void *xcalloc(size_t n, size_t size);
NONNULL void *xrealloc(void *p, size_t size);
char *xstrdup(const char *s); /* NULL gives NULL */
NONNULL char *xstrndup(const char *s, size_t n);
NONNULL PRINTF(1) char *xasprintf(const char *format, ...);

/* Replaces *slot by a copy of s, which may be NULL or point into *slot. */
void str_set(char **slot, const char *s);
void str_lower(char *s); /* its ASCII letters; accepts NULL */
/* NULL equals only NULL. */
bool str_eq(const char *a, const char *b);
bool str_ieq(const char *a, const char *b);
/* What follows the prefix, or NULL if s does not start with it. */
const char *str_after(const char *s, const char *prefix);
/* Whether a comma list, which may be NULL, has the item, in any case. */
bool list_has(const char *list, const char *item);
