/* The OpenAPI description, made from the table of routes. */
#include "web/api.h"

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

static void put_media(struct json *w, const char *media, const char *shape,
		      bool required)
{
	json_open(w, media, '{');
	if (shape)
		put_shape(w, "schema", shape, required);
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
	if (r->serve == get_events)
		put_parameter(w, "Last-Event-ID", "header", "string");
	EACH (char, member, &members)
		put_parameter(w, member, "query", split_member(member));
	json_close(w, ']');
	strs_free(&members);
	if (!form || !*r->params)
		return;
	json_open(w, "requestBody", '{');
	json_open(w, "content", '{');
	put_media(w, "application/json", r->params, false);
	put_media(w, "application/x-www-form-urlencoded", r->params, false);
	json_close(w, '}');
	json_close(w, '}');
}

static void put_response(struct json *w, const char *status,
			 const char *description, const char *media,
			 const char *shape)
{
	json_open(w, status, '{');
	json_text(w, "description", description);
	json_open(w, "content", '{');
	put_media(w, media ?: "application/json", shape, true);
	json_close(w, '}');
	json_close(w, '}');
}

static void put_operation(struct json *w, const struct route *r)
{
	json_open(w, str_eq(r->method, "POST") ? "post" : "get", '{');
	json_text(w, "summary", r->summary);
	if (route_is_open(r))
		json_words(w, "security", NULL, "");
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
	json_open(w, "slurm_token", '{');
	json_text(w, "type", "apiKey");
	json_text(w, "in", "header");
	json_text(w, "name", "X-SLURM-USER-TOKEN");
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
	json_open(w, NULL, '{');
	json_words(w, "slurm_token", NULL, "");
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
