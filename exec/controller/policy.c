/* Running submissions past the site's Lua policy, which lives in a process of
 * its own: one that holds no keys, and is killed if it takes too long.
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

enum { POLICY_SECONDS = 5 };

struct question {
	struct link link;
	peer_id peer;
	struct submission *submission;
};

struct policy_runner {
	struct controller *ctl;
	pid_t pid;
	struct conn *conn;
	struct event *deadline;
	struct list questions; /* the first is with the worker */
};

bool policy_is_on(const struct controller *ctl)
{
	const char *plugins = ctl->cluster->site->conf.job_submit_plugins;

	return list_has(plugins, "lua") || list_has(plugins, "job_submit/lua");
}

static void kill_worker(struct policy_runner *r)
{
	if (r->pid > 0) {
		kill(-r->pid, SIGKILL);
		kill(r->pid,
		     SIGKILL); /* in case it has no group of its own yet */
		waitpid(r->pid, NULL, 0);
	}
	conn_free(r->conn);
	r->pid = 0;
	r->conn = NULL;
}

static void question_free(struct link *link)
{
	struct question *q = OWNER(link, struct question, link);

	wire_free(submission_schema, q->submission);
	free(q);
}

/* Settles the first question: by the verdict if there is one, else by `why`. */
static void settle(struct policy_runner *r, struct policy_case *verdict,
		   const struct err *why)
{
	struct link *link = list_shift(&r->questions);
	const struct peer *peer =
		peer_find(r->ctl, OWNER(link, struct question, link)->peer);
	struct cluster *c = begin_event(r->ctl);
	struct call call = { .type = MSG_SUBMIT };

	event_del(r->deadline);
	question_free(link);
	if (!peer)
		return;
	call.who = &peer->who;
	if (!verdict) {
		log_error("%s", why->msg);
		cluster_refuse(c, &call, why);
		return;
	}
	call.notes = verdict->notes;
	call.body = verdict->submission;
	if (verdict->code)
		cluster_refuse(c, &call,
			       &(struct err){ .code = verdict->code });
	else
		cluster_call(c, &call);
}

static void ask(struct policy_runner *r);

static void give_up(struct policy_runner *r, const char *what)
{
	struct err why;

	kill_worker(r);
	if (!r->questions.first)
		return;
	err_set(&why, "the site's job_submit.lua %s", what);
	settle(r, NULL, &why);
	ask(r);
}

static void on_verdict(void *arg, const struct frame *f)
{
	struct policy_runner *r = arg;
	struct err err;
	struct policy_case *verdict =
		message_decode(MSG_POLICY_SUBMIT, f->data, f->len, &err);

	if (!verdict || !r->questions.first ||
	    (!verdict->code && !verdict->submission)) {
		give_up(r, "gave an answer that makes no sense");
	} else {
		EACH (const char, line, &verdict->log)
			log_info("job_submit.lua: %s", line);
		settle(r, verdict, NULL);
		ask(r);
	}
	message_free(MSG_POLICY_SUBMIT, verdict);
}

static void on_closed(void *arg, const char *why UNUSED)
{
	give_up(arg, "ended without an answer");
}

static void on_deadline(int fd UNUSED, short what UNUSED, void *arg)
{
	give_up(arg, "took too long over this job, and was stopped");
}

static int start_worker(struct policy_runner *r, struct err *err)
{
	static const struct conn_handlers handlers = { on_verdict, on_closed };
	char *conf = home_conf(r->ctl->home, err), *dir, *script;
	int ends[2];

	if (!conf)
		return -1;
	dir = path_dir(conf);
	script = path_in(dir, "job_submit.lua");
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0) {
		err_set(err, "cannot start the policy's worker: %m");
	} else {
		r->pid = process_spawn(
			"/proc/self/exe",
			(char *[]){ "sluice", "policy-worker", script, NULL },
			environ, ends[1], err);
		close(ends[1]);
		r->conn = conn_new(r->ctl->base, ends[0], &handlers, r);
		if (r->pid < 0)
			kill_worker(r);
	}
	free(conf);
	free(dir);
	free(script);
	return r->conn ? 0 : -1;
}

/* Puts the first question whose command is still there to the worker. */
static void ask(struct policy_runner *r)
{
	const struct site *site = r->ctl->cluster->site;
	struct err err;

	while (r->questions.first) {
		const struct question *q =
			OWNER(r->questions.first, struct question, link);
		const struct peer *peer = peer_find(r->ctl, q->peer);

		if (!peer || (!r->conn && start_worker(r, &err) < 0)) {
			settle(r, NULL, &err);
			continue;
		}
		conn_send(r->conn, MSG_POLICY_SUBMIT, 0,
			  &(struct policy_case){ q->submission, peer->who.uid,
						 peer->who.gid, peer->who.user,
						 site->conf.cluster_name,
						 site->partitions });
		event_add(r->deadline,
			  &(struct timeval){ .tv_sec = POLICY_SECONDS });
		return;
	}
}

void policy_consult(struct controller *ctl, struct call *call)
{
	struct question *q = NEW(struct question);

	if (!ctl->policy) {
		ctl->policy = NEW(struct policy_runner);
		ctl->policy->ctl = ctl;
		ctl->policy->deadline =
			evtimer_new(ctl->base, on_deadline, ctl->policy);
	}
	*q = (struct question){ .peer = call->who->peer,
				.submission = call->body };
	call->body = NULL;
	list_append(&ctl->policy->questions, &q->link);
	if (ctl->policy->questions.first == &q->link)
		ask(ctl->policy);
}

void policy_stop(struct controller *ctl)
{
	struct policy_runner *r = ctl->policy;

	if (!r)
		return;
	kill_worker(r);
	while (r->questions.first)
		question_free(list_shift(&r->questions));
	event_free(r->deadline);
	free(r);
	ctl->policy = NULL;
}
