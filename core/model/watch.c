#include "core/model/watch.h"

#include <stdio.h>

#include "core/model/vars.h"
#include "core/text/hostlist.h"

SCHEMA(cluster_event, CLUSTER_EVENT)
SCHEMA(event_query, EVENT_QUERY)
SCHEMA(event_page, EVENT_PAGE)
SCHEMA(trend_point, TREND_POINT)
SCHEMA(trend_query, TREND_QUERY)
SCHEMA(trend_page, TREND_PAGE)
SCHEMA(output_query, OUTPUT_QUERY)
SCHEMA(output_piece, OUTPUT_PIECE)

char *job_first_node(const struct job *j)
{
	struct strs names = { 0 };
	struct err err;
	char *first;

	hostlist_expand(j->node_list ?: "", &names, &err);
	first = names.n ? xstrdup(names.v[0]) : NULL;
	strs_free(&names);
	return first;
}

char *job_output_path(const struct job *j, bool errors)
{
	char *node = job_first_node(j);
	struct naming naming = {
		.job = j->id,
		.array_job = j->array_id,
		.array_task = j->array_task,
		.in_array = j->array_id,
		.restarts = j->restarts,
		.step = STEP_BATCH,
		.name = j->spec->name,
		.user = j->user,
		.node = node,
	};
	char *name = pattern_expand(
		     errors && j->spec->std_err
			     ? j->spec->std_err
			     : output_pattern(j->spec, j->array_id),
		     &naming),
	     *path;

	free(node);
	if (*name == '/')
		return name;
	path = xasprintf("%s/%s", j->spec->work_dir, name);
	free(name);
	return path;
}

void event_write(struct json *w, const char *key, const struct cluster_event *e,
		 const char *mark)
{
	char id[24]; /* as text, since it may not fit a double */

	snprintf(id, sizeof id, "%ju", (uintmax_t)e->position);
	json_open(w, key, '{');
	json_text(w, "id", id);
	json_text(w, "type", mark ?: e->node ? "node" : "job");
	json_number(w, "time", e->time);
	json_text(w, "job", e->job);
	json_text(w, "node", e->node);
	json_text(w, "state", e->state);
	json_text(w, "reason", e->reason);
	json_text(w, "name", e->name);
	json_text(w, "user", e->user);
	json_text(w, "nodes", e->node_list);
	json_number(w, "tasks", e->tasks);
	json_bool(w, "done", e->done);
	json_number(w, "exit_code", e->exit_code);
	json_close(w, '}');
}
