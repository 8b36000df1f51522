/* exec/command.h - how an applet talks to its user. Only an applet's own files
 * print or exit; everything beneath them returns a struct err.
 */
#pragma once

#include "core/text/opts.h"

extern const char *command_name;
extern bool command_fell_short; /* it then fails, however it ends */
extern bool command_is_slurms; /* its --version is then Slurm's */

/* "NAME: text" on standard error, made safe for a terminal. */
PRINTF(1) void say(const char *format, ...);
PRINTF(1) void complain(const char *format, ...); /* "NAME: error: text" */
/* Only on a terminal, since programs parse standard error too. */
PRINTF(1) void hint(const char *format, ...);
PRINTF(1) _Noreturn void fatal(const char *format, ...);
/* Exits with the error if `rc` is negative. */
void must(int rc, const struct err *err);
_Noreturn void command_exit(int status);

/* Reads a command line; serves --help and --version, and exits on a mistake.
 * `usage` follows the command's name in the help. */
void command_parse(struct opts *o, char *const *args, const char *usage);
/* If set, it writes the answer to --help: a manual page, or completions. */
extern void (*command_explain)(const struct opts *o, const char *usage,
			       struct buf *out);
/* command_parse() for a command that takes no operands. */
void command_parse_options(const struct opt *table, void *target,
			   char *const *args, const char *usage);

/* What command_parse() does with each option, unless `seen` is set. */
void command_warn_if_idle(const struct opt *opt, const char *text, void *arg);

/* Writes the text to standard output and empties it. */
void output(struct buf *text);
/* The same, once there is enough to be worth a write. */
void output_some(struct buf *text);
