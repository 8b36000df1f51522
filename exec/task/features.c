#include "exec/task/features.h"

static const struct feature *const features[] = {
#define F(name) &name##_feature,
	FEATURES(F)
#undef F
};

#define EACH_WITH(hook, f) \
	for (const struct feature *const *f = features; \
	     f < features + LEN(features); f++) \
		if ((*f)->hook)

int features_begin(struct shepherd *s, struct err *err)
{
	EACH_WITH (begin, f)
		if ((*f)->begin(s, err) < 0)
			return -1;
	return 0;
}

int features_before_task(struct task *task, struct err *err)
{
	EACH_WITH (before_task, f)
		if ((*f)->before_task(task, err) < 0)
			return -1;
	return 0;
}

int features_enter_task(struct task *task, struct err *err)
{
	EACH_WITH (enter_task, f)
		if ((*f)->enter_task(task, err) < 0)
			return -1;
	return 0;
}

int features_exec_task(struct task *task, struct err *err)
{
	EACH_WITH (exec_task, f)
		if ((*f)->exec_task(task, err) < 0)
			return -1;
	return 0;
}

void features_started(struct shepherd *s)
{
	EACH_WITH (started, f)
		(*f)->started(s);
}

void features_reaped(const struct rusage *used)
{
	EACH_WITH (reaped, f)
		(*f)->reaped(used);
}

void features_task_ended(struct task *task, uint32_t status)
{
	EACH_WITH (task_ended, f)
		(*f)->task_ended(task, status);
}

void features_receive(struct shepherd *s, enum msg_type type, void *body)
{
	EACH_WITH (receive, f)
		(*f)->receive(s, type, body);
}

void features_end(struct shepherd *s)
{
	for (size_t i = LEN(features); i--;)
		if (features[i]->end)
			features[i]->end(s);
}

void features_leave(struct shepherd *s)
{
	EACH_WITH (leave, f)
		(*f)->leave(s);
}

void features_forget(struct shepherd *s)
{
	EACH_WITH (forget, f)
		(*f)->forget(s);
}
