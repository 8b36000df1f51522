#include "exec/admin/cloud_import/draft.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

#include "core/model/cloud_set.h"
#include "core/os/file.h"
#include "core/text/words.h"
#include "exec/admin/cloud_import/import.h"
#include "exec/command.h"
#include "exec/home.h"
#include "lua/provider.h"

#define DRAFT_NAME "slurm.conf"

enum { WIDTH = 90, INPUT_MAX = 4 << 20, SET_NAME_MAX = 28 };

const char *text_of(const json_t *value)
{
	struct buf list = { 0 };

	if (json_is_number(value))
		return xasprintf("%.15g", json_number_value(value));
	if (json_is_boolean(value))
		return json_is_true(value) ? "true" : "false";
	for (size_t i = 0; i < json_array_size(value); i++) {
		const json_t *item = json_array_get(value, i);

		if (json_is_array(item) || !text_of(item))
			return NULL;
		buf_sep(&list, ",");
		buf_adds(&list, text_of(item));
	}
	return json_is_array(value) ? buf_str(&list) : json_string_value(value);
}

bool is_true(const char *text)
{
	return text && list_has("true,yes,on,1", text);
}

void line_add(struct strs *line, const char *key, const char *value)
{
	if (value && *value)
		strs_give(line, xasprintf("%s=%s", key, value));
}

void draft_leave_out(struct draft *d, const char *format, ...)
{
	struct buf text = { 0 };
	va_list args;

	va_start(args, format);
	buf_vprintf(&text, format, args);
	va_end(args);
	if (!strs_has(&d->left_out, text.p))
		strs_add(&d->left_out, text.p);
	buf_free(&text);
}

char *draft_set_name(const struct draft *d, const char *text)
{
	struct buf name = { 0 };
	char *unique;

	if (!isalpha((unsigned char)*text))
		buf_addc(&name, 'n');
	for (; *text && name.len < SET_NAME_MAX; text++)
		buf_addc(&name, (char)(isalnum((unsigned char)*text)
					       ? tolower((unsigned char)*text)
					       : '-'));
	unique = name.p;
	for (int i = 2; strs_has(&d->sets, unique); i++)
		unique = xasprintf("%s%d", name.p, i);
	return unique;
}

/* slurm.conf has no way to write a quote or a line's end in a value. */
static bool is_writable(const char *pair)
{
	for (const char *p = pair; *p; p++)
		if (*p == '"' || *p == '\\' || iscntrl((unsigned char)*p))
			return false;
	return true;
}

static void print_pair(struct buf *out, const char *pair)
{
	const char *value = strchr(pair, '=') + 1,
		   *quote = strchr(value, ' ') ? "\"" : "";

	buf_printf(out, "%.*s%s", (int)(value - pair), pair, quote);
	for (; *value; value++)
		buf_printf(out, "%s%c", *value == '#' ? "\\" : "", *value);
	buf_adds(out, quote);
}

static void print_line(struct buf *out, const struct strs *line)
{
	size_t start = out->len;

	for (uint32_t i = 0; i < line->n; i++) {
		if (i && out->len - start + strlen(line->v[i]) > WIDTH) {
			buf_adds(out, " \\\n");
			start = out->len;
			buf_adds(out, "   ");
		}
		buf_adds(out, i ? " " : "");
		print_pair(out, line->v[i]);
	}
	buf_addc(out, '\n');
}

static const struct buf *on_trial;

static int read_trial(const char *path, struct buf *out, size_t max UNUSED,
		      struct err *err)
{
	errno = ENOENT;
	if (!str_eq(path, DRAFT_NAME))
		return err_set(err, "there is no %s", path);
	buf_adds(out, buf_str(on_trial));
	return 0;
}

static struct site *try_text(const struct buf *text, struct err *err)
{
	on_trial = text;
	return site_read(DRAFT_NAME, read_trial, err);
}

static bool accepts(const char *first, const char *pair, struct err *err)
{
	char *key = xstrndup(pair, strcspn(pair, "="));
	const char *value = pair + strlen(key) + 1;
	int rc = 0;

	if (!is_writable(pair))
		rc = err_set(
			err,
			"%s: its value has a quote, a backslash or several lines",
			key);
	else if (pair != first && str_after(first, "NodeSet="))
		rc = setting_apply(cloud_set_settings, NEW(struct cloud_set),
				   key, value, err);
	else if (pair != first)
		rc = setting_apply(partition_settings, NEW(struct partition),
				   key, value, err);
	if (rc > 0)
		err_set(err, "%s is not honoured", key);
	return rc == 0;
}

bool draft_add(struct draft *d, const char *origin, const struct strs *line)
{
	const char *set = str_after(line->v[0], "NodeSet=");
	struct strs kept = { 0 };
	size_t before = d->text.len;
	struct site *site;
	struct err err;

	EACH (const char, pair, line) {
		if (accepts(line->v[0], pair, &err))
			strs_add(&kept, pair);
		else
			draft_leave_out(d, "%s: %s", origin, err.msg);
		if (!kept.n)
			return false;
	}
	print_line(&d->text, &kept);
	site = try_text(&d->text, &err);
	if (!site) {
		const char *why = str_after(err.msg, DRAFT_NAME ":")
					  ? strchr(err.msg, ' ') + 1
					  : err.msg;
		struct buf text = { 0 };

		buf_cut(&d->text, before);
		EACH (const char, pair, &kept) {
			buf_sep(&text, " ");
			print_pair(&text, pair);
		}
		draft_leave_out(d, "%s: %s. Its line would be: %s", origin, why,
				buf_str(&text));
	} else if (set) {
		strs_add(&d->sets, set);
	}
	site_free(site);
	return d->text.len > before;
}

static void print_list(const char *heading, const struct strs *items)
{
	if (items->n) {
		printf("\n# %s:\n", heading);
		fprintf(stderr, "%s:\n", heading);
	}
	EACH (const char, item, items) {
		struct buf text = { 0 };

		print_safe(&text, item);
		printf("#   %s\n", text.p);
		fprintf(stderr, "  %s\n", text.p);
	}
}

static void finish(struct draft *d, const char *path)
{
	struct err err;
	const struct site *site = try_text(&d->text, &err);

	if (!d->sets.n || !site) {
		EACH (const char, item, &d->left_out)
			say("left out: %s", item);
		fatal("%s has no group of compute nodes that can be imported",
		      path);
	}
	EACH (const struct cloud_set, set, &site->cloud_sets)
		if (provider_check(set, ".", &d->to_do, &err) < 0)
			strs_add(&d->to_do, err.msg);
	strs_add(&d->to_do,
		 "give each set a Binary, unless its image has sluice");
	fputs(d->text.p, stdout);
	print_list("Left out", &d->left_out);
	print_list("Still to do", &d->to_do);
}

struct options {
	struct strs values;
	char *parameters;
};

PARSER(assignment_parse)
{
	if (!strchr(text, '='))
		return err_set(err, "\"%s\" is not NAME=VALUE", text);
	strs_add(member, text);
	return 0;
}

/* Without a byte order mark, and with Unix line ends. */
static const char *read_text(const char *path)
{
	struct buf raw = { 0 }, text = { 0 };
	struct err err;

	must(file_read(str_eq(path, "-") ? "/dev/stdin" : path, &raw, INPUT_MAX,
		       &err),
	     &err);
	if (strlen(buf_str(&raw)) != raw.len)
		fatal("%s is not plain text; save it as UTF-8", path);
	for (const char *p = str_after(buf_str(&raw), "\xef\xbb\xbf")
				     ?: buf_str(&raw);
	     *p; p++)
		if (!str_after(p, "\r\n"))
			buf_addc(&text, *p);
	return buf_str(&text);
}

static json_t *given_values(const struct options *o)
{
	json_error_t error;
	json_t *given =
		o->parameters ? json_loads(read_text(o->parameters), 0, &error)
			      : json_object();

	if (!json_is_object(given))
		fatal("%s: %s", o->parameters,
		      given ? "it is not a JSON object" : error.text);
	EACH (const char, pair, &o->values) {
		const char *equals = strchr(pair, '=');

		json_object_setn_new(given, pair, equals - pair,
				     json_string(equals + 1));
	}
	return given;
}

static int import(char **args, void (*read)(struct draft *, const char *,
					    const char *, json_t *))
{
	static const struct type type_assignment = { assignment_parse };
	static const struct opt table[] = {
		{ "set", 0, &type_assignment, offsetof(struct options, values),
		  "NAME=VALUE", "give a variable or a parameter this value" },
		{ "parameters", 0, &type_text,
		  offsetof(struct options, parameters), "FILE",
		  "take such values from a JSON object" },
		{ 0 },
	};
	struct options o = { 0 };
	struct opts opts = { table, &o };
	struct draft d = { 0 };

	command_parse(&opts, args,
		      "blueprint|template [OPTION...] FILE >slurm.conf");
	if (opts.operands.n != 1)
		fatal("name one file");
	read(&d, opts.operands.v[0], read_text(opts.operands.v[0]),
	     given_values(&o));
	finish(&d, opts.operands.v[0]);
	return 0;
}

static int import_blueprint(char **args)
{
	return import(args, read_blueprint);
}

static int import_template(char **args)
{
	return import(args, read_template);
}

static importer *importer_of_file(const char *path)
{
	struct buf text = { 0 };
	struct stat st;
	struct err err;

	/* A pipe can be read only once. */
	if (stat(path, &st) < 0 || !S_ISREG(st.st_mode) ||
	    file_read(path, &text, INPUT_MAX, &err) < 0)
		return NULL;
	if (strstr(buf_str(&text), "\ndeployment_groups:"))
		return import_blueprint;
	return strcasestr(buf_str(&text), "[[nodearray ") &&
			       strcasestr(text.p, "[cluster ")
		       ? import_template
		       : NULL;
}

importer *cloud_importer(char ***args)
{
	importer *found = str_eq(**args, "blueprint")  ? import_blueprint
			  : str_eq(**args, "template") ? import_template
						       : NULL;

	/* Alone, the word may be the name of a file of past jobs. */
	if (found && (*args)[1]) {
		++*args;
		return found;
	}
	for (char **arg = *args; *arg; arg++)
		if ((found = importer_of_file(*arg)))
			return found;
	return NULL;
}
