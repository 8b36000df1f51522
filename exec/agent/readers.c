/* The processes that read jobs' output for the controller: see exec/output.c.
 */
#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/model/watch.h"
#include "core/os/process.h"
#include "exec/agent/daemon.h"

enum { READERS_FOR_EACH = 32 };

struct reader {
	struct daemon *daemon;
	struct conn *conn;
	pid_t pid;
	uint32_t uid;
	peer_id asker;
};

static void answer(struct daemon *d, peer_id asker, struct output_piece *piece)
{
	piece->asker = asker;
	if (d->agent.connected)
		uplink_send(d, MSG_OUTPUT_READ, piece);
}

static void reader_answer(struct reader *r, struct output_piece *piece)
{
	if (r->asker)
		answer(r->daemon, r->asker, piece);
	r->asker = 0;
}

static void on_frame(void *arg, const struct frame *f)
{
	struct output_piece piece = { 0 };
	struct err err;

	if (wire_get(output_piece_schema, &piece, f->data, f->len, &err) == 0)
		reader_answer(arg, &piece);
	wire_clear(output_piece_schema, &piece);
}

/* It closes the socket only by exiting, so the wait is short. */
static void on_closed(void *arg, const char *why UNUSED)
{
	struct reader *r = arg;

	reader_answer(
		r, &(struct output_piece){
			   .failure = "the node could not read it in time" });
	kill(r->pid, SIGKILL);
	waitpid(r->pid, NULL, 0);
	vec_remove(&r->daemon->readers, r);
	conn_free(r->conn);
	free(r);
}

static int reader_start(struct daemon *d, const struct output_query *query,
			struct err *err)
{
	static const struct conn_handlers handlers = { on_frame, on_closed };
	struct reader *r;
	int ends[2];
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return err_set(err, "cannot make a socket: %m");
	pid = process_spawn("/proc/self/exe",
			    (char *[]){ "sluice", "output-reader", NULL },
			    environ, ends[1], err);
	close(ends[1]);
	if (pid < 0) {
		close(ends[0]);
		return -1;
	}
	fcntl(ends[0], F_SETFL, O_NONBLOCK);
	r = NEW(struct reader);
	*r = (struct reader){ d, conn_new(d->base, ends[0], &handlers, r), pid,
			      query->uid, query->asker };
	vec_add(&d->readers, r);
	conn_send(r->conn, MSG_READ_OUTPUT, 0, query);
	return 0;
}

void readers_ask(struct daemon *d, const struct output_query *query)
{
	struct err err;
	int own = 0;

	EACH (const struct reader, r, &d->readers)
		own += r->uid == query->uid;
	if (own >= READERS_FOR_EACH)
		err_set(&err,
			"a node reads at most %d outputs of one user at a time",
			READERS_FOR_EACH);
	if (own >= READERS_FOR_EACH || reader_start(d, query, &err) < 0)
		answer(d, query->asker,
		       &(struct output_piece){ .failure = err.msg });
}

void readers_disown(struct daemon *d)
{
	EACH (struct reader, r, &d->readers) {
		r->asker = 0;
		kill(r->pid, SIGKILL);
	}
}

void readers_free(struct daemon *d)
{
	EACH (struct reader, r, &d->readers) {
		conn_free(r->conn);
		free(r);
	}
	vec_free(&d->readers);
}
