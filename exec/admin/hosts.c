/* sluice up --hosts: carrying this executable to other hosts over ssh, and
 * joining each with a token of its own.
 */
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/os/file.h"
#include "core/os/process.h"
#include "core/text/hostlist.h"
#include "core/text/words.h"
#include "exec/admin/admin.h"
#include "exec/command.h"

enum { AT_ONCE = 16, ONE_HOST_MINUTES = 10 };

/* These run in the remote user's shell, after a line that sets $dir. The copy
 * replaces an installed one only once it has been seen to run there. */
static const char default_dir[] =
	"if [ \"$(id -u)\" = 0 ]; then dir=/var/lib/sluice; "
	"else dir=${XDG_STATE_HOME:-$HOME/.local/state}/sluice-$(uname -n); fi";
static const char carry[] =
	"umask 022 && mkdir -p \"$dir\" && cat >\"$dir/sluice.new\" && chmod 755 \"$dir/sluice.new\" || exit; "
	"\"$dir/sluice.new\" --version >/dev/null || "
	"{ rm \"$dir/sluice.new\"; echo \"this sluice does not run on $(uname -mn); install one built there\" >&2; exit 1; }; "
	"mv \"$dir/sluice.new\" \"$dir/sluice\"";

static void set_dir(struct buf *script, const char *pattern, const char *host)
{
	struct buf dir = { 0 };

	if (!pattern) {
		buf_adds(script, default_dir);
		return;
	}
	for (const char *p = pattern; *p; p++) {
		if (str_after(p, "%h") && p++)
			buf_adds(&dir, host);
		else
			buf_addc(&dir, *p);
	}
	buf_adds(script, "dir=");
	print_quoted(script, dir.p);
}

/* SLUICE_SSH may name another program, with options. */
static bool over_ssh(const char *host, const char *remote_dir,
		     const char *commands, int input)
{
	struct buf script = { 0 }, line = { 0 };
	struct strs argv = { 0 };
	struct err err;
	int status;
	pid_t pid;

	set_dir(&script, remote_dir, host);
	buf_printf(&script, "; %s", commands);
	buf_adds(&line, "exec sh -c ");
	print_quoted(&line, script.p);
	must(words_split(getenv("SLUICE_SSH") ?: "ssh -o BatchMode=yes", &argv,
			 &err),
	     &err);
	strs_extend(&argv, (char *[]){ "--", (char *)host, line.p, NULL });
	pid = fork();
	if (pid == 0) {
		dup2(input, STDIN_FILENO);
		dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
		execvp(argv.v[0], argv.v);
		fatal("cannot run %s: %m", argv.v[0]);
	}
	return pid > 0 && waitpid(pid, &status, 0) == pid && status == 0;
}

static _Noreturn void enlist(const char *home, const char *host,
			     const char *remote_dir)
{
	const char *token = issue_token(
		home,
		(struct token){ .expires = clock_now() + ONE_HOST_MINUTES * 60,
				.once = true });
	char *join = xasprintf("\"$dir/sluice\" join --dir \"$dir\" %s -",
			       public_address(home));
	int self = open("/proc/self/exe", O_RDONLY | O_CLOEXEC),
	    secret = memfd_create("token", MFD_CLOEXEC);

	if (self < 0 || secret < 0 ||
	    write_all(secret, token, strlen(token)) < 0 ||
	    lseek(secret, 0, SEEK_SET) < 0)
		fatal("%s: %m", host);
	if (!over_ssh(host, remote_dir, carry, self))
		fatal("%s: could not carry sluice there over ssh", host);
	if (!over_ssh(host, remote_dir, join, secret))
		fatal("%s did not join", host);
	printf("%s has joined.\n", host);
	command_exit(0);
}

int enlist_hosts(const char *home, const char *hostlist, const char *remote_dir)
{
	struct strs hosts = { 0 };
	uint32_t next = 0, running = 0, failed = 0;
	struct err err;
	int status;

	must(hostlist_expand(hostlist, &hosts, &err), &err);
	fflush(stdout);
	while (next < hosts.n || running) {
		pid_t pid;

		if (next < hosts.n && running < AT_ONCE) {
			pid = fork();
			if (pid == 0)
				enlist(home, hosts.v[next], remote_dir);
			next++;
			running += pid > 0;
			failed += pid < 0;
		} else if (waitpid(0, &status, 0) > 0) {
			/* Daemons that we started are in other groups. */
			running--;
			failed += status != 0;
		}
	}
	if (failed)
		complain(
			"%u of %u hosts did not join; the others are in service, and running this again is safe",
			failed, hosts.n);
	return failed > 0;
}
