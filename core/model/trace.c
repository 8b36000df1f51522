#include "core/model/trace.h"

#include <math.h>

#include "core/base/map.h"
#include "core/text/quantity.h"

/* The columns that are used, from zero. */
enum {
	SWF_SUBMIT = 1,
	SWF_RUN = 3,
	SWF_GIVEN = 4,
	SWF_ASKED = 7,
	SWF_LIMIT = 8,
	SWF_USER = 11,
	SWF_GROUP = 12,
	SWF_COLUMNS = 18
};

enum {
	FIRST_UID = 10000,
	SWF_EPOCH = 946684800, /* its times count from zero, which here means
				  never */
	SHORTEST_RUN = 10, /* seconds: slowdown counts no run as shorter */
};

#define BLANKS " \t\r\n"

static void read_header(struct trace *t, const char *line)
{
	const char *p = str_after(line + strspn(line, ";" BLANKS), "MaxProcs:");
	uint64_t cpus;

	if (!p)
		return;
	p += strspn(p, BLANKS);
	if (scan_number(&p, INT32_MAX, &cpus))
		t->cpus = cpus;
}

static int read_columns(const char *p, double *columns, struct err *err)
{
	int n = 0;

	for (char *end; *p; p = end + strspn(end, BLANKS), n++) {
		double x = strtod(p, &end);

		if (end == p || !strchr(BLANKS, *end) || !isfinite(x))
			return err_set(
				err, "field %d, \"%.*s\", is not a number",
				n + 1, (int)MIN(strcspn(p, BLANKS), 40), p);
		if (n < SWF_COLUMNS)
			columns[n] = x;
	}
	if (n < SWF_COLUMNS)
		return err_set(err, "a row has %d fields, and this one has %d",
			       SWF_COLUMNS, n);
	return 0;
}

static int check_columns(const double *columns, struct err *err)
{
	static const int used[] = { SWF_SUBMIT, SWF_RUN,  SWF_GIVEN, SWF_ASKED,
				    SWF_LIMIT,	SWF_USER, SWF_GROUP };

	for (size_t i = 0; i < LEN(used); i++)
		if (fabs(columns[used[i]]) > INT32_MAX)
			return err_set(err, "field %d is past the limit of %d",
				       used[i] + 1, INT32_MAX);
	if (columns[SWF_SUBMIT] < 0)
		return err_set(err,
			       "field 2, the time of submission, is negative");
	return 0;
}

int trace_add_swf(struct trace *t, const char *line, uint32_t number,
		  struct err *err)
{
	double c[SWF_COLUMNS], cpus;
	struct trace_job *job;

	line = str_after(line, "\xef\xbb\xbf") ?: line;
	line += strspn(line, BLANKS);
	if (!*line || *line == ';') {
		read_header(t, line);
		return 0;
	}
	if (read_columns(line, c, err) < 0 || check_columns(c, err) < 0)
		return -1;
	if (t->jobs.n == TRACE_JOBS_MAX)
		return err_set(err, "a trace can have at most %d jobs",
			       TRACE_JOBS_MAX);
	cpus = c[SWF_ASKED] >= 1 ? c[SWF_ASKED] : c[SWF_GIVEN];
	if (c[SWF_RUN] < 1 || cpus < 1 || c[SWF_LIMIT] < 1) {
		t->dropped++;
		return 0;
	}
	job = NEW(struct trace_job);
	*job = (struct trace_job){
		.submit = SWF_EPOCH + (int64_t)c[SWF_SUBMIT],
		.run = MIN(c[SWF_RUN], c[SWF_LIMIT]),
		.limit = c[SWF_LIMIT],
		.cpus = cpus,
		.uid = FIRST_UID + (uint32_t)MAX(c[SWF_USER], 0),
		.user = xasprintf("user%d", (int)MAX(c[SWF_USER], 0)),
		.account = xasprintf("group%d", (int)MAX(c[SWF_GROUP], 0)),
		.line = number,
	};
	vec_add(&t->jobs, job);
	return 0;
}

/* What held it back then is in its time of submission here. */
static struct spec *bare_request(const struct spec *spec)
{
	struct spec *bare = wire_dup(spec_schema, spec);

	bare->hold = false;
	bare->begin = bare->deadline = bare->mail_type = 0;
	bare->warning = (struct warning){ 0 };
	str_set(&bare->dependency, NULL);
	str_set(&bare->array, NULL);
	str_set(&bare->reservation, NULL);
	return bare;
}

/* An imported job has no request but what it was given. */
static void ask_for(struct spec *spec, const struct tres *given)
{
	struct buf gres = { 0 }, licenses = { 0 };

	spec->ntasks = given->cpus;
	spec->nodes.min = spec->nodes.max = given->nodes;
	if (given->nodes)
		spec->mem_per_node = given->mem / given->nodes;
	else
		spec->mem_per_cpu = given->mem / given->cpus;
	EACH (const struct amount, held, &given->others) {
		const char *license = str_after(held->name, "license/");
		struct buf *list = license ? &licenses : &gres;

		/* A typed amount repeats a part of the plain one. */
		if (!held->count || strchr(held->name, ':'))
			continue;
		buf_sep(list, ",");
		buf_printf(list, "%s:%ju", license ?: held->name,
			   (uintmax_t)held->count);
	}
	str_set(&spec->tres_per_job, gres.p);
	str_set(&spec->licenses, licenses.p);
	buf_free(&gres);
	buf_free(&licenses);
}

void trace_add_job(struct trace *t, const struct job *j)
{
	struct trace_job *job;

	if (!j->spec || !j->start || !job_has_ended(j) || !j->tres.cpus ||
	    t->jobs.n == TRACE_JOBS_MAX) {
		t->dropped++;
		return;
	}
	job = NEW(struct trace_job);
	*job = (struct trace_job){
		.submit = MIN(MAX(j->eligible, j->submit), j->start),
		.run = MAX(job_elapsed(j, j->end), 1),
		.limit = j->spec->time_limit &&
					 j->spec->time_limit < INFINITE / 60
				 ? j->spec->time_limit * 60
				 : INFINITE,
		.cpus = j->tres.cpus,
		.uid = j->uid,
		.user = xstrdup(j->user ?: "nobody"),
		.account = xstrdup(j->spec->account ?: "(none)"),
		.spec = bare_request(j->spec),
		.line = j->id,
	};
	if (j->imported)
		ask_for(job->spec, &j->tres);
	/* Its file may have had no limits, and few partitions allow none. */
	if (j->imported && job->limit == INFINITE)
		job->limit = job->run;
	job->run = MIN(job->run, job->limit);
	job->end = j->start + j->suspended + job->run;
	vec_add(&t->jobs, job);
}

static int by_submission(const void *pa, const void *pb, void *arg UNUSED)
{
	const struct trace_job *a = pa, *b = pb;

	return CMP(a->submit, b->submit) ?: CMP(a->line, b->line);
}

void trace_finish(struct trace *t)
{
	vec_sort(&t->jobs, by_submission, NULL);
}

/* The means are sums until trace_measure() divides them. */
static void count(struct score *f, const struct trace_job *job)
{
	int64_t wait = job->end - job->submit - job->run;

	f->jobs++;
	f->mean_wait += (double)wait;
	f->mean_slowdown +=
		MAX(1, (double)(wait + job->run) / MAX(job->run, SHORTEST_RUN));
	f->utilisation += (double)job->cpus * job->run;
	f->longest_wait = MAX(f->longest_wait, wait);
}

static int by_account(const void *a, const void *b, void *arg UNUSED)
{
	return strverscmp(((const struct score *)a)->account ?: "",
			  ((const struct score *)b)->account ?: "");
}

void trace_measure(const struct trace *t, uint64_t cpus, struct vec *scores)
{
	struct score *all = NEW(struct score);
	struct map accounts = { 0 };
	int64_t first = INT64_MAX, last = 0;

	vec_add(scores, all);
	EACH (const struct trace_job, job, &t->jobs) {
		struct score *own = map_get(&accounts, STR_KEY(job->account));

		if (!job->end)
			continue;
		if (!own) {
			own = NEW(struct score);
			own->account = xstrdup(job->account);
			map_put(&accounts, STR_KEY(job->account), own);
			vec_add(scores, own);
		}
		count(all, job);
		count(own, job);
		first = MIN(first, job->submit);
		last = MAX(last, job->end);
	}
	EACH (struct score, f, scores) {
		f->mean_wait /= MAX(f->jobs, 1);
		f->mean_slowdown /= MAX(f->jobs, 1);
		f->utilisation /=
			(double)MAX(cpus, 1) * (double)MAX(last - first, 1);
	}
	vec_sort(scores, by_account, NULL);
	map_free(&accounts, NULL);
}
