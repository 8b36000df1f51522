/* seff: how much of what a job held it used. */
#include "core/os/file.h"
#include "core/os/user.h"
#include "core/text/quantity.h"
#include "core/text/words.h"
#include "exec/applets.h"
#include "exec/client/query.h"
#include "exec/client/tour.h"
#include "exec/command.h"

/* A job that is shorter says little about what it needs. */
enum { JUDGED_SECONDS = 60, MEGABYTE = 1 << 20 };

struct report {
	struct buf text;
	uint32_t jobs;
};

static void add_size(struct buf *out, const char *before, double bytes)
{
	static const char *const units[] = { "MB", "GB", "TB", "PB" };
	size_t unit = 0;

	for (bytes /= MEGABYTE; bytes >= 1024 && unit < LEN(units) - 1; unit++)
		bytes /= 1024;
	buf_printf(out, "%s%.2f %s", before, bytes, units[unit]);
}

static void add_time(struct buf *out, const char *before, int64_t seconds)
{
	buf_adds(out, before);
	print_seconds(out, seconds, true);
}

static double percent(double part, double whole)
{
	return whole > 0 ? 100 * part / whole : 0;
}

static void add_identity(struct buf *out, const struct job_view *view)
{
	const struct job *j = view->job;

	buf_printf(out, "Job ID: %u\n", j->id);
	if (j->array_id) {
		buf_adds(out, "Array Job ID: ");
		job_print_id(out, j);
		buf_addc(out, '\n');
	}
	buf_printf(out, "Cluster: %s\nUser/Group: %s/%s\nState: %s",
		   view->cluster, j->user, group_name(j->gid),
		   state_name(j->state));
	if (job_has_ended(j))
		buf_printf(out, " (exit code %d)", j->status >> 8 & 0xff);
	if (j->tres.nodes > 1 || j->tres.cpus > 1)
		buf_printf(out, "\nNodes: %u\nCores per node: %u\n",
			   j->tres.nodes, j->tres.cpus / MAX(j->tres.nodes, 1));
	else
		buf_printf(out, "\nCores: %u\n", j->tres.cpus);
}

/* The most that any step held. Its tasks need not have peaked together. */
static uint64_t peak_memory(const struct job_view *view)
{
	uint64_t peak = 0;

	EACH (const struct step, step, &view->steps) {
		const struct usage *used = &step->usage;

		peak = MAX(peak, MAX(used->max_rss,
				     MIN(used->rss.total,
					 used->max_rss * step->tres.nodes)));
	}
	return peak;
}

static void add_advice(struct buf *out, const struct job *j,
		       const struct usage *used, int64_t elapsed)
{
	double busy = (double)(used->user_time + used->system_time) / 1e6 /
		      (double)MAX(elapsed, 1);
	uint64_t enough = DIV_UP(used->max_rss + used->max_rss / 4,
				 UINT64_C(100) * MEGABYTE) *
			  100;

	if (j->state == OUT_OF_MEMORY && j->note) {
		buf_adds(out, "Advice: ");
		print_safe(out, j->note);
		buf_addc(out, '\n');
	}
	if (j->state != COMPLETED || elapsed < JUDGED_SECONDS)
		return;
	if (j->tres.cpus > 1 && 2 * busy < j->tres.cpus)
		buf_printf(
			out,
			"Advice: it kept %.1f of its %u CPUs busy; with fewer it would start sooner\n",
			busy, j->tres.cpus);
	if (enough && 2 * enough * j->tres.nodes < j->tres.mem)
		buf_printf(out, "Advice: --mem=%juM would have been enough\n",
			   (uintmax_t)enough);
}

static void visit(const struct job_view *view, void *arg)
{
	struct report *report = arg;
	struct buf *out = &report->text;
	const struct job *j = view->job;
	struct usage used = job_view_usage(view);
	int64_t elapsed = job_elapsed(j, clock_now());
	double cpu = (double)(used.user_time + used.system_time) / 1e6,
	       held = (double)j->tres.mem * MEGABYTE,
	       peak = (double)peak_memory(view);

	if (report->jobs++)
		buf_addc(out, '\n');
	add_identity(out, view);
	if (!j->start) {
		buf_printf(
			out,
			"Efficiency not available for jobs in the %s state.\n",
			state_name(j->state));
		return;
	}
	if (j->imported) {
		add_time(out, "Job Wall-clock time: ", elapsed);
		buf_adds(
			out,
			"\nEfficiency not available: the job was imported without its usage.\n");
		output_some(out);
		return;
	}
	add_time(out, "CPU Utilized: ", (int64_t)cpu);
	buf_printf(out, "\nCPU Efficiency: %.2f%%",
		   percent(cpu, (double)elapsed * j->tres.cpus));
	add_time(out, " of ", elapsed * j->tres.cpus);
	add_time(out, " core-walltime\nJob Wall-clock time: ", elapsed);
	add_size(out, "\nMemory Utilized: ", peak);
	buf_printf(out, "\nMemory Efficiency: %.2f%%", percent(peak, held));
	add_size(out, " of ", held);
	buf_addc(out, '\n');
	if (!job_has_ended(j))
		buf_printf(
			out,
			"WARNING: only steps that have ended are counted; see sstat -a -j %u\n",
			j->id);
	add_advice(out, j, &used, elapsed);
	output_some(out);
}

int seff_main(char **args)
{
	static const struct opt options[] = { CLUSTERS_OPTION(0), { 0 } };
	struct job_query query = { .steps = true };
	struct tour_scope scope = { .refs = &query.filter.refs };
	struct opts o = { options, &scope };
	struct rpc rpc = { 0 };
	struct report report = { 0 };
	struct err err;

	command_parse(&o, args, "JOB...");
	EACH (const char, operand, &o.operands)
		must(job_refs_parse(operand, &query.filter.refs, &err), &err);
	if (!query.filter.refs.n)
		fatal("name a job, as in: seff 1234");
	TOUR (t, &rpc, &scope)
		query_walk(&rpc, &(struct job_walk){ &query, visit, &report,
						     .history = true,
						     .no_steps = true });
	if (!report.jobs)
		fatal("Job not found.");
	output(&report.text);
	return 0;
}
