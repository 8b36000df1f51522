#include "exec/client/query.h"

#include <stdio.h>

#include "core/os/file.h"
#include "core/os/user.h"
#include "exec/command.h"

static int users_parse(const struct type *type UNUSED, void *member,
		       const char *text, struct err *err)
{
	struct strs names = { 0 };
	uint32_t uid;

	strs_split(&names, text, ",");
	EACH (const char, name, &names) {
		if (user_parse(name, &uid, err) < 0)
			return -1;
		u32s_add(member, uid);
	}
	return 0;
}

const struct type type_users = { users_parse };

/* A look-up may go over the network, and a listing repeats a few ids. */
static const char *remembered(struct idmap *names, char *(*find)(uint32_t),
			      uint32_t id)
{
	if (!idmap_get(names, id))
		idmap_put(names, id, find(id));
	return idmap_get(names, id);
}

static const char *known_user(uint32_t uid)
{
	static struct idmap names;

	return remembered(&names, user_name, uid);
}

static const char *known_group(uint32_t gid)
{
	static struct idmap names;

	return remembered(&names, group_name, gid);
}

struct style query_style(enum dialect dialect)
{
	return (struct style){ .dialect = dialect,
			       .now = clock_now(),
			       .time_format = getenv("SLURM_TIME_FORMAT"),
			       .user_name = known_user,
			       .group_name = known_group };
}

/* Programs look for the name of Slurm's own function here. */
static _Noreturn void load_failed(const char *function, const char *why)
{
	fprintf(stderr, "%s error: %s\n", function, why);
	command_exit(1);
}

struct job_page *query_next_page(struct rpc *rpc, enum msg_type type,
				 struct job_query *query, bool *more)
{
	struct job_page *page;
	struct err err;

	if (!*more)
		return NULL;
	page = rpc_call(rpc, type, query, &err);
	if (!page && type == MSG_LIST_JOBS)
		load_failed("slurm_load_jobs", err.msg);
	if (!page)
		fatal("%s", err.msg);
	query->from = page->next;
	*more = page->next != 0;
	return page;
}

void query_views(const struct job_page *page, bool jobs, struct vec *views)
{
	struct job_view *view =
		xcalloc(page->jobs.n + page->steps.n, sizeof *view);
	uint32_t next = 0;

	EACH (const struct job, j, &page->jobs) {
		if (jobs) {
			*view = (struct job_view){ j, NULL, page->cluster };
			vec_add(views, view++);
		}
		for (; next < page->steps.n &&
		       ((const struct step *)page->steps.v[next])->serial ==
			       j->serial;
		     next++) {
			*view = (struct job_view){ j, page->steps.v[next],
						   page->cluster };
			vec_add(views, view++);
		}
	}
}

void query_queue(struct rpc *rpc, struct job_query *query, struct vec *views)
{
	bool more = true;

	for (const struct job_page *page;
	     (page = query_next_page(rpc, MSG_LIST_JOBS, query, &more));) {
		if (query->filter.refs.n == 1 && !page->known)
			load_failed("slurm_load_jobs",
				    err_text(E_INVALID_JOB_ID));
		query_views(page, !query->steps, views);
	}
}

const struct node_page *query_nodes(struct rpc *rpc)
{
	struct err err;
	const struct node_page *page =
		rpc_call(rpc, MSG_LIST_NODES, NULL, &err);

	if (!page)
		load_failed("slurm_load_partitions", err.msg);
	return page;
}
