/* web/http.h - one HTTP/1.1 request and its reply, on a socket that then
 * closes.
 *
 * This is not evhttp, for two reasons. A connection has a process of its own,
 * which waits for the controller as a command does, and evhttp serves only the
 * connections that its own loop accepts. And here a deadline is for a whole
 * part, while evhttp's starts again with each byte that trickles in.
 *
 * Nothing after the first request is read as one, so no request can be hidden
 * from a proxy in another's body.
 */
#pragma once

#include "core/base/buf.h"
#include "core/base/err.h"
#include "core/base/vec.h"

enum {
	HTTP_HEAD_MAX = 16 << 10,
	HTTP_BODY_MAX = 1 << 20,
	HTTP_HEAD_SECONDS = 10,
	HTTP_BODY_SECONDS = 30, /* in either direction */
};

/* A whole reply, for where nothing can be built. */
#define HTTP_UNAVAILABLE(why) \
	"HTTP/1.1 503 Service Unavailable\r\nContent-Type: application/json\r\nRetry-After: 1\r\nConnection: close\r\n\r\n{\"error\":\"" why \
	"\",\"field\":\"\"}"

struct http {
	int fd; /* does not block */
	int head_ms, body_ms; /* the time that each may take */
	int64_t deadline_ms;
	struct buf in;
	struct strs lines; /* of the head, which the next three point into */
	const char *method, *path, *query;
	char *host; /* of the target, or else of the header; NULL in neither */
	bool old; /* HTTP/1.0 */
	struct buf body;
	struct buf headers; /* of the reply */
};

struct http http_open(int fd);
/* A failure's code is an HTTP status; zero if there is nobody to tell. */
int http_read(struct http *h, struct err *err);
const char *http_header(const struct http *h, const char *name); /* or NULL */
PRINTF(3)
void http_add_header(struct http *h, const char *name, const char *format, ...);
/* Without a body, what http_write() sends up to the close is the body. */
int http_reply(struct http *h, int status, const struct buf *body);
int http_write(struct http *h, const struct buf *data);
void http_close(struct http *h);
