/* sjobexitmod: sets the derived exit code and the comment of a past job. */
#include <stdio.h>

#include "core/text/quantity.h"
#include "exec/applets.h"
#include "exec/client/report.h"
#include "exec/command.h"

#define LISTING \
	"JobID,Account,NNodes,NodeList,State,ExitCode,DerivedExitCode,Comment"

struct sjobexitmod {
	struct job_verdict verdict;
	struct report report;
	bool list;
};

PARSER(code_parse)
{
	struct job_verdict *v = member;
	uint64_t code;

	if (parse_number(text, UINT8_MAX, &code, err) < 0)
		return -1;
	v->has_code = true;
	v->code = code;
	return 0;
}

/* An empty one is kept, as it removes the comment. */
PARSER(comment_parse)
{
	str_set(member, text);
	return 0;
}

static const struct type type_code = { code_parse },
			 type_comment = { comment_parse };

#define AT(member) offsetof(struct sjobexitmod, member)

static const struct opt options[] = {
	{ "cluster", 'c', &type_text, AT(report.scope.clusters), "NAME",
	  "the job's cluster" },
	{ "exit-code", 'e', &type_code, AT(verdict), "N",
	  "set the derived exit code, from 0 to 255" },
	{ "list", 'l', &type_flag, AT(list), NULL,
	  "show the job's codes and comment" },
	{ "reason", 'r', &type_comment, AT(verdict.comment), "TEXT",
	  "set the comment" },
	{ 0 },
};

static void send_verdict(struct sjobexitmod *o, const char *job)
{
	struct vec refs = { 0 };
	struct rpc rpc = { 0 };
	struct err err;

	must(job_refs_parse(job, &refs, &err), &err);
	if (refs.n != 1 || ((struct job_ref *)refs.v[0])->has_step)
		fatal("\"%s\" is not one job", job);
	o->verdict.job = *(struct job_ref *)refs.v[0];
	o->report.scope.refs = &refs;
	tour_settle(&rpc, &o->report.scope);
	if (!rpc_call(&rpc, MSG_VERDICT, &o->verdict, &err))
		fatal("%s: %s", job, err.msg);
	printf("Modification of job %s was successful.\n", job);
}

int sjobexitmod_main(char **args)
{
	struct sjobexitmod o = { 0 };
	struct opts opts = { options, &o };
	char *job;

	command_parse(&opts, args, "[OPTION...] JOB");
	if (opts.operands.n != 1)
		fatal("name one job");
	job = opts.operands.v[0];
	if (o.verdict.has_code || o.verdict.comment)
		send_verdict(&o, job);
	else if (!o.list)
		fatal("say what to do: --exit-code, --reason or --list");
	if (!o.list)
		return 0;
	return sacct_main((char *[]){ "-X", "-j", job, "-o", LISTING,
				      o.report.scope.clusters ? "-M" : NULL,
				      o.report.scope.clusters, NULL });
}
