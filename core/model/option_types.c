#include "core/model/option_types.h"

#include "core/model/rlimits.h"
#include "core/model/spec.h"
#include "core/text/hostlist.h"
#include "core/text/quantity.h"
#include "core/text/ranges.h"
#include "core/text/words.h"

enum { DEFAULT_NICE = 100, DEFAULT_WARNING = 60, WARNING_MAX = 65535 };

PARSER(memory_parse)
{
	uint64_t megabytes;

	if (parse_megabytes(text, &megabytes, err) < 0)
		return -1;
	*(uint64_t *)member = megabytes ?: MEM_ALL;
	return 0;
}

PRINTER(memory_print)
{
	uint64_t megabytes = *(const uint64_t *)member;

	if (megabytes)
		buf_addu(out, megabytes & ~MEM_ALL);
}

static bool scan_node_count(const char **p, uint32_t *count)
{
	uint64_t number;

	if (!scan_number(p, HOSTLIST_MAX, &number))
		return false;
	if (**p == 'k' || **p == 'K') {
		number *= 1024;
		++*p;
	}
	*count = number;
	return number && number <= HOSTLIST_MAX;
}

static bool scan_node_range(const char *p, struct node_count *nodes)
{
	if (!scan_node_count(&p, &nodes->min))
		return false;
	nodes->max = nodes->min;
	if (*p == '-' && (p++, !scan_node_count(&p, &nodes->max)))
		return false;
	return !*p && nodes->min <= nodes->max;
}

static bool scan_node_choices(const char *text, struct node_count *nodes)
{
	struct err err;

	if (ranges_parse(text, &nodes->choices, &err) < 0 || !nodes->choices.n)
		return false;
	nodes->min = nodes->choices.v[0];
	nodes->max = nodes->choices.v[nodes->choices.n - 2];
	return nodes->min && nodes->max <= HOSTLIST_MAX;
}

PARSER(nodes_parse)
{
	struct node_count nodes = { 0 };

	if (strpbrk(text, ",:") ? !scan_node_choices(text, &nodes)
				: !scan_node_range(text, &nodes)) {
		u32s_free(&nodes.choices);
		return err_set(
			err,
			"\"%s\" is not a number of nodes, like 2, 2-4 or 1,2,4",
			text);
	}
	wire_clear(node_count_schema, member);
	*(struct node_count *)member = nodes;
	return 0;
}

PRINTER(nodes_print)
{
	const struct node_count *nodes = member;

	if (nodes->choices.n)
		ranges_print(out, &nodes->choices, 0);
	else if (nodes->max > nodes->min)
		buf_printf(out, "%u-%u", nodes->min, nodes->max);
	else if (nodes->min)
		buf_addu(out, nodes->min);
}

PARSER(node_parts_parse)
{
	uint64_t counts[3] = { 0 };
	const char *p = text;

	for (size_t i = 0; i < LEN(counts); i++) {
		if (*p == '*')
			p++;
		else if (!scan_number(&p, UINT16_MAX, &counts[i]))
			break;
		if (!*p) {
			*(struct node_parts *)member =
				(struct node_parts){ counts[0], counts[1],
						     counts[2] };
			return 0;
		}
		if (*p++ != ':')
			break;
	}
	return err_set(
		err,
		"\"%s\" is not SOCKETS[:CORES[:THREADS]], like 2:8 or *:*:1",
		text);
}

PRINTER(node_parts_print)
{
	const struct node_parts *parts = member;

	if (parts->sockets || parts->cores || parts->threads)
		buf_printf(out, "%u:%u:%u", parts->sockets, parts->cores,
			   parts->threads);
}

PARSER(exclusive_parse)
{
	/* SBATCH_EXCLUSIVE=1 is common in the environment. */
	return choice_parse(
		type, member,
		!text || list_has("exclusive,1", text) ? "node" : text, err);
}

static const struct {
	const char *name;
	uint32_t events;
} mail_names[] = {
	{ "INVALID_DEPEND", MAIL_INVALID_DEPEND },
	{ "BEGIN", MAIL_BEGIN },
	{ "END", MAIL_END },
	{ "FAIL", MAIL_FAIL },
	{ "REQUEUE", MAIL_REQUEUE },
	{ "STAGE_OUT", MAIL_STAGE_OUT },
	{ "TIME_LIMIT", MAIL_TIME_100 },
	{ "TIME_LIMIT_90", MAIL_TIME_90 },
	{ "TIME_LIMIT_80", MAIL_TIME_80 },
	{ "TIME_LIMIT_50", MAIL_TIME_50 },
	{ "ARRAY_TASKS", MAIL_ARRAY_TASKS },
	{ "ALL", MAIL_INVALID_DEPEND | MAIL_BEGIN | MAIL_END | MAIL_FAIL |
			 MAIL_REQUEUE | MAIL_STAGE_OUT },
	{ "NONE", 0 },
};

static int add_mail_event(uint32_t *events, const char *name, struct err *err)
{
	struct speller speller = { .typed = name };

	for (size_t i = 0; i < LEN(mail_names); i++) {
		if (str_ieq(name, mail_names[i].name)) {
			*events = mail_names[i].events
					  ? *events | mail_names[i].events
					  : 0;
			return 0;
		}
		speller_try(&speller, mail_names[i].name);
	}
	err_set(err, "\"%s\" is not an event such as BEGIN, END, FAIL or ALL",
		name);
	return speller_suggest(&speller, "", err);
}

PARSER(mail_parse)
{
	struct strs names = { 0 };
	int rc = 0;

	strs_split(&names, text, ",");
	for (uint32_t i = 0; i < names.n && rc == 0; i++)
		rc = add_mail_event(member, names.v[i], err);
	strs_free(&names);
	return rc;
}

PRINTER(mail_print)
{
	const char *comma = "";

	for (size_t i = 0; i < LEN(mail_names); i++) {
		if (__builtin_popcount(mail_names[i].events) == 1 &&
		    *(const uint32_t *)member & mail_names[i].events) {
			buf_printf(out, "%s%s", comma, mail_names[i].name);
			comma = ",";
		}
	}
}

/* [{B|R|BR}:]SIGNAL[@SECONDS]. R only lets a job overlap a reservation. */
PARSER(warning_parse)
{
	size_t flags = strspn(text, "BRbr");
	const char *start = text[flags] == ':' ? text + flags + 1 : text;
	const char *at = strchrnul(start, '@');
	char *name = xstrndup(start, at - start);
	struct warning warning = { .batch_only = start != text &&
						 strcspn(text, "Bb") < flags };
	uint64_t seconds = DEFAULT_WARNING;
	int rc = parse_signal(name, &warning.signal, err);

	free(name);
	if (rc < 0 ||
	    (*at && parse_number(at + 1, WARNING_MAX, &seconds, err) < 0))
		return -1;
	warning.seconds = seconds;
	*(struct warning *)member = warning;
	return 0;
}

PRINTER(warning_print)
{
	const struct warning *w = member;

	if (w->signal)
		buf_printf(out, "%s%u@%u", w->batch_only ? "B:" : "", w->signal,
			   w->seconds);
}

PARSER(nice_parse)
{
	uint64_t size = DEFAULT_NICE;

	if (text && parse_number(text + (*text == '-' || *text == '+'),
				 NICE_MAX, &size, err) < 0)
		return -1;
	*(int32_t *)member =
		text && *text == '-' ? -(int32_t)size : (int32_t)size;
	return 0;
}

PRINTER(nice_print)
{
	if (*(const int32_t *)member)
		buf_printf(out, "%d", *(const int32_t *)member);
}

PARSER(priority_parse)
{
	return type_count.parse(&type_count, member,
				str_ieq(text, "TOP") ? "4294967293" : text,
				err);
}

PRINTER(priority_print)
{
	type_count.print(&type_count, member, out);
}

PARSER(switch_parse)
{
	return type_bool.parse(&type_bool, member, text ?: "on", err);
}

PRINTER(switch_print)
{
	type_bool.print(&type_bool, member, out);
}

/* [SECONDS][S|L], which older scripts give, all ask for the same. */
PARSER(login_env_parse)
{
	const char *mode = text ? text + strspn(text, "0123456789") : "";

	if (!*mode || list_has("S,s,L,l", mode))
		*(bool *)member = true;
	else if (type_bool.parse(&type_bool, member, text, err) < 0)
		return err_set(err, "\"%s\" is not [SECONDS][S|L]", text);
	return 0;
}

PARSER(hosts_parse)
{
	const struct type *as = strchr(text, '/') ? &type_text : &type_hostlist;

	return as->parse(as, member, text, err);
}

PRINTER(hosts_print)
{
	type_text.print(&type_text, member, out);
}

PARSER(rlimits_parse)
{
	return rlimit_set_parse(text ?: "ALL", member, err);
}

PRINTER(rlimits_print)
{
	rlimit_set_print(out, *(const uint32_t *)member);
}

static const char *const exclusives[] = { "", "node", "user", NULL };
static const char *const open_modes[] = { "", "truncate", "append", NULL };

const struct type type_memory = { memory_parse, memory_print };
const struct type type_nodes = { nodes_parse, nodes_print };
const struct type type_node_parts = { node_parts_parse, node_parts_print };
const struct type type_exclusive = { exclusive_parse, choice_print,
				     TAKES_OPTIONAL, exclusives };
const struct type type_open_mode = CHOICE(open_modes);
const struct type type_mail = { mail_parse, mail_print };
const struct type type_warning = { warning_parse, warning_print };
const struct type type_nice = { nice_parse, nice_print, TAKES_OPTIONAL };
const struct type type_priority = { priority_parse, priority_print };
const struct type type_switch = { switch_parse, switch_print, TAKES_OPTIONAL };
const struct type type_login_env = { login_env_parse, switch_print,
				     TAKES_OPTIONAL };
const struct type type_hosts = { hosts_parse, hosts_print };
const struct type type_rlimits = { rlimits_parse, rlimits_print,
				   TAKES_OPTIONAL };

/* COUNT[@TIME] */
static int switches_parse(const struct type *type UNUSED, void *member,
			  const char *text, struct err *err)
{
	const char *p = text;
	int64_t seconds = 0;
	uint64_t count;

	if (!scan_number(&p, UINT16_MAX, &count) || (*p && *p != '@'))
		return err_set(
			err,
			"\"%s\" is not a number of switches, like 1 or 2@10:00",
			text);
	if (*p && parse_seconds(p + 1, &seconds, err) < 0)
		return -1;
	*(struct switch_limit *)member = (struct switch_limit){
		count, seconds < 0 ? INFINITE : MIN(seconds, INT32_MAX)
	};
	return 0;
}

static void switches_print(const struct type *type UNUSED, const void *member,
			   struct buf *out)
{
	const struct switch_limit *limit = member;

	if (limit->count)
		buf_addu(out, limit->count);
	if (limit->count && limit->seconds) {
		buf_addc(out, '@');
		print_seconds(out, limit->seconds, true);
	}
}

const struct type type_switch_limit = { switches_parse, switches_print };
