/* The way from a request to its handler, and back. */
#include <event2/http.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#include "web/api.h"

enum { HANDLER_SECONDS = 60 };

static const char *const fixed_headers[][2] = {
	{ "Content-Security-Policy",
	  "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'" },
	{ "X-Content-Type-Options", "nosniff" },
	{ "Referrer-Policy", "same-origin" },
	{ "Cross-Origin-Resource-Policy", "same-origin" },
	{ "Cache-Control", "no-store" },
};

static const struct exchange *current; /* for the signals */

/* A frozen controller holds its connections and says nothing. */
static void on_overdue(int signal UNUSED)
{
	static const char reply[] =
		HTTP_UNAVAILABLE("the controller did not answer in time");

	if (!current->streamed)
		send(current->http.fd, reply, sizeof reply - 1, MSG_NOSIGNAL);
	_exit(0);
}

static void on_input(int signal UNUSED)
{
	if (poll(&(struct pollfd){ current->http.fd, POLLRDHUP }, 1, 0) > 0)
		_exit(0);
}

/* A handler that waits gives up its seat as soon as the client has gone. */
void exchange_extend(uint32_t seconds)
{
	alarm(seconds + HANDLER_SECONDS);
	signal(SIGIO, on_input);
	fcntl(current->http.fd, F_SETOWN, getpid());
	fcntl(current->http.fd, F_SETFL, O_NONBLOCK | O_ASYNC);
}

/* `id` gets what stands for {id}. */
static bool path_matches(const char *pattern, const char *path, char **id)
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
	free(*id);
	*id = evhttp_uridecode(raw, false, NULL);
	free(raw);
	return *id;
}

static int serve_route(struct exchange *x, const struct route *r,
		       struct err *err)
{
	if ((!route_is_open(r) && access_check_caller(x, err) < 0) ||
	    params_read(x, r, err) < 0)
		return -1;
	if (r->reply)
		json_open(&x->json, NULL, '{');
	if (r->serve(x, err) < 0)
		return -1;
	if (r->reply)
		json_close(&x->json, '}');
	http_add_header(&x->http, "Content-Type", "%s",
			r->media ?: "application/json");
	return 0;
}

static int serve(struct exchange *x, struct err *err)
{
	const char *path = x->http.path, *media,
		   *file = page_file(path, &media),
		   *allowed = file ? "GET" : NULL;
	const char *method =
		str_eq(x->http.method, "HEAD") ? "GET" : x->http.method;

	if (access_check_source(x, err) < 0)
		return -1;
	if (strstr(path, "%00"))
		return err_set(err, "the path has a NUL byte");
	if (file && str_eq(method, "GET")) {
		buf_adds(&x->body, file);
		http_add_header(&x->http, "Content-Type", "%s", media);
		return 0;
	}
	for (const struct route *r = routes; r->path; r++) {
		if (!path_matches(r->path, path, &x->id))
			continue;
		if (str_eq(r->method, method))
			return serve_route(x, r, err);
		allowed = allowed ? "GET, POST" : r->method;
	}
	if (allowed)
		http_add_header(&x->http, "Allow", "%s", allowed);
	return refuse(x, allowed ? 405 : 404, err,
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

static void send_refusal(struct exchange *x, int status, const struct err *err)
{
	buf_cut(&x->body, 0);
	x->json = (struct json){ &x->body, .compact = true };
	json_open(&x->json, NULL, '{');
	json_text(&x->json, "error",
		  err->msg[0] ? err->msg : err_text(err->code));
	json_text(&x->json, "field", x->field);
	json_close(&x->json, '}');
	http_add_header(&x->http, "Content-Type", "application/json");
	if (status == 401)
		http_add_header(&x->http, "WWW-Authenticate", "Bearer");
	http_reply(&x->http, status, &x->body);
}

static void answer(struct exchange *x)
{
	struct err err = { 0 };
	int rc;

	if (http_read(&x->http, &err) < 0) {
		if (err.code)
			send_refusal(x, err.code, &err);
		return;
	}
	signal(SIGALRM, on_overdue);
	alarm(HANDLER_SECONDS);
	x->style = x->cluster->style(FOR_SQUEUE);
	rc = serve(x, &err);
	alarm(0);
	signal(SIGIO, SIG_IGN);
	if (rc < 0)
		send_refusal(x, x->status ?: status_of(&err), &err);
	else if (!x->streamed)
		http_reply(&x->http, 200, &x->body);
}

void exchange_serve(struct web *web, int fd)
{
	struct exchange x = { web, http_open(fd), web->cluster, getuid(),
			      .json = { &x.body, .compact = true } };

	current = &x;
	for (size_t i = 0; i < LEN(fixed_headers); i++)
		http_add_header(&x.http, fixed_headers[i][0], "%s",
				fixed_headers[i][1]);
	answer(&x);
	http_close(&x.http);
	evhttp_clear_headers(&x.params);
	buf_free(&x.style.scratch);
	buf_free(&x.body);
	current = NULL;
	free(x.field);
	free(x.id);
}
