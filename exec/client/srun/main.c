/* srun: runs a step, in the job that it is part of or in one of its own. */
#include <unistd.h>

#include "core/model/vars.h"
#include "core/os/file.h"
#include "exec/applets.h"
#include "exec/client/srun/watch.h"
#include "exec/client/submit.h"
#include "exec/command.h"

int srun_main(char **args)
{
	struct job_opts o = { .spec.kind = JOB_SRUN };
	struct step_request request = { .spec = &o.spec,
					.how = &o.how,
					.request = random_u64() };
	const struct step *step;
	struct rpc rpc = { 0 };
	struct err err;

	o.spec.argv = submit_parse(&o, SRUN, args,
				   "[OPTION...] PROGRAM [ARGUMENT...]");
	if (!o.spec.argv.n)
		fatal("No command given to execute.");
	submit_complete(&o);
	o.spec.name = o.spec.name ?: xstrdup(path_base(o.spec.argv.v[0]));
	request.job = o.jobid;
	if (!request.job) {
		const struct receipt *receipt = submit_send(
			&rpc, &(struct submission){ .spec = &o.spec },
			"Unable to allocate resources");

		if (!receipt->started)
			submit_await_start(&rpc, &o, receipt);
		request.job = receipt->job;
		o.how.ends_job = true;
	}
	submit_environment(&o, &request.env);
	rpc.patient = true;
	step = rpc_call(&rpc, MSG_CREATE_STEP, &request, &err);
	if (!step)
		submit_refused(&rpc, &err,
			       xasprintf("Unable to create step for job %u",
					 request.job));
	return watch_step(
		&rpc, &(struct run_id){ request.job, step->restarts, step->id },
		step, &o.how);
}
