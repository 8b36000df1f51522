/* Calling ResumeProgram, SuspendProgram and ResumeFailProgram, once for all the
 * nodes of a turn. They run as hooks, which are not run twice under one name.
 */
#include "core/cluster/power.h"

#include "core/text/json.h"
#include "core/text/quantity.h"

/* In the place of a job's enum hook, in a run whose job is the call's number.
 */
#define STEP_OF_PROGRAM UINT32_MAX

/* A program may outlast the timeouts by this much before it is killed. */
enum { GRACE_SECONDS = 60 };

static const struct {
	const char *key;
	enum power_state leaves;
} programs[NPROGRAMS] = {
	[PROGRAM_RESUME] = { "ResumeProgram", POWER_RISING },
	[PROGRAM_SUSPEND] = { "SuspendProgram", POWER_FALLING },
	[PROGRAM_RESUME_FAIL] = { "ResumeFailProgram", POWER_OFF },
};

void program_ask(struct cluster *c, struct node *node,
		 enum power_program program)
{
	struct power *p = c->power;

	power_set(c, node, programs[program].leaves);
	if (!c->site->conf.power.programs[program])
		return;
	if (!p->open_calls[program]) {
		p->open_calls[program] = ++p->record.last_call;
		power_save_record(c);
	}
	node->status.call = p->open_calls[program];
	node->status.program = program;
	node_changed(c, node);
	bit_set(&p->untold, node->index);
}

static void put_text_or_null(struct json *w, const char *key, const char *text)
{
	if (text)
		json_text(w, key, text);
	else
		json_nothing(w, key);
}

static void put_nodes(struct json *w, const char *key, const struct site *site,
		      const struct bitmap *nodes)
{
	char *list = site_fold(site, nodes);

	json_text(w, key, list);
	free(list);
}

static const char *sharing_word(const struct site *site, const struct job *j)
{
	const struct partition *p = site_partition(site, job_partition(j));

	if (j->spec->exclusive == EXCLUSIVE_NODE ||
	    (p && p->sharing.mode == SHARING_EXCLUSIVE))
		return "NO";
	if (j->spec->exclusive == EXCLUSIVE_USER)
		return "USER";
	return j->spec->oversubscribe ? "YES" : "OK";
}

static void put_job(struct json *w, const struct site *site,
		    const struct job *j, const struct bitmap *resumed)
{
	struct bitmap its = { 0 };

	EACH (const struct share, share, &j->shares)
		if (share->node && bit_test(resumed, share->node->index))
			bit_set(&its, share->node->index);
	json_open(w, NULL, '{');
	put_text_or_null(w, "extra", j->spec->extra);
	json_number(w, "job_id", j->id);
	put_text_or_null(w, "features", j->spec->constraint);
	json_text(w, "nodes_alloc", j->node_list);
	put_nodes(w, "nodes_resume", site, &its);
	json_text(w, "oversubscribe", sharing_word(site, j));
	json_text(w, "partition", job_partition(j));
	put_text_or_null(w, "reservation", j->spec->reservation);
	json_close(w, '}');
	bitmap_free(&its);
}

static void write_resume_file(struct buf *out, const struct site *site,
			      const struct bitmap *nodes)
{
	struct json w = { out, true };
	struct idmap jobs = { 0 };

	BIT_EACH (i, nodes)
		EACH (struct job, j,
		      &((const struct node *)site->nodes.v[i])->jobs)
			if (job_is_booting(j))
				idmap_put(&jobs, j->id, j);
	json_open(&w, NULL, '{');
	put_nodes(&w, "all_nodes_resume", site, nodes);
	json_open(&w, "jobs", '[');
	IDMAP_EACH (const struct job, j, &jobs)
		put_job(&w, site, j, nodes);
	json_close(&w, ']');
	json_close(&w, '}');
	idmap_free(&jobs);
}

static uint32_t time_limit(const struct site *site, const struct bitmap *nodes)
{
	uint64_t longest = 0;

	BIT_EACH (i, nodes) {
		const struct power_times *times =
			&((const struct node *)site->nodes.v[i])->supply.times;

		longest = MAX(longest, MAX(times->rise, times->fall));
	}
	return MIN(longest + GRACE_SECONDS, INFINITE);
}

static void call(struct cluster *c, const struct node_status *of,
		 const struct bitmap *nodes)
{
	const char *key = programs[of->program].key,
		   *path = c->site->conf.power.programs[of->program];
	struct hook_order order = {
		.run = { of->call, of->program, STEP_OF_PROGRAM },
		.name = xasprintf("%s.%u", key, of->call),
		.argument = site_fold(c->site, nodes),
		.seconds = time_limit(c->site, nodes),
	};

	if (of->program == PROGRAM_RESUME)
		write_resume_file(&order.resume_file, c->site, nodes);
	env_set(&order.vars, "SLURM_CLUSTER_NAME", "%s",
		c->site->conf.cluster_name ?: "");
	if (path) {
		strs_add(&order.programs, path);
		cluster_log(c, "calling %s for %s", key, order.argument);
		cluster_send(c, PEER_HOOKS, MSG_RUN_HOOK, &order);
	}
	wire_clear(hook_order_schema, &order);
}

static const struct node_status *status_at(const struct cluster *c, int index)
{
	return &((const struct node *)c->site->nodes.v[index])->status;
}

void programs_call(struct cluster *c)
{
	struct power *p = c->power;

	BIT_EACH (first, &p->untold) {
		const struct node_status *status = status_at(c, first);
		struct bitmap nodes = { 0 };

		BIT_EACH (i, &p->untold)
			if (status_at(c, i)->call == status->call)
				bit_set(&nodes, i);
		if (status->call && status->program < NPROGRAMS)
			call(c, status, &nodes);
		bitmap_minus(&p->untold, &nodes);
		bitmap_free(&nodes);
	}
	memset(p->open_calls, 0, sizeof p->open_calls);
}

void programs_resume(struct cluster *c)
{
	EACH (const struct node, node, &c->site->nodes)
		if (node->status.call)
			bit_set(&c->power->untold, node->index);
}

bool program_ended(struct cluster *c, const struct run_result *result)
{
	if (result->run.step != STEP_OF_PROGRAM)
		return false;
	if (result->note)
		cluster_log(c, "%s failed: %s",
			    programs[result->run.restarts].key, result->note);
	EACH (struct node, node, &c->site->nodes) {
		if (node->status.call == result->run.job) {
			node->status.call = 0;
			node_changed(c, node);
		}
	}
	return true;
}
