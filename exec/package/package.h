/* exec/package/package.h - the files that go with the executable. They are made
 * from the tables of applets and options, so a new command or option has its
 * manual page and its completion at once.
 */
#pragma once

#include "exec/applets.h"
#include "exec/command.h"

/* Each file that is installed has this text, which tells it from another's. */
#define PACKAGE_MARK "A whole Slurm-compatible cluster"

/* manual.c: pages in roff, of sluice itself and of one applet */
char *manual_overview(void);
char *manual_page(const struct applet *applet);
char *manual_name(const struct applet *applet); /* "sbatch", or "sluice-up" */

/* install.c: tells root if the users of this cluster cannot run its commands */
void suggest_installing(const char *home);

/* completion.c */
char *completion_bash(void);
char *completion_zsh(void);

/* capture.c: runs an applet in a child, and adds what it prints to `out`. The
 * child is ended after that many seconds, unless that is 0. */
int applet_capture(const struct applet *applet, char **args, unsigned seconds,
		   struct buf *out);
/* Adds each VERB for which the running applet's usage says "see `sluice NAME
 * VERB --help`". */
void verbs_with_own_help(const char *usage, struct strs *verbs);
/* Adds the running applet's answer to VERB --help, in which it names no further
 * verbs. */
void capture_verb_help(const char *verb, struct buf *out);
