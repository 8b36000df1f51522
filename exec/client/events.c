/* sluice events: prints changes of jobs and nodes as they are committed. */
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "core/os/file.h"
#include "core/os/user.h"
#include "core/text/quantity.h"
#include "core/text/words.h"
#include "exec/applets.h"
#include "exec/client/follow.h"
#include "exec/command.h"

struct options {
	char *user, *after;
	bool me, json;
	uint32_t count;
};

#define AT(member) offsetof(struct options, member)

static const struct opt options[] = {
	{ "user", 'u', &type_text, AT(user), "NAME", "only this user's jobs" },
	{ "me", 0, &type_flag, AT(me), NULL, "only your own jobs" },
	{ "after", 0, &type_text, AT(after), "ID",
	  "go on from the event with this id; by default, from now" },
	{ "count", 'n', &type_number, AT(count), "N",
	  "exit after this many events" },
	{ "json", 0, &type_flag, AT(json), NULL,
	  "an object on each line, as in the API, and first one for the start" },
	{ 0 },
};

struct event_page *follow_events(struct rpc *rpc, struct event_query *query)
{
	struct event_page *page;
	struct err err;

	query->seconds = WATCH_SECONDS_MAX;
	page = rpc_call(rpc, MSG_AWAIT_EVENTS, query, &err);
	if (!page)
		fatal("%s", err.msg);
	query->after = page->next;
	return page;
}

static void print_word(struct buf *out, const char *before, const char *word)
{
	if (word) {
		buf_adds(out, before);
		print_safe(out, word);
	}
}

/* What users have written comes last, as it may have blanks. */
static void print_event(struct buf *out, const struct cluster_event *e)
{
	time_t time = e->time;
	char date[32];
	struct tm tm;

	strftime(date, sizeof date, "%FT%T", localtime_r(&time, &tm));
	buf_adds(out, date);
	print_word(out, " job ", e->job);
	print_word(out, " node ", e->node);
	print_word(out, " ", e->state);
	print_word(out, " user=", e->user);
	print_word(out, " nodes=", e->node_list);
	if (e->done)
		buf_printf(out, " exit=%u", e->exit_code);
	print_word(out, " reason=", e->reason);
	print_word(out, " name=", e->name);
}

static void tell(const struct options *o, const struct cluster_event *e,
		 const char *type)
{
	struct buf line = { 0 };

	if (o->json)
		event_write(&(struct json){ &line, .compact = true }, NULL, e,
			    type);
	else if (!type)
		print_event(&line, e);
	else if (str_eq(type, EVENT_MISSED))
		say("warning: some events were missed");
	if (line.len)
		buf_addc(&line, '\n');
	output(&line);
	fflush(stdout);
	buf_free(&line);
}

static void read_query(struct options *o, struct event_query *query,
		       char **args)
{
	struct opts opts = { options, o };
	uint32_t uid = getuid();
	struct err err;

	command_parse(&opts, args, "[OPTION...] [JOB...]");
	EACH (const char, job, &opts.operands)
		must(job_refs_parse(job, &query->jobs, &err), &err);
	if (o->user)
		must(user_parse(o->user, &uid, &err), &err);
	if (o->user || o->me)
		query->user = user_name(uid);
	if (o->after &&
	    parse_number(o->after, UINT64_MAX, &query->after, &err) < 0)
		fatal("--after takes the id of an event, as --json shows it");
}

int events_main(char **args)
{
	struct event_query query = { 0 };
	struct options o = { 0 };
	struct rpc rpc = { .patient = true };
	uint32_t told = 0;

	read_query(&o, &query, args);
	for (;;) {
		struct cluster_event mark = { query.after, clock_now() };
		struct event_page *page = follow_events(&rpc, &query);

		if (page->missed)
			tell(&o, &mark, EVENT_MISSED);
		if (!mark.position)
			tell(&o,
			     &(struct cluster_event){ page->next, mark.time },
			     EVENT_TICK);
		EACH (const struct cluster_event, e, &page->events) {
			tell(&o, e, NULL);
			if (++told == o.count)
				return 0;
		}
		wire_free(event_page_schema, page);
	}
}
