/* core/cluster/members.h - who may hold a session, and who may join. */
#pragma once

#include "core/cluster/parts.h"

/* Entries come back by kind, and others refer to the nodes that these define.
 */
#define MEMBER_KIND "admitted"

/* Whether this name, role and key are a member's; else why not. */
int member_check(const struct cluster *c, const char *name, enum role role,
		 const uint8_t *key, struct err *err);
/* Whether this is the key of a token that has not expired. */
int token_check(const struct cluster *c, const uint8_t *key, struct err *err);

/* Makes the host a member, on the word of the token with this key, or of the
 * cluster's owner if that is NULL. A new compute host becomes a node. */
const struct membership *member_admit(struct cluster *c,
				      const struct enrolment *e,
				      const uint8_t *token_key,
				      struct err *err);
/* Takes its key away, and ends the jobs that it holds or has vouched for. A
 * node that only joining defined is hidden, and gone after a restart. */
int member_revoke(struct cluster *c, const char *name, uint32_t by,
		  struct err *err);

/* Takes over the key of a token that admits just that node, once. */
void member_invite(struct cluster *c, const char *name, struct buf key,
		   int64_t expires);
/* Drops the key and the invitations of a host that is no more. Jobs stay. */
void member_forget(struct cluster *c, const char *name);

/* Brings partitions and the queue up to date with nodes that have joined. */
int cluster_absorb_nodes(struct cluster *c, struct err *err);

/* Whether the node is one that only its joining, or scontrol, defines. */
bool member_defines(const struct cluster *c, const char *name);

handler_fn on_add_token, on_list_members;
restore_fn member_restore, token_restore;
void members_free(struct cluster *c);
