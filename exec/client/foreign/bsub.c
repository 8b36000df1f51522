/* bsub: submits a command or a script that was written for LSF. */
#include <fnmatch.h>
#include <stdio.h>
#include <unistd.h>

#include "core/model/lsf.h"
#include "core/os/file.h"
#include "core/text/words.h"
#include "exec/applets.h"
#include "exec/client/foreign/common.h"

#define SYNOPSIS \
	"[OPTION...] [COMMAND [ARGUMENT...]]\n\nWithout a command, it reads a script from standard input. One dash is enough\nbefore any option's name."

enum { NAME_MOST = 60 };

/* Of several jobs with a name, all count. */
static void find_jobs(const char *name, struct u32s *ids, void *arg UNUSED)
{
	struct job_query query = { 0 };
	struct vec views = { 0 };
	struct rpc rpc = { 0 };
	char *pattern = xstrndup(name, strcspn(name, "["));

	u32s_add(&query.filter.uids, getuid());
	foreign_list_jobs(&rpc, query, false, &views);
	EACH (const struct job_view, view, &views) {
		uint32_t id = view->job->array_id ?: view->job->id;

		if (fnmatch(pattern, view->job->spec->name, 0) == 0 &&
		    !u32s_has(ids, id))
			u32s_add(ids, id);
	}
	free(pattern);
	rpc_close(&rpc);
}

/* As in LSF a shell reads the words, so that "|" and "$LSB_JOBID" work. */
static char *join_command(const struct strs *words)
{
	struct buf line = { 0 };

	EACH (const char, word, words) {
		buf_sep(&line, " ");
		if (words->n > 1 && (!*word || strpbrk(word, " \t\n'")))
			print_quoted(&line, word);
		else
			buf_adds(&line, word);
	}
	return buf_take(&line);
}

static bool has_directives(const char *path)
{
	struct buf text = { 0 };
	struct err err;
	bool has = file_read(path, &text, SCRIPT_MAX, &err) == 0 &&
		   strlen(buf_str(&text)) == text.len;

	script_tidy(&text);
	has = has && (strstr(buf_str(&text), "\n#BSUB") ||
		      str_after(buf_str(&text), "#BSUB"));
	buf_free(&text);
	return has;
}

/* none, or [all,][~NAME,]NAME[=VALUE],... */
static void choose_environment(struct foreign_job *job,
			       const struct lsf_request *r)
{
	const char *list = r->variables ?: r->login_shell ? "none" : "all";
	struct strs own = foreign_environment(), items = { 0 };

	strs_split(&items, list, ", ");
	job->login_env = !items.n || !str_eq(items.v[0], "all");
	if (!job->login_env)
		strs_extend(&job->env, own.v);
	EACH (const char, item, &items)
		if (*item == '~')
			env_unset(&job->env, item + 1);
	variables_choose(&job->env, list, &own);
	strs_add(&job->secrets, list);
}

static void announce(uint32_t id, const char *partition)
{
	struct vec views = { 0 };
	struct job_query query = { 0 };
	const char *chosen = partition;

	vec_add(&query.filter.refs, &(struct job_ref){ id });
	if (!chosen)
		foreign_list_jobs(&(struct rpc){ 0 }, query, false, &views);
	EACH (const struct job_view, view, &views)
		chosen = job_partition(view->job);
	printf("Job <%u> is submitted to %squeue <%s>.\n", id,
	       partition ? "" : "default ", chosen ?: "");
}

static int interact(struct foreign_job *job, struct lsf_request *r,
		    const char *command, const struct lsf_context *context)
{
	struct err err;

	if (r->output.path || r->errors.path || r->input || r->rerun || r->wait)
		fatal("-i, -o, -e, -r and -K are for batch jobs; an interactive one has this command's streams");
	must(lsf_request_translate(r, context, &job->translation, &err), &err);
	strs_extend(&job->argv, (char *[]){ r->login_shell ?: "/bin/sh", "-c",
					    (char *)command, NULL });
	return foreign_interact(job, r->terminal);
}

int bsub_main(char **args)
{
	const struct lsf_context context = { getenv("LSF_UNIT_FOR_LIMITS"),
					     find_jobs };
	struct lsf_request first = { 0 }, r = { 0 };
	struct opts line = { lsf_options, &first, .stop_at_operand = true };
	struct opts again = { lsf_options, &r, .stop_at_operand = true,
			      .seen = foreign_say_nothing };
	struct foreign_job job = { "lsf", args };
	struct strs words = { 0 }, *operands = &line.operands;
	char *command;
	struct err err;

	/* The command line names the script, and then goes over its directives.
	 */
	lsf_respell(lsf_options, args, &words);
	command_parse(&line, words.v, SYNOPSIS);
	command = operands->n ? join_command(operands) : NULL;
	if (operands->n && !*operands->v[0])
		fatal("the command is empty");
	if (!command || has_directives(operands->v[0])) {
		foreign_read_script(command ? operands->v[0] : NULL,
				    &job.script);
		foreign_read_directives(&again, lsf_respell, &job.script,
					"#BSUB");
	}
	command_parse(&again, words.v, SYNOPSIS);
	translate_to(&job.translation, "job-name", "%.*s",
		     (int)MIN(strcspn(command ?: "STDIN", "\n"), NAME_MOST),
		     command ?: "STDIN");
	choose_environment(&job, &r);
	if (r.interactive || r.terminal)
		return interact(&job, &r, command ?: job.script.p, &context);
	if (job.script.len)
		job.argv = *operands;
	else
		buf_printf(&job.script, "%s\n", command);
	foreign_choose_shell(&job.script, str_after(job.script.p, "#!") ? NULL : r.login_shell ?: command ? "/bin/sh" : NULL);
	must(lsf_request_translate(&r, &context, &job.translation, &err), &err);
	return foreign_submit(&job, announce);
}
