/* sluice profile: the time series that --profile kept, as CSV. */
#include "core/text/hostlist.h"
#include "core/text/ranges.h"
#include "exec/applets.h"
#include "exec/client/query.h"
#include "exec/client/tour.h"
#include "exec/command.h"

#define HEADINGS \
	"job,step,node,time,elapsed_s,cpu_s,cpus_busy,rss_bytes,read_bytes,written_bytes\n"

struct export
{
	struct buf text;
	struct rpc rpc; /* for running steps */
	struct job_query query;
	uint32_t rows;
	uint32_t
		resume; /* as query.profiles, if one reply could not hold all */
};

static void add_series(struct export *x, const struct step *step,
		       const struct vec *samples)
{
	struct sample last = { 0 };
	struct strs nodes = { 0 };
	struct err err;

	hostlist_expand(step->node_list ?: "", &nodes, &err);
	EACH (const struct sample, s, samples) {
		if (s->node != last.node)
			last = (struct sample){ 0 };
		buf_printf(&x->text, "%s%u,", x->rows++ ? "" : HEADINGS,
			   step->job_id);
		step_print_id(&x->text, step->id);
		buf_printf(
			&x->text, ",%s,%jd,%.1f,%.2f,%.2f,%ju,%ju,%ju\n",
			s->node < nodes.n ? nodes.v[s->node] : "",
			(intmax_t)(step->start + s->milliseconds / 1000),
			(double)s->milliseconds / 1e3,
			(double)s->cpu_time / 1e6,
			(double)(s->cpu_time -
				 MIN(last.cpu_time, s->cpu_time)) /
				1e3 /
				(double)MAX(s->milliseconds - last.milliseconds,
					    1),
			(uintmax_t)s->rss, (uintmax_t)s->read,
			(uintmax_t)s->written);
		last = *s;
	}
	strs_free(&nodes);
	output_some(&x->text);
}

static void add_running(struct export *x, const struct step *step)
{
	struct err err;
	struct measurement *m = rpc_call(
		&x->rpc, MSG_MEASURE,
		&(struct run_id){ step->job_id, step->restarts, step->id },
		&err);

	if (!m)
		fatal("%s", err.msg);
	add_series(x, step, &m->profile);
	wire_free(measurement_schema, m);
}

static void visit(const struct job_view *view, void *arg)
{
	struct export *x = arg;
	const struct job_ref *ref = x->query.filter.refs.v[0];

	/* An array's id also names its other tasks. */
	if (!ref->tasks.n && view->job->id != ref->id)
		return;
	for (uint32_t i = x->query.profiles - 1;
	     i < view->steps.n && !x->resume; i++) {
		const struct step *step = view->steps.v[i];

		if (step->profile_left_out)
			x->resume = i + 1;
		else if (ref->has_step && step->id != ref->step)
			continue;
		else if (step->end)
			add_series(x, step, &step->profile);
		else
			add_running(x, step);
	}
}

int profile_main(char **args)
{
	struct opts o = { (const struct opt[]){ { 0 } } };
	struct export x = { .query.steps = true, .resume = 1 };
	const struct vec *refs = &x.query.filter.refs;
	struct err err;

	command_parse(&o, args, "JOB[.STEP]");
	EACH (const char, operand, &o.operands)
		must(job_refs_parse(operand, &x.query.filter.refs, &err), &err);
	if (refs->n != 1 ||
	    ranges_count(&((struct job_ref *)refs->v[0])->tasks) > 1)
		fatal("name one job, as in: sluice profile 1234");
	tour_settle(&x.rpc,
		    &(struct tour_scope){ .refs = &x.query.filter.refs });
	while (x.resume) {
		x.query.profiles = x.resume;
		x.resume = 0;
		query_walk(&(struct rpc){ .cluster = x.rpc.cluster },
			   &(struct job_walk){ &x.query, visit, &x,
					       .history = true,
					       .no_steps = true });
	}
	if (!x.rows)
		fatal("job %s has no samples; a job keeps them if it is submitted with --profile=task",
		      o.operands.v[0]);
	output(&x.text);
	return 0;
}
