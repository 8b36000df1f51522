/* Fetching a ticket's parcel. Its sources are asked in turn, and then the
 * controller. A source that is passed over may still answer first.
 */
#include "core/os/log.h"
#include "exec/agent/tree.h"
#include "net/socket.h"

enum {
	/* A source may be silent for one tick, and the last for two. One that
	 * is sending may take longer, but not for ever. */
	TICK_SECONDS = 1,
	TICKS_MOST = 20,
};

/* Our session with a source. */
struct feeder {
	struct fetcher *fetcher;
	struct source *source;
	struct conn *conn;
	bool ready;
	bool suspect; /* it has kept us waiting, and sent no parcel since */
};

struct fetch {
	struct link link;
	struct fetcher *fetcher;
	struct ticket *ticket;
	uint32_t asked; /* of its sources; one more once the controller is */
	struct event *timer;
	uint32_t ticks; /* these two are of the last that was asked */
	uint64_t received;
};

#define EACH_FETCH(x, fetcher) \
	for (struct link *x##_at = (fetcher)->fetches.first; x##_at; \
	     x##_at = x##_at->next) \
		for (struct fetch *x = OWNER(x##_at, struct fetch, link); x; \
		     x = NULL)

static void fetch_free(struct fetch *fetch)
{
	list_remove(&fetch->fetcher->fetches, &fetch->link);
	wire_free(ticket_schema, fetch->ticket);
	event_free(fetch->timer);
	free(fetch);
}

static void feeder_free(struct feeder *feeder)
{
	vec_remove(&feeder->fetcher->feeders, feeder);
	wire_free(source_schema, feeder->source);
	conn_free(feeder->conn);
	free(feeder);
}

static bool has_key(const struct source *source, const void *public_key)
{
	return source->public_key.len == PUBLIC_KEY_BYTES &&
	       memcmp(source->public_key.p, public_key, PUBLIC_KEY_BYTES) == 0;
}

static bool feeds(const struct feeder *feeder, const struct source *source)
{
	return str_eq(feeder->source->address, source->address) &&
	       has_key(source, feeder->source->public_key.p);
}

static struct feeder *feeder_find(const struct fetcher *f,
				  const struct source *source)
{
	EACH (struct feeder, feeder, &f->feeders)
		if (feeds(feeder, source))
			return feeder;
	return NULL;
}

/* The source that the fetch waits for; NULL once that is the controller. */
static const struct source *current(const struct fetch *fetch)
{
	const struct vec *sources = &fetch->ticket->sources;

	return fetch->asked && fetch->asked <= sources->n
		       ? sources->v[fetch->asked - 1]
		       : NULL;
}

static const char *subject(const struct ticket *ticket)
{
	return ticket->type == MSG_LAUNCH ? "a launch" : "a piece of a file";
}

static int unpack(struct fetcher *f, const struct ticket *ticket,
		  const struct parcel *parcel, const char *from)
{
	struct err err;

	if (inbox_unpack(f->inbox, ticket, parcel, &err) < 0) {
		log_warning("job %u: refused %s from %s: %s", ticket->run.job,
			    subject(ticket), from, err.msg);
		return -1;
	}
	log_debug("job %u: got %s from %s", ticket->run.job, subject(ticket),
		  from);
	if (ticket->passes_on)
		shelf_put(f->shelf, parcel);
	return 0;
}

static void request(struct feeder *feeder, const struct fetch *fetch)
{
	conn_send(feeder->conn, MSG_FETCH, 0,
		  &(struct parcel){ fetch->ticket->name });
	conn_expect(feeder->conn, TREE_IDLE_SECONDS);
}

static void on_closed(void *arg, const char *why UNUSED)
{
	struct feeder *feeder = arg;

	EACH_FETCH(fetch, feeder->fetcher)
	if (current(fetch) && feeds(feeder, current(fetch)))
		event_active(fetch->timer, EV_TIMEOUT, 0);
	feeder_free(feeder);
}

static struct fetch *fetch_find(const struct fetcher *f,
				const struct hash *name)
{
	EACH_FETCH(fetch, f)
	if (parcel_names_match(&fetch->ticket->name, name))
		return fetch;
	return NULL;
}

static void on_frame(void *arg, const struct frame *frame)
{
	struct feeder *feeder = arg;
	struct err err;
	struct parcel *parcel =
		frame->type == MSG_PARCEL
			? message_decode(MSG_PARCEL, frame->data, frame->len,
					 &err)
			: NULL;
	struct fetch *fetch =
		parcel ? fetch_find(feeder->fetcher, &parcel->name) : NULL;

	feeder->suspect = false;
	if (fetch && unpack(feeder->fetcher, fetch->ticket, parcel,
			    feeder->source->node) < 0)
		on_closed(feeder, NULL);
	else if (fetch)
		fetch_free(fetch);
	wire_free(parcel_schema, parcel);
}

/* A parcel's name is told only to the key that the controller gave. */
static void on_ready(void *arg, const struct certificate *peer)
{
	struct feeder *feeder = arg;

	if (!has_key(feeder->source, peer->public_key)) {
		on_closed(feeder, NULL);
		return;
	}
	feeder->ready = true;
	conn_expect(feeder->conn, TREE_IDLE_SECONDS);
	EACH_FETCH(fetch, feeder->fetcher)
	for (uint32_t i = 0; i < MIN(fetch->asked, fetch->ticket->sources.n);
	     i++)
		if (feeds(feeder, fetch->ticket->sources.v[i]))
			request(feeder, fetch);
}

static struct feeder *feeder_dial(struct fetcher *f,
				  const struct source *source)
{
	static const struct conn_handlers handlers = { on_frame, on_closed,
						       on_ready };
	struct feeder *feeder;
	struct err err;
	int fd = source->node && source->address &&
				 source->public_key.len == PUBLIC_KEY_BYTES
			 ? tcp_dial(source->address, 0, &err)
			 : -1;

	if (fd < 0)
		return NULL;
	feeder = NEW(struct feeder);
	*feeder = (struct feeder){ f, wire_dup(source_schema, source),
				   conn_new(f->base, fd, &handlers, feeder) };
	conn_secure(feeder->conn, f->keys, true);
	vec_add(&f->feeders, feeder);
	return feeder;
}

static void wait_seconds(struct fetch *fetch, int seconds)
{
	event_add(fetch->timer, &(struct timeval){ .tv_sec = seconds });
}

/* A stream repairs itself, but what follows a launch has to wait for it. */
static void ask_controller(struct fetch *fetch)
{
	struct fetcher *f = fetch->fetcher;
	const struct ticket *ticket = fetch->ticket;

	if (inbox_awaits(f->inbox, ticket))
		f->tell_controller(f->arg, MSG_MISSED,
				   &(struct ticket){ ticket->run, ticket->node,
						     ticket->type });
	wait_seconds(fetch, ticket->type == MSG_LAUNCH ? RETRY_SECONDS : 0);
}

static void ask_next(struct fetch *fetch)
{
	const struct source *source;

	for (fetch->asked++; (source = current(fetch)); fetch->asked++) {
		struct feeder *feeder =
			feeder_find(fetch->fetcher, source)
				?: feeder_dial(fetch->fetcher, source);
		bool last = fetch->asked == fetch->ticket->sources.n;

		if (feeder && feeder->ready)
			request(feeder, fetch);
		if (feeder && (last || !feeder->suspect)) {
			fetch->ticks = 0;
			fetch->received = conn_received(feeder->conn);
			wait_seconds(fetch,
				     last ? 2 * TICK_SECONDS : TICK_SECONDS);
			return;
		}
	}
	ask_controller(fetch);
}

static void on_tick(int fd UNUSED, short what UNUSED, void *arg)
{
	struct fetch *fetch = arg;
	const struct source *source = current(fetch);
	struct feeder *feeder =
		source ? feeder_find(fetch->fetcher, source) : NULL;

	if (!source) {
		inbox_skip(fetch->fetcher->inbox, fetch->ticket);
		fetch_free(fetch);
	} else if (feeder && conn_received(feeder->conn) > fetch->received &&
		   ++fetch->ticks < TICKS_MOST) {
		fetch->received = conn_received(feeder->conn);
		wait_seconds(fetch, TICK_SECONDS);
	} else {
		log_at(fetch->ticket->type == MSG_LAUNCH ? LOG_INFO : LOG_DEBUG,
		       "job %u: going around %s for %s", fetch->ticket->run.job,
		       source->node ?: "a node", subject(fetch->ticket));
		if (feeder)
			feeder->suspect = true;
		ask_next(fetch);
	}
}

void fetcher_take(struct fetcher *f, const struct ticket *ticket)
{
	struct fetch *fetch;

	inbox_expect(f->inbox, ticket);
	if (ticket->parcel &&
	    unpack(f, ticket, ticket->parcel, "the controller") == 0)
		return;
	fetch = NEW(struct fetch);
	*fetch =
		(struct fetch){ .fetcher = f,
				.ticket = wire_dup(ticket_schema, ticket),
				.timer = evtimer_new(f->base, on_tick, fetch) };
	list_append(&f->fetches, &fetch->link);
	ask_next(fetch);
}

void fetcher_clear(struct fetcher *f)
{
	for (struct link *link; (link = list_shift(&f->fetches));)
		fetch_free(OWNER(link, struct fetch, link));
	for (uint32_t i = f->feeders.n; i--;)
		feeder_free(f->feeders.v[i]);
	vec_free(&f->feeders);
	inbox_clear(f->inbox);
}
