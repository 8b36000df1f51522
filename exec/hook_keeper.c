/* hook-keeper FILE SECONDS PROGRAM... [-- ARGUMENT]: runs one hook for a
 * daemon, with the environment that it was given. See hooks.h.
 */
#include <fcntl.h>
#include <glob.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/os/file.h"
#include "core/os/process.h"
#include "core/os/program.h"
#include "core/os/user.h"
#include "core/text/quantity.h"
#include "core/text/words.h"
#include "exec/applets.h"
#include "exec/command.h"
#include "net/frame.h"

enum { LAST_WORDS = 200, RESULT_MAX = 4096 };

/* The matches of a pattern run in reverse alphabetical order, as in Slurm. */
static void expand(const char *pattern, struct strs *paths)
{
	glob_t found;

	if (!strpbrk(pattern, "*?[")) {
		strs_add(paths, pattern);
		return;
	}
	if (glob(pattern, 0, NULL, &found) != 0)
		return;
	for (size_t i = found.gl_pathc; i--;)
		strs_add(paths, found.gl_pathv[i]);
	globfree(&found);
}

static char *describe(const struct err *err, struct buf *output)
{
	struct buf note = { 0 };

	while (output->len && output->p[output->len - 1] == '\n')
		buf_cut(output, output->len - 1);
	buf_adds(&note, err->msg);
	if (output->len) {
		buf_adds(&note, ": ");
		print_safe(&note, output->p + output->len -
					  MIN(output->len, LAST_WORDS));
	}
	return note.p;
}

/* Stops at the first that fails, and says why; NULL if none does. */
static char *run_all(char **patterns, uint32_t seconds)
{
	int64_t start = clock_ms();
	struct strs paths = { 0 };
	struct err err;

	for (; *patterns && !str_eq(*patterns, "--"); patterns++)
		expand(*patterns, &paths);
	EACH (char, path, &paths) {
		int64_t used = (clock_ms() - start) / 1000;
		struct program_call p = {
			(char *[]){ path, *patterns ? patterns[1] : NULL,
				    NULL },
			environ, MAX(seconds - used, 1), true
		};

		if (program_run(&p, &err) < 0)
			return describe(&err, &p.output);
		buf_free(&p.output);
	}
	return NULL;
}

/* Here and not in the daemon, since the name service may block. */
static void name_group(void)
{
	const char *gid = getenv("SLURM_JOB_GID");

	if (gid)
		setenv("SLURM_JOB_GROUP", group_name(strtoul(gid, NULL, 10)),
		       true);
}

int hook_keeper_main(char **args)
{
	struct buf framed = { 0 };
	uint32_t seconds;
	struct err err;
	int fd;

	if (!args[0] || !args[1] || parse_u32(args[1], &seconds, &err) < 0)
		fatal("only the daemons run this");
	/* A full disk must not fail the hook, so the file is done without. */
	fd = open(args[0], O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	if (fd >= 0 && flock(fd, LOCK_EX) == 0)
		read_all(fd, &framed, RESULT_MAX);
	if (!framed.len) {
		struct run_result result = { 0 };

		umask(022);
		name_group();
		result.note = chdir("/") < 0 ? "cannot change to /"
					     : run_all(args + 2, seconds);
		frame_put_message(&framed, MSG_HOOK_ENDED, 0, &result);
		if (fd >= 0 && write_all(fd, framed.p, framed.len) < 0)
			unlink(args[0]);
	}
	return write_all(CHILD_FD, framed.p, framed.len) < 0;
}
