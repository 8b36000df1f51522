/* scontrol show node and partition */
#include <stdio.h>

#include "core/model/roster.h"
#include "core/text/hostlist.h"
#include "exec/client/scontrol/scontrol.h"
#include "exec/command.h"

#define NODE_LAYOUT(details) \
	"NodeName CoresPerSocket\n" \
	"CPUAlloc CPUEfctv CPUTot CPULoad\n" \
	"AvailableFeatures\n" \
	"ActiveFeatures\n" \
	"Gres\n" details "NodeAddr NodeHostName Port Version\n" \
	"RealMemory AllocMem FreeMem Sockets Boards\n" \
	"State ThreadsPerCore TmpDisk Weight\n" \
	"Partitions\n" \
	"BootTime SlurmdStartTime\n" \
	"ResumeAfterTime\n" \
	"CfgTRES\n" \
	"AllocTRES\n" \
	"Reason\n" \
	"Comment\n" \
	"Extra\n" \
	"ReservationName"

static const char partition_layout[] =
	"PartitionName\n"
	"AllowGroups AllowAccounts DenyAccounts AllowQos DenyQos\n"
	"AllocNodes Default QoS\n"
	"DefaultTime ExclusiveUser GraceTime Hidden\n"
	"MaxNodes MaxTime MinNodes LLN MaxCPUsPerNode\n"
	"Nodes\n"
	"PriorityJobFactor PriorityTier RootOnly ReqResv OverSubscribe\n"
	"OverTimeLimit PreemptMode\n"
	"State TotalCPUs TotalNodes\n"
	"DefCpuPerGPU DefMemPerGPU\n"
	"DefMemPerCPU DefMemPerNode MaxMemPerCPU MaxMemPerNode\n"
	"TRES\n"
	"TRESBillingWeights\n"
	"ResumeTimeout SuspendTimeout SuspendTime PowerDownOnIdle";

static void print_json(struct scontrol *s, const struct vec *views,
		       const char *key, const struct json_layout *layout)
{
	struct style style = report_style(&s->report, FOR_SQUEUE);
	struct document d;

	document_open(&d, key);
	EACH (const struct node_view, view, views)
		document_add(&d, layout, view, &style);
	document_close(&d, &s->rpc);
}

static void print_records(const struct scontrol *s, const struct vec *views,
			  const char *layout, const struct field *table)
{
	struct style style = report_style(&s->report, FOR_SCONTROL);
	struct vec columns = { 0 };
	struct buf text = { 0 };

	columns_from_layout(layout, table, &columns);
	EACH (const struct node_view, view, views) {
		print_pairs(&text, &columns, view, &style, s->one_line, true);
		buf_adds(&text, s->one_line ? "\n" : "\n\n");
		output_some(&text);
	}
	output(&text);
}

/* The rest are shown all the same. */
static int report_missing(const struct scontrol *s, const char *kind,
			  const struct strs *names)
{
	EACH (const char, name, names)
		fprintf(s->report.json ? stderr : stdout, "%s %s not found\n",
			kind, name);
	return names->n > 0;
}

int show_nodes(struct scontrol *s, char **words)
{
	const struct node_page *page = query_nodes(&s->rpc);
	struct strs names = { 0 }, missing = { 0 };
	struct vec views = { 0 };
	struct roster roster;
	struct err err;

	roster_init(&roster, &page->nodes, &page->partitions, page->cluster);
	for (char **word = words; *word; word++)
		must(hostlist_expand(*word, &names, &err), &err);
	EACH (const char, name, &names) {
		struct node_view *view =
			map_get(&roster.by_name, STR_KEY(name));

		if (view)
			vec_add(&views, view);
		else
			strs_add(&missing, name);
	}
	EACH (struct node_view, view, &roster.nodes)
		if (!names.n &&
		    (s->all || s->future ||
		     !(((struct node *)view->nodes.v[0])->status.flags &
		       NODE_FUTURE)))
			vec_add(&views, view);
	if (s->report.json)
		print_json(s, &views, "nodes", &node_json);
	else
		print_records(s, &views,
			      s->details ? NODE_LAYOUT("GresUsed\n")
					 : NODE_LAYOUT(""),
			      node_fields);
	return report_missing(s, "Node", &missing);
}

int show_partitions(struct scontrol *s, char **words)
{
	const struct node_page *page = query_nodes(&s->rpc);
	struct strs missing = { 0 };
	struct vec views = { 0 };
	struct roster roster;

	roster_init(&roster, &page->nodes, &page->partitions, page->cluster);
	EACH (struct node_view, view, &roster.partitions)
		if (words[0] ? str_eq(words[0], view->partition->name)
			     : s->all || !strs_has(&page->hidden,
						   view->partition->name))
			vec_add(&views, view);
	if (words[0] && !views.n)
		strs_add(&missing, words[0]);
	if (s->report.json)
		print_json(s, &views, "partitions", &partition_json);
	else if (views.n || missing.n)
		print_records(s, &views, partition_layout, partition_fields);
	else
		puts("No partitions in the system");
	return report_missing(s, "Partition", &missing);
}
