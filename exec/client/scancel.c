/* scancel: cancels or signals jobs and steps. */
#include <unistd.h>

#include "exec/applets.h"
#include "exec/client/query.h"
#include "exec/command.h"

struct options {
	struct job_action action;
	bool batch, full, me, quiet;
};

#define AT(member) offsetof(struct options, member)

static const struct opt options[] = {
	{ "account", 'A', &type_list, AT(action.filter.accounts), "NAME",
	  "only jobs of this account" },
	{ "batch", 'b', &type_flag, AT(batch), NULL, "signal only the script" },
	{ "full", 'f', &type_flag, AT(full), NULL,
	  "signal the script, its children and the steps" },
	{ "me", 0, &type_flag, AT(me), NULL, "only my jobs" },
	{ "name", 'n', &type_list, AT(action.filter.names), "NAME",
	  "only jobs with this name" },
	{ "nodelist", 'w', &type_node_names, AT(action.filter.nodes), "HOSTS",
	  "only jobs on these nodes" },
	{ "partition", 'p', &type_list, AT(action.filter.partitions), "NAME",
	  "only jobs in this partition" },
	{ "quiet", 'Q', &type_flag, AT(quiet), NULL,
	  "say nothing of jobs that have ended" },
	{ "signal", 's', &type_signal, AT(action.signal), "SIGNAL",
	  "send this signal, and do not cancel" },
	{ "state", 't', &type_states, AT(action.filter.states), "STATE",
	  "only jobs in this state" },
	{ "user", 'u', &type_users, AT(action.filter.uids), "USER",
	  "only this user's jobs" },
	{ 0 },
};

int scancel_main(char **args)
{
	struct options o = { 0 };
	struct opts opts = { options, &o };
	const struct outcome *outcome;
	struct buf criteria = { 0 };
	struct err err;
	int status = 0;

	command_parse(&opts, args, "[OPTION...] [JOB[_TASK][.STEP]...]");
	EACH (const char, operand, &opts.operands)
		must(job_refs_parse(operand, &o.action.filter.refs, &err),
		     &err);
	if (o.me)
		u32s_add(&o.action.filter.uids, getuid());
	wire_put(&criteria, filter_schema, &o.action.filter);
	if (!criteria.len)
		fatal("No job identification provided");
	o.action.action = o.action.signal ? ACT_SIGNAL : ACT_CANCEL;
	o.action.reach = o.full	   ? REACH_ALL
			 : o.batch ? REACH_SCRIPT
				   : REACH_STEPS;
	outcome =
		rpc_call(&(struct rpc){ 0 }, MSG_ACT_ON_JOBS, &o.action, &err);
	if (!outcome)
		fatal("%s", err.msg);
	EACH (const struct failure, failure, &outcome->failures) {
		bool over = failure->code == E_ALREADY_DONE ||
			    failure->code == E_INVALID_JOB_ID;

		/* Scripts cancel jobs that may just have ended, and go on. */
		if (!over || (!o.quiet && failure->code == E_INVALID_JOB_ID))
			complain("Kill job error on job id %s: %s",
				 failure->job,
				 err_text(failure->code) ?: failure->message);
		if (!over)
			status = 1;
	}
	return status;
}
