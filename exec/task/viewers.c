/* sattach: further readers of the tasks' output, each with a stream of its own.
 *
 * A viewer never slows the tasks or holds up their end. One that falls too far
 * behind is told so, and dropped.
 */
#include <unistd.h>

#include "exec/task/io.h"

/* What a viewer is shown of each stream's past, and how far it may lag. */
enum { RECENT_BYTES = 8 << 10, LAG_BYTES = 4 * STREAM_WINDOW };

struct viewer {
	struct shepherd *shepherd;
	uint64_t id;
	struct stream stream;
};

static struct viewer *find(const struct shepherd *s, uint64_t id)
{
	EACH (struct viewer, viewer, &s->viewers)
		if (viewer->id == id)
			return viewer;
	return NULL;
}

static void transmit(void *arg, const struct segment *segment)
{
	const struct viewer *viewer = arg;
	struct segment addressed = *segment;

	addressed.viewer = viewer->id;
	if (viewer->shepherd->agent)
		conn_send(viewer->shepherd->agent, MSG_STREAM, 0, &addressed);
}

static void deliver(void *arg, enum msg_type type, void *body)
{
	const struct viewer *viewer = arg;

	/* The end of a viewer's input is not the end of the tasks'. */
	if (type == MSG_TASK_INPUT && ((struct task_data *)body)->data.len)
		input_add(viewer->shepherd, viewer->id, body);
}

static void drop(struct viewer *viewer)
{
	vec_remove(&viewer->shepherd->viewers, viewer);
	stream_free(&viewer->stream);
	free(viewer);
}

static void replay(struct viewer *viewer, const struct task *task)
{
	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
		struct buf recent = task->outputs[fd - 1].recent;
		char *cut = recent.len == RECENT_BYTES
				    ? memchr(recent.p, '\n', recent.len)
				    : NULL;

		if (cut)
			recent = (struct buf){ cut + 1, recent.p + recent.len -
								cut - 1 };
		if (recent.len)
			stream_send(
				&viewer->stream, MSG_TASK_OUTPUT,
				&(struct task_data){ task->rank, fd, recent });
	}
	if (!task->pid)
		stream_send(&viewer->stream, MSG_TASK_EXIT,
			    &(struct task_exit){ task->rank, task->status });
}

static void admit(struct shepherd *s, uint64_t id)
{
	struct viewer *viewer = NEW(struct viewer);

	*viewer = (struct viewer){ s,
				   id,
				   { s->launch->run, s->launch->node, viewer,
				     transmit, deliver } };
	vec_add(&s->viewers, viewer);
	for (const struct task *task = s->tasks; task < s->tasks + s->ntasks;
	     task++)
		replay(viewer, task);
	stream_send(&viewer->stream, MSG_TASK_WANTS_INPUT, NULL);
}

void viewers_receive(struct shepherd *s, const struct segment *segment)
{
	struct viewer *viewer = find(s, segment->viewer);

	if (viewer && segment->closed)
		drop(viewer);
	else if (viewer)
		io_take(s, &viewer->stream, segment);
	else if (segment->resend)
		admit(s, segment->viewer);
}

void viewers_send_again(struct shepherd *s)
{
	EACH (struct viewer, viewer, &s->viewers)
		stream_receive(&viewer->stream,
			       &(struct segment){ .resend = true });
}

void viewers_tell(struct shepherd *s, enum msg_type type, const void *body)
{
	for (uint32_t i = s->viewers.n; i--;) {
		struct viewer *viewer = s->viewers.v[i];

		if (stream_backlog(&viewer->stream) < LAG_BYTES) {
			stream_send(&viewer->stream, type, body);
			continue;
		}
		transmit(viewer,
			 &(struct segment){ s->launch->run, s->launch->node,
					    .closed = true });
		drop(viewer);
	}
}

void viewers_show(struct task *task, const struct task_data *output)
{
	struct buf *recent = &task->outputs[output->fd - 1].recent;
	size_t n = MIN(output->data.len, RECENT_BYTES);

	if (recent->len + n > RECENT_BYTES)
		buf_drop(recent, recent->len + n - RECENT_BYTES);
	buf_add(recent, output->data.p + output->data.len - n, n);
	viewers_tell(task->shepherd, MSG_TASK_OUTPUT, output);
}

void viewer_ask_input(struct shepherd *s, uint64_t id)
{
	struct viewer *viewer = find(s, id);

	if (viewer)
		stream_send(&viewer->stream, MSG_TASK_WANTS_INPUT, NULL);
}
