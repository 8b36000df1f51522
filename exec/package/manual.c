/* Manual pages. An applet is asked for its --help, and answers in roff. */
#include <ctype.h>
#include <unistd.h>

#include "core/model/version.h"
#include "exec/package/package.h"

#define GUIDES \
	"The guides, beginning with quick\\-start.md, are in share/doc/sluice beneath the prefix that sluice is installed in.\n"

/* Plain text, with nothing left in it that roff would obey or restyle. */
static void add_text(struct buf *out, const char *text)
{
	static const char *const escapes[128] = {
		['-'] = "\\-",	 ['\\'] = "\\e",  ['\''] = "\\(aq",
		['`'] = "\\(ga", ['"'] = "\\(dq", ['~'] = "\\(ti",
		['^'] = "\\(ha",
	};

	for (const unsigned char *p = (const unsigned char *)text; *p; p++) {
		if (*p == '.' && (!out->len || out->p[out->len - 1] == '\n'))
			buf_adds(out, "\\&");
		if (*p < LEN(escapes) && escapes[*p])
			buf_adds(out, escapes[*p]);
		else
			buf_addc(out, (char)*p);
	}
}

static void add_in_font(struct buf *out, char font, const char *prefix,
			const char *text)
{
	buf_printf(out, "\\f%c", font);
	add_text(out, prefix);
	add_text(out, text);
	buf_adds(out, "\\fR");
}

static void add_verbatim(struct buf *out, const char *text)
{
	buf_adds(out, ".SH DESCRIPTION\n.nf\n");
	add_text(out, text + strspn(text, "\n"));
	buf_adds(out, "\n.fi\n");
}

static void add_head(struct buf *out, const char *name, const char *summary)
{
	buf_adds(out, ".\\\" Made by sluice. " PACKAGE_MARK ".\n.TH ");
	for (const char *p = name; *p; p++)
		buf_addc(out, (char)toupper(*p));
	buf_adds(out, " 1 \"\" \"sluice " SLUICE_VERSION
		      "\"\n.nh\n.ad l\n.SH NAME\n");
	add_text(out, name);
	buf_adds(out, " \\- ");
	add_text(out, summary);
	buf_addc(out, '\n');
}

static void add_option(struct buf *out, const struct opt *opt)
{
	bool optional = opt_takes(opt) == TAKES_OPTIONAL;

	buf_adds(out, ".TP\n");
	if (opt->letter) {
		add_in_font(out, 'B', "-", (char[]){ opt->letter, 0 });
		buf_adds(out, ", ");
	}
	add_in_font(out, 'B', "--", opt->name);
	if (opt->value) {
		buf_adds(out, optional ? "[=" : "=");
		add_in_font(out, 'I', "", opt->value);
		buf_adds(out, optional ? "]" : "");
	}
	buf_addc(out, '\n');
	add_text(out, opt->help);
	buf_addc(out, '\n');
}

static void add_names(struct buf *out, const struct opts *o, const char *title,
		      bool (*chosen)(const struct opt *))
{
	for (const struct opt *opt = o->table; opt->name; opt++) {
		if (!opts_offer(o, opt) || !chosen(opt))
			continue;
		if (title)
			buf_printf(out, ".SS %s\n", title);
		title = NULL;
		add_in_font(out, 'B', "--", opt->name);
		buf_addc(out, '\n');
	}
}

static void explain_in_roff(const struct opts *o, const char *usage,
			    struct buf *out)
{
	const char *more = strchrnul(usage, '\n');
	struct strs verbs = { 0 };

	buf_adds(out, ".SH SYNOPSIS\n");
	add_in_font(out, 'B', command_is_slurms ? "" : "sluice ", command_name);
	buf_addc(out, ' ');
	add_text(out, xstrndup(usage, more - usage));
	buf_addc(out, '\n');
	/* Some end with the heading that this page has next. */
	if (*more)
		add_verbatim(out, xstrndup(more, (strstr(more, "\nOptions:")
							  ?: strchr(more, 0)) -
							 more));
	buf_adds(out, ".SH OPTIONS\n");
	for (const struct opt *opt = o->table; opt->name; opt++)
		if (opts_offer(o, opt) && opt->help)
			add_option(out, opt);
	add_option(out, &(struct opt){ "help", .help = "list the options" });
	add_option(out,
		   &(struct opt){ "version", .help = "print the version" });
	add_names(out, o, "Accepted, with no effect", opt_is_idle);
	add_names(out, o, "Not offered", opt_is_refused);
	verbs_with_own_help(usage, &verbs);
	EACH (const char, verb, &verbs)
		capture_verb_help(verb, out);
}

char *manual_name(const struct applet *applet)
{
	return xasprintf("%s%s", applet->kind & LINKED ? "" : "sluice-",
			 applet->name);
}

char *manual_page(const struct applet *applet)
{
	struct buf page = { 0 }, body = { 0 };
	char **saved = environ;

	/* A mistake in a variable such as SBATCH_TIMELIMIT would end the child.
	 */
	environ = (char *[]){ NULL };
	command_explain = explain_in_roff;
	if (applet_capture(applet, (char *[]){ "--help", NULL }, 0, &body) < 0)
		fatal("cannot make the manual page of %s", applet->name);
	command_explain = NULL;
	environ = saved;
	add_head(&page, manual_name(applet), applet->summary);
	buf_adds(&page, buf_str(&body));
	buf_adds(&page, ".SH SEE ALSO\n.BR sluice (1)\n.PP\n" GUIDES);
	return buf_take(&page);
}

char *manual_overview(void)
{
	struct buf page = { 0 };

	add_head(&page, "sluice",
		 "a Slurm-compatible cluster in one executable");
	buf_adds(
		&page,
		".SH SYNOPSIS\n\\fBsluice\\fR COMMAND [ARGUMENT...]\n"
		".SH DESCRIPTION\n"
		"sluice is the controller, the node agent, the accounting and the commands of a cluster.\n"
		"\\fBsluice up\\fR starts one on this machine.\n"
		"\\fBsluice sbatch\\fR is the same as \\fBsbatch\\fR, and so on.\n"
		".SH COMMANDS\n");
	for (const struct applet *applet = applets; applet->name; applet++) {
		if (!applet->summary)
			continue;
		buf_adds(&page, ".TP 22\n");
		add_in_font(&page, 'B', "", manual_name(applet));
		buf_adds(&page, "(1)\n");
		add_text(&page, applet->summary);
		buf_addc(&page, '\n');
	}
	buf_adds(
		&page,
		".SH ENVIRONMENT\n.TP\n.B SLUICE_DIR\n"
		"The cluster's folder. Without it, that is the folder whose bin the command was run from;\n"
		"else \\(ti/.local/state/sluice, if it exists; else /var/lib/sluice.\n"
		".SH SEE ALSO\n" GUIDES);
	return buf_take(&page);
}
