/* sluice install: the executable, its links, and a unit for systemd. */
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/os/file.h"
#include "core/os/process.h"
#include "exec/admin/admin.h"
#include "exec/applets.h"
#include "exec/command.h"
#include "exec/home.h"

#define UNIT_NAME "sluice.service"

enum { EXECUTABLE_MAX = 1 << 30 };

/* Stopping the unit stops only the daemons, and leaves jobs and their cgroups.
 */
static const char unit[] =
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
	bool force;
};

#define AT(member) offsetof(struct options, member)

static const struct opt options[] = {
	{ "dir", 0, &type_text, AT(dir), "DIR",
	  "the folder of the cluster that starts with the system" },
	{ "prefix", 0, &type_text, AT(prefix), "DIR",
	  "install into DIR/bin; by default /usr/local" },
	{ "root", 0, &type_text, AT(root), "DIR",
	  "write beneath this folder, and leave systemd alone" },
	{ "force", 0, &type_flag, AT(force), NULL,
	  "replace commands that are not sluice's" },
	{ 0 },
};

static bool is_foreign(const char *path)
{
	char target[sizeof "sluice"];
	ssize_t n = readlink(path, target, sizeof target);

	if (n < 0)
		return errno != ENOENT;
	return n != sizeof target - 1 || memcmp(target, "sluice", n) != 0;
}

static void install_commands(const char *bin, bool force)
{
	struct buf self = { 0 };
	struct err err;

	for (const struct applet *applet = applets; applet->name; applet++)
		if (applet->kind & LINKED && !force &&
		    is_foreign(path_in(bin, applet->name)))
			fatal("%s/%s is not sluice's; nothing was installed. Use another --prefix, or --force",
			      bin, applet->name);
	must(make_dirs(bin, 0755, &err), &err);
	must(file_read("/proc/self/exe", &self, EXECUTABLE_MAX, &err), &err);
	must(file_replace(path_in(bin, "sluice"), self.p, self.len, 0755, &err),
	     &err);
	for (const struct applet *applet = applets; applet->name; applet++)
		if (applet->kind & LINKED)
			link_to("sluice", path_in(bin, applet->name));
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

int install_main(char **args)
{
	struct options o = { 0 };
	char *home, *bin, *units, *text;
	struct err err;

	command_parse_options(options, &o, args, "[OPTION...]");
	home = home_find(o.dir, false);
	bin = path_in(o.prefix ?: "/usr/local", "bin");
	if (bin[0] != '/' || strpbrk(bin, "\"%$\\\n") ||
	    strpbrk(home, "\"%$\\\n"))
		fatal("a unit needs absolute paths without quotes, %%, $ or backslashes");
	umask(022);
	install_commands(xasprintf("%s%s", o.root ?: "", bin), o.force);
	units = xasprintf("%s/etc/systemd/system", o.root ?: "");
	text = xasprintf(unit, path_in(bin, "sluice"), home);
	must(make_dirs(units, 0755, &err), &err);
	must(file_replace(path_in(units, UNIT_NAME), text, strlen(text), 0644,
			  &err),
	     &err);
	printf("Installed the commands in %s, and " UNIT_NAME
	       " for the cluster in %s.\n",
	       bin, home);
	if (o.root || access("/run/systemd/system", F_OK) < 0)
		return 0;
	systemctl("daemon-reload", NULL);
	systemctl("enable", UNIT_NAME);
	/* Daemons that were started by hand move into the unit. */
	systemctl("start", UNIT_NAME);
	systemctl("restart", UNIT_NAME);
	puts("It is running, and starts with the system.");
	return 0;
}
