/* libFuzzer targets for all that reads outsiders' bytes. TARGET picks one. */
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

#include "core/cluster/pmi.h"
#include "core/model/lsf.h"
#include "core/model/proto.h"
#include "core/model/script.h"
#include "core/model/site.h"
#include "core/text/hostlist.h"
#include "net/session.h"
#include "web/http.h"

enum { HANG_SECONDS = 20, NAMES_MOST = 500 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void handshake(const struct buf *in)
{
	static struct keyring keys;
	struct session session;
	struct buf out = { 0 };
	struct err err;
	size_t at = 0, n;

	if (!keys.certificate.role && sodium_init() >= 0) {
		crypto_sign_keypair(keys.own.public_key, keys.own.secret_key);
		memcpy(keys.cluster_key, keys.own.public_key,
		       sizeof keys.cluster_key);
		certificate_issue(&keys.certificate, &keys.own, "n1",
				  ROLE_COMPUTE, keys.own.public_key);
	}
	session_begin(&session, &keys, in->len % 2, &out);
	while ((n = session_awaits(&session)) && at + n <= in->len &&
	       session_advance(&session, in->p + at, &out, &err) == 0)
		at += n;
	if (session.stage == ESTABLISHED)
		abort(); /* without a key */
	buf_free(&out);
}

/* What can be decoded can be encoded and decoded again. */
static void round_trip(schema_fn *schema, const char *data, size_t len)
{
	struct buf again = { 0 };
	struct err err;
	void *body = schema ? wire_new(schema, data, len, &err) : NULL;

	if (!body)
		return;
	wire_put(&again, schema, body);
	wire_free(schema, body);
	if (!(body = wire_new(schema, again.p, again.len, &err)))
		abort();
	wire_free(schema, body);
	buf_free(&again);
}

/* The first byte picks a message, and the rest is its body and its reply. */
static void message(const struct buf *in)
{
	const struct message *m =
		&messages[(uint8_t)buf_str(in)[0] % nmessages];

	if (nmessages > UINT8_MAX + 1)
		abort();
	if (!in->len)
		return;
	round_trip(m->body, in->p + 1, in->len - 1);
	round_trip(m->reply, in->p + 1, in->len - 1);
}

/* A list that is long and within the limit takes seconds, and goes no way that
 * a short one does not. */
static bool is_long_list(const char *text)
{
	struct err err;
	uint32_t n;

	return hostlist_count(text, &n, &err) == 0 && n > NAMES_MOST;
}

static bool has_long_list(const char *text)
{
	struct strs words = { 0 };
	bool found = false;

	strs_split(&words, text, " \t\r\n\f=#\"");
	EACH (const char, word, &words)
		found |= is_long_list(word);
	strs_free(&words);
	return found;
}

static const struct buf *conf_text;

/* Form feeds part the files. */
static int read_conf(const char *path, struct buf *out, size_t max UNUSED,
		     struct err *err UNUSED)
{
	static const char *const files[] = { "slurm.conf", "gres.conf",
					     "cgroup.conf", "topology.conf",
					     "included" };
	const char *at = buf_str(conf_text), *end = at + conf_text->len;

	for (size_t i = 0; i < LEN(files) && at < end; i++) {
		const char *stop = memchr(at, '\f', end - at) ?: end;

		if (str_eq(path, files[i]))
			buf_add(out, at, stop - at);
		at = stop + 1;
	}
	return 0;
}

static void conf(const struct buf *in)
{
	struct site *site;
	struct err err;

	conf_text = in;
	if (!has_long_list(buf_str(in)) &&
	    (site = site_read("slurm.conf", read_conf, &err)))
		site_free(site);
}

static int read_bsub_line(char *const *words, void *request, struct err *err)
{
	struct opts opts = { lsf_options, request };
	struct strs respelt = { 0 };
	int rc;

	lsf_respell(lsf_options, words, &respelt);
	rc = opts_parse(&opts, respelt.v, err);
	strs_free(&opts.operands);
	strs_free(&respelt);
	return rc;
}

static void find_one_job(const char *name UNUSED, struct u32s *ids,
			 void *arg UNUSED)
{
	u32s_add(ids, 1);
}

static void bsub_directives(const char *script)
{
	struct lsf_request request = { 0 };
	struct translation t = { 0 };
	struct err err;

	if (directives_read(script, "#BSUB", read_bsub_line, &request, &err) >=
	    0)
		lsf_request_translate(
			&request,
			&(struct lsf_context){ .find_jobs = find_one_job }, &t,
			&err);
	translation_free(&t);
	request_clear(lsf_options, &request);
	/* Their rows have types of their own. */
	free(request.dependency);
	free(request.output.path);
	free(request.errors.path);
}

static void directives(const struct buf *in)
{
	struct job_opts o = { 0 };
	struct err err;

	if (has_long_list(buf_str(in)))
		return;
	bsub_directives(buf_str(in));
	if (script_check(in, "job.sh", &err) == 0)
		script_read(&o, buf_str(in), "job.sh", &err);
	job_opts_free(&o);
}

/* Folding keeps the names and their order. */
static void hostlist(const struct buf *in)
{
	struct strs names = { 0 }, again = { 0 };
	struct err err;

	if (!is_long_list(buf_str(in)) &&
	    hostlist_expand(buf_str(in), &names, &err) == 0 && names.n) {
		char *folded = hostlist_fold(&names);

		if (hostlist_expand(folded, &again, &err) < 0 ||
		    again.n != names.n)
			abort();
		for (uint32_t i = 0; i < names.n; i++)
			if (!str_eq(names.v[i], again.v[i]))
				abort();
		free(folded);
	}
	strs_free(&names);
	strs_free(&again);
}

static void no_reply(void *arg UNUSED, const struct pmi_client *to UNUSED,
		     const struct buf *text UNUSED)
{
}

static void tell_nobody(void *arg UNUSED, const struct mpi_word *e UNUSED)
{
}

static void pmi(const struct buf *in)
{
	static char *nodes[] = { "n1", NULL };
	static uint32_t blocks[] = { 0, 1, 1 };
	const struct mpi_world world = { "world",
					 1,
					 { .v = nodes, .n = 1 },
					 { .v = blocks, .n = LEN(blocks) } };
	struct pmi server = {
		NULL, no_reply, tell_nobody, &world, &(struct pmi_client){ 0 },
		1
	};
	struct err err;

	pmi_feed(&server, server.clients, in->p, in->len, &err);
	pmi_free(&server);
}

/* A request that is taken has a path, and a body within the limit. */
static void http(const struct buf *in)
{
	struct http h;
	struct err err;
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) < 0 ||
	    write(ends[1], buf_str(in), in->len) < 0)
		abort();
	shutdown(ends[1], SHUT_WR);
	h = http_open(ends[0]);
	if (http_read(&h, &err) == 0 &&
	    (*h.path != '/' || h.body.len > HTTP_BODY_MAX ||
	     strpbrk(http_header(&h, "Origin") ?: "", "\r\n")))
		abort();
	http_reply(&h, 200, &h.body);
	http_close(&h);
	close(ends[1]);
}

static void on_hang(int signal UNUSED)
{
	abort();
}

/* By processor time, since libFuzzer's own limit also counts the time that
 * others have the machine. */
static void limit_time(void)
{
	signal(SIGPROF, on_hang);
	setitimer(ITIMER_PROF,
		  &(struct itimerval){ .it_value.tv_sec = HANG_SECONDS }, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct {
		const char *name;
		void (*run)(const struct buf *in);
	} targets[] = {
		{ "handshake", handshake }, { "message", message },
		{ "conf", conf },	    { "directives", directives },
		{ "hostlist", hostlist },   { "pmi", pmi },
		{ "http", http },
	};
	struct buf in = { 0 };

	for (size_t i = 0; i < LEN(targets); i++) {
		if (str_eq(targets[i].name, getenv("TARGET"))) {
			limit_time();
			buf_add(&in, data, size);
			targets[i].run(&in);
			buf_free(&in);
			return 0;
		}
	}
	fputs("TARGET names no target\n", stderr);
	abort();
}
