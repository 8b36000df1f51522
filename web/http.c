#include "web/http.h"

#include <ctype.h>
#include <errno.h>
#include <poll.h>
#include <strings.h>
#include <sys/socket.h>
#include <unistd.h>

#include "core/os/file.h"
#include "core/text/quantity.h"

#define SCHEME "http://"

enum { READ_BYTES = 16 << 10, LINGER_MS = 2000 };

static const struct {
	int status;
	const char *phrase;
} phrases[] = {
	{ 200, "OK" },
	{ 400, "Bad Request" },
	{ 401, "Unauthorized" },
	{ 403, "Forbidden" },
	{ 404, "Not Found" },
	{ 405, "Method Not Allowed" },
	{ 408, "Request Timeout" },
	{ 413, "Content Too Large" },
	{ 417, "Expectation Failed" },
	{ 429, "Too Many Requests" },
	{ 431, "Request Header Fields Too Large" },
	{ 501, "Not Implemented" },
	{ 503, "Service Unavailable" },
};

struct http http_open(int fd)
{
	return (struct http){ fd, HTTP_HEAD_SECONDS * 1000,
			      HTTP_BODY_SECONDS * 1000 };
}

static void allow(struct http *h, int ms)
{
	h->deadline_ms = clock_ms() + ms;
}

static bool is_ready(const struct http *h, short what)
{
	int64_t left;

	while ((left = h->deadline_ms - clock_ms()) > 0)
		if (poll(&(struct pollfd){ h->fd, what }, 1, (int)left) > 0)
			return true;
	return false;
}

static int read_more(struct http *h, struct err *err)
{
	ssize_t n;

	do {
		/* Browsers open connections that they never use. */
		if (!is_ready(h, POLLIN))
			return err_code(
				err, h->in.len || h->lines.n ? 408 : 0,
				"a request has %d seconds for its headers, and %d for its body",
				HTTP_HEAD_SECONDS, HTTP_BODY_SECONDS);
		n = read(h->fd, buf_room(&h->in, READ_BYTES), READ_BYTES);
	} while (n < 0 && (errno == EAGAIN || errno == EINTR));
	if (n <= 0)
		return err_code(err, 0, "the client has gone");
	buf_grew(&h->in, n);
	return 0;
}

/* Without its end. It is taken from `room`. */
static char *read_line(struct http *h, size_t *room, struct err *err)
{
	const char *end;
	char *line;
	size_t len;

	while (!(end = memchr(buf_str(&h->in), '\n', MIN(h->in.len, *room)))) {
		if (h->in.len >= *room)
			err_code(
				err, 431,
				"the headers are larger than the limit of %d bytes",
				HTTP_HEAD_MAX);
		if (h->in.len >= *room || read_more(h, err) < 0)
			return NULL;
	}
	len = end - h->in.p;
	*room -= len + 1;
	len -= len && end[-1] == '\r';
	if (memchr(h->in.p, '\0', len) || memchr(h->in.p, '\r', len)) {
		err_code(err, 400, "the request is not HTTP");
		return NULL;
	}
	line = xstrndup(h->in.p, len);
	buf_drop(&h->in, end + 1 - h->in.p);
	return line;
}

static int parse_start(struct http *h, char *line, struct err *err)
{
	const char *minor;
	char *target;

	h->method = strsep(&line, " ");
	target = strsep(&line, " ");
	minor = line ? str_after(line, "HTTP/1.") : NULL;
	if (!minor || !isdigit((unsigned char)minor[0]) || minor[1])
		return err_code(err, 400, "the request is not HTTP/1.1");
	h->old = *minor == '0';
	if (strncasecmp(target, SCHEME, strlen(SCHEME)) == 0) {
		target += strlen(SCHEME);
		h->host = xstrndup(target, strcspn(target, "/?"));
		target += strlen(h->host);
	} else if (*target != '/') {
		return err_code(err, 400, "the request's target is not a path");
	}
	h->path = strsep(&target, "?");
	if (!*h->path)
		h->path = "/";
	h->query = target ?: "";
	return 0;
}

/* Leaves the line as its name, a NUL and its value. */
static int parse_header(struct http *h, char *line, struct err *err)
{
	char *colon = line + strcspn(line, ": \t"), *end = strchr(line, '\0');
	bool frames;

	if (colon == line || *colon != ':')
		return err_code(err, 400, "a header is not NAME: VALUE");
	while (end > colon && isblank((unsigned char)end[-1]))
		*--end = '\0';
	*colon = '\0';
	frames = list_has("Host,Content-Length,Transfer-Encoding", line);
	if (frames &&
	    http_header(h, line) != colon + 1 + strspn(colon + 1, " \t"))
		return err_code(err, 400, "%s is given twice", line);
	return 0;
}

const char *http_header(const struct http *h, const char *name)
{
	for (uint32_t i = 1; i < h->lines.n; i++) {
		if (str_ieq(h->lines.v[i], name)) {
			const char *value = h->lines.v[i] + strlen(name) + 1;

			return value + strspn(value, " \t");
		}
	}
	return NULL;
}

static int settle_host(struct http *h, struct err *err)
{
	const char *header = http_header(h, "Host");

	if (!header && !h->old)
		return err_code(err, 400, "the request has no Host header");
	h->host = h->host ?: xstrdup(header);
	return 0;
}

/* Empty lines before it are passed over. */
static int read_head(struct http *h, struct err *err)
{
	size_t room = HTTP_HEAD_MAX;

	for (char *line; (line = read_line(h, &room, err));) {
		if (!*line) {
			free(line);
			if (h->lines.n)
				return settle_host(h, err);
			continue;
		}
		strs_give(&h->lines, line);
		if ((h->lines.n == 1 ? parse_start : parse_header)(h, line,
								   err) < 0)
			break;
	}
	return -1;
}

static int check_room(const struct http *h, uint64_t len, struct err *err)
{
	if (len > HTTP_BODY_MAX - h->body.len)
		return err_code(err, 413,
				"the body is larger than the limit of %d bytes",
				HTTP_BODY_MAX);
	return 0;
}

static int read_bytes(struct http *h, uint64_t len, struct err *err)
{
	if (check_room(h, len, err) < 0)
		return -1;
	while (h->in.len < len)
		if (read_more(h, err) < 0)
			return -1;
	buf_add(&h->body, buf_str(&h->in), len);
	buf_drop(&h->in, len);
	return 0;
}

/* Extensions follow a semicolon, and mean nothing here. */
static int read_chunk_size(struct http *h, uint64_t *len, struct err *err)
{
	char *line = read_line(h, &(size_t){ HTTP_HEAD_MAX }, err);
	size_t digits;
	char after;

	if (!line)
		return -1;
	digits = strspn(line, "0123456789abcdefABCDEF");
	after = line[digits + strspn(line + digits, " \t")];
	*len = strtoull(line, NULL, 16); /* at worst the greatest */
	free(line);
	if (!digits || (after && after != ';'))
		return err_code(err, 400, "a chunk has no size");
	return 0;
}

static int read_chunk_end(struct http *h, struct err *err)
{
	char *line = read_line(h, &(size_t){ HTTP_HEAD_MAX }, err);
	int rc = line ? 0 : -1;

	if (line && *line)
		rc = err_code(err, 400, "a chunk is longer than its size");
	free(line);
	return rc;
}

/* Trailers are left unread. */
static int read_chunks(struct http *h, struct err *err)
{
	for (uint64_t len; read_chunk_size(h, &len, err) == 0;) {
		if (!len)
			return 0;
		if (read_bytes(h, len, err) < 0 || read_chunk_end(h, err) < 0)
			break;
	}
	return -1;
}

static int meet_expectation(struct http *h, struct err *err)
{
	static char go_on[] = "HTTP/1.1 100 Continue\r\n\r\n";
	const char *expected = http_header(h, "Expect");

	if (!expected || h->old)
		return 0;
	if (!str_ieq(expected, "100-continue"))
		return err_code(err, 417, "only 100-continue can be expected");
	http_write(h, &(struct buf){ go_on, sizeof go_on - 1 });
	return 0;
}

static int read_body(struct http *h, struct err *err)
{
	const char *coding = http_header(h, "Transfer-Encoding"),
		   *length = http_header(h, "Content-Length");
	uint64_t len = 0;

	if (coding && (length || h->old))
		return err_code(
			err, 400,
			"Transfer-Encoding goes with neither Content-Length nor HTTP/1.0");
	if (coding && !str_ieq(coding, "chunked"))
		return err_code(err, 501,
				"the only Transfer-Encoding is chunked");
	if (length && parse_number(length, UINT64_MAX, &len, err) < 0)
		return err_code(err, 400, "Content-Length is not a number");
	if (check_room(h, len, err) < 0 || meet_expectation(h, err) < 0)
		return -1;
	allow(h, h->body_ms);
	return coding ? read_chunks(h, err) : read_bytes(h, len, err);
}

int http_read(struct http *h, struct err *err)
{
	allow(h, h->head_ms);
	return read_head(h, err) ?: read_body(h, err);
}

void http_add_header(struct http *h, const char *name, const char *format, ...)
{
	va_list args;

	buf_printf(&h->headers, "%s: ", name);
	va_start(args, format);
	buf_vprintf(&h->headers, format, args);
	va_end(args);
	buf_adds(&h->headers, "\r\n");
}

int http_write(struct http *h, const struct buf *data)
{
	allow(h, h->body_ms);
	for (size_t sent = 0; sent < data->len;) {
		ssize_t n = send(h->fd, data->p + sent, data->len - sent,
				 MSG_NOSIGNAL);

		if (n < 0 && errno != EAGAIN && errno != EINTR)
			return -1;
		sent += MAX(n, 0);
		if (sent < data->len && !is_ready(h, POLLOUT))
			return -1;
	}
	return 0;
}

int http_reply(struct http *h, int status, const struct buf *body)
{
	const char *phrase = "Error";
	struct buf all = { 0 };
	int rc;

	for (size_t i = 0; i < LEN(phrases); i++)
		if (phrases[i].status == status)
			phrase = phrases[i].phrase;
	if (body)
		http_add_header(h, "Content-Length", "%zu", body->len);
	buf_printf(&all, "HTTP/1.1 %d %s\r\n%sConnection: close\r\n\r\n",
		   status, phrase, buf_str(&h->headers));
	if (body && !str_eq(h->method, "HEAD"))
		buf_add(&all, buf_str(body), body->len);
	rc = http_write(h, &all);
	buf_free(&all);
	return rc;
}

/* Closing on unread input would reset the connection, and the reply with it. */
void http_close(struct http *h)
{
	struct err err;

	shutdown(h->fd, SHUT_WR);
	allow(h, LINGER_MS);
	while (read_more(h, &err) == 0)
		buf_cut(&h->in, 0);
	close(h->fd);
	buf_free(&h->in);
	buf_free(&h->body);
	buf_free(&h->headers);
	strs_free(&h->lines);
	free(h->host);
}
