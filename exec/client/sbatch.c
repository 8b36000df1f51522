/* sbatch: submits a script. */
#include <errno.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/model/vars.h"
#include "core/os/file.h"
#include "core/text/words.h"
#include "exec/applets.h"
#include "exec/client/submit.h"
#include "exec/command.h"

#define SYNOPSIS "[OPTION...] [SCRIPT [ARGUMENT...]]"

static void read_script(const char *path, struct buf *script)
{
	struct err err;

	if (path)
		must(file_read(path, script, SCRIPT_MAX, &err), &err);
	else if (read_all(STDIN_FILENO, script, SCRIPT_MAX) < 0)
		fatal(errno == EFBIG
			      ? "the script is larger than the limit of %d bytes"
			      : "cannot read the script: %m",
		      SCRIPT_MAX);
}

static void check_script(const struct buf *script)
{
	const char *text = buf_str(script);

	if (!text[strspn(text, " \t\r\n")])
		fatal("Batch script is empty!");
	if (!str_after(text, "#!"))
		fatal("This does not look like a batch script. The first line must start with #! and the path of an interpreter, like #!/bin/sh");
	if (strlen(text) != script->len)
		fatal("The batch script has a NUL byte; to run a program, use --wrap");
	if (strstr(text, "\r\n"))
		fatal("Batch script contains DOS line breaks (\\r\\n); convert it with dos2unix");
}

/* Directives end at the first line that is neither blank nor a comment. */
static void read_directives(struct job_opts *o, const char *script,
			    const char *name)
{
	struct err err;

	for (uint32_t number = 1; *script; number++) {
		size_t n = strcspn(script, "\n");
		char *line = xstrndup(script, n);
		const char *rest = str_after(line, "#SBATCH");
		struct opts opts = { job_options, o, SBATCH };
		struct strs words = { 0 };

		if (!strchr("#", line[strspn(line, " \t")]))
			return;
		if (rest && (words_split(rest, &words, &err) < 0 ||
			     opts_parse(&opts, words.v, &err) < 0))
			fatal("%s:%u: %s", name, number, err.msg);
		if (opts.operands.n)
			fatal("%s:%u: \"%s\" is not an option; put quotes around a value that has a space",
			      name, number, opts.operands.v[0]);
		script += n + (script[n] != '\0');
		strs_free(&words);
		free(line);
	}
}

static int await_end(struct rpc *rpc, uint32_t job)
{
	const struct job_news *news;
	struct err err;

	rpc->patient = true;
	news = rpc_call(rpc, MSG_AWAIT_JOB,
			&(struct job_wait){ .job = job, .for_end = true },
			&err);
	if (!news)
		fatal("%s", err.msg);
	if (WIFEXITED(news->status) && news->status)
		return WEXITSTATUS(news->status);
	return news->state == COMPLETED ? 0 : 1;
}

int sbatch_main(char **args)
{
	struct job_opts o = { 0 };
	struct strs operands = submit_parse(&o, SBATCH, args, SYNOPSIS);
	const char *path = operands.n ? operands.v[0] : NULL;
	struct submission s = { .spec = &o.spec };
	struct rpc rpc = { 0 };
	uint32_t job;

	if (o.wrap && path)
		fatal("Script arguments not permitted with --wrap option");
	if (o.wrap) {
		buf_printf(
			&s.script,
			"#!/bin/sh\n# This script was created by sbatch --wrap.\n\n%s\n",
			o.wrap);
	} else {
		read_script(path, &s.script);
		check_script(&s.script);
		/* Variables and the command line go over the directives. */
		job_opts_free(&o);
		read_directives(&o, s.script.p, path ?: "the script");
		submit_parse(&o, SBATCH, args, SYNOPSIS);
	}
	submit_complete(&o);
	o.spec.name = o.spec.name
			      ?: xstrdup(o.wrap ? "wrap"
					 : path ? path_base(path)
						: "sbatch");
	if (path)
		operands.v[0] = path_in(o.spec.submit_dir, path);
	o.spec.argv = operands;
	env_pack(&s.env, environ);
	job = submit_send(&rpc, &s, "Batch job submission failed")->job;
	if (o.parsable || !o.quiet)
		printf(o.parsable ? "%u\n" : "Submitted batch job %u\n", job);
	if (!o.wait)
		return 0;
	fflush(stdout);
	return await_end(&rpc, job);
}
