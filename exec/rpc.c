#include "exec/rpc.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "core/model/pass.h"
#include "core/os/file.h"
#include "exec/home.h"
#include "net/socket.h"

/* A request that cannot have changed anything is given up sooner. */
enum {
	HARMLESS_SECONDS = 10,
	HASTY_SECONDS = 5,
	SILENT_SECONDS = 30,
	PAUSE_LEAST_MS = 5,
	PAUSE_MOST_MS = 250
};

enum progress { ANSWERED, NO_CLUSTER, NOT_SENT, NO_ANSWER };

static void put_request(const struct rpc *rpc, struct buf *out,
			enum msg_type type, const void *request)
{
	struct forwarding wrapped = { (char *)rpc->cluster, type };

	if (!rpc->cluster) {
		frame_put_message(out, type, 0, request);
		return;
	}
	if (request)
		wire_put(&wrapped.body, message_of(type)->body, request);
	frame_put_message(out, MSG_FORWARD, 0, &wrapped);
	buf_free(&wrapped.body);
}

int rpc_detach(struct rpc *rpc)
{
	int fd = rpc->fd;

	rpc->fd = 0;
	buf_free(&rpc->ahead);
	return fd;
}

void rpc_close(struct rpc *rpc)
{
	if (rpc->fd)
		close(rpc_detach(rpc));
	buf_free(&rpc->in);
	strs_free(&rpc->notes);
}

void rpc_send_ahead(struct rpc *rpc, enum msg_type type, const void *request)
{
	if (!rpc->fd || rpc->ahead.len)
		return;
	put_request(rpc, &rpc->ahead, type, request);
	frame_write(rpc->fd, &rpc->ahead);
}

static bool was_sent_ahead(struct rpc *rpc, const struct buf *framed)
{
	bool same = rpc->ahead.len == framed->len &&
		    memcmp(rpc->ahead.p, framed->p, framed->len) == 0;

	if (rpc->ahead.len && !same)
		close(rpc_detach(rpc));
	buf_free(&rpc->ahead);
	return same;
}

/* A job goes on while its cluster is down, so what it waits for is worth
 * waiting for. */
static bool is_inside_job(const char *home)
{
	const char *node = getenv("SLURMD_NODENAME");
	char *folder = xasprintf("%s/" HOME_NODES "/%s", home, node ?: "");
	bool inside = node && access(folder, F_OK) == 0;

	free(folder);
	return inside;
}

static const char *pass;

void rpc_use_pass(const char *token)
{
	pass = token;
}

/* Closes the connection unless it is now that of the pass's user. */
static int show_pass(int fd, struct err *err)
{
	struct buf out = { 0 }, in = { 0 };
	struct frame f;
	bool taken;

	frame_put_message(&out, MSG_SHOW_PASS, 0,
			  &(struct pass){ (char *)pass });
	taken = frame_write(fd, &out) >= 0 && frame_read(fd, &in, &f) > 0 &&
		f.type == MSG_REPLY;
	buf_free(&out);
	buf_free(&in);
	if (taken)
		return 0;
	close(fd);
	return err_set(err, "it did not take the token");
}

static enum progress post(struct rpc *rpc, const struct buf *framed,
			  struct err *err)
{
	bool sent = was_sent_ahead(rpc, framed);

	if (!rpc->fd) {
		char *home = home_find(rpc->home, false),
		     *path = path_in(home, HOME_SOCKET);
		int fd = unix_connect(path, err);
		bool absent = fd < 0 && errno != ECONNREFUSED &&
			      errno != EAGAIN && errno != EINTR;

		if (fd < 0 && errno == ENOENT)
			err_set(err,
				"no cluster is running in %s; start one with `sluice up`",
				home);
		if (absent && rpc->patient && is_inside_job(home))
			absent = false;
		free(home);
		free(path);
		if (fd < 0)
			return absent ? NO_CLUSTER : NOT_SENT;
		if (pass && show_pass(fd, err) < 0)
			return NOT_SENT;
		rpc->fd = fd;
	}
	err_set(err, "the connection was closed");
	if (!sent)
		frame_write(rpc->fd, framed);
	return NO_ANSWER;
}

static void *take_answer(struct rpc *rpc, enum msg_type type,
			 const struct frame *f, struct err *err)
{
	struct refusal refusal = { 0 };

	if (f->type == MSG_REPLY)
		return wire_new(message_of(type)->reply, f->data, f->len, err);
	if (wire_get(refusal_schema, &refusal, f->data, f->len, err) == 0)
		err_code(err, refusal.code, "%s", refusal.message ?: "");
	strs_extend(&rpc->notes, refusal.notes.v);
	wire_clear(refusal_schema, &refusal);
	return NULL;
}

/* A controller that is frozen holds its connections and says nothing. */
static bool hears(const struct rpc *rpc)
{
	int seconds = rpc->hasty ? HASTY_SECONDS : SILENT_SECONDS;

	return rpc->patient || poll(&(struct pollfd){ rpc->fd, POLLIN, 0 }, 1,
				    seconds * 1000) != 0;
}

static enum progress attempt(struct rpc *rpc, const struct buf *framed,
			     struct frame *answer, struct err *err)
{
	enum progress progress = post(rpc, framed, err);

	if (progress != NO_ANSWER)
		return progress;
	while (hears(rpc) && frame_read(rpc->fd, &rpc->in, answer) > 0) {
		rpc->widened |= answer->type == MSG_SHOW_FEDERATION;
		if (answer->type == MSG_REPLY || answer->type == MSG_ERROR)
			return ANSWERED;
	}
	close(rpc_detach(rpc));
	return NO_ANSWER;
}

/* The attempts at one request. */
struct effort {
	int64_t start;
	bool harmless;
	bool unsure; /* it is not, and has been sent without an answer */
};

static bool has_time_left(const struct effort *e)
{
	return clock_ms() - e->start <=
	       (e->unsure ? RETRY_SECONDS : HARMLESS_SECONDS) * INT64_C(1000);
}

static void *call_daemon(struct rpc *rpc, enum msg_type type,
			 const void *request, struct effort *e, struct err *err)
{
	struct buf framed = { 0 };
	enum progress progress;

	strs_free(&rpc->notes);
	put_request(rpc, &framed, type, request);
	if (framed.len > MESSAGE_MAX) {
		buf_free(&framed);
		err_set(err, "the request is larger than the limit of %d bytes",
			MESSAGE_MAX);
		return NULL;
	}
	for (int pause = PAUSE_LEAST_MS;
	     (progress = attempt(rpc, &framed, &rpc->answer, err)) != ANSWERED;
	     pause = MIN(2 * pause, PAUSE_MOST_MS)) {
		e->unsure |= progress == NO_ANSWER && !e->harmless;
		if (progress == NO_CLUSTER || rpc->hasty ||
		    (!rpc->patient && !has_time_left(e)))
			break;
		poll(NULL, 0, pause);
	}
	buf_free(&framed);
	rpc->stopped = progress == NO_CLUSTER;
	if (progress == ANSWERED)
		return take_answer(rpc, type, &rpc->answer, err);
	err_wrap(err, "%s", err_text(E_COMMUNICATIONS_CONNECTION_ERROR));
	err->code = E_COMMUNICATIONS_CONNECTION_ERROR;
	return NULL;
}

bool rpc_is_out_of_reach(const struct err *err)
{
	return err->code == E_CLUSTER_AWAY || err->code == E_CLUSTER_CUT_OFF;
}

/* A cluster that is away is named at once. Only a job that it may have taken is
 * worth waiting for, as the user could not tell whether to submit it again. */
static bool is_worth_repeating(const struct rpc *rpc, enum msg_type type,
			       const struct effort *e, const struct err *err)
{
	if (rpc->hasty || !rpc_is_out_of_reach(err))
		return false;
	if (rpc->patient)
		return true;
	return has_time_left(e) && (err->code == E_CLUSTER_CUT_OFF ||
				    (type == MSG_SUBMIT && e->unsure));
}

static bool is_harmless(enum msg_type type, const void *request)
{
	return message_of(type)->who & READER ||
	       (type == MSG_SUBMIT &&
		((const struct submission *)request)->test_only);
}

void *rpc_call(struct rpc *rpc, enum msg_type type, const void *request,
	       struct err *err)
{
	struct effort e = { clock_ms(), is_harmless(type, request) };
	void *reply;

	while (!(reply = call_daemon(rpc, type, request, &e, err)) &&
	       rpc->cluster) {
		e.unsure |= err->code == E_CLUSTER_CUT_OFF && !e.harmless;
		if (!is_worth_repeating(rpc, type, &e, err))
			break;
		poll(NULL, 0, PAUSE_MOST_MS);
	}
	if (!reply && rpc->cluster && e.unsure &&
	    (rpc_is_out_of_reach(err) ||
	     err->code == E_COMMUNICATIONS_CONNECTION_ERROR))
		err_wrap(err, "the request may have been carried out");
	return reply;
}
