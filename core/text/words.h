/* core/text/words.h - text as people write it, and as it is safe to show. */
#pragma once

#include "core/base/buf.h"
#include "core/base/err.h"
#include "core/base/vec.h"

/* Splits one line at blanks. Quotes group and are removed, a backslash guards
 * the next character, and an unquoted # starts a comment. */
int words_split(const char *line, struct strs *words, struct err *err);

/* Finds the known name that a mistyped one most resembles. */
struct speller {
	const char *typed, *best;
	size_t distance;
};

void speller_try(struct speller *s, const char *known);
/* Appends "; did you mean PREFIXname?" to the error if a name was near. */
int speller_suggest(const struct speller *s, const char *prefix,
		    struct err *err);

/* If a word processor's dash, quote or space is at p, the key that it replaced;
 * else NULL. */
const char *typed_as(const char *p);
/* A line of options with those put back: a long dash before a name was "--". */
NONNULL char *retype(const char *text);

/* Whether mail(1) would take the comma list as addresses, and as nothing else:
 * no option, file or command. */
bool is_mail_address(const char *text);

enum { NOT_UTF8 = 0xfffd };

/* Reads a character and steps past it; a byte that starts none gives NOT_UTF8.
 */
uint32_t utf8_next(const char **p);

static inline bool is_control(uint32_t code)
{
	return code < ' ' || (code >= 0x7f && code < 0xa0);
}

/* Appends text with "?" for each character that a terminal would obey, in UTF-8
 * or in an 8-bit code. */
void print_safe(struct buf *out, const char *text);
/* Appends the text as one word for a shell. */
void print_quoted(struct buf *out, const char *text);
