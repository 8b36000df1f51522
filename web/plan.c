/* Nodes against time: running jobs, planned starts and reservations. */
#include "core/base/map.h"
#include "core/text/hostlist.h"
#include "web/api.h"

struct chart {
	struct exchange *x;
	struct strs nodes; /* those that are asked for; none for all */
	struct map wanted; /* the same, as a set */
};

static void span_write(const struct chart *c, const char *kind, uint32_t job,
		       const char *name, struct span span, const char *nodes)
{
	struct json *w = &c->x->json;
	struct strs names = { 0 };
	struct vec shown = { 0 };
	struct err err;

	hostlist_expand(nodes ?: "", &names, &err);
	EACH (char, node, &names)
		if (!c->nodes.n || map_get(&c->wanted, STR_KEY(node)))
			vec_add(&shown, node);
	if (shown.n || !c->nodes.n) {
		json_open(w, NULL, '{');
		json_text(w, "kind", kind);
		json_number(w, "job", job);
		json_text(w, "name", name);
		json_number(w, "start", span.start);
		json_number(w, "end", span.end);
		json_open(w, "nodes", '[');
		EACH (const char, node, &shown)
			json_text(w, NULL, node);
		json_close(w, ']');
		json_close(w, '}');
	}
	vec_free(&shown);
	strs_free(&names);
}

static int running_write(const struct chart *c, struct err *err)
{
	struct digest_query query = { .filter = { .states = STATE_BIT(RUNNING),
						  .nodes = c->nodes },
				      .most = UINT32_MAX };
	struct digest_page all = { 0 };
	int rc = queue_digest(c->x, query, &all, err);

	EACH (const struct job_line, j, &all.lines)
		span_write(c, "running", j->number, j->name,
			   (struct span){ j->start, j->ends_by }, j->nodes);
	wire_clear(digest_page_schema, &all);
	return rc;
}

static int planned_write(const struct chart *c, struct err *err)
{
	struct plan_page *plan = c->x->cluster->call(MSG_PLAN, NULL, err);

	if (!plan)
		return -1;
	EACH (const struct planned_job, j, &plan->jobs)
		span_write(c, "planned", j->job, j->name,
			   (struct span){ j->start, j->end }, j->nodes);
	wire_free(plan_page_schema, plan);
	return 0;
}

static int reserved_write(const struct chart *c, struct err *err)
{
	struct resource_page *page =
		c->x->cluster->call(MSG_LIST_RESOURCES, NULL, err);

	if (!page)
		return -1;
	EACH (const struct reservation, r, &page->reservations)
		span_write(c, "reserved", 0, r->name,
			   (struct span){ r->start, r->end }, r->node_list);
	wire_free(resource_page_schema, page);
	return 0;
}

int get_plan(struct exchange *x, struct err *err)
{
	struct chart c = { x };
	int rc = param(x, "nodes")
			 ? hostlist_expand(param(x, "nodes"), &c.nodes, err)
			 : 0;

	if (rc < 0)
		str_set(&x->field, "nodes");
	EACH (char, name, &c.nodes)
		map_put(&c.wanted, STR_KEY(name), name);
	json_number(&x->json, "now", x->style.now);
	json_open(&x->json, "spans", '[');
	rc = rc ?: running_write(&c, err) ?: planned_write(&c, err) ?: reserved_write(&c, err);
	json_close(&x->json, ']');
	map_free(&c.wanted, NULL);
	strs_free(&c.nodes);
	return rc;
}
