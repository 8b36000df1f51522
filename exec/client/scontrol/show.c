/* scontrol show */
#include <stdio.h>

#include "core/text/hostlist.h"
#include "exec/client/scontrol/scontrol.h"
#include "exec/command.h"

static const char job_layout[] =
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
	"Socks/Node NtasksPerN:B:S:C\n"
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
	"TresPerTask\n"
	"MailUser MailType";

static const char node_layout[] = "NodeName CoresPerSocket\n"
				  "CPUAlloc CPUTot\n"
				  "AvailableFeatures\n"
				  "Gres\n"
				  "NodeAddr NodeHostName\n"
				  "RealMemory AllocMem Sockets\n"
				  "State ThreadsPerCore Weight\n"
				  "Reason";

static const char partition_layout[] = "PartitionName\n"
				       "Default\n"
				       "DefaultTime\n"
				       "MaxTime\n"
				       "Nodes\n"
				       "PriorityTier\n"
				       "State TotalCPUs TotalNodes";

static void show(const struct scontrol *s, const char *layout,
		 const struct field *fields, const void *row)
{
	struct style style = query_style(FOR_SCONTROL);
	struct buf text = { 0 };

	print_record(&text, layout, fields, row, &style, s->one_line);
	output(&text);
	buf_free(&text);
	buf_free(&style.scratch);
}

static int show_jobs(struct scontrol *s, char **words)
{
	struct job_query query = { 0 };
	struct vec views = { 0 };
	struct err err;

	must(job_refs_parse(words[0] ?: "", &query.filter.refs, &err), &err);
	query_queue(&s->rpc, &query, &views);
	EACH (const struct job_view, view, &views)
		show(s, job_layout, job_fields, view);
	if (!views.n)
		puts("No jobs in the system");
	return 0;
}

static int show_nodes(struct scontrol *s, char **words)
{
	const struct node_page *page = query_nodes(&s->rpc);
	struct strs wanted = { 0 }, known = { 0 };
	struct err err;

	must(hostlist_expand(words[0] ?: "", &wanted, &err), &err);
	EACH (struct node, node, &page->nodes) {
		if (wanted.n && !strs_has(&wanted, node->name))
			continue;
		strs_add(&known, node->name);
		show(s, node_layout, node_fields,
		     &(struct node_view){ .nodes = { (void **)&node, 1 } });
	}
	EACH (const char, name, &wanted) {
		if (!strs_has(&known, name)) {
			printf("Node %s not found\n", name);
			return 1;
		}
	}
	return 0;
}

static int show_partitions(struct scontrol *s, char **words)
{
	const struct node_page *page = query_nodes(&s->rpc);
	bool found = !words[0];

	EACH (const struct partition, p, &page->partitions) {
		if (words[0] ? !str_eq(words[0], p->name)
			     : p->hidden && !s->all)
			continue;
		found = true;
		show(s, partition_layout, node_fields,
		     &(struct node_view){ p });
	}
	if (!found)
		printf("Partition %s not found\n", words[0]);
	return !found;
}

static int show_hostnames(struct scontrol *s UNUSED, char **words)
{
	const char *list = words[0] ?: getenv("SLURM_JOB_NODELIST");
	struct strs names = { 0 };
	struct err err;

	if (!list)
		fatal("host list is empty");
	must(hostlist_expand(list, &names, &err), &err);
	EACH (const char, name, &names)
		puts(name);
	return 0;
}

int scontrol_show(struct scontrol *s, char **words)
{
	static const struct subcommand entities[] = {
		{ "jobs", show_jobs },
		{ "nodes", show_nodes },
		{ "partitions", show_partitions },
		{ "hostnames", show_hostnames },
		{ "config", scontrol_show_config },
		{ 0 },
	};

	return subcommand_run(entities, s, words, "entity");
}
