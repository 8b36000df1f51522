/* exec/task/identities.h - the users whom shepherds have just looked up.
 *
 * A burst of short jobs would ask the name service about one user for each job.
 * The spawner cannot ask, since that may block, so a shepherd hands its answer
 * back, and later shepherds inherit it. That also keeps the name service's
 * libraries out of the spawner, whose size is the cost of each fork.
 */
#pragma once

#include "core/os/user.h"

/* In the spawner: once, and then before each fork. */
void identities_open(void);
void identities_collect(void);
/* In a shepherd: identity_find(), or its answer of a moment ago. The identity
 * is borrowed until the next call. */
int identities_find(struct identity *id, uint32_t uid, struct err *err);
