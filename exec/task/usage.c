/* What a step's processes use.
 *
 * CPU time and I/O are the kernel's totals, which pass to whoever reaps a
 * process. Memory held by several processes at once has to be sampled: soon
 * after the start, and then ever less often, up to the site's interval.
 */
#include <stdio.h>

#include "core/os/file.h"
#include "core/text/quantity.h"
#include "exec/task/features.h"
#include "exec/task/shepherd.h"

enum { FIRST_SAMPLE_MS = 500 };

struct tally {
	uint64_t user_time, system_time, faults, read, written, rss, vm;
};

static struct {
	struct tally *tasks; /* the latest, but the peaks of memory */
	struct tally reaped; /* all processes that have ended */
	struct tally unclaimed; /* those since the last task */
	uint64_t read, written; /* by the shepherd's children until then */
	struct tally strays; /* those that run, and have left their task */
	uint64_t peak; /* of all tasks at once */
	int64_t start;
	uint64_t pause_ms, interval_ms;
	struct event *timer;
} the;

static uint64_t microseconds(struct timeval t)
{
	return t.tv_sec * UINT64_C(1000000) + t.tv_usec;
}

/* The kernel adds a child's to its parent's process, but not to the thread. */
static void count_reaped_io(uint64_t *read, uint64_t *written)
{
	uint64_t own_read, own_written;

	process_read_io("self", read, written);
	process_read_io("thread-self", &own_read, &own_written);
	*read -= MIN(*read, own_read);
	*written -= MIN(*written, own_written);
}

static void add_rusage(struct tally *t, const struct rusage *used)
{
	t->user_time += microseconds(used->ru_utime);
	t->system_time += microseconds(used->ru_stime);
	t->faults += used->ru_majflt;
	t->rss = MAX(t->rss, used->ru_maxrss * UINT64_C(1024));
}

static void add_process(struct tally *t, const struct member_process *p)
{
	uint64_t read, written;
	char pid[16];

	snprintf(pid, sizeof pid, "%d", p->pid);
	process_read_io(pid, &read, &written);
	*t = (struct tally){ t->user_time + p->user_time,
			     t->system_time + p->system_time,
			     t->faults + p->faults,
			     t->read + read,
			     t->written + written,
			     t->rss + p->resident,
			     t->vm + p->size };
}

static void update(struct tally *kept, struct tally now)
{
	now.rss = MAX(now.rss, kept->rss);
	now.vm = MAX(now.vm, kept->vm);
	*kept = now;
}

/* Returns the memory that is held now. */
static uint64_t look(const struct shepherd *s)
{
	struct tally *now = xcalloc(s->ntasks + 1, sizeof *now);
	struct vec family = { 0 };
	uint64_t held = 0;

	family_list(&family);
	EACH (const struct member_process, p, &family) {
		uint32_t i = 0;

		while (i < s->ntasks && s->tasks[i].pid != p->elder)
			i++;
		add_process(&now[i], p);
		held += p->resident;
	}
	for (uint32_t i = 0; i < s->ntasks; i++)
		if (s->tasks[i].pid)
			update(&the.tasks[i], now[i]);
	the.strays = now[s->ntasks];
	the.peak = MAX(the.peak, held);
	family_free(&family);
	free(now);
	return held;
}

static struct usage total(const struct shepherd *s)
{
	struct usage sum = { the.strays.user_time, the.strays.system_time,
			     the.peak };

	for (uint32_t i = 0; i < s->ntasks; i++) {
		const struct tally *t = &the.tasks[i];

#define OF_TASK(value) { value, value, s->tasks[i].rank, s->launch->node }
		usage_add(&sum, &(struct usage){
					t->user_time, t->system_time, t->rss, 1,
					OF_TASK(t->user_time + t->system_time),
					OF_TASK(t->rss), OF_TASK(t->vm),
					OF_TASK(t->faults), OF_TASK(t->read),
					OF_TASK(t->written) });
#undef OF_TASK
	}
	return sum;
}

/* A full series drops every other sample, and goes on at half the rate. */
static void thin_out(struct vec *profile)
{
	uint32_t kept = 0;

	for (uint32_t i = 0; i < profile->n; i++) {
		if ((profile->n - i) % 2)
			profile->v[kept++] = profile->v[i];
		else
			wire_free(sample_schema, profile->v[i]);
	}
	profile->n = kept;
	the.pause_ms = the.interval_ms *= 2;
}

static void record(struct shepherd *s, const struct usage *used, uint64_t held)
{
	const struct launch *l = s->launch;
	struct sample *sample;

	if (l->tuning.profile != YES)
		return;
	if (s->result.profile.n >= MAX(PROFILE_SAMPLES / MAX(l->nnodes, 1), 2))
		thin_out(&s->result.profile);
	sample = NEW(struct sample);
	*sample = (struct sample){ l->node,
				   clock_ms() - the.start,
				   used->user_time + used->system_time,
				   held,
				   used->read.total,
				   used->written.total };
	vec_add(&s->result.profile, sample);
}

static void sample_later(void)
{
	the.pause_ms = MIN(the.pause_ms, the.interval_ms);
	event_add(the.timer,
		  &(struct timeval){ (time_t)(the.pause_ms / 1000),
				     (long)(the.pause_ms % 1000) * 1000 });
	the.pause_ms *= 2;
}

static void on_timer(int fd UNUSED, short what UNUSED, void *arg)
{
	struct shepherd *s = arg;
	struct usage used;
	uint64_t held;

	if (!s->running)
		return;
	held = look(s);
	used = total(s);
	record(s, &used, held);
	sample_later();
}

static int begin(struct shepherd *s, struct err *err UNUSED)
{
	uint32_t seconds = s->launch->tuning.sample_seconds
				   ?: s->node->conf.sample_seconds;

	the.tasks = xcalloc(s->ntasks, sizeof *the.tasks);
	the.start = clock_ms();
	count_reaped_io(&the.read, &the.written);
	if (seconds && seconds != INFINITE) {
		the.interval_ms = seconds * UINT64_C(1000);
		the.pause_ms = FIRST_SAMPLE_MS;
		the.timer = evtimer_new(s->base, on_timer, s);
		sample_later();
	}
	return 0;
}

static void reaped(const struct rusage *used)
{
	add_rusage(&the.reaped, used);
	add_rusage(&the.unclaimed, used);
}

/* All that has been reaped since the last task counts as this one's. */
static void task_ended(struct task *task, uint32_t status UNUSED)
{
	uint64_t read = the.read, written = the.written;

	count_reaped_io(&the.read, &the.written);
	the.unclaimed.read = the.read - MIN(the.read, read);
	the.unclaimed.written = the.written - MIN(the.written, written);
	update(&the.tasks[task - task->shepherd->tasks], the.unclaimed);
	the.unclaimed = (struct tally){ 0 };
}

static void receive(struct shepherd *s, enum msg_type type, void *body)
{
	struct measurement m = { s->launch->run, .profile = s->result.profile };

	if (type != MSG_CONTROL ||
	    ((const struct run_control *)body)->what != CONTROL_MEASURE ||
	    !the.tasks || !s->agent)
		return;
	look(s);
	m.usage = total(s);
	for (uint32_t i = 0; i < s->ntasks; i++)
		if (s->tasks[i].pid)
			u32s_add(&m.pids, s->tasks[i].pid);
	conn_send(s->agent, MSG_MEASURED, 0, &m);
	u32s_free(&m.pids);
}

static void end(struct shepherd *s)
{
	struct usage *used = &s->result.usage;

	if (!the.tasks)
		return;
	*used = total(s);
	used->user_time = the.reaped.user_time;
	used->system_time = the.reaped.system_time;
	record(s, used, 0);
}

static void forget(struct shepherd *s UNUSED)
{
	if (the.timer)
		event_free(the.timer);
	free(the.tasks);
	memset(&the, 0, sizeof the);
}

const struct feature usage_feature = { .begin = begin,
				       .reaped = reaped,
				       .task_ended = task_ended,
				       .receive = receive,
				       .end = end,
				       .forget = forget };
