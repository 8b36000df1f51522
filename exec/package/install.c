/* sluice install and uninstall: the executable, its links, manual pages,
 * completion, and a unit for systemd.
 */
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/os/file.h"
#include "core/os/process.h"
#include "exec/admin/admin.h"
#include "exec/home.h"
#include "exec/package/package.h"

#define UNIT_NAME "sluice.service"
#define ENABLED_UNIT "/etc/systemd/system/" UNIT_NAME
#define OFFERED_UNIT "lib/systemd/system/" UNIT_NAME
#define BASH_FOLDER "share/bash-completion/completions"

enum { FILE_MAX = 1 << 30 };

/* Stopping the unit stops only the daemons, and leaves jobs and their cgroups.
 */
static const char unit[] =
	"# Made by sluice. " PACKAGE_MARK ".\n"
	"[Unit]\n"
	"Description=sluice, the cluster's daemons on this host\n"
	"Wants=network-online.target\n"
	"After=network-online.target remote-fs.target nss-user-lookup.target\n"
	"\n"
	"[Service]\n"
	"Type=oneshot\n"
	"RemainAfterExit=yes\n"
	"ExecStart=\"%1$s\" up --dir \"%2$s\"\n"
	"ExecStop=\"%1$s\" down --brief --dir \"%2$s\"\n"
	"Restart=on-failure\n"
	"RestartSec=10\n"
	"KillMode=process\n"
	"Delegate=yes\n"
	"TasksMax=infinity\n"
	"LimitMEMLOCK=infinity\n"
	"\n"
	"[Install]\n"
	"WantedBy=multi-user.target\n";

struct options {
	char *dir, *prefix, *root;
	bool force, no_links, no_service;
};

enum { INSTALL = 1, UNINSTALL = 2 };

#define AT(member) offsetof(struct options, member)

static const struct opt options[] = {
	{ "dir", 0, &type_text, AT(dir), "DIR",
	  "the folder of the cluster that starts with the system",
	  .cmds = INSTALL },
	{ "prefix", 0, &type_text, AT(prefix), "DIR",
	  "use DIR/bin and DIR/share; by default /usr/local" },
	{ "root", 0, &type_text, AT(root), "DIR",
	  "work beneath this folder, and leave systemd alone" },
	{ "no-service", 0, &type_flag, AT(no_service), NULL,
	  "put the unit beneath the prefix, and do not start it",
	  .cmds = INSTALL },
	{ "no-links", 0, &type_flag, AT(no_links), NULL,
	  "leave the names sbatch, srun and so on to another Slurm",
	  .cmds = INSTALL },
	{ "force", 0, &type_flag, AT(force), NULL,
	  "replace commands that are not sluice's", .cmds = INSTALL },
	{ 0 },
};

/* One thing to install. Without content, it is a link to "sluice" beside it. */
struct item {
	char *path;
	struct buf content;
	mode_t mode;
};

struct plan {
	char *top; /* the prefix, beneath the root */
	struct vec items;
};

static struct item *plan_add(struct plan *plan, const char *path,
			     const char *text)
{
	struct item *item = NEW(struct item);

	item->path = path_in(plan->top, path);
	item->mode = 0644;
	if (text)
		buf_adds(&item->content, text);
	vec_add(&plan->items, item);
	return item;
}

static void plan_applet(struct plan *plan, const struct applet *applet)
{
	if (applet->summary)
		plan_add(plan,
			 xasprintf("share/man/man1/%s.1", manual_name(applet)),
			 manual_page(applet));
	if (applet->kind & LINKED) {
		plan_add(plan, path_in("bin", applet->name), NULL);
		plan_add(plan, path_in(BASH_FOLDER, applet->name), NULL);
	}
}

static struct plan plan_files(const struct options *o)
{
	struct plan plan = { xasprintf("%s%s", o->root ?: "", o->prefix) };
	struct item *self = plan_add(&plan, "bin/sluice", NULL);
	struct err err;

	self->mode = 0755;
	must(file_read("/proc/self/exe", &self->content, FILE_MAX, &err), &err);
	plan_add(&plan, "share/man/man1/sluice.1", manual_overview());
	plan_add(&plan, BASH_FOLDER "/sluice", completion_bash());
	plan_add(&plan, "share/zsh/site-functions/_sluice", completion_zsh());
	for (const struct applet *applet = applets; applet->name; applet++)
		if (!(o->no_links && applet->kind & LINKED))
			plan_applet(&plan, applet);
	return plan;
}

static bool file_has(const char *path, const char *text)
{
	struct buf content = { 0 };
	struct err err;
	bool found = file_read(path, &content, FILE_MAX, &err) == 0 &&
		     content.len &&
		     memmem(content.p, content.len, text, strlen(text));

	buf_free(&content);
	return found;
}

static bool is_ours(const struct item *item)
{
	char target[sizeof "sluice" + 1] = "";

	if (item->content.len)
		return file_has(item->path, PACKAGE_MARK);
	return readlink(item->path, target, sizeof target - 1) > 0 &&
	       str_eq(target, "sluice");
}

static void refuse_to_overwrite(const struct plan *plan)
{
	struct stat st;

	EACH (const struct item, item, &plan->items)
		if (lstat(item->path, &st) == 0 && !is_ours(item))
			fatal("%s is not sluice's; nothing was installed. Use another prefix, --no-links or --force",
			      item->path);
}

static void make_folder_of(const char *path)
{
	struct err err;

	if (make_dirs(path_dir(path), 0755, &err) < 0 ||
	    access(path_dir(path), W_OK) < 0)
		fatal("cannot write in %s: %m%s", path_dir(path),
		      errno == EACCES
			      ? ". Run this as root, or use a prefix of your own, such as ~/.local, and no service"
			      : "");
}

static void write_items(const struct plan *plan)
{
	struct err err;

	EACH (const struct item, item, &plan->items)
		make_folder_of(item->path);
	EACH (const struct item, item, &plan->items)
		if (item->content.len)
			must(file_replace(item->path, item->content.p,
					  item->content.len, item->mode, &err),
			     &err);
		else
			link_to("sluice", item->path);
}

static void warn_of_other_slurm(const char *bin)
{
	struct strs folders = { 0 };

	strs_split(&folders, getenv("PATH"), ":");
	EACH (const char, folder, &folders) {
		char *other = realpath(path_in(folder, "sbatch"), NULL);

		if (other && !str_eq(path_base(other), "sluice")) {
			say("warning: another Slurm's commands are in %s; whichever of that and %s is first on a user's PATH wins",
			    folder, bin);
			return;
		}
	}
}

/* The path itself, or the folder on the way to it, that others may not pass. */
static char *closed_to_others(const char *path)
{
	struct stat st;

	for (char *p = xstrdup(path); p[0] == '/' && p[1]; p = path_dir(p))
		if (stat(p, &st) == 0 && !(st.st_mode & S_IXOTH))
			return p;
	return NULL;
}

void suggest_installing(const char *home)
{
	char *self = process_self(), *closed = closed_to_others(self);

	if (geteuid() == 0 && closed && !closed_to_others(home))
		hint("other users cannot run the commands, since %s is closed to them; `sluice install` puts them in /usr/local/bin",
		     closed);
}

static void systemctl(char *verb, char *operand)
{
	struct err err;
	pid_t pid =
		process_spawn("/bin/systemctl",
			      (char *[]){ "systemctl", verb, operand, NULL },
			      environ, -1, &err);
	int status;

	if (pid < 0 || waitpid(pid, &status, 0) < 0 || status != 0)
		fatal("systemctl %s failed; see `systemctl status " UNIT_NAME
		      "`",
		      verb);
}

static bool has_systemd(const struct options *o)
{
	return !o->root && access("/run/systemd/system", F_OK) == 0;
}

static void start_service(void)
{
	systemctl("daemon-reload", NULL);
	systemctl("enable", UNIT_NAME);
	/* Daemons that were started by hand move into the unit. */
	systemctl("start", UNIT_NAME);
	systemctl("restart", UNIT_NAME);
	puts("It is running, and starts with the system.");
}

static struct options read_options(char **args, uint32_t cmd)
{
	struct options o = { 0 };
	struct opts opts = { options, &o, cmd };

	command_parse(&opts, args, "[OPTION...]");
	if (opts.operands.n)
		fatal("unexpected argument \"%s\"; see --help",
		      opts.operands.v[0]);
	o.prefix = o.prefix ?: "/usr/local";
	if (o.prefix[0] != '/')
		fatal("the prefix must be an absolute path, not %s", o.prefix);
	return o;
}

static char *enabled_unit(const struct options *o)
{
	return xasprintf("%s" ENABLED_UNIT, o->root ?: "");
}

int install_main(char **args)
{
	struct options o = read_options(args, INSTALL);
	char *home = home_find(o.dir, false), *bin = path_in(o.prefix, "bin");
	struct plan plan = plan_files(&o);
	struct item *service;

	if (strpbrk(bin, "\"%$\\\n") || strpbrk(home, "\"%$\\\n"))
		fatal("a unit needs paths without quotes, %%, $ or backslashes");
	if (!o.force)
		refuse_to_overwrite(&plan);
	service = plan_add(&plan, OFFERED_UNIT,
			   xasprintf(unit, path_in(bin, "sluice"), home));
	if (!o.no_service)
		service->path = enabled_unit(&o);
	umask(022);
	write_items(&plan);
	if (o.no_service)
		printf("Installed the commands in %s. `sluice up` starts a cluster.\n",
		       bin);
	else
		printf("Installed the commands in %s, and " UNIT_NAME
		       " for the cluster in %s.\n",
		       bin, home);
	if (!o.root && !o.no_links)
		warn_of_other_slurm(bin);
	if (!o.no_service && has_systemd(&o))
		start_service();
	return 0;
}

static void remove_file(const char *path)
{
	if (unlink(path) < 0)
		fatal("cannot remove %s: %m", path);
}

/* A unit that runs the executable of another prefix stays. */
static void remove_service(const struct options *o, const char *path)
{
	if (!file_has(path, xasprintf("ExecStart=\"%s\"",
				      path_in(o->prefix, "bin/sluice"))))
		return;
	if (has_systemd(o) &&
	    file_has("/etc/systemd/system/multi-user.target.wants/" UNIT_NAME,
		     path_in(o->prefix, "bin/sluice"))) {
		systemctl("stop", UNIT_NAME);
		systemctl("disable", UNIT_NAME);
	}
	remove_file(path);
}

int uninstall_main(char **args)
{
	struct options o = read_options(args, UNINSTALL);
	struct plan plan = plan_files(&o);
	uint32_t removed = 0;

	remove_service(&o, enabled_unit(&o));
	remove_service(&o, path_in(plan.top, OFFERED_UNIT));
	EACH (const struct item, item, &plan.items)
		if (is_ours(item)) {
			remove_file(item->path);
			removed++;
		}
	if (removed)
		printf("Removed sluice from %s. Clusters' folders are kept.\n",
		       plan.top);
	else
		printf("sluice is not installed in %s.\n", plan.top);
	return 0;
}
