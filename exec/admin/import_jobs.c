/* Past jobs from sacct's output. It is read twice: once to check all of it, and
 * once to send it.
 */
#include "core/accounts/past.h"
#include "core/os/file.h"
#include "core/os/user.h"
#include "exec/admin/import.h"
#include "exec/command.h"
#include "exec/rpc.h"

enum {
	UID_NOBODY = 65534,
	MESSAGE_TEXT_MOST = 4 << 20,
	BAD_ROWS_NAMED = 20,
	ROW_MOST = 1 << 20
};

struct reading {
	struct past_import *p;
	const struct input *in;
	struct past_layout layout;
	struct rpc rpc;
	bool sends; /* else it only checks */
	struct map uids; /* uint32_t, by name */
	struct job_page page;
	size_t page_bytes;
	struct job *last; /* in the page: the one whose steps follow */
	struct idmap last_steps;
};

struct input input_open(const char *path)
{
	FILE *in = str_eq(path, "-") ? stdin : fopen(path, "re"), *copy;
	char block[1 << 16];

	if (!in)
		fatal("cannot open %s: %m", path);
	if (fseek(in, 0, SEEK_SET) == 0)
		return (struct input){ path, in };
	copy = tmpfile();
	for (size_t n; copy && (n = fread(block, 1, sizeof block, in));)
		fwrite(block, 1, n, copy);
	if (!copy || ferror(in) || fflush(copy) != 0 || ferror(copy))
		fatal("cannot copy %s to a temporary file: %m", path);
	return (struct input){ path, copy };
}

static void send_page(struct reading *r)
{
	struct imported *result;
	struct err err;

	r->page.used_ids = r->p->used_ids;
	result = r->sends ? rpc_call(&r->rpc, MSG_IMPORT_JOBS, &r->page, &err)
			  : NEW(struct imported);
	if (!result)
		fatal("%s; %ju jobs are in, and the same command goes on from there",
		      err.msg, (uintmax_t)r->p->added);
	r->p->added += result->added;
	wire_free(imported_schema, result);
	wire_clear(job_page_schema, &r->page);
	r->page_bytes = 0;
}

/* This host's number for the name comes first, as `sacct -u` goes by it. */
static void find_uid(struct reading *r, struct job *j)
{
	uint32_t *uid = map_get(&r->uids, STR_KEY(j->user));
	struct err err;

	if (!uid) {
		uid = NEW(uint32_t);
		if (user_parse(j->user, uid, &err) < 0)
			*uid = j->uid == UINT32_MAX ? UID_NOBODY : j->uid;
		map_put(&r->uids, STR_KEY(j->user), uid);
	}
	j->uid = *uid;
}

/* In a page, a serial number only ties steps to their job. */
static void add_job(struct reading *r, struct job *j)
{
	if (r->page.jobs.n == IMPORT_JOBS_MOST ||
	    r->page_bytes > MESSAGE_TEXT_MOST)
		send_page(r);
	if (r->sends)
		find_uid(r, j);
	vec_add(&r->page.jobs, j);
	j->serial = r->page.jobs.n;
	r->last = j;
	idmap_free(&r->last_steps);
}

/* False if it is left out. A job's steps must fit in a message with it. */
static bool add_step(struct reading *r, const struct past_row *row)
{
	if (!row->step || !r->last || !past_row_is_of(row, r->last) ||
	    idmap_get(&r->last_steps, row->step->id) ||
	    r->page_bytes > (size_t)3 * MESSAGE_TEXT_MOST)
		return false;
	idmap_put(&r->last_steps, row->step->id, r);
	row->step->serial = r->last->serial;
	row->step->job_id = r->last->id;
	vec_add(&r->page.steps, row->step);
	return true;
}

static void read_row(struct reading *r, char *text, uint64_t number)
{
	struct past_import *p = r->p, moot = { 0 },
			   *counts = r->sends ? &moot : p;
	size_t len = strlen(text);
	struct past_row row = { 0 };
	struct err err;
	int kind = past_line_read(&r->layout, text, clock_now(), &row, &err);

	if (kind < 0 && ++counts->bad <= BAD_ROWS_NAMED && !r->sends)
		complain("%s:%ju: %s", r->in->name, (uintmax_t)number, err.msg);
	if (row.job && row.job->id >> JOB_ID_BITS == 0)
		p->used_ids = MAX(p->used_ids, row.job->id);
	if (kind == PAST_JOB && row.job) {
		add_job(r, row.job);
		row.job = NULL;
		counts->jobs++;
	} else if (kind == PAST_STEP && add_step(r, &row)) {
		row.step = NULL;
		counts->steps++;
	} else if (kind >= 0) {
		++*(kind == PAST_STEP ? &counts->lost_steps
				      : &counts->unfinished);
	}
	r->page_bytes += len;
	past_row_clear(&row);
}

static void read_headings(struct reading *r, char *text, uint64_t number)
{
	struct err err;

	if (past_layout_read(&r->layout, text, &err) < 0)
		fatal("%s:%ju: %s; nothing was imported", r->in->name,
		      (uintmax_t)number, err.msg);
	if (r->layout.unread.n && !r->sends)
		say("these columns are not read: %s",
		    strs_join(&r->layout.unread, ", "));
}

static void read_file(struct reading *r)
{
	FILE *file = r->in->file;
	struct buf row = { 0 };
	uint64_t first = 0;
	char *line = NULL;
	size_t size = 0;

	if (fseek(file, 0, SEEK_SET) != 0)
		fatal("cannot read %s: %m", r->in->name);
	for (uint64_t n = 1; getline(&line, &size, file) >= 0; n++) {
		const char *text = str_after(line, "\xef\xbb\xbf") ?: line;

		first = row.len ? first : n;
		buf_sep(&row, "\n");
		buf_add(&row, text, strcspn(text, "\r\n"));
		if (!row.len || (row.len < ROW_MOST &&
				 past_line_goes_on(&r->layout, row.p)))
			continue;
		(r->layout.columns.n ? read_row : read_headings)(r, row.p,
								 first);
		buf_cut(&row, 0);
	}
	if (ferror(file))
		fatal("cannot read %s: %m", r->in->name);
	if (row.len)
		read_row(r, row.p, first);
	if (!r->layout.columns.n)
		fatal("%s is empty", r->in->name);
	buf_free(&row);
	free(line);
}

void past_check(struct past_import *p, const struct input *in)
{
	struct reading r = { p, in };
	uint64_t before = p->bad;

	read_file(&r);
	wire_clear(job_page_schema, &r.page);
	if (p->bad > before && !p->skips_bad)
		fatal("%s has %ju bad row%s; nothing was imported. Correct that, or pass over it with --skip-bad-rows",
		      in->name, (uintmax_t)(p->bad - before),
		      p->bad - before > 1 ? "s" : "");
}

void past_send(struct past_import *p, const struct input *in)
{
	struct reading r = { p, in, .rpc.home = p->home, .sends = true };

	if (in)
		read_file(&r);
	send_page(&r);
	rpc_close(&r.rpc);
}
