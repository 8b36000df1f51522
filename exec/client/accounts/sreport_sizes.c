/* sreport's job reports: usage by the number of CPUs that the jobs had. */
#include "core/text/quantity.h"
#include "exec/client/accounts/sreport.h"

enum { COLUMN_LEAST = 13 };

struct line {
	char *label;
	double all, by_size[];
};

static int by_number(const void *a, const void *b)
{
	return CMP(*(const uint32_t *)a, *(const uint32_t *)b);
}

static bool is_individual(const struct report *r)
{
	return r->grouping.n == 1 &&
	       word_starts(r->grouping.v[0], "individual");
}

/* The least size of each column, rising. */
static struct u32s column_starts(struct report *r)
{
	struct u32s starts = { 0 };
	struct err err;
	uint32_t size;

	if (!r->grouping.n)
		strs_split(&r->grouping, "50,250,500,1000", ",");
	if (is_individual(r)) {
		EACH (const struct total, t, &r->used)
			if (!u32s_has(&starts, t->size))
				u32s_add(&starts, t->size);
	} else {
		u32s_add(&starts, 0);
		EACH (const char, text, &r->grouping) {
			if (parse_u32(text, &size, &err) < 0)
				fatal("grouping: %s", err.msg);
			if (!u32s_has(&starts, size))
				u32s_add(&starts, size);
		}
	}
	if (starts.n)
		qsort(starts.v, starts.n, sizeof size, by_number);
	return starts;
}

static void add_columns(const struct report *r, const struct u32s *starts)
{
	for (uint32_t i = 0; i < starts->n; i++) {
		char *heading = is_individual(r)
					? xasprintf("%u CPUs", starts->v[i])
				: i + 1 == starts->n
					? xasprintf(">= %u CPUs", starts->v[i])
					: xasprintf("%u-%u CPUs", starts->v[i],
						    starts->v[i + 1] - 1);

		table_add_column(r->table, heading,
				 MAX(COLUMN_LEAST, report_time_width(r)));
		free(heading);
	}
	table_add_column(r->table, "% of cluster", 12);
	table_print_header(r->table);
}

static bool is_asked_for(const struct report *r, const struct assoc *a)
{
	EACH (const char, name, &r->accounts)
		if (str_ieq(name, a->account))
			return true;
	return !a->parent;
}

/* The account on whose line the usage goes. */
static const char *account_line(const struct report *r, const struct total *t)
{
	const struct assoc *a = report_account(r, t->account);

	while (!r->flat && !is_asked_for(r, a) &&
	       !(r->as_parent && is_asked_for(r, a->parent)))
		a = a->parent;
	return a->account;
}

static int by_label(const void *a, const void *b, void *arg UNUSED)
{
	return strcmp(((const struct line *)a)->label,
		      ((const struct line *)b)->label);
}

static void gather(const struct report *r, const struct u32s *starts,
		   bool accounts, bool wckeys, struct vec *lines)
{
	struct map labels = { 0 };

	EACH (const struct total, t, &r->used) {
		char *label =
			xasprintf("%s%s%s", accounts ? account_line(r, t) : "",
				  accounts && wckeys ? ":" : "",
				  wckeys ? t->wckey ?: "" : "");
		struct line *line = map_get(&labels, STR_KEY(label));
		double seconds = sums_get(&t->seconds, r->resources.v[0]);
		uint32_t i = starts->n - 1;

		if (!line) {
			line = xcalloc(1, sizeof *line +
						  starts->n * sizeof seconds);
			line->label = xstrdup(label);
			map_put(&labels, STR_KEY(label), line);
			vec_add(lines, line);
		}
		while (starts->v[i] > t->size)
			i--;
		line->by_size[i] += r->job_count ? (double)t->started : seconds;
		line->all += r->job_count ? (double)t->started : seconds;
		free(label);
	}
	map_free(&labels, NULL);
	vec_sort(lines, by_label, NULL);
}

static void print_line(const struct report *r, const struct line *line,
		       uint32_t nsizes, double all)
{
	struct table *t = r->table;

	buf_adds(&t->cell, r->copy.conf.cluster_name);
	table_end_cell(t);
	buf_adds(&t->cell, line->label);
	table_end_cell(t);
	for (uint32_t i = 0; i < nsizes; i++) {
		if (r->job_count)
			buf_printf(&t->cell, "%.0f", line->by_size[i]);
		else
			report_time(r, line->by_size[i], line->all, &t->cell);
		table_end_cell(t);
	}
	buf_printf(&t->cell, "%.2f%%", all > 0 ? 100 * line->all / all : 0);
	table_end_cell(t);
}

static void report_sizes(struct report *r, bool accounts, bool wckeys)
{
	char *units =
		r->job_count ? xstrdup("Units are in number of jobs ran")
			     : xasprintf("Time reported in %s", r->unit->title);
	struct u32s starts = column_starts(r);
	struct vec lines = { 0 };
	double all = 0;

	if (r->resources.n > 1 || r->format.n)
		fatal("a job report is of one resource, and has no format=");
	report_title(r, accounts ? "Job Sizes" : "Job Sizes by Wckey", true,
		     units);
	table_add_column(r->table, "Cluster", 9);
	table_add_column(r->table, accounts ? "Account" : "Wckey",
			 accounts && wckeys ? -20 : 9);
	add_columns(r, &starts);
	gather(r, &starts, accounts, wckeys, &lines);
	EACH (const struct line, line, &lines)
		all += line->all;
	EACH (struct line, line, &lines) {
		print_line(r, line, starts.n, all);
		free(line->label);
		free(line);
	}
	vec_free(&lines);
	u32s_free(&starts);
	free(units);
}

void report_sizes_by_account(struct report *r)
{
	report_sizes(r, true, false);
}

void report_sizes_by_wckey(struct report *r)
{
	report_sizes(r, false, true);
}

void report_sizes_by_both(struct report *r)
{
	report_sizes(r, true, true);
}
