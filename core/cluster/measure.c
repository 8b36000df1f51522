/* Asking a running step's nodes what it has used so far. */
#include "core/cluster/parts.h"

enum { POLL_SECONDS = 5 };

struct poll {
	struct link link;
	struct timer timer;
	peer_id asker;
	struct bitmap awaited; /* by the index of the share */
	struct measurement sum;
};

static void poll_free(struct cluster *c, struct poll *poll)
{
	list_remove(&c->polls, &poll->link);
	bitmap_free(&poll->awaited);
	wire_clear(measurement_schema, &poll->sum);
	free(poll);
}

static void answer(struct cluster *c, struct timer *timer)
{
	struct poll *poll = OWNER(timer, struct poll, timer);

	poll->sum.silent += bitmap_count(&poll->awaited);
	cluster_reply(c, poll->asker, MSG_MEASURE, &poll->sum);
	timer_set(c, timer, 0);
	poll_free(c, poll);
}

void profile_add(struct vec *profile, const struct vec *samples)
{
	/* Nodes keep to a smaller budget; this bounds one that does not. */
	enum { MOST = 64 * PROFILE_SAMPLES };

	EACH (const struct sample, sample, samples)
		if (profile->n < MOST)
			vec_add(profile, wire_dup(sample_schema, sample));
}

int on_measure(struct cluster *c, struct call *call, struct err *err)
{
	const struct run_id *run = call->body;
	const struct step *step = step_find(call->job, run->step);
	struct poll *poll;

	if (!step)
		return err_code(err, E_ALREADY_DONE,
				"that step of job %u is not running", run->job);
	poll = NEW(struct poll);
	*poll = (struct poll){ .timer.fire = answer,
			       .asker = call->who->peer,
			       .sum = { step_run(step), step->usage } };
	profile_add(&poll->sum.profile, &step->profile);
	list_append(&c->polls, &poll->link);
	for (uint32_t i = 0; i < step->shares.n; i++) {
		const struct share *share = step->shares.v[i];

		if (!share->done && share->node && share->node->peer)
			bit_set(&poll->awaited, i);
		else
			poll->sum.silent += !share->done;
	}
	step_control(c, step, (struct run_control){ .what = CONTROL_MEASURE });
	timer_set(c, &poll->timer,
		  c->now + (bitmap_count(&poll->awaited) ? POLL_SECONDS : 0));
	return 0;
}

void polls_hear(struct cluster *c, const struct step *step,
		const struct share *share, const struct measurement *m)
{
	struct run_id run = step_run(step);
	uint32_t index = 0;

	while (c->polls.first && step->shares.v[index] != share)
		index++;
	for (struct link *link = c->polls.first, *next; link; link = next) {
		struct poll *poll = OWNER(link, struct poll, link);

		next = link->next;
		if (memcmp(&poll->sum.run, &run, sizeof run) != 0 ||
		    !bit_test(&poll->awaited, index))
			continue;
		bit_clear(&poll->awaited, index);
		usage_add(&poll->sum.usage, &m->usage);
		profile_add(&poll->sum.profile, &m->profile);
		for (uint32_t i = 0; i < MIN(m->pids.n, share->ntasks); i++)
			u32s_add(&poll->sum.pids, m->pids.v[i]);
		if (!bitmap_count(&poll->awaited))
			answer(c, &poll->timer);
	}
}

int on_measured(struct cluster *c, struct call *call, struct err *err UNUSED)
{
	const struct measurement *m = call->body;
	const struct job *j = job_find(c, m->run.job);
	const struct step *step = j && j->restarts == m->run.restarts
					  ? step_find(j, m->run.step)
					  : NULL;

	if (step)
		EACH (const struct share, share, &step->shares)
			if (str_eq(share->name, call->who->node))
				polls_hear(c, step, share, m);
	return 0;
}

void polls_free(struct cluster *c)
{
	while (c->polls.first)
		poll_free(c, OWNER(c->polls.first, struct poll, link));
}
