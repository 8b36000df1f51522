#include "exec/client/allocate.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "core/base/map.h"
#include "core/model/distribution.h"
#include "core/os/file.h"
#include "core/text/date.h"
#include "core/text/hostlist.h"
#include "exec/command.h"

static char *too_late;
static size_t too_late_len;
static int too_late_status;

static void on_too_late(int signal UNUSED)
{
	ssize_t written UNUSED = write(STDERR_FILENO, too_late, too_late_len);

	_exit(too_late_status);
}

void wait_begin(uint32_t seconds, const char *message)
{
	if (!seconds)
		return;
	too_late = xasprintf("%s: error: %s: %s\n", command_name, message,
			     err_text(E_NODES_BUSY));
	too_late_len = strlen(too_late);
	too_late_status =
		(int)strtol(getenv("SLURM_EXIT_IMMEDIATE") ?: "1", NULL, 10);
	signal(SIGALRM, on_too_late);
	alarm(seconds);
}

void wait_end(void)
{
	if (too_late)
		alarm(0);
}

struct strs components_parse(struct vec *components, uint32_t cmd, char **args,
			     const char *usage)
{
	for (;;) {
		struct job_opts *o = NEW(struct job_opts);
		struct strs rest;

		o->spec.kind = cmd == SALLOC ? JOB_SALLOC : JOB_BATCH;
		rest = submit_parse(o, cmd, args, usage);
		vec_add(components, o);
		if (!rest.n || !str_eq(rest.v[0], ":"))
			return rest;
		args = rest.v + 1;
	}
}

void component_inherit(struct job_opts *o, const struct job_opts *earlier)
{
	const struct spec *from = &earlier->spec;
	struct spec *merged = wire_dup(
		spec_schema, &(struct spec){ .account = from->account,
					     .comment = from->comment,
					     .name = from->name,
					     .nice = from->nice,
					     .no_kill = from->no_kill,
					     .no_shell = from->no_shell,
					     .qos = from->qos,
					     .requeue = from->requeue,
					     .time_limit = from->time_limit,
					     .time_min = from->time_min,
					     .wckey = from->wckey,
					     .work_dir = from->work_dir,
					     .export = from->export });

	wire_merge(spec_schema, merged, &o->spec);
	o->spec = *merged;
	free(merged);
}

void components_complete(const struct vec *components, const char *name)
{
	struct job_opts *first = components->v[0];
	const struct job_opts *earlier = NULL;

	EACH (struct job_opts, o, components) {
		if (earlier)
			component_inherit(o, earlier);
		submit_complete(o);
		o->spec.name = o->spec.name ?: xstrdup(name);
		/* These are about the command, wherever they stand. */
		first->parsable |= o->parsable;
		first->quiet |= o->quiet;
		first->wait |= o->wait;
		first->clusters = first->clusters ?: o->clusters;
		earlier = o;
	}
}

/* With an arbitrary distribution, a host is listed once for each of its tasks.
 * The job gets each of them, with room for the most that any one has. */
static void hold_listed_hosts(struct spec *spec)
{
	struct strs hosts = { 0 };
	struct map counts = { 0 };
	struct distribution d;
	struct err err;

	must(distribution_parse(spec->distribution, &d, &err), &err);
	if (d.nodes != SPREAD_ARBITRARY)
		return;
	must(hostlist_expand(spec->nodelist ?: "", &hosts, &err), &err);
	if (!hosts.n)
		fatal("--distribution=arbitrary needs --nodelist or SLURM_HOSTFILE");
	spec->ntasks = spec->ntasks ?: hosts.n;
	EACH (const char, host, &hosts) {
		uint32_t *count =
			map_get(&counts, host, strlen(host)) ?: NEW(uint32_t);

		map_put(&counts, host, strlen(host), count);
		spec->min_cpus =
			MAX(spec->min_cpus,
			    (*count + 1) * MAX(spec->cpus_per_task, 1));
		++*count;
	}
	hostlist_sort(&hosts);
	spec->nodes.min = spec->nodes.max = hosts.n;
}

struct spec component_spec(const struct job_opts *o)
{
	struct spec spec = o->spec;

	hold_listed_hosts(&spec);
	return spec;
}

/* Each component is tried by itself. It exits, unless the job is to move. */
static void test_only(struct rpc *rpc, const struct vec *components,
		      struct submission s)
{
	s.test_only = true;
	EACH (struct job_opts, o, components) {
		struct spec spec = component_spec(o);
		const struct receipt *r;
		struct buf when = { 0 };

		s.spec = &spec;
		r = submit_send(rpc, &s, "allocation failure");
		if (!r)
			return;
		print_date(&when, r->start, getenv("SLURM_TIME_FORMAT"),
			   clock_now());
		say("Job %u to start at %s using %u processors on nodes %s in partition %s",
		    r->job, buf_str(&when), r->cpus, r->nodes, r->partition);
	}
	command_exit(0);
}

const struct receipt *components_submit(struct rpc *rpc,
					const struct vec *components,
					struct submission first,
					struct u32s *ids, const char *what)
{
	const struct receipt *receipt = NULL;

	EACH (const struct job_opts, o, components) {
		if (o->test_only) {
			test_only(rpc, components, first);
			return NULL;
		}
	}
	EACH (struct job_opts, o, components) {
		struct spec spec = component_spec(o);
		const struct receipt *got;

		first.spec = &spec;
		first.het_size = components->n > 1 ? components->n : 0;
		first.het_id = receipt ? receipt->job : 0;
		got = submit_send(rpc, &first, what);
		if (!got)
			return NULL;
		first.movable = false;
		receipt = receipt ?: got;
		u32s_add(ids, got->job);
	}
	return receipt;
}

const struct strs *allocate(struct rpc *rpc, const struct vec *components,
			    struct u32s *ids, bool wanted)
{
	const struct job_opts *o = components->v[0];
	const char *what = o->spec.kind == JOB_SRUN
				   ? "Unable to allocate resources"
				   : "Job submit/allocate failed";
	const struct receipt *receipt = components_submit(
		rpc, components, (struct submission){ 0 }, ids, what);
	const struct strs *vars;

	if (receipt->started && !wanted)
		return NULL;
	wait_begin(receipt->started ? 0 : o->step.immediate, what);
	vars = submit_await_start(rpc, o, receipt);
	wait_end();
	return vars;
}
