/* Nodes coming and going, and agreeing with each on what it runs. */
#include <signal.h>

#include "core/cluster/power.h"
#include "core/cluster/watchers.h"
#include "core/text/quantity.h"

struct node_waiter {
	peer_id peer;
	struct strs names; /* still to register */
};

void node_changed(struct cluster *c, struct node *node)
{
	batch_put_entry(c->batch, "node", node->name, node_status_schema,
			&node->status);
	sched_node_changed(&c->sched, node);
	capacity_note(c, node);
	power_note(c, node);
	events_note_node(c, node);
}

int node_restore(struct cluster *c, const struct entry *entry, struct err *err)
{
	struct node *node = site_node(c->site, entry->key);
	uint32_t configured;

	if (!node)
		return 0;
	configured = node->status.flags;
	if (wire_get(node_status_schema, &node->status, entry->body.p,
		     entry->body.len, err) < 0)
		return -1;
	if (node->status.flags & NODE_SUMMONED)
		configured &= ~NODE_FUTURE;
	node->status.flags =
		(node->status.flags & ~(NODE_CLOUD | NODE_CREATED)) |
		configured;
	c->serves_all |= node->status.root;
	node_arm_resume(c, node);
	return 0;
}

void node_set_state(struct cluster *c, struct node *node, uint32_t flags,
		    const char *reason, uint32_t uid)
{
	node->status.flags = flags;
	str_set(&node->status.reason, reason);
	node->status.reason_uid = uid;
	node->status.reason_time = reason ? c->now : 0;
	node_changed(c, node);
	reservations_mind_node(c, node);
}

/* The index of the step's share on the node, if it has not ended; else -1. */
static int live_share(const struct step *step, const struct node *node)
{
	for (uint32_t i = 0; i < step->shares.n; i++) {
		const struct share *share = step->shares.v[i];

		if (share->node == node && !share->done)
			return (int)i;
	}
	return -1;
}

/* A copy of the list of steps on the node, which ending one of them changes. */
static struct vec steps_on(const struct node *node)
{
	struct vec steps = { 0 };

	EACH (const struct job, j, &node->jobs)
		EACH (struct step, step, &j->steps)
			if (live_share(step, node) >= 0)
				vec_add(&steps, step);
	return steps;
}

static void write_off(struct cluster *c, struct step *step,
		      const struct node *node, enum job_state state)
{
	step_share_ended(
		c, step, step->shares.v[live_share(step, node)],
		&(struct run_result){ .status = SIGKILL, .state = state });
}

/* With --no-kill a job goes on, unless its script was on the node. */
static bool survives_loss(const struct job *j, const struct node *node)
{
	const struct share *first = j->shares.v[0];

	return j->spec->no_kill && j->shares.n > 1 &&
	       (j->spec->kind != JOB_BATCH || first->node != node);
}

void job_lose_node(struct cluster *c, struct job *j, const struct node *node)
{
	struct err err;

	if (!job_has_ended(j) && !survives_loss(j, node)) {
		j->run_again =
			j->spec->requeue == YES && j->spec->kind == JOB_BATCH;
		free(j->note);
		j->note = node ? xasprintf("node %s failed", node->name)
			       : xstrdup("its node was removed");
		job_end(c, j, NODE_FAIL, R_NODE_DOWN, &err);
	}
	/* Ending a step removes just that one from the list. */
	for (uint32_t i = j->steps.n; i--;)
		while (i < j->steps.n && live_share(j->steps.v[i], node) >= 0)
			write_off(c, j->steps.v[i], node, NODE_FAIL);
	hooks_lose_node(c, j, node);
}

void node_fail_jobs(struct cluster *c, struct node *node)
{
	/* By id, as losing one job may end others, or book it anew. */
	struct u32s ids = { 0 };

	EACH (const struct job, j, &node->jobs)
		u32s_add(&ids, j->id);
	while (ids.n) {
		struct job *j = job_find(c, ids.v[--ids.n]);

		if (j && j->shares.n)
			job_lose_node(c, j, node);
	}
	u32s_free(&ids);
}

static void on_silence(struct cluster *c, struct timer *timer)
{
	struct node *node = OWNER(timer, struct node, timer);

	if (!(node->status.flags & NODE_DOWN)) {
		cluster_log(c, "node %s is not responding, and is now down",
			    node->name);
		node_set_state(c, node,
			       node->status.flags | NODE_DOWN | NODE_LOST,
			       "Not responding", c->host.owner);
	}
	node_fail_jobs(c, node);
}

void node_expect(struct cluster *c, struct node *node)
{
	uint32_t timeout = c->site->conf.agent_timeout;

	node->timer.fire = on_silence;
	if (timeout && timeout != INFINITE &&
	    !(node->status.flags & NODE_FUTURE) &&
	    (node_power(node) == POWER_ON ||
	     (!node->status.power && node->jobs.n)))
		timer_set(c, &node->timer, c->now + timeout);
}

static void waiter_free(struct node_waiter *waiter)
{
	strs_free(&waiter->names);
	free(waiter);
}

/* Answers those whose nodes are all there, and drops that of `gone`. */
static void check_waiters(struct cluster *c, peer_id gone)
{
	for (uint32_t i = c->node_waiters.n; i--;) {
		struct node_waiter *waiter = c->node_waiters.v[i];
		bool all = true;

		EACH (const char, name, &waiter->names)
			all &= !site_node(c->site, name) ||
			       site_node(c->site, name)->responding;
		if (all)
			cluster_reply(c, waiter->peer, MSG_AWAIT_NODES, NULL);
		if (all || waiter->peer == gone) {
			vec_remove(&c->node_waiters, waiter);
			waiter_free(waiter);
		}
	}
}

int on_await_nodes(struct cluster *c, struct call *call, struct err *err UNUSED)
{
	struct node_waiter *waiter = NEW(struct node_waiter);

	check_waiters(c, call->who->peer);
	waiter->peer = call->who->peer;
	strs_extend(&waiter->names,
		    ((const struct name_list *)call->body)->names.v);
	vec_add(&c->node_waiters, waiter);
	check_waiters(c, 0);
	return 0;
}

void node_waiters_free(struct cluster *c)
{
	EACH (struct node_waiter, waiter, &c->node_waiters)
		waiter_free(waiter);
	vec_free(&c->node_waiters);
}

void node_peer_gone(struct cluster *c, peer_id peer)
{
	struct node *node = map_del(&c->node_peers, VAR_KEY(peer));

	check_waiters(c, peer);
	if (!node)
		return;
	cluster_log(c, "lost the connection to node %s", node->name);
	node->peer = 0;
	node->responding = false;
	sched_node_changed(&c->sched, node);
	events_note_node(c, node);
	power_note(c, node);
	node_expect(c, node);
}

static struct step *step_of_run(const struct cluster *c,
				const struct run_id *run,
				const struct node *node)
{
	const struct job *j = job_find(c, run->job);
	struct step *step = j && j->restarts == run->restarts
				    ? step_find(j, run->step)
				    : NULL;

	return step && live_share(step, node) >= 0 ? step : NULL;
}

/* Stops what the node should not be running, and sends again what it lacks. */
static void reconcile(struct cluster *c, struct node *node,
		      const struct vec *runs)
{
	struct vec steps = steps_on(node);

	EACH (const struct run_id, run, runs) {
		struct step *step = step_of_run(c, run, node);
		struct run_control order = { *run, CONTROL_STOP,
					     .state = CANCELLED,
					     .abandoned = true };

		if (step) {
			order = step_standing_order(c, step);
			vec_remove(&steps, step);
			step_resume_stream(c, step, live_share(step, node));
		}
		cluster_send(c, node->peer, MSG_CONTROL, &order);
	}
	EACH (struct step, step, &steps) {
		if (step->stopping) {
			write_off(c, step, node, step->stopping);
		} else {
			step_launch(c, step, live_share(step, node));
			step_resume_stream(c, step, live_share(step, node));
		}
	}
	vec_free(&steps);
}

static void check_hardware(struct cluster *c, struct node *node,
			   const struct hardware *found)
{
	uint32_t percent = power_memory_percent(
		&c->site->conf.power, node->status.flags & NODE_CLOUD);
	char *reason = NULL;

	if (list_has(c->site->conf.agent_parameters, "config_overrides") ||
	    node->status.flags & NODE_DRAIN)
		return;
	if (found->cpus < node->hw.cpus)
		reason = xasprintf("Low CPUs: found %u, configured %u",
				   found->cpus, node->hw.cpus);
	else if (found->mem < node->hw.mem * percent / 100)
		reason = xasprintf("Low RealMemory: found %ju, configured %ju",
				   (uintmax_t)found->mem,
				   (uintmax_t)node->hw.mem);
	if (reason) {
		cluster_log(c, "draining node %s: %s", node->name, reason);
		node_set_state(c, node, node->status.flags | NODE_DRAIN, reason,
			       c->host.owner);
	}
	free(reason);
}

void cluster_welcome(struct cluster *c, peer_id agent)
{
	struct cluster_info info = cluster_describe(c);

	cluster_send(c, agent, MSG_WELCOME, &info);
}

int on_register(struct cluster *c, struct call *call, struct err *err UNUSED)
{
	const struct registration *r = call->body;
	struct node *node = site_node(c->site, call->who->node);
	struct node_status *status = &node->status;
	bool anew = status->boot != r->boot ||
		    status->agent_start != r->agent_start;

	map_del(&c->node_peers, VAR_KEY(node->peer));
	node->peer = call->who->peer;
	map_put(&c->node_peers, VAR_KEY(node->peer), node);
	node->responding = true;
	timer_set(c, &node->timer, 0);
	cluster_welcome(c, node->peer);
	if (status->boot != r->boot) {
		reboot_seen(c, node);
		if (!node_is_asleep(node))
			node_fail_jobs(c, node);
	}
	if (status->flags & NODE_LOST && c->site->conf.return_to_service)
		node_set_state(c, node,
			       status->flags & ~(NODE_DOWN | NODE_LOST), NULL,
			       0);
	spool_note(c, node, r);
	check_hardware(c, node, &r->hw);
	if (status->agent_start != r->agent_start)
		health_check(c, node);
	node_found_gpus(c, node, &r->gpus);
	stuck_replace(c, node, &r->stuck);
	status->boot = r->boot;
	status->boot_time = r->boot_time;
	status->agent_start = r->agent_start;
	status->root = r->root;
	c->serves_all |= r->root;
	node_changed(c, node);
	EACH (const struct job, j, &node->jobs)
		hooks_ask_again(c, j, node);
	reconcile(c, node, &r->runs);
	power_registered(c, node, anew);
	reboot_if_due(c, node);
	check_waiters(c, 0);
	return 0;
}

int on_run_ended(struct cluster *c, struct call *call, struct err *err UNUSED)
{
	const struct run_result *result = call->body;
	const struct node *node = site_node(c->site, call->who->node);
	struct step *step = step_of_run(c, &result->run, node);

	/* Unless we asked for that end, the node is being shut down. */
	if (step && result->state == NODE_FAIL && !step->stopping)
		job_lose_node(c, step->job, node);
	else if (step)
		step_share_ended(c, step,
				 step->shares.v[live_share(step, node)],
				 result);
	cluster_send(c, call->who->peer, MSG_FORGET, &result->run);
	return 0;
}
