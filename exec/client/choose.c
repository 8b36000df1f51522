#include "exec/client/choose.h"

#include "core/model/dep.h"
#include "exec/client/tour.h"
#include "exec/command.h"

/* In place of the seconds until the job would start; less is better. */
#define HAS_IT INT64_C(-1)
#define NOT_IN_SIGHT (INT64_MAX - 2)
#define REFUSED (INT64_MAX - 1)
#define AWAY INT64_MAX

struct bid {
	const char *cluster;
	int64_t wait;
	struct err why;
};

/* A dependency is decided by one cluster, so the job must go where those that
 * it waits for are. NULL if it waits for none. */
static char *cluster_awaited(const struct directory *d,
			     const struct vec *components)
{
	struct vec deps = { 0 };
	char *found = NULL;
	struct err err;

	EACH (const struct job_opts, o, components)
		if (deps_parse(o->spec.dependency, &deps, &err) < 0)
			return d->self.name; /* which says what is wrong */
	EACH (const struct dep, dep, &deps) {
		const struct fed_member *m =
			federation_owner(d->federation, dep->job);
		char *name = m ? m->name : d->self.name;

		if (found && !str_ieq(found, name))
			fatal("a job cannot depend on jobs of two clusters, here %s and %s; submit those to one with -M",
			      found, name);
		found = name;
	}
	return found;
}

static void list_candidates(const struct directory *d,
			    const struct vec *components, struct vec *names)
{
	const struct job_opts *o = components->v[0];
	char *awaited = o->clusters ? NULL : cluster_awaited(d, components);
	struct vec all = { 0 };
	struct err err;

	if (awaited) {
		vec_add(&all, awaited);
	} else if (!o->clusters) {
		directory_members(d, &all);
	} else if (directory_find(d, o->clusters, &all, &err) < 0) {
		/* As in Slurm, the rest of the list will do. */
		complain("%s", err.msg);
		if (!all.n)
			command_exit(1);
	}
	EACH (char, name, &all)
		if (!o->cluster_constraint ||
		    fed_member_meets(federation_member(d->federation, name),
				     o->cluster_constraint))
			vec_add(names, name);
	if (!names->n)
		fatal("no cluster for the job has the features \"%s\"; `sacctmgr show federation` lists them",
		      o->cluster_constraint);
}

/* The clocks of two clusters need not agree, so each is compared with its own.
 */
static int64_t wait_in(const struct receipt *r)
{
	if (!r->now)
		return HAS_IT;
	return r->start ? MAX(r->start - r->now, 0) : NOT_IN_SIGHT;
}

/* Components start together, so the last one decides. */
static void ask(struct rpc *rpc, const struct vec *components,
		struct submission s, struct bid *bid)
{
	s.test_only = s.bid = true;
	s.request = submit_next_number();
	bid->wait = HAS_IT;
	EACH (const struct job_opts, o, components) {
		struct spec spec = component_spec(o);
		const struct receipt *r;

		s.spec = &spec;
		r = rpc_call(rpc, MSG_SUBMIT, &s, &bid->why);
		if (!r && bid->why.code == E_COMMUNICATIONS_CONNECTION_ERROR)
			fatal("%s", bid->why.msg);
		bid->wait = r ? MAX(bid->wait, wait_in(r))
			    : rpc_is_out_of_reach(&bid->why) ? AWAY
							     : REFUSED;
		if (!r || bid->wait == HAS_IT)
			break;
	}
}

/* A command that is being run again must find its job, if there is one, and so
 * has to hear from all. */
static const struct bid *best_bid(const struct directory *d, struct rpc *rpc,
				  const struct vec *components,
				  struct submission s, const struct vec *names)
{
	struct bid *bids = xcalloc(names->n, sizeof *bids), *best = bids,
		   *b = bids;
	int64_t unbeatable = submit_next_number() ? HAS_IT : 0;
	const struct bid *away = NULL;

	do {
		b->cluster = names->v[b - bids];
		directory_aim(d, rpc, b->cluster);
		ask(rpc, components, s, b);
		away = b->wait == AWAY ? b : away;
		best = b->wait < best->wait ? b : best;
	} while (++b < bids + names->n && best->wait > unbeatable);
	if (away && submit_next_number() && best->wait != HAS_IT)
		fatal("%s, and may have the job already", away->why.msg);
	for (const struct bid *other = bids; other < b; other++) {
		if (other->wait == AWAY)
			say("warning: %s", other->why.msg);
		else if (other != best && best->wait == REFUSED)
			complain("cluster %s: %s", other->cluster,
				 other->why.msg);
	}
	return best;
}

const char *choose_cluster(struct rpc *rpc, const struct vec *components,
			   struct submission s)
{
	const struct directory *d = directory_fetch(rpc);
	struct vec names = { 0 };
	const char *chosen;

	list_candidates(d, components, &names);
	chosen = names.v[0];
	if (names.n > 1) {
		const struct bid *best =
			best_bid(d, rpc, components, s, &names);

		if (best->wait == AWAY)
			fatal("none of the clusters can be reached");
		/* One that refuses is sent the job all the same, to say why. */
		chosen = best->cluster;
	}
	directory_aim(d, rpc, chosen);
	return chosen;
}
