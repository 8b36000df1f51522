/* Reading the formats that choose output fields. */
#include "core/text/format.h"
#include "core/text/quantity.h"
#include "core/text/words.h"

enum { WIDTH_MAX = 65535, NAMED_WIDTH = 20 };

static struct column *add_column(struct vec *columns, const struct field *field)
{
	struct column *c = NEW(struct column);

	c->field = field;
	vec_add(columns, c);
	return c;
}

static const struct field *by_letter(const struct field *table, char letter)
{
	FIELDS_EACH(f, table)
	if (letter && f->letter == letter)
		return f;
	return NULL;
}

static int no_letter(char letter, struct err *err)
{
	return err_set(err, "Invalid format specification: %%%.1s", &letter);
}

/* Every field that has a letter, with bars between them. */
static void add_lettered(const struct field *table, struct vec *columns)
{
	struct column *last = NULL;

	for (const char *p =
		     "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
	     *p; p++) {
		if (!by_letter(table, *p))
			continue;
		if (last)
			last->suffix = xstrdup("|");
		last = add_column(columns, by_letter(table, *p));
	}
}

/* sacct also takes the start of a name. */
static const struct field *by_name(const struct field *table, const char *name,
				   bool sacct, struct err *err)
{
	struct speller speller = { .typed = name };
	const struct field *partial = NULL;

	FIELDS_EACH(f, table)
	{
		const char *known = sacct ? f->sacct : f->name;

		if (str_ieq(known, name))
			return f;
		if (sacct && known && !partial &&
		    strncasecmp(known, name, strlen(name)) == 0)
			partial = f;
		speller_try(&speller, known);
	}
	if (!partial) {
		err_set(err, "Invalid field requested: \"%s\"", name);
		speller_suggest(&speller, "", err);
	}
	return partial;
}

/* Reads [.][WIDTH]. */
static int scan_width(const char **p, struct column *c, struct err *err)
{
	uint64_t width = 0;

	if (**p == '.') {
		c->right = true;
		++*p;
	}
	if (!scan_number(p, WIDTH_MAX, &width) && width)
		return err_set(err, "a column can be at most %d wide",
			       WIDTH_MAX);
	c->width = width;
	return 0;
}

int columns_from_letters(const char *format, const struct field *table,
			 struct vec *columns, struct err *err)
{
	struct column *c;

	if (str_ieq(format, "%all")) {
		add_lettered(table, columns);
		return 0;
	}
	c = add_column(columns, NULL);
	for (const char *p = format;; p++) {
		size_t n = strcspn(p, "%");

		c->suffix = xstrndup(p, n);
		p += n + strspn(p + n, "%");
		if (!*p)
			return 0;
		c = add_column(columns, NULL);
		if (scan_width(&p, c, err) < 0)
			return -1;
		c->field = by_letter(table, *p);
		if (!c->field)
			return no_letter(*p, err);
	}
}

static int add_named(char *item, const struct field *table, struct vec *columns,
		     struct err *err)
{
	const char *name = strsep(&item, ":"), *rest = item;
	struct column *c;

	if (str_ieq(name, "all")) {
		add_lettered(table, columns);
		return 0;
	}
	c = add_column(columns, by_name(table, name, false, err));
	c->width = NAMED_WIDTH;
	if (!c->field || (rest && scan_width(&rest, c, err) < 0))
		return -1;
	c->suffix = xstrdup(rest);
	return 0;
}

/* `width` is NULL or [-]NUMBER. */
static int add_ruled(const struct field *f, const char *width,
		     struct vec *columns, struct err *err)
{
	struct column *c = add_column(columns, f);

	if (!f)
		return -1;
	c->right = width ? *width != '-' : f->width > 0;
	if (width && (width += !c->right, scan_width(&width, c, err) < 0))
		return -1;
	if (!c->width)
		c->width = abs(f->width);
	return 0;
}

static int add_sacct(char *item, const struct field *table, struct vec *columns,
		     struct err *err)
{
	const char *name = strsep(&item, "%");

	if (!str_ieq(name, "all"))
		return add_ruled(by_name(table, name, true, err), item, columns,
				 err);
	FIELDS_EACH(f, table)
	if (f->sacct && add_ruled(f, item, columns, err) < 0)
		return -1;
	return 0;
}

static int add_sort_key(char *item, const struct field *table,
			struct vec *columns, struct err *err)
{
	const char *key = item + strspn(item, "+-#");
	bool named = *key && key[1];
	struct column *c =
		add_column(columns, named ? by_name(table, key, false, err)
					  : by_letter(table, *key));

	c->descending = item[0] == '-';
	return c->field ? 0 : named ? -1 : no_letter(*key, err);
}

static int
add_each(const char *format, const char *separators,
	 int (*add)(char *, const struct field *, struct vec *, struct err *),
	 const struct field *table, struct vec *columns, struct err *err)
{
	struct strs items = { 0 };
	int rc = 0;

	strs_split(&items, format, separators);
	for (uint32_t i = 0; rc == 0 && i < items.n; i++)
		rc = add(items.v[i], table, columns, err);
	strs_free(&items);
	return rc;
}

int columns_from_names(const char *format, const struct field *table,
		       struct vec *columns, struct err *err)
{
	return add_each(format, ",", add_named, table, columns, err);
}

int columns_from_sacct(const char *format, const struct field *table,
		       struct vec *columns, struct err *err)
{
	return add_each(format, ", ", add_sacct, table, columns, err);
}

int columns_from_sort(const char *keys, const struct field *table,
		      struct vec *columns, struct err *err)
{
	return add_each(keys, ",", add_sort_key, table, columns, err);
}

static const struct field *by_key(const struct field *table, const char *key,
				  size_t n)
{
	FIELDS_EACH(f, table)
	if (f->show && strncmp(f->show, key, n) == 0 && !f->show[n])
		return f;
	return NULL;
}

void columns_from_layout(const char *layout, const struct field *table,
			 struct vec *columns)
{
	for (const char *p = layout; *p;) {
		size_t n = strcspn(p, " \n");
		struct column *c = add_column(columns, by_key(table, p, n));

		assert(c->field);
		c->own_line = p > layout && p[-1] == '\n';
		p += n + (p[n] != '\0');
	}
}

const struct field *field_named(const struct field *table, const char *name)
{
	FIELDS_EACH(f, table)
	if (str_eq(f->name, name) || str_eq(f->sacct, name) ||
	    str_eq(f->show, name))
		return f;
	abort();
}

void columns_free(struct vec *columns)
{
	EACH (struct column, c, columns) {
		free(c->suffix);
		free(c);
	}
	vec_free(columns);
}
