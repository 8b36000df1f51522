/* Reservations: making, changing and ending them, and who may use one. */
#include "core/cluster/parts.h"
#include "core/sched/reserve.h"
#include "core/text/quantity.h"

enum { RESERVATIONS_MAX = 4096, RESERVATION_NAME_MAX = 128 };

static bool in_force(const struct cluster *c, const struct reservation *r)
{
	return reservation_overlaps(r, c->now, c->now + 1);
}

/* For those who list the nodes, and for the queue. */
static void mark_nodes(struct cluster *c)
{
	EACH (struct node, node, &c->site->nodes) {
		str_set(&node->reservation, NULL);
		node->maintenance = false;
	}
	EACH (const struct reservation, r, &c->sched.reservations) {
		if (!in_force(c, r))
			continue;
		BIT_EACH (i, &r->members) {
			struct node *node = c->site->nodes.v[i];

			str_set(&node->reservation, r->name);
			node->maintenance |= r->flags & RESV_MAINT;
		}
	}
	reservations_changed(&c->sched);
}

/* When the jobs of its present occurrence have to be gone. */
static int64_t closing_time(const struct cluster *c,
			    const struct reservation *r)
{
	uint32_t overrun = c->site->conf.reservation_overrun;

	return r->end + (overrun == INFINITE ? 0 : overrun * INT64_C(60));
}

static void on_timer(struct cluster *c, struct timer *timer);

static void arm(struct cluster *c, struct reservation *r)
{
	r->timer.fire = on_timer;
	timer_set(c, &r->timer,
		  c->now < r->start ? r->start
		  : c->now < r->end ? r->end
				    : closing_time(c, r));
}

static void save(struct cluster *c, struct reservation *r)
{
	batch_put_entry(c->batch, "reservation", r->name, reservation_schema,
			r);
	arm(c, r);
}

static void forget(struct cluster *c, struct reservation *r)
{
	timer_set(c, &r->timer, 0);
	vec_remove(&c->sched.reservations, r);
	reservation_free(r);
}

static void erase(struct cluster *c, struct reservation *r)
{
	batch_put_entry(c->batch, "reservation", r->name, reservation_schema,
			NULL);
	forget(c, r);
}

/* This walks all jobs, which is why only a reservation's end asks. */
static void jobs_of(const struct cluster *c, const struct reservation *r,
		    struct vec *jobs)
{
	IDMAP_EACH (struct job, j, &c->jobs)
		if (!job_has_ended(j) && str_eq(j->spec->reservation, r->name))
			vec_add(jobs, j);
}

static void turn_out(struct cluster *c, const struct reservation *r,
		     struct job *j)
{
	struct err err;

	if (j->state != PENDING) {
		if (!(r->flags & RESV_FLEX) &&
		    c->site->conf.reservation_overrun != INFINITE &&
		    j->start < r->end)
			job_end(c, j, TIMEOUT, R_TIME_LIMIT, &err);
	} else if (!(r->flags & RESV_RECURS)) {
		str_set(&job_own_spec(j)->reservation, NULL);
		if (!(r->flags & (RESV_NO_HOLD_JOBS_AFTER | RESV_FLEX)))
			j->held = R_RESERVATION_DELETED;
		job_changed(c, j);
		job_review(c, j);
	}
}

static void close_occurrence(struct cluster *c, struct reservation *r)
{
	struct span next = reservation_next(r, c->now);
	struct vec jobs = { 0 };

	jobs_of(c, r, &jobs);
	EACH (struct job, j, &jobs)
		turn_out(c, r, j);
	vec_free(&jobs);
	if (next.end <= c->now) {
		erase(c, r);
		return;
	}
	r->start = next.start;
	r->end = next.end;
	save(c, r);
}

/* One that asked for a number of nodes swaps those that are out of service. */
static void replace_down_nodes(struct cluster *c, struct reservation *r)
{
	struct reservation_edit e = { .node_count = r->node_count };
	struct err err;

	if (r->flags & (RESV_SPEC_NODES | RESV_STATIC_ALLOC | RESV_PART_NODES |
			RESV_MAINT) ||
	    bitmap_within(&r->members, &c->sched.usable))
		return;
	e.r = wire_dup(reservation_schema, r);
	reservation_resolve(e.r, c->site);
	if (reservation_set_aside(&c->sched, &e, c->now, &err) == 0 &&
	    !str_eq(e.r->node_list, r->node_list)) {
		cluster_log(c, "reservation %s moves from %s to %s", r->name,
			    r->node_list, e.r->node_list);
		str_set(&r->node_list, e.r->node_list);
		reservation_resolve(r, c->site);
		save(c, r);
		mark_nodes(c);
	}
	reservation_free(e.r);
}

void reservations_mind_node(struct cluster *c, const struct node *node)
{
	if (node->status.flags & (NODE_DOWN | NODE_DRAIN))
		EACH (struct reservation, r, &c->sched.reservations)
			if (bit_test(&r->members, node->index))
				replace_down_nodes(c, r);
}

static void on_timer(struct cluster *c, struct timer *timer)
{
	struct reservation *r = OWNER(timer, struct reservation, timer);

	if (c->now >= closing_time(c, r)) {
		close_occurrence(c, r);
	} else {
		replace_down_nodes(c, r);
		arm(c, r);
	}
	mark_nodes(c);
}

int reservation_restore(struct cluster *c, const struct entry *entry,
			struct err *err)
{
	struct reservation *r = wire_new(reservation_schema, entry->body.p,
					 entry->body.len, err);

	if (!r)
		return -1;
	vec_add(&c->sched.reservations, r);
	arm(c, r);
	return 0;
}

void reservations_refresh(struct cluster *c)
{
	if (!c->sched.reservations.n)
		return;
	EACH (struct reservation, r, &c->sched.reservations)
		reservation_resolve(r, c->site);
	mark_nodes(c);
}

void reservations_free(struct cluster *c)
{
	EACH (struct reservation, r, &c->sched.reservations)
		reservation_free(r);
	vec_free(&c->sched.reservations);
}

/* The first of its people, and the first number that makes it new. */
static char *invent_name(const struct cluster *c, const struct reservation *r)
{
	const char *people = r->accounts ?: r->users ?: r->groups;

	people += people[0] == '-';
	for (uint32_t n = 1;; n++) {
		char *name = xasprintf("%.*s_%u", (int)strcspn(people, ","),
				       people, n);

		if (!reservation_named(&c->sched, name))
			return name;
		free(name);
	}
}

static int check_name(const char *name, struct err *err)
{
	bool plain = strlen(name) <= RESERVATION_NAME_MAX;

	for (const char *p = name; *p; p++)
		plain &= (unsigned char)*p > ' ' && *p != ',' && *p != '\x7f';
	return plain ? 0
		     : err_set(err,
			       "a reservation's name has at most %d bytes, and no blanks or commas",
			       RESERVATION_NAME_MAX);
}

static int check_accounts(const struct cluster *c, const struct reservation *r,
			  struct err *err)
{
	struct strs names = { 0 };
	int rc = 0;

	if (c->site->conf.enforce)
		strs_split(&names, r->accounts, ",");
	EACH (const char, name, &names)
		if (!books_account(c->books, name + (name[0] == '-')))
			rc = err_code(err, E_INVALID_ACCOUNT,
				      "there is no account %s", name);
	strs_free(&names);
	return rc;
}

static int draft(struct cluster *c, struct reservation *r,
		 const struct reservation *old,
		 const struct site_change *change, struct err *err)
{
	struct reservation_edit e = { .r = r };

	reservation_resolve(r, c->site);
	if (reservation_edit(&e, c->site, &change->settings, c->now, err) < 0 ||
	    check_accounts(c, r, err) < 0)
		return -1;
	if (old && old->start <= c->now && r->start > c->now &&
	    !(old->flags & RESV_FLEX))
		BIT_EACH (i, &old->members)
			EACH (const struct job, j,
			      &((const struct node *)c->site->nodes.v[i])->jobs)
				if (str_eq(j->spec->reservation, old->name))
					return err_code(
						err, E_RESERVATION_BUSY,
						"job %u is running in it, so it cannot start later",
						j->id);
	if (!r->name)
		r->name = change->name && *change->name ? xstrdup(change->name)
							: invent_name(c, r);
	if (check_name(r->name, err) < 0)
		return -1;
	return reservation_set_aside(&c->sched, &e, c->now, err);
}

static struct reservation *put(struct cluster *c, struct reservation *old,
			       const struct site_change *change,
			       struct err *err)
{
	struct reservation *r = old ? wire_dup(reservation_schema, old)
				    : NEW(struct reservation);

	if (draft(c, r, old, change, err) < 0) {
		reservation_free(r);
		return NULL;
	}
	if (old)
		forget(c, old);
	vec_add(&c->sched.reservations, r);
	save(c, r);
	return r;
}

static int delete_unused(struct cluster *c, struct reservation *r,
			 struct err *err)
{
	struct vec jobs = { 0 };
	int rc = 0;

	jobs_of(c, r, &jobs);
	if (jobs.n)
		rc = err_code(err, E_RESERVATION_BUSY,
			      "jobs still use it; see squeue --reservation=%s",
			      r->name);
	else
		erase(c, r);
	vec_free(&jobs);
	return rc;
}

static bool may_change(const struct call *call, const struct reservation *r)
{
	const struct site_change *change = call->body;

	return call->rights & OPERATOR ||
	       (r && change->delete &&r->flags & RESV_USER_DELETE &&
		!r->accounts && call->who->user &&
		reservation_admits(r, call->who->user, &call->who->groups,
				   NULL));
}

int on_change_reservation(struct cluster *c, struct call *call, struct err *err)
{
	const struct site_change *change = call->body;
	struct reservation *r = reservation_named(&c->sched, change->name);
	struct name_list reply = { 0 };

	if (!may_change(call, r))
		return err_code(err, E_ACCESS_DENIED,
				"only an operator may change reservations");
	if (change->create && r)
		return err_code(err, E_RESERVATION_NAME_DUP,
				"there already is a reservation %s", r->name);
	if (change->create && c->sched.reservations.n >= RESERVATIONS_MAX)
		return err_set(err, "the limit is %d reservations",
			       RESERVATIONS_MAX);
	if (!change->create && !r)
		return err_code(err, E_RESERVATION_INVALID,
				"there is no reservation %s",
				change->name ?: "without a name");
	if (r && change->delete) {
		if (delete_unused(c, r, err) < 0)
			return -1;
	} else if ((r = put(c, r, change, err))) {
		reply.names = (struct strs){ &r->name, 1 };
	} else {
		return -1;
	}
	mark_nodes(c);
	cluster_reply(c, call->who->peer, call->type, &reply);
	return 0;
}

/* An account that is let in brings the accounts below it. */
static const char *account_for(const struct cluster *c,
			       const struct reservation *r, const char *account)
{
	const struct assoc *a = r->accounts && account
					? books_account(c->books, account)
					: NULL;

	for (; a; a = a->parent)
		if (reservation_admits(
			    &(struct reservation){ .accounts = r->accounts },
			    NULL, NULL, a->account) != (r->accounts[0] == '-'))
			return a->account;
	return account;
}

static int check_room(struct cluster *c, const struct reservation *r,
		      const struct job *j, struct err *err)
{
	struct need need;
	int rc = need_of_job(&need, j, c->site, err);

	need.switches = 0;

	for (uint32_t i = 0;
	     rc == 0 && i < MIN(need.licenses.n, r->license_counts.n); i++)
		if (r->license_counts.v[i] &&
		    need.licenses.v[i] > r->license_counts.v[i] &&
		    !(r->flags & RESV_FLEX))
			rc = err_code(
				err, E_INVALID_LICENSES,
				"the job asks for %u licences of %s, and there are %u",
				need.licenses.v[i],
				((const struct license *)c->site->licenses.v[i])
					->name,
				r->license_counts.v[i]);
	if (rc == 0 && r->node_count &&
	    !(r->flags & (RESV_FLEX | RESV_ANY_NODES)) &&
	    !place(&need, c->site, NULL, &r->members, room_ever, NULL,
		   &c->sched.placement))
		rc = bitmap_within(&need.required, &r->members)
			     ? place_explain(&need, c->site, &r->members, err)
			     : err_code(err,
					E_REQUESTED_NODE_CONFIG_UNAVAILABLE,
					"--nodelist names a node outside it");
	need_free(&need);
	return rc < 0 ? err_wrap(err, "reservation %s", r->name) : 0;
}

static int check_unreserved(const struct cluster *c, const struct job *j,
			    struct err *err)
{
	EACH (const struct partition, p, &c->site->partitions)
		if (p->needs_reservation &&
		    list_has(j->spec->partition, p->name))
			return err_code(
				err, E_ACCESS_DENIED,
				"partition %s is only for jobs in a reservation",
				p->name);
	return 0;
}

int reservation_check_job(struct cluster *c, const struct call *call,
			  const struct job *j, struct err *err)
{
	const struct reservation *r =
		reservation_named(&c->sched, j->spec->reservation);

	struct reservation rules;

	if (!j->spec->reservation)
		return check_unreserved(c, j, err);
	if (!r)
		return err_code(err, E_RESERVATION_INVALID,
				"there is no reservation %s",
				j->spec->reservation);
	rules = *r;
	if (call->who->uid !=
	    j->uid) /* an operator, who does not bring its groups */
		rules.groups = NULL;
	if (j->uid != 0 &&
	    !reservation_admits(&rules, j->user, &call->who->groups,
				account_for(c, r, j->spec->account)))
		return err_code(
			err, E_RESERVATION_ACCESS,
			"reservation %s is for%s%s%s%s%s%s", r->name,
			r->users ? " the users " : "", r->users ?: "",
			r->groups ? " the groups " : "", r->groups ?: "",
			r->accounts ? " the accounts " : "", r->accounts ?: "");
	return check_room(c, r, j, err);
}

static bool is_for(const struct cluster *c, const struct reservation *r,
		   const struct caller *who)
{
	if (!who->user)
		return false;
	EACH (const struct assoc, a, books_memberships(c->books, who->user))
		if (reservation_admits(r, who->user, &who->groups,
				       account_for(c, r, a->account)))
			return true;
	return reservation_admits(r, who->user, &who->groups, NULL);
}

int on_list_resources(struct cluster *c, struct call *call,
		      struct err *err UNUSED)
{
	struct resource_page page = { .licenses = c->site->licenses,
				      .switches = c->site->switches };
	bool private = keeps_private(c, call, PRIVATE_RESERVATIONS);

	EACH (struct license, license, &page.licenses)
		license->reserved = 0;
	EACH (struct reservation, r, &c->sched.reservations) {
		for (uint32_t i = 0; in_force(c, r) && i < r->license_counts.n;
		     i++)
			((struct license *)page.licenses.v[i])->reserved +=
				r->license_counts.v[i];
		if (!private || is_for(c, r, call->who))
			vec_add(&page.reservations, r);
	}
	cluster_reply(c, call->who->peer, call->type, &page);
	vec_free(&page.reservations);
	return 0;
}
