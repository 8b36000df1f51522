/* core/model/job.h - a job, its steps, and their states.
 *
 * The same record is the queue's entry and the accounting row. Each run of a
 * requeued job is a row of its own, with a new serial number.
 */
#pragma once

#include "core/base/idmap.h"
#include "core/base/index.h"
#include "core/base/list.h"
#include "core/base/tree.h"
#include "core/model/account.h"
#include "core/model/hook.h"
#include "core/model/spec.h"
#include "core/model/timer.h"
#include "core/model/tres.h"

/* The bits above these are for a federation's cluster number. */
enum { JOB_ID_BITS = 26 };

/* The order is stored: add at the end. The last few are only ever shown. */
#define JOB_STATES(F) \
	F(PENDING, "PD") \
	F(RUNNING, "R") \
	F(SUSPENDED, "S") \
	F(COMPLETED, "CD") \
	F(CANCELLED, "CA") \
	F(FAILED, "F") \
	F(TIMEOUT, "TO") \
	F(NODE_FAIL, "NF") \
	F(PREEMPTED, "PR") \
	F(BOOT_FAIL, "BF") \
	F(DEADLINE, "DL") \
	F(OUT_OF_MEMORY, "OOM") \
	F(REQUEUED, "RQ") \
	F(COMPLETING, "CG") \
	F(CONFIGURING, "CF") \
	F(REQUEUE_HOLD, "RH") \
	F(REQUEUE_FED, "RF") \
	F(RESV_DEL_HOLD, "RD") \
	F(RESIZING, "RS") \
	F(REVOKED, "RV") \
	F(SIGNALING, "SI") \
	F(SPECIAL_EXIT, "SE") \
	F(STAGE_OUT, "SO") \
	F(STOPPED, "ST")

enum job_state {
	NO_STATE,
#define F(name, brief) name,
	JOB_STATES(F)
#undef F
		NSTATES
};

/* Why a job waits, or ended. The order is stored: add at the end. */
#define REASONS(F) \
	F(NONE, "None") \
	F(PRIORITY, "Priority") \
	F(RESOURCES, "Resources") \
	F(DEPENDENCY, "Dependency") \
	F(DEPENDENCY_NEVER, "DependencyNeverSatisfied") \
	F(HELD_USER, "JobHeldUser") \
	F(HELD_ADMIN, "JobHeldAdmin") \
	F(BEGIN_TIME, "BeginTime") \
	F(ARRAY_LIMIT, "JobArrayTaskLimit") \
	F(PARTITION_DOWN, "PartitionDown") \
	F(PARTITION_INACTIVE, "PartitionInactive") \
	F(PARTITION_TIME, "PartitionTimeLimit") \
	F(PARTITION_NODES, "PartitionNodeLimit") \
	F(PARTITION_CONFIG, "PartitionConfig") \
	F(NODES_UNAVAILABLE, "ReqNodeNotAvail") \
	F(EXIT_CODE, "NonZeroExitCode") \
	F(SIGNAL, "RaisedSignal") \
	F(TIME_LIMIT, "TimeLimit") \
	F(LAUNCH_FAILED, "JobLaunchFailure") \
	F(NODE_DOWN, "NodeDown") \
	F(OUT_OF_MEMORY, "OutOfMemory") \
	F(DEADLINE, "DeadLine") \
	F(LICENSES, "Licenses") \
	F(RESERVATION, "Reservation") \
	F(RESERVATION_DELETED, "ReservationDeleted") \
	F(NODES_RESERVED, "ReqNodeNotAvail, May be reserved for other job") \
	F(NODES_MAINT, "ReqNodeNotAvail, Reserved for maintenance") \
	F(ACCOUNT_NOT_ALLOWED, "AccountNotAllowed") \
	F(QOS_NOT_ALLOWED, "QOSNotAllowed") \
	F(INVALID_QOS, "InvalidQOS") \
	F(HELD_REQUEUED, "job requeued in held state") \
	F(HELD_LAUNCH, "launch failed requeued held") \
	F(SPECIAL_EXIT, "JobHeldUser")

enum reason {
#define F(name, text) R_##name,
	REASONS(F)
#undef F
		NREASONS
};

/* How a job came to start. The order is stored. */
enum started_by { BY_NOBODY, BY_SUBMISSION, BY_ITS_TURN, BY_BACKFILL };
extern const char *const started_by_names[]; /* sacct's; ends with NULL */

/* Steps that are not numbered. */
#define STEP_BATCH UINT32_C(0xfffffffb)
#define STEP_INTERACTIVE UINT32_C(0xfffffffa)
#define STEP_FIRST_HIDDEN UINT32_C(0x80000000)
#define STEP_FIRST_SPECIAL UINT32_C(0xfffffff0)

/* Not a real wait status: it is shown as 0:125. */
enum { STATUS_OUT_OF_MEMORY = 125 };

/* One connection to the controller; zero is none. */
typedef uint64_t peer_id;

#define STEP(F) \
	F(1, U64, serial) /* of its job's run */ \
	F(2, U32, id) \
	F(3, U8, state) \
	F(4, U8, stopping) /* the state to end in, once it is being stopped */ \
	F(5, U32, status) /* the worst wait status of its tasks */ \
	F(6, STR, name) \
	F(7, I64, start) \
	F(8, I64, end) \
	F(9, U32, ntasks) \
	F(10, U32, time_limit) \
	F(11, EMBED(tres), tres) \
	F(12, STR, node_list) \
	F(13, EMBED(usage), usage) \
	F(70, LIST(sample), profile) \
	F(71, BOOL, profile_left_out) /* of this reply, for its size */ \
	F(14, STR, note) /* what went wrong, in words */ \
	F(15, LIST(share), shares) /* these five only while it runs */ \
	F(16, REC(spec), spec) /* NULL for the batch step */ \
	F(17, REC(step_spec), how) \
	F(18, HASH, env) \
	F(19, U64, request) \
	F(20, U32, job_id) \
	F(21, U32, restarts) \
	F(22, U32, suspended) /* seconds, in pauses that are over */

struct step {
	MEMBERS(STEP)
	/* In the controller: */
	struct job *job;
	struct link dirty;
	peer_id owner; /* its srun */
	struct vec viewers; /* the peer_id of each sattach */
	uint32_t shares_left;
};
DECLARE(step)

/* sbcast's steps have no number, and are neither stored nor listed. */
static inline bool step_is_hidden(const struct step *step)
{
	return step->id >= STEP_FIRST_HIDDEN && step->id < STEP_FIRST_SPECIAL;
}

enum dep_kind {
	DEP_AFTER,
	DEP_AFTERANY,
	DEP_AFTEROK,
	DEP_AFTERNOTOK,
	DEP_AFTERCORR,
	DEP_SINGLETON,
	NDEP_KINDS
};

/* A condition that does not hold yet; those that do are struck off. */
#define DEP(F) \
	F(1, U8, kind) \
	F(2, U32, job) \
	F(3, BOOL, has_task) \
	F(4, U32, task) \
	F(5, U32, delay) /* minutes */ \
	F(6, BOOL, failed) /* it never will */ \
	F(7, BOOL, any) /* joined by "?" */

struct dep {
	MEMBERS(DEP)
	/* In the controller: */
	bool watched; /* its target will have it judged again */
	int64_t holds_from; /* once that is known */
};
DECLARE(dep)

/* What the tasks of an array have in common. It outlasts each of them. */
#define ARRAY(F) \
	F(1, U32, id) \
	F(2, U32, count) \
	F(3, U32, min) \
	F(4, U32, max) \
	F(5, U32, step) \
	F(6, U32, throttle) \
	F(9, U32, least_code) /* the lowest exit code of those that failed */ \
	F(10, U32, mailed) /* enum mail_event */ \
	F(7, U32, failed) /* tasks that ended other than COMPLETED */ \
	F(8, U32, status) /* the worst so far */

struct array {
	MEMBERS(ARRAY)
	struct idmap records; /* its jobs in memory, by id */
	struct idmap by_index; /* those of them that are single tasks */
	uint32_t unfinished, running; /* records */
	struct idmap
		watchers; /* index -> u32s of jobs that depend on that task */
	struct u32s followers; /* records whose tasks wait for ours by index */
	struct idmap throttled; /* records that wait for a task to end, by id */
};
DECLARE(array)

/* The widest come first, since a million of these may be in memory. */
#define JOB(F) \
	F(1, U64, serial) \
	F(6, STR, user) \
	F(7, STR, origin) /* the compute node that vouched for the user */ \
	F(8, SHARED(spec), spec) /* with the cluster's defaults filled in */ \
	F(20, I64, submit) \
	F(21, I64, eligible) \
	F(22, I64, start) \
	F(23, I64, end) \
	F(26, U32S, array_tasks) /* ranges, while it stands for several */ \
	F(111, U32S, het_jobs) /* of a leader: every component's id */ \
	F(90, I64, recorded_to) /* its usage, if that is past its start */ \
	F(32, STR, partition) /* the one chosen from a list */ \
	F(33, STR, node_list) \
	F(34, EMBED(tres), tres) /* asked for, and from its start, held */ \
	F(35, LIST(share), shares) /* while it holds them */ \
	F(36, LIST(dep), deps) \
	F(37, STR, note) /* what went wrong, in words */ \
	F(40, U64, request) \
	F(130, I64, preempt_time) \
	F(131, I64, preempt_end) /* of its grace time */ \
	F(41, I64, suspend_time) /* when it was last suspended or resumed */ \
	F(50, REC(tres), asked) /* from its start, what `tres` was before */ \
	F(51, I64, expected_start) /* these two only in a listing */ \
	F(52, STR, expected_nodes) \
	F(2, U32, id) \
	F(3, U32, restarts) \
	F(4, U32, uid) \
	F(5, U32, gid) \
	F(16, U32, canceller) \
	F(17, U32, status) /* a wait status */ \
	F(18, U32, derived_status) /* the worst of its steps */ \
	F(19, U32, priority) \
	F(24, U32, array_id) \
	F(25, U32, array_task) \
	F(27, U32, array_throttle) \
	F(28, U32, het_id) \
	F(29, U32, het_offset) \
	F(110, U32, het_size) \
	F(30, U32, assoc_id) \
	F(31, U32, next_step) \
	F(38, HASH, script) \
	F(39, HASH, env) \
	F(132, U32, preempted_by) \
	F(42, U32, suspended) /* seconds, in pauses that are over */ \
	F(92, U32, hooks_left) /* runs of it that have not ended */ \
	F(9, U8, state) \
	F(10, U8, reason) \
	F(11, U8, held) /* the reason, or R_NONE */ \
	F(12, BOOL, run_again) /* requeue it once it has left its nodes */ \
	F(13, BOOL, superseded) /* a later run has this id */ \
	F(14, BOOL, has_canceller) \
	F(15, BOOL, completing) /* it has ended but still holds nodes */ \
	F(70, BOOL, warned) /* its --signal has been sent */ \
	F(71, U8, milestone) /* the percentage of its time last mailed */ \
	F(170, U8, started_by) \
	F(160, BOOL, imported) /* it ran elsewhere, and is only history */ \
	F(43, BOOL, lending) /* its CPUs, since it was suspended */ \
	F(91, U8, hook) /* the last that was begun */

struct job {
	MEMBERS(JOB)
	/* In the controller: */
	uint8_t victim; /* its mode, while the scheduler weighs preempting it */
	uint8_t told; /* the state that events.c last saw */
	bool switches_waived; /* it has waited long enough for --switches */
	uint32_t preempt_level;
	struct folded *folded; /* see fold.h before using `spec` */
	struct array *array;
	struct booking booking;
	struct shape *shape; /* while it is queued */
	struct twig twig; /* in its shape, or among the jobs that could be
			     preempted */
	struct link dirty, namesakes;
	struct knot by_request, by_name;
	struct timer timer;
	struct vec steps; /* those that run */
	peer_id owner; /* its srun or salloc */
};
DECLARE(job)

const char *state_name(enum job_state state);
const char *state_brief(enum job_state state);
/* A name or a brief one, in any case; NO_STATE if it is neither. */
enum job_state state_parse(const char *text);
const char *reason_name(enum reason reason);

/* The one place where a job's state changes; refuses what cannot follow. */
int job_move(struct job *j, enum job_state to, int64_t now, struct err *err);

static inline bool job_has_ended(const struct job *j)
{
	return j->state > SUSPENDED;
}

/* It has ended and left its nodes, and will not run again by itself. */
static inline bool job_is_done(const struct job *j)
{
	return job_has_ended(j) && !j->completing;
}

/* It has its nodes, but nothing of it may run on them yet. */
static inline bool job_is_in_prolog(const struct job *j)
{
	return j->hooks_left && !job_has_ended(j);
}

/* Before its first hook, it waits for nodes to be powered up. */
static inline bool job_is_booting(const struct job *j)
{
	return j->hooks_left && j->hook == HOOK_NONE;
}

/* The state as squeue and scontrol show it. */
enum job_state job_shown_state(const struct job *j);
const char *job_partition(const struct job *j);
uint32_t job_task_count(const struct job *j); /* that the record stands for */
/* When its time is up; 0 if it has not started or has no limit. */
int64_t job_limit_time(const struct job *j);
int64_t job_elapsed(const struct job *j, int64_t now);
/* 7, 7_3 or 7_[1-4%2] */
void job_print_id(struct buf *out, const struct job *j);
/* 3 or 1-4%2 */
void job_print_tasks(struct buf *out, const struct job *j);
/* 0 or batch */
void step_print_id(struct buf *out, uint32_t id);
/* The worse of two wait statuses, by the exit code that a shell would give. */
uint32_t status_worse(uint32_t a, uint32_t b);
int status_exit_code(uint32_t status);

/* Blank, in a shallow copy, what is not for readers. Nothing is freed. */
void job_redact(struct job *copy);
void step_redact(struct step *copy);
