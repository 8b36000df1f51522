/* sluice import: takes in what another system made, or an archive. */
#include "exec/admin/import.h"

#include "core/accounts/past.h"
#include "exec/admin/admin.h"
#include "exec/admin/cloud_import/import.h"
#include "exec/applets.h"
#include "exec/command.h"
#include "store/upkeep.h"

#define SYNOPSIS \
	"[OPTION...] FILE\n\n" \
	"FILE, or - for standard input, is an archive of `sluice purge`, or the output of\n" \
	"  sacct -aP -S DATE -o " PAST_FORMAT "\n" \
	"For a whole site, see `sluice import slurm --help`."

struct options {
	char *dir;
	bool dry_run, skips_bad;
};

static const struct opt options[] = {
	{ "dir", 0, &type_text, offsetof(struct options, dir), "DIR",
	  "the cluster's folder" },
	{ "dry-run", 'n', &type_flag, offsetof(struct options, dry_run), NULL,
	  "only check the file" },
	{ "skip-bad-rows", 0, &type_flag, offsetof(struct options, skips_bad),
	  NULL, "import the jobs whose rows are sound" },
	{ 0 },
};

static int import_archive(const struct options *o, const char *path)
{
	if (o->dry_run)
		fatal("--dry-run is for sacct's output, and %s is an archive",
		      path);
	printf("%ju jobs are back from the archive.\n",
	       (uintmax_t)put_archive_back(existing_home(o->dir), path));
	return 0;
}

static int import_history(const struct options *o, const char *path)
{
	struct past_import p = { o->dir, o->skips_bad };
	struct input in = input_open(path);

	past_check(&p, &in);
	if (o->dry_run) {
		printf("%s has %ju jobs to import.\n", path, (uintmax_t)p.jobs);
	} else {
		past_send(&p, &in);
		printf("Imported %ju jobs; %ju were known already.\n",
		       (uintmax_t)p.added, (uintmax_t)(p.jobs - p.added));
	}
	if (p.lost_steps || p.unfinished)
		printf("Left out: %ju steps, and %ju jobs that had not ended.\n",
		       (uintmax_t)p.lost_steps, (uintmax_t)p.unfinished);
	if (p.bad)
		printf("Passed over: %ju bad rows.\n", (uintmax_t)p.bad);
	return 0;
}

int import_main(char **args)
{
	struct options o = { 0 };
	struct opts opts = { options, &o };
	importer *cloud;

	if (str_eq(args[0], "slurm"))
		return import_slurm(args + 1);
	cloud = cloud_importer(&args);
	if (cloud)
		return cloud(args);
	command_parse(&opts, args, SYNOPSIS CLOUD_IMPORT_HELP);
	if (opts.operands.n != 1)
		fatal("name one file, or put the kind of import before any option; see --help");
	return (is_database(opts.operands.v[0])
			? import_archive
			: import_history)(&o, opts.operands.v[0]);
}
