/* The expressions of a CycleCloud template, as far as node arrays need them.
 * Every value is text, or NULL for `undefined`.
 */
#include <ctype.h>
#include <strings.h>

#include "exec/admin/cloud_import/draft.h"

enum { DEPTH_MAX = 64, TEXT_MAX = 1 << 16 };

struct parser {
	const char *p;
	lookup_fn *lookup;
	void *arg;
	int depth;
	bool failed;
};

static const char *fail(struct parser *e)
{
	e->failed = true;
	e->p = "";
	return NULL;
}

static bool is_name_char(char c)
{
	return isalnum((unsigned char)c) || c == '_' || c == '.';
}

static bool accept(struct parser *e, const char *token)
{
	size_t n = strlen(token);

	while (isspace((unsigned char)*e->p))
		e->p++;
	if (strncasecmp(e->p, token, n) != 0 ||
	    (n && is_name_char(*token) && is_name_char(e->p[n])))
		return false;
	e->p += n;
	return true;
}

static const char *truth(bool value)
{
	return value ? "true" : "false";
}

static const char *conditional(struct parser *e);

static const char *join(const struct vec *args, uint32_t first,
			const char *separator)
{
	struct buf text = { 0 };

	for (uint32_t i = first; i < args->n; i++) {
		if (!args->v[i] || !separator)
			return NULL;
		buf_printf(&text, "%s%s", i > first ? separator : "",
			   (const char *)args->v[i]);
	}
	return buf_str(&text);
}

static const char *call(struct parser *e, const char *name)
{
	struct vec args = { 0 };
	char *first;

	do
		vec_add(&args, (void *)conditional(e));
	while (accept(e, ","));
	first = xstrdup(args.v[0]);
	if (!accept(e, ")"))
		return fail(e);
	if (str_ieq(name, "ifThenElse") && args.n == 3)
		return args.v[is_true(first) ? 1 : 2];
	if (str_ieq(name, "strcat"))
		return join(&args, 0, "");
	if (str_ieq(name, "strJoin"))
		return join(&args, 1, first);
	if (str_ieq(name, "isUndefined"))
		return truth(!first);
	if (str_ieq(name, "size"))
		return first ? xasprintf("%zu", strlen(first)) : NULL;
	if (!str_ieq(name, "toLower"))
		return fail(e);
	str_lower(first);
	return first;
}

static const char *quoted(struct parser *e)
{
	struct buf text = { 0 };

	for (; *e->p && *e->p != '"'; e->p++) {
		e->p += *e->p == '\\' && e->p[1];
		buf_addc(&text, *e->p);
	}
	return accept(e, "\"") ? buf_str(&text) : fail(e);
}

static const char *primary(struct parser *e)
{
	const char *start, *value;

	if (accept(e, "\""))
		return quoted(e);
	if (accept(e, "(")) {
		value = conditional(e);
		return accept(e, ")") ? value : fail(e);
	}
	start = e->p;
	for (e->p += *e->p == '-'; is_name_char(*e->p);)
		e->p++;
	value = xstrndup(start, e->p - start);
	if (!*value)
		return fail(e);
	if (accept(e, "("))
		return call(e, value);
	if (list_has("true,false", value) || *value == '-' ||
	    isdigit((unsigned char)*value))
		return value;
	return str_ieq(value, "undefined") ? NULL : e->lookup(value, e->arg);
}

static const char *negation(struct parser *e)
{
	uint32_t count = 0;
	const char *value;

	while (accept(e, "!"))
		count++;
	value = primary(e);
	return count && value ? truth(is_true(value) != (count % 2)) : value;
}

static bool number(const char *text, double *out)
{
	char *end;

	*out = strtod(text ?: "", &end);
	return text && *text && !*end;
}

static bool same(const char *a, const char *b)
{
	double x, y;

	return number(a, &x) && number(b, &y) ? CMP(x, y) == 0
	       : !a || !b		      ? a == b
					      : str_ieq(a, b);
}

static const char *calculate(char sign, double x, double y)
{
	return xasprintf("%.15g", sign == '+'	? x + y
				  : sign == '-' ? x - y
						: x * y);
}

/* By rising precedence; a longer sign comes before one that it starts with. */
static const char *const levels[][12] = {
	{ "||" },
	{ "&&" },
	{ "===", "!==", "==", "!=", "isnt", "is", "<=", ">=", "<", ">" },
	{ "+", "-" },
	{ "*" },
};

static const char *operate(const char *sign, const char *a, const char *b)
{
	double x, y;

	if (list_has("||,&&", sign))
		return truth(*sign == '|' ? is_true(a) || is_true(b)
					  : is_true(a) && is_true(b));
	if (list_has("===,is,!==,isnt", sign))
		return truth(same(a, b) == list_has("===,is", sign));
	if (list_has("==,!=", sign))
		return a && b ? truth(same(a, b) == (*sign == '=')) : NULL;
	if (!number(a, &x) || !number(b, &y))
		return NULL;
	if (strchr("<>", *sign))
		return truth(CMP(x, y) == (*sign == '<' ? -1 : 1) ||
			     (sign[1] && CMP(x, y) == 0));
	return calculate(*sign, x, y);
}

static const char *binary(struct parser *e, size_t level)
{
	const char *value;

	if (level == LEN(levels))
		return negation(e);
	value = binary(e, level + 1);
	for (const char *const *sign = levels[level]; *sign;) {
		if (accept(e, *sign)) {
			value = operate(*sign, value, binary(e, level + 1));
			sign = levels[level];
		} else {
			sign++;
		}
	}
	return value;
}

static const char *conditional(struct parser *e)
{
	const char *value, *yes, *no;

	if (++e->depth > DEPTH_MAX)
		return fail(e);
	value = binary(e, 0);
	if (accept(e, "?")) {
		yes = conditional(e);
		no = accept(e, ":") ? conditional(e) : fail(e);
		value = is_true(value) ? yes : no;
	}
	e->depth--;
	return value && strlen(value) > TEXT_MAX ? fail(e) : value;
}

const char *evaluate(const char *expression, lookup_fn *lookup, void *arg,
		     bool *understood)
{
	struct parser e = { expression, lookup, arg };
	const char *value = conditional(&e);

	accept(&e, "");
	if (!e.failed && !*e.p)
		return value;
	*understood = false;
	return NULL;
}
