/* core/cluster/cluster.h - the controller's state machine.
 *
 * It has no clock, socket or disk. Its host sets `now`, gives it events, and
 * carries out what it returns:
 *
 *	cluster_call() or cluster_peer_gone(), any number of times
 *	cluster_settle()	deadlines, dependencies and scheduling
 *	cluster_take_batch()	the changed records
 *
 * Invariant: the host holds back every message until all changes made by the
 * event that sent it are durable, and keeps their order. Only MSG_STREAM and
 * MSG_STREAM_TICKET may go at once.
 */
#pragma once

#include "core/model/batch.h"
#include "core/model/proto.h"
#include "core/model/rollup.h"
#include "core/sched/sched.h"

/* Where MSG_MAIL goes. */
#define PEER_MAILER (UINT64_MAX - 1)

struct cluster_host {
	void *arg;
	void (*send)(void *arg, peer_id to, enum msg_type type,
		     const struct buf *body);
	/* These two read what has been committed. */
	int (*read_blob)(void *arg, const struct hash *hash, struct buf *out,
			 struct err *err);
	/* Adds the last run of each job with this id or array id. */
	void (*recall)(void *arg, uint32_t id, struct vec *jobs);
	void (*log)(void *arg, const char *line);
	uint32_t owner; /* the user whom the controller runs as */
	const char *hostname;
	uint64_t epoch;
	const uint8_t *secret_key; /* the controller's, to sign parcels */
	/* The text of a new token for joining; the key gets its public half. */
	char *(*make_token)(void *arg, struct buf *key);
};

/* Where MSG_RUN_HOOK goes for the hooks of the controller's own host. */
#define PEER_HOOKS (UINT64_MAX - 2)
/* Where MSG_PROVIDE goes. */
#define PEER_PROVIDERS (UINT64_MAX - 9)

#define COUNTERS(F) \
	F(1, U32, last_id) \
	F(2, U64, last_serial)
RECORD(counters, COUNTERS)

/* The resources of all nodes, and of those that are down, since some time. */
#define PROVISION(F) \
	F(1, I64, since) \
	F(2, EMBED(sums), all) \
	F(3, EMBED(sums), down) \
	F(4, EMBED(sums), off)

struct provision {
	MEMBERS(PROVISION)
	struct bitmap present_nodes, down_nodes, off_nodes;
	bool counted; /* the bitmaps agree with the sums */
};
DECLARE(provision)

struct cluster {
	int64_t now;
	struct cluster_host host;
	struct site *site;
	struct sched sched;
	struct books *books;
	struct provision capacity;
	struct timer audit, new_period; /* of the books */
	struct heap timers;
	struct counters counters;
	struct job_counts counts;
	bool serves_all; /* some daemon is root, so anyone's jobs can run */

	struct idmap jobs, arrays;
	struct idmap owners; /* by uid: see owners.c */
	uint32_t npending, nrunning, ndone; /* records */
	struct index requests; /* jobs, by their submission's request id */
	struct index
		namesakes; /* the youngest job not done, by user and name */
	struct map shared_specs; /* of folded jobs */
	struct idmap dependents; /* job or array id -> u32s of jobs to review */
	struct u32s to_review;

	struct idmap waiters; /* job id -> vec of calls to answer later */
	struct vec node_waiters;
	struct map
		attention; /* peer -> u32s of the jobs it owns or waits for */
	struct list orphans, polls;
	struct event_ring *events; /* NULL while nobody follows them */
	struct trend *trend;
	struct map node_peers;
	struct map tree_agents; /* by peer: see fanout.c */
	uint64_t last_parcel;
	struct timer health;
	struct map amendments; /* see amendments.c */
	struct map members, tokens; /* by name, and by public key */
	struct directory directory;
	bool site_grew;
	struct power *power;
	struct scaler *scaler;

	struct map blobs;
	struct list blob_cache;
	size_t blob_cache_bytes;

	struct list dirty_jobs, dirty_steps;
	struct batch *batch; /* the rest of what has changed */
	struct map rewritten; /* past jobs, by serial: see verdict.c */
	uint64_t rewritten_in; /* the batch with the last of them */
	bool counters_dirty;
	uint64_t committed; /* the number of the last durable batch */
	struct buf scratch;
};

/* Who vouches for a caller. */
enum via {
	VIA_KERNEL,
	VIA_LOGIN_NODE,
	VIA_COMPUTE_NODE,
	VIA_VISITOR, /* a trusted cluster, for one of its users */
	VIA_AGENT,
	VIA_LOGIN_AGENT,
	VIA_PEER,
	VIA_TOKEN
};

struct caller {
	peer_id peer;
	enum via via;
	char *node; /* the agent that relays the call or makes it */
	uint32_t uid, gid;
	char *user; /* NULL if the controller's host does not know the uid */
	struct strs groups;
	/* From another cluster: its name, and its word on the user. */
	const char *cluster;
	char *claimed;
	uint32_t vouched;
};

struct call {
	const struct caller *who;
	enum msg_type type;
	void *body; /* a handler may take it, and leave NULL */
	struct strs notes; /* for the user, to go with the answer */
	/* Set by cluster_authorise(): */
	uint32_t rights;
	struct job *job; /* if the message's row has JOB_OWNER */
};

/* Takes over the site. */
struct cluster *cluster_new(struct site *site, const struct cluster_host *host,
			    int64_t now);
void cluster_free(struct cluster *c);
/* Gives a new cluster its stored records, in any number of batches: entries,
 * the hashes of blobs, jobs by serial, and then steps. */
int cluster_restore(struct cluster *c, const struct batch *b, struct err *err);
void cluster_resume(struct cluster *c); /* after the last of them */
/* Jobs that were done before this time need not be restored. */
int64_t cluster_horizon(const struct cluster *c);

/* Refuses a site that cannot take the place of this one. Otherwise, once the
 * changes so far are committed, the host may restore a new cluster with it. */
int cluster_prepare_site(struct cluster *c, const struct site *next,
			 struct err *err);

/* The job that the user's submission with this request id made, or NULL. */
struct job *job_of_request(const struct cluster *c, uint32_t uid,
			   uint64_t request);
/* Checks the call against the table of permissions. */
int cluster_authorise(struct cluster *c, struct call *call, struct err *err);
/* What the user may not ask for, though the site's policy may. */
int bounds_check_rights(const struct call *call, const struct spec *spec,
			struct err *err);
/* Narrows an authorised MSG_HISTORY or MSG_TOTALS to what PrivateData lets its
 * caller see, and refuses one that makes no sense. */
int cluster_narrow_query(const struct cluster *c, struct call *call,
			 struct err *err);
/* Adds the usage that is still going on, and so is not in the store. */
void cluster_add_open_stints(struct cluster *c,
			     const struct totals_query *query,
			     struct rollup *rollup);
/* Authorises the call, carries it out and answers it. */
void cluster_call(struct cluster *c, struct call *call);
/* `for_good`: the command has ended, and has not merely been cut off. */
void cluster_peer_gone(struct cluster *c, peer_id peer, bool for_good);

void cluster_hook_ended(struct cluster *c, const struct run_result *result);

/* Does a bounded amount of what is due. Returns when it next has work: `now`
 * if it has more, and zero for never. */
int64_t cluster_settle(struct cluster *c);
bool cluster_is_dirty(const struct cluster *c);
struct batch *cluster_take_batch(struct cluster *c);
/* Does part of that work ahead, while the changed records are in the CPU's
 * cache. */
void cluster_write_rows(struct cluster *c);
void cluster_committed(struct cluster *c, uint64_t batch_number);

void cluster_welcome(struct cluster *c, peer_id agent); /* sends the settings */
void cluster_send(struct cluster *c, peer_id to, enum msg_type type,
		  const void *body);
/* Answers a request of that type with the record that its row names. */
void cluster_reply(struct cluster *c, peer_id to, enum msg_type request,
		   const void *body);
void cluster_refuse(struct cluster *c, const struct call *call,
		    const struct err *why);
