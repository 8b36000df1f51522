/* core/model/machine_type.h - what the names of the clouds' machine types say
 * of their hardware.
 */
#pragma once

#include "core/base/mem.h"

struct machine_type {
	uint32_t cpus, threads; /* virtual CPUs, and how many share a core */
	uint64_t megabytes;
	uint32_t gpus;
	const char *gpu_type;
};

/* False if the provider, or that type of its, is not known here. */
bool machine_type_find(const char *provider, const char *name,
		       struct machine_type *out);
/* The most machines in a placement group; a distance of zero is any. */
uint32_t largest_group(const char *provider, uint32_t distance);
