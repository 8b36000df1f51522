#include "exec/client/submit.h"

#include <sys/stat.h>
#include <unistd.h>

#include "core/os/file.h"
#include "core/text/date.h"
#include "exec/command.h"

/* In a job these describe that job, and only its steps take them as options. */
static bool describes_job(const char *var)
{
	return str_after(var, "SLURM_JOB_NAME=");
}

struct strs submit_parse(struct job_opts *o, uint32_t cmd, char **args,
			 const char *usage)
{
	struct opts opts = { job_options, o, cmd, .stop_at_operand = true };
	struct strs env = { 0 };
	struct err err;

	for (char **var = environ; *var; var++)
		if (**var == 'S' &&
		    !(getenv("SLURM_JOB_ID") && describes_job(*var)))
			strs_add(&env, *var);
	strs_add(&env, "");
	must(opts_from_env(&opts,
			   cmd == SBATCH   ? "SBATCH_"
			   : cmd == SALLOC ? "SALLOC_"
					   : "SLURM_",
			   env.v, &err),
	     &err);
	command_parse(&opts, args, usage);
	return opts.operands;
}

static int64_t date_of(const char *text, const char *option)
{
	struct err err;
	int64_t when = 0;

	if (text && parse_date(text, clock_now(), DATE_NEXT, &when, &err) < 0)
		fatal("Invalid --%s specification: %s", option, err.msg);
	return when;
}

void submit_complete(struct job_opts *o)
{
	struct spec *spec = &o->spec;
	char host[256] = "";

	spec->submit_dir = getcwd(NULL, 0);
	if (!spec->submit_dir)
		fatal("cannot tell the current directory: %m");
	spec->work_dir = spec->work_dir
				 ? path_in(spec->submit_dir, spec->work_dir)
				 : spec->submit_dir;
	gethostname(host, sizeof host - 1);
	spec->submit_host = xstrdup(host);
	spec->umask = umask(0);
	umask(spec->umask);
	spec->begin = date_of(o->begin, "begin");
	spec->deadline = date_of(o->deadline, "deadline");
}

void submit_refused(const struct rpc *rpc, const struct err *err,
		    const char *what)
{
	const char *fixed = err->code == E_COMMUNICATIONS_CONNECTION_ERROR
				    ? NULL
				    : err_text(err->code);

	EACH (const char, note, &rpc->notes)
		complain("%s", note);
	/* Programs look for Slurm's text on the last line; the cause goes
	 * first. */
	if (fixed && err->msg[0])
		complain("%s", err->msg);
	fatal("%s: %s", what,
	      fixed
		      ?: err->msg[0] ? err->msg
				     : "Unspecified error");
}

const struct receipt *submit_send(struct rpc *rpc, struct submission *s,
				  const char *what)
{
	const struct receipt *receipt;
	struct err err;

	s->request = random_u64();
	receipt = rpc_call(rpc, MSG_SUBMIT, s, &err);
	if (!receipt)
		submit_refused(rpc, &err, what);
	EACH (const char, note, &receipt->notes)
		say("%s", note);
	return receipt;
}

const struct strs *submit_await_start(struct rpc *rpc, const struct job_opts *o,
				      const struct receipt *receipt)
{
	bool tell = !receipt->started && !o->quiet;
	const struct job_news *news;
	struct err err;

	if (tell && o->spec.kind == JOB_SALLOC)
		say("Pending job allocation %u", receipt->job);
	if (tell)
		say("job %u queued and waiting for resources", receipt->job);
	rpc->patient = true;
	news = rpc_call(rpc, MSG_AWAIT_JOB,
			&(struct job_wait){ .job = receipt->job, .own = true },
			&err);
	if (!news)
		fatal("%s", err.msg);
	if (!news->vars.n)
		fatal("Job allocation %u has been revoked", receipt->job);
	if (tell)
		say("job %u has been allocated resources", receipt->job);
	return &news->vars;
}
