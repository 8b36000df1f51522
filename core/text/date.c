#include "core/text/date.h"

#include <ctype.h>
#include <time.h>

#include "core/text/quantity.h"

/* What the text has said so far; -1 for what it has not. */
struct parts {
	int year, month, day, seconds, days_on;
};

static bool scan_int(const char **p, int max, int *out)
{
	uint64_t number;
	bool valid = scan_number(p, max, &number);

	*out = (int)number;
	return valid;
}

static bool skip(const char **p, const char *word)
{
	size_t n = strlen(word);

	if (strncasecmp(*p, word, n) != 0)
		return false;
	*p += n;
	return true;
}

static bool scan_offset(const char *p, int64_t *offset)
{
	static const struct {
		const char *name;
		int64_t seconds;
	} units[] = {
		{ "seconds", 1 },  { "minutes", 60 },	{ "hours", 3600 },
		{ "days", 86400 }, { "weeks", 604800 },
	};
	int sign = *p == '-' ? -1 : 1, count;

	*offset = 0;
	if (!*p)
		return true;
	if (!(skip(&p, "+") || skip(&p, "-")) ||
	    !scan_int(&p, INT32_MAX, &count))
		return false;
	p += strspn(p, " ");
	for (size_t i = 0; i < LEN(units); i++) {
		if (strncasecmp(p, units[i].name, strlen(p)) == 0) {
			*offset = units[i].seconds * sign * count;
			return true;
		}
	}
	return false;
}

static bool scan_clock(const char **p, struct parts *t)
{
	int hour, minute = 0, second = 0;
	bool pm;

	if (!scan_int(p, 23, &hour) ||
	    (skip(p, ":") && !scan_int(p, 59, &minute)) ||
	    (skip(p, ":") && !scan_int(p, 59, &second)))
		return false;
	*p += strspn(*p, " ");
	pm = skip(p, "pm");
	if (pm || skip(p, "am")) {
		if (hour > 12)
			return false;
		hour = hour % 12 + (pm ? 12 : 0);
	}
	t->seconds = hour * 3600 + minute * 60 + second;
	return true;
}

static bool scan_day(const char **p, struct parts *t)
{
	size_t digits = strspn(*p, "0123456789");
	char separator[2] = { (*p)[digits] };
	int packed;

	if (digits == 4 && separator[0] == '-' && (*p)[7] != ':')
		return scan_int(p, 9999, &t->year) && skip(p, "-") &&
		       scan_int(p, 12, &t->month) && skip(p, "-") &&
		       scan_int(p, 31, &t->day);
	if (separator[0] == '/' || separator[0] == '.')
		return scan_int(p, 12, &t->month) && skip(p, separator) &&
		       scan_int(p, 31, &t->day) &&
		       (!skip(p, separator) || scan_int(p, 9999, &t->year));
	if ((digits != 4 && digits != 6) || !scan_int(p, 999999, &packed))
		return false;
	if (digits == 6) {
		t->year = packed % 100;
		packed /= 100;
	}
	t->month = packed / 100;
	t->day = packed % 100;
	return true;
}

static bool scan_part(const char **p, struct parts *t)
{
	static const struct {
		const char *name;
		int hour;
	} hours[] = {
		{ "midnight", 0 }, { "elevenses", 11 }, { "noon", 12 },
		{ "fika", 15 },	   { "teatime", 16 },
	};
	size_t digits = strspn(*p, "0123456789");

	for (size_t i = 0; i < LEN(hours); i++) {
		if (skip(p, hours[i].name)) {
			t->seconds = hours[i].hour * 3600;
			return true;
		}
	}
	if (skip(p, "today"))
		t->days_on = 0;
	else if (skip(p, "tomorrow"))
		t->days_on = 1;
	else if (digits <= 2 && (*p)[digits] != '/' && (*p)[digits] != '.')
		return t->seconds < 0 && scan_clock(p, t);
	else
		return t->day < 0 && scan_day(p, t);
	return true;
}

/* False for a day that the month does not have. */
static bool resolve(const struct parts *t, time_t now, enum date_lean lean,
		    int64_t *out)
{
	int seconds = MAX(t->seconds, 0), step = lean == DATE_NEXT ? 1 : -1;
	struct tm today, tm;

	localtime_r(&now, &today);
	tm = (struct tm){
		.tm_year = today.tm_year,
		.tm_mon = today.tm_mon,
		.tm_mday = today.tm_mday + MAX(t->days_on, 0),
		.tm_hour = seconds / 3600,
		.tm_min = seconds / 60 % 60,
		.tm_sec = seconds % 60,
		.tm_isdst = -1,
	};
	if (t->day >= 0) {
		tm.tm_mon = t->month - 1;
		tm.tm_mday = t->day;
		if (t->year >= 0)
			tm.tm_year =
				t->year < 100 ? t->year + 100 : t->year - 1900;
		else if (step * (tm.tm_mon * 32 + t->day - today.tm_mon * 32 -
				 today.tm_mday) <
			 0)
			tm.tm_year += step;
	} else if (t->days_on < 0 && lean == DATE_NEXT &&
		   seconds < today.tm_hour * 3600 + today.tm_min * 60 +
				     today.tm_sec) {
		tm.tm_mday++;
	}
	*out = mktime(&tm);
	*out = MAX(*out, 1); /* zero means "not given" */
	return t->day < 0 ||
	       (tm.tm_mday == t->day && tm.tm_mon == t->month - 1);
}

int parse_date(const char *text, int64_t now, enum date_lean lean, int64_t *out,
	       struct err *err)
{
	struct parts t = { -1, -1, -1, -1, -1 };
	const char *p = text;
	bool valid;

	if (skip(&p, "now")) {
		valid = scan_offset(p, out);
		*out += now;
	} else {
		while ((valid = scan_part(&p, &t)) && *p)
			if (*p == ' ' || *p == '-' ||
			    (*p == 'T' && isdigit((unsigned char)p[1])))
				p++;
		valid = valid && resolve(&t, now, lean, out);
	}
	if (!valid)
		return err_set(
			err,
			"\"%s\" is not a date or time; write it like 2030-01-31T08:00, 16:30 or now+2hours",
			text);
	return 0;
}

static const char *relative_format(const struct tm *tm, time_t now)
{
	struct tm today, then = *tm;
	long days;

	localtime_r(&now, &today);
	days = timegm(&then) / 86400 - timegm(&today) / 86400;
	if (days == 0)
		return "%H:%M:%S";
	if (days == -1)
		return "Ystday %H:%M";
	if (days == 1)
		return "Tomorr %H:%M";
	if (days < -365 || days > 365)
		return "%-d %b %Y";
	return days < -1 || days > 6 ? "%-d %b %H:%M" : "%a %H:%M";
}

void print_date(struct buf *out, int64_t when, const char *format, int64_t now)
{
	enum { ROOM = 256 };
	time_t t = when;
	struct tm tm;

	if (!localtime_r(&t, &tm))
		return;
	if (str_eq(format, "relative"))
		format = relative_format(&tm, now);
	else if (!format || !strchr(format, '%'))
		format = "%Y-%m-%dT%H:%M:%S";
	buf_grew(out, strftime(buf_room(out, ROOM), ROOM, format, &tm));
}
