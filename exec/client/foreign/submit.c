/* From a translated request to a job. */
#include "exec/client/submit.h"

#include <unistd.h>

#include "core/model/given.h"
#include "core/model/script.h"

#include "core/os/process.h"
#include "core/os/user.h"
#include "exec/applets.h"
#include "exec/client/foreign/common.h"
#include "exec/client/sbatch.h"

void foreign_read_script(const char *path, struct buf *script)
{
	sbatch_read_script(path, script);

	script_tidy(script);
	if (strlen(buf_str(script)) != script->len)
		fatal("%s has a NUL byte, so it is a program or in UTF-16; a script must be plain text",
		      path ?: "the script");
	if (!buf_str(script)[strspn(buf_str(script), " \t\n")])
		fatal("the script is empty");
}

struct directive_reader {
	struct opts opts;
	respell_fn *respell;
};

void foreign_say_nothing(const struct opt *opt UNUSED, const char *text UNUSED,
			 void *arg UNUSED)
{
}

static int read_directive(char *const *words, void *arg, struct err *err)
{
	struct directive_reader *r = arg;
	struct strs respelt = { 0 };

	if (r->respell)
		r->respell(r->opts.table, words, &respelt);
	if (opts_parse(&r->opts, r->respell ? respelt.v : words, err) < 0)
		return -1;
	if (r->opts.operands.n)
		return err_set(
			err,
			"\"%s\" is not an option; put quotes around a value that has a space",
			r->opts.operands.v[0]);
	return 0;
}

void foreign_read_directives(const struct opts *o, respell_fn *respell,
			     const struct buf *script, const char *prefix)
{
	struct directive_reader r = {
		{ o->table, o->target, .seen = command_warn_if_idle }, respell
	};
	struct err err;
	int late = directives_read(buf_str(script), prefix, read_directive, &r,
				   &err);

	must(late, &err);
	if (late)
		say("warning: line %d has no effect, because %s comes after the first command",
		    late, prefix);
}

void foreign_choose_shell(struct buf *script, const char *shell)
{
	const char *body = buf_str(script);
	bool has_own = str_after(body, "#!");
	struct identity me = { .shell = "/bin/sh" };
	struct buf whole = { 0 };
	struct err err;

	if (!shell && !has_own)
		identity_find(&me, getuid(), &err);
	if (shell || !has_own) {
		/* PBS takes a list of SHELL@HOST. */
		shell = shell ?: me.shell && *me.shell ? me.shell : "/bin/sh";
		buf_printf(&whole, "#!%s%.*s\n",
			   *shell == '/' ? "" : "/usr/bin/env ",
			   (int)strcspn(shell, "@,"), shell);
		buf_add(&whole, body, script->len);
		*script = whole;
	}
	must(script_check(script, "the script", &err), &err);
}

struct strs foreign_environment(void)
{
	struct strs env = { 0 };

	for (char **var = environ; *var; var++)
		if (!str_after(*var, "SLURM_ARRAY_") &&
		    !str_after(*var, "PBS_ARRAY") &&
		    !str_after(*var, "SLURM_NTASKS=") &&
		    !str_after(*var, "SLURM_CPUS_PER_TASK="))
			strs_add(&env, *var);
	return env;
}

static void finish_translation(struct foreign_job *job)
{
	EACH (const char, what, &job->translation.ignored)
		say("warning: %s has no effect here", what);
	env_set(&job->env, DIALECT_VAR, "%s", job->dialect);
}

static void pack_environment(struct foreign_job *job, struct job_opts *o,
			     struct buf *packed)
{
	char **own = environ;

	environ = job->env.v;
	submit_environment(o, packed);
	environ = own;
	o->spec.login_env = job->login_env;
}

int foreign_submit(struct foreign_job *job,
		   void (*announce)(uint32_t id, const char *partition))
{
	struct job_opts o = { 0 };
	struct opts opts = given_reader(&o, SBATCH, FROM_COMMAND_LINE, 0);
	struct submission s = { .spec = &o.spec, .script = job->script };
	struct rpc rpc = { 0 };
	struct err err;
	uint32_t id;

	finish_translation(job);
	must(opts_parse(&opts, job->translation.args.v, &err), &err);
	strs_free(
		&o.hints); /* they would speak of options that were not typed */
	submit_note_line(&o, command_name, job->args, &job->secrets);
	submit_complete(&o);
	o.spec.argv = job->argv;
	pack_environment(job, &o, &s.env);
	id = submit_send(&rpc, &s, "Batch job submission failed")->job;
	announce(id, o.spec.partition);
	return o.wait ? sbatch_await_end(&rpc, id) : 0;
}

int foreign_interact(struct foreign_job *job, bool terminal)
{
	struct strs *args = &job->translation.args;

	finish_translation(job);
	EACH (const char, var, &job->env)
		putenv(xstrdup(var));
	strs_extend(args,
		    (char *[]){ "--", process_self(), "srun", "--interactive",
				"--preserve-env", NULL });
	if (terminal && isatty(STDIN_FILENO))
		strs_add(args, "--pty");
	strs_add(args, "--");
	strs_extend(args, job->argv.v);
	return salloc_main(args->v);
}
