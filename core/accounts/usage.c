/* Ledgers, and how jobs are entered in them. */
#include <math.h>

#include "core/accounts/books.h"
#include "core/text/quantity.h"

enum { YEAR_MINUTES = 365 * 24 * 60 };

/* Over some seconds, what is left of earlier usage, and how much is left of
 * that which a rate of one adds meanwhile. */
struct decay {
	double kept, gained;
};

static struct decay decay_over(const struct books *b,
			       const struct ledger *ledger, int64_t seconds)
{
	double half_life = 60.0 * (*b->host.site)->conf.decay_half_life, lost;

	if (seconds <= 0)
		return (struct decay){ 1, 0 };
	if (ledger->no_decay || half_life <= 0)
		return (struct decay){ 1, (double)seconds };
	lost = -expm1(-M_LN2 * (double)seconds / half_life);
	return (struct decay){ 1 - lost, lost * half_life / M_LN2 };
}

double ledger_used(const struct books *b, const struct ledger *ledger,
		   const char *resource)
{
	struct decay d = decay_over(b, ledger, *b->host.now - ledger->as_of);

	return MAX(sums_get(&ledger->used, resource) * d.kept +
			   sums_get(&ledger->rate, resource) * d.gained,
		   0);
}

double ledger_promised(const struct books *b, const struct ledger *ledger,
		       const char *resource)
{
	return MAX(sums_get(&ledger->ends, resource) -
			   sums_get(&ledger->rate, resource) *
				   (double)*b->host.now,
		   0);
}

void ledger_read(const struct books *b, const struct ledger *ledger,
		 struct sums *used, struct sums *promised)
{
	struct decay d = decay_over(b, ledger, *b->host.now - ledger->as_of);

	sums_add(used, &ledger->used, d.kept);
	sums_add(used, &ledger->rate, d.gained);
	sums_add(promised, &ledger->ends, 1);
	sums_add(promised, &ledger->rate, -(double)*b->host.now);
}

void ledger_advance(struct books *b, struct ledger *ledger)
{
	struct decay d;

	if (b->reopening)
		return;
	if (*b->host.now > ledger->as_of) {
		d = decay_over(b, ledger, *b->host.now - ledger->as_of);
		sums_scale(&ledger->used, d.kept);
		sums_add(&ledger->used, &ledger->rate, d.gained);
		ledger->as_of = *b->host.now;
	}
	if (ledger->key && !list_holds(&b->dirty_ledgers, &ledger->dirty))
		list_append(&b->dirty_ledgers, &ledger->dirty);
}

/* Fractional factors leave crumbs, which must not go on being charged. */
static void sweep(struct ledger *ledger)
{
	if (ledger->held.jobs > 0)
		return;
	sums_scale(&ledger->rate, 0);
	sums_scale(&ledger->ends, 0);
}

void ledger_add(struct books *b, struct ledger *ledger, struct ledger *part,
		int sign)
{
	ledger_advance(b, ledger);
	ledger_advance(b, part);
	ledger->submitted += sign * part->submitted;
	sums_add(&ledger->used, &part->used, sign);
	sums_add(&ledger->held, &part->held, sign);
	sums_add(&ledger->rate, &part->rate, sign);
	sums_add(&ledger->ends, &part->ends, sign);
	sweep(ledger);
}

void ledger_reset(struct books *b, struct ledger *ledger)
{
	if (!ledger->as_of)
		return;
	ledger_advance(b, ledger);
	sums_scale(&ledger->used, 0);
}

static void reset_tree(struct books *b, struct assoc *a)
{
	ledger_reset(b, &a->ledger);
	EACH (struct assoc, child, &a->children)
		reset_tree(b, child);
}

void assoc_reset_usage(struct books *b, struct assoc *a)
{
	ledger_advance(b, &a->ledger);
	for (struct assoc *up = a->parent; up; up = up->parent) {
		ledger_advance(b, &up->ledger);
		sums_add(&up->ledger.used, &a->ledger.used, -1);
	}
	reset_tree(b, a);
	b->edited = true;
}

struct ledger *qos_ledger(struct qos *qos, enum scope scope,
			  const struct assoc *a)
{
	struct map *map = scope == PER_USER ? &qos->by_user : &qos->by_account;
	const char *name = scope == PER_USER ? a->user : a->account;
	struct ledger *ledger;

	if (scope != PER_USER && scope != PER_ACCOUNT)
		return &qos->ledger;
	ledger = map_get(map, STR_KEY(name));
	if (!ledger) {
		ledger = NEW(struct ledger);
		map_put(map, STR_KEY(name), ledger);
	}
	return ledger;
}

static void enter(struct books *b, struct ledger *ledger,
		  const struct booking *booking, int sign)
{
	const struct charge *charge = booking->charge;

	ledger->submitted += sign * booking->tasks;
	if (!charge)
		return;
	ledger_advance(b, ledger);
	sums_add(&ledger->held, &charge->held, sign);
	sums_add(&ledger->rate, &charge->held, sign * charge->factor);
	sums_add(&ledger->ends, &charge->held,
		 sign * charge->factor * (double)charge->end);
	sweep(ledger);
}

static void enter_everywhere(struct books *b, const struct booking *booking,
			     int sign)
{
	struct qos *both[] = { booking->qos, booking->partition_qos };

	if (!booking->assoc)
		return;
	for (struct assoc *a = booking->assoc; a; a = a->parent)
		enter(b, &a->ledger, booking, sign);
	for (size_t i = 0; i < LEN(both); i++)
		for (enum scope s = PER_USER; both[i] && s <= PER_GROUP; s++)
			enter(b, qos_ledger(both[i], s, booking->assoc),
			      booking, sign);
}

int64_t promised_seconds(uint32_t time_limit)
{
	return (time_limit == INFINITE ? YEAR_MINUTES : time_limit) *
	       INT64_C(60);
}

void books_bill(const struct books *b, const struct partition *p,
		struct tres *tres)
{
	const char *flags = (*b->host.site)->conf.scheduling.priority_flags;

	tres->billing = billing_of(p ? p->billing_weights : NULL, tres,
				   list_has(flags, "MAX_TRES"));
}

/* The one that it runs in, or the first that it may. */
static const struct partition *partition_of(const struct books *b,
					    const struct job *j)
{
	const char *names = job_partition(j) ?: "";
	size_t n = strcspn(names, ",");

	EACH (const struct partition, p, &(*b->host.site)->partitions)
		if (strncmp(p->name, names, n) == 0 && !p->name[n])
			return p;
	return NULL;
}

struct booking booking_due(struct books *b, const struct job *j,
			   const struct partition *p)
{
	struct booking due = { .tasks = job_task_count(j) };

	due.assoc = idmap_get(&b->assocs, j->assoc_id)
			    ?: books_adopt(b, j->user ?: "nobody");
	due.qos = books_qos(b, j->spec->qos) ?: books_qos(b, DEFAULT_QOS);
	due.partition_qos = p ? books_qos(b, p->qos) : NULL;
	if (due.partition_qos == due.qos)
		due.partition_qos = NULL;
	return due;
}

static int64_t end_due(const struct job *j)
{
	return job_limit_time(j) ?: j->start + promised_seconds(INFINITE);
}

static bool is_current(const struct job *j, const struct booking *due)
{
	const struct booking *now = &j->booking;
	const struct charge *charge = now->charge;

	if (now->assoc != due->assoc || now->qos != due->qos ||
	    now->partition_qos != due->partition_qos ||
	    now->tasks != due->tasks)
		return false;
	if (!charge)
		return !due->assoc || j->state == PENDING;
	return j->state != PENDING &&
	       charge->suspended == (j->state == SUSPENDED) &&
	       charge->end == end_due(j) && charge->held.cpus == j->tres.cpus &&
	       charge->held.mem == (double)j->tres.mem;
}

struct stint charge_stint(const struct books *b, const struct charge *charge)
{
	const struct job *j = charge->job;

	return (struct stint){
		.account = j->spec->account ?: j->booking.assoc->account,
		.user = j->user,
		.wckey = j->spec->wckey,
		.from = j->recorded_to ?: j->start,
		.to = *b->host.now,
		.held = charge->suspended ? (struct sums){ 0 } : charge->held,
		.first = !j->recorded_to,
	};
}

static void close_charge(struct books *b, struct job *j)
{
	struct charge *charge = j->booking.charge;
	struct stint stint = charge_stint(b, charge);

	if (!charge->suspended && stint.from)
		vec_add(&(*b->host.batch)->stints,
			wire_dup(stint_schema, &stint));
	j->recorded_to = job_has_ended(j) || j->state == PENDING ? 0 : stint.to;
	list_remove(&b->charges, &charge->link);
	wire_clear(sums_schema, &charge->held);
	free(charge);
}

static void open_charge(struct books *b, struct job *j)
{
	struct charge *charge = NEW(struct charge);

	*charge = (struct charge){ .job = j,
				   .suspended = j->state == SUSPENDED,
				   .end = end_due(j) };
	charge->factor = charge->suspended ? 0 : j->booking.qos->usage_factor;
	sums_add_job(&charge->held, &j->tres);
	list_append(&b->charges, &charge->link);
	j->booking.charge = charge;
}

void books_note_job(struct books *b, struct job *j)
{
	const struct partition *p = NULL;
	struct booking due = { 0 };

	if (!job_has_ended(j)) {
		p = partition_of(b, j);
		due = booking_due(b, j, p);
		j->assoc_id = due.assoc->id;
	}
	if (j->state == PENDING)
		books_bill(b, p, &j->tres);
	if (is_current(j, &due))
		return;
	enter_everywhere(b, &j->booking, -1);
	if (j->booking.charge)
		close_charge(b, j);
	j->booking = due;
	if (due.assoc && j->state != PENDING) {
		if (!b->reopening)
			books_bill(b, p, &j->tres);
		open_charge(b, j);
	}
	enter_everywhere(b, &j->booking, +1);
}

static void enter_past(struct books *b, struct ledger *ledger,
		       const struct stint *run, double factor)
{
	double during = decay_over(b, ledger, run->to - run->from).gained;
	double since = decay_over(b, ledger, *b->host.now - run->to).kept;

	ledger_advance(b, ledger);
	sums_add(&ledger->used, &run->held, factor * during * since);
}

void books_add_past(struct books *b, struct assoc *a, struct qos *qos,
		    const struct stint *run)
{
	for (; a; a = a->parent)
		enter_past(b, &a->ledger, run, qos ? qos->usage_factor : 1);
	if (qos)
		enter_past(b, &qos->ledger, run, qos->usage_factor);
	b->edited = true;
}
