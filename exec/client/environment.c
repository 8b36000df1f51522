/* The variables and limits that a job or step takes with it. */
#include <sys/resource.h>
#include <unistd.h>

#include "core/model/export.h"
#include "core/model/rlimits.h"
#include "core/model/vars.h"
#include "core/os/file.h"
#include "core/text/quantity.h"
#include "exec/client/submit.h"
#include "exec/command.h"

/* A job that is submitted from another must not run its steps by these. */
static const char *const parents_request[] = {
	"SLURM_CPU_BIND",	"SLURM_CPUS_PER_TASK=", "SLURM_EXPORT_ENV=",
	"SLURM_MEM_PER_",	"SLURM_NPROCS=",	"SLURM_NTASKS",
	"SLURM_TRES_PER_TASK=", "SLURM_RESTART_COUNT=", "SLURM_JOB_DEPENDENCY=",
};

static void drop_parents_request(struct strs *env)
{
	for (uint32_t i = env->n; i-- > 0;) {
		for (size_t k = 0; k < LEN(parents_request); k++) {
			if (str_after(env->v[i], parents_request[k])) {
				env_unset(env,
					  xstrndup(env->v[i],
						   strcspn(env->v[i], "=")));
				break;
			}
		}
	}
}

static void read_export_file(struct strs *env, const char *name)
{
	struct buf packed = { 0 };
	struct err err;
	uint32_t fd;

	if (parse_u32(name, &fd, &err) < 0)
		must(file_read(name, &packed, ENV_MAX, &err), &err);
	else if (read_all((int)fd, &packed, ENV_MAX) < 0)
		fatal("cannot read --export-file from descriptor %u: %m", fd);
	env_unpack(env, &packed);
	buf_free(&packed);
}

static void add_limits(struct strs *env, uint32_t chosen)
{
	for (int i = 0; i < NRLIMITS; i++) {
		char *name = xasprintf(RLIMIT_VAR "%s", rlimit_kinds[i].name);
		struct rlimit limit;

		if ((!chosen || chosen & 1u << i) &&
		    getrlimit(rlimit_kinds[i].resource, &limit) == 0)
			env_set(env, name, "%s%ju", chosen ? "U" : "",
				(uintmax_t)limit.rlim_cur);
		free(name);
	}
}

void submit_environment(struct job_opts *o, struct buf *packed)
{
	struct spec *spec = &o->spec;
	struct strs env = { 0 };

	export_choose(&env, environ,
		      spec->export
			      ?: o->export_file ? "NIL"
						: NULL);
	if (spec->kind == JOB_BATCH) {
		if (getenv("SLURM_JOB_ID"))
			drop_parents_request(&env);
		if (spec->export)
			env_set(&env, "SLURM_EXPORT_ENV", "%s", spec->export);
		spec->login_env |= export_wants_login(spec->export);
	}
	if (o->export_file)
		read_export_file(&env, o->export_file);
	add_limits(&env, o->propagate);
	env_pack(packed, env.v);
	strs_free(&env);
	/* Values may be secrets, and anyone can read a job's options. */
	str_set(&spec->export, NULL);
}
