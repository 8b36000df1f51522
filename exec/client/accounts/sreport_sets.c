/* sreport cluster NodeSetUtilization: how long providers' machines ran, and
 * what that cost. */
#include "exec/client/accounts/sreport.h"

enum { HOUR = 3600 };

enum cell { C_CLUSTER, C_SET, C_NODE_HOURS, C_CPU_HOURS, C_COST, NCELLS };

static const struct {
	const char *names, *resource;
	int width;
} cells[NCELLS] = {
	[C_CLUSTER] = { "Cluster", .width = 9 },
	[C_SET] = { "NodeSet,Set", .width = 15 },
	[C_NODE_HOURS] = { "Node Hours,NodeHours", "node", 12 },
	[C_CPU_HOURS] = { "CPU Hours,CPUHours", "cpu", 14 },
	[C_COST] = { "Cost", SUM_OF_PRICE, 12 },
};

static struct u32s begin_table(struct report *r)
{
	struct u32s chosen = { 0 };

	if (!r->format.n)
		strs_split(&r->format,
			   "Cluster,NodeSet,NodeHours,CPUHours,Cost", ",");
	EACH (char, item, &r->format) {
		int width = table_take_width(item);
		enum cell c = 0;

		while (c < NCELLS && !word_starts(item, cells[c].names))
			c++;
		if (c == NCELLS)
			fatal("Unknown field '%s'", item);
		table_add_column(r->table, cells[c].names,
				 width ?: cells[c].width);
		u32s_add(&chosen, c);
	}
	table_print_header(r->table);
	return chosen;
}

static int by_set(const void *a, const void *b, void *arg UNUSED)
{
	return strcmp(((const struct total *)a)->account ?: "",
		      ((const struct total *)b)->account ?: "");
}

void report_node_sets(struct report *r)
{
	struct u32s chosen;

	if (r->users.n || r->accounts.n || r->wckeys.n || r->names_resources)
		fatal("machines belong to no user, account or wckey, and their resources are columns");
	report_title(r, "Cluster/NodeSet Utilization", true,
		     "Usage reported in hours for which machines ran");
	chosen = begin_table(r);
	vec_sort(&r->machines, by_set, NULL);
	EACH (const struct total, t, &r->machines) {
		for (uint32_t i = 0; i < chosen.n; i++) {
			const char *resource = cells[chosen.v[i]].resource;

			if (resource)
				buf_printf(&r->table->cell, "%.2f",
					   sums_get(&t->seconds, resource) /
						   HOUR);
			else
				buf_adds(&r->table->cell,
					 (chosen.v[i] == C_SET
						  ? t->account
						  : r->copy.conf.cluster_name)
						 ?: "");
			table_end_cell(r->table);
		}
	}
	u32s_free(&chosen);
}
