/* The cluster's events, as server-sent events. */
#include "core/os/file.h"
#include "core/text/quantity.h"
#include "web/api.h"

/* Shorter than the time that proxies let a reply be silent. */
enum { TICK_SECONDS = 15 };

static void put_event(struct buf *out, const struct cluster_event *e,
		      const char *mark)
{
	buf_printf(out, "id: %ju\ndata: ", (uintmax_t)e->position);
	event_write(&(struct json){ out, .compact = true }, NULL, e, mark);
	buf_adds(out, "\n\n");
}

/* A page without events moves the reader on, so that the ring need not keep
 * what is none of theirs. */
static int send_page(struct exchange *x, const struct event_page *page,
		     uint64_t after)
{
	buf_cut(&x->body, 0);
	if (page->missed)
		put_event(&x->body,
			  &(struct cluster_event){ after, clock_now() },
			  EVENT_MISSED);
	EACH (const struct cluster_event, e, &page->events)
		put_event(&x->body, e, NULL);
	if (!page->events.n)
		put_event(&x->body,
			  &(struct cluster_event){ page->next, clock_now() },
			  EVENT_TICK);
	return http_write(&x->http, &x->body);
}

/* Until the reader, the controller or the token is gone. */
static void stream(struct exchange *x, struct event_query *query,
		   struct event_page *page)
{
	struct err err;

	x->streamed = true;
	http_add_header(&x->http, "Content-Type", "text/event-stream");
	http_add_header(&x->http, "X-Accel-Buffering", "no");
	if (http_reply(&x->http, 200, NULL) == 0 &&
	    !str_eq(x->http.method, "HEAD")) {
		while (page && (!x->expires || clock_now() < x->expires) &&
		       send_page(x, page, query->after) == 0) {
			query->after = page->next;
			query->seconds = TICK_SECONDS;
			wire_free(event_page_schema, page);
			exchange_extend(TICK_SECONDS);
			page = x->cluster->call(MSG_AWAIT_EVENTS, query, &err);
		}
	}
	wire_free(event_page_schema, page);
}

static int read_query(struct exchange *x, struct event_query *query,
		      struct err *err)
{
	const char *last = http_header(&x->http, "Last-Event-ID");

	query->user = xstrdup(param(x, "user"));
	if (param(x, "jobs") &&
	    job_refs_parse(param(x, "jobs"), &query->jobs, err) < 0)
		return refuse_field(
			x, "jobs", err,
			"jobs must be ids such as 7 or 7_3, joined by commas");
	if (!last || !*last)
		return param_number(x, "after", UINT64_MAX, &query->after, err);
	if (parse_number(last, UINT64_MAX, &query->after, err) < 0)
		return err_set(err, "Last-Event-ID is not the id of an event");
	return 0;
}

int get_events(struct exchange *x, struct err *err)
{
	struct event_query query = { 0 };
	struct event_page *page =
		read_query(x, &query, err) < 0
			? NULL
			: x->cluster->call(MSG_AWAIT_EVENTS, &query, err);

	if (page)
		stream(x, &query, page);
	wire_clear(event_query_schema, &query);
	return x->streamed ? 0 : -1;
}
