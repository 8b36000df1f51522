/* The tasks' standard input. Whoever sends it sends one piece each time that we
 * ask, and we ask when every task has taken the last.
 */
#include <errno.h>
#include <unistd.h>

#include "exec/task/io.h"

/* More than can be waiting, unless a sender breaks that rule. */
enum { PIECES_MAX = 64 };

struct piece {
	uint64_t viewer;
	struct task_data *input;
};

/* Returns how many tasks have yet to take it. */
static uint32_t offer(struct shepherd *s, const struct task_data *input)
{
	uint32_t takers = 0;

	for (struct task *task = s->tasks; task < s->tasks + s->ntasks;
	     task++) {
		if (!input->data.len)
			io_close(task, STDIN_FILENO);
		if (!task->pipes[STDIN_FILENO] ||
		    (input->for_one && input->rank != task->rank))
			continue;
		task->input_taken = 0;
		event_add(task->pipes[STDIN_FILENO], NULL);
		takers++;
	}
	return takers;
}

static void drop_first(struct shepherd *s)
{
	struct piece *piece = s->input.v[0];

	if (piece->viewer)
		viewer_ask_input(s, piece->viewer);
	else if (piece->input->data.len && s->running)
		stream_send(&s->stream, MSG_TASK_WANTS_INPUT, NULL);
	vec_remove(&s->input, piece);
	wire_free(task_data_schema, piece->input);
	free(piece);
}

static void offer_next(struct shepherd *s)
{
	while (s->input.n &&
	       !(s->input_waits =
			 offer(s, ((struct piece *)s->input.v[0])->input)))
		drop_first(s);
}

void input_write(int ours, short what UNUSED, void *arg)
{
	struct task *task = arg;
	struct shepherd *s = task->shepherd;
	const struct buf *data = &((struct piece *)s->input.v[0])->input->data;
	ssize_t n = write(ours, data->p + task->input_taken,
			  data->len - task->input_taken);

	if (n < 0 && errno != EAGAIN && errno != EINTR)
		io_close(task, STDIN_FILENO);
	task->input_taken += MAX(n, 0);
	if (task->pipes[STDIN_FILENO] && task->input_taken < data->len) {
		event_add(task->pipes[STDIN_FILENO], NULL);
	} else if (--s->input_waits == 0) {
		drop_first(s);
		offer_next(s);
	}
}

void input_add(struct shepherd *s, uint64_t viewer, struct task_data *data)
{
	struct piece *piece;

	if (s->input.n == PIECES_MAX)
		return;
	piece = NEW(struct piece);
	*piece = (struct piece){ viewer, NEW(struct task_data) };
	*piece->input = *data;
	data->data = (struct buf){ 0 };
	vec_add(&s->input, piece);
	if (s->input.n == 1)
		offer_next(s);
}
