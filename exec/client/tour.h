/* exec/client/tour.h - the clusters that a command is for, visited in turn.
 *
 * A command that names no cluster, and no job of a federation, asks nothing to
 * find that out: its own controller says so with the first answer if there is
 * more to visit. These print and exit on failure.
 */
#pragma once

#include "core/text/opts.h"
#include "exec/rpc.h"

struct tour_scope {
	char *clusters; /* else SLURM_CLUSTERS */
	bool all, federation, local;
	bool repeats; /* the command goes on, even if its only cluster is away
		       */
	/* The command's struct job_ref, if it has any. At each stop, the list
	 * holds those that may be there. */
	struct vec *refs;

	/* During a tour: */
	bool touring;
	bool several; /* it has more than one stop */
	bool federated; /* they are the whole federation */
};

/* Rows of an option table, whose target has a struct tour_scope at offset `at`.
 */
/* clang-format off */
#define SCOPE_AT(at, member) ((at) + offsetof(struct tour_scope, member))
#define CLUSTERS_OPTION(at) \
	{ "clusters", 'M', &type_text, SCOPE_AT(at, clusters), "LIST", "on these clusters, or all" }
#define FEDERATION_OPTIONS(at) \
	{ "federation", 0, &type_flag, SCOPE_AT(at, federation), NULL, "on all clusters of the federation", "FEDERATION" }, \
	{ "local", 0, &type_flag, SCOPE_AT(at, local), NULL, "on this cluster alone", "LOCAL" }
/* clang-format on */

struct tour {
	struct rpc *rpc;
	struct tour_scope *scope;
	const char *cluster; /* where it is; NULL if that took no asking */
	uint32_t visited; /* counts this stop */

	struct directory *directory;
	struct vec stops; /* the directory's names */
	uint32_t next;
	struct vec refs; /* all of them */
	bool begun, nested, may_widen;
};

/* Runs the statement with the requests of `rpc` going to each cluster. One that
 * cannot be asked is named and left out, and the command will fail. Within
 * another tour of the same scope, it runs once. */
#define TOUR(t, rpc, scope) for (struct tour t = { rpc, scope }; tour_next(&t);)
bool tour_next(struct tour *t);
/* For a command about one job, or one cluster: it stays there. */
void tour_settle(struct rpc *rpc, struct tour_scope *scope);
/* Prints Slurm's "CLUSTER: name", after an empty line if it is not the first.
 */
void tour_print_heading(const struct tour *t);

/* The list that -M or its variable gives, or NULL. */
const char *scope_named(const struct tour_scope *scope);
NONNULL struct directory *directory_fetch(struct rpc *rpc);
/* Adds the directory's own spelling of each cluster in the list, once, this one
 * first for "all". It leaves out those that it does not know, and fails. */
int directory_find(const struct directory *d, const char *list,
		   struct vec *names, struct err *err);
/* Adds the federation's members, this cluster first; without one, just that. */
void directory_members(const struct directory *d, struct vec *names);
/* Has the requests go to that cluster, whose name must last. */
void directory_aim(const struct directory *d, struct rpc *rpc,
		   const char *name);
/* The same, and fails unless that cluster answers this user. */
int directory_reach(const struct directory *d, struct rpc *rpc,
		    const char *name, struct err *err);
