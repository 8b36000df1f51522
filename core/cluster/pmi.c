#include "core/cluster/pmi.h"

#include "core/text/quantity.h"

enum {
	LENGTH_DIGITS = 6,
	REQUEST_MAX = 64 << 10,
	NAME_MAX_BYTES = 256,
	KEY_MAX = 64,
	VALUE_MAX = 1024
};

/* A request or an answer is a list of KEY=VALUE, the first of which is cmd. */
struct request {
	struct pmi *pmi;
	struct pmi_client *client;
	struct strs words, answer;
	struct err *err;
};

static const char *argument(const struct request *r, const char *key)
{
	return env_get(&r->words, key) ?: "";
}

static void spell_v2(struct buf *text, const struct strs *words)
{
	struct buf body = { 0 };

	EACH (const char, word, words) {
		for (const char *p = word; *p; p++)
			buf_fill(&body, *p, *p == ';' ? 2 : 1);
		buf_addc(&body, ';');
	}
	buf_printf(text, "%-*zu%s", LENGTH_DIGITS, body.len, body.p);
	buf_free(&body);
}

/* Takes over the words. Any failure's rc is among them. */
static void send_answer(struct pmi *pmi, struct pmi_client *to, const char *cmd,
			struct strs *words)
{
	struct strs all = { 0 };
	struct buf text = { 0 };

	env_set(&all, "cmd", "%s", cmd);
	if (to->thread)
		env_set(&all, "thrid", "%s", to->thread);
	if (!env_get(words, "rc"))
		strs_add(&all, "rc=0");
	strs_extend(&all, words->v);
	if (to->version == 2) {
		spell_v2(&text, &all);
	} else {
		EACH (const char, word, &all) {
			buf_sep(&text, " ");
			buf_adds(&text, word);
		}
		buf_addc(&text, '\n');
	}
	pmi->reply(pmi->arg, to, &text);
	buf_free(&text);
	strs_free(&all);
	strs_free(words);
}

static void store(struct map *map, const char *key, const char *value)
{
	free(map_del(map, STR_KEY(key)));
	map_put(map, STR_KEY(key), xstrdup(value));
}

static void add_found(struct strs *answer, const char *value)
{
	env_set(answer, "found", value ? "TRUE" : "FALSE");
	if (value)
		env_set(answer, "value", "%s", value);
}

static void tell(const struct request *r, struct mpi_word e)
{
	e.rank = r->client->rank;
	r->pmi->tell(r->pmi->arg, &e);
}

/* A handler fills in the answer, or says that it will come later or never. */
enum outcome { BROKEN = -1, ANSWERED, UNANSWERED };

static int on_init(struct request *r)
{
	bool second = str_eq(argument(r, "pmi_version"), "2");

	env_set(&r->answer, "pmi_version", second ? "2" : "1");
	env_set(&r->answer, "pmi_subversion", second ? "0" : "1");
	send_answer(r->pmi, r->client, "response_to_init", &r->answer);
	r->client->version = second ? 2 : 1;
	tell(r, (struct mpi_word){ EX_JOINED });
	return UNANSWERED;
}

static int on_full_init(struct request *r)
{
	strs_split(
		&r->answer,
		"pmi-version=2 pmi-subversion=0 appnum=0 debugged=FALSE pmiverbose=FALSE",
		" ");
	env_set(&r->answer, "rank", "%u", r->client->rank);
	env_set(&r->answer, "size", "%u", r->pmi->world->size);
	return ANSWERED;
}

static int on_maxes(struct request *r)
{
	env_set(&r->answer, "kvsname_max", "%d", NAME_MAX_BYTES);
	env_set(&r->answer, "keylen_max", "%d", KEY_MAX);
	env_set(&r->answer, "vallen_max", "%d", VALUE_MAX);
	return ANSWERED;
}

static int on_appnum(struct request *r)
{
	strs_add(&r->answer, "appnum=0");
	return ANSWERED;
}

static int on_size(struct request *r)
{
	env_set(&r->answer, "size", "%u", r->pmi->world->size);
	return ANSWERED;
}

static int on_name(struct request *r)
{
	env_set(&r->answer, r->client->version == 2 ? "jobid" : "kvsname", "%s",
		r->pmi->world->name);
	return ANSWERED;
}

static int keep(struct request *r, struct map *map)
{
	enum { OVERHEAD = 64 };
	const char *key = argument(r, "key"), *value = argument(r, "value");

	r->pmi->stored += strlen(key) + strlen(value) + OVERHEAD;
	if (r->pmi->stored > EXCHANGE_MAX)
		return err_set(
			r->err,
			"the tasks have published more than the limit of %d MiB",
			EXCHANGE_MAX >> 20);
	store(map, key, value);
	return ANSWERED;
}

static int on_put(struct request *r)
{
	const char *key = argument(r, "key"), *value = argument(r, "value");

	buf_add(&r->pmi->fresh, key, strlen(key) + 1);
	buf_add(&r->pmi->fresh, value, strlen(value) + 1);
	return keep(r, &r->pmi->values);
}

/* NULL for one that is unknown, or too long for a client. */
static char *job_attribute(const struct mpi_world *w, const char *key)
{
	struct buf text = { 0 };

	if (str_eq(key, "universeSize"))
		return xasprintf("%u", w->size);
	if (!str_eq(key, "PMI_process_mapping"))
		return NULL;
	buf_adds(&text, "(vector");
	for (const uint32_t *b = w->blocks.v; b + 2 < w->blocks.v + w->blocks.n;
	     b += 3)
		buf_printf(&text, ",(%u,%u,%u)", b[0], b[1], b[2]);
	buf_addc(&text, ')');
	if (text.len >= VALUE_MAX)
		buf_free(&text);
	return text.p;
}

static int on_get(struct request *r)
{
	const char *key = argument(r, "key");
	char *attribute = job_attribute(r->pmi->world, key);
	const char *value = map_get(&r->pmi->values, STR_KEY(key)) ?: attribute;

	if (r->client->version == 2)
		add_found(&r->answer, value);
	else if (value)
		env_set(&r->answer, "value", "%s", value);
	else
		strs_split(&r->answer, "rc=-1 msg=key_not_found", " ");
	free(attribute);
	return ANSWERED;
}

static int on_put_local(struct request *r)
{
	struct pmi *pmi = r->pmi;

	for (struct pmi_client *c = pmi->clients;
	     c < pmi->clients + pmi->nclients; c++) {
		struct strs answer = { 0 };

		if (!str_eq(c->awaited, argument(r, "key")))
			continue;
		str_set(&c->awaited, NULL);
		add_found(&answer, argument(r, "value"));
		send_answer(pmi, c, "info-getnodeattr-response", &answer);
	}
	return keep(r, &pmi->node_values);
}

static int on_get_local(struct request *r)
{
	const char *key = argument(r, "key"),
		   *value = map_get(&r->pmi->node_values, STR_KEY(key));

	if (!value && str_ieq(argument(r, "wait"), "TRUE")) {
		str_set(&r->client->awaited, key);
		return UNANSWERED;
	}
	add_found(&r->answer, value);
	return ANSWERED;
}

static int on_fence(struct request *r)
{
	struct pmi *pmi = r->pmi;

	if (r->client->fenced)
		return err_set(r->err, "it entered a barrier twice");
	r->client->fenced = true;
	if (++pmi->fenced == pmi->nclients) {
		tell(r, (struct mpi_word){ EX_FENCE, .name = PMI_FENCE,
					   .here = pmi->nclients,
					   .total = pmi->world->size,
					   .data = pmi->fresh });
		buf_free(&pmi->fresh);
	}
	return UNANSWERED;
}

static int on_finalize(struct request *r)
{
	send_answer(r->pmi, r->client,
		    r->client->version == 2 ? "finalize-response"
					    : "finalize_ack",
		    &r->answer);
	/* The task may run another program, which starts afresh. */
	r->client->version = 0;
	str_set(&r->client->thread, NULL);
	tell(r, (struct mpi_word){ EX_LEFT });
	return UNANSWERED;
}

static int on_abort(struct request *r)
{
	const char *text = argument(r, "msg");

	tell(r, (struct mpi_word){ EX_ABORT,
				   .code = (int32_t)strtol(
					   argument(r, "exitcode"), NULL, 10),
				   .data = { (char *)text, strlen(text) } });
	return UNANSWERED;
}

static int on_unsupported(struct request *r)
{
	strs_add(&r->answer, "rc=-1");
	env_set(&r->answer, r->client->version == 2 ? "errmsg" : "msg",
		"not_supported_by_srun");
	return ANSWERED;
}

static const struct command {
	const char *v1, *v1_answer,
		*v2; /* version 2 answers with NAME-response */
	int (*run)(struct request *r);
} commands[] = {
	{ "init", NULL, NULL, on_init },
	{ NULL, NULL, "fullinit", on_full_init },
	{ "get_maxes", "maxes", NULL, on_maxes },
	{ "get_appnum", "appnum", NULL, on_appnum },
	{ "get_universe_size", "universe_size", NULL, on_size },
	{ "get_my_kvsname", "my_kvsname", "job-getid", on_name },
	{ "put", "put_result", "kvs-put", on_put },
	{ "get", "get_result", "kvs-get", on_get },
	{ NULL, NULL, "info-getjobattr", on_get },
	{ NULL, NULL, "info-putnodeattr", on_put_local },
	{ NULL, NULL, "info-getnodeattr", on_get_local },
	{ "barrier_in", NULL, "kvs-fence", on_fence },
	{ "finalize", NULL, "finalize", on_finalize },
	{ "abort", NULL, "abort", on_abort },
	{ "publish_name", "publish_result", "name-publish", on_unsupported },
	{ "unpublish_name", "unpublish_result", "name-unpublish",
	  on_unsupported },
	{ "lookup_name", "lookup_result", "name-lookup", on_unsupported },
	{ NULL, NULL, "ring", on_unsupported },
};

static int serve(struct request *r)
{
	const char *cmd = env_get(&r->words, "cmd") ?: argument(r, "mcmd");
	bool second = r->client->version == 2;

	for (const struct command *c = commands; c < commands + LEN(commands);
	     c++) {
		char *name;
		int outcome;

		if (!str_eq(cmd, second ? c->v2 : c->v1))
			continue;
		if (second)
			str_set(&r->client->thread,
				env_get(&r->words, "thrid"));
		outcome = c->run(r);
		if (outcome == ANSWERED) {
			name = second ? xasprintf("%s-response", cmd)
				      : xstrdup(c->v1_answer);
			send_answer(r->pmi, r->client, name, &r->answer);
			free(name);
		}
		return outcome == BROKEN ? -1 : 0;
	}
	return err_set(
		r->err,
		"\"%.40s\" is not a request that srun serves; to spawn processes, use mpirun",
		cmd);
}

/* These two return how many bytes the first request takes: zero if it is not
 * whole yet. A value is the last thing on its line, and may have blanks. */
static size_t split_v1(const struct buf *in, struct strs *words)
{
	const char *end = memchr(in->p, '\n', in->len);
	char *line, *value;

	if (!end)
		return 0;
	line = xstrndup(in->p, end - in->p);
	if ((value = strstr(line, " value=")))
		*value++ = '\0';
	strs_split(words, line, " ");
	if (value)
		strs_add(words, value);
	free(line);
	return end + 1 - in->p;
}

static size_t split_v2(const struct buf *in, struct strs *words)
{
	char *digits = xstrndup(in->p, MIN(in->len, LENGTH_DIGITS));
	size_t len = LENGTH_DIGITS + (uint32_t)strtoul(digits, NULL, 10);
	struct buf word = { 0 };

	free(digits);
	if (in->len < MAX(len, LENGTH_DIGITS))
		return 0;
	for (size_t at = LENGTH_DIGITS; at < len; at++) {
		if (in->p[at] != ';' ||
		    (at + 1 < len && in->p[at + 1] == ';' && ++at))
			buf_addc(&word, in->p[at]);
		else
			strs_give(words, buf_take(&word));
	}
	buf_free(&word);
	return MAX(len, LENGTH_DIGITS);
}

int pmi_feed(struct pmi *pmi, struct pmi_client *client, const void *data,
	     size_t len, struct err *err)
{
	int rc = 0;

	buf_add(&client->in, data, len);
	for (size_t taken = 1; rc == 0 && taken && client->in.len;) {
		struct request r = { pmi, client, .err = err };

		taken = (client->version == 2 ? split_v2 : split_v1)(
			&client->in, &r.words);
		buf_drop(&client->in, taken);
		if (taken)
			rc = serve(&r);
		strs_free(&r.words);
		strs_free(&r.answer);
	}
	if (rc == 0 && client->in.len > REQUEST_MAX)
		return err_set(err,
			       "a request is longer than the limit of %d bytes",
			       REQUEST_MAX);
	return rc;
}

void pmi_fence_done(struct pmi *pmi, const struct buf *data)
{
	for (size_t at = 0, value; at < data->len;
	     at = value + strlen(data->p + value) + 1) {
		value = at + strlen(data->p + at) + 1;
		if (value >= data->len)
			break;
		store(&pmi->values, data->p + at, data->p + value);
	}
	pmi->fenced = 0;
	for (struct pmi_client *c = pmi->clients;
	     c < pmi->clients + pmi->nclients; c++) {
		if (c->fenced)
			send_answer(pmi, c,
				    c->version == 2 ? "kvs-fence-response"
						    : "barrier_out",
				    &(struct strs){ 0 });
		c->fenced = false;
	}
}

void pmi_free(struct pmi *pmi)
{
	for (struct pmi_client *c = pmi->clients;
	     c < pmi->clients + pmi->nclients; c++) {
		buf_free(&c->in);
		free(c->awaited);
		free(c->thread);
	}
	map_free(&pmi->values, free);
	map_free(&pmi->node_values, free);
	buf_free(&pmi->fresh);
}
