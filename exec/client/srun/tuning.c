/* What srun itself does about --mpi and --cpu-bind. */
#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include "core/model/conf.h"
#include "core/os/file.h"
#include "exec/client/srun/request.h"
#include "exec/command.h"
#include "exec/rpc.h"

void tuning_list_mpi(void)
{
	struct buf text = { 0 };

	buf_adds(&text, "MPI plugin types are...\n\tnone\n\tpmi2\n");
	if (dlopen("libpmix.so.2", RTLD_LAZY))
		buf_adds(&text, "\tpmix\n");
	output(&text);
	command_exit(0);
}

static int open_program(const char *name)
{
	struct strs dirs = { 0 };
	int fd = -1;

	if (!strchr(name, '/'))
		strs_split(&dirs, getenv("PATH"), ":");
	strs_add(&dirs, ".");
	for (uint32_t i = 0; fd < 0 && i < dirs.n; i++) {
		char *path = path_in(dirs.v[i], name);

		fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
		free(path);
	}
	strs_free(&dirs);
	return fd;
}

/* Open MPI needs PMIx under srun even for one task, and PMIx is too slow to
 * start for every program. The names of libraries lie near a program's start.
 */
static bool links_open_mpi(const char *program)
{
	static const char library[] = "libmpi.so.";
	static char head[256 << 10];
	int fd = open_program(program);
	ssize_t n = fd < 0 ? -1 : pread(fd, head, sizeof head, 0);

	if (fd >= 0)
		close(fd);
	return n > 0 && memmem(head, n, library, strlen(library));
}

static bool asks_for_binding(const char *text, bool memory)
{
	struct binding b;
	struct err err;

	binding_parse(text, memory, &b, &err);
	binding_free(&b);
	return b.kind > PIN_NONE;
}

static void warn_if_unbound(const char *what)
{
	struct rpc rpc = { 0 };
	struct conf conf;
	struct err err;
	struct cluster_info *info =
		rpc_call(&rpc, MSG_PING, &(struct empty){ 0 }, &err);

	rpc_close(&rpc);
	if (!info)
		return;
	conf_init_from(&conf, &info->settings);
	if (!confinement_binds_tasks(&conf.confine))
		say("cluster configuration lacks support for %s binding", what);
	conf_free(&conf);
	wire_free(cluster_info_schema, info);
}

void tuning_complete(struct job_opts *o)
{
	struct tuning *t = &o->spec.tuning;

	t->links_mpi =
		!t->mpi && o->spec.argv.n && links_open_mpi(o->spec.argv.v[0]);
	if (!o->quiet && asks_for_binding(t->cpu_bind, false))
		warn_if_unbound("cpu");
	else if (!o->quiet && asks_for_binding(t->mem_bind, true))
		warn_if_unbound("memory");
}
