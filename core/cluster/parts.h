/* core/cluster/parts.h - what the files of the controller's state machine
 * offer each other.
 */
#pragma once

#include "core/cluster/cluster.h"
#include "core/model/fold.h"

/* A handler that returns 0 has answered, or has arranged to; for -1 the
 * dispatcher sends the error. */
typedef int handler_fn(struct cluster *c, struct call *call, struct err *err);
typedef int restore_fn(struct cluster *c, const struct entry *entry,
		       struct err *err);

/* cluster.c */
PRINTF(2) void cluster_log(struct cluster *c, const char *format, ...);
/* A time of zero disarms it. */
void timer_set(struct cluster *c, struct timer *timer, int64_t at);
void job_changed(struct cluster *c, struct job *j);
void step_changed(struct cluster *c, struct step *step);
/* Writes the job's row now, as it is about to be replaced or freed. */
void job_flush(struct cluster *c, struct job *j);

/* dispatch.c */
bool coordinates(const struct call *call, const struct assoc *a);
bool may_manage(const struct call *call, const struct job *j);

/* blobs.c: scripts and environments, kept once by hash and counted */
struct hash blob_add(struct cluster *c, const struct buf *bytes);
/* Counts one more user; clears the hash if there is no such blob. */
void blob_keep(struct cluster *c, struct hash *hash);
void blob_drop(struct cluster *c, struct hash *hash); /* and clears it */
int blob_read(struct cluster *c, const struct hash *hash, struct buf *out,
	      struct err *err);
void blob_restore(struct cluster *c, const struct hash *hash);
void blobs_sweep(struct cluster *c);
void blobs_trim(struct cluster *c);
void blobs_free(struct cluster *c);

/* registry.c: the jobs in memory */
struct job *job_find(const struct cluster *c, uint32_t id);
int job_number(struct cluster *c, struct job *j, struct err *err);
uint64_t next_serial(struct cluster *c);
/* `before` is the array record that it was split from, or NULL. */
void job_insert(struct cluster *c, struct job *j, struct job *before);
/* Call with -1 before, and with +1 after, a change of its state. */
void job_count(struct cluster *c, struct job *j, int sign);
void namesakes_join(struct cluster *c, struct job *j, struct job *before);
void namesakes_leave(struct cluster *c, struct job *j);
bool job_is_eldest_namesake(const struct job *j);
/* When a job that is done stops being listed, and when it is forgotten. */
int64_t job_unlisted_time(const struct cluster *c, const struct job *j);
int64_t job_purge_time(const struct cluster *c, const struct job *j);
void job_purge(struct cluster *c, struct job *j);
/* Folds a job of which nothing but the scheduler is likely to ask much. */
void job_shelve(struct cluster *c, struct job *j);
void job_free(struct job *j);
/* Adds the jobs that the reference names; false if its id is not known. */
bool jobs_named(const struct cluster *c, const struct job_ref *ref,
		struct idmap *found);

/* owners.c: each user's jobs */
void owners_add(struct cluster *c, const struct job *j);
void owners_remove(struct cluster *c,
		   const struct job *j); /* once it is out of c->jobs */
void owners_free(struct cluster *c);
/* As idmap_next() over c->jobs, but it may skip the jobs of other users than
 * these. */
struct job *owners_next_job(struct cluster *c, const struct u32s *uids,
			    uint64_t *id);

/* lifecycle.c */
/* Works out what a job is waiting for, queues it if that is only nodes, and
 * sets its timer. Call it after any change to the job. */
void job_review(struct cluster *c, struct job *j);
void job_start(void *arg, struct job *queued, const struct partition *partition,
	       const struct placement *where, uint32_t time_limit);
/* Ends the job in that state, and stops its steps. */
int job_end(struct cluster *c, struct job *j, enum job_state state,
	    enum reason reason, struct err *err);
/* Ends it by the wait status of its script or command. */
void job_exit(struct cluster *c, struct job *j, uint32_t status);
/* Call when one of its steps has ended. */
void job_check_left(struct cluster *c, struct job *j);

/* submit.c */
handler_fn on_submit;
/* Fills in defaults, and refuses what can never run. Totals the request.
 * Without a call, nobody's access is checked. */
int spec_admit(struct cluster *c, const struct call *call, struct spec *spec,
	       struct tres *asked, struct err *err);

/* accounts.c */
handler_fn on_list_books, on_change_books;
/* Whether PrivateData keeps other people's things of this kind from the caller.
 */
bool keeps_private(const struct cluster *c, const struct call *call,
		   enum private_data what);

bool may_see_job(const struct cluster *c, const struct call *call,
		 const struct job *j);

/* capacity.c */
restore_fn capacity_restore;
void capacity_recount(struct cluster *c); /* when nodes have come or gone */
void capacity_note(struct cluster *c, const struct node *node);
void capacity_clear(struct provision *cap);

/* verdict.c */
handler_fn on_verdict;
void verdicts_free(struct cluster *c);

/* import.c */
handler_fn on_import_jobs;

/* history.c */
handler_fn on_amend_history;

/* spool.c */
void spool_note(struct cluster *c, struct node *node,
		const struct registration *r);

/* charging.c */
/* After spec_admit(): gives the job its association, QOS and wckey, and refuses
 * what its owner may not use. `default_time`: MaxWall may shorten its limit.
 * `notes`, unless NULL, gets the name of a limit that refuses it. */
int job_charge_to(struct cluster *c, struct job *j, bool default_time,
		  struct strs *notes, struct err *err);
void charging_resume(struct cluster *c);
/* When usage last started from zero; zero if it never does. */
int64_t usage_period_start(const struct cluster *c);
void audit_expect(struct cluster *c); /* if a limit may change with time */

/* arrays.c */
restore_fn array_restore;
/* Reads the job's --array into its tasks and throttle. */
int array_parse(const struct cluster *c, struct job *j, struct err *err);
void array_create(struct cluster *c, struct job *j);
void array_changed(struct cluster *c, const struct array *array);
/* The record of just the wanted tasks: the job itself, or one split from it.
 * NULL if no id is free. */
struct job *array_split(struct cluster *c, struct job *j,
			const struct u32s *wanted, struct err *err);
struct job *array_next_task(struct cluster *c, struct job *j, struct err *err);
/* Whether the throttle keeps the job waiting; if so, array_wake() reviews it.
 */
bool array_is_full(const struct job *j);
void array_task_done(struct cluster *c, struct job *j);
void array_wake(struct cluster *c, struct array *array);
void array_release(struct cluster *c, struct array *array); /* if it is empty */
void array_free(struct array *array);

/* deps.c */
/* Refuses a dependency on a job that never was, or in the end on itself. */
int deps_check(struct cluster *c, const struct job *j, struct err *err);
/* Strikes off what holds; `wake` gets the time at which more will. */
enum reason deps_review(struct cluster *c, struct job *j, int64_t *wake);
/* Has the jobs that depend on this one reviewed. */
void deps_wake(struct cluster *c, const struct job *j);
void review_later(struct cluster *c, const struct job *j);
void watchers_free(struct idmap *watchers);

/* timing.c */
/* Waives --switches once it has waited its time; until then, returns when. */
int64_t job_mind_switches(const struct cluster *c, struct job *j);
int deadline_check(const struct spec *spec, int64_t now, struct err *err);
int64_t deadline_last_start(const struct spec *spec);
/* Cuts the time limit of a job that has just started to fit its deadline. */
void deadline_shorten(struct job *j);
/* Its time limit and OverTimeLimit; zero for never. */
int64_t job_kill_time(const struct cluster *c, const struct job *j);
/* Warns a running job as it asked; returns when to look again, or zero. */
int64_t job_mind_limit(struct cluster *c, struct job *j);

/* mail.c: each sends what the job has asked for */
void mail_began(struct cluster *c, const struct job *j);
void mail_invalid_dependency(struct cluster *c, const struct job *j);
/* Returns when the next share of its time limit is reached, or zero. */
int64_t mail_milestones(struct cluster *c, struct job *j);
/* It has left its nodes, for good or to be requeued. */
void mail_left(struct cluster *c, const struct job *j);

/* bounds.c */
/* Turns memory past MaxMemPerCPU into more CPUs, and "all" into the cap. */
void bounds_adapt(const struct conf *conf, const struct partition *p,
		  struct spec *spec);
int bounds_check(const struct conf *conf, const struct partition *p,
		 const struct spec *spec, struct err *err);

/* steps.c */
handler_fn on_create_step, on_attach, on_stream;
void step_start_batch(struct cluster *c, struct job *j);
/* Starts the step and answers its srun; E_NODES_BUSY if it has to wait. */
int step_start(struct cluster *c, struct job *j, peer_id owner,
	       const struct step_request *request, struct err *err);
struct step *step_find(const struct job *j, uint32_t id);
struct run_id step_run(const struct step *step);
/* Asks both ends of a share's stream to send again what the other lacks. */
void step_resume_stream(struct cluster *c, const struct step *step,
			uint32_t index);
void step_share_ended(struct cluster *c, struct step *step, struct share *share,
		      const struct run_result *result);

/* het.c: heterogeneous jobs */
/* For a new job: before it has an id, and once it is among the others. */
int het_check(struct cluster *c, struct job *j, const struct submission *s,
	      struct err *err);
void het_join(struct cluster *c, struct job *j, peer_id submitter);
bool het_is_incomplete(const struct job *j);
/* Adds nothing unless the job leads some, and then itself too. */
void het_components(const struct cluster *c, const struct job *leader,
		    struct vec *jobs);
enum reason het_obstacle(struct cluster *c, const struct job *j);
void het_wake(struct cluster *c, const struct job *leader);
void het_ended(struct cluster *c, struct job *j);
void het_vars(const struct cluster *c, const struct job *j, struct strs *vars);

/* viewers.c: sattach */
handler_fn on_view_step;
void viewers_resume(struct cluster *c, const struct step *step, uint32_t index);
/* Passes on a segment that is not between srun and the node. */
void viewers_route(struct cluster *c, const struct step *step, peer_id from,
		   peer_id node, struct segment *segment);
void viewers_remove(struct step *step, peer_id peer);
void viewers_step_ended(struct cluster *c, struct step *step);
void viewers_free(struct step *step);

/* measure.c */
handler_fn on_measure, on_measured;
/* Gives those who wait to hear from that share of the step its figures. */
void polls_hear(struct cluster *c, const struct step *step,
		const struct share *share, const struct measurement *m);
void polls_free(struct cluster *c);
void profile_add(struct vec *profile, const struct vec *samples);

/* stuck.c */
void stuck_replace(struct cluster *c, struct node *node,
		   const struct vec *reported);
/* Call when a job has left the node, which may be NULL. */
void stuck_book(struct cluster *c, struct node *node);

/* launch.c: what is sent to the nodes */
void step_launch(struct cluster *c, struct step *step, uint32_t index);
void step_launch_all(struct cluster *c, struct step *step);
void step_control(struct cluster *c, const struct step *step,
		  struct run_control control);
void step_stop(struct cluster *c, struct step *step, enum job_state why);
/* What a shepherd that may have missed messages has to know. */
struct run_control step_standing_order(const struct cluster *c,
				       const struct step *step);

/* nodes.c */
handler_fn on_register, on_run_ended, on_await_nodes;
restore_fn node_restore;
void node_changed(struct cluster *c, struct node *node);
void node_set_state(struct cluster *c, struct node *node, uint32_t flags,
		    const char *reason, uint32_t uid);
/* Ends or requeues a job whose node has failed; NULL for a removed one. */
void job_lose_node(struct cluster *c, struct job *j, const struct node *node);
void node_fail_jobs(struct cluster *c, struct node *node);
void node_expect(struct cluster *c, struct node *node);
void node_peer_gone(struct cluster *c, peer_id peer);
void node_waiters_free(struct cluster *c);

/* reboot.c */
handler_fn on_reboot_nodes;
void reboot_if_due(struct cluster *c, struct node *node);
void reboot_seen(struct cluster *c, struct node *node); /* a new boot */

/* waiters.c: commands that own a job or step, or wait for one */
handler_fn on_await_job, on_release;
void attend(struct cluster *c, peer_id peer, const struct job *j);
void job_set_owner(struct cluster *c, struct job *j, peer_id owner);
/* Takes the call's body, to be answered when the job allows. */
void wait_for(struct cluster *c, struct call *call, const struct job *j);
void waiters_check(struct cluster *c, struct job *j);
/* Gives the owners of a job and its steps time to come back. */
void expect_owners(struct cluster *c, const struct job *j);
void waiters_peer_gone(struct cluster *c, peer_id peer, bool for_good);
void waiters_free(struct cluster *c);

/* reservations.c */
handler_fn on_change_reservation, on_list_resources;
restore_fn reservation_restore;
/* Refuses a job that may not use its reservation, or does not fit in it. */
int reservation_check_job(struct cluster *c, const struct call *call,
			  const struct job *j, struct err *err);
void reservations_refresh(struct cluster *c); /* after a change to the site */
void reservations_mind_node(struct cluster *c, const struct node *node);
void reservations_free(struct cluster *c);

/* devices.c */
restore_fn gpus_restore;
void node_found_gpus(struct cluster *c, struct node *node,
		     const struct vec *found);
/* The launch borrows its GPUs, and owns the rest. */
void launch_add_devices(struct launch *launch, const struct site *site);

/* actions.c */
handler_fn on_act_on_jobs, on_read_script;

/* update.c */
handler_fn on_update_jobs;

/* amendments.c, node_update.c and partition_update.c */
handler_fn on_update_nodes, on_change_partition;
restore_fn amendment_restore;
void amendments_free(struct cluster *c);
/* Call after a change to the settings of nodes or partitions. */
void site_changed(struct cluster *c);
void node_arm_resume(struct cluster *c, struct node *node);

/* hooks.c */
handler_fn on_hook_ended;
/* Runs the prologs of a job that has just got its nodes, and then its script.
 */
void hooks_start_job(struct cluster *c, struct job *j);
/* Whether a job whose steps have ended must keep its nodes for its hooks. It
 * begins those, and calls job_check_left() after each. */
bool hooks_keep_job(struct cluster *c, struct job *j);
void hooks_lose_node(struct cluster *c, struct job *j, const struct node *node);
/* Of a node that has registered, or with NULL, of the controller's host. */
void hooks_ask_again(struct cluster *c, const struct job *j,
		     const struct node *node);

/* health.c */
void health_arm(struct cluster *c);
void health_check(struct cluster *c, const struct node *node);

/* shrink.c */
/* Finds the nodes that a running job would keep: the list, or else so many. */
int shrink_plan(const struct cluster *c, const struct job *j, uint32_t count,
		const char *list, struct bitmap *kept, struct err *err);
void shrink_to(struct cluster *c, struct job *j, const struct bitmap *kept);

/* interrupt.c */
/* Has a batch job that has started, or has ended, run again. It waits for
 * `scontrol release` unless `held` is R_NONE. */
int job_requeue(struct cluster *c, struct job *j, enum reason held,
		struct err *err);
/* A suspended job lends its CPUs and keeps all else, and its clock stops. */
int job_suspend(struct cluster *c, struct job *j, struct err *err);
int job_resume(struct cluster *c, struct job *j, struct err *err);
/* Call after a change to its time limit. */
void job_tell_steps(struct cluster *c, const struct job *j);

/* listing.c */
handler_fn on_ping, on_list_jobs, on_list_nodes;
/* The partitions that are hidden from the caller, and whether a job is by them.
 */
void partitions_find_hidden(const struct cluster *c, const struct call *call,
			    struct strs *names);
bool job_is_hidden(const struct job *j, const struct strs *hidden);
struct cluster_info cluster_describe(const struct cluster *c); /* borrows */

/* ranking.c */
handler_fn on_priorities, on_plan, on_top;

/* why.c */
handler_fn on_why;

/* advice.c */
/* Adds a struct advice for each of the few best changes that would start a
 * queued job before `start`, which is zero if it has none. */
void job_advise(struct cluster *c, const struct job *j, int64_t start,
		struct vec *advice);

/* preemption.c: the first two are the scheduler's to call */
void job_preempt(void *arg, struct job *j, const struct job *by);
void job_go_on(void *arg, struct job *j);
void job_evict(struct cluster *c, struct job *j); /* its grace time is over */

/* restore.c */
void counters_save(struct cluster *c);
