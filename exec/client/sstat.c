/* sstat: what running steps have used so far. */
#include "exec/applets.h"
#include "exec/client/query.h"
#include "exec/client/tour.h"
#include "exec/command.h"

#define DEFAULT_FORMAT \
	"JobID,MaxVMSize,MaxVMSizeNode,MaxVMSizeTask,AveVMSize,MaxRSS,MaxRSSNode,MaxRSSTask,AveRSS,MaxPages,MaxPagesNode," \
	"MaxPagesTask,AvePages,MinCPU,MinCPUNode,MinCPUTask,AveCPU,NTasks,AveCPUFreq,ReqCPUFreqMin,ReqCPUFreqMax,ReqCPUFreqGov," \
	"ConsumedEnergy,MaxDiskRead,MaxDiskReadNode,MaxDiskReadTask,AveDiskRead,MaxDiskWrite,MaxDiskWriteNode,MaxDiskWriteTask," \
	"AveDiskWrite,TRESUsageInAve,TRESUsageInMax,TRESUsageInTot,TRESUsageOutAve,TRESUsageOutMax,TRESUsageOutTot"

struct sstat {
	struct tour_scope scope;
	struct vec refs, columns;
	struct strs format;
	bool all_steps, no_header, parsable, parsable2, pids, no_convert,
		help_format;
	struct style style;
	struct ruled how;
	struct buf text;
	struct rpc rpc;
};

struct row {
	struct job_view view;
	const struct measurement *measured;
};

#define AT(member) offsetof(struct sstat, member)

static const struct opt options[] = {
	{ "allsteps", 'a', &type_flag, AT(all_steps), NULL,
	  "each running step, and not only the first" },
	CLUSTERS_OPTION(AT(scope)),
	{ "format", 'o', &type_list, AT(format), "LIST",
	  "these fields, each as NAME or NAME%WIDTH" },
	{ "fields", 0, &type_list, AT(format) },
	{ "helpformat", 'e', &type_flag, AT(help_format), NULL,
	  "list the fields of use; sacct's others work too" },
	{ "jobs", 'j', &type_job_refs, AT(refs), "LIST",
	  "these jobs or steps, such as 7, 7.0 or 7.batch" },
	{ "noconvert", 0, &type_flag, AT(no_convert), NULL,
	  "give all sizes in kilobytes" },
	{ "noheader", 'n', &type_flag, AT(no_header), NULL,
	  "leave out the headings" },
	{ "parsable", 'p', &type_flag, AT(parsable), NULL,
	  "end each field with |" },
	{ "parsable2", 'P', &type_flag, AT(parsable2), NULL,
	  "put | between fields" },
	{ "pidformat", 'i', &type_flag, AT(pids), NULL,
	  "list the tasks' process ids" },
	{ "verbose", 'v' },
	{ 0 },
};

static struct value get_pids(const void *row, struct style *style)
{
	const struct u32s *pids = &((const struct row *)row)->measured->pids;

	buf_cut(&style->scratch, 0);
	for (uint32_t i = 0; i < pids->n; i++) {
		buf_sep(&style->scratch, ",");
		buf_addu(&style->scratch, pids->v[i]);
	}
	return V_SCRATCH(style);
}

static const struct field fields[] = {
	{ .sacct = "Pids", 20, .get = get_pids },
	{ .more = job_fields },
};

static void show(struct sstat *s, const struct job_view *view)
{
	struct step step = *view->step;
	struct row row = { *view };
	struct err err;

	row.measured = rpc_call(
		&s->rpc, MSG_MEASURE,
		&(struct run_id){ step.job_id, step.restarts, step.id }, &err);
	if (!row.measured && err.code == E_ALREADY_DONE)
		return;
	if (!row.measured)
		fatal("%s", err.msg);
	if (row.measured->silent)
		complain("%u nodes of job %u did not answer, and are left out",
			 row.measured->silent, step.job_id);
	step.usage = row.measured->usage;
	row.view.step = &step;
	print_ruled_row(&s->text, &s->columns, &row, &s->style, &s->how);
	output(&s->text);
}

struct search {
	struct sstat *sstat;
	const struct job_ref *ref;
	uint32_t shown;
};

static void visit(const struct job_view *view, void *arg)
{
	struct search *search = arg;
	const struct job_ref *ref = search->ref;
	uint32_t first = UINT32_MAX;

	/* The batch step has a higher number than any other. */
	EACH (const struct step, step, &view->steps)
		if (step->id < first)
			first = step->id;
	EACH (const struct step, step, &view->steps) {
		if (ref->has_step
			    ? step->id == ref->step
			    : search->sstat->all_steps || step->id == first) {
			show(search->sstat,
			     &(struct job_view){ view->job, step,
						 view->cluster });
			search->shown++;
		}
	}
}

static void show_ref(struct sstat *s, const struct job_ref *ref)
{
	struct job_query query = { .steps = true };
	struct search search = { s, ref };
	struct buf name = { 0 };

	vec_add(&query.filter.refs, &(struct job_ref){ ref->id, ref->tasks });
	s->scope.refs = &query.filter.refs;
	TOUR (t, &s->rpc, &s->scope) {
		struct rpc pages = { .cluster = s->rpc.cluster };

		query_walk(&pages, &(struct job_walk){ &query, visit, &search,
						       .no_steps = true,
						       .lenient = true });
		rpc_close(&pages);
	}
	job_ref_print(&name, ref);
	if (!search.shown && ref->has_step)
		complain("StepId=%s not found running.", name.p);
	else if (!search.shown)
		complain("no steps running for job %s", name.p);
}

static void list_fields(struct buf *text)
{
	struct strs names = { 0 };

	strs_split(&names, DEFAULT_FORMAT ",NodeList,Pids", ",");
	for (uint32_t i = 0; i < names.n; i++)
		buf_printf(text,
			   i % 4 == 3 || i == names.n - 1 ? "%s\n" : "%-20s",
			   names.v[i]);
	output(text);
}

int sstat_main(char **args)
{
	struct sstat s = { .style = query_style(FOR_SACCT) };
	struct opts o = { options, &s };
	struct err err;

	command_parse(&o, args, "[OPTION...] -j JOB[.STEP][,...]");
	if (s.help_format) {
		list_fields(&s.text);
		return 0;
	}
	EACH (const char, operand, &o.operands)
		must(job_refs_parse(operand, &s.refs, &err), &err);
	if (!s.refs.n)
		fatal("You didn't give me any jobs to stat.");
	s.style.unit = s.no_convert ? 'K' : 0;
	s.how = (struct ruled){ s.parsable || s.parsable2 ? "|" : NULL,
				!s.parsable2 };
	must(columns_from_sacct(s.pids	     ? "JobID,NodeList%20,Pids"
				: s.format.n ? strs_join(&s.format, ",")
					     : DEFAULT_FORMAT,
				fields, &s.columns, &err),
	     &err);
	if (!s.no_header)
		print_ruled_row(&s.text, &s.columns, NULL, &s.style, &s.how);
	output(&s.text);
	EACH (const struct job_ref, ref, &s.refs)
		show_ref(&s, ref);
	return 0;
}
