#include <fcntl.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/os/file.h"
#include "exec/package/package.h"

enum { CAPTURE_MAX = 16 << 20 };

int applet_capture(const struct applet *applet, char **args, unsigned seconds,
		   struct buf *out)
{
	int ends[2], rc, status;
	pid_t pid;

	fflush(stdout);
	if (pipe2(ends, O_CLOEXEC) < 0 || (pid = fork()) < 0)
		fatal("cannot run %s: %m", applet->name);
	if (pid == 0) {
		close(ends[0]);
		dup2(ends[1], STDOUT_FILENO);
		alarm(seconds);
		command_exit(applet_run(applet, args));
	}
	close(ends[1]);
	rc = read_all(ends[0], out, CAPTURE_MAX);
	close(ends[0]);
	return waitpid(pid, &status, 0) < 0 || status != 0 ? -1 : rc;
}

static bool within_verb;

void verbs_with_own_help(const char *usage, struct strs *verbs)
{
	char *lead = xasprintf("`sluice %s ", command_name);

	for (const char *p = usage; !within_verb && (p = strstr(p, lead));) {
		size_t n = strcspn(p += strlen(lead), " `");

		if (str_after(p + n, " --help`"))
			strs_give(verbs, xstrndup(p, n));
	}
	free(lead);
}

void capture_verb_help(const char *verb, struct buf *out)
{
	within_verb = true;
	if (applet_capture(applet_named(command_name),
			   (char *[]){ (char *)verb, "--help", NULL }, 0,
			   out) < 0)
		fatal("%s has no help", verb);
	within_verb = false;
}
