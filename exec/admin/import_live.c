/* Asking a running Slurm for what `sluice import slurm` needs. It only reads.
 */
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/accounts/past.h"
#include "core/os/file.h"
#include "core/os/process.h"
#include "exec/admin/import.h"
#include "exec/command.h"

struct asking {
	const char *bin, *keep;
	struct vec *inputs;
};

static FILE *open_answer(const char *path)
{
	int fd = path ? open(path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600)
		      : -1;
	FILE *file = !path ? tmpfile() : fd < 0 ? NULL : fdopen(fd, "w+");

	return file
		       ?: (fatal("cannot write %s: %m",
				 path ?: "a temporary file"),
			   NULL);
}

static _Noreturn void run(const char *path, char **argv, FILE *out,
			  FILE *errors)
{
	dup2(fileno(out), STDOUT_FILENO);
	dup2(fileno(errors), STDERR_FILENO);
	setenv("SLURM_TIME_FORMAT", "%s", true);
	setenv("SLURM_BITSTR_LEN", "0", true);
	execv(path, argv);
	dprintf(STDERR_FILENO, "%m\n");
	_exit(1);
}

static const char *last_line(FILE *file)
{
	static char line[512];

	if (fseek(file, 0, SEEK_SET) == 0)
		while (fgets(line, sizeof line, file))
			line[strcspn(line, "\n")] = '\0';
	return line;
}

static const struct input *ask(const struct asking *a, const char *name,
			       char **argv)
{
	char *program = path_in(a->bin, argv[0]),
	     *path = a->keep ? path_in(a->keep, name) : NULL;
	struct input *in = NEW(struct input);
	FILE *errors = open_answer(NULL);
	int status = 0;
	pid_t pid;

	if (str_eq(path_base(realpath(program, NULL) ?: ""),
		   path_base(process_self())))
		fatal("%s is sluice's own; give --live the folder of Slurm's commands",
		      program);
	*in = (struct input){ path ?: name, open_answer(path) };
	pid = fork();
	if (pid == 0)
		run(program, argv, in->file, errors);
	if (pid < 0 || waitpid(pid, &status, 0) < 0 || status)
		fatal("%s %s failed: %s", program, argv[1], last_line(errors));
	fclose(errors);
	vec_add(a->inputs, in);
	return in;
}

char *slurm_setting(const struct input *in, const char *key)
{
	char *line = NULL, *value = NULL;
	size_t size = 0;

	if (fseek(in->file, 0, SEEK_SET) != 0)
		fatal("cannot read %s: %m", in->name);
	while (!value && getline(&line, &size, in->file) >= 0) {
		const char *rest = str_after(line, key);

		if (rest && (rest = str_after(rest + strspn(rest, " "), "= ")))
			value = xstrndup(rest, strcspn(rest, "\r\n"));
	}
	free(line);
	return value;
}

/* The next id is asked for last, so that no job is newer than it. */
void slurm_ask(const char *bin, const char *keep, struct vec *inputs)
{
	static char delimiter[] = "--delimiter=" PAST_SEPARATOR;
	static char format[] = PAST_WHOLE_FORMAT;
	static char *config[] = { "scontrol", "show", "config", NULL };
	const struct asking a = { bin, keep, inputs };
	const struct input *settings =
		ask(&(struct asking){ bin, NULL, NEW(struct vec) },
		    "config.txt", config);
	char *cluster = slurm_setting(settings, "ClusterName");

	if (!cluster)
		fatal("%s/scontrol does not name its cluster", bin);
	if (strstr(slurm_setting(settings, "AccountingStorageType") ?: "",
		   "slurmdbd")) {
		ask(&a, "qos.txt",
		    (char *[]){ "sacctmgr", "-P", "show", "qos", NULL });
		ask(&a, "qos-descriptions.txt",
		    (char *[]){ "sacctmgr", "-P", "show", "qos",
				"format=Name,Description", NULL });
		ask(&a, "accounts.cfg",
		    (char *[]){ "sacctmgr", "dump", cluster, "file=/dev/stdout",
				NULL });
		ask(&a, "jobs.txt",
		    (char *[]){ "sacct", "-aP", "--noconvert", delimiter, "-S",
				"1970-01-02", "-E", "now", "-o", format,
				NULL });
	}
	ask(&a, "config.txt", config);
}
