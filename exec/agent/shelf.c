/* The agent's port. It serves one request, from compute nodes alone: for a
 * parcel by its name. One that is asked for early is sent when it comes.
 */
#include "exec/agent/tree.h"
#include "net/socket.h"

enum {
	/* Longer than a child takes to go through its sources. */
	KEEP_SECONDS = 15,
	KEEP_BYTES = 32 << 20,
	WISHES_MOST = 256, /* of one agent; its oldest then gives way */
	BACKLOG_MAX = 2 * MESSAGE_MAX,
};

struct shelf {
	struct event_base *base;
	const struct keyring *keys;
	struct listener *door;
	char *host, *address;
	uint32_t wanted_port;

	struct list stock; /* oldest first */
	struct map by_name;
	size_t bytes;

	struct list strangers, members; /* of takers */
	uint32_t nstrangers;
};

struct stock {
	struct link link;
	struct shelf *shelf;
	struct hash name;
	struct buf parcel; /* encoded */
	struct event *expiry;
};

struct taker {
	struct link link;
	struct shelf *shelf;
	struct conn *conn;
	char *name; /* NULL while it is a stranger */
	struct vec wishes; /* struct hash, oldest first */
};

static void stock_free(struct stock *stock)
{
	struct shelf *s = stock->shelf;

	list_remove(&s->stock, &stock->link);
	map_del(&s->by_name, VAR_KEY(stock->name));
	s->bytes -= stock->parcel.len;
	buf_free(&stock->parcel);
	event_free(stock->expiry);
	free(stock);
}

static void on_expiry(int fd UNUSED, short what UNUSED, void *stock)
{
	stock_free(stock);
}

static void taker_free(struct taker *taker)
{
	struct shelf *s = taker->shelf;

	list_remove(taker->name ? &s->members : &s->strangers, &taker->link);
	s->nstrangers -= !taker->name;
	EACH (struct hash, wish, &taker->wishes)
		free(wish);
	vec_free(&taker->wishes);
	conn_free(taker->conn);
	free(taker->name);
	free(taker);
}

/* One that does not read what it asked for is cut off. */
static void hand_over(struct taker *taker, const struct stock *stock)
{
	if (conn_backlog(taker->conn) > BACKLOG_MAX)
		conn_hang_up(taker->conn);
	else
		conn_send_frame(taker->conn,
				&(struct frame){ MSG_PARCEL, 0, stock->parcel.p,
						 stock->parcel.len });
}

static void drop_wish(struct taker *taker, struct hash *wish)
{
	vec_remove(&taker->wishes, wish);
	free(wish);
}

static void grant(struct taker *taker, const struct stock *stock)
{
	EACH (struct hash, wish, &taker->wishes) {
		if (parcel_names_match(wish, &stock->name)) {
			drop_wish(taker, wish);
			hand_over(taker, stock);
			return;
		}
	}
}

void shelf_put(struct shelf *s, const struct parcel *parcel)
{
	struct stock *stock;

	if (map_get(&s->by_name, VAR_KEY(parcel->name)))
		return;
	for (struct link *oldest;
	     s->bytes > KEEP_BYTES && (oldest = list_shift(&s->stock));)
		stock_free(OWNER(oldest, struct stock, link));
	stock = NEW(struct stock);
	*stock = (struct stock){ .shelf = s,
				 .name = parcel->name,
				 .expiry = evtimer_new(s->base, on_expiry,
						       stock) };
	wire_put(&stock->parcel, parcel_schema, parcel);
	event_add(stock->expiry, &(struct timeval){ .tv_sec = KEEP_SECONDS });
	list_append(&s->stock, &stock->link);
	map_put(&s->by_name, VAR_KEY(stock->name), stock);
	s->bytes += stock->parcel.len;
	for (struct link *link = s->members.first; link; link = link->next)
		grant(OWNER(link, struct taker, link), stock);
}

static void answer(struct taker *taker, const struct hash *name)
{
	const struct stock *stock =
		map_get(&taker->shelf->by_name, VAR_KEY(*name));
	struct hash *wish;

	if (stock) {
		hand_over(taker, stock);
		return;
	}
	if (taker->wishes.n == WISHES_MOST)
		drop_wish(taker, taker->wishes.v[0]);
	wish = NEW(struct hash);
	*wish = *name;
	vec_add(&taker->wishes, wish);
}

static void on_frame(void *taker, const struct frame *f)
{
	struct err err;
	struct parcel *wanted =
		f->type == MSG_FETCH
			? message_decode(MSG_FETCH, f->data, f->len, &err)
			: NULL;

	if (wanted)
		answer(taker, &wanted->name);
	wire_free(parcel_schema, wanted);
}

static void on_closed(void *taker, const char *why UNUSED)
{
	taker_free(taker);
}

/* Each node has one session here, so that none can take all descriptors. */
static void on_ready(void *arg, const struct certificate *peer)
{
	struct taker *taker = arg;
	struct shelf *s = taker->shelf;

	if (peer->role != ROLE_COMPUTE) {
		taker_free(taker);
		return;
	}
	for (struct link *link = s->members.first; link; link = link->next) {
		if (str_eq(OWNER(link, struct taker, link)->name, peer->name)) {
			taker_free(OWNER(link, struct taker, link));
			break;
		}
	}
	list_remove(&s->strangers, &taker->link);
	s->nstrangers--;
	taker->name = xstrdup(peer->name);
	list_append(&s->members, &taker->link);
	/* The dialler hangs up first, so that no request crosses our doing so.
	 */
	conn_expect(taker->conn, 2 * TREE_IDLE_SECONDS);
}

static void on_caller(void *arg, int fd)
{
	static const struct conn_handlers handlers = { on_frame, on_closed,
						       on_ready };
	struct shelf *s = arg;
	struct taker *taker = NEW(struct taker);

	*taker = (struct taker){
		.shelf = s, .conn = conn_new(s->base, fd, &handlers, taker)
	};
	conn_secure(taker->conn, s->keys, false);
	list_append(&s->strangers, &taker->link);
	/* A real agent is through its handshake long before it is the oldest.
	 */
	if (++s->nstrangers > quota_connections())
		taker_free(OWNER(s->strangers.first, struct taker, link));
}

static void stop_listening(struct shelf *s)
{
	listener_free(s->door);
	s->door = NULL;
	str_set(&s->host, NULL);
	str_set(&s->address, NULL);
}

const char *shelf_listen(struct shelf *s, const char *host, uint32_t port,
			 struct err *err)
{
	int fd;

	if (str_eq(s->host, host) && s->wanted_port == port)
		return s->address;
	stop_listening(s);
	s->wanted_port = port;
	fd = tcp_listen(host, &port, err);
	if (fd < 0) {
		port = 0;
		fd = tcp_listen(host, &port, err);
	}
	if (fd < 0)
		return NULL;
	s->door = listener_new(s->base, fd, on_caller, s);
	s->host = xstrdup(host);
	return s->address = address_join(host, port);
}

struct shelf *shelf_new(struct event_base *base, const struct keyring *keys)
{
	struct shelf *s = NEW(struct shelf);

	*s = (struct shelf){ base, keys };
	return s;
}

void shelf_free(struct shelf *s)
{
	struct link *link;

	if (!s)
		return;
	stop_listening(s);
	while ((link = list_shift(&s->stock)))
		stock_free(OWNER(link, struct stock, link));
	while ((link = list_shift(&s->strangers) ?: list_shift(&s->members)))
		taker_free(OWNER(link, struct taker, link));
	map_free(&s->by_name, NULL);
	free(s);
}
