/* qsub: submits a script that was written for PBS or Torque. */
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/model/pbs.h"
#include "core/os/file.h"
#include "core/text/words.h"
#include "exec/applets.h"
#include "exec/client/foreign/common.h"

#define SYNOPSIS "[OPTION...] [SCRIPT [ARGUMENT...] | -- COMMAND [ARGUMENT...]]"

static bool follows_dashes(char **args, const struct strs *operands)
{
	uint32_t n = 0;

	while (args[n])
		n++;
	return operands->n && n > operands->n &&
	       str_eq(args[n - operands->n - 1], "--");
}

static void wrap_command(const struct strs *words, struct buf *script)
{
	buf_adds(script, "#!/bin/sh\nexec");
	EACH (const char, word, words) {
		buf_addc(script, ' ');
		print_quoted(script, word);
	}
	buf_addc(script, '\n');
}

/* Torque knows these at the start of a path. */
static const char *expand_folder(const char *path)
{
	const char *home = getenv("HOME"), *here = getcwd(NULL, 0);
	const struct placeholder folders[] = { { "$HOME", home },
					       { "${HOME}", home },
					       { "~", home },
					       { "$PBS_O_WORKDIR", here },
					       { "${PBS_O_WORKDIR}", here } };

	for (size_t i = 0; i < LEN(folders); i++) {
		const char *rest = str_after(path, folders[i].theirs);

		if (rest && strchr("/", *rest) && folders[i].ours)
			return xasprintf("%s%s", folders[i].ours, rest);
	}
	return path;
}

/* Paths count from where qsub is run, and a folder gets the usual name. */
static void name_file(struct translation *t, const struct pbs_request *r,
		      const char *option, char letter)
{
	const char *given = letter == 'o' ? r->output : r->errors,
		   *index = !r->array	      ? ""
			    : r->torque_array ? "-%a"
					      : ".%a";
	struct buf path = { 0 }, whole = { 0 };
	struct stat st;

	pbs_pattern(&path, expand_folder(given ?: ""));
	if (r->work_dir && *buf_str(&path) != '/') {
		pattern_translate(&whole, getcwd(NULL, 0) ?: ".",
				  &(struct placeholder){ 0 });
		buf_addc(&whole, '/');
	}
	buf_adds(&whole, buf_str(&path));
	if (path.len && path.p[path.len - 1] != '/' && stat(path.p, &st) == 0 &&
	    S_ISDIR(st.st_mode))
		buf_addc(&whole, '/');
	if (!whole.len || whole.p[whole.len - 1] == '/')
		buf_printf(&whole, "%%x.%c%%A%s", letter, index);
	else if (r->torque_array && !strstr(path.p, "%a") &&
		 !strstr(path.p, "%j") && !str_after(path.p, "/dev/"))
		buf_adds(&whole, index);
	translate_to(t, option, "%s", whole.p);
}

static void name_files(struct translation *t, const struct pbs_request *r)
{
	bool joined = r->join && !str_ieq(r->join, "n");
	char first = joined && str_ieq(r->join, "eo") ? 'e' : 'o';

	name_file(t, r, "output", first);
	name_file(t, r, "error", joined ? first : 'e');
}

static void choose_environment(struct foreign_job *job,
			       const struct pbs_request *r)
{
	static const char *const told[] = { "HOME", "LANG",  "LOGNAME", "MAIL",
					    "PATH", "SHELL", "TZ" };
	struct strs own = foreign_environment();

	job->login_env = !r->all_variables;
	if (r->all_variables)
		strs_extend(&job->env, own.v);
	for (size_t i = 0; i < LEN(told); i++)
		if (getenv(told[i]))
			env_set(&job->env, xasprintf("PBS_O_%s", told[i]), "%s",
				getenv(told[i]));
	env_set(&job->env, "PBS_ENVIRONMENT", "PBS_%s",
		r->interactive ? "INTERACTIVE" : "BATCH");
	EACH (const char, list, &r->variables)
		variables_choose(&job->env, list, &own);
	job->secrets = r->variables;
}

static void print_id(uint32_t id, const char *partition UNUSED)
{
	printf("%u\n", id);
}

static void keep_quiet(uint32_t id UNUSED, const char *partition UNUSED)
{
}

/* As in PBS, a script is read only for its directives. */
static int interact(struct foreign_job *job, struct pbs_request *r,
		    const struct strs *command)
{
	struct err err;

	if (r->array)
		fatal("an interactive job cannot be an array");
	r->output = r->errors = NULL;
	must(pbs_request_translate(r, &job->translation, &err), &err);
	if (command && command->n == 1)
		strs_extend(&job->argv, (char *[]){ "/bin/sh", "-c", NULL });
	if (command)
		strs_extend(&job->argv, command->v);
	else
		strs_add(&job->argv, r->shell ?: getenv("SHELL") ?: "/bin/sh");
	return foreign_interact(job, true);
}

static int submit(struct foreign_job *job, const struct pbs_request *r,
		  const struct strs *operands)
{
	struct err err;

	must(pbs_request_translate(r, &job->translation, &err), &err);
	name_files(&job->translation, r);
	foreign_choose_shell(&job->script, r->shell);
	strs_give(&job->argv,
		  operands->n ? path_in(getcwd(NULL, 0) ?: ".", operands->v[0])
			      : xstrdup("STDIN"));
	if (operands->n)
		strs_extend(&job->argv, operands->v + 1);
	must(words_split(r->arguments ?: "", &job->argv, &err), &err);
	return foreign_submit(job, r->quiet ? keep_quiet : print_id);
}

int qsub_main(char **args)
{
	struct pbs_request first = { 0 }, r = { 0 };
	struct opts line = { pbs_options, &first, .stop_at_operand = true };
	struct opts again = { pbs_options, &r, .stop_at_operand = true,
			      .seen = foreign_say_nothing };
	struct foreign_job job = { "pbs", args };
	struct strs *operands = &line.operands;
	bool is_command;

	/* The command line names the script, and then goes over its directives.
	 */
	command_parse(&line, args, SYNOPSIS);
	is_command = follows_dashes(args, operands) ||
		     (first.runs_script && operands->n);
	if (operands->n == 1 && str_eq(operands->v[0], "-"))
		strs_free(operands);
	if (operands->n > 1 && !is_command && operands->v[1][0] == '-')
		say("warning: %s follows the script, so it is passed to the script",
		    operands->v[1]);
	if (is_command)
		wrap_command(operands, &job.script);
	else if (operands->n || !first.interactive)
		foreign_read_script(operands->n ? operands->v[0] : NULL,
				    &job.script);
	foreign_read_directives(&again, NULL, &job.script, first.prefix ?: getenv("PBS_DPREFIX") ?: "#PBS");
	command_parse(&again, args, SYNOPSIS);
	r.name = r.name
			 ?: xstrdup(operands->n && !is_command
					    ? path_base(operands->v[0])
					    : "STDIN");
	choose_environment(&job, &r);
	if (r.interactive)
		return interact(&job, &r, is_command ? operands : NULL);
	return submit(&job, &r, is_command ? &(struct strs){ 0 } : operands);
}
