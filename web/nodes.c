/* Nodes: listing them, the map of them, and draining. */
#include "core/model/gres.h"
#include "core/model/node_state.h"
#include "web/api.h"

static bool is_usable(const struct node *node)
{
	return !(node_state(node) & (IS_UNKNOWN | IS_DOWN | IS_FUTURE |
				     IS_DRAIN | IS_FAIL | IS_NOT_RESPONDING));
}

static void count_node(struct census *c, const struct node *node)
{
	c->all.nodes++;
	c->all.cpus += node->hw.cpus;
	c->all.memory_mb += node->hw.mem;
	c->all.gpus += gres_count(node->hw.gres, "gpu");
	c->used.nodes += node->alloc_cpus > 0;
	c->used.cpus += node->alloc_cpus;
	c->used.memory_mb += node->alloc_mem;
	c->used.gpus += share_gres_count(
		&(struct share){ .gres = node->gres_used }, "gpu");
	c->usable += is_usable(node);
	c->down += !!(node_state(node) & IS_DOWN);
	c->draining += !!(node_state(node) & IS_DRAIN);
}

struct census census_of(const struct vec *nodes)
{
	struct census c = { 0 };

	EACH (const struct node, node, nodes)
		count_node(&c, node);
	return c;
}

static void write_resources(struct json *w, const struct census *c)
{
	json_number(w, "cpus", (int64_t)c->all.cpus);
	json_number(w, "cpus_used", (int64_t)c->used.cpus);
	json_number(w, "memory_mb", (int64_t)c->all.memory_mb);
	json_number(w, "memory_mb_used", (int64_t)c->used.memory_mb);
	json_number(w, "gpus", (int64_t)c->all.gpus);
	json_number(w, "gpus_used", (int64_t)c->used.gpus);
}

static char *state_of(const struct node *node)
{
	struct buf state = { 0 };

	node_state_print(&state, node_state(node));
	return buf_take(&state);
}

static void node_write(struct json *w, const struct node *node)
{
	char *state = state_of(node);
	struct census c = { 0 };

	count_node(&c, node);
	json_open(w, NULL, '{');
	json_text(w, "name", node->name);
	json_text(w, "state", state);
	json_text(w, "reason", node->status.reason);
	json_bool(w, "usable", c.usable);
	write_resources(w, &c);
	json_text(w, "gres", node->hw.gres);
	json_text(w, "features", node->features);
	json_close(w, '}');
	free(state);
}

static bool is_wanted(const struct exchange *x, const struct u32s *states,
		      const struct node *node)
{
	return (!param(x, "name") || str_eq(param(x, "name"), node->name)) &&
	       strcasestr(node->name, param(x, "search") ?: "") &&
	       node_state_matches(node_state(node), states);
}

static int list_nodes(struct exchange *x, const struct u32s *states,
		      struct err *err)
{
	uint64_t offset = 0, limit = UINT32_MAX, total = 0;
	struct node_page *page;

	if (param_number(x, "offset", UINT32_MAX, &offset, err) < 0 ||
	    param_number(x, "limit", UINT32_MAX, &limit, err) < 0 ||
	    !(page = x->cluster->call(MSG_LIST_NODES, NULL, err)))
		return -1;
	json_open(&x->json, "nodes", '[');
	EACH (const struct node, node, &page->nodes)
		if (is_wanted(x, states, node) && ++total > offset &&
		    total <= offset + limit)
			node_write(&x->json, node);
	json_close(&x->json, ']');
	json_number(&x->json, "total", (int64_t)total);
	json_open(&x->json, "partitions", '[');
	EACH (const struct partition, p, &page->partitions)
		if (!strs_has(&page->hidden, p->name))
			json_text(&x->json, NULL, p->name);
	json_close(&x->json, ']');
	wire_free(node_page_schema, page);
	return 0;
}

int get_nodes(struct exchange *x, struct err *err)
{
	struct u32s states = { 0 };
	int rc = param(x, "state")
			 ? node_states_parse(param(x, "state"), &states, err)
			 : 0;

	if (rc < 0)
		str_set(&x->field, "state");
	rc = rc ?: list_nodes(x, &states, err);
	u32s_free(&states);
	return rc;
}

/* There are few states, so a node has the index of its own. */
static void write_states(struct json *w, const struct vec *nodes)
{
	struct strs names = { 0 };
	struct u32s states = { 0 };

	json_open(w, "state_of", '[');
	EACH (const struct node, node, nodes) {
		uint32_t state = node_state(node), i = 0;

		while (i < states.n && states.v[i] != state)
			i++;
		if (i == states.n) {
			u32s_add(&states, state);
			strs_give(&names, state_of(node));
		}
		json_number(w, NULL, i);
	}
	json_close(w, ']');
	json_open(w, "states", '[');
	EACH (const char, name, &names)
		json_text(w, NULL, name);
	json_close(w, ']');
	strs_free(&names);
	u32s_free(&states);
}

int get_map(struct exchange *x, struct err *err)
{
	struct node_page *page = x->cluster->call(MSG_LIST_NODES, NULL, err);
	struct json *w = &x->json;
	struct census c;

	if (!page)
		return -1;
	c = census_of(&page->nodes);
	write_resources(w, &c);
	json_number(w, "usable", (int64_t)c.usable);
	json_open(w, "names", '[');
	EACH (const struct node, node, &page->nodes)
		json_text(w, NULL, node->name);
	json_close(w, ']');
	json_open(w, "loads", '[');
	EACH (const struct node, node, &page->nodes)
		json_number(w, NULL,
			    DIV_UP(node->alloc_cpus * INT64_C(100),
				   MAX(node->hw.cpus, 1)));
	json_close(w, ']');
	write_states(w, &page->nodes);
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
