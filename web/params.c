/* A request's parameters: from its query, and a body that is a form or JSON. */
#include <event2/http.h>
#include <jansson.h>
#include <stdio.h>

#include "core/text/quantity.h"
#include "web/api.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

const char *param(const struct exchange *x, const char *name)
{
	const char *value = evhttp_find_header(&x->params, name);

	return value && *value ? value : NULL;
}

int param_number(struct exchange *x, const char *name, uint64_t max,
		 uint64_t *number, struct err *err)
{
	if (!param(x, name) ||
	    parse_number(param(x, name), max, number, err) == 0)
		return 0;
	return refuse_field(x, name, err,
			    "%s must be a whole number, at most %ju", name,
			    (uintmax_t)max);
}

static void add_pair(struct buf *form, const char *name, const char *value)
{
	char *left = evhttp_uriencode(name, -1, false),
	     *right = evhttp_uriencode(value, -1, false);

	buf_sep(form, "&");
	buf_printf(form, "%s=%s", left, right);
	free(left);
	free(right);
}

static int add_member(struct exchange *x, struct buf *form, const char *name,
		      const json_t *value, struct err *err)
{
	char number[24];

	if (json_is_string(value)) {
		add_pair(form, name, json_string_value(value));
	} else if (json_is_integer(value)) {
		snprintf(number, sizeof number, "%" JSON_INTEGER_FORMAT,
			 json_integer_value(value));
		add_pair(form, name, number);
	} else if (json_is_null(value)) {
		add_pair(form, name, "");
	} else {
		return refuse_field(x, name, err,
				    "%s must be a string or a whole number",
				    name);
	}
	return 0;
}

static int add_json(struct exchange *x, struct buf *form, const char *text,
		    struct err *err)
{
	json_error_t why;
	json_t *object = json_loads(text, JSON_REJECT_DUPLICATES, &why), *value;
	const char *name;
	int rc = 0;

	if (!object)
		return err_set(err, "the body is not JSON: line %d: %s",
			       why.line, why.text);
	if (!json_is_object(object))
		rc = err_set(err, "the body must be a JSON object");
	json_object_foreach (object, name, value)
		rc = rc ?: add_member(x, form, name, value, err);
	json_decref(object);
	return rc;
}

/* No form starts with a bracket, and curl calls everything a form. */
static int add_body(struct exchange *x, struct buf *form, struct err *err)
{
	const char *body = buf_str(&x->http.body),
		   *media = http_header(&x->http, "Content-Type") ?: "";
	char first;

	if (strlen(body) != x->http.body.len)
		return err_set(err, "the body has a NUL byte");
	body = str_after(body, BYTE_ORDER_MARK) ?: body;
	first = body[strspn(body, " \t\r\n")];
	if (!first)
		return 0;
	if (first == '{' || first == '[' || strcasestr(media, "json"))
		return add_json(x, form, body, err);
	buf_sep(form, "&");
	buf_adds(form, body);
	return 0;
}

static bool shape_has(const char *shape, const char *name)
{
	size_t len = strlen(name);

	for (const char *p = shape; *p; p += strcspn(p, " "), p += *p == ' ')
		if (strcspn(p, ":") == len && strncmp(p, name, len) == 0)
			return true;
	return false;
}

static int parse_form(struct exchange *x, const struct route *r,
		      const char *form, struct err *err)
{
	if (strstr(form, "%00"))
		return err_set(err, "a parameter has a NUL byte");
	if (evhttp_parse_query_str(form, &x->params) < 0)
		return err_set(
			err,
			"parameters must be a JSON object, or NAME=VALUE, URL-encoded and joined by &");
	for (const struct evkeyval *p = x->params.tqh_first; p;
	     p = p->next.tqe_next) {
		if (!shape_has(r->params, p->key))
			return refuse_field(x, p->key, err,
					    "there is no parameter %s", p->key);
		if (evhttp_find_header(&x->params, p->key) != p->value)
			return refuse_field(x, p->key, err, "%s is given twice",
					    p->key);
	}
	return 0;
}

int params_read(struct exchange *x, const struct route *r, struct err *err)
{
	struct buf form = { 0 };
	int rc;

	buf_adds(&form, x->http.query);
	rc = add_body(x, &form, err) ?: parse_form(x, r, buf_str(&form), err);
	buf_free(&form);
	return rc;
}
