/* Reading HTTP requests, and the deadlines in both directions. */
#include "web/http.h"

#include <sys/socket.h>
#include <unistd.h>

#include "test/unit/rig.h"

#define GET "GET / HTTP/1.1\r\nHost: h\r\n"
#define CHUNKED GET "Transfer-Encoding: chunked\r\n\r\n"

struct talk {
	struct http server;
	int client;
};

/* The client has sent that, and stays connected. */
static struct talk talk_open(const char *request)
{
	int ends[2];

	assert_int_equal(
		socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends), 0);
	assert_int_equal(write(ends[1], request, strlen(request)),
			 strlen(request));
	return (struct talk){ http_open(ends[0]), ends[1] };
}

static void talk_close(struct talk *t)
{
	close(t->client);
	http_close(&t->server);
}

static void a_request_is_read_or_refused_as_rfc_9112_says(void **state UNUSED)
{
	static const struct {
		const char *request,
			*wanted; /* a status, or host|path|query|body */
	} rows[] = {
		{ GET "\r\n", "h|/||" },
		{ "\r\n\nGET /a?b=c HTTP/1.1\nhOST:\t h \n\n", "h|/a|b=c|" },
		{ "GET HTTP://other:1/a?b HTTP/1.1\r\nHost: h\r\n\r\n",
		  "other:1|/a|b|" },
		{ "GET http://other?b/c HTTP/1.1\r\nHost: h\r\n\r\n",
		  "other|/|b/c|" },
		{ "GET / HTTP/1.0\r\nExpect: more\r\n\r\n", "|/||" },
		{ GET "Content-Length: 02\r\n\r\nabGET", "h|/||ab" },
		{ CHUNKED
		  "2 ;x=y\r\nab\r\nA\r\n0123456789\r\n0\r\nX: y\r\n\r\n",
		  "h|/||ab0123456789" },
		{ "GET / HTTP/1.1\r\n\r\n", "400" },
		{ "GET / HTTP/1.1 x\r\n", "400" },
		{ "GET / HTTP/2.0\r\n", "400" },
		{ "GET /\r\n", "400" },
		{ "GET a HTTP/1.1\r\n", "400" },
		{ GET "host: h\r\n", "400" },
		{ GET "X : y\r\n", "400" },
		{ GET "X: y\r\n folded\r\n", "400" },
		{ GET "X: y\rContent-Length: 1\r\n", "400" },
		{ GET "Content-Length: 1\r\ncontent-length: 1\r\n", "400" },
		{ GET "Content-Length: 1, 1\r\n\r\n", "400" },
		{ GET "Content-Length: +1\r\n\r\n", "400" },
		{ GET "Content-Length: -1\r\n\r\n", "400" },
		{ GET "Content-Length:\r\n\r\n", "400" },
		{ GET "Content-Length: 18446744073709551617\r\n\r\n", "400" },
		{ GET "Content-Length: 1048577\r\n\r\n", "413" },
		{ GET "Content-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n",
		  "400" },
		{ "GET / HTTP/1.0\r\nTransfer-Encoding: chunked\r\n\r\n",
		  "400" },
		{ GET "Transfer-Encoding: gzip, chunked\r\n\r\n", "501" },
		{ GET "Expect: more\r\n\r\n", "417" },
		{ CHUNKED "\r\n", "400" },
		{ CHUNKED "0x1\r\n", "400" },
		{ CHUNKED "-1\r\n", "400" },
		{ CHUNKED "1\r\na0\r\n", "400" },
		{ CHUNKED "10000000000000001\r\n", "413" },
	};

	for (size_t i = 0; i < LEN(rows); i++) {
		struct talk t = talk_open(rows[i].request);
		struct http *h = &t.server;
		struct err err;
		char *got = http_read(h, &err) < 0
				    ? xasprintf("%d", err.code)
				    : xasprintf("%s|%s|%s|%s", h->host ?: "",
						h->path, h->query,
						buf_str(&h->body));

		if (!str_eq(got, rows[i].wanted))
			fail_msg("%s gave %s", rows[i].request, got);
		free(got);
		talk_close(&t);
	}
}

static void a_body_is_asked_for_and_then_has_a_deadline(void **state UNUSED)
{
	struct talk t = talk_open(
		GET "Expect: 100-continue\r\nContent-Length: 2\r\n\r\na");
	char heard[64] = "";
	struct err err;

	t.server.body_ms = 20;
	assert_int_equal(http_read(&t.server, &err), -1);
	assert_int_equal(err.code, 408);
	assert_true(read(t.client, heard, sizeof heard - 1) > 0);
	assert_string_equal(heard, "HTTP/1.1 100 Continue\r\n\r\n");
	talk_close(&t);
}

static void a_reply_that_nobody_takes_is_given_up(void **state UNUSED)
{
	struct talk t = talk_open("");
	struct buf body = { 0 };

	assert_int_equal(setsockopt(t.server.fd, SOL_SOCKET, SO_SNDBUF,
				    &(int){ 4096 }, sizeof(int)),
			 0);
	buf_fill(&body, 'x', HTTP_BODY_MAX);
	t.server.body_ms = 20;
	assert_int_equal(http_reply(&t.server, 200, &body), -1);
	buf_free(&body);
	talk_close(&t);
}

MAIN(CASE(a_request_is_read_or_refused_as_rfc_9112_says),
     CASE(a_body_is_asked_for_and_then_has_a_deadline),
     CASE(a_reply_that_nobody_takes_is_given_up))
