/* qdel and bkill: cancel jobs, and answer as PBS and LSF do. */
#include <fnmatch.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "core/model/lsf.h"
#include "exec/applets.h"
#include "exec/client/foreign/common.h"

enum {
	PBS_UNKNOWN = 153,
	PBS_UNAUTHORISED = 159,
	PBS_FINISHED = 35,
	LSF_FAILED = 255
};

struct options {
	struct filter filter;
	char *name, *user;
	uint32_t signal;
	bool moot;
};

#define AT(member) offsetof(struct options, member)

static const struct opt qdel_options[] = {
	{ "async", 'a', &type_flag, AT(moot) },
	{ "purge", 'p', &type_flag, AT(moot) },
	{ "history", 'x' },
	{ "message", 'm', &type_idle },
	{ "attributes", 'W', &type_idle },
	{ 0 },
};

static const struct opt bkill_options[] = {
	{ "bulk", 'b', &type_flag, AT(moot) },
	{ "force", 'r', &type_flag, AT(moot) },
	{ "host", 'm', &type_host_names, AT(filter.nodes), "HOSTS",
	  "only jobs on these nodes" },
	{ "name", 'J', &type_text, AT(name), "NAME",
	  "only jobs with this name, which may have a *" },
	{ "queue", 'q', &type_list, AT(filter.partitions), "NAME",
	  "only jobs in this partition" },
	{ "signal", 's', &type_signal, AT(signal), "SIGNAL",
	  "send this signal, and do not cancel" },
	{ "user", 'u', &type_text, AT(user), "USER|all",
	  "this user's jobs, in place of mine" },
	{ 0 },
};

static struct filter filter_of(const char *id)
{
	struct filter filter = { 0 };

	foreign_parse_id(id, &filter.refs);
	return filter;
}

static int delete (struct rpc *rpc, const char *id)
{
	struct filter filter = { 0 };
	struct err err;

	if (str_ieq(id, "all"))
		u32s_add(&filter.uids, getuid());
	else
		filter = filter_of(id);
	if (foreign_cancel(rpc, &filter, 0, &err) == 0)
		return 0;
	if (err.code == E_INVALID_JOB_ID)
		return say("Unknown Job Id %s", id), PBS_UNKNOWN;
	if (err.code == E_ALREADY_DONE)
		return say("Job has finished %s", id), PBS_FINISHED;
	say("Unauthorized Request %s: %s", id, err.msg);
	return PBS_UNAUTHORISED;
}

int qdel_main(char **args)
{
	struct options o = { 0 };
	struct opts opts = { qdel_options, &o };
	struct rpc rpc = { 0 };
	int status = 0;

	command_parse(&opts, args, "[OPTION...] JOB...|all");
	if (!opts.operands.n)
		fatal("name a job, or say \"all\" for all of yours");
	EACH (const char, id, &opts.operands)
		status = delete (&rpc, id) ?: status;
	return status;
}

static int kill_one(struct rpc *rpc, const char *id, uint32_t signal)
{
	struct filter filter = filter_of(id);
	struct err err;

	if (foreign_cancel(rpc, &filter, signal, &err) == 0) {
		printf("Job <%s> is being %s\n", id,
		       signal ? "signaled" : "terminated");
		return 0;
	}
	fflush(stdout);
	fprintf(stderr, "Job <%s>: %s\n", id,
		err.code == E_INVALID_JOB_ID  ? "No matching job found"
		: err.code == E_ALREADY_DONE  ? "Job has already finished"
		: err.code == E_ACCESS_DENIED ? "User permission denied"
					      : err.msg);
	return LSF_FAILED;
}

/* Adds the ids of the jobs that the options select, oldest first. */
static void select_jobs(struct rpc *rpc, const struct options *o,
			struct strs *ids)
{
	struct job_query query = { o->filter };
	struct vec views = { 0 };

	foreign_choose_user(o->user, &query.filter);
	query.filter.states = STATES_ACTIVE & ~STATE_BIT(COMPLETING);
	foreign_list_jobs(rpc, query, false, &views);
	foreign_sort(&views);
	EACH (const struct job_view, view, &views) {
		const struct job *j = view->job;
		/* The rest of an array may be on other nodes, or in another
		 * queue. */
		bool alone = j->array_id && !j->array_tasks.n &&
			     (o->filter.nodes.n || o->filter.partitions.n);
		char *id =
			alone ? xasprintf("%u[%u]", j->array_id, j->array_task)
			      : xasprintf("%u", j->array_id ?: j->id);

		if ((!o->name || fnmatch(o->name, j->spec->name, 0) == 0) &&
		    (!ids->n || !str_eq(ids->v[ids->n - 1], id)))
			strs_add(ids, id);
		free(id);
	}
}

static void refuse_empty(const struct opt *opt, const char *text,
			 void *arg UNUSED)
{
	if (text && !*text)
		fatal("--%s is empty", opt->name);
}

int bkill_main(char **args)
{
	struct options o = { 0 };
	struct opts opts = { bkill_options, &o, .seen = refuse_empty };
	struct strs words = { 0 }, chosen = { 0 }, *ids = &opts.operands;
	struct rpc rpc = { 0 };
	int status = 0;

	lsf_respell(bkill_options, args, &words);
	command_parse(
		&opts, words.v,
		"[OPTION...] [JOB...|0]\n\n0 is every job that the options select. With no job, -J selects every job of\nthat name, and the other options the latest.");
	if (!ids->n && !o.name && !o.user && !o.filter.nodes.n &&
	    !o.filter.partitions.n)
		fatal("name a job, or 0 for all of yours");
	if (!ids->n || strs_has(ids, "0")) {
		select_jobs(&rpc, &o, &chosen);
		if (!chosen.n)
			return fputs("No unfinished job found\n", stderr),
			       LSF_FAILED;
		if (!ids->n && !o.name)
			chosen = (struct strs){ chosen.v + chosen.n - 1, 1 };
		ids = &chosen;
	}
	EACH (const char, id, ids)
		status = kill_one(&rpc, id, o.signal == SIGKILL ? 0 : o.signal)
				 ?: status;
	return status;
}
