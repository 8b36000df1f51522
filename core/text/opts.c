#include "core/text/opts.h"

#include "core/text/words.h"

enum { HELP_COLUMN = 32, LIST_WIDTH = 74 };

static int set(struct opts *o, const struct opt *opt, const char *text,
	       struct err *err)
{
	if (!text && opt_takes(opt) == TAKES_VALUE)
		return err_set(err, "option '--%s' requires an argument",
			       opt->name);
	if (o->seen)
		o->seen(opt, text, o->arg);
	if (!opt_is_idle(opt) &&
	    opt->type->parse(opt->type, (char *)o->target + opt->offset, text,
			     err) < 0) {
		if (str_eq(text, "="))
			err_set(err, "take out the spaces around \"=\"");
		return err_wrap(err, "Invalid --%s specification", opt->name);
	}
	return 0;
}

static const struct opt *find_long(const struct opts *o, const char *name,
				   struct err *err)
{
	const struct opt *found = NULL, *rival = NULL;
	struct speller speller = { .typed = name };

	for (const struct opt *opt = o->table; opt->name; opt++) {
		if (!opts_offer(o, opt) || !str_after(opt->name, name))
			continue;
		if (str_eq(opt->name, name))
			return opt;
		if (!found)
			found = opt;
		else if (found->offset != opt->offset ||
			 found->type != opt->type || opt_is_idle(opt))
			rival = opt;
	}
	if (found && !rival)
		return found;
	if (rival) {
		err_set(err,
			"option '--%s' is ambiguous: it could be --%s or --%s",
			name, found->name, rival->name);
		return NULL;
	}
	for (const struct opt *opt = o->table; opt->name; opt++)
		if (opts_offer(o, opt))
			speller_try(&speller, opt->name);
	err_set(err, "unrecognized option '--%s'", name);
	speller_suggest(&speller, "--", err);
	return NULL;
}

/* These return how many further words they used, or -1. */

static int read_long(struct opts *o, const char *word, const char *next,
		     struct err *err)
{
	const char *equals = strchrnul(word, '=');
	char *name = xstrndup(word, equals - word);
	const struct opt *opt = find_long(o, name, err);
	bool help = list_has("help,usage", name),
	     version = str_eq(name, "version");

	free(name);
	if (help || version) {
		o->help |= help;
		o->version |= version;
		return 0;
	}
	if (!opt)
		return -1;
	if (*equals && opt_takes(opt) == TAKES_NOTHING)
		return err_set(err, "option '--%s' doesn't allow an argument",
			       opt->name);
	if (*equals || opt_takes(opt) != TAKES_VALUE)
		return set(o, opt, *equals ? equals + 1 : NULL, err);
	return set(o, opt, next, err) < 0 ? -1 : 1;
}

static int read_letters(struct opts *o, const char *p, const char *next,
			struct err *err)
{
	for (; *p; p++) {
		const struct opt *opt = o->table;

		while (opt->name && (opt->letter != *p || !opts_offer(o, opt)))
			opt++;
		if (!opt->name && (*p == 'h' || *p == 'V')) {
			*(*p == 'h' ? &o->help : &o->version) = true;
			continue;
		}
		if (!opt->name)
			return err_set(err, "invalid option -- '%c'", *p);
		if (opt_takes(opt) != TAKES_NOTHING && p[1])
			return set(o, opt, p + 1, err);
		if (opt_takes(opt) == TAKES_VALUE)
			return set(o, opt, next, err) < 0 ? -1 : 1;
		if (set(o, opt, NULL, err) < 0)
			return -1;
	}
	return 0;
}

static int pasted_dash(const char *word, struct err *err)
{
	char *plain = retype(word);

	err_set(err,
		"\"%s\" has a typographic dash, as from a web page; write: %s",
		word, plain);
	free(plain);
	return -1;
}

static bool starts_with_pasted_dash(const char *word)
{
	const char *p = word + (*word == '-');

	/* Each is three bytes long; one that stands alone is only text. */
	return str_eq(typed_as(p), "-") && p[3] && p[3] != ' ';
}

int opts_parse(struct opts *o, char *const *words, struct err *err)
{
	for (; words && *words; words++) {
		const char *word = *words;
		bool operand = word[0] != '-' || !word[1];
		int used = 0;

		if (starts_with_pasted_dash(word))
			return pasted_dash(word, err);
		if (str_eq(word, "--") || (operand && o->stop_at_operand)) {
			strs_extend(&o->operands, words + !operand);
			break;
		}
		if (operand)
			strs_add(&o->operands, word);
		else if (word[1] == '-')
			used = read_long(o, word + 2, words[1], err);
		else
			used = read_letters(o, word + 1, words[1], err);
		if (used < 0)
			return -1;
		words += used;
	}
	return 0;
}

static int read_variable(struct opts *o, const char *name, const char *text,
			 struct err *err)
{
	for (const struct opt *opt = o->table; opt->name; opt++) {
		if (!opts_offer(o, opt) || !list_has(opt->env, name))
			continue;
		if (opt_takes(opt) == TAKES_NOTHING)
			return list_has("0,no", text) ? 0
						      : set(o, opt, NULL, err);
		if (*text || opt_takes(opt) == TAKES_OPTIONAL)
			return set(o, opt, *text ? text : NULL, err);
	}
	return 0;
}

int opts_from_env(struct opts *o, const char *prefix, char *const *env,
		  struct err *err)
{
	for (; *env; env++) {
		const char *rest = str_after(*env, prefix);
		const char *equals = rest ? strchr(rest, '=') : NULL;
		char *name;
		int rc;

		if (!equals)
			continue;
		name = xstrndup(rest, equals - rest);
		rc = read_variable(o, name, equals + 1, err);
		if (rc < 0)
			err_wrap(err, "%s%s in the environment", prefix, name);
		free(name);
		if (rc < 0)
			return -1;
	}
	return 0;
}

static void list_names(const struct opts *o, const char *title,
		       bool (*chosen)(const struct opt *), struct buf *out)
{
	size_t line = 0; /* where the current one starts */

	for (const struct opt *opt = o->table; opt->name; opt++) {
		if (!opts_offer(o, opt) || !chosen(opt))
			continue;
		if (!line)
			buf_printf(out, "\n%s:", title);
		if (!line || out->len - line + strlen(opt->name) > LIST_WIDTH) {
			buf_adds(out, "\n ");
			line = out->len;
		}
		buf_printf(out, " --%s", opt->name);
	}
	if (line)
		buf_addc(out, '\n');
}

void opts_help(const struct opts *o, struct buf *out)
{
	for (const struct opt *opt = o->table; opt->name; opt++) {
		size_t start = out->len;

		if (!opts_offer(o, opt) || !opt->help)
			continue;
		if (opt->letter)
			buf_printf(out, "  -%c, --%s", opt->letter, opt->name);
		else
			buf_printf(out, "      --%s", opt->name);
		if (opt->value)
			buf_printf(out,
				   opt_takes(opt) == TAKES_OPTIONAL ? "[=%s]"
								    : "=%s",
				   opt->value);
		if (out->len - start >= HELP_COLUMN) {
			buf_addc(out, '\n');
			start = out->len;
		}
		buf_fill(out, ' ', HELP_COLUMN - (out->len - start));
		buf_printf(out, "%s\n", opt->help);
	}
	list_names(o, "Accepted, with no effect", opt_is_idle, out);
	list_names(o, "Not offered", opt_is_refused, out);
}
