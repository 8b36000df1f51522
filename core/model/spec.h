/* core/model/spec.h - what a user asks for, of a job or of a step.
 *
 * Zero means "not given" throughout. An option takes a member here, a row in
 * options.c, and the code that acts on it.
 */
#pragma once

#include "core/model/tuning.h"

enum {
	SCRIPT_MAX = 4 << 20,
	ENV_MAX = 4 << 20,
	SPEC_MAX = 2 << 20, /* all options and arguments together */
	HINTS_MAX = 1024,
	TASKS_MAX = 1 << 20,
	NICE_MAX = 2147483645,
};

/* --mem=0 and its kin: all that the node has. */
#define MEM_ALL (UINT64_C(1) << 62)

enum job_kind { JOB_BATCH, JOB_SALLOC, JOB_SRUN };
enum open_mode { OPEN_DEFAULT, OPEN_TRUNCATE, OPEN_APPEND };
enum exclusive { EXCLUSIVE_NO, EXCLUSIVE_NODE, EXCLUSIVE_USER };

/* The values are those that Lua policies know. */
enum mail_event {
	MAIL_BEGIN = 1 << 0,
	MAIL_END = 1 << 1,
	MAIL_FAIL = 1 << 2,
	MAIL_REQUEUE = 1 << 3,
	MAIL_TIME_100 = 1 << 4,
	MAIL_TIME_90 = 1 << 5,
	MAIL_TIME_80 = 1 << 6,
	MAIL_TIME_50 = 1 << 7,
	MAIL_STAGE_OUT = 1 << 8,
	MAIL_ARRAY_TASKS = 1 << 9,
	MAIL_INVALID_DEPEND = 1 << 10,
};

#define NODE_COUNT(F) \
	F(1, U32, min) \
	F(2, U32, max) \
	F(3, U32S, choices) /* ranges: the only counts allowed */
RECORD(node_count, NODE_COUNT)

/* The least that a node must have; a job also uses no more threads. */
#define NODE_PARTS(F) \
	F(1, U32, sockets) \
	F(2, U32, cores) /* in each socket */ \
	F(3, U32, threads) /* in each core */
RECORD(node_parts, NODE_PARTS)

/* --switches */
#define SWITCH_LIMIT(F) \
	F(1, U32, count) \
	F(2, U32, seconds) /* how long to wait for so few */
RECORD(switch_limit, SWITCH_LIMIT)

/* --signal */
#define WARNING(F) \
	F(1, U32, signal) \
	F(2, U32, seconds) \
	F(3, BOOL, batch_only)
RECORD(warning, WARNING)

#define SPEC(F) \
	F(1, U8, kind) \
	F(2, BOOL, hold) \
	F(3, U8, requeue) /* enum answer */ \
	F(4, U8, kill_on_invalid_dep) /* enum answer */ \
	F(5, U8, open_mode) \
	F(6, U8, exclusive) \
	F(7, BOOL, overcommit) \
	F(8, BOOL, no_shell) /* the allocation outlives its salloc */ \
	F(9, STR, name) \
	F(10, STR, partition) /* may be a list */ \
	F(11, STR, account) \
	F(12, STR, qos) \
	F(13, STR, reservation) \
	F(14, STR, wckey) \
	F(15, STR, comment) \
	F(16, STR, admin_comment) \
	F(17, STR, dependency) \
	F(18, STR, array) \
	F(19, I64, begin) \
	F(20, I64, deadline) \
	F(21, U32, time_limit) /* minutes, or INFINITE */ \
	F(22, U32, time_min) \
	F(23, I32, nice) \
	F(130, I32, site_factor) /* added to its priority */ \
	F(24, U32, priority) /* set by an administrator */ \
	F(25, EMBED(node_count), nodes) \
	F(26, U32, ntasks) \
	F(27, U32, ntasks_per_node) \
	F(28, U32, cpus_per_task) \
	F(29, U32, min_cpus) /* on each node */ \
	F(30, U64, mem_per_node) /* megabytes, or MEM_ALL */ \
	F(31, U64, mem_per_cpu) \
	F(32, STR, nodelist) \
	F(33, STR, exclude) \
	F(34, STR, constraint) \
	F(35, STR, licenses) \
	F(36, STR, tres_per_job) /* these three as in gres/gpu:a100:2 */ \
	F(37, STR, tres_per_node) \
	F(38, STR, tres_per_task) \
	F(39, STRS, argv) /* of a script, its path comes first */ \
	F(40, STR, work_dir) \
	F(41, STR, submit_dir) \
	F(42, STR, submit_host) \
	F(43, STR, std_in) \
	F(44, STR, std_out) \
	F(45, STR, std_err) \
	F(46, STR, export) \
	F(47, U32, umask) \
	F(48, U32, mail_type) \
	F(49, STR, mail_user) \
	F(50, EMBED(warning), warning) \
	F(110, STR, distribution) \
	F(100, STR, tres_per_socket) \
	F(101, U64, mem_per_gpu) \
	F(102, U32, cpus_per_gpu) \
	F(103, U32, ntasks_per_gpu) \
	F(104, STR, gpu_bind) \
	F(105, EMBED(switch_limit), switches) \
	F(106, U8, gres_flags) \
	F(107, BOOL, gpus_per_node_given) /* and not only --gres */ \
	F(108, BOOL, oversubscribe) \
	F(109, U32, \
	  default_limit) /* the time limit that it was given unasked */ \
	F(177, EMBED(tuning), tuning) \
	F(70, BOOL, contiguous) \
	F(71, BOOL, use_min_nodes) \
	F(72, BOOL, spread_job) \
	F(73, BOOL, no_kill) /* it goes on when one of its nodes fails */ \
	F(74, STR, prefer) \
	F(75, U64, tmp_disk) /* megabytes on each node */ \
	F(76, U32, ntasks_per_core) \
	F(77, U32, ntasks_per_socket) \
	F(78, EMBED(node_parts), parts) \
	F(79, BOOL, login_env) /* start from the user's login environment */ \
	F(80, STR, extra) \
	F(170, STR, submit_line) \
	F(81, STR, hints) /* likely mistakes in its script, one to a line */
RECORD(spec, SPEC)

/* A line of a --multi-prog file. */
#define PROGRAM(F) \
	F(1, U32S, ranks) /* ranges; none stands for all that are left */ \
	F(2, STRS, argv)
RECORD(program, PROGRAM)

#define TERMINAL(F) \
	F(1, U32, rows) \
	F(2, U32, columns) \
	F(3, BYTES, keys) /* termios's c_cc */ \
	F(4, BOOL, utf8)
RECORD(terminal, TERMINAL)

/* The file that sbcast makes on each node. */
#define COPY(F) \
	F(1, STR, path) /* a pattern */ \
	F(2, U64, size) \
	F(3, U32, mode) \
	F(4, I64, accessed) \
	F(5, I64, modified) \
	F(6, BOOL, preserve) /* those two times */ \
	F(7, BOOL, force)
RECORD(copy, COPY)

/* What only a step has. */
#define STEP_SPEC(F) \
	F(1, BOOL, label) \
	F(2, BOOL, exact) \
	F(3, BOOL, overlap) \
	F(18, BOOL, interactive) /* salloc's shell, on the first node */ \
	F(19, BOOL, whole) \
	F(MUST | 170, BOOL, \
	  logins) /* it holds ssh sessions, and has no srun */ \
	F(20, BOOL, unbuffered) \
	F(21, BOOL, preserve_env) \
	F(22, U8, kill_on_bad_exit) /* enum answer */ \
	F(23, U32, wait) /* seconds after the first exit, or INFINITE */ \
	F(24, U32, relative) /* the first of the job's nodes, plus one */ \
	F(25, LIST(program), programs) \
	F(26, REC(terminal), terminal) /* of task zero */ \
	F(27, REC(copy), copy) /* in place of a program */ \
	F(28, U32, first_rank) /* these two if it is one of several parts */ \
	F(29, U32, all_tasks) \
	F(4, BOOL, ends_job) /* srun made the job for this step */ \
	F(45, U32, tree_width) /* of a copy; INFINITE for no tree */ \
	F(30, STR, task_prolog) \
	F(31, STR, task_epilog)
RECORD(step_spec, STEP_SPEC)

/* Refuses values that no command sends, and ones past a stated limit. */
int spec_check(const struct spec *spec, struct err *err);
/* The least nodes and tasks that it implies; never zero. */
uint32_t spec_min_nodes(const struct spec *spec);
uint32_t spec_min_tasks(const struct spec *spec);
