/* A Slurm site's configuration folder, copied into the cluster's own. */
#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/os/file.h"
#include "core/text/hostlist.h"
#include "exec/admin/admin.h"
#include "exec/admin/import.h"
#include "exec/command.h"
#include "exec/home.h"

#define HOME_COPIES "etc"

enum { FILE_MOST = 64 << 20, FILES_MOST = 10000, DEPTH_MOST = 8 };

/* Any other file is copied, as a script or an Include may need it. */
static const struct {
	const char *pattern, *why; /* NULL: nothing is lost with it */
} left_out[] = {
	{ "slurmdbd.conf*" },
	{ "*.key" },
	{ "*.jwks" },
	{ ".git" },
	{ "acct_gather.conf", "energy and network use are not measured" },
	{ "burst_buffer.*", "there are no burst buffers" },
	{ "cli_filter.lua", "move its rules to job_submit.lua" },
	{ "helpers.conf", "nodes are not rebooted for features" },
	{ "job_container.conf", "jobs get no private /tmp; use a Prolog" },
	{ "namespace.yaml", "jobs get no private /tmp; use a Prolog" },
	{ "mpi.conf", "PMIx has no settings here" },
	{ "oci.conf", "start containers in the job's script" },
	{ "plugstack.conf", "SPANK plugins are not run" },
	{ "plugstack.conf.d" },
	{ "topology.yaml", "write the tree as a topology.conf" },
};

static bool is_left_out(struct site_files *f, const char *name,
			const char *path)
{
	for (size_t i = 0; i < LEN(left_out); i++) {
		if (fnmatch(left_out[i].pattern, name, 0) != 0)
			continue;
		if (left_out[i].why)
			strs_give(&f->remarks,
				  xasprintf("%s: %s", path, left_out[i].why));
		return true;
	}
	return false;
}

/* `prefix` is empty, or a folder within the site's and a slash. */
static void list_files(struct site_files *f, const char *prefix, int depth)
{
	const char *folder = xasprintf("%s/%s", f->folder, prefix);
	DIR *dir = opendir(folder);

	if (!dir)
		fatal("cannot read %s: %m", folder);
	if (depth > DEPTH_MOST || f->copied.n > FILES_MOST)
		fatal("%s has more than %d files or %d levels; give a folder with just Slurm's configuration",
		      f->folder, FILES_MOST, DEPTH_MOST);
	for (const struct dirent *entry; (entry = readdir(dir));) {
		char *name = xasprintf("%s%s", prefix, entry->d_name),
		     *path = path_in(f->folder, name);
		struct stat st;

		if (list_has(".,..", entry->d_name) ||
		    is_left_out(f, entry->d_name, path) || stat(path, &st) < 0)
			continue;
		/* A cluster's own folder may lie within. */
		if (S_ISDIR(st.st_mode) &&
		    access(path_in(path, HOME_STATE), F_OK) < 0)
			list_files(f, xasprintf("%s/", name), depth + 1);
		else if (S_ISREG(st.st_mode) &&
			 (st.st_size > FILE_MOST || access(path, R_OK) < 0))
			strs_give(
				&f->remarks,
				xasprintf(
					"%s: it is unreadable, or larger than %d MiB",
					path, FILE_MOST >> 20));
		else if (S_ISREG(st.st_mode))
			strs_add(&f->copied, name);
	}
	closedir(dir);
}

void site_files_read(struct site_files *f, const char *folder)
{
	struct err err;

	f->folder = realpath(folder, NULL)
			    ?: (fatal("cannot find %s: %m", folder), NULL);
	f->site = site_read(path_in(f->folder, HOME_CONF), file_read, &err);
	if (!f->site)
		fatal("%s; nothing was imported", err.msg);
	strs_extend(&f->remarks, f->site->warnings.v);
	list_files(f, "", 0);
	hostlist_sort(&f->copied);
}

/* A file's secrets may be kept by the folder that it is in. */
static void copy_folders(const char *from, const char *to, const char *name)
{
	struct err err;

	must(make_dirs(to, 0755, &err), &err);
	for (const char *end = name; (end = strchr(end, '/')); end++) {
		char *part = xstrndup(name, end - name),
		     *copy = path_in(to, part);
		struct stat st;

		if (stat(path_in(from, part), &st) < 0 ||
		    (mkdir(copy, 0700) < 0 && errno != EEXIST) ||
		    (geteuid() == 0 && chown(copy, st.st_uid, st.st_gid) < 0) ||
		    chmod(copy, (st.st_mode & 0755) | S_IRWXU) < 0)
			fatal("cannot make %s like its original: %m", copy);
	}
}

/* A copy that differs may have been edited since, so it is set aside. */
static bool copy_file(const char *from, const char *to)
{
	struct buf text = { 0 }, old = { 0 };
	struct stat st;
	struct err err;
	bool existed = file_read(to, &old, FILE_MOST, &err) == 0, same;

	must(file_read(from, &text, FILE_MOST, &err), &err);
	same = existed && old.len == text.len &&
	       memcmp(buf_str(&old), buf_str(&text), old.len) == 0;
	if (existed && !same) {
		char *aside = xasprintf("%s.old", to);

		for (unsigned n = 2; access(aside, F_OK) == 0; n++)
			aside = xasprintf("%s.old%u", to, n);
		must(file_replace(aside, buf_str(&old), old.len, 0600, &err),
		     &err);
		say("%s differed, and is now %s", to, aside);
	}
	if (!same && stat(from, &st) == 0) {
		must(file_replace(to, buf_str(&text), text.len,
				  st.st_mode & 0777, &err),
		     &err);
		if (geteuid() == 0 && chown(to, st.st_uid, st.st_gid) < 0)
			fatal("cannot give %s its owner: %m", to);
	}
	buf_free(&text);
	buf_free(&old);
	return !same;
}

static void put_in_force(const char *home, const char *conf)
{
	char *link = path_in(home, HOME_CONF);
	struct stat st;

	if (lstat(link, &st) == 0 && S_ISREG(st.st_mode) &&
	    rename(link, xasprintf("%s.old", link)) < 0)
		fatal("cannot set %s aside: %m", link);
	link_to(conf, link);
}

void site_files_install(const struct site_files *f, const char *home)
{
	char *copies = path_in(home, HOME_COPIES),
	     *conf = path_in(copies, HOME_CONF);
	char *current = realpath(path_in(home, HOME_CONF), NULL);
	bool running = home_daemon(home, NULL), changed = false;
	struct err err;

	if (!current ||
	    !str_eq(current, realpath(path_in(f->folder, HOME_CONF), NULL))) {
		if (running && !str_eq(current, realpath(conf, NULL)))
			fatal("the cluster is running with %s; run `sluice down` first, or leave the folder out",
			      current ?: "another file");
		EACH (const char, name, &f->copied) {
			copy_folders(f->folder, copies, name);
			changed |= copy_file(path_in(f->folder, name),
					     path_in(copies, name));
		}
		if (!site_read(conf, file_read, &err))
			fatal("the copy cannot stand by itself: %s", err.msg);
		put_in_force(home, conf);
	}
	if (running && changed &&
	    !rpc_call(&(struct rpc){ home }, MSG_RECONFIGURE, NULL, &err))
		fatal("%s", err.msg);
	link_commands(home);
	start_controller(home);
}
