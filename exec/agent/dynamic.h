/* exec/agent/dynamic.h - the node that `slurmd -Z` or `sluice join` offers to
 * the cluster. */
#pragma once

#include "core/model/node.h"

/* This machine, amended by keys of a NodeName line, which may be NULL. */
struct node *dynamic_node(const char *name, const char *keys, struct err *err);
