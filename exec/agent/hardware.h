/* exec/agent/hardware.h - what this machine has. */
#pragma once

#include "core/model/node.h"
#include "core/sched/bind.h"

/* The same with a little less memory, as its total moves from boot to boot. */
int hardware_to_offer(struct hardware *hw, struct err *err);
/* `machine` may be NULL. */
int hardware_detect(struct hardware *hw, struct machine *machine,
		    struct err *err);
struct vitals hardware_vitals(void);
/* CPUs=8 Boards=1 ..., as on a NodeName line. */
void hardware_print(struct buf *out, const struct hardware *hw);
/* The host's name up to its first dot. */
NONNULL char *short_hostname(void);
