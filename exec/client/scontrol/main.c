/* scontrol: shows and changes jobs, nodes and partitions. */
#include <stdio.h>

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

static int act(struct scontrol *s, char **words, enum action what)
{
	struct job_action action = { .action = what };
	const struct outcome *outcome;
	struct err err;

	for (; *words; words++)
		must(job_refs_parse(*words, &action.filter.refs, &err), &err);
	if (!action.filter.refs.n)
		fatal("no job given");
	outcome = rpc_call(&s->rpc, MSG_ACT_ON_JOBS, &action, &err);
	if (!outcome)
		fatal("%s", err.msg);
	EACH (const struct failure, failure, &outcome->failures)
		complain("%s for job %s: %s",
			 err_text(failure->code) ?: "Failure", failure->job,
			 failure->message);
	return outcome->failures.n > 0;
}

static int hold(struct scontrol *s, char **words)
{
	return act(s, words, ACT_HOLD);
}

static int user_hold(struct scontrol *s, char **words)
{
	return act(s, words, ACT_USER_HOLD);
}

static int release(struct scontrol *s, char **words)
{
	return act(s, words, ACT_RELEASE);
}

static int ping(struct scontrol *s, char **words UNUSED)
{
	struct err err;
	const struct cluster_info *info =
		rpc_call(&s->rpc, MSG_PING, NULL, &err);

	printf("Slurmctld(primary) at %s is %s\n",
	       info ? info->host : "localhost", info ? "UP" : "DOWN");
	return !info;
}

int scontrol_main(char **args)
{
	static const struct subcommand subcommands[] = {
		{ "show", scontrol_show }, { "hold", hold },
		{ "uhold", user_hold },	   { "release", release },
		{ "ping", ping },	   { 0 },
	};
	static const struct opt options[] = {
		{ "all", 'a', &type_flag, offsetof(struct scontrol, all), NULL,
		  "hidden partitions too" },
		{ "oneliner", 'o', &type_flag,
		  offsetof(struct scontrol, one_line), NULL,
		  "a line for each record" },
		{ 0 },
	};
	struct scontrol s = { 0 };
	struct opts opts = { options, &s };

	command_parse(
		&opts, args,
		"[OPTION...] show job|node|partition|hostnames [NAME] | hold JOB | uhold JOB | release JOB | ping");
	return subcommand_run(subcommands, &s, opts.operands.v, "keyword");
}
