#include "core/model/reservation.h"

#include <time.h>

#include "core/text/hostlist.h"

SCHEMA(reservation, RESERVATION)

enum { HOUR = 3600, DAY = 24 * HOUR, WEEK = 7 * DAY };

const char *const reservation_flag_names[] = {
#define F(name) #name,
	RESERVATION_FLAGS(F)
#undef F
		NULL
};

/* The same time of day, whatever summer time does; -1 on a day it skips. */
static int64_t days_later(const struct reservation *r, int64_t days)
{
	time_t start = r->start;
	struct tm tm;
	bool weekend;

	localtime_r(&start, &tm);
	tm.tm_mday += (int)days;
	tm.tm_isdst = -1;
	start = mktime(&tm);
	weekend = tm.tm_wday == 0 || tm.tm_wday == 6;
	if (r->flags & RESV_WEEKLY
		    ? days % 7
		    : r->flags & (weekend ? RESV_WEEKDAY : RESV_WEEKEND))
		return -1;
	return start;
}

struct span reservation_next(const struct reservation *r, int64_t after)
{
	int64_t length = r->end - r->start, start = r->start;

	if (r->end > after || !(r->flags & RESV_RECURS))
		return (struct span){ r->start, r->end };
	if (r->flags & RESV_HOURLY) {
		start += ((after - r->end) / HOUR + 1) * HOUR;
	} else {
		int64_t days = MAX((after - r->end) / DAY, 1);

		for (int64_t last = days + 2 * WEEK / DAY;
		     days < last && start + length <= after; days++)
			start = MAX(start, days_later(r, days));
	}
	return (struct span){ start, start + length };
}

bool reservation_overlaps(const struct reservation *r, int64_t from, int64_t to)
{
	struct span next = reservation_next(r, from);

	return next.start < to && next.end > from;
}

static bool list_admits(const char *list, const char *name)
{
	char *negated;
	bool barred;

	if (list[0] != '-')
		return name && list_has(list, name);
	negated = xasprintf("-%s", name ?: "");
	barred = list_has(list, negated);
	free(negated);
	return !barred;
}

bool reservation_admits(const struct reservation *r, const char *user,
			const struct strs *groups, const char *account)
{
	bool in_group = !r->groups;

	if (groups)
		EACH (const char, group, groups)
			in_group |= list_has(r->groups, group);
	return in_group && (!r->users || list_admits(r->users, user)) &&
	       (!r->accounts || list_admits(r->accounts, account));
}

static void find_members(struct reservation *r, const struct site *site)
{
	const struct partition *p = site_partition(site, r->partition);
	struct strs names = { 0 };
	struct err err;

	bitmap_free(&r->members);
	if (p && r->flags & RESV_PART_NODES) {
		bitmap_assign(&r->members, &p->members);
	} else if (r->flags & RESV_ALL_NODES) {
		site_select(site, "ALL", &r->members, &err);
	} else {
		hostlist_expand(r->node_list ?: "", &names, &err);
		EACH (const char, name, &names)
			if (site_node(site, name))
				bit_set(&r->members,
					site_node(site, name)->index);
		strs_free(&names);
		return;
	}
	free(r->node_list);
	r->node_list = site_fold(site, &r->members);
}

void reservation_resolve(struct reservation *r, const struct site *site)
{
	struct err err;

	find_members(r, site);
	r->node_count = r->cores = r->cpus = 0;
	BIT_EACH (i, &r->members) {
		const struct node *node = site->nodes.v[i];

		r->node_count++;
		r->cores += node->hw.sockets * node->hw.cores;
		r->cpus += node->hw.cpus;
	}
	u32s_free(&r->license_counts);
	licenses_parse(site, r->licenses, &r->license_counts, &err);
}

void reservation_free(struct reservation *r)
{
	if (!r)
		return;
	bitmap_free(&r->members);
	u32s_free(&r->license_counts);
	wire_free(reservation_schema, r);
}
