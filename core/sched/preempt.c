#include "core/sched/preempt.h"

#include "core/accounts/books.h"
#include "core/sched/plan.h"

enum {
	FIRST_BATCH =
		64, /* of possible victims; it doubles until they are enough */
	SINGLES_MOST = 32,
	WORK_PER_HUNT = 50000,
	JOB_WORK = 4,
};

static const struct scheduling *rules(const struct sched *s)
{
	return &s->site->conf.scheduling;
}

static const struct qos *qos_of(const struct sched *s, const struct job *j)
{
	return j->booking.qos ?: books_qos(s->books, j->spec->qos);
}

static const struct partition *partition_of(const struct sched *s,
					    const struct job *j)
{
	return site_partition(s->site, job_partition(j));
}

/* The mode that the job's partition or QOS gives it; zero for none. */
static uint8_t own_mode(const struct sched *s, const struct job *j)
{
	uint8_t mode = 0;
	struct err err;

	if (rules(s)->preempt_type == PREEMPT_BY_TIER)
		return partition_of(s, j) ? partition_of(s, j)->preempt_mode
					  : PREEMPT_OFF;
	if (qos_of(s, j) && qos_of(s, j)->preempt_mode)
		type_preempt_mode.parse(&type_preempt_mode, &mode,
					qos_of(s, j)->preempt_mode, &err);
	return mode;
}

enum preempt_mode preempt_action(const struct sched *s, const struct job *j)
{
	if (!rules(s)->preempt_type)
		return PREEMPT_OFF;
	return own_mode(s, j) & PREEMPT_ACTIONS ?: rules(s)->preempt_mode & PREEMPT_ACTIONS ?: PREEMPT_OFF;
}

uint32_t preempt_grace(const struct sched *s, const struct job *j)
{
	if (rules(s)->preempt_type == PREEMPT_BY_TIER)
		return partition_of(s, j) ? partition_of(s, j)->grace_time : 0;
	return qos_of(s, j) ? qos_of(s, j)->grace_time : 0;
}

static bool preempts_within(const struct sched *s, const struct job *j)
{
	return (own_mode(s, j) | rules(s)->preempt_mode) & PREEMPT_WITHIN;
}

bool preempts_by_qos(const struct sched *s, const struct job *j)
{
	return rules(s)->preempt_type == PREEMPT_BY_QOS && qos_of(s, j) &&
	       qos_of(s, j)->preempt.n;
}

static bool outranks(const struct sched *s, const struct lane *lane,
		     const struct job *j, const struct job *other)
{
	const struct qos *ours = qos_of(s, j), *theirs = qos_of(s, other);

	if (rules(s)->preempt_type == PREEMPT_BY_TIER)
		return lane->line->partition->tier > other->preempt_level;
	if (!ours || !theirs)
		return false;
	if (ours == theirs)
		return preempts_within(s, j) &&
		       priority_from(s, j, lane->base) > other->priority;
	return qos_preempts(ours, theirs);
}

/* The lowest level first, and there the youngest, which loses least. */
static bool gives_way_before(const struct twig *ta, const struct twig *tb)
{
	const struct job *a = OWNER(ta, struct job, twig),
			 *b = OWNER(tb, struct job, twig);

	return (CMP(a->preempt_level, b->preempt_level) ?: CMP(b->start, a->start) ?: CMP(b->serial, a->serial)) < 0;
}

static void enlist(struct sched *s, struct job *j)
{
	if (rules(s)->preempt_type == PREEMPT_BY_TIER)
		j->preempt_level = partition_of(s, j) ? partition_of(s, j)->tier
						      : UINT32_MAX;
	else
		j->preempt_level = qos_of(s, j) ? qos_of(s, j)->priority : 0;
	tree_insert(&s->queue->preemptable, &j->twig, gives_way_before);
}

void preempt_job_booked(struct sched *s, struct job *j, int sign)
{
	struct queue *q = s->queue;

	if (!j->shares.n)
		return;
	if (sign < 0) {
		tree_remove(&q->preemptable, &j->twig);
		idmap_del(&q->displaced, j->id);
		return;
	}
	if (rules(s)->preempt_type)
		enlist(s, j);
	if (j->preempt_time)
		idmap_put(&q->displaced, j->id, j);
}

void preempt_reorder(struct sched *s)
{
	struct tree old = s->queue->preemptable;

	s->queue->preemptable = (struct tree){ 0 };
	for (struct twig *twig; (twig = old.first);) {
		tree_remove(&old, twig);
		enlist(s, OWNER(twig, struct job, twig));
	}
}

bool preempt_is_possible(const struct sched *s, const struct line *line)
{
	const struct twig *first = s->queue->preemptable.first;

	return first && (rules(s)->preempt_type == PREEMPT_BY_QOS ||
			 OWNER(first, struct job, twig)->preempt_level <
				 line->partition->tier);
}

static bool is_waiting_to_resume(const struct job *j)
{
	return j->state == SUSPENDED && j->preempt_time;
}

void preempt_guard(const struct sched *s, const struct lane *lane,
		   const struct job *j, struct bitmap *nodes)
{
	IDMAP_EACH (const struct job, other, &s->queue->displaced) {
		s->timeline->work++;
		if (is_waiting_to_resume(other) && !outranks(s, lane, j, other))
			EACH (const struct share, share, &other->shares)
				if (share->node)
					bit_clear(nodes, share->node->index);
	}
}

void preempt_resume(struct sched *s)
{
	IDMAP_EACH (struct job, j, &s->queue->displaced) {
		bool can = is_waiting_to_resume(j);

		EACH (const struct share, share, &j->shares)
			can = can && share->node &&
			      !bitmap_meets(&share->cpus,
					    &share->node->busy_cpus);
		if (can)
			s->host.resume(s->host.arg, j);
	}
}

struct hunt {
	struct sched *s;
	const struct lane *lane;
	const struct job *job;
	uint64_t until; /* the count of work at which it stops refining */
	struct bitmap allowed; /* the partition's usable nodes */
	struct bitmap loose; /* those of them that have room or soon will */
	struct bitmap nodes; /* scratch */
	struct vec prey, best;
};

static void add_nodes(struct bitmap *nodes, const struct job *j)
{
	EACH (const struct share, share, &j->shares)
		if (share->node)
			bit_set(nodes, share->node->index);
}

static bool runs_on(const struct job *j, const struct bitmap *nodes)
{
	EACH (const struct share, share, &j->shares)
		if (share->node && bit_test(nodes, share->node->index))
			return true;
	return false;
}

static bool helps(const struct hunt *h, const struct job *victim,
		  const struct bitmap *nodes)
{
	return runs_on(victim, nodes) ||
	       (victim->spec->licenses && h->job->spec->licenses);
}

static bool has_time(const struct hunt *h)
{
	return h->s->timeline->work < h->until;
}

/* Whether the job would fit without these victims; only on `within` if given.
 */
static bool fits_without(struct hunt *h, void *const *victims, uint32_t n,
			 const struct bitmap *within)
{
	struct sched *s = h->s;
	struct window w =
		window_for(s, *s->now, lane_shortest(h->lane, h->job));
	bool fits;

	bitmap_assign(&h->nodes, &h->loose);
	for (uint32_t i = 0; i < n; i++) {
		struct job *victim = victims[i];

		victim->victim = preempt_action(s, victim);
		add_nodes(&h->nodes, victim);
		s->timeline->work += JOB_WORK;
	}
	bitmap_and(&h->nodes, within ?: &h->allowed);
	w.preempting = true;
	fits = timeline_fits(&w, &h->lane->shape->need,
			     h->lane->line->partition, &h->nodes);
	for (uint32_t i = 0; i < n; i++)
		((struct job *)victims[i])->victim = 0;
	return fits;
}

/* A job that is still exempt has the pass run again when it no longer is. */
static bool is_fair_game(const struct hunt *h, const struct job *victim)
{
	struct sched *s = h->s;
	const struct qos *qos = qos_of(s, victim);
	int64_t exempt_until =
		victim->start + (qos && qos->exempt_time
					 ? qos->exempt_time
					 : rules(s)->preempt_exempt);

	if (victim->state != RUNNING || gives_way(victim) ||
	    !outranks(s, h->lane, h->job, victim) ||
	    !helps(h, victim, &h->allowed) ||
	    preempt_action(s, victim) == PREEMPT_OFF)
		return false;
	if (exempt_until <= *s->now ||
	    preempt_action(s, victim) == PREEMPT_SUSPEND)
		return true;
	s->queue->retry = sooner(s->queue->retry, exempt_until);
	return false;
}

/* Collects possible victims, of no higher a level than it takes. */
static bool gather(struct hunt *h)
{
	const struct twig *twig = h->s->queue->preemptable.first;
	bool by_tier = rules(h->s)->preempt_type == PREEMPT_BY_TIER;
	uint32_t batch = FIRST_BATCH, tested = 0, level = 0;

	for (; twig && has_time(h); twig = twig_next(twig)) {
		struct job *victim = OWNER(twig, struct job, twig);

		if (by_tier && !outranks(h->s, h->lane, h->job, victim))
			break;
		h->s->timeline->work++;
		if (!is_fair_game(h, victim))
			continue;
		if (h->prey.n > tested &&
		    (victim->preempt_level != level || h->prey.n >= batch)) {
			if (fits_without(h, h->prey.v, h->prey.n, NULL))
				return true;
			tested = h->prey.n;
			batch = MAX(batch, 2 * tested);
		}
		level = victim->preempt_level;
		vec_add(&h->prey, victim);
	}
	return h->prey.n > tested &&
	       fits_without(h, h->prey.v, h->prey.n, NULL);
}

static uint64_t cpus_of(const struct vec *jobs)
{
	uint64_t cpus = 0;

	EACH (const struct job, j, jobs)
		cpus += j->tres.cpus;
	return cpus;
}

/* Takes over the list. */
static void consider(struct hunt *h, struct vec victims)
{
	if (h->best.n &&
	    (CMP(victims.n, h->best.n)
		     ?: CMP(cpus_of(&victims), cpus_of(&h->best))) >= 0) {
		vec_free(&victims);
		return;
	}
	vec_free(&h->best);
	h->best = victims;
}

/* How many of the prey, in its present order, are enough. Leaves their
 * placement. */
static uint32_t shortest_prefix(struct hunt *h)
{
	uint32_t low = 1, high = h->prey.n;

	while (low < high && has_time(h)) {
		uint32_t middle = low + (high - low) / 2;

		if (fits_without(h, h->prey.v, middle, NULL))
			high = middle;
		else
			low = middle + 1;
	}
	fits_without(h, h->prey.v, high, NULL);
	return high;
}

/* Takes prey in order until there is room, and spares those that add nothing.
 */
static void hunt_in_order(struct hunt *h)
{
	const struct placement *where = &h->s->placement;
	uint32_t n = shortest_prefix(h);
	struct bitmap picked = { 0 };
	struct vec victims = { 0 };

	for (uint32_t i = 0; i < where->n; i++)
		bit_set(&picked, where->picks[i].node->index);
	while (n--)
		if (helps(h, h->prey.v[n], &picked))
			vec_add(&victims, h->prey.v[n]);
	/* Each in turn moves to the end, where it is left out. */
	for (uint32_t left = victims.n; left && has_time(h); left--) {
		void *spared = victims.v[0];

		vec_remove(&victims, spared);
		if (!fits_without(h, victims.v, victims.n, &picked))
			vec_add(&victims, spared);
	}
	bitmap_free(&picked);
	consider(h, victims);
}

static int by_size(const void *pa, const void *pb, void *sign)
{
	const struct job *a = pa, *b = pb;

	return CMP(a->preempt_level, b->preempt_level) ?: *(int *)sign * CMP(a->tres.cpus, b->tres.cpus) ?: gives_way_before(&a->twig, &b->twig) ? -1 : 1;
}

/* The largest jobs make for few victims and the smallest for little loss; one
 * job of middling size may beat both. */
static void choose(struct hunt *h)
{
	if (list_has(rules(h->s)->options.text, "preempt_youngest_first")) {
		hunt_in_order(h);
		return;
	}
	for (int sign = -1; sign <= 1 && (!h->best.n || has_time(h));
	     sign += 2) {
		vec_sort(&h->prey, by_size, &sign);
		hunt_in_order(h);
	}
	for (uint32_t i = 0; i < MIN(h->prey.n, SINGLES_MOST) && has_time(h);
	     i++) {
		struct vec single = { 0 };

		if (!fits_without(h, &h->prey.v[i], 1, NULL))
			continue;
		vec_add(&single, h->prey.v[i]);
		consider(h, single);
	}
}

static void find_loose_nodes(struct hunt *h)
{
	struct sched *s = h->s;

	bitmap_assign(&h->allowed, &h->lane->line->partition->members);
	bitmap_and(&h->allowed, &s->usable);
	preempt_guard(s, h->lane, h->job, &h->allowed);
	bitmap_assign(&h->loose, &s->open);
	BIT_EACH (i, &h->allowed)
		if (((const struct node *)s->site->nodes.v[i])->completing)
			bit_set(&h->loose, i);
	IDMAP_EACH (const struct job, j, &s->queue->displaced)
		add_nodes(&h->loose, j);
	s->timeline->work += s->site->nodes.n / 4;
}

/* When the last job that gives way has left the nodes of the placement. */
static int64_t clear_time(const struct sched *s)
{
	int64_t at = *s->now;

	for (uint32_t i = 0; i < s->placement.n; i++)
		EACH (const struct job, j, &s->placement.picks[i].node->jobs)
			if (gives_way(j))
				at = MAX(at, timeline_job_end(s, j));
	return at;
}

static bool may_hunt(const struct sched *s, const struct lane *lane,
		     const struct job *j)
{
	if (!preempt_is_possible(s, lane->line))
		return false;
	return rules(s)->preempt_type == PREEMPT_BY_TIER ||
	       preempts_by_qos(s, j) || preempts_within(s, j);
}

int64_t preempt_for(struct sched *s, struct lane *lane, const struct job *j)
{
	struct hunt h = { s, lane, j };
	int64_t at = 0;

	if (!may_hunt(s, lane, j))
		return 0;
	plan_settle(s);
	h.until = s->timeline->work + WORK_PER_HUNT;
	find_loose_nodes(&h);
	if (!fits_without(&h, NULL, 0, NULL) && gather(&h)) {
		h.until = s->timeline->work + WORK_PER_HUNT;
		choose(&h);
	}
	if (fits_without(&h, h.best.v, h.best.n, NULL) &&
	    !lane_refuses(s, lane, j, &s->placement)) {
		EACH (struct job, victim, &h.best) {
			victim->preempt_time = *s->now;
			idmap_put(&s->queue->displaced, victim->id, victim);
			s->host.preempt(s->host.arg, victim, j);
		}
		at = clear_time(s);
	}
	bitmap_free(&h.allowed);
	bitmap_free(&h.loose);
	bitmap_free(&h.nodes);
	vec_free(&h.prey);
	vec_free(&h.best);
	return at;
}
