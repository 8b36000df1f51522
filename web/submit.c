/* Submitting a script, by way of sbatch. */
#include <sodium.h>

#include "core/model/options.h"
#include "web/api.h"

/* Tries an option alone, so that a mistake can be shown beside its field. */
static int option_check(char *word, struct err *err)
{
	struct job_opts job = { 0 };
	struct opts opts = { job_options, &job, SBATCH };
	int rc = opts_parse(&opts, (char *[]){ word, NULL }, err);

	job_opts_free(&job);
	return rc;
}

static int read_options(struct exchange *x, struct strs *args, struct err *err)
{
	strs_add(args, "--parsable");
	for (const struct evkeyval *p = x->params.tqh_first; p;
	     p = p->next.tqe_next) {
		if (str_ieq(p->key, "script") || !*p->value)
			continue;
		strs_give(args, xasprintf("--%s=%s", p->key, p->value));
		if (option_check(args->v[args->n - 1], err) < 0) {
			str_set(&x->field, p->key);
			return -1;
		}
	}
	return 0;
}

/* The controller keeps the number with the job, so a key outlasts this server.
 */
static uint64_t request_number(uint32_t uid, const char *key)
{
	uint64_t hash[crypto_generichash_BYTES_MIN / sizeof(uint64_t)];
	char *text = xasprintf("%u %s", uid, key);

	crypto_generichash((unsigned char *)hash, sizeof hash,
			   (unsigned char *)text, strlen(text), NULL, 0);
	free(text);
	return hash[0];
}

/* Of the refusals that one field is the cause of, by Slurm's text for them.
 * Where that is the same for several, our words before it tell them apart. */
static const char *field_at_fault(const struct exchange *x, const char *said)
{
	static const struct {
		int code;
		const char *field, *words;
	} causes[] = {
		{ E_INVALID_PARTITION_NAME, "partition" },
		{ E_INVALID_ACCOUNT, "account" },
		{ E_INVALID_QOS, "qos" },
		{ E_INVALID_TIME_LIMIT, "time" },
		{ E_INVALID_NODE_COUNT, "nodes" },
		{ E_INVALID_TASK_MEMORY, "mem" },
		{ E_INVALID_GRES, "gpus" },
		{ E_INVALID_ARRAY, "array" },
		{ E_DEPENDENCY, "dependency" },
		{ E_INVALID_FEATURE, "constraint" },
		{ E_RESERVATION_INVALID, "reservation" },
		{ E_TOO_MANY_REQUESTED_CPUS, "ntasks" },
		{ .field = "mem", "of memory on a node" },
		{ .field = "cpus-per-task", "CPUs on a node" },
		{ .field = "nodes", " nodes, and there are" },
		{ .field = "gpus", " of gpu" },
		{ .field = "constraint", "--constraint" },
		{ .field = "begin", "--begin" },
	};

	for (size_t i = 0; i < LEN(causes); i++)
		if (strstr(said, causes[i].words ?: err_text(causes[i].code)) &&
		    param(x, causes[i].field))
			return causes[i].field;
	return strstr(said, "the script") ? "script" : NULL;
}

static int write_receipt(struct exchange *x, const struct errand *sbatch,
			 struct err *err)
{
	const char *said = buf_str(&sbatch->errors);
	uint32_t job = strtoul(buf_str(&sbatch->output), NULL, 10);

	if (!job && (!*said ||
		     strstr(said, err_text(E_COMMUNICATIONS_CONNECTION_ERROR))))
		return refuse(
			x, 503, err,
			"the controller did not answer in time; try again with the same Idempotency-Key");
	if (!job)
		return refuse_field(x, field_at_fault(x, said), err, "%s",
				    said);
	json_number(&x->json, "job", job);
	json_text(&x->json, "warnings", said);
	return 0;
}

/* sbatch is not waited for once it has named the job, as a script may say
 * --wait. */
int post_job(struct exchange *x, struct err *err)
{
	const char *key = http_header(&x->http, "Idempotency-Key");
	struct errand sbatch = {
		"sbatch", .input = param(x, "script"),
		.request = key && *key ? request_number(x->uid, key) : 0,
		.one_line = true
	};
	struct strs args = { 0 };
	int rc;

	if (!sbatch.input)
		return refuse_field(x, "script", err, "the script is empty");
	rc = read_options(x, &args, err);
	sbatch.args = args.v;
	rc = rc ?: x->cluster->run(&sbatch, err) ?: write_receipt(x, &sbatch, err);
	strs_free(&args);
	buf_free(&sbatch.output);
	buf_free(&sbatch.errors);
	return rc;
}
