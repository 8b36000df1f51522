#include "core/text/hostlist.h"

#include <ctype.h>

#include "core/text/quantity.h"

#define SEPARATORS ", \t\r\n"
#define DIGITS_MAX 18
#define NUMBER_MAX UINT64_C(999999999999999999)

struct span {
	uint64_t first, last;
	int width;
};

/* Reads "07" or "07-12" and the "," or "]" after it. */
static bool scan_span(const char **p, struct span *s)
{
	const char *start = *p;

	if (!scan_number(p, NUMBER_MAX, &s->first))
		return false;
	s->width = (int)(*p - start);
	s->last = s->first;
	if (**p == '-' && (++*p, !scan_number(p, NUMBER_MAX, &s->last)))
		return false;
	if (s->last < s->first || s->width > DIGITS_MAX ||
	    (**p != ',' && **p != ']'))
		return false;
	++*p;
	return true;
}

/* Steps past the spans after a "[". Counts their numbers, up to the limit, and
 * the digits of the longest. */
static bool measure_spans(const char **p, uint64_t *choices, size_t *digits)
{
	struct span s;

	*choices = *digits = 0;
	do {
		size_t needed = 1;

		if (!scan_span(p, &s))
			return false;
		*choices =
			MIN(*choices + s.last - s.first + 1, HOSTLIST_MAX + 1U);
		while (s.last /= 10)
			needed++;
		*digits = MAX(*digits, MAX(needed, (size_t)s.width));
	} while ((*p)[-1] == ',');
	return true;
}

/* Checks one item, steps past it and counts its names, up to the limit. */
static int measure(const char **p, uint64_t *count, struct err *err)
{
	size_t length = 0;

	for (*count = 1; **p && !strchr(SEPARATORS, **p);) {
		uint64_t choices = 1;
		size_t bytes = 1;

		if (**p == ']')
			return err_set(err, "a ] has no [");
		if (*(*p)++ == '[' && !measure_spans(p, &choices, &bytes))
			return err_set(
				err,
				"brackets take rising ranges, like [1-4,7]");
		length += bytes;
		if (length > HOSTNAME_MAX)
			return err_set(err, "a name is longer than %d bytes",
				       HOSTNAME_MAX);
		*count = MIN(*count * choices, HOSTLIST_MAX + 1U);
	}
	return 0;
}

/* Adds each name that starts with `name` and goes on as the checked text. */
static void expand(const char *p, struct buf *name, struct strs *names)
{
	size_t plain = strcspn(p, "[" SEPARATORS), len;
	const char *rest;
	struct span s;

	buf_add(name, p, plain);
	p += plain;
	if (*p++ != '[') {
		strs_add(names, buf_str(name));
		return;
	}
	rest = strchr(p, ']') + 1;
	len = name->len;
	while (p < rest && scan_span(&p, &s)) {
		for (uint64_t i = s.first; i <= s.last; i++) {
			buf_cut(name, len);
			buf_printf(name, "%0*ju", s.width, (uintmax_t)i);
			expand(rest, name, names);
		}
	}
}

int hostlist_count(const char *text, uint32_t *n, struct err *err)
{
	uint64_t total = 0, count;

	for (const char *p = text; *(p += strspn(p, SEPARATORS));
	     total += count)
		if (measure(&p, &count, err) < 0)
			return err_wrap(err, "bad host list \"%.80s\"", text);
	if (total > HOSTLIST_MAX)
		return err_set(
			err,
			"host list \"%.80s\" has more than the limit of %d names",
			text, HOSTLIST_MAX);
	*n = total;
	return 0;
}

int hostlist_expand(const char *text, struct strs *names, struct err *err)
{
	struct buf name = { 0 };
	uint64_t count;

	if (hostlist_count(text, &(uint32_t){ 0 }, err) < 0)
		return -1;
	for (const char *p = text; *(p += strspn(p, SEPARATORS));
	     measure(&p, &count, err)) {
		buf_cut(&name, 0);
		expand(p, &name, names);
	}
	buf_free(&name);
	return 0;
}

/* A name as a prefix and the number that ends it, if one does. */
struct numbered {
	const char *name;
	size_t prefix, digits;
	uint64_t number;
};

static struct numbered split(const char *name)
{
	struct numbered s = { .name = name, .prefix = strlen(name) };

	for (; s.prefix && s.digits < DIGITS_MAX &&
	       isdigit((unsigned char)name[s.prefix - 1]);
	     s.prefix--)
		s.digits++;
	s.number = strtoull(name + s.prefix, NULL, 10);
	return s;
}

static bool same_family(const struct numbered *a, const struct numbered *b)
{
	return a->digits && b->digits && a->prefix == b->prefix &&
	       memcmp(a->name, b->name, a->prefix) == 0;
}

/* Whether a range that is written with a's width gives b after a. */
static bool follows(const struct numbered *a, const struct numbered *b)
{
	return b->number == a->number + 1 &&
	       (b->digits == a->digits ||
		(b->digits > a->digits && b->name[b->prefix] != '0'));
}

/* Writes the family that starts at names[i]; returns the index after it. */
static uint32_t fold_family(const struct strs *names, uint32_t i,
			    struct buf *out)
{
	struct numbered last = split(names->v[i]), next;
	bool in_range = false;
	uint32_t end = i + 1;

	while (end < names->n &&
	       (next = split(names->v[end]), same_family(&last, &next)))
		end++;
	if (end == i + 1) {
		buf_adds(out, last.name);
		return end;
	}
	buf_printf(out, "%.*s[%s", (int)last.prefix, last.name,
		   last.name + last.prefix);
	for (i++; i < end; i++, last = next) {
		next = split(names->v[i]);
		if (in_range && !follows(&last, &next))
			buf_printf(out, "-%s", last.name + last.prefix);
		in_range = follows(&last, &next);
		if (!in_range)
			buf_printf(out, ",%s", next.name + next.prefix);
	}
	if (in_range)
		buf_printf(out, "-%s", last.name + last.prefix);
	buf_addc(out, ']');
	return end;
}

char *hostlist_fold(const struct strs *names)
{
	struct buf out = { 0 };

	for (uint32_t i = 0; i < names->n;) {
		buf_sep(&out, ",");
		i = fold_family(names, i, &out);
	}
	return buf_take(&out);
}

int hostname_compare(const char *a, const char *b)
{
	for (;;) {
		size_t na = strspn(a, "0123456789"),
		       nb = strspn(b, "0123456789");
		size_t n = na && nb ? na : 1;
		int order =
			na && nb && na != nb ? CMP(na, nb) : strncmp(a, b, n);

		if (order || !*a)
			return order;
		a += n;
		b += n;
	}
}

static int compare_names(const void *a, const void *b)
{
	return hostname_compare(*(char *const *)a, *(char *const *)b);
}

void hostlist_sort(struct strs *names)
{
	uint32_t kept = 1;

	if (names->n < 2)
		return;
	qsort(names->v, names->n, sizeof(char *), compare_names);
	for (uint32_t i = 1; i < names->n; i++) {
		if (str_eq(names->v[i], names->v[kept - 1]))
			free(names->v[i]);
		else
			names->v[kept++] = names->v[i];
	}
	names->n = kept;
	names->v[kept] = NULL;
}
