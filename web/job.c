/* One job: reading about it, acting on it, and submitting it. */
#include <fcntl.h>
#include <sodium.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/model/options.h"
#include "core/os/process.h"
#include "core/os/program.h"
#include "web/api.h"

enum { WHY_SECONDS = 5 };

/* The job that the path names. Of an array it is the record that has its id. */
struct found {
	struct filter filter;
	struct job *job;
	struct vec steps;
};

static int read_ref(struct exchange *x, struct filter *filter, struct err *err)
{
	if (x->id[strspn(x->id, "0123456789_+")] ||
	    job_refs_parse(x->id, &filter->refs, err) < 0 ||
	    filter->refs.n != 1)
		return err_set(err, "\"%s\" is not a job id such as 7 or 7_3",
			       x->id);
	return 0;
}

static void found_drop(struct found *f)
{
	if (f->job)
		wire_free(job_schema, f->job);
	EACH (struct step, step, &f->steps)
		wire_free(step_schema, step);
	vec_free(&f->steps);
}

static void *copy_of(schema_fn *schema, const void *record)
{
	struct buf bytes = { 0 };
	struct err err;
	void *copy;

	wire_put(&bytes, schema, record);
	copy = wire_new(schema, buf_str(&bytes), bytes.len, &err);
	buf_free(&bytes);
	return copy;
}

static void keep(const struct job *j, const struct job_page *page, void *arg)
{
	struct found *f = arg;

	if (f->job &&
	    j->id != ((const struct job_ref *)f->filter.refs.v[0])->id)
		return;
	found_drop(f);
	f->job = copy_of(job_schema, j);
	EACH (const struct step, step, &page->steps)
		if (step->serial == j->serial)
			vec_add(&f->steps, copy_of(step_schema, step));
}

/* The history has the steps that have ended; only the queue knows why a job
 * waits. */
static int find(struct exchange *x, struct found *f, struct err *err)
{
	struct job_query query;

	if (read_ref(x, &f->filter, err) < 0)
		return -1;
	query = (struct job_query){ f->filter, .steps = true };
	query.filter.states = STATE_BIT(PENDING);
	if (jobs_visit(x, MSG_LIST_JOBS, query, keep, f, err) < 0)
		return -1;
	query.filter.states = 0;
	if (!f->job && jobs_visit(x, MSG_HISTORY, query, keep, f, err) < 0)
		return -1;
	if (!f->job)
		return err_code(err, E_INVALID_JOB_ID, "there is no job %s",
				x->id);
	filter_narrow(&f->filter, f->job);
	return 0;
}

static int with_job(struct exchange *x,
		    int (*use)(struct exchange *, const struct found *,
			       struct err *),
		    struct err *err)
{
	struct found f = { 0 };
	int rc = find(x, &f, err) ?: use(x, &f, err);

	found_drop(&f);
	wire_clear(filter_schema, &f.filter);
	return rc;
}

static const char *job_text(struct exchange *x, const struct job *j,
			    const char *field)
{
	struct value v = field_get(field_named(job_fields, field),
				   &(struct job_view){ j }, &x->style);

	return v.kind == V_TEXT ? v.text : NULL;
}

static void step_write(struct json *w, const struct step *step)
{
	struct buf id = { 0 };

	step_print_id(&id, step->id);
	json_open(w, NULL, '{');
	json_text(w, "id", id.p);
	json_text(w, "name", step->name);
	json_text(w, "state", state_name(step->state));
	json_number(w, "tasks", step->ntasks);
	json_number(w, "start", step->start);
	json_number(w, "end", step->end);
	json_float(w, "cpu_seconds",
		   (double)(step->usage.user_time + step->usage.system_time) /
			   1e6);
	json_number(w, "max_rss", (int64_t)step->usage.max_rss);
	json_close(w, '}');
	buf_free(&id);
}

static int write_details(struct exchange *x, const struct found *f,
			 struct err *err UNUSED)
{
	struct json *w = &x->json;

	job_write(x, "job", f->job);
	json_text(w, "directory", f->job->spec->work_dir);
	json_text(w, "output", job_text(x, f->job, "StdOut"));
	json_text(w, "dependency", f->job->spec->dependency);
	json_open(w, "steps", '[');
	EACH (const struct step, step, &f->steps)
		step_write(w, step);
	json_close(w, ']');
	return 0;
}

static int write_why(struct exchange *x, const struct found *f UNUSED,
		     struct err *err)
{
	char *argv[] = { process_self(), "why", x->id, NULL };
	struct program_call why = { argv, environ, WHY_SECONDS };
	int rc = program_run(&why, err);

	json_text(&x->json, "text", why.output.p);
	buf_free(&why.output);
	free(argv[0]);
	return rc;
}

static int write_script(struct exchange *x, const struct found *f,
			struct err *err)
{
	struct submission *s = x->cluster->call(
		MSG_READ_SCRIPT, &(struct job_wait){ f->job->id }, err);

	if (!s)
		return -1;
	json_text(&x->json, "text", s->script.p);
	wire_free(submission_schema, s);
	return 0;
}

/* The length without a last character of which only some bytes are there. */
static size_t whole_characters(const char *text, size_t len)
{
	for (size_t back = 1; back <= MIN(len, 3); back++) {
		unsigned char byte = text[len - back];
		size_t needs = byte >= 0xf0   ? 4
			       : byte >= 0xe0 ? 3
			       : byte >= 0xc0 ? 2
					      : 1;

		if ((byte & 0xc0) != 0x80)
			return needs > back ? len - back : len;
	}
	return len;
}

static int write_piece(struct exchange *x, const struct job *j, int fd,
		       struct err *err)
{
	struct stat st;
	uint64_t offset;
	ssize_t len;
	char *text;

	/* A job may name any path, and the reader may be root. */
	if (fstat(fd, &st) < 0 || !S_ISREG(st.st_mode) || st.st_uid != j->uid)
		return refuse(
			x, 403, err,
			"the output is not a plain file that belongs to the job's user");
	offset = MAX(st.st_size - OUTPUT_PIECE, 0);
	if (param_number(x, "offset", INT64_MAX - OUTPUT_PIECE, &offset, err) <
	    0)
		return -1;
	text = xcalloc(OUTPUT_PIECE + 1, 1);
	len = pread(fd, text, OUTPUT_PIECE, (off_t)offset);
	if (len < 0) {
		free(text);
		return refuse(x, 500, err, "cannot read the output: %m");
	}
	if (len == OUTPUT_PIECE || !job_is_done(j))
		len = (ssize_t)whole_characters(text, len);
	text[len] = '\0';
	for (ssize_t i = 0; i < len; i++)
		if (!text[i])
			text[i] = '\xff'; /* which is written as U+FFFD */
	json_text(&x->json, "text", text);
	json_number(&x->json, "offset", (int64_t)offset);
	json_number(&x->json, "next", (int64_t)offset + len);
	json_number(&x->json, "size",
		    MAX(st.st_size, len ? (int64_t)offset + len : 0));
	free(text);
	return 0;
}

static int write_output(struct exchange *x, const struct found *f,
			struct err *err)
{
	const char *path = job_text(x, f->job, "StdOut");
	int fd, rc;

	if (!path || !f->job->start)
		return refuse(x, 404, err,
			      path ? "the job has not started"
				   : "the job has no output file");
	fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	if (fd < 0)
		return refuse(x, 404, err, "cannot open %s on this host: %m",
			      path);
	rc = write_piece(x, f->job, fd, err);
	close(fd);
	return rc;
}

int get_job(struct exchange *x, struct err *err)
{
	return with_job(x, write_details, err);
}

int get_why(struct exchange *x, struct err *err)
{
	return with_job(x, write_why, err);
}

int get_script(struct exchange *x, struct err *err)
{
	return with_job(x, write_script, err);
}

int get_output(struct exchange *x, struct err *err)
{
	return with_job(x, write_output, err);
}

static int act(struct exchange *x, enum action action, struct err *err)
{
	struct job_action order = { .action = action };
	struct outcome *outcome =
		read_ref(x, &order.filter, err) < 0
			? NULL
			: x->cluster->call(MSG_ACT_ON_JOBS, &order, err);
	const struct failure *first =
		outcome && outcome->failures.n ? outcome->failures.v[0] : NULL;
	int rc = first ? err_code(err, first->code, "%s", first->message ?: "")
		 : outcome ? 0
			   : -1;

	if (outcome)
		wire_free(outcome_schema, outcome);
	wire_clear(job_action_schema, &order);
	return rc;
}

int post_cancel(struct exchange *x, struct err *err)
{
	return act(x, ACT_CANCEL, err);
}

int post_hold(struct exchange *x, struct err *err)
{
	return act(x, ACT_HOLD, err);
}

int post_release(struct exchange *x, struct err *err)
{
	return act(x, ACT_RELEASE, err);
}

int post_requeue(struct exchange *x, struct err *err)
{
	return act(x, ACT_REQUEUE, err);
}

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
			x->field = p->key;
			return -1;
		}
	}
	return 0;
}

/* The controller keeps the number with the job, so a key outlasts this server.
 */
static uint64_t request_number(const char *key)
{
	uint64_t hash[crypto_generichash_BYTES_MIN / sizeof(uint64_t)];
	char *text = xasprintf("%u %s", getuid(), key);

	crypto_generichash((unsigned char *)hash, sizeof hash,
			   (unsigned char *)text, strlen(text), NULL, 0);
	free(text);
	return hash[0];
}

int post_job(struct exchange *x, struct err *err)
{
	const char *script = param(x, "script"),
		   *key = request_header(x, "Idempotency-Key");
	struct strs args = { 0 };
	struct buf said = { 0 };
	uint32_t job = 0;

	if (!script)
		return refuse_field(x, "script", err, "the script is empty");
	if (read_options(x, &args, err) == 0 &&
	    !(job = x->cluster->sbatch(args.v, script,
				       key && *key ? request_number(key) : 0,
				       &said)))
		err_word(
			err, "%s",
			said.len
				? said.p
				: "the controller did not answer in time; try again with the same Idempotency-Key");
	json_number(&x->json, "job", job);
	json_text(&x->json, "warnings", said.p);
	strs_free(&args);
	buf_free(&said);
	return job ? 0 : -1;
}
