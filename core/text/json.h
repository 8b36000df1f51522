/* core/text/json.h - writing JSON, by hand or from a table of fields.
 *
 * The output is valid UTF-8 with no control character in it, whatever it is
 * given: a byte that is not UTF-8 becomes U+FFFD.
 */
#pragma once

#include "core/text/format.h"

/* Its owner may empty `out` at any time, to send what is there. */
struct json {
	struct buf *out;
	bool compact; /* on one line */
	uint32_t depth;
	bool filled; /* the innermost object or array has an item */
};

/* `key` is NULL in an array, and for the outermost value. */
void json_open(struct json *w, const char *key, char bracket); /* { or [ */
void json_close(struct json *w, char bracket); /* } or ] */
void json_text(struct json *w, const char *key,
	       const char *text); /* NULL is "" */
void json_number(struct json *w, const char *key, int64_t number);
void json_float(struct json *w, const char *key, double number);
void json_bool(struct json *w, const char *key, bool truth);
void json_nothing(struct json *w, const char *key); /* null */
/* An array of the pieces between any of the separators. */
void json_words(struct json *w, const char *key, const char *text,
		const char *separators);
/* Slurm's {"set", "infinite", "number"}, from a value of any kind. */
void json_optional(struct json *w, const char *key, struct value v);

/* What a form is given: the value of the key's field, if it names one. */
struct json_item {
	const char *key;
	struct value value;
	const void *row;
	struct style *style;
};

typedef void json_form(struct json *w, const struct json_item *item);

/* Durations are in seconds unless the form says minutes, and sizes in
 * megabytes. as_list splits at commas, and as_flags at plus signs. */
json_form as_text, as_number, as_bool, as_list, as_flags, as_optional,
	as_minutes;

/* Tables end with an empty row. Paths that start alike stand together. */
struct json_key {
	const char *path; /* "time/limit" is "limit" in the object "time" */
	json_form *form;
	const char *field; /* as for field_named(), or NULL */
};

struct json_layout {
	const struct json_key *keys;
	const struct field *table;
	const struct field **found; /* room for each key's, looked up once */
};

#define JSON_LAYOUT(keys, table) \
	{ \
		keys, table, (const struct field * [LEN(keys)]) \
		{ \
			0 \
		} \
	}

/* Writes the row as an object. */
void json_row(struct json *w, const char *key, const struct json_layout *layout,
	      const void *row, struct style *style);
