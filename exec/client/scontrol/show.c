/* scontrol show: its entities, and those that need no cluster. */
#include "core/text/hostlist.h"
#include "core/text/words.h"
#include "exec/client/scontrol/scontrol.h"
#include "exec/command.h"

static void print_line(struct buf *out, const char *text)
{
	print_safe(out, text);
	buf_addc(out, '\n');
}

static int show_hostnames(struct scontrol *s UNUSED, char **words)
{
	const char *list = words[0] ?: getenv("SLURM_JOB_NODELIST") ?: getenv("SLURM_NODELIST");
	struct strs names = { 0 };
	struct buf text = { 0 };
	struct err err;

	if (!list)
		fatal("host list is empty");
	must(hostlist_expand(list, &names, &err), &err);
	EACH (const char, name, &names)
		print_line(&text, name);
	output(&text);
	return 0;
}

static int fold(const char *list, bool sorted)
{
	struct strs names = { 0 };
	struct buf text = { 0 };
	struct err err;

	if (!list)
		fatal("host list is empty");
	must(hosts_read(list, &names, &err), &err);
	if (sorted)
		hostlist_sort(&names);
	print_line(&text, hostlist_fold(&names));
	output(&text);
	return 0;
}

static int show_hostlist(struct scontrol *s UNUSED, char **words)
{
	return fold(words[0], false);
}

static int show_sorted_hostlist(struct scontrol *s UNUSED, char **words)
{
	return fold(words[0], true);
}

/* Of the entities that a short word could mean, the first is taken. */
static const struct subcommand entities[] = {
	{ "jobs", show_jobs },
	{ "jobid", show_jobs },
	{ "steps", show_steps },
	{ "stepid", show_steps },
	{ "nodes", show_nodes },
	{ "nodename", show_nodes },
	{ "partitions", show_partitions },
	{ "partitionname", show_partitions },
	{ "hostnames", show_hostnames },
	{ "hostlist", show_hostlist },
	{ "hostlistsorted", show_sorted_hostlist },
	{ "reservations", show_reservations },
	{ "reservationname", show_reservations },
	{ "licenses", show_licenses },
	{ "topology", show_topology },
	{ "federation", show_federation },
	{ "config", scontrol_show_config },
	{ "assoc_mgr", show_books },
	{ "aliases", show_aliases },
	{ "daemons", show_daemons },
	{ "slurmd", show_agent },
	{ 0 },
};

/* ENTITY=NAME is ENTITY NAME. */
int scontrol_show(struct scontrol *s, char **words)
{
	const char *equals = words[0] ? strchr(words[0], '=') : NULL;
	struct strs split = { 0 };

	if (equals) {
		strs_give(&split, xstrndup(words[0], equals - words[0]));
		strs_add(&split, equals + 1);
		strs_extend(&split, words + 1);
	}
	return subcommand_run(entities, s, equals ? split.v : words, "entity");
}
