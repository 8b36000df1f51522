/* core/model/gres_conf.h - gres.conf: the files and cores of nodes' devices. */
#pragma once

#include "core/model/site.h"

/* Reads the one beside that slurm.conf, if there is one. */
int gres_conf_read(struct site *site, const char *slurm_conf,
		   conf_read_fn *read, struct err *err);
