#include "core/os/program.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/os/file.h"
#include "core/os/process.h"

/* Only a program that leaves a child with its output is found out this late. */
enum { LOOK_MS = 100, CHUNK = 1 << 16 };

static _Noreturn void become(const struct program_call *p, int output)
{
	setpgid(0, 0);
	signals_reset();
	dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
	dup2(output, STDOUT_FILENO);
	if (p->take_errors)
		dup2(output, STDERR_FILENO);
	close_from(STDERR_FILENO + 1);
	execve(p->argv[0], p->argv, p->env);
	_exit(127);
}

/* False at the end of the output, or once the process has ended and none waits.
 */
static bool read_some(struct program_call *p, int fd, pid_t pid)
{
	siginfo_t info = { 0 };
	ssize_t n;

	waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT);
	if (poll(&(struct pollfd){ fd, POLLIN }, 1,
		 info.si_pid ? 0 : LOOK_MS) <= 0)
		return !info.si_pid;
	n = read(fd, buf_room(&p->output, CHUNK), CHUNK);
	buf_grew(&p->output,
		 n > 0 && p->output.len < PROGRAM_OUTPUT_MAX ? n : 0);
	return n > 0 && (!info.si_pid || p->output.len < PROGRAM_OUTPUT_MAX);
}

static bool ends_in_time(struct program_call *p, int fd, pid_t pid)
{
	int64_t deadline = clock_ms() + p->seconds * INT64_C(1000);

	while (clock_ms() < deadline && read_some(p, fd, pid))
		continue;
	do
		if (process_await_exit(
			    pid,
			    (int)MIN(MAX(deadline - clock_ms(), 0), INT_MAX)))
			return true;
	while (clock_ms() < deadline);
	return false;
}

int program_run(struct program_call *p, struct err *err)
{
	const char *path = p->argv[0];
	int ends[2], status = 0;
	bool in_time;
	pid_t pid;

	if (access(path, X_OK) < 0 || pipe2(ends, O_CLOEXEC) < 0)
		return err_set(err, "cannot run %s: %m", path);
	pid = fork();
	if (pid == 0)
		become(p, ends[1]);
	close(ends[1]);
	if (pid < 0) {
		close(ends[0]);
		return err_set(err, "cannot start %s: %m", path);
	}
	in_time = ends_in_time(p, ends[0], pid);
	close(ends[0]);
	if (!in_time) {
		kill(-pid, SIGKILL);
		kill(pid, SIGKILL);
		/* Not waited for: it may be stuck in a file system that hangs.
		 */
		return err_set(err,
			       "%s was killed after its limit of %u seconds",
			       path, p->seconds);
	}
	while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
		continue;
	if (WIFSIGNALED(status))
		return err_set(err, "%s was ended by signal %d", path,
			       WTERMSIG(status));
	return status ? err_set(err, "%s exited with %d", path,
				WEXITSTATUS(status))
		      : 0;
}
