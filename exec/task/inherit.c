/* What a task takes from its submitter's limits and from its user's login. */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/model/rlimits.h"
#include "core/model/vars.h"
#include "core/os/file.h"
#include "core/os/process.h"
#include "exec/home.h"
#include "exec/task/features.h"
#include "exec/task/shepherd.h"

#define LOGIN_MARK "SLUICE_LOGIN_ENVIRONMENT"
#define LOGIN_PATH "/usr/local/bin:/usr/bin:/bin"

enum { LOGIN_MS = 20000 };

static uint32_t site_limits(const struct conf *conf)
{
	return conf->propagate_except ? ~conf->propagate_except
				      : conf->propagate;
}

static void apply_limits(struct shepherd *s)
{
	for (int i = 0; i < NRLIMITS; i++) {
		char *name = xasprintf(RLIMIT_VAR "%s", rlimit_kinds[i].name);
		const char *value = env_get(&s->env, name);
		struct rlimit limit;

		if (value &&
		    (*value == 'U' || site_limits(&s->node->conf) & 1u << i) &&
		    getrlimit(rlimit_kinds[i].resource, &limit) == 0) {
			rlim_t had = limit.rlim_cur;

			limit.rlim_cur =
				MIN(strtoull(value + (*value == 'U'), NULL, 10),
				    limit.rlim_max);
			if (limit.rlim_cur != had)
				setrlimit(rlimit_kinds[i].resource, &limit);
		}
		env_unset(&s->env, name);
		free(name);
	}
}

/* What a profile prints comes before the first mark, and is left out. */
static _Noreturn void run_login(const struct identity *user, char **env,
				int out)
{
	int null = open("/dev/null", O_RDWR);

	dup2(out, STDOUT_FILENO);
	dup2(null, STDIN_FILENO);
	dup2(null, STDERR_FILENO);
	close_from(STDERR_FILENO + 1);
	if (chdir(user->home) == 0 || chdir("/") == 0)
		execle(user->shell, xasprintf("-%s", path_base(user->shell)),
		       "-c",
		       "echo " LOGIN_MARK "; /usr/bin/env -0; echo " LOGIN_MARK,
		       NULL, env);
	_exit(1);
}

/* Reads up to the second mark: a daemon that a profile starts keeps the pipe.
 */
static bool read_login(int fd, struct buf *out)
{
	static const char end[] = "\0" LOGIN_MARK "\n";
	int64_t deadline = clock_ms() + LOGIN_MS;
	const char *last = NULL, *first;
	ssize_t n;

	while (!last) {
		if (out->len > ENV_MAX ||
		    poll(&(struct pollfd){ fd, POLLIN }, 1,
			 (int)MAX(deadline - clock_ms(), 0)) <= 0 ||
		    (n = read(fd, buf_room(out, BUFSIZ), BUFSIZ)) <= 0)
			return false;
		buf_grew(out, n);
		last = memmem(out->p, out->len, end, sizeof end - 1);
	}
	first = memmem(out->p, out->len, end + 1, sizeof end - 2);
	if (!first || first > last)
		return false;
	buf_cut(out, last + 1 - out->p);
	buf_drop(out, first + sizeof end - 2 - out->p);
	return true;
}

/* A user whose shell gives nothing still gets what login(1) would set. */
static void login_environment(const struct identity *user, struct strs *env)
{
	struct buf packed = { 0 };
	int ends[2];
	pid_t pid;

	env_set(env, "HOME", "%s", user->home);
	env_set(env, "USER", "%s", user->name);
	env_set(env, "LOGNAME", "%s", user->name);
	env_set(env, "SHELL", "%s", user->shell);
	env_set(env, "PATH", LOGIN_PATH);
	if (pipe(ends) < 0)
		return;
	pid = fork();
	if (pid == 0)
		run_login(user, env->v, ends[1]);
	close(ends[1]);
	if (pid > 0 && read_login(ends[0], &packed)) {
		strs_free(env);
		env_unpack(env, &packed);
	}
	close(ends[0]);
	if (pid > 0 && kill(pid, SIGKILL) == 0)
		waitpid(pid, NULL, 0);
}

/* What was exported wins. The PATH that is there already is only our default.
 * This cluster's commands go first, as the login's may have another's. */
static void add_login(struct shepherd *s)
{
	struct strs login = { 0 }, exported = { 0 };

	login_environment(&s->user, &login);
	env_unpack(&exported, &s->launch->env);
	if (!env_get(&exported, "PATH") && env_get(&login, "PATH"))
		env_set(&s->env, "PATH", "%s/" HOME_BIN ":%s:%s", s->node->home,
			env_get(&login, "PATH"), env_get(&s->env, "PATH"));
	env_unset(&login, "PWD");
	EACH (const char, var, &login)
		if (!env_get(&s->env, xstrndup(var, strcspn(var, "="))))
			strs_add(&s->env, var);
}

/* In the task's process, so nothing needs to be freed. */
static int inherit(struct task *task, struct err *err UNUSED)
{
	struct shepherd *s = task->shepherd;

	if (!s->launch->how && s->launch->spec->login_env && s->user.name)
		add_login(s);
	if (!env_get(&s->env, "TMPDIR"))
		env_put(&s->env, "TMPDIR=/tmp");
	apply_limits(s);
	return 0;
}

const struct feature inherit_feature = { .exec_task = inherit };
