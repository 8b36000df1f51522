/* Answers to those who only read. Jobs go out in slices by id, so a long queue
 * never holds up the loop, and no job that stays in it is left out.
 */
#include "core/cluster/parts.h"
#include "core/model/brief.h"
#include "core/model/version.h"

enum { SLICE_BYTES = 64 << 10, SLICE_JOBS = 8192 };

struct cluster_info cluster_describe(const struct cluster *c)
{
	return (struct cluster_info){
		.name = c->site->conf.cluster_name,
		.host = (char *)c->host.hostname,
		.version = SLUICE_VERSION,
		.epoch = c->host.epoch,
		.settings = c->site->conf.given,
		.pending = c->npending,
		.running = c->nrunning,
		.next_job = MAX(c->counters.last_id + 1,
				c->site->conf.first_job_id),
	};
}

int on_ping(struct cluster *c, struct call *call, struct err *err UNUSED)
{
	struct cluster_info info = cluster_describe(c);

	cluster_reply(c, call->who->peer, MSG_PING, &info);
	return 0;
}

static void put_job(struct cluster *c, struct buf *page, const struct job *j,
		    const struct call *call)
{
	const struct job_query *query = call->body;
	struct whole_job space;
	struct job *shown = job_whole(j, &space);

	job_redact(shown);
	if (!query->shares)
		shown->shares = (struct vec){ 0 };
	if (j->state == PENDING)
		sched_show(&c->sched, j, shown);
	wire_put_member(page, PAGE_JOBS,
			call->type == MSG_LIST_BRIEFLY ? brief_job_schema
						       : job_schema,
			shown);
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

void partitions_find_hidden(const struct cluster *c, const struct call *call,
			    struct strs *names)
{
	EACH (const struct partition, p, &c->site->partitions)
		if (!(call->rights & OPERATOR) &&
		    (p->hidden ||
		     !partition_admits(p, call->who->uid, &call->who->groups)))
			strs_add(names, p->name);
}

/* A job that waits in several partitions shows if any of them does. */
bool job_is_hidden(const struct job *j, const struct strs *hidden)
{
	const char *list = job_partition(j);
	uint32_t left = 1;

	if (!hidden->n)
		return false;
	for (const char *p = list; (p = strchr(p, ',')); p++)
		left++;
	EACH (const char, name, hidden)
		left -= list_has(list, name);
	return !left;
}

/* The jobs that the references name, in `found` unless they are a whole
 * array's. */
static const struct idmap *find_named(const struct cluster *c,
				      const struct vec *refs,
				      struct idmap *found, uint32_t *known)
{
	const struct job_ref *only = refs->n == 1 ? refs->v[0] : NULL;
	const struct array *array =
		only && !only->tasks.n ? idmap_get(&c->arrays, only->id) : NULL;

	*known = array != NULL;
	if (array)
		return &array->records;
	EACH (const struct job_ref, ref, refs)
		*known += jobs_named(c, ref, found);
	return refs->n ? found : NULL;
}

int on_list_jobs(struct cluster *c, struct call *call, struct err *err UNUSED)
{
	const struct job_query *query = call->body;
	const struct filter *filter = &query->filter;
	struct job_page rest = { .cluster = c->site->conf.cluster_name };
	struct idmap found = { 0 };
	const struct idmap *named =
		find_named(c, &filter->refs, &found, &rest.known);
	struct strs hidden = { 0 };
	struct buf page = { 0 };
	uint64_t id = query->from;
	const struct job *j;

	if (query->visible)
		partitions_find_hidden(c, call, &hidden);
	for (int seen = 0; (j = named ? idmap_next(named, &id)
				      : owners_next_job(c, &filter->uids, &id));
	     id++, seen++) {
		if (seen == SLICE_JOBS || page.len > SLICE_BYTES) {
			rest.next = id;
			break;
		}
		if ((!job_is_done(j) || job_unlisted_time(c, j) > c->now) &&
		    filter_matches_rest(filter, j) &&
		    !job_is_hidden(j, &hidden) && may_see_job(c, call, j))
			put_job(c, &page, j, call);
	}
	wire_put(&page, job_page_schema, &rest);
	c->host.send(c->host.arg, call->who->peer, MSG_REPLY, &page);
	buf_free(&page);
	strs_free(&hidden);
	idmap_free(&found);
	return 0;
}

int on_list_nodes(struct cluster *c, struct call *call, struct err *err)
{
	struct node_page page = { { 0 },
				  c->site->partitions,
				  c->site->conf.cluster_name };

	if (keeps_private(c, call, PRIVATE_NODES | PRIVATE_PARTITIONS))
		return err_code(
			err, E_ACCESS_DENIED,
			"nodes and partitions are private here (PrivateData)");
	EACH (struct node, node, &c->site->nodes)
		if (!(node->status.flags & NODE_DELETED))
			vec_add(&page.nodes, node);
	partitions_find_hidden(c, call, &page.hidden);
	cluster_reply(c, call->who->peer, MSG_LIST_NODES, &page);
	vec_free(&page.nodes);
	strs_free(&page.hidden);
	return 0;
}
