#include "exec/controller/meter.h"

#include <sys/stat.h>
#include <time.h>

#include "exec/controller/controller.h"

/* A compute node can name any uid, so there is a bound. */
enum { USERS_MOST = 4096 };

uint64_t meter_clock(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * UINT64_C(1000000) + now.tv_nsec / 1000;
}

static void add_time(struct idmap *all, uint32_t key, uint64_t time)
{
	struct request_times *times = idmap_get(all, key);

	if (!times && all->n < USERS_MOST) {
		times = NEW(struct request_times);
		times->key = key;
		idmap_put(all, key, times);
	}
	if (times)
		series_add(&times->time, time);
}

void meter_request(struct meter *m, uint32_t type, uint32_t uid, uint64_t began)
{
	uint64_t time = meter_clock() - began;

	add_time(&m->by_type, type, time);
	add_time(&m->by_user, uid, time);
}

void meter_commit(struct meter *m)
{
	series_add(&m->sums.commit_time, meter_clock() - m->commit_began);
}

int64_t meter_settle(struct meter *m, struct cluster *c)
{
	uint64_t began = meter_clock(), passes = c->sched.passes;
	uint32_t pending = c->npending;
	int64_t next = cluster_settle(c);

	m->sums.since = m->sums.since ?: c->now;
	if (c->sched.passes != passes) {
		series_add(&m->sums.pass_time, meter_clock() - began);
		series_add(&m->sums.pass_depth, c->sched.depth);
		series_add(&m->sums.queue_length, pending);
		m->sums.last_pass = c->now;
	}
	return next;
}

static void free_times(struct idmap *all)
{
	IDMAP_EACH (struct request_times, times, all)
		free(times);
	idmap_free(all);
}

void meter_free(struct meter *m)
{
	free_times(&m->by_type);
	free_times(&m->by_user);
}

/* A folder has a link for each one in it, and two more. */
static uint32_t count_threads(void)
{
	struct stat st;

	return stat("/proc/self/task", &st) == 0 && st.st_nlink > 2
		       ? st.st_nlink - 2
		       : 1;
}

int on_statistics(struct controller *ctl, struct call *call,
		  struct err *err UNUSED)
{
	struct cluster *c = ctl->cluster;
	struct statistics s = ctl->meter.sums;
	bool sees_users = call->rights & OPERATOR ||
			  !(c->site->conf.private_data & PRIVATE_USERS);

	s.now = c->now;
	s.jobs = c->counts;
	s.pending = c->npending;
	s.running = c->nrunning;
	s.uncommitted = outbox_is_in_round(&ctl->outbox) + cluster_is_dirty(c);
	s.agents = map_count(&ctl->sessions);
	s.threads = count_threads();
	for (const struct link *link = ctl->outbox.held.first; link;
	     link = link->next)
		s.held++;
	IDMAP_EACH (struct request_times, times, &ctl->meter.by_type)
		vec_add(&s.by_type, times);
	IDMAP_EACH (struct request_times, times, &ctl->meter.by_user)
		if (sees_users || times->key == call->who->uid)
			vec_add(&s.by_user, times);
	cluster_reply(c, call->who->peer, call->type, &s);
	vec_free(&s.by_type);
	vec_free(&s.by_user);
	return 0;
}

int on_reset_statistics(struct controller *ctl, struct call *call,
			struct err *err UNUSED)
{
	struct cluster *c = ctl->cluster;
	struct meter *m = &ctl->meter;

	meter_free(m);
	m->sums = (struct statistics){ .since = c->now,
				       .backfilled_before =
					       m->sums.backfilled_before +
					       c->counts.backfilled };
	c->counts = (struct job_counts){ 0 };
	cluster_reply(c, call->who->peer, call->type, NULL);
	return 0;
}
