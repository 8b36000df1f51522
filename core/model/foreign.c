#include "core/model/foreign.h"

#include <ctype.h>

#include "core/text/words.h"

void translate_to(struct translation *t, const char *option, const char *format,
		  ...)
{
	struct buf arg = { 0 };
	va_list args;

	buf_printf(&arg, "--%s=", option);
	va_start(args, format);
	buf_vprintf(&arg, format, args);
	va_end(args);
	strs_give(&t->args, buf_take(&arg));
}

void translate_plain(struct translation *t, const struct opt *table,
		     const void *request)
{
	for (const struct opt *opt = table; opt->name; opt++) {
		const void *member = (const char *)request + opt->offset;

		if (opt->key && opt->type == &type_flag &&
		    *(const bool *)member)
			strs_give(&t->args, xasprintf("--%s", opt->key));
		if (opt->key && opt->type == &type_text &&
		    *(char *const *)member)
			translate_to(t, opt->key, "%s", *(char *const *)member);
	}
}

void translation_free(struct translation *t)
{
	strs_free(&t->args);
	strs_free(&t->ignored);
}

void request_clear(const struct opt *table, void *request)
{
	for (const struct opt *opt = table; opt->name; opt++) {
		void *member = (char *)request + opt->offset;

		if (opt->type == &type_text)
			str_set(member, NULL);
		else if (opt->type == &type_list || opt->type == &type_repeats)
			strs_free(member);
	}
}

PARSER(repeats_parse)
{
	strs_add(member, text);
	return 0;
}

const struct type type_repeats = { repeats_parse };

void pattern_translate(struct buf *out, const char *path,
		       const struct placeholder *table)
{
	while (*path) {
		const struct placeholder *row = table;

		while (row->theirs && !str_after(path, row->theirs))
			row++;
		if (row->theirs)
			buf_adds(out, row->ours);
		else
			buf_fill(out, *path, *path == '%' ? 2 : 1);
		path += row->theirs ? strlen(row->theirs) : 1;
	}
}

char *job_id_translate(const char *text)
{
	int digits = (int)strspn(text, "0123456789");
	const char *rest = text + digits, *close = strchr(rest, ']');
	const char *server = *rest == '[' && close ? close + 1 : rest;

	if (!digits || (*server && !strchr(".@", *server)))
		return xstrndup(text, strlen(text));
	if (server == rest || close == rest + 1 || rest[1] == '*')
		return xstrndup(text, digits);
	if (strspn(rest + 1, "0123456789") == (size_t)(close - rest - 1))
		return xasprintf("%.*s_%.*s", digits, text,
				 (int)(close - rest - 1), rest + 1);
	return xasprintf("%.*s_%.*s", digits, text, (int)(server - rest), rest);
}

/* Reads up to a comma that is outside quotes, and drops the quotes. */
static const char *scan_variable(const char *p, struct buf *item)
{
	for (char quote = 0; *p && (quote || *p != ','); p++) {
		if (*p == quote)
			quote = 0;
		else if (!quote && strchr("'\"", *p) && strchr(p + 1, *p))
			quote = *p;
		else
			buf_addc(item, *p);
	}
	return p;
}

void variables_choose(struct strs *out, const char *list,
		      const struct strs *env)
{
	struct buf item = { 0 };

	while (*(list += strspn(list, ", "))) {
		buf_cut(&item, 0);
		list = scan_variable(list, &item);
		if (strchr(buf_str(&item), '='))
			env_put(out, item.p);
		else if (item.len && env_get(env, item.p))
			env_set(out, item.p, "%s", env_get(env, item.p));
	}
	buf_free(&item);
}

void script_tidy(struct buf *script)
{
	const char *end;
	size_t kept = 0;

	if (str_after(buf_str(script), "\xef\xbb\xbf"))
		buf_drop(script, 3);
	/* If the first line has none, a carriage return is the script's own
	 * data. */
	end = strchr(buf_str(script), '\n');
	if (!end || end == script->p || end[-1] != '\r')
		return;
	for (size_t i = 0; i < script->len; i++)
		if (script->p[i] != '\r' || script->p[i + 1] != '\n')
			script->p[kept++] = script->p[i];
	buf_cut(script, kept);
}

static int read_directive(const char *text, directive_fn *read, void *arg,
			  struct err *err)
{
	struct strs words = { 0 };
	int rc = words_split(text, &words, err);

	if (rc == 0 && words.n)
		rc = read(words.v, arg, err);
	strs_free(&words);
	return rc;
}

int directives_read(const char *script, const char *prefix, directive_fn *read,
		    void *arg, struct err *err)
{
	bool begun = false, embeds = false;
	int rc = 0;

	for (int number = 1; *script && !embeds && rc == 0; number++) {
		char *line = xstrndup(script, strcspn(script, "\n"));
		const char *start = line + strspn(line, " \t"),
			   *rest = str_after(start, prefix);

		bool is_directive = rest && *rest && strchr(" \t-", *rest);

		if (is_directive && begun)
			rc = number;
		else if (is_directive &&
			 read_directive(rest, read, arg, err) < 0)
			rc = err_wrap(err, "line %d", number);
		begun |= !rest && !strchr("#:", *start);
		embeds = begun && (strstr(line, "<<") || strstr(line, "#!"));
		script += strlen(line);
		script += *script == '\n';
		free(line);
	}
	return rc;
}
