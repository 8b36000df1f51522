/* Usage by account and user, as JSON and as CSV. */
#include "web/api.h"

enum { DAYS_DEFAULT = 30, DAYS_MAX = 3660 };

static int usage_visit(struct exchange *x,
		       void (*visit)(struct exchange *, const struct total *),
		       struct err *err)
{
	int64_t to = (x->style.now / HOUR + 1) * HOUR;
	uint64_t days = DAYS_DEFAULT;
	struct totals *totals;

	if (param_number(x, "days", DAYS_MAX, &days, err) < 0)
		return -1;
	totals = x->cluster->call(
		MSG_TOTALS,
		&(struct totals_query){ to - (int64_t)days * 24 * HOUR, to },
		err);
	if (!totals)
		return -1;
	EACH (const struct total, t, &totals->rows)
		if (t->kind == TOTAL_USED)
			visit(x, t);
	wire_free(totals_schema, totals);
	return 0;
}

static double hours_of(const struct total *t, const char *resource)
{
	return sums_get(&t->seconds, resource) / HOUR;
}

static void usage_write(struct exchange *x, const struct total *t)
{
	json_open(&x->json, NULL, '{');
	json_text(&x->json, "account", t->account);
	json_text(&x->json, "user", t->user);
	json_number(&x->json, "jobs", (int64_t)t->started);
	json_float(&x->json, "cpu_hours", hours_of(t, "cpu"));
	json_float(&x->json, "gpu_hours", hours_of(t, "gres/gpu"));
	json_close(&x->json, '}');
}

int get_usage(struct exchange *x, struct err *err)
{
	int rc;

	json_open(&x->json, "rows", '[');
	rc = usage_visit(x, usage_write, err);
	json_close(&x->json, ']');
	return rc;
}

/* A spreadsheet takes some first characters for a formula, even in quotes. */
static void csv_text(struct buf *out, const char *text)
{
	buf_adds(out, *text && strchr("=+-@\t\r\n", *text) ? "\"'" : "\"");
	for (; *text; text++)
		buf_fill(out, *text, *text == '"' ? 2 : 1);
	buf_adds(out, "\",");
}

static void usage_write_csv(struct exchange *x, const struct total *t)
{
	csv_text(&x->body, t->account ?: "");
	csv_text(&x->body, t->user ?: "");
	buf_printf(&x->body, "%ju,%.4f,%.4f\r\n", (uintmax_t)t->started,
		   hours_of(t, "cpu"), hours_of(t, "gres/gpu"));
}

int get_usage_csv(struct exchange *x, struct err *err)
{
	buf_adds(&x->body, "account,user,jobs,cpu_hours,gpu_hours\r\n");
	return usage_visit(x, usage_write_csv, err);
}
