/* Completion. The shells' scripts only hand the words so far to `sluice
 * complete`, which prints a line for each candidate: the whole word, and
 * perhaps a tab and its meaning. With no candidate, the shell offers file
 * names.
 */
#include <ctype.h>
#include <stdio.h>

#include "core/os/file.h"
#include "exec/package/package.h"

enum { LOOKUP_SECONDS = 5 }; /* a cluster that is away must not hang a shell */

static const char bash[] =
	"# Made by sluice. " PACKAGE_MARK ".\n"
	"_sluice() {\n"
	"\tlocal line=${COMP_LINE:0:COMP_POINT} words\n"
	"\tread -ra words <<<\"$line\"\n"
	"\t[[ $line == *[[:blank:]] ]] && words+=('')\n"
	"\tmapfile -t COMPREPLY < <(sluice complete \"${words[@]}\" 2>/dev/null | cut -f1)\n"
	"\t[[ ${COMPREPLY[*]} == *= ]] && compopt -o nospace 2>/dev/null\n"
	"\t# bash replaces only what follows the last = or :\n"
	"\tCOMPREPLY=(\"${COMPREPLY[@]#\"${words[-1]%%\"$2\"}\"}\")\n"
	"}\n"
	"complete -o default -F _sluice %s\n";

static const char zsh[] =
	"#compdef %1$s\n"
	"# Made by sluice. " PACKAGE_MARK ".\n"
	"_sluice() {\n"
	"\tlocal -a found open whole\n"
	"\tfound=(${(f)\"$(sluice complete \"${(@)words[1,CURRENT-1]}\" \"$PREFIX\" 2>/dev/null)\"})\n"
	"\tif (( ! $#found )); then\n"
	"\t\tcompset -P '--*='\n"
	"\t\t_files\n"
	"\t\treturn\n"
	"\tfi\n"
	"\tfound=(${${found//:/\\\\:}/$'\\t'/:})\n"
	"\topen=(${(M)found:#--[^:]#=:*})\n"
	"\twhole=(${found:|open})\n"
	"\t_describe word whole -- open -S ''\n"
	"}\n"
	"if [[ $funcstack[1] == _sluice ]]; then _sluice \"$@\"; else compdef _sluice %1$s; fi\n";

/* Values that the cluster knows, and the command that lists them. */
static const struct lookup {
	const char *options;
	char *command[6];
} jobs = { "jobs,job", { "squeue", "--me", "-ho", "%i" } }, lookups[] = {
	{ "partition", { "sinfo", "-ho", "%R" } },
	{ "nodelist,exclude", { "sinfo", "-hNo", "%N" } },
	{ "account,accounts",
	  { "sacctmgr", "-nP", "show", "account", "format=account" } },
	{ "qos", { "sacctmgr", "-nP", "show", "qos", "format=name" } },
};

/* The command's arguments so far; the last is the one to complete. */
static struct strs typed;

static const char *last_typed(void)
{
	return typed.v[typed.n - 1];
}

/* Offers lead + word, if that continues what has been typed. */
static void offer(struct buf *out, const char *lead, const char *word,
		  const char *meaning)
{
	char *whole = xasprintf("%s%s", lead, word);

	if (str_after(whole, last_typed()))
		buf_printf(out, "%s%s%s\n", whole, meaning ? "\t" : "",
			   meaning ?: "");
	free(whole);
}

/* bash puts a candidate on the command line as it is, without quotes. */
static bool is_plain(const char *word)
{
	while (isalnum((unsigned char)*word) ||
	       (*word && strchr("_-+.@", *word)))
		word++;
	return !*word;
}

static void offer_looked_up(struct buf *out, const char *lead,
			    const struct lookup *lookup)
{
	struct buf listing = { 0 };
	struct strs names = { 0 };

	if (applet_capture(applet_named(lookup->command[0]),
			   (char **)lookup->command + 1, LOOKUP_SECONDS,
			   &listing) < 0)
		return;
	strs_split(&names, listing.p, "\n");
	EACH (const char, name, &names)
		if (is_plain(name))
			offer(out, lead, name, NULL);
}

/* `start` is where the value begins in the word; a list goes on after a comma.
 */
static void offer_values(struct buf *out, const struct opt *opt,
			 const char *start)
{
	const char *comma = strrchr(start, ',');
	char *lead = xstrndup(last_typed(),
			      (comma ? comma + 1 : start) - last_typed());

	for (const char *const *name = opt->type->names; name && *name; name++)
		if (**name)
			offer(out, lead, *name, NULL);
	for (size_t i = 0; i < LEN(lookups); i++)
		if (list_has(lookups[i].options, opt->name))
			offer_looked_up(out, lead, &lookups[i]);
	if (list_has(jobs.options, opt->name))
		offer_looked_up(out, lead, &jobs);
}

static void offer_options(struct buf *out, const struct opts *o)
{
	for (const struct opt *opt = o->table; opt->name; opt++)
		if (opts_offer(o, opt) && opt->help)
			offer(out, "--",
			      xasprintf("%s%s", opt->name,
					opt_takes(opt) == TAKES_VALUE ? "="
								      : ""),
			      opt->help);
	offer(out, "--", "help", "list the options");
}

static void offer_leading_word(struct buf *out, const char *text)
{
	size_t n = strspn(text, "abcdefghijklmnopqrstuvwxyz_");

	if (n)
		offer(out, "", xstrndup(text, n), NULL);
}

/* A usage names verbs in its synopsis, or, for a COMMAND or KIND, on indented
 * lines. */
static void offer_verbs(struct buf *out, const char *usage,
			const char *synopsis)
{
	offer_leading_word(out, synopsis);
	for (const char *p = synopsis; (p = strpbrk(p, "]|")); p++)
		if (p[1] == ' ')
			offer_leading_word(out, p + 2);
	if (strstr(synopsis, "COMMAND") || strstr(synopsis, "KIND"))
		for (const char *p = usage; (p = strstr(p, "\n  ")); p++)
			offer_leading_word(out, p + strlen("\n  "));
}

/* The option that a word such as -p or --partition=x names, if it has a value.
 */
static const struct opt *option_in(const struct opts *o, const char *word)
{
	const char *name = str_after(word, "--");
	char *bare = name ? xstrndup(name, strcspn(name, "=")) : NULL;

	for (const struct opt *opt = o->table; opt->name; opt++)
		if (opts_offer(o, opt) && opt_takes(opt) != TAKES_NOTHING &&
		    (name ? str_eq(bare, opt->name)
			  : opt->letter &&
				     str_eq(word,
					    (char[]){ '-', opt->letter, 0 })))
			return opt;
	return NULL;
}

static void explain_as_candidates(const struct opts *o, const char *usage,
				  struct buf *out)
{
	const char *word = last_typed(), *equals = strchr(word, '=');
	const char *synopsis = xstrndup(usage, strcspn(usage, "\n"));
	const struct opt *awaiting = NULL;
	struct strs verbs = { 0 };
	uint32_t operands = 0;

	verbs_with_own_help(usage, &verbs);
	if (typed.n > 1 && strs_has(&verbs, typed.v[0])) {
		capture_verb_help(typed.v[0], out);
		return;
	}
	if (typed.n == 1 && *word)
		EACH (const char, verb, &verbs)
			offer(out, "", verb, NULL);

	for (uint32_t i = 0; i + 1 < typed.n; i++) {
		const char *done = typed.v[i];

		operands += !awaiting && done[0] != '-';
		awaiting = awaiting || strchr(done, '=') ? NULL
							 : option_in(o, done);
	}
	if (operands && o->stop_at_operand)
		return;
	if (word[0] == '-' && !equals)
		offer_options(out, o);
	else if (awaiting)
		offer_values(out, awaiting, word);
	else if (equals && option_in(o, word))
		offer_values(out, option_in(o, word), equals + 1);
	else if (strstr(synopsis, "JOB"))
		offer_looked_up(out, "", &jobs);
	else if (!operands)
		offer_verbs(out, usage, synopsis);
}

int complete_main(char **args)
{
	const struct applet *applet;
	struct buf out = { 0 };

	args += args[0] && args[1] && args[2] &&
		str_eq(path_base(args[0]), "sluice");
	if (!args[0] || !args[1])
		fatal("usage: sluice complete COMMAND [WORD...] START");
	strs_extend(&typed, args + 1);
	applet = applet_named(path_base(args[0]));
	if (applet && applet->summary) {
		command_explain = explain_as_candidates;
		applet_capture(applet, (char *[]){ "--help", NULL }, 0, &out);
	} else if (str_eq(path_base(args[0]), "sluice")) {
		for (applet = applets; applet->name; applet++)
			if (applet->summary)
				offer(&out, "", applet->name, applet->summary);
	}
	output(&out);
	return 0;
}

static char *command_names(void)
{
	struct buf names = { 0 };

	buf_adds(&names, "sluice");
	for (const struct applet *applet = applets; applet->name; applet++)
		if (applet->kind & LINKED)
			buf_printf(&names, " %s", applet->name);
	return buf_take(&names);
}

char *completion_bash(void)
{
	return xasprintf(bash, command_names());
}

char *completion_zsh(void)
{
	return xasprintf(zsh, command_names());
}

int completion_main(char **args)
{
	struct opts o = { (const struct opt[]){ { 0 } } };

	command_parse(
		&o, args,
		"KIND\n\n  bash\n  zsh\n\nTo use it in this shell: source <(sluice completion bash)");
	if (o.operands.n != 1 || !list_has("bash,zsh", o.operands.v[0]))
		fatal("name the shell: bash or zsh");
	fputs(str_ieq(o.operands.v[0], "bash") ? completion_bash()
					       : completion_zsh(),
	      stdout);
	return 0;
}
