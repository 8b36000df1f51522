/* net/quota.h - what one user's connections may take of a daemon, so that a
 * flood of theirs leaves room for everyone else.
 */
#pragma once

#include "core/base/err.h"
#include "core/base/idmap.h"

enum { QUOTA_CONNECTIONS = 8192, QUOTA_BYTES = 256 << 20 };

struct quota {
	struct idmap *all; /* by uid */
	uint32_t uid, connections;
	size_t bytes; /* buffered, in either direction */
};

/* The most connections that one user, or all strangers together, may hold:
 * QUOTA_CONNECTIONS, or a quarter of the process's descriptors if less. */
uint32_t quota_connections(void);
/* Counts one more connection; NULL if the user has too many. */
struct quota *quota_take(struct idmap *all, uint32_t uid, struct err *err);
void quota_return(struct quota *quota); /* accepts NULL */
