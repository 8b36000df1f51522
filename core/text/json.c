#include "core/text/json.h"

#include <math.h>

#include "core/text/words.h"

static void put_escaped(struct buf *out, uint32_t code)
{
	static const char plain[] = "\"\\\n\t\r", letters[] = "\"\\ntr";
	const char *at = code < 0x80 ? strchr(plain, (int)code) : NULL;

	if (at)
		buf_printf(out, "\\%c", letters[at - plain]);
	else
		buf_printf(out, "\\u%04x", code);
}

/* Line separators and non-characters are escaped for JavaScript and YAML. */
static bool needs_escape(uint32_t code)
{
	return code == '"' || code == '\\' || is_control(code) ||
	       code == 0x2028 || code == 0x2029 ||
	       (code >= NOT_UTF8 && code <= 0xffff);
}

static void put_string(struct buf *out, const char *text)
{
	const char *kept = text, *p = text;

	buf_addc(out, '"');
	while (*p) {
		const char *at = p;
		uint32_t code = utf8_next(&p);

		if (!needs_escape(code))
			continue;
		buf_add(out, kept, at - kept);
		put_escaped(out, code);
		kept = p;
	}
	buf_add(out, kept, p - kept);
	buf_addc(out, '"');
}

static void new_line(struct json *w)
{
	if (w->compact)
		return;
	buf_addc(w->out, '\n');
	buf_fill(w->out, ' ', (size_t)2 * w->depth);
}

static void start_item(struct json *w, const char *key)
{
	if (w->depth && w->filled)
		buf_addc(w->out, ',');
	if (w->depth)
		new_line(w);
	if (key) {
		put_string(w->out, key);
		buf_adds(w->out, w->compact ? ":" : ": ");
	}
	w->filled = true;
}

void json_open(struct json *w, const char *key, char bracket)
{
	start_item(w, key);
	buf_addc(w->out, bracket);
	w->depth++;
	w->filled = false;
}

void json_close(struct json *w, char bracket)
{
	w->depth--;
	if (w->filled)
		new_line(w);
	buf_addc(w->out, bracket);
	w->filled = true;
	if (!w->depth)
		buf_addc(w->out, '\n');
}

void json_text(struct json *w, const char *key, const char *text)
{
	start_item(w, key);
	put_string(w->out, text ?: "");
}

void json_number(struct json *w, const char *key, int64_t number)
{
	start_item(w, key);
	buf_adds(w->out, number < 0 ? "-" : "");
	buf_addu(w->out, number < 0 ? -(uint64_t)number : (uint64_t)number);
}

void json_float(struct json *w, const char *key, double number)
{
	start_item(w, key);
	if (isfinite(number))
		buf_printf(w->out, "%.15g", number);
	else
		buf_adds(w->out, "null");
}

void json_bool(struct json *w, const char *key, bool truth)
{
	start_item(w, key);
	buf_adds(w->out, truth ? "true" : "false");
}

void json_nothing(struct json *w, const char *key)
{
	start_item(w, key);
	buf_adds(w->out, "null");
}

void json_words(struct json *w, const char *key, const char *text,
		const char *separators)
{
	struct strs words = { 0 };

	strs_split(&words, text, separators);
	json_open(w, key, '[');
	EACH (const char, word, &words)
		json_text(w, NULL, word);
	json_close(w, ']');
	strs_free(&words);
}

/* Values of fields */

static bool is_number(struct value v)
{
	return v.kind == V_NUMBER || v.kind == V_DATE ||
	       v.kind == V_KILOBYTES || (v.kind == V_DURATION && v.number >= 0);
}

static int64_t number_of(struct value v)
{
	return !is_number(v)	       ? 0
	       : v.kind == V_KILOBYTES ? v.number / 1024
				       : v.number;
}

static const char *text_of(struct value v)
{
	return v.kind == V_NONE ? NULL : v.text;
}

void json_optional(struct json *w, const char *key, struct value v)
{
	json_open(w, key, '{');
	json_bool(w, "set", is_number(v));
	json_bool(w, "infinite",
		  v.kind == V_UNLIMITED ||
			  (v.kind == V_DURATION && v.number < 0));
	json_number(w, "number", number_of(v));
	json_close(w, '}');
}

void as_text(struct json *w, const struct json_item *item)
{
	json_text(w, item->key, text_of(item->value));
}

void as_number(struct json *w, const struct json_item *item)
{
	json_number(w, item->key, number_of(item->value));
}

void as_bool(struct json *w, const struct json_item *item)
{
	json_bool(w, item->key, number_of(item->value) != 0);
}

void as_list(struct json *w, const struct json_item *item)
{
	json_words(w, item->key, text_of(item->value), ",");
}

void as_flags(struct json *w, const struct json_item *item)
{
	json_words(w, item->key, text_of(item->value), "+");
}

void as_optional(struct json *w, const struct json_item *item)
{
	json_optional(w, item->key, item->value);
}

void as_minutes(struct json *w, const struct json_item *item)
{
	struct value v = item->value;

	json_optional(w, item->key, is_number(v) ? V_NUMBER(v.number / 60) : v);
}

/* Closes the objects of one path that the next one lacks, and opens the rest of
 * the next one's. Returns its last name. */
static const char *move_to(struct json *w, const char *from, const char *to)
{
	size_t shared = 0;

	for (size_t i = 0; from[i] && from[i] == to[i]; i++)
		if (from[i] == '/')
			shared = i + 1;
	for (const char *p = from + shared; (p = strchr(p, '/')); p++)
		json_close(w, '}');
	to += shared;
	for (const char *end; (end = strchr(to, '/')); to = end + 1) {
		char *name = xstrndup(to, end - to);

		json_open(w, name, '{');
		free(name);
	}
	return to;
}

void json_row(struct json *w, const char *key, const struct json_layout *layout,
	      const void *row, struct style *style)
{
	const struct field **field = layout->found;
	const char *path = "";

	json_open(w, key, '{');
	for (const struct json_key *k = layout->keys; k->path; k++, field++) {
		struct json_item item = { move_to(w, path, k->path), V_BLANK(),
					  row, style };

		if (k->field) {
			*field = *field ?: field_named(layout->table, k->field);
			item.value = field_get(*field, row, style);
		}
		k->form(w, &item);
		path = k->path;
	}
	move_to(w, path, "");
	json_close(w, '}');
}
