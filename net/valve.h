/* net/valve.h - what one user's streams may queue on connections that others
 * need too, so that no launch or heartbeat waits behind more than that.
 *
 * A flow that finds no room is stopped: the daemon drops its segments, or reads
 * no more of them. It is told when to start the flow again.
 */
#pragma once

#include "core/base/map.h"
#include "net/conn.h"

enum {
	VALVE_BYTES = 8 << 20, /* on one connection; QUOTA_BYTES on all */
	VALVE_TICK_MICROSECONDS = 10000,
};

/* One direction of a stream, or all that one command sends. */
struct flow {
	struct flow_name {
		uint64_t peer; /* as the daemon numbers them */
		uint64_t viewer;
		struct run_id run;
		uint32_t node;
	} name;
	uint64_t sender;
	bool closed; /* a dropped segment said so */
};

struct valves {
	struct event_base *base;
	void *arg;
	void (*restart)(void *arg, const struct flow *flow);

	struct map lanes; /* by connection and user */
	struct map users;
	struct event *tick;
	int64_t quiet_until_ms; /* the log */
};

/* Counts bytes that have just been queued on the connection. */
void valve_count(struct valves *v, struct conn *c, uint32_t uid, size_t bytes);
size_t valve_queued(struct valves *v, struct conn *c,
		    uint32_t uid); /* at most */
/* Whether there is room, and none of the user's flows is stopped here. */
bool valve_is_clear(struct valves *v, struct conn *c, uint32_t uid);
/* Whether the flow is stopped, as it now is if there is no room. */
bool valve_stops(struct valves *v, struct conn *c, uint32_t uid,
		 const struct flow *flow);
void valve_stop(struct valves *v, struct conn *c, uint32_t uid,
		const struct flow *flow);
/* Call before freeing the connection. Its flows are not restarted. */
void valves_forget(struct valves *v, const struct conn *c);
void valves_free(struct valves *v);

static inline bool is_stream(enum msg_type type)
{
	return type == MSG_STREAM || type == MSG_STREAM_TICKET;
}

/* The flow of such a message. */
struct flow flow_of(enum msg_type type, const void *body);
/* For both ends of a stream, to make up for the segments that were dropped. */
struct segment flow_reminder(const struct flow *flow, bool for_sender);
