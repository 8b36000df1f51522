#include "exec/applets.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "core/model/version.h"
#include "core/text/words.h"
#include "exec/command.h"

const struct applet applets[] = {
#define F(name, function, kind, summary) \
	{ name, function##_main, kind, summary },
	APPLETS(F)
#undef F
		{ 0 },
};

const struct applet *applet_named(const char *name)
{
	for (const struct applet *applet = applets; applet->name; applet++)
		if (str_eq(applet->name, name))
			return applet;
	return NULL;
}

/* Else a socket could take the number of a stream that the caller closed. */
static void fill_closed_streams(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			open("/dev/null", O_RDWR);
}

int applet_run(const struct applet *applet, char **args)
{
	int status;

	fill_closed_streams();
	command_name = applet->name;
	command_is_slurms = applet->kind & LINKED;
	status = applet->main(args);
	if (!(applet->kind & DAEMON))
		command_exit(status);
	return status;
}

int applet_none(const char *word)
{
	struct speller speller = { .typed = word };
	struct err err;

	if (list_has("--version,-V,version", word)) {
		puts("sluice " SLUICE_VERSION);
		return 0;
	}
	if (!word || list_has("--help,-h,help", word)) {
		puts("Usage: sluice COMMAND [ARGUMENT...]\n\nA whole Slurm-compatible cluster. Each command has its own --help.\n");
		for (const struct applet *applet = applets; applet->name;
		     applet++)
			if (applet->summary)
				printf("  %-12s%s\n", applet->name,
				       applet->summary);
		return 0;
	}
	for (const struct applet *applet = applets; applet->name; applet++)
		speller_try(&speller, applet->name);
	err_set(&err, "unknown command \"%s\"", word);
	speller_suggest(&speller, "", &err);
	fatal("%s", err.msg);
}
