/* scontrol create and delete NodeName=...: nodes that slurm.conf does not have.
 */
#include "core/cluster/amendments.h"
#include "core/cluster/members.h"
#include "core/cluster/power.h"
#include "core/model/pools.h"
#include "core/text/hostlist.h"

int check_node_count(const struct cluster *c, uint32_t more, struct err *err)
{
	uint32_t most = MIN(c->site->conf.power.max_nodes ?: SITE_NODES_MAX,
			    SITE_NODES_MAX);

	if ((uint64_t)map_count(&c->site->node_names) + more > most)
		return err_set(
			err,
			"the cluster may have %u nodes (MaxNodeCount), and has %u",
			most, map_count(&c->site->node_names));
	return 0;
}

/* Takes over the node. */
static int add(struct cluster *c, struct node *node, struct err *err)
{
	node->line = hash_bytes(node->name, strlen(node->name));
	if (site_add_node(c->site, node, err) < 0) {
		node_free(node);
		return -1;
	}
	c->site_grew = true;
	return 0;
}

int created_node_restore(struct cluster *c, const struct entry *entry,
			 struct err *err)
{
	struct node *node;

	/* slurm.conf has taken it over. */
	if (site_node(c->site, entry->key)) {
		batch_put_entry(c->batch, CREATED_KIND, entry->key, NULL, NULL);
		return 0;
	}
	node = wire_new(node_schema, entry->body.p, entry->body.len, err);
	return node ? add(c, node, err) : -1;
}

static int check_new(const struct cluster *c, const struct vec *nodes,
		     struct err *err)
{
	EACH (struct node, node, nodes) {
		if (!(node->status.flags & (NODE_CLOUD | NODE_FUTURE)))
			return err_code(
				err, E_INVALID_NODE_STATE,
				"a new node needs State=CLOUD or State=FUTURE");
		if (site_node(c->site, node->name) ||
		    map_get(&c->members, STR_KEY(node->name)))
			return err_code(err, E_INVALID_NODE_NAME,
					"the name %s is in use", node->name);
		if (pools_build(node, err) < 0)
			return -1;
	}
	return check_node_count(c, nodes->n, err);
}

static int create(struct cluster *c, const struct site_change *change,
		  struct err *err)
{
	struct site *wanted =
		site_of_nodes(change->name, &change->settings, err);
	int rc = wanted ? check_new(c, &wanted->nodes, err) : -1;

	for (uint32_t i = 0; rc == 0 && i < wanted->nodes.n; i++) {
		struct node *node = wire_dup(node_schema, wanted->nodes.v[i]);

		wire_free_all(amount_schema, &node->gres_used);
		node->status.flags |= NODE_DYNAMIC | NODE_CREATED;
		batch_put_entry(c->batch, CREATED_KIND, node->name, node_schema,
				node);
		batch_put_entry(c->batch, "node", node->name, NULL, NULL);
		rc = add(c, node, err);
	}
	site_free(wanted);
	return rc < 0 ? -1 : cluster_absorb_nodes(c, err);
}

static bool names_node(const char *list, const struct node *node)
{
	struct strs names = { 0 };
	struct err err;
	bool named = hostlist_expand(list ?: "", &names, &err) == 0 &&
		     strs_has(&names, node->name);

	strs_free(&names);
	return named;
}

static int check_removal(const struct cluster *c, const struct node *node,
			 struct err *err)
{
	if (!member_defines(c, node->name) ||
	    !(node->status.flags & NODE_DYNAMIC))
		return err_code(
			err, E_NOT_SUPPORTED,
			"%s is not a dynamic node; to remove it, edit its NodeName line in slurm.conf and run `scontrol reconfigure`",
			node->name);
	if (node->jobs.n)
		return err_code(err, E_NODES_BUSY, "%s has job %u", node->name,
				((const struct job *)node->jobs.v[0])->id);
	EACH (const struct reservation, r, &c->sched.reservations)
		if (bit_test(&r->members, node->index))
			return err_code(err, E_RESERVATION_BUSY,
					"%s is in reservation %s", node->name,
					r->name);
	EACH (const struct partition, p, &c->site->partitions)
		if (bit_test(&p->members, node->index) &&
		    names_node(p->nodes, node))
			return err_code(
				err, E_PARTITION_IN_USE,
				"partition %s names %s; take it out there first",
				p->name, node->name);
	return 0;
}

static void remove_node(struct cluster *c, struct node *node)
{
	static const char *const kinds[] = { CREATED_KIND, "node", "gpus" };
	struct amendment *a = amendment_of(c, true, node->name, node->line);

	strs_free(&a->settings);
	amendment_save(c, a);
	member_forget(c, node->name);
	stuck_replace(c, node, &(struct vec){ 0 });
	map_del(&c->node_peers, VAR_KEY(node->peer));
	timer_set(c, &node->timer, 0);
	timer_set(c, &node->resume_timer, 0);
	timer_set(c, &node->supply.timer, 0);
	site_drop_node(c->site, node);
	sched_node_changed(&c->sched, node);
	for (size_t i = 0; i < LEN(kinds); i++)
		batch_put_entry(c->batch, kinds[i], node->name, NULL, NULL);
	c->site_grew = true;
}

static int delete_nodes(struct cluster *c, const char *list, struct err *err)
{
	struct bitmap nodes = { 0 };
	int rc = list && *list ? site_select(c->site, list, &nodes, err)
			       : err_code(err, E_INVALID_NODE_NAME,
					  "no node was named");

	BIT_EACH (i, &nodes)
		if (rc == 0)
			rc = check_removal(c, c->site->nodes.v[i], err);
	BIT_EACH (i, &nodes)
		if (rc == 0)
			remove_node(c, c->site->nodes.v[i]);
	bitmap_free(&nodes);
	return rc < 0 ? -1 : cluster_absorb_nodes(c, err);
}

int on_change_nodes(struct cluster *c, struct call *call, struct err *err)
{
	const struct site_change *change = call->body;

	if ((change->create ? create(c, change, err)
			    : delete_nodes(c, change->name, err)) < 0)
		return -1;
	cluster_log(c, "uid %u %s node %s", call->who->uid,
		    change->create ? "created" : "deleted", change->name);
	cluster_reply(c, call->who->peer, call->type, NULL);
	return 0;
}
