#include "core/model/lsf.h"

#include "core/text/quantity.h"

#define AT(member) offsetof(struct lsf_request, member)

PARSER(file_parse)
{
	struct lsf_file *file = member;

	file->fresh = false;
	return type_text.parse(&type_text, &file->path, text, err);
}

PARSER(fresh_file_parse)
{
	struct lsf_file *file = member;

	file->fresh = true;
	return type_text.parse(&type_text, &file->path, text, err);
}

/* An empty one, as from an unset variable, would start the job too soon. */
PARSER(condition_parse)
{
	if (!text[strspn(text, " &|")])
		return err_set(err, "it is empty");
	return type_text.parse(&type_text, member, text, err);
}

static const struct type type_condition = { condition_parse };
static const struct type type_file = { file_parse },
			 type_fresh_file = { fresh_file_parse };

const struct opt lsf_options[] = {
	{ "begin", 'b', &type_text, AT(begin), "TIME",
	  "do not start before [[YEAR:]MONTH:DAY:]HOUR:MINUTE" },
	{ "cwd", 0, &type_text, AT(work_dir), "DIR", "run in this directory",
	  .key = "chdir" },
	{ "deadline", 't', &type_text, AT(deadline), "TIME",
	  "drop the job if it cannot end by this time" },
	{ "dependency", 'w', &type_condition, AT(dependency), "EXPRESSION",
	  "wait for other jobs, e.g. 'done(7) && ended(name)'" },
	{ "env", 0, &type_text, AT(variables), "LIST",
	  "variables to pass on: none, or [all,][~]NAME[=VALUE],..." },
	{ "eo", 0, &type_fresh_file, AT(errors), "FILE",
	  "the same as -e, but empty the file first" },
	{ "error", 'e', &type_file, AT(errors), "FILE",
	  "add standard error to this file" },
	{ "exclusive", 'x', &type_flag, AT(exclusive), NULL,
	  "share the nodes with no other job", .key = "exclusive" },
	{ "gpu", 0, &type_text, AT(gpus), "TERMS",
	  "GPUs on each node, e.g. num=2:gmodel=a100" },
	{ "hold", 'H', &type_flag, AT(hold), NULL,
	  "wait until `scontrol release`", .key = "hold" },
	{ "hosts", 'm', &type_text, AT(hosts), "HOSTS",
	  "choose among these nodes" },
	{ "input", 'i', &type_text, AT(input), "FILE",
	  "read standard input from this file" },
	{ "interactive", 'I', &type_flag, AT(interactive), NULL,
	  "run the command with this command's streams" },
	{ "Ip", 0, &type_flag, AT(terminal) },
	{ "Is", 0, &type_flag, AT(terminal), NULL, "the same, on a terminal" },
	{ "Jd", 0, &type_text, AT(comment), "TEXT",
	  "keep this note with the job", .key = "comment" },
	{ "login-shell", 'L', &type_text, AT(login_shell), "PATH",
	  "start from the login environment, and use this shell" },
	{ "mail-at-end", 'N', &type_flag, AT(mail_at_end), NULL,
	  "send mail when the job ends" },
	{ "mail-at-start", 'B', &type_flag, AT(mail_at_start), NULL,
	  "send mail when it starts" },
	{ "mail-user", 'u', &type_text, AT(mail_user), "ADDRESS",
	  "where to send mail", .key = "mail-user" },
	{ "memory", 'M', &type_text, AT(memory), "SIZE",
	  "memory on each node, e.g. 4000 or 4GB" },
	{ "name", 'J', &type_text, AT(name), "NAME",
	  "name the job; NAME[1-100:2]%5 makes an array" },
	{ "nnodes", 0, &type_text, AT(nodes), "N", "how many nodes",
	  .key = "nodes" },
	{ "oo", 0, &type_fresh_file, AT(output), "FILE",
	  "the same as -o, but empty the file first" },
	{ "output", 'o', &type_file, AT(output), "FILE",
	  "add output to this file; %J is the id and %I the index" },
	{ "project", 'P', &type_text, AT(project), "NAME",
	  "charge the job to this account", .key = "account" },
	{ "queue", 'q', &type_text, AT(queue), "NAMES",
	  "run in one of these partitions" },
	{ "requirement", 'R', &type_repeats, AT(requirements), "TEXT",
	  "e.g. 'span[ptile=4] rusage[mem=2GB] select[fast]'" },
	{ "rerun", 'r', &type_yes, AT(rerun), NULL,
	  "run the job again if its node fails" },
	{ "reservation", 'U', &type_text, AT(reservation), "NAME",
	  "run in this reservation", .key = "reservation" },
	{ "rn", 0, &type_no, AT(rerun), NULL, "never run it again" },
	{ "run-limit", 'W', &type_text, AT(run_limit), "[HOURS:]MINUTES",
	  "stop the job after this long" },
	{ "slots", 'n', &type_text, AT(slots), "N", "how many tasks" },
	{ "wait", 'K', &type_flag, AT(wait), NULL,
	  "return when the job has ended, with its status", .key = "wait" },
	{ "app", 0, &type_idle },
	{ "cpu-limit", 'c', &type_idle },
	{ "esub", 'a', &type_idle },
	{ "job-group", 'g', &type_idle },
	{ "sla", 0, &type_idle },
	{ "sp", 0, &type_idle },
	{ "swap-limit", 'v', &type_idle },
	{ "user-group", 'G', &type_idle },
	{ "We", 0, &type_idle },
	{ "XF" },
	{ "copy", 'f', &type_refused },
	{ "Ep", 0, &type_refused },
	{ "pre-exec", 'E', &type_refused },
	{ 0 },
};

/* A word of several letters is a name, and no bundle: -ar is not -a r. A value
 * may touch its letter only where no name of LSF's starts that way. */
static bool is_long(const char *word)
{
	return word[1] != '-' && word[1] && word[2] &&
	       !strchr("0123456789", word[2]) &&
	       !(strchr("JPqu", word[1]) && word[3]);
}

static const struct opt *named_by(const struct opt *table, const char *word)
{
	const char *name = word + 1 + (word[1] == '-');

	while (table->name &&
	       (name[1] ? !str_eq(table->name, name) : table->letter != *name))
		table++;
	return table->name ? table : NULL;
}

void lsf_respell(const struct opt *table, char *const *words, struct strs *out)
{
	while (*words && **words == '-' && (*words)[1] &&
	       !str_eq(*words, "--")) {
		const struct opt *opt = named_by(table, *words);

		strs_give(out, xasprintf("%s%s", is_long(*words) ? "-" : "",
					 *words));
		if (*++words && opt && opt->type &&
		    opt->type->takes == TAKES_VALUE)
			strs_add(out, *words++);
	}
	strs_extend(out, words);
}

/* NAME[INDICES]%LIMIT; returns whether it is an array. */
static bool translate_name(const char *name, struct translation *t)
{
	const char *open = strrchr(name, '['),
		   *close = open ? strchr(open, ']') : NULL;
	bool is_array = close && (!close[1] || close[1] == '%') &&
			strchr("0123456789", open[1]);

	if (open != name || !is_array)
		translate_to(
			t, "job-name", "%.*s",
			(int)(is_array ? (size_t)(open - name) : strlen(name)),
			name);
	if (is_array)
		translate_to(t, "array", "%.*s%s", (int)(close - open - 1),
			     open + 1, close + 1);
	return is_array;
}

static void translate_path(struct translation *t, const char *option,
			   const char *path, bool is_array)
{
	const struct placeholder placeholders[] = {
		{ "%J", "%A" }, { "%I", is_array ? "%a" : "0" }, { 0 }
	};
	struct buf pattern = { 0 };

	if (!path)
		return;
	pattern_translate(&pattern, path, placeholders);
	if (path[strlen(path) - 1] == '/')
		buf_printf(&pattern, "%s.%.3s", is_array ? "%A.%a" : "%A",
			   option);
	translate_to(t, option, "%s", pattern.p);
	buf_free(&pattern);
}

/* How many numbers the text has between colons; zero if it has anything else.
 */
static size_t split_numbers(const char *p, uint64_t *numbers, size_t most)
{
	for (size_t n = 0; n < most && scan_number(&p, UINT32_MAX, &numbers[n]);
	     p++) {
		n++;
		if (*p != ':')
			return *p ? 0 : n;
	}
	return 0;
}

static int translate_date(struct translation *t, const char *option,
			  const char *text, struct err *err)
{
	uint64_t v[5];
	size_t n = text ? split_numbers(text, v, LEN(v)) : 0;

	if (n == 2)
		translate_to(t, option, "%02d:%02d", (int)v[0], (int)v[1]);
	else if (n == 4)
		translate_to(t, option, "%02d/%02d-%02d:%02d", (int)v[0],
			     (int)v[1], (int)v[2], (int)v[3]);
	else if (n == 5)
		translate_to(t, option, "%d-%02d-%02dT%02d:%02d", (int)v[0],
			     (int)v[1], (int)v[2], (int)v[3], (int)v[4]);
	else if (text)
		return err_set(
			err,
			"\"%s\" is not a time; write [[YEAR:]MONTH:DAY:]HOUR:MINUTE",
			text);
	return 0;
}

static int translate_limit(const char *text, struct translation *t,
			   struct err *err)
{
	uint64_t v[2];
	size_t n = split_numbers(text, v, LEN(v));

	if (!n)
		return err_set(err, "-W %s: write [HOURS:]MINUTES", text);
	translate_to(t, "time", "%ju",
		     (uintmax_t)(n == 2 ? v[0] * 60 + v[1] : v[0]));
	return 0;
}

/* Returns how many there are. */
static uint32_t translate_words(struct translation *t, const char *option,
				const char *text)
{
	struct strs words = { 0 };
	uint32_t n;
	char *list;

	strs_split(&words, text, " \t");
	n = words.n;
	list = strs_join(&words, ",");
	if (words.n)
		translate_to(t, option, "%s", list);
	free(list);
	strs_free(&words);
	return n;
}

/* One where there is none; sbatch names the mistake. */
static uint64_t leading_count(const char *text)
{
	uint64_t count;

	return scan_number(&text, UINT32_MAX, &count) && count ? count : 1;
}

/* sbatch takes a list as a choice if it is longer than --nodes allows. */
static void translate_hosts(const struct lsf_request *r, struct translation *t)
{
	uint32_t hosts = translate_words(t, "nodelist", r->hosts);
	uint64_t tile = 1, most;

	EACH (const char, text, &r->requirements)
		if (strstr(text, "ptile="))
			tile = leading_count(strstr(text, "ptile=") +
					     strlen("ptile="));
	most = DIV_UP(leading_count(r->slots ?: ""), tile);
	if (!r->nodes && most < hosts)
		translate_to(t, "nodes", "1-%ju", (uintmax_t)most);
}

/* Of MIN,MAX the job gets the least. */
static void translate_slots(const char *text, struct translation *t)
{
	translate_to(t, "ntasks", "%.*s", (int)strcspn(text, ","), text);
	if (strchr(text, ','))
		strs_add(&t->ignored, "the upper end of -n");
}

static void translate_batch(const struct lsf_request *r, bool is_array,
			    struct translation *t)
{
	/* A job has one mode for both files, so it is the one that loses
	 * nothing. */
	bool appends = (r->output.path && !r->output.fresh) ||
		       (r->errors.path && !r->errors.fresh);

	translate_path(t, "output", r->output.path, is_array);
	translate_path(t, "error", r->errors.path, is_array);
	translate_path(t, "input", r->input, is_array);
	if (appends)
		translate_to(t, "open-mode", "append");
	if (appends && (r->output.fresh || r->errors.fresh))
		strs_add(&t->ignored, "emptying just one of the two files");
	if (r->rerun)
		strs_add(&t->args,
			 r->rerun == YES ? "--requeue" : "--no-requeue");
}

int lsf_request_translate(const struct lsf_request *r,
			  const struct lsf_context *context,
			  struct translation *t, struct err *err)
{
	bool is_array = r->name && translate_name(r->name, t);

	if (r->work_dir &&
	    (strstr(r->work_dir, "%J") || strstr(r->work_dir, "%I")))
		return err_set(
			err,
			"-cwd cannot have %%J or %%I; have the script make that folder");
	translate_plain(t, lsf_options, r);
	translate_batch(r, is_array, t);
	translate_words(t, "partition", r->queue);
	translate_hosts(r, t);
	if (r->slots)
		translate_slots(r->slots, t);
	if (r->gpus)
		lsf_gpus_translate(r->gpus, t);
	if (r->mail_at_start || r->mail_at_end)
		translate_to(t, "mail-type", "NONE%s%s",
			     r->mail_at_start ? ",BEGIN" : "",
			     r->mail_at_end ? ",END,FAIL" : "");
	if (translate_date(t, "begin", r->begin, err) < 0 ||
	    translate_date(t, "deadline", r->deadline, err) < 0 ||
	    (r->run_limit && translate_limit(r->run_limit, t, err) < 0) ||
	    (r->dependency &&
	     lsf_dependency_translate(r->dependency, context, t, err) < 0))
		return -1;
	return lsf_requirements_translate(r, context->unit, t, err);
}
