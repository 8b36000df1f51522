/* The tasks' pipes, and the stream that carries them to srun.
 *
 * Output is read only while the stream's window has room, so a slow reader
 * slows the tasks. Input comes a piece at a time, each when we ask for it.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "core/os/file.h"
#include "exec/task/features.h"
#include "exec/task/shepherd.h"

/* As much as a pipe holds by default, and at most. */
enum { PIECE_BYTES = 64 << 10, PIPE_MAX_BYTES = 1 << 20 };

static void close_pipe(struct task *task, int fd)
{
	int ours = task->pipes[fd] ? event_get_fd(task->pipes[fd]) : -1;

	if (ours < 0)
		return;
	event_free(task->pipes[fd]);
	task->pipes[fd] = NULL;
	close(ours);
}

static void pace_output(struct shepherd *s)
{
	bool full =
		!s->abandoned && stream_backlog(&s->stream) >= STREAM_WINDOW;

	if (full == s->output_paused)
		return;
	s->output_paused = full;
	for (struct task *task = s->tasks; task < s->tasks + s->ntasks;
	     task++) {
		for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
			if (task->pipes[fd] && full)
				event_del(task->pipes[fd]);
			else if (task->pipes[fd])
				event_add(task->pipes[fd], NULL);
		}
	}
}

static void send_output(struct shepherd *s, uint32_t rank, int fd,
			const char *data, size_t len)
{
	if (!s->abandoned)
		stream_send(
			&s->stream, MSG_TASK_OUTPUT,
			&(struct task_data){ rank, fd, { (char *)data, len } });
	pace_output(s);
}

/* Whether there may be more to read at once. */
static bool read_output(struct task *task, int fd)
{
	static char piece[PIECE_BYTES];
	ssize_t n = task->pipes[fd] ? read(event_get_fd(task->pipes[fd]), piece,
					   sizeof piece)
				    : 0;

	if (n > 0)
		send_output(task->shepherd, task->rank, fd, piece, n);
	else if (n == 0 || (errno != EAGAIN && errno != EINTR))
		close_pipe(task, fd);
	return n > 0;
}

static void on_output(int ours, short what UNUSED, void *arg)
{
	struct task *task = arg;
	const struct event *out = task->pipes[STDOUT_FILENO];

	read_output(task, out && event_get_fd(out) == ours ? STDOUT_FILENO
							   : STDERR_FILENO);
}

/* Takes what the pipes hold now; a child of the task may go on writing. */
static void drain(struct task *task)
{
	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
		for (int n = 0;
		     n < PIPE_MAX_BYTES / PIECE_BYTES && read_output(task, fd);)
			n++;
}

/* One more task is through with this piece of input. */
static void input_taken(struct shepherd *s)
{
	if (--s->input_waits == 0 && !s->input_ended && s->running)
		stream_send(&s->stream, MSG_TASK_WANTS_INPUT, NULL);
}

static void write_input(int ours, short what UNUSED, void *arg)
{
	struct task *task = arg;
	struct shepherd *s = task->shepherd;
	ssize_t n = write(ours, s->input.p + task->input_taken,
			  s->input.len - task->input_taken);

	if (n < 0 && errno != EAGAIN && errno != EINTR)
		close_pipe(task, STDIN_FILENO);
	task->input_taken += MAX(n, 0);
	if (task->pipes[STDIN_FILENO] && task->input_taken < s->input.len)
		event_add(task->pipes[STDIN_FILENO], NULL);
	else
		input_taken(s);
}

static void take_input(struct shepherd *s, struct task_data *piece)
{
	buf_free(&s->input);
	s->input = piece->data;
	piece->data = (struct buf){ 0 };
	s->input_ended = !s->input.len;
	s->input_waits = 1;
	for (struct task *task = s->tasks; task < s->tasks + s->ntasks;
	     task++) {
		if (s->input_ended)
			close_pipe(task, STDIN_FILENO);
		if (!task->pipes[STDIN_FILENO])
			continue;
		task->input_taken = 0;
		s->input_waits++;
		event_add(task->pipes[STDIN_FILENO], NULL);
	}
	input_taken(s);
}

static void deliver(void *arg, enum msg_type type, void *body)
{
	struct shepherd *s = arg;

	if (type == MSG_TASK_INPUT && !s->input_waits)
		take_input(s, body);
	else if (type == MSG_TASK_SIGNAL && s->running)
		shepherd_control(s, body);
	features_receive(s, type, body);
}

static void transmit(void *arg, const struct segment *segment)
{
	const struct shepherd *s = arg;

	if (s->agent)
		conn_send(s->agent, MSG_STREAM, 0, segment);
}

void io_init(struct shepherd *s)
{
	s->stream = (struct stream){ s->launch->run, s->launch->node, s,
				     transmit, deliver };
}

int io_open(struct task *task, int ends[3], struct err *err)
{
	for (int fd = 0; fd < 3; fd++) {
		bool input = fd == STDIN_FILENO;
		int pair[2];

		if (pipe2(pair, O_CLOEXEC) < 0)
			return err_set(err, "cannot make pipes for task %u: %m",
				       task->rank);
		ends[fd] = pair[!input];
		fcntl(pair[input], F_SETFL, O_NONBLOCK);
		task->pipes[fd] =
			event_new(task->shepherd->base, pair[input],
				  input ? EV_WRITE : EV_READ | EV_PERSIST,
				  input ? write_input : on_output, task);
		if (!input)
			event_add(task->pipes[fd], NULL);
	}
	return 0;
}

void io_begin(struct shepherd *s)
{
	stream_send(&s->stream, MSG_TASK_WANTS_INPUT, NULL);
}

void io_receive(struct shepherd *s, const struct segment *segment)
{
	stream_receive(&s->stream, segment);
	pace_output(s);
	shepherd_check_done(s);
}

void io_task_ended(struct task *task, uint32_t status)
{
	struct shepherd *s = task->shepherd;

	if (!s->launch->how)
		return;
	drain(task);
	stream_send(&s->stream, MSG_TASK_EXIT,
		    &(struct task_exit){ task->rank, status });
}

void io_finish(struct shepherd *s)
{
	for (struct task *task = s->tasks; task < s->tasks + s->ntasks;
	     task++) {
		drain(task);
		for (int fd = 0; fd < 3; fd++)
			close_pipe(task, fd);
	}
}

void io_tell(struct shepherd *s, const char *format, ...)
{
	char text[1024], *line;
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof text, format, args);
	va_end(args);
	line = xasprintf("slurmstepd: error: %s\n", text);
	tasks_read_reports(s);
	if (s->launch->how)
		send_output(s, s->tasks[0].rank, STDERR_FILENO, line,
			    strlen(line));
	else if (s->script_errors >= 0)
		write_all(s->script_errors, line, strlen(line));
	free(line);
}
