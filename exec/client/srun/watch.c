#include "exec/client/srun/watch.h"

#include <unistd.h>

#include "exec/command.h"
#include "net/socket.h"

enum { RETRY_MICROSECONDS = 100000 };

void watch_tell_all(struct watch *w, enum msg_type type, const void *body)
{
	EACH (struct remote, r, &w->remotes)
		if (r->running)
			stream_send(&r->stream, type, body);
}

void watch_signal(struct watch *w, int signal, bool children)
{
	watch_tell_all(w, MSG_TASK_SIGNAL,
		       &(struct run_control){ .what = CONTROL_SIGNAL,
					      .signal = signal,
					      .children = children });
}

static void pause_all(struct watch *w, bool paused)
{
	w->paused = paused;
	EACH (const struct part, part, &w->parts)
		if (part->conn)
			conn_pause(part->conn, paused);
	EACH (const struct remote, r, &w->remotes)
		if (r->shortcut.conn)
			conn_pause(r->shortcut.conn, paused);
}

/* While the reader is behind we take nothing in, so acknowledge nothing, and
 * the shepherds stop reading from the tasks. */
void watch_pace(void *watch)
{
	struct watch *w = watch;
	size_t backlog = w->aborting ? 0 : output_backlog(w);

	if (w->paused != (backlog >= STREAM_WINDOW))
		pause_all(w, !w->paused);
	if (!w->parts_left && !backlog)
		event_base_loopbreak(w->base);
}

void watch_give_up(struct watch *w)
{
	terminal_restore();
	command_exit(status_exit_code(w->status) ?: 1);
}

static void take_invitation(struct remote *r, void *body)
{
	const struct invitation *invitation = body;
	char host[256] = "";
	struct err err;
	int fd;

	gethostname(host, sizeof host - 1);
	/* A segment that took the shortcut would overtake those in the tree. */
	if (r->part->watch->spread || !invitation->address ||
	    invitation->secret.len != SHORTCUT_SECRET_BYTES ||
	    (invitation->host && !str_eq(invitation->host, host)) ||
	    sodium_init() < 0)
		return;
	fd = tcp_dial(invitation->address, 0, &err);
	if (fd >= 0)
		shortcut_open(&r->shortcut, r->part->watch->base, fd,
			      &invitation->secret, true);
}

static void deliver(void *arg, enum msg_type type, void *body)
{
	static const struct {
		enum msg_type type;
		void (*run)(struct remote *r, void *body);
	} handlers[] = {
		{ MSG_TASK_OUTPUT, output_take },
		{ MSG_TASK_NOTICE, output_notice },
		{ MSG_TASK_WANTS_INPUT, input_wanted },
		{ MSG_TASK_EXIT, exits_take },
		{ MSG_EXCHANGE, exchange_take },
		{ MSG_TASK_INVITATION, take_invitation },
	};

	for (size_t i = 0; i < LEN(handlers); i++)
		if (handlers[i].type == type)
			handlers[i].run(arg, body);
}

static void transmit(void *arg, const struct segment *segment)
{
	struct remote *r = arg;

	if (!shortcut_transmit(&r->shortcut, segment) && r->part->conn)
		conn_send(r->part->conn, MSG_STREAM, 0, segment);
}

static void receive(void *arg, const struct segment *segment)
{
	stream_receive(&((struct remote *)arg)->stream, segment);
}

static void disconnect(struct part *part)
{
	conn_free(part->conn);
	part->conn = NULL;
}

static void part_ended(struct part *part, const struct step *last)
{
	disconnect(part);
	for (uint32_t i = 0; i < part->step->shares.n; i++)
		shortcut_close(&part->remotes[i].shortcut);
	part->watch->parts_left--;
	exits_part_ended(part, last);
	watch_pace(part->watch);
}

static void take_segment(struct part *part, const struct segment *segment)
{
	if (segment->node >= part->step->shares.n)
		return;
	if (segment->closed && part->watch->viewer) {
		watch_say(
			part->watch,
			"error: the output was read too slowly to keep up with the step");
		watch_give_up(part->watch);
	}
	shortcut_notice(&part->remotes[segment->node].shortcut, segment);
	receive(&part->remotes[segment->node], segment);
}

static void on_frame(void *arg, const struct frame *f)
{
	struct err err;
	void *body = message_decode(f->type, f->data, f->len, &err);

	if (body && f->type == MSG_STREAM)
		take_segment(arg, body);
	else if (body && f->type == MSG_STEP_ENDED)
		part_ended(arg, body);
	message_free(f->type, body);
}

/* The tasks outlive a restart of either daemon, and so does srun. */
static void on_closed(void *arg, const char *why UNUSED)
{
	struct part *part = arg;

	disconnect(part);
	if (part->watch->viewer) {
		watch_say(part->watch,
			  "error: the connection to the controller was lost");
		watch_give_up(part->watch);
	}
	event_active(part->retry, EV_TIMEOUT, 0);
}

static void take_connection(struct part *part)
{
	static const struct conn_handlers handlers = { on_frame, on_closed };

	part->conn = conn_new(part->watch->base, rpc_detach(&part->rpc),
			      &handlers, part);
	conn_pause(part->conn, part->watch->paused);
}

static void reconnect(int fd UNUSED, short what UNUSED, void *arg)
{
	struct part *part = arg;
	struct err err;
	struct step *step = rpc_call(&part->rpc, MSG_ATTACH,
				     &part->remotes->stream.run, &err);

	if (step) {
		take_connection(part);
	} else if (err.code != E_COMMUNICATIONS_CONNECTION_ERROR) {
		part_ended(part, NULL);
	} else if (part->rpc.stopped || part->watch->aborting) {
		watch_say(part->watch, "error: %s", err.msg);
		watch_give_up(part->watch);
	} else {
		event_add(part->retry,
			  &(struct timeval){ .tv_usec = RETRY_MICROSECONDS });
	}
	wire_free(step_schema, step);
}

void watch_add(struct watch *w, const struct rpc *rpc, const struct step *step)
{
	struct part *part = NEW(struct part);
	struct run_id run = { step->job_id, step->restarts, step->id };

	*part = (struct part){ *rpc, step, w,
			       .remotes = xcalloc(step->shares.n,
						  sizeof *part->remotes) };
	part->rpc.hasty = true;
	for (uint32_t i = 0; i < step->shares.n; i++) {
		const struct share *share = step->shares.v[i];
		struct remote *r = &part->remotes[i];

		*r = (struct remote){ part,
				      share,
				      { run, i, r, transmit, deliver },
				      share->ntasks };
		r->shortcut = (struct shortcut){ &r->stream, r, receive };
		vec_add(&w->remotes, r);
	}
	vec_add(&w->parts, part);
	w->ntasks = step->how->all_tasks ?: step->ntasks;
	w->running += step->ntasks;
	w->parts_left++;
}

int watch_run(struct watch *w)
{
	struct event_config *config = event_config_new();

	/* Standard input may be a file, which epoll refuses. */
	event_config_require_features(config, EV_FEATURE_FDS);
	w->base = event_base_new_with_config(config);
	output_start(w);
	exits_start(w);
	input_start(w);
	signals_start(w);
	if (w->terminal)
		terminal_make_raw();
	EACH (struct part, part, &w->parts) {
		part->retry = evtimer_new(w->base, reconnect, part);
		take_connection(part);
	}
	event_base_dispatch(w->base);
	terminal_restore();
	if (w->mpi_exit_code)
		return w->mpi_exit_code;
	return status_exit_code(w->status) ?: w->aborting || w->output_lost;
}
