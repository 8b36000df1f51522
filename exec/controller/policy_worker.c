/* The process that runs job_submit.lua, one submission at a time. */
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>

#include "core/os/process.h"
#include "exec/applets.h"
#include "lua/policy.h"
#include "net/frame.h"

int policy_worker_main(char **args)
{
	struct buf in = { 0 }, out = { 0 };
	struct policy *policy = NULL;
	struct frame f;
	struct err err;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	fcntl(CHILD_FD, F_SETFD, FD_CLOEXEC);
	while (args[0] && frame_read(CHILD_FD, &in, &f) > 0) {
		struct policy_case *c =
			message_decode(MSG_POLICY_SUBMIT, f.data, f.len, &err);

		if (!c)
			break;
		policy = policy ?: policy_load(args[0], &err);
		if (policy) {
			policy_submit(policy, c);
		} else {
			c->code = -1;
			strs_add(&c->notes, err.msg);
			strs_add(&c->log, err.msg);
		}
		wire_free_all(partition_schema, &c->partitions);
		buf_cut(&out, 0);
		frame_put_message(&out, MSG_POLICY_SUBMIT, 0, c);
		message_free(MSG_POLICY_SUBMIT, c);
		frame_write(CHILD_FD, &out);
	}
	policy_free(policy);
	buf_free(&in);
	buf_free(&out);
	return 0;
}
