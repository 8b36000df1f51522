/* The ends of tasks: reporting them, and what follows for the others. */
#include <signal.h>
#include <sys/wait.h>

#include "core/text/quantity.h"
#include "core/text/ranges.h"
#include "exec/client/srun/watch.h"

/* Tasks of a node that fail alike within this time share a line. */
enum { GATHER_MICROSECONDS = 50000 };

/* "task 3" or "tasks 0-2,5" */
static char *name_tasks(const struct bitmap *ranks)
{
	struct buf text = { 0 };

	buf_adds(&text, bitmap_count(ranks) == 1 ? "task " : "tasks ");
	bitmap_print(&text, ranks);
	return buf_take(&text);
}

static void report(struct remote *r)
{
	struct watch *w = r->part->watch;
	uint32_t status = r->failed_status;
	char *tasks;

	if (!status)
		return;
	tasks = name_tasks(&r->failed);
	if (WIFSIGNALED(status))
		watch_say(w, "error: %s: %s: %s%s", r->share->name, tasks,
			  strsignal(WTERMSIG(status)),
			  WCOREDUMP(status) ? " (core dumped)" : "");
	else
		watch_say(w, "error: %s: %s: Exited with exit code %d",
			  r->share->name, tasks, WEXITSTATUS(status));
	free(tasks);
	bitmap_free(&r->failed);
	r->failed_status = 0;
}

static void report_all(int fd UNUSED, short what UNUSED, void *arg)
{
	EACH (struct remote, r, &((struct watch *)arg)->remotes)
		report(r);
}

static void note_failure(struct remote *r, const struct task_exit *exit)
{
	struct watch *w = r->part->watch;

	if (r->failed_status != exit->status)
		report(r);
	r->failed_status = exit->status;
	bit_set(&r->failed, exit->rank);
	if (!evtimer_pending(w->report, NULL))
		event_add(w->report,
			  &(struct timeval){ .tv_usec = GATHER_MICROSECONDS });
}

static const struct step *first_step(const struct watch *w)
{
	return ((const struct part *)w->parts.v[0])->step;
}

void exits_kill_rest(struct watch *w)
{
	if (w->killed || !w->running)
		return;
	w->killed = true;
	report_all(-1, 0, w);
	watch_say(w, "Terminating StepId=%u.%u", first_step(w)->job_id,
		  first_step(w)->id);
	watch_signal(w, SIGKILL, true);
}

static void on_wait_over(int fd UNUSED, short what UNUSED, void *arg)
{
	struct watch *w = arg;

	if (w->killed || !w->running)
		return;
	watch_say(w, "First task exited %us ago", first_step(w)->how->wait);
	exits_show_status(w);
	exits_kill_rest(w);
}

static void enforce(struct watch *w, uint32_t status)
{
	const struct step_spec *how = first_step(w)->how;

	if (status && how->kill_on_bad_exit == YES)
		exits_kill_rest(w);
	else if (how->wait && how->wait != INFINITE &&
		 !evtimer_pending(w->stragglers, NULL))
		event_add(w->stragglers, &(struct timeval){ how->wait });
}

void exits_take(struct remote *r, void *task_exit)
{
	const struct task_exit *exit = task_exit;
	struct watch *w = r->part->watch;

	if (exit->rank >= w->ntasks || !r->running)
		return;
	r->running--;
	w->running--;
	bit_set(&w->ended, exit->rank);
	w->status = status_worse(w->status, exit->status);
	output_end_task(w, exit->rank);
	if (exit->status && !w->quiet &&
	    !(w->reader_gone && exit->status == SIGPIPE))
		note_failure(r, exit);
	if (!r->running)
		report(r);
	if (!w->viewer) {
		enforce(w, exit->status);
		exchange_task_ended(w, exit);
	}
	input_pace(w);
}

void exits_part_ended(struct part *part, const struct step *last)
{
	struct watch *w = part->watch;
	const struct step *step = part->step;
	uint32_t silent = 0;

	for (struct remote *r = part->remotes;
	     r < part->remotes + step->shares.n; r++) {
		for (uint32_t i = 0; i < r->share->ranks.n; i++)
			output_end_task(w, r->share->ranks.v[i]);
		report(r);
		silent += r->running;
		r->running = 0;
	}
	w->running -= silent;
	input_pace(w);
	if (!silent || w->viewer)
		return;
	if (last && last->note)
		watch_say(w, "error: %s", last->note);
	else
		watch_say(
			w,
			"error: step %u.%u ended without word from %u of its tasks",
			step->job_id, step->id, silent);
	w->status = status_worse(w->status, W_EXITCODE(1, 0));
	exits_kill_rest(w);
}

void exits_show_status(struct watch *w)
{
	struct bitmap running = { 0 };
	const struct bitmap *sets[] = { &running, &w->ended };

	for (uint32_t rank = 0; rank < w->ntasks; rank++)
		if (!bit_test(&w->ended, rank))
			bit_set(&running, rank);
	for (size_t i = 0; i < LEN(sets); i++) {
		char *tasks = name_tasks(sets[i]);

		if (bitmap_count(sets[i]))
			watch_say(w, "StepId=%u.%u %s: %s",
				  first_step(w)->job_id, first_step(w)->id,
				  tasks, i ? "exited" : "running");
		free(tasks);
	}
	bitmap_free(&running);
}

void exits_start(struct watch *w)
{
	w->report = evtimer_new(w->base, report_all, w);
	w->stragglers = evtimer_new(w->base, on_wait_over, w);
}
