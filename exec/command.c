#include "exec/command.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "core/model/version.h"
#include "core/os/file.h"
#include "core/text/words.h"

const char *command_name = "sluice";
bool command_is_slurms, command_fell_short;
void (*command_explain)(const struct opts *o, const char *usage,
			struct buf *out);

static void tell(const char *label, const char *format, va_list args)
{
	struct buf line = { 0 };
	char text[4096];

	vsnprintf(text, sizeof text, format, args);
	buf_printf(&line, "%s%s: %s",
		   command_is_slurms || str_eq(command_name, "sluice")
			   ? ""
			   : "sluice ",
		   command_name, label);
	print_safe(&line, text);
	buf_addc(&line, '\n');
	write_all(STDERR_FILENO, line.p, line.len);
	buf_free(&line);
}

#define TELL(label) \
	do { \
		va_list args; \
		va_start(args, format); \
		tell(label, format, args); \
		va_end(args); \
	} while (0)

void say(const char *format, ...)
{
	TELL("");
}

void complain(const char *format, ...)
{
	TELL("error: ");
}

void hint(const char *format, ...)
{
	if (isatty(STDERR_FILENO))
		TELL("hint: ");
}

void fatal(const char *format, ...)
{
	TELL("error: ");
	command_exit(1);
}

void must(int rc, const struct err *err)
{
	if (rc < 0)
		fatal("%s", err->msg);
}

void command_exit(int status)
{
	if (fflush(stdout) != 0 && status == 0) {
		complain("cannot write the output: %m");
		status = 1;
	}
	_exit(status ?: command_fell_short);
}

void command_warn_if_idle(const struct opt *opt, const char *text UNUSED,
			  void *arg UNUSED)
{
	if (opt_is_idle(opt))
		say("warning: --%s has no effect here", opt->name);
}

void command_parse(struct opts *o, char *const *args, const char *usage)
{
	struct buf text = { 0 };
	struct err err;

	o->seen = o->seen ?: command_warn_if_idle;
	must(opts_parse(o, args, &err), &err);
	if (o->help && command_explain) {
		command_explain(o, usage, &text);
	} else if (o->help) {
		buf_printf(&text, "Usage: %s%s %s\n\n",
			   command_is_slurms ? "" : "sluice ", command_name,
			   usage);
		opts_help(o, &text);
	} else if (o->version) {
		buf_adds(&text, command_is_slurms ? "slurm " SLURM_VERSION "\n"
						  : "sluice " SLUICE_VERSION
						    "\n");
	} else {
		return;
	}
	output(&text);
	command_exit(0);
}

void command_parse_options(const struct opt *table, void *target,
			   char *const *args, const char *usage)
{
	struct opts o = { table, target };

	command_parse(&o, args, usage);
	if (o.operands.n)
		fatal("unexpected argument \"%s\"; see --help",
		      o.operands.v[0]);
}

void output(struct buf *text)
{
	fflush(stdout);
	if (write_all(STDOUT_FILENO, text->p, text->len) < 0) {
		if (errno != EPIPE)
			complain("cannot write the output: %m");
		command_exit(1);
	}
	buf_cut(text, 0);
}

void output_some(struct buf *text)
{
	if (text->len >= 64 << 10)
		output(text);
}
