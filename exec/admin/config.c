/* sluice config check: reads a slurm.conf and starts nothing. */
#include <stdio.h>

#include "core/os/file.h"
#include "exec/admin/provider.h"
#include "exec/applets.h"
#include "exec/command.h"
#include "exec/home.h"

int config_main(char **args)
{
	struct opts o = { (const struct opt[]){ { 0 } } };
	struct strs partitions = { 0 };
	const struct site *site;
	uint64_t cpus = 0;
	struct err err;

	command_parse(&o, args, "check [FILE]");
	if (!o.operands.n || o.operands.n > 2 ||
	    !str_eq(o.operands.v[0], "check"))
		fatal("usage: sluice config check [FILE]");
	site = o.operands.n == 2 ? site_read(o.operands.v[1], file_read, &err)
				 : home_read_site(home_find(NULL, false), &err);
	if (!site)
		fatal("%s", err.msg);
	if (site->cloud_sets.n)
		check_providers(
			site,
			o.operands.n == 2
				? o.operands.v[1]
				: home_conf(home_find(NULL, false), &err));
	EACH (const char, warning, &site->warnings)
		say("warning: %s", warning);
	EACH (const struct node, node, &site->nodes)
		cpus += node->hw.cpus;
	EACH (const struct partition, partition, &site->partitions)
		strs_add(&partitions, partition->name);
	printf("nodes=%u cpus=%ju partitions=%s\n", site->nodes.n,
	       (uintmax_t)cpus, strs_join(&partitions, ","));
	return 0;
}
