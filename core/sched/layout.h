/* core/sched/layout.h - laying a step out within its job's shares. */
#pragma once

#include "core/model/job.h"

/* Adds the step's shares. Fails with E_NODES_BUSY if it would fit once other
 * steps have ended, and with another code if it never will. */
int step_layout(const struct job *j, const struct spec *spec,
		const struct step_spec *how, struct vec *shares,
		struct err *err);
