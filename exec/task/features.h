/* exec/task/features.h - what a shepherd does beside running tasks.
 *
 * Each feature has a file, in which it keeps its state, and any of these hooks.
 * They run in the order of the list, but end() in the reverse order. A hook
 * that fails keeps the step from starting.
 */
#pragma once

#include <sys/resource.h>

#include "core/model/proto.h"

struct shepherd;
struct task;

struct feature {
	/* Before the first task. The common environment may be changed. */
	int (*begin)(struct shepherd *s, struct err *err);
	/* In the shepherd, just before this task is forked. */
	int (*before_task)(struct task *task, struct err *err);
	/* In the task's process: first with the shepherd's rights, and then
	 * with the user's and the task's own environment, just before exec().
	 */
	int (*enter_task)(struct task *task, struct err *err);
	int (*exec_task)(struct task *task, struct err *err);
	/* In the shepherd, once it has forked the tasks. */
	void (*started)(struct shepherd *s);
	/* Any process has ended. If it is a task, task_ended() follows. */
	void (*reaped)(const struct rusage *used);
	void (*task_ended)(struct task *task, uint32_t status);
	/* Any message from srun or from the agent. */
	void (*receive)(struct shepherd *s, enum msg_type type, void *body);
	/* The processes have gone. It may add to the result, and call
	 * io_tell(). It is called even if begin() failed or was not reached. */
	void (*end)(struct shepherd *s);
	/* The claim has been released; the result is reported next. */
	void (*leave)(struct shepherd *s);
	/* After a batch step, if the shepherd may serve another: frees and
	 * resets all that such a step has kept. */
	void (*forget)(struct shepherd *s);
};

#define FEATURES(F) \
	F(inherit) \
	F(foreign) \
	F(bind) \
	F(cgroup) \
	F(gpus) \
	F(memory) \
	F(usage) \
	F(mpi) \
	F(task_hooks) \
	F(login)

#define F(name) extern const struct feature name##_feature;
FEATURES(F)
#undef F

int features_begin(struct shepherd *s, struct err *err);
int features_before_task(struct task *task, struct err *err);
int features_enter_task(struct task *task, struct err *err);
int features_exec_task(struct task *task, struct err *err);
void features_started(struct shepherd *s);
void features_reaped(const struct rusage *used);
void features_task_ended(struct task *task, uint32_t status);
void features_receive(struct shepherd *s, enum msg_type type, void *body);
void features_end(struct shepherd *s);
void features_leave(struct shepherd *s);
void features_forget(struct shepherd *s);
