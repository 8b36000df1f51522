/* The cluster as a whole: nodes, the plan, usage and metrics. */
#include <unistd.h>

#include "core/model/gres.h"
#include "core/model/node_state.h"
#include "core/text/hostlist.h"
#include "web/api.h"

enum { HOUR = 3600, DAYS_DEFAULT = 30, DAYS_MAX = 3660 };

int get_cluster(struct exchange *x, struct err *err)
{
	struct cluster_info *info = x->cluster->call(MSG_PING, NULL, err);

	if (!info)
		return -1;
	json_text(&x->json, "name", info->name);
	json_text(&x->json, "version", info->version);
	json_text(&x->json, "user", x->style.user_name(getuid()));
	json_number(&x->json, "pending", info->pending);
	json_number(&x->json, "running", info->running);
	wire_free(cluster_info_schema, info);
	return 0;
}

static void node_write(struct json *w, const struct node *node)
{
	struct buf state = { 0 };

	node_state_print(&state, node_state(node));
	json_open(w, NULL, '{');
	json_text(w, "name", node->name);
	json_text(w, "state", state.p);
	json_text(w, "reason", node->status.reason);
	json_bool(
		w, "usable",
		!(node_state(node) & (IS_UNKNOWN | IS_DOWN | IS_FUTURE |
				      IS_DRAIN | IS_FAIL | IS_NOT_RESPONDING)));
	json_number(w, "cpus", node->hw.cpus);
	json_number(w, "cpus_used", node->alloc_cpus);
	json_number(w, "memory_mb", (int64_t)node->hw.mem);
	json_number(w, "memory_mb_used", (int64_t)node->alloc_mem);
	json_number(w, "gpus", (int64_t)gres_count(node->hw.gres, "gpu"));
	json_number(w, "gpus_used",
		    (int64_t)share_gres_count(
			    &(struct share){ .gres = node->gres_used }, "gpu"));
	json_text(w, "gres", node->hw.gres);
	json_close(w, '}');
	buf_free(&state);
}

int get_nodes(struct exchange *x, struct err *err)
{
	struct node_page *page = x->cluster->call(MSG_LIST_NODES, NULL, err);

	if (!page)
		return -1;
	json_open(&x->json, "nodes", '[');
	EACH (const struct node, node, &page->nodes)
		node_write(&x->json, node);
	json_close(&x->json, ']');
	json_open(&x->json, "partitions", '[');
	EACH (const struct partition, p, &page->partitions)
		if (!strs_has(&page->hidden, p->name))
			json_text(&x->json, NULL, p->name);
	json_close(&x->json, ']');
	wire_free(node_page_schema, page);
	return 0;
}

static int set_state(struct exchange *x, const char *state, const char *reason,
		     struct err *err)
{
	struct site_change change = { x->id };
	struct empty *done;

	strs_give(&change.settings, xasprintf("State=%s", state));
	if (reason)
		strs_give(&change.settings, xasprintf("Reason=%s", reason));
	done = x->cluster->call(MSG_UPDATE_NODES, &change, err);
	strs_free(&change.settings);
	if (!done)
		return -1;
	wire_free(empty_schema, done);
	return 0;
}

int post_drain(struct exchange *x, struct err *err)
{
	if (!param(x, "reason"))
		return refuse_field(x, "reason", err,
				    "give a reason for draining");
	return set_state(x, "DRAIN", param(x, "reason"), err);
}

int post_resume(struct exchange *x, struct err *err)
{
	return set_state(x, "RESUME", NULL, err);
}

static void span_write(struct json *w, const char *kind, uint32_t job,
		       const char *name, struct span span, const char *nodes)
{
	struct strs names = { 0 };
	struct err err;

	hostlist_expand(nodes ?: "", &names, &err);
	json_open(w, NULL, '{');
	json_text(w, "kind", kind);
	json_number(w, "job", job);
	json_text(w, "name", name);
	json_number(w, "start", span.start);
	json_number(w, "end", span.end);
	json_open(w, "nodes", '[');
	EACH (const char, node, &names)
		json_text(w, NULL, node);
	json_close(w, ']');
	json_close(w, '}');
	strs_free(&names);
}

static void running_write(const struct job *j,
			  const struct job_page *page UNUSED, void *w)
{
	span_write(w, "running", j->id, j->spec->name,
		   (struct span){ j->start, job_limit_time(j) }, j->node_list);
}

static int planned_write(struct exchange *x, struct err *err)
{
	struct plan_page *plan = x->cluster->call(MSG_PLAN, NULL, err);

	if (!plan)
		return -1;
	EACH (const struct planned_job, j, &plan->jobs)
		span_write(&x->json, "planned", j->job, j->name,
			   (struct span){ j->start, j->end }, j->nodes);
	wire_free(plan_page_schema, plan);
	return 0;
}

static int reserved_write(struct exchange *x, struct err *err)
{
	struct resource_page *page =
		x->cluster->call(MSG_LIST_RESOURCES, NULL, err);

	if (!page)
		return -1;
	EACH (const struct reservation, r, &page->reservations)
		span_write(&x->json, "reserved", 0, r->name,
			   (struct span){ r->start, r->end }, r->node_list);
	wire_free(resource_page_schema, page);
	return 0;
}

int get_plan(struct exchange *x, struct err *err)
{
	struct job_query running = { .filter.states = STATE_BIT(RUNNING),
				     .visible = true };
	int rc;

	json_number(&x->json, "now", x->style.now);
	json_open(&x->json, "spans", '[');
	rc = jobs_visit(x, MSG_LIST_JOBS, running, running_write, &x->json, err) ?: planned_write(x, err) ?: reserved_write(x, err);
	json_close(&x->json, ']');
	return rc;
}

static int usage_visit(struct exchange *x,
		       void (*visit)(struct exchange *, const struct total *),
		       struct err *err)
{
	int64_t to = (x->style.now / HOUR + 1) * HOUR;
	uint64_t days = DAYS_DEFAULT;
	struct totals *totals;

	if (param_number(x, "days", DAYS_MAX, &days, err) < 0)
		return -1;
	totals = x->cluster->call(
		MSG_TOTALS,
		&(struct totals_query){ to - (int64_t)days * 24 * HOUR, to },
		err);
	if (!totals)
		return -1;
	EACH (const struct total, t, &totals->rows)
		if (t->kind == TOTAL_USED)
			visit(x, t);
	wire_free(totals_schema, totals);
	return 0;
}

static double hours_of(const struct total *t, const char *resource)
{
	return sums_get(&t->seconds, resource) / HOUR;
}

static void usage_write(struct exchange *x, const struct total *t)
{
	json_open(&x->json, NULL, '{');
	json_text(&x->json, "account", t->account);
	json_text(&x->json, "user", t->user);
	json_number(&x->json, "jobs", (int64_t)t->started);
	json_float(&x->json, "cpu_hours", hours_of(t, "cpu"));
	json_float(&x->json, "gpu_hours", hours_of(t, "gres/gpu"));
	json_close(&x->json, '}');
}

int get_usage(struct exchange *x, struct err *err)
{
	int rc;

	json_open(&x->json, "rows", '[');
	rc = usage_visit(x, usage_write, err);
	json_close(&x->json, ']');
	return rc;
}

/* A spreadsheet takes some first characters for a formula, even in quotes. */
static void csv_text(struct buf *out, const char *text)
{
	buf_adds(out, *text && strchr("=+-@\t\r\n", *text) ? "\"'" : "\"");
	for (; *text; text++)
		buf_fill(out, *text, *text == '"' ? 2 : 1);
	buf_adds(out, "\",");
}

static void usage_write_csv(struct exchange *x, const struct total *t)
{
	csv_text(&x->body, t->account ?: "");
	csv_text(&x->body, t->user ?: "");
	buf_printf(&x->body, "%ju,%.4f,%.4f\r\n", (uintmax_t)t->started,
		   hours_of(t, "cpu"), hours_of(t, "gres/gpu"));
}

int get_usage_csv(struct exchange *x, struct err *err)
{
	buf_adds(&x->body, "account,user,jobs,cpu_hours,gpu_hours\r\n");
	return usage_visit(x, usage_write_csv, err);
}

static void gauge(struct buf *out, const char *name, const char *help,
		  uint64_t value)
{
	buf_printf(
		out,
		"# HELP sluice_%s %s\n# TYPE sluice_%s gauge\nsluice_%s %ju\n",
		name, help, name, name, (uintmax_t)value);
}

static void node_gauges(struct buf *out, const struct vec *nodes)
{
	struct tres all = { 0 }, used = { 0 };
	uint32_t down = 0, draining = 0;

	EACH (const struct node, node, nodes) {
		all.cpus += node->hw.cpus;
		all.mem += node->hw.mem;
		used.cpus += node->alloc_cpus;
		used.mem += node->alloc_mem;
		down += !!(node_state(node) & IS_DOWN);
		draining += !!(node_state(node) & IS_DRAIN);
	}
	gauge(out, "nodes", "Nodes in the cluster.", nodes->n);
	gauge(out, "nodes_down", "Nodes that are down.", down);
	gauge(out, "nodes_drain", "Nodes that are draining or drained.",
	      draining);
	gauge(out, "cpus", "CPUs of all nodes.", all.cpus);
	gauge(out, "cpus_allocated", "CPUs that jobs hold.", used.cpus);
	gauge(out, "memory_bytes", "Memory of all nodes.", all.mem << 20);
	gauge(out, "memory_allocated_bytes", "Memory that jobs hold.",
	      used.mem << 20);
}

int get_metrics(struct exchange *x, struct err *err)
{
	struct cluster_info *info = x->cluster->call(MSG_PING, NULL, err);
	struct node_page *page;

	if (!info)
		return -1;
	gauge(&x->body, "jobs_pending", "Jobs that wait.", info->pending);
	gauge(&x->body, "jobs_running", "Jobs that run.", info->running);
	wire_free(cluster_info_schema, info);
	page = x->cluster->call(MSG_LIST_NODES, NULL, err);
	if (!page)
		return -1;
	node_gauges(&x->body, &page->nodes);
	wire_free(node_page_schema, page);
	return 0;
}
