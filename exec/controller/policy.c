/* Running requests past the site's Lua policy, which lives in worker processes
 * that hold no keys, and are killed if they take too long.
 *
 * One worker judges everything in order, so a script's own counters work. Only
 * while it is stuck on one request do others start, to serve those behind it.
 */
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/os/file.h"
#include "core/os/log.h"
#include "core/os/process.h"
#include "exec/controller/controller.h"
#include "exec/home.h"
#include "lua/policy.h"

enum { WORKERS_MOST = 16, STUCK_MS = 500 };

struct question {
	struct link link;
	peer_id peer;
	enum msg_type type;
	void *body;
};

struct judge {
	struct policy_runner *runner;
	pid_t pid;
	struct conn *conn;
	struct event *deadline;
	struct question *question; /* NULL while it is idle */
	int64_t since_ms;
};

struct policy_runner {
	struct controller *ctl;
	struct judge judges[WORKERS_MOST];
	struct list questions; /* that no worker has yet */
	struct event *look_again;
};

bool policy_is_on(const struct controller *ctl)
{
	const char *plugins = ctl->cluster->site->conf.job_submit_plugins;

	return list_has(plugins, "lua") || list_has(plugins, "job_submit/lua");
}

static void dismiss(struct judge *judge)
{
	if (judge->pid > 0) {
		kill(-judge->pid, SIGKILL);
		kill(judge->pid, SIGKILL); /* in case it has no group yet */
		waitpid(judge->pid, NULL, 0);
	}
	conn_free(judge->conn);
	judge->pid = 0;
	judge->conn = NULL;
}

static void question_free(struct question *q)
{
	if (q)
		message_free(q->type, q->body);
	free(q);
}

/* Puts what the script made of the request in its place. */
static void amend(struct question *q, struct policy_case *verdict)
{
	struct job_update *update = q->type == MSG_UPDATE_JOBS ? q->body : NULL;

	if (update) {
		wire_free(spec_schema, update->spec);
		update->spec = verdict->submission->spec;
		verdict->submission->spec = NULL;
	} else {
		wire_free(submission_schema, q->body);
		q->body = verdict->submission;
		verdict->submission = NULL;
	}
}

/* Settles the question: by the verdict if there is one, else by `why`. */
static void settle(struct controller *ctl, struct question *q,
		   struct policy_case *verdict, const struct err *why)
{
	const struct peer *peer = peer_find(ctl, q->peer);
	struct call call = { peer ? &peer->who : NULL, q->type };
	struct cluster *c = begin_event(ctl);

	if (verdict)
		strs_extend(&call.notes, verdict->notes.v);
	if (peer && verdict && !verdict->code) {
		amend(q, verdict);
		call.body = q->body;
		cluster_call(c, &call);
		q->body = call.body;
	} else if (peer) {
		cluster_refuse(c, &call,
			       verdict ? &(struct err){ .code = verdict->code }
				       : why);
	}
	strs_free(&call.notes);
	question_free(q);
}

static void assign(int fd, short what, void *runner);

static void conclude(struct judge *judge, struct policy_case *verdict,
		     const char *failure)
{
	struct policy_runner *r = judge->runner;
	struct question *q = judge->question;
	struct err why;

	judge->question = NULL;
	event_del(judge->deadline);
	if (failure)
		dismiss(judge);
	if (q && failure) {
		err_set(&why, "the site's job_submit.lua %s", failure);
		log_error("%s", why.msg);
	}
	if (q)
		settle(r->ctl, q, verdict, &why);
	assign(-1, 0, r);
}

static void on_verdict(void *arg, const struct frame *f)
{
	struct err err;
	struct policy_case *verdict =
		message_decode(MSG_POLICY_SUBMIT, f->data, f->len, &err);

	if (verdict && verdict->submission && verdict->submission->spec) {
		EACH (const char, line, &verdict->log)
			log_info("job_submit.lua: %s", line);
		conclude(arg, verdict, NULL);
	} else {
		conclude(arg, NULL, "gave an answer that makes no sense");
	}
	message_free(MSG_POLICY_SUBMIT, verdict);
}

static void on_closed(void *judge, const char *why UNUSED)
{
	conclude(judge, NULL, "ended without an answer");
}

static void on_deadline(int fd UNUSED, short what UNUSED, void *judge)
{
	conclude(judge, NULL, "took too long over this job, and was stopped");
}

static int hire(struct judge *judge, struct err *err)
{
	static const struct conn_handlers handlers = { on_verdict, on_closed };
	struct controller *ctl = judge->runner->ctl;
	char *script = home_beside_conf(ctl->home, "job_submit.lua", err);
	int ends[2];

	if (script &&
	    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0) {
		err_set(err, "cannot start the policy's worker: %m");
	} else if (script) {
		judge->pid =
			process_spawn("/proc/self/exe",
				      (char *[]){ "sluice", "policy-worker",
						  ctl->home, script, NULL },
				      environ, ends[1], err);
		close(ends[1]);
		judge->conn = conn_new(ctl->base, ends[0], &handlers, judge);
		if (judge->pid < 0)
			dismiss(judge);
	}
	free(script);
	return judge->conn ? 0 : -1;
}

static void add_defaults(struct policy_case *it, const struct books *books)
{
	const struct account_user *user = books_user(books, it->user);
	const struct assoc *assoc =
		user ? books_assoc(books, user->default_account, it->user, NULL)
		     : NULL;

	it->default_account = user ? user->default_account : NULL;
	it->default_qos = (char *)assoc_default_qos(assoc);
}

static void put(struct judge *judge, struct question *q,
		const struct caller *who)
{
	const struct cluster *c = judge->runner->ctl->cluster;
	struct policy_case it = { q->body, who->uid, who->gid, who->user,
				  c->site->conf.cluster_name };
	struct submission changes = { .spec = &(struct spec){ 0 } };

	add_defaults(&it, c->books);
	if (q->type == MSG_UPDATE_JOBS) {
		struct job_update *update = q->body;

		changes.spec = update->spec ?: changes.spec;
		it.submission = &changes;
		it.jobs = &update->filter;
	}
	EACH (struct partition, p, &c->site->partitions)
		if (partition_admits(p, who->uid, &who->groups))
			vec_add(&it.partitions, p);
	conn_send(judge->conn, MSG_POLICY_SUBMIT, 0, &it);
	vec_free(&it.partitions);
	judge->question = q;
	judge->since_ms = clock_ms();
	/* The worker stops a loop itself, and can say where it was. */
	event_add(judge->deadline,
		  &(struct timeval){ .tv_sec = POLICY_SECONDS + 1 });
}

/* The first idle worker, unless one before it may be about to answer. */
static struct judge *free_judge(struct policy_runner *r)
{
	for (struct judge *judge = r->judges; judge < r->judges + WORKERS_MOST;
	     judge++) {
		if (!judge->question)
			return judge;
		if (clock_ms() - judge->since_ms < STUCK_MS)
			break;
	}
	return NULL;
}

static void assign(int fd UNUSED, short what UNUSED, void *runner)
{
	struct policy_runner *r = runner;
	struct judge *judge;
	struct err err;

	while (r->questions.first && (judge = free_judge(r))) {
		struct question *q =
			OWNER(list_shift(&r->questions), struct question, link);
		const struct peer *peer = peer_find(r->ctl, q->peer);

		if (peer && (judge->conn || hire(judge, &err) == 0))
			put(judge, q, &peer->who);
		else
			settle(r->ctl, q, NULL, &err);
	}
	if (r->questions.first)
		event_add(r->look_again,
			  &(struct timeval){ .tv_usec = STUCK_MS * 1000 / 4 });
	for (judge = r->judges + 1;
	     !r->judges[0].question && judge < r->judges + WORKERS_MOST;
	     judge++)
		if (!judge->question)
			dismiss(judge);
}

static struct policy_runner *runner_new(struct controller *ctl)
{
	struct policy_runner *r = NEW(struct policy_runner);

	r->ctl = ctl;
	r->look_again = evtimer_new(ctl->base, assign, r);
	for (struct judge *judge = r->judges; judge < r->judges + WORKERS_MOST;
	     judge++)
		*judge = (struct judge){
			.runner = r,
			.deadline = evtimer_new(ctl->base, on_deadline, judge)
		};
	return r;
}

void policy_consult(struct controller *ctl, struct call *call)
{
	struct question *q = NEW(struct question);

	ctl->policy = ctl->policy ?: runner_new(ctl);
	*q = (struct question){ .peer = call->who->peer,
				.type = call->type,
				.body = call->body };
	call->body = NULL;
	list_append(&ctl->policy->questions, &q->link);
	assign(-1, 0, ctl->policy);
}

void policy_stop(struct controller *ctl)
{
	struct policy_runner *r = ctl->policy;

	if (!r)
		return;
	for (struct judge *judge = r->judges; judge < r->judges + WORKERS_MOST;
	     judge++) {
		dismiss(judge);
		question_free(judge->question);
		event_free(judge->deadline);
	}
	while (r->questions.first)
		question_free(OWNER(list_shift(&r->questions), struct question,
				    link));
	event_free(r->look_again);
	free(r);
	ctl->policy = NULL;
}
