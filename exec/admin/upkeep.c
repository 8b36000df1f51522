/* sluice backup, restore and purge, on the controller's host. */
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/os/file.h"
#include "core/text/date.h"
#include "core/text/quantity.h"
#include "exec/admin/admin.h"
#include "exec/applets.h"
#include "exec/command.h"
#include "exec/home.h"
#include "store/shelf.h"
#include "store/upkeep.h"

#define KEY_FILE (HOME_STATE "/" CLUSTER_KEY)
#define MARK_FILE (HOME_STATE "/" CLUSTER_MARK)

/* What a backup holds beside the database. Those without a folder lie beside
 * slurm.conf. */
static const char *const kept_files[] = { KEY_FILE,	   MARK_FILE,
					  HOME_CONF,	   "gres.conf",
					  "cgroup.conf",   "topology.conf",
					  "job_submit.lua" };

struct options {
	char *dir, *age, *archive;
	bool dry_run;
};

#define AT(member) offsetof(struct options, member)

static const struct opt dir_only[] = {
	{ "dir", 0, &type_text, AT(dir), "DIR", "the cluster's folder" },
	{ 0 },
};

const char *database_of(const char *home)
{
	char *path = path_in(home, HOME_STATE "/" HOME_DATABASE);

	if (access(path, R_OK | W_OK) < 0)
		fatal("cannot use %s: %m; run this on the controller's host, as the cluster's owner",
		      path);
	return path;
}

struct hash cluster_mark(const char *home)
{
	struct buf bytes = { 0 };
	struct hash mark;
	struct err err;

	if (file_read(path_in(home, MARK_FILE), &bytes, sizeof mark, &err) ==
		    0 &&
	    bytes.len == sizeof mark) {
		memcpy(&mark, bytes.p, sizeof mark);
		return mark;
	}
	buf_cut(&bytes, 0);
	must(file_read(path_in(home, KEY_FILE), &bytes, CONF_MAX_BYTES, &err),
	     &err);
	return hash_bytes(bytes.p, bytes.len);
}

/* The folder of the journal that two controllers keep; NULL if they keep none.
 */
static const char *journal_of(const char *home)
{
	struct err err;
	const struct site *site = home_read_site(home, &err);
	const char *folder;
	uint64_t epoch;

	if (!site || site->conf.controller_hosts.n < 2 ||
	    !site->conf.shared_folder)
		return NULL;
	folder = path_in(site->conf.shared_folder, SHELF_FOLDER);
	return shelf_at(folder).newest((void *)folder, &epoch, &err) == 0 &&
			       epoch
		       ? folder
		       : NULL;
}

void refuse_with_journal(const char *home, const char *deed)
{
	const char *journal = journal_of(home);

	if (journal)
		fatal("to %s with two controllers: let the first lead; run `sluice down` on the second and then on the first; move away %s and the second's own folder; run this on the first; start the second as a new one; and run `sluice restart` on all other hosts",
		      deed, journal);
}

static int ask_to_commit(void *rpc, const struct batch *b, struct err *err)
{
	void *reply = rpc_call(rpc, MSG_AMEND_HISTORY, b, err);

	wire_free(empty_schema, reply);
	return reply ? 0 : -1;
}

static struct scribe find_scribe(const char *home)
{
	static struct rpc rpc;

	rpc.home = home;
	if (await_daemon(home, NULL))
		return (struct scribe){ ask_to_commit, &rpc };
	if (journal_of(home))
		fatal("the other controller would not learn of this; run `sluice up` first");
	lock_home(home);
	return (struct scribe){ 0 };
}

uint64_t put_archive_back(const char *home, const char *archive)
{
	const char *database = database_of(home);
	struct purge purge = { find_scribe(home), .archive = archive,
			       .origin = cluster_mark(home) };
	struct err err;

	must(archive_put_back(database, &purge, &err), &err);
	return purge.jobs;
}

static const char *read_operand(struct options *o, char **args)
{
	struct opts opts = { dir_only, o };

	command_parse(&opts, args, "[OPTION...] FILE");
	if (opts.operands.n != 1)
		fatal("name one file");
	return opts.operands.v[0];
}

static void refuse_within_state(const char *home, const char *path)
{
	const char *folder = realpath(path_dir(path), NULL);

	if (folder && str_eq(folder, realpath(path_in(home, HOME_STATE), NULL)))
		fatal("%s would lie among the cluster's own files; choose another folder",
		      path);
}

static void gather_files(const char *home, struct vec *files)
{
	struct err err;

	for (size_t i = 0; i < LEN(kept_files); i++) {
		const char *name = kept_files[i];
		const char *path = strchr(name, '/') || str_eq(name, HOME_CONF)
					   ? path_in(home, name)
					   : home_beside_conf(home, name, &err);
		struct entry *file;

		if (!path || access(path, F_OK) < 0)
			continue;
		file = NEW(struct entry);
		file->key = xstrdup(name);
		must(file_read(path, &file->body, CONF_MAX_BYTES, &err), &err);
		vec_add(files, file);
	}
}

int backup_main(char **args)
{
	struct options o = { 0 };
	const char *path = read_operand(&o, args), *home = existing_home(o.dir);
	const char *database = database_of(home);
	struct vec files = { 0 };
	struct err err;

	refuse_within_state(home, path);
	if (access(path, F_OK) == 0 && !is_database(path))
		fatal("%s exists and is not an earlier backup; choose another name",
		      path);
	gather_files(home, &files);
	must(backup_write(database, &files, path, &err), &err);
	printf("Wrote %s. It holds the cluster's key and its jobs' environments: keep it private.\n",
	       path);
	return 0;
}

/* Files that are there stay, so a live cluster keeps its key and settings. */
static void put_missing_files(const char *home, const struct vec *files)
{
	bool has_conf = access(path_in(home, HOME_CONF), F_OK) == 0;
	struct err err;

	EACH (const struct entry, file, files) {
		bool is_key = strchr(file->key, '/'), known = false;

		for (size_t i = 0; i < LEN(kept_files); i++)
			known |= str_eq(file->key, kept_files[i]);
		if (known && (is_key || !has_conf) &&
		    access(path_in(home, file->key), F_OK) < 0)
			must(file_replace(path_in(home, file->key),
					  buf_str(&file->body), file->body.len,
					  is_key ? 0600 : 0644, &err),
			     &err);
	}
}

/* Returns the new name of the database that was there, or NULL. */
static const char *swap_database(const char *database, const char *fresh)
{
	static const char *const parts[] = { "", "-wal", "-shm" };
	char *kept =
		xasprintf("%s.replaced-%jd", database, (intmax_t)clock_now());
	bool existed = access(database, F_OK) == 0;

	for (size_t i = 0; i < LEN(parts); i++)
		if (rename(xasprintf("%s%s", database, parts[i]),
			   xasprintf("%s%s", kept, parts[i])) < 0 &&
		    errno != ENOENT)
			fatal("cannot move %s aside: %m", database);
	if (rename(fresh, database) < 0)
		fatal("cannot rename %s: %m", fresh);
	return existed ? kept : NULL;
}

int restore_main(char **args)
{
	struct options o = { 0 };
	const char *path = read_operand(&o, args),
		   *home = home_find(o.dir, true), *kept;
	const char *state = path_in(home, HOME_STATE),
		   *database = path_in(state, HOME_DATABASE),
		   *fresh = xasprintf("%s.restored", database);
	struct vec files = { 0 };
	bool live, caught_up;
	struct err err;

	if (!is_database(path))
		fatal("%s %s", path,
		      access(path, R_OK) < 0
			      ? "cannot be read"
			      : "was not made by `sluice backup`");
	must(make_dirs(home, 0755, &err), &err);
	must(make_dirs(state, 0700, &err), &err);
	lock_home(home);
	refuse_with_journal(home, "restore a backup");
	must(backup_unpack(path, fresh, &files, &err), &err);
	live = home_daemon(home, NULL);
	if (live)
		stop_daemons(home, true, &(struct strs){ 0 }, false);
	caught_up = is_database(database) &&
		    backup_catch_up(fresh, database, &err) == 0;
	kept = swap_database(database, fresh);
	put_missing_files(home, &files);
	if (live)
		start_controller(home);
	printf("Restored %s into %s%s.\n", path, home,
	       live ? "" : "; `sluice up` starts it");
	if (kept)
		printf("The database that it replaced is %s.\n", kept);
	if (!caught_up)
		puts("Jobs that had not ended at the time of the backup will run, even if they have run since,\nand hosts that have been removed since are members again.");
	return 0;
}

/* 90days, 12months, 2years, or a date. */
static int64_t parse_age(const char *text)
{
	static const struct {
		const char *name;
		int hours;
	} units[] = { { "days", 24 },
		      { "hours", 1 },
		      { "weeks", 7 * 24 },
		      { "months", 31 * 24 },
		      { "years", 366 * 24 } };
	const char *unit = text;
	struct err err;
	int64_t when;
	uint64_t n;

	if (scan_number(&unit, UINT32_MAX, &n) && *unit)
		for (size_t i = 0; i < LEN(units); i++)
			if (strncasecmp(unit, units[i].name, strlen(unit)) == 0)
				return clock_now() -
				       (int64_t)n * units[i].hours * 3600;
	if (*unit != '-' ||
	    parse_date(text, clock_now(), DATE_PAST, &when, &err) < 0)
		fatal("\"%s\" is neither an age such as 90days, 18months or 2years, nor a date such as 2024-01-31",
		      text);
	return when;
}

int purge_main(char **args)
{
	static const struct opt options[] = {
		{ "older-than", 0, &type_text, AT(age), "AGE",
		  "jobs that ended this long ago (90days, 18months, 2years) or before this date" },
		{ "archive", 0, &type_text, AT(archive), "FILE",
		  "move them to this file, from which `sluice import` brings them back" },
		{ "dry-run", 'n', &type_flag, AT(dry_run), NULL,
		  "only count them" },
		{ "dir", 0, &type_text, AT(dir), "DIR",
		  "the cluster's folder" },
		{ 0 },
	};
	struct options o = { 0 };
	struct purge purge;
	const char *home, *database;
	struct err err;

	command_parse_options(options, &o, args,
			      "--older-than AGE [OPTION...]");
	if (!o.age)
		fatal("say which jobs, as in --older-than 2years");
	home = existing_home(o.dir);
	database = database_of(home);
	if (o.archive)
		refuse_within_state(home, o.archive);
	/* A command that is still trying again must find its job. */
	purge = (struct purge){ { 0 },
				MIN(parse_age(o.age),
				    clock_now() - INT64_C(2) * RETRY_SECONDS),
				o.archive,
				cluster_mark(home),
				o.dry_run };
	if (!o.dry_run)
		purge.scribe = find_scribe(home);
	must(archive_purge(database, &purge, &err), &err);
	printf("%ju jobs %s %s%s.\n", (uintmax_t)purge.jobs,
	       o.dry_run ? "would be" : "were",
	       o.archive ? "moved to " : "deleted", o.archive ?: "");
	return 0;
}
