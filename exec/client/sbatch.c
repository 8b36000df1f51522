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
#include "exec/client/choose.h"
#include "exec/command.h"

#define SYNOPSIS "[OPTION...] [SCRIPT [ARGUMENT...]]"
#define FAILURE_TEXT "Batch job submission failed"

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

void sbatch_read_script(const char *path, struct buf *script)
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

/* Reads the components anew: variables and the command line go over the
 * directives. */
static void read_directives(struct vec *components, const struct buf *script,
			    const char *name, char **args)
{
	static char *none[] = { NULL };
	bool ignore_pbs = ((struct job_opts *)components->v[0])->ignore_pbs;
	uint32_t count = components->n;
	struct err err;

	must(script_check(script, name, &err), &err);
	for (components->n = 0; components->n < count;) {
		struct job_opts *o = NEW(struct job_opts);
		struct strs rest;

		o->ignore_pbs = ignore_pbs;
		o->component = components->n;
		must(script_read(o, script->p, name, &err), &err);
		rest = submit_parse(o, SBATCH, args, SYNOPSIS);
		args = rest.n && str_eq(rest.v[0], ":") ? rest.v + 1 : none;
		count = MAX(count, o->components);
		vec_add(components, o);
	}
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

static void print_receipt(const struct job_opts *o, uint32_t job,
			  const char *cluster)
{
	if (o->quiet && !o->parsable)
		return;
	printf(o->parsable ? "%u" : "Submitted batch job %u", job);
	if (o->clusters)
		printf(o->parsable ? ";%s" : " on cluster %s", cluster);
	putchar('\n');
}

int sbatch_await_end(struct rpc *rpc, uint32_t job)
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

/* Returns the first component's submission. */
static struct submission *read_submission(struct vec *components, char **args)
{
	struct strs operands =
		components_parse(components, SBATCH, args, SYNOPSIS);
	const char *path = operands.n ? find_script(operands.v[0]) : NULL;
	const char *name = path ? path_base(path) : "sbatch", *wrap = NULL;
	struct submission *s = NEW(struct submission);
	struct job_opts *first;

	EACH (const struct job_opts, o, components)
		wrap = wrap ?: o->wrap;
	if (wrap && path)
		fatal("Script arguments not permitted with --wrap option");
	if (wrap) {
		buf_printf(
			&s->script,
			"#!/bin/sh\n# This script was created by sbatch --wrap.\n\n%s\n",
			wrap);
		name = "wrap";
	} else {
		sbatch_read_script(path, &s->script);
		read_directives(components, &s->script, path ?: "the script",
				args);
	}
	components_complete(components, name);
	first = components->v[0];
	s->spec = &first->spec;
	if (path)
		operands.v[0] = path_in(s->spec->submit_dir, path);
	s->spec->argv = operands;
	submit_environment(first, &s->env);
	return s;
}

struct submission *sbatch_read(char **args)
{
	return read_submission(NEW(struct vec), args);
}

int sbatch_main(char **args)
{
	struct vec components = { 0 };
	struct submission *s = read_submission(&components, args);
	const struct job_opts *o = components.v[0];
	struct rpc rpc = { 0 };
	struct u32s ids = { 0 };
	const char *cluster = NULL;

	if (o->as_user || o->as_group)
		change_identity(o);
	/* Run again, a command must find its job though a member is away. */
	s->movable = !submit_next_number();
	if (o->clusters || o->cluster_constraint ||
	    !components_submit(&rpc, &components, *s, &ids, FAILURE_TEXT)) {
		s->movable = false;
		cluster = choose_cluster(&rpc, &components, *s);
		components_submit(&rpc, &components, *s, &ids, FAILURE_TEXT);
	}
	print_receipt(o, ids.v[0], cluster);
	return o->wait ? sbatch_await_end(&rpc, ids.v[0]) : 0;
}
