/* squeue: lists the queue. */
#include <unistd.h>

#include "exec/applets.h"
#include "exec/client/query.h"
#include "exec/command.h"

#define DEFAULT_FORMAT "%.18i %.9P %.8j %.8u %.2t %.10M %.6D %R"
#define DEFAULT_SORT "P,t,-Q"

struct options {
	struct job_query query;
	char *format, *long_format, *sort;
	bool all, me, no_header;
};

#define AT(member) offsetof(struct options, member)

static const struct opt options[] = {
	{ "account", 'A', &type_list, AT(query.filter.accounts), "LIST",
	  "only jobs of these accounts" },
	{ "all", 'a', &type_flag, AT(all), NULL,
	  "jobs in hidden partitions too" },
	{ "format", 'o', &type_text, AT(format), "FORMAT",
	  "columns by letter, e.g. \"%.10i %j\"" },
	{ "Format", 'O', &type_text, AT(long_format), "LIST",
	  "columns by name, e.g. JobID:10,Name" },
	{ "jobs", 'j', &type_job_refs, AT(query.filter.refs), "LIST",
	  "only these jobs" },
	{ "me", 0, &type_flag, AT(me), NULL, "only my jobs" },
	{ "name", 'n', &type_list, AT(query.filter.names), "LIST",
	  "only jobs with these names" },
	{ "nodelist", 'w', &type_node_names, AT(query.filter.nodes), "HOSTS",
	  "only jobs on these nodes" },
	{ "noheader", 'h', &type_flag, AT(no_header), NULL,
	  "leave out the headings" },
	{ "partition", 'p', &type_list, AT(query.filter.partitions), "LIST",
	  "only jobs in these partitions" },
	{ "sort", 'S', &type_text, AT(sort), "KEYS",
	  "sort by these columns, e.g. P,-t" },
	{ "states", 't', &type_states, AT(query.filter.states), "LIST",
	  "only jobs in these states, or all" },
	{ "user", 'u', &type_users, AT(query.filter.uids), "LIST",
	  "only these users' jobs" },
	{ 0 },
};

int squeue_main(char **args)
{
	struct vec columns = { 0 }, keys = { 0 }, views = { 0 };
	struct style style = query_style(FOR_SQUEUE);
	struct options o = { 0 };
	struct buf text = { 0 };
	struct err err;

	command_parse_options(options, &o, args, "[OPTION...]");
	if (o.me)
		u32s_add(&o.query.filter.uids, getuid());
	o.query.filter.states = o.query.filter.states ?: STATES_ACTIVE;
	if (o.long_format)
		must(columns_from_names(o.long_format, job_fields, &columns,
					&err),
		     &err);
	else
		must(columns_from_letters(o.format ?: DEFAULT_FORMAT,
					  job_fields, &columns, &err),
		     &err);
	must(columns_from_sort(o.sort ?: DEFAULT_SORT, job_fields, &keys, &err),
	     &err);
	query_queue(&(struct rpc){ 0 }, &o.query, &views);
	rows_sort(&views, &keys, &style);
	if (!o.no_header)
		print_row(&text, &columns, NULL, &style);
	EACH (const struct job_view, view, &views) {
		print_row(&text, &columns, view, &style);
		output_some(&text);
	}
	output(&text);
	return 0;
}
