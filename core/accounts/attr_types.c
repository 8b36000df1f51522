#include "core/accounts/attr_types.h"

#include "core/text/quantity.h"

static bool clears(const char *text)
{
	return !*text || str_eq(text, "-1");
}

static int by_text(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static void add_in_order(struct strs *names, const char *name)
{
	if (strs_has(names, name))
		return;
	strs_add(names, name);
	qsort(names->v, names->n, sizeof *names->v, by_text);
}

PARSER(words_parse)
{
	struct strs items = { 0 };

	strs_free(member);
	strs_split(&items, clears(text) ? NULL : text, ", ");
	EACH (char, item, &items) {
		if (type == &type_names)
			str_lower(item);
		add_in_order(member, item);
	}
	strs_free(&items);
	return 0;
}

PRINTER(words_print)
{
	type_list.print(&type_list, member, out);
}

static const char *const level_names[] = { "None", "Operator", "Administrator",
					   NULL };

PARSER(level_parse)
{
	for (size_t i = 0; *text && level_names[i]; i++)
		if (strncasecmp(level_names[i], text, strlen(text)) == 0)
			text = level_names[i];
	return choice_parse(type, member, text, err);
}

PARSER(default_qos_parse)
{
	return type_qos_name.parse(&type_qos_name, member,
				   clears(text) ? "" : text, err);
}

PRINTER(text_print)
{
	type_text.print(&type_text, member, out);
}

PARSER(preempt_mode_parse)
{
	struct strs words = { 0 };
	int rc = 0;

	if (clears(text) || list_has("cluster,off", text))
		text = "";
	strs_split(&words, text, ",");
	EACH (const char, word, &words)
		if (!list_has("cancel,requeue,suspend,gang,within", word))
			rc = err_set(
				err,
				"\"%s\" is not cluster, cancel, requeue, suspend, gang or within",
				word);
	strs_free(&words);
	return rc < 0 ? -1 : default_qos_parse(type, member, text, err);
}

PRINTER(preempt_mode_print)
{
	buf_adds(out, *(char *const *)member ?: "cluster");
}

PARSER(count_parse)
{
	return parse_u32(clears(text) ? "0" : text, member, err);
}

PRINTER(count_print)
{
	buf_addu(out, *(const uint32_t *)member);
}

PARSER(shares_parse)
{
	/* The number is how Slurm's dumps spell "parent". */
	if (!list_has("parent,2147483647", text))
		return parse_u32(clears(text) ? "1" : text, member, err);
	*(uint32_t *)member = SHARES_OF_PARENT;
	return 0;
}

PRINTER(shares_print)
{
	if (*(const uint32_t *)member == SHARES_OF_PARENT)
		buf_adds(out, "parent");
	else
		count_print(type, member, out);
}

PARSER(duration_parse)
{
	int64_t seconds = 0;

	if (!clears(text) && parse_seconds(text, &seconds, err) < 0)
		return -1;
	*(uint32_t *)member = MIN(MAX(seconds, 0), INFINITE - 1);
	return 0;
}

PRINTER(duration_print)
{
	if (*(const uint32_t *)member)
		print_seconds(out, *(const uint32_t *)member, true);
}

/* A bare number is seconds here, and not minutes. */
PARSER(grace_parse)
{
	return (strchr(text, ':') ? duration_parse : count_parse)(type, member,
								  text, err);
}

PARSER(factor_parse)
{
	enum { FACTOR_MAX = 1000000 };
	char *end;
	double factor = strtod(clears(text) ? "1" : text, &end);

	if (*end || !(factor >= 0 && factor <= FACTOR_MAX))
		return err_set(err, "\"%s\" is not a number from 0 to %d", text,
			       FACTOR_MAX);
	*(double *)member = factor;
	return 0;
}

PRINTER(factor_print)
{
	buf_printf(out, "%f", *(const double *)member);
}

const struct type type_words = { words_parse, words_print };
const struct type type_names = { words_parse, words_print };
const struct type type_admin_level = { level_parse, choice_print,
				       .names = level_names };
const struct type type_default_qos = { default_qos_parse, text_print };
const struct type type_qos_preempt_mode = { preempt_mode_parse,
					    preempt_mode_print };
const struct type type_shares = { shares_parse, shares_print };
const struct type type_qos_priority = { count_parse, count_print };
const struct type type_grace_time = { grace_parse, count_print };
const struct type type_exempt_time = { duration_parse, duration_print };
const struct type type_factor = { factor_parse, factor_print };

static bool has_sign(const char *entry)
{
	return *entry == '+' || *entry == '-';
}

bool names_strike(struct strs *names, const char *name)
{
	for (uint32_t i = 0; i < names->n; i++) {
		if (!str_eq(names->v[i] + has_sign(names->v[i]), name))
			continue;
		free(names->v[i]);
		memmove(names->v + i, names->v + i + 1,
			(names->n-- - i) * sizeof *names->v);
		return true;
	}
	return false;
}

int qos_list_edit(struct assoc *a, char sign, const char *text, struct err *err)
{
	struct strs items = { 0 };
	bool replaces = !sign && (clears(text) || !has_sign(text));
	bool own = replaces || (a->qos.n && !has_sign(a->qos.v[0]));

	if (replaces)
		strs_free(&a->qos);
	strs_split(&items, clears(text) ? NULL : text, ", ");
	EACH (char, item, &items) {
		const char *name = item + has_sign(item);
		bool adds = (has_sign(item) ? *item : sign) != '-';
		char *entry;

		str_lower(item);
		entry = xasprintf("%s%s", own ? "" : adds ? "+" : "-", name);
		names_strike(&a->qos, name);
		if (adds || !own)
			add_in_order(&a->qos, entry);
		free(entry);
	}
	strs_free(&items);
	/* An empty list inherits, which would give what was to be taken. */
	if (own && !a->qos.n && (!clears(text) || !a->parent))
		return err_set(
			err,
			"that would leave no QOS; to stop jobs, set MaxJobs=0");
	return 0;
}
