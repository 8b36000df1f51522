/* Running out of memory: noticing it, and telling the user what to ask for.
 * Where no cgroup holds a step to its limit, it is measured each second.
 */
#include <signal.h>

#include "core/text/quantity.h"
#include "exec/task/cgroup.h"
#include "exec/task/family.h"
#include "exec/task/features.h"

static struct memory_account found;
static struct event *timer;

static uint64_t own_megabytes(const struct launch *l)
{
	return l->share->mem ?: l->job_mem;
}

/* Resident sizes count a shared page once for each process, and so only say
 * when it is worth the kernel's while to work out the shares. */
static uint64_t measure(uint64_t limit)
{
	struct vec family = { 0 };
	uint64_t resident = 0, shared_out = 0;

	family_list(&family);
	EACH (const struct member_process, p, &family)
		resident += p->resident;
	if (resident > limit)
		EACH (const struct member_process, p, &family)
			shared_out += process_memory_share(p);
	family_free(&family);
	return resident > limit ? shared_out : resident;
}

static void check(int fd UNUSED, short what UNUSED, void *arg)
{
	struct shepherd *s = arg;

	if (!s->running)
		return;
	if (!cgroup_read_memory(&found) && !found.oom_kills) {
		uint64_t limit = confinement_ram(&s->node->conf.confine,
						 own_megabytes(s->launch));

		found.peak = measure(limit);
		found.oom_kills = found.peak > limit;
	}
	if (found.oom_kills)
		family_signal(SIGKILL);
}

static void started(struct shepherd *s)
{
	const struct launch *l = s->launch;
	bool kills_all = l->tuning.oom_kills_step == YES;

	if (!l->job_mem || !confinement_limits_memory(&s->node->conf.confine) ||
	    (cgroup_limits_memory() && !kills_all))
		return;
	timer = event_new(s->base, -1, EV_PERSIST, check, s);
	event_add(timer, &(struct timeval){ .tv_sec = 1 });
}

/* What it would have needed cannot be known: twice as much is a fair next try.
 */
static char *advise(const struct shepherd *s)
{
	const struct launch *l = s->launch;
	uint64_t limit = found.job_was_full ? l->job_mem : own_megabytes(l);
	uint64_t peak = DIV_UP(found.peak, 1 << 20) ?: limit,
		 next = MAX(2 * limit, peak + peak / 2);
	struct buf text = { 0 };

	buf_printf(&text, "out of memory on %s: the %s limit was ",
		   s->node->node, limit < l->job_mem ? "step's" : "job's");
	print_kilobytes(&text, limit << 10, 0);
	buf_adds(&text, " and the peak ");
	print_kilobytes(&text, peak << 10, 0);
	if (next >= 1024)
		buf_printf(&text, "; try --mem=%juG",
			   (uintmax_t)DIV_UP(next, 1024));
	else
		buf_printf(&text, "; try --mem=%juM", (uintmax_t)next);
	return buf_take(&text);
}

static void end(struct shepherd *s)
{
	struct buf step = { 0 };

	cgroup_read_memory(&found);
	if (!found.oom_kills)
		return;
	step_print_id(&step, s->launch->run.step);
	io_tell(s,
		"Detected %ju oom_kill event%s in StepId=%u.%s. Some of the step tasks have been OOM Killed.",
		(uintmax_t)found.oom_kills, found.oom_kills == 1 ? "" : "s",
		s->launch->run.job, step.p);
	buf_free(&step);
	free(s->result.note);
	s->result.note = advise(s);
	io_tell(s, "%s", s->result.note);
	if (s->result.state != TIMEOUT) {
		s->result.state = OUT_OF_MEMORY;
		s->result.status = STATUS_OUT_OF_MEMORY;
	}
}

static void forget(struct shepherd *s UNUSED)
{
	if (timer)
		event_free(timer);
	timer = NULL;
	found = (struct memory_account){ 0 };
}

const struct feature memory_feature = { .started = started,
					.end = end,
					.forget = forget };
