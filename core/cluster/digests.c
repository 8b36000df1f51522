/* Digests of the queue, a slice at a time so that the loop is never held up. */
#include "core/cluster/watchers.h"
#include "core/model/digest.h"

/* A slice may have to be sent whole. */
enum { SLICE_JOBS = 8192 };

static void show(void *sched, const struct job *j, struct job *copy)
{
	sched_show(sched, j, copy);
}

/* The jobs to look at: in `some` if nodes narrow them. */
static const struct idmap *candidates(const struct cluster *c,
				      const struct digest_query *query,
				      struct idmap *some)
{
	const struct array *array = idmap_get(&c->arrays, query->array);

	EACH (const char, name, &query->filter.nodes) {
		const struct node *node = site_node(c->site, name);

		if (node)
			EACH (struct job, j, &node->jobs)
				idmap_put(some, j->id, j);
	}
	if (query->filter.nodes.n)
		return some;
	return array ? &array->records : query->array ? some : &c->jobs;
}

int on_digest_jobs(struct cluster *c, struct call *call, struct err *err UNUSED)
{
	const struct digest_query *query = call->body;
	struct digest digest = { query, c->now, show, &c->sched };
	struct filter filter = query->filter;
	struct digest_page page = { 0 };
	struct idmap some = { 0 };
	const struct idmap *jobs = candidates(c, query, &some);
	struct strs hidden = { 0 };
	uint64_t id = query->from;
	const struct job *j;

	filter.nodes = (struct strs){ 0 };
	partitions_find_hidden(c, call, &hidden);
	for (int seen = 0; (j = idmap_next(jobs, &id)); id++, seen++) {
		if (seen == SLICE_JOBS) {
			page.next = id;
			break;
		}
		if ((!job_is_done(j) || job_unlisted_time(c, j) > c->now) &&
		    filter_matches(&filter, j) && !job_is_hidden(j, &hidden) &&
		    may_see_job(c, call, j))
			digest_add(&digest, j);
	}
	digest_finish(&digest, &page);
	cluster_reply(c, call->who->peer, MSG_DIGEST_JOBS, &page);
	wire_clear(digest_page_schema, &page);
	strs_free(&hidden);
	idmap_free(&some);
	return 0;
}
