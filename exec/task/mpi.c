/* Making one MPI world of a step's tasks, by PMI-1, PMI-2 and PMIx.
 *
 * Each task has a socket to the shepherd, which is its PMI_FD. If PMIx is on
 * offer, the task first waits there for the variables that lead to the server.
 */
#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "core/cluster/pmi.h"
#include "core/model/vars.h"
#include "core/os/log.h"
#include "core/os/process.h"
#include "exec/task/features.h"
#include "exec/task/pmix.h"

struct line {
	int ours, theirs;
	struct event *readable;
	bool released; /* from its wait for the PMIx server */
};

static struct {
	struct shepherd *shepherd;
	bool offers_pmi, offers_pmix, needs_pmix;
	struct line *lines; /* by task */
	struct mpi_world world;
	struct pmi pmi;
	struct conn *server;
	struct buf held;
} the;

static void send_piece(void *shepherd, const struct mpi_word *piece)
{
	stream_send(&((struct shepherd *)shepherd)->stream, MSG_EXCHANGE,
		    piece);
}

static void tell_srun(void *shepherd, const struct mpi_word *e)
{
	exchange_split(e, send_piece, shepherd);
}

static void give_up(uint32_t rank, const char *why)
{
	tell_srun(the.shepherd,
		  &(struct mpi_word){ EX_ABORT, rank,
				      .data = { (char *)why, strlen(why) } });
}

/* A task has one request out at a time, so its socket always has room. */
static void reply(void *arg UNUSED, const struct pmi_client *to,
		  const struct buf *text)
{
	send(the.lines[to - the.pmi.clients].ours, text->p, text->len,
	     MSG_DONTWAIT | MSG_NOSIGNAL);
}

static void on_request(int fd, short what UNUSED, void *arg)
{
	static char piece[16 << 10];
	struct line *line = arg;
	struct pmi_client *client = &the.pmi.clients[line - the.lines];
	ssize_t n = recv(fd, piece, sizeof piece, MSG_DONTWAIT);
	struct err err;

	if (n > 0 && pmi_feed(&the.pmi, client, piece, n, &err) < 0) {
		err_wrap(&err, "PMI");
		give_up(client->rank, err.msg);
		n = 0;
	}
	if (n == 0 || (n < 0 && errno != EAGAIN && errno != EINTR))
		event_del(line->readable);
}

static void release(struct line *line, const struct buf *env)
{
	struct buf framed = { 0 };

	if (line->released)
		return;
	line->released = true;
	frame_put_message(&framed, MSG_EXCHANGE, 0,
			  &(struct mpi_word){ EX_ENVIRONMENT, .data = *env });
	send(line->ours, framed.p, framed.len, MSG_DONTWAIT | MSG_NOSIGNAL);
	buf_free(&framed);
}

/* Unless PMIx was asked for by name, tasks go on without it. Open MPI then
 * refuses to start, and says why. */
static void server_failed(const char *why)
{
	const struct shepherd *s = the.shepherd;
	char *text = xasprintf("no PMIx on %s: %s", s->node->node, why);

	conn_free(the.server);
	the.server = NULL;
	log_debug("job %u: %s", s->launch->run.job, text);
	if (the.needs_pmix && s->running && !s->stopping)
		give_up(s->tasks->rank, text);
	else
		for (uint32_t i = 0; i < s->ntasks; i++)
			release(&the.lines[i], &(struct buf){ 0 });
	free(text);
}

static void on_server_gone(void *arg UNUSED, const char *why UNUSED)
{
	/* Once it has served, it is killed along with the tasks. */
	the.needs_pmix &= !the.lines->released;
	server_failed("its server died");
}

static void on_server_frame(void *arg, const struct frame *f)
{
	struct shepherd *s = arg;
	struct err err;
	struct mpi_word *e =
		message_decode(MSG_EXCHANGE, f->data, f->len, &err);

	if (e && e->kind != EX_ENVIRONMENT)
		send_piece(s, e);
	else if (e && e->code)
		server_failed(buf_str(&e->data));
	else
		for (uint32_t i = 0; e && i < s->ntasks; i++)
			if (s->tasks[i].rank == e->rank)
				release(&the.lines[i], &e->data);
	wire_free(mpi_word_schema, e);
}

/* A job that was submitted from an MPI task must not try to join that world. */
static void forget_other_worlds(struct strs *env)
{
	static const char *const prefixes[] = {
		"PMI_FD=",	"PMI_RANK=",	   "PMI_SIZE=",
		"PMI_JOBID=",	"PMIX_NAMESPACE=", "PMIX_RANK=",
		"PMIX_SERVER_", "PMIX_HOSTNAME=",  "PMIX_SYSTEM_TMPDIR="
	};

	for (uint32_t i = env->n; i--;) {
		for (size_t p = 0;
		     i < env->n && env->v[i][0] == 'P' && p < LEN(prefixes);
		     p++) {
			char *name = str_after(env->v[i], prefixes[p])
					     ? xstrndup(env->v[i],
							strcspn(env->v[i], "="))
					     : NULL;

			if (name)
				env_unset(env, name);
			free(name);
		}
	}
}

static int begin(struct shepherd *s, struct err *err)
{
	static const struct conn_handlers handlers = { on_server_frame,
						       on_server_gone };
	const struct launch *l = s->launch;
	enum mpi mpi = l->tuning.mpi ?: s->node->conf.mpi_default;
	bool any = mpi == MPI_ANY && (l->ntasks > 1 || l->tuning.links_mpi);
	int fd;

	forget_other_worlds(&s->env);
	if (!l->how || l->how->copy)
		return 0;
	the.shepherd = s;
	the.needs_pmix = mpi == MPI_PMIX;
	the.offers_pmi = any || mpi == MPI_PMI2;
	the.offers_pmix = any || the.needs_pmix;
	if (!the.offers_pmi && !the.offers_pmix)
		return 0;
	the.lines = xcalloc(s->ntasks, sizeof *the.lines);
	the.pmi = (struct pmi){ s,
				reply,
				tell_srun,
				&the.world,
				xcalloc(s->ntasks, sizeof *the.pmi.clients),
				s->ntasks };
	tell_srun(s, &(struct mpi_word){ EX_WORLD });
	if (!the.offers_pmix)
		return 0;
	if ((fd = pmix_start(s, err)) < 0)
		return -1;
	the.server = conn_new(s->base, fd, &handlers, s);
	return 0;
}

static int before_task(struct task *task, struct err *err)
{
	size_t i = task - task->shepherd->tasks;
	int ends[2];

	if (!the.lines)
		return 0;
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return err_set(err, "cannot make a PMI socket for task %u: %m",
			       task->rank);
	the.lines[i] = (struct line){ ends[0], ends[1],
				      event_new(task->shepherd->base, ends[0],
						EV_READ | EV_PERSIST,
						on_request, &the.lines[i]) };
	the.pmi.clients[i].rank = task->rank;
	return 0;
}

static int await_server(int fd, struct strs *env, struct err *err)
{
	struct strs vars = { 0 };
	struct buf in = { 0 };
	struct mpi_word *e;
	struct frame f;

	if (frame_read(fd, &in, &f) <= 0 ||
	    !(e = message_decode(MSG_EXCHANGE, f.data, f.len, err)))
		return err_set(err, "no word came from the PMIx server");
	env_unpack(&vars, &e->data);
	EACH (const char, var, &vars)
		env_put(env, var);
	strs_free(&vars);
	wire_free(mpi_word_schema, e);
	buf_free(&in);
	return 0;
}

static int exec_task(struct task *task, struct err *err)
{
	struct shepherd *s = task->shepherd;
	const struct launch *l = s->launch;
	int fd = the.lines ? the.lines[task - s->tasks].theirs : -1;

	if (the.offers_pmix && await_server(fd, &s->env, err) < 0)
		return -1;
	if (!the.offers_pmi)
		return 0;
	dup2(fd, CHILD_FD);
	fcntl(CHILD_FD, F_SETFD, 0);
	task->keeps_child_fd = true;
	env_set(&s->env, "PMI_FD", "%d", CHILD_FD);
	env_set(&s->env, "PMI_RANK", "%u", task->rank);
	env_set(&s->env, "PMI_SIZE", "%u", l->ntasks);
	env_set(&s->env, "PMI_JOBID", "%u.%u", l->run.job, l->run.step);
	return 0;
}

static void started(struct shepherd *s)
{
	for (uint32_t i = 0; the.lines && i < s->ntasks; i++)
		close(the.lines[i].theirs);
}

/* Its last words may be an abort, which should come before its exit. */
static void task_ended(struct task *task, uint32_t status UNUSED)
{
	struct line *line =
		the.lines ? &the.lines[task - task->shepherd->tasks] : NULL;

	if (line && event_pending(line->readable, EV_READ, NULL))
		on_request(line->ours, 0, line);
}

static void take_world(const struct shepherd *s, const struct buf *data)
{
	struct err err;

	if (the.world.name ||
	    wire_get(mpi_world_schema, &the.world, data->p, data->len, &err) <
		    0 ||
	    !the.world.name)
		return;
	for (uint32_t i = 0; the.offers_pmi && i < s->ntasks; i++)
		if (the.lines[i].readable)
			event_add(the.lines[i].readable, NULL);
}

static void receive(struct shepherd *s, enum msg_type type, void *body)
{
	struct mpi_word *e = body;
	bool for_pmi;

	if (type != MSG_EXCHANGE || !the.lines)
		return;
	for_pmi = e->kind == EX_FENCE && str_eq(e->name, PMI_FENCE);
	if (the.server && !for_pmi)
		conn_send(the.server, MSG_EXCHANGE, 0, e);
	if (the.held.len > EXCHANGE_MAX || !(for_pmi || e->kind == EX_WORLD) ||
	    !exchange_join(e, &the.held))
		return;
	if (!for_pmi)
		take_world(s, &e->data);
	else if (the.pmi.fenced == s->ntasks)
		pmi_fence_done(&the.pmi, &e->data);
}

static void end(struct shepherd *s)
{
	pmix_clean_up(s);
}

const struct feature mpi_feature = { .begin = begin,
				     .before_task = before_task,
				     .exec_task = exec_task,
				     .started = started,
				     .task_ended = task_ended,
				     .receive = receive,
				     .end = end };
