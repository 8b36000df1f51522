#include "core/base/mem.h"

#include <stdarg.h>
#include <stdio.h>

static void *checked(void *p)
{
	if (!p) {
		fputs("sluice: out of memory\n", stderr);
		abort();
	}
	return p;
}

/* glibc's calloc() passes over the thread's cache of small blocks, which
 * malloc() uses. A compiler would fuse malloc() and memset() into calloc(). */
void *xcalloc(size_t n, size_t size)
{
	enum { CACHED_MAX = 1024 };
	void *p;

	if (n != 1 || !size || size > CACHED_MAX)
		return checked(calloc(n ? n : 1, size));
	p = checked(malloc(size));
	explicit_bzero(p, size);
	return p;
}

void *xrealloc(void *p, size_t size)
{
	return checked(realloc(p, size ? size : 1));
}

char *xstrdup(const char *s)
{
	return s ? checked(strdup(s)) : NULL;
}

char *xstrndup(const char *s, size_t n)
{
	return checked(strndup(s, n));
}

char *xasprintf(const char *format, ...)
{
	va_list args;
	char *s;

	va_start(args, format);
	if (vasprintf(&s, format, args) < 0)
		s = NULL;
	va_end(args);
	return checked(s);
}

void str_set(char **slot, const char *s)
{
	char *copy = xstrdup(s);

	free(*slot);
	*slot = copy;
}

void str_lower(char *s)
{
	for (; s && *s; s++)
		if (*s >= 'A' && *s <= 'Z')
			*s += 'a' - 'A';
}

bool str_eq(const char *a, const char *b)
{
	return a && b ? strcmp(a, b) == 0 : a == b;
}

bool str_ieq(const char *a, const char *b)
{
	return a && b ? strcasecmp(a, b) == 0 : a == b;
}

const char *str_after(const char *s, const char *prefix)
{
	size_t n = strlen(prefix);

	return strncmp(s, prefix, n) == 0 ? s + n : NULL;
}

bool list_has(const char *list, const char *item)
{
	while (list && item && *list) {
		size_t n = strcspn(list, ",");

		if (strncasecmp(list, item, n) == 0 && !item[n])
			return true;
		list += n + (list[n] == ',');
	}
	return false;
}
