#include "exec/client/submit.h"

#include <sys/stat.h>
#include <unistd.h>

#include "core/model/given.h"
#include "core/model/rlimits.h"
#include "core/os/file.h"
#include "core/text/date.h"
#include "core/text/words.h"
#include "exec/command.h"

/* In a job these describe that job, and only its steps take them as options. */
static bool describes_job(const char *var)
{
	return str_after(var, "SLURM_JOB_NAME=");
}

/* Values may be secrets, and anyone can read the line. */
static size_t public_length(const struct strs *secrets, const char *before,
			    const char *word)
{
	/* This finds a list that a later one replaced, or that is for a step.
	 */
	const char *exported =
		strstr(word, "--export=") ?: strstr(word, "--export ");
	const char *value =
		exported ? strchr(exported + strlen("--export="), '=')
		: str_eq(before, "--export") ? strchr(word, '=')
					     : NULL;
	size_t n = value ? (size_t)(value + 1 - word) : strlen(word);

	EACH (const char, list, secrets) {
		const char *at =
			list && strchr(list, '=') ? strstr(word, list) : NULL;

		if (at)
			n = MIN(n, at - word + strcspn(at, "=") + 1);
	}
	return n;
}

void submit_note_line(struct job_opts *o, const char *command,
		      char *const *args, const struct strs *secrets)
{
	enum { LINE_MOST = 1024 };
	struct buf line = { 0 };

	buf_adds(&line, command);
	for (const char *before = NULL; *args && line.len < LINE_MOST;
	     before = *args++) {
		size_t n = MIN(public_length(secrets, before, *args),
			       LINE_MOST - line.len);

		buf_printf(&line, " %.*s%s", (int)n, *args,
			   (*args)[n] ? "..." : "");
	}
	str_set(&o->spec.submit_line, line.p);
	buf_free(&line);
}

struct strs submit_parse(struct job_opts *o, uint32_t cmd, char **args,
			 const char *usage)
{
	struct opts opts = given_reader(o, cmd, FROM_ENVIRONMENT, 0);
	struct strs env = { 0 };
	struct err err;

	for (char **var = environ; *var; var++)
		if (**var == 'S' &&
		    !(getenv("SLURM_JOB_ID") && describes_job(*var)))
			strs_add(&env, *var);
	strs_add(&env, "");
	if (cmd != SRUN)
		str_set(&o->clusters, getenv("SLURM_CLUSTERS") ?: o->clusters);
	must(opts_from_env(&opts,
			   cmd == SBATCH   ? "SBATCH_"
			   : cmd == SALLOC ? "SALLOC_"
					   : "SLURM_",
			   env.v, &err),
	     &err);
	if (cmd == SRUN && getenv("SRUN_EXPORT_ENV"))
		str_set(&o->spec.export, getenv("SRUN_EXPORT_ENV"));
	opts = given_reader(o, cmd, FROM_COMMAND_LINE, 0);
	opts.stop_at_operand = true;
	command_parse(&opts, args, usage);
	submit_note_line(o,
			 cmd == SBATCH	 ? "sbatch"
			 : cmd == SALLOC ? "salloc"
					 : "srun",
			 args, &(struct strs){ &o->spec.export, 1 });
	return opts.operands;
}

static void report_options(struct job_opts *o)
{
	EACH (const struct given, g, &o->given)
		if (opt_is_idle(g->opt))
			say("warning: --%s has no effect here", g->opt->name);
		else if (o->verbose)
			say("%-20s: %s", g->opt->name, g->text ?: "set");
	if (o->spec.mail_user && !is_mail_address(o->spec.mail_user))
		add_hint(
			o,
			"no mail will be sent, because \"%s\" is not an address; correct --mail-user",
			o->spec.mail_user);
	else if (o->spec.mail_user && !o->spec.mail_type)
		add_hint(
			o,
			"no mail will be sent without --mail-type; add --mail-type=END,FAIL");
	EACH (const char, text, &o->hints)
		hint("%s", text);
	if (o->hints.n)
		o->spec.hints = strs_join(&o->hints, "\n");
}

/* Replaces a path by the hosts that the file names. */
static void read_hosts(char **hosts, const char *path)
{
	struct strs lines = { 0 }, names = { 0 };
	struct buf text = { 0 };
	struct err err;

	must(file_read(path, &text, SPEC_MAX, &err), &err);
	strs_split(&lines,
		   str_after(buf_str(&text), "\xef\xbb\xbf") ?: buf_str(&text),
		   "\r\n");
	EACH (char, line, &lines) {
		line[strcspn(line, "#")] = '\0';
		strs_split(&names, line, " \t");
	}
	if (!names.n)
		fatal("%s names no nodes", path);
	*hosts = strs_join(&names, ",");
}

static void settle_nodes(struct job_opts *o)
{
	struct spec *spec = &o->spec;

	if (o->node_file)
		read_hosts(&spec->nodelist, o->node_file);
	else if (spec->nodelist && strchr(spec->nodelist, '/'))
		read_hosts(&spec->nodelist, spec->nodelist);
	if (spec->exclude && strchr(spec->exclude, '/'))
		read_hosts(&spec->exclude, spec->exclude);
	if (spec->kind != JOB_SRUN && spec->ntasks &&
	    spec->ntasks < spec->nodes.min) {
		say("warning: can't run %u processes on %u nodes, setting nnodes to %u",
		    spec->ntasks, spec->nodes.min, spec->ntasks);
		spec->nodes = (struct node_count){ spec->ntasks, spec->ntasks };
	}
}

/* A step's streams stay within a cluster, so only sbatch can go elsewhere. */
static void require_this_cluster(const char *list)
{
	struct rpc rpc = { 0 };
	struct err err;
	const struct cluster_info *info =
		rpc_call(&rpc, MSG_PING, &(struct empty){ 0 }, &err);

	if (!info)
		fatal("%s", err.msg);
	if (!list_has(list, info->name) && !list_has(list, "all"))
		fatal("'%s' can't be reached: this is cluster %s, and only sbatch submits to another",
		      list, info->name);
	rpc_close(&rpc);
}

static int64_t date_of(const char *text, const char *option)
{
	struct err err;
	int64_t when = 0;

	if (text && parse_date(text, clock_now(), DATE_NEXT, &when, &err) < 0)
		fatal("Invalid --%s specification: %s", option, err.msg);
	return when;
}

static const char *deputy_folder;

void submit_as_deputy(const char *folder)
{
	deputy_folder = folder;
}

/* The files, variables and limits of this process are not the job's user's. */
static void settle_deputy(struct job_opts *o)
{
	if (o->node_file || o->export_file ||
	    strchr(o->spec.nodelist ?: "", '/') ||
	    strchr(o->spec.exclude ?: "", '/'))
		fatal("a shared server reads no files for a job: give the nodes or variables themselves");
	if (o->as_user || o->as_group)
		fatal("--uid and --gid cannot be used with a token");
	if (o->propagate & ~RLIMITS_GIVEN)
		say("warning: --propagate has no effect through a shared server; use ulimit in the script");
	o->propagate = RLIMITS_GIVEN;
	o->spec.login_env = true;
}

void submit_complete(struct job_opts *o)
{
	struct spec *spec = &o->spec;
	char host[256] = "";

	if (deputy_folder)
		settle_deputy(o);
	spec->submit_dir = xstrdup(deputy_folder) ?: getcwd(NULL, 0);
	if (!spec->submit_dir)
		fatal("cannot tell the current directory: %m");
	spec->work_dir = spec->work_dir
				 ? path_in(spec->submit_dir, spec->work_dir)
				 : spec->submit_dir;
	gethostname(host, sizeof host - 1);
	spec->submit_host = xstrdup(host);
	spec->umask = umask(0);
	umask(spec->umask);
	if (spec->kind == JOB_BATCH && getenv("SLURM_UMASK"))
		spec->umask =
			strtoul(getenv("SLURM_UMASK") ?: "", NULL, 8) & 0777;
	report_options(o);
	settle_nodes(o);
	if (o->clusters && !o->clusters[strspn(o->clusters, ", ")])
		str_set(&o->clusters, NULL);
	if (o->clusters && spec->kind != JOB_BATCH)
		require_this_cluster(o->clusters);
	spec->begin = date_of(o->begin, "begin");
	spec->deadline = date_of(o->deadline, "deadline");
}

/* Where Slurm's text says enough, programs get that line alone. */
static bool text_is_enough(int code)
{
	return code == E_INVALID_ACCOUNT || code == E_INVALID_QOS ||
	       code == E_ACCOUNTING_POLICY || code == E_INVALID_LICENSES ||
	       code == E_RESERVATION_ACCESS || code == E_RESERVATION_INVALID ||
	       code == E_PARTITION_NOT_AVAIL;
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
		(text_is_enough(err->code) ? hint : complain)("%s", err->msg);
	fatal("%s: %s", what,
	      fixed
		      ?: err->msg[0] ? err->msg
				     : "Unspecified error");
}

static uint64_t next_request;

void submit_number_from(uint64_t request)
{
	next_request = request;
}

uint64_t submit_next_number(void)
{
	return next_request;
}

const struct receipt *submit_send(struct rpc *rpc, struct submission *s,
				  const char *what)
{
	const struct receipt *receipt;
	struct err err;

	s->request = next_request ? next_request++ : random_u64();
	receipt = rpc_call(rpc, MSG_SUBMIT, s, &err);
	if (!receipt && err.code == E_FEDERATED)
		return NULL;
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
