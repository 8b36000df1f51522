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

static const struct field *by_letter(const struct field *f, char letter,
				     struct err *err)
{
	for (; letter && f->get; f++)
		if (f->letter == letter)
			return f;
	err_set(err, "Invalid format specification: %%%.1s", &letter);
	return NULL;
}

/* sacct also takes the start of a name. */
static const struct field *by_name(const struct field *table, const char *name,
				   bool sacct, struct err *err)
{
	struct speller speller = { .typed = name };
	const struct field *partial = NULL;

	for (const struct field *f = table; f->get; f++) {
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
	struct column *c = add_column(columns, NULL);

	for (const char *p = format;; p++) {
		size_t n = strcspn(p, "%");

		c->suffix = xstrndup(p, n);
		p += n + strspn(p + n, "%");
		if (!*p)
			return 0;
		c = add_column(columns, NULL);
		if (scan_width(&p, c, err) < 0)
			return -1;
		c->field = by_letter(table, *p, err);
		if (!c->field)
			return -1;
	}
}

static int add_named(char *item, const struct field *table, struct vec *columns,
		     struct err *err)
{
	const char *name = strsep(&item, ":"), *rest = item;
	struct column *c =
		add_column(columns, by_name(table, name, false, err));

	c->width = NAMED_WIDTH;
	if (!c->field || (rest && scan_width(&rest, c, err) < 0))
		return -1;
	c->suffix = xstrdup(rest);
	return 0;
}

static int add_sacct(char *item, const struct field *table, struct vec *columns,
		     struct err *err)
{
	const char *name = strsep(&item, "%"), *rest = item;
	struct column *c = add_column(columns, by_name(table, name, true, err));

	if (!c->field)
		return -1;
	c->right = rest ? *rest != '-' : c->field->width > 0;
	if (rest && (rest += !c->right, scan_width(&rest, c, err) < 0))
		return -1;
	if (!c->width)
		c->width = abs(c->field->width);
	return 0;
}

static int add_sort_key(char *item, const struct field *table,
			struct vec *columns, struct err *err)
{
	const char *key = item + strspn(item, "+-#");
	struct column *c = add_column(
		columns, *key && key[1] ? by_name(table, key, false, err)
					: by_letter(table, *key, err));

	c->descending = item[0] == '-';
	return c->field ? 0 : -1;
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

void columns_free(struct vec *columns)
{
	EACH (struct column, c, columns) {
		free(c->suffix);
		free(c);
	}
	vec_free(columns);
}
