#include "core/cluster/agent.h"

#include <sys/wait.h>

struct run {
	struct run_id id;
	struct run_result *result; /* once it has ended */
};

static void run_free(void *arg)
{
	struct run *run = arg;

	wire_free(run_result_schema, run->result);
	free(run);
}

void agent_free(struct agent *a)
{
	map_free(&a->runs, run_free);
	wire_clear(registration_schema, &a->self);
}

void agent_adopt(struct agent *a, const struct run_id *id)
{
	struct run *run = NEW(struct run);

	run->id = *id;
	map_put(&a->runs, VAR_KEY(*id), run);
}

void agent_disown(struct agent *a, const struct run_id *id)
{
	a->host.unclaim(a->host.arg, id);
	run_free(map_del(&a->runs, VAR_KEY(*id)));
	if (a->connected)
		agent_register(a);
}

void agent_run_ended(struct agent *a, const struct run_result *result)
{
	struct run *run = map_get(&a->runs, VAR_KEY(result->run));

	if (!run || run->result)
		return;
	run->result = wire_dup(run_result_schema, result);
	if (a->connected)
		a->host.send(a->host.arg, MSG_RUN_ENDED, result);
}

void agent_register(struct agent *a)
{
	struct registration r = a->self;
	struct vec runs = { 0 };

	a->connected = true;
	map_values(&a->runs, &runs);
	EACH (struct run, run, &runs) {
		if (run->result)
			a->host.send(a->host.arg, MSG_RUN_ENDED, run->result);
		else
			vec_add(&r.runs, &run->id);
	}
	a->host.send(a->host.arg, MSG_REGISTER, &r);
	vec_free(&r.runs);
	vec_free(&runs);
}

void agent_disconnected(struct agent *a)
{
	a->connected = false;
}

static void launch(struct agent *a, const struct launch *l)
{
	struct run_result failure = { .run = l->run,
				      .status = W_EXITCODE(1, 0),
				      .state = FAILED };
	struct err err;
	int rc;

	/* The controller writes off an earlier boot's work when we register. */
	if (l->boot != a->self.boot || map_get(&a->runs, VAR_KEY(l->run)))
		return;
	agent_adopt(a, &l->run);
	if (!l->spec || !l->share || !l->user)
		rc = err_set(
			&err,
			"the controller could not read the job's script or environment");
	else
		rc = a->host.start(a->host.arg, l, &err);
	if (rc == START_DECLINED)
		agent_disown(a, &l->run);
	if (rc >= 0)
		return;
	failure.note = err.msg;
	agent_run_ended(a, &failure);
}

void agent_receive(struct agent *a, enum msg_type type, const void *body)
{
	const struct run_id *id = body; /* each of the three starts with one */
	struct run *run = map_get(&a->runs, VAR_KEY(*id));

	if (type == MSG_LAUNCH) {
		launch(a, body);
	} else if (type == MSG_CONTROL && run && !run->result) {
		a->host.control(a->host.arg, body);
	} else if (type == MSG_FORGET && run && run->result) {
		a->host.unclaim(a->host.arg, id);
		run_free(map_del(&a->runs, VAR_KEY(*id)));
	}
}
