/* libFuzzer targets for all that reads outsiders' bytes. TARGET picks one. */
#include <stdio.h>

#include "core/cluster/pmi.h"
#include "core/model/proto.h"
#include "core/model/script.h"
#include "core/model/site.h"
#include "core/text/hostlist.h"
#include "net/session.h"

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
static void message(const struct buf *in)
{
	const struct message *m =
		&messages[(uint8_t)buf_str(in)[0] % nmessages];
	struct buf again = { 0 };
	struct err err;
	void *body =
		in->len ? message_decode(m->type, in->p + 1, in->len - 1, &err)
			: NULL;

	if (!body)
		return;
	wire_put(&again, m->body, body);
	message_free(m->type, body);
	if (!(body = message_decode(m->type, again.p, again.len, &err)))
		abort();
	message_free(m->type, body);
	buf_free(&again);
}

static const struct buf *conf_text;

static int read_conf(const char *path, struct buf *out, size_t max UNUSED,
		     struct err *err UNUSED)
{
	if (str_eq(path, "slurm.conf"))
		buf_add(out, conf_text->p, conf_text->len);
	return 0;
}

static void conf(const struct buf *in)
{
	struct site *site;
	struct err err;

	conf_text = in;
	if ((site = site_read("slurm.conf", read_conf, &err)))
		site_free(site);
}

static void directives(const struct buf *in)
{
	struct job_opts o = { 0 };
	struct err err;

	if (script_check(in, "job.sh", &err) == 0)
		script_read(&o, buf_str(in), "job.sh", &err);
	job_opts_free(&o);
}

/* Folding keeps the names and their order. */
static void hostlist(const struct buf *in)
{
	struct strs names = { 0 }, again = { 0 };
	struct err err;

	if (hostlist_expand(buf_str(in), &names, &err) == 0 && names.n) {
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

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct {
		const char *name;
		void (*run)(const struct buf *in);
	} targets[] = {
		{ "handshake", handshake }, { "message", message },
		{ "conf", conf },	    { "directives", directives },
		{ "hostlist", hostlist },   { "pmi", pmi },
	};
	struct buf in = { 0 };

	for (size_t i = 0; i < LEN(targets); i++) {
		if (str_eq(targets[i].name, getenv("TARGET"))) {
			buf_add(&in, data, size);
			targets[i].run(&in);
			buf_free(&in);
			return 0;
		}
	}
	fputs("TARGET names no target\n", stderr);
	abort();
}
