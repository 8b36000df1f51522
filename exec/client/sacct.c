/* sacct: lists past and present jobs and their steps. */
#include <unistd.h>

#include "core/text/date.h"
#include "exec/applets.h"
#include "exec/client/query.h"
#include "exec/command.h"

#define DEFAULT_FORMAT \
	"JobID,JobName,Partition,Account,AllocCPUS,State,ExitCode"

struct options {
	struct job_query query;
	struct strs format;
	char *since, *until, *delimiter;
	bool all_users, allocations, no_header, parsable, parsable2;
};

#define AT(member) offsetof(struct options, member)

static const struct opt options[] = {
	{ "allocations", 'X', &type_flag, AT(allocations), NULL,
	  "leave out the steps" },
	{ "allusers", 'a', &type_flag, AT(all_users), NULL, "everyone's jobs" },
	{ "delimiter", 0, &type_text, AT(delimiter), "TEXT",
	  "between the fields of -p and -P" },
	{ "duplicates", 'D', &type_flag, AT(query.duplicates), NULL,
	  "each run of a requeued job" },
	{ "endtime", 'E', &type_text, AT(until), "TIME",
	  "only jobs from before this time" },
	{ "format", 'o', &type_list, AT(format), "LIST",
	  "these fields, each as NAME or NAME%WIDTH" },
	{ "jobs", 'j', &type_job_refs, AT(query.filter.refs), "LIST",
	  "only these jobs" },
	{ "name", 0, &type_list, AT(query.filter.names), "LIST",
	  "only jobs with these names" },
	{ "noheader", 'n', &type_flag, AT(no_header), NULL,
	  "leave out the headings" },
	{ "parsable", 'p', &type_flag, AT(parsable), NULL,
	  "end each field with |" },
	{ "parsable2", 'P', &type_flag, AT(parsable2), NULL,
	  "put | between fields" },
	{ "starttime", 'S', &type_text, AT(since), "TIME",
	  "only jobs from after this time; by default, today" },
	{ "state", 's', &type_states, AT(query.filter.states), "LIST",
	  "only jobs that were in these states" },
	{ "user", 'u', &type_users, AT(query.filter.uids), "LIST",
	  "only these users' jobs" },
	{ 0 },
};

static void complete_query(struct options *o, int64_t now)
{
	struct job_query *query = &o->query;
	const struct filter *filter = &query->filter;
	const char *since = o->since
				    ?: filter->refs.n ? NULL
			       : filter->states	      ? "now"
						      : "today";
	struct err err;

	if (since)
		must(parse_date(since, now, DATE_PAST, &query->since, &err),
		     &err);
	if (o->until)
		must(parse_date(o->until, now, DATE_PAST, &query->until, &err),
		     &err);
	if (!o->all_users && !filter->uids.n && !filter->refs.n &&
	    getuid() != 0)
		u32s_add(&query->filter.uids, getuid());
	query->steps = !o->allocations;
}

int sacct_main(char **args)
{
	struct style style = query_style(FOR_SACCT);
	struct vec columns = { 0 };
	struct options o = { 0 };
	struct buf text = { 0 };
	struct rpc rpc = { 0 };
	bool more = true;
	struct ruled how;
	struct err err;

	command_parse_options(options, &o, args, "[OPTION...]");
	complete_query(&o, style.now);
	must(columns_from_sacct(o.format.n ? strs_join(&o.format, ",")
					   : DEFAULT_FORMAT,
				job_fields, &columns, &err),
	     &err);
	how = (struct ruled){ o.parsable || o.parsable2 ? o.delimiter ?: "|"
							: NULL,
			      !o.parsable2 };
	if (!o.no_header)
		print_ruled_row(&text, &columns, NULL, &style, &how);
	for (struct job_page *page;
	     (page = query_next_page(&rpc, MSG_HISTORY, &o.query, &more));) {
		struct vec views = { 0 };

		query_views(page, true, &views);
		EACH (const struct job_view, view, &views)
			print_ruled_row(&text, &columns, view, &style, &how);
		output(&text);
		free(views.n ? views.v[0] : NULL);
		vec_free(&views);
		wire_free(job_page_schema, page);
	}
	return 0;
}
