#include "exec/client/srun/request.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <stdio.h>
#include <unistd.h>

#include "core/os/file.h"
#include "core/text/ranges.h"
#include "exec/client/allocate.h"
#include "exec/client/srun/watch.h"
#include "exec/command.h"

#define SYNOPSIS "[OPTION...] PROGRAM [ARGUMENT...] [: ...]"

enum { MULTI_PROG_MAX = 1 << 20 };

/* The words of one component, and what they say without the variables. */
struct phrase {
	struct strs words, command;
	struct job_opts given;
};

static void split(struct vec *phrases, char **args)
{
	do {
		struct phrase *phrase = NEW(struct phrase);
		struct opts opts = { job_options, &phrase->given, SRUN,
				     .stop_at_operand = true };
		size_t n = 0, colon = 0;
		struct err err;

		must(opts_parse(&opts, args, &err), &err);
		while (args[n])
			n++;
		for (; colon < opts.operands.n &&
		       !str_eq(opts.operands.v[colon], ":");
		     colon++)
			strs_add(&phrase->command, opts.operands.v[colon]);
		for (n -= opts.operands.n - colon; n--;)
			strs_add(&phrase->words, *args++);
		vec_add(phrases, phrase);
	} while (*args++);
	/* A component without a program runs that of the next. */
	for (uint32_t i = phrases->n - 1; i--;)
		if (!((struct phrase *)phrases->v[i])->command.n)
			((struct phrase *)phrases->v[i])->command =
				((struct phrase *)phrases->v[i + 1])->command;
}

/* The environment as a step in that component of the job would have it. */
static struct strs group_environment(uint32_t group)
{
	char *own = xasprintf("_HET_GROUP_%u=", group);
	const char *suffixes[] = { "_HET_GROUP_0=", own };
	struct strs env = { 0 };

	strs_extend(&env, environ);
	for (size_t i = 0; group && i < LEN(suffixes); i++) {
		for (char **var = environ; *var; var++) {
			const char *suffix = strstr(*var, suffixes[i]);
			char *name;

			if (!suffix || !str_after(*var, "SLURM_"))
				continue;
			name = xstrndup(*var, suffix - *var);
			if (i)
				env_set(&env, name, "%s", suffix + strlen(own));
			else
				env_unset(&env, name);
			free(name);
		}
	}
	free(own);
	return env;
}

/* The job's variables are defaults. They yield to options that they would
 * contradict, and say nothing about another job. */
static void prefer_given(struct job_opts *o, const struct job_opts *given)
{
	const struct spec *asked = &given->spec;
	struct spec *spec = &o->spec;
	const char *own_job = getenv("SLURM_JOB_ID");

	if (own_job && given->jobid &&
	    given->jobid != strtoul(own_job, NULL, 10)) {
		spec->ntasks = asked->ntasks;
		spec->ntasks_per_node = asked->ntasks_per_node;
		spec->cpus_per_task = asked->cpus_per_task;
		spec->mem_per_node = asked->mem_per_node;
		spec->mem_per_cpu = asked->mem_per_cpu;
	}
	if (asked->ntasks && !asked->ntasks_per_node)
		spec->ntasks_per_node = 0;
	if (!asked->ntasks && spec->ntasks_per_node &&
	    (asked->ntasks_per_node || asked->nodes.min || asked->nodelist ||
	     asked->exclude))
		spec->ntasks = 0;
	if (asked->mem_per_node || asked->mem_per_cpu) {
		spec->mem_per_node = asked->mem_per_node;
		spec->mem_per_cpu = asked->mem_per_cpu;
	}
}

static void read_host_file(struct job_opts *o)
{
	const char *path = getenv("SLURM_HOSTFILE");

	if (!path || !*path || o->spec.nodelist)
		return;
	o->spec.nodelist = path_in(".", path);
	o->spec.distribution = o->spec.distribution ?: xstrdup("arbitrary");
}

static void read_programs(struct job_opts *o)
{
	const char *path = o->spec.argv.v[0];
	struct buf text = { 0 };
	struct err err;

	must(file_read(path, &text, MULTI_PROG_MAX, &err), &err);
	if (programs_parse(buf_str(&text), &o->how.programs, &err) < 0)
		fatal("%s: %s", path, err.msg);
	if (!o->spec.ntasks && !o->spec.ntasks_per_node)
		o->spec.ntasks = programs_count(&o->how.programs);
}

static void ask_for_terminal(struct job_opts *o)
{
	if (o->spec.std_in || o->spec.std_out || o->spec.std_err)
		fatal("--pty cannot be combined with --input, --output or --error");
	o->how.terminal = terminal_describe();
	if (!o->how.terminal)
		say("warning: standard input is not a terminal, so --pty has no effect");
}

/* One task on the first node, which leaves all of the job to its own steps. */
static void make_interactive(struct job_opts *o)
{
	o->spec.name = xstrdup("interactive");
	o->spec.ntasks = o->how.relative = 1;
	o->spec.ntasks_per_node = 0;
	o->how.overlap = o->how.whole = true;
}

/* The first address by which other hosts could reach this one. */
static void export_address(void)
{
	const char *address = "127.0.0.1";
	struct ifaddrs *all = NULL;

	getifaddrs(&all);
	for (const struct ifaddrs *a = all; a; a = a->ifa_next) {
		if (a->ifa_addr && a->ifa_addr->sa_family == AF_INET &&
		    (a->ifa_flags & (IFF_UP | IFF_LOOPBACK)) == IFF_UP) {
			address = inet_ntoa(
				((struct sockaddr_in *)a->ifa_addr)->sin_addr);
			break;
		}
	}
	setenv("SLURM_LAUNCH_NODE_IPADDR", address, true);
	freeifaddrs(all);
}

static void complete(struct component *c, const struct phrase *phrase,
		     const struct component *earlier)
{
	struct job_opts *o = &c->o;

	o->spec.kind = JOB_SRUN;
	submit_parse(o, SRUN, phrase->words.v, SYNOPSIS);
	o->spec.argv = phrase->command;
	if (o->spec.tuning.mpi == MPI_LIST)
		tuning_list_mpi();
	if (!o->spec.argv.n)
		fatal("No command given to execute.");
	prefer_given(o, &phrase->given);
	read_host_file(o);
	if (earlier)
		component_inherit(o, &earlier->o);
	submit_complete(o);
	tuning_complete(o);
	o->spec.name = o->spec.name ?: xstrdup(path_base(o->spec.argv.v[0]));
	if (o->how.interactive)
		make_interactive(o);
	if (o->step.multi_prog)
		read_programs(o);
	if (o->step.pty && !earlier)
		ask_for_terminal(o);
	submit_environment(o, &c->env);
}

static void add_component(struct vec *components, const struct phrase *phrase,
			  uint32_t group)
{
	struct component *c = NEW(struct component);
	char **outer = environ;

	environ = group_environment(group).v ?: outer;
	complete(c, phrase,
		 components->n ? components->v[components->n - 1] : NULL);
	environ = outer;
	vec_add(components, c);
}

void request_read(struct vec *components, char **args)
{
	uint32_t size = strtoul(getenv("SLURM_HET_SIZE") ?: "0", NULL, 10);
	struct vec phrases = { 0 };
	struct err err;

	export_address();
	split(&phrases, args);
	for (uint32_t i = 0; i < phrases.n; i++) {
		const struct phrase *phrase = phrases.v[i];
		const char *named = phrase->given.step.het_group;
		struct u32s groups = { 0 };

		if (named)
			must(ranges_parse(named, &groups, &err), &err);
		else
			ranges_append(&groups, size ? i : 0);
		RANGES_EACH (group, &groups) {
			if (group >= MAX(size, 1))
				fatal("Attempt to run a job step with het group value of %jd, but the job allocation has %u components",
				      (intmax_t)group, MAX(size, 1));
			add_component(components, phrase, group);
		}
	}
}
