/* exec/client/accounts/sreport.h - one report, between its command line and its
 * lines.
 */
#pragma once

#include "exec/client/accounts/common.h"

/* How times are shown: in so many seconds, as a share of the cluster, or both.
 */
struct time_unit {
	const char *name, *title;
	int seconds;
	bool percent;
};

struct report {
	struct table *table;
	const struct time_unit *unit;
	struct strs resources; /* one at least */
	bool names_resources; /* they were asked for, so a column tells them */

	struct totals_query query;
	struct strs format, users, accounts, wckeys, grouping;
	char *clusters;
	uint32_t top;
	bool tree, group, flat, as_parent, job_count, all_clusters;

	struct books_copy copy;
	struct vec used; /* struct total, as the conditions select them */
	struct vec machines; /* the same, for each node set */
	struct sums capacity, down, off, allocated;
	struct totals *totals;
	int least_time_width; /* so that clusters line up */
};

/* Prints the heading's text between two rules, with the period and the unit. */
void report_title(const struct report *r, const char *title, bool with_length,
		  const char *units);
void report_time(const struct report *r, double seconds, double of,
		 struct buf *out);
/* Wide enough for any time in the report. */
int report_time_width(const struct report *r);
/* The account of that name; one that is gone is made again, beneath the root.
 */
NONNULL struct assoc *report_account(const struct report *r, const char *name);

/* sreport_usage.c */
void report_utilization(struct report *r);
void report_accounts_by_user(struct report *r);
void report_users_by_account(struct report *r);
void report_users_by_wckey(struct report *r);
void report_wckeys_by_user(struct report *r);
void report_top_users(struct report *r);

/* sreport_sets.c */
void report_node_sets(struct report *r);

/* sreport_sizes.c */
void report_sizes_by_account(struct report *r);
void report_sizes_by_wckey(struct report *r);
void report_sizes_by_both(struct report *r);
