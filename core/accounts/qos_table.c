/* The output of `sacctmgr -P show qos`, since a dump from before Slurm 24.05
 * has no QOS.
 */
#include "core/accounts/orders.h"

static int try_term(const char *key, const char *value, struct err *err)
{
	const struct attr *attr = attr_find(key, IN_QOS, err);
	struct qos *qos = NEW(struct qos);
	int rc = !attr ? -1
		 : attr->type || attr->is_limit
			 ? attr_set(attr, IN_QOS, qos, 0, value, err)
			 : err_set(err, "it has no effect here");

	qos_free(qos);
	return rc;
}

/* One flag that is not offered should not take the others with it. */
static void add_cell(struct books_order *order, const char *key,
		     const char *cell, struct strs *left_out)
{
	struct strs items = { 0 };
	struct buf kept = { 0 };
	struct err err;

	strs_split(&items, cell, str_ieq(key, "Flags") ? "," : "");
	EACH (const char, item, &items) {
		if (try_term(key, item, &err) < 0) {
			strs_give(left_out,
				  xasprintf("%s=%s of QOS %s: %s", key, item,
					    order->names.v[0], err.msg));
			continue;
		}
		buf_sep(&kept, ",");
		buf_adds(&kept, item);
	}
	if (kept.len)
		vec_add(&order->set,
			wire_dup(term_schema,
				 &(struct term){ (char *)key, 0, kept.p }));
	strs_free(&items);
	buf_free(&kept);
}

/* The last cell takes any further bars, as a description may have them. */
static void split_row(const char *p, uint32_t most, struct strs *cells)
{
	for (;; p++) {
		size_t n = cells->n + 1 == most ? strlen(p) : strcspn(p, "|");

		strs_give(cells, xstrndup(p, n));
		if (!*(p += n))
			return;
	}
}

static int read_row(const struct strs *keys, const char *line,
		    struct vec *orders, struct strs *left_out, struct err *err)
{
	struct books_order *order = NEW(struct books_order);
	struct strs cells = { 0 };
	int rc = 0;

	split_row(line, keys->n, &cells);
	*order = (struct books_order){ BOOKS_PUT, OF_QOS };
	strs_add(&order->names, cells.v[0]);
	str_lower(order->names.v[0]);
	vec_add(orders, order);
	if (cells.n != keys->n)
		rc = err_set(
			err,
			"the row of %.60s has %u fields, and the headings have %u",
			cells.v[0], cells.n, keys->n);
	for (uint32_t i = 1; rc == 0 && i < cells.n; i++)
		if (*keys->v[i] && !str_ieq(keys->v[i], "ID"))
			add_cell(order, keys->v[i], cells.v[i], left_out);
	strs_free(&cells);
	return rc;
}

int qos_table_read(const char *text, struct vec *orders, struct strs *left_out,
		   struct err *err)
{
	struct strs lines = { 0 }, keys = { 0 };
	int rc = 0;

	strs_split(&lines, str_after(text, "\xef\xbb\xbf") ?: text, "\r\n");
	if (lines.n)
		split_row(lines.v[0], 0, &keys);
	for (uint32_t i = 1; rc == 0 && i < lines.n; i++)
		rc = read_row(&keys, lines.v[i], orders, left_out, err);
	strs_free(&lines);
	strs_free(&keys);
	return rc;
}
