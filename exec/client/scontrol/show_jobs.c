/* scontrol show job and step */
#include <stdio.h>

#include "core/model/gres.h"
#include "core/text/hostlist.h"
#include "core/text/ranges.h"
#include "exec/client/scontrol/scontrol.h"
#include "exec/command.h"

/* With --details, what it holds on each node stands between these two. */
static const char job_head[] =
	"JobId ArrayJobId ArrayTaskId ArrayTaskThrottle HetJobId HetJobOffset JobName\n"
	"UserId GroupId MCS_label\n"
	"Priority Nice Account QOS WCKey\n"
	"JobState Reason Dependency\n"
	"Requeue Restarts BatchFlag Reboot ExitCode\n"
	"DerivedExitCode\n"
	"RunTime TimeLimit TimeMin\n"
	"SubmitTime EligibleTime\n"
	"AccrueTime\n"
	"StartTime EndTime Deadline\n"
	"PreemptTime\n"
	"SuspendTime SecsPreSuspend\n"
	"Partition AllocNode:Sid\n"
	"ReqNodeList ExcNodeList\n"
	"NodeList SchedNodeList\n"
	"BatchHost\n"
	"NumNodes NumCPUs NumTasks CPUs/Task ReqB:S:C:T\n"
	"ReqTRES\n"
	"AllocTRES\n"
	"Socks/Node NtasksPerN:B:S:C";
static const char job_tail[] =
	"MinCPUsNode MinMemoryNode MinMemoryCPU MinTmpDiskNode\n"
	"Features DelayBoot\n"
	"Prefer\n"
	"Reservation\n"
	"OverSubscribe Contiguous Licenses Network\n"
	"Command\n"
	"WorkDir\n"
	"AdminComment\n"
	"SystemComment\n"
	"Comment\n"
	"Extra\n"
	"StdErr\n"
	"StdIn\n"
	"StdOut\n"
	"TresPerJob\n"
	"TresPerNode\n"
	"TresPerSocket\n"
	"TresPerTask\n"
	"CpusPerTres\n"
	"MemPerTres\n"
	"NtasksPerTRES\n"
	"TresBind\n"
	"MailUser MailType";

static const char step_layout[] = "StepId UserId StartTime TimeLimit\n"
				  "State Partition NodeList\n"
				  "Nodes CPUs Tasks Name Network\n"
				  "TRES";

struct showing {
	const struct scontrol *s;
	struct style style;
	struct vec head, tail;
	struct document document;
	uint32_t count;
};

static char *share_text(const struct share *share)
{
	struct buf text = { 0 };

	buf_adds(&text, "CPU_IDs=");
	bitmap_print(&text, &share->cpus);
	buf_printf(&text, " Mem=%ju GRES=", (uintmax_t)share->mem);
	amounts_print(&text, &share->gres);
	return buf_take(&text);
}

/* Neighbours on which it holds the same have one line. */
static void print_shares(struct buf *out, const struct vec *shares,
			 bool one_line)
{
	for (uint32_t i = 0; i < shares->n;) {
		char *text = share_text(shares->v[i]), *next = NULL, *nodes;
		struct strs names = { 0 };

		do {
			strs_add(&names,
				 ((const struct share *)shares->v[i])->name);
			free(next);
			next = ++i < shares->n ? share_text(shares->v[i])
					       : NULL;
		} while (str_eq(next, text));
		nodes = hostlist_fold(&names);
		buf_printf(out, "%sNodes=%s %s", one_line ? " " : "\n     ",
			   nodes, text);
		strs_free(&names);
		free(nodes);
		free(next);
		free(text);
	}
}

static void visit(const struct job_view *view, void *arg)
{
	struct showing *it = arg;
	struct buf *text = &it->document.text;
	bool one_line = it->s->one_line;

	it->count++;
	if (it->s->report.json) {
		document_add(&it->document,
			     view->step ? &running_step_json : &queued_job_json,
			     view, &it->style);
		return;
	}
	print_pairs(text, &it->head, view, &it->style, one_line, true);
	print_shares(text, &view->job->shares, one_line);
	print_pairs(text, &it->tail, view, &it->style, one_line, false);
	buf_adds(text, one_line ? "\n" : "\n\n");
	output_some(text);
}

static int show(struct scontrol *s, char **words, bool steps)
{
	bool json = s->report.json;
	struct job_query query = { .steps = steps,
				   .shares = !steps && (s->details || json) };
	struct showing it = {
		s, report_style(&s->report, json ? FOR_SQUEUE : FOR_SCONTROL)
	};
	struct err err;

	for (char **word = words; *word; word++)
		must(job_refs_parse(*word, &query.filter.refs, &err), &err);
	query.visible = !s->all && !query.filter.refs.n;
	columns_from_layout(steps ? step_layout : job_head,
			    steps ? step_fields : job_fields, &it.head);
	columns_from_layout(steps ? "" : job_tail, job_fields, &it.tail);
	if (json)
		document_open(&it.document, steps ? "steps" : "jobs");
	s->report.scope.refs = &query.filter.refs;
	TOUR (t, &s->rpc, &s->report.scope)
		query_walk(&s->rpc,
			   &(struct job_walk){
				   &query, visit, &it, .no_jobs = steps,
				   .lenient = s->report.scope.several });
	if (json)
		document_close(&it.document, &s->rpc);
	output(&it.document.text);
	if (it.count || json)
		return 0;
	if (!words[0]) {
		puts(steps ? "No job steps in the system"
			   : "No jobs in the system");
		return 0;
	}
	printf("Job %s%s not found\n", steps ? "step " : "", words[0]);
	return 1;
}

int show_jobs(struct scontrol *s, char **words)
{
	return show(s, words, false);
}

int show_steps(struct scontrol *s, char **words)
{
	return show(s, words, true);
}
