/* Having the nodes run HealthCheckProgram. What follows is up to the program.
 */
#include "core/cluster/parts.h"
#include "core/text/quantity.h"

static bool is_due(const char *states, const struct node *node)
{
	const char *state = !node->alloc_cpus		       ? "IDLE"
			    : node->alloc_cpus < node->hw.cpus ? "MIXED"
							       : "ALLOC";

	if (!states || str_ieq(states, "CYCLE") || list_has(states, "ANY") ||
	    list_has(states, state))
		return true;
	return list_has(states, "NONDRAINED_IDLE") && !node->alloc_cpus &&
	       !(node->status.flags & NODE_DRAIN);
}

void health_check(struct cluster *c, const struct node *node)
{
	const struct hooks_conf *conf = &c->site->conf.hooks;

	if (conf->health_program.n)
		cluster_send(
			c, node->peer, MSG_RUN_HOOK,
			&(struct hook_order){ .name = "HealthCheckProgram",
					      .programs = conf->health_program,
					      .seconds = conf->health_timeout
								 ?: INFINITE });
}

/* With CYCLE each second of the interval has its share of the nodes. */
static uint32_t turns(const struct hooks_conf *conf)
{
	return list_has(conf->health_states, "CYCLE") ? conf->health_interval
						      : 1;
}

static void on_health_time(struct cluster *c, struct timer *timer)
{
	const struct hooks_conf *conf = &c->site->conf.hooks;
	const struct vec *nodes = &c->site->nodes;
	uint32_t stride = turns(conf);

	for (uint64_t i = timer->at % stride; i < nodes->n; i += stride)
		if (is_due(conf->health_states, nodes->v[i]))
			health_check(c, nodes->v[i]);
	health_arm(c);
}

void health_arm(struct cluster *c)
{
	const struct hooks_conf *conf = &c->site->conf.hooks;

	c->health.fire = on_health_time;
	if (conf->health_program.n && conf->health_interval &&
	    conf->health_interval != INFINITE)
		timer_set(c, &c->health,
			  c->now + conf->health_interval / turns(conf));
}
