#include "exec/client/query.h"

#include <ctype.h>
#include <stdio.h>
#include <unistd.h>

#include "core/model/brief.h"
#include "core/os/file.h"
#include "core/os/user.h"
#include "core/text/hostlist.h"
#include "core/text/ranges.h"
#include "exec/command.h"

enum { HOST_FILE_MAX = 16 << 20 };

static int ids_parse(int (*find)(const char *, uint32_t *, struct err *),
		     struct u32s *ids, const char *text, struct err *err)
{
	struct strs names = { 0 };
	uint32_t id;
	int rc = 0;

	strs_split(&names, text, ",");
	for (uint32_t i = 0;
	     i < names.n && (rc = find(names.v[i], &id, err)) == 0; i++)
		u32s_add(ids, id);
	if (!names.n)
		rc = err_set(err, "the list is empty");
	strs_free(&names);
	return rc;
}

static int users_parse(const struct type *type UNUSED, void *member,
		       const char *text, struct err *err)
{
	return ids_parse(user_parse, member, text, err);
}

static int groups_parse(const struct type *type UNUSED, void *member,
			const char *text, struct err *err)
{
	return ids_parse(group_parse, member, text, err);
}

int hosts_read(const char *text, struct strs *names, struct err *err)
{
	struct buf file = { 0 };
	int rc;

	if (!strchr(text, '/'))
		return hostlist_expand(text, names, err);
	rc = file_read(text, &file, HOST_FILE_MAX, err);
	for (size_t i = 0; i < file.len; i++)
		if (isspace((unsigned char)file.p[i]))
			file.p[i] = ' ';
	if (rc == 0)
		rc = hostlist_expand(str_after(buf_str(&file), "\xef\xbb\xbf")
					     ?: buf_str(&file),
				     names, err);
	buf_free(&file);
	return rc;
}

static int hosts_parse(const struct type *type UNUSED, void *member,
		       const char *text, struct err *err)
{
	char host[HOSTNAME_MAX + 1] = "";
	struct strs *names = member;

	if (str_eq(text, "localhost") &&
	    gethostname(host, sizeof host - 1) == 0)
		strs_give(names, xstrndup(host, strcspn(host, ".")));
	if (hosts_read(text, names, err) < 0)
		return -1;
	return names->n ? 0 : err_set(err, "the list is empty");
}

const struct type type_users = { users_parse };
const struct type type_groups = { groups_parse };
const struct type type_host_names = { hosts_parse };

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
	if (!page && type != MSG_HISTORY)
		load_failed("slurm_load_jobs", err.msg);
	if (!page)
		fatal("%s", err.msg);
	query->from = page->next;
	query->last = page->last;
	*more = page->next != 0;
	if (*more)
		rpc_send_ahead(rpc, type, query);
	return page;
}

/* The steps of a page follow the order of its jobs. */
static struct job_view view_of(const struct job_page *page, const struct job *j,
			       uint32_t *next_step)
{
	struct job_view view = { j, NULL, page->cluster };

	for (; *next_step < page->steps.n &&
	       ((const struct step *)page->steps.v[*next_step])->serial ==
		       j->serial;
	     ++*next_step)
		if (!view.steps.n++)
			view.steps.v = &page->steps.v[*next_step];
	return view;
}

void query_views(const struct job_page *page, bool jobs, struct vec *views)
{
	struct job_view *view =
		xcalloc(page->jobs.n + page->steps.n, sizeof *view);
	uint32_t next_step = 0;

	EACH (const struct job, j, &page->jobs) {
		struct job_view whole = view_of(page, j, &next_step);

		if (jobs) {
			*view = whole;
			vec_add(views, view++);
		}
		EACH (const struct step, step, &whole.steps) {
			*view = whole;
			view->step = step;
			vec_add(views, view++);
		}
	}
}

static void require_known(const struct job_query *query,
			  const struct job_page *page)
{
	if (query->filter.refs.n == 1 && !page->known)
		load_failed("slurm_load_jobs", err_text(E_INVALID_JOB_ID));
}

void query_queue(struct rpc *rpc, struct job_query *query, struct vec *views)
{
	bool more = true;

	for (const struct job_page *page;
	     (page = query_next_page(rpc, MSG_LIST_JOBS, query, &more));) {
		require_known(query, page);
		query_views(page, !query->steps, views);
	}
}

static void visit_tasks(const struct job_walk *walk, struct job_view view)
{
	const struct u32s *tasks = &view.job->array_tasks;
	struct job one = *view.job;

	one.array_tasks = (struct u32s){ 0 };
	view.job = &one;
	RANGES_EACH (task, tasks) {
		one.array_task = task;
		walk->visit(&view, walk->arg);
	}
}

static void visit_job(const struct job_walk *walk, struct job_view view)
{
	if (walk->unfold && !walk->no_jobs && view.job->array_tasks.n)
		visit_tasks(walk, view);
	else if (!walk->no_jobs)
		walk->visit(&view, walk->arg);
	EACH (const struct step, step, &view.steps) {
		view.step = step;
		if (!walk->no_steps &&
		    filter_matches_step(&walk->query->filter, view.job, step))
			walk->visit(&view, walk->arg);
	}
}

struct brief_walk {
	const struct job_walk *walk;
	const char *cluster;
};

static void visit_brief_job(void *job, void *arg)
{
	const struct brief_walk *brief = arg;

	filter_narrow(&brief->walk->query->filter, job);
	visit_job(brief->walk, (struct job_view){ job, NULL, brief->cluster });
}

static void visit_brief_page(const struct job_walk *walk,
			     const struct job_page *page,
			     const struct frame *answer)
{
	struct err err;

	if (wire_each(PAGE_JOBS, brief_job_schema, answer->data, answer->len,
		      visit_brief_job,
		      &(struct brief_walk){ walk, page->cluster }, &err) < 0)
		load_failed("slurm_load_jobs", err.msg);
}

void query_walk(struct rpc *rpc, const struct job_walk *walk)
{
	enum msg_type type = walk->history ? MSG_HISTORY
			     : walk->brief ? MSG_LIST_BRIEFLY
					   : MSG_LIST_JOBS;
	struct job_query query = *walk->query;
	bool more = true;

	for (struct job_page *page;
	     (page = query_next_page(rpc, type, &query, &more));) {
		uint32_t next_step = 0;

		if (!walk->history && !walk->no_jobs && !walk->lenient)
			require_known(&query, page);
		if (type == MSG_LIST_BRIEFLY)
			visit_brief_page(walk, page, &rpc->answer);
		EACH (struct job, j, &page->jobs) {
			filter_narrow(&query.filter, j);
			visit_job(walk, view_of(page, j, &next_step));
		}
		wire_free(message_of(type)->reply, page);
	}
}

struct node_page *query_nodes(struct rpc *rpc)
{
	struct err err;
	struct node_page *page = rpc_call(rpc, MSG_LIST_NODES, NULL, &err);

	if (!page)
		load_failed("slurm_load_partitions", err.msg);
	return page;
}

struct resource_page *query_resources(struct rpc *rpc)
{
	struct err err;
	struct resource_page *page =
		rpc_call(rpc, MSG_LIST_RESOURCES, NULL, &err);

	if (!page)
		load_failed("slurm_load_reservations", err.msg);
	return page;
}
