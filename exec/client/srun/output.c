/* The tasks' output and our own messages, on their way out of srun. */
#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "core/text/words.h"
#include "exec/client/srun/watch.h"
#include "exec/command.h"

size_t output_backlog(const struct watch *w)
{
	size_t most = 0;

	for (size_t i = 0; i < LEN(w->sinks); i++)
		most = MAX(most, sink_backlog(w->sinks[i]));
	return most;
}

static void add_message(struct watch *w, const char *text)
{
	struct sink *sink = w->sinks[0];

	print_safe(&sink->queue, text);
	buf_adds(&sink->queue, w->terminal && isatty(sink->fd) ? "\r\n" : "\n");
	sink_flush(sink);
}

void watch_say(struct watch *w, const char *format, ...)
{
	char text[4096];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof text, format, args);
	va_end(args);
	buf_printf(&w->sinks[0]->queue, "%s: ", command_name);
	add_message(w, text);
}

void output_notice(struct remote *r, void *task_data)
{
	struct buf *text = &((struct task_data *)task_data)->data;

	if (text->len)
		buf_cut(text, text->len - 1);
	add_message(r->part->watch, buf_str(text));
}

/* Tasks whose reader has gone end as they would in a pipeline. */
static void check_sinks(void *watch)
{
	struct watch *w = watch;

	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
		int failure = w->sinks[fd]->failure;

		if (failure == EPIPE && w->viewer)
			watch_give_up(w);
		if (failure == EPIPE && !w->reader_gone) {
			w->reader_gone = true;
			watch_signal(w, SIGPIPE, true);
		} else if (failure && failure != EPIPE && !w->output_lost) {
			w->output_lost = true;
			watch_say(w,
				  "error: cannot write the tasks' output: %s",
				  strerror(failure));
		}
	}
	watch_pace(w);
}

void output_take(struct remote *r, void *task_data)
{
	const struct task_data *piece = task_data;
	struct watch *w = r->part->watch;
	struct sink *sink;

	if (piece->rank >= w->ntasks ||
	    (piece->fd != STDOUT_FILENO && piece->fd != STDERR_FILENO) ||
	    !route_reaches_srun(&w->routes[piece->fd], piece->rank))
		return;
	sink = w->sinks[piece->fd];
	/* Whoever has asked us to go does not want us to wait for the reader.
	 */
	if (w->aborting && sink_backlog(sink) >= STREAM_WINDOW)
		return;
	lines_add(&w->lines[2 * piece->rank + piece->fd - 1], w->style,
		  piece->rank, &piece->data, &sink->queue);
	sink_flush(sink);
	check_sinks(w);
}

void output_end_task(struct watch *w, uint32_t rank)
{
	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
		lines_end(&w->lines[2 * rank + fd - 1], w->style, rank,
			  &w->sinks[fd]->queue);
		sink_flush(w->sinks[fd]);
	}
	check_sinks(w);
}

void output_start(struct watch *w)
{
	const int fds[] = { STDERR_FILENO, w->fds[STDOUT_FILENO],
			    w->fds[STDERR_FILENO] };

	for (size_t i = 0; i < LEN(fds); i++) {
		for (size_t earlier = 0; earlier < i; earlier++)
			if (sink_serves(w->sinks[earlier], fds[i]))
				w->sinks[i] = w->sinks[earlier];
		if (!w->sinks[i])
			w->sinks[i] = sink_new(w->base, fds[i], check_sinks, w);
	}
	w->lines = xcalloc(w->ntasks, 2 * sizeof *w->lines);
	/* There is nothing for a lone task's lines to be mixed with. */
	w->style.unbuffered |= w->ntasks == 1 || w->terminal;
}
