/* sbcast: copies a file to a job's nodes. The file is the standard input of a
 * step that nobody sees, whose one task on each node saves it.
 */
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/os/file.h"
#include "core/text/quantity.h"
#include "exec/applets.h"
#include "exec/client/broadcast.h"
#include "exec/client/srun/watch.h"
#include "exec/client/submit.h"
#include "exec/command.h"

struct options {
	char *job, *nodelist;
	bool force, preserve;
	uint32_t verbose, tree_width;
};

PARSER(width_parse)
{
	if (!str_ieq(text, "off"))
		return type_number.parse(&type_number, member, text, err);
	*(uint32_t *)member = INFINITE;
	return 0;
}

static const struct type type_width = { width_parse };

#define AT(member) offsetof(struct options, member)

static const struct opt options[] = {
	{ "force", 'f', &type_flag, AT(force), NULL,
	  "replace a file that exists", "FORCE" },
	{ "jobid", 'j', &type_text, AT(job), "JOB[.STEP]",
	  "copy to the nodes of this job or step" },
	{ "nodelist", 'w', &type_hosts, AT(nodelist), "HOSTS",
	  "copy only to these of them" },
	{ "preserve", 'p', &type_flag, AT(preserve), NULL,
	  "keep the times of access and change", "PRESERVE" },
	{ "treewidth", 0, &type_width, AT(tree_width), "N|off",
	  "how many nodes each passes it on to; by default, TreeWidth",
	  "TREE_WIDTH" },
	{ "fanout", 'F', &type_width, AT(tree_width), "N|off",
	  "the older name of --treewidth", "FANOUT" },
	{ "verbose", 'v', &type_tally, AT(verbose), NULL,
	  "say what is copied" },
	{ "compress", 'C', &type_idle_optional },
	{ "exclude", 0, &type_idle },

	{ "send-libs", 0, &type_idle_optional },
	{ "size", 's', &type_idle },
	{ "timeout", 't', &type_idle },

	{ 0 },
};

/* Returns the exit code. */
static int broadcast(uint32_t job, const struct spec *where, const char *source,
		     struct copy *copy, uint32_t tree_width)
{
	struct spec spec = { .kind = JOB_SRUN,
			     .name = "sbcast",
			     .ntasks_per_node = 1,
			     .overcommit = true,
			     .nodelist = where->nodelist,
			     .exclude = where->exclude,
			     .work_dir = where->work_dir };
	struct step_spec how = { .overlap = true,
				 .copy = copy,
				 .tree_width = tree_width };
	struct watch w = { .fds = { open(source, O_RDONLY | O_NONBLOCK),
				    STDOUT_FILENO, STDERR_FILENO },
			   .interrupt = INTERRUPT_ABORTS,
			   .quiet = true };
	const struct step *step;
	struct rpc rpc = { 0 };
	struct err err;
	struct stat st;

	if (w.fds[0] < 0 || fstat(w.fds[0], &st) < 0)
		fatal("Can't open `%s`: %m", source);
	if (!S_ISREG(st.st_mode))
		fatal("%s is not a regular file", source);
	copy->size = st.st_size;
	copy->mode = st.st_mode;
	copy->accessed = st.st_atime;
	copy->modified = st.st_mtime;
	strs_add(&spec.argv, spec.name);
	step = rpc_call(
		&rpc, MSG_CREATE_STEP,
		&(struct step_request){ job, random_u64(), &spec, &how }, &err);
	if (!step)
		submit_refused(&rpc, &err,
			       xasprintf("Unable to copy to job %u", job));
	watch_add(&w, &rpc, step);
	return watch_run(&w);
}

/* A destination that ends in a slash is a folder. */
static char *destination(const char *given, const char *source)
{
	return xasprintf("%s%s", given,
			 *given && given[strlen(given) - 1] == '/'
				 ? path_base(source)
				 : "");
}

static char *find_program(const char *name)
{
	struct strs folders = { 0 };

	if (!strchr(name, '/'))
		strs_split(&folders, getenv("PATH"), ":");
	EACH (const char, folder, &folders)
		if (access(path_in(folder, name), X_OK) == 0)
			return path_in(folder, name);
	return xstrdup(name);
}

void broadcast_program(struct job_opts *o)
{
	const char *source = find_program(o->spec.argv.v[0]);
	const char *name = *o->step.bcast
				   ? destination(o->step.bcast, source)
				   : xasprintf("slurm_bcast_%u_%s", o->jobid,
					       path_base(source));
	char *path = path_in(o->spec.work_dir, name);
	pid_t pid = fork(); /* since a process watches only once */
	int status;

	/* The backslash keeps a % in the path from being expanded. */
	if (pid == 0)
		command_exit(broadcast(
			o->jobid, &o->spec, source,
			&(struct copy){ .path = xasprintf("\\%s", path),
					.force = true },
			0));
	if (pid < 0 || waitpid(pid, &status, 0) < 0 || status)
		fatal("Failed to broadcast '%s'", source);
	o->spec.argv.v[0] = path;
}

static char *nodes_of_step(uint32_t job, uint32_t id)
{
	struct rpc rpc = { 0 };
	struct err err;
	const struct step *step = rpc_call(
		&rpc, MSG_VIEW_STEP,
		&(struct step_view){ job, id, .only_layout = true }, &err);

	if (!step)
		fatal("%s", err.msg);
	return step->node_list;
}

int sbcast_main(char **args)
{
	struct options o = { .job = xstrdup(getenv("SLURM_JOB_ID")) };
	struct opts opts = { options, &o };
	struct spec where = { .work_dir = getcwd(NULL, 0) };
	uint64_t job, step;
	struct err err;
	const char *p;

	must(opts_from_env(&opts, "SBCAST_", environ, &err), &err);
	command_parse(&opts, args, "[OPTION...] SOURCE DESTINATION");
	if (opts.operands.n != 2)
		fatal("Need two file names, have %u names", opts.operands.n);
	if (!(p = o.job))
		fatal("Need a job id to run this command. Run from within a Slurm job or use the --jobid option.");
	if (scan_number(&p, UINT32_MAX, &job) && *p == '.' &&
	    (p++, scan_number(&p, UINT32_MAX, &step)))
		where.nodelist = nodes_of_step(job, step);
	if (*p || p == o.job)
		fatal("\"%s\" is not a job or a step, like 12 or 12.0", o.job);
	where.nodelist = o.nodelist ?: where.nodelist;
	if (o.verbose)
		say("copying %s to the nodes of job %s", opts.operands.v[0],
		    o.job);
	return broadcast(
		job, &where, opts.operands.v[0],
		&(struct copy){ .path = destination(opts.operands.v[1],
						    opts.operands.v[0]),
				.force = o.force,
				.preserve = o.preserve },
		o.tree_width);
}
