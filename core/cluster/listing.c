/* Answers to those who only read. Jobs go out in slices by id, so a long queue
 * never holds up the loop, and no job that stays in it is left out.
 */
#include "core/cluster/parts.h"
#include "core/model/version.h"

enum { SLICE_BYTES = 128 << 10, SLICE_JOBS = 8192 };

struct cluster_info cluster_describe(const struct cluster *c)
{
	return (struct cluster_info){
		.name = c->site->conf.cluster_name,
		.host = (char *)c->host.hostname,
		.version = SLUICE_VERSION,
		.settings = c->site->conf.given,
		.pending = c->npending,
		.running = c->nrunning,
	};
}

int on_ping(struct cluster *c, struct call *call, struct err *err UNUSED)
{
	struct cluster_info info = cluster_describe(c);

	cluster_reply(c, call->who->peer, MSG_PING, &info);
	return 0;
}

static void put_job(struct buf *page, const struct job *j,
		    const struct job_query *query)
{
	struct job shown = *j;

	job_redact(&shown);
	if (!query->shares)
		shown.shares = (struct vec){ 0 };
	if (j->shape)
		shown.reason = sched_reason(j);
	wire_put_member(page, PAGE_JOBS, job_schema, &shown);
	if (!query->steps)
		return;
	EACH (const struct step, step, &j->steps) {
		struct step brief = *step;

		if (step_is_hidden(step))
			continue;
		step_redact(&brief);
		wire_put_member(page, PAGE_STEPS, step_schema, &brief);
	}
}

int on_list_jobs(struct cluster *c, struct call *call, struct err *err UNUSED)
{
	const struct job_query *query = call->body;
	const struct filter *filter = &query->filter;
	struct job_page rest = { .cluster = c->site->conf.cluster_name };
	struct idmap named = { 0 };
	struct buf page = { 0 };
	uint64_t id = query->from;
	const struct job *j;

	EACH (const struct job_ref, ref, &filter->refs)
		rest.known += jobs_named(c, ref, &named);
	for (int seen = 0;
	     (j = idmap_next(filter->refs.n ? &named : &c->jobs, &id));
	     id++, seen++) {
		if (seen == SLICE_JOBS || page.len > SLICE_BYTES) {
			rest.next = id;
			break;
		}
		if ((!job_is_done(j) || job_unlisted_time(c, j) > c->now) &&
		    filter_matches_rest(filter, j))
			put_job(&page, j, query);
	}
	wire_put(&page, job_page_schema, &rest);
	c->host.send(c->host.arg, call->who->peer, MSG_REPLY, &page);
	buf_free(&page);
	idmap_free(&named);
	return 0;
}

int on_list_nodes(struct cluster *c, struct call *call, struct err *err UNUSED)
{
	cluster_reply(c, call->who->peer, MSG_LIST_NODES,
		      &(struct node_page){ c->site->nodes, c->site->partitions,
					   c->site->conf.cluster_name });
	return 0;
}
