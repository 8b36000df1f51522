/* test/scale/scale.h - the parts of `make bench`. They exit on any failure. */
#pragma once

#include <stdatomic.h>
#include <sys/types.h>

#include "exec/command.h"
#include "exec/rpc.h"
#include "net/keys.h"

/* test/scale/run makes these users. */
enum { FIRST_UID = 20000, USERS = 100 };
enum { NODE_CPUS = 64, NODE_MEGABYTES = 256000 };

/* A pretend node ends any other script at once. */
#define ENDLESS_SCRIPT "#!/bin/sh\nsleep infinity\n"

/* load.c */
double milliseconds(void); /* monotonic */
/* Appends the frame of request number `i`. */
typedef void request_fn(void *arg, uint32_t i, struct buf *framed);
typedef void reply_fn(void *arg, uint32_t i, const struct frame *reply);
struct load {
	uint32_t count;
	request_fn *request;
	reply_fn *reply; /* may be NULL */
	void *arg;
	bool as_root; /* else the users take turns */
};
/* Sends the requests over a connection for each user, and awaits the replies.
 */
void load_send(const char *home, const struct load *load);
/* Appends a submission with these options of sbatch. */
void load_put_job(struct buf *framed, const char *options, const char *script);

/* fleet.c: hosts that hold real sessions, in a process of their own */
struct tally {
	atomic_uint connected, started, stopped, forgotten;
	atomic_uint round_trips, longest_us; /* of a watcher's heartbeats */
};
struct fleet {
	const char *home;
	uint32_t size;
	/* A watcher is a login host that sends one heartbeat after another. The
	 * controller answers those without waiting for the disk. */
	bool watcher;

	struct keyring *keys;
	struct tally *tally; /* shared with the process */
	pid_t pid;
};
void fleet_enrol(struct fleet *fleet); /* as n1, n2 and so on */
void fleet_start(struct fleet *fleet);
void fleet_stop(struct fleet *fleet);
