/* exec/task/claim.h - a run's file in its node's spool.
 *
 * The agent creates it, locked, and the lock passes to the shepherd. The file
 * is empty until the shepherd is about to start anything, and gets the result
 * at the end. It is never synced: after a reboot the node's work is void.
 */
#pragma once

#include <sys/types.h>

#include "core/model/proto.h"

#define CLAIM_STUCK ".stuck" /* outlasts the claim: see stuck.c */
#define CLAIM_HOSTS ".hosts" /* PBS_NODEFILE */
#define CLAIM_LOGINS ".logins" /* see login.c */
#define CLAIM_SCRIPT ".sh"
#define CLAIM_SOCKET ".socket" /* where a shepherd waits for a new agent */

enum claim_state {
	CLAIM_UNUSED, /* nothing was started, and nothing will be */
	CLAIM_HELD, /* by a live shepherd */
	CLAIM_ENDED, /* with a result; one is made up if the shepherd died */
};

NONNULL char *claim_path(const char *spool, const struct run_id *run,
			 const char *suffix);
bool claim_name_parse(const char *name, struct run_id *run);
/* Returns the locked descriptor. */
int claim_create(const char *spool, const struct run_id *run, struct err *err);
int claim_mark_started(int fd, struct err *err);
/* Writes a file for the run's user. `flags` are added to those of open(). */
int claim_give(const struct launch *l, const struct buf *text, int flags,
	       mode_t mode, const char *path, struct err *err);
bool claim_is_deleted(int fd);
/* A sign to other processes, until the claim is released or its holder dies. */
void claim_raise_flag(int fd);
bool claim_has_flag(const char *spool, const struct run_id *run);
/* Writes the result, and gives up the lock and the descriptor. */
void claim_release(int fd, const struct run_result *result);
enum claim_state claim_read(const char *spool, const struct run_id *run,
			    struct run_result *result);
void claim_remove(const char *spool, const struct run_id *run);
