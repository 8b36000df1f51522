#include "core/os/process.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/os/file.h"

#define READY_VARIABLE "SLUICE_REPORT_READY"
#define READY "\n"

char *process_self(void)
{
	static const char replaced[] = " (deleted)";
	char path[PATH_MAX];
	ssize_t n = readlink("/proc/self/exe", path, sizeof path - 1);
	ssize_t tail = sizeof replaced - 1;

	if (n > tail && memcmp(path + n - tail, replaced, tail) == 0)
		n -= tail;
	return xstrndup(path, MAX(n, 0));
}

void signals_reset(void)
{
	sigset_t none;

	for (int i = 1; i < NSIG; i++)
		signal(i, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}

/* A bound on the open descriptors. The limit on them may be a billion. */
static long descriptor_slots(void)
{
	char status[1024] = "";
	int fd = open("/proc/self/status", O_RDONLY | O_CLOEXEC);
	const char *size = fd >= 0 && read(fd, status, sizeof status - 1) > 0
				   ? strstr(status, "\nFDSize:")
				   : NULL;

	if (fd >= 0)
		close(fd);
	return size ? strtol(strchr(size, ':') + 1, NULL, 10)
		    : sysconf(_SC_OPEN_MAX);
}

void close_from(int first)
{
	if (syscall(SYS_close_range, first, ~0U, 0) == 0)
		return;
	/* Kernels before 5.9 close them one by one. */
	for (long fd = first, end = descriptor_slots(); fd < end; fd++)
		close((int)fd);
}

void raise_file_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

void grow_file_table(int descriptors)
{
	int last = (int)MIN(sysconf(_SC_OPEN_MAX), descriptors) - 1;
	int fd = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, last);

	if (fd >= 0)
		close(fd);
}

static void detach(int fd)
{
	int null = open("/dev/null", O_RDWR);

	setsid();
	signals_reset();
	for (int i = 0; i < CHILD_FD; i++)
		dup2(null, i);
	if (fd >= 0) {
		dup2(fd, CHILD_FD);
		fcntl(CHILD_FD, F_SETFD, 0);
	}
	close_from(CHILD_FD + (fd >= 0));
}

pid_t process_spawn(const char *path, char *const argv[], char *const env[],
		    int fd, struct err *err)
{
	sigset_t all, before;
	pid_t pid;

	if (access(path, X_OK) < 0)
		return err_set(err, "cannot run %s: %m", path);
	/* The child must not run our handlers before it has reset them. */
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &before);
	pid = fork();
	if (pid == 0) {
		detach(fd);
		execve(path, argv, env);
		_exit(127);
	}
	if (pid < 0)
		err_set(err, "cannot start %s: %m", path);
	sigprocmask(SIG_SETMASK, &before, NULL);
	return pid;
}

int daemon_start(char *const argv[], struct err *err)
{
	char *self;
	int ends[2];
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC) < 0)
		return err_set(err, "cannot make a pipe: %m");
	self = process_self();
	setenv(READY_VARIABLE, "1", 1);
	pid = process_spawn(self, argv, environ, ends[1], err);
	unsetenv(READY_VARIABLE);
	free(self);
	close(ends[1]);
	if (pid > 0)
		return ends[0];
	close(ends[0]);
	return -1;
}

int daemon_await(int pipe, struct err *err)
{
	char answer[sizeof err->msg] = "";
	ssize_t n;

	do
		n = read(pipe, answer, sizeof answer - 1);
	while (n < 0 && errno == EINTR);
	close(pipe);
	if (str_eq(answer, READY))
		return 0;
	return err_set(err, "%s", n > 0 ? answer : "it ended without a word");
}

void daemon_report(const struct err *failure)
{
	const char *answer = failure ? failure->msg : READY;

	if (!getenv(READY_VARIABLE))
		return;
	unsetenv(READY_VARIABLE);
	write_all(CHILD_FD, answer, strlen(answer));
	close(CHILD_FD);
}

int pidfile_claim(const char *path, struct err *err)
{
	struct flock lock = { .l_type = F_WRLCK };
	int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0644);

	if (fd < 0)
		return err_set(err, "cannot open %s: %m", path);
	if (fcntl(fd, F_SETLK, &lock) < 0) {
		close(fd);
		return err_set(err, "already running as process %d (%s)",
			       pidfile_owner(path), path);
	}
	/* The lock is what counts, so a full disk does not stop the daemon. */
	if (ftruncate(fd, 0) == 0)
		dprintf(fd, "%d\n", getpid());
	return 0;
}

pid_t pidfile_owner(const char *path)
{
	struct flock lock = { .l_type = F_WRLCK };
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	bool held = fd >= 0 && fcntl(fd, F_GETLK, &lock) == 0 &&
		    lock.l_type != F_UNLCK;

	if (fd >= 0)
		close(fd);
	return held ? lock.l_pid : 0;
}

/* A child of ours takes signals until it is reaped. */
static bool is_alive(pid_t pid)
{
	siginfo_t info = { 0 };

	waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT);
	return !info.si_pid && kill(pid, 0) == 0;
}

bool process_await_exit(pid_t pid, int timeout_ms)
{
	struct pollfd watch = { (int)syscall(SYS_pidfd_open, pid, 0), POLLIN,
				0 };
	bool ended;

	if (watch.fd >= 0) {
		ended = poll(&watch, 1, timeout_ms) > 0;
		close(watch.fd);
		return ended;
	}
	/* Kernels before 5.3 have no event for this. */
	for (int64_t end = clock_ms() + timeout_ms; is_alive(pid);
	     poll(NULL, 0, 10))
		if (clock_ms() > end)
			return false;
	return true;
}
