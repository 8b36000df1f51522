/* The step that holds a job's ssh sessions on one node.
 *
 * Its one task only waits for the job's end. `sluice pam`, as root, names a
 * session's process on a private socket, and the shepherd adopts it.
 *
 * Such a process is not the shepherd's descendant, and the step may have no
 * cgroup. So it is also marked, with a value of RLIMIT_LOCKS: the kernel has
 * not enforced that limit since Linux 2.4, and hands it on through fork(),
 * setsid() and exec().
 */
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "core/os/file.h"
#include "core/os/process.h"
#include "exec/task/bind.h"
#include "exec/task/cgroup.h"
#include "exec/task/claim.h"
#include "exec/task/features.h"
#include "net/socket.h"

enum { REQUEST_SECONDS = 10, SWEEP_MS = 20 };

static struct {
	struct shepherd *shepherd;
	struct listener *door;
	uint64_t mark;
	struct u32s
		adopted; /* root's processes, which the sessions descend from */
} the;

static void forget_ended(void)
{
	for (uint32_t i = the.adopted.n; i--;)
		if (!process_is_marked(the.adopted.v[i], the.mark, 0))
			the.adopted.v[i] = the.adopted.v[--the.adopted.n];
}

/* Anyone can put the mark on a process of their own, so it counts only for the
 * job's user. */
static void find_sessions(struct u32s *pids)
{
	forget_ended();
	for (uint32_t i = 0; i < the.adopted.n; i++)
		u32s_add(pids, the.adopted.v[i]);
	cgroup_list(pids);
	processes_marked(the.mark, the.shepherd->launch->uid, pids);
}

static int adopt(pid_t pid, struct err *err)
{
	const struct shepherd *s = the.shepherd;
	const struct bitmap *cpus =
		s->node->machine.real ? bind_step_cpus() : NULL;

	if (s->stopping || !s->running)
		return err_set(err, "the job is ending");
	if (pid <= 1 ||
	    prlimit(pid, RLIMIT_LOCKS, &(struct rlimit){ the.mark, the.mark },
		    NULL) < 0)
		return err_set(err, "cannot mark process %d: %m", pid);
	forget_ended();
	u32s_add(&the.adopted, pid);
	if (cgroup_adopt(pid, err) < 0)
		return -1;
	if (cpus && sched_setaffinity(pid, cpus->n * sizeof *cpus->words,
				      (const cpu_set_t *)cpus->words) < 0)
		return err_set(err,
			       "cannot bind process %d to the job's CPUs: %m",
			       pid);
	return 0;
}

/* The answer is an error's text with its NUL, or the NUL alone. */
static void on_request(int fd, short what UNUSED, void *arg UNUSED)
{
	struct err err = { 0 };
	pid_t pid;

	if (recv(fd, &pid, sizeof pid, MSG_DONTWAIT) == sizeof pid) {
		adopt(pid, &err);
		send(fd, err.msg, strlen(err.msg) + 1,
		     MSG_NOSIGNAL | MSG_DONTWAIT);
	}
	close(fd);
}

static void on_caller(void *arg, int fd)
{
	struct shepherd *s = arg;

	event_base_once(s->base, fd, EV_READ, on_request, NULL,
			&(struct timeval){ .tv_sec = REQUEST_SECONDS });
}

static int begin(struct shepherd *s, struct err *err)
{
	char *path;
	int fd;

	if (!s->launch->how || !s->launch->how->logins)
		return 0;
	s->abandoned = true; /* there is no srun to wait for */
	path = claim_path(s->node->spool, &s->launch->run, CLAIM_LOGINS);
	fd = unix_listen(path, 0600, err);
	free(path);
	if (fd < 0)
		return -1;
	the.shepherd = s;
	the.door = listener_new(s->base, fd, on_caller, s);
	the.mark = (UINT64_C(1) << 40) + getpid();
	family_include(find_sessions);
	return 0;
}

static int exec_task(struct task *task UNUSED, struct err *err UNUSED)
{
	if (!the.shepherd)
		return 0;
	close_from(STDERR_FILENO + 1);
	prctl(PR_SET_NAME, "sluice-ssh");
	for (;;)
		pause();
}

/* They are not our children, so nothing tells us when they have gone. */
static bool kill_sessions(uint32_t seconds)
{
	int64_t deadline = clock_ms() + seconds * INT64_C(1000);
	uint32_t left;

	do {
		struct vec family = { 0 };

		family_list(&family);
		left = 0;
		EACH (const struct member_process, p, &family)
			left += kill(p->pid, SIGKILL) == 0;
		family_free(&family);
	} while (left && clock_ms() < deadline && poll(NULL, 0, SWEEP_MS) <= 0);
	return !left;
}

static void end(struct shepherd *s)
{
	if (!the.shepherd)
		return;
	listener_free(the.door);
	/* To be stopped is how it ends, and says nothing of the job. */
	s->result.status = 0;
	if (s->result.state == CANCELLED)
		s->result.state = NO_STATE;
	if (!kill_sessions(s->node->conf.confine.unkillable_seconds) &&
	    !s->result.stuck)
		stuck_declare(s);
}

const struct feature login_feature = { .begin = begin,
				       .exec_task = exec_task,
				       .end = end };
