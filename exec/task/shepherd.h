/* exec/task/shepherd.h - one step on one node.
 *
 * The shepherd owns the tasks, their time limit and their streams. It needs no
 * daemon to go on, and leaves its result in its claim for whichever agent comes
 * for it. After a batch step it may serve another (spares.h). After any other
 * it exits without freeing anything.
 */
#pragma once

#include <sys/resource.h>

#include "core/cluster/stream.h"
#include "core/model/tasks.h"
#include "core/os/user.h"
#include "core/text/lines.h"
#include "exec/task/family.h"
#include "exec/task/spares.h"
#include "exec/task/spawner.h"
#include "net/shortcut.h"

struct task_output {
	int file; /* if it is labelled on its way to a file here; else zero */
	struct lines lines;
	struct buf recent; /* for sattach */
};

struct task {
	struct shepherd *shepherd;
	uint32_t rank;
	pid_t pid; /* zero once it has been reaped */
	pid_t first_pid, epilog; /* what that was, and what runs after it */
	/* Our ends of its pipes, by the task's descriptor; NULL once closed. */
	struct event *pipes[3];
	struct task_output outputs[2];
	size_t input_taken;
	uint32_t status;
	bool keeps_child_fd; /* a feature has put one there for the program */
};

struct shepherd {
	const struct node_context *node;
	struct launch *launch;
	struct identity user; /* borrowed */
	struct run_result result;
	int claim;

	struct event_base *base;
	struct conn *agent; /* NULL while there is none */
	struct listener *door; /* for the next one */
	struct event *limit, *grace, *sweep, *unkillable;
	bool suspended;
	bool stopping, abandoned, childless;
	bool spent; /* something of this step would outlast it here */

	struct task *tasks;
	uint32_t ntasks, running;
	struct strs env; /* what all tasks have in common */
	struct rlimit files; /* as it was before we raised it */
	/* On this pair a new task says why it could not start, or passes the
	 * script's standard error, which only the user may open. */
	int reports[2];
	int script_errors;

	struct stream stream; /* to srun */
	struct shortcut shortcut;
	struct event *relief; /* looks again while too much is queued */
	bool owes_resend;
	struct route routes[3];
	struct strs opened; /* the paths of the tasks' output files */
	struct vec viewers;
	struct vec input; /* pieces; the tasks are taking the first */
	uint32_t input_waits; /* tasks that have yet to take it */
	bool output_paused;
};

/* shepherd.c */
_Noreturn void shepherd_main(const struct node_context *node,
			     struct assignment work);
/* In a child that was forked with all signals blocked: gives them their default
 * actions, and unblocks them. */
void shepherd_yield_signals(void);
void shepherd_control(struct shepherd *s, const struct run_control *control);
/* Ends the step if all processes have gone and srun has all of their output. */
void shepherd_check_done(struct shepherd *s);

/* stuck.c */
void stuck_declare(struct shepherd *s);
void stuck_outlast(struct shepherd *s); /* returns when they have gone */

/* tasks.c */
int tasks_start(struct shepherd *s, struct err *err);
void tasks_read_reports(struct shepherd *s);
void tasks_free(struct shepherd *s);
/* The absolute path that a pattern stands for. */
char *task_file_name(const struct shepherd *s, const char *pattern,
		     uint32_t rank);

/* In a task's process. pty.c: makes it the leader of a session on the terminal.
 */
void pty_take_control(int theirs);
/* copy.c: does the work of an sbcast. */
_Noreturn void copy_receive(const struct shepherd *s);

/* io.c */
void io_init(struct shepherd *s);
/* Makes a task's pipes; `ends` gets the task's own. */
int io_open(struct task *task, int ends[3], struct err *err);
void io_begin(struct shepherd *s);
/* Tells a task with a terminal that its user has gone. */
void io_hang_up(struct shepherd *s);
void io_receive(struct shepherd *s, const struct segment *segment);
void io_task_ended(struct task *task, uint32_t status);
/* Sends what is left in the pipes, and closes them. */
void io_finish(struct shepherd *s);
/* Puts a line of ours into the step's standard error. */
PRINTF(2) void io_tell(struct shepherd *s, const char *format, ...);
