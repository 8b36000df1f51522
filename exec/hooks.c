#include "exec/hooks.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/os/file.h"
#include "core/os/log.h"
#include "core/os/process.h"
#include "exec/home.h"

#define SYSTEM_PATH \
	"/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

enum { UNCLAIMED_SECONDS = 7 * 24 * 3600 };

struct keeper {
	struct hooks *hooks;
	char *name, *path;
	char *resume_file; /* or NULL */
	struct run_id run;
	pid_t pid;
	struct conn *conn;
	struct event *failed; /* tells that it could not start */
	struct err why;
};

static void keeper_free(void *arg)
{
	struct keeper *k = arg;

	conn_free(k->conn);
	if (k->failed)
		event_free(k->failed);
	free(k->name);
	free(k->path);
	free(k->resume_file);
	free(k);
}

static void conclude(struct keeper *k, const char *failure)
{
	struct hooks *h = k->hooks;

	map_del(&h->running, STR_KEY(k->name));
	if (k->pid > 0)
		waitpid(k->pid, NULL, 0);
	if (failure && h->node)
		log_error("%s: %s", k->name, failure);
	if (!k->run.job ||
	    h->done(h->arg,
		    &(struct run_result){ k->run, .note = (char *)failure }))
		unlink(k->path);
	if (k->resume_file)
		unlink(k->resume_file);
	keeper_free(k);
}

static void on_result(void *k, const struct frame *f)
{
	struct run_result result = { 0 };
	struct err err;

	conclude(k,
		 wire_get(run_result_schema, &result, f->data, f->len, &err) < 0
			 ? err.msg
			 : result.note);
	wire_clear(run_result_schema, &result);
}

static void on_closed(void *k, const char *why UNUSED)
{
	conclude(k, "its keeper ended without a result");
}

static void on_failed(int fd UNUSED, short what UNUSED, void *k)
{
	conclude(k, ((struct keeper *)k)->why.msg);
}

/* Removes results that nobody came back for. */
static void tidy(const char *folder)
{
	DIR *dir = opendir(folder);
	struct stat st;

	if (!dir)
		return;
	for (const struct dirent *entry; (entry = readdir(dir));)
		if (fstatat(dirfd(dir), entry->d_name, &st, 0) == 0 &&
		    st.st_mtime < clock_now() - UNCLAIMED_SECONDS)
			unlinkat(dirfd(dir), entry->d_name, 0);
	closedir(dir);
}

static char *result_path(struct hooks *h, const char *name)
{
	char *own = h->node ? home_node(h->home, h->node)
			    : path_in(h->home, HOME_STATE);
	char *folder = path_in(own, "hooks"),
	     *path = path_in(folder, path_base(name));

	if (!h->tidied) {
		mkdir(folder, 0700);
		tidy(folder);
		h->tidied = true;
	}
	free(own);
	free(folder);
	return path;
}

static void build_env(const struct hooks *h, const struct hook_order *order,
		      struct strs *env)
{
	strs_extend(env, order->vars.v);
	env_set(env, "PATH", "%s/" HOME_BIN ":" SYSTEM_PATH, h->home);
	env_set(env, "SLUICE_DIR", "%s", h->home);
	env_set(env, "SLURM_CONF", "%s/" HOME_CONF, h->home);
	if (h->node)
		env_set(env, "SLURMD_NODENAME", "%s", h->node);
}

static int start(struct keeper *k, const struct hook_order *order,
		 struct err *err)
{
	static const struct conn_handlers handlers = { on_result, on_closed };
	struct strs argv = { 0 }, env = { 0 };
	int ends[2];

	if (k->resume_file &&
	    file_replace(k->resume_file, order->resume_file.p,
			 order->resume_file.len, 0600, err) < 0)
		return -1;
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return err_set(err, "cannot make a socket: %m");
	strs_give(&argv, process_self());
	strs_add(&argv, "hook-keeper");
	strs_add(&argv, k->path);
	strs_give(&argv, xasprintf("%u", order->seconds));
	strs_extend(&argv, order->programs.v);
	if (order->argument)
		strs_extend(&argv, (char *[]){ "--", order->argument, NULL });
	build_env(k->hooks, order, &env);
	if (k->resume_file)
		env_set(&env, "SLURM_RESUME_FILE", "%s", k->resume_file);
	k->pid = process_spawn(argv.v[0], argv.v, env.v, ends[1], err);
	strs_free(&argv);
	strs_free(&env);
	close(ends[1]);
	if (k->pid < 0) {
		close(ends[0]);
		return -1;
	}
	k->conn = conn_new(k->hooks->base, ends[0], &handlers, k);
	return 0;
}

void hooks_run(struct hooks *h, const struct hook_order *order)
{
	struct keeper *k;

	if (!order->name || map_get(&h->running, STR_KEY(order->name)))
		return;
	k = NEW(struct keeper);
	*k = (struct keeper){ h, xstrdup(order->name),
			      result_path(h, order->name), .run = order->run };
	if (order->resume_file.len)
		k->resume_file = xasprintf("%s.json", k->path);
	map_put(&h->running, STR_KEY(k->name), k);
	if (start(k, order, &k->why) < 0) {
		k->failed = event_new(h->base, -1, 0, on_failed, k);
		event_active(k->failed, EV_TIMEOUT, 0);
	}
}

void hooks_free(struct hooks *h)
{
	map_free(&h->running, keeper_free);
}
