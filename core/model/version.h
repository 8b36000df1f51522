/* core/model/version.h */
#pragma once

#define SLUICE_VERSION "0.1.0"
/* The release whose behaviour we follow; other programs parse this. */
#define SLURM_VERSION "26.05.0"
