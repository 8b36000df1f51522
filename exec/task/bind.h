/* exec/task/bind.h - what the binding feature has worked out. */
#pragma once

#include "exec/task/shepherd.h"

/* In the operating system's numbers; NULL if the step is not pinned. */
const struct bitmap *bind_step_cpus(void);
