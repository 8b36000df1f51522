/* The cluster as a whole: who asks, the queue over time, and metrics. */
#include "web/api.h"

int get_cluster(struct exchange *x, struct err *err)
{
	struct cluster_info *info = x->cluster->call(MSG_PING, NULL, err);
	struct pass *who =
		info ? x->cluster->call(MSG_SHOW_PASS, NULL, err) : NULL;
	int rc = who ? 0 : -1;

	if (who) {
		json_text(&x->json, "name", info->name);
		json_text(&x->json, "version", info->version);
		json_text(&x->json, "user",
			  who->user ?: x->style.user_name(x->uid));
		json_bool(&x->json, "operator", who->rights & OPERATOR);
		json_bool(&x->json, "administrator", who->rights & ADMIN);
		json_number(&x->json, "pending", info->pending);
		json_number(&x->json, "running", info->running);
	}
	wire_free(pass_schema, who);
	wire_free(cluster_info_schema, info);
	return rc;
}

static void point_write(struct json *w, const struct trend_point *p)
{
	json_open(w, NULL, '{');
	json_number(w, "time", p->start);
	json_number(w, "pending", p->most_pending);
	json_number(w, "running", p->most_running);
	json_number(w, "started", p->started);
	json_number(w, "mean_wait", (int64_t)(p->waited / MAX(p->started, 1)));
	json_number(w, "longest_wait", (int64_t)p->longest_wait);
	json_close(w, '}');
}

int get_trend(struct exchange *x, struct err *err)
{
	struct trend_page *page;
	uint64_t hours = 1;

	if (param_number(x, "hours", TREND_HOURS_MAX, &hours, err) < 0 ||
	    !(page = x->cluster->call(MSG_TREND, &(struct trend_query){ hours },
				      err)))
		return -1;
	json_number(&x->json, "step", page->step);
	json_open(&x->json, "points", '[');
	EACH (const struct trend_point, point, &page->points)
		point_write(&x->json, point);
	json_close(&x->json, ']');
	wire_free(trend_page_schema, page);
	return 0;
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
	struct census c = census_of(nodes);

	gauge(out, "nodes", "Nodes in the cluster.", c.all.nodes);
	gauge(out, "nodes_allocated", "Nodes that have jobs.", c.used.nodes);
	gauge(out, "nodes_down", "Nodes that are down.", c.down);
	gauge(out, "nodes_drain", "Nodes that are draining or drained.",
	      c.draining);
	gauge(out, "cpus", "CPUs of all nodes.", c.all.cpus);
	gauge(out, "cpus_allocated", "CPUs that jobs hold.", c.used.cpus);
	gauge(out, "gpus", "GPUs of all nodes.", c.all.gpus);
	gauge(out, "gpus_allocated", "GPUs that jobs hold.", c.used.gpus);
	gauge(out, "memory_bytes", "Memory of all nodes.",
	      c.all.memory_mb << 20);
	gauge(out, "memory_allocated_bytes", "Memory that jobs hold.",
	      c.used.memory_mb << 20);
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
