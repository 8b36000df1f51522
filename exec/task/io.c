/* The tasks' pipes, and the stream that carries them to srun.
 *
 * Output is read only while the stream's window has room, so a slow reader
 * slows the tasks.
 */
#include "exec/task/io.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "core/os/file.h"
#include "exec/task/features.h"
#include "net/valve.h"

/* As much as a pipe holds by default, and at most. */
enum { PIECE_BYTES = 64 << 10, PIPE_MAX_BYTES = 1 << 20 };

void io_close(struct task *task, int fd)
{
	int ours = task->pipes[fd] ? event_get_fd(task->pipes[fd]) : -1;

	if (ours < 0)
		return;
	event_free(task->pipes[fd]);
	task->pipes[fd] = NULL;
	close(ours);
}

/* The window alone would trust the other end, which may acknowledge what it has
 * not read, or ask again and again for the same. */
static bool is_congested(struct shepherd *s)
{
	size_t queued = (s->agent ? conn_backlog(s->agent) : 0) +
			(s->shortcut.conn ? conn_backlog(s->shortcut.conn) : 0);

	if (queued >= VALVE_BYTES && !evtimer_pending(s->relief, NULL))
		event_add(s->relief,
			  &(struct timeval){ .tv_usec =
						     VALVE_TICK_MICROSECONDS });
	return queued >= VALVE_BYTES;
}

void io_take(struct shepherd *s, struct stream *stream,
	     const struct segment *segment)
{
	struct segment now = *segment;

	if (now.resend && is_congested(s)) {
		now.resend = false;
		s->owes_resend = true;
	}
	stream_receive(stream, &now);
}

static void pace_output(struct shepherd *s)
{
	bool congested = is_congested(s);
	bool full = !s->abandoned &&
		    (congested || stream_backlog(&s->stream) >= STREAM_WINDOW);

	if (s->shortcut.ready)
		conn_pause(s->shortcut.conn, congested);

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

static void send_output(struct shepherd *s, const struct task_data *output)
{
	if (!s->abandoned)
		stream_send(&s->stream, MSG_TASK_OUTPUT, output);
	pace_output(s);
}

/* Labels output for a file on this node; NULL stands for its end. */
static void write_labelled(struct task *task, int fd, const struct buf *data)
{
	struct shepherd *s = task->shepherd;
	struct line_style style = { label_width(s->launch->ntasks),
				    s->launch->how->unbuffered };
	struct task_output *output = &task->outputs[fd - 1];
	struct buf text = { 0 };

	if (data)
		lines_add(&output->lines, style, task->rank, data, &text);
	else
		lines_end(&output->lines, style, task->rank, &text);
	if (write_all(output->file, text.p, text.len) < 0) {
		io_tell(s, "cannot write the output of task %u: %m",
			task->rank);
		io_close(task, fd);
	}
	buf_free(&text);
}

/* Returns how much it has read. */
static size_t read_output(struct task *task, int fd)
{
	static char piece[PIECE_BYTES];
	ssize_t n = task->pipes[fd] ? read(event_get_fd(task->pipes[fd]), piece,
					   sizeof piece)
				    : 0;
	struct task_data output = { task->rank, fd, { piece, MAX(n, 0) } };

	if (n > 0 && task->outputs[fd - 1].file) {
		write_labelled(task, fd, &output.data);
	} else if (n > 0) {
		viewers_show(task, &output);
		send_output(task->shepherd, &output);
	} else if (n == 0 || (errno != EAGAIN && errno != EINTR)) {
		io_close(task, fd);
	}
	return output.data.len;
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
		for (size_t total = 0, n;
		     total < PIPE_MAX_BYTES && (n = read_output(task, fd));)
			total += n;
}

static bool has_terminal(const struct task *task)
{
	const struct step_spec *how = task->shepherd->launch->how;

	return how->terminal && task->rank == 0;
}

static void deliver(void *arg, enum msg_type type, void *body)
{
	struct shepherd *s = arg;

	if (type == MSG_TASK_INPUT)
		input_add(s, 0, body);
	else if (type == MSG_TASK_SIGNAL && s->running)
		shepherd_control(s, body);
	else if (type == MSG_TASK_RESIZE && s->running &&
		 s->tasks->pipes[STDOUT_FILENO])
		pty_resize(event_get_fd(s->tasks->pipes[STDOUT_FILENO]), body);
	features_receive(s, type, body);
}

static void transmit(void *arg, const struct segment *segment)
{
	struct shepherd *s = arg;

	if (!shortcut_transmit(&s->shortcut, segment) && s->agent)
		conn_send(s->agent, MSG_STREAM, 0, segment);
}

static void receive(void *arg, const struct segment *segment)
{
	struct shepherd *s = arg;

	io_take(s, &s->stream, segment);
	invite_if_busy(s);
	pace_output(s);
	shepherd_check_done(s);
}

static void on_relief(int fd UNUSED, short what UNUSED, void *arg)
{
	struct shepherd *s = arg;

	if (s->owes_resend && !is_congested(s)) {
		s->owes_resend = false;
		stream_receive(&s->stream, &(struct segment){ .resend = true });
		viewers_send_again(s);
	}
	pace_output(s);
}

void io_init(struct shepherd *s)
{
	const struct launch *l = s->launch;

	s->relief = evtimer_new(s->base, on_relief, s);

	s->stream = (struct stream){ l->run, l->node, s, transmit, deliver };
	s->shortcut = (struct shortcut){ &s->stream, s, receive };
	for (int fd = 0; l->how && fd < 3; fd++)
		s->routes[fd] = route_of(l->spec, l->how, fd, l->ntasks);
}

static void attend_to(struct task *task, int fd, int ours)
{
	bool input = fd == STDIN_FILENO;

	fcntl(ours, F_SETFL, O_NONBLOCK);
	task->pipes[fd] = event_new(task->shepherd->base, ours,
				    input ? EV_WRITE : EV_READ | EV_PERSIST,
				    input ? input_write : on_output, task);
	if (!input)
		event_add(task->pipes[fd], NULL);
}

/* These two return the task's end. */
static int open_pipe(struct task *task, int fd, struct err *err)
{
	bool input = fd == STDIN_FILENO;
	int pair[2];

	if (pipe2(pair, O_CLOEXEC) < 0)
		return err_set(err, "cannot make pipes for task %u: %m",
			       task->rank);
	attend_to(task, fd, pair[input]);
	return pair[!input];
}

static int open_stream(struct task *task, int fd, struct err *err)
{
	const struct shepherd *s = task->shepherd;
	int file;

	if (route_reaches_srun(&s->routes[fd], task->rank))
		return open_pipe(task, fd, err);
	if (s->routes[fd].kind != ROUTE_NODE_FILE) {
		file = open("/dev/null", O_RDWR | O_CLOEXEC);
		return file < 0 ? err_set(err, "cannot open /dev/null: %m")
				: file;
	}
	file = file_open(task, fd, err);
	if (file < 0 || fd == STDIN_FILENO || !s->launch->how->label)
		return file;
	task->outputs[fd - 1].file = file;
	return open_pipe(task, fd, err);
}

static int open_terminal(struct task *task, int ends[3], struct err *err)
{
	int ours = pty_open(task->shepherd, &ends[0], err);

	if (ours < 0)
		return -1;
	attend_to(task, STDOUT_FILENO, ours);
	attend_to(task, STDIN_FILENO, fcntl(ours, F_DUPFD_CLOEXEC, 0));
	ends[1] = dup(ends[0]);
	ends[2] = dup(ends[0]);
	return 0;
}

int io_open(struct task *task, int ends[3], struct err *err)
{
	if (has_terminal(task))
		return open_terminal(task, ends, err);
	for (int fd = 0; fd < 3; fd++) {
		ends[fd] = open_stream(task, fd, err);
		if (ends[fd] < 0)
			return -1;
	}
	return 0;
}

void io_begin(struct shepherd *s)
{
	stream_send(&s->stream, MSG_TASK_WANTS_INPUT, NULL);
}

void io_hang_up(struct shepherd *s)
{
	pid_t pid;

	if (!s->launch->how || !s->running || !has_terminal(s->tasks))
		return;
	pid = s->tasks->pid;
	/* The kernel ends the input before it sends SIGHUP, which would kill a
	 * shell that had begun to tidy up. So would a second one of ours. */
	if (pid)
		kill(pid, SIGSTOP);
	io_close(s->tasks, STDIN_FILENO);
	io_close(s->tasks, STDOUT_FILENO);
	if (pid)
		kill(pid, SIGCONT);
}

void io_receive(struct shepherd *s, const struct segment *segment)
{
	s->spent = true;
	if (segment->viewer) {
		viewers_receive(s, segment);
		return;
	}
	shortcut_notice(&s->shortcut, segment);
	receive(s, segment);
}

void io_task_ended(struct task *task, uint32_t status)
{
	struct shepherd *s = task->shepherd;
	struct task_exit exit = { task->rank, status };

	if (!s->launch->how)
		return;
	drain(task);
	task->status = status;
	viewers_tell(s, MSG_TASK_EXIT, &exit);
	stream_send(&s->stream, MSG_TASK_EXIT, &exit);
}

void io_finish(struct shepherd *s)
{
	for (struct task *task = s->tasks; task < s->tasks + s->ntasks;
	     task++) {
		drain(task);
		for (int fd = 0; fd < 3; fd++) {
			if (fd != STDIN_FILENO && task->outputs[fd - 1].file)
				write_labelled(task, fd, NULL);
			io_close(task, fd);
		}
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
		stream_send(&s->stream, MSG_TASK_NOTICE,
			    &(struct task_data){ s->launch->share->ranks.v[0],
						 STDERR_FILENO,
						 { line, strlen(line) } });
	else if (s->script_errors >= 0)
		write_all(s->script_errors, line, strlen(line));
	free(line);
}
