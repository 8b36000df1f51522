/* The process that runs job_submit.lua, one submission at a time.
 *
 * It reads the file again when that has changed. The last text that loaded is
 * kept in the cluster's folder, so a broken edit leaves it in force even for a
 * worker that starts afterwards.
 */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "core/os/file.h"
#include "core/os/process.h"
#include "exec/applets.h"
#include "exec/home.h"
#include "exec/rpc.h"
#include "lua/policy.h"

struct worker_state {
	const char *path;
	char *good, *hung; /* copies: of what loaded, and of what is loading */
	struct rpc rpc;
	struct policy *policy;
	struct buf seen; /* the file, when it was last read */
	struct err failure;
};

static void *ask(void *rpc, enum msg_type type, const void *request,
		 struct err *err)
{
	return rpc_call(rpc, type, request, err);
}

static bool same(const struct buf *a, const struct buf *b)
{
	return a->len == b->len && memcmp(buf_str(a), buf_str(b), a->len) == 0;
}

static bool file_holds(const char *path, const struct buf *text)
{
	struct buf held = { 0 };
	struct err err;
	bool holds = file_read(path, &held, POLICY_MAX_BYTES, &err) == 0 &&
		     same(&held, text);

	buf_free(&held);
	return holds;
}

static int load(struct worker_state *w, const struct buf *text,
		struct strs *log, struct err *err)
{
	struct policy *fresh =
		policy_load(w->path, text, ask, &w->rpc, log, err);

	if (!fresh)
		return -1;
	policy_free(w->policy);
	w->policy = fresh;
	return 0;
}

/* If loading it gets this process killed, the next one finds the copy. */
static int load_edit(struct worker_state *w, struct strs *log)
{
	const struct buf *text = &w->seen;
	struct err ignored;
	int rc;

	if (file_holds(w->good, text))
		return load(w, text, log, &w->failure);
	if (file_holds(w->hung, text) && access(w->good, F_OK) == 0)
		return err_set(&w->failure, "%s blocks when it is loaded",
			       w->path);
	file_replace(w->hung, text->p, text->len, 0600, &ignored);
	rc = load(w, text, log, &w->failure);
	if (rc < 0 || rename(w->hung, w->good) < 0)
		unlink(w->hung);
	return rc;
}

static void refresh(struct worker_state *w, struct strs *log)
{
	struct buf text = { 0 }, good = { 0 };
	int rc = file_read(w->path, &text, POLICY_MAX_BYTES, &w->failure);
	bool unchanged = w->policy && same(&text, &w->seen);
	struct err ignored;

	buf_free(&w->seen);
	w->seen = text;
	if (unchanged || (rc == 0 && load_edit(w, log) == 0))
		return;
	if (!w->policy &&
	    file_read(w->good, &good, POLICY_MAX_BYTES, &ignored) == 0)
		load(w, &good, log, &ignored);
	strs_give(
		log,
		xasprintf(
			"%s%s", w->failure.msg,
			w->policy
				? "; the last version that loaded stays in force"
				: ""));
	buf_free(&good);
}

static void judge(struct worker_state *w, struct policy_case *c)
{
	refresh(w, &c->log);
	if (!w->policy) {
		c->code = -1;
		strs_add(&c->notes, w->failure.msg);
	} else if (!policy_judge(w->policy, c)) {
		policy_free(w->policy);
		w->policy = NULL;
	}
	wire_free_all(partition_schema, &c->partitions);
}

/* Arguments: the cluster's folder and the script. */
int policy_worker_main(char **args)
{
	static struct worker_state w;
	static struct buf in, out;
	struct policy_case *c;
	struct frame f;
	struct err err;

	if (!args[0] || !args[1])
		return 1;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	fcntl(CHILD_FD, F_SETFD, FD_CLOEXEC);
	/* For the commands that a script runs, such as sacctmgr. */
	setenv("SLUICE_DIR", args[0], 1);
	setenv("PATH",
	       xasprintf("%s/" HOME_BIN ":%s", args[0],
			 getenv("PATH") ?: "/usr/bin:/bin"),
	       1);
	w.path = args[1];
	w.good = path_in(args[0], HOME_STATE "/job_submit.good");
	w.hung = path_in(args[0], HOME_STATE "/job_submit.loading");
	while (frame_read(CHILD_FD, &in, &f) > 0 &&
	       (c = message_decode(MSG_POLICY_SUBMIT, f.data, f.len, &err))) {
		judge(&w, c);
		buf_cut(&out, 0);
		frame_put_message(&out, MSG_POLICY_SUBMIT, 0, c);
		message_free(MSG_POLICY_SUBMIT, c);
		frame_write(CHILD_FD, &out);
	}
	return 0;
}
