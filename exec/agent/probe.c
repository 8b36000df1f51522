/* Answering `sluice doctor`, beside the loop. */
#include "exec/agent/checkup.h"
#include "exec/agent/daemon.h"
#include "exec/task/hierarchy.h"

struct question {
	struct daemon *daemon;
	struct probe *probe;
};

static void examine(void *arg)
{
	const struct question *q = arg;

	checkup(q->daemon->node.home, q->probe);
}

static void answer(void *arg)
{
	struct question *q = arg;

	if (q->daemon->agent.connected)
		uplink_send(q->daemon, MSG_PROBED, q->probe);
	wire_free(probe_schema, q->probe);
	free(q);
}

static char *describe_confinement(const struct node_context *node)
{
	struct buf lines = { 0 };
	struct hierarchy h;

	hierarchy_find(&h, node->spool);
	hierarchy_describe(&lines, &h, &node->conf.confine);
	hierarchy_free(&h);
	return lines.p;
}

void probe_answer(struct daemon *d, struct probe *probe)
{
	struct question *q = NEW(struct question);

	*q = (struct question){ d, probe };
	free(probe->confinement);
	probe->confinement =
		d->spawner >= 0 ? describe_confinement(&d->node) : NULL;
	d->prober = d->prober ?: worker_new(d->base);
	worker_add(d->prober, examine, answer, q);
}
