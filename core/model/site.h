/* core/model/site.h - all that a slurm.conf describes: settings, nodes and
 * partitions.
 */
#pragma once

#include "core/base/map.h"
#include "core/model/conf.h"
#include "core/model/node.h"
#include "core/text/conffile.h"

enum { SITE_NODES_MAX = 1 << 18 };

/* A NodeSet line. */
#define NODE_SET(F) \
	F(1, STR, name) \
	F(2, STR, nodes) \
	F(3, STR, feature)
RECORD(node_set, NODE_SET)

struct site {
	struct conf conf;
	struct vec nodes; /* by index */
	struct map node_names;
	struct vec node_sets;
	struct vec cloud_sets; /* those with a provider; see cloud_set.h */
	struct vec partitions;
	struct u32s vacant; /* the indices of deleted nodes */
	/* A bitmap of nodes for each weight, lightest first: of those that are
	 * on, then of those that are rising, then of the rest. */
	struct vec weights;
	struct map features,
		gres_nodes; /* name -> bitmap of the nodes that have it */
	struct vec licenses, switches;
	struct strs warnings; /* each with its file and line */
};

/* NULL if any line is wrong. */
struct site *site_read(const char *path, conf_read_fn *read, struct err *err);
/* A site of just the nodes of one NodeName line, from its Key=Value settings.
 */
struct site *site_of_nodes(const char *names, const struct strs *settings,
			   struct err *err);
struct site *site_new(void);
void site_free(struct site *site);

struct node *site_node(const struct site *site, const char *name);
struct partition *site_partition(const struct site *site, const char *name);
struct partition *site_default_partition(const struct site *site);
/* The set whose provider makes the node of that name, or NULL. */
struct cloud_set *site_cloud_set(const struct site *site, const char *node);
/* Takes over the node, unless it fails. */
int site_add_node(struct site *site, struct node *node, struct err *err);
/* It stays in `nodes`, as a nameless FUTURE one, until another takes its index.
 */
void site_drop_node(struct site *site, struct node *node);
void site_rank_node(struct site *site,
		    const struct node *node); /* after a change of its power */
/* Adds the nodes that a list of hosts, node sets or ALL names. */
int site_select(const struct site *site, const char *list, struct bitmap *nodes,
		struct err *err);
NONNULL char *site_fold(const struct site *site, const struct bitmap *nodes);
/* Works out partitions' members and totals and the order by weight, after any
 * change to nodes or partitions. */
int site_resolve(struct site *site, struct err *err);
/* The part of that which is due when only one node's Gres has grown. */
int site_index_gres(struct site *site, struct node *node, struct err *err);
