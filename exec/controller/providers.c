/* Running the autoscaler's errands, each in a process of its own with a
 * deadline. */
#include "exec/controller/providers.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/cluster/scaler.h"
#include "core/model/errand.h"
#include "core/os/file.h"
#include "core/os/process.h"
#include "exec/home.h"
#include "net/socket.h"
#include "net/token.h"

enum { RESULT_MAX = 64 << 20 };

struct runner {
	struct link link;
	struct controller *ctl;
	uint64_t id; /* zero once its cluster has been replaced */
	pid_t pid;
	struct bufferevent *channel;
	struct event *deadline;
	struct err failure; /* what to say if no result comes */
};

char *providers_make_token(void *ctl, struct buf *key)
{
	return token_make(((struct controller *)ctl)->cluster_key.public_key,
			  key);
}

static void runner_free(struct runner *r)
{
	list_remove(&r->ctl->runners, &r->link);
	if (r->channel)
		bufferevent_free(r->channel);
	event_free(r->deadline);
	free(r);
}

/* Takes over the result; NULL if there is none. */
static void conclude(struct runner *r, struct provider_result *result)
{
	const struct provider_result failure = { .fault = FAULT_OTHER,
						 .message = r->failure.msg };

	if (r->id)
		scaler_errand_ended(begin_event(r->ctl), r->id,
				    result ?: &failure);
	wire_free(provider_result_schema, result);
	runner_free(r);
}

static void on_deadline(int fd UNUSED, short what UNUSED, void *arg)
{
	struct runner *r = arg;

	if (r->pid > 0) {
		kill(-r->pid, SIGKILL);
		waitpid(r->pid, NULL, 0);
	}
	conclude(r, NULL);
}

static void on_written(struct bufferevent *channel, void *arg UNUSED)
{
	shutdown(bufferevent_getfd(channel), SHUT_WR);
}

/* The channel closes when the process ends. */
static void on_closed(struct bufferevent *channel, short what UNUSED, void *arg)
{
	struct evbuffer *input = bufferevent_get_input(channel);
	size_t len = evbuffer_get_length(input);
	struct runner *r = arg;
	int status = 0;

	waitpid(r->pid, &status, 0);
	if (status)
		err_set(&r->failure,
			"the provider's process ended with status %d",
			status_exit_code(status));
	conclude(r, status ? NULL
			   : wire_new(provider_result_schema,
				      len ? (char *)evbuffer_pullup(input, -1)
					  : "",
				      len, &r->failure));
}

/* Where the set's machines reach this controller; NULL if they cannot. */
static char *join_address(const struct controller *ctl,
			  const struct cloud_set *set, struct err *err)
{
	char *address, *host;
	uint32_t port = DEFAULT_PORT;

	if (set->join_address)
		return xstrdup(set->join_address);
	address = home_read_line(ctl->home, str_eq(set->provider, "local")
						    ? HOME_ADDRESS
						    : HOME_LISTEN);
	if (!address) {
		err_set(err,
			"no other hosts are admitted; run `sluice up --listen ADDRESS`, or give set %s a JoinAddress",
			set->name);
		return NULL;
	}
	host = address_split(address, &port, err);
	if (host && list_has("0.0.0.0,::", host)) {
		free(address);
		address = address_join(ctl->hostname, port);
	}
	free(host);
	return address;
}

static int complete(const struct controller *ctl, struct provider_order *order,
		    struct err *err)
{
	char *address;

	str_set(&order->home, ctl->home);
	if (order->verb != PROVIDER_CREATE)
		return 0;
	address = join_address(ctl, order->set, err);
	if (!address)
		return -1;
	EACH (struct vm, vm, &order->machines)
		str_set(&vm->address, address);
	free(address);
	return 0;
}

static int start(struct runner *r, const struct errand *errand, struct err *err)
{
	struct strs argv = { 0 };
	struct buf bytes = { 0 };
	char *self;
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return err_set(err, "cannot make a socket: %m");
	self = process_self();
	strs_split(&argv, "sluice provider-run --socket", " ");
	strs_give(&argv, xasprintf("%jd", (intmax_t)r->ctl->term));
	strs_give(&argv, xasprintf("%u", errand->seconds));
	/* With our environment, where the vendors' programs find their
	 * credentials. */
	r->pid = process_spawn(self, argv.v, environ, ends[1], err);
	strs_free(&argv);
	free(self);
	close(ends[1]);
	if (r->pid < 0) {
		close(ends[0]);
		return -1;
	}
	evutil_make_socket_nonblocking(ends[0]);
	r->channel = bufferevent_socket_new(r->ctl->base, ends[0],
					    BEV_OPT_CLOSE_ON_FREE);
	bufferevent_setcb(r->channel, NULL, on_written, on_closed, r);
	bufferevent_setwatermark(r->channel, EV_READ, 0, RESULT_MAX);
	wire_put(&bytes, provider_order_schema, &errand->order);
	bufferevent_write(r->channel, bytes.p, bytes.len);
	bufferevent_enable(r->channel, EV_READ | EV_WRITE);
	sodium_memzero(bytes.p, bytes.len);
	buf_free(&bytes);
	return 0;
}

void providers_run(struct controller *ctl, const struct buf *body)
{
	struct runner *r = NEW(struct runner);
	struct errand *errand =
		wire_new(errand_schema, body->p, body->len, &r->failure);
	bool started;

	assert(errand);
	r->ctl = ctl;
	r->id = errand->id;
	r->deadline = evtimer_new(ctl->base, on_deadline, r);
	list_append(&ctl->runners, &r->link);
	started = complete(ctl, &errand->order, &r->failure) == 0 &&
		  start(r, errand, &r->failure) == 0;
	if (started)
		err_set(&r->failure,
			"the provider did not answer within %u seconds",
			errand->seconds);
	event_add(r->deadline,
		  &(struct timeval){ .tv_sec = started ? errand->seconds : 0 });
	wire_free(errand_schema, errand);
}

void providers_begin_term(struct controller *ctl)
{
	ctl->term = MAX(clock_ms(), ctl->term + 1);
	for (struct link *link = ctl->runners.first; link; link = link->next)
		OWNER(link, struct runner, link)->id = 0;
}

void providers_stop(struct controller *ctl)
{
	for (struct link *link; (link = list_shift(&ctl->runners));)
		runner_free(OWNER(link, struct runner, link));
}
