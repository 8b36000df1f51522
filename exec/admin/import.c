/* sluice import: takes in past jobs, from Slurm's sacct or from an archive. */
#include <stdio.h>

#include "core/accounts/past.h"
#include "core/os/file.h"
#include "core/os/user.h"
#include "exec/admin/admin.h"
#include "exec/admin/cloud_import/import.h"
#include "exec/applets.h"
#include "exec/command.h"
#include "exec/rpc.h"
#include "store/upkeep.h"

enum { UID_NOBODY = 65534, MESSAGE_TEXT_MOST = 4 << 20 };

struct reading {
	const char *name;
	FILE *file;
	struct rpc rpc;
	bool sends; /* else it only checks */
	struct map uids; /* uint32_t, by name */
	struct job_page page;
	size_t page_bytes;
	uint64_t lines[PAST_UNFINISHED + 1], added;
};

/* A pipe is copied, since the input is read twice. */
static FILE *open_input(const char *path)
{
	FILE *in = str_eq(path, "-") ? stdin : fopen(path, "re"), *copy;
	char block[1 << 16];

	if (!in)
		fatal("cannot open %s: %m", path);
	if (fseek(in, 0, SEEK_SET) == 0)
		return in;
	copy = tmpfile();
	for (size_t n; copy && (n = fread(block, 1, sizeof block, in));)
		fwrite(block, 1, n, copy);
	if (!copy || ferror(in) || fflush(copy) != 0 || ferror(copy))
		fatal("cannot copy %s to a temporary file: %m", path);
	return copy;
}

static void send_page(struct reading *r)
{
	struct err err;
	struct imported *result =
		rpc_call(&r->rpc, MSG_IMPORT_JOBS, &r->page, &err);

	if (!result)
		fatal("%s; %ju jobs are in, and the same command goes on from there",
		      err.msg, (uintmax_t)r->added);
	r->added += result->added;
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

static int read_line(struct reading *r, const struct past_layout *layout,
		     char *line, struct err *err)
{
	size_t len = strlen(line);
	struct job *j = NULL;
	int kind = past_line_read(layout, line, clock_now(), &j, err);

	if (kind < 0)
		return -1;
	r->lines[kind]++;
	if (!j || !r->sends) {
		wire_free(job_schema, j);
		return 0;
	}
	find_uid(r, j);
	vec_add(&r->page.jobs, j);
	r->page_bytes += len;
	if (r->page.jobs.n == IMPORT_JOBS_MOST ||
	    r->page_bytes > MESSAGE_TEXT_MOST)
		send_page(r);
	return 0;
}

static void read_file(struct reading *r)
{
	struct past_layout layout = { 0 };
	char *line = NULL;
	size_t size = 0;
	struct err err;

	if (fseek(r->file, 0, SEEK_SET) != 0)
		fatal("cannot read %s: %m", r->name);
	memset(r->lines, 0, sizeof r->lines);
	for (uint64_t n = 1; getline(&line, &size, r->file) >= 0; n++) {
		char *text = (char *)str_after(line, "\xef\xbb\xbf") ?: line;

		text[strcspn(text, "\r\n")] = '\0';
		if (*text &&
		    (layout.columns.n
			     ? read_line(r, &layout, text, &err)
			     : past_layout_read(&layout, text, &err)) < 0)
			fatal("%s:%ju: %s; nothing was imported", r->name,
			      (uintmax_t)n, err.msg);
	}
	if (ferror(r->file))
		fatal("cannot read %s: %m", r->name);
	if (!layout.columns.n)
		fatal("%s is empty", r->name);
	if (layout.unread.n && !r->sends)
		say("these columns are not read: %s",
		    strs_join(&layout.unread, ", "));
	free(line);
}

static int import_archive(const char *dir, const char *path)
{
	printf("%ju jobs are back from the archive.\n",
	       (uintmax_t)put_archive_back(existing_home(dir), path));
	return 0;
}

struct options {
	char *dir;
	bool dry_run;
};

int import_main(char **args)
{
	static const struct opt table[] = {
		{ "dir", 0, &type_text, offsetof(struct options, dir), "DIR",
		  "the cluster's folder" },
		{ "dry-run", 'n', &type_flag, offsetof(struct options, dry_run),
		  NULL, "only check the file" },
		{ 0 },
	};
	struct options o = { 0 };
	struct opts opts = { table, &o };
	struct reading r = { 0 };
	importer *cloud = cloud_importer(&args);

	if (cloud)
		return cloud(args);
	command_parse(
		&opts, args,
		"[OPTION...] FILE\n\nFILE, or - for standard input, is an archive of `sluice purge`, or the output of\n  sacct -aXP -S DATE -o " PAST_FORMAT
			CLOUD_IMPORT_HELP);
	if (opts.operands.n != 1)
		fatal("name one file; --help says how to make it");
	r.name = opts.operands.v[0];
	if (is_database(r.name) && o.dry_run)
		fatal("--dry-run is for sacct's output, and %s is an archive",
		      r.name);
	if (is_database(r.name))
		return import_archive(o.dir, r.name);
	r.file = open_input(r.name);
	r.rpc.home = o.dir;
	read_file(&r);
	r.sends = !o.dry_run;
	if (r.sends) {
		read_file(&r);
		send_page(&r);
		printf("Imported %ju jobs; %ju were known already.\n",
		       (uintmax_t)r.added,
		       (uintmax_t)(r.lines[PAST_JOB] - r.added));
	} else {
		printf("%s has %ju jobs to import.\n", r.name,
		       (uintmax_t)r.lines[PAST_JOB]);
	}
	if (r.lines[PAST_STEP] || r.lines[PAST_UNFINISHED])
		printf("Left out: %ju steps, and %ju jobs that had not ended.\n",
		       (uintmax_t)r.lines[PAST_STEP],
		       (uintmax_t)r.lines[PAST_UNFINISHED]);
	return 0;
}
