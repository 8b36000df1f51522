#include "core/text/value.h"

#include "core/text/hostlist.h"
#include "core/text/quantity.h"
#include "core/text/words.h"

PARSER(text_parse)
{
	str_set(member, *text ? text : NULL);
	return 0;
}

PRINTER(text_print)
{
	if (*(char *const *)member)
		buf_adds(out, *(char *const *)member);
}

PARSER(hostlist_parse)
{
	struct strs names = { 0 };
	int rc = hostlist_expand(text, &names, err);

	strs_free(&names);
	return rc < 0 ? -1 : text_parse(type, member, text, err);
}

PARSER(list_parse)
{
	strs_split(member, text, ",");
	return 0;
}

PRINTER(list_print)
{
	char *joined = strs_join(member, ",");

	buf_adds(out, joined);
	free(joined);
}

PARSER(flag_parse)
{
	*(bool *)member = true;
	return 0;
}

PARSER(bool_parse)
{
	bool yes = list_has("yes,y,true,on,1", text);

	if (!yes && !list_has("no,n,false,off,0", text))
		return err_set(err, "\"%s\" is neither yes nor no", text);
	*(bool *)member = yes;
	return 0;
}

PRINTER(bool_print)
{
	buf_adds(out, *(const bool *)member ? "YES" : "NO");
}

PARSER(answer_parse)
{
	bool yes = type->least == YES;

	if (type->takes == TAKES_VALUE && bool_parse(type, &yes, text, err) < 0)
		return -1;
	*(uint8_t *)member = yes ? YES : NO;
	return 0;
}

PRINTER(answer_print)
{
	if (*(const uint8_t *)member)
		buf_adds(out, *(const uint8_t *)member == YES ? "yes" : "no");
}

PARSER(number_parse)
{
	uint32_t number;

	if (parse_u32(text, &number, err) < 0)
		return -1;
	if (number < type->least)
		return err_set(err, "it must be at least %u", type->least);
	*(uint32_t *)member = number;
	return 0;
}

PRINTER(number_print)
{
	uint32_t number = *(const uint32_t *)member;

	if (number == INFINITE)
		buf_adds(out, "UNLIMITED");
	else if (number >= type->least)
		buf_addu(out, number);
}

PARSER(limit_parse)
{
	if (!is_unlimited(text))
		return number_parse(type, member, text, err);
	*(uint32_t *)member = INFINITE;
	return 0;
}

PRINTER(seconds_print)
{
	number_print(type, member, out);
	if (*(const uint32_t *)member != INFINITE)
		buf_adds(out, " sec");
}

PARSER(minutes_parse)
{
	uint32_t minutes;

	if (parse_minutes(text, &minutes, err) < 0)
		return -1;
	*(uint32_t *)member = minutes ? minutes : INFINITE;
	return 0;
}

PRINTER(minutes_print)
{
	uint32_t minutes = *(const uint32_t *)member;

	if (minutes == INFINITE)
		buf_adds(out, "UNLIMITED");
	else if (minutes)
		print_seconds(out, minutes * INT64_C(60), true);
}

PARSER(megabytes_parse)
{
	return parse_megabytes(is_unlimited(text) ? "0" : text, member, err);
}

PRINTER(megabytes_print)
{
	if (*(const uint64_t *)member)
		buf_addu(out, *(const uint64_t *)member);
}

PARSER(signal_parse)
{
	return parse_signal(text, member, err);
}

PARSER(tally_parse)
{
	++*(uint32_t *)member;
	return 0;
}

static int refused_parse(const struct type *type UNUSED, void *member UNUSED,
			 const char *text UNUSED, struct err *err)
{
	return err_set(
		err,
		"sluice does not offer this, and the job would not be the same without it");
}

int choice_parse(const struct type *type, void *member, const char *text,
		 struct err *err)
{
	struct buf all = { 0 };

	for (uint8_t i = 0; type->names[i]; i++) {
		if (!*type->names[i])
			continue;
		if (str_ieq(text, type->names[i])) {
			*(uint8_t *)member = i;
			buf_free(&all);
			return 0;
		}
		buf_sep(&all, ", ");
		buf_adds(&all, type->names[i]);
	}
	err_set(err, "\"%s\" is not one of %s", text, buf_str(&all));
	buf_free(&all);
	return -1;
}

void choice_print(const struct type *type, const void *member, struct buf *out)
{
	for (uint8_t i = 0; type->names[i]; i++)
		if (i == *(const uint8_t *)member)
			buf_adds(out, type->names[i]);
}

const struct type type_text = { text_parse, text_print };
const struct type type_hostlist = { hostlist_parse, text_print };
const struct type type_list = { list_parse, list_print };
const struct type type_flag = { flag_parse, bool_print, TAKES_NOTHING };
const struct type type_bool = { bool_parse, bool_print };
const struct type type_answer = { answer_parse, answer_print };
const struct type type_yes = { answer_parse, answer_print, TAKES_NOTHING,
			       .least = YES };
const struct type type_no = { answer_parse, answer_print, TAKES_NOTHING,
			      .least = NO };
const struct type type_number = { number_parse, number_print };
const struct type type_count = { number_parse, number_print, .least = 1 };
const struct type type_limit = { limit_parse, number_print };
const struct type type_seconds = { limit_parse, seconds_print };
const struct type type_minutes = { minutes_parse, minutes_print };
const struct type type_megabytes = { megabytes_parse, megabytes_print };
const struct type type_signal = { signal_parse, number_print, .least = 1 };

const struct type type_tally = { tally_parse, number_print, TAKES_NOTHING,
				 .least = 1 };
const struct type type_idle = { .takes = TAKES_VALUE };
const struct type type_idle_optional = { .takes = TAKES_OPTIONAL };
const struct type type_refused = { refused_parse };

const struct setting *setting_find(const struct setting *table,
				   const char *name)
{
	for (; table->name; table++)
		if (str_ieq(table->name, name))
			return table;
	return NULL;
}

int setting_apply(const struct setting *table, void *record, const char *name,
		  const char *text, struct err *err)
{
	const struct setting *s = setting_find(table, name);
	struct speller speller = { .typed = name };
	int rc;

	if (!s) {
		for (s = table; s->name; s++)
			speller_try(&speller, s->name);
		err_set(err, "unknown key %s", name);
		return speller_suggest(&speller, "", err);
	}
	if (!s->type)
		return 1;
	rc = s->type->parse(s->type, (char *)record + s->offset, text, err);
	return rc < 0 ? err_wrap(err, "%s", s->name) : rc == 1;
}

void settings_init(const struct setting *table, void *record)
{
	struct err err;

	for (const struct setting *s = table; s->name; s++)
		if (s->initial &&
		    s->type->parse(s->type, (char *)record + s->offset,
				   s->initial, &err) < 0)
			abort();
}
