#include "exec/home.h"

#include <dirent.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/os/file.h"
#include "core/os/log.h"
#include "core/os/process.h"
#include "core/text/hostlist.h"

static char *absolute(const char *path)
{
	char *cwd, *whole;

	if (path[0] == '/')
		return xstrdup(path);
	cwd = getcwd(NULL, 0);
	whole = realpath(path, NULL) ?: path_in(cwd ?: ".", path);
	free(cwd);
	return whole;
}

static char *run_from(void)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	const char *self = (const char *)getauxval(AT_EXECFN);
	char *bin = path_dir(self ?: "");
	char *mark = xasprintf("%s/../" HOME_ADDRESS, bin),
	     *up = xasprintf("%s/..", bin);
	char *home = access(mark, F_OK) == 0 ? realpath(up, NULL) : NULL;

	free(bin);
	free(mark);
	free(up);
	return home;
}

static char *users_default(void)
{
	const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME");

	if (state && *state)
		return xasprintf("%s/sluice", state);
	return home && *home ? xasprintf("%s/.local/state/sluice", home) : NULL;
}

char *home_find(const char *given, bool creating)
{
	const char *named = given ?: getenv("SLUICE_DIR");
	char *home = named && *named ? absolute(named) : run_from();

	if (home)
		return home;
	home = users_default();
	if (home && (access(home, F_OK) == 0 || (creating && geteuid() != 0)))
		return home;
	free(home);
	return xasprintf(SYSTEM_HOME);
}

char *home_node(const char *home, const char *node)
{
	return xasprintf("%s/" HOME_NODES "/%s", home, node);
}

char *home_read_line(const char *home, const char *name)
{
	char *path = path_in(home, name), *line = file_read_line(path);

	free(path);
	return line;
}

int home_write_line(const char *home, const char *name, const char *line,
		    struct err *err)
{
	char *path = path_in(home, name), *text = xasprintf("%s\n", line);
	int rc = file_replace(path, text, strlen(text), 0644, err);

	free(path);
	free(text);
	return rc;
}

char *home_conf(const char *home, struct err *err)
{
	char *link = path_in(home, HOME_CONF), *path = realpath(link, NULL);

	if (!path)
		err_set(err, "cannot find %s: %m", link);
	free(link);
	return path;
}

char *home_beside_conf(const char *home, const char *name, struct err *err)
{
	char *conf = home_conf(home, err);
	char *path = conf ? xasprintf("%.*s%s", (int)(path_base(conf) - conf),
				      conf, name)
			  : NULL;

	free(conf);
	return path;
}

struct site *home_read_site(const char *home, struct err *err)
{
	char *path = home_conf(home, err);
	struct site *site = path ? site_read(path, file_read, err) : NULL;

	free(path);
	return site;
}

void home_list_nodes(const char *home, struct strs *names)
{
	char *path = path_in(home, HOME_NODES);
	DIR *dir = opendir(path);

	free(path);
	if (!dir)
		return;
	for (const struct dirent *entry; (entry = readdir(dir));)
		if (entry->d_name[0] != '.')
			strs_add(names, entry->d_name);
	closedir(dir);
	hostlist_sort(names);
}

static char *pidfile_of(const char *home, const char *node)
{
	return node ? xasprintf("%s/" HOME_NODES "/%s/" NODE_PIDFILE, home,
				node)
		    : path_in(home, HOME_PIDFILE);
}

pid_t home_daemon(const char *home, const char *node)
{
	char *path = pidfile_of(home, node);
	pid_t pid = pidfile_owner(path);

	free(path);
	return pid;
}

int home_start_daemon(const char *home, const char *node, struct err *err)
{
	const char *argv[] = { node ? "slurmd" : "slurmctld",
			       "-D",
			       "--dir",
			       home,
			       node ? "-N" : NULL,
			       node,
			       NULL };

	return daemon_start((char *const *)argv, err);
}

int home_settle_daemon(const char *home, const char *node, struct err *err)
{
	char *pidfile = pidfile_of(home, node), *folder = path_dir(pidfile),
	     *logs = path_in(home, HOME_LOGS);
	char *log = node ? xasprintf("%s/node-%s.log", logs, node)
			 : path_in(logs, "controller.log");
	int rc = 0;

	umask(022);
	signal(SIGPIPE, SIG_IGN);
	if (make_dirs(folder, 0755, err) < 0 ||
	    make_dirs(logs, 0755, err) < 0 || pidfile_claim(pidfile, err) < 0 ||
	    log_open(log, LOG_MAX_BYTES, err) < 0)
		rc = -1;
	else if (chdir("/") < 0)
		rc = err_set(err, "cannot change to /: %m");
	free(pidfile);
	free(folder);
	free(logs);
	free(log);
	return rc;
}
