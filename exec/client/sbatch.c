/* sbatch: submits a script. */
#include "exec/client/sbatch.h"

#include <errno.h>
#include <grp.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/model/script.h"
#include "core/os/file.h"
#include "core/os/user.h"
#include "core/text/quantity.h"
#include "exec/applets.h"
#include "exec/client/submit.h"
#include "exec/command.h"

#define SYNOPSIS "[OPTION...] [SCRIPT [ARGUMENT...]]"

/* A bare name that is not here is looked for on PATH. */
static char *find_script(char *name)
{
	struct strs dirs = { 0 };

	if (!strchr(name, '/') && access(name, F_OK) < 0)
		strs_split(&dirs, getenv("PATH"), ":");
	EACH (const char, dir, &dirs) {
		char *path = path_in(dir, name);

		if (access(path, R_OK) == 0)
			return path;
	}
	return name;
}

static void read_script(const char *path, struct buf *script)
{
	struct err err;

	if (path && access(path, R_OK) < 0)
		fatal("Unable to open file %s: %m", path);
	if (path)
		must(file_read(path, script, SCRIPT_MAX, &err), &err);
	else if (read_all(STDIN_FILENO, script, SCRIPT_MAX) < 0)
		fatal(errno == EFBIG
			      ? "the script is larger than the limit of %d bytes"
			      : "cannot read the script: %m",
		      SCRIPT_MAX);
}

/* Variables and the command line go over the directives. */
static void read_directives(struct job_opts *o, const struct buf *script,
			    const char *name, char **args)
{
	bool ignore_pbs = o->ignore_pbs;
	struct err err;

	must(script_check(script, name, &err), &err);
	job_opts_free(o);
	o->ignore_pbs = ignore_pbs;
	must(script_read(o, script->p, name, &err), &err);
	submit_parse(o, SBATCH, args, SYNOPSIS);
}

/* --uid and --gid. The cluster believes only the kernel, so we become them. */
static void change_identity(const struct job_opts *o)
{
	const struct group *group = o->as_group ? getgrnam(o->as_group) : NULL;
	uint32_t uid = geteuid(), gid;
	struct identity id;
	struct err err;

	if (uid != 0)
		fatal("--uid and --gid are only for root");
	if (o->as_user)
		must(user_parse(o->as_user, &uid, &err), &err);
	gid = group ? group->gr_gid : 0;
	if (o->as_group && !group && parse_u32(o->as_group, &gid, &err) < 0)
		fatal("there is no group %s", o->as_group);
	must(identity_find(&id, uid, &err), &err);
	must(identity_become(&id, o->as_group ? gid : id.gid, &err), &err);
}

static void print_receipt(const struct job_opts *o, uint32_t job)
{
	if (o->quiet && !o->parsable)
		return;
	printf(o->parsable ? "%u" : "Submitted batch job %u", job);
	if (o->clusters)
		printf(o->parsable ? ";%s" : " on cluster %s", o->clusters);
	putchar('\n');
}

static int await_end(struct rpc *rpc, uint32_t job)
{
	const struct job_news *news;
	struct err err;

	fflush(stdout);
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

static struct submission *read_submission(struct job_opts *o, char **args)
{
	struct strs operands = submit_parse(o, SBATCH, args, SYNOPSIS);
	const char *path = operands.n ? find_script(operands.v[0]) : NULL;
	const char *name = path ? path_base(path) : "sbatch";
	struct submission *s = NEW(struct submission);

	if (o->wrap && path)
		fatal("Script arguments not permitted with --wrap option");
	if (o->wrap) {
		buf_printf(
			&s->script,
			"#!/bin/sh\n# This script was created by sbatch --wrap.\n\n%s\n",
			o->wrap);
		name = "wrap";
	} else {
		read_script(path, &s->script);
		read_directives(o, &s->script, path ?: "the script", args);
	}
	submit_complete(o);
	s->spec = &o->spec;
	s->spec->name = s->spec->name ?: xstrdup(name);
	if (path)
		operands.v[0] = path_in(s->spec->submit_dir, path);
	s->spec->argv = operands;
	submit_environment(o, &s->env);
	return s;
}

struct submission *sbatch_read(char **args)
{
	return read_submission(NEW(struct job_opts), args);
}

int sbatch_main(char **args)
{
	struct job_opts o = { 0 };
	struct submission *s = read_submission(&o, args);
	struct rpc rpc = { 0 };
	uint32_t job;

	if (o.as_user || o.as_group)
		change_identity(&o);
	job = submit_send(&rpc, s, "Batch job submission failed")->job;
	print_receipt(&o, job);
	return o.wait ? await_end(&rpc, job) : 0;
}
