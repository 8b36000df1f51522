#include "core/text/words.h"

#include <ctype.h>

enum { SPELL_MAX = 63 };

/* Reads one word at *p; returns the quote that is left open, or 0. */
static char scan_word(const char **p, struct buf *word)
{
	char quote = 0;

	for (; **p && (quote || (!isspace((unsigned char)**p) && **p != '#'));
	     ++*p) {
		if (**p == quote) {
			quote = 0;
		} else if (!quote && (**p == '"' || **p == '\'')) {
			quote = **p;
		} else {
			if (**p == '\\' && (*p)[1] &&
			    (!quote || (*p)[1] == quote))
				++*p;
			buf_addc(word, **p);
		}
	}
	return quote;
}

int words_split(const char *line, struct strs *words, struct err *err)
{
	for (const char *p = line;;) {
		struct buf word = { 0 };
		char quote;

		while (isspace((unsigned char)*p))
			p++;
		if (!*p || *p == '#')
			return 0;
		quote = scan_word(&p, &word);
		strs_give(words, buf_take(&word));
		if (quote)
			return err_set(err, "a %c is not closed", quote);
	}
}

/* Levenshtein's, without regard to case; b is at most SPELL_MAX long. */
static size_t distance(const char *a, const char *b)
{
	size_t n = strlen(b), row[SPELL_MAX + 1];

	for (size_t j = 0; j <= n; j++)
		row[j] = j;
	for (; *a; a++) {
		size_t diagonal = row[0]++;

		for (size_t j = 1; j <= n; j++) {
			size_t changed =
				diagonal + (tolower((unsigned char)*a) !=
					    tolower((unsigned char)b[j - 1]));

			diagonal = row[j];
			row[j] = MIN(changed, MIN(row[j], row[j - 1]) + 1);
		}
	}
	return row[n];
}

void speller_try(struct speller *s, const char *known)
{
	size_t d;

	if (!known || strlen(s->typed) > SPELL_MAX)
		return;
	d = distance(known, s->typed);
	if (d <= 1 + strlen(s->typed) / 3 && (!s->best || d < s->distance)) {
		s->best = known;
		s->distance = d;
	}
}

int speller_suggest(const struct speller *s, const char *prefix,
		    struct err *err)
{
	struct err plain = *err;

	if (s->best)
		err_code(err, plain.code, "%s; did you mean %s%s?", plain.msg,
			 prefix, s->best);
	return -1;
}

static const struct {
	const char *pasted, *typed;
} lookalikes[] = {
	{ "\u2010", "-" },  { "\u2011", "-" },	{ "\u2012", "-" },
	{ "\u2013", "-" },  { "\u2014", "-" },	{ "\u2212", "-" },
	{ "\u2018", "'" },  { "\u2019", "'" },	{ "\u201c", "\"" },
	{ "\u201d", "\"" }, { "\u201e", "\"" }, { "\u00a0", " " },
	{ "\u202f", " " },
};

const char *typed_as(const char *p)
{
	for (size_t i = 0; *p & 0x80 && i < LEN(lookalikes); i++)
		if (str_after(p, lookalikes[i].pasted))
			return lookalikes[i].typed;
	return NULL;
}

/* As opposed to a letter with its value, like -N2 or -pgpu. */
static bool is_long_name(const char *p)
{
	size_t n = strspn(p, "abcdefghijklmnopqrstuvwxyz-");

	return n > 2 && *p != '-';
}

char *retype(const char *text)
{
	struct buf out = { 0 };

	for (const char *p = text; *p;) {
		const char *typed = typed_as(p);
		bool starts_word =
			!out.len || isspace((unsigned char)out.p[out.len - 1]);

		if (!typed) {
			buf_addc(&out, *p++);
			continue;
		}
		p += *p == '\xc2' ? 2 : 3;
		buf_adds(&out, *typed == '-' && starts_word && is_long_name(p)
				       ? "--"
				       : typed);
	}
	return buf_take(&out);
}

bool is_mail_address(const char *text)
{
	for (const char *p = text; *p; p++) {
		bool first = p == text || p[-1] == ',';

		if (!isalnum((unsigned char)*p) &&
		    !strchr(first ? "_" : "_@.+-=',", *p))
			return false;
	}
	return *text;
}

uint32_t utf8_next(const char **p)
{
	static const uint32_t least[] = { 0, 0x80, 0x800, 0x10000 };
	const unsigned char *s = (const unsigned char *)(*p)++;
	int more = (*s >= 0xc0) + (*s >= 0xe0) + (*s >= 0xf0);
	uint32_t code = *s & 0x3f >> more;

	if (!more || *s >= 0xf8)
		return *s < 0x80 ? *s : NOT_UTF8;
	for (int i = 1; i <= more; i++) {
		if ((s[i] & 0xc0) != 0x80)
			return NOT_UTF8;
		code = code << 6 | (s[i] & 0x3f);
	}
	if (code < least[more] || code > 0x10ffff ||
	    (code >= 0xd800 && code < 0xe000))
		return NOT_UTF8;
	*p += more;
	return code;
}

void print_safe(struct buf *out, const char *text)
{
	const char *kept = text, *p = text;

	while (*p >= ' ' && *p <= '~')
		p++;
	while (*p) {
		const char *at = p;
		uint32_t code = (unsigned char)*p < 0x80 ? (unsigned char)*p++
							 : utf8_next(&p);

		if (!is_control(code == NOT_UTF8 ? (unsigned char)*at : code))
			continue;
		buf_add(out, kept, at - kept);
		buf_addc(out, '?');
		kept = p;
	}
	buf_add(out, kept, p - kept);
}

void print_quoted(struct buf *out, const char *text)
{
	buf_addc(out, '\'');
	for (; *text; text++) {
		if (*text == '\'')
			buf_adds(out, "'\\''");
		else
			buf_addc(out, *text);
	}
	buf_addc(out, '\'');
}
