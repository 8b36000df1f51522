/* scontrol: shows and changes jobs, nodes and partitions. */
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/accounts/attrs.h"
#include "core/text/quantity.h"
#include "core/text/words.h"
#include "exec/applets.h"
#include "exec/client/scontrol/scontrol.h"
#include "exec/command.h"

int subcommand_run(const struct subcommand *table, struct scontrol *s,
		   char **words, const char *what)
{
	struct speller speller = { .typed = words && words[0] ? words[0] : "" };
	struct err err;

	if (!*speller.typed)
		fatal("no %s given; see --help", what);
	for (const struct subcommand *row = table; row->name; row++) {
		if (strncasecmp(row->name, words[0], strlen(words[0])) == 0)
			return row->run(s, words + 1);
		speller_try(&speller, row->name);
	}
	err_set(&err, "invalid %s: %s", what, words[0]);
	speller_suggest(&speller, "", &err);
	fatal("%s", err.msg);
}

void *scontrol_call(struct scontrol *s, enum msg_type type, const void *request)
{
	struct err err;
	void *reply = rpc_call(&s->rpc, type, request, &err);

	if (!reply)
		EACH (const char, note, &s->rpc.notes)
			complain("%s", note);
	if (!reply && err_text(err.code) &&
	    !str_after(err.msg, err_text(err.code)))
		fatal("%s: %s", err_text(err.code), err.msg);
	if (!reply)
		fatal("%s", err.msg);
	return reply;
}

static int takeover(struct scontrol *s, char **words UNUSED)
{
	scontrol_call(s, MSG_TAKEOVER, NULL);
	return 0;
}

static int ping(struct scontrol *s, char **words UNUSED)
{
	struct err err;
	const struct cluster_info *info =
		rpc_call(&s->rpc, MSG_PING, NULL, &err);

	const char *host = info ? info->host : "localhost",
		   *state = info ? "UP" : "DOWN";
	struct document d;

	if (!s->report.json) {
		printf("Slurmctld(primary) at %s is %s\n", host, state);
		return !info;
	}
	document_open(&d, "pings");
	json_open(&d.json, NULL, '{');
	json_text(&d.json, "hostname", host);
	json_text(&d.json, "pinged", state);
	json_bool(&d.json, "responding", info);
	json_text(&d.json, "mode", "primary");
	json_bool(&d.json, "primary", true);
	json_close(&d.json, '}');
	document_close(&d, info ? &s->rpc : NULL);
	return !info;
}

static int explain_error(struct scontrol *s UNUSED, char **words)
{
	uint32_t number;
	struct err err;

	must(parse_u32(words[0] ?: "", &number, &err), &err);
	puts(err_text((int)number) ?: strerror((int)number));
	return 0;
}

static int version(struct scontrol *s UNUSED, char **words UNUSED)
{
	return scontrol_main((char *[]){ "--version", NULL });
}

static int help(struct scontrol *s UNUSED, char **words UNUSED)
{
	return scontrol_main((char *[]){ "--help", NULL });
}

/* Of the commands that a short word could mean, the first is taken. */
static const struct subcommand subcommands[] = {
	{ "show", scontrol_show, "ENTITY [NAME]" },
	{ "update", scontrol_update,
	  "JobId|StepId|NodeName|PartitionName|ReservationName=NAME KEY=VALUE..." },
	{ "create", scontrol_create,
	  "NodeName|PartitionName|ReservationName=NAME KEY=VALUE..." },
	{ "delete", scontrol_delete,
	  "NodeName|PartitionName|ReservationName=NAME" },
	{ "hold", scontrol_hold, "JOBS" },
	{ "uhold", scontrol_user_hold, "JOBS" },
	{ "release", scontrol_release, "JOBS" },
	{ "requeue", scontrol_requeue, "[Incomplete] JOBS" },
	{ "requeuehold", scontrol_requeue_hold,
	  "[Incomplete] [State=SpecialExit] JOBS" },
	{ "suspend", scontrol_suspend, "JOBS" },
	{ "resume", scontrol_resume, "JOBS" },
	{ "notify", scontrol_notify, "JOB MESSAGE" },
	{ "write", scontrol_write, "batch_script JOB [FILE|-]" },
	{ "reconfigure", scontrol_reconfigure },
	{ "reboot", scontrol_reboot,
	  "[ASAP] [NextState=RESUME|DOWN] [Reason=TEXT] ALL|NODES" },
	{ "cancel_reboot", scontrol_cancel_reboot, "NODES" },
	{ "top", scontrol_top, "JOBS" },
	{ "token", scontrol_token, "[lifespan=SECONDS] [username=NAME]" },
	{ "wait_job", scontrol_wait_job, "JOB" },
	{ "completing", scontrol_completing },
	{ "setdebug", scontrol_set_debug, "LEVEL" },
	{ "shutdown", scontrol_shutdown, "[slurmctld]" },
	{ "takeover", takeover },
	{ "ping", ping },
	{ "power", scontrol_power, "up|down [asap|force] NODES [Reason=TEXT]" },
	{ "errnumstr", explain_error, "NUMBER" },
	{ "version", version },
	{ "help", help },
	{ 0 },
};

#define AT(member) offsetof(struct scontrol, member)

static const struct opt options[] = {
	{ "all", 'a', &type_flag, AT(all), NULL, "hidden partitions too",
	  "ALL" },
	{ "details", 'd', &type_flag, AT(details), NULL,
	  "also what is in use on each node" },
	{ "future", 'F', &type_flag, AT(future), NULL,
	  "nodes in the state FUTURE too", "FUTURE" },
	{ "hide", 0, &type_flag, AT(report.moot), .env = "ALL" },
	{ "quiet", 'Q', &type_flag, AT(report.moot) },
	{ "sibling", 0, &type_flag, AT(report.scope.federation) },
	REPORT_OPTIONS(AT(report)),
	{ "oneliner", 'o', &type_flag, AT(one_line), NULL,
	  "a line for each record" },
	{ 0 },
};

/* A line that is just the name of a flag sets it for the rest of the session.
 */
static bool set_flag(struct scontrol *s, const struct strs *words)
{
	for (const struct opt *opt = options; opt->name; opt++) {
		if (words->n == 1 && opt->type == &type_flag &&
		    str_ieq(opt->name, words->v[0])) {
			*(bool *)((char *)s + opt->offset) = true;
			return true;
		}
	}
	return false;
}

/* In a process of its own, since a command exits when it fails. */
static int apart(subcommand_fn *command, struct scontrol *s, char **words)
{
	int status = 1;
	pid_t pid;

	fflush(stdout);
	rpc_close(&s->rpc); /* which no two processes may share */
	pid = fork();
	if (pid < 0)
		fatal("cannot run the command: %m");
	if (pid == 0) {
		close(STDIN_FILENO); /* or exit() would rewind it */
		command_exit(command(s, words));
	}
	waitpid(pid, &status, 0);
	return status != 0;
}

static int run_here(struct scontrol *s, char **words)
{
	return subcommand_run(subcommands, s, words, "keyword");
}

static bool only_reads(const char *word)
{
	return word_starts(word, "show,ping,completing") &&
	       !word_starts(word, "create");
}

/* Only without -M does a command look for the cluster of its jobs. */
static int run(struct scontrol *s, char **words)
{
	struct tour_scope *scope = &s->report.scope;
	int status = 0;

	if (!scope_named(scope))
		return run_here(s, words);
	TOUR (t, &s->rpc, scope) {
		if (scope->several && !only_reads(words[0]))
			fatal("only show, ping and completing take several clusters; name one with -M");
		if (scope->several && !s->report.json)
			tour_print_heading(&t);
		status |= scope->several ? apart(run_here, s, words)
					 : run_here(s, words);
	}
	return status;
}

static int converse(struct scontrol *s)
{
	bool terminal = isatty(STDIN_FILENO);
	char *line = NULL;
	size_t size = 0;
	int status = 0;

	while ((!terminal ||
		(fputs("scontrol: ", stdout) >= 0 && fflush(stdout) == 0)) &&
	       getline(&line, &size, stdin) > 0) {
		struct strs words = { 0 };
		struct err err;

		line[strcspn(line, "\r\n")] = '\0';
		if (words_split(line, &words, &err) < 0) {
			complain("%s", err.msg);
			status = 1;
		} else if (words.n && list_has("exit,quit,q", words.v[0])) {
			break;
		} else if (words.n && !set_flag(s, &words)) {
			status |= apart(run, s, words.v);
		}
		strs_free(&words);
	}
	return status;
}

int scontrol_main(char **args)
{
	struct scontrol s = { 0 };
	struct opts opts = { options, &s };
	struct buf usage = { 0 };

	buf_adds(
		&usage,
		"[OPTION...] [COMMAND]\nWithout a command, it reads them from standard input. Commands:");
	for (const struct subcommand *row = subcommands; row->name; row++)
		buf_printf(&usage, "\n  %s%s%s", row->name,
			   row->usage ? " " : "", row->usage ?: "");
	buf_adds(&usage, "\nOptions:");
	report_parse(&opts, "SCONTROL_", args, usage.p);
	report_cluster(&s.rpc, &s.report);
	return opts.operands.n ? run(&s, opts.operands.v) : converse(&s);
}
