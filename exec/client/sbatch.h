/* exec/client/sbatch.h - sbatch up to the point of sending. */
#pragma once

#include "core/model/proto.h"

/* Reads a command line and its script; prints and exits on a mistake. */
struct submission *sbatch_read(char **args);
