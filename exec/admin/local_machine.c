/* sluice local-machine on|off FOLDER: the power switch of a machine that the
 * provider `local` has made.
 *
 * The machine is a subreaper that runs FOLDER/boot.sh. All that the script
 * starts stays beneath it, so switching it off ends the agent and the jobs at
 * once, as the loss of a real machine does. It also goes off when nothing runs
 * on it, or its folder is deleted.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/os/file.h"
#include "core/os/process.h"
#include "exec/applets.h"
#include "exec/command.h"
#include "exec/home.h"
#include "exec/task/cgroup.h"
#include "exec/task/claim.h"
#include "exec/task/family.h"

#define PIDFILE "machine.pid"

enum { LOOK_SECONDS = 2, OFF_MS = 60000 };

static int boot(struct err *err)
{
	int console = open("console.log",
			   O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
	pid_t pid = console < 0 ? -1 : fork();

	if (pid < 0)
		return err_set(err, "cannot boot the machine: %m");
	if (pid > 0)
		return 0;
	signals_reset();
	dup2(console, STDOUT_FILENO);
	dup2(console, STDERR_FILENO);
	execl("/bin/sh", "sh", "boot.sh", NULL);
	_exit(1);
}

static void stay_on(const sigset_t *signals)
{
	while (sigtimedwait(signals, NULL,
			    &(struct timespec){ LOOK_SECONDS }) != SIGTERM &&
	       access(PIDFILE, F_OK) == 0) {
		pid_t pid;

		while ((pid = waitpid(-1, NULL, WNOHANG)) > 0)
			continue;
		if (pid < 0)
			return;
	}
}

/* Does what a reboot would: the jobs' cgroups go, and the boot gets a new name.
 */
static void forget_boot(const char *folder)
{
	struct node_context node = { .node = path_base(folder) };
	struct run_id run;
	DIR *spool;

	node.spool = path_in(home_node(folder, node.node), "spool");
	unlink(path_in(node.spool, "boot"));
	spool = opendir(node.spool);
	if (!spool)
		return;
	for (const struct dirent *entry; (entry = readdir(spool));)
		if (claim_name_parse(entry->d_name, &run))
			cgroup_purge(&node, &run);
	closedir(spool);
}

static int be_machine(const char *folder, struct err *err)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGCHLD);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	if (chdir(folder) < 0)
		return err_set(err, "cannot enter %s: %m", folder);
	if (pidfile_claim(PIDFILE, err) < 0)
		return -1;
	daemon_report(NULL);
	if (boot(err) < 0)
		return -1;
	stay_on(&signals);
	/* Stopped first, so that none reports the death of another. */
	family_signal(SIGSTOP);
	do
		family_signal(SIGKILL);
	while (wait(NULL) > 0 || errno == EINTR);
	forget_boot(folder);
	return 0;
}

int local_machine_main(char **args)
{
	struct err err;
	pid_t pid;

	if (!args[0] || !args[1] || !list_has("on,off,be", args[0]))
		fatal("usage: sluice local-machine on|off FOLDER");
	pid = pidfile_owner(path_in(args[1], PIDFILE));
	if (str_eq(args[0], "be") && be_machine(args[1], &err) < 0) {
		daemon_report(&err);
		return 1;
	}
	if (str_eq(args[0], "on") && !pid) {
		int ready = daemon_start((char *[]){ "sluice", "local-machine",
						     "be", args[1], NULL },
					 &err);

		must(ready < 0 ? -1 : daemon_await(ready, &err), &err);
	}
	if (str_eq(args[0], "off") && pid && kill(pid, SIGTERM) == 0 &&
	    !process_await_exit(pid, OFF_MS))
		fatal("process %d has not stopped", pid);
	return 0;
}
