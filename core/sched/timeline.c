#include "core/sched/timeline.h"

#include "core/model/license.h"
#include "core/sched/preempt.h"
#include "core/sched/reserve.h"
#include "core/text/quantity.h"

/* Units of work. */
enum {
	PLACE_WORK = 8,
	JOB_WORK = 4,
	NODES_PER_UNIT = 256,
	CHANGES_PER_UNIT = 4
};

enum { NODES_AHEAD = 8, CHANGES_AHEAD = 3 };

void timeline_clear(struct timeline *t)
{
	for (uint32_t i = 0; i < t->nnodes; i++)
		free(t->nodes[i].v);
	free(t->nodes);
	t->nodes = NULL;
	t->nnodes = 0;
	t->licenses.good_until = 0;
}

void timeline_free(struct timeline *t)
{
	timeline_clear(t);
	free(t->licenses.v);
	idmap_free(&t->licensed);
	bitmap_free(&t->candidates);
	for (int i = 0; i < ROOMY_SIZES; i++)
		bitmap_free(&t->roomy[i]);
	free(t);
}

static struct track *track_of(const struct sched *s, uint32_t node)
{
	struct timeline *t = s->timeline;
	uint32_t n = s->site->nodes.n;

	if (node >= t->nnodes) {
		t->nodes = xrealloc(t->nodes, n * sizeof *t->nodes);
		memset(t->nodes + t->nnodes, 0,
		       (n - t->nnodes) * sizeof *t->nodes);
		t->nnodes = n;
	}
	return &t->nodes[node];
}

static const uint32_t roomy_sizes[ROOMY_SIZES] = { 2,  3,  4,  5,  6,  7,
						   8,  10, 12, 16, 20, 24,
						   32, 48, 64, 128 };

void timeline_node_changed(struct timeline *t, const struct node *node)
{
	int64_t free_cpus = (int64_t)node->hw.cpus - node->used.cpus;

	for (int i = 0; i < ROOMY_SIZES; i++)
		(free_cpus >= roomy_sizes[i] ? bit_set : bit_clear)(
			&t->roomy[i], node->index);
}

void timeline_skip_cramped(const struct timeline *t, const struct need *need,
			   const struct partition *p, struct bitmap *nodes)
{
	int n = 0;

	while (n < ROOMY_SIZES && roomy_sizes[n] <= need->cpus_per_task)
		n++;
	if (n && need_in(need, p).jobs_per_cpu <= 1)
		bitmap_and(nodes, &t->roomy[n - 1]);
}

int64_t span_end(int64_t from, uint32_t minutes)
{
	return from +
	       (minutes == INFINITE ? 2 * FAR_FUTURE : minutes * INT64_C(60));
}

int64_t timeline_job_end(const struct sched *s, const struct job *j)
{
	int64_t end = job_has_ended(j) ? *s->now : job_limit_time(j);

	/* Nobody can say when a suspended job will go on. */
	return !end || j->state == SUSPENDED ? FAR_FUTURE
					     : MAX(end, *s->now + 1);
}

/* The job's share of the node. */
static const struct share *share_on(const struct job *j,
				    const struct node *node)
{
	/* They were in the order of the nodes when the job started. */
	for (uint32_t low = 0, high = j->shares.n; low < high;) {
		uint32_t middle = low + (high - low) / 2;
		const struct share *share = j->shares.v[middle];

		if (share->node == node)
			return share;
		if (share->node && share->node->index < node->index)
			low = middle + 1;
		else
			high = middle;
	}
	EACH (const struct share, share, &j->shares)
		if (share->node == node)
			return share;
	abort();
}

static void track_insert(struct track *track, const struct change *change)
{
	uint32_t i = track->n;

	if (track->n == track->cap) {
		track->cap = MAX(2 * track->cap, 2);
		track->v = xrealloc(track->v, track->cap * sizeof *track->v);
	}
	while (i && track->v[i - 1].at > change->at)
		i--;
	memmove(&track->v[i + 1], &track->v[i],
		(track->n++ - i) * sizeof *track->v);
	track->v[i] = *change;
}

/* Removes the changes of a hold or of a job; with neither, those of all jobs.
 */
static void track_remove(struct track *track, const struct hold *hold,
			 const struct job *j)
{
	uint32_t kept = 0;

	for (uint32_t i = 0; i < track->n; i++)
		if ((track->v[i].hold != hold || (j && track->v[i].job != j)) &&
		    kept++ != i)
			track->v[kept - 1] = track->v[i];
	track->n = kept;
	track->holds -= hold != NULL;
}

static void track_hold(struct track *track, const struct hold *hold,
		       struct room room)
{
	track_insert(track,
		     &(struct change){ hold->from, NULL, hold, -1, room });
	track_insert(track, &(struct change){ hold->to, NULL, hold, +1, room });
	track->holds++;
}

void timeline_hold(struct sched *s, const struct hold *hold)
{
	for (uint32_t i = 0; i < hold->nparts; i++)
		track_hold(track_of(s, hold->parts[i].node), hold,
			   hold->parts[i].room);
	if (hold->licenses.n)
		track_hold(&s->timeline->licenses, hold, (struct room){ 0 });
	s->timeline->held += hold->nparts;
	s->timeline->work += (uint64_t)JOB_WORK * hold->nparts;
}

void timeline_release(struct sched *s, const struct hold *hold)
{
	for (uint32_t i = 0; i < hold->nparts; i++)
		track_remove(&s->timeline->nodes[hold->parts[i].node], hold,
			     NULL);
	if (hold->licenses.n)
		track_remove(&s->timeline->licenses, hold, NULL);
	s->timeline->held -= hold->nparts;
	s->timeline->work += hold->nparts;
}

/* A track is read again when a job that it lists becomes overdue. */
static void track_add_job(const struct sched *s, struct track *track,
			  const struct job *j, struct room room)
{
	int64_t end = timeline_job_end(s, j);

	track_insert(track, &(struct change){ end, j, NULL, +1, room });
	track->good_until = MIN(track->good_until, end);
	s->timeline->work += JOB_WORK + track->n / (4 * CHANGES_PER_UNIT);
}

/* True if the running jobs have to be added again. */
static bool track_expire(const struct sched *s, struct track *track)
{
	if (track->good_until > *s->now)
		return false;
	track_remove(track, NULL, NULL);
	track->good_until = INT64_MAX;
	return true;
}

/* Keeps up the tracks that have been read; the others wait until they are. */
static void retrack(struct sched *s, const struct job *j, bool present)
{
	struct timeline *t = s->timeline;

	EACH (const struct share, share, &j->shares) {
		struct track *track =
			share->node && share->node->index < t->nnodes
				? &t->nodes[share->node->index]
				: NULL;

		if (!track || !track->good_until)
			continue;
		track_remove(track, NULL, j);
		if (present)
			track_add_job(s, track, j, share_room(share));
	}
	if (j->spec->licenses)
		t->licenses.good_until = 0;
	s->stale = true;
}

void sched_end_changed(struct sched *s, const struct job *j)
{
	if (j->shares.n)
		retrack(s, j, true);
}

void timeline_job_booked(struct sched *s, struct job *j, int sign)
{
	if (!j->shares.n)
		return;
	retrack(s, j, sign > 0);
	s->queue->freed |= sign < 0;
	if (sign > 0 && j->spec->licenses)
		idmap_put(&s->timeline->licensed, j->id, j);
	else
		idmap_del(&s->timeline->licensed, j->id);
}

struct window window_for(struct sched *s, int64_t from, uint32_t minutes)
{
	return (struct window){ from, span_end(from, minutes) + s->margin,
				.s = s };
}

static bool applies(const struct window *w, const struct change *c)
{
	return c->hold ? c->hold->active : !w->preempting || !gives_way(c->job);
}

/* Notes the change in the window's answer. True if it is past its start. */
static bool observe(struct window *w, const struct change *c)
{
	if (c->at <= w->from)
		w->last = MAX(w->last, c->at);
	else if (c->sign > 0 && (!w->next || c->at < w->next))
		w->next = c->at;
	return c->at > w->from;
}

/* Whether the rest of a track can be left unread. */
static bool is_beyond(const struct window *w, const struct change *c)
{
	return c->at >= w->to && w->next && c->at >= w->next;
}

/* A job that is suspended gives its CPUs and keeps all else. */
static void add_victims(const struct sched *s, const struct node *node,
			struct room *room)
{
	EACH (const struct job, j, &node->jobs) {
		struct room part;

		if (!gives_way(j))
			continue;
		part = share_room(share_on(j, node));
		if (only_lends(j))
			part = (struct room){ part.cpus, part.open_cpus };
		room_add(room, &part, +1);
	}
	s->timeline->work += node->jobs.n;
}

/* A search goes through the nodes in order, and those of a large cluster do not
 * fit in the cache. */
static inline void fetch_ahead(const struct sched *s, uint32_t index)
{
	const struct track *track;
	const struct node *node;

	index += NODES_AHEAD;
	if (index >= MIN(s->timeline->nnodes, s->site->nodes.n))
		return;
	node = s->site->nodes.v[index];
	track = &s->timeline->nodes[index];
	__builtin_prefetch(&node->hw);
	__builtin_prefetch(&node->hw.mem);
	__builtin_prefetch(&node->index);
	__builtin_prefetch(&node->pools);
	__builtin_prefetch(&node->used.mem);
	for (uint32_t i = 0; i < MIN(track->n, CHANGES_AHEAD); i++) {
		__builtin_prefetch(&track->v[i]);
		__builtin_prefetch(&track->v[i].room.mem);
	}
}

struct room room_during(const struct node *node, void *arg)
{
	struct window *w = arg;
	struct sched *s = w->s;
	struct track *track = track_of(s, node->index);
	uint32_t pools = node->pools.n, i;
	struct room room, least;
	int64_t at = w->from;

	if (++s->timeline->work > w->give_up && w->give_up)
		return (struct room){ 0 };
	fetch_ahead(s, node->index);
	room_read_now(node, &room);
	if (w->preempting)
		add_victims(s, node, &room);
	if (w->from == *s->now && !track->holds)
		return room;
	if (track_expire(s, track))
		EACH (const struct job, j, &node->jobs)
			track_add_job(s, track, j,
				      share_room(share_on(j, node)));
	room_read_ever(node, &least);
	for (i = 0; i < track->n && !is_beyond(w, &track->v[i]); i++) {
		const struct change *c = &track->v[i];

		if (!applies(w, c) || (observe(w, c) && c->at >= w->to))
			continue;
		if (c->at > at) {
			room_min(&least, &room, pools);
			at = c->at;
		}
		room_add_in(&room, &c->room, c->sign, pools);
	}
	s->timeline->work += i / CHANGES_PER_UNIT;
	room_min(&least, &room, pools);
	return least;
}

static void add_licenses(int64_t *sum, const struct site *site,
			 const struct change *c)
{
	struct u32s of_job = { 0 };
	const struct u32s *counts = c->hold ? &c->hold->licenses : &of_job;

	if (c->job)
		job_licenses(site, c->job, &of_job);
	for (uint32_t i = 0; i < counts->n; i++)
		sum[i] += c->sign * (int64_t)counts->v[i];
	u32s_free(&of_job);
}

static void keep_least(int64_t *least, const int64_t *sum, uint32_t n)
{
	for (uint32_t i = 0; i < n; i++)
		least[i] = MIN(least[i], sum[i]);
}

static bool licenses_fit(struct window *w, const struct need *need)
{
	struct sched *s = w->s;
	struct track *track = &s->timeline->licenses;
	uint32_t n = s->site->licenses.n;
	int64_t *sum = xcalloc(n, 2 * sizeof *sum), *least = sum + n,
		at = w->from;
	bool fit;

	if (track_expire(s, track))
		IDMAP_EACH (const struct job, j, &s->timeline->licensed)
			track_add_job(s, track, j, (struct room){ 0 });
	for (uint32_t i = 0; i < n; i++)
		least[i] = INT32_MAX;
	for (const struct change *c = track->v;
	     w->preempting && c < track->v + track->n; c++)
		if (c->job && gives_way(c->job) && !only_lends(c->job))
			add_licenses(sum, s->site, c);
	for (uint32_t i = 0; i < track->n && !is_beyond(w, &track->v[i]); i++) {
		const struct change *c = &track->v[i];

		if (!applies(w, c) || (observe(w, c) && c->at >= w->to))
			continue;
		if (c->at > at) {
			keep_least(least, sum, n);
			at = c->at;
		}
		add_licenses(sum, s->site, c);
		s->timeline->work += JOB_WORK;
	}
	keep_least(least, sum, n);
	fit = licenses_allow(s, need, w->from, w->to, least);
	free(sum);
	return fit;
}

static void observe_reservations(struct window *w)
{
	int64_t next = reservations_next_change(w->s, w->from);
	int64_t since = reservations_next_change(w->s, w->last);

	if (next && (!w->next || next < w->next))
		w->next = next;
	if (since && since <= w->from)
		w->last = w->from;
}

bool timeline_fits(struct window *w, const struct need *need,
		   const struct partition *p, const struct bitmap *candidates)
{
	struct sched *s = w->s;
	bool fits;

	w->last = *s->now;
	w->next = 0;
	s->timeline->work += PLACE_WORK + s->site->nodes.n / NODES_PER_UNIT;
	fits = (!need->licenses.n || licenses_fit(w, need)) &&
	       place_during(s, need, p, candidates, w->from, w->to, room_during,
			    w, &s->placement);
	if (s->reservations.n)
		observe_reservations(w);
	return fits;
}

static struct room count_room_ever(const struct node *node, void *arg)
{
	((struct timeline *)arg)->work++;
	return room_ever(node, NULL);
}

bool timeline_fits_ever(struct sched *s, const struct need *need,
			const struct partition *p)
{
	struct timeline *t = s->timeline;
	struct need patient = *need;

	patient.switches = 0; /* it waits for them only so long */
	t->work += PLACE_WORK + s->site->nodes.n / NODES_PER_UNIT;
	bitmap_assign(&t->candidates, &p->members);
	bitmap_and(&t->candidates, &s->usable);
	return place(&patient, s->site, p, &t->candidates, count_room_ever, t,
		     &s->placement);
}
