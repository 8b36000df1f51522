/* exec/agent/gpus.h - finding this machine's GPUs: NVIDIA's through NVML, if
 * that library is installed, and AMD's through sysfs.
 */
#pragma once

#include "core/model/pools.h"

/* Adds a struct device for each. */
void gpus_detect(struct vec *gpus);
