/* core/model/proto.h - every message, its body, and who may send it.
 *
 * A request is answered by MSG_REPLY with the body that its row names, or by
 * MSG_ERROR. A message whose reply is `none` gets no answer. Numbers and tags
 * are shared with other releases: add new ones, and never change old ones.
 */
#pragma once

#include "core/model/batch.h"
#include "core/model/books_messages.h"
#include "core/model/directory.h"
#include "core/model/exchange.h"
#include "core/model/filter.h"
#include "core/model/member.h"
#include "core/model/partition.h"
#include "core/model/pools.h"
#include "core/model/reservation.h"
#include "core/model/standing.h"
#include "core/model/statistics.h"
#include "core/model/topology.h"

enum {
	MESSAGE_MAX = 16 << 20,
	/* How long a command goes on trying to reach the controller. */
	RETRY_SECONDS = 60,
};

/* A caller has some of these rights; a message needs one of those in its row.
 */
enum right {
	READER = 1 << 0, /* anyone whom a kernel or a node has identified */
	USER = 1 << 1, /* who may act in their own name */
	JOB_OWNER = 1 << 2, /* of the job that the body's first member names */
	OPERATOR = 1 << 3, /* who may act on anyone's jobs */
	ADMIN = 1 << 4, /* who may change the cluster */
	HOST_OWNER = 1 << 5, /* root or the owner, on the controller's host */
	AGENT = 1 << 6, /* a node's own session */
	NODE_OWNER = 1 << 10, /* root or the owner, on a compute node */
	LOGIN_AGENT = 1 << 7, /* a login host's */
	GUEST = 1 << 8, /* a host that has shown a token */
	PEER = 1 << 16, /* a trusted cluster's own session */
	PEER_ADMIN = 1 << 17, /* an administrator of that cluster */
	PLAIN_VISITOR = 1 << 18, /* its user, who coordinates nothing here */
	NOBODY = 0, /* the controller sends it, and accepts it from no one */
};

/* name, number, body, reply, who may send it to the controller */
#define MESSAGES(F) \
	F(REPLY, 1, none, none, NOBODY) \
	F(ERROR, 2, refusal, none, NOBODY) \
	/* A command, to the controller */ \
	F(PING, 10, empty, cluster_info, READER) \
	F(SUBMIT, 11, submission, receipt, USER) \
	F(LIST_JOBS, 12, job_query, job_page, READER) \
	F(LIST_BRIEFLY, 25, job_query, brief_page, READER) \
	F(HISTORY, 13, job_query, job_page, READER) \
	F(LIST_NODES, 14, empty, node_page, READER) \
	F(ACT_ON_JOBS, 15, job_action, outcome, USER) \
	F(AWAIT_JOB, 16, job_wait, job_news, JOB_OWNER | OPERATOR) \
	F(RELEASE, 17, job_release, empty, JOB_OWNER) \
	F(CREATE_STEP, 18, step_request, step, JOB_OWNER) \
	F(ATTACH, 19, run_id, step, JOB_OWNER) \
	F(VIEW_STEP, 70, step_view, step, JOB_OWNER) \
	F(STREAM, 20, segment, none, JOB_OWNER | AGENT) \
	F(ENROL, 21, enrolment, enrolment, HOST_OWNER | GUEST) \
	F(ADD_TOKEN, 90, token, empty, HOST_OWNER) \
	F(LIST_MEMBERS, 91, empty, member_page, READER) \
	F(REMOVE_MEMBERS, 92, name_list, empty, ADMIN) \
	F(TAKEOVER, 95, empty, empty, ADMIN) \
	F(PROBE, 93, probe, probe, USER) \
	F(REBOOT_NODES, 94, reboot_order, empty, ADMIN) \
	F(MEASURE, 77, run_id, measurement, JOB_OWNER | OPERATOR) \
	F(AWAIT_NODES, 22, name_list, empty, READER) \
	F(LIST_BOOKS, 80, books_query, books_page, READER) \
	F(CHANGE_BOOKS, 81, books_change, books_report, USER) \
	F(TOTALS, 82, totals_query, totals, READER) \
	F(IMPORT_JOBS, 83, job_page, imported, ADMIN) \
	F(AMEND_HISTORY, 96, batch, empty, HOST_OWNER) \
	F(PRIORITIES, 60, job_query, priority_page, READER) \
	F(PLAN, 61, empty, plan_page, READER) \
	F(TOP, 62, job_ids, empty, USER) \
	F(WHY, 63, job_wait, explanation, READER) \
	F(CHANGE_RESERVATION, 85, site_change, name_list, USER) \
	F(LIST_RESOURCES, 86, empty, resource_page, READER) \
	F(UPDATE_JOBS, 40, job_update, outcome, USER) \
	F(UPDATE_NODES, 41, site_change, empty, ADMIN | NODE_OWNER) \
	F(CHANGE_PARTITION, 42, site_change, empty, ADMIN) \
	F(CHANGE_NODES, 120, site_change, empty, ADMIN) \
	F(CHANGE_POWER, 121, site_change, empty, ADMIN) \
	F(RECONFIGURE, 43, empty, new_site, ADMIN) \
	F(SET_LOG_LEVEL, 45, name_list, empty, ADMIN) \
	F(READ_SCRIPT, 44, job_wait, submission, JOB_OWNER | OPERATOR) \
	F(AWAIT_EVENTS, 150, event_query, event_page, READER) \
	F(TREND, 151, trend_query, trend_page, READER) \
	F(DIGEST_JOBS, 152, digest_query, digest_page, READER) \
	F(READ_OUTPUT, 153, output_query, output_piece, USER) \
	F(MAKE_PASS, 154, pass_order, pass, USER) \
	F(SHOW_PASS, 155, pass, pass, READER) \
	F(READ_ENVIRONMENT, 170, job_wait, submission, JOB_OWNER | ADMIN) \
	F(STATISTICS, 171, empty, statistics, READER) \
	F(RESET_STATISTICS, 172, empty, empty, OPERATOR) \
	F(VERDICT, 173, job_verdict, empty, USER) \
	F(LIST_CLUSTERS, 180, empty, directory, READER) \
	F(TRUST, 181, trust, empty, HOST_OWNER) \
	F(SET_FEDERATION, 182, fed_change, empty, ADMIN | PEER_ADMIN) \
	F(FORWARD, 183, forwarding, empty, READER) \
	/* The controller, to a waiting command */ \
	F(STEP_ENDED, 100, step, none, NOBODY) \
	F(SHOW_FEDERATION, 184, empty, none, NOBODY) \
	/* An agent, to the controller */ \
	F(REGISTER, 200, registration, none, AGENT) \
	F(RUN_ENDED, 201, run_result, none, AGENT) \
	F(MEASURED, 277, measurement, none, AGENT) \
	F(RELAY_OPEN, 202, credentials, none, AGENT) \
	F(RELAY_CLOSE, 203, empty, none, AGENT) \
	F(HEARTBEAT, 290, vitals, none, AGENT | LOGIN_AGENT | PEER) \
	F(PROBED, 291, probe, none, AGENT | LOGIN_AGENT) \
	F(OUTPUT_READ, 253, output_piece, none, AGENT) \
	F(HOOK_ENDED, 240, run_result, none, AGENT) \
	/* The controller, to an agent */ \
	F(WELCOME, 300, cluster_info, none, NOBODY) \
	F(LAUNCH, 301, launch, none, NOBODY) \
	F(CONTROL, 302, run_control, none, NOBODY) \
	F(FORGET, 303, run_id, none, NOBODY) \
	F(RUN_HOOK, 340, hook_order, none, NOBODY) \
	F(REBOOT, 390, empty, none, NOBODY) \
	/* Through a tree of agents: see parcel.h */ \
	F(BROADCAST, 450, broadcast, none, JOB_OWNER) \
	F(LAUNCH_TICKET, 451, ticket, none, NOBODY) \
	F(STREAM_TICKET, 452, ticket, none, NOBODY) \
	F(FETCH, 453, parcel, none, NOBODY) \
	F(PARCEL, 454, parcel, none, NOBODY) \
	F(MISSED, 455, ticket, none, AGENT) \
	/* Inside a step's stream */ \
	F(EXCHANGE, 430, mpi_word, none, NOBODY) \
	F(TASK_OUTPUT, 400, task_data, none, NOBODY) \
	F(TASK_INPUT, 401, task_data, none, NOBODY) \
	F(TASK_WANTS_INPUT, 402, empty, none, NOBODY) \
	F(TASK_EXIT, 403, task_exit, none, NOBODY) \
	F(TASK_RESIZE, 410, terminal, none, NOBODY) \
	F(TASK_NOTICE, 411, task_data, none, NOBODY) \
	F(TASK_INVITATION, 412, invitation, none, NOBODY) \
	F(TASK_SIGNAL, 404, run_control, none, NOBODY) \
	/* The controller's core, to its host */ \
	F(MAIL, 470, mail, none, NOBODY) \
	F(PROVIDE, 471, errand, none, NOBODY) \
	/* The controller, to its policy worker */ \
	F(POLICY_SUBMIT, 500, policy_case, policy_case, NOBODY)

enum msg_type {
#define F(name, number, body, reply, who) MSG_##name = (number),
	MESSAGES(F)
#undef F
};

struct message {
	const char *name;
	enum msg_type type;
	schema_fn *body, *reply;
	uint32_t who;
};

extern const struct message messages[];
extern const size_t nmessages;

/* NULL for a number that this release does not know. */
const struct message *message_of(uint32_t type);
/* A new record of the message's body; NULL if the bytes are not one. */
void *message_decode(uint32_t type, const void *data, size_t len,
		     struct err *err);
void message_free(uint32_t type, void *body);

#define EMPTY(F) F(1, BOOL, unused)
RECORD(empty, EMPTY)

#define NAME_LIST(F) F(1, STRS, names)
RECORD(name_list, NAME_LIST)

#define REFUSAL(F) \
	F(1, I32, code) \
	F(2, STR, message) \
	F(3, STRS, notes) /* from the site's policy */
RECORD(refusal, REFUSAL)

#define CLUSTER_INFO(F) \
	F(1, STR, name) \
	F(2, STR, host) \
	F(3, STR, version) \
	F(4, STRS, settings) /* see conf_init_from() */ \
	F(5, U32, pending) \
	F(6, U32, running) \
	F(170, U32, next_job) /* its id, unless that is taken or too high */ \
	F(7, U64, epoch) /* with a twin; it rises with each take-over */
RECORD(cluster_info, CLUSTER_INFO)

#define SUBMISSION(F) \
	F(1, U64, request) /* random: a repeat gets the first one's job */ \
	F(2, REC(spec), spec) \
	F(3, BYTES, script) \
	F(MUST | 30, BOOL, \
	  test_only) /* say when it would start, and drop it */ \
	F(4, BYTES, env) /* NAME=VALUE, each with its NUL */ \
	F(MUST | 20, U32, het_size) /* if it is one of that many components */ \
	F(MUST | 21, U32, het_id) /* the first of them, in a later one */ \
	F(50, BOOL, movable) /* to another member of a federation */ \
	F(51, BOOL, bid) /* a test_only that may have no start in sight */
RECORD(submission, SUBMISSION)

#define RECEIPT(F) \
	F(1, U32, job) \
	F(2, STRS, notes) \
	F(3, BOOL, started) \
	F(30, I64, start) /* these four answer test_only */ \
	F(31, STR, partition) \
	F(32, STR, nodes) \
	F(33, U32, cpus) \
	F(50, I64, \
	  now) /* with those, unless the job has been submitted before */
RECORD(receipt, RECEIPT)

#define JOB_QUERY(F) \
	F(1, EMBED(filter), filter) \
	F(2, U64, from) /* the last page's `next` */ \
	F(3, BOOL, steps) \
	F(4, BOOL, shares) \
	F(5, I64, since) /* these three are of history */ \
	F(6, I64, until) \
	F(40, U32, \
	  profiles) /* of a job's steps from this one on, counted from 1 */ \
	F(7, BOOL, duplicates) \
	F(150, BOOL, only_done) /* so that the queue need not be read */ \
	F(8, U64, last) /* the last page's `last` */ \
	F(9, BOOL, \
	  visible) /* not from partitions that are hidden from the caller */
RECORD(job_query, JOB_QUERY)

enum { PAGE_JOBS = 1, PAGE_STEPS = 2 };

#define JOB_PAGE(F) \
	F(PAGE_JOBS, LIST(job), jobs) \
	F(PAGE_STEPS, LIST(step), steps) \
	F(3, U64, next) /* zero on the last page */ \
	F(4, STR, cluster) \
	F(170, U32, used_ids) /* of an import: new jobs get higher ones */ \
	F(5, U32, known) /* how many of the filter's refs name a job */ \
	F(6, U64, last) /* of history: where the pages will end */
RECORD(job_page, JOB_PAGE)

#define NODE_PAGE(F) \
	F(1, LIST(node), nodes) \
	F(2, LIST(partition), partitions) \
	F(3, STR, cluster) \
	F(4, STRS, hidden) /* the partitions that are, from the caller */
RECORD(node_page, NODE_PAGE)

#define RESOURCE_PAGE(F) \
	F(1, LIST(reservation), reservations) \
	F(2, LIST(license), licenses) \
	F(3, LIST(net_switch), switches)
RECORD(resource_page, RESOURCE_PAGE)

enum action {
	ACT_CANCEL = 1,
	ACT_SIGNAL,
	ACT_HOLD,
	ACT_USER_HOLD,
	ACT_RELEASE,
	ACT_REQUEUE,
	ACT_REQUEUE_HOLD,
	ACT_REQUEUE_SPECIAL,
	ACT_SUSPEND,
	ACT_RESUME,
	ACT_NOTIFY,
	NACTIONS
};

/* Which processes of a job a signal is for. */
enum reach { REACH_STEPS, REACH_SCRIPT, REACH_ALL };

#define JOB_ACTION(F) \
	F(1, EMBED(filter), filter) \
	F(2, U8, action) \
	F(3, U32, signal) \
	F(4, U8, reach) \
	F(5, STR, message)
RECORD(job_action, JOB_ACTION)

#define JOB_UPDATE(F) \
	F(1, EMBED(filter), filter) \
	F(2, REC(spec), spec) /* just the members that change */ \
	F(3, STRS, replaced) /* names of members to empty first */ \
	F(4, I32, more_minutes) \
	F(5, I64, end) \
	F(6, U32, throttle) /* INFINITE for none */ \
	F(7, U32, cpus) \
	F(8, STR, kept_nodes) \
	F(9, BOOL, reset_age) \
	F(10, BOOL, admin_comment_appends) \
	F(MUST | 11, BOOL, steps) /* change its steps, and not the job */
RECORD(job_update, JOB_UPDATE)

/* What is to be said of a job that is over. */
#define JOB_VERDICT(F) \
	F(1, EMBED(job_ref), job) \
	F(2, BOOL, has_code) \
	F(3, U8, code) /* its derived exit code */ \
	F(4, STR, comment)
RECORD(job_verdict, JOB_VERDICT)

#define SITE_CHANGE(F) \
	F(1, STR, name) /* of a partition, or a list of nodes */ \
	F(2, STRS, settings) /* Key=Value, Key+=Value or Key-=Value */ \
	F(3, BOOL, create) \
	F(4, BOOL, delete)
RECORD(site_change, SITE_CHANGE)

#define NEW_SITE(F) \
	F(1, STRS, warnings) \
	F(2, STRS, nodes) /* those that are about to register again */
RECORD(new_site, NEW_SITE)

#define FAILURE(F) \
	F(1, STR, job) \
	F(2, I32, code) \
	F(3, STR, message)
RECORD(failure, FAILURE)

#define OUTCOME(F) F(1, LIST(failure), failures)
RECORD(outcome, OUTCOME)

#define JOB_WAIT(F) \
	F(1, U32, job) \
	F(2, BOOL, for_end) /* else for its start */ \
	F(3, BOOL, own) /* the job ends if this caller goes */
RECORD(job_wait, JOB_WAIT)

#define JOB_NEWS(F) \
	F(1, U8, state) \
	F(2, U32, status) \
	F(3, STRS, vars) /* the job's SLURM_* variables, while it runs */
RECORD(job_news, JOB_NEWS)

#define JOB_RELEASE(F) \
	F(1, U32, job) \
	F(2, U32, status)
RECORD(job_release, JOB_RELEASE)

#define STEP_REQUEST(F) \
	F(1, U32, job) \
	F(2, U64, request) \
	F(3, REC(spec), spec) \
	F(4, REC(step_spec), how) \
	F(5, BYTES, env) \
	F(6, BOOL, no_wait) /* refuse it if other steps are in the way */ \
	F(MUST | 7, BOOL, only_size) /* start nothing, but count its tasks */ \
	F(8, BOOL, asks_for_hooks) /* refuse it if srun has any to run */
RECORD(step_request, STEP_REQUEST)

#define STEP_VIEW(F) \
	F(1, U32, job) \
	F(2, U32, step) \
	F(3, BOOL, only_layout) /* else its output follows the reply */
RECORD(step_view, STEP_VIEW)

/* Names one step of one run of a job; on a node, one shepherd. */
#define RUN_ID(F) \
	F(1, U32, job) \
	F(2, U32, restarts) \
	F(3, U32, step)
RECORD(run_id, RUN_ID)

/* A piece of the stream between srun and one shepherd: see stream.h. */
#define SEGMENT(F) \
	F(1, EMBED(run_id), run) \
	F(2, U32, node) /* its index in the step */ \
	F(3, U64, offset) \
	F(4, U64, ack) \
	F(5, BOOL, resend) \
	F(6, U32, type) /* of the message in data; zero for none */ \
	F(7, BYTES, data) \
	F(MUST | 8, U64, viewer) /* whose stream it is, if not srun's */ \
	F(9, BOOL, closed) /* that viewer is no more; else, the shortcut */
RECORD(segment, SEGMENT)

#define TASK_DATA(F) \
	F(1, U32, rank) \
	F(2, U8, fd) \
	F(3, BYTES, data) /* empty at the end */ \
	F(4, BOOL, for_one) /* input for that rank alone */
RECORD(task_data, TASK_DATA)

/* To a shortcut: see net/shortcut.h. */
#define INVITATION(F) \
	F(1, STR, address) \
	F(2, BYTES, secret) \
	F(3, STR, host) /* if the address is of use only there */
RECORD(invitation, INVITATION)

#define TASK_EXIT(F) \
	F(1, U32, rank) \
	F(2, U32, status)
RECORD(task_exit, TASK_EXIT)

#define MAIL(F) \
	F(1, STR, address) \
	F(2, STR, subject) \
	F(3, STRS, vars)
RECORD(mail, MAIL)

#define CREDENTIALS(F) \
	F(1, U32, uid) \
	F(2, U32, gid) \
	F(50, STR, user) /* these two from another cluster */ \
	F(51, U32, rights)
RECORD(credentials, CREDENTIALS)

#define REGISTRATION(F) \
	F(1, U64, boot) \
	F(2, I64, boot_time) \
	F(3, I64, agent_start) \
	F(4, EMBED(hardware), hw) \
	F(40, LIST(stuck), stuck) \
	F(30, LIST(device), gpus) \
	F(45, STR, door) /* where other agents may dial it */ \
	F(5, LIST(run_id), runs) /* those that have not ended */ \
	F(MUST | 90, BOOL, spool_full) \
	F(6, BOOL, root)
RECORD(registration, REGISTRATION)

#define LAUNCH(F) \
	F(1, EMBED(run_id), run) \
	F(2, U64, boot) \
	F(3, U32, uid) \
	F(4, U32, gid) \
	F(5, STR, user) \
	F(6, REC(spec), spec) /* the step's, or the batch job's */ \
	F(7, REC(step_spec), how) /* NULL for the batch step */ \
	F(8, STRS, vars) /* SLURM_* of the job and the step */ \
	F(9, BYTES, env) \
	F(10, BYTES, script) \
	F(11, REC(share), share) \
	F(30, LIST(device), gpus) /* the share's */ \
	F(31, U8, gpu_env) /* of all the node's GPUs */ \
	F(32, U32, cpus_per_core) \
	F(12, U32, node) /* its index in the step */ \
	F(13, U32, ntasks) /* on all nodes */ \
	F(14, U32, seconds_left) /* zero for no limit */ \
	F(70, STR, address) /* the node's, added by its agent */ \
	F(40, U64, job_mem) /* megabytes that its job holds on this node */ \
	F(47, U32, nnodes) \
	F(41, U32, node_cpus) /* these two as configured */ \
	F(42, U32, node_threads) \
	F(44, STRS, denied_devices) /* files that it may not open */ \
	F(43, EMBED(tuning), tuning) /* the step's, or else the job's */
RECORD(launch, LAUNCH)

enum control {
	CONTROL_SIGNAL = 1,
	CONTROL_STOP,
	CONTROL_LIMIT,
	CONTROL_MEASURE
};

#define RUN_CONTROL(F) \
	F(1, EMBED(run_id), run) \
	F(2, U8, what) \
	F(3, U32, signal) \
	F(4, BOOL, children) /* signal the tasks' descendants too */ \
	F(5, U8, state) /* why it is stopped */ \
	F(6, U32, seconds_left) \
	F(7, BOOL, abandoned) /* nobody will read its output */ \
	F(8, BOOL, \
	  suspended) /* with CONTROL_LIMIT: its processes stand still */ \
	F(9, STR, message) /* for its standard error, in place of an order */
RECORD(run_control, RUN_CONTROL)

/* Its result has a note if it failed. */
#define HOOK_ORDER(F) \
	F(1, EMBED(run_id), \
	  run) /* `step` is its enum hook; zero if it is no job's */ \
	F(2, STR, name) /* the same when it is asked for again */ \
	F(3, STRS, programs) \
	F(4, STRS, vars) \
	F(5, U32, seconds) \
	F(6, STR, argument) \
	F(7, BYTES, resume_file) /* what SLURM_RESUME_FILE holds */
RECORD(hook_order, HOOK_ORDER)

#define RUN_RESULT(F) \
	F(1, EMBED(run_id), run) \
	F(2, U32, status) \
	F(3, U8, state) /* if something other than its tasks ended it */ \
	F(4, STR, note) \
	F(5, EMBED(usage), usage) \
	F(40, LIST(sample), profile) \
	F(41, BOOL, stuck) /* some of its processes cannot be killed */
RECORD(run_result, RUN_RESULT)

/* What a running step has used so far: on one node, or on all. */
#define MEASUREMENT(F) \
	F(1, EMBED(run_id), run) \
	F(2, EMBED(usage), usage) \
	F(3, LIST(sample), profile) \
	F(4, U32S, pids) \
	F(5, U32, silent) /* nodes that did not answer */
RECORD(measurement, MEASUREMENT)

/* A submission on its way to the site's policy, and back. */
#define POLICY_CASE(F) \
	F(1, REC(submission), submission) \
	F(2, U32, uid) \
	F(3, U32, gid) \
	F(4, STR, user) \
	F(5, STR, cluster) \
	F(6, LIST(partition), partitions) \
	F(7, I32, code) /* the verdict: zero accepts */ \
	F(8, STRS, notes) /* for the user */ \
	F(9, STRS, log) \
	F(10, REC(filter), jobs) /* if the spec holds changes to these */ \
	F(11, STR, default_account) \
	F(12, STR, default_qos)
RECORD(policy_case, POLICY_CASE)
