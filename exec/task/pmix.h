/* exec/task/pmix.h - a step's PMIx server on one node.
 *
 * libpmix has threads, listens on loopback and writes files, so it runs in a
 * process of its own, as the job's user. It speaks MSG_EXCHANGE with the
 * shepherd: it is sent the world, and answers with each task's environment.
 */
#pragma once

#include "exec/task/shepherd.h"

/* Returns the shepherd's end of the server's socket. */
int pmix_start(const struct shepherd *s, struct err *err);
/* Once the server has gone: removes its files. */
void pmix_clean_up(const struct shepherd *s);
