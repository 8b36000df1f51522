/* The one table of routes, and the OpenAPI description that is made from it. */
#include "web/api.h"

#define LISTING \
	"search:string user:string state:string partition:string array:integer fold:integer sort:string offset:integer limit:integer"
#define JOB_LIST "now:integer total:integer jobs:Job[]"

const struct route routes[] = {
	{ "POST", API "/session", post_session,
	  "Trade the one-time link's code for a session", "code:string",
	  "proof:string" },
	{ "GET", API "/openapi.json", get_openapi, "This description", "", NULL,
	  "application/json" },
	{ "GET", API "/cluster", get_cluster,
	  "The cluster, and whom the server acts for", "",
	  "name:string version:string user:string pending:integer running:integer" },
	{ "GET", API "/nodes", get_nodes,
	  "Every node, and the partitions' names", "",
	  "nodes:Node[] partitions:string[]" },
	{ "POST", API "/nodes/{id}/drain", post_drain,
	  "Let no more jobs start on some nodes", "reason:string", "" },
	{ "POST", API "/nodes/{id}/resume", post_resume,
	  "Put nodes back into use", "", "" },
	{ "GET", API "/jobs", get_queue, "Jobs that wait or run", LISTING,
	  JOB_LIST },
	{ "GET", API "/history", get_history, "Jobs that have ended",
	  LISTING " hours:integer", JOB_LIST },
	{ "POST", API "/jobs", post_job,
	  "Submit a script; a repeat with the same Idempotency-Key header gets the same job",
	  "script:string job-name:string partition:string account:string time:string nodes:string ntasks:string cpus-per-task:string mem:string gpus:string array:string dependency:string chdir:string",
	  "job:integer warnings:string" },
	{ "GET", API "/jobs/{id}", get_job, "One job, with its steps", "",
	  "job:Job directory:string output:string dependency:string steps:Step[]" },
	{ "GET", API "/jobs/{id}/why", get_why,
	  "Why it waits, or what ended it", "", "text:string" },
	{ "GET", API "/jobs/{id}/script", get_script, "Its script", "",
	  "text:string" },
	{ "GET", API "/jobs/{id}/output", get_output,
	  "A piece of its output file: from an offset, or else the end",
	  "offset:integer",
	  "text:string offset:integer next:integer size:integer" },
	{ "POST", API "/jobs/{id}/cancel", post_cancel, "Cancel it", "", "" },
	{ "POST", API "/jobs/{id}/hold", post_hold, "Keep it from starting", "",
	  "" },
	{ "POST", API "/jobs/{id}/release", post_release, "Undo a hold", "",
	  "" },
	{ "POST", API "/jobs/{id}/requeue", post_requeue,
	  "Put it back in the queue", "", "" },
	{ "GET", API "/plan", get_plan,
	  "Running jobs, planned starts and reservations", "",
	  "now:integer spans:Span[]" },
	{ "GET", API "/usage", get_usage, "Usage by account and user",
	  "days:integer", "rows:Usage[]" },
	{ "GET", API "/usage.csv", get_usage_csv, "The same, for a spreadsheet",
	  "days:integer", NULL, "text/csv; charset=utf-8" },
	{ "GET", API "/shares", get_shares,
	  "Fair-share and granted hours, in the order of the tree of accounts",
	  "", "rows:Share[]" },
	{ "GET", "/metrics", get_metrics, "Gauges for Prometheus", "", NULL,
	  "text/plain; version=0.0.4; charset=utf-8" },
	{ 0 },
};

const struct named_shape schemas[] = {
	{ "Error", "error:string field:string" },
	{ "Job", JOB_SHAPE },
	{ "Node",
	  "name:string state:string reason:string usable:boolean cpus:integer cpus_used:integer memory_mb:integer memory_mb_used:integer gpus:integer gpus_used:integer gres:string" },
	{ "Share",
	  "account:string user:string partition:string fair_share:number cpu_hours_used:number limited:boolean cpu_hours_granted:number" },
	{ "Span",
	  "kind:string job:integer name:string start:integer end:integer nodes:string[]" },
	{ "Step",
	  "id:string name:string state:string tasks:integer start:integer end:integer cpu_seconds:number max_rss:integer" },
	{ "Usage",
	  "account:string user:string jobs:integer cpu_hours:number gpu_hours:number" },
	{ 0 },
};

/* Writes the members of a type's schema. */
static void put_type(struct json *w, const char *type)
{
	char *name = xstrndup(type, strcspn(type, "["));
	char *ref = xasprintf("#/components/schemas/%s", name);

	if (strchr(type, '[')) {
		json_text(w, "type", "array");
		json_open(w, "items", '{');
	}
	if (*name >= 'A' && *name <= 'Z')
		json_text(w, "$ref", ref);
	else
		json_text(w, "type", name);
	if (strchr(type, '['))
		json_close(w, '}');
	free(name);
	free(ref);
}

/* Cuts NAME:TYPE in two, and returns the type. */
static const char *split_member(char *member)
{
	char *colon = strchr(member, ':');

	*colon = '\0';
	return colon + 1;
}

static void put_shape(struct json *w, const char *key, const char *shape,
		      bool required)
{
	struct strs members = { 0 };

	strs_split(&members, shape, " ");
	json_open(w, key, '{');
	json_text(w, "type", "object");
	json_open(w, "properties", '{');
	EACH (char, member, &members) {
		const char *type = split_member(member);

		json_open(w, member, '{');
		put_type(w, type);
		json_close(w, '}');
	}
	json_close(w, '}');
	if (required && members.n) {
		json_open(w, "required", '[');
		EACH (const char, name, &members)
			json_text(w, NULL, name);
		json_close(w, ']');
	}
	json_close(w, '}');
	strs_free(&members);
}

static void put_content(struct json *w, const char *media, const char *shape,
			bool required)
{
	json_open(w, "content", '{');
	json_open(w, media, '{');
	if (shape)
		put_shape(w, "schema", shape, required);
	json_close(w, '}');
	json_close(w, '}');
}

static void put_parameter(struct json *w, const char *name, const char *place,
			  const char *type)
{
	json_open(w, NULL, '{');
	json_text(w, "name", name);
	json_text(w, "in", place);
	json_bool(w, "required", str_eq(place, "path"));
	json_open(w, "schema", '{');
	put_type(w, type);
	json_close(w, '}');
	json_close(w, '}');
}

static void put_inputs(struct json *w, const struct route *r)
{
	bool form = str_eq(r->method, "POST");
	struct strs members = { 0 };

	strs_split(&members, form ? NULL : r->params, " ");
	json_open(w, "parameters", '[');
	if (strstr(r->path, "{id}"))
		put_parameter(w, "id", "path", "string");
	if (r->serve == post_job)
		put_parameter(w, "Idempotency-Key", "header", "string");
	EACH (char, member, &members)
		put_parameter(w, member, "query", split_member(member));
	json_close(w, ']');
	strs_free(&members);
	if (!form || !*r->params)
		return;
	json_open(w, "requestBody", '{');
	put_content(w, "application/x-www-form-urlencoded", r->params, false);
	json_close(w, '}');
}

static void put_response(struct json *w, const char *status,
			 const char *description, const char *media,
			 const char *shape)
{
	json_open(w, status, '{');
	json_text(w, "description", description);
	put_content(w, media ?: "application/json", shape, true);
	json_close(w, '}');
}

static void put_operation(struct json *w, const struct route *r)
{
	json_open(w, str_eq(r->method, "POST") ? "post" : "get", '{');
	json_text(w, "summary", r->summary);
	put_inputs(w, r);
	json_open(w, "responses", '{');
	put_response(w, "200", "Done", r->media, r->reply);
	put_response(w, "default", "Refused", NULL, schemas[0].shape);
	json_close(w, '}');
	json_close(w, '}');
}

/* The first route that has a path writes all of its methods. */
static void put_path(struct json *w, const struct route *first)
{
	for (const struct route *r = routes; r < first; r++)
		if (str_eq(r->path, first->path))
			return;
	json_open(w, first->path, '{');
	for (const struct route *r = first; r->path; r++)
		if (str_eq(r->path, first->path))
			put_operation(w, r);
	json_close(w, '}');
}

static void put_components(struct json *w)
{
	json_open(w, "components", '{');
	json_open(w, "schemas", '{');
	for (const struct named_shape *s = schemas; s->name; s++)
		put_shape(w, s->name, s->shape, true);
	json_close(w, '}');
	json_open(w, "securitySchemes", '{');
	json_open(w, "token", '{');
	json_text(w, "type", "http");
	json_text(w, "scheme", "bearer");
	json_close(w, '}');
	json_close(w, '}');
	json_close(w, '}');
}

int get_openapi(struct exchange *x, struct err *err UNUSED)
{
	struct json *w = &x->json;

	json_open(w, NULL, '{');
	json_text(w, "openapi", "3.0.3");
	json_open(w, "info", '{');
	json_text(w, "title", "sluice");
	json_text(w, "version", "1");
	json_close(w, '}');
	json_open(w, "security", '[');
	json_open(w, NULL, '{');
	json_words(w, "token", NULL, "");
	json_close(w, '}');
	json_close(w, ']');
	json_open(w, "paths", '{');
	for (const struct route *r = routes; r->path; r++)
		put_path(w, r);
	json_close(w, '}');
	put_components(w);
	json_close(w, '}');
	return 0;
}
