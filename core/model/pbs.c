#include "core/model/pbs.h"

#include "core/model/given.h"
#include "core/model/script.h"
#include "core/text/quantity.h"

#define AT(member) offsetof(struct pbs_request, member)

/* Torque's -t differs from -J only in how it names files. */
PARSER(torque_array_parse)
{
	struct pbs_request *r = member;

	r->torque_array = true;
	return type_text.parse(&type_text, &r->array, text, err);
}

static const struct type type_torque_array = { torque_array_parse };

const struct opt pbs_options[] = {
	{ "account", 'A', &type_text, AT(account), "NAME",
	  "charge the job to this account", .key = "account" },
	{ "arguments", 'F', &type_text, AT(arguments), "WORDS",
	  "pass these to the script" },
	{ "array", 'J', &type_text, AT(array), "INDICES",
	  "run once for each index, e.g. 1-100:2%5" },
	{ "attributes", 'W', &type_list, AT(attributes), "LIST",
	  "depend=afterok:JOB, block=true or max_run_subjobs=N" },
	{ "begin", 'a', &type_text, AT(begin), "TIME",
	  "do not start before [[[CC]YY]MMDD]hhmm[.SS]" },
	{ "chdir", 'd', &type_text, AT(work_dir), "DIR",
	  "run in this directory", .key = "chdir" },
	{ "error", 'e', &type_text, AT(errors), "PATH",
	  "write standard error to this file or folder" },
	{ "exclusive", 'n', &type_flag, AT(exclusive), NULL,
	  "share the nodes with no other job", .key = "exclusive" },
	{ "export", 'v', &type_repeats, AT(variables), "LIST",
	  "pass on these variables: NAME[=VALUE],..." },
	{ "export-all", 'V', &type_flag, AT(all_variables), NULL,
	  "pass on all variables" },
	{ "hold", 'h', &type_flag, AT(hold), NULL,
	  "wait until `scontrol release`", .key = "hold" },
	{ "interactive", 'I', &type_flag, AT(interactive), NULL,
	  "get a shell on the job's first node" },
	{ "join", 'j', &type_text, AT(join), "oe|eo|n",
	  "write both streams to the file of the first" },
	{ "mail-type", 'm', &type_text, AT(mail_events), "LETTERS",
	  "send mail on (a)bort, (b)egin or (e)nd, or (n)ever" },
	{ "mail-user", 'M', &type_text, AT(mail_user), "ADDRESS",
	  "where to send mail", .key = "mail-user" },
	{ "name", 'N', &type_text, AT(name), "NAME", "name the job",
	  .key = "job-name" },
	{ "output", 'o', &type_text, AT(output), "PATH",
	  "write output to this file or folder" },
	{ "prefix", 'C', &type_text, AT(prefix), "TEXT",
	  "directives start with this, and not with #PBS" },
	{ "priority", 'p', &type_text, AT(priority), "N",
	  "from -1024 to 0: lower the job's priority" },
	{ "project", 'P', &type_text, AT(project), "KEY",
	  "tag the job for reports", .key = "wckey" },
	{ "queue", 'q', &type_text, AT(queue), "NAME",
	  "run in this partition" },
	{ "quiet", 'z', &type_flag, AT(quiet), NULL,
	  "do not print the job's id" },
	{ "rerun", 'r', &type_text, AT(rerun), "y|n",
	  "whether the job may run again if its node fails" },
	{ "resources", 'l', &type_list, AT(resources), "LIST",
	  "e.g. select=2:ncpus=4:mem=8gb,walltime=1:00:00" },
	{ "run-script", 'x', &type_flag, AT(runs_script), NULL,
	  "with -I, run the operands in place of a shell" },
	{ "shell", 'S', &type_text, AT(shell), "PATH",
	  "have this shell read the script" },
	{ "torque-array", 't', &type_torque_array, 0, "INDICES",
	  "the same as -J, with Torque's file names" },
	{ "workdir", 'w', &type_text, AT(work_dir) },
	{ "checkpoint", 'c', &type_idle },
	{ "keep", 'k', &type_idle },
	{ "remove-files", 'R', &type_idle },
	{ "x11", 'X' },
	{ "user", 'u', &type_refused },
	{ 0 },
};

void pbs_pattern(struct buf *out, const char *path)
{
	static const struct placeholder placeholders[] = {
		{ "$PBS_JOBID", "%j" },
		{ "${PBS_JOBID}", "%j" },
		{ "$PBS_JOBNAME", "%x" },
		{ "${PBS_JOBNAME}", "%x" },
		{ "$PBS_ARRAYID", "%a" },
		{ "${PBS_ARRAYID}", "%a" },
		{ "$PBS_ARRAY_INDEX", "%a" },
		{ "${PBS_ARRAY_INDEX}", "%a" },
		{ "^array_index^", "%a" },
		{ "$USER", "%u" },
		{ "${USER}", "%u" },
		/* Scripts that were moved to sbatch have these. */
		{ "%j", "%j" },
		{ "%A", "%A" },
		{ "%a", "%a" },
		{ "%x", "%x" },
		{ 0 },
	};
	size_t host = strcspn(path, ":/");

	pattern_translate(out,
			  path[host] == ':' && path[host + 1] == '/'
				  ? path + host + 1
				  : path,
			  placeholders);
}

static void translate_path(struct translation *t, const char *option,
			   const char *path)
{
	struct buf pattern = { 0 };

	if (!path)
		return;
	pbs_pattern(&pattern, path);
	translate_to(t, option, "%s", buf_str(&pattern));
	buf_free(&pattern);
}

/* [[[CC]YY]MMDD]hhmm[.SS]; any other text is left to sbatch. */
static int translate_begin(const char *text, struct translation *t,
			   struct err *err)
{
	size_t n = strspn(text, "0123456789");
	const char *seconds = text[n] == '.' ? text + n + 1 : "00",
		   *time = text + (n < 4 ? 0 : n - 4);

	if (text[n] && text[n] != '.')
		translate_to(t, "begin", "%s", text);
	else if (n == 4)
		translate_to(t, "begin", "%.2s:%.2s:%s", time, time + 2,
			     seconds);
	else if (n == 8)
		translate_to(t, "begin", "%.2s/%.2s-%.2s:%.2s:%s", text,
			     text + 2, time, time + 2, seconds);
	else if (n == 10 || n == 12)
		translate_to(t, "begin", "%s%.*s-%.2s-%.2sT%.2s:%.2s:%s",
			     n == 10 ? "20" : "", (int)n - 8, text, time - 4,
			     time - 2, time, time + 2, seconds);
	else
		return err_set(
			err,
			"-a %s: write the time as hhmm, MMDDhhmm or CCYYMMDDhhmm",
			text);
	return 0;
}

static int translate_mail(const char *letters, struct translation *t,
			  struct err *err)
{
	if (letters[strspn(letters, "abefjnp,")])
		return err_set(err, "-m %s: the letters are a, b, e and n",
			       letters);
	translate_to(t, "mail-type", "NONE%s%s%s%s",
		     strpbrk(letters, "af") ? ",FAIL" : "",
		     strchr(letters, 'b') ? ",BEGIN" : "",
		     strchr(letters, 'e') ? ",END" : "",
		     strchr(letters, 'j') ? ",ARRAY_TASKS" : "");
	return 0;
}

static int translate_priority(const char *text, struct translation *t,
			      struct err *err)
{
	uint64_t size;

	if (parse_number(text + (*text == '-' || *text == '+'), 1024, &size,
			 err) < 0)
		return err_set(err, "-p %s: write a number from -1024 to 0",
			       text);
	if (*text == '-')
		translate_to(t, "nice", "%ju", (uintmax_t)size);
	else if (size)
		strs_add(&t->ignored, "a priority above zero");
	return 0;
}

static void translate_array(const struct pbs_request *r, struct translation *t)
{
	const char *most = NULL;

	EACH (const char, item, &r->attributes)
		most = str_after(item, "max_run_subjobs=") ?: most;
	translate_to(t, "array", "%s%s%s", r->array, most ? "%" : "",
		     most ?: "");
}

int pbs_request_translate(const struct pbs_request *r, struct translation *t,
			  struct err *err)
{
	if (r->join && !list_has("oe,eo,n", r->join))
		return err_set(err, "-j %s: write oe, eo or n", r->join);
	if (r->rerun && !list_has("y,n", r->rerun))
		return err_set(err, "-r %s: write y or n", r->rerun);
	if ((r->begin && translate_begin(r->begin, t, err) < 0) ||
	    (r->mail_events && translate_mail(r->mail_events, t, err) < 0) ||
	    (r->priority && translate_priority(r->priority, t, err) < 0))
		return -1;
	translate_plain(t, pbs_options, r);
	translate_path(t, "output", r->output);
	translate_path(t, "error", r->errors);
	if (r->array)
		translate_array(r, t);
	if (r->queue && *r->queue != '@')
		translate_to(t, "partition", "%.*s",
			     (int)strcspn(r->queue, "@"), r->queue);
	if (r->rerun && !r->interactive)
		strs_add(&t->args,
			 str_ieq(r->rerun, "y") ? "--requeue" : "--no-requeue");

	if (pbs_resources_translate(&r->resources, t, err) < 0)
		return -1;
	return pbs_resources_translate(&r->attributes, t, err);
}

/* The rest is for sbatch, which reads a line at a time and passes over what it
 * does not know, as the script may have been meant for qsub alone. */

static const struct opt *sbatch_takes(const char *word)
{
	const struct opt *opt = pbs_options;

	if (word[0] != '-' || !word[1] || strchr("CFISxzu", word[1]))
		return NULL;
	while (opt->name && opt->letter != word[1])
		opt++;
	return opt->name && !opt_is_idle(opt) ? opt : NULL;
}

static int read_leniently(struct pbs_request *r, const struct strs *words,
			  struct strs *ignored, struct err *err)
{
	struct opts opts = { pbs_options, r };

	for (uint32_t i = 0; i < words->n && words->v[i]; i++) {
		char *one[] = { words->v[i], NULL, NULL };
		const struct opt *opt = sbatch_takes(one[0]);
		const char *next = words->v[i + 1];

		if (next && one[0][0] == '-' && strlen(one[0]) == 2 &&
		    (opt ? opt->type->takes == TAKES_VALUE : *next != '-'))
			one[1] = words->v[++i];
		if (!opt ||
		    (opt->type->takes == TAKES_VALUE && !one[1] && !one[0][2]))
			strs_add(ignored, one[0]);
		else if (opts_parse(&opts, one, err) < 0)
			return -1;
	}
	return 0;
}

int pbs_translate(struct job_opts *o, uint32_t line, const struct strs *words,
		  struct strs *out, struct err *err)
{
	struct pbs_request r = { 0 };
	struct translation t = { 0 };
	int rc = read_leniently(&r, words, &t.ignored, err) < 0
			 ? -1
			 : pbs_request_translate(&r, &t, err);

	EACH (const char, list, &r.variables)
		translate_to(&t, "export", "ALL,%s", list);
	EACH (const char, what, &t.ignored)
		add_hint(
			o,
			"line %u: #PBS %s is ignored; write it as an #SBATCH line",
			line, what);
	strs_extend(out, t.args.v);
	translation_free(&t);
	request_clear(pbs_options, &r);
	return rc;
}
