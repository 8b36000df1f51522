/* What the signals that srun gets mean for its tasks. */
#include <signal.h>

#include "core/os/file.h"
#include "exec/client/srun/watch.h"

enum { SECOND_INTERRUPT_MS = 1000 };

/* The first time it stops the tasks, and the second it leaves that to the
 * controller, which does so when our connection closes. That also hangs up
 * the terminal of task zero, whose shell would ignore SIGTERM. */
static void on_abort(int signal UNUSED, short what UNUSED, void *arg)
{
	struct watch *w = arg;

	if (w->aborting || w->viewer || w->terminal)
		watch_give_up(w);
	w->aborting = true;
	watch_say(w, "forcing job termination");
	watch_tell_all(w, MSG_TASK_SIGNAL,
		       &(struct run_control){ .what = CONTROL_STOP,
					      .state = CANCELLED });
	watch_pace(w);
}

/* One reports, a second in a row is for the tasks, and a third ends them. */
static void on_interrupt(int signal, short what, void *arg)
{
	struct watch *w = arg;
	int64_t now = clock_ms();

	w->interrupts = now - w->interrupted < SECOND_INTERRUPT_MS
				? w->interrupts + 1
				: 1;
	w->interrupted = now;
	if (w->interrupts == 1 && w->interrupt == INTERRUPT_PASSES_ON)
		w->interrupts++;
	if (w->interrupt == INTERRUPT_ABORTS || w->aborting ||
	    w->interrupts > 2 || (w->interrupts == 2 && output_backlog(w))) {
		on_abort(signal, what, w);
	} else if (w->interrupts == 2) {
		watch_say(w, "sending Ctrl-C to the tasks");
		watch_signal(w, SIGINT, true);
	} else {
		watch_say(w, "interrupt (one more within 1 sec to abort)");
		exits_show_status(w);
	}
}

static void pass_on(int signal, short what UNUSED, void *arg)
{
	watch_signal(arg, signal, false);
}

static void on_resize(int signal UNUSED, short what UNUSED, void *arg)
{
	struct watch *w = arg;
	struct terminal *now =
		w->terminal && !w->viewer ? terminal_describe() : NULL;

	if (now)
		watch_tell_all(w, MSG_TASK_RESIZE, now);
	wire_free(terminal_schema, now);
}

void signals_start(struct watch *w)
{
	static const struct {
		int signal;
		event_callback_fn run;
	} table[] = {
		{ SIGINT, on_interrupt }, { SIGTERM, on_abort },
		{ SIGHUP, on_abort },	  { SIGQUIT, on_abort },
		{ SIGUSR1, pass_on },	  { SIGUSR2, pass_on },
		{ SIGALRM, pass_on },	  { SIGWINCH, on_resize },
	};
	struct sigaction hangup;

	sigaction(SIGHUP, NULL, &hangup);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGTTIN, SIG_IGN);
	for (size_t i = 0; i < LEN(table); i++)
		if (table[i].signal != SIGHUP ||
		    hangup.sa_handler != SIG_IGN) /* nohup */
			event_add(evsignal_new(w->base, table[i].signal,
					       table[i].run, w),
				  NULL);
	on_resize(SIGWINCH, 0, w); /* it may have changed while we waited */
}
