/* Moving a running process between cgroups waits for every CPU, which would
 * take longer than all else in a short job. So a task is born in its cgroup in
 * version 2, and moves only its one thread in version 1.
 */
#include "exec/task/cgroup.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/sched.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/os/file.h"
#include "core/os/process.h"
#include "core/text/ranges.h"
#include "exec/task/bind.h"
#include "exec/task/claim.h"
#include "exec/task/features.h"

enum { MAKE_TRIES = 100, PURGE_TRIES = 10, PURGE_WAIT_MS = 100 };

struct group {
	char *job; /* the parent; NULL if the step's needs none */
	char *step;
};

static struct {
	int version;
	/* By controller; version 2 has only the first. */
	struct group groups[NCONTROLLERS];
	uint64_t step_limit; /* zero if no cgroup limits memory */
	bool born_inside;
} the;

static struct group *group_of(enum cgroup_controller controller)
{
	return &the.groups[the.version == 2 ? 0 : controller];
}

static struct group name_group(const struct node_context *node,
			       const struct hierarchy *h,
			       enum cgroup_controller controller,
			       const struct run_id *run)
{
	bool nested = h->version == 2 || controller == CG_MEMORY;
	char *label = hierarchy_label(node->spool, node->node);
	struct buf path = { 0 };
	struct group g = { 0 };

	buf_printf(&path, "%s/%s.job_%u", h->base[controller], label, run->job);
	if (run->restarts)
		buf_printf(&path, ".run_%u", run->restarts);
	if (nested)
		g.job = xstrdup(path.p);
	buf_adds(&path, nested ? "/step_" : ".step_");
	step_print_id(&path, run->step);
	g.step = buf_take(&path);
	free(label);
	return g;
}

/* Makes the job's cgroup the step's own, if it has one that can hold tasks. */
static bool move_into_job(struct group *g, int version)
{
	if (version != 1 || !g->job)
		return false;
	free(g->step);
	*g = (struct group){ .step = g->job };
	return true;
}

/* The last step of a job on this node removes the job's cgroup, which it may
 * do between our two calls. */
static const struct group *make_group(const struct shepherd *s,
				      enum cgroup_controller controller,
				      struct err *err)
{
	struct group *g = group_of(controller);

	if (g->step)
		return g;
	*g = name_group(s->node, &s->node->cgroups, controller,
			&s->launch->run);
	if (!s->launch->how && move_into_job(g, the.version))
		claim_raise_flag(s->claim);
	for (int tries = MAKE_TRIES; tries--;) {
		if (g->job && mkdir(g->job, 0755) < 0 && errno != EEXIST)
			break;
		if (mkdir(g->step, 0755) == 0 || errno == EEXIST)
			return g;
		if (errno != ENOENT && errno != ENODEV)
			break;
	}
	err_set(err, "cannot make the cgroup %s: %m", g->step);
	return NULL;
}

static int hand_down(const struct group *g, const char *controller)
{
	return the.version == 2 ? cgroup_put(g->job, "cgroup.subtree_control",
					     "+%s", controller)
				: 0;
}

/* Without the kernel's account of swap, all that can be done is to avoid it. */
static int put_limit(const char *dir, const struct confinement *conf,
		     uint64_t megabytes)
{
	uintmax_t ram = confinement_ram(conf, megabytes),
		  swap = confinement_swap(conf, megabytes);

	if (cgroup_put(dir,
		       the.version == 2 ? "memory.max"
					: "memory.limit_in_bytes",
		       "%ju", ram) < 0)
		return -1;
	if (conf->swap && the.version == 2)
		cgroup_put(dir, "memory.swap.max", "%ju", swap);
	else if (conf->swap &&
		 cgroup_put(dir, "memory.memsw.limit_in_bytes", "%ju",
			    ram + swap) < 0 &&
		 !swap)
		cgroup_put(dir, "memory.swappiness", "0");
	return 0;
}

static int limit_memory(const struct shepherd *s, struct err *err)
{
	const struct confinement *conf = &s->node->conf.confine;
	const struct launch *l = s->launch;
	const struct group *g = make_group(s, CG_MEMORY, err);
	uint64_t own = l->share->mem ?: l->job_mem;

	if (!g)
		return -1;
	if (hand_down(g, "memory") < 0 ||
	    (g->job && put_limit(g->job, conf, l->job_mem) < 0) ||
	    put_limit(g->step, conf, own) < 0)
		return err_set(err, "cannot limit the memory of %s: %m",
			       g->step);
	the.step_limit = confinement_ram(conf, own);
	return 0;
}

static int fence_cores(const struct shepherd *s, struct err *err)
{
	const struct group *g = make_group(s, CG_CPUSET, err);
	struct buf cpus = { 0 }, numas = { 0 };
	int rc = 0;

	if (!g)
		return -1;
	bitmap_print(&cpus, bind_step_cpus());
	bitmap_print(&numas, &s->node->machine.numas);
	if (hand_down(g, "cpuset") < 0 ||
	    cgroup_put(g->step, "cpuset.cpus", "%s", cpus.p) < 0 ||
	    (the.version == 1 &&
	     cgroup_put(g->step, "cpuset.mems", "%s", numas.p) < 0))
		rc = err_set(err, "cannot give %s the CPUs %s: %m", g->step,
			     cpus.p);
	buf_free(&cpus);
	buf_free(&numas);
	return rc;
}

static int fence_devices(const struct shepherd *s, struct err *err)
{
	const struct group *g = make_group(s, CG_DEVICES, err);

	return g ? devices_deny(g->step, the.version,
				&s->launch->denied_devices, err)
		 : -1;
}

static int begin(struct shepherd *s, struct err *err)
{
	const struct confinement *conf = &s->node->conf.confine;
	char *const *base = s->node->cgroups.base;

	the.version = s->node->cgroups.version;
	if (base[CG_MEMORY] && conf->memory && s->launch->job_mem &&
	    limit_memory(s, err) < 0)
		return -1;
	if (base[CG_CPUSET] && conf->cores && bind_step_cpus() &&
	    s->node->machine.real && fence_cores(s, err) < 0)
		return -1;
	if (base[CG_DEVICES] && conf->devices && s->launch->denied_devices.n)
		return fence_devices(s, err);
	return 0;
}

/* Before 2.32 glibc does not say. */
static bool is_single_threaded(void)
{
	const char *flag = dlsym(RTLD_DEFAULT, "__libc_single_threaded");

	return flag && *flag;
}

pid_t cgroup_fork(void)
{
	struct clone_args args = { .flags = CLONE_INTO_CGROUP,
				   .exit_signal = SIGCHLD };
	/* Only fork() makes the C library safe from other threads' locks. */
	int dir = the.version == 2 && the.groups[0].step && is_single_threaded()
			  ? open(the.groups[0].step, O_PATH | O_CLOEXEC)
			  : -1;
	pid_t pid = -1;

	if (dir >= 0) {
		args.cgroup = dir;
		pid = (pid_t)syscall(SYS_clone3, &args, sizeof args);
		close(dir);
	}
	the.born_inside = pid >= 0;
	return the.born_inside ? pid : fork();
}

static int enter_task(struct task *task UNUSED, struct err *err)
{
	for (const struct group *g = the.groups;
	     !the.born_inside && g < the.groups + NCONTROLLERS; g++)
		if (g->step &&
		    cgroup_put(g->step,
			       the.version == 2 ? "cgroup.procs" : "tasks",
			       "0") < 0)
			return err_set(err, "cannot enter the cgroup %s: %m",
				       g->step);
	return 0;
}

int cgroup_adopt(pid_t pid, struct err *err)
{
	for (const struct group *g = the.groups; g < the.groups + NCONTROLLERS;
	     g++)
		if (g->step &&
		    cgroup_put(g->step, "cgroup.procs", "%d", pid) < 0)
			return err_set(err, "cannot move process %d to %s: %m",
				       pid, g->step);
	return 0;
}

void cgroup_list(struct u32s *pids)
{
	for (const struct group *g = the.groups; g < the.groups + NCONTROLLERS;
	     g++)
		if (g->step)
			cgroup_members(g->step, pids);
}

/* The number after the key; with "" for a key, the file's first. */
static uint64_t read_number(const char *dir, const char *file, const char *key)
{
	char *text = cgroup_get(dir, file);
	const char *at = strstr(text, key);
	uint64_t number = at ? strtoull(at + strlen(key), NULL, 10) : 0;

	free(text);
	return number;
}

bool cgroup_limits_memory(void)
{
	return the.step_limit;
}

bool cgroup_read_memory(struct memory_account *account)
{
	const struct group *g = group_of(CG_MEMORY);
	const char *peak =
		the.version == 2 ? "memory.peak" : "memory.max_usage_in_bytes";

	if (!the.step_limit)
		return false;
	*account = (struct memory_account){ read_number(
		g->step,
		the.version == 2 ? "memory.events" : "memory.oom_control",
		"\noom_kill ") };
	if (!account->oom_kills)
		return true;
	account->peak = read_number(g->step, peak, "");
	/* A peak stops a little short of the limit that it hit. */
	account->job_was_full =
		g->job && account->peak &&
		account->peak < the.step_limit - the.step_limit / 20;
	if (account->job_was_full)
		account->peak = read_number(g->job, peak, "");
	return true;
}

/* Whether the step's is gone. A batch step that lives in the job's may be
 * without processes for a moment, and so flags its claim. */
static bool remove_group(const struct group *g, const char *spool,
			 const struct run_id *run)
{
	bool gone = rmdir(g->step) == 0 || errno == ENOENT;

	if (g->job &&
	    !claim_has_flag(spool, &(struct run_id){ run->job, run->restarts,
						     STEP_BATCH }))
		rmdir(g->job);
	return gone;
}

static void leave(struct shepherd *s)
{
	for (const struct group *g = the.groups; g < the.groups + NCONTROLLERS;
	     g++)
		if (g->step)
			remove_group(g, s->node->spool, &s->launch->run);
}

static void forget(struct shepherd *s UNUSED)
{
	for (struct group *g = the.groups; g < the.groups + NCONTROLLERS; g++) {
		free(g->job);
		free(g->step);
	}
	memset(&the, 0, sizeof the);
}

static void kill_members(const char *dir)
{
	struct u32s pids = { 0 };

	cgroup_members(dir, &pids);
	for (uint32_t i = 0; i < pids.n; i++)
		kill((pid_t)pids.v[i], SIGKILL);
	if (pids.n)
		process_await_exit((pid_t)pids.v[pids.n - 1], PURGE_WAIT_MS);
	u32s_free(&pids);
}

static void purge_group(const struct group *g, const char *spool,
			const struct run_id *run)
{
	for (int tries = PURGE_TRIES; !remove_group(g, spool, run) && tries--;)
		kill_members(g->step);
}

void cgroup_purge(const struct node_context *node, const struct run_id *run)
{
	struct hierarchy h;

	hierarchy_find(&h, node->spool);
	for (int i = 0; i < NCONTROLLERS; i++) {
		struct group g;

		if (!h.base[i])
			continue;
		/* A batch step of an earlier release has one of its own. */
		g = name_group(node, &h, i, run);
		purge_group(&g, node->spool, run);
		if (run->step == STEP_BATCH && move_into_job(&g, h.version))
			purge_group(&g, node->spool, run);
		free(g.job);
		free(g.step);
	}
	hierarchy_free(&h);
}

const struct feature cgroup_feature = { .begin = begin,
					.enter_task = enter_task,
					.leave = leave,
					.forget = forget };
