#include "core/model/reservation_edit.h"

#include <strings.h>

#include "core/text/quantity.h"
#include "core/text/words.h"

enum { TEXT_MAX = 1 << 16, UNLIMITED_MINUTES = 365 * 24 * 60 };
#define TIME_MAX (INT64_C(1) << 37)

/* One setting, on its way into a draft. */
struct word {
	struct reservation_edit *e;
	const struct site *site;
	void *member;
	const char *value;
	char sign;
};

static int set_text(const struct word *w, struct err *err)
{
	return type_text.parse(&type_text, w->member, w->value, err);
}

static int set_time(const struct word *w, struct err *err)
{
	uint64_t time;

	if (parse_number(w->value, TIME_MAX, &time, err) < 0)
		return -1;
	*(int64_t *)w->member = (int64_t)time;
	w->e->end_given |= w->member == &w->e->r->end;
	return 0;
}

static int set_duration(const struct word *w, struct err *err)
{
	struct reservation_edit *e = w->e;
	uint32_t minutes;

	if (parse_minutes(w->value, &minutes, err) < 0)
		return -1;
	minutes = MIN(minutes == INFINITE ? UNLIMITED_MINUTES : minutes,
		      INT32_MAX);
	if (w->sign)
		minutes = w->sign == '+'
				  ? MIN(e->minutes + minutes, INT32_MAX)
				  : e->minutes - MIN(minutes, e->minutes);
	e->minutes = minutes;
	return minutes ? 0 : err_set(err, "it must last a minute or more");
}

static int set_node_count(const struct word *w, struct err *err)
{
	return type_count.parse(&type_count, &w->e->node_count, w->value, err);
}

static int set_core_count(const struct word *w, struct err *err)
{
	return type_count.parse(&type_count, &w->e->core_count, w->value, err);
}

static int set_nodes(const struct word *w, struct err *err)
{
	struct reservation *r = w->e->r;
	struct bitmap named = { 0 };
	int rc = site_select(w->site, w->value, &named, err);

	(w->sign == '+' ? bitmap_or
	 : w->sign	? bitmap_minus
			: bitmap_assign)(&r->members, &named);
	bitmap_free(&named);
	r->flags &= ~RESV_ALL_NODES;
	r->flags |= RESV_SPEC_NODES |
		    (!w->sign && str_ieq(w->value, "ALL") ? RESV_ALL_NODES : 0);
	w->e->nodes_given = true;
	return rc;
}

static int set_people(const struct word *w, struct err *err)
{
	struct strs old = { 0 }, named = { 0 }, all = { 0 };
	char **list = w->member;
	uint32_t barred = 0;
	bool mixed;

	strs_split(&old, w->sign ? *list : NULL, ",");
	strs_split(&named, w->value, ",");
	EACH (const char, name, &old)
		if (!strs_has(&named, name))
			strs_add(&all, name);
	EACH (const char, name, &named)
		if (w->sign != '-' && !strs_has(&all, name))
			strs_add(&all, name);
	EACH (const char, name, &all)
		barred += name[0] == '-';
	mixed = barred && barred < all.n;
	free(*list);
	*list = all.n ? strs_join(&all, ",") : NULL;
	strs_free(&old);
	strs_free(&named);
	strs_free(&all);
	return mixed ? err_set(err,
			       "name either those who may use it, or with \"-\" those who may not")
		     : 0;
}

static int set_flag(struct reservation *r, const char *name, char sign,
		    struct err *err)
{
	static const struct type flags = CHOICE(reservation_flag_names);
	uint8_t bit;

	if (*name == '-' || *name == '+')
		sign = *name++;
	if (str_ieq(name, "LICENSE_ONLY"))
		name = "ANY_NODES";
	else if (str_ieq(name, "MAINTENANCE"))
		name = "MAINT";
	if (choice_parse(&flags, &bit, name, err) < 0)
		return -1;
	r->flags = sign == '-' ? r->flags & ~(1U << bit) : r->flags | 1U << bit;
	return 0;
}

/* Flags that are not named stay as they are. */
static int set_flags(const struct word *w, struct err *err)
{
	struct strs names = { 0 };
	int rc = 0;

	strs_split(&names, w->value, ",");
	for (uint32_t i = 0; rc == 0 && i < names.n; i++)
		rc = set_flag(w->e->r, names.v[i], w->sign, err);
	strs_free(&names);
	return rc;
}

static int set_tres(const struct word *w, struct err *err)
{
	struct strs items = { 0 };
	struct buf licenses = { 0 };
	int rc = 0;

	strs_split(&items, w->value, ",");
	for (uint32_t i = 0; rc == 0 && i < items.n; i++) {
		struct word part = *w;

		if ((part.value = str_after(items.v[i], "node="))) {
			rc = set_node_count(&part, err);
		} else if ((part.value = str_after(items.v[i], "cpu="))) {
			rc = set_core_count(&part, err);
		} else if ((part.value = str_after(items.v[i], "license/"))) {
			buf_sep(&licenses, ",");
			buf_adds(&licenses, part.value);
		} else {
			rc = err_set(
				err,
				"%s cannot be reserved; reserve the nodes that have it",
				items.v[i]);
		}
	}
	for (char *mark = licenses.p; mark && (mark = strchr(mark, '='));)
		*mark = ':';
	if (licenses.len)
		str_set(&w->e->r->licenses, licenses.p);
	buf_free(&licenses);
	strs_free(&items);
	return rc;
}

#define AT(member) offsetof(struct reservation, member)

static const struct key {
	const char *name;
	int (*set)(const struct word *w, struct err *err);
	size_t offset;
	bool takes_sign;
} keys[] = {
	{ "StartTime", set_time, AT(start) },
	{ "EndTime", set_time, AT(end) },
	{ "Duration", set_duration, .takes_sign = true },
	{ "Nodes", set_nodes, .takes_sign = true },
	{ "NodeCnt", set_node_count },
	{ "NodeCount", set_node_count },
	{ "CoreCnt", set_core_count },
	{ "CoreCount", set_core_count },
	{ "TRES", set_tres },
	{ "PartitionName", set_text, AT(partition) },
	{ "Features", set_text, AT(features) },
	{ "Licenses", set_text, AT(licenses) },
	{ "Users", set_people, AT(users), true },
	{ "Accounts", set_people, AT(accounts), true },
	{ "Groups", set_people, AT(groups), true },
	{ "Flags", set_flags, .takes_sign = true },
	{ "Comment", set_text, AT(comment) },
};

static const struct key *key_of(const char *word)
{
	size_t n = strcspn(word, "+-=");

	for (const struct key *key = keys; n && key < keys + LEN(keys); key++)
		if (strncasecmp(word, key->name, n) == 0)
			return key;
	return NULL;
}

const char *reservation_key(const char *word)
{
	const struct key *key = key_of(word);

	return key ? key->name : NULL;
}

static int unknown_key(const char *setting, struct err *err)
{
	char *name = xstrndup(setting, strcspn(setting, "+-="));
	struct speller speller = { .typed = name };

	for (size_t i = 0; i < LEN(keys); i++)
		speller_try(&speller, keys[i].name);
	err_set(err, "a reservation has no setting %s", name);
	speller_suggest(&speller, "", err);
	free(name);
	return -1;
}

static int apply(struct reservation_edit *e, const struct site *site,
		 const char *setting, struct err *err)
{
	const struct key *key = key_of(setting);
	const char *equals = strchr(setting, '=');
	struct word w = { e, site };

	if (!key || !equals)
		return unknown_key(setting, err);
	if (strlen(setting) > TEXT_MAX)
		return err_set(err, "%s is longer than the limit of %d bytes",
			       key->name, TEXT_MAX);
	if (strchr("+-", equals[-1]))
		w.sign = equals[-1];
	if (w.sign && !key->takes_sign)
		return err_set(err, "%s takes =, and not %c=", key->name,
			       w.sign);
	w.member = (char *)e->r + key->offset;
	w.value = equals + 1;
	return key->set(&w, err) < 0 ? err_wrap(err, "%s", key->name) : 0;
}

static int check_times(const struct reservation *r, int64_t now,
		       struct err *err)
{
	uint32_t recurs = r->flags & RESV_RECURS;
	int64_t hours = recurs == RESV_HOURLY	? 1
			: recurs == RESV_WEEKLY ? 7 * 24
						: 24;

	if (r->end <= r->start)
		return err_set(
			err,
			"a reservation needs a Duration, or an EndTime after its start");
	if (r->end <= now && !recurs)
		return err_set(err, "that time is over");
	if (recurs & (recurs - 1))
		return err_set(
			err,
			"give only one of HOURLY, DAILY, WEEKDAY, WEEKEND and WEEKLY");
	if (recurs && r->end - r->start > hours * 3600)
		return err_set(
			err,
			"it recurs every %jd hours, so it cannot last longer",
			(intmax_t)hours);
	return 0;
}

int reservation_edit(struct reservation_edit *e, const struct site *site,
		     const struct strs *settings, int64_t now, struct err *err)
{
	struct reservation *r = e->r;
	int64_t length = r->end - r->start;

	e->minutes = length / 60;
	EACH (const char, setting, settings)
		if (apply(e, site, setting, err) < 0)
			return -1;
	if (!r->start)
		return err_set(
			err,
			"a reservation needs a StartTime, which may be \"now\"");
	if (!e->end_given)
		r->end = r->start + (e->minutes == length / 60
					     ? length
					     : e->minutes * INT64_C(60));
	if (!r->users && !r->accounts && !r->groups)
		return err_set(err,
			       "a reservation needs Users, Accounts or Groups");
	if (r->users && r->groups)
		return err_set(
			err,
			"a reservation is for Users or for Groups, and not for both");
	if (r->partition && !site_partition(site, r->partition))
		return err_code(err, E_INVALID_PARTITION_NAME,
				"there is no partition %s", r->partition);
	u32s_free(&r->license_counts);
	if (licenses_parse(site, r->licenses, &r->license_counts, err) < 0)
		return -1;
	return check_times(r, now, err);
}
