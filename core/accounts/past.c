#include "core/accounts/past.h"

#include "core/text/date.h"
#include "core/text/quantity.h"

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

#define OF_JOB(member) offsetof(struct job, member), false
#define OF_SPEC(member) offsetof(struct spec, member), true

static const struct past_column {
	const char *names;
	cell_fn *read;
	size_t offset;
	bool of_spec;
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
	for (const char *name; (name = strsep(&headings, "|"));) {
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

static int split_cells(const struct past_layout *layout, char *line,
		       struct vec *cells, struct err *err)
{
	uint32_t n = 1, wanted = layout->columns.n;

	for (const char *p = line; (p = strchr(p, '|')); p++)
		n++;
	if (n < wanted || (n > wanted && layout->loose == UINT32_MAX))
		return err_set(err,
			       "it has %u fields, and the headings have %u", n,
			       wanted);
	while (line) {
		char *cell = line;

		for (uint32_t bars = cells->n == layout->loose ? n - wanted : 0;
		     bars; bars--)
			line = strchrnul(line, '|') + 1;
		strsep(&line, "|");
		vec_add(cells, cell);
	}
	return 0;
}

static int read_cells(const struct past_layout *layout, const struct vec *cells,
		      struct job *j, struct err *err)
{
	for (uint32_t i = 0; i < cells->n; i++) {
		const struct past_column *c = layout->columns.v[i];

		if (c && c <= &columns[1] && strchr(cells->v[i], '.'))
			return PAST_STEP;
	}
	for (uint32_t i = 0; i < cells->n; i++) {
		const struct past_column *c = layout->columns.v[i];
		char *text = cells->v[i];

		if (c && *text && !list_has(c->blanks, text) &&
		    c->read(j,
			    (c->of_spec ? (char *)j->spec : (char *)j) +
				    c->offset,
			    text, err) < 0)
			return err_wrap(err, "%.*s",
					(int)strcspn(c->names, ","), c->names);
	}
	return j->end && job_has_ended(j) ? PAST_JOB : PAST_UNFINISHED;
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
		j->spec->name = xstrdup("job");
}

int past_line_read(const struct past_layout *layout, char *line, int64_t now,
		   struct job **out, struct err *err)
{
	struct job *j = NEW(struct job);
	struct vec cells = { 0 };
	int rc;

	*j = (struct job){ .uid = UINT32_MAX,
			   .state = COMPLETED,
			   .spec = NEW(struct spec) };
	j->spec->time_limit = INFINITE;
	rc = split_cells(layout, line, &cells, err) < 0
		     ? -1
		     : read_cells(layout, &cells, j, err);
	vec_free(&cells);
	if (rc == PAST_JOB) {
		fill_gaps(j);
		rc = past_job_check(j, now, err) < 0 ? -1 : PAST_JOB;
	}
	if (rc == PAST_JOB)
		*out = j;
	else
		wire_free(job_schema, j);
	return rc;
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
