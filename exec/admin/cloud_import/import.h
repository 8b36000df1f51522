/* exec/admin/cloud_import/import.h - sluice import of a cloud's own description
 * of a Slurm cluster. The slurm.conf goes to standard output.
 */
#pragma once

#define CLOUD_IMPORT_HELP \
	"\nOr it is a Cluster Toolkit blueprint or a CycleCloud template: see `sluice import blueprint --help`."

typedef int importer(char **args);

/* The one that the first argument names, which it then steps past; else the one
 * for the content of a file among them; else NULL. */
importer *cloud_importer(char ***args);
