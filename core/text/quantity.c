#include "core/text/quantity.h"

#include <ctype.h>
#include <signal.h>

static const char units[] = "KMGTP";

bool scan_number(const char **p, uint64_t max, uint64_t *out)
{
	const char *start = *p;

	for (*out = 0; isdigit((unsigned char)**p); ++*p)
		if (__builtin_mul_overflow(*out, 10, out) ||
		    __builtin_add_overflow(*out, **p - '0', out) || *out > max)
			return false;
	return *p != start;
}

int parse_number(const char *text, uint64_t max, uint64_t *out, struct err *err)
{
	const char *p = text;

	if (scan_number(&p, max, out) && !*p)
		return 0;
	if (*text && !text[strspn(text, "0123456789")])
		return err_set(err, "%s is more than the limit of %ju", text,
			       (uintmax_t)max);
	return err_set(err, "\"%s\" is not a whole number", text);
}

int parse_u32(const char *text, uint32_t *out, struct err *err)
{
	uint64_t number;

	if (parse_number(text, INFINITE - 2, &number, err) < 0)
		return -1;
	*out = (uint32_t)number;
	return 0;
}

bool is_unlimited(const char *text)
{
	return str_ieq(text, "UNLIMITED") || str_ieq(text, "INFINITE") ||
	       str_eq(text, "-1");
}

int parse_megabytes(const char *text, uint64_t *out, struct err *err)
{
	const char *p = text, *unit = units + 1;
	unsigned __int128 amount, scale = 1;
	uint64_t whole = 0;
	bool valid = *p == '.' ? isdigit((unsigned char)p[1])
			       : scan_number(&p, UINT64_C(1) << 50, &whole);

	amount = whole;
	if (*p == '.')
		for (p++; isdigit((unsigned char)*p) && scale < 1000000;
		     p++, scale *= 10)
			amount = amount * 10 + (*p - '0');
	if (*p) {
		unit = strchr(units, toupper((unsigned char)*p++));
		valid = valid && unit &&
			(!*p || str_ieq(p, "B") || str_ieq(p, "iB"));
	}
	if (!valid)
		return err_set(err,
			       "\"%s\" is not a size; write it like 500M or 4G",
			       text);
	amount = DIV_UP(amount << 10 * (unit - units), scale * 1024);
	if (amount >> 40)
		return err_set(err, "%s is too large a size", text);
	*out = (uint64_t)amount;
	return 0;
}

void print_kilobytes(struct buf *out, uint64_t kilobytes, char unit)
{
	double amount = (double)kilobytes;
	size_t i = 0;

	if (!kilobytes) {
		buf_addc(out, '0');
		return;
	}
	for (; units[i + 1] && units[i] != unit; i++) {
		if (!unit && (amount < 1024 || (kilobytes >> 10 * i) % 512 ||
			      kilobytes % (UINT64_C(1) << 10 * i)))
			break;
		amount /= 1024;
	}
	buf_printf(out, "%.*f%c", amount == (double)(uint64_t)amount ? 0 : 2,
		   amount, units[i]);
}

int parse_seconds(const char *text, int64_t *out, struct err *err)
{
	static const uint32_t without_days[3][3] = { { 60 },
						     { 60, 1 },
						     { 3600, 60, 1 } };
	uint64_t days = 0, parts[3] = { 0 };
	bool has_days = strchr(text, '-');
	const char *p = text;
	bool valid =
		!has_days || (scan_number(&p, INT32_MAX, &days) && *p++ == '-');
	size_t n = 0;

	if (is_unlimited(text)) {
		*out = -1;
		return 0;
	}
	for (; valid; p++) {
		valid = n < LEN(parts) &&
			scan_number(&p, INT32_MAX, &parts[n++]);
		if (*p != ':')
			break;
	}
	if (!valid || *p)
		return err_set(
			err,
			"\"%s\" is not a time; write minutes, H:M:S or D-H:M:S",
			text);
	*out = (int64_t)days * 86400;
	for (size_t i = 0; i < n; i++)
		*out += (int64_t)parts[i] *
			without_days[has_days ? 2 : n - 1][i];
	if (*out / 60 >= INT32_MAX)
		return err_set(err, "%s is too long a time; write UNLIMITED",
			       text);
	return 0;
}

int parse_minutes(const char *text, uint32_t *out, struct err *err)
{
	int64_t seconds;

	if (parse_seconds(text, &seconds, err) < 0)
		return -1;
	*out = seconds < 0 ? INFINITE : (uint32_t)DIV_UP(seconds, 60);
	return 0;
}

static void print_part(struct buf *out, int64_t value, bool padded,
		       const char *after)
{
	if (padded && value < 10)
		buf_addc(out, '0');
	buf_addu(out, value);
	buf_adds(out, after);
}

void print_seconds(struct buf *out, int64_t seconds, bool full)
{
	int64_t s = MAX(seconds, 0);

	if (s >= 86400)
		print_part(out, s / 86400, false, "-");
	if (full || s >= 3600)
		print_part(out, s / 3600 % 24, full || s >= 86400, ":");
	print_part(out, s / 60 % 60, full || s >= 3600, ":");
	print_part(out, s % 60, true, "");
}

#define S(name) \
	{ \
#name, SIG##name \
	}
static const struct {
	const char *name;
	uint32_t number;
} signals[] = {
	S(HUP),	   S(INT),  S(QUIT),  S(ILL),  S(TRAP), S(ABRT),
	S(BUS),	   S(FPE),  S(KILL),  S(USR1), S(SEGV), S(USR2),
	S(PIPE),   S(ALRM), S(TERM),  S(CHLD), S(CONT), S(STOP),
	S(TSTP),   S(TTIN), S(TTOU),  S(URG),  S(XCPU), S(XFSZ),
	S(VTALRM), S(PROF), S(WINCH), S(IO),   S(PWR),	S(SYS),
};
#undef S

const char *signal_name(uint32_t number)
{
	for (size_t i = 0; i < LEN(signals); i++)
		if (signals[i].number == number)
			return signals[i].name;
	return NULL;
}

int parse_signal(const char *text, uint32_t *out, struct err *err)
{
	const char *name = strncasecmp(text, "SIG", 3) == 0 ? text + 3 : text;

	for (size_t i = 0; i < LEN(signals); i++) {
		if (str_ieq(name, signals[i].name)) {
			*out = signals[i].number;
			return 0;
		}
	}
	if (parse_u32(text, out, err) == 0 && *out > 0 && *out < NSIG)
		return 0;
	return err_set(
		err,
		"\"%s\" is not a signal; write a name like USR1, or a number",
		text);
}
