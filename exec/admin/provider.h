/* exec/admin/provider.h - what only a set's provider can tell of its line. */
#pragma once

#include "core/model/site.h"

/* Prints the providers' warnings, and exits if one refuses its set. `conf` is
 * the path of the site's slurm.conf. */
void check_providers(const struct site *site, const char *conf);
