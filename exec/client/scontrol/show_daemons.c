/* scontrol show daemons, slurmd and aliases: what runs on a host. */
#include <stdio.h>
#include <sys/statvfs.h>

#include "core/model/version.h"
#include "core/os/file.h"
#include "core/text/date.h"
#include "exec/agent/hardware.h"
#include "exec/client/scontrol/scontrol.h"
#include "exec/command.h"
#include "exec/home.h"

/* The nodes whose agents run here. */
static struct strs local_nodes(const char *home)
{
	struct strs all = { 0 }, running = { 0 };

	home_list_nodes(home, &all);
	EACH (const char, name, &all)
		if (home_daemon(home, name))
			strs_add(&running, name);
	strs_free(&all);
	return running;
}

int show_daemons(struct scontrol *s UNUSED, char **words UNUSED)
{
	const char *home = home_find(NULL, false);

	printf("%s%s\n", home_daemon(home, NULL) ? "slurmctld " : "",
	       local_nodes(home).n ? "slurmd" : "");
	return 0;
}

int show_aliases(struct scontrol *s, char **words)
{
	const char *host = words[0] ?: short_hostname();
	struct strs names = words[0] ? (struct strs){ 0 }
				     : local_nodes(home_find(NULL, false));
	const struct node_page *page = query_nodes(&s->rpc);

	EACH (const struct node, node, &page->nodes)
		if (str_eq(node->hostname, host) &&
		    !strs_has(&names, node->name))
			strs_add(&names, node->name);
	if (names.n)
		puts(strs_join(&names, " "));
	return 0;
}

static void add_step(const struct job_view *view, void *arg)
{
	struct buf *list = arg;

	buf_sep(list, ", ");
	buf_printf(list, "StepId=%u.", view->job->id);
	step_print_id(list, view->step->id);
}

struct step_search {
	struct filter on_node;
	struct buf found;
};

static void add_step_if_here(const struct job_view *view, void *arg)
{
	struct step_search *search = arg;
	struct job where = *view->job;

	where.node_list = view->step->node_list;
	if (filter_matches(&search->on_node, &where))
		add_step(view, &search->found);
}

static const char *active_steps(struct rpc *rpc, const char *node)
{
	struct step_search search = { 0 };
	struct job_query query = { .steps = true };

	strs_add(&search.on_node.nodes, node);
	query.filter = search.on_node;
	query_walk(rpc, &(struct job_walk){ &query, add_step_if_here, &search,
					    .no_jobs = true });
	return search.found.p ?: "NONE";
}

static void print_hardware(void)
{
	struct hardware hw;
	struct statvfs tmp = { 0 };
	struct err err;

	must(hardware_detect(&hw, NULL, &err), &err);
	statvfs("/tmp", &tmp);
	printf("Actual CPUs              = %u\n"
	       "Actual Boards            = %u\n"
	       "Actual sockets           = %u\n"
	       "Actual cores             = %u\n"
	       "Actual threads per core  = %u\n"
	       "Actual real memory       = %ju MB\n"
	       "Actual temp disk space   = %ju MB\n",
	       hw.cpus, hw.boards, hw.sockets, hw.cores, hw.threads,
	       (uintmax_t)hw.mem, (uintmax_t)tmp.f_blocks * tmp.f_frsize >> 20);
}

int show_agent(struct scontrol *s, char **words)
{
	const char *home = home_find(NULL, false);
	struct strs local = local_nodes(home);
	const char *name = words[0] ?: getenv("SLURMD_NODENAME") ?: local.n ? local.v[0] : NULL;
	const struct node_page *page;
	struct buf started = { 0 };

	if (!name || !strs_has(&local, name))
		fatal("the agent of %s does not run on this host",
		      name ?: "a node");
	page = query_nodes(&s->rpc);
	EACH (const struct node, node, &page->nodes)
		if (str_eq(node->name, name))
			print_date(&started, node->status.agent_start,
				   getenv("SLURM_TIME_FORMAT"), clock_now());
	printf("Active Steps             = %s\n", active_steps(&s->rpc, name));
	print_hardware();
	printf("Boot time                = %s\n"
	       "Hostname                 = %s\n"
	       "Slurmd PID               = %d\n"
	       "Slurmd Logfile           = %s/" HOME_LOGS "/node-%s.log\n"
	       "Version                  = " SLURM_VERSION "\n",
	       started.p ?: "Unknown", name, home_daemon(home, name), home,
	       name);
	return 0;
}
