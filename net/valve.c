#include "net/valve.h"

#include "core/base/list.h"
#include "core/model/parcel.h"
#include "core/os/file.h"
#include "core/os/log.h"

enum {
	/* A connection with no more than this queued is not worth counting. */
	TRIFLE_BYTES = 16 << 10,
	/* A flow restarts once its sender has fallen silent, or it would be
	 * asked many times over for one burst; but after so many ticks anyway.
	 */
	PATIENCE_TICKS = 50,
	/* In one tick and lane, since each may send a whole window again. */
	RESTARTS_MOST = 16,
	LOG_EVERY_MS = 60000,
};

struct lane_key {
	const struct conn *conn;
	uint64_t uid;
};

struct user {
	size_t bytes;
	uint32_t nlanes;
};

/* One user's part of one connection. */
struct lane {
	struct lane_key key;
	struct user *user;
	size_t bytes;
	uint64_t end; /* of the last of them, as conn_written() counts */
	struct list stopped; /* oldest first */
	struct map by_name;
};

struct stopped {
	struct link link;
	struct flow flow;
	uint32_t ticks;
	bool heard; /* since the last tick */
};

static void set_bytes(struct lane *lane, size_t bytes)
{
	lane->user->bytes += bytes - lane->bytes;
	lane->bytes = bytes;
}

static void refresh(struct lane *lane)
{
	uint64_t written = MIN(conn_written(lane->key.conn), lane->end);

	set_bytes(lane, MIN(lane->bytes, lane->end - written));
}

static bool has_room(const struct lane *lane)
{
	return lane->bytes < VALVE_BYTES && lane->user->bytes < QUOTA_BYTES;
}

static void lane_free(struct valves *v, struct lane *lane)
{
	set_bytes(lane, 0);
	if (!--lane->user->nlanes)
		free(map_del(&v->users, VAR_KEY(lane->key.uid)));
	map_del(&v->lanes, VAR_KEY(lane->key));
	map_free(&lane->by_name, free);
	free(lane);
}

static void restart_some(struct valves *v, struct lane *lane)
{
	struct link *next = lane->stopped.first;

	for (uint32_t n = 0; next && n < RESTARTS_MOST;) {
		struct stopped *s = OWNER(next, struct stopped, link);

		next = next->next;
		if (s->heard && ++s->ticks < PATIENCE_TICKS) {
			s->heard = false;
			continue;
		}
		list_remove(&lane->stopped, &s->link);
		map_del(&lane->by_name, VAR_KEY(s->flow.name));
		v->restart(v->arg, &s->flow);
		free(s);
		n++;
	}
}

static void tick_soon(struct valves *v)
{
	if (map_count(&v->lanes) && !evtimer_pending(v->tick, NULL))
		event_add(v->tick,
			  &(struct timeval){ .tv_usec =
						     VALVE_TICK_MICROSECONDS });
}

static void on_tick(int fd UNUSED, short what UNUSED, void *arg)
{
	struct valves *v = arg;
	struct vec lanes = { 0 };

	map_values(&v->lanes, &lanes);
	EACH (struct lane, lane, &lanes)
		refresh(lane);
	EACH (struct lane, lane, &lanes) {
		if (has_room(lane))
			restart_some(v, lane);
		if (!lane->bytes && !lane->stopped.first)
			lane_free(v, lane);
	}
	vec_free(&lanes);
	tick_soon(v);
}

static struct lane *lane_find(const struct valves *v, const struct conn *c,
			      uint32_t uid)
{
	struct lane_key key = { c, uid };
	struct lane *lane = map_get(&v->lanes, VAR_KEY(key));

	if (lane)
		refresh(lane);
	return lane;
}

static struct lane *lane_of(struct valves *v, const struct conn *c,
			    uint32_t uid)
{
	struct lane *lane = lane_find(v, c, uid);

	if (lane)
		return lane;
	lane = NEW(struct lane);
	lane->key = (struct lane_key){ c, uid };
	lane->user = map_get(&v->users, VAR_KEY(lane->key.uid));
	if (!lane->user) {
		lane->user = NEW(struct user);
		map_put(&v->users, VAR_KEY(lane->key.uid), lane->user);
	}
	lane->user->nlanes++;
	map_put(&v->lanes, VAR_KEY(lane->key), lane);
	v->tick = v->tick ?: evtimer_new(v->base, on_tick, v);
	tick_soon(v);
	return lane;
}

void valve_count(struct valves *v, struct conn *c, uint32_t uid, size_t bytes)
{
	struct lane *lane;

	if (conn_backlog(c) <= TRIFLE_BYTES)
		return;
	lane = lane_of(v, c, uid);
	set_bytes(lane, lane->bytes + bytes);
	lane->end = conn_written(c) + conn_backlog(c);
}

size_t valve_queued(struct valves *v, struct conn *c, uint32_t uid)
{
	const struct lane *lane = lane_find(v, c, uid);

	return lane ? lane->bytes : 0;
}

bool valve_is_clear(struct valves *v, struct conn *c, uint32_t uid)
{
	const struct lane *lane = lane_find(v, c, uid);
	const struct user *user;
	uint64_t key = uid;

	if (lane)
		return has_room(lane) && !lane->stopped.first;
	user = map_get(&v->users, VAR_KEY(key));
	return !user || user->bytes < QUOTA_BYTES;
}

void valve_stop(struct valves *v, struct conn *c, uint32_t uid,
		const struct flow *flow)
{
	struct lane *lane = lane_of(v, c, uid);
	struct stopped *s = map_get(&lane->by_name, VAR_KEY(flow->name));

	if (s) {
		s->heard = true;
	} else {
		s = NEW(struct stopped);
		s->flow = *flow;
		map_put(&lane->by_name, VAR_KEY(flow->name), s);
		list_append(&lane->stopped, &s->link);
	}
	s->flow.sender = flow->sender;
	s->flow.closed |= flow->closed;
	if (clock_ms() >= v->quiet_until_ms) {
		log_info(
			"uid %u sends faster than it can be passed on, and is held back",
			uid);
		v->quiet_until_ms = clock_ms() + LOG_EVERY_MS;
	}
}

bool valve_stops(struct valves *v, struct conn *c, uint32_t uid,
		 const struct flow *flow)
{
	const struct lane *lane;

	if (valve_is_clear(v, c, uid))
		return false;
	lane = lane_of(v, c, uid);
	if (has_room(lane) && !map_get(&lane->by_name, VAR_KEY(flow->name)))
		return false;
	valve_stop(v, c, uid, flow);
	return true;
}

void valves_forget(struct valves *v, const struct conn *c)
{
	struct vec lanes = { 0 };

	if (map_count(&v->lanes))
		map_values(&v->lanes, &lanes);
	EACH (struct lane, lane, &lanes)
		if (lane->key.conn == c)
			lane_free(v, lane);
	vec_free(&lanes);
}

void valves_free(struct valves *v)
{
	assert(!map_count(&v->lanes));
	map_free(&v->lanes, NULL);
	map_free(&v->users, NULL);
	if (v->tick)
		event_free(v->tick);
	v->tick = NULL;
}

struct flow flow_of(enum msg_type type, const void *body)
{
	const struct segment *s = body;
	const struct ticket *t = body;

	if (type == MSG_STREAM_TICKET)
		return (struct flow){ { .run = t->run, .node = t->node } };
	return (struct flow){ { 0, s->viewer, s->run, s->node },
			      .closed = s->closed };
}

struct segment flow_reminder(const struct flow *flow, bool for_sender)
{
	const struct flow_name *name = &flow->name;

	/* To ask again in the name of a closed viewer would admit it anew. */
	return (struct segment){ name->run, name->node,
				 .resend = !(name->viewer && flow->closed),
				 .viewer = name->viewer,
				 .closed = flow->closed && !for_sender };
}
