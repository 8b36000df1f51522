/* core/cluster/amendments.h - changes to nodes and partitions that slurm.conf
 * does not have. See amendments.c.
 */
#pragma once

#include "core/cluster/parts.h"

#define AMENDMENT(F) \
	F(1, BOOL, of_node) /* else of a partition */ \
	F(2, STR, name) \
	F(3, HASH, line) /* that it amends; not set if the file has none */ \
	F(4, STRS, settings) \
	F(5, BOOL, \
	  created) /* it starts from the defaults, not from the line */ \
	F(6, BOOL, deleted)
RECORD(amendment, AMENDMENT)

/* Finds it, or makes an empty one. */
struct amendment *amendment_of(struct cluster *c, bool of_node,
			       const char *name, struct hash line);
void amendment_set(struct amendment *a, const char *key, const char *value);
/* Frees one that no longer changes anything. */
void amendment_save(struct cluster *c, struct amendment *a);

typedef int setting_fn(void *arg, const char *key, const char *value,
		       struct err *err);
/* Calls each() for every Key=Value, until one fails. */
int settings_each(const struct strs *settings, setting_fn *each, void *arg,
		  struct err *err);

/* node_update.c and partition_update.c, for a restored amendment */
int node_amend_again(struct cluster *c, const struct amendment *a,
		     struct err *err);
int partition_amend_again(struct cluster *c, const struct amendment *a,
			  struct err *err);
