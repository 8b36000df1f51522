#include "core/accounts/past.h"

#include "core/model/fold.h"
#include "core/text/date.h"
#include "core/text/quantity.h"
#include "core/text/ranges.h"

enum { LONGEST_RUN_YEARS = 5, CLOCK_SLACK = 86400 };

/* Each reads a cell that is not blank, into the member that its row names. */
typedef int cell_fn(struct job *j, void *member, char *text, struct err *err);
#define CELL(name) \
	static int name(struct job *j UNUSED, void *member UNUSED, char *text, \
			struct err *err UNUSED)

CELL(read_text)
{
	str_set(member, text);
	return 0;
}

/* Exported values may be secrets, and anyone can read the line. */
CELL(read_line_start)
{
	const char *list =
		strstr(text, " --export=") ?: strstr(text, " --export ");
	const char *value =
		list ? strchr(list + strlen(" --export="), '=') : NULL;

	free(*(char **)member);
	*(char **)member =
		value ? xasprintf("%.*s=...", (int)(value - text), text)
		      : xstrdup(text);
	return 0;
}

CELL(read_wckey)
{
	/* A star marks one that was the user's default. */
	return type_text.parse(&type_text, member, text + (*text == '*'), err);
}

CELL(read_number)
{
	return parse_u32(text, member, err);
}

/* 7, 7_3, 7_[1-4] or 7+1. JobIDRaw, where there is one, is the real id. */
CELL(read_id)
{
	const char *p = text;
	uint64_t id, part = 0;
	char joint;

	if (!scan_number(&p, UINT32_MAX, &id) || (*p && !strchr("_+", *p)))
		return err_set(err, "\"%s\" is not a job's id", text);
	joint = *p;
	p += strspn(p, "_+[");
	scan_number(&p, UINT32_MAX, &part);
	if (joint == '_' && strchr(text, '[')) {
		char *ranges = strchr(text, '[') + 1;

		/* sacct cuts a long list short, and then the first task stands
		 * for all. */
		ranges_parse(strsep(&ranges, "%]"), &j->array_tasks, err);
	}
	if (joint == '_') {
		j->array_id = id;
		j->array_task = part;
	} else if (joint == '+') {
		j->het_id = id;
		j->het_offset = part;
	}
	j->id = j->id ?: id + j->het_offset;
	return 0;
}

CELL(read_date)
{
	const char *p = text;
	uint64_t seconds;

	if (scan_number(&p, INT64_MAX, &seconds) && !*p) {
		*(int64_t *)member = (int64_t)seconds;
		return 0;
	}
	if (*p != '-')
		return err_set(
			err,
			"\"%s\" is neither YYYY-MM-DDTHH:MM:SS nor seconds since 1970",
			text);
	return parse_date(text, 0, DATE_PAST, member, err);
}

CELL(read_duration)
{
	int64_t seconds;

	if (parse_seconds(text, &seconds, err) < 0)
		return -1;
	*(uint32_t *)member = MIN(MAX(seconds, 0), UINT32_MAX);
	return 0;
}

CELL(read_limit)
{
	return parse_minutes(str_ieq(text, "Partition_Limit") ? "UNLIMITED"
							      : text,
			     member, err);
}

CELL(read_state)
{
	const char *name = strsep(&text, " +"),
		   *by = text ? str_after(text, "by ") : NULL;

	j->state = state_parse(name);
	j->has_canceller = by && parse_u32(by, &j->canceller, err) == 0;
	return j->state ? 0 : err_set(err, "\"%s\" is not a state", name);
}

CELL(read_status)
{
	uint32_t code, signal = 0;

	if (parse_u32(strsep(&text, ":"), &code, err) < 0 ||
	    (text && parse_u32(text, &signal, err) < 0))
		return -1;
	*(uint32_t *)member = (code & 0xff) << 8 | (signal & 0x7f);
	return 0;
}

static int read_amount(struct tres *tres, const char *name, const char *text,
		       struct err *err)
{
	struct amount other = { (char *)name };

	if (str_eq(name, "cpu"))
		return parse_u32(text, &tres->cpus, err);
	if (str_eq(name, "node"))
		return parse_u32(text, &tres->nodes, err);
	if (str_eq(name, "mem"))
		return parse_megabytes(text, &tres->mem, err);
	if (str_eq(name, "billing"))
		return parse_number(text, UINT32_MAX, &tres->billing, err);
	/* The rest, such as energy, were measured and not held. */
	if (!str_after(name, "gres/") && !str_after(name, "license/"))
		return 0;
	if ((strpbrk(text, "KMGTP")
		     ? parse_megabytes(text, &other.count, err)
		     : parse_number(text, UINT64_MAX, &other.count, err)) < 0)
		return -1;
	vec_add(&tres->others, wire_dup(amount_schema, &other));
	return 0;
}

CELL(read_tres)
{
	for (char *item; (item = strsep(&text, ","));) {
		const char *name = strsep(&item, "=");

		if (read_amount(member, name, item ?: "", err) < 0)
			return -1;
	}
	return 0;
}

CELL(read_asked)
{
	j->asked = j->asked ?: NEW(struct tres);
	return read_tres(j, j->asked, text, err);
}

CELL(read_flags)
{
	for (uint8_t how = 0; started_by_names[how]; how++)
		if (list_has(text, started_by_names[how]))
			j->started_by = how;
	return 0;
}

/* [[D-]H:]M:S[.FRACTION], as microseconds */
CELL(read_cpu_time)
{
	const char *whole = strsep(&text, ".");
	uint64_t fraction = 0;
	int64_t seconds;

	if (parse_seconds(whole, &seconds, err) < 0)
		return -1;
	for (uint64_t unit = 100000; text && *text >= '0' && *text <= '9';
	     unit /= 10)
		fraction += (*text++ - '0') * unit;
	*(uint64_t *)member =
		MIN(MAX(seconds, 0), INT64_C(1) << 40) * 1000000 + fraction;
	return 0;
}

CELL(read_bytes)
{
	static const char units[] = "KMGTP";
	char *unit;
	double bytes = strtod(text, &unit);

	for (const char *u = *unit ? strchr(units, *unit) : NULL;
	     u && u >= units; u--)
		bytes *= 1024;
	if (unit == text || (*unit && (unit[1] || !strchr(units, *unit))) ||
	    !(bytes >= 0 && bytes < 0x1p62))
		return err_set(err, "\"%s\" is not a size", text);
	*(uint64_t *)member = (uint64_t)bytes;
	return 0;
}

enum record { IN_JOB, IN_SPEC, IN_STEP };

#define OF_JOB(member) offsetof(struct job, member), IN_JOB
#define OF_SPEC(member) offsetof(struct spec, member), IN_SPEC
#define OF_STEP(member) offsetof(struct step, member), IN_STEP

static const struct past_column {
	const char *names;
	cell_fn *read;
	size_t offset;
	enum record record;
	const char *blanks; /* the ways in which it says nothing */
} columns[] = {
	{ "JobID", read_id },
	{ "JobIDRaw", read_number, OF_JOB(id) },
	{ "User", read_text, OF_JOB(user) },
	{ "UID", read_number, OF_JOB(uid) },
	{ "GID", read_number, OF_JOB(gid) },
	{ "Account", read_text, OF_SPEC(account) },
	{ "Partition", read_text, OF_SPEC(partition) },
	{ "QOS", read_text, OF_SPEC(qos) },
	{ "WCKey", read_wckey, OF_SPEC(wckey) },
	{ "Reservation", read_text, OF_SPEC(reservation) },
	{ "JobName", read_text, OF_SPEC(name) },
	{ "Comment", read_text, OF_SPEC(comment) },
	{ "WorkDir", read_text, OF_SPEC(work_dir) },
	{ "Submit", read_date, OF_JOB(submit), "Unknown,None" },
	{ "Eligible", read_date, OF_JOB(eligible), "Unknown,None" },
	{ "Start", read_date, OF_JOB(start), "Unknown,None" },
	{ "End", read_date, OF_JOB(end), "Unknown,None" },
	{ "Suspended", read_duration, OF_JOB(suspended) },
	{ "Timelimit,TimelimitRaw", read_limit, OF_SPEC(time_limit),
	  "INVALID" },
	{ "State", read_state },
	{ "ExitCode", read_status, OF_JOB(status) },
	{ "AllocTRES", read_tres, OF_JOB(tres) },
	{ "AllocCPUS,NCPUS", read_number, OF_JOB(tres.cpus) },
	{ "AllocNodes,NNodes", read_number, OF_JOB(tres.nodes) },
	{ "NodeList", read_text, OF_JOB(node_list), "None assigned" },
	{ "DerivedExitCode", read_status, OF_JOB(derived_status) },
	{ "Flags", read_flags },
	{ "ReqTRES", read_asked },
	{ "SubmitLine", read_line_start, OF_SPEC(submit_line) },
	{ "NTasks", read_number, OF_STEP(ntasks) },
	{ "UserCPU", read_cpu_time, OF_STEP(usage.user_time) },
	{ "SystemCPU", read_cpu_time, OF_STEP(usage.system_time) },
	{ "MaxRSS", read_bytes, OF_STEP(usage.rss.extreme) },
};

static bool has_column(const struct past_layout *layout, const char *names)
{
	EACH (const struct past_column, c, &layout->columns)
		if (c && list_has(names, c->names))
			return true;
	return false;
}

int past_layout_read(struct past_layout *layout, char *headings,
		     struct err *err)
{
	static const char *const needed[] = { "JobID,JobIDRaw", "User", "Start",
					      "End" };
	bool sized = false;

	layout->loose = UINT32_MAX;
	layout->separator =
		strchr(headings, *PAST_SEPARATOR) ? *PAST_SEPARATOR : '|';
	for (const char *name;
	     (name = strsep(&headings, (char[]){ layout->separator, '\0' }));) {
		const struct past_column *c = columns;

		while (c < columns + LEN(columns) && !list_has(c->names, name))
			c++;
		if (str_ieq(name, "JobName"))
			layout->loose = layout->columns.n;
		sized |= list_has("AllocTRES,AllocCPUS,NCPUS", name);
		vec_add(&layout->columns,
			c < columns + LEN(columns) ? (void *)c : NULL);
		if (c == columns + LEN(columns) && *name)
			strs_add(&layout->unread, name);
	}
	for (size_t i = 0; i <= LEN(needed); i++)
		if (i < LEN(needed) ? !has_column(layout, needed[i]) : !sized)
			return err_set(
				err,
				"the headings lack %.*s; make the file with: sacct -aXP -S DATE -o " PAST_FORMAT,
				(int)strcspn(i < LEN(needed) ? needed[i]
							     : "AllocTRES",
					     ","),
				i < LEN(needed) ? needed[i] : "AllocTRES");
	return 0;
}

static uint32_t count_cells(const struct past_layout *layout, const char *line)
{
	uint32_t n = 1;

	for (const char *p = line; (p = strchr(p, layout->separator)); p++)
		n++;
	return n;
}

bool past_line_goes_on(const struct past_layout *layout, const char *text)
{
	return layout->separator == *PAST_SEPARATOR &&
	       count_cells(layout, text) < layout->columns.n;
}

static int split_cells(const struct past_layout *layout, char *line,
		       struct vec *cells, struct err *err)
{
	uint32_t n = count_cells(layout, line), wanted = layout->columns.n;

	if (n < wanted || (n > wanted && layout->loose == UINT32_MAX))
		return err_set(err,
			       "it has %u fields, and the headings have %u", n,
			       wanted);
	while (line) {
		char *cell = line;

		for (uint32_t bars = cells->n == layout->loose ? n - wanted : 0;
		     bars; bars--)
			line = strchrnul(line, layout->separator) + 1;
		strsep(&line, (char[]){ layout->separator, '\0' });
		vec_add(cells, cell);
	}
	return 0;
}

/* Cuts the step's name off each id, and returns it; NULL on a job's row. */
static const char *take_step_name(const struct past_layout *layout,
				  const struct vec *cells)
{
	const char *name = NULL;

	for (uint32_t i = 0; i < cells->n; i++) {
		const struct past_column *c = layout->columns.v[i];
		char *dot = c && c <= &columns[1] ? strrchr(cells->v[i], '.')
						  : NULL;

		if (dot && !strchr(cells->v[i], '[')) {
			*dot = '\0';
			name = dot + 1;
		}
	}
	return name;
}

static int read_cells(const struct past_layout *layout, const struct vec *cells,
		      const struct past_row *row, struct err *err)
{
	char *const records[] = { (char *)row->job, (char *)row->job->spec,
				  (char *)row->step };

	for (uint32_t i = 0; i < cells->n; i++) {
		const struct past_column *c = layout->columns.v[i];
		char *text = cells->v[i];

		if (c && *text && !list_has(c->blanks, text) &&
		    c->read(row->job, records[c->record] + c->offset, text,
			    err) < 0)
			return err_wrap(err, "%.*s",
					(int)strcspn(c->names, ","), c->names);
	}
	return 0;
}

/* A step's row has been read as a job's. False if we keep no such step. */
static bool make_step(struct step *step, const char *name,
		      const struct job *as_job)
{
	struct err err;

	if (str_eq(name, "batch") || str_eq(name, "interactive"))
		step->id = *name == 'b' ? STEP_BATCH : STEP_INTERACTIVE;
	else if (parse_u32(name, &step->id, &err) < 0 ||
		 step->id >= STEP_FIRST_HIDDEN)
		return false;
	step->state = as_job->state;
	step->status = as_job->status;
	step->start = as_job->start;
	step->end = as_job->end;
	step->suspended = as_job->suspended;
	step->name = xstrdup(as_job->spec->name ?: name);
	step->node_list = xstrdup(as_job->node_list);
	wire_merge(tres_schema, &step->tres, &as_job->tres);
	step->usage.max_rss = step->usage.rss.extreme;
	step->usage.tasks = step->usage.max_rss ? MAX(step->ntasks, 1) : 0;
	return past_step_check(step, &err) == 0;
}

static void fill_gaps(struct job *j)
{
	/* Older releases give a job that never ran a start, and no CPUs. */
	if (!j->tres.cpus)
		j->start = 0;
	j->submit = j->submit ?: j->start ?: j->end;
	j->eligible = j->eligible ?: j->submit;
	j->tres.billing = j->tres.billing ?: j->tres.cpus;
	j->suspended =
		j->start ? MIN(j->suspended, MAX(j->end - j->start, 0)) : 0;
	if (!j->spec->name)
		job_own_spec(j)->name = xstrdup("job");
}

int past_line_read(const struct past_layout *layout, char *line, int64_t now,
		   struct past_row *row, struct err *err)
{
	struct job *j = NEW(struct job);
	struct vec cells = { 0 };
	const char *step_name = NULL;
	int rc;

	*j = (struct job){ .uid = UINT32_MAX,
			   .state = COMPLETED,
			   .spec = NEW(struct spec) };
	job_own_spec(j)->time_limit = INFINITE;
	*row = (struct past_row){ j, NEW(struct step) };
	rc = split_cells(layout, line, &cells, err);
	if (rc == 0) {
		step_name = take_step_name(layout, &cells);
		rc = read_cells(layout, &cells, row, err);
	}
	vec_free(&cells);
	if (rc < 0 || !step_name || !make_step(row->step, step_name, j)) {
		wire_free(step_schema, row->step);
		row->step = NULL;
	}
	if (rc < 0 || step_name)
		return rc < 0 ? -1 : PAST_STEP;
	if (!j->end || !job_has_ended(j))
		return PAST_UNFINISHED;
	fill_gaps(j);
	return past_job_check(j, now, err) < 0 ? -1 : PAST_JOB;
}

bool past_row_is_of(const struct past_row *row, const struct job *j)
{
	return row->job->id == j->id && row->job->array_task == j->array_task;
}

void past_row_clear(struct past_row *row)
{
	wire_free(job_schema, row->job);
	wire_free(step_schema, row->step);
}

int past_step_check(const struct step *step, struct err *err)
{
	if (step->state <= SUSPENDED || step->state >= NSTATES ||
	    step->start <= 0 || step->end < step->start + step->suspended ||
	    step_is_hidden(step))
		return err_set(
			err, "a step has not ended, or ends before it starts");
	return 0;
}

int past_job_check(const struct job *j, int64_t now, struct err *err)
{
	if (!j->id || !j->user || !j->spec)
		return err_set(err, "a job needs an id and a user");
	if (!job_is_done(j) || j->state >= NSTATES || j->end <= 0 ||
	    j->start < 0)
		return err_set(err, "the job has not ended");
	if (j->end < j->start + j->suspended)
		return err_set(err, "the job ends before it starts");
	if (j->end > now + CLOCK_SLACK)
		return err_set(err, "the job ends in the future");
	if (j->start &&
	    j->end - j->start > INT64_C(86400) * 365 * LONGEST_RUN_YEARS)
		return err_set(err, "the job ran for more than %d years",
			       LONGEST_RUN_YEARS);
	return 0;
}
