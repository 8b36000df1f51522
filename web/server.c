/* Connections, who may ask, and the way from a request to its handler.
 *
 * A browser sends a cookie to every port of a host, and on a shared host
 * another port may be someone else's. So a session is the cookie, which scripts
 * cannot read, together with a proof that only this origin's storage has.
 */
#include <arpa/inet.h>
#include <event2/buffer.h>
#include <event2/event.h>
#include <event2/http.h>
#include <signal.h>
#include <sodium.h>

#include "core/os/file.h"
#include "core/text/quantity.h"
#include "web/api.h"

enum {
	SECRET_BYTES = 24,
	LINK_SECONDS = 600,
	IDLE_SECONDS = 10,
	HEADERS_MAX = 16 << 10,
	BODY_MAX = 1 << 20
};

struct secret {
	char text[2 * SECRET_BYTES + 1];
};

struct web {
	const struct web_cluster *cluster;
	struct event_base *base;
	struct evhttp *http;
	uint16_t port;
	const char *origin;
	struct secret code, cookie, proof, token;
	int64_t code_expires; /* zero once it has been used */
};

#define EMBED_FILE(symbol, path) \
	__asm__(".pushsection .rodata\n" #symbol ": .incbin \"" path \
		"\"\n.byte 0\n.popsection"); \
	extern const char symbol[] __attribute__((visibility("hidden")))

EMBED_FILE(page_html, "web/page/index.html");
EMBED_FILE(page_css, "web/page/style.css");
EMBED_FILE(page_js, "web/page/app.js");

static const struct {
	const char *path, *media, *text;
} files[] = {
	{ "/", "text/html; charset=utf-8", page_html },
	{ "/style.css", "text/css; charset=utf-8", page_css },
	{ "/app.js", "text/javascript; charset=utf-8", page_js },
};

static const char *const fixed_headers[][2] = {
	{ "Content-Security-Policy",
	  "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'" },
	{ "X-Content-Type-Options", "nosniff" },
	{ "Referrer-Policy", "same-origin" },
	{ "Cross-Origin-Resource-Policy", "same-origin" },
	{ "Cache-Control", "no-store" },
};

static void secret_make(struct secret *s)
{
	unsigned char bytes[SECRET_BYTES];

	randombytes_buf(bytes, sizeof bytes);
	sodium_bin2hex(s->text, sizeof s->text, bytes, sizeof bytes);
}

static bool secret_is(const struct secret *s, const char *text)
{
	return text && strlen(text) == sizeof s->text - 1 &&
	       sodium_memcmp(s->text, text, sizeof s->text) == 0;
}

const char *request_header(const struct exchange *x, const char *name)
{
	return evhttp_find_header(evhttp_request_get_input_headers(x->request),
				  name);
}

static void add_header(struct exchange *x, const char *name, const char *value)
{
	evhttp_add_header(evhttp_request_get_output_headers(x->request), name,
			  value);
}

const char *param(const struct exchange *x, const char *name)
{
	const char *value = evhttp_find_header(&x->params, name);

	return value && *value ? value : NULL;
}

int param_number(struct exchange *x, const char *name, uint64_t max,
		 uint64_t *number, struct err *err)
{
	if (!param(x, name) ||
	    parse_number(param(x, name), max, number, err) == 0)
		return 0;
	return refuse_field(x, name, err,
			    "%s must be a whole number, at most %ju", name,
			    (uintmax_t)max);
}

/* With any port, as a tunnel may end on another. */
static bool is_loopback(const char *host)
{
	const char *rest = str_after(host, "127.0.0.1") ?: str_after(host, "localhost") ?: str_after(host, "[::1]");

	return rest && (!*rest || (*rest == ':' &&
				   !rest[1 + strspn(rest + 1, "0123456789")]));
}

static int check_source(struct exchange *x, struct err *err)
{
	const char *host = request_header(x, "Host") ?: "",
		   *origin = request_header(x, "Origin"),
		   *proxy = x->web->origin;

	if (!is_loopback(host) &&
	    !(proxy && str_ieq(host, strstr(proxy, "//") + 2)))
		return refuse(
			x, 403, err,
			"this server does not answer to that host name; see --origin");
	if (origin && !str_ieq(origin, proxy) &&
	    !str_eq(str_after(origin, "http://"), host))
		return refuse(x, 403, err,
			      "requests from other sites are refused");
	return 0;
}

static bool has_session(const struct exchange *x)
{
	char *prefix = xasprintf("sluice%u=", x->web->port);
	struct strs cookies = { 0 };
	bool found = false;

	strs_split(&cookies, request_header(x, "Cookie"), "; ");
	EACH (const char, cookie, &cookies)
		found |= secret_is(&x->web->cookie, str_after(cookie, prefix));
	strs_free(&cookies);
	free(prefix);
	return found &&
	       secret_is(&x->web->proof, request_header(x, "Sluice-Proof"));
}

static int check_caller(struct exchange *x, struct err *err)
{
	if (has_session(x) ||
	    secret_is(&x->web->token,
		      str_after(request_header(x, "Authorization") ?: "",
				"Bearer ")))
		return 0;
	add_header(x, "WWW-Authenticate", "Bearer");
	return refuse(
		x, 401, err,
		"not logged in; run `sluice web` and open the link that it prints");
}

int post_session(struct exchange *x, struct err *err)
{
	struct web *web = x->web;
	char *cookie;

	if (clock_now() > web->code_expires ||
	    !secret_is(&web->code, param(x, "code")))
		return refuse(
			x, 401, err,
			"this link has been used or has expired; run `sluice web` again for a new one");
	web->code_expires = 0;
	cookie = xasprintf("sluice%u=%s; Path=/; HttpOnly; SameSite=Strict%s",
			   web->port, web->cookie.text,
			   str_after(web->origin ?: "", "https:") ? "; Secure"
								  : "");
	add_header(x, "Set-Cookie", cookie);
	free(cookie);
	json_text(&x->json, "proof", web->proof.text);
	return 0;
}

static bool path_matches(struct exchange *x, const char *pattern,
			 const char *path)
{
	const char *hole = strstr(pattern, "{id}");
	size_t before = hole ? hole - pattern : 0, len;
	char *raw;

	if (!hole || strncmp(pattern, path, before) != 0)
		return str_eq(pattern, path);
	len = strcspn(path + before, "/");
	if (!len || !str_eq(path + before + len, hole + strlen("{id}")))
		return false;
	raw = xstrndup(path + before, len);
	x->id = evhttp_uridecode(raw, false, NULL);
	free(raw);
	return x->id;
}

static bool shape_has(const char *shape, const char *name)
{
	size_t len = strlen(name);

	for (const char *p = shape; *p; p += strcspn(p, " "), p += *p == ' ')
		if (strcspn(p, ":") == len && strncmp(p, name, len) == 0)
			return true;
	return false;
}

static int parse_params(struct exchange *x, const struct route *r,
			const struct buf *text, struct err *err)
{
	if (strlen(buf_str(text)) != text->len || strstr(buf_str(text), "%00"))
		return err_set(err, "a parameter has a NUL byte");
	if (*buf_str(text) == '{' ||
	    evhttp_parse_query_str(buf_str(text), &x->params) < 0)
		return err_set(
			err,
			"parameters must be NAME=VALUE, URL-encoded and joined by &");
	for (const struct evkeyval *p = x->params.tqh_first; p;
	     p = p->next.tqe_next) {
		if (!shape_has(r->params, p->key))
			return refuse_field(x, p->key, err,
					    "there is no parameter %s", p->key);
		if (evhttp_find_header(&x->params, p->key) != p->value)
			return refuse_field(x, p->key, err, "%s is given twice",
					    p->key);
	}
	return 0;
}

static int read_params(struct exchange *x, const struct route *r,
		       struct err *err)
{
	struct evbuffer *body = evhttp_request_get_input_buffer(x->request);
	size_t len = evbuffer_get_length(body);
	struct buf text = { 0 };
	int rc;

	buf_adds(&text,
		 evhttp_uri_get_query(evhttp_request_get_evhttp_uri(x->request))
			 ?: "");
	if (len) {
		buf_sep(&text, "&");
		buf_add(&text, evbuffer_pullup(body, -1), len);
	}
	rc = parse_params(x, r, &text, err);
	buf_free(&text);
	return rc;
}

static int serve_route(struct exchange *x, const struct route *r,
		       struct err *err)
{
	if ((r->serve != post_session && check_caller(x, err) < 0) ||
	    read_params(x, r, err) < 0)
		return -1;
	if (r->reply)
		json_open(&x->json, NULL, '{');
	if (r->serve(x, err) < 0)
		return -1;
	if (r->reply)
		json_close(&x->json, '}');
	add_header(x, "Content-Type", r->media ?: "application/json");
	return 0;
}

static int serve(struct exchange *x, struct err *err)
{
	const char *path =
		evhttp_uri_get_path(evhttp_request_get_evhttp_uri(x->request))
			?: "";
	const char *method =
		evhttp_request_get_command(x->request) == EVHTTP_REQ_POST
			? "POST"
			: "GET";

	if (check_source(x, err) < 0)
		return -1;
	if (strstr(path, "%00"))
		return err_set(err, "the path has a NUL byte");
	for (size_t i = 0; i < LEN(files); i++)
		if (str_eq(path, files[i].path)) {
			buf_adds(&x->body, files[i].text);
			add_header(x, "Content-Type", files[i].media);
			return 0;
		}
	for (const struct route *r = routes; r->path; r++)
		if (str_eq(r->method, method) && path_matches(x, r->path, path))
			return serve_route(x, r, err);
	return refuse(x, 404, err,
		      "there is no route %s %s; see " API "/openapi.json",
		      method, path);
}

static int status_of(const struct err *err)
{
	switch (err->code) {
	case E_ACCESS_DENIED:
	case E_USER_ID_MISSING:
		return 403;
	case E_INVALID_JOB_ID:
	case E_INVALID_NODE_NAME:
		return 404;
	case E_COMMUNICATIONS_CONNECTION_ERROR:
		return 503;
	default:
		return 400;
	}
}

static void write_refusal(struct exchange *x, const struct err *err)
{
	buf_cut(&x->body, 0);
	x->json = (struct json){ &x->body, .compact = true };
	json_open(&x->json, NULL, '{');
	json_text(&x->json, "error",
		  err->msg[0] ? err->msg : err_text(err->code));
	json_text(&x->json, "field", x->field);
	json_close(&x->json, '}');
	add_header(x, "Content-Type", "application/json");
}

static void on_request(struct evhttp_request *request, void *arg)
{
	struct web *web = arg;
	struct exchange x = { web, request, web->cluster,
			      .style = web->cluster->style(FOR_SQUEUE),
			      .json = { &x.body, .compact = true } };
	struct err err = { 0 };
	int status = 200;

	if (serve(&x, &err) < 0) {
		status = x.status ?: status_of(&err);
		write_refusal(&x, &err);
	}
	for (size_t i = 0; i < LEN(fixed_headers); i++)
		add_header(&x, fixed_headers[i][0], fixed_headers[i][1]);
	evbuffer_add(evhttp_request_get_output_buffer(request),
		     buf_str(&x.body), x.body.len);
	evhttp_send_reply(request, status, NULL, NULL);
	evhttp_clear_headers(&x.params);
	buf_free(&x.style.scratch);
	buf_free(&x.body);
	free(x.id);
}

static int listen_on(struct web *web, uint16_t port, struct err *err)
{
	struct evhttp_bound_socket *bound =
		evhttp_bind_socket_with_handle(web->http, "127.0.0.1", port);
	struct sockaddr_in address = { 0 };
	socklen_t len = sizeof address;

	if (!bound || getsockname(evhttp_bound_socket_get_fd(bound),
				  (struct sockaddr *)&address, &len) < 0)
		return err_set(err, "cannot listen on 127.0.0.1:%u: %m", port);
	web->port = ntohs(address.sin_port);
	return 0;
}

static int origin_check(const char *origin, struct err *err)
{
	const char *host =
		str_after(origin, "https://") ?: str_after(origin, "http://");

	if (!host || !*host || strpbrk(host, "/?#@ "))
		return err_set(
			err,
			"\"%s\" is not an origin such as https://cluster.example.org",
			origin);
	return 0;
}

struct web *web_open(const struct web_cluster *cluster, uint16_t port,
		     const char *origin, struct err *err)
{
	struct web *web;

	if (origin && origin_check(origin, err) < 0)
		return NULL;
	web = NEW(struct web);
	*web = (struct web){ cluster, event_base_new(), .origin = origin,
			     .code_expires = clock_now() + LINK_SECONDS };
	secret_make(&web->code);
	secret_make(&web->cookie);
	secret_make(&web->proof);
	secret_make(&web->token);
	web->http = evhttp_new(web->base);
	evhttp_set_allowed_methods(web->http, EVHTTP_REQ_GET | EVHTTP_REQ_POST);
	evhttp_set_max_headers_size(web->http, HEADERS_MAX);
	evhttp_set_max_body_size(web->http, BODY_MAX);
	evhttp_set_timeout(web->http, IDLE_SECONDS);
	evhttp_set_gencb(web->http, on_request, web);
	if (listen_on(web, port, err) == 0)
		return web;
	web_close(web);
	return NULL;
}

char *web_link(const struct web *web)
{
	if (web->origin)
		return xasprintf("%s/#code=%s", web->origin, web->code.text);
	return xasprintf("http://127.0.0.1:%u/#code=%s", web->port,
			 web->code.text);
}

const char *web_token(const struct web *web)
{
	return web->token.text;
}

void web_run(struct web *web)
{
	signal(SIGPIPE, SIG_IGN);
	event_base_dispatch(web->base);
}

void web_close(struct web *web)
{
	evhttp_free(web->http);
	event_base_free(web->base);
	free(web);
}
