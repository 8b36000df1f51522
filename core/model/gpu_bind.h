/* core/model/gpu_bind.h - which of a step's GPUs each task on a node sees. */
#pragma once

#include "core/model/pools.h"

enum gpu_binding {
	BIND_NONE,
	BIND_CLOSEST,
	BIND_MAP,
	BIND_MASK,
	BIND_SINGLE,
	BIND_PER_TASK
};

struct gpu_bind {
	uint8_t how;
	bool verbose;
	uint32_t count; /* of tasks for a GPU, or of GPUs for a task */
	struct u32s list; /* of numbers or masks, for the tasks in turn */
};

/* The spec's --gpu-bind, or what its other options imply. u32s_free() on the
 * list is due either way. */
int gpu_bind_read(struct gpu_bind *bind, const struct spec *spec,
		  struct err *err);
/* Sets the positions, among `gpus`, of those that the node's nth task sees,
 * given the cores that it runs on. A task never sees none. */
void gpu_bind_select(const struct gpu_bind *bind, const struct vec *gpus,
		     uint32_t nth, const struct bitmap *cores,
		     struct bitmap *seen);

/* char *: as --gpu-bind has it, and as --tres-bind does, after gres/gpu: */
extern const struct type type_gpu_bind, type_tres_bind;
