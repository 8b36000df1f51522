/* Finding, listing and cancelling jobs for the commands of PBS and LSF. */
#include <unistd.h>

#include "core/text/ranges.h"
#include "exec/client/foreign/common.h"

void foreign_parse_id(const char *text, struct vec *refs)
{
	char *ours = job_id_translate(text);
	uint32_t before = refs->n;
	struct err err;

	if (job_refs_parse(ours, refs, &err) < 0 || refs->n != before + 1 ||
	    ((struct job_ref *)refs->v[before])->has_step)
		fatal("\"%s\" is not a job's id; write it like 7, 7[] or 7[3]",
		      text);
	free(ours);
}

void foreign_list_jobs(struct rpc *rpc, struct job_query query, bool history,
		       struct vec *views)
{
	bool more = true;

	for (const struct job_page *page;
	     (page = query_next_page(rpc, history ? MSG_HISTORY : MSG_LIST_JOBS,
				     &query, &more));) {
		EACH (struct job, j, &page->jobs)
			filter_narrow(&query.filter, j);
		query_views(page, true, views);
	}
}

bool foreign_ref_is_listed(const struct job_ref *ref, const struct vec *views)
{
	EACH (const struct job_view, view, views)
		if (job_ref_matches(ref, view->job))
			return true;
	return false;
}

void foreign_unfold(struct vec *views)
{
	struct vec all = { 0 };

	EACH (struct job_view, view, views) {
		if (!view->job->array_tasks.n)
			vec_add(&all, view);
		RANGES_EACH (task, &view->job->array_tasks) {
			struct job_view *one = NEW(struct job_view);
			struct job *j = NEW(struct job);

			*j = *view->job;
			j->array_tasks = (struct u32s){ 0 };
			j->array_task = task;
			*one = *view;
			one->job = j;
			vec_add(&all, one);
		}
	}
	*views = all;
}

static int by_id(const void *a, const void *b, void *arg UNUSED)
{
	const struct job *x = ((const struct job_view *)a)->job,
			 *y = ((const struct job_view *)b)->job;

	return CMP(x->array_id ?: x->id, y->array_id ?: y->id) ?: CMP(x->array_tasks.n > 0, y->array_tasks.n > 0) ?: CMP(x->array_task, y->array_task);
}

void foreign_sort(struct vec *views)
{
	vec_sort(views, by_id, NULL);
}

struct vec *foreign_columns(const char *format, const struct field *table)
{
	struct vec *columns = NEW(struct vec);
	struct err err;

	must(columns_from_names(format, table, columns, &err), &err);
	return columns;
}

void foreign_print(const struct vec *columns, const struct vec *rows,
		   bool titled)
{
	struct style style = query_style(FOR_SACCT);
	struct buf text = { 0 };

	if (titled)
		print_row(&text, columns, NULL, &style);
	EACH (const void, row, rows) {
		print_row(&text, columns, row, &style);
		output_some(&text);
	}
	output(&text);
	buf_free(&text);
}

int foreign_cancel(struct rpc *rpc, const struct filter *filter,
		   uint32_t signal, struct err *err)
{
	struct job_action action = { *filter, signal ? ACT_SIGNAL : ACT_CANCEL,
				     signal, REACH_ALL };
	const struct outcome *outcome =
		rpc_call(rpc, MSG_ACT_ON_JOBS, &action, err);

	if (!outcome)
		fatal("%s", err->msg);
	EACH (const struct failure, failure, &outcome->failures)
		return err_code(err, failure->code, "%s", failure->message ?: err_text(failure->code) ?: "refused");
	return 0;
}

void foreign_choose_user(const char *user, struct filter *filter)
{
	struct err err;

	if (!user)
		u32s_add(&filter->uids, getuid());
	else if (!str_eq(user, "all"))
		must(type_users.parse(&type_users, &filter->uids, user, &err),
		     &err);
}
