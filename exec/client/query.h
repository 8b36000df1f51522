/* exec/client/query.h - what the commands that list things share. These print
 * and exit on failure.
 */
#pragma once

#include "core/model/fields.h"
#include "exec/rpc.h"

/* struct u32s, from names or numbers */
extern const struct type type_users, type_groups;
/* struct strs, by hosts_read(); localhost is also this host */
extern const struct type type_host_names;

/* Adds the names of a host list or, if it has a "/", of a file of them. */
int hosts_read(const char *text, struct strs *names, struct err *err);

struct style query_style(enum dialect dialect);

/* One page of MSG_LIST_JOBS or MSG_HISTORY, or NULL after the last. It moves
 * the query on. */
struct job_page *query_next_page(struct rpc *rpc, enum msg_type type,
				 struct job_query *query, bool *more);
/* Adds a struct job_view for each job of the page, if `jobs`, and after it one
 * for each of its steps. */
void query_views(const struct job_page *page, bool jobs, struct vec *views);
/* All pages of the queue. One id that is not known is an error, as in Slurm. */
void query_queue(struct rpc *rpc, struct job_query *query, struct vec *views);

/* Shows a visitor each job and, if the query has them, its steps. Nothing is
 * kept, so a listing of any length fits in memory. */
struct job_walk {
	const struct job_query *query;
	void (*visit)(const struct job_view *view, void *arg);
	void *arg;
	bool history, no_jobs, no_steps;
	bool brief; /* see core/model/brief.h */
	bool lenient; /* one id that is not known is no error */
	bool unfold; /* each waiting task of an array by itself */
};

void query_walk(struct rpc *rpc, const struct job_walk *walk);
struct node_page *query_nodes(struct rpc *rpc);
struct resource_page *query_resources(struct rpc *rpc);
