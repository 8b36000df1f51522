#include "exec/client/tour.h"

#include "exec/command.h"

const char *scope_named(const struct tour_scope *scope)
{
	const char *list = scope->all ? "all" : scope->clusters ?: getenv("SLURM_CLUSTERS");

	return list && list[strspn(list, ", ")] ? list : NULL;
}

struct directory *directory_fetch(struct rpc *rpc)
{
	struct err err;
	struct directory *d = rpc_call(rpc, MSG_LIST_CLUSTERS, NULL, &err);
	struct cluster_info *info;

	if (d)
		return d;
	/* A controller of an earlier release knows only itself. */
	if (err.code != E_NOT_SUPPORTED ||
	    !(info = rpc_call(rpc, MSG_PING, NULL, &err)))
		fatal("%s", err.msg);
	d = NEW(struct directory);
	d->self.name = xstrdup(info->name);
	wire_free(cluster_info_schema, info);
	return d;
}

static bool has_name(const struct vec *names, const char *name)
{
	EACH (const char, each, names)
		if (str_ieq(each, name))
			return true;
	return false;
}

static void add_name(struct vec *names, char *name)
{
	if (!has_name(names, name))
		vec_add(names, name);
}

int directory_find(const struct directory *d, const char *list,
		   struct vec *names, struct err *err)
{
	struct strs words = { 0 };
	int rc = 0;

	strs_split(&words, list, ", ");
	EACH (const char, word, &words) {
		bool all = list_has("all,-1", word),
		     self = str_ieq(word, d->self.name);

		if (all || self)
			add_name(names, d->self.name);
		EACH (const struct trust, t, &d->trusted)
			if (all || str_ieq(word, t->name))
				add_name(names, t->name);
		if (!all && !self && !directory_trust(d, word))
			rc = err_set(
				err,
				"No cluster '%s' known by database: this one is '%s', and %s",
				word, d->self.name,
				d->trusted.n
					? "`sluice trust --list` names the others"
					: "it trusts no other");
	}
	strs_free(&words);
	return rc;
}

void directory_members(const struct directory *d, struct vec *names)
{
	add_name(names, d->self.name);
	if (d->federation)
		EACH (const struct fed_member, m, &d->federation->members)
			add_name(names, m->name);
}

void directory_aim(const struct directory *d, struct rpc *rpc, const char *name)
{
	rpc->cluster = str_ieq(name, d->self.name) ? NULL : name;
}

int directory_reach(const struct directory *d, struct rpc *rpc,
		    const char *name, struct err *err)
{
	bool patient = rpc->patient;
	struct cluster_info *info;
	int rc = 0;

	directory_aim(d, rpc, name);
	if (!rpc->cluster)
		return 0;
	rpc->patient = false;
	info = rpc_call(rpc, MSG_PING, NULL, err);
	rpc->patient = patient;
	if (!info)
		return -1;
	if (!str_ieq(info->name, name))
		rc = err_set(
			err,
			"the cluster that is trusted as %s calls itself %s; trust it by that name",
			name, info->name);
	wire_free(cluster_info_schema, info);
	return rc;
}

static char *owner_of(const struct tour *t, const struct job_ref *ref)
{
	const struct fed_member *m =
		federation_owner(t->directory->federation, ref->id);

	return m ? m->name : NULL;
}

static bool names_federated_job(const struct vec *refs)
{
	EACH (const struct job_ref, ref, refs)
		if (ref->id >> JOB_ID_BITS)
			return true;
	return false;
}

static void plan_federation(struct tour *t)
{
	t->directory = directory_fetch(t->rpc);
	directory_members(t->directory, &t->stops);
	t->scope->federated = t->directory->federation;
}

/* Without stops, there is only this cluster. */
static void plan(struct tour *t)
{
	const struct tour_scope *scope = t->scope;
	struct err err;

	if (scope_named(scope)) {
		t->directory = directory_fetch(t->rpc);
		must(directory_find(t->directory, scope_named(scope), &t->stops,
				    &err),
		     &err);
	} else if (scope->local) {
		return;
	} else if (names_federated_job(&t->refs)) {
		t->directory = directory_fetch(t->rpc);
		EACH (const struct job_ref, ref, &t->refs)
			add_name(&t->stops,
				 owner_of(t, ref) ?: t->directory->self.name);
	} else if (scope->federation) {
		plan_federation(t);
	} else {
		t->may_widen = !t->refs.n;
	}
}

/* An id that leads to none of the stops may be on any that was asked for. */
static bool may_be_at(const struct tour *t, const struct job_ref *ref,
		      const char *stop)
{
	const char *owner = owner_of(t, ref);

	if (owner && has_name(&t->stops, owner))
		return str_ieq(owner, stop);
	return scope_named(t->scope) || t->scope->federated ||
	       str_ieq(stop, t->directory->self.name);
}

/* False if none is left, which would mean all jobs. */
static bool narrow_refs(const struct tour *t, const char *stop)
{
	struct vec *here = t->scope->refs;

	if (!t->refs.n)
		return true;
	vec_free(here);
	EACH (struct job_ref, ref, &t->refs)
		if (may_be_at(t, ref, stop))
			vec_add(here, ref);
	return here->n;
}

static void begin(struct tour *t)
{
	struct tour_scope *scope = t->scope;

	t->begun = true;
	t->nested = scope->touring;
	if (t->nested)
		return;
	scope->touring = true;
	scope->federated = t->rpc->widened = false;
	if (scope->refs)
		t->refs = *scope->refs;
	plan(t);
	scope->several = t->stops.n > 1;
	if (t->stops.n && t->refs.n)
		*scope->refs = (struct vec){ 0 };
}

static void end(struct tour *t)
{
	if (t->nested)
		return;
	if (t->stops.n && t->refs.n) {
		vec_free(t->scope->refs);
		*t->scope->refs = t->refs;
	}
	t->rpc->cluster = NULL;
	t->scope->touring = false;
	vec_free(&t->stops);
	wire_free(directory_schema, t->directory);
}

bool tour_next(struct tour *t)
{
	struct err err;

	if (!t->begun)
		begin(t);
	if (!t->stops.n && !t->visited)
		return ++t->visited;
	if (!t->stops.n && t->may_widen && t->rpc->widened) {
		plan_federation(t);
		t->scope->several = t->stops.n > 1;
		t->next = 1;
	}
	while (t->next < t->stops.n) {
		t->cluster = t->stops.v[t->next++];
		if (!narrow_refs(t, t->cluster))
			continue;
		if (directory_reach(t->directory, t->rpc, t->cluster, &err) ==
		    0)
			return ++t->visited;
		if (t->stops.n == 1 && !t->scope->repeats)
			fatal("%s", err.msg);
		complain("%s", err.msg);
		command_fell_short = true;
	}
	end(t);
	return false;
}

void tour_settle(struct rpc *rpc, struct tour_scope *scope)
{
	struct tour t = { rpc, scope };

	scope->federation = false;
	if (!scope->touring)
		rpc->cluster = NULL;
	if (!tour_next(&t))
		command_exit(1);
	if (t.stops.n > 1)
		fatal("name one cluster, or the jobs of one");
}

void tour_print_heading(const struct tour *t)
{
	struct buf text = { 0 };

	buf_printf(&text, "%sCLUSTER: %s\n", t->visited > 1 ? "\n" : "",
		   t->cluster);
	output(&text);
	buf_free(&text);
}
