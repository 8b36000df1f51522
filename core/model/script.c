#include "core/model/script.h"

#include <ctype.h>

#include "core/model/given.h"
#include "core/text/words.h"

#define BLANKS " \t"

struct reader {
	struct job_opts *o;
	uint32_t line, first_command; /* the latter is zero until one is seen */
	uint32_t component; /* of a heterogeneous job */
	bool pbs; /* this pass reads #PBS lines */
};

static uint32_t line_of(const char *text, const char *at)
{
	uint32_t line = 1;

	for (; text < at; text++)
		line += *text == '\n';
	return line;
}

int script_check(const struct buf *script, const char *name, struct err *err)
{
	const char *text = buf_str(script);
	const char *cr = strstr(text, "\r\n"),
		   *start = text + strspn(text, " \t\r\n");

	if (start == text + script->len)
		return err_set(err, "Batch script is empty!");
	if (str_after(text, "\xef\xbb\xbf"))
		return err_set(
			err,
			"%s:1: This does not look like a batch script: it starts with a byte-order mark. Save it as UTF-8 without BOM, or run: sed -i '1s/^\\xef\\xbb\\xbf//' %s",
			name, name);
	if (str_after(text, "\xff\xfe") || str_after(text, "\xfe\xff"))
		return err_set(
			err,
			"%s:1: This does not look like a batch script: it is in UTF-16. Save it as UTF-8, or run: dos2unix %s",
			name, name);
	if (start != text && str_after(start, "#!"))
		return err_set(
			err,
			"%s:%u: This does not look like a batch script: remove the blank space before #!",
			name, line_of(text, start));
	if (!str_after(text, "#!"))
		return err_set(
			err,
			"%s:1: This does not look like a batch script. The first line must start with #! and the path of an interpreter, like #!/bin/sh; to run a command, use --wrap",
			name);
	if (strlen(text) != script->len)
		return err_set(
			err,
			"%s:%u: The batch script has a NUL byte; to run a program, use --wrap",
			name, line_of(text, text + strlen(text)));
	if (cr)
		return err_set(
			err,
			"%s:%u: Batch script contains DOS line breaks (\\r\\n). Save it with Unix (LF) line ends, or run: dos2unix %s",
			name, line_of(text, cr), name);
	if (text[strcspn(text, "\r\n")] == '\r')
		return err_set(
			err,
			"%s:1: Batch script has old Mac line breaks (\\r). Save it with Unix (LF) line ends, or run: mac2unix %s",
			name, name);
	return 0;
}

/* Names the quoting that was probably meant. */
static int stray_word(const struct job_opts *o, const struct strs *stray,
		      uint32_t line, struct err *err)
{
	const struct given *last =
		o->given.n ? o->given.v[o->given.n - 1] : NULL;
	char *rest = strs_join(stray, " ");

	if (last && last->line == line && last->text &&
	    (!*last->text || str_eq(last->text, "=")))
		err_set(err, "take out the spaces around \"=\": --%s=%s",
			last->opt->name, rest);
	else if (last && last->line == line && last->text)
		err_set(err,
			"\"%s\" is not an option; put quotes around a value that has a space: --%s=\"%s %s\"",
			stray->v[0], last->opt->name, last->text, rest);
	else
		err_set(err,
			"\"%s\" is not an option; an option starts with --, and a comment with #",
			stray->v[0]);
	free(rest);
	return -1;
}

static void hint_at_shell_syntax(const struct reader *r)
{
	static const char *const paths = "output,error,input,chdir";

	EACH (const struct given, g, &r->o->given) {
		if (g->line != r->line || !g->text ||
		    str_eq(g->opt->name, "wrap"))
			continue;
		if (strchr(g->text, '$') && !str_eq(g->opt->name, "comment"))
			add_hint(
				r->o,
				"line %u: no shell reads a directive, so the $ in --%s stays as it is; give the option on the command line, or use %%j, %%u or %%x in a file name",
				r->line, g->opt->name);
		else if (*g->text == '~' && list_has(paths, g->opt->name))
			add_hint(
				r->o,
				"line %u: no shell reads a directive, so the ~ in --%s is not your home; write the whole path",
				r->line, g->opt->name);
	}
}

static int read_words(const struct reader *r, const char *text, struct err *err)
{
	struct opts opts = given_reader(r->o, SBATCH, FROM_SCRIPT, r->line);
	struct strs words = { 0 }, translated = { 0 };
	int rc = words_split(text, &words, err);

	if (rc == 0 && r->pbs)
		rc = pbs_translate(r->o, r->line, &words, &translated, err);
	if (rc == 0)
		rc = opts_parse(&opts, r->pbs ? translated.v : words.v, err);
	if (rc == 0 && opts.operands.n)
		rc = stray_word(r->o, &opts.operands, r->line, err);
	strs_free(&opts.operands);
	strs_free(&translated);
	strs_free(&words);
	return rc;
}

/* Whether the words would be the same if they had been typed plainly. */
static bool pasted_in_values_only(const char *text)
{
	for (const char *p = text; *p && *p != '#'; p++) {
		const char *plain = typed_as(p);
		bool opens = p == text || strchr("=" BLANKS, p[-1]);

		if (plain && (*plain == ' ' || (opens && *plain != '-')))
			return false;
	}
	return true;
}

static int read_directive(const struct reader *r, const char *text,
			  struct err *err)
{
	char *plain = retype(text);
	int rc = read_words(r, text, err);

	if (rc < 0 && !str_eq(plain, text))
		err_set(err,
			"this line has typographic dashes, quotes or spaces, as from a web page; write: #SBATCH%s",
			plain);
	else if (!pasted_in_values_only(text))
		add_hint(
			r->o,
			"line %u: typographic quotes and spaces become part of the value; write: #SBATCH%s",
			r->line, plain);
	hint_at_shell_syntax(r);
	free(plain);
	return rc;
}

/* A comment that was probably meant as a directive. "# SBATCH" and "##SBATCH"
 * are how people turn one off. */
static void hint_at_near_miss(const struct reader *r, const char *line)
{
	const char *word = line + strspn(line, BLANKS);
	size_t n = strcspn(word, BLANKS);
	char *typed = xstrndup(word, n);
	struct speller speller = { .typed = typed };

	speller_try(&speller, "#SBATCH");
	if (word[n + strspn(word + n, BLANKS)] == '-') {
		if (str_eq(typed, "#SBATCH"))
			add_hint(
				r->o,
				"line %u is ignored, because it is indented; move #SBATCH to the start of the line",
				r->line);
		else if (str_eq(typed, "#BSUB"))
			add_hint(
				r->o,
				"line %u is ignored, because it starts with #BSUB; use #SBATCH, or submit with bsub",
				r->line);
		else if (str_eq(typed, "#SLURM") ||
			 (speller.best && speller.distance <= 2 &&
			  isalpha((unsigned char)word[1]) &&
			  !strstr(typed + 2, "SBATCH")))
			add_hint(
				r->o,
				"line %u is ignored, because it starts with %s; use #SBATCH",
				r->line, typed);
	}
	free(typed);
}

static bool is_separator(const char *rest)
{
	struct strs words = { 0 };
	bool is;

	strs_split(&words, rest, BLANKS);
	is = words.n && list_has("hetjob,packjob", words.v[0]);
	strs_free(&words);
	return is;
}

static int read_header_line(struct reader *r, const char *line, struct err *err)
{
	const char *rest = str_after(line, r->pbs ? "#PBS" : "#SBATCH");

	if (!strchr("#", line[strspn(line, " \t\f\v")]))
		r->first_command = r->line;
	else if (rest && !r->pbs && is_separator(rest))
		r->component++;
	else if (r->component != r->o->component)
		return 0;
	else if (rest && !r->pbs)
		return read_directive(r, rest, err);
	else if (rest && strchr(BLANKS, *rest))
		return read_words(r, rest, err);
	else if (!r->pbs && strpbrk(line, "-"))
		hint_at_near_miss(r, line);
	return 0;
}

/* False once later directives may belong to a script that this one writes. */
static bool read_body_line(const struct reader *r, const char *line)
{
	if (r->pbs || strstr(line, "#!"))
		return false;
	if (!str_after(line, "#SBATCH"))
		return true;
	add_hint(
		r->o,
		"line %u is ignored, because it comes after the first command; move it and any later #SBATCH above line %u",
		r->line, r->first_command);
	return false;
}

static int read_pass(struct reader *r, const char *script, struct err *err)
{
	bool go_on = true;
	int rc = 0;

	while (*script && go_on && rc == 0) {
		size_t n = strcspn(script, "\n");
		char *line = xstrndup(script, n);

		r->line++;
		if (!r->first_command)
			rc = read_header_line(r, line, err);
		if (r->first_command)
			go_on = read_body_line(r, line) && !strstr(line, "<<");
		script += n + (script[n] != '\0');
		free(line);
	}
	return rc;
}

int script_read(struct job_opts *o, const char *script, const char *name,
		struct err *err)
{
	struct reader pbs = { o, .pbs = true }, own = { o };

	if (!o->component && !o->ignore_pbs && strstr(script, "\n#PBS") &&
	    !strstr(script, " --ignore-pbs") &&
	    read_pass(&pbs, script, err) < 0)
		return err_wrap(err, "%s:%u", name, pbs.line);
	/* A script for both systems says everything twice. */
	EACH (struct given, g, &o->given)
		g->layer = FROM_PBS;
	if (read_pass(&own, script, err) < 0)
		return err_wrap(err, "%s:%u", name, own.line);
	o->components = own.component + 1;
	return 0;
}
