/* Standard input, on its way to the tasks. The next piece is read when every
 * node that takes input has asked for it, so the slowest task sets the pace.
 */
#include <errno.h>
#include <unistd.h>

#include "exec/client/srun/watch.h"

enum { PIECE_BYTES = 64 << 10, BACKGROUND_MICROSECONDS = 250000 };

void input_pace(struct watch *w)
{
	bool any = false;

	if (w->spread)
		spread_pace(w);
	if (!w->input)
		return;
	EACH (const struct remote, r, &w->remotes) {
		if (r->running && r->takes_input && !r->wants_input)
			return;
		any |= r->running && r->takes_input;
	}
	if (any)
		event_add(w->input, NULL);
	else
		event_del(w->input);
}

void input_wanted(struct remote *r, void *unused UNUSED)
{
	r->wants_input = true;
	spread_wanted(r);
	input_pace(r->part->watch);
}

static void try_again(int fd UNUSED, short what UNUSED, void *arg)
{
	input_pace(arg);
}

static bool in_background(int fd)
{
	pid_t foreground = tcgetpgrp(fd);

	return foreground > 0 && foreground != getpgrp();
}

static void on_input(int fd, short what UNUSED, void *arg)
{
	static char piece[PIECE_BYTES];
	struct watch *w = arg;
	const struct route *route = &w->routes[STDIN_FILENO];
	ssize_t n = read(fd, piece, sizeof piece);
	struct task_data input = { route->rank, .data = { piece, MAX(n, 0) },
				   .for_one = route->kind == ROUTE_RANK };

	/* Nothing tells a running process that it has been given the terminal.
	 */
	if (n < 0 && (errno == EAGAIN || errno == EINTR ||
		      (errno == EIO && in_background(fd)))) {
		event_base_once(
			w->base, -1, EV_TIMEOUT, try_again, w,
			&(struct timeval){
				.tv_usec = errno == EIO
						   ? BACKGROUND_MICROSECONDS
						   : 0 });
		return;
	}
	EACH (struct remote, r, &w->remotes) {
		r->wants_input = false;
		if (r->running && r->takes_input)
			stream_send(&r->stream, MSG_TASK_INPUT, &input);
	}
	if (n <= 0)
		w->input = NULL;
}

void input_start(struct watch *w)
{
	spread_start(w);
	if (w->spread)
		return;
	EACH (struct remote, r, &w->remotes)
		for (uint32_t i = 0; i < r->share->ranks.n; i++)
			r->takes_input |= route_reaches_srun(
				&w->routes[STDIN_FILENO], r->share->ranks.v[i]);
	w->input =
		event_new(w->base, w->fds[STDIN_FILENO], EV_READ, on_input, w);
}
