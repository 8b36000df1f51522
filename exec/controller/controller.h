/* exec/controller/controller.h - the host of the cluster's state machine: its
 * connections, its store and its helpers. One thread owns all of this.
 */
#pragma once

#include "core/cluster/outbox.h"
#include "core/os/worker.h"
#include "exec/controller/meter.h"
#include "exec/hooks.h"
#include "net/valve.h"
#include "store/mirror.h"

/* A command, an agent, or a command that an agent relays. */
struct peer {
	struct caller who;
	struct controller *ctl;
	struct conn *conn; /* a relayed command uses its relay's */
	struct peer *relay;
	uint32_t channel;
	struct idmap relayed; /* of an agent, by channel */
	struct certificate certificate; /* of a session */
	struct link stranger; /* until it is established */
	bool dismissed;
	bool barred; /* nothing more is heard from it */
	uint32_t unanswered;
	peer_id probed; /* the agent whose answer it waits for */
	peer_id reads_from; /* the same, for a piece of output */
	struct link reading; /* while it does */
	bool has_pass; /* by which it is another user than the kernel says */
	struct visit *visit; /* to another cluster: see links.c */
	bool identified; /* until then, its frames wait in `early` */
	struct buf early;
	uint32_t held; /* messages for it that wait for a commit */
};

struct controller {
	char *home;
	char hostname[256];
	struct event_base *base;
	struct store *store;
	struct cluster *cluster;
	struct keypair cluster_key;
	struct keyring keys;
	bool stopping, failed;
	bool disk_full;
	int64_t disk_seen_ms, resting_until;

	struct map peers; /* by id */
	struct map sessions; /* members' peers, by name */
	struct vec links; /* to other clusters */
	struct idmap quotas;
	struct valves valves;
	struct peer *speaker; /* whose request is being served */
	struct list strangers;
	uint32_t nstrangers;
	struct turnstile *turnstile;
	peer_id last_peer;
	struct worker *lookups, *examiner;
	struct vec login_links;
	struct list readers; /* peers that wait for a piece of output */
	struct idmap users; /* the name service's recent answers */

	struct event *turn, *alarm, *linger;
	bool has_lingered;
	struct outbox outbox;

	struct site *next_site; /* is put in force after this round: */
	uint64_t next_site_round;

	struct hooks hooks;
	struct mirror *mirror; /* the store's, with a twin */
	uint64_t epoch;
	struct event *beat;
	bool deposed, resigning;

	struct policy_runner *policy;
	struct mailer *mailer;
	struct list runners; /* of providers */
	int64_t term; /* see exec/admin/provider_turn.h */
	struct meter meter;
};

/* main.c: replaces the cluster by the one that the store holds. */
int controller_load(struct controller *ctl, struct err *err);

struct twin {
	uint32_t rank; /* 1 or 2 among the SlurmctldHost; zero without a twin */
	char *folder, *name, *other;
};

/* setup.c: callers queue at the doors while the state loads. */
enum door { FOR_COMMANDS, FOR_LOCAL_AGENTS, FOR_OTHER_HOSTS, NDOORS };
int controller_set_up(struct controller *ctl, int doors[NDOORS],
		      struct twin *twin, struct err *err);

/* twin.c */
void twin_configure(struct twin *twin, const struct site *site,
		    bool admits_hosts);
/* Gives both controllers the cluster's key; `own` is this one's file of it. */
int twin_share_key(const struct twin *twin, const char *own, struct err *err);
/* Runs the loop until this controller leads; false if it is stopped first. */
bool twin_stand_by(struct controller *ctl, const struct twin *twin,
		   const int doors[NDOORS]);
void twin_start_beating(struct controller *ctl);
void twin_step_down(struct controller *ctl, const struct err *why);

/* peers.c */
void peer_accept_command(void *ctl, int fd);
void peer_accept_agent(void *ctl, int fd);
struct peer *peer_find(const struct controller *ctl, peer_id id);
void peer_send(struct peer *peer, enum msg_type type, const struct buf *body);
/* Tells it why, and closes it once the current event is over. */
void peer_dismiss(struct peer *peer, const struct err *why);
/* The same for a session, which first gets what is held for it. */
void peer_bar(struct peer *peer, const struct err *why);
void peer_identified(struct peer *peer);
void peers_close_all(struct controller *ctl);

/* streams.c */
void streams_init(struct controller *ctl);
/* Whether there is no room for this segment or ticket; it is asked for again.
 */
bool streams_drop(struct peer *to, enum msg_type type, const struct buf *body);
void streams_count(struct peer *to, size_t bytes); /* that have been sent */

/* users.c: fills in the user's name and groups, then calls peer_identified().
 */
void peer_identify(struct peer *peer);
void users_free(struct controller *ctl);

/* admission.c */
typedef int request_fn(struct controller *ctl, struct call *call,
		       struct err *err);
request_fn on_takeover; /* twin.c */
request_fn on_registration; /* fanout.c */
request_fn on_enrol, on_remove_members, on_probe, on_probed;
/* Whether the session's key is still that of a member or a token. */
int admission_check(const struct peer *peer, struct err *err);

/* passes.c */
request_fn on_make_pass, on_show_pass;
void passes_free(struct controller *ctl);

/* output.c */
request_fn on_read_output, on_output_read;
void output_peer_gone(struct peer *peer);

/* reserve.c */
int reserve_check(struct controller *ctl, struct err *err); /* room for jobs */
void reserve_release(struct controller *ctl);

/* requests.c */
void request_handle(struct peer *peer, const struct frame *f);

/* reconfigure.c */
int on_reconfigure(struct controller *ctl, struct call *call, struct err *err);
int on_set_log_level(struct controller *ctl, struct call *call,
		     struct err *err);
void on_hangup(int signal, short what, void *ctl);

/* commit.c */
void commit_init(struct controller *ctl);
void commit_free(struct controller *ctl);
/* Call before giving the cluster an event: sets its clock, and sees to it that
 * what follows is scheduled, committed and sent. */
struct cluster *begin_event(struct controller *ctl);
void hold_message(void *ctl, peer_id to, enum msg_type type,
		  const struct buf *body);
/* For a message that tells of nothing uncommitted: it goes at once, unless a
 * twin may have taken over. */
void send_durable(struct peer *peer, enum msg_type type,
		  const struct buf *body);

/* mailer.c */
void mailer_send(struct controller *ctl, const struct buf *mail);
void mailer_stop(struct controller *ctl);

/* policy.c */
bool policy_is_on(const struct controller *ctl);
/* Takes the call's body, and makes the call once the policy has had its say. */
void policy_consult(struct controller *ctl, struct call *call);
void policy_stop(struct controller *ctl);

/* huge_pages.c: to be called as the heap may have grown. */
void huge_pages_advise(void);
