#include "exec/client/srun/watch.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/cluster/stream.h"
#include "core/os/file.h"
#include "exec/command.h"
#include "net/conn.h"

/* A longer line is passed on in pieces. */
enum { PIECE_BYTES = 64 << 10 };

/* One stream of one task. Whole lines are written, so tasks never mix. */
struct lines {
	struct buf partial;
	bool midway; /* a piece of the current line has been written */
};

struct remote {
	struct watch *watch;
	const struct share *share;
	struct stream stream;
	uint32_t running;
	bool wants_input;
};

struct watch {
	struct rpc *rpc;
	struct run_id run;
	const struct step *step;
	const struct step_spec *how;
	struct event_base *base;
	struct conn *conn;
	struct event *input; /* NULL once it has ended */
	struct remote *remotes;
	struct lines *lines; /* two for each task */
	int label_width;
	uint32_t status, running;
};

#define EACH_REMOTE(r, w) \
	for (struct remote *r = (w)->remotes; \
	     r < (w)->remotes + (w)->step->shares.n; r++)

static void tell_all(struct watch *w, enum msg_type type, const void *body)
{
	EACH_REMOTE (r, w)
		if (r->running)
			stream_send(&r->stream, type, body);
}

/* Writes the first `len` bytes that the task's stream holds. */
static void write_lines(struct watch *w, uint32_t rank, int fd, size_t len)
{
	struct lines *lines = &w->lines[2 * rank + fd - 1];
	struct buf out = { 0 };

	for (size_t at = 0, n; w->how->label && at < len; at += n) {
		const char *end = memchr(lines->partial.p + at, '\n', len - at);

		n = end ? (size_t)(end + 1 - lines->partial.p) - at : len - at;
		if (!lines->midway)
			buf_printf(&out, "%*u: ", w->label_width, rank);
		buf_add(&out, lines->partial.p + at, n);
		lines->midway = !end;
	}
	if (write_all(fd, out.p ?: lines->partial.p, out.p ? out.len : len) <
		    0 &&
	    errno == EPIPE)
		tell_all(w, MSG_TASK_SIGNAL,
			 &(struct run_control){ .what = CONTROL_SIGNAL,
						.signal = SIGPIPE });
	buf_drop(&lines->partial, len);
	buf_free(&out);
}

static void take_output(struct watch *w, const struct task_data *piece)
{
	struct buf *partial;
	const char *end;

	if (piece->rank >= w->step->ntasks ||
	    (piece->fd != STDOUT_FILENO && piece->fd != STDERR_FILENO) ||
	    !piece->data.len)
		return;
	partial = &w->lines[2 * piece->rank + piece->fd - 1].partial;
	buf_add(partial, piece->data.p, piece->data.len);
	end = memrchr(partial->p, '\n', partial->len);
	if (w->step->ntasks == 1 || (!end && partial->len >= PIECE_BYTES))
		write_lines(w, piece->rank, piece->fd, partial->len);
	else if (end)
		write_lines(w, piece->rank, piece->fd, end + 1 - partial->p);
}

static void flush_task(struct watch *w, uint32_t rank)
{
	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
		write_lines(w, rank, fd,
			    w->lines[2 * rank + fd - 1].partial.len);
}

static void take_exit(struct remote *r, const struct task_exit *exit)
{
	struct watch *w = r->watch;

	if (exit->rank >= w->step->ntasks || !r->running)
		return;
	r->running--;
	w->running--;
	w->status = status_worse(w->status, exit->status);
	flush_task(w, exit->rank);
	if (WIFSIGNALED(exit->status))
		complain("%s: task %u: %s", r->share->name, exit->rank,
			 strsignal(WTERMSIG(exit->status)));
	else if (exit->status)
		complain("%s: task %u: Exited with exit code %d",
			 r->share->name, exit->rank, WEXITSTATUS(exit->status));
}

/* Reads more only when every node that still has tasks has taken the last. */
static void pace_input(struct watch *w)
{
	if (!w->input || !w->running)
		return;
	EACH_REMOTE (r, w)
		if (r->running && !r->wants_input)
			return;
	event_add(w->input, NULL);
}

static void on_input(int fd, short what UNUSED, void *arg)
{
	static char piece[PIECE_BYTES];
	struct watch *w = arg;
	ssize_t n = read(fd, piece, sizeof piece);

	if (n < 0 && (errno == EAGAIN || errno == EINTR)) {
		pace_input(w);
		return;
	}
	EACH_REMOTE (r, w)
		r->wants_input = false;
	tell_all(w, MSG_TASK_INPUT,
		 &(struct task_data){ .data = { piece, MAX(n, 0) } });
	if (n <= 0)
		w->input = NULL;
}

static void deliver(void *arg, enum msg_type type, void *body)
{
	struct remote *r = arg;

	if (type == MSG_TASK_OUTPUT) {
		take_output(r->watch, body);
		return;
	}
	if (type == MSG_TASK_EXIT)
		take_exit(r, body);
	r->wants_input |= type == MSG_TASK_WANTS_INPUT;
	pace_input(r->watch);
}

static void transmit(void *arg, const struct segment *segment)
{
	conn_send(((struct remote *)arg)->watch->conn, MSG_STREAM, 0, segment);
}

static void on_signal(int signal, short what UNUSED, void *arg)
{
	bool passed_on = signal == SIGUSR1 || signal == SIGUSR2;

	tell_all(arg, MSG_TASK_SIGNAL,
		 &(struct run_control){ .what = passed_on ? CONTROL_SIGNAL
							  : CONTROL_STOP,
					.signal = signal,
					.state = CANCELLED });
}

static void step_ended(struct watch *w, const struct step *step)
{
	if (step && step->note && w->running)
		complain("%s", step->note);
	else if (w->running)
		complain("step %u.%u ended without word from %u of its tasks",
			 w->run.job, w->run.step, w->running);
	if (w->running)
		w->status = status_worse(w->status, W_EXITCODE(1, 0));
	event_base_loopbreak(w->base);
}

static void on_frame(void *arg, const struct frame *f)
{
	struct watch *w = arg;
	struct err err;
	void *body = message_decode(f->type, f->data, f->len, &err);
	const struct segment *segment = body;

	if (body && f->type == MSG_STREAM && segment->node < w->step->shares.n)
		stream_receive(&w->remotes[segment->node].stream, segment);
	else if (body && f->type == MSG_STEP_ENDED)
		step_ended(w, body);
	message_free(f->type, body);
}

static void on_closed(void *arg, const char *why);

static void take_connection(struct watch *w)
{
	static const struct conn_handlers handlers = { on_frame, on_closed };

	conn_free(w->conn);
	w->conn = conn_new(w->base, rpc_detach(w->rpc), &handlers, w);
}

/* The tasks outlive a restart of either daemon, and so does srun. */
static void on_closed(void *arg, const char *why UNUSED)
{
	struct watch *w = arg;
	struct err err;
	struct step *step = rpc_call(w->rpc, MSG_ATTACH, &w->run, &err);

	if (step)
		take_connection(w);
	else if (err.code == E_COMMUNICATIONS_CONNECTION_ERROR)
		fatal("%s", err.msg);
	else
		step_ended(w, NULL);
	wire_free(step_schema, step);
}

int watch_step(struct rpc *rpc, const struct run_id *run,
	       const struct step *step, const struct step_spec *how)
{
	static const int signals[] = { SIGINT,	SIGTERM, SIGHUP,
				       SIGQUIT, SIGUSR1, SIGUSR2 };
	struct watch w = { rpc, *run, step, how, .running = step->ntasks };
	struct event_config *config = event_config_new();

	/* Standard input may be a file, which epoll refuses. */
	event_config_require_features(config, EV_FEATURE_FDS);
	w.base = event_base_new_with_config(config);
	w.input = event_new(w.base, STDIN_FILENO, EV_READ, on_input, &w);
	w.lines = xcalloc(step->ntasks, 2 * sizeof *w.lines);
	w.label_width = snprintf(NULL, 0, "%u", step->ntasks - 1);
	w.remotes = xcalloc(step->shares.n, sizeof *w.remotes);
	for (uint32_t i = 0; i < step->shares.n; i++) {
		const struct share *share = step->shares.v[i];

		w.remotes[i] = (struct remote){ &w,
						share,
						{ *run, i, &w.remotes[i],
						  transmit, deliver },
						share->ntasks };
	}
	signal(SIGPIPE, SIG_IGN);
	signal(SIGTTIN, SIG_IGN);
	for (size_t i = 0; i < LEN(signals); i++)
		event_add(evsignal_new(w.base, signals[i], on_signal, &w),
			  NULL);
	take_connection(&w);
	event_base_dispatch(w.base);
	for (uint32_t rank = 0; rank < step->ntasks; rank++)
		flush_task(&w, rank);
	return status_exit_code(w.status);
}
