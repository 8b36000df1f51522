#include "core/model/roster.h"

#include "core/text/hostlist.h"

static void add_members(struct roster *r, struct node_view *view)
{
	struct strs names = { 0 };
	struct err err;

	hostlist_expand(view->partition->node_list ?: "", &names, &err);
	EACH (const char, name, &names) {
		struct node_view *member = map_get(&r->by_name, STR_KEY(name));

		if (member) {
			vec_add(&view->nodes, member->nodes.v[0]);
			vec_add(&member->partitions, (void *)view->partition);
		}
	}
	strs_free(&names);
}

void roster_init(struct roster *r, const struct vec *nodes,
		 const struct vec *partitions, const char *cluster)
{
	*r = (struct roster){ 0 };
	EACH (struct node, node, nodes) {
		struct node_view *view = NEW(struct node_view);

		view->cluster = cluster;
		vec_add(&view->nodes, node);
		vec_add(&r->nodes, view);
		map_put(&r->by_name, STR_KEY(node->name), view);
	}
	EACH (const struct partition, p, partitions) {
		struct node_view *view = NEW(struct node_view);

		*view = (struct node_view){ p, .cluster = cluster,
					    .place = r->partitions.n };
		add_members(r, view);
		vec_add(&r->partitions, view);
	}
}

void node_views_free(struct vec *views)
{
	EACH (struct node_view, view, views) {
		vec_free(&view->nodes);
		vec_free(&view->partitions);
		free(view);
	}
	vec_free(views);
}

void roster_free(struct roster *r)
{
	node_views_free(&r->nodes);
	node_views_free(&r->partitions);
	map_free(&r->by_name, NULL);
}
