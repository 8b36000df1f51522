/* exec/client/accounts/federation.h - what sacctmgr does about other clusters.
 */
#pragma once

#include "exec/client/accounts/common.h"
#include "exec/client/tour.h"

/* sacctmgr_federation.c */
/* Whether the words after the verb are about a federation, or a cluster's place
 * in one. */
bool is_about_federation(enum books_verb verb, char *const *words);
struct manners {
	bool immediate, quiet;
};
int federation_change(struct rpc *rpc, enum books_verb verb, char *const *words,
		      struct manners how, struct err *err);
int federation_show(struct rpc *rpc, struct table *table, char *const *words,
		    struct err *err);

/* cluster_columns.c: those that the directory fills, and not the books */
struct cluster_column {
	const char *names;
	int width;
	void (*print)(const struct directory *d, const char *cluster,
		      struct buf *out);
};
/* NULL if the word is, or starts, none of their names. */
const struct cluster_column *cluster_column_find(const char *word);
