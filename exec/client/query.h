/* exec/client/query.h - what the commands that list things share. These print
 * and exit on failure.
 */
#pragma once

#include "core/model/fields.h"
#include "exec/rpc.h"

extern const struct type type_users; /* struct u32s, from names or numbers */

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
const struct node_page *query_nodes(struct rpc *rpc);
