/* core/model/topology.h - the tree of network switches in topology.conf. */
#pragma once

#include "core/model/site.h"

enum { SWITCH_LEVELS_MAX = 16 };

#define NET_SWITCH(F) \
	F(1, STR, name) \
	F(2, STR, \
	  nodes) /* of a leaf, as written; of the others, as resolved */ \
	F(3, STR, switches) /* those below it */ \
	F(4, U32, link_speed) \
	F(5, U32, level) /* a leaf's is zero */

struct net_switch {
	MEMBERS(NET_SWITCH)
	uint32_t index;
	bool takes_rest; /* a leaf, of the nodes that are under no other */
	struct bitmap members; /* all nodes below it */
};
DECLARE(net_switch)

/* Reads the one beside that slurm.conf, if TopologyPlugin asks for a tree.
 * Without one, the placement groups of node sets become switches. */
int topology_read(struct site *site, const char *slurm_conf, conf_read_fn *read,
		  struct err *err);
/* Works out each switch's level and nodes, and each node's leaf. */
int topology_resolve(struct site *site, struct err *err);
void topology_free(struct site *site);
/* SLURM_TOPOLOGY_ADDR and its pattern. */
void topology_vars(struct strs *vars, const struct site *site,
		   const struct node *node);
