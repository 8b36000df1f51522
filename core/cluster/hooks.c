/* The prologs and epilogs of a job.
 *
 *	PrologSlurmctld, Prolog on each node, the job's steps,
 *	Epilog on each node, EpilogSlurmctld
 *
 * Each stage waits for the one before, even if the job has ended meanwhile, and
 * the job keeps its nodes throughout. The stage and the nodes that have yet to
 * answer are stored with the job, and those are asked again after any break.
 */
#include <sys/wait.h>

#include "core/cluster/power.h"
#include "core/model/vars.h"

static const struct {
	const char *key, *context;
	bool on_nodes;
} kinds[NHOOKS] = {
	[HOOK_CONTROLLER_PROLOG] = { "PrologSlurmctld", "prolog_slurmctld" },
	[HOOK_PROLOG] = { "Prolog", "prolog_slurmd", true },
	[HOOK_EPILOG] = { "Epilog", "epilog_slurmd", true },
	[HOOK_CONTROLLER_EPILOG] = { "EpilogSlurmctld", "epilog_slurmctld" },
};

static void ending_vars(struct strs *vars, const struct job *j)
{
	env_set(vars, "SLURM_JOB_EXIT_CODE", "%u", j->status);
	env_set(vars, "SLURM_JOB_EXIT_CODE2", "%u:%u", WEXITSTATUS(j->status),
		WTERMSIG(j->status));
	env_set(vars, "SLURM_JOB_DERIVED_EC", "%u", j->derived_status);
	env_set(vars, "SLURM_JOB_END_TIME", "%jd", (intmax_t)j->end);
}

/* Nothing of the user's environment is among them. */
static void hook_vars(struct strs *vars, const struct cluster *c,
		      const struct job *j)
{
	const struct spec *spec = j->spec;
	const struct {
		const char *name, *value;
	} texts[] = {
		{ "SLURM_SCRIPT_CONTEXT", kinds[j->hook].context },
		{ "SLURM_JOB_COMMENT", spec->comment },
		{ "SLURM_JOB_CONSTRAINTS", spec->constraint },
		{ "SLURM_JOB_LICENSES", spec->licenses },
		{ "SLURM_JOB_RESERVATION", spec->reservation },
		{ "SLURM_JOB_STDIN", spec->std_in },
		{ "SLURM_JOB_STDOUT", spec->std_out },
		{ "SLURM_JOB_STDERR", spec->std_err },
		{ "SLURM_JOB_WORK_DIR", spec->work_dir },
		{ "SLURM_WCKEY", spec->wckey },
	};
	struct strs of_job = { 0 };

	job_vars(&of_job, j, c->site->conf.cluster_name);
	EACH (const char, var, &of_job)
		env_put(vars, var);
	strs_free(&of_job);
	for (size_t i = 0; i < LEN(texts); i++)
		if (texts[i].value)
			env_set(vars, texts[i].name, "%s", texts[i].value);
	env_set(vars, "SLURM_JOB_RESTART_COUNT", "%u", j->restarts);
	if (j->hook >= HOOK_EPILOG)
		ending_vars(vars, j);
}

static struct hook_order order_for(const struct cluster *c, const struct job *j)
{
	const struct hooks_conf *conf = &c->site->conf.hooks;
	struct hook_order order = {
		.run = { j->id, j->restarts, j->hook },
		/* With its start, since a job's id comes round again. */
		.name = xasprintf("%s.%u.%u.%jd", kinds[j->hook].key, j->id,
				  j->restarts, (intmax_t)j->start),
		.seconds = hook_time_limit(conf, j->hook < HOOK_EPILOG),
	};

	strs_extend(&order.programs, conf->programs[j->hook].v);
	hook_vars(&order.vars, c, j);
	return order;
}

/* By the node's own numbers, since a hook is behind no fence. */
static void gpu_vars(struct strs *vars, const struct site *site,
		     struct share *share)
{
	struct launch devices = { .share = share };
	struct buf list = { 0 };

	launch_add_devices(&devices, site);
	EACH (const struct device, gpu, &devices.gpus) {
		buf_sep(&list, ",");
		buf_addu(&list, gpu->index);
	}
	if (list.len) {
		env_set(vars, "SLURM_JOB_GPUS", "%s", list.p);
		gpu_env_set(vars, devices.gpu_env, list.p);
	}
	buf_free(&list);
	vec_free(&devices.gpus);
	strs_free(&devices.vars);
	strs_free(&devices.denied_devices);
}

static void send_to_share(struct cluster *c, struct hook_order order,
			  struct share *share)
{
	const struct strs common = order.vars;

	order.vars = (struct strs){ 0 };
	strs_extend(&order.vars, common.v);
	gpu_vars(&order.vars, c->site, share);
	cluster_send(c, share->node->peer, MSG_RUN_HOOK, &order);
	strs_free(&order.vars);
}

/* Asks whoever has yet to answer; if `only` is given, just that node. */
static void ask(struct cluster *c, const struct job *j, const struct node *only)
{
	struct hook_order order = order_for(c, j);

	if (!kinds[j->hook].on_nodes)
		cluster_send(c, PEER_HOOKS, MSG_RUN_HOOK, &order);
	EACH (struct share, share, &j->shares)
		if (share->in_hook && share->node &&
		    (!only || share->node == only))
			send_to_share(c, order, share);
	wire_clear(hook_order_schema, &order);
}

static bool is_gone(const struct node *node)
{
	return !node || node_is_asleep(node) ||
	       (!node->responding &&
		node->status.flags & (NODE_DOWN | NODE_FUTURE));
}

/* Begins the first stage up to `last` that has anything to run. */
static bool begin_stage(struct cluster *c, struct job *j, enum hook first,
			enum hook last)
{
	for (enum hook hook = first; hook <= last; hook++) {
		if (!c->site->conf.hooks.programs[hook].n)
			continue;
		j->hooks_left = !kinds[hook].on_nodes;
		EACH (struct share, share, &j->shares) {
			share->in_hook =
				kinds[hook].on_nodes && !is_gone(share->node);
			j->hooks_left += share->in_hook;
		}
		if (!j->hooks_left)
			continue;
		j->hook = hook;
		job_changed(c, j);
		ask(c, j, NULL);
		return true;
	}
	return false;
}

void hooks_start_job(struct cluster *c, struct job *j)
{
	if (!begin_stage(c, j, j->hook + 1, HOOK_PROLOG) &&
	    j->spec->kind == JOB_BATCH)
		step_start_batch(c, j);
}

bool hooks_keep_job(struct cluster *c, struct job *j)
{
	if (job_is_booting(j))
		boot_call_off(j);
	if (j->hooks_left ||
	    (j->shares.n && begin_stage(c, j, MAX(j->hook + 1, HOOK_EPILOG),
					HOOK_CONTROLLER_EPILOG)))
		return true;
	j->hook = HOOK_NONE;
	return false;
}

static void count_answer(struct cluster *c, struct job *j)
{
	job_changed(c, j);
	if (--j->hooks_left)
		return;
	if (job_has_ended(j)) {
		job_check_left(c, j);
	} else if (j->hook == HOOK_NONE) {
		boot_job_ready(c, j);
	} else {
		hooks_start_job(c, j);
		waiters_check(c, j);
	}
}

/* What a node's Prolog refused would most likely drain the next node too. */
static enum reason hold_after_failure(const struct cluster *c,
				      const struct job *j)
{
	const struct conf *conf = &c->site->conf;

	if (j->restarts >= conf->hooks.max_requeues)
		return R_HELD_LAUNCH;
	return j->hook == HOOK_PROLOG &&
			       !list_has(conf->scheduling.options.text,
					 "nohold_on_prolog_fail")
		       ? R_HELD_LAUNCH
		       : R_NONE;
}

static void fail_start(struct cluster *c, struct job *j)
{
	struct err err;

	if (j->spec->kind == JOB_BATCH &&
	    list_has(c->site->conf.hooks.prolog_flags, "ForceRequeueOnFail"))
		job_own_spec(j)->requeue = YES;
	if (job_requeue(c, j, hold_after_failure(c, j), &err) == 0)
		return;
	j->status = W_EXITCODE(1, 0);
	job_end(c, j,
		j->hook == HOOK_PROLOG || j->spec->kind == JOB_BATCH
			? FAILED
			: CANCELLED,
		R_LAUNCH_FAILED, &err);
}

/* The program's own words go only to the log, which users cannot read. */
static void note_failure(struct cluster *c, struct job *j, struct node *node,
			 const char *why)
{
	const char *key = kinds[j->hook].key,
		   *where = node ? node->name : "the controller's host";

	cluster_log(c, "job %u: %s failed on %s: %s", j->id, key, where, why);
	if (node && !(node->status.flags & NODE_DRAIN)) {
		char *reason = xasprintf("%s error", key);

		node_set_state(c, node, node->status.flags | NODE_DRAIN,
			       node->status.flags & NODE_DOWN
				       ? node->status.reason
				       : reason,
			       c->host.owner);
		free(reason);
	}
	if (job_has_ended(j))
		return;
	free(j->note);
	j->note = xasprintf("the site's %s failed on %s", key, where);
	fail_start(c, j);
}

static struct share *share_in_hook(const struct job *j, const struct node *node)
{
	EACH (struct share, share, &j->shares)
		if (share->in_hook && share->node == node)
			return share;
	return NULL;
}

static void take_result(struct cluster *c, const struct run_result *result,
			struct node *node)
{
	struct job *j = job_find(c, result->run.job);
	struct share *share = j && node ? share_in_hook(j, node) : NULL;

	if (!j || j->restarts != result->run.restarts ||
	    j->hook != result->run.step || !j->hooks_left ||
	    job_is_booting(j) || (node ? !share : kinds[j->hook].on_nodes))
		return;
	if (result->note)
		note_failure(c, j, node, result->note);
	if (share)
		share->in_hook = false;
	count_answer(c, j);
}

void cluster_hook_ended(struct cluster *c, const struct run_result *result)
{
	if (!program_ended(c, result))
		take_result(c, result, NULL);
}

int on_hook_ended(struct cluster *c, struct call *call, struct err *err UNUSED)
{
	take_result(c, call->body, site_node(c->site, call->who->node));
	return 0;
}

void hooks_lose_node(struct cluster *c, struct job *j, const struct node *node)
{
	for (struct share *share;
	     is_gone(node) && (share = share_in_hook(j, node));) {
		share->in_hook = false;
		count_answer(c, j);
	}
}

void hooks_ask_again(struct cluster *c, const struct job *j,
		     const struct node *node)
{
	if (j->hooks_left && !job_is_booting(j) &&
	    kinds[j->hook].on_nodes == (node != NULL))
		ask(c, j, node);
}
