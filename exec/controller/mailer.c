/* Running MailProg: one message at a time, on a thread of its own. */
#include <signal.h>
#include <stdatomic.h>
#include <sys/wait.h>

#include "core/os/file.h"
#include "core/os/log.h"
#include "core/os/process.h"
#include "exec/controller/controller.h"
#include "exec/home.h"

enum {
	MAIL_WAITING_MOST = 10000,
	MAIL_MS = 60000,
	LAST_MAIL_MS = 2000,
	GLANCE_MS = 200
};

struct mailer {
	struct worker *worker;
	uint32_t waiting;
	_Atomic int64_t give_up; /* set when the controller stops */
};

struct letter {
	struct mailer *mailer;
	struct mail *mail;
	char *program;
	struct err failure; /* its message is empty if there was none */
};

static bool is_past(const struct mailer *m, int64_t deadline)
{
	return clock_ms() >= sooner(deadline, m->give_up);
}

static void deliver(void *arg)
{
	struct letter *l = arg;
	char *argv[] = { l->program, "-s", l->mail->subject, l->mail->address,
			 NULL };
	int64_t deadline = clock_ms() + MAIL_MS;
	int status = 0;
	pid_t pid;

	if (is_past(l->mailer, deadline)) {
		err_set(&l->failure, "the controller is stopping");
		return;
	}
	pid = process_spawn(l->program, argv, l->mail->vars.v, -1, &l->failure);
	if (pid < 0)
		return;
	while (waitpid(pid, &status, WNOHANG) == 0)
		if (!process_await_exit(pid, GLANCE_MS) &&
		    is_past(l->mailer, deadline))
			kill(-pid, SIGKILL);
	if (status)
		err_set(&l->failure, "%s ended with status %d", l->program,
			status_exit_code(status));
}

static void delivered(void *arg)
{
	struct letter *l = arg;

	if (l->failure.msg[0])
		log_error("mail to %s was not sent: %s", l->mail->address,
			  l->failure.msg);
	l->mailer->waiting--;
	wire_free(mail_schema, l->mail);
	free(l->program);
	free(l);
}

void mailer_send(struct controller *ctl, const struct buf *body)
{
	struct letter *l = NEW(struct letter);

	if (!ctl->mailer) {
		ctl->mailer = NEW(struct mailer);
		ctl->mailer->worker = worker_new(ctl->base);
	}
	l->mailer = ctl->mailer;
	l->mail = wire_new(mail_schema, body->p, body->len, &l->failure);
	assert(l->mail);
	l->program =
		xstrdup(ctl->cluster->site->conf.mail_program ?: "/bin/mail");
	env_set(&l->mail->vars, "PATH",
		"%s/" HOME_BIN ":/usr/local/bin:/usr/bin:/bin", ctl->home);
	env_set(&l->mail->vars, "SLUICE_DIR", "%s", ctl->home);
	if (++l->mailer->waiting <= MAIL_WAITING_MOST) {
		worker_add(l->mailer->worker, deliver, delivered, l);
		return;
	}
	err_set(&l->failure, "%d messages are waiting already",
		MAIL_WAITING_MOST);
	delivered(l);
}

void mailer_stop(struct controller *ctl)
{
	if (!ctl->mailer)
		return;
	ctl->mailer->give_up = clock_ms() + LAST_MAIL_MS;
	worker_free(ctl->mailer->worker);
	free(ctl->mailer);
	ctl->mailer = NULL;
}
