#include "exec/task/shepherd.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/os/file.h"
#include "core/os/log.h"
#include "core/os/process.h"
#include "core/text/date.h"
#include "exec/task/claim.h"
#include "exec/task/features.h"
#include "exec/task/identities.h"
#include "net/socket.h"

enum { SWEEP_MICROSECONDS = 100000, ORPHAN_SECONDS = 2 };
/* What a larger launch leaves in the heap would count in a later MaxRSS. */
enum { SPARE_LAUNCH_BYTES = 128 << 10 };

static volatile sig_atomic_t host_is_stopping;

static void after(struct event *timer, int64_t seconds)
{
	event_add(timer, &(struct timeval){ .tv_sec = seconds });
}

/* Once its claim is deleted, no agent will come for the last output. */
void shepherd_check_done(struct shepherd *s)
{
	if (!s->childless)
		return;
	if (s->abandoned || host_is_stopping || !stream_backlog(&s->stream) ||
	    (!s->agent && claim_is_deleted(s->claim)))
		event_base_loopbreak(s->base);
	else if (!s->agent)
		after(s->sweep, ORPHAN_SECONDS);
}

/* When a machine is shut down, as a spot one is on eviction, init sends this to
 * the tasks too. How they then end says nothing about the job. */
static void on_terminate(int number, siginfo_t *from, void *context UNUSED)
{
	if (from->si_pid == 1) {
		host_is_stopping = true;
	} else {
		signal(number, SIG_DFL);
		raise(number);
	}
}

static void note_exit(struct shepherd *s, pid_t pid, int status)
{
	for (struct task *task = s->tasks; task < s->tasks + s->ntasks;
	     task++) {
		if (task->epilog == pid) {
			task->epilog = 0;
			s->running--;
		}
		if (task->pid != pid)
			continue;
		task->first_pid = pid;
		task->pid = 0;
		s->running--;
		s->result.status = status_worse(s->result.status, status);
		if (host_is_stopping && !s->result.state)
			s->result.state = NODE_FAIL;
		if (status)
			tasks_read_reports(s);
		features_task_ended(task, status);
		io_task_ended(task, status);
	}
}

static void wind_up(struct shepherd *s)
{
	if (!s->childless)
		features_end(s);
	s->childless = true;
	io_finish(s);
	shepherd_check_done(s);
}

static void on_unkillable(int fd UNUSED, short what UNUSED, void *arg)
{
	struct shepherd *s = arg;

	if (s->childless)
		return;
	stuck_declare(s);
	for (uint32_t i = 0; i < s->ntasks; i++)
		if (s->tasks[i].pid)
			note_exit(s, s->tasks[i].pid, SIGKILL);
	wind_up(s);
}

static void kill_family(struct shepherd *s)
{
	family_signal(SIGKILL);
	if (!evtimer_pending(s->unkillable, NULL))
		after(s->unkillable, s->node->conf.confine.unkillable_seconds);
}

/* Once the tasks have ended, whatever they left behind is killed. A process
 * can fork just as it is found, so that is repeated until none is left. */
static void reap(int signal UNUSED, short what UNUSED, void *arg)
{
	struct shepherd *s = arg;
	struct rusage used;
	int status;
	pid_t pid;

	while ((pid = wait4(-1, &status, WNOHANG, &used)) > 0) {
		features_reaped(&used);
		note_exit(s, pid, status);
	}
	if (pid < 0 && errno == ECHILD) {
		wind_up(s);
	} else if (!s->running) {
		kill_family(s);
		event_add(s->sweep,
			  &(struct timeval){ .tv_usec = SWEEP_MICROSECONDS });
	}
}

/* The second time, srun too has had long enough to take the last output. */
static void on_grace_over(int fd UNUSED, short what UNUSED, void *arg)
{
	struct shepherd *s = arg;

	s->abandoned |= s->childless;
	kill_family(s);
	after(s->grace, RETRY_SECONDS);
	shepherd_check_done(s);
}

static void announce_stop(struct shepherd *s, enum job_state why)
{
	static const char *const causes[NSTATES] = {
		[TIMEOUT] = " DUE TO TIME LIMIT",
		[NODE_FAIL] = " DUE TO NODE FAILURE",
		[PREEMPTED] = " DUE TO PREEMPTION",
		[REQUEUED] = " DUE TO JOB REQUEUE",
	};
	const struct run_id *run = &s->launch->run;
	struct buf text = { 0 };

	if (s->launch->how)
		buf_printf(&text, "STEP %u.%u", run->job, run->step);
	else
		buf_printf(&text, "JOB %u", run->job);
	buf_printf(&text, " ON %s CANCELLED AT ", s->node->node);
	print_date(&text, clock_now(), NULL, 0);
	io_tell(s, "*** %s%s ***", text.p, causes[why % NSTATES] ?: "");
	buf_free(&text);
}

static void stop(struct shepherd *s, enum job_state why)
{
	if (s->stopping)
		return;
	s->stopping = true;
	after(s->grace, s->node->conf.kill_wait);
	if (!s->running)
		return;
	s->result.state = s->result.state ?: why;
	if (s->launch->node == 0)
		announce_stop(s, why);
	family_signal(SIGCONT);
	family_signal(SIGTERM);
}

static void on_time_up(int fd UNUSED, short what UNUSED, void *arg)
{
	stop(arg, TIMEOUT);
}

static void set_limit(struct shepherd *s, uint32_t seconds_left)
{
	if (seconds_left)
		after(s->limit, seconds_left);
	else
		event_del(s->limit);
}

void shepherd_control(struct shepherd *s, const struct run_control *control)
{
	if (control->what == CONTROL_MEASURE)
		return; /* a feature answers it */
	if (control->message) {
		io_tell(s, "%s", control->message);
	} else if (control->what == CONTROL_LIMIT) {
		set_limit(s, control->seconds_left);
		if (s->suspended != control->suspended && !s->stopping)
			family_signal(control->suspended ? SIGSTOP : SIGCONT);
		s->suspended = control->suspended;
	} else if (control->what == CONTROL_STOP) {
		s->abandoned |= control->abandoned;
		stop(s, control->state ?: CANCELLED);
		/* After SIGTERM, which would end what a shell runs to tidy up.
		 */
		if (s->abandoned)
			io_hang_up(s);
		shepherd_check_done(s);
	} else if (control->children) {
		family_signal((int)control->signal);
	} else {
		for (const struct task *task = s->tasks;
		     task < s->tasks + s->ntasks; task++)
			if (task->pid)
				kill(task->pid, (int)control->signal);
	}
}

static void on_order(void *arg, const struct frame *f)
{
	struct err err;
	void *body = message_decode(f->type, f->data, f->len, &err);

	if (body && f->type == MSG_CONTROL)
		shepherd_control(arg, body);
	else if (body && f->type == MSG_STREAM)
		io_receive(arg, body);
	if (body)
		features_receive(arg, f->type, body);
	message_free(f->type, body);
}

static void on_agent_gone(void *arg, const char *why);

static void take_agent(void *arg, int fd)
{
	static const struct conn_handlers handlers = { on_order,
						       on_agent_gone };
	struct shepherd *s = arg;

	conn_free(s->agent);
	s->agent = conn_new(s->base, fd, &handlers, s);
}

static void on_agent_gone(void *arg, const char *why UNUSED)
{
	struct shepherd *s = arg;
	struct err err;
	char *path;
	int fd;

	conn_free(s->agent);
	s->agent = NULL;
	shepherd_check_done(s);
	if (s->door || event_base_got_break(s->base))
		return;
	path = claim_path(s->node->spool, &s->launch->run, CLAIM_SOCKET);
	fd = unix_listen(path, 0600, &err);
	free(path);
	if (fd < 0)
		log_error("job %u: %s", s->launch->run.job, err.msg);
	else
		s->door = listener_new(s->base, fd, take_agent, s);
}

static int find_user(struct shepherd *s, struct err *err)
{
	const struct launch *l = s->launch;

	if (identities_find(&s->user, l->uid, err) < 0)
		return -1;
	if (!str_eq(s->user.name, l->user))
		return err_set(
			err,
			"uid %u is %s on the controller's host, but %s here",
			l->uid, l->user, s->user.name);
	return 0;
}

static void read_launch(struct shepherd *s, int agent)
{
	struct buf in = { 0 };
	struct frame f;
	struct err err;

	if (frame_read(agent, &in, &f) > 0)
		s->launch = message_decode(MSG_LAUNCH, f.data, f.len, &err);
	if (!s->launch)
		_exit(1);
	s->spent = s->launch->how || f.len > SPARE_LAUNCH_BYTES;
	buf_free(&in);
}

static struct event_base *new_loop(void)
{
	struct event_config *config = event_config_new();
	struct event_base *base;

	/* A few descriptors for a short time: poll() costs less than epoll. */
	event_config_avoid_method(config, "epoll");
	event_config_set_flag(config, EVENT_BASE_FLAG_IGNORE_ENV |
					      EVENT_BASE_FLAG_PRECISE_TIMER);
	base = event_base_new_with_config(config);
	event_config_free(config);
	return base;
}

/* What lasts from one step to the next. */
static void settle_in(struct shepherd *s)
{
	setsid();
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	sigaction(SIGTERM,
		  &(struct sigaction){ .sa_sigaction = on_terminate,
				       .sa_flags = SA_SIGINFO | SA_RESTART },
		  NULL);
	getrlimit(RLIMIT_NOFILE, &s->files);
	raise_file_limit();
	s->base = new_loop();
	event_add(evsignal_new(s->base, SIGCHLD, reap, s), NULL);
}

/* The spawner has reset all others, which would take 60 calls for each task. */
void shepherd_yield_signals(void)
{
	static const int taken[] = { SIGCHLD, SIGPIPE, SIGTERM };
	sigset_t none;

	for (size_t i = 0; i < LEN(taken); i++)
		signal(taken[i], SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}

static void begin_step(struct shepherd *s, struct assignment work)
{
	struct err err;

	prctl(PR_SET_NAME, "sluice-shepherd");
	*s = (struct shepherd){ .node = s->node,
				.base = s->base,
				.files = s->files,
				.claim = work.claim,
				.limit = evtimer_new(s->base, on_time_up, s),
				.grace = evtimer_new(s->base, on_grace_over, s),
				.unkillable =
					evtimer_new(s->base, on_unkillable, s),
				.sweep = evtimer_new(s->base, reap, s),
				.reports = { -1, -1 },
				.script_errors = -1 };
	read_launch(s, work.agent);
	s->result.run = s->launch->run;
	take_agent(s, work.agent);
	io_init(s);
	set_limit(s, s->launch->seconds_left);
	if (claim_mark_started(s->claim, &err) == 0 &&
	    find_user(s, &err) == 0 && tasks_start(s, &err) == 0)
		return;
	s->result.note = xasprintf("%s: %s", s->node->node, err.msg);
	s->result.status = W_EXITCODE(1, 0);
	s->result.state = FAILED;
	log_error("job %u: %s", s->launch->run.job, err.msg);
	family_signal(SIGKILL);
	event_active(s->sweep, EV_TIMEOUT, 0);
}

/* Tasks share our session, and can lower its share of the CPUs for good. */
static bool session_is_reniced(void)
{
	char *group = file_read_line("/proc/self/autogroup");
	const char *nice = group ? strstr(group, " nice ") : NULL;
	bool reniced = nice && !str_eq(nice, " nice 0");

	free(group);
	return reniced;
}

/* Only a batch step that ran its course leaves no more than forget_step()
 * frees. */
static bool can_serve_another(const struct shepherd *s)
{
	return !s->spent && !s->door && !s->result.state && !s->result.stuck &&
	       !host_is_stopping && !session_is_reniced();
}

/* Returns whether it is now a spare. The offer goes before the result, which
 * is what brings the next launch. */
static bool end_step(struct shepherd *s)
{
	bool spare;

	claim_release(s->claim, &s->result);
	features_leave(s);
	spare = can_serve_another(s) && spare_offer(s->launch->uid);
	if (s->agent) {
		conn_send(s->agent, MSG_RUN_ENDED, 0, &s->result);
		conn_flush(s->agent);
	}
	if (s->result.stuck)
		stuck_outlast(s);
	return spare;
}

static void forget_step(struct shepherd *s)
{
	struct event *timers[] = { s->limit, s->grace, s->unkillable, s->sweep,
				   s->relief };

	prctl(PR_SET_NAME, "sluice-spare");
	features_forget(s);
	tasks_free(s);
	for (size_t i = 0; i < LEN(timers); i++)
		event_free(timers[i]);
	conn_free(s->agent);
	wire_clear(run_result_schema, &s->result);
	message_free(MSG_LAUNCH, s->launch);
}

void shepherd_main(const struct node_context *node, struct assignment work)
{
	struct shepherd s = { .node = node };

	settle_in(&s);
	do {
		begin_step(&s, work);
		if (event_base_dispatch(s.base) != 0)
			_exit(1);
		if (!end_step(&s))
			break;
		forget_step(&s);
	} while (spare_await(&work));
	_exit(0);
}
