#include "exec/task/hierarchy.h"

#include <errno.h>
#include <fcntl.h>
#include <mntent.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/wire.h"
#include "core/os/file.h"
#include "core/os/log.h"
#include "core/os/process.h"

#define OWN_CGROUPS "/proc/self/cgroup"
#define NOTE "cgroups" /* in the spool: a copy of the spawner's OWN_CGROUPS */
/* In version 2 a cgroup that limits its children cannot hold processes. */
#define LEAF "sluice-host"

enum { TEXT_MAX = 16 << 20, EVICTIONS = 10, SYSTEMD_SECONDS = 90 };

static const char *const controller_names[NCONTROLLERS] = { "memory", "cpuset",
							    "devices" };

int cgroup_put(const char *dir, const char *file, const char *format, ...)
{
	char *path = path_in(dir, file);
	struct buf text = { 0 };
	int fd, rc, failure;
	va_list args;

	va_start(args, format);
	buf_vprintf(&text, format, args);
	va_end(args);
	fd = open(path, O_WRONLY | O_CLOEXEC);
	rc = fd < 0 ? -1 : write_all(fd, text.p, text.len);
	failure = errno;
	if (fd >= 0)
		close(fd);
	buf_free(&text);
	free(path);
	errno = failure;
	return rc;
}

char *cgroup_get(const char *dir, const char *file)
{
	char *path = path_in(dir, file);
	struct buf text = { 0 };
	struct err err;

	file_read(path, &text, TEXT_MAX, &err);
	free(path);
	return buf_take(&text);
}

void cgroup_members(const char *dir, struct u32s *pids)
{
	char *text = cgroup_get(dir, "cgroup.procs");

	/* A process of another namespace is listed as zero. */
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
		if (*line && *line != '0')
			u32s_add(pids, strtoul(line, NULL, 10));
	free(text);
}

/* In a container a mount may show only the part of a hierarchy below `root`. */
static char *folder_in_mount(char *mount, const char *controller,
			     const char *path)
{
	enum { ROOT = 3, POINT = 4 };
	struct strs fields = { 0 };
	const char *below = NULL;
	char *folder = NULL;
	bool right = strstr(mount, *controller ? " - cgroup " : " - cgroup2 ");

	strs_split(&fields, mount, " ");
	if (right && fields.n > POINT &&
	    (!*controller || list_has(fields.v[fields.n - 1], controller)))
		below = str_eq(fields.v[ROOT], "/")
				? path
				: str_after(path, fields.v[ROOT]);
	if (below)
		folder = xasprintf("%s%s", fields.v[POINT],
				   str_eq(below, "/") ? "" : below);
	strs_free(&fields);
	return folder;
}

/* The folder for a line of OWN_CGROUPS, "ID:CONTROLLERS:PATH", if it has that
 * controller. "" stands for version 2, and NULL for any. */
static char *folder_of_line(const char *line, const char *wanted)
{
	const char *list = strchr(line, ':'),
		   *path = list ? strchr(list + 1, ':') : NULL;
	char *names, *mounts, *folder = NULL;

	if (!path)
		return NULL;
	names = xstrndup(list + 1, path - list - 1);
	if (!wanted || str_eq(names, wanted) ||
	    (*wanted && list_has(names, wanted))) {
		names[strcspn(names, ",")] = '\0';
		mounts = cgroup_get("/proc/self", "mountinfo");
		for (char *rest = mounts, *mount;
		     !folder && (mount = strsep(&rest, "\n"));)
			folder = folder_in_mount(mount, names, path + 1);
		free(mounts);
	}
	free(names);
	return folder;
}

static char *writable_folder(const struct strs *lines, const char *controller)
{
	char *folder = NULL;

	EACH (const char, line, lines)
		folder = folder ?: folder_of_line(line, controller);
	if (folder && str_eq(path_base(folder), LEAF))
		*strrchr(folder, '/') = '\0';
	if (folder && access(folder, W_OK) < 0)
		str_set(&folder, NULL);
	return folder;
}

static void find_unified(struct hierarchy *h, const struct strs *lines)
{
	char *folder = writable_folder(lines, ""), *offered;

	if (!folder)
		return;
	offered = cgroup_get(folder, "cgroup.controllers");
	h->version = 2;
	for (int i = 0; i < NCONTROLLERS; i++)
		if (i == CG_DEVICES
			    ? geteuid() == 0
			    : strstr(offered, controller_names[i]) != NULL)
			h->base[i] = xstrdup(folder);
	free(offered);
	free(folder);
}

void hierarchy_find(struct hierarchy *h, const char *spool)
{
	char *text =
		spool ? cgroup_get(spool, NOTE) : cgroup_get("/", OWN_CGROUPS);
	struct strs lines = { 0 };

	*h = (struct hierarchy){ 0 };
	strs_split(&lines, text, "\n");
	/* On a hybrid, a controller that version 1 has is lost to version 2. */
	for (int i = 0; i < NCONTROLLERS; i++)
		if ((h->base[i] = writable_folder(&lines, controller_names[i])))
			h->version = 1;
	if (!h->version)
		find_unified(h, &lines);
	strs_free(&lines);
	free(text);
}

static int enter(const char *folder, bool unified, uint32_t pid)
{
	char *leaf;
	int rc = cgroup_put(folder, "cgroup.procs", "%u", pid);

	if (rc == 0 || !unified || errno != EBUSY)
		return rc;
	leaf = path_in(folder, LEAF);
	rc = cgroup_put(leaf, "cgroup.procs", "%u", pid);
	free(leaf);
	return rc;
}

/* Moves the cgroup's processes one level down, where its limits still hold. */
static void evict(const char *folder)
{
	char *leaf = path_in(folder, LEAF);
	struct u32s pids = { 0 };

	mkdir(leaf, 0755);
	cgroup_members(folder, &pids);
	for (uint32_t i = 0; i < pids.n; i++)
		enter(leaf, false, pids.v[i]);
	u32s_free(&pids);
	free(leaf);
}

static int enable(const char *folder, const char *controller)
{
	for (int tries = EVICTIONS; cgroup_put(folder, "cgroup.subtree_control",
					       "+%s", controller) < 0;) {
		if (errno != EBUSY || !tries--)
			return -1;
		evict(folder);
	}
	return 0;
}

void hierarchy_enable(struct hierarchy *h)
{
	for (int i = 0; h->version == 2 && i < CG_DEVICES; i++) {
		if (h->base[i] && enable(h->base[i], controller_names[i]) < 0) {
			log_warning("cannot use the %s controller in %s: %m",
				    controller_names[i], h->base[i]);
			str_set(&h->base[i], NULL);
		}
	}
}

void hierarchy_free(struct hierarchy *h)
{
	for (int i = 0; i < NCONTROLLERS; i++)
		free(h->base[i]);
	*h = (struct hierarchy){ 0 };
}

char *hierarchy_label(const char *spool, const char *node)
{
	struct stat st = { 0 };
	struct hash hash;

	/* Not by its path, which containers that share a cgroup may all have.
	 */
	stat(spool, &st);
	hash = hash_bytes((uint64_t[]){ st.st_dev, st.st_ino },
			  2 * sizeof(uint64_t));

	return xasprintf("sluice-%s-%02x%02x%02x%02x", node, hash.b[0],
			 hash.b[1], hash.b[2], hash.b[3]);
}

/* Joins the cgroups that a text like OWN_CGROUPS names; false if any is gone.
 */
static bool join(const char *text)
{
	char *own = cgroup_get("/", OWN_CGROUPS);
	struct strs lines = { 0 }, now = { 0 };
	bool all = *text;

	strs_split(&lines, text, "\n");
	strs_split(&now, own, "\n");
	EACH (const char, line, &lines) {
		char *folder = strs_has(&now, line)
				       ? NULL
				       : folder_of_line(line, NULL);

		if (folder && enter(folder, str_after(line, "0::"), 0) < 0)
			all = false;
		free(folder);
	}
	strs_free(&lines);
	strs_free(&now);
	free(own);
	return all;
}

/* A scope needs a first process. This one says where it is, and then waits on
 * its socket until we have joined it. */
static bool join_new_scope(const char *label)
{
	char *command = xasprintf(
		"exec systemd-run %s --quiet --scope --collect --unit \"$0\" --property Delegate=yes "
		"sh -c 'cat " OWN_CGROUPS "; echo; read -r line' <&3 >&3",
		geteuid() ? "--user" : "");
	struct timeval patience = { .tv_sec = SYSTEMD_SECONDS };
	struct buf said = { 0 };
	struct err err;
	bool joined;
	int ends[2];
	ssize_t n = 1;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0) {
		free(command);
		return false;
	}
	process_spawn("/bin/sh",
		      (char *[]){ "sh", "-c", command, (char *)label, NULL },
		      environ, ends[1], &err);
	close(ends[1]);
	setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &patience,
		   sizeof patience);
	while (n > 0 && !strstr(buf_str(&said), "\n\n")) {
		n = read(ends[0], buf_room(&said, BUFSIZ), BUFSIZ);
		buf_grew(&said, MAX(n, 0));
	}
	joined = n > 0 && join(buf_str(&said));
	close(ends[0]);
	buf_free(&said);
	free(command);
	return joined;
}

void hierarchy_settle(const char *spool, const char *node)
{
	char *before = cgroup_get(spool, NOTE),
	     *label = hierarchy_label(spool, node),
	     *path = path_in(spool, NOTE), *now;
	bool systemd = access("/run/systemd/system", F_OK) == 0;
	bool back = (!systemd || strstr(before, label)) && join(before);
	struct err err;

	if (systemd && !back && !join_new_scope(label))
		log_warning(
			"systemd gave no scope for jobs, so they end if the unit that this agent is in stops");
	now = cgroup_get("/", OWN_CGROUPS);
	if (!str_eq(now, before) &&
	    file_replace(path, now, strlen(now), 0644, &err) < 0)
		log_warning("%s", err.msg);
	free(before);
	free(label);
	free(path);
	free(now);
}

void hierarchy_describe(struct buf *out, const struct hierarchy *h,
			const struct confinement *conf)
{
	const char *cgroup = h->version == 2 ? "enforced by cgroup v2"
					     : "enforced by cgroup v1";
	const char *off =
		"not enforced: TaskPlugin or cgroup.conf turns it off";
	bool on = confinement_uses_cgroups(conf);
	bool fenced = confinement_fences_cores(conf);

	buf_printf(out, "cores: %s\n",
		   on && fenced && h->base[CG_CPUSET] ? cgroup
		   : fenced || confinement_binds_tasks(conf)
			   ? "bound by affinity, which a program can undo"
			   : off);
	buf_printf(
		out, "memory: %s\n",
		on && conf->memory && h->base[CG_MEMORY] ? cgroup
		: confinement_limits_memory(conf)
			? "checked each second, and a step over its limit is killed"
			: off);
	buf_printf(
		out, "devices: %s\n",
		!on || !conf->devices ? off
		: h->base[CG_DEVICES]
			? cgroup
			: "not enforced: that needs root and writable cgroups");
	buf_adds(out, "stray processes: killed when their step ends\n");
}
