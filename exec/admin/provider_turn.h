/* exec/admin/provider_turn.h - keeping the orders of one controller behind
 * those of the last.
 *
 * An order outlives a crash or a reconfigure, after which it is given again.
 * Were the two to overlap, a late deletion could take the machine that has just
 * replaced its own.
 */
#pragma once

#include "core/model/provider.h"

/* Waits until the set's orders of earlier terms have ended; later terms then
 * wait for this process. It is killed, with its process group, after that many
 * seconds. */
int provider_take_turn(const struct provider_order *order, uint64_t term,
		       uint32_t seconds, struct err *err);
